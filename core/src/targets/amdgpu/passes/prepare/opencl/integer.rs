//! The functions on integers, and the conversions.

use super::Lowering;
use crate::lir::{Extension, MathFn, Op, Type, Value};

#[derive(Clone, Copy)]
pub(super) struct IntType {
    pub bits: u32,
    pub is_signed: bool,
}

impl IntType {
    fn min(self) -> i128 {
        if self.is_signed { -1 << (self.bits - 1) } else { 0 }
    }

    fn max(self) -> i128 {
        (1 << (self.bits - u32::from(self.is_signed))) - 1
    }

    pub fn extension(self) -> Extension {
        if self.is_signed { Extension::Sign } else { Extension::Zero }
    }
}

impl Lowering<'_, '_> {
    /// Narrow integers have been extended to words.
    pub(super) fn integer_function(&mut self, name: &str, kind: IntType, args: &[Value]) -> Option<Value> {
        let IntType { bits, is_signed } = kind;
        let (ty, b) = (self.b.ty(args[0]), &mut *self.b);
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let (min, max) = (by_sign(Op::SMin, Op::UMin), by_sign(Op::SMax, Op::UMax));
        Some(match (name, args) {
            ("min", &[x, y]) => b.binary(min, x, y),
            ("max", &[x, y]) => b.binary(max, x, y),
            ("clamp", &[x, low, high]) => {
                let raised = b.binary(max, x, low);
                b.binary(min, raised, high)
            }
            ("abs", &[x]) if is_signed => b.unary(Op::Abs, x),
            ("abs", &[x]) => x,
            ("abs_diff", &[x, y]) => {
                let (larger, smaller) = (b.binary(max, x, y), b.binary(min, x, y));
                b.binary(Op::Sub, larger, smaller)
            }
            ("hadd" | "rhadd", &[x, y]) => {
                // The bits that differ count half, and the others in full. No sum can overflow.
                let (common, different) =
                    (b.binary(if name == "hadd" { Op::And } else { Op::Or }, x, y), b.binary(Op::Xor, x, y));
                let half = b.imm(by_sign(Op::AShr, Op::LShr), different, 1);
                b.binary(if name == "hadd" { Op::Add } else { Op::Sub }, common, half)
            }
            ("add_sat" | "sub_sat", &[x, y]) if bits < 32 => {
                let exact = b.binary(if name == "add_sat" { Op::Add } else { Op::Sub }, x, y);
                self.saturate(exact, IntType { bits: 32, is_signed: true }, kind)
            }
            _ if bits < 32 => return None,
            ("add_sat", &[x, y]) => b.binary(by_sign(Op::SAddSat, Op::UAddSat), x, y),
            ("sub_sat", &[x, y]) => b.binary(by_sign(Op::SSubSat, Op::USubSat), x, y),
            ("mul_hi", &[x, y]) => b.binary(by_sign(Op::SMulHigh, Op::UMulHigh), x, y),
            ("mul24", &[x, y]) => b.binary(Op::Mul, x, y),
            ("mad24", &[x, y, z]) => {
                let product = b.binary(Op::Mul, x, y);
                b.binary(Op::Add, product, z)
            }
            ("rotate", &[x, count]) => {
                let count = b.zext(count, Type::I32);
                b.binary(Op::RotL, x, count)
            }
            ("clz" | "ctz" | "popcount", &[x]) => {
                let op = match name {
                    "clz" => Op::LeadingZeros,
                    "ctz" => Op::TrailingZeros,
                    _ => Op::CountOnes,
                };
                let count = b.op(op, Type::I32, &[x]);
                b.zext(count, ty)
            }
            _ => return None,
        })
    }

    fn saturate(&mut self, mut value: Value, from: IntType, to: IntType) -> Value {
        if to.min() > from.min() {
            value = self.b.imm(Op::SMax, value, to.min() as i64);
        }
        if to.max() < from.max() {
            value = self.b.imm(if from.is_signed { Op::SMin } else { Op::UMin }, value, to.max() as i64);
        }
        value
    }

    /// `target` is what follows `convert_`, such as `uchar4_sat_rte`. The result has `bits` bits, in a register of
    /// type `ty`.
    pub(super) fn convert(
        &mut self,
        target: &str,
        mut value: Value,
        from: IntType,
        ty: Type,
        bits: u32,
    ) -> Option<Value> {
        let (name, modes) = target.split_at(target.find('_').unwrap_or(target.len()));
        let (saturates, rounding) = modes.strip_prefix("_sat").map_or((false, modes), |rounding| (true, rounding));
        let to = IntType { bits, is_signed: !name.starts_with('u') };
        let round = match rounding {
            "" | "_rtz" => None,
            "_rte" => Some(MathFn::Rint),
            "_rtn" => Some(MathFn::Floor),
            "_rtp" => Some(MathFn::Ceil),
            _ => return None,
        };
        Some(match (self.b.ty(value).is_float(), ty.is_float()) {
            _ if name.starts_with("half") => return None,
            // The instructions round to the nearest float.
            (_, true) if !matches!(modes, "" | "_rte") => return None,
            (true, true) if self.b.ty(value) == ty => value,
            (true, true) => self.b.op(Op::FloatToFloat, ty, &[value]),
            (false, true) => {
                self.b.op(if from.is_signed { Op::SignedToFloat } else { Op::UnsignedToFloat }, ty, &[value])
            }
            (false, false) => {
                let held = if saturates { self.saturate(value, from, to) } else { value };
                self.b.resize(held, ty, from.extension())
            }
            // Only the conversion to a word saturates by itself.
            (true, false) if saturates && bits > 32 => return None,
            (true, false) => {
                if let Some(round) = round {
                    value = self.b.unary(Op::Math(round), value);
                }
                let word = self.b.op(if to.is_signed { Op::FloatToSigned } else { Op::FloatToUnsigned }, ty, &[value]);
                if saturates { self.saturate(word, IntType { bits: 32, ..to }, to) } else { word }
            }
        })
    }
}
