//! The two forms of a vector: whole, as one part of a vector type, or as the parts of its lanes.
//!
//! A vector is whole if it has a register type. The code for single lanes serves all other vectors, and the
//! operations that have no vector form.

use smallvec::smallvec;

use super::types::{MAX_PARTS, Scalar};
use super::{Legalizer, Lowered};
use crate::ir::{self, FloatKind, TypeData};
use crate::lir::{Extension, LaneType, Op, Type, Value, Values};

impl Legalizer<'_> {
    /// The type of a vector that is kept whole. Lanes of any value make its length a power of two. A mask may have
    /// lanes of any width, and has those of this type in a phi.
    pub fn whole_type(&self, ty: ir::Type) -> Option<Type> {
        let TypeData::Vector(element, lanes) = self.pool[ty] else { return None };
        *self.whole_types.borrow_mut().entry(ty).or_insert_with(|| self.whole_vector(element, lanes))
    }

    fn whole_vector(&self, element: ir::Type, lanes: u32) -> Option<Type> {
        let with = |lane| Type::vector(lane, lanes.next_power_of_two());
        let register_type = |lane| self.b.subtarget.vector_register_type(with(lane));
        let lane = match (&self.pool[element], self.scalar(element).bits) {
            _ if u64::from(lanes) > MAX_PARTS => return None,
            (_, 1) => {
                let is_one_piece =
                    |&lane: &LaneType| register_type(lane).is_some_and(|register| register.lanes() >= lanes);
                [LaneType::M32, LaneType::M16].into_iter().find(is_one_piece).unwrap_or(LaneType::M8)
            }
            (TypeData::Float(FloatKind::Half), _) => LaneType::F16,
            (TypeData::Float(FloatKind::Float), _) => LaneType::F32,
            (TypeData::Float(FloatKind::Double), _) => LaneType::F64,
            (_, bits @ (8 | 16 | 32 | 64)) if self.pool.bits(element) == bits.into() => LaneType::int(bits),
            _ => return None,
        };
        register_type(lane).map(|_| with(lane))
    }

    #[inline]
    pub fn has_members(&self, ty: ir::Type) -> bool {
        matches!(self.pool[ty], TypeData::Vector(..) | TypeData::Array(..) | TypeData::Struct { .. })
    }

    /// A part with the type that its place asks for. Only the lanes of a mask can differ.
    pub fn fitted(&mut self, part: Value, ty: Type) -> Value {
        if ty.is_mask() { self.b.resize_mask(part, ty.lane_bits()) } else { part }
    }

    pub fn is_whole(&self, parts: &[Value]) -> bool {
        parts.first().is_some_and(|&first| self.b.ty(first).is_vector())
    }

    /// How many of `parts` are those of the scalar or vector that they start with.
    pub fn field_length(&self, field: ir::Type, parts: &[Value]) -> usize {
        if self.is_whole(parts) { 1 } else { self.scalar(field).count * self.lane_count(field) }
    }

    /// The parts of a value, with each of its vectors whole that can be.
    pub fn gathered(&mut self, parts: Values, ty: ir::Type) -> Values {
        if !self.has_members(ty) {
            return parts;
        }
        let (mut gathered, mut rest) = (Values::new(), &parts[..]);
        for (field, _) in self.fields(ty) {
            let own;
            (own, rest) = rest.split_at(self.field_length(field, rest));
            match self.whole_type(field) {
                Some(whole) if !self.is_whole(own) => gathered.push(self.b.vector_of(whole, own)),
                _ => gathered.extend_from_slice(own),
            }
        }
        gathered
    }

    /// The parts of a scalar, or those of the lanes of a vector.
    pub fn scattered(&mut self, parts: Values, ty: ir::Type) -> Values {
        if !self.is_whole(&parts) || self.pool.lanes(ty).is_none() {
            return parts;
        }
        let (is_mask, vector) = (self.b.ty(parts[0]).is_mask(), self.b.unmasked(parts[0]));
        let extract = |lane| {
            let scalar = self.b.extract(vector, lane);
            if is_mask { self.b.zext(scalar, Type::I1) } else { scalar }
        };
        (0..self.pool.lanes(ty).unwrap_or(1)).map(extract).collect()
    }

    /// Whether the lanes of such a vector are as good to have as the whole, so that they are not gathered until a user
    /// asks for that.
    pub fn may_stay_in_lanes(&self, ty: ir::Type) -> bool {
        let are_registers =
            |register: Type| register.is_mask() || (register.lane_bits() >= 32 && register.lanes() <= 2);
        self.whole_type(ty).and_then(|whole| self.b.subtarget.vector_register_type(whole)).is_some_and(are_registers)
    }

    /// The parts of an operand's lanes.
    pub fn lanes_of(&mut self, value: ir::Value) -> Lowered {
        let parts = self.in_either_form(value)?;
        Ok(self.scattered(parts, self.source.type_of(value)))
    }

    /// `bitcast`. The parts may be in either form, and so is the result.
    pub fn reinterpret(&mut self, parts: Values, from: ir::Type, to: ir::Type) -> Values {
        let (target, count) = (self.scalar(to), self.lane_count(to));
        let whole = if self.is_whole(&parts) { parts.first().copied() } else { None };
        match (whole, self.whole_type(to)) {
            _ if from == to => parts,
            (Some(mask), _) if self.b.ty(mask).is_mask() && self.b.ty(mask).lanes() > 8 => {
                let words = self.bits_of_mask(mask);
                self.regroup(words, Scalar::int(32), target, count)
            }
            (Some(vector), whole_result) if !self.b.ty(vector).is_mask() => match whole_result {
                Some(ty) if !ty.is_mask() && ty.bits() == self.b.ty(vector).bits() => {
                    smallvec![self.b.bitcast(vector, ty)]
                }
                _ if target.count * count == 1 && target.part.bits() == self.b.ty(vector).bits() => {
                    smallvec![self.b.bitcast(vector, target.part)]
                }
                _ => {
                    let words = (0..self.pool.bits(from).div_ceil(32) as u32).map(|at| self.b.vector_word(vector, at));
                    let words = words.collect();
                    self.regroup(words, Scalar::int(32), target, count)
                }
            },
            (None, Some(ty)) if (!ty.is_mask() || ty.lanes() > 8) && self.pool.bits(to).is_multiple_of(8) => {
                let (source, bits) = (self.scalar(from), self.pool.bits(to) as u32);
                if !ty.is_mask() && parts.len() == 1 && source.part.bits() == ty.bits() {
                    return smallvec![self.b.bitcast(parts[0], ty)];
                }
                let words = self.words_of(parts, source, bits);
                smallvec![if ty.is_mask() { self.mask_of_bits(ty, &words) } else { self.b.vector_of_words(ty, &words) }]
            }
            _ => {
                let lanes = self.scattered(parts, from);
                self.regroup(lanes, self.scalar(from), target, count)
            }
        }
    }

    /// So many bits of some lanes, in words. The last may have bits to spare.
    pub fn words_of(&mut self, mut lanes: Values, scalar: Scalar, bits: u32) -> Values {
        let zero = self.b.int(scalar.part, 0);
        let count = bits.next_multiple_of(32).div_ceil(scalar.bits) as usize * scalar.count;
        lanes.resize(lanes.len().max(count), zero);
        self.regroup(lanes, scalar, Scalar::int(32), bits.div_ceil(32) as usize)
    }

    /// The truths of a mask, a bit each, in words.
    pub fn bits_of_mask(&mut self, mask: Value) -> Values {
        let b = &mut self.b;
        let filled = b.unmasked(mask);
        let filled = b.resize_lanes(filled, 8, Extension::Zero);
        let (ty, lanes) = (b.ty(filled), b.ty(filled).lanes());
        let weights = b.vector_constant(ty, |lane| 1 << (lane % 8));
        let mut bytes = b.binary(Op::And, filled, weights);
        for distance in [4, 2, 1] {
            let later = b.shuffle(&[bytes], (0..lanes).map(|lane| (lane % 8 < distance).then_some(lane + distance)));
            bytes = b.binary(Op::Or, bytes, later);
        }
        let packed = b.shuffle(&[bytes], (0..lanes).map(|lane| (lane < lanes / 8).then_some(8 * lane)));
        (0..lanes.div_ceil(32)).map(|index| b.vector_word(packed, index)).collect()
    }

    pub fn mask_of_bits(&mut self, ty: Type, words: &[Value]) -> Value {
        let (b, bytes) = (&mut self.b, ty.with_lane_bits(8));
        let packed = b.vector_of_words(bytes, words);
        let spread = b.shuffle(&[packed], (0..ty.lanes()).map(|lane| Some(lane / 8)));
        let weights = b.vector_constant(bytes, |lane| 1 << (lane % 8));
        let bits = b.binary(Op::And, spread, weights);
        b.cmp(crate::lir::Cond::Eq, bits, weights)
    }
}
