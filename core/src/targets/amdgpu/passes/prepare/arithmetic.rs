//! Division, remainder and square root, from the reciprocals that the GPU approximates.

use smallvec::smallvec;

use super::Lowering;
use crate::lir::{Cond, Flags, FloatCond, MathFn, Op, Type, Value, Values};
use crate::targets::amdgpu::subtarget::DenormalMode;

impl Lowering<'_, '_> {
    /// None for a node that the selector takes as it is.
    pub(super) fn expand(&mut self, node: Value) -> Option<Value> {
        let (op, ty) = (self.b.func.op(node), self.b.ty(node));
        let args = Values::from_slice(self.b.func.args(node));
        let flags = self.b.func[node].flags;
        let may_approximate = flags.contains(Flags::APPROXIMATE_FUNCTION);
        Some(match (op, ty) {
            (Op::UDiv | Op::URem, _) => self.divide(args[0], args[1])[usize::from(op == Op::URem)],
            (Op::SDiv | Op::SRem, _) => self.divide_signed(args[0], args[1], op == Op::SRem),
            (Op::FDiv, Type::F32) if flags.contains(Flags::APPROXIMATE) => {
                let reciprocal = self.intrinsic("rcp", ty, &args[1..]);
                let is_one = args[0] == self.b.float(ty, 1.0);
                if is_one { reciprocal } else { self.b.flagged(Op::FMul, [args[0], reciprocal], flags) }
            }
            (Op::Sqrt, Type::F32) if may_approximate => self.intrinsic("sqrt", ty, &args),
            (Op::Math(function), Type::F32)
                if may_approximate && let Some(value) = self.approximate(function, args[0]) =>
            {
                value
            }
            (Op::FRem, _) => self.remainder_of_floats(args[0], args[1]),
            (Op::Sqrt, _) => self.square_root(args[0]),
            (Op::Math(function), Type::F32) => self.math(function, &args)?,
            _ => return None,
        })
    }

    /// The quotient and the remainder. A step of Newton's method for each dword brings the estimate of `2^width / y`
    /// so near that the quotient is at most 2 too small.
    fn divide(&mut self, x: Value, y: Value) -> [Value; 2] {
        let ty = self.b.ty(x);
        let divisor = self.b.op(Op::UnsignedToFloat, Type::F32, &[y]);
        let reciprocal = self.intrinsic("rcp-iflag", Type::F32, &[divisor]);
        // A little less than `2^width`, so that the estimate is never too large.
        let scaled = self
            .fmul_constant(reciprocal, f32::from_bits(if ty == Type::I32 { 0x4f7f_fffe } else { 0x5f7f_fffc }).into());
        let b = &mut *self.b;
        let (mut inverse, negated) = (b.op(Op::FloatToUnsigned, ty, &[scaled]), b.subtract_from(0, y));
        for _ in 0..ty.bits() / 32 {
            let error = b.binary(Op::Mul, negated, inverse);
            let correction = b.binary(Op::UMulHigh, inverse, error);
            inverse = b.binary(Op::Add, inverse, correction);
        }
        let mut quotient = b.binary(Op::UMulHigh, x, inverse);
        let multiple = b.binary(Op::Mul, quotient, y);
        let mut rest = b.binary(Op::Sub, x, multiple);
        for _ in 0..2 {
            let (fits_again, more, less) =
                (b.cmp(Cond::Uge, rest, y), b.imm(Op::Add, quotient, 1), b.binary(Op::Sub, rest, y));
            (quotient, rest) = (b.select(fits_again, more, quotient), b.binary(Op::UMin, rest, less));
        }
        [quotient, rest]
    }

    fn divide_signed(&mut self, x: Value, y: Value, wants_remainder: bool) -> Value {
        let magnitudes = [x, y].map(|value| self.b.unary(Op::Abs, value));
        let magnitude = self.divide(magnitudes[0], magnitudes[1])[usize::from(wants_remainder)];
        let b = &mut *self.b;
        let signed_like = if wants_remainder { x } else { b.binary(Op::Xor, x, y) };
        let sign = b.sign_mask(signed_like);
        let flipped = b.binary(Op::Xor, magnitude, sign);
        b.binary(Op::Sub, flipped, sign)
    }

    pub(super) fn fmul_constant(&mut self, x: Value, factor: f64) -> Value {
        let factor = self.b.float(self.b.ty(x), factor);
        self.b.binary(Op::FMul, x, factor)
    }

