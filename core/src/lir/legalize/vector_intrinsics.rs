//! Intrinsics on whole vectors. Each method gives None for what is left to the code for single lanes.

use super::scalar::promises;
use super::types::Lane;
use super::{Legalizer, Lowered};
use crate::ir::{self, InstData, Intrinsic};
use crate::lir::types::low_bits;
use crate::lir::wide::Int;
use crate::lir::{Cond, Extension, Flags, Op, Type, Value};
use crate::mir::{MemAccess, MemFlags};

impl Legalizer<'_> {
    pub fn whole_intrinsic(&mut self, intrinsic: Intrinsic, data: &InstData) -> Lowered<Option<Value>> {
        use Intrinsic::*;
        if let Some(op) = integer_reduction(intrinsic) {
            return self.reduce_whole(op, data.args[0]);
        }
        let Some(ty) = self.whole_type(data.ty) else { return Ok(None) };
        if intrinsic == ActiveLaneMask {
            return self.whole_lane_mask(ty, data);
        } else if !intrinsic.is_pure() || ty.is_mask() {
            return Ok(None);
        }
        let Some(args) = self.whole_operands(&data.args)? else { return Ok(None) };
        let (op, count) = match intrinsic {
            Abs => (Op::Abs, 1),
            Ctlz => (Op::LeadingZeros, 1),
            Cttz => (Op::TrailingZeros, 1),
            Ctpop => (Op::CountOnes, 1),
            Bswap => (Op::ByteSwap, 1),
            BitReverse => (Op::BitReverse, 1),
            SMin => (Op::SMin, 2),
            SMax => (Op::SMax, 2),
            UMin => (Op::UMin, 2),
            UMax => (Op::UMax, 2),
            SAddSat => (Op::SAddSat, 2),
            UAddSat => (Op::UAddSat, 2),
            SSubSat => (Op::SSubSat, 2),
            USubSat => (Op::USubSat, 2),
            Fshl | Fshr => return Ok(self.whole_funnel(intrinsic == Fshl, [args[0], args[1]], args[2])),
            Fabs => return Ok(self.whole_sign_change(Op::FAbs, &args)),
            CopySign => return Ok(self.whole_sign_change(Op::CopySign, &args)),
            VectorReverse => {
                let picks = (0..self.lane_count(data.ty) as u32).rev().map(Some);
                return Ok(Some(self.b.shuffle(&args, picks)));
            }
            VectorExtract | VectorInsert => return Ok(self.whole_subvector(data, &args)),
            _ => return Ok(self.whole_float_intrinsic(intrinsic, ty, &args, promises(data.flags))),
        };
        Ok(Some(self.b.op(op, ty, &args[..count])))
    }

    fn whole_float_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value], flags: Flags) -> Option<Value> {
        let op = match intrinsic {
            Intrinsic::FMulAdd if !self.b.has_vector_op(Op::Fma, ty, ty) => {
                let product = self.if_native(Op::FMul, ty, &args[..2], Flags::CONTRACT)?;
                return self.if_native(Op::FAdd, ty, &[product, args[2]], Flags::CONTRACT);
            }
            Intrinsic::Fma | Intrinsic::FMulAdd => Op::Fma,
            Intrinsic::Sqrt => Op::Sqrt,
            Intrinsic::MinNum => Op::FMin,
            Intrinsic::MaxNum => Op::FMax,
            _ => Op::Math(super::intrinsics::math_function(intrinsic)?),
        };
        self.if_native(op, ty, args, flags)
    }

    fn whole_funnel(&mut self, is_left: bool, [high, low]: [Value; 2], count: Value) -> Option<Value> {
        let (ty, b) = (self.b.ty(high), &mut self.b);
        if ty.lane_bits() >= 32 && b.subtarget.vector_register_type(ty)?.lanes() <= 2 {
            return None;
        }
        let last = i64::from(ty.lane_bits()) - 1;
        let count = b.imm(Op::And, count, last);
        let (own, other) =
            if is_left { ((Op::Shl, high), (Op::LShr, low)) } else { ((Op::LShr, low), (Op::Shl, high)) };
        let kept = b.binary(own.0.with_count_per_lane(), own.1, count);
        let entering = match b.func.constant(count) {
            Some(count) => b.imm(other.0, other.1, last + 1 - count),
            // The shift takes two steps, since the count may be zero.
            None => {
                let (once, rest) = (b.imm(other.0, other.1, 1), b.imm(Op::Xor, count, last));
                b.binary(other.0.with_count_per_lane(), once, rest)
            }
        };
        Some(b.binary(Op::Or, kept, entering))
    }

    /// `llvm.vector.extract` and `llvm.vector.insert`.
    fn whole_subvector(&mut self, data: &InstData, args: &[Value]) -> Option<Value> {
        let lanes_of = |arg: usize| self.lane_count(self.source.type_of(data.args[arg])) as u32;
        let first = u32::try_from(self.source.as_unsigned(data.args[args.len() - 1])?).ok()?;
        let length = if args.len() == 3 { lanes_of(1) } else { self.lane_count(data.ty) as u32 };
        let (all, each) = (lanes_of(0), self.b.ty(args[0]).lanes());
        let within = first..first.checked_add(length).filter(|&end| end <= all)?;
        if args.len() == 2 {
            return Some(self.b.shuffle(&args[..1], within.map(Some)));
        }
        let inserted = self.b.with_lanes(args[1], each);
        let picks = (0..all).map(|lane| Some(if within.contains(&lane) { each + lane - first } else { lane }));
        Some(self.b.shuffle(&[args[0], inserted], picks))
    }

    /// `llvm.get.active.lane.mask`.
    fn whole_lane_mask(&mut self, ty: Type, data: &InstData) -> Lowered<Option<Value>> {
        if u64::from(ty.lanes()) > ty.mask() || ty.lanes() <= 4 {
            return Ok(None);
        }
        let (first, end, b) = (self.int_operand(data.args[0])?, self.int_operand(data.args[1])?, &mut self.b);
        let left = end.saturating(b, Op::Sub, Extension::Zero, &first).resized(b, end.bits.max(32), Extension::Zero);
        let count = left.imm(b, Op::UMin, ty.lanes().into()).to_word(b);
        let (numbers, count) = (b.vector_constant(ty.as_int(), i64::from), b.splat(ty.as_int(), count));
        Ok(Some(b.cmp(Cond::Ugt, count, numbers)))
    }

    /// The lanes of a vector of integers, combined by `op`.
    pub fn reduce_whole(&mut self, op: Op, operand: ir::Value) -> Lowered<Option<Value>> {
        let Some(&[vector]) = self.whole_operands(&[operand])?.as_deref() else { return Ok(None) };
        let (source, ty) = (self.source.type_of(operand), self.b.ty(vector));
        let filled = self.b.unmasked(vector);
        let total = self.reduce_lanes(op, filled, self.lane_count(source) as u32);
        Ok(Some(if ty.is_mask() { self.b.zext(total, Type::I1) } else { total }))
    }

    /// The first `count` lanes, combined by `op`.
    fn reduce_lanes(&mut self, op: Op, mut vector: Value, count: u32) -> Value {
        let (ty, b) = (self.b.ty(vector), &mut self.b);
        if count < ty.lanes() {
            let greatest = low_bits(ty.lane_bits() - 1) as i64;
            let neutral = match op {
                Op::Mul => 1,
                Op::And | Op::UMin => -1,
                Op::SMin => greatest,
                Op::SMax => !greatest,
                _ => 0,
            };
            let neutral = b.int(ty, neutral);
            let picks = (0..ty.lanes()).map(|lane| Some(if lane < count { lane } else { ty.lanes() + lane }));
            vector = b.shuffle(&[vector, neutral], picks);
        }
        let left = b.reduce(op, vector);
        let int = |lane: Value| Int { bits: ty.lane_bits(), limbs: smallvec::smallvec![lane] };
        left[1..].iter().fold(int(left[0]), |total, &lane| total.binary(b, op, &int(lane))).top()
    }

    /// `llvm.experimental.cttz.elts`: how many lanes are zero before the first that is not.
    pub fn count_zero_lanes(&mut self, data: &InstData) -> Lowered {
        let (source, result) = (self.source.type_of(data.args[0]), self.scalar(data.ty));
        let count = self.lane_count(source) as u32;
        let whole = self.whole_operands(&data.args[..1])?.map(|operands| operands[0]).filter(|&vector| {
            let ty = self.b.ty(vector);
            ty.is_vector()
                && u64::from(count) <= ty.mask()
                && self.b.has_vector_op(Op::Blend, ty.as_int(), ty.as_mask())
        });
        let first = if let Some(vector) = whole {
            let (ty, b) = (self.b.ty(vector), &mut self.b);
            let is_set = if ty.is_mask() { vector } else { b.cmp_imm(Cond::Ne, vector, 0) };
            let (numbers, none) = (b.vector_constant(ty.as_int(), i64::from), b.int(ty.as_int(), count.into()));
            let candidates = b.blend(is_set, numbers, none);
            let least = self.reduce_lanes(Op::UMin, candidates, count);
            Int { bits: ty.lane_bits(), limbs: smallvec::smallvec![least] }
        } else {
            let (lanes, mut first) = (self.lanes_of(data.args[0])?, self.b.word(count.into()));
            for (number, parts) in lanes.chunks(self.scalar(source).count).enumerate().rev() {
                let is_set =
                    self.int_of(Lane { ty: self.pool.scalar(source), parts }).compare_imm(&mut self.b, Cond::Ne, 0);
                first = self.b.select_imm(is_set, number as i64, first);
            }
            Int::of(first, &self.b)
        };
        Ok(self.parts_from(&first, result))
    }

    /// `llvm.masked.load` or `llvm.masked.store`, with the value, the pointer and the mask.
    pub fn whole_masked_access(&mut self, args: [ir::Value; 3], access: MemAccess) -> Lowered<Option<Value>> {
        let Some(&[value, address, mask]) = self.whole_operands(&args)?.as_deref() else { return Ok(None) };
        let (ty, count, b) = (self.b.ty(value), self.lane_count(self.source.type_of(args[0])) as u32, &mut self.b);
        let id = b.func.accesses.push(b.with_known_align(address, access));
        let is_store = access.flags.contains(MemFlags::STORE);
        let op = if is_store { Op::MaskedStore(id) } else { Op::MaskedLoad(id) };
        if !b.has_vector_op(op, ty, ty.as_mask()) {
            return Ok(None);
        }
        let (mask, real) =
            (b.resize_mask(mask, ty.lane_bits()), b.vector_constant(ty.as_mask(), |lane| (lane < count).into()));
        let mask = b.binary(Op::And, mask, real);
        if !is_store && access.flags.contains(MemFlags::DEREFERENCEABLE) {
            let loaded = b.load(ty, address, access, Extension::Zero);
            return Ok(Some(b.blend(mask, loaded, value)));
        }
        Ok(Some(b.op(op, if is_store { Type::Void } else { ty }, &[address, mask, value])))
    }
}

pub(super) fn integer_reduction(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        Intrinsic::ReduceAdd => Op::Add,
        Intrinsic::ReduceMul => Op::Mul,
        Intrinsic::ReduceAnd => Op::And,
        Intrinsic::ReduceOr => Op::Or,
        Intrinsic::ReduceXor => Op::Xor,
        Intrinsic::ReduceSMin => Op::SMin,
        Intrinsic::ReduceSMax => Op::SMax,
        Intrinsic::ReduceUMin => Op::UMin,
        Intrinsic::ReduceUMax => Op::UMax,
        _ => return None,
    })
}
