//! The functions of `f32` that the activations of neural networks need, to a few units in the last place.

use std::f64::consts::LOG2_E;

use super::Lowering;
use crate::lir::{FloatCond, MathFn, Op, Type, Value};

/// `erf(x) / x` by powers of `x * x`, interpolated at Chebyshev's nodes for `x` up to 1.
const ERF_NEAR: [f64; 7] = [
    7.87587505e-5,
    -8.01686428e-4,
    5.18908742e-3,
    -2.6854212e-2,
    0.112835947,
    -0.376126267,
    std::f64::consts::FRAC_2_SQRT_PI,
];
/// `log2(1 - erf(x))` by powers of `x`, interpolated likewise from 1 to 4. Beyond that, `erf(x)` rounds to 1.
const ERF_FAR: [f64; 8] = [
    -1.91479706e-5,
    4.57243471e-4,
    -4.95183632e-3,
    3.26117928e-2,
    -0.149003156,
    -0.922085923,
    -1.62432119,
    -1.10495693e-3,
];

impl Lowering<'_, '_> {
    /// `(1 - t) / (1 + t)` for `t = exp(-2|x|)`. Near zero that difference would cancel, so the series is used there.
    pub(super) fn hyperbolic_tangent(&mut self, x: Value) -> Value {
        let (magnitude, one) = (self.b.unary(Op::FAbs, x), self.f32_constant(1.0));
        let power = self.fmul_constant(magnitude, -2.0 * LOG2_E);
        let decay = self.intrinsic("exp2", Type::F32, &[power]);
        let (above, below) = (self.b.binary(Op::FSub, one, decay), self.b.binary(Op::FAdd, one, decay));
        let inverse = self.intrinsic("rcp", Type::F32, &[below]);
        let (far, square) = (self.b.binary(Op::FMul, above, inverse), self.b.binary(Op::FMul, x, x));
        let series = self.polynomial(square, &[62.0 / 2835.0, -17.0 / 315.0, 2.0 / 15.0, -1.0 / 3.0, 1.0]);
        let (near, is_near) =
            (self.b.binary(Op::FMul, series, magnitude), self.fcmp_constant(magnitude, FloatCond::LT, 0.25));
        let unsigned = self.b.select(is_near, near, far);
        self.b.binary(Op::CopySign, unsigned, x)
    }

    pub(super) fn error_function(&mut self, x: Value) -> Value {
        let (magnitude, square) = (self.b.unary(Op::FAbs, x), self.b.binary(Op::FMul, x, x));
        let ratio = self.polynomial(square, &ERF_NEAR);
        let near = self.b.binary(Op::FMul, ratio, magnitude);
        let power = self.polynomial(magnitude, &ERF_FAR);
        let (rest, one) = (self.intrinsic("exp2", Type::F32, &[power]), self.f32_constant(1.0));
        let far = self.b.binary(Op::FSub, one, rest);
        let [is_far, is_beyond] = [1.0, 4.0].map(|limit| self.fcmp_constant(magnitude, FloatCond::GE, limit));
        let within = self.b.select(is_far, far, near);
        let unsigned = self.b.select(is_beyond, one, within);
        self.b.binary(Op::CopySign, unsigned, x)
    }

    /// `log(1 + x)`. Scaling by `x / (sum - 1)` makes up for the rounding of the sum.
    pub(super) fn logarithm_of_successor(&mut self, x: Value) -> Value {
        let one = self.f32_constant(1.0);
        let sum = self.b.binary(Op::FAdd, x, one);
        let (logarithm, added) = (self.b.unary(Op::Math(MathFn::Log), sum), self.b.binary(Op::FSub, sum, one));
        let inverse = self.intrinsic("rcp", Type::F32, &[added]);
        let ratio = self.b.binary(Op::FMul, x, inverse);
        let scaled = self.b.binary(Op::FMul, logarithm, ratio);
        let (is_tiny, is_large) =
            (self.fcmp_constant(sum, FloatCond::EQ, 1.0), self.fcmp_constant(x, FloatCond::GT, 2.0));
        let result = self.b.select(is_large, logarithm, scaled);
        self.b.select(is_tiny, x, result)
    }

    /// `exp(x) - 1`. Near zero that difference would cancel, so the series is used there.
    pub(super) fn exponential_less_one(&mut self, x: Value) -> Value {
        let (power, one) = (self.b.unary(Op::Math(MathFn::Exp), x), self.f32_constant(1.0));
        let (far, magnitude) = (self.b.binary(Op::FSub, power, one), self.b.unary(Op::FAbs, x));
        let factorials = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
        let ratio = self.polynomial(x, &factorials.map(f64::recip));
        let (near, is_near) = (self.b.binary(Op::FMul, ratio, x), self.fcmp_constant(magnitude, FloatCond::LT, 0.5));
        self.b.select(is_near, near, far)
    }
}
