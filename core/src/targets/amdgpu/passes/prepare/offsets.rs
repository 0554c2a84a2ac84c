//! `separate-const-offset-from-gep`: moves the constants that lie deep in an address to its outermost sum.
//!
//! An access adds that constant for free. And the addresses of an unrolled loop, such as those of `a[i + 1]` and
//! `a[i + 2]`, then differ in nothing else, so they share one register.

use super::Lowering;
use crate::diagnostics::Remark;
use crate::lir::{Extension, Flags, Op, Type, Value, Values};
use crate::targets::amdgpu::abi::space;

/// How many operations are looked through.
const MAX_DEPTH: u32 = 6;
const MAX_LDS_OFFSET: i64 = 0xffff;

/// A value as a sum.
#[derive(Clone, Copy)]
struct Parts {
    /// None for zero.
    rest: Option<Value>,
    /// The address of a variable in LDS, which is a constant too.
    variable: Option<Value>,
    offset: i64,
}

impl Lowering<'_, '_> {
    /// The same access with another address, if that has a larger constant part.
    pub(super) fn separate_offset(&mut self, node: Value) -> Option<Values> {
        let (op, mut args) = (self.b.func.op(node), Values::from_slice(self.b.func.args(node)));
        let range = match self.b.func[op.access()?].address_space {
            space::LOCAL => 0..=MAX_LDS_OFFSET,
            space::GLOBAL | space::CONSTANT => self.subtarget.global_offsets().clone(),
            _ => return None,
        };
        let (base, outer) = self.b.func.split_offset(args[0]);
        let Parts { rest: Some(rest), variable, offset } = self.parts(base, None, 0)? else { return None };
        let offset = Some(offset.wrapping_add(outer)).filter(|offset| range.contains(offset))?;
        let constant = match variable {
            Some(variable) => self.b.imm(Op::Add, variable, offset),
            None => self.b.int(self.b.ty(rest), offset),
        };
        args[0] = self.b.binary(Op::Add, rest, constant);
        if offset != outer {
            let span = self.b.span;
            self.log.remark(|| Remark::done(span, "moved a constant of this address into the access").routine());
        }
        Some(Values::from_slice(&[self.b.emit(op, self.b.ty(node), &args)]))
    }

    /// None if the value has no constant part. Below an extension, the rest and the sum must not wrap.
    fn parts(&mut self, value: Value, extension: Option<Extension>, depth: u32) -> Option<Parts> {
        let (op, args) = (self.b.func.op(value), Values::from_slice(self.b.func.args(value)));
        let constant = args.get(1).and_then(|&second| self.b.func.constant(second));
        match op {
            Op::Const(offset) if extension.is_none() || offset > 0 => {
                Some(Parts { rest: None, variable: None, offset })
            }
            Op::Symbol(..) if self.b.ty(value) == Type::I32 && extension.is_none() => {
                Some(Parts { rest: None, variable: Some(value), offset: 0 })
            }
            _ if depth == MAX_DEPTH => None,
            Op::SExt | Op::ZExt if self.b.ty(value) == Type::I64 => {
                let extension = if op == Op::SExt { Extension::Sign } else { Extension::Zero };
                let inner = self.parts(args[0], Some(extension), depth + 1)?;
                Some(Parts { rest: Some(self.b.op(op, Type::I64, &[inner.rest?])), ..inner })
            }
            Op::Add | Op::Or if self.is_exact_sum(value, extension) => {
                self.parts_of_sum([args[0], args[1]], extension, depth)
            }
            Op::Shl | Op::Mul if self.is_exact_product(value, extension) => {
                let factor = if op == Op::Shl { 1i64.checked_shl(constant?.try_into().ok()?)? } else { constant? };
                let inner = self.parts(args[0], extension, depth + 1).filter(|inner| inner.variable.is_none())?;
                if extension.is_some() && (factor <= 0 || !self.stays_in_range(inner.rest, extension)) {
                    return None;
                }
                let rest = self.b.binary(op, inner.rest?, args[1]);
                Some(Parts { rest: Some(rest), variable: None, offset: inner.offset.wrapping_mul(factor) })
            }
            _ => None,
        }
    }

    fn parts_of_sum(&mut self, terms: [Value; 2], extension: Option<Extension>, depth: u32) -> Option<Parts> {
        let found = terms.map(|term| self.parts(term, extension, depth + 1));
        found.iter().flatten().next()?;
        let [x, y] =
            [0, 1].map(|side| found[side].unwrap_or(Parts { rest: Some(terms[side]), variable: None, offset: 0 }));
        if (x.variable.is_some() && y.variable.is_some())
            || ![x, y].iter().any(|term| self.stays_in_range(term.rest, extension))
        {
            return None;
        }
        let rest = match (x.rest, y.rest) {
            (Some(x), Some(y)) => Some(self.b.binary(Op::Add, x, y)),
            (x, y) => x.or(y),
        };
        Some(Parts { rest, variable: x.variable.or(y.variable), offset: x.offset.wrapping_add(y.offset) })
    }

    /// Without its positive constant a value is smaller, so only a signed one can wrap, and only if it is negative.
    fn stays_in_range(&self, rest: Option<Value>, extension: Option<Extension>) -> bool {
        extension != Some(Extension::Sign) || rest.is_none_or(|rest| self.b.func.bits(rest).is_non_negative(Type::I32))
    }

    fn is_exact_sum(&self, node: Value, extension: Option<Extension>) -> bool {
        let (func, ty) = (&*self.b.func, self.b.ty(node));
        let [x, y] = [0, 1].map(|side| func.bits(func.arg(node, side)).unsigned_max(ty));
        if func.op(node) == Op::Or { x & y == 0 } else { self.is_exact(node, extension, x.saturating_add(y)) }
    }

    fn is_exact_product(&self, node: Value, extension: Option<Extension>) -> bool {
        let (func, ty) = (&*self.b.func, self.b.ty(node));
        let Some(second) = func.constant(func.arg(node, 1)) else { return false };
        let factor = if func.op(node) == Op::Shl { 1 << (second & 63) } else { second as u64 };
        self.is_exact(node, extension, func.bits(func.arg(node, 0)).unsigned_max(ty).saturating_mul(factor))
    }

    /// Whether an operation on dwords, whose exact result is at most `largest`, can be extended operand by operand.
    fn is_exact(&self, node: Value, extension: Option<Extension>, largest: u64) -> bool {
        let flags = self.b.func[node].flags;
        match extension {
            None => true,
            Some(Extension::Sign) => flags.contains(Flags::NO_SIGNED_WRAP) || largest <= i32::MAX as u64,
            Some(Extension::Zero) => flags.contains(Flags::NO_UNSIGNED_WRAP) || largest <= u32::MAX.into(),
        }
    }
}
