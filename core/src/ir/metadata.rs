//! The metadata tuples of a module, and type-based alias analysis over them. Debug information is not kept.

use rustc_hash::FxHashMap;

use super::Const;

/// The `!tbaa` tag of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tbaa(pub u32);

/// Every `!N = !{...}`, by its number.
#[derive(Debug, Default)]
pub(crate) struct Metadata {
    pub(super) tuples: FxHashMap<u32, Box<[MetadataItem]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum MetadataItem {
    Node(u32),
    Text(Box<str>),
    /// The constant, and its low 64 bits.
    Int(Const, u64),
    Other,
}

/// An access to a scalar of type `access`, which lies at `offset` in an object of type `base`.
#[derive(Clone, Copy)]
struct Tag {
    base: u32,
    access: u32,
    offset: u64,
}

/// Bounds each walk, since nothing keeps the input from making its types a cycle.
const MAX_TYPE_DEPTH: usize = 64;

impl Metadata {
    pub(super) fn tuple(&self, number: u32) -> &[MetadataItem] {
        self.tuples.get(&number).map_or(&[], |items| items)
    }

    /// Whether the source language's type rules let two accesses touch the same memory.
    pub fn may_alias(&self, first: Tbaa, second: Tbaa) -> bool {
        first == second || self.compare_tags(first, second).unwrap_or(true)
    }

    /// The type that a tag accesses, after all of its ancestors from the root down. Empty if it is not understood.
    pub fn accessed_type(&self, tag: Tbaa) -> Vec<u32> {
        let mut path: Vec<u32> = self.tag(tag).into_iter().flat_map(|tag| self.ancestors(tag.access)).collect();
        path.reverse();
        path
    }

    fn compare_tags(&self, first: Tbaa, second: Tbaa) -> Option<bool> {
        let (first, second) = (self.tag(first)?, self.tag(second)?);
        // Types without a common ancestor come from different languages, and say nothing about each other.
        let common = self.ancestors(first.access).find(|&ty| self.ancestors(second.access).any(|other| other == ty))?;
        if [first, second].iter().any(|tag| tag.base == common && tag.access == common) {
            return Some(true);
        }
        let mut overlap = false;
        for (outer, inner) in [(first, second), (second, first)] {
            let mut path = self.path(outer.base, outer.offset).take(MAX_TYPE_DEPTH);
            overlap |= path.any(|step| step == (inner.base, inner.offset));
            overlap |= self.path(outer.base, outer.offset).nth(MAX_TYPE_DEPTH).is_some();
        }
        Some(overlap)
    }

    fn tag(&self, tag: Tbaa) -> Option<Tag> {
        let &[MetadataItem::Node(base), MetadataItem::Node(access), MetadataItem::Int(_, offset), ..] =
            self.tuple(tag.0)
        else {
            return None;
        };
        // In the format of `-new-struct-path-tbaa` a type starts with its parent, not with its name.
        matches!(self.tuple(base).first(), Some(MetadataItem::Text(_))).then_some(Tag { base, access, offset })
    }

    fn ancestors(&self, scalar: u32) -> impl Iterator<Item = u32> {
        self.path(scalar, 0).take(MAX_TYPE_DEPTH).map(|(ty, _)| ty)
    }

    /// The ever smaller objects that hold the byte at `offset` of a `ty`, each with the byte's offset in it.
    /// A scalar type lists its parent as if it were its only field.
    fn path(&self, ty: u32, offset: u64) -> impl Iterator<Item = (u32, u64)> {
        std::iter::successors(Some((ty, offset)), |&(ty, offset)| {
            self.tuple(ty).get(1..)?.chunks(2).rev().find_map(|field| match *field {
                [MetadataItem::Node(field), MetadataItem::Int(_, start)] => Some((field, offset.checked_sub(start)?)),
                [MetadataItem::Node(parent)] => Some((parent, offset)),
                _ => None,
            })
        })
    }
}
