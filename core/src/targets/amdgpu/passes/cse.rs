//! `machine-cse`: reuses the result of an equal instruction that every lane has run before. Needs SSA form.
//!
//! The selector makes a constant or an address anew for each user. Sharing them also shows `si-load-store-opt` that
//! two accesses have one base. A few constants of each loop then move out of it.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::codegen::machine_cse::{self, Policy, Sharing};
use crate::diagnostics::Remark;
use crate::mir::{Function, InstId, MemFlags, OpFlags, Operand, RegFlags, RegOperand, VReg, op};
use crate::targets::amdgpu::isa::op::{S_MOV_B32, V_ACCVGPR_WRITE_B32_e64, V_MOV_B32_e32};
use crate::targets::amdgpu::isa::{ISA, reg};

/// After a loop, a scalar register holds what its last lanes left there, so results are not reused past its end.
const POLICY: Policy = Policy { sharing, shares_phi_inputs: true, reuses_after_loops: false, hoists: false };
const MAX_TUPLE_DWORDS: usize = 32;
/// How many SGPRs and VGPRs a loop may keep constants in. More VGPRs could cost a wave.
const MAX_HOISTED_SGPRS: u32 = 12;
const MAX_HOISTED_VGPRS: u32 = 4;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let kept = machine_cse::run(func, cx, &POLICY);
    if func.layout.len() > 1 {
        hoist_constants(func, cx, &kept);
    }
}

fn sharing(func: &Function, id: InstId) -> Sharing {
    let Some(result) = func[id].result() else { return Sharing::Never };
    match (func[id].opcode, func[id].explicit()) {
        // Tuples that differ only in their undefined parts are the same.
        (op::IMPLICIT_DEF, _) => Sharing::SeeThrough(Operand::read(reg::NOREG)),
        (op::REG_SEQUENCE, _) if is_wide_constant(func, id, result) => Sharing::Never,
        _ if !is_shareable(func, id, result) => Sharing::Never,
        (_, &[_, constant @ Operand::Imm(_)]) if is_part_of_tuple(func, id, result) => Sharing::SeeThrough(constant),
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
    !effects.intersects(unshareable) && !inst.is_phi() && inst.regs().all(is_plain)
}

fn is_constant(func: &Function, id: InstId) -> bool {
    [S_MOV_B32, V_MOV_B32_e32, V_ACCVGPR_WRITE_B32_e64].contains(&func[id].opcode)
        && func[id].operands[1].imm().is_some()
}

/// A constant that goes straight into a tuple would have to be copied there if it were shared.
fn is_part_of_tuple(func: &Function, id: InstId, result: VReg) -> bool {
    let onward = std::iter::successors(func.next(id), |&next| func.next(next)).take(MAX_TUPLE_DWORDS);
    let mut others = onward.skip_while(|&next| is_constant(func, next)).take(4);
    is_constant(func, id)
        && others.any(|next| {
            func[next].opcode == op::REG_SEQUENCE && func[next].reads().any(|read| read.reg == result.into())
        })
}

/// The first value of a sum of matrices. Each sum needs a tuple of its own, so a shared one would only be copied.
fn is_wide_constant(func: &Function, id: InstId, result: VReg) -> bool {
    let dwords = func[result].class.map_or(0, |class| ISA.class_bits(class) / 32) as usize;
    let before = std::iter::successors(func.previous(id), |&earlier| func.previous(earlier)).take(dwords);
    let fills = |&earlier: &InstId| func[earlier].opcode != S_MOV_B32 && is_constant(func, earlier);
    dwords >= 4 && before.filter(fills).count() == dwords
}

/// The hoisting of [`machine_cse`] joins equal instructions in a block that dominates them, and never counts registers.
/// This moves each constant alone out of its innermost loop, until that loop has used up its budget of registers.
///
/// A constant that a phi or a tied operand takes stays, since it would need a copy in its place.
fn hoist_constants(func: &mut Function, cx: &mut MirPassCx<'_>, candidates: &[InstId]) {
    let (analyses, mut copied) = (func.analyses(), EntitySet::<VReg>::new());
    if analyses.loops.count() == 0 {
        return;
    }
    for inst in func.all_insts().map(|id| &func[id]).filter(|inst| inst.is_phi() || inst.has_ties(&ISA)) {
        copied.extend(inst.reads().filter_map(|read| read.reg.virt()));
    }
    let mut counts = FxHashMap::default();
    for &id in candidates {
        let (Some(block), Some(result)) = (func.block_of(id), func[id].result()) else { continue };
        if !is_constant(func, id) {
            continue;
        }
        let Some(around) = analyses.loops.innermost(block) else { continue };
        let Some(before) = analyses.dominators.parent(analyses.loops.header(around)) else { continue };
        let is_scalar = func[id].opcode == S_MOV_B32;
        let count = counts.entry((before, is_scalar)).or_insert(0);
        let has_room = *count < if is_scalar { MAX_HOISTED_SGPRS } else { MAX_HOISTED_VGPRS };
        let is_colder = analyses.frequencies.of(before) < analyses.frequencies.of(block);
        if has_room && is_colder && !copied.contains(result) && !analyses.loops.is_exit_edge(before, block) {
            *count += 1;
            func.move_to(id, func.exit_of(before));
            cx.log.remark(|| Remark::done(func[id].origin, "hoisted a constant out of its loop").routine());
        }
    }
}