    pub(super) fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.b.op(Op::Fma, self.b.ty(a), &[a, b, c])
    }

    /// `c - a * b`, rounded once.
    pub(super) fn fnma(&mut self, c: Value, a: Value, b: Value) -> Value {
        let negated = self.b.unary(Op::FNeg, a);
        self.fma(negated, b, c)
    }

    pub(super) fn fcmp_constant(&mut self, x: Value, cond: FloatCond, limit: f64) -> Value {
        let limit = self.b.float(self.b.ty(x), limit);
        self.b.fcmp(cond, x, limit)
    }

    /// `x`, or if the condition holds `x` times two to a power.
    pub(super) fn ldexp_if(&mut self, condition: Value, x: Value, power: i64) -> Value {
        let zero = self.b.word(0);
        let power = self.b.select_imm(condition, power, zero);
        self.b.binary(Op::Math(MathFn::Ldexp), x, power)
    }

    pub(super) fn select_constant(&mut self, condition: Value, constant: f64, otherwise: Value) -> Value {
        let constant = self.b.float(self.b.ty(otherwise), constant);
        self.b.select(condition, constant, otherwise)
    }

    /// Correctly rounded. A small operand is scaled up first, as the approximations do not take subnormal numbers.
    fn square_root(&mut self, x: Value) -> Value {
        let (is_single, ty) = (self.b.ty(x) == Type::F32, self.b.ty(x));
        let (limit, power) = match self.subtarget.float_mode.f32_denormals {
            _ if !is_single => (-767, 256),
            DenormalMode::KEEP => (-96, 32),
            // The residues that decide the rounding must be normal numbers too.
            _ => (-64, 64),
        };
        let is_small = self.fcmp_constant(x, FloatCond::LT, 2f64.powi(limit));
        let scaled = self.ldexp_if(is_small, x, power);
        let root = if is_single { self.nearest_root(scaled) } else { self.refined_root(scaled) };
        let root = self.ldexp_if(is_small, root, -power / 2);
        let (is_zero, is_infinite) =
            (self.fcmp_constant(x, FloatCond::EQ, 0.0), self.fcmp_constant(x, FloatCond::EQ, f64::INFINITY));
        let is_own_root = self.b.binary(Op::Or, is_zero, is_infinite);
        self.b.op(Op::Select, ty, &[is_own_root, x, root])
    }

    /// The approximation is at most one float off, and the signs of two residues say which way.
    fn nearest_root(&mut self, x: Value) -> Value {
        let estimate = self.intrinsic("sqrt", Type::F32, &[x]);
        let bits = self.b.as_int(estimate);
        [(-1, FloatCond::LE), (1, FloatCond::GT)].into_iter().fold(estimate, |best, (step, cond)| {
            let neighbour = self.b.imm(Op::Add, bits, step);
            let neighbour = self.b.bitcast(neighbour, Type::F32);
            let residue = self.fnma(x, neighbour, estimate);
            let is_nearer = self.fcmp_constant(residue, cond, 0.0);
            self.b.select(is_nearer, neighbour, best)
        })
    }

    /// Goldschmidt's iteration, then two corrections by the residue.
    fn refined_root(&mut self, x: Value) -> Value {
        let inverse = self.intrinsic("rsq", Type::F64, &[x]);
        let (root, half_inverse, half) =
            (self.b.binary(Op::FMul, x, inverse), self.fmul_constant(inverse, 0.5), self.b.float(Type::F64, 0.5));
        let error = self.fnma(half, half_inverse, root);
        let (root, half_inverse) = (self.fma(root, error, root), self.fma(half_inverse, error, half_inverse));
        (0..2).fold(root, |root, _| {
            let residue = self.fnma(x, root, root);
            self.fma(residue, half_inverse, root)
        })
    }

    /// Exact: each iteration takes off the largest power-of-two multiple of the divisor that fits.
    fn remainder_of_floats(&mut self, x: Value, y: Value) -> Value {
        let [dividend, divisor] = [x, y].map(|value| self.b.unary(Op::FAbs, value));
        let (is_finite, is_positive) = (
            self.fcmp_constant(dividend, FloatCond::LT, f64::INFINITY),
            self.fcmp_constant(divisor, FloatCond::GT, 0.0),
        );
        let is_defined = self.b.binary(Op::And, is_finite, is_positive);
        let is_undefined = self.b.not(is_defined);
        let start = self.select_constant(is_undefined, f64::NAN, dividend);
        let divisor_exponent = self.intrinsic("frexp.exp", Type::I32, &[divisor]);
        let exponent_of = self.b.func.op(divisor_exponent);
        let rest = self.b.repeat(&[start], &mut |b, state| {
            let (rest, exponent) = (state[0], b.emit(exponent_of, Type::I32, state));
            let power = b.binary(Op::Sub, exponent, divisor_exponent);
            let lower_power = b.imm(Op::Add, power, -1);
            let [larger, smaller] = [power, lower_power].map(|power| b.binary(Op::Math(MathFn::Ldexp), divisor, power));
            let larger_fits = b.fcmp(FloatCond::LE, larger, rest);
            let multiple = b.select(larger_fits, larger, smaller);
            let (fits, reduced) = (b.fcmp(FloatCond::GE, rest, divisor), b.binary(Op::FSub, rest, multiple));
            let rest = b.select(fits, reduced, rest);
            (smallvec![rest], b.fcmp(FloatCond::GE, rest, divisor))
        });
        self.b.binary(Op::CopySign, rest[0], x)
    }
}
