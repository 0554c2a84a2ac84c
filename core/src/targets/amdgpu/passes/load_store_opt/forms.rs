//! The memory opcodes that can be merged, and which of them differ only in width.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::mir::Opcode;
use crate::targets::amdgpu::isa::ISA;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Family {
    Lds,
    Scalar,
    ScalarBuffer,
    Buffer,
    TypedBuffer,
    Image,
    Global,
    Flat,
    Scratch,
}

impl Family {
    pub fn is_scalar(self) -> bool {
        matches!(self, Family::Scalar | Family::ScalarBuffer)
    }

    /// How many operands follow the offset.
    pub fn modifiers(self) -> usize {
        match self {
            Family::TypedBuffer => 3,
            Family::Buffer => 2,
            _ => 1,
        }
    }
}

/// What an opcode is, apart from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub family: Family,
    pub is_store: bool,
    pub dwords: u32,
    /// Which address operands it has.
    pub addressing: u8,
    /// Any other difference, as an index into the family's last suffixes.
    pub variant: u8,
}

/// The variant of a scalar load whose result must not share a register with its address.
pub(super) const EARLY_CLOBBER: u8 = 1;
/// The variant of an LDS instruction that does not read `m0`.
pub(super) const WITHOUT_M0: u8 = 1;

/// An opcode's name is a stem, a width, a way of addressing and a variant.
struct Spelling {
    family: Family,
    /// Of loads, and of stores.
    stems: &'static [&'static str],
    widths: &'static [(&'static str, u32)],
    addressings: &'static [&'static str],
    variants: &'static [&'static str],
}

const DWORDS: &[(&str, u32)] =
    &[("DWORD", 1), ("DWORDX2", 2), ("DWORDX3", 3), ("DWORDX4", 4), ("DWORDX8", 8), ("DWORDX16", 16)];
/// Three dwords can be loaded from gfx12 on.
const SCALAR_DWORDS: &[(&str, u32)] = &[("DWORD", 1), ("DWORDX2", 2), ("DWORDX4", 4), ("DWORDX8", 8), ("DWORDX16", 16)];
const BUFFER_ADDRESSINGS: &[&str] = &["_OFFSET", "_OFFEN", "_IDXEN", "_BOTHEN"];

const fn pointers(family: Family, stems: &'static [&'static str]) -> Spelling {
    Spelling { family, stems, widths: DWORDS, addressings: &["", "_SADDR", "_ST", "_SVS"], variants: &[""] }
}

const fn scalars(family: Family, stems: &'static [&'static str]) -> Spelling {
    Spelling { family, stems, widths: SCALAR_DWORDS, addressings: &["_IMM", "_SGPR_IMM"], variants: &["", "_ec"] }
}

const fn buffers(family: Family, stems: &'static [&'static str], widths: &'static [(&'static str, u32)]) -> Spelling {
    Spelling { family, stems, widths, addressings: BUFFER_ADDRESSINGS, variants: &["", "_exact"] }
}

const SPELLINGS: &[Spelling] = &[
    Spelling {
        family: Family::Lds,
        stems: &["DS_READ_", "DS_WRITE_"],
        widths: &[("B32", 1), ("B64", 2), ("B96", 3), ("B128", 4)],
        addressings: &[""],
        variants: &["", "_gfx9"],
    },
    scalars(Family::Scalar, &["S_LOAD_"]),
    scalars(Family::ScalarBuffer, &["S_BUFFER_LOAD_"]),
    buffers(Family::Buffer, &["BUFFER_LOAD_", "BUFFER_STORE_"], DWORDS),
    buffers(
        Family::TypedBuffer,
        &["TBUFFER_LOAD_FORMAT_", "TBUFFER_STORE_FORMAT_"],
        &[("X", 1), ("XY", 2), ("XYZ", 3), ("XYZW", 4)],
    ),
    pointers(Family::Global, &["GLOBAL_LOAD_", "GLOBAL_STORE_"]),
    pointers(Family::Flat, &["FLAT_LOAD_", "FLAT_STORE_"]),
    pointers(Family::Scratch, &["SCRATCH_LOAD_", "SCRATCH_STORE_"]),
];

#[derive(Default)]
struct Table {
    forms: FxHashMap<Opcode, Form>,
    opcodes: FxHashMap<Form, Opcode>,
}

