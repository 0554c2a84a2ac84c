//! Machine code that was given as bytes, and the part of a disassembler that no target has for itself.
//!
//! A [`Binary`] is read from an ELF file or from hexadecimal text. The target turns its code and its relocations into
//! [`Piece`]s of text, with the [`Labels`] that they refer to, and [`print`] adds sections, symbols and plain data.

mod elf;
mod labels;
mod print;

use std::borrow::Cow;

pub(crate) use self::labels::Labels;
pub(crate) use self::print::{Piece, print};
use super::{Section, SectionFlags};
use crate::diagnostics::{Diagnostic, Span};
use crate::input::{hex, is_elf};

#[derive(Default)]
pub(crate) struct Binary<'a> {
    /// `e_machine` and `e_flags`. None for hexadecimal text.
    pub header: Option<(u16, u32)>,
    /// Whether its sections have their addresses, so that it has no relocations.
    pub is_linked: bool,
    /// Those that take memory when the program runs.
    pub sections: Vec<Contents<'a>>,
    pub symbols: Vec<Symbol>,
    /// The names of other sections that hold something, such as debug information.
    left_out: Vec<String>,
    /// In hexadecimal text, the place of each byte.
    origins: Vec<Span>,
}

pub(crate) struct Contents<'a> {
    pub section: Section,
    pub address: u32,
    align: u32,
    /// Empty for a section of zeros.
    pub bytes: Cow<'a, [u8]>,
    size: u32,
    /// In the order of their offsets.
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub kind: u32,
    symbol: usize,
    pub addend: i32,
}

pub(crate) struct Symbol {
    name: String,
    pub place: Place,
    pub size: u32,
    /// ELF's `STB_`, `STT_` and `STV_` values.
    binding: u8,
    pub ty: u8,
    visibility: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Undefined,
    Absolute(u32),
    Common {
        align: u32,
    },
    /// An index into [`Binary::sections`], and an offset.
    InSection(usize, u32),
    /// In a section that is left out.
    Elsewhere,
}

impl Binary<'_> {
    pub fn read(bytes: &[u8]) -> Result<Binary<'_>, Diagnostic> {
        if is_elf(bytes) {
            return elf::read(bytes).map_err(|message| Diagnostic::error("bad-elf", Span::NONE, message));
        }
        let Some((code, origins)) = hex::read(bytes) else {
            let error =
                Diagnostic::error("unknown-input", Span::NONE, "this is neither an ELF file nor hexadecimal code");
            return Err(error.help("give words such as `f301c200`, or bytes such as `00 c2 01 f3`"));
        };
        Ok(Binary { sections: vec![Contents::of_code(0, code.into())], origins, ..Binary::default() })
    }

    /// Where the input has the byte at an offset, if it is text.
    pub fn origin(&self, offset: u32) -> Span {
        self.origins.get(offset as usize).copied().unwrap_or(Span::NONE)
    }

    /// The section and the offset of an address that some code in section `from` has worked out.
    pub fn locate(&self, from: usize, address: u32) -> Option<(usize, u32)> {
        let offset_in = |at: usize| {
            let contents = &self.sections[at];
            let offset = address.wrapping_sub(contents.address);
            (offset < contents.size && !contents.section.flags.contains(SectionFlags::TLS)).then_some((at, offset))
        };
        // A linked file's sections are in the order of their addresses.
        let later = self.sections.partition_point(|contents| contents.address <= address);
        let elsewhere = || if self.is_linked { offset_in(later.checked_sub(1)?) } else { None };
        let end = (address.wrapping_sub(self.sections[from].address) == self.sections[from].size)
            .then_some((from, self.sections[from].size));
        offset_in(from).or_else(elsewhere).or(end)
    }
}

impl<'a> Contents<'a> {
    fn of_code(address: u32, bytes: Cow<'a, [u8]>) -> Contents<'a> {
        let size = bytes.len() as u32;
        Contents { section: Section::standard(".text"), address, align: 4, bytes, size, relocations: Vec::new() }
    }
}
