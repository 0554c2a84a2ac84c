//! The matrix instructions: MFMA and SMFMAC on CDNA, and WMMA on RDNA3. Each computes `D = A * B + C`.

use super::isa::{self, OperandName, Traits};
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

impl AmdgpuSubtarget {
    /// The opcode of an intrinsic, with C and D in `file`. None if this GPU does not have it.
    pub fn matrix_opcode(&self, name: &str, file: RegFile) -> Option<Opcode> {
        let opcode = if Family::of_intrinsic(name)? == Family::Wmma {
            // The types that end the name say no more than the size of the wave does.
            let mut stems = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
            let wave32 = stems.find_map(isa::matrix_intrinsic)?;
            if self.wave.lanes == 64 { isa::wave64(wave32)? } else { wave32 }
        } else {
            let for_vgprs = isa::matrix_intrinsic(name)?;
            if file == RegFile::Vector { for_vgprs } else { isa::agpr(for_vgprs).unwrap_or(for_vgprs) }
        };
        self.has_opcode(opcode).then_some(opcode)
    }
}
