//! The bytes of a constant, as directives.

use super::Syntax;
use crate::diagnostics::Span;
use crate::ir::{BinaryOp, CastOp, Const, ConstData, ConstExpr, Module, TypeData};
use crate::lir::{block_label, global_label};
use crate::listing::Listing;

const NUMBERS_PER_LINE: usize = 8;
const BYTES_PER_STRING: usize = 72;

/// The data of one variable. Errors name what cannot be written in assembly.
pub(super) struct Initializer<'a> {
    module: &'a Module,
    syntax: &'a Syntax,
    span: Span,
    lines: Listing,
    /// The bytes so far, with `zeros`.
    size: u64,
    /// Bytes of zero at the end that are not printed yet.
    zeros: u64,
    /// The size and the count of the numbers on the unfinished line.
    open_line: Option<(u64, usize)>,
    pub has_addresses: bool,
}

impl<'a> Initializer<'a> {
    pub fn new(module: &'a Module, syntax: &'a Syntax, span: Span) -> Self {
        Initializer {
            module,
            syntax,
            span,
            lines: Listing::default(),
            size: 0,
            zeros: 0,
            open_line: None,
            has_addresses: false,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.zeros == self.size
    }

    pub fn finish(mut self) -> Listing {
        self.flush();
        self.lines
    }

    pub fn pad_to(&mut self, size: u64) {
        self.zeros += size.saturating_sub(self.size);
        self.size = self.size.max(size);
    }

    /// Leaves out the padding after the value.
    pub fn add(&mut self, constant: Const) -> Result<(), String> {
        let pool = &self.module.pool;
        let ty = pool.const_type(constant);
        let (start, size) = (self.size, pool.store_size(ty));
        match &pool[constant] {
            ConstData::Zero | ConstData::Undef => {}
            &ConstData::Int(bits) | &ConstData::Float(bits) => {
                self.add_words(&[bits as u64, (bits >> 64) as u64], size)
            }
            ConstData::WideInt(words) => self.add_words(words, size),
            ConstData::Bytes(bytes) => self.add_text(bytes),
            ConstData::Aggregate(_) | ConstData::Splat(_) => {
                let member = |index: u64| match &pool[constant] {
                    ConstData::Aggregate(members) => members[index as usize],
                    &ConstData::Splat(lane) => lane,
                    _ => constant,
                };
                let members = (0..pool.member_count(ty)).map(member);
                match pool[ty] {
                    TypeData::Vector(lane, _) if !pool.bits(lane).is_multiple_of(8) => {
                        self.add_packed(members, pool.bits(lane), size)
                    }
                    _ => {
                        for (member, index) in members.zip(0..) {
                            self.pad_to(start + pool.member(ty, index).map_or(0, |(_, offset)| offset));
                            self.add(member)?;
                        }
                    }
                }
            }
            data => {
                let is_difference = matches!(data, ConstData::Expr(ConstExpr::Binary(BinaryOp::Sub, ..)));
                // A pointer of a wider machine has zeros above the address.
                let filled = if is_difference { size } else { size.min(self.syntax.address_bytes) };
                if !matches!(filled, 1 | 2 | 4 | 8) {
                    return Err(format!("an address in a value of {size} bytes"));
                }
                let text = expression(self.module, self.syntax, constant)?;
                self.flush();
                write!(self.lines, "\t{}\t{text}", directive(filled));
                self.lines.end_line(self.span);
                (self.size, self.has_addresses) = (start + filled, true);
            }
        }
        self.pad_to(start + size);
        Ok(())
    }

    fn add_packed(&mut self, lanes: impl Iterator<Item = Const>, lane_bits: u64, size: u64) {
        let mut words = vec![0; size.div_ceil(8) as usize];
        for (lane, start) in lanes.zip((0..).step_by(lane_bits as usize)) {
            let is_set = |bit: usize| match &self.module.pool[lane] {
                ConstData::Int(value) => value >> bit & 1 != 0,
                ConstData::WideInt(words) => words[bit / 64] >> (bit % 64) & 1 != 0,
                _ => false,
            };
            for position in (0..lane_bits as usize).filter(|&bit| is_set(bit)).map(|bit| start + bit) {
                words[position / 64] |= 1 << (position % 64);
            }
        }
        self.add_words(&words, size);
    }

    fn add_words(&mut self, words: &[u64], size: u64) {
        let mut done = 0;
        while done < size {
            let piece = 1 << (size - done).min(8).ilog2();
            let bits = words[(done / 8) as usize] >> (done % 8 * 8);
            self.add_number((bits << (64 - 8 * piece)) as i64 >> (64 - 8 * piece), piece);
            done += piece;
        }
    }

    fn add_number(&mut self, number: i64, size: u64) {
        self.size += size;
        if number == 0 {
            self.zeros += size;
            return;
        }
        // A few zeros among numbers read better as numbers.
        if self.zeros.is_multiple_of(size) && self.zeros / size < NUMBERS_PER_LINE as u64 {
            (0..std::mem::take(&mut self.zeros) / size).for_each(|_| self.print_number(0, size));
        } else {
            self.flush();
        }
        self.print_number(number, size);
    }

    fn print_number(&mut self, number: i64, size: u64) {
        let count =
            self.open_line.filter(|&(open, count)| open == size && count < NUMBERS_PER_LINE).map_or(0, |line| line.1);
        if count == 0 {
            self.end_numbers();
            write!(self.lines, "\t{}\t", directive(size));
        } else {
            self.lines.push(", ");
        }
        self.lines.push_number(number);
        self.open_line = Some((size, count + 1));
    }

    fn add_text(&mut self, bytes: &[u8]) {
        let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let line_count = text.len().div_ceil(BYTES_PER_STRING);
        for (line, number) in text.chunks(BYTES_PER_STRING).zip(1..) {
            let ends_string = number == line_count && text.len() < bytes.len();
            self.flush();
            self.lines.push(if ends_string { "\t.asciz\t" } else { "\t.ascii\t" });
            push_string(line, &mut self.lines);
            self.lines.end_line(self.span);
            self.size += line.len() as u64 + u64::from(ends_string);
        }
    }

    fn end_numbers(&mut self) {
        if self.open_line.take().is_some() {
            self.lines.end_line(self.span);
        }
    }

    fn flush(&mut self) {
        self.end_numbers();
        if self.zeros > 0 {
            write!(self.lines, "\t.zero\t{}", std::mem::take(&mut self.zeros));
            self.lines.end_line(self.span);
        }
    }
}

/// These names mean the same sizes on every target, which `.word` does not.
pub(super) fn directive(size: u64) -> &'static str {
    [".byte", ".short", ".long", ".quad"][size.ilog2() as usize]
}

