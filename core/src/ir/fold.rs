//! Arithmetic on constants.

use super::{
    BinaryOp, CastOp, Const, ConstData, ConstExpr, FloatKind, FloatPredicate, IntPredicate, Pool, Type, TypeData,
    sign_extend,
};

impl Pool {
    /// The value of `expression`, which has type `ty`, if it is known and defined. Vectors are not folded.
    pub fn fold(&mut self, expression: ConstExpr, ty: Type) -> Option<Const> {
        match expression {
            ConstExpr::Cast(op, value) => self.fold_cast(op, value, ty),
            ConstExpr::Binary(op, left, right) if op.is_float() => self.fold_float(op, left, right, ty),
            ConstExpr::Binary(op, left, right) => {
                let value = binary(op, self.as_unsigned(left)?, self.as_unsigned(right)?, self.int_bits(ty)?)?;
                Some(self.int(ty, value as i128))
            }
            ConstExpr::ICmp(predicate, left, right) => {
                let holds = match (&self[left], &self[right]) {
                    (ConstData::Zero, ConstData::Zero) if ty == Type::I1 => predicate.holds(0, 0, 1),
                    _ => {
                        let bits = self.int_bits(self.const_type(left))?;
                        predicate.holds(self.as_unsigned(left)?, self.as_unsigned(right)?, bits)
                    }
                };
                Some(self.int(ty, holds.into()))
            }
            ConstExpr::Select(condition, if_true, if_false) => {
                Some(if self.as_unsigned(condition)? == 1 { if_true } else { if_false })
            }
            ConstExpr::Offset(base, bytes) => Some(self.offset_by(base, bytes)),
        }
    }

    /// The pointer `base` plus `bytes`.
    pub fn offset_by(&mut self, base: Const, bytes: i64) -> Const {
        let ty = self.const_type(base);
        let bits = self.bits(ty) as u32;
        let plus = |start: i64| sign_extend(start.wrapping_add(bytes) as u128, bits.min(64)) as i64;
        let data = match self[base] {
            _ if bytes == 0 => return base,
            ConstData::Address(global, start) => ConstData::Address(global, plus(start)),
            ConstData::Expr(ConstExpr::Offset(inner, start)) => ConstData::Expr(ConstExpr::Offset(inner, plus(start))),
            _ => ConstData::Expr(ConstExpr::Offset(base, plus(0))),
        };
        self.intern(ty, data)
    }

    pub fn fold_float_comparison(&self, predicate: FloatPredicate, left: Const, right: Const) -> Option<bool> {
        let outcome = match self.as_float(left)?.partial_cmp(&self.as_float(right)?) {
            Some(std::cmp::Ordering::Equal) => 1,
            Some(std::cmp::Ordering::Greater) => 2,
            Some(std::cmp::Ordering::Less) => 4,
            None => 8,
        };
        Some(predicate as u8 & outcome != 0)
    }

