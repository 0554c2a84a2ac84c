//! The bytes of a constant, as directives.

use super::{Directive, Expr, Item, ObjectFile, Stream, Symbol};
use crate::diagnostics::Span;
use crate::ir::{BinaryOp, CastOp, Const, ConstData, ConstExpr, Global, GlobalKind, Module, TypeData, Variable};
use crate::lir::block_label;

const NUMBERS_PER_LINE: usize = 8;
const BYTES_PER_STRING: usize = 72;

/// The data of one variable, padded to `size` bytes. An error names what cannot be written in assembly.
pub(super) fn initializer(object: &ObjectFile<'_>, value: Const, size: u64, span: Span) -> Result<Stream, String> {
    let mut data = Initializer { object, span, out: Stream::default(), size: 0, zeros: 0 };
    data.add(value)?;
    data.pad_to(size);
    data.flush_zeros();
    Ok(data.out)
}

struct Initializer<'a> {
    object: &'a ObjectFile<'a>,
    span: Span,
    out: Stream,
    /// The bytes so far, with `zeros`.
    size: u64,
    /// Bytes of zero at the end that are not in `out` yet.
    zeros: u64,
}

impl Initializer<'_> {
    fn pad_to(&mut self, size: u64) {
        self.zeros += size.saturating_sub(self.size);
        self.size = self.size.max(size);
    }

    /// Leaves out the padding after the value.
    fn add(&mut self, constant: Const) -> Result<(), String> {
        let pool = &self.object.module.pool;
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
                let filled = if is_difference { size } else { size.min(self.object.info.address_bytes.into()) };
                if !matches!(filled, 1 | 2 | 4 | 8) {
                    return Err(format!("an address in a value of {size} bytes"));
                }
                let value = expression(self.object, constant)?;
                self.flush_zeros();
                self.out.value(filled as u8, value, self.span);
                self.size = start + filled;
            }
        }
        self.pad_to(start + size);
        Ok(())
    }

    fn add_packed(&mut self, lanes: impl Iterator<Item = Const>, lane_bits: u64, size: u64) {
        let mut words = vec![0; size.div_ceil(8) as usize];
        for (lane, start) in lanes.zip((0..).step_by(lane_bits as usize)) {
            let is_set = |bit: usize| match &self.object.module.pool[lane] {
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
            for _ in 0..std::mem::take(&mut self.zeros) / size {
                self.push_number(0, size as u8);
            }
        }
        self.flush_zeros();
        self.push_number(number, size as u8);
    }

    fn push_number(&mut self, number: i64, size: u8) {
        if let Some(Item::Directive(Directive::Values { size: open, values }, _)) = self.out.items.last_mut()
            && *open == size
            && values.len() < NUMBERS_PER_LINE
            && matches!(values[0], Expr::Constant(_))
        {
            values.push(Expr::Constant(number));
        } else {
            self.out.value(size, Expr::Constant(number), self.span);
        }
    }

    fn add_text(&mut self, bytes: &[u8]) {
        let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let line_count = text.len().div_ceil(BYTES_PER_STRING);
        for (line, number) in text.chunks(BYTES_PER_STRING).zip(1..) {
            let zero_terminated = number == line_count && text.len() < bytes.len();
            self.flush_zeros();
            self.out.push(Item::Directive(Directive::Text { bytes: line.into(), zero_terminated }, self.span));
            self.size += line.len() as u64 + u64::from(zero_terminated);
        }
    }

    fn flush_zeros(&mut self) {
        if self.zeros > 0 {
            self.out.push(Item::Directive(Directive::Zero(std::mem::take(&mut self.zeros)), self.span));
        }
    }
}

/// A constant that the assembler or the linker works out.
pub(super) fn expression(object: &ObjectFile<'_>, constant: Const) -> Result<Expr, String> {
    let module = object.module;
    Ok(match module.pool[constant] {
        ConstData::Zero | ConstData::Undef => Expr::Constant(0),
        ConstData::Int(_) => Expr::Constant(module.pool.as_signed(constant).unwrap_or(0) as i64),
        ConstData::Address(global, _) if !(object.info.holds_space)(module[global].address_space) => {
            let name = &module[global].name;
            return Err(format!("an initializer with the address of `@{name}`, which each kernel places anew"));
        }
        ConstData::Address(global, offset) => Expr::from(object.symbol(global)).offset(offset),
        ConstData::BlockAddress(address) => Symbol::new(&block_label(address)).into(),
        ConstData::Expr(ConstExpr::Offset(base, offset)) => expression(object, base)?.offset(offset),
        ConstData::Expr(ConstExpr::Cast(
            CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast | CastOp::AddrSpaceCast,
            value,
        )) => expression(object, value)?,
        ConstData::Expr(ConstExpr::Binary(BinaryOp::Add, left, right)) => {
            expression(object, left)?.plus(expression(object, right)?)
        }
        ConstData::Expr(ConstExpr::Binary(BinaryOp::Sub, left, right)) => {
            expression(object, left)?.minus(expression(object, right)?)
        }
        _ => return Err("an initializer that is more than a sum or difference of addresses".to_owned()),
    })
}

/// The elements of a variable that is an array, such as `llvm.used`.
pub(super) fn members_of<'a>(module: &'a Module, list: &Global) -> &'a [Const] {
    match list.kind {
        GlobalKind::Variable(Variable { initializer: Some(value), .. })
            if let ConstData::Aggregate(members) = &module.pool[value] =>
        {
            members
        }
        _ => &[],
    }
}
