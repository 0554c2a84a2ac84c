//! How values of LLVM's types are cut into parts.
//!
//! | Type | Parts |
//! |---|---|
//! | `i1` | one `i1` |
//! | other integers, pointers | as an [`Int`]: one `i32`, or `i64` limbs |
//! | `float`, `double` | one `f32` or `f64` |
//! | other floats | their bits, as an integer |
//! | vectors that have a register type | one vector: see [`whole`](super::whole) |
//! | other vectors, arrays, structs | the parts of their members, in order |

use smallvec::{SmallVec, smallvec};

use super::{Legalizer, Lowered};
use crate::ir::{self, FloatKind, TypeData};
use crate::lir::builder::Values;
use crate::lir::wide::Int;
use crate::lir::{Extension, Op, Type, Value};

/// The most parts that one value may have.
pub(super) const MAX_PARTS: u64 = 4096;

/// A type that has no members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scalar {
    pub bits: u32,
    /// The type of each of its parts.
    pub part: Type,
    pub count: usize,
}

impl Scalar {
    pub fn int(bits: u32) -> Scalar {
        let (part, count) = if bits == 1 { (Type::I1, 1) } else { Int::shape(bits) };
        Scalar { bits, part, count }
    }
}

/// One scalar operand, or one lane of a vector operand.
#[derive(Clone, Copy)]
pub(super) struct Lane<'v> {
    pub ty: ir::Type,
    pub parts: &'v [Value],
}

