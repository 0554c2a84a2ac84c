//! The pass `subtarget-cse`: finds the instructions that give the same value, keeps one, and hoists it to where it serves
//! them all. The legal IR has done that for what the input computes, so what is left is what selection itself made:
//! constants, addresses, loads of the constant pool, and the far parts of offsets. Needs SSA form.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::graph::{Dominators, Frequencies, side_table};
use crate::mir::{Base, Block, Flow, Function, InstId, Operand, Place, VReg, Walk};
use crate::pass::Log;
use crate::targets::arm::instr::{self, Alu, Operand2};
use crate::targets::arm::isa::op;

/// An added immediate from which on it is taken for the far part of an offset.
const FAR_OFFSET: u32 = 256;
/// How far apart constants may be for one to be made of the other by an `add`.
const NEAR: u32 = 255;
/// How soon a constant must be used for that. One that waits longer should stay rematerializable.
const SOON: usize = 6;

/// What the instruction computes. Equal keys mean equal values, and near keys may mean near values.
fn key(func: &Function, id: InstId) -> Option<u64> {
    let (inst, tagged) =
        (&func[id], |kind: u64, what: usize, number: u32| kind << 60 | (what as u64) << 32 | u64::from(number));
    inst.result()?;
    match (inst.opcode, *inst.operands.get(1)?) {
        (op::MOVi32imm, Operand::Imm(value)) => Some(tagged(0, 0, value as u32)),
        (op::MOVi32imm, Operand::Address(address)) => {
            let Base::Symbol(symbol) = address.base else { return None };
            Some(tagged(1, symbol.index(), address.offset as u32 ^ 1 << 31))
        }
        (op::LDRcp | op::VLDRS | op::VLDRD, Operand::Address(address)) => {
            let Base::ConstantPool(entry) = address.base else { return None };
            Some(tagged(2, entry as usize, inst.opcode.0.into()))
        }
        (op::ADDri | op::SUBri, Operand::Reg(base)) if !inst.regs().any(instr::is_flags) => {
            let amount = Some(inst.operands[2].imm()? as u32).filter(|&amount| amount >= FAR_OFFSET)?;
            Some(tagged(3 + u64::from(inst.opcode == op::SUBri), base.reg.virt()?.index(), amount))
        }
        _ => None,
    }
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if func.all_insts().all(|id| key(func, id).is_none()) {
        return;
    }
    let flow = func.flow();
    let Flow { dominators, frequencies, .. } = &*flow;
    let (mut homes, mut found, mut keys) = (side_table(func.vregs.len()), Vec::new(), Vec::new());
    let mut feeds_phi: SecondaryMap<VReg, bool> = side_table(func.vregs.len());
    for phi in func.layout.iter().flat_map(|&block| func.phis(block)) {
        func[phi].reads().filter_map(|read| read.reg.virt()).for_each(|reg| feeds_phi[reg] = true);
    }
    for &block in dominators.preorder() {
        for id in func.insts(block) {
            func[id].defs().filter_map(|def| def.reg.virt()).for_each(|reg| homes[reg] = Some(block));
            // A phi would need a copy of a shared value, which is no better than what it has.
            if let Some(key) = key(func, id).filter(|_| func[id].result().is_some_and(|reg| !feeds_phi[reg])) {
                keys.push((key, found.len()));
                found.push(id);
            }
        }
    }
    keys.sort_unstable();
    let mut sharer = Sharer { func, log: cx.log, dominators, frequencies, homes, renamed: SecondaryMap::new() };
    let mut rest = &keys[..];
    while let Some(&(first, _)) = rest.first() {
        let is_constant = first >> 60 < 2;
        let reach = if is_constant { NEAR.min(!(first as u32)) } else { 0 };
        let cluster;
        (cluster, rest) = rest.split_at(rest.partition_point(|&(key, _)| key - first <= reach.into()));
        let mut kept = Vec::new();
        for same in cluster.chunk_by(|a, b| a.0 == b.0) {
            let members: Vec<InstId> = same.iter().map(|&(_, nth)| found[nth]).collect();
            sharer.share(&members);
            kept.extend(same.iter().map(|&(key, nth)| (nth as u64) << 32 | (key - first)));
        }
        if cluster[cluster.len() - 1].0 != first {
            kept.sort_unstable();
            sharer.derive(&mut kept.iter().map(|&packed| (found[(packed >> 32) as usize], packed as u32)));
        }
    }
    sharer.rename();
}

struct Sharer<'a> {
    func: &'a mut Function,
    log: &'a mut Log,
    dominators: &'a Dominators,
    frequencies: &'a Frequencies,
    /// The block of each register's def.
    homes: SecondaryMap<VReg, Option<Block>>,
    renamed: SecondaryMap<VReg, Option<VReg>>,
}

