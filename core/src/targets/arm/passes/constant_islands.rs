//! The pass `arm-cp-islands`. A load reaches only 1 KiB (`vldr`) or 4 KiB (`ldr`) from the program counter, so the
//! constant pool is spread over the function in islands. A branch reaches 32 MiB. Needs the final order of the code.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::codegen::Subtarget;
use crate::diagnostics::{Diagnostic, Remark, Span, counted};
use crate::mir::{
    self, Address, Base, Block, Edge, Function, Inst, InstFlags, InstId, OpFlags, Operand, Place, PoolEntry, PoolValue,
    Walk,
};
use crate::pass::Log;
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Cc, LoadStore, PC_OFFSET, Width, imm, size};
use crate::targets::arm::isa::op;

const MAX_BRANCH_DISTANCE: u64 = (1 << 25) - 4;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = ArmSubtarget::of(cx);
    if subtarget.is_pic || func.symbols.has_thread_locals() {
        expand_pc_relative_loads(func);
    }
    extend_branches(func, subtarget, cx.log);
    if !func.constant_pool.is_empty() {
        IslandPlacer::default().place_all(func, cx.subtarget, cx.log);
    }
}

/// Splits each load of an address into a load of its distance from `pc`, and an instruction that adds `pc`. The
/// distance is right for that one instruction alone, so this waits until no pass can copy or merge code any more.
fn expand_pc_relative_loads(func: &mut Function) {
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        let opcode = match func[id].opcode {
            op::LDRLIT_ga_pcrel => op::PICADD,
            op::LDRLIT_ga_pcrel_ldr => op::PICLDR,
            _ => continue,
        };
        let [to, Operand::Address(address), ..] = func[id].operands[..] else { continue };
        let entry = func.constant_pool.len() as u32;
        func.constant_pool.push(PoolEntry { value: PoolValue::Address(address), align: 4 });
        let distance = Operand::Address(Address::new(Base::ConstantPool(entry), 0));
        func.insert(Place::Before(id), instr::pool_load(to, distance, Width::Word, func[id].origin));
        func[id] = instr::rebuild(&func[id], opcode, &[to, to.as_read(), imm(entry)]);
    }
}

