//! The form in which a scalar or a vector goes into registers, for a call or for inline assembly.

use smallvec::smallvec;

use super::types::Scalar;
use super::{Legalizer, Lowered};
use crate::ir::{self, CallingConvention};
use crate::lir::builder::Values;
use crate::lir::{Extension, Type, VectorType};

/// None for an intrinsic, whose target says how its vectors are cut up.
pub(super) type Convention = Option<CallingConvention>;

/// A value as `count` scalars of one type.
#[derive(Clone, Copy)]
pub(super) struct PassedForm {
    pub scalar: Scalar,
    pub count: usize,
    /// The scalars are pieces of a vector register, not the lanes.
    pub is_packed: bool,
    /// The type of a lane once it is promoted, and the number of lanes once the vector is widened.
    lane: Scalar,
    lanes: usize,
}

impl Legalizer<'_> {
    pub fn passed_form(&self, ty: ir::Type, convention: Convention) -> Lowered<PassedForm> {
        let own = self.scalar(ty);
        let Some(lanes) = self.pool.lanes(ty) else {
            return Ok(PassedForm { scalar: own, count: 1, is_packed: false, lane: own, lanes: 1 });
        };
        let vector =
            VectorType { lanes, lane_bits: own.bits, is_float: self.pool.float_kind(self.pool.scalar(ty)).is_some() };
        let layout = convention.map(|convention| self.b.subtarget.vector_layout(vector, convention));
        let layout = match layout.unwrap_or_else(|| Ok(self.b.subtarget.operand_layout(vector))) {
            Ok(layout) => layout,
            Err(reason) => {
                return self.unsupported(format_args!("the passing of a vector `{}`: {reason}", self.pool.show(ty)));
            }
        };
        let VectorType { lanes, lane_bits, .. } = layout.vector;
        let lane = if lane_bits == own.bits { own } else { Scalar::int(lane_bits) };
        let (scalar, count) = match layout.piece {
            Some(part) if part.is_mask() => {
                (Scalar { bits: part.bits(), part, count: 1 }, lanes.div_ceil(part.lanes()))
            }
            Some(part) => (Scalar { bits: part.bits(), part, count: 1 }, (lanes * lane_bits).div_ceil(part.bits())),
            None => (lane, lanes),
        };
        let lanes =
            if scalar.part.is_mask() { count * scalar.part.lanes() } else { (count * scalar.bits).div_ceil(lane_bits) };
        Ok(PassedForm { scalar, count: count as usize, is_packed: layout.piece.is_some(), lane, lanes: lanes as usize })
    }

    /// The form of an operand of inline assembly. A vector that has a register is not cut up.
    pub fn operand_form(&self, ty: ir::Type) -> Lowered<PassedForm> {
        if !self.b.subtarget.intrinsics_take_whole_vectors() {
            return self.passed_form(ty, None);
        }
        let form = self.passed_form(ty, Some(CallingConvention::C))?;
        Ok(match self.whole_type(ty).filter(|&whole| self.b.subtarget.vector_register_type(whole) == Some(whole)) {
            Some(part) if form.count > 1 && form.is_packed && !part.is_mask() => {
                PassedForm { scalar: Scalar { bits: part.bits(), part, count: 1 }, count: 1, ..form }
            }
            _ => form,
        })
    }

    /// The parts of a value of type `ty`, as the parts of the scalars of `form`.
    pub fn pack_passed(&mut self, parts: Values, ty: ir::Type, form: PassedForm) -> Values {
        if let Some(piece) = self.vector_of_piece(ty, form) {
            let (vector, b) = (self.gathered(parts, ty)[0], &mut self.b);
            let vector = match piece {
                _ if piece.is_mask() => b.resize_mask(vector, piece.lane_bits()),
                _ => b.resize_lanes(vector, piece.lane_bits(), Extension::Zero),
            };
            let cut = |index| {
                let piece = b.piece_of(vector, piece.lanes(), index);
                b.bitcast(piece, form.scalar.part)
            };
            return (0..form.count as u32).map(cut).collect();
        }
        let parts = self.scattered(parts, ty);
        let mut lanes = self.resize_lanes(parts, self.scalar(ty), form.lane);
        if lanes.len() < form.lanes * form.lane.count {
            // Zeros cost nothing where they are merged with other lanes.
            let is_merged = form.scalar.bits > form.lane.bits;
            let filler = if is_merged { self.b.int(form.lane.part, 0) } else { self.b.undef(form.lane.part) };
            lanes.resize(form.lanes * form.lane.count, filler);
        }
        if !form.scalar.part.is_vector() {
            return self.regroup(lanes, form.lane, form.scalar, form.count);
        }
        let words = self.words_of(lanes, form.lane, form.count as u32 * form.scalar.bits);
        words
            .chunks(form.scalar.bits as usize / 32)
            .map(|words| self.b.vector_of_words(form.scalar.part, words))
            .collect()
    }

    /// If a whole vector is passed in pieces of several lanes, the type of those lanes.
    fn vector_of_piece(&self, ty: ir::Type, form: PassedForm) -> Option<Type> {
        if !form.is_packed {
            return None;
        }
        let (whole, piece) = (self.whole_type(ty)?, form.scalar.part);
        if whole.is_mask() || piece.is_mask() {
            return (whole.is_mask() && piece.is_mask()).then_some(piece);
        }
        let promoted = if form.lane.bits == whole.lane_bits() { whole } else { whole.with_lane_bits(form.lane.bits) };
        let lanes = Some(piece.bits() / form.lane.bits).filter(|&lanes| lanes > 1 || whole.lanes() == 1)?;
        Some(promoted.with_lanes(lanes)).filter(|&own| self.b.subtarget.vector_register_type(own).is_some())
    }

    /// The reverse of [`Self::pack_passed`].
    pub fn unpack_passed(&mut self, pieces: Values, ty: ir::Type, form: PassedForm) -> Values {
        if let (Some(piece), Some(whole)) = (self.vector_of_piece(ty, form), self.whole_type(ty)) {
            let b = &mut self.b;
            let pieces: Values = pieces.iter().map(|&passed| b.bitcast(passed, piece)).collect();
            let joined = b.join(&pieces);
            let vector = b.with_lanes(joined, whole.lanes());
            return smallvec![if whole.is_mask() {
                vector
            } else {
                b.resize_lanes(vector, whole.lane_bits(), Extension::Zero)
            }];
        }
        let mut lanes = if form.scalar.part.is_vector() {
            let each = form.scalar.bits / 32;
            let words =
                (0..each * pieces.len() as u32).map(|at| self.b.vector_word(pieces[(at / each) as usize], at % each));
            let words = words.collect();
            self.regroup(words, Scalar::int(32), form.lane, self.lane_count(ty))
        } else {
            self.regroup(pieces, form.scalar, form.lane, self.lane_count(ty))
        };
        lanes.truncate(self.lane_count(ty) * form.lane.count);
        self.resize_lanes(lanes, form.lane, self.scalar(ty))
    }

    fn resize_lanes(&mut self, parts: Values, from: Scalar, to: Scalar) -> Values {
        if from == to {
            return parts;
        }
        let mut resized = Values::new();
        for lane in parts.chunks(from.count) {
            let int = self.int_from(from, lane);
            resized.extend(self.parts_from(&int, to));
        }
        resized
    }

    /// The type in which each part of a scalar is passed.
    pub fn passed_type(&self, ty: ir::Type, scalar: Scalar) -> Type {
        let is_narrow_float = scalar.bits == 16 && self.pool.float_kind(self.pool.scalar(ty)).is_some();
        match scalar.part {
            Type::I1 => Type::I32,
            part if part.is_vector() => part,
            _ if is_narrow_float && self.b.subtarget.properties().float_results > 0 => Type::F32,
            part => part,
        }
    }
}
