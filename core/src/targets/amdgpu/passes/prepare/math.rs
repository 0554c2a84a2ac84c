//! Exponentials, logarithms and trigonometry of `f32`, to a few units in the last place.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_10, LOG2_E, LOG10_2};

use super::Lowering;
use crate::lir::{Cond, FloatCond, MathFn, Op, Type, Value};
use crate::targets::amdgpu::subtarget::DenormalMode;

/// What the `f64` nearest to half of pi lacks.
const FRAC_PI_2_REST: f64 = 6.123_233_995_736_766e-17;
/// Beyond this power of two, every result is zero or infinite.
const MAX_POWER: f64 = 160.0;

impl Lowering<'_, '_> {
    pub(super) fn math(&mut self, function: MathFn, args: &[Value]) -> Option<Value> {
        let x = args[0];
        Some(match function {
            MathFn::Exp2 => self.binary_exponential(x),
            MathFn::Exp => self.exponential(x, LOG2_E),
            MathFn::Exp10 => self.exponential(x, LOG2_10),
            MathFn::Log2 => self.logarithm(x, 1.0),
            MathFn::Log => self.logarithm(x, LN_2),
            MathFn::Log10 => self.logarithm(x, LOG10_2),
            MathFn::Sin => self.sine(x, 0),
            MathFn::Cos => self.sine(x, 1),
            MathFn::Tan => {
                let (sine, cosine) = (self.sine(x, 0), self.sine(x, 1));
                self.b.binary(Op::FDiv, sine, cosine)
            }
            MathFn::Tanh => self.hyperbolic_tangent(x),
            MathFn::Pow => self.power(x, args[1]),
            _ => return None,
        })
    }

    /// What `afn` allows: one rounded product in the place of an exact one. None if there is no quicker way.
    pub(super) fn approximate(&mut self, function: MathFn, x: Value) -> Option<Value> {
        Some(match function {
            MathFn::Exp | MathFn::Exp10 => {
                let power = self.fmul_constant(x, if function == MathFn::Exp { LOG2_E } else { LOG2_10 });
                self.binary_exponential(power)
            }
            MathFn::Log | MathFn::Log10 => {
                let binary = self.logarithm(x, 1.0);
                self.fmul_constant(binary, if function == MathFn::Log { LN_2 } else { LOG10_2 })
            }
            _ => return None,
        })
    }

    /// The approximations neither take nor give subnormal numbers, so operands are scaled unless those are flushed.
    fn flushes_subnormals(&self) -> bool {
        self.subtarget.float_mode.f32_denormals == DenormalMode::Fixed(0)
    }

    fn binary_exponential(&mut self, x: Value) -> Value {
        if self.flushes_subnormals() {
            return self.intrinsic("exp2", Type::F32, &[x]);
        }
        let (is_small, zero) = (self.fcmp_constant(x, FloatCond::LT, -126.0), self.f32_constant(0.0));
        let excess = self.select_constant(is_small, 64.0, zero);
        let raised = self.b.binary(Op::FAdd, x, excess);
        let power = self.intrinsic("exp2", Type::F32, &[raised]);
        self.ldexp_if(is_small, power, -64)
    }

    pub(super) fn reciprocal_root(&mut self, x: Value) -> Value {
        if self.flushes_subnormals() {
            return self.intrinsic("rsq", Type::F32, &[x]);
        }
        let is_subnormal = self.fcmp_constant(x, FloatCond::LT, f32::MIN_POSITIVE.into());
        let scaled = self.ldexp_if(is_subnormal, x, 24);
        let root = self.intrinsic("rsq", Type::F32, &[scaled]);
        self.ldexp_if(is_subnormal, root, 12)
    }

    pub(super) fn f32_constant(&mut self, value: f64) -> Value {
        self.b.float(Type::F32, value)
    }

    /// `x * factor` as a rounded product and what that lacks.
    fn exact_product(&mut self, x: Value, factor: f64) -> (Value, Value) {
        let (high, low) = (self.f32_constant(factor), self.f32_constant(factor - f64::from(factor as f32)));
        let product = self.b.binary(Op::FMul, x, high);
        let negated = self.b.unary(Op::FNeg, product);
        let error = self.fma(x, high, negated);
        (product, self.fma(x, low, error))
    }

    /// Two to the power `x * factor`.
    fn exponential(&mut self, x: Value, factor: f64) -> Value {
        let (power, rest) = self.exact_product(x, factor);
        self.power_of_two(power, rest)
    }

    /// The whole part of the power is applied last, so that subnormal results are right too.
    fn power_of_two(&mut self, power: Value, rest: Value) -> Value {
        let whole = self.b.unary(Op::Math(MathFn::Rint), power);
        let fraction = self.b.binary(Op::FSub, power, whole);
        let fraction = self.b.binary(Op::FAdd, fraction, rest);
        let (near_one, whole) =
            (self.intrinsic("exp2", Type::F32, &[fraction]), self.b.op(Op::FloatToSigned, Type::I32, &[whole]));
        let result = self.b.binary(Op::Math(MathFn::Ldexp), near_one, whole);
        let (overflows, vanishes) =
            (self.fcmp_constant(power, FloatCond::GT, MAX_POWER), self.fcmp_constant(power, FloatCond::LT, -MAX_POWER));
        let result = self.select_constant(overflows, f64::INFINITY, result);
        self.select_constant(vanishes, 0.0, result)
    }

