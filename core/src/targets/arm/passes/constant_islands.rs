//! The pass `arm-cp-islands`. A load reaches only 1 KiB (`vldr`) or 4 KiB (`ldr`) from the program counter, so the
//! constant pool is spread over the function in islands. A branch reaches 32 MiB. Needs the final order of the code.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::codegen::Subtarget;
use crate::diagnostics::{Remark, Span, counted};
use crate::mir::{
    self, Address, Base, Block, Edge, Function, Inst, InstFlags, InstId, OpFlags, Operand, Place, PoolValue,
};
use crate::pass::Log;
use crate::targets::arm::instr::{self, Cc, LoadStore, imm, size};
use crate::targets::arm::isa::op;

/// What an instruction reads as the program counter, from its own address.
const PC_AHEAD: u64 = 8;
const BRANCH_REACH: u64 = (1 << 25) - 4;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    extend_branches(func, cx.log);
    if !func.constant_pool.is_empty() {
        IslandPlacer::default().place_all(func, cx.subtarget, cx.log);
    }
}

/// Decides as if every branch were extended and every load had an island of its own, so that one round is enough.
fn extend_branches(func: &mut Function, log: &mut Log) {
    const MAX_GROWTH: u64 = 12;
    let table_bytes = 4 * func.jump_tables.iter().map(Vec::len).max().unwrap_or(0) as u64;
    let has_assembly = || func.all_insts().any(|id| func[id].opcode == mir::op::INLINEASM);
    if func.inst_capacity() as u64 * (2 * MAX_GROWTH + table_bytes) < BRANCH_REACH && !has_assembly() {
        return;
    }
    let mut starts = vec![0; func.blocks.len()];
    let (mut end, mut branches) = (0, Vec::new());
    for &block in &func.layout {
        starts[block.index()] = end;
        for id in func.insts(block) {
            let is_branch = matches!(func[id].opcode, op::B | op::Bcc);
            branches.extend(is_branch.then_some((id, end + PC_AHEAD)));
            end += size(func, &func[id]) + if is_branch || pool_use(&func[id]).is_some() { MAX_GROWTH } else { 0 };
        }
    }
    for (id, from) in branches {
        if func[id].target().is_some_and(|target| starts[target.index()].abs_diff(from) > BRANCH_REACH) {
            func[id].flags |= InstFlags::FAR;
            log.remark(|| {
                Remark::done(
                    func[id].origin,
                    "the target is beyond the 32 MiB that `b` reaches, so the branch loads `pc`",
                )
            });
        }
    }
}

/// The entry of the pool that an instruction loads, and how far it reaches.
fn pool_use(inst: &Inst) -> Option<(u32, u64)> {
    let Operand::Address(Address { base: Base::ConstantPool(entry), .. }) = *inst.operands.get(1)? else { return None };
    Some((entry, u64::from(LoadStore::decode(inst)?.width.offset_mask() & !3)))
}

fn entry_size(func: &Function, entry: u32) -> u64 {
    if matches!(func.constant_pool[entry as usize].value, PoolValue::DoubleWord(_)) { 8 } else { 4 }
}

/// The latest copy of a constant.
#[derive(Clone, Copy)]
struct Copy {
    entry: u32,
    /// Its address or, while it waits, its offset in the next island.
    at: u64,
    is_placed: bool,
}

#[derive(Default)]
struct IslandPlacer {
    address: u64,
    copies: FxHashMap<u32, Copy>,
    /// The constants for the next island, the bytes that they take, and the last address at which it can start.
    waiting: Vec<u32>,
    waiting_bytes: u64,
    deadline: Option<u64>,
    first_user: Span,
    layout: Vec<Block>,
}

impl IslandPlacer {
    fn place_all(&mut self, func: &mut Function, subtarget: &dyn Subtarget, log: &mut Log) {
        let blocks = std::mem::take(&mut func.layout);
        let falls_through =
            |func: &Function, block| func.last(block).is_none_or(|last| !subtarget.is_barrier(func, last));
        // A run of blocks that fall into each other ends at a place where an island costs nothing.
        let runs: Vec<&[Block]> = blocks.chunk_by(|&block, _| falls_through(func, block)).collect();
        for (nth, run) in runs.iter().enumerate() {
            run.iter().for_each(|&block| self.pass_block(func, block, log));
            let next = runs.get(nth + 1).map(|next| {
                let insts = next.iter().flat_map(|&block| func.insts(block)).map(|id| &func[id]);
                insts.map(|inst| size(func, inst)).sum::<u64>()
            });
            if self.deadline.is_some_and(|deadline| next.is_none_or(|bytes| self.address + bytes + 4 > deadline)) {
                self.add_island(func, log, "where no code falls through");
            }
        }
        func.layout = std::mem::take(&mut self.layout);
    }

