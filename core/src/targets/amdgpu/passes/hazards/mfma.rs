//! The hazards that follow an MFMA or an SMFMAC. Their wait states grow with the passes that the instruction takes.

use super::{is_valu, is_vmem, operand, read, writes, written};
use crate::mir::Inst;
use crate::targets::amdgpu::isa::{self, Encoding, Mfma, MfmaKind, OperandName, Unit, op};
use crate::targets::amdgpu::matrix::Family;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

pub(super) const MAX_WAIT_STATES: u8 = 19;

struct Hazard {
    /// What is added to the passes: on gfx90a, and on gfx942 for an XDL and for an SGEMM. None if nothing waits.
    beyond_passes: [Option<i8>; 3],
    /// The wait states after a DGEMM of 4 rows, and after one of 16.
    after_dgemm: [u8; 2],
    between: fn(mfma: &Inst, later: &Inst) -> bool,
}

const HAZARDS: &[Hazard] = &[
    // The result is a factor of another MFMA, or an instruction of any other kind uses its registers.
    Hazard {
        beyond_passes: [Some(3), Some(3), Some(2)],
        after_dgemm: [6, 11],
        between: |mfma, later| {
            if !is_mfma(later) {
                return (is_valu(later) || is_access(later))
                    && read(later).chain(written(later)).any(|reg| writes(mfma, reg));
            }
            let addend = isa::operand_index(later.opcode, OperandName::Src2);
            let mut others =
                later.explicit().iter().enumerate().skip(1).filter(|&(position, _)| Some(position) != addend);
            others.any(|(_, other)| other.phys().is_some_and(|reg| writes(mfma, reg)))
        },
    },
    // A memory instruction reads the result.
    Hazard {
        beyond_passes: [None; 3],
        after_dgemm: [9, 18],
        between: |mfma, later| is_access(later) && read(later).any(|reg| writes(mfma, reg)),
    },
    // Another MFMA adds to a tuple that holds a part of the result.
    Hazard { beyond_passes: [Some(0), Some(1), Some(0)], after_dgemm: [4, 9], between: adds_to_a_part },
    // The same, and it is a DGEMM.
    Hazard {
        beyond_passes: [Some(1), None, None],
        after_dgemm: [0, 0],
        between: |mfma, later| adds_to_a_part(mfma, later) && MfmaKind::of(later.opcode) == Some(MfmaKind::Dgemm),
    },
    // An instruction of another kind overwrites the addend.
    Hazard {
        beyond_passes: [Some(-1), Some(-1), None],
        after_dgemm: [0, 0],
        between: |mfma, later| {
            let overwrites = operand(mfma, OperandName::Src2).is_some_and(|addend| writes(later, addend));
            overwrites && !is_mfma(later)
        },
    },
    // A DGEMM shares its unit with the multiply-add of doubles.
    Hazard {
        beyond_passes: [None; 3],
        after_dgemm: [2, 2],
        between: |_, later| matches!(later.opcode, op::V_FMA_F64_e64 | op::V_FMAC_F64_e32 | op::V_FMAC_F64_e64),
    },
];

/// Zero if `earlier` is no MFMA.
pub(super) fn wait_states(subtarget: &AmdgpuSubtarget, earlier: &Inst, later: &Inst) -> u8 {
    let Some(mfma) = Mfma::of(earlier.opcode, subtarget.encoding()) else { return 0 };
    let is_gfx942 = subtarget.encoding() == Encoding::Gfx942;
    let column = if is_gfx942 { 1 + usize::from(mfma.kind == MfmaKind::Sgemm) } else { 0 };
    let of_hazard = |hazard: &Hazard| match mfma.kind {
        MfmaKind::Dgemm => hazard.after_dgemm[usize::from(mfma.passes > 4)],
        _ => hazard.beyond_passes[column].map_or(0, |more| mfma.passes.saturating_add_signed(more)),
    };
    let adds_to_result = is_mfma(later) && operand(later, OperandName::Src2) == earlier.operands[0].phys();
    let special = match (mfma.kind, mfma.passes) {
        // A whole result is forwarded to the next MFMA, but the shortest ones do not have it ready at once.
        (MfmaKind::Dgemm, 4) if adds_to_result => 4,
        (_, 2) if adds_to_result && is_gfx942 => 2,
        // Across a DGEMM, gfx90a forgets to hold an access back until the vector instruction before it has written.
        (MfmaKind::Dgemm, _) if !is_gfx942 && is_access(later) => 1,
        _ => 0,
    };
    HAZARDS.iter().filter(|hazard| (hazard.between)(earlier, later)).map(of_hazard).fold(special, u8::max)
}

pub(super) fn is_mfma(inst: &Inst) -> bool {
    Family::of(inst.opcode).is_some()
}

fn is_access(inst: &Inst) -> bool {
    is_vmem(inst) || Unit::of(inst.opcode) == Unit::Lds
}

fn adds_to_a_part(mfma: &Inst, later: &Inst) -> bool {
    is_mfma(later)
        && operand(later, OperandName::Src2)
            .is_some_and(|addend| writes(mfma, addend) && Some(addend) != mfma.operands[0].phys())
}
