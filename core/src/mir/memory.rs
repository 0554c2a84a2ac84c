//! What an instruction does to memory, and whether two accesses can touch the same bytes.

use bitflags::bitflags;
use cranelift_entity::entity_impl;

use super::{FrameIndex, Symbol};

/// An entry of [`Function::accesses`](super::Function).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Access(u32);
entity_impl!(Access, "access");

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct MemFlags: u16 {
        const LOAD = 1 << 0;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        /// Has an ordering stronger than `unordered`.
        const ATOMIC = 1 << 3;
        /// The memory does not change while the function runs.
        const INVARIANT = 1 << 4;
        /// Cannot fault, so it may run where the program would not have run it.
        const DEREFERENCEABLE = 1 << 5;
        const NON_TEMPORAL = 1 << 6;
        /// For a GPU's atomics: the memory is not shared with the host while the kernel runs.
        const NOT_FINE_GRAINED = 1 << 7;
        /// For a GPU's atomics: the memory is the GPU's own.
        const NOT_REMOTE = 1 << 8;
        /// For a GPU's atomics: a flat address does not lie in the stack.
        const NOT_PRIVATE = 1 << 9;
        /// For a GPU's atomics: subnormal numbers may be flushed, whatever the mode.
        const IGNORES_DENORMAL_MODE = 1 << 10;
        /// For a GPU's atomics: only threads of the same GPU synchronize with it.
        const DEVICE_SCOPE = 1 << 11;
    }
}

/// The object that an address was computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemObject {
    Unknown,
    /// A global variable; not an alias, which may name another one.
    Global(Symbol),
    /// A stack object whose address the program has.
    Stack(FrameIndex),
    /// A stack object that no pointer reaches, such as a spill slot.
    Private(FrameIndex),
    /// The area where the arguments of calls are put.
    Outgoing,
    /// What the nth parameter points to.
    Parameter(u32),
    /// The same, for a `noalias` parameter.
    NoAliasParameter(u32),
}

/// One memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemAccess {
    pub flags: MemFlags,
    /// In bytes; 0 where it is not known.
    pub size: u32,
    /// Of the address, in bytes.
    pub align: u32,
    pub object: MemObject,
    /// From the start of `object`, where it is constant.
    pub offset: Option<i32>,
    pub address_space: u32,
    /// The type that the source language says is accessed.
    pub alias_type: AliasType,
    /// What MIR said beyond the facts above, for the printer. A pass that changes the access clears it.
    pub written: Option<super::text::AccessNoteId>,
}

/// A node of the tree of types for type-based alias analysis, as the range that its subtree takes in preorder.
/// Two accesses can alias only if one's range holds the other's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AliasType {
    pub first: u16,
    pub last: u16,
}

impl AliasType {
    pub const ANY: AliasType = AliasType { first: 0, last: u16::MAX };

    /// Numbers the types that one function accesses, each given as its path from the root. There are at most 65,536.
    pub fn of_paths(paths: &[Vec<u32>]) -> Vec<AliasType> {
        let mut sorted: Vec<&[u32]> = paths.iter().map(Vec::as_slice).filter(|path| !path.is_empty()).collect();
        sorted.sort_unstable();
        let range = |path: &Vec<u32>| {
            // Types under another root come from another language, and may alias anything.
            if path.is_empty() || path[0] != sorted[0][0] {
                return AliasType::ANY;
            }
            let first = sorted.partition_point(|other| *other < &path[..]);
            let count = sorted[first..].partition_point(|other| other.starts_with(path));
            AliasType { first: first as u16, last: (first + count - 1) as u16 }
        };
        paths.iter().map(range).collect()
    }

    fn may_alias(self, other: AliasType) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

impl MemAccess {
    /// An access of which nothing else is known.
    pub fn new(flags: MemFlags, size: u32, align: u32) -> MemAccess {
        MemAccess {
            flags,
            size,
            align,
            object: MemObject::Unknown,
            offset: None,
            address_space: 0,
            alias_type: AliasType::ANY,
            written: None,
        }
    }

    pub fn at(self, object: MemObject, offset: i32) -> MemAccess {
        MemAccess { object, offset: Some(offset), ..self }
    }

    /// Whether it must keep its order with other such accesses, and must be neither dropped nor merged.
    pub fn is_ordered(&self) -> bool {
        self.flags.intersects(MemFlags::VOLATILE | MemFlags::ATOMIC)
    }

    /// Whether a write by one of the two can change bytes that the other touches. Address spaces are the target's
    /// matter.
    pub fn may_alias(&self, other: &MemAccess) -> bool {
        use MemObject::*;
        if (self.flags | other.flags).contains(MemFlags::INVARIANT) {
            return false;
        }
        match (self.object, other.object) {
            (Unknown, Unknown) => self.alias_type.may_alias(other.alias_type),
            (first, second) if first == second => !self.is_apart_from(other),
            (Private(_) | Outgoing, _) | (_, Private(_) | Outgoing) => false,
            (Unknown, _) | (_, Unknown) | (Parameter(_), Parameter(_) | Global(_)) | (Global(_), Parameter(_)) => {
                self.alias_type.may_alias(other.alias_type)
            }
            _ => false,
        }
    }

    fn is_apart_from(&self, other: &MemAccess) -> bool {
        let (Some(first), Some(second)) = (self.offset, other.offset) else { return false };
        bytes_are_apart(first.into(), self.size, second.into(), other.size)
    }
}

/// Whether two accesses at these offsets from one address share no byte. A size of 0 is unknown.
pub(crate) fn bytes_are_apart(first: i64, first_size: u32, second: i64, second_size: u32) -> bool {
    let (low_size, distance) =
        if first <= second { (first_size, second - first) } else { (second_size, first - second) };
    low_size != 0 && i64::from(low_size) <= distance
}
