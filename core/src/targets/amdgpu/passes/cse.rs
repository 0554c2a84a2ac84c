//! `machine-cse`: reuses the result of an equal instruction that every lane has run before. Needs SSA form.
//!
//! The selector makes a constant or an address anew for each user. Sharing them also shows `si-load-store-opt` that
//! two accesses have one base.

use crate::codegen::MirPassCx;
use crate::codegen::machine_cse::{self, Policy, Sharing};
use crate::mir::{Function, InstId, MemFlags, OpFlags, Operand, RegFlags, RegOperand, VReg, op};
use crate::targets::amdgpu::isa::op::S_MOV_B32;
use crate::targets::amdgpu::isa::{self, reg};

/// After a loop, a scalar register holds what its last lanes left there, so results are not reused past its end.
const POLICY: Policy = Policy { sharing, shares_phi_inputs: true, reuses_after_loops: false, hoists: false };

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    machine_cse::run(func, cx, &POLICY);
}

fn sharing(func: &Function, id: InstId) -> Sharing {
    let Some(result) = func[id].result().filter(|&result| is_shareable(func, id, result)) else {
        return Sharing::Never;
    };
    match *func[id].explicit() {
        [_, constant @ Operand::Imm(_)] if is_part_of_tuple(func, id, result) => Sharing::SeeThrough(constant),
        _ => Sharing::Allowed,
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