pub(super) fn push_string(bytes: &[u8], out: &mut Listing) {
    out.push("\"");
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.text.extend(['\\', byte.into()]),
            b'\n' => out.push("\\n"),
            b' '..=b'~' => out.text.push(byte.into()),
            _ => {
                out.text.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)].map(char::from))
            }
        }
    }
    out.push("\"");
}

/// A constant that the assembler or the linker works out.
pub(super) fn expression(module: &Module, syntax: &Syntax, constant: Const) -> Result<String, String> {
    let plus = |base: &str, offset: i64| if offset == 0 { base.to_owned() } else { format!("{base}{offset:+}") };
    Ok(match module.pool[constant] {
        ConstData::Zero | ConstData::Undef => "0".to_owned(),
        ConstData::Int(_) => (module.pool.as_signed(constant).unwrap_or(0) as i64).to_string(),
        ConstData::Address(global, _) if !(syntax.holds_space)(module[global].address_space) => {
            return Err(format!(
                "an initializer with the address of `@{}`, which each kernel places anew",
                module[global].name
            ));
        }
        ConstData::Address(global, offset) => plus(&global_label(&module[global]), offset),
        ConstData::BlockAddress(address) => block_label(address),
        ConstData::Expr(ConstExpr::Offset(base, offset)) => plus(&expression(module, syntax, base)?, offset),
        ConstData::Expr(ConstExpr::Cast(
            CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast | CastOp::AddrSpaceCast,
            value,
        )) => expression(module, syntax, value)?,
        ConstData::Expr(ConstExpr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right)) => {
            let sign = if op == BinaryOp::Add { '+' } else { '-' };
            format!("{}{sign}({})", expression(module, syntax, left)?, expression(module, syntax, right)?)
        }
        _ => return Err("an initializer that is more than a sum or difference of addresses".to_owned()),
    })
}
