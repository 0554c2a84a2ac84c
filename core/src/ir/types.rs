//! Types, and what the data layout says about each.

use cranelift_entity::entity_impl;

use super::{Pool, keywords};

/// A type in a [`Pool`]. Two types of one pool are the same exactly if their ids are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Type(u32);
entity_impl!(Type, "type");

impl Type {
    pub const VOID: Type = Type(0);
    pub const I1: Type = Type(1);
    pub const I8: Type = Type(2);
    pub const I16: Type = Type(3);
    pub const I32: Type = Type(4);
    pub const I64: Type = Type(5);
    pub const I128: Type = Type(6);
    pub const HALF: Type = Type(7);
    pub const FLOAT: Type = Type(8);
    pub const DOUBLE: Type = Type(9);
    /// A pointer into address space 0.
    pub const PTR: Type = Type(10);
    pub const METADATA: Type = Type(11);

    /// What the constants above stand for, in their order.
    pub(super) const COMMON: [TypeData; 12] = [
        TypeData::Void,
        TypeData::Int(1),
        TypeData::Int(8),
        TypeData::Int(16),
        TypeData::Int(32),
        TypeData::Int(64),
        TypeData::Int(128),
        TypeData::Float(FloatKind::Half),
        TypeData::Float(FloatKind::Float),
        TypeData::Float(FloatKind::Double),
        TypeData::Ptr(0),
        TypeData::Metadata,
    ];
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeData {
    Void,
    /// Its width in bits.
    Int(u32),
    Float(FloatKind),
    /// Its address space. Typed pointers are read as opaque ones.
    Ptr(u32),
    /// The element and the number of lanes.
    Vector(Type, u32),
    /// The element and the length.
    Array(Type, u64),
    Struct {
        fields: Box<[Type]>,
        packed: bool,
        name: Option<Box<str>>,
    },
    /// The type of a `metadata` argument.
    Metadata,
    /// A type without a size, as it is written: an opaque struct, `token`, a scalable vector, a function type.
    Opaque(Box<str>),
}

keywords! {
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }
}

/// How values of one type lie in memory.
#[derive(Clone, Debug, Default)]
pub(super) struct TypeLayout {
    pub sized: bool,
    /// In bytes, with tail padding. Saturates.
    pub size: u64,
    pub align: u32,
    /// Of a struct's fields.
    pub offsets: Box<[u64]>,
    /// How many aggregates are nested in it.
    pub depth: u32,
    /// How many members a vector or an aggregate has, at all levels. Saturates.
    pub members: u64,
}

