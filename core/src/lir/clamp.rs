//! Recognises a minimum and a maximum that together keep a value within constant limits.

use super::simplify::with_constant;
use super::{Function, Op, Value};

/// `source`, held between two signed limits.
#[derive(Clone, Copy)]
pub(crate) struct Clamp {
    pub source: Value,
    /// The first of the two operations.
    pub inner: Value,
    pub least: i64,
    pub greatest: i64,
}

impl Clamp {
    /// The clamp whose second operation is `node`.
    pub fn of(func: &Function, node: Value) -> Option<Clamp> {
        let (outer @ (Op::SMin | Op::UMin | Op::SMax), &[inner, limit]) = (func.op(node), func.args(node)) else {
            return None;
        };
        let (source, first) = with_constant(func, inner, if outer == Op::SMax { Op::SMin } else { Op::SMax })?;
        if outer == Op::UMin && first != 0 {
            return None;
        }
        let second = func.constant(limit)?;
        let (least, greatest) = if outer == Op::SMax { (second, first) } else { (first, second) };
        (least <= greatest).then_some(Clamp { source, inner, least, greatest })
    }

    /// The width of the type whose range the limits are, and whether that is signed.
    pub fn range(&self) -> Option<(u32, bool)> {
        let bits = self.greatest.checked_add(1).filter(|&limit| limit > 0 && limit.count_ones() == 1)?.ilog2();
        match self.least {
            0 => Some((bits, false)),
            least => (least == !self.greatest).then_some((bits + 1, true)),
        }
    }
}