    /// Once the block has been split, each later instruction is moved to the newest piece as it is passed.
    fn pass_block(&mut self, func: &mut Function, block: Block, log: &mut Log) {
        self.layout.push(block);
        let (mut piece, mut follows_terminator) = (block, false);
        for id in func.insts(block).collect::<Vec<_>>() {
            // Terminators stay together, so room is made before the first for all of them.
            let is_terminator = |id| func.effects(id).contains(OpFlags::TERMINATOR);
            let group = std::iter::successors(Some(id), |&id| func.next(id).filter(|_| is_terminator(id)));
            let bytes: u64 = group.map(|id| size(func, &func[id])).sum();
            let is_late = self.deadline.is_some_and(|deadline| self.address + bytes + 4 > deadline);
            let is_crowded = pool_use(&func[id]).is_some_and(|(_, reach)| self.waiting_bytes + 8 > reach);
            if !std::mem::replace(&mut follows_terminator, is_terminator(id)) && (is_late || is_crowded) {
                piece = self.jump_over_island(func, piece, log);
            }
            if piece != block {
                func.move_to(id, Place::End(piece));
            }
            if let Some((entry, reach)) = pool_use(&func[id]) {
                self.serve(func, id, entry, reach);
            }
            self.address += size(func, &func[id]);
        }
    }

    /// Points a load at a copy of its constant that is, or will be, within reach.
    fn serve(&mut self, func: &mut Function, id: InstId, original: u32, reach: u64) {
        let pc = self.address + PC_AHEAD;
        let known = self.copies.get(&original).copied();
        let copy = known.filter(|copy| !copy.is_placed || pc - copy.at <= reach).unwrap_or_else(|| {
            let mut entry = original;
            if known.is_some() {
                entry = func.constant_pool.len() as u32;
                func.constant_pool.push(func.constant_pool[original as usize].clone());
            }
            if self.waiting.is_empty() {
                self.first_user = func[id].origin;
            }
            let copy = Copy { entry, at: self.waiting_bytes, is_placed: false };
            self.waiting.push(original);
            self.waiting_bytes += entry_size(func, entry);
            self.copies.insert(original, copy);
            copy
        });
        if !copy.is_placed {
            self.deadline = Some(self.deadline.unwrap_or(u64::MAX).min(pc + reach - copy.at));
        }
        func[id].operands[1] = Operand::Address(Address::new(Base::ConstantPool(copy.entry), 0));
    }

    /// Returns the block after the island.
    fn jump_over_island(&mut self, func: &mut Function, block: Block, log: &mut Log) -> Block {
        let rest = func.new_block();
        func[rest].successors = std::mem::replace(&mut func[block].successors, [Edge::to(rest)].into_iter().collect());
        func.append(block, instr::jump(rest, Cc::Al, Span::NONE));
        self.address += 4;
        self.add_island(func, log, "in the middle of the code, with a jump over it");
        self.layout.push(rest);
        rest
    }

    fn add_island(&mut self, func: &mut Function, log: &mut Log, place: &str) {
        let island = func.new_block();
        self.layout.push(island);
        let (count, address) = (self.waiting.len() as u32, self.address);
        log.remark(|| {
            Remark::done(
                self.first_user,
                format!("an island of {} is placed at byte {address}, {place}", counted(count, "constant")),
            )
        });
        for original in self.waiting.drain(..) {
            let Some(copy) = self.copies.get_mut(&original) else { continue };
            (copy.at, copy.is_placed) = (address + copy.at, true);
            let entry = Operand::Address(Address::new(Base::ConstantPool(copy.entry), 0));
            let operands = [imm(copy.entry), entry, imm(entry_size(func, copy.entry) as u32)];
            func.append(island, instr::build(op::CONSTPOOL_ENTRY, &operands, Span::NONE));
        }
        self.address += std::mem::take(&mut self.waiting_bytes);
        self.deadline = None;
    }
}
