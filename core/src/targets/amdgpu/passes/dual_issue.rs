//! `gcn-create-vopd`: in a wave of 32 lanes, RDNA3 can issue two simple vector instructions as one, called X and Y.
//! Needs physical registers, the 32-bit encodings and the waits.
//!
//! Both read their sources before either writes. They share the ports of the register file, so each of X's operands
//! must lie in another *bank* than the same operand of Y. A pair is a bundle.

use smallvec::SmallVec;

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Function, Inst, InstFlags, InstId, OpFlags, Opcode, Operand, Place};
use crate::targets::amdgpu::instructions::is_inline_constant;
use crate::targets::amdgpu::isa::{self, ISA, Unit, op, reg};
use crate::targets::amdgpu::registers::{RegFile, hardware_number};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// How many later instructions are looked at in search of a partner.
const WINDOW: usize = 16;
/// The banks of the result and of the two sources. An addend is in the bank of its result.
const BANKS: [u32; 3] = [2, 4, 4];
/// How many different SGPRs and literals a pair can read.
const MAX_SCALARS: usize = 2;

#[rustfmt::skip]
const X_OR_Y: [Opcode; 9] = [
    op::V_FMAC_F32_e32, op::V_MUL_F32_e32, op::V_ADD_F32_e32, op::V_SUB_F32_e32, op::V_SUBREV_F32_e32,
    op::V_MIN_F32_e32, op::V_MAX_F32_e32, op::V_MOV_B32_e32, op::V_CNDMASK_B32_e32,
];
const ONLY_Y: [Opcode; 3] = [op::V_ADD_U32_e32, op::V_LSHLREV_B32_e32, op::V_AND_B32_e32];

pub(crate) fn can_be_x(opcode: Opcode) -> bool {
    X_OR_Y.contains(&opcode)
}

fn can_be_paired(opcode: Opcode) -> bool {
    can_be_x(opcode) || ONLY_Y.contains(&opcode)
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if AmdgpuSubtarget::of(cx).wave.lanes != 32 {
        return;
    }
    let mut count = 0;
    for block in func.layout.clone() {
        let mut next = func.first(block);
        while let Some(mut id) = next {
            if let Some((partner, [first, mut second])) = find_partner(func, id) {
                second.flags |= InstFlags::BUNDLED;
                func.move_to(partner, Place::After(id));
                (func[id], func[partner]) = (first, second);
                (id, count) = (partner, count + 1);
            }
            next = func.next(id);
        }
    }
    if count > 0 {
        let message = || format!("made {} of vector instructions that issue together", counted(count, "pair"));
        cx.log.remark(|| Remark::done(func.origin, message()).routine());
    }
}

/// A later instruction that can move up to this one, and the forms that both then take.
fn find_partner(func: &Function, first: InstId) -> Option<(InstId, [Inst; 2])> {
    if !can_be_paired(func[first].opcode) {
        return None;
    }
    let mut passed = SmallVec::<[InstId; WINDOW]>::new();
    for id in std::iter::successors(func.next(first), |&id| func.next(id)).take(WINDOW) {
        let (inst, barriers) = (&func[id], OpFlags::SIDE_EFFECTS | OpFlags::TERMINATOR);
        if func.effects(id).intersects(barriers) || Unit::of(inst.opcode) == Unit::None {
            return None;
        }
        let is_independent = |&other: &InstId| !feeds(&func[other], inst) && !feeds(inst, &func[other]);
        if can_be_paired(inst.opcode)
            && (can_be_x(inst.opcode) || can_be_x(func[first].opcode))
            && !feeds(&func[first], inst)
            && passed.iter().all(is_independent)
            && let Some(forms) = fitting_forms(&func[first], inst)
        {
            return Some((id, forms));
        }
        passed.push(id);
    }
    None
}

/// Whether one instruction writes a register that the other reads or writes.
fn feeds(writer: &Inst, other: &Inst) -> bool {
    let mut written = writer.defs().filter_map(|def| def.reg.phys());
    written.any(|def| other.regs().filter_map(|operand| operand.reg.phys()).any(|reg| ISA.overlap(def, reg)))
}

/// Exchanging the sources of one instruction may bring them into other banks.
fn fitting_forms(first: &Inst, second: &Inst) -> Option<[Inst; 2]> {
    if !shares_constant_bus(first, second) {
        None
    } else if has_other_banks(first, second) {
        Some([first.clone(), second.clone()])
    } else if let Some(second) = commuted(second).filter(|second| has_other_banks(first, second)) {
        Some([first.clone(), second])
    } else {
        commuted(first).filter(|first| has_other_banks(first, second)).map(|first| [first, second.clone()])
    }
}

fn commuted(inst: &Inst) -> Option<Inst> {
    let opcode =
        isa::commuted(inst.opcode).filter(|&opcode| can_be_paired(opcode) && opcode != op::V_CNDMASK_B32_e32)?;
    vgpr_number(inst, 1)?;
    let mut changed = Inst { opcode, ..inst.clone() };
    changed.operands.swap(1, 2);
    Some(changed)
}

fn vgpr_number(inst: &Inst, position: usize) -> Option<u32> {
    let (file, number) = hardware_number(inst.explicit().get(position)?.phys()?)?;
    (file == RegFile::Vector).then_some(number)
}

fn has_other_banks(first: &Inst, second: &Inst) -> bool {
    BANKS.into_iter().enumerate().all(|(position, banks)| {
        vgpr_number(first, position).zip(vgpr_number(second, position)).is_none_or(|(a, b)| a % banks != b % banks)
    })
}

/// There is room for one literal.
fn shares_constant_bus(first: &Inst, second: &Inst) -> bool {
    let mut scalars = SmallVec::<[Operand; 4]>::new();
    for inst in [first, second] {
        let source = inst.operands[1];
        let is_free = vgpr_number(inst, 1).is_some() || source.imm().is_some_and(|bits| is_inline_constant(bits, 1));
        let mask = (inst.opcode == op::V_CNDMASK_B32_e32).then_some(Operand::read(reg::VCC));
        for scalar in (!is_free).then_some(source).into_iter().chain(mask) {
            if !scalars.contains(&scalar) {
                scalars.push(scalar);
            }
        }
    }
    scalars.len() <= MAX_SCALARS && scalars.iter().filter(|scalar| scalar.imm().is_some()).count() <= 1
}
