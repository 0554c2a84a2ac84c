//! Products, and the arithmetic of 64 bits that addresses are made of.
//!
//! On gfx1100, a multiplication of whole dwords takes as long as four additions. CDNA does it at the full rate.

use super::Selector;
use crate::lir::{Op, Type, Value};
use crate::mir::{Opcode, Operand};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::RegFile;

use Operand::Imm;

struct Factors {
    is_signed: bool,
    first: Value,
    second: Factor,
}

enum Factor {
    Value(Value),
    Constant(i64),
}

impl Selector<'_> {
    /// The faster multiplications of 24 bits, without and with an addend, if the operands fit.
    pub(super) fn narrow_multiply(&self, factors: &[Value]) -> Option<[Opcode; 2]> {
        let bits = self.cx.legal.bits(factors[0]).common(self.cx.legal.bits(factors[1]));
        if bits.unsigned_width(Type::I32) <= 24 {
            Some([V_MUL_U32_U24_e64, V_MAD_U32_U24_e64])
        } else if bits.signed_width(Type::I32) <= 24 {
            Some([V_MUL_I32_I24_e64, V_MAD_I32_I24_e64])
        } else {
            None
        }
    }

    /// Returns whether it replaced a slow product by a constant with one or two shifts and additions.
    pub(super) fn multiply_by_shifts(&mut self, node: Value, result: Operand) -> bool {
        let args = self.cx.legal.args(node);
        if !self.avoids_multiplies() {
            return false;
        }
        let Some(factor @ 3..) = self.constant(args[1]) else { return false };
        let (zeros, odd) = (i64::from(factor.trailing_zeros()), factor >> factor.trailing_zeros());
        let is_sum = (odd - 1).count_ones() == 1;
        if self.narrow_multiply(args).is_some() || !(is_sum || (factor + 1).count_ones() == 1) {
            return false;
        }
        let value = self.operand(args[0]);
        if !is_sum {
            let raised = self.valu(V_LSHLREV_B32_e64, &[Imm((factor + 1).ilog2().into()), value]);
            self.emit_valu(V_SUB_U32_e64, result, &[raised, value]);
            return true;
        }
        let lower = if zeros == 0 { value } else { self.valu(V_LSHLREV_B32_e64, &[Imm(zeros), value]) };
        self.emit_valu(V_LSHL_ADD_U32_e64, result, &[value, Imm(factor.ilog2().into()), lower]);
        true
    }

    fn avoids_multiplies(&self) -> bool {
        self.subtarget.has_slow_multiply() && !self.cx.func.attributes.optimize_size
    }

    pub(super) fn wide(&mut self, node: Value, result: Operand) {
        let (op, args, is_vector) = (self.cx.legal.op(node), self.cx.legal.args(node), self.is_vector(result));
        let halves = match op {
            Op::ZExt => [self.operand(args[0]), Imm(0)],
            Op::SExt => {
                let low = self.operand(args[0]);
                let high = match is_vector {
                    true => self.valu(V_ASHRREV_I32_e64, &[Imm(31), low]),
                    false => self.salu(S_ASHR_I32, &[low, Imm(31)]),
                };
                [low, high]
            }
            Op::SMulWide | Op::UMulWide if is_vector && self.multiply_add(result, node, None) => return,
            Op::SMulWide | Op::UMulWide => {
                let (factors, high) =
                    (self.all_dwords(args), if op == Op::SMulWide { S_MUL_HI_I32 } else { S_MUL_HI_U32 });
                [S_MUL_I32, high].map(|opcode| self.salu(opcode, &factors))
            }
            Op::Add if is_vector && self.subtarget.has_lshl_add_u64() && self.shift_add(result, args) => return,
            Op::Add if is_vector && self.fold_product(result, args[0], args[1]) => return,
            Op::Add if is_vector && self.fold_product(result, args[1], args[0]) => return,
            Op::Add | Op::Sub => {
                let (x, y) = (self.halves(args[0]), self.halves(args[1]));
                if is_vector { self.vector_sum(op == Op::Add, x, y) } else { self.scalar_sum(op == Op::Add, x, y) }
            }
            _ => return self.no_instruction(node),
        };
        self.reg_sequence(result, &halves);
    }

    pub(super) fn scalar_sum(&mut self, adds: bool, x: [Operand; 2], y: [Operand; 2]) -> [Operand; 2] {
        let low = self.salu(if adds { S_ADD_U32 } else { S_SUB_U32 }, &[x[0], y[0]]);
        self.mark_scc_live();
        [low, self.salu(if adds { S_ADDC_U32 } else { S_SUBB_U32 }, &[x[1], y[1]])]
    }

    fn vector_sum(&mut self, adds: bool, x: [Operand; 2], y: [Operand; 2]) -> [Operand; 2] {
        let (low, carry) = (self.new_def(RegFile::Vector, 1), self.new_lane_mask());
        self.emit_vop3(
            if adds { V_ADD_CO_U32_e64 } else { V_SUB_CO_U32_e64 },
            &[low, carry],
            &[x[0].into(), y[0].into()],
        );
        [low.as_read(), self.valu(if adds { V_ADDC_U32_e64 } else { V_SUBB_U32_e64 }, &[x[1], y[1], carry.as_read()])]
    }

    /// Adds with `v_lshl_add_u64`, which can shift one operand by up to 4. Returns false, and leaves the sum to a
    /// multiply-add, if that also saves extending or multiplying an operand.
    fn shift_add(&mut self, result: Operand, args: &[Value]) -> bool {
        let (mut shifted, mut count, mut addend) = (args[0], 0, args[1]);
        for (term, other) in [(args[0], args[1]), (args[1], args[0])] {
            if !self.is_scalar(term) && self.factors(term).is_some() {
                return false;
            }
            if let Some((Op::Shl, &[value, by])) = self.definition(term)
                && let Some(by @ 0..=4) = self.constant(by)
            {
                (shifted, count, addend) = (value, by, other);
            }
        }
        let sources = [self.operand(shifted), Imm(count), self.operand(addend)];
        self.emit_valu(V_LSHL_ADD_U64_e64, result, &sources);
        true
    }

    /// A uniform product is left to the scalar unit.
    fn fold_product(&mut self, result: Operand, product: Value, addend: Value) -> bool {
        !self.is_scalar(product) && !self.is_quicker_apart(product) && self.multiply_add(result, product, Some(addend))
    }

    /// An extended index takes one addition for each half of each address, once it is made. That beats a slow
    /// multiply-add if the index is not scaled, or if several addresses share the scaling.
    fn is_quicker_apart(&self, index: Value) -> bool {
        self.avoids_multiplies()
            && match self.factors(index) {
                Some(Factors { second: Factor::Constant(scale), .. }) => scale == 1 || self.cx.use_count(index) > 1,
                _ => self.cx.use_count(index) > 1,
            }
    }

    /// Sees a 64-bit value as the product of two dwords, as a scaled index is.
    fn factors(&self, product: Value) -> Option<Factors> {
        let scaled = |is_signed, first, power: i64| Factors { is_signed, first, second: Factor::Constant(1 << power) };
        Some(match self.definition(product)? {
            (op @ (Op::SMulWide | Op::UMulWide), &[first, second]) => {
                Factors { is_signed: op == Op::SMulWide, first, second: Factor::Value(second) }
            }
            (Op::SExt, &[first]) => scaled(true, first, 0),
            (Op::Shl, &[extended, count]) => match (self.definition(extended)?, self.constant(count)?) {
                ((op @ (Op::SExt | Op::ZExt), &[first]), count @ 0..31) => scaled(op == Op::SExt, first, count),
                _ => return None,
            },
            // How clang extends and scales the low half of a `size_t`.
            (op @ (Op::AShr | Op::LShr), &[raised, count]) => match (self.definition(raised)?, self.constant(count)?) {
                ((Op::Pair, &[zero, first]), count @ 2..=32) if self.constant(zero) == Some(0) => {
                    scaled(op == Op::AShr, first, 32 - count)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// If `product` is one of two dwords, computes it with `addend` in one instruction.
    fn multiply_add(&mut self, result: Operand, product: Value, addend: Option<Value>) -> bool {
        let Some(Factors { is_signed, first, second }) = self.factors(product) else { return false };
        let second = match second {
            Factor::Value(value) => self.operand(value),
            Factor::Constant(constant) => Imm(constant),
        };
        let sources = [self.operand(first), second, addend.map_or(Imm(0), |addend| self.operand(addend))];
        self.emit_valu(if is_signed { V_MAD_I64_I32_gfx11_e64 } else { V_MAD_U64_U32_gfx11_e64 }, result, &sources);
        true
    }
}
