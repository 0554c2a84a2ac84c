//! Writes the bytes of sections that have been laid out. What only a linker can know becomes a relocation.

use super::data::{number_bytes, write_leb};
use super::layout::{Layout, Place};
use super::link::Addresses;
use super::symbols::{SymbolId, Symbols};
use super::{Assembler, Code, ElfTarget, Expression, Fragment, Linked, Origin, Specifier, Value};
use crate::diagnostics::{Diagnostic, Span};
use crate::mc::{SectionFlags, SectionType};

/// The place of some code, and what is known there.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) layout: &'a Layout,
    /// Only while linking.
    pub(super) addresses: Option<&'a Addresses>,
    pub(super) section: usize,
    /// Into the section.
    pub offset: u32,
}

impl Site<'_> {
    pub fn evaluate(&self, expression: &Expression) -> Result<Value, Diagnostic> {
        self.layout.evaluate(expression)
    }

    /// None if that is left to the linker.
    pub fn absolute(&self, value: Value, span: Span) -> Result<Option<i64>, Diagnostic> {
        match self.addresses {
            Some(addresses) => addresses.resolve(value, addresses.sections[self.section] + self.offset, span).map(Some),
            None => Ok(value.number()),
        }
    }

    /// How far after this code an address is. None if that is left to the linker, as it is for a symbol that another
    /// file can replace.
    pub fn distance(&self, value: Value, span: Span) -> Result<Option<i64>, Diagnostic> {
        let value = Value { specifier: value.specifier.filter(|specifier| !specifier.is_plain()), ..value };
        if let Some(addresses) = self.addresses {
            let here = addresses.sections[self.section] + self.offset;
            return Ok(Some(addresses.resolve(value, here, span)?.wrapping_sub(here.into())));
        }
        let Value { plus: Some(symbol), minus: None, specifier: None, addend } = value else { return Ok(None) };
        let is_fixed = self.symbols[symbol].is_local() && self.symbols[symbol].ty != object::elf::STT_GNU_IFUNC;
        if !is_fixed {
            return Ok(None);
        }
        Ok(self.distance_to(symbol).map(|distance| distance.wrapping_add(addend)))
    }

    fn distance_to(&self, symbol: SymbolId) -> Option<i64> {
        match self.layout.places[symbol.0] {
            Place::InSection(section, offset) if section == self.section => {
                Some(offset.wrapping_sub(self.offset.into()))
            }
            _ => None,
        }
    }
}

impl Specifier {
    /// Whether it only says how the symbol's own address is reached.
    pub(super) fn is_plain(&self) -> bool {
        !self.is_thread_local && matches!(self.linked, Some(Linked::Direct(Origin::Zero | Origin::Here)))
    }
}

pub(super) struct Relocation {
    pub offset: u32,
    pub kind: u32,
    pub symbol: SymbolId,
    pub specifier: Option<&'static Specifier>,
    pub addend: i64,
}

/// The bytes of a section. One of zeros has none.
#[derive(Default)]
pub(super) struct Emitted {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

pub(crate) struct Emitter<'a> {
    pub site: Site<'a>,
    out: &'a mut Emitted,
}

impl Emitter<'_> {
    pub fn write(&mut self, bytes: &[u8]) {
        self.out.bytes.extend_from_slice(bytes);
    }

    /// Leaves `value` to the linker, for the bytes at `offset` into this code.
    pub fn relocate(&mut self, offset: u32, kind: u32, value: Value, span: Span) -> Result<(), Diagnostic> {
        let Value { plus: Some(symbol), minus: None, specifier, addend } = value else {
            return Err(Diagnostic::error(
                "bad-expression",
                span,
                "no linker can subtract an address of another section",
            ));
        };
        self.out.relocations.push(Relocation { offset: self.site.offset + offset, kind, symbol, specifier, addend });
        Ok(())
    }

    fn data(&mut self, size: u8, expression: &Expression, target: Option<&ElfTarget>) -> Result<(), Diagnostic> {
        let (mut value, span) = (self.site.evaluate(expression)?, expression.span);
        if let Some(number) = self.site.absolute(value, span)? {
            self.write(&number_bytes(number, size, span)?[..size.into()]);
            return Ok(());
        }
        // To subtract a label of this section is to count from here.
        let distance = value.minus.and_then(|minus| self.site.distance_to(minus));
        if let Some(distance) = distance {
            (value.minus, value.addend) = (None, value.addend.wrapping_sub(distance));
        }
        let kind = target.and_then(|target| (target.data_relocation)(size, value.specifier, distance.is_some()));
        let message = || format!("no relocation puts this address into {} bits", 8 * size);
        self.relocate(0, kind.ok_or_else(|| Diagnostic::error("bad-expression", span, message()))?, value, span)
    }
}

