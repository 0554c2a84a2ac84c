//! The math, common and geometric functions on floats.

use super::{Argument, Lowering};
use crate::lir::{Flags, FloatCond, MathFn, Op, Type, Value, Values};

fn float_operation(name: &str) -> Option<(Op, usize)> {
    use MathFn::*;
    #[rustfmt::skip]
    const UNARY: [(&str, MathFn); 15] = [
        ("floor", Floor), ("ceil", Ceil), ("trunc", Trunc), ("rint", Rint), ("round", Round), ("exp", Exp),
        ("exp2", Exp2), ("exp10", Exp10), ("log", Log), ("log2", Log2), ("log10", Log10), ("sin", Sin), ("cos", Cos),
        ("tan", Tan), ("tanh", Tanh),
    ];
    Some(match name {
        "sqrt" => (Op::Sqrt, 1),
        "fabs" => (Op::FAbs, 1),
        "fmin" | "min" => (Op::FMin, 2),
        "fmax" | "max" => (Op::FMax, 2),
        "copysign" => (Op::CopySign, 2),
        "fmod" => (Op::FRem, 2),
        "pow" | "powr" => (Op::Math(Pow), 2),
        "fma" | "mad" => (Op::Fma, 3),
        _ => (Op::Math(UNARY.iter().find(|(own, _)| *own == name)?.1), 1),
    })
}

impl Lowering<'_, '_> {
    pub(super) fn float_function(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let ty = self.b.ty(args[0]);
        let fast = name.strip_prefix("native_").or(name.strip_prefix("half_"));
        let hardware = [("sqrt", "sqrt"), ("rsqrt", "rsq"), ("recip", "rcp"), ("exp2", "exp2"), ("log2", "log")];
        if let Some((_, instruction)) =
            hardware.iter().find(|(own, _)| fast == Some(own) && ty == Type::F32 && args.len() == 1)
        {
            return Some(self.intrinsic(instruction, ty, args));
        }
        match (name, ty, args) {
            ("rsqrt", Type::F32, &[x]) => return Some(self.reciprocal_root(x)),
            ("erf", Type::F32, &[x]) => return Some(self.error_function(x)),
            ("log1p", Type::F32, &[x]) => return Some(self.logarithm_of_successor(x)),
            ("expm1", Type::F32, &[x]) => return Some(self.exponential_less_one(x)),
            _ => {}
        }
        let b = &mut *self.b;
        let (zero, one) = (b.float(ty, 0.0), b.float(ty, 1.0));
        Some(match (fast.unwrap_or(name), args) {
            ("rsqrt", &[x]) => {
                let root = b.unary(Op::Sqrt, x);
                b.binary(Op::FDiv, one, root)
            }
            ("divide", &[x, y]) => b.flagged(Op::FDiv, [x, y], Flags::APPROXIMATE),
            ("clamp", &[x, min, max]) => {
                let raised = b.binary(Op::FMax, x, min);
                b.binary(Op::FMin, raised, max)
            }
            ("mix", &[x, y, weight]) => {
                let distance = b.binary(Op::FSub, y, x);
                b.op(Op::Fma, ty, &[distance, weight, x])
            }
            ("step", &[edge, x]) => {
                let is_below = b.fcmp(FloatCond::LT, x, edge);
                b.select(is_below, zero, one)
            }
            ("smoothstep", &[low, high, x]) => {
                let (reached, whole) = (b.binary(Op::FSub, x, low), b.binary(Op::FSub, high, low));
                let share = b.binary(Op::FDiv, reached, whole);
                let share = self.float_function("clamp", &[share, zero, one])?;
                let (three, less_two) = (self.b.float(ty, 3.0), self.b.float(ty, -2.0));
                let (square, rest) = (self.b.binary(Op::FMul, share, share), self.fma(share, less_two, three));
                self.b.binary(Op::FMul, square, rest)
            }
            ("sign", &[x]) => {
                let (magnitude, is_nan) = (b.unary(Op::FAbs, x), b.fcmp(FloatCond::UNORDERED, x, x));
                let is_nonzero = b.fcmp(FloatCond::GT, magnitude, zero);
                let unit = b.select(is_nonzero, one, zero);
                let signed = b.binary(Op::CopySign, unit, x);
                b.select(is_nan, zero, signed)
            }
            ("degrees" | "radians", &[x]) => {
                let factor = b.float(ty, if name == "degrees" { 1f64.to_degrees() } else { 1f64.to_radians() });
                b.binary(Op::FMul, x, factor)
            }
            (name, &[x]) if fast.is_some() => {
                b.flagged(float_operation(name).filter(|&(_, count)| count == 1)?.0, [x], Flags::APPROXIMATE_FUNCTION)
            }
            (name, _) => b.op(float_operation(name).filter(|&(_, count)| count == args.len())?.0, ty, args),
        })
    }

