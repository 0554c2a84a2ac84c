//! The matrix instructions: MFMA and SMFMAC on CDNA, and WMMA on RDNA3.

use super::{AGPR, Encoding, IN_PLACE, INTRINSIC_NAMES, INTRINSIC_OPCODES, MFMAS, Traits, WAVE64, look_up};
use crate::Opcode;

/// The kinds of MFMA that AMD's tables of hazards tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MfmaKind {
    /// Its factors are narrower than a `float`.
    Xdl,
    Sgemm,
    Dgemm,
}

impl MfmaKind {
    /// None for an opcode that is no [`Mfma`].
    pub fn of(op: Opcode) -> Option<MfmaKind> {
        row(op).map(|(kind, _)| kind)
    }
}

/// How an MFMA or an SMFMAC runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mfma {
    pub kind: MfmaKind,
    /// Each takes four cycles.
    pub passes: u8,
}

impl Mfma {
    /// None for any other opcode.
    #[inline]
    pub fn of(op: Opcode, encoding: Encoding) -> Option<Mfma> {
        let (kind, [on_gfx90a, on_gfx942]) = row(op)?;
        Some(Mfma { kind, passes: if encoding == Encoding::Gfx942 { on_gfx942 } else { on_gfx90a } })
    }
}

#[inline]
fn row(op: Opcode) -> Option<(MfmaKind, [u8; 2])> {
    if Traits::of(op).contains(Traits::MFMA) { look_up(MFMAS, op) } else { None }
}

/// The opcode of a matrix intrinsic, for VGPRs and 32 lanes. `name` lacks `llvm.amdgcn.` and the overloaded types.
pub fn matrix_intrinsic(name: &str) -> Option<Opcode> {
    INTRINSIC_NAMES.position(name).map(|row| Opcode(INTRINSIC_OPCODES[usize::from(row)]))
}

/// The form of an intrinsic's opcode that has C and D in AGPRs, if it needs another one for that.
pub fn agpr(op: Opcode) -> Option<Opcode> {
    look_up(AGPR, op).map(Opcode)
}

/// The form of an intrinsic's opcode for 64 lanes, if it needs another one for that.
pub fn wave64(op: Opcode) -> Option<Opcode> {
    look_up(WAVE64, op).map(Opcode)
}

/// The form that writes D over C. An MFMA whose D has at most four dwords needs no form of its own.
pub fn in_place(op: Opcode) -> Option<Opcode> {
    look_up(IN_PLACE, op).map(Opcode)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::amdgpu::{mnemonic, op};

    #[test]
    fn an_intrinsic_leads_to_every_form() {
        assert_eq!(matrix_intrinsic("mfma.i32.32x32x16.i8"), Some(op::V_MFMA_I32_32X32X16I8_vgprcd_e64));
        assert_eq!(agpr(op::V_MFMA_I32_32X32X16I8_vgprcd_e64), Some(op::V_MFMA_I32_32X32X16I8_e64));
        assert_eq!(in_place(op::V_MFMA_I32_32X32X16I8_e64), Some(op::V_MFMA_I32_32X32X16I8_mac_e64));
        let tied = matrix_intrinsic("wmma.f16.16x16x16.f16.tied");
        assert_eq!(tied.and_then(wave64), Some(op::V_WMMA_F16_16X16X16_F16_TIED_twoaddr_w64));
    }

    #[test]
    fn gfx942_is_faster_on_one_product_of_narrow_factors() {
        let passes = |op| [Encoding::Gfx90a, Encoding::Gfx942].map(|encoding| Mfma::of(op, encoding).unwrap().passes);
        assert_eq!(passes(op::V_MFMA_F32_32X32X8F16_e64), [16, 8]);
        assert_eq!(passes(op::V_MFMA_F32_32X32X4F16_e64), [16, 16]);
        assert_eq!(passes(op::V_MFMA_F32_32X32X2F32_e64), [16, 16]);
    }

    #[test]
    fn a_gpu_has_no_mnemonic_for_what_only_a_relative_runs() {
        assert_eq!(mnemonic(op::V_SMFMAC_F32_16X16X32_F16_e64, Encoding::Gfx90a), None);
        assert_eq!(mnemonic(op::V_MFMA_I32_32X32X8I8_e64, Encoding::Gfx942), None);
        assert_eq!(mnemonic(op::V_MFMA_F32_16X16X32_F16_e64, Encoding::Gfx942), None);
    }
}
