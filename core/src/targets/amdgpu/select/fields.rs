//! Bit fields, and dwords that are put together from the bytes of others.

use super::Selector;
use super::tuples::without_bitcasts;
use crate::lir::{Op, Type, Value};
use crate::mir::Operand;
use crate::targets::amdgpu::isa::op::*;

use Operand::Imm;

/// How many operations a byte is followed through.
const MAX_DEPTH: u32 = 6;
/// The selector of `v_perm_b32` that gives a byte of zeros.
const ZERO_BYTE: i64 = 0x0c;

/// Some adjacent bits of a dword, extended.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Field {
    pub source: Value,
    pub first: i64,
    pub width: i64,
    pub is_signed: bool,
}

#[derive(Clone, Copy)]
enum Byte {
    Zero,
    Of(Value, i64),
}

impl Selector<'_> {
    /// The operand and the count of a shift of a dword by a constant.
    pub(super) fn shifted(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        match self.definition(value)? {
            (own, &[inner, count]) if own == op && self.cx.legal.ty(value) == Type::I32 => {
                Some((inner, self.constant(count).filter(|count| (1..32).contains(count))?))
            }
            _ => None,
        }
    }

    /// Sees a mask, an extension or a right shift as a field, together with the shift before it.
    pub(super) fn field(&self, value: Value) -> Option<Field> {
        if self.cx.legal.ty(value) != Type::I32 {
            return None;
        }
        let (op, args) = self.definition(value)?;
        let width = match op {
            Op::SignExtendLow(width) => width.into(),
            Op::And => self.constant(args[1]).filter(|&mask| mask > 0 && mask & (mask + 1) == 0)?.count_ones().into(),
            Op::LShr | Op::AShr => {
                let (inner, count) = self.shifted(value, op)?;
                let (source, raised) =
                    self.shifted(inner, Op::Shl).filter(|&(_, by)| by <= count).unwrap_or((inner, 0));
                return Some(self.field_of(source, count - raised, 32 - count, op == Op::AShr));
            }
            _ => return None,
        };
        let lowered = self.shifted(args[0], Op::LShr).or(self.shifted(args[0], Op::AShr));
        let (source, first) = lowered.filter(|&(_, first)| first + width <= 32).unwrap_or((args[0], 0));
        Some(self.field_of(source, first, width, op != Op::And))
    }

    fn field_of(&self, source: Value, first: i64, width: i64, is_signed: bool) -> Field {
        let is_later = self.definition(source).is_none();
        Field {
            source: if is_later { source } else { without_bitcasts(self.cx.legal, source) },
            first,
            width,
            is_signed,
        }
    }

    /// Returns whether one instruction does a node and the shift that only it uses.
    pub(super) fn extract_field(&mut self, node: Value, result: Operand) -> bool {
        let Some(Field { source, first, width, is_signed }) = self.field(node) else { return false };
        let operand = self.cx.legal.arg(node, 0);
        if source == without_bitcasts(self.cx.legal, operand) || source == operand || !self.cx.is_foldable(operand) {
            return false;
        }
        let (source, which) = (self.operand(source), usize::from(is_signed));
        if self.is_vector(result) {
            self.emit_valu([V_BFE_U32_e64, V_BFE_I32_e64][which], result, &[source, Imm(first), Imm(width)]);
        } else {
            self.emit_salu([S_BFE_U32, S_BFE_I32][which], &[result], &[source, Imm(width << 16 | first)]);
        }
        true
    }

    /// Returns whether `v_perm_b32` does an `or` and at least two of the shifts, masks and `or`s before it.
    pub(super) fn permute_bytes(&mut self, node: Value, result: Operand) -> bool {
        let (mut sources, mut folded, mut selector) = (Vec::new(), Vec::new(), 0);
        for place in 0..4 {
            let picked = match self.trace_byte(node, place, &mut folded) {
                Byte::Zero => ZERO_BYTE,
                Byte::Of(source, byte) => {
                    if !sources.contains(&source) {
                        sources.push(source);
                    }
                    byte + if source == sources[0] { 0 } else { 4 }
                }
            };
            selector |= picked << (8 * place);
        }
        // A node that some byte still comes from is not saved.
        folded.retain(|value| !sources.contains(value) && self.cx.is_foldable(*value) && *value != node);
        if !(1..=2).contains(&sources.len()) || sources.contains(&node) || folded.len() < 2 {
            return false;
        }
        let [high, low] = [sources[sources.len() - 1], sources[0]].map(|source| self.operand(source));
        self.emit_valu(V_PERM_B32_e64, result, &[high, low, Imm(selector)]);
        true
    }

    /// Where a byte of a value comes from. Adds the nodes on the way to `passed`.
    fn trace_byte(&self, mut value: Value, mut byte: i64, passed: &mut Vec<Value>) -> Byte {
        let is_zero = |value: Value, byte: i64| self.cx.legal.bits(value).zero >> (8 * byte) & 0xff == 0xff;
        for depth in 0..MAX_DEPTH {
            if is_zero(value, byte) {
                return Byte::Zero;
            }
            let whole_bytes = |op| self.shifted(value, op).filter(|(_, count)| count % 8 == 0);
            let next = match self.definition(value) {
                Some((Op::Or, &[x, y])) if depth == 0 || self.cx.is_foldable(value) => {
                    match (is_zero(x, byte), is_zero(y, byte)) {
                        (_, true) => (x, byte),
                        (true, _) => (y, byte),
                        _ => break,
                    }
                }
                Some((Op::And, &[x, mask]))
                    if self.constant(mask).is_some_and(|mask| mask >> (8 * byte) & 0xff == 0xff) =>
                {
                    (x, byte)
                }
                _ if let Some((x, count)) = whole_bytes(Op::Shl) => (x, byte - count / 8),
                _ if let Some((x, count)) = whole_bytes(Op::LShr) => (x, byte + count / 8),
                _ => break,
            };
            if !(0..4).contains(&next.1) {
                return Byte::Zero;
            } else if !passed.contains(&value) {
                passed.push(value);
            }
            (value, byte) = next;
        }
        Byte::Of(value, byte)
    }
}
