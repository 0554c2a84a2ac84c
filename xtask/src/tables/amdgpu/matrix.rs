//! What the matrix opcodes are. LLVM says so only in their names and mnemonics.

use super::{GPUS, Mnemonics};
use crate::tables::write::Row;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Mfma,
    Smfmac,
    Wmma,
}

/// An opcode such as `V_MFMA_F32_32X32X8F16_vgprcd_e64`.
pub struct MatrixOp<'a> {
    name: &'a str,
    family: Family,
    /// `F32`
    result: &'a str,
    /// `32X32X8F16`
    shape: &'a str,
}

impl<'a> MatrixOp<'a> {
    pub fn named(name: &'a str) -> Option<MatrixOp<'a>> {
        let (family, result, shape) = match name.split('_').collect::<Vec<_>>()[..] {
            ["V", "MFMA", "LD", ..] => return None,
            ["V", "MFMA", result, shape, ..] => (Family::Mfma, result, shape),
            ["V", "SMFMAC", result, shape, ..] => (Family::Smfmac, result, shape),
            ["V", "WMMA", result, shape, ..] => (Family::Wmma, result, shape),
            _ => return None,
        };
        Some(MatrixOp { name, family, result, shape })
    }

    /// LLVM has a mnemonic wherever a GPU could encode an opcode, also if only a relative of that GPU runs it.
    pub fn remove_foreign_mnemonics(&self, mnemonics: &mut Mnemonics, factor_bits: u32) {
        for (gpu, mnemonic) in GPUS.into_iter().zip(mnemonics) {
            let is_own = match gpu {
                "gfx1100" => self.family == Family::Wmma,
                "gfx90a" => self.family == Family::Mfma,
                // It renamed all that it kept, so that their type is a word of its own. Larger factors are gfx950's.
                "gfx942" => mnemonic.split('_').count() > 4 && factor_bits <= 64,
                _ => panic!("the matrix instructions of {gpu} are not known"),
            };
            if !is_own {
                mnemonic.clear();
            }
        }
    }

    pub fn write_cells(&self, mnemonics: &Mnemonics, row: &mut Row) {
        row.cell("intrinsic", self.intrinsic(mnemonics).unwrap_or_default());
        if self.family != Family::Wmma {
            row.cell("mfma", self.kind()).list("passes", self.passes(mnemonics));
        }
    }

    /// The names that its other forms would have, each with the cell for it.
    pub fn forms(&self) -> Vec<(&'static str, String)> {
        let name = self.name;
        let mut forms = match self.family {
            Family::Wmma => vec![("in_place", name.replace("threeaddr", "twoaddr"))],
            _ if name.contains("_vgprcd") => vec![("in_place", name.replace("_vgprcd", "_mac_vgprcd"))],
            _ => vec![("in_place", name.replace("_e64", "_mac_e64"))],
        };
        if self.is_selected() {
            forms.extend([("agpr", name.replace("_vgprcd", "")), ("wave64", name.replace("_w32", "_w64"))]);
        }
        forms
    }

    /// Whether it is the form that an intrinsic names: the one for VGPRs and, if that matters, for 32 lanes.
    fn is_selected(&self) -> bool {
        match self.family {
            Family::Mfma => self.name.contains("_vgprcd") && !self.name.contains("_mac"),
            Family::Smfmac => true,
            Family::Wmma => self.name.ends_with("_threeaddr_w32") || self.name.ends_with("_TIED_twoaddr_w32"),
        }
    }

    /// An intrinsic is named after the mnemonic on the first GPU that had it.
    fn intrinsic(&self, mnemonics: &Mnemonics) -> Option<String> {
        if !self.is_selected() {
            return None;
        }
        let mnemonic = mnemonics.iter().find_map(|mnemonic| mnemonic.strip_prefix("v_"))?;
        Some(mnemonic.replace('_', ".") + if self.name.contains("_TIED") { ".tied" } else { "" })
    }

    fn kind(&self) -> &'static str {
        match self.result {
            "F64" => "dgemm",
            _ if self.shape.ends_with("F32") && !self.shape.ends_with("XF32") => "sgemm",
            _ => "xdl",
        }
    }

    /// On gfx90a and on gfx942.
    fn passes(&self, [.., on_gfx942]: &Mnemonics) -> [u32; 2] {
        let rows = self.shape.split('X').next().and_then(|rows| rows.parse::<u32>().ok());
        let rows = rows.unwrap_or_else(|| panic!("{} has no shape", self.name));
        // gfx942 is twice as fast on one product of narrow factors, but not on several small ones at once.
        let has_blocks = on_gfx942.contains("b_");
        match self.kind() {
            "dgemm" => [if rows == 4 { 4 } else { 8 }; 2],
            _ if self.family == Family::Smfmac => [rows / 4; 2],
            "xdl" if !has_blocks => [rows / 2, rows / 4],
            _ => [rows / 2; 2],
        }
    }
}