    /// Whether `x` is in the class of floats that the function tests for.
    pub(super) fn float_test(&mut self, name: &str, x: Value) -> Option<Value> {
        let cond = match name {
            "isnan" => return Some(self.b.fcmp(FloatCond::UNORDERED, x, x)),
            "isinf" => FloatCond::EQ,
            "isfinite" => FloatCond::LT,
            _ => return None,
        };
        let (magnitude, infinity) = (self.b.unary(Op::FAbs, x), self.b.float(self.b.ty(x), f64::INFINITY));
        Some(self.b.fcmp(cond, magnitude, infinity))
    }

    /// The functions that treat a vector as a point.
    pub(super) fn geometric_function(&mut self, name: &str, args: &[Argument]) -> Option<Values> {
        let (x, y) = (&args.first()?.lanes, &args.last()?.lanes);
        let ty = self.b.ty(x[0]);
        if !ty.is_float() || x.len() != y.len() || x.iter().chain(y).any(|&lane| self.b.ty(lane) != ty) {
            return None;
        }
        let single = match (name, args.len()) {
            ("dot", 2) => self.dot(x, y),
            ("length" | "fast_length", 1) => self.length(x),
            ("distance" | "fast_distance", 2) => {
                let difference: Values = x.iter().zip(y).map(|(&x, &y)| self.b.binary(Op::FSub, x, y)).collect();
                self.length(&difference)
            }
            ("fast_normalize", 1) => {
                let square = self.dot(x, x);
                let (scale, zero) = (self.float_function("rsqrt", &[square])?, self.b.float(ty, 0.0));
                let is_zero = self.b.fcmp(FloatCond::EQ, square, zero);
                let scale = self.b.select(is_zero, zero, scale);
                return Some(x.iter().map(|&lane| self.b.binary(Op::FMul, lane, scale)).collect());
            }
            ("cross", 2) if matches!(x.len(), 3 | 4) => {
                let mut lanes = Values::from_elem(self.b.float(ty, 0.0), x.len());
                for (lane, (i, j)) in lanes.iter_mut().zip([(1, 2), (2, 0), (0, 1)]) {
                    let products = [self.b.binary(Op::FMul, x[i], y[j]), self.b.binary(Op::FMul, x[j], y[i])];
                    *lane = self.b.binary(Op::FSub, products[0], products[1]);
                }
                return Some(lanes);
            }
            _ => return None,
        };
        Some(Values::from_slice(&[single]))
    }

    fn dot(&mut self, first: &[Value], second: &[Value]) -> Value {
        let start = self.b.binary(Op::FMul, first[0], second[0]);
        first.iter().zip(second).skip(1).fold(start, |sum, (&a, &b)| self.fma(a, b, sum))
    }

    fn length(&mut self, lanes: &[Value]) -> Value {
        let square = self.dot(lanes, lanes);
        self.b.unary(Op::Sqrt, square)
    }
}