    /// A constant `float` or `double`.
    pub fn as_float(&self, constant: Const) -> Option<f64> {
        match (&self[constant], self.float_kind(self.const_type(constant))?) {
            (&ConstData::Float(bits), FloatKind::Float) => Some(f32::from_bits(bits as u32).into()),
            (&ConstData::Float(bits), FloatKind::Double) => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// Rounds `value` to `ty`. A NaN is left to the machine, since its bits depend on who computes it.
    fn float(&mut self, ty: Type, value: f64) -> Option<Const> {
        let bits = match ty {
            _ if value.is_nan() => return None,
            Type::FLOAT => (value as f32).to_bits().into(),
            Type::DOUBLE => value.to_bits().into(),
            _ => return None,
        };
        Some(self.intern(ty, ConstData::Float(bits)))
    }

    /// A `double` has enough digits that rounding these results again to `float` changes nothing.
    fn fold_float(&mut self, op: BinaryOp, left: Const, right: Const, ty: Type) -> Option<Const> {
        let (left, right) = (self.as_float(left)?, self.as_float(right)?);
        let value = match op {
            BinaryOp::FAdd => left + right,
            BinaryOp::FSub => left - right,
            BinaryOp::FMul => left * right,
            BinaryOp::FDiv => left / right,
            _ => return None,
        };
        self.float(ty, value)
    }

    fn fold_cast(&mut self, op: CastOp, value: Const, to: Type) -> Option<Const> {
        let from = self.const_type(value);
        let fits = self.int_bits(to).is_some_and(|bits| bits <= 128);
        match (op, &self[value]) {
            _ if from == to => Some(value),
            (CastOp::Trunc | CastOp::Bitcast | CastOp::IntToPtr | CastOp::PtrToInt, ConstData::Undef) => {
                Some(self.undef(to))
            }
            (CastOp::AddrSpaceCast, _) => None,
            (_, ConstData::Zero | ConstData::Int(0)) => Some(self.zero(to)),
            (CastOp::Trunc | CastOp::ZExt, &ConstData::Int(bits)) | (CastOp::Bitcast, &ConstData::Float(bits))
                if fits =>
            {
                Some(self.int(to, bits as i128))
            }
            (CastOp::SExt, _) => Some(self.int(to, self.as_signed(value)?)),
            (CastOp::Bitcast, &ConstData::Int(bits)) if matches!(self[to], TypeData::Float(_)) => {
                Some(self.intern(to, ConstData::Float(bits)))
            }
            (CastOp::FpExt | CastOp::FpTrunc, _) => self.float(to, self.as_float(value)?),
            (CastOp::SiToFp | CastOp::UiToFp, &ConstData::Int(bits)) => {
                let number = if op == CastOp::SiToFp { self.as_signed(value)? } else { i128::try_from(bits).ok()? };
                // A larger number would be rounded twice.
                self.float(to, (number.unsigned_abs() < 1 << 53).then_some(number as i64 as f64)?)
            }
            (CastOp::FpToSi | CastOp::FpToUi, _) => {
                let (number, bits) = (self.as_float(value).filter(|number| number.abs() < 1e18)?, self.int_bits(to)?);
                let (whole, room) = (i128::from(number as i64), 1i128 << (bits.min(100) - 1));
                let range = if op == CastOp::FpToSi { -room..room } else { 0..2 * room };
                range.contains(&whole).then(|| self.int(to, whole))
            }
            _ => None,
        }
    }
}

/// `None` where the result is undefined. Bits above `bits` are left for the caller to cut.
fn binary(op: BinaryOp, left: u128, right: u128, bits: u32) -> Option<u128> {
    let (signed_left, signed_right) = (sign_extend(left, bits), sign_extend(right, bits));
    let shift = (right < bits.into()).then_some(right as u32);
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right)?,
        BinaryOp::URem => left.checked_rem(right)?,
        BinaryOp::SDiv => signed_left.checked_div(signed_right)? as u128,
        BinaryOp::SRem => signed_left.checked_rem(signed_right)? as u128,
        BinaryOp::Shl => left << shift?,
        BinaryOp::LShr => left >> shift?,
        BinaryOp::AShr => (signed_left >> shift?) as u128,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv | BinaryOp::FRem => return None,
    })
}

impl IntPredicate {
    /// For two zero-extended integers of `bits` bits.
    pub fn holds(self, left: u128, right: u128, bits: u32) -> bool {
        let order =
            if self.is_signed() { sign_extend(left, bits).cmp(&sign_extend(right, bits)) } else { left.cmp(&right) };
        match self {
            IntPredicate::Eq => order.is_eq(),
            IntPredicate::Ne => order.is_ne(),
            IntPredicate::Ugt | IntPredicate::Sgt => order.is_gt(),
            IntPredicate::Uge | IntPredicate::Sge => order.is_ge(),
            IntPredicate::Ult | IntPredicate::Slt => order.is_lt(),
            IntPredicate::Ule | IntPredicate::Sle => order.is_le(),
        }
    }
}