impl Sharer<'_> {
    fn block(&self, id: InstId) -> Block {
        self.func.block_of(id).unwrap_or(self.func.entry())
    }

    /// `members` give one value, and are in the order of the dominator tree.
    fn share(&mut self, members: &[InstId]) {
        let mut leaders: Vec<InstId> = Vec::new();
        for &id in members {
            match leaders.last().filter(|&&leader| self.dominators.dominates(self.block(leader), self.block(id))) {
                Some(&leader) => self.replace(id, leader),
                None => leaders.push(id),
            }
        }
        let (first, common) =
            (leaders[0], leaders.iter().map(|&id| self.block(id)).reduce(|a, b| self.dominators.common(a, b)));
        let Some(target) = common.map(|common| self.coldest_place(first, common)) else { return };
        let cost: f32 = leaders.iter().map(|&id| self.frequencies.of(self.block(id))).sum();
        // Less code is worth a little more work.
        let allowance = if leaders.len() > 1 { 1.5 } else { 0.6 };
        if target != self.block(first)
            && (self.frequencies.of(target) <= allowance * cost || self.func.attributes.optimize_size)
        {
            let (origin, users) = (self.func[first].origin, counted(members.len() as u32, "place"));
            self.log.remark(|| {
                Remark::done(origin, format!("this value is hoisted to {target}, from where it serves {users}"))
            });
            self.func.move_to(first, self.func.exit_of(target));
            leaders[1..].iter().for_each(|&id| self.replace(id, first));
        } else if leaders.len() > 1 {
            let message = "this value is made in several places: the block that leads to them all runs more often";
            self.log.remark(|| Remark::missed(self.func[first].origin, message));
        }
    }

    /// A sum leaves the loops that its base is outside of. For constants, `consthoist` has weighed that already.
    fn coldest_place(&self, id: InstId, common: Block) -> Block {
        const MAX_LEVELS: usize = 16;
        let Some(home) = self.func[id].operands[1].virt().and_then(|base| self.homes[base]) else { return common };
        let above =
            std::iter::successors(Some(common), |&block| self.dominators.parent(block).filter(|_| block != home));
        let is_much_colder = |best: Block, next: Block| self.frequencies.of(next) < 0.6 * self.frequencies.of(best);
        above
            .take(MAX_LEVELS)
            .reduce(|best, next| if is_much_colder(best, next) { next } else { best })
            .unwrap_or(common)
    }

    fn replace(&mut self, id: InstId, leader: InstId) {
        let (inst, earlier) = (&self.func[id], &self.func[leader]);
        let (Some(result), Some(kept)) = (inst.result(), earlier.result()) else { return };
        if self.func[result].class == self.func[kept].class {
            self.log.remark(|| {
                Remark::done(inst.origin, "this value is in a register already").label(earlier.origin, "made here")
            });
            self.renamed[result] = Some(kept);
            self.func.remove(id);
        }
    }

    /// Makes constants of an earlier one nearby. Each comes with its distance from the least.
    fn derive(&mut self, constants: &mut dyn Iterator<Item = (InstId, u32)>) {
        let mut source: Option<(InstId, u32)> = None;
        for (id, value) in constants {
            let func = &*self.func;
            let (Some(block), result) = (func.block_of(id), func[id].operands[0]) else { continue };
            let mut later = std::iter::successors(func.next(id), |&id| func.next(id)).take(SOON);
            let is_used_soon = later.any(|other| func[other].reads().any(|read| read.reg.virt() == result.virt()));
            let reaches = |&(earlier, _): &(InstId, u32)| self.dominators.dominates(self.block(earlier), block);
            match source.filter(reaches) {
                Some((earlier, start)) if is_used_soon => {
                    let (alu, step) = if value > start { (Alu::Add, value - start) } else { (Alu::Sub, start - value) };
                    let origin = func[id].origin;
                    self.log
                        .remark(|| Remark::done(origin, format!("this constant is made of one that is {step} away")));
                    let sum = alu.build(&[result, func[earlier].operands[0].as_read()], Operand2::Imm(step), origin);
                    self.func.insert(Place::Before(id), sum);
                    self.func.remove(id);
                }
                Some(_) => {}
                None => source = Some((id, value)),
            }
        }
    }

    fn rename(&mut self) {
        let mut walk = Walk::all();
        while let Some(id) = walk.next(self.func).filter(|_| !self.renamed.is_empty()) {
            for operand in self.func[id].regs_mut() {
                while let Some(kept) = operand.reg.virt().and_then(|reg| self.renamed[reg]) {
                    operand.reg = kept.into();
                }
            }
        }
    }
}