/// Decides as if every branch were extended and every load had an island of its own, so that one round is enough.
fn extend_branches(func: &mut Function, subtarget: &ArmSubtarget, log: &mut Log) {
    const MAX_GROWTH: u64 = 12;
    let table_bytes = 4 * func.jump_tables.iter().map(Vec::len).max().unwrap_or(0) as u64;
    let has_assembly = || func.all_insts().any(|id| func[id].opcode == mir::op::INLINEASM);
    if func.inst_capacity() as u64 * (2 * MAX_GROWTH + table_bytes) < MAX_BRANCH_DISTANCE && !has_assembly() {
        return;
    }
    let mut starts = vec![0; func.blocks.len()];
    let (mut end, mut branches) = (0, Vec::new());
    for &block in &func.layout {
        starts[block.index()] = end;
        for id in func.insts(block) {
            let is_branch = matches!(func[id].opcode, op::B | op::Bcc);
            if is_branch {
                branches.push((id, end + PC_OFFSET));
            }
            end += size(func, &func[id]) + if is_branch || pool_use(&func[id]).is_some() { MAX_GROWTH } else { 0 };
        }
    }
    if end > MAX_BRANCH_DISTANCE && !subtarget.allows_addresses_in_code() {
        let what = "a function of more than 32 MiB as position-independent or execute-only code";
        return log.report(Diagnostic::unsupported(func.origin, what));
    }
    for (id, from) in branches {
        if func[id].target().is_some_and(|target| starts[target.index()].abs_diff(from) > MAX_BRANCH_DISTANCE) {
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
struct PoolCopy {
    entry: u32,
    /// Its address or, while it waits, its offset in the next island.
    at: u64,
    is_placed: bool,
}

#[derive(Default)]
struct IslandPlacer {
    address: u64,
    copies: FxHashMap<u32, PoolCopy>,
    /// The constants for the next island, the bytes that they take, and the last address at which it can start.
    pending: Vec<u32>,
    pending_bytes: u64,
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
            for &block in *run {
                self.visit_block(func, block, log);
            }
            let next = runs.get(nth + 1).map(|next| {
                let insts = next.iter().flat_map(|&block| func.insts(block)).map(|id| &func[id]);
                insts.map(|inst| size(func, inst)).sum::<u64>()
            });
            if self.deadline.is_some_and(|deadline| next.is_none_or(|bytes| self.address + bytes + 4 > deadline)) {
                self.add_island(func, log, false);
            }
        }
        func.layout = std::mem::take(&mut self.layout);
    }

    /// Once the block has been split, each later instruction is moved to the newest piece as it is passed.
    fn visit_block(&mut self, func: &mut Function, block: Block, log: &mut Log) {
        self.layout.push(block);
        let (mut piece, mut follows_terminator) = (block, false);
        for id in func.insts(block).collect::<Vec<_>>() {
            // Terminators stay together, so room is made before the first for all of them.
            let is_terminator = |id| func.effects(id).contains(OpFlags::TERMINATOR);
            let group = std::iter::successors(Some(id), |&id| if is_terminator(id) { func.next(id) } else { None });
            let bytes: u64 = group.map(|id| size(func, &func[id])).sum();
            let is_late = self.deadline.is_some_and(|deadline| self.address + bytes + 4 > deadline);
            let is_crowded = pool_use(&func[id]).is_some_and(|(_, range)| self.pending_bytes + 8 > range);
            if !std::mem::replace(&mut follows_terminator, is_terminator(id)) && (is_late || is_crowded) {
                piece = self.jump_over_island(func, piece, log);
            }
            if piece != block {
                func.move_to(id, Place::End(piece));
            }
            if let Some((entry, range)) = pool_use(&func[id]) {
                self.assign_entry(func, id, entry, range);
            }
            self.address += size(func, &func[id]);
        }
    }

    /// Points a load at a copy of its constant that is, or will be, within reach.
    fn assign_entry(&mut self, func: &mut Function, id: InstId, original: u32, range: u64) {
        let pc = self.address + PC_OFFSET;
        let known = self.copies.get(&original).copied();
        let copy = known.filter(|copy| !copy.is_placed || pc - copy.at <= range).unwrap_or_else(|| {
            let mut entry = original;
            if known.is_some() {
                entry = func.constant_pool.len() as u32;
                func.constant_pool.push(func.constant_pool[original as usize].clone());
            }
            if self.pending.is_empty() {
                self.first_user = func[id].origin;
            }
            let copy = PoolCopy { entry, at: self.pending_bytes, is_placed: false };
            self.pending.push(original);
            self.pending_bytes += entry_size(func, entry);
            self.copies.insert(original, copy);
            copy
        });
        if !copy.is_placed {
            self.deadline = Some(self.deadline.unwrap_or(u64::MAX).min(pc + range - copy.at));
        }
        func[id].operands[1] = Operand::Address(Address::new(Base::ConstantPool(copy.entry), 0));
    }

    /// Returns the block after the island.
    fn jump_over_island(&mut self, func: &mut Function, block: Block, log: &mut Log) -> Block {
        let rest = func.new_block();
        func[rest].successors = std::mem::replace(&mut func[block].successors, [Edge::to(rest)].into_iter().collect());
        func.append(block, instr::jump(rest, Cc::Al, Span::NONE));
        self.address += 4;
        self.add_island(func, log, true);
        self.layout.push(rest);
        rest
    }

    fn add_island(&mut self, func: &mut Function, log: &mut Log, needs_jump: bool) {
        let island = func.new_block();
        self.layout.push(island);
        let (count, address) = (self.pending.len() as u32, self.address);
        log.remark(|| {
            let place = if needs_jump {
                "in the middle of the code, with a jump over it"
            } else {
                "where no code falls through"
            };
            let message = format!("an island of {} is placed at byte {address}, {place}", counted(count, "constant"));
            Remark::done(self.first_user, message).routine_if(!needs_jump)
        });
        for original in self.pending.drain(..) {
            let Some(copy) = self.copies.get_mut(&original) else { continue };
            (copy.at, copy.is_placed) = (address + copy.at, true);
            let entry = Operand::Address(Address::new(Base::ConstantPool(copy.entry), 0));
            let operands = [imm(copy.entry), entry, imm(entry_size(func, copy.entry) as u32)];
            func.append(island, instr::build(op::CONSTPOOL_ENTRY, &operands, Span::NONE));
        }
        self.address += std::mem::take(&mut self.pending_bytes);
        self.deadline = None;
    }
}