impl Pool {
    pub fn int_type(&mut self, bits: u32) -> Type {
        match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            128 => Type::I128,
            _ => self.intern_type(TypeData::Int(bits)),
        }
    }

    pub fn ptr_type(&mut self, address_space: u32) -> Type {
        if address_space == 0 { Type::PTR } else { self.intern_type(TypeData::Ptr(address_space)) }
    }

    /// `element`, or a vector of it if `like` is a vector.
    pub fn with_lanes_of(&mut self, element: Type, like: Type) -> Type {
        self.lanes(like).map_or(element, |lanes| self.intern_type(TypeData::Vector(element, lanes)))
    }

    /// The width of an integer type.
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        if let TypeData::Int(bits) = self[ty] { Some(bits) } else { None }
    }

    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeData::Float(kind) = self[ty] { Some(kind) } else { None }
    }

    /// The address space of a pointer type.
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        if let TypeData::Ptr(space) = self[ty] { Some(space) } else { None }
    }

    /// The length of a vector type.
    pub fn lanes(&self, ty: Type) -> Option<u32> {
        if let TypeData::Vector(_, lanes) = self[ty] { Some(lanes) } else { None }
    }

    /// The element of a vector type; any other type itself.
    pub fn scalar(&self, ty: Type) -> Type {
        if let TypeData::Vector(element, _) = self[ty] { element } else { ty }
    }

    /// Whether it is an array or a struct.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self[ty], TypeData::Array(..) | TypeData::Struct { .. })
    }

    /// How many members a vector, array or struct has; 0 for other types.
    pub fn member_count(&self, ty: Type) -> u64 {
        match &self[ty] {
            TypeData::Vector(_, lanes) => u64::from(*lanes),
            TypeData::Array(_, length) => *length,
            TypeData::Struct { fields, .. } => fields.len() as u64,
            _ => 0,
        }
    }

    /// The type and byte offset of one member of a vector, array or struct.
    /// The lanes of a vector are packed bit by bit, so their offsets are rounded down.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        if index >= self.member_count(ty) {
            return None;
        }
        match self[ty] {
            TypeData::Vector(element, _) => Some((element, index * self.bits(element) / 8)),
            TypeData::Array(element, _) => Some((element, index.saturating_mul(self.size_of(element)))),
            TypeData::Struct { ref fields, .. } => {
                Some((fields[index as usize], self.shape(ty).offsets.get(index as usize).copied()?))
            }
            _ => None,
        }
    }

    /// The index and offset of the last member of an array or struct that starts at or before `offset`.
    pub fn member_holding(&self, aggregate: Type, offset: u64) -> Option<(u64, u64)> {
        let index = match self[aggregate] {
            TypeData::Array(element, _) => offset.checked_div(self.size_of(element))?,
            _ => self.shape(aggregate).offsets.partition_point(|&start| start <= offset).checked_sub(1)? as u64,
        };
        Some((index, self.member(aggregate, index)?.1))
    }

    /// The type and byte offset of what `extractvalue` finds at `path`.
    pub fn member_at(&self, aggregate: Type, path: &[u32]) -> Option<(Type, u64)> {
        path.iter().try_fold((aggregate, 0u64), |(ty, start), &index| {
            if !self.is_aggregate(ty) {
                return None;
            }
            let (member, offset) = self.member(ty, index.into())?;
            Some((member, start.saturating_add(offset)))
        })
    }

    /// The width of a value, without padding if it is a scalar or a vector.
    pub fn bits(&self, ty: Type) -> u64 {
        match self[ty] {
            TypeData::Int(bits) => u64::from(bits),
            TypeData::Float(kind) => u64::from(kind.bits()),
            TypeData::Ptr(space) => u64::from(self.layout().pointer_bits(space)),
            TypeData::Vector(element, lanes) => self.bits(element) * u64::from(lanes),
            _ => self.size_of(ty).saturating_mul(8),
        }
    }

    /// The bytes that a store may change.
    pub fn store_size(&self, ty: Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The bytes from one element of an array to the next.
    pub fn size_of(&self, ty: Type) -> u64 {
        self.shape(ty).size
    }

    /// The alignment that the ABI asks for, in bytes.
    pub fn align_of(&self, ty: Type) -> u32 {
        self.shape(ty).align
    }

    pub fn is_sized(&self, ty: Type) -> bool {
        self.shape(ty).sized
    }

    /// The members of `ty` must have their shapes already.
    pub(super) fn compute_shape(&self, ty: Type) -> TypeLayout {
        let layout = self.layout();
        let plain = |align: u32| {
            let size = self.store_size(ty).next_multiple_of(u64::from(align));
            TypeLayout { sized: true, size, align, members: self.member_count(ty), ..TypeLayout::default() }
        };
        match self[ty] {
            TypeData::Int(bits) => plain(layout.int_align(bits)),
            TypeData::Float(kind) => plain(layout.float_align(kind.bits())),
            TypeData::Ptr(space) => plain(layout.pointer_align(space)),
            TypeData::Vector(..) => plain(layout.vector_align(self.bits(ty) as u32)),
            TypeData::Array(element, length) => {
                let &TypeLayout { sized, size, align, depth, members, .. } = self.shape(element);
                let members = members.saturating_add(1).saturating_mul(length);
                TypeLayout {
                    sized,
                    size: size.saturating_mul(length),
                    align,
                    depth: depth + 1,
                    members,
                    ..TypeLayout::default()
                }
            }
            TypeData::Struct { ref fields, packed, .. } => self.struct_shape(fields, packed),
            TypeData::Void | TypeData::Metadata | TypeData::Opaque(_) => {
                TypeLayout { align: 1, ..TypeLayout::default() }
            }
        }
    }

    fn struct_shape(&self, fields: &[Type], packed: bool) -> TypeLayout {
        let aligned = |offset: u64, align: u32| offset.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        let mut whole = TypeLayout { sized: true, align: 1, depth: 1, ..TypeLayout::default() };
        let mut offsets = Vec::with_capacity(fields.len());
        for &field in fields {
            let field = self.shape(field);
            let align = if packed { 1 } else { field.align };
            let offset = aligned(whole.size, align);
            offsets.push(offset);
            whole.size = offset.saturating_add(field.size);
            whole.align = whole.align.max(align);
            whole.members = whole.members.saturating_add(field.members).saturating_add(1);
            whole.sized &= field.sized;
            whole.depth = whole.depth.max(field.depth + 1);
        }
        TypeLayout { size: aligned(whole.size, whole.align), offsets: offsets.into(), ..whole }
    }
}