    /// The binary logarithm times `factor`.
    fn logarithm(&mut self, x: Value, factor: f64) -> Value {
        let is_subnormal = self.fcmp_constant(x, FloatCond::LT, f32::MIN_POSITIVE.into());
        let (scaled, zero) = (self.ldexp_if(is_subnormal, x, 32), self.f32_constant(0.0));
        let (raised, excess) =
            (self.intrinsic("log", Type::F32, &[scaled]), self.select_constant(is_subnormal, 32.0, zero));
        let binary = self.b.binary(Op::FSub, raised, excess);
        if factor == 1.0 {
            return binary;
        }
        let ((product, rest), magnitude) = (self.exact_product(binary, factor), self.b.unary(Op::FAbs, binary));
        let (sum, is_finite) =
            (self.b.binary(Op::FAdd, product, rest), self.fcmp_constant(magnitude, FloatCond::LT, f64::INFINITY));
        self.b.select(is_finite, sum, binary)
    }

    /// The sine of `x` plus some right angles. The whole right angles of `x` are taken off in `f64`.
    fn sine(&mut self, x: Value, quadrant_offset: i64) -> Value {
        let wide = self.b.op(Op::FloatToFloat, Type::F64, &[x]);
        let turns = self.fmul_constant(wide, FRAC_2_PI);
        let turns = self.b.unary(Op::Math(MathFn::Rint), turns);
        let rest = [FRAC_PI_2, FRAC_PI_2_REST].into_iter().fold(wide, |rest, part| {
            let part = self.b.float(Type::F64, part);
            self.fnma(rest, turns, part)
        });
        let rest = self.b.op(Op::FloatToFloat, Type::F32, &[rest]);
        let square = self.b.binary(Op::FMul, rest, rest);
        let odd_terms = self.polynomial(square, &[1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
        let sine = self.b.binary(Op::FMul, odd_terms, rest);
        let cosine = self.polynomial(square, &[-1.0 / 3_628_800.0, 1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);

        // Beside 1.5 * 2^52, the lowest bits of an `f64` are those of the integer.
        let magic = self.b.float(Type::F64, 1.5 * 2f64.powi(52));
        let b = &mut *self.b;
        let biased = b.binary(Op::FAdd, turns, magic);
        let bits = b.as_int(biased);
        let low = b.low(bits);
        let quadrant = b.imm(Op::Add, low, quadrant_offset);
        let [is_odd, is_negative] = [1, 2].map(|bit| {
            let masked = b.imm(Op::And, quadrant, bit);
            b.cmp_imm(Cond::Ne, masked, 0)
        });
        let selected = b.select(is_odd, cosine, sine);
        let negated = b.unary(Op::FNeg, selected);
        b.select(is_negative, negated, selected)
    }

    /// The highest power comes first.
    pub(super) fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let highest = self.f32_constant(coefficients[0]);
        coefficients[1..].iter().fold(highest, |sum, &coefficient| {
            let coefficient = self.f32_constant(coefficient);
            self.fma(sum, x, coefficient)
        })
    }

    /// Its error grows with the size of the result's exponent.
    fn power(&mut self, x: Value, y: Value) -> Value {
        let base = self.b.unary(Op::FAbs, x);
        let logarithm = self.logarithm(base, 1.0);
        let power = self.b.binary(Op::FMul, y, logarithm);
        let negated = self.b.unary(Op::FNeg, power);
        let rest = self.fma(y, logarithm, negated);
        let magnitude = self.power_of_two(power, rest);
        let is_one = self.fcmp_constant(base, FloatCond::EQ, 1.0);
        let magnitude = self.select_constant(is_one, 1.0, magnitude);

        let half = self.fmul_constant(y, 0.5);
        let [is_whole, is_even] = [y, half].map(|value| {
            let whole = self.b.unary(Op::Math(MathFn::Trunc), value);
            self.b.fcmp(FloatCond::EQ, whole, value)
        });
        let (is_negative, is_finite) =
            (self.fcmp_constant(x, FloatCond::LT, 0.0), self.fcmp_constant(base, FloatCond::LT, f64::INFINITY));
        let b = &mut *self.b;
        let (is_uneven, is_fraction, signed) = (b.not(is_even), b.not(is_whole), b.binary(Op::CopySign, magnitude, x));
        let (is_odd, has_no_root) = (b.binary(Op::And, is_whole, is_uneven), b.binary(Op::And, is_negative, is_finite));
        let (result, is_undefined) = (b.select(is_odd, signed, magnitude), b.binary(Op::And, has_no_root, is_fraction));
        let (result, is_zeroth) =
            (self.select_constant(is_undefined, f64::NAN, result), self.fcmp_constant(y, FloatCond::EQ, 0.0));
        self.select_constant(is_zeroth, 1.0, result)
    }
}