impl<C: Code> Assembler<C> {
    /// Takes either the `addresses` of a linked program, or the `target` of an object file.
    pub(super) fn emit(
        &mut self,
        layout: &Layout,
        addresses: Option<&Addresses>,
        target: Option<&ElfTarget>,
    ) -> Result<Vec<Emitted>, Vec<Diagnostic>> {
        let mut all = Vec::new();
        for (section, contents) in self.sections.iter().enumerate() {
            let (mut emitted, mut last_code) = (Emitted::default(), None);
            for ((fragment, span), ends) in contents.fragments.iter().zip(layout.offsets[section].windows(2)) {
                let site = Site { symbols: &self.symbols, layout, addresses, section, offset: ends[0] };
                let size = (ends[1] - ends[0]) as usize;
                let done = if contents.section.ty == SectionType::NoBits {
                    check_zero(fragment, layout, *span)
                } else {
                    let is_code = contents.section.flags.contains(SectionFlags::EXECUTE);
                    let done = self.write(fragment, size, is_code, &mut Emitter { site, out: &mut emitted }, target);
                    emitted.bytes.resize(ends[1] as usize, 0);
                    match (fragment, last_code) {
                        (Fragment::Code(code), _) => last_code = Some(code),
                        (Fragment::Align { fill: None, .. }, Some(code)) => {
                            code.pad_after(&mut emitted.bytes[ends[0] as usize..])
                        }
                        _ => {}
                    }
                    done
                };
                self.diagnostics.extend(done.err());
            }
            all.push(emitted);
        }
        self.check().map(|()| all)
    }

    fn write(
        &self,
        fragment: &Fragment<C>,
        size: usize,
        is_code: bool,
        out: &mut Emitter<'_>,
        target: Option<&ElfTarget>,
    ) -> Result<(), Diagnostic> {
        let (bytes, layout) = (&mut out.out.bytes, out.site.layout);
        let start = bytes.len();
        match fragment {
            Fragment::Bytes(data) => bytes.extend_from_slice(data),
            Fragment::Value { size, value } => out.data(*size, value, target)?,
            Fragment::Leb { is_signed, size, value } => write_leb(bytes, layout.number(value)?, *is_signed, *size),
            Fragment::Fill { count, pattern } => {
                check_count(count, layout)?;
                bytes.extend(pattern.iter().cycle().take(size));
            }
            Fragment::Align { fill, .. } => {
                bytes.resize(start + size, fill.unwrap_or(0));
                if is_code && fill.is_none() {
                    (self.dialect.write_nops)(&mut bytes[start..]);
                }
            }
            Fragment::Code(code) => code.encode(out)?,
        }
        Ok(())
    }
}

fn check_count(count: &Expression, layout: &Layout) -> Result<(), Diagnostic> {
    match layout.number(count)? {
        0.. => Ok(()),
        number => Err(Diagnostic::error("bad-directive", count.span, format!("this asks for a size of {number}"))),
    }
}

fn check_zero<C>(fragment: &Fragment<C>, layout: &Layout, span: Span) -> Result<(), Diagnostic> {
    let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    match fragment {
        Fragment::Bytes(bytes) if is_zero(bytes) => Ok(()),
        Fragment::Fill { count, pattern } if is_zero(pattern) => check_count(count, layout),
        Fragment::Align { fill: None | Some(0), .. } => Ok(()),
        _ => Err(Diagnostic::error("bad-directive", span, "this section can hold only zeros")),
    }
}
