//! Which loads and stores touch the same bytes.

use crate::lir::{Effects, Function, Op, Value};
use crate::mir::{MemAccess, bytes_are_apart};

/// What an address is an offset from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Value(Value),
    /// A symbol or a slot, at offset 0.
    Leaf(Op),
}

/// The bytes that a load or store touches.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub base: Base,
    pub offset: i64,
    pub memory: MemAccess,
}

impl Location {
    /// None unless `node` is a load or store that is neither volatile nor atomic.
    pub fn of(func: &Function, node: Value) -> Option<Location> {
        Location::of_any(func, node).filter(|location| !location.memory.is_ordered())
    }

    /// The same, for a volatile or atomic one too.
    pub fn of_any(func: &Function, node: Value) -> Option<Location> {
        let (Op::Load(access, _) | Op::Store(access)) = func.op(node) else { return None };
        let (base, offset) = func.split_offset(func.arg(node, 0));
        let (base, offset) = match func.op(base) {
            Op::Symbol(symbol, more) => (Base::Leaf(Op::Symbol(symbol, 0)), offset.checked_add(more.into())?),
            Op::Slot(slot, more) => (Base::Leaf(Op::Slot(slot, 0)), offset.checked_add(more.into())?),
            _ => (Base::Value(base), offset),
        };
        // Far offsets wrap around, and could not be compared as numbers.
        let (base, offset) =
            if offset.unsigned_abs() < 1 << 30 { (base, offset) } else { (Base::Value(func.arg(node, 0)), 0) };
        Some(Location { base, offset, memory: func[access] })
    }

    /// How many bytes `other` starts after `self`, if that is known.
    pub fn distance_to(&self, other: &Location) -> Option<i64> {
        if self.base == other.base && self.memory.address_space == other.memory.address_space {
            Some(other.offset - self.offset)
        } else {
            None
        }
    }

    pub fn may_overlap(&self, other: &Location) -> bool {
        match self.distance_to(other) {
            Some(distance) => !bytes_are_apart(0, self.memory.size, distance, other.memory.size),
            None => self.memory.may_alias(&other.memory),
        }
    }
}

/// Whether a node that has no [`Location`] may change memory, or order the accesses around it.
pub(super) fn may_write_anything(func: &Function, node: Value) -> bool {
    !func.op(node).is_terminator() && func.has_effects(node)
}

/// The same, or read memory.
pub(super) fn may_touch_anything(func: &Function, node: Value) -> bool {
    match func.op(node) {
        Op::Call(call) | Op::Intrinsic(call) => func.calls[call].effects != Effects::None,
        op => !op.is_pure(),
    }
}
