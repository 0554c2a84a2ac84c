//! Fixed-point multiplication and division, computed exactly at twice the width and then cut or saturated.

use super::types::Lane;
use super::{Legalizer, Lowered};
use crate::ir::{self, Intrinsic};
use crate::lir::builder::Builder;
use crate::lir::wide::Int;
use crate::lir::{Cond, Extension, Op};

impl Legalizer<'_> {
    /// `lanes` are the two operands and the scale. An inexact result is rounded down, as llc rounds it.
    pub fn fixed_point(&mut self, intrinsic: Intrinsic, lanes: &[Lane<'_>], to: ir::Type) -> Lowered {
        use Intrinsic::*;
        let is_signed = matches!(intrinsic, SMulFix | SMulFixSat | SDivFix | SDivFixSat);
        let extension = if is_signed { Extension::Sign } else { Extension::Zero };
        let (x, y) = (self.int_of(lanes[0]), self.int_of(lanes[1]));
        let bits = x.bits;
        let scale = self.b.func.constant(lanes[2].parts[0]).map_or(u32::MAX, |scale| scale as u32);
        if scale > bits - u32::from(is_signed) {
            return self
                .unsupported(format_args!("`llvm.{}` with more fraction bits than its type has", intrinsic.name()));
        }
        self.check_multipliable(2 * bits)?;

        let b = &mut self.b;
        let (x, y) = (x.resized(b, 2 * bits, extension), y.resized(b, 2 * bits, extension));
        let mut exact = if matches!(intrinsic, SMulFix | UMulFix | SMulFixSat | UMulFixSat) {
            x.binary(b, Op::Mul, &y).shift_imm(b, if is_signed { Op::AShr } else { Op::LShr }, scale)
        } else {
            let dividend = x.shift_imm(b, Op::Shl, scale);
            if is_signed { floor_divide(b, &dividend, &y) } else { dividend.binary(b, Op::UDiv, &y) }
        };
        if matches!(intrinsic, SMulFixSat | SDivFixSat) {
            let least = Int::signed_min(b, bits).resized(b, 2 * bits, Extension::Sign);
            let greatest = least.imm(b, Op::Xor, -1);
            exact = exact.binary(b, Op::SMax, &least).binary(b, Op::SMin, &greatest);
        } else if matches!(intrinsic, UMulFixSat | UDivFixSat) {
            let greatest = Int::constant(b, bits, -1).resized(b, 2 * bits, Extension::Zero);
            exact = exact.binary(b, Op::UMin, &greatest);
        }
        Ok(self.parts_from(&exact, self.scalar(to)))
    }
}

/// Signed division rounds towards zero, which is one too many for a negative quotient that is inexact.
fn floor_divide(b: &mut Builder<'_>, dividend: &Int, divisor: &Int) -> Int {
    let quotient = dividend.binary(b, Op::SDiv, divisor);
    let is_inexact = quotient.binary(b, Op::Mul, divisor).compare(b, Cond::Ne, dividend);
    let is_negative = dividend.binary(b, Op::Xor, divisor).is_negative(b);
    let is_too_high = b.binary(Op::And, is_inexact, is_negative);
    quotient.imm(b, Op::Add, -1).select(b, is_too_high, &quotient)
}