impl Legalizer<'_> {
    /// The scalar type `ty`, or that of its lanes.
    pub fn scalar(&self, ty: ir::Type) -> Scalar {
        match self.pool[ty] {
            TypeData::Int(bits) => Scalar::int(bits),
            TypeData::Ptr(space) => Scalar::int(self.b.subtarget.pointer_bits(space)),
            TypeData::Float(FloatKind::Float) => Scalar { bits: 32, part: Type::F32, count: 1 },
            TypeData::Float(FloatKind::Double) => Scalar { bits: 64, part: Type::F64, count: 1 },
            TypeData::Float(kind) => Scalar::int(kind.bits()),
            TypeData::Vector(lane, _) => self.scalar(lane),
            _ => Scalar { bits: 0, part: Type::Void, count: 0 },
        }
    }

    /// Refuses a type whose values cannot be cut into parts. The other methods rely on this.
    pub fn check_type(&self, ty: ir::Type) -> Lowered<()> {
        match &self.pool[ty] {
            TypeData::Void | TypeData::Metadata | TypeData::Ptr(_) | TypeData::Float(_) | TypeData::Int(..=128) => {
                Ok(())
            }
            TypeData::Opaque(name) => self.unsupported(format_args!("a value of type `{name}`")),
            _ if !self.pool.is_sized(ty) => self.unsupported("a value whose type has no size"),
            _ if self.pool.size_of(ty) > 16 * MAX_PARTS || self.part_count(ty) as u64 > MAX_PARTS => {
                self.unsupported(format_args!("a value that takes more than {MAX_PARTS} registers"))
            }
            _ => Ok(()),
        }
    }

    pub fn part_count(&self, ty: ir::Type) -> usize {
        match self.pool[ty] {
            TypeData::Array(..) | TypeData::Struct { .. } if self.pool.size_of(ty) == 0 => 0,
            TypeData::Array(element, length) => self.part_count(element) * length as usize,
            TypeData::Struct { ref fields, .. } => fields.iter().map(|&field| self.part_count(field)).sum(),
            TypeData::Vector(..) if self.whole_type(ty).is_some() => 1,
            _ => self.scalar(ty).count * self.lane_count(ty),
        }
    }

    pub fn lane_count(&self, ty: ir::Type) -> usize {
        self.pool.lanes(ty).unwrap_or(1) as usize
    }

    /// The scalars and vectors that make up `ty`, with their offsets in bytes.
    pub fn fields(&self, ty: ir::Type) -> SmallVec<[(ir::Type, u64); 2]> {
        if !self.pool.is_aggregate(ty) && self.pool.size_of(ty) > 0 {
            return smallvec![(ty, 0)];
        }
        let mut found = SmallVec::new();
        let mut work: SmallVec<[_; 4]> = smallvec![(ty, 0)];
        while let Some((ty, start)) = work.pop() {
            match self.pool.size_of(ty) {
                0 => {}
                _ if !self.pool.is_aggregate(ty) => found.push((ty, start)),
                _ => {
                    let members = (0..self.pool.member_count(ty)).rev().filter_map(|index| self.pool.member(ty, index));
                    work.extend(members.map(|(member, offset)| (member, start + offset)));
                }
            }
        }
        found
    }

    pub fn part_types(&self, ty: ir::Type) -> SmallVec<[Type; 8]> {
        let mut types = SmallVec::new();
        for &(field, _) in &self.fields(ty) {
            match self.whole_type(field) {
                Some(whole) => types.push(whole),
                None => types.resize(types.len() + self.part_count(field), self.scalar(field).part),
            }
        }
        types
    }

    pub fn undefined(&mut self, ty: ir::Type) -> Values {
        self.part_types(ty).into_iter().map(|part| self.b.undef(part)).collect()
    }

    /// The bits of a scalar, as an integer.
    pub fn int_from(&mut self, scalar: Scalar, parts: &[Value]) -> Int {
        let limbs = match scalar.part {
            Type::I1 => smallvec![self.b.zext(parts[0], Type::I32)],
            Type::F32 | Type::F64 => smallvec![self.b.as_int(parts[0])],
            _ => SmallVec::from_slice(parts),
        };
        Int { bits: scalar.bits, limbs }
    }

    pub fn int_of(&mut self, lane: Lane<'_>) -> Int {
        self.int_from(self.scalar(lane.ty), lane.parts)
    }

    /// An integer operand.
    pub fn int_operand(&mut self, value: ir::Value) -> Lowered<Int> {
        let parts = self.value(value)?;
        Ok(self.int_from(self.scalar(self.source.type_of(value)), &parts))
    }

    /// The parts of the scalar that has the bits of `int`, cut or zero-extended.
    pub fn parts_from(&mut self, int: &Int, scalar: Scalar) -> Values {
        let int = int.resized(&mut self.b, scalar.bits, Extension::Zero);
        match scalar.part {
            Type::I1 => smallvec![self.b.zext(int.top(), Type::I1)],
            Type::F32 | Type::F64 => smallvec![self.b.bitcast(int.top(), scalar.part)],
            _ => Values::from_slice(&int.limbs),
        }
    }

    /// The bits of some lanes as `count` lanes of another width. The first lane holds the lowest bits.
    pub fn regroup(&mut self, parts: Values, from: Scalar, to: Scalar, count: usize) -> Values {
        if from == to {
            return parts;
        }
        let sources: Vec<Int> = parts.chunks(from.count).map(|lane| self.int_from(from, lane)).collect();
        let mut lanes = Values::new();
        for start in (0..count as u32).map(|lane| lane * to.bits) {
            let mut lane = Int::constant(&mut self.b, to.bits, 0);
            let (part, step) = (Int::shape(to.bits).0, Int::shape(to.bits).0.bits());
            for (limb, offset) in lane.limbs.iter_mut().zip((0..).step_by(step as usize)) {
                *limb = self.gather_bits(&sources, start + offset, step.min(to.bits - offset), part);
            }
            lanes.extend(self.parts_from(&lane, to));
        }
        lanes
    }

    /// Bits `start..start + width` of the row of `sources`, in the low end of a `ty`.
    fn gather_bits(&mut self, sources: &[Int], start: u32, width: u32, ty: Type) -> Value {
        let b = &mut self.b;
        let mut gathered = b.int(ty, 0);
        let mut done = 0;
        while done < width {
            let each = sources[0].bits;
            let (source, within) = (&sources[((start + done) / each) as usize], (start + done) % each);
            let taken = (each - within).min(64 - within % 64).min(width - done);
            let mut piece = source.limbs[within as usize / 64];
            let mut skipped = within % 64;
            if b.ty(piece) == Type::I64 && skipped % 32 + taken <= 32 {
                piece = if skipped < 32 { b.low(piece) } else { b.high(piece) };
                skipped %= 32;
            }
            piece = b.imm(Op::LShr, piece, skipped.into());
            if done + taken < width {
                piece = b.extend_low(piece, taken, Extension::Zero);
            }
            piece = b.zext(piece, ty);
            piece = b.imm(Op::Shl, piece, done.into());
            gathered = b.binary(Op::Or, gathered, piece);
            done += taken;
        }
        gathered
    }
}
