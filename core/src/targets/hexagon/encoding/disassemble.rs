//! Lists machine code as assembly that assembles to the same packets and relocations.
//!
//! What could not be assembled again, such as a packet that breaks a rule, is listed as `.word`.

use super::assemble::elf_flags;
use super::decode::decode;
use super::fields;
use super::packet_text::{self, Site};
use super::relocations::{self, Bits};
use crate::CheckOptions;
use crate::diagnostics::{Diagnostic, Span, counted};
use crate::mc::SectionFlags;
use crate::mc::binary::{self, Binary, Labels, Piece, Relocation};
use crate::report::Stats;
use crate::targets::hexagon::asm;
use crate::targets::hexagon::isa::Core;
use crate::targets::{AsmInput, Disassembly};

/// Comments start in this column, unless the code is longer.
const COMMENT_COLUMN: usize = 44;

struct Disassembler<'a> {
    binary: &'a Binary<'a>,
    labels: Labels<'a>,
    core: Core,
    stats: Stats,
    /// The bytes of each packet that is listed as one.
    packets: Vec<&'a [u8]>,
    /// How many words of code are listed as data, and the place and the reason of the first.
    undecoded: Option<(u32, Span, String)>,
    lost_relocation: Option<Diagnostic>,
}

pub(crate) fn disassemble(
    binary: &Binary<'_>,
    cpu: &'static str,
    options: &CheckOptions,
) -> Result<Disassembly, Diagnostic> {
    let mut core = Core::named(cpu, options.hvx).expect("the table has every core that can be chosen");
    match binary.header {
        Some((object::elf::EM_HEXAGON, flags)) if options.cpu.is_none() => core = core_for(flags, options.hvx),
        Some((object::elf::EM_HEXAGON, _)) | None => {}
        Some(_) => return Err(Diagnostic::error("other-machine", Span::NONE, "this ELF file is not for Hexagon")),
    }
    let mut this = Disassembler {
        binary,
        labels: Labels::new(binary),
        core,
        stats: Stats::default(),
        packets: Vec::new(),
        undecoded: None,
        lost_relocation: None,
    };
    let pieces: Vec<_> = (0..binary.sections.len()).map(|section| this.section(section)).collect();
    // When the listing is an input, this line chooses its core.
    let heading =
        format!("RUN: llvm-mc -triple=hexagon -mcpu={}{} %s", core.name(), if core.hvx { " -mhvx" } else { "" });
    let listing = binary::print(binary, &this.labels, &pieces, &heading);

    let mut for_listing = CheckOptions::default();
    for_listing.hvx = options.hvx;
    let text = if options.packets { &*listing.text } else { "" };
    let mut review = asm::check(&AsmInput { source: text, text, cpu: core.name(), options: &for_listing });
    for (packet, bytes) in review.packets.iter_mut().zip(this.packets) {
        (packet.words, packet.encoding) = (bytes.len() as u32 / 4, fields::describe(bytes));
    }
    let undecoded = this.undecoded.map(|(count, span, first)| {
        let verb = if count == 1 { "is" } else { "are" };
        Diagnostic::warning("not-code", span, format!("{} {verb} listed as data", counted(count, "word")))
            .with_note(first)
    });
    (review.stats, review.diagnostics) = (this.stats, undecoded.into_iter().chain(this.lost_relocation).collect());
    Ok(Disassembly { cpu: core.name(), listing, review })
}

/// The nearest core that is known. The oldest has all that its predecessors had.
fn core_for(flags: u32, hvx: bool) -> Core {
    const VERSION: u32 = 0x3ff;
    let full = || Core::all(hvx).filter(|core| core.full_size().is_none());
    let exact = Core::all(hvx).find(|&core| elf_flags(core) == flags & 0xffff);
    let newer = full().find(|&core| elf_flags(core) >= flags & VERSION);
    exact.or(newer).or(full().last()).expect("the table has cores")
}

