//! The builder's shorthands for vectors.

use super::{Picks, native_lanes, register_type};
use crate::lir::op::LanesId;
use crate::lir::{Builder, Cond, Extension, Function, Op, Type, Value, Values};

impl Function {
    /// The lanes of a constant vector, each sign-extended.
    pub fn lane_constants(&self, value: Value) -> Option<Vec<i64>> {
        match self.op(value) {
            Op::Const(bits) => Some(vec![bits; self.ty(value).lanes() as usize]),
            Op::ConstVector(lanes) => Some(self.lane_list(lanes).to_vec()),
            _ => None,
        }
    }

    /// The bytes of a constant vector. A true lane of a mask has all its bits set.
    pub fn constant_bytes(&self, value: Value) -> Option<Vec<u8>> {
        let size = self.ty(value).lane_bits() as usize / 8;
        Some(self.lane_constants(value)?.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size)).collect())
    }

    /// A constant vector of 32 or 64 bits, as the integer that has its bits.
    pub fn constant_bits(&self, value: Value) -> Option<i64> {
        let bits = self.constant_bytes(value)?.iter().rev().fold(0, |high, &byte| high << 8 | i64::from(byte));
        Some(if self.ty(value).bits() == 32 { Type::I32.normalize(bits) } else { bits })
    }

    pub fn picks(&self, list: LanesId) -> Picks {
        self.lane_list(list).iter().map(|&pick| u32::try_from(pick).ok()).collect()
    }
}

