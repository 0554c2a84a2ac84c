//! `subtarget-cse`: reuses the result of an equal instruction that every lane has run before. Needs SSA form.
//!
//! The selector makes a constant or an address anew for each user. Sharing them also shows `si-load-store-opt` that
//! two accesses have one base.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::graph::{Dominators, Loops};
use crate::mir::{
    Block, Function, InstId, MemFlags, OpFlags, Opcode, Operand, Operands, RegClass, RegFlags, RegOperand, VReg, Walk,
    op,
};
use crate::targets::amdgpu::isa::op::S_MOV_B32;
use crate::targets::amdgpu::isa::{self, reg};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let cfg = func.cfg();
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    // After a loop, a scalar register holds what its last lanes left there.
    let is_available = |home: Block, block: Block| {
        dominators.dominates(home, block) && loops.innermost(home).is_none_or(|this| loops.contains(this, block))
    };
    let mut known: FxHashMap<(Opcode, Option<RegClass>, Operands), (VReg, Block)> = FxHashMap::default();
    let mut replacements: SecondaryMap<VReg, Option<VReg>> = SecondaryMap::new();
    let mut constants: SecondaryMap<VReg, Option<Operand>> = SecondaryMap::new();
    let mut removed = 0;
    for &block in dominators.preorder() {
        let mut walk = Walk::block(func, block);
        while let Some(id) = walk.next(func) {
            replace_reads(func, id, &replacements);
            let Some(result) = func[id].result().filter(|&result| is_shareable(func, id, result)) else { continue };
            if let [_, constant @ Operand::Imm(_)] = *func[id].explicit()
                && is_part_of_tuple(func, id, result)
            {
                constants[result] = Some(constant);
                continue;
            }
            let value = |&operand: &Operand| operand.virt().and_then(|reg| constants[reg]).unwrap_or(operand);
            let key = (func[id].opcode, func[result].class, func[id].explicit()[1..].iter().map(value).collect());
            let earlier = known.entry(key).or_insert((result, block));
            if earlier.0 != result && is_available(earlier.1, block) {
                replacements[result] = Some(earlier.0);
                func.remove(id);
                removed += 1;
            } else {
                *earlier = (result, block);
            }
        }
    }
    if removed > 0 {
        let phis: Vec<InstId> = func.layout.iter().flat_map(|&block| func.phis(block)).collect();
        phis.into_iter().for_each(|phi| replace_reads(func, phi, &replacements));
        cx.log.remark(|| Remark::done(func.origin, format!("{} removed", counted(removed, "repeated instruction"))));
    }
}

fn replace_reads(func: &mut Function, id: InstId, replacements: &SecondaryMap<VReg, Option<VReg>>) {
    for operand in func[id].regs_mut() {
        if let Some(earlier) = operand.reg.virt().and_then(|reg| replacements[reg]) {
            operand.reg = earlier.into();
        }
    }
}

fn is_shareable(func: &Function, id: InstId, result: VReg) -> bool {
    let (inst, effects) = (&func[id], func.effects(id));
    let mut unshareable = OpFlags::MAY_STORE | OpFlags::SIDE_EFFECTS | OpFlags::CONVERGENT;
    unshareable.set(OpFlags::MAY_LOAD, func.access(id).is_none_or(|facts| !facts.flags.contains(MemFlags::INVARIANT)));
    let is_plain = |operand: &RegOperand| match operand.reg.phys() {
        _ if operand.is_def() => operand.reg == result.into() || operand.flags.contains(RegFlags::DEAD),
        Some(fixed) => operand.is_implicit() && matches!(fixed, reg::EXEC | reg::MODE),
        None => true,
    };
    !effects.intersects(unshareable) && !matches!(inst.opcode, op::PHI | op::IMPLICIT_DEF) && inst.regs().all(is_plain)
}

/// A constant that goes straight into a tuple would have to be copied there if it were shared.
fn is_part_of_tuple(func: &Function, id: InstId, result: VReg) -> bool {
    let onward = std::iter::successors(func.next(id), |&next| func.next(next)).take(4);
    let mut tuples = onward.filter(|&next| func[next].opcode == op::REG_SEQUENCE);
    matches!(func[id].opcode, S_MOV_B32 | isa::op::V_MOV_B32_e32)
        && tuples.any(|tuple| func[tuple].reads().any(|read| read.reg == result.into()))
}
