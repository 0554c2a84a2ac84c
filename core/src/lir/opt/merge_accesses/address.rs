//! An address as a programmer reads it: a sum in which no index wraps around. It finds the accesses that look adjacent,
//! and serves only remarks.

use smallvec::SmallVec;

use crate::lir::types::low_bits;
use crate::lir::{Flags, Function, Op, Value};

/// How many operations deep an address is taken apart.
const MAX_DEPTH: u32 = 7;

/// An address without its constant part.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Base {
    /// A symbol or a stack slot, at offset 0.
    object: Option<Op>,
    /// Each value with its factor and the width at which it is cut off, in order.
    terms: SmallVec<[(Value, i64, u32); 3]>,
}

/// An index that has a constant added to it before it is extended or masked.
#[derive(Clone, Copy)]
pub(super) struct WrappingIndex {
    pub sum: Value,
    pub bits: u32,
    pub is_signed: bool,
}

#[derive(Default)]
pub(super) struct LooseAddress {
    pub base: Base,
    pub offset: i64,
    pub wrapping_index: Option<WrappingIndex>,
}

/// What the operations around a value do to it.
#[derive(Clone, Copy)]
struct Context {
    factor: i64,
    /// The innermost extension or mask: its width, and whether it is signed.
    narrowed: Option<(u32, bool)>,
    depth: u32,
}

impl LooseAddress {
    pub fn of(func: &Function, address: Value) -> LooseAddress {
        let mut loose = LooseAddress::default();
        loose.add(func, address, Context { factor: 1, narrowed: None, depth: 0 });
        loose.base.terms.sort_unstable();
        loose
    }

    fn add(&mut self, func: &Function, value: Value, outer: Context) {
        let inner = Context { depth: outer.depth + 1, ..outer };
        let times = |factor: i64| Context { factor: outer.factor.wrapping_mul(factor), ..inner };
        let narrowed = |bits: u32, is_signed: bool| Context { narrowed: Some((bits, is_signed)), ..inner };
        let args = func.args(value);
        let constant = args.get(1).and_then(|&right| func.constant(right));
        match (func.op(value), constant) {
            (Op::Const(number), _) => self.offset = self.offset.wrapping_add(number.wrapping_mul(outer.factor)),
            (Op::Symbol(symbol, offset), _) if outer.factor == 1 => self.add_object(Op::Symbol(symbol, 0), offset),
            (Op::Slot(slot, offset), _) if outer.factor == 1 => self.add_object(Op::Slot(slot, 0), offset),
            _ if outer.depth >= MAX_DEPTH => self.add_term(value, outer),
            (Op::Add, _) => {
                if let (Some((bits, is_signed)), Some(_)) = (outer.narrowed, constant) {
                    let no_wrap = if is_signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
                    if bits < func.ty(value).bits() || !func[value].flags.contains(no_wrap) {
                        self.wrapping_index = Some(WrappingIndex { sum: value, bits, is_signed });
                    }
                }
                self.add(func, args[0], inner);
                self.add(func, args[1], inner);
            }
            (Op::Or, Some(bits)) if bits as u64 & !func.bits(args[0]).zero == 0 => {
                self.add(func, args[0], inner);
                self.add(func, args[1], inner);
            }
            (Op::Shl, Some(count @ 0..32)) => self.add(func, args[0], times(1 << count)),
            (Op::Mul, Some(factor)) => self.add(func, args[0], times(factor)),
            (op @ (Op::ZExt | Op::SExt), _) => {
                let bits = func.ty(args[0]).bits();
                self.add(func, args[0], narrowed(bits, op == Op::SExt));
            }
            (Op::SignExtendLow(bits), _) => self.add(func, args[0], narrowed(bits.into(), true)),
            (Op::And, Some(mask)) if mask as u64 == low_bits(mask.trailing_ones()) => {
                self.add(func, args[0], narrowed(mask.trailing_ones(), false));
            }
            _ => self.add_term(value, outer),
        }
    }

    fn add_object(&mut self, object: Op, offset: i32) {
        self.base.object = Some(object);
        self.offset = self.offset.wrapping_add(offset.into());
    }

    fn add_term(&mut self, value: Value, context: Context) {
        self.base.terms.push((value, context.factor, context.narrowed.map_or(0, |(bits, _)| bits)));
    }
}