fn table() -> &'static Table {
    static TABLE: OnceLock<Table> = OnceLock::new();
    TABLE.get_or_init(|| {
        let mut table = Table::default();
        for &Spelling { family, stems, widths, addressings, variants } in SPELLINGS {
            for (stem, is_store) in stems.iter().zip([false, true]) {
                for (&(width, dwords), (mode, addressing)) in product(widths, addressings.iter().zip(0..)) {
                    for (last, variant) in variants.iter().zip(0..) {
                        if let Some(opcode) = ISA.opcode_named(&[stem, width, mode, last].concat()) {
                            let form = Form { family, is_store, dwords, addressing, variant };
                            table.forms.insert(opcode, form);
                            table.opcodes.insert(form, opcode);
                        }
                    }
                }
            }
        }
        table
    })
}

fn product<A, B>(outer: &[A], inner: impl Iterator<Item = B> + Clone) -> impl Iterator<Item = (&A, B)> {
    outer.iter().flat_map(move |first| inner.clone().map(move |second| (first, second)))
}

impl Form {
    pub fn of(opcode: Opcode) -> Option<Form> {
        table().forms.get(&opcode).copied()
    }

    pub fn opcode(self) -> Option<Opcode> {
        table().opcodes.get(&self).copied()
    }

    /// The LDS instruction that does two accesses of this form.
    pub fn two_address_opcode(self, stride_64: bool) -> Opcode {
        use crate::targets::amdgpu::isa::op::*;
        let opcodes = match (self.is_store, stride_64) {
            (false, false) => [DS_READ2_B32, DS_READ2_B32_gfx9, DS_READ2_B64, DS_READ2_B64_gfx9],
            (false, true) => [DS_READ2ST64_B32, DS_READ2ST64_B32_gfx9, DS_READ2ST64_B64, DS_READ2ST64_B64_gfx9],
            (true, false) => [DS_WRITE2_B32, DS_WRITE2_B32_gfx9, DS_WRITE2_B64, DS_WRITE2_B64_gfx9],
            (true, true) => [DS_WRITE2ST64_B32, DS_WRITE2ST64_B32_gfx9, DS_WRITE2ST64_B64, DS_WRITE2ST64_B64_gfx9],
        };
        opcodes[2 * usize::from(self.dwords == 2) + usize::from(self.variant == WITHOUT_M0)]
    }

    /// The position of the loaded or stored register among the operands.
    pub fn data_position(self) -> usize {
        usize::from(self.is_store && matches!(self.family, Family::Lds | Family::Global | Family::Flat))
    }
}

/// The name of an image opcode, such as `IMAGE_SAMPLE_LZ_V1_V2_nsa_gfx11`, in its parts.
/// The 15,000 of them are too regular to be worth rows in the instruction table.
#[derive(Clone, Copy)]
pub(super) struct ImageName<'a> {
    /// `IMAGE_SAMPLE_LZ`
    pub operation: &'a str,
    /// `_V2_nsa_gfx11`: all that follows the width of the data.
    pub rest: &'a str,
}

impl<'a> ImageName<'a> {
    pub fn parse(name: &'a str) -> Option<ImageName<'a>> {
        let (operation, rest) = name.strip_prefix("IMAGE_").and(name.split_once("_V"))?;
        let rest = rest.strip_prefix(|digit: char| digit.is_ascii_digit()).filter(|rest| rest.starts_with("_V"))?;
        Some(ImageName { operation, rest })
    }

    /// Whether it reads the channels that a mask names.
    pub fn loads_channels(self) -> bool {
        (self.operation.starts_with("IMAGE_LOAD") || self.operation.starts_with("IMAGE_SAMPLE"))
            && !self.operation.ends_with("_nortn")
    }

    pub fn writes(self) -> bool {
        self.operation.starts_with("IMAGE_STORE") || self.operation.starts_with("IMAGE_ATOMIC")
    }

    /// Where the cache policy, the requests for a status word (TFE and LWE) and D16 stand, counting from the mask.
    pub fn modifiers(self) -> Option<(usize, &'static [usize], usize)> {
        match self.rest.rsplit('_').next()? {
            "gfx10" | "gfx11" => Some((3, &[6, 7], 8)),
            "gfx90a" => Some((2, &[4], 6)),
            addresses if addresses.starts_with('V') => Some((2, &[4, 5], 7)),
            _ => None,
        }
    }
}
