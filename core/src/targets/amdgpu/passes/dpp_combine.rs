//! `gcn-dpp-combine`: lets an instruction fetch its first source from another lane itself, in the place of a DPP move.
//! Needs SSA form.
//!
//! A lane that the move gives nothing keeps the move's *old* operand, and the instruction then computes with that. The
//! combined instruction does not run in such a lane at all, so its result there must be known beforehand.

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{DefUse, Function, Inst, InstId, Opcode, Operand, Operands, RegFlags};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::{self, ISA, OperandName, class, op};
use crate::targets::amdgpu::passes::sources::{BinaryOp, def_in_block};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

use Operand::Imm;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if !func.all_insts().any(|id| func[id].opcode == op::V_MOV_B32_dpp) {
        return;
    }
    let (subtarget, def_use) = (AmdgpuSubtarget::of(cx), DefUse::new(func));
    for id in func.all_insts().collect::<Vec<_>>() {
        let Some(user) = BinaryOp::of(&func[id]) else { continue };
        for user in [Some(user.clone()), user.commuted()].into_iter().flatten() {
            let Some(moved) = def_in_block(func, &def_use, id, user.sources[0].operand) else { continue };
            if let Some(combined) = combine(func, &def_use, subtarget, &user, moved) {
                func[id] = Inst { origin: func[id].origin, ..combined };
                func.remove(moved);
                cx.log.remark(|| Remark::done(func[id].origin, "folded a DPP move into this instruction").routine());
                break;
            }
        }
    }
}

fn combine(
    func: &mut Function,
    def_use: &DefUse,
    subtarget: &AmdgpuSubtarget,
    user: &BinaryOp,
    moved: InstId,
) -> Option<Inst> {
    let (op::V_MOV_B32_dpp, &[_, old, value, control, rows, banks, mut bound_ctrl]) =
        (func[moved].opcode, func[moved].explicit())
    else {
        return None;
    };
    let (opcode, other) = (dpp_form(user.opcode, subtarget)?, user.sources.get(1).map(|source| source.operand));
    if other.is_some_and(|other| RegFile::of(func, &other) != Some(RegFile::Vector)) {
        return None;
    }
    let old_def = old.whole_virt().and_then(|old| def_use.def(old)).map(|def| &func[def]);
    let constant = old_def.filter(|def| def.opcode == op::V_MOV_B32_e32).and_then(|def| def.operands[1].imm());
    let old = if [rows, banks] == [Imm(15); 2] && (bound_ctrl != Imm(0) || constant == Some(0)) {
        // Every lane runs, with a zero if it has no source.
        bound_ctrl = Imm(1);
        Operand::flagged(func.new_vreg(class::VGPR_32), RegFlags::UNDEF)
    } else if constant.is_some() && constant == identity(user.opcode)
        || (Some(old) == other && is_idempotent(user.opcode))
    {
        other?
    } else {
        return None;
    };
    let operands = isa::operand_names(opcode).iter().map(|&name| match name {
        OperandName::Old => Some(old),
        OperandName::Src0 => Some(value),
        OperandName::DppCtrl => Some(control),
        OperandName::RowMask => Some(rows),
        OperandName::BankMask => Some(banks),
        OperandName::BoundCtrl => Some(bound_ctrl),
        _ => user.operand(name),
    });
    Some(make(opcode, &operands.collect::<Option<Operands>>()?, func[moved].origin))
}

fn dpp_form(opcode: Opcode, subtarget: &AmdgpuSubtarget) -> Option<Opcode> {
    let form = isa::dpp(opcode).filter(|&form| subtarget.has_opcode(form))?;
    ISA.operands(form).iter().all(|operand| operand.class.is_none_or(|own| own == class::VGPR_32)).then_some(form)
}

/// The first source with which an instruction gives its second.
fn identity(opcode: Opcode) -> Option<i64> {
    Some(match opcode {
        op::V_ADD_U32_e64 | op::V_SUBREV_U32_e64 | op::V_OR_B32_e64 | op::V_XOR_B32_e64 | op::V_MAX_U32_e64 => 0,
        op::V_AND_B32_e64 | op::V_MIN_U32_e64 => -1,
        op::V_MIN_I32_e64 => i32::MAX.into(),
        op::V_MAX_I32_e64 => i32::MIN.into(),
        _ => return None,
    })
}

/// Whether an instruction gives its source if both are the same.
fn is_idempotent(opcode: Opcode) -> bool {
    matches!(
        opcode,
        op::V_AND_B32_e64
            | op::V_OR_B32_e64
            | op::V_MIN_U32_e64
            | op::V_MAX_U32_e64
            | op::V_MIN_I32_e64
            | op::V_MAX_I32_e64
    )
}
