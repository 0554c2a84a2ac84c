//! The form in which a scalar or a vector goes into registers, for a call or for inline assembly.

use super::types::Scalar;
use super::{Legalizer, Lowered};
use crate::ir::{self, CallingConvention};
use crate::lir::builder::Values;
use crate::lir::{Type, VectorType};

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
    pub fn passed_form(&self, ty: ir::Type, convention: CallingConvention) -> Lowered<PassedForm> {
        let own = self.scalar(ty);
        let Some(lanes) = self.pool.lanes(ty) else {
            return Ok(PassedForm { scalar: own, count: 1, is_packed: false, lane: own, lanes: 1 });
        };
        let vector =
            VectorType { lanes, lane_bits: own.bits, is_float: self.pool.float_kind(self.pool.scalar(ty)).is_some() };
        let layout = match self.b.subtarget.vector_layout(vector, convention) {
            Ok(layout) => layout,
            Err(reason) => {
                return self.unsupported(format_args!("the passing of a vector `{}`: {reason}", self.pool.show(ty)));
            }
        };
        let VectorType { lanes, lane_bits, .. } = layout.vector;
        let lane = if lane_bits == own.bits { own } else { Scalar::int(lane_bits) };
        let (scalar, count) = match layout.piece {
            Some(part) => (Scalar { bits: part.bits(), part, count: 1 }, (lanes * lane_bits).div_ceil(part.bits())),
            None => (lane, lanes),
        };
        let lanes = (count * scalar.bits).div_ceil(lane_bits);
        Ok(PassedForm { scalar, count: count as usize, is_packed: layout.piece.is_some(), lane, lanes: lanes as usize })
    }

    /// The parts of a value of type `ty`, as the parts of the scalars of `form`.
    pub fn pack_passed(&mut self, parts: Values, ty: ir::Type, form: PassedForm) -> Values {
        let mut lanes = self.resize_lanes(parts, self.scalar(ty), form.lane);
        if lanes.len() < form.lanes * form.lane.count {
            // Zeros cost nothing where they are merged with other lanes.
            let is_merged = form.scalar.bits > form.lane.bits;
            let filler = if is_merged { self.b.int(form.lane.part, 0) } else { self.b.undef(form.lane.part) };
            lanes.resize(form.lanes * form.lane.count, filler);
        }
        self.regroup(lanes, form.lane, form.scalar, form.count)
    }

    /// The reverse of [`Self::pack_passed`].
    pub fn unpack_passed(&mut self, pieces: Values, ty: ir::Type, form: PassedForm) -> Values {
        let mut lanes = self.regroup(pieces, form.scalar, form.lane, self.lane_count(ty));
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
            _ if is_narrow_float && self.b.subtarget.properties().float_results > 0 => Type::F32,
            part => part,
        }
    }
}
