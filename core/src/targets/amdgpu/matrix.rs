//! The matrix instructions: MFMA and SMFMAC on CDNA, and WMMA on RDNA3. Each computes `D = A * B + C`.
//!
//! No list of them is kept. An intrinsic has the name of its opcode, and that name gives the shape of the product.

use super::instructions::operand_dwords;
use super::isa::{self, Encoding, ISA, OperandName, Traits};
use super::registers::RegFile;
use super::subtarget::AmdgpuSubtarget;
use crate::mir::Opcode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Mfma,
    /// A is sparse, and a further operand says where its elements lie.
    Smfmac,
    Wmma,
}

impl Family {
    /// `name` lacks `llvm.amdgcn.`.
    pub fn of_intrinsic(name: &str) -> Option<Family> {
        match name.split_once('.')?.0 {
            "mfma" => Some(Family::Mfma),
            "smfmac" => Some(Family::Smfmac),
            "wmma" => Some(Family::Wmma),
            _ => None,
        }
    }

    pub fn of(opcode: Opcode) -> Option<Family> {
        let traits = Traits::of(opcode);
        if traits.contains(Traits::WMMA) {
            return Some(Family::Wmma);
        } else if !traits.contains(Traits::MFMA) {
            return None;
        }
        // The moves to and from AGPRs have the trait too.
        isa::operand_index(opcode, OperandName::Cbsz)?;
        Some(if isa::operand_index(opcode, OperandName::Blgp).is_some() { Family::Mfma } else { Family::Smfmac })
    }
}

/// The kinds of MFMA that AMD's tables of hazards tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MfmaKind {
    /// Its factors are narrower than a `float`.
    Xdl,
    Sgemm,
    Dgemm,
}

/// How an MFMA or an SMFMAC runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mfma {
    pub kind: MfmaKind,
    /// Each takes four cycles.
    pub passes: u8,
}

impl AmdgpuSubtarget {
    /// The opcode of an intrinsic, with C and D in `file`. None if this GPU does not have it.
    pub fn matrix_opcode(&self, name: &str, file: RegFile) -> Option<Opcode> {
        let family = Family::of_intrinsic(name)?;
        let stem = |name: &str| format!("V_{}", name.to_uppercase().replace('.', "_"));
        let opcode = match family {
            Family::Wmma => {
                // The types that follow the four words of the name say no more than the size of the wave does.
                let words: Vec<&str> = name.split('.').collect();
                let form = if words.get(4) == Some(&"tied") { "TIED_twoaddr" } else { "threeaddr" };
                ISA.opcode_named(&format!("{}_{form}_w{}", stem(&words.get(..4)?.join(".")), self.wave.lanes))?
            }
            Family::Smfmac => ISA.opcode_named(&format!("{}_e64", stem(name)))?,
            Family::Mfma => {
                let stem = stem(&name.replace(".i8", "i8").replace(".xf32", "xf32"));
                let form = if file == RegFile::Vector { "_vgprcd" } else { "" };
                ISA.opcode_named(&format!("{stem}{form}_e64"))?
            }
        };
        self.has_matrix_opcode(family, opcode).then_some(opcode)
    }

    /// The table gives a mnemonic wherever a GPU could encode an opcode, also if only a relative of it has that one.
    fn has_matrix_opcode(&self, family: Family, opcode: Opcode) -> bool {
        let Some([mnemonic, _]) = isa::mnemonic(opcode, self.encoding()) else { return false };
        // gfx950 added those with larger factors.
        let has_small_factors = operand_dwords(opcode, 1).is_some_and(|dwords| dwords <= 2);
        match self.encoding() {
            Encoding::Gfx1100 => family == Family::Wmma,
            Encoding::Gfx90a => family == Family::Mfma,
            // It renamed all that it kept, so that their type is a word of its own.
            Encoding::Gfx942 => has_small_factors && mnemonic.split('_').count() > 4,
        }
    }

    /// None for any other instruction.
    pub fn mfma(&self, opcode: Opcode) -> Option<Mfma> {
        let family = Family::of(opcode).filter(|&family| family != Family::Wmma)?;
        // Such as `F32` and `32X32X8F16`.
        let mut words = ISA.opcode_name(opcode).split('_').skip(2);
        let (result, shape) = (words.next()?, words.next()?);
        let rows: u8 = shape.split('X').next()?.parse().ok()?;
        if result == "F64" {
            return Some(Mfma { kind: MfmaKind::Dgemm, passes: if rows == 4 { 4 } else { 8 } });
        }
        let kind = if shape.ends_with("F32") && !shape.ends_with("XF32") { MfmaKind::Sgemm } else { MfmaKind::Xdl };
        // gfx942 is twice as fast on one product of narrow factors, but not on several small ones at once.
        let has_blocks = isa::mnemonic(opcode, Encoding::Gfx942)?[0].contains("b_");
        let is_fast = self.encoding() == Encoding::Gfx942 && kind == MfmaKind::Xdl && !has_blocks;
        Some(Mfma { kind, passes: if is_fast || family == Family::Smfmac { rows / 4 } else { rows / 2 } })
    }
}

/// The form of an instruction that writes D over C. One whose D has at most four dwords needs no form of its own.
pub(crate) fn in_place(opcode: Opcode) -> Opcode {
    let name = ISA.opcode_name(opcode);
    let changed = match name.split_once("_vgprcd").or(name.split_once("_e64")) {
        Some((stem, _)) => [stem, "_mac", &name[stem.len()..]].concat(),
        None => name.replace("threeaddr", "twoaddr"),
    };
    ISA.opcode_named(&changed).unwrap_or(opcode)
}
