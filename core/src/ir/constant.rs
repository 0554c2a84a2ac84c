//! Constants.

use cranelift_entity::entity_impl;

use super::{BinaryOp, BlockAddress, CastOp, GlobalId, IntPredicate, Pool, Type, TypeData};

/// A constant in a [`Pool`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Const(u32);
entity_impl!(Const, "const");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ConstData {
    /// An integer of up to 128 bits, zero-extended.
    Int(u128),
    /// A wider integer, low word first, zero-extended to whole words.
    WideInt(Box<[u64]>),
    /// The bits of a floating-point number, in the format of its type.
    Float(u128),
    /// `null`, or the `zeroinitializer` of a vector or aggregate. Never an integer or a float.
    Zero,
    /// `undef` or `poison`.
    Undef,
    /// A global's address plus bytes. Constant `getelementptr`s are folded into it.
    Address(GlobalId, i64),
    BlockAddress(BlockAddress),
    /// An array of `i8`, or the text of a `metadata` argument.
    Bytes(Box<[u8]>),
    /// Every member of a vector, array or struct.
    Aggregate(Box<[Const]>),
    /// A vector with this in every lane.
    Splat(Const),
    /// An expression that did not fold. Its depth is within the limit on nesting.
    Expr(ConstExpr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ConstExpr {
    Cast(CastOp, Const),
    Binary(BinaryOp, Const, Const),
    /// A pointer plus bytes.
    Offset(Const, i64),
    /// Only up to LLVM 18.
    ICmp(IntPredicate, Const, Const),
    /// Only up to LLVM 16.
    Select(Const, Const, Const),
}

/// The low `bits` bits of `value`.
pub(crate) fn truncate(value: u128, bits: u32) -> u128 {
    if bits >= 128 { value } else { value & ((1 << bits) - 1) }
}

/// The low `bits` bits of `value`, as a signed number.
pub(crate) fn sign_extend(value: u128, bits: u32) -> i128 {
    let unused = 128 - bits.clamp(1, 128);
    (value << unused) as i128 >> unused
}

impl Pool {
    /// `value`, cut or sign-extended to the integer type `ty`; in every lane if `ty` is a vector.
    pub fn int(&mut self, ty: Type, value: i128) -> Const {
        let data = match self[ty] {
            TypeData::Vector(..) if value == 0 => ConstData::Zero,
            TypeData::Vector(element, _) => ConstData::Splat(self.int(element, value)),
            TypeData::Int(bits @ 129..) => {
                let word = |index: u32| (value >> (64 * index).min(127)) as u128;
                let words = (0..bits.div_ceil(64)).map(|index| truncate(word(index), bits - 64 * index) as u64);
                ConstData::WideInt(words.collect())
            }
            _ => ConstData::Int(truncate(value as u128, self.bits(ty) as u32)),
        };
        self.intern(ty, data)
    }

    /// The value of any type whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Const {
        match self[ty] {
            TypeData::Int(_) => self.int(ty, 0),
            TypeData::Float(_) => self.intern(ty, ConstData::Float(0)),
            _ => self.intern(ty, ConstData::Zero),
        }
    }

    pub fn undef(&mut self, ty: Type) -> Const {
        self.intern(ty, ConstData::Undef)
    }

    /// An integer constant, zero-extended.
    pub fn as_unsigned(&self, constant: Const) -> Option<u128> {
        if let ConstData::Int(value) = self[constant] { Some(value) } else { None }
    }

    /// An integer constant, sign-extended.
    pub fn as_signed(&self, constant: Const) -> Option<i128> {
        Some(sign_extend(self.as_unsigned(constant)?, self.int_bits(self.const_type(constant))?))
    }

    /// One member of a constant vector, array or struct, however it is stored. `None` for an expression.
    pub fn const_member(&mut self, constant: Const, index: u64) -> Option<Const> {
        let (ty, _) = self.member(self.const_type(constant), index)?;
        match &self[constant] {
            ConstData::Zero => Some(self.zero(ty)),
            ConstData::Undef => Some(self.undef(ty)),
            ConstData::Splat(lane) => Some(*lane),
            ConstData::Aggregate(members) => members.get(index as usize).copied(),
            ConstData::Bytes(bytes) => {
                let byte = *bytes.get(index as usize)?;
                Some(self.int(ty, byte.into()))
            }
            _ => None,
        }
    }
}