impl Builder<'_> {
    /// Whether the target has the operation for these vectors, or for longer or shorter ones of their kind.
    pub fn has_vector_op(&self, op: Op, result: Type, operand: Type) -> bool {
        native_lanes(self.subtarget, op, result, operand).is_some()
    }

    pub fn vector_constant(&mut self, ty: Type, lane: impl Fn(u32) -> i64) -> Value {
        let lanes: Vec<i64> = (0..ty.lanes()).map(|index| ty.normalize(lane(index))).collect();
        if lanes.iter().all(|&other| other == lanes[0]) {
            return self.int(ty, lanes[0]);
        }
        let list = self.func.intern_lanes(&lanes);
        self.func.leaf(Op::ConstVector(list), ty)
    }

    pub fn constant_of_bytes(&mut self, ty: Type, bytes: &[u8]) -> Value {
        let size = ty.lane_bits() as usize / 8;
        let lane = |index: u32| bytes[index as usize * size..][..size].iter().rev();
        self.vector_constant(ty, |index| lane(index).fold(0, |high, &byte| high << 8 | i64::from(byte)))
    }

    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        if !ty.is_mask() {
            return self.op(Op::Splat, ty, &[scalar]);
        }
        let filled = self.mask_lane(scalar, ty);
        let lanes = self.op(Op::Splat, ty.as_int(), &[filled]);
        self.is_negative(lanes)
    }

    /// An `i1` as the scalar that fills a lane of `mask` with it.
    fn mask_lane(&mut self, truth: Value, mask: Type) -> Value {
        self.resize(truth, mask.as_int().scalar(), Extension::Sign)
    }

    pub fn is_negative(&mut self, value: Value) -> Value {
        self.cmp_imm(Cond::Slt, value, 0)
    }

    /// A mask as integers that are -1 or 0. Any other vector stays as it is.
    pub fn unmasked(&mut self, vector: Value) -> Value {
        let ty = self.ty(vector);
        if ty.is_mask() { self.op(Op::SExt, ty.as_int(), &[vector]) } else { vector }
    }

    /// The reverse of [`Builder::unmasked`], for a vector that had type `ty`.
    pub fn remasked(&mut self, vector: Value, ty: Type) -> Value {
        if ty.is_mask() { self.is_negative(vector) } else { vector }
    }

    pub fn extract_at(&mut self, vector: Value, index: Value) -> Value {
        let lanes = self.unmasked(vector);
        let lane = self.op(Op::ExtractLane, self.ty(lanes).scalar(), &[lanes, index]);
        if self.ty(vector).is_mask() { self.zext(lane, Type::I1) } else { lane }
    }

    pub fn insert_at(&mut self, vector: Value, scalar: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        let (lanes, scalar) = (self.unmasked(vector), if ty.is_mask() { self.mask_lane(scalar, ty) } else { scalar });
        let changed = self.op(Op::InsertLane, self.ty(lanes), &[lanes, scalar, index]);
        self.remasked(changed, ty)
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.word(lane.into());
        self.extract_at(vector, index)
    }

    pub fn insert(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let index = self.word(lane.into());
        self.insert_at(vector, scalar, index)
    }

    /// The vector that starts with these lanes. The rest are any value.
    pub fn vector_of(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let mut defined = lanes.iter().copied().filter(|&lane| self.func.op(lane) != Op::Undef);
        let Some(first) = defined.next() else { return self.undef(ty) };
        let is_leaf = self.func.op(first).is_leaf();
        if (is_leaf || defined.clone().next().is_some()) && defined.all(|lane| lane == first) {
            return self.splat(ty, first);
        }
        let known: Vec<i64> = lanes.iter().map(|&lane| self.func.constant(lane).unwrap_or(0)).collect();
        let start = self.vector_constant(ty, |index| known.get(index as usize).copied().unwrap_or(0));
        let mut vector = self.unmasked(start);
        for (&lane, index) in lanes.iter().zip(0..) {
            if !matches!(self.func.op(lane), Op::Const(_) | Op::Undef) {
                let lane = if ty.is_mask() { self.mask_lane(lane, ty) } else { lane };
                vector = self.insert(vector, lane, index);
            }
        }
        self.remasked(vector, ty)
    }

    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        let ty = self.ty(low);
        self.op(Op::Concat, ty.with_lanes(2 * ty.lanes()), &[low, high])
    }

    pub fn vector_halves(&mut self, vector: Value) -> [Value; 2] {
        [Op::LowLanes, Op::HighLanes].map(|half| self.op(half, self.ty(vector).halved(), &[vector]))
    }

    /// Vectors of one type, end to end, and then any lanes up to a power of two.
    pub fn join(&mut self, pieces: &[Value]) -> Value {
        let mut pieces = Values::from_slice(pieces);
        while pieces.len() > 1 {
            let spare = self.undef(self.ty(pieces[0]));
            pieces = pieces.chunks(2).map(|two| self.concat(two[0], *two.get(1).unwrap_or(&spare))).collect();
        }
        pieces[0]
    }

    /// Piece `index` of a vector that is cut into pieces of so many lanes. A shorter vector is widened with any lanes.
    pub fn piece_of(&mut self, mut vector: Value, lanes: u32, index: u32) -> Value {
        while self.ty(vector).lanes() > lanes {
            let half = self.ty(vector).halved();
            let op = if (index * lanes) & half.lanes() == 0 { Op::LowLanes } else { Op::HighLanes };
            vector = self.op(op, half, &[vector]);
        }
        while self.ty(vector).lanes() < lanes {
            let spare = self.undef(self.ty(vector));
            vector = self.concat(vector, spare);
        }
        vector
    }

    pub fn with_lanes(&mut self, vector: Value, lanes: u32) -> Value {
        self.piece_of(vector, lanes, 0)
    }

    /// The result has as many lanes as there are picks, rounded up to a power of two.
    pub fn shuffle(&mut self, sources: &[Value], picks: impl IntoIterator<Item = Option<u32>>) -> Value {
        let mut list: Vec<i64> = picks.into_iter().map(|pick| pick.map_or(-1, i64::from)).collect();
        list.resize(list.len().next_power_of_two(), -1);
        let ty = self.ty(sources[0]).with_lanes(list.len() as u32);
        let (list, sources) = (self.func.intern_lanes(&list), sources.iter().map(|&source| self.unmasked(source)));
        let sources: Values = sources.collect();
        let shuffled = self.op(Op::Shuffle(list), if ty.is_mask() { ty.as_int() } else { ty }, &sources);
        self.remasked(shuffled, ty)
    }

    pub fn blend(&mut self, mask: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Blend, self.ty(if_true), &[mask, if_true, if_false])
    }

    /// Extends or truncates each lane, by steps that double or halve it.
    pub fn resize_lanes(&mut self, mut vector: Value, bits: u32, extension: Extension) -> Value {
        loop {
            let ty = self.ty(vector);
            vector = match extension {
                _ if ty.lane_bits() == bits => return vector,
                _ if ty.lane_bits() > bits => self.op(Op::Truncate, ty.with_lane_bits(ty.lane_bits() / 2), &[vector]),
                Extension::Sign => self.op(Op::SExt, ty.with_lane_bits(2 * ty.lane_bits()), &[vector]),
                Extension::Zero => self.op(Op::ZExt, ty.with_lane_bits(2 * ty.lane_bits()), &[vector]),
            };
        }
    }

    /// The same truths, for lanes of another width.
    pub fn resize_mask(&mut self, mask: Value, bits: u32) -> Value {
        if self.ty(mask).lane_bits() == bits {
            return mask;
        }
        let lanes = self.unmasked(mask);
        let resized = self.resize_lanes(lanes, bits, Extension::Sign);
        self.is_negative(resized)
    }

    /// The bits of a vector from bit `32 * index` on, as an `i32`.
    pub fn vector_word(&mut self, vector: Value, index: u32) -> Value {
        let register = register_type(self.subtarget, self.ty(vector));
        let words = register.bits() / 32;
        let piece = self.piece_of(vector, register.lanes(), index / words);
        if words == 1 {
            return self.bitcast(piece, Type::I32);
        }
        let piece = self.bitcast(piece, self.in_words(register));
        let word = self.extract(piece, index % words);
        self.as_int(word)
    }

    /// The legal type that has the bits of another in lanes of 32, which are floats only if they must be.
    fn in_words(&self, register: Type) -> Type {
        if super::is_legal(self.subtarget, register.regrouped(32)) { register.regrouped(32) } else { register }
    }

    /// The vector that starts with the bits of these words.
    pub fn vector_of_words(&mut self, ty: Type, words: &[Value]) -> Value {
        let register = register_type(self.subtarget, ty);
        let make = |words: &[Value]| {
            if register.bits() == 32 {
                return self.bitcast(words[0], register);
            }
            let in_words = self.in_words(register);
            let lanes: Values = words.iter().map(|&word| self.bitcast(word, in_words.scalar())).collect();
            let bits = self.vector_of(in_words, &lanes);
            self.bitcast(bits, register)
        };
        let pieces: Values = words.chunks(register.bits() as usize / 32).map(make).collect();
        let joined = self.join(&pieces);
        self.with_lanes(joined, ty.lanes())
    }

    /// Combines the lanes of a vector by an operation that may be reordered, for as long as vector operations pay.
    /// Gives the scalars that are left to be combined.
    pub fn reduce(&mut self, op: Op, mut vector: Value) -> Values {
        let ty = self.ty(vector);
        let register = super::shuffle::register_type(self, ty).unwrap_or(ty);
        while self.ty(vector).lanes() > register.lanes() {
            let [low, high] = self.vector_halves(vector);
            vector = self.binary(op, low, high);
        }
        let mut left = self.ty(vector).lanes();
        vector = self.with_lanes(vector, register.lanes());
        // The lanes of a short vector lie in general registers.
        let scalars = if register.bits() <= 64 { 2 } else { 1 };
        while left > scalars {
            left /= 2;
            let upper = self.shuffle(&[vector], (0..register.lanes()).map(|lane| (lane < left).then_some(lane + left)));
            vector = self.binary(op, vector, upper);
        }
        (0..left).map(|lane| self.extract(vector, lane)).collect()
    }
}
