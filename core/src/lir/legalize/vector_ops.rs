//! Instructions on whole vectors. Each method gives None for what is left to the code for single lanes.

use smallvec::smallvec;

use super::scalar::{condition, operation, promises};
use super::{Legalizer, Lowered};
use crate::ir::{self, CastOp, InstData};
use crate::lir::{Cond, Extension, Flags, FloatCond, Op, Type, Value, Values};

impl Legalizer<'_> {
    pub fn vector_instruction(&mut self, data: &InstData) -> Lowered<Option<Values>> {
        let result = match &data.op {
            ir::Op::ExtractElement | ir::Op::InsertElement => self.whole_lane_access(&data.args)?,
            ir::Op::ShuffleVector(picks) => self.whole_shuffle(data, picks)?,
            ir::Op::ICmp(predicate) if self.pool.lanes(data.ty).is_none() => {
                self.test_of_mask(condition(*predicate), &data.args)?
            }
            ir::Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => None,
            ir::Op::Binary(_) | ir::Op::FNeg | ir::Op::Cast(_) | ir::Op::ICmp(_) | ir::Op::FCmp(_) | ir::Op::Select => {
                match (self.whole_type(data.ty), self.whole_operands(&data.args)?) {
                    (Some(ty), Some(args)) => self.whole_arithmetic(data, ty, &args),
                    (Some(ty), None) if matches!(data.op, ir::Op::Cast(CastOp::Trunc)) => {
                        self.truncated_words(data.args[0], ty)?
                    }
                    _ => None,
                }
            }
            _ if let Some(intrinsic) = data.op.intrinsic() => self.whole_intrinsic(intrinsic, data)?,
            _ => None,
        };
        Ok(result.map(|value| smallvec![value]))
    }

    /// One value for each operand, if each vector among them can be whole and that pays: an operation on what was
    /// computed lane by lane is best done in the same way.
    pub fn whole_operands(&mut self, args: &[ir::Value]) -> Lowered<Option<Values>> {
        let (mut has_whole, mut has_lanes) = (false, false);
        for &arg in args {
            let ty = self.source.type_of(arg);
            match arg {
                _ if self.pool.lanes(ty).is_none() && self.part_count(ty) == 1 => {}
                _ if self.whole_type(ty).is_none() => return Ok(None),
                ir::Value::Const(_) => {}
                ir::Value::Inst(inst) if !self.is_whole(self.parts_of(inst)) => has_lanes = true,
                _ => has_whole = true,
            }
        }
        if has_lanes && !has_whole {
            return Ok(None);
        }
        args.iter().map(|&arg| self.single(arg)).collect::<Lowered>().map(Some)
    }

    fn whole_arithmetic(&mut self, data: &InstData, ty: Type, args: &[Value]) -> Option<Value> {
        let (x, y) = (args[0], args[args.len() - 1]);
        let (from, b) = (self.b.ty(x), &mut self.b);
        let can_compare = b.subtarget.vector_register_type(from.as_mask()).is_some() && !from.is_mask();
        match data.op {
            ir::Op::Binary(op) if op.is_float() => self.if_native(operation(op), ty, args, promises(data.flags)),
            ir::Op::Binary(op) if ty.is_mask() => {
                let is_logic = matches!(operation(op), Op::And | Op::Or | Op::Xor);
                is_logic.then(|| self.mask_logic(operation(op), x, y))
            }
            ir::Op::Binary(op) => match operation(op) {
                op if op.is_division() && b.func.constant(y).is_none() => None,
                op => Some(b.flagged(op.with_count_per_lane(), [x, y], promises(data.flags) & Flags::EXACT)),
            },
            ir::Op::FNeg => self.whole_sign_change(Op::FNeg, args),
            ir::Op::ICmp(predicate) if can_compare => Some(b.cmp(condition(predicate), x, y)),
            ir::Op::FCmp(predicate) if can_compare && from.has_float_lanes() => {
                let cond = FloatCond(predicate as u8);
                let forms = [cond, cond.swapped(), cond.inverse(), cond.inverse().swapped()];
                let is_native = forms.iter().any(|&form| b.has_vector_op(Op::FCmp(form), from.as_mask(), from));
                is_native.then(|| b.op(Op::FCmp(cond), from.as_mask(), args))
            }
            ir::Op::Select => self.whole_select(ty, x, [args[1], y]),
            ir::Op::Cast(op) => self.whole_cast(op, data, ty, x),
            _ => None,
        }
    }

    /// An operation on floats, which has no expansion on whole vectors. A vector of `bfloat` has integer lanes.
    pub fn if_native(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Option<Value> {
        let from = self.b.ty(args[0]);
        if !(ty.has_float_lanes() || from.has_float_lanes()) || !self.b.has_vector_op(op, ty, from) {
            return None;
        }
        Some(match *args {
            [x, y] => self.b.flagged(op, [x, y], flags),
            _ => self.b.op(op, ty, args),
        })
    }

    /// `FNeg`, `FAbs` or `CopySign`.
    pub fn whole_sign_change(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let ty = self.b.ty(args[0]);
        if let Some(native) = self.if_native(op, ty, args, Flags::empty()) {
            return Some(native);
        }
        self.b.subtarget.vector_register_type(ty.as_int())?;
        let (b, sign) = (&mut self.b, 1 << (ty.lane_bits() - 1));
        let bits = b.as_int(args[0]);
        let mut changed = if op == Op::FNeg { b.imm(Op::Xor, bits, sign) } else { b.imm(Op::And, bits, !sign) };
        if op == Op::CopySign {
            let source = b.as_int(args[1]);
            let signs = b.imm(Op::And, source, sign);
            changed = b.binary(Op::Or, changed, signs);
        }
        Some(b.bitcast(changed, ty))
    }

    /// Two masks with the lanes of the narrower, which takes fewer registers. A constant gives way.
    fn matched_masks(&mut self, masks: [Value; 2]) -> [Value; 2] {
        let rank = |mask: &&Value| (self.b.func.op(**mask).is_leaf(), self.b.ty(**mask).lane_bits());
        let bits = masks.iter().min_by_key(rank).map_or(8, |&mask| self.b.ty(mask).lane_bits());
        masks.map(|mask| self.b.resize_mask(mask, bits))
    }

    fn mask_logic(&mut self, op: Op, x: Value, y: Value) -> Value {
        let [x, y] = self.matched_masks([x, y]);
        self.b.binary(op, x, y)
    }

    fn whole_select(&mut self, ty: Type, condition: Value, [x, y]: [Value; 2]) -> Option<Value> {
        if self.b.ty(condition) == Type::I1 {
            let [x, y] = if ty.is_mask() { self.matched_masks([x, y]) } else { [x, y] };
            return Some(self.b.select(condition, x, y));
        } else if !ty.is_mask() {
            self.b.subtarget.vector_register_type(ty.as_mask())?;
            let mask = self.b.resize_mask(condition, ty.lane_bits());
            return Some(self.b.blend(mask, x, y));
        } else if self.b.func.constant(x) == Some(-1) {
            return Some(self.mask_logic(Op::Or, condition, y));
        }
        let opposite = self.b.not(condition);
        let (kept, others) = (self.mask_logic(Op::And, condition, x), self.mask_logic(Op::And, opposite, y));
        Some(self.mask_logic(Op::Or, kept, others))
    }

    fn whole_cast(&mut self, op: CastOp, data: &InstData, ty: Type, x: Value) -> Option<Value> {
        let is_bfloat = |ty| self.pool.float_kind(self.pool.scalar(ty)) == Some(ir::FloatKind::BFloat);
        let conversion = match op {
            _ if is_bfloat(data.ty) || is_bfloat(self.source.type_of(data.args[0])) => return None,
            CastOp::FpTrunc | CastOp::FpExt => Op::FloatToFloat,
            CastOp::FpToSi => Op::FloatToSigned,
            CastOp::FpToUi => Op::FloatToUnsigned,
            CastOp::SiToFp => Op::SignedToFloat,
            CastOp::UiToFp => Op::UnsignedToFloat,
            _ if ty.is_mask() => {
                self.b.subtarget.vector_register_type(self.b.ty(x).as_mask())?;
                let bits = self.b.imm(Op::And, x, 1);
                return Some(self.b.cmp_imm(Cond::Ugt, bits, 0));
            }
            _ => {
                let (b, extension) = (&mut self.b, if op == CastOp::SExt { Extension::Sign } else { Extension::Zero });
                let mut lanes = b.unmasked(x);
                if b.ty(x).is_mask() && extension == Extension::Zero {
                    lanes = b.imm(Op::And, lanes, 1);
                }
                return Some(b.resize_lanes(lanes, ty.lane_bits(), extension));
            }
        };
        self.if_native(conversion, ty, &[x], Flags::empty())
    }

    fn whole_lane_access(&mut self, args: &[ir::Value]) -> Lowered<Option<Value>> {
        let (&index, operands) = args.split_last().expect("a lane has an index");
        let Some(operands) = self.whole_operands(operands)? else { return Ok(None) };
        let ty = self.b.ty(operands[0]);
        let mut index = self.int_operand(index)?.to_word(&mut self.b);
        if !ty.is_vector() {
            return Ok(None);
        } else if self.b.func.constant(index).is_none() {
            index = self.b.imm(Op::And, index, i64::from(ty.lanes()) - 1);
        }
        Ok(Some(match operands[..] {
            [vector, scalar] => self.b.insert_at(vector, scalar, index),
            _ => self.b.extract_at(operands[0], index),
        }))
    }

    fn whole_shuffle(&mut self, data: &InstData, picks: &[Option<u32>]) -> Lowered<Option<Value>> {
        let (Some(ty), Some(mut sources)) = (self.whole_type(data.ty), self.whole_operands(&data.args)?) else {
            return Ok(None);
        };
        if ty.is_mask() {
            sources = Values::from_slice(&self.matched_masks([sources[0], sources[1]]));
        }
        let (own, each) = (self.lane_count(self.source.type_of(data.args[0])) as u32, self.b.ty(sources[0]).lanes());
        let widened =
            |pick: &Option<u32>| pick.filter(|&pick| pick < 2 * own).map(|pick| pick / own * each + pick % own);
        Ok(Some(self.b.shuffle(&sources, picks.iter().map(widened))))
    }

    /// A test of whether any lane of a mask is true or all are, written as one of an integer that has its bits.
    fn test_of_mask(&mut self, cond: Cond, args: &[ir::Value]) -> Lowered<Option<Value>> {
        let (ir::Value::Inst(cast), ir::Value::Const(constant)) = (args[0], args[1]) else { return Ok(None) };
        let (ir::Op::Cast(CastOp::Bitcast), &[mask]) = (&self.source[cast].op, &self.source[cast].args[..]) else {
            return Ok(None);
        };
        let (op, holds_if_true) = match (self.pool.as_signed(constant), cond) {
            (Some(0), Cond::Eq | Cond::Ne) => (Op::Or, cond == Cond::Ne),
            (Some(-1), Cond::Eq | Cond::Ne) => (Op::And, cond == Cond::Eq),
            _ => return Ok(None),
        };
        if !self.whole_type(self.source.type_of(mask)).is_some_and(Type::is_mask) {
            return Ok(None);
        }
        let Some(truth) = self.reduce_whole(op, mask)? else { return Ok(None) };
        Ok(Some(if holds_if_true { truth } else { self.b.not(truth) }))
    }
}