impl<'a> Disassembler<'a> {
    /// The bytes between the pieces are plain data.
    fn section(&mut self, section: usize) -> Vec<Piece> {
        let contents = &self.binary.sections[section];
        let (mut relocations, size) = (&contents.relocations[..], contents.bytes.len() as u32);
        let (mut pieces, mut offset) = (Vec::new(), 0);
        // Up to here, the bytes are not tried as code.
        let mut data_end = if contents.section.flags.contains(SectionFlags::EXECUTE) { 0 } else { size };
        while offset < size {
            if let Some(bytes) = self.labels.variable_at(section, offset) {
                data_end = data_end.max(offset.saturating_add(bytes));
            }
            let next_relocation = relocations.first().map_or(size, |relocation| relocation.offset);
            let data =
                relocations.first().filter(|first| first.offset == offset).and_then(|first| self.data(first, size));
            let may_be_code = offset >= data_end && offset % 4 == 0;
            let piece = data.or_else(|| may_be_code.then(|| self.code(section, offset, relocations))?);
            offset = match &piece {
                Some(piece) => piece.range.end,
                None if next_relocation == offset => offset + 1,
                None => data_end.max(offset / 4 * 4 + 4).min(next_relocation),
            };
            let passed;
            (passed, relocations) = relocations.split_at(relocations.partition_point(|next| next.offset < offset));
            if let (Some(lost), None) = (passed.first(), &piece) {
                self.lose(lost, section);
            }
            pieces.extend(piece);
        }
        pieces
    }

    fn lose(&mut self, relocation: &Relocation, section: usize) {
        let (name, Relocation { kind, offset, .. }) = (&self.binary.sections[section].section.name, relocation);
        let message = format!("cannot list the relocation of type {kind} at {offset:#x} in `{}`", name.escape_debug());
        self.lost_relocation.get_or_insert(Diagnostic::error("unsupported", Span::NONE, message));
    }

    fn data(&mut self, relocation: &Relocation, section_size: u32) -> Option<Piece> {
        let (specifier, Bits::Data(size)) = relocations::meaning(relocation.kind)? else { return None };
        let range = relocation.offset..relocation.offset.checked_add(size.into()).filter(|&end| end <= section_size)?;
        let (specifier, from_here) = if specifier == "PCREL" { ("", "-.") } else { (specifier, "") };
        let value = self.labels.expression(relocation, specifier, relocation.addend)?;
        let name = ["byte", "half", "word"][size.ilog2() as usize];
        Some(Piece { range, lines: vec![format!(".{name}\t{value}{from_here}")] })
    }

    /// None for padding, and for a word that has a relocation and is no code. `relocations` start at `offset` or later.
    fn code(&mut self, section: usize, offset: u32, relocations: &[Relocation]) -> Option<Piece> {
        let contents = &self.binary.sections[section];
        // No packet runs into a symbol.
        let end =
            self.labels.next_symbol(section, offset).map_or(usize::MAX, |end| end as usize).min(contents.bytes.len());
        let (bytes, address) = (&contents.bytes[offset as usize..end], contents.address.wrapping_add(offset));
        let first_word = u32::from_le_bytes(*bytes.first_chunk()?);
        let decoded = decode(bytes, address);
        let size = decoded.as_ref().map_or(4, |packet| 4 * u32::from(packet.words));
        let (bytes, range) = (&bytes[..size as usize], offset..offset + size);
        let relocations = &relocations[..relocations.partition_point(|relocation| relocation.offset < range.end)];
        let words: Vec<String> =
            bytes.as_chunks().0.iter().map(|&word| format!("{:08x}", u32::from_le_bytes(word))).collect();

        let site = Site { binary: self.binary, section, offset, relocations };
        let listed = decoded.map_err(|error| error.to_string());
        match listed.and_then(|packet| packet_text::lines(&packet, &site, &mut self.labels, self.core)) {
            Ok(mut lines) => {
                self.stats += Stats::new(lines.len() as u32, size / 4, 1);
                self.packets.push(bytes);
                let mut comment = format!("{address:x}: {}", words.join(" "));
                for (text, note) in &mut lines {
                    comment.extend(
                        note.take().map(|note| format!("{}<{note}>", if comment.is_empty() { "" } else { " " })),
                    );
                    if !comment.is_empty() {
                        *text = format!("{text:COMMENT_COLUMN$} // {}", std::mem::take(&mut comment));
                    }
                }
                Some(Piece { range, lines: lines.into_iter().map(|(text, _)| text).collect() })
            }
            Err(_) if first_word == 0 && self.binary.header.is_some() => None,
            Err(reason) => {
                let first = || (0, self.binary.origin(offset), format!("at {address:#x}, {reason}"));
                self.undecoded.get_or_insert_with(first).0 += size / 4;
                let text = format!(".word 0x{}", words.join(", 0x"));
                let lines = vec![format!("{text:COMMENT_COLUMN$} // {address:x}: {reason}")];
                relocations.is_empty().then_some(Piece { range, lines })
            }
        }
    }
}
