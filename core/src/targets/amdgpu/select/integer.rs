//! Integer arithmetic, compares and selects.

use super::Selector;
use super::uniformity::RegBank;
use crate::lir::{Cond, Op, Type, Value};
use crate::mir::{Opcode, Operand};
use crate::targets::amdgpu::instructions::is_inline_constant;
use crate::targets::amdgpu::isa::OperandName;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::RegFile;

use Operand::Imm;

/// Two operations in one instruction: the outer, the inner, and the opcode that takes the inner one's operands first.
const FUSED: &[(Op, Op, Opcode)] = &[
    (Op::Add, Op::Shl, V_LSHL_ADD_U32_e64),
    (Op::Add, Op::Add, V_ADD3_U32_e64),
    (Op::Add, Op::Xor, V_XAD_U32_e64),
    (Op::Shl, Op::Add, V_ADD_LSHL_U32_e64),
    (Op::Or, Op::Shl, V_LSHL_OR_B32_e64),
    (Op::Or, Op::And, V_AND_OR_B32_e64),
    (Op::Or, Op::Or, V_OR3_B32_e64),
    (Op::Xor, Op::Xor, V_XOR3_B32_e64),
    (Op::SMin, Op::SMin, V_MIN3_I32_e64),
    (Op::SMax, Op::SMax, V_MAX3_I32_e64),
    (Op::UMin, Op::UMin, V_MIN3_U32_e64),
    (Op::UMax, Op::UMax, V_MAX3_U32_e64),
    (Op::SMin, Op::SMax, V_MAXMIN_I32_e64),
    (Op::SMax, Op::SMin, V_MINMAX_I32_e64),
];

/// The scalar and the vector instruction of an operation on dwords.
fn plain_opcodes(op: Op) -> Option<(Opcode, Opcode)> {
    Some(match op {
        Op::Add => (S_ADD_I32, V_ADD_U32_e64),
        Op::Sub => (S_SUB_I32, V_SUB_U32_e64),
        Op::Mul => (S_MUL_I32, V_MUL_LO_U32_e64),
        Op::And => (S_AND_B32, V_AND_B32_e64),
        Op::Or => (S_OR_B32, V_OR_B32_e64),
        Op::Xor => (S_XOR_B32, V_XOR_B32_e64),
        Op::SMin => (S_MIN_I32, V_MIN_I32_e64),
        Op::SMax => (S_MAX_I32, V_MAX_I32_e64),
        Op::UMin => (S_MIN_U32, V_MIN_U32_e64),
        Op::UMax => (S_MAX_U32, V_MAX_U32_e64),
        Op::SMulHigh => (S_MUL_HI_I32, V_MUL_HI_I32_e64),
        Op::UMulHigh => (S_MUL_HI_U32, V_MUL_HI_U32_e64),
        Op::BitReverse => (S_BREV_B32, V_BFREV_B32_e64),
        _ => return None,
    })
}

/// In the order of [`Cond`].
#[rustfmt::skip]
const COMPARES: [[Opcode; 10]; 3] = [
    [S_CMP_EQ_U32, S_CMP_LG_U32, S_CMP_LT_I32, S_CMP_LE_I32, S_CMP_GT_I32, S_CMP_GE_I32, S_CMP_LT_U32, S_CMP_LE_U32,
     S_CMP_GT_U32, S_CMP_GE_U32],
    [V_CMP_EQ_U32_e64, V_CMP_NE_U32_e64, V_CMP_LT_I32_e64, V_CMP_LE_I32_e64, V_CMP_GT_I32_e64, V_CMP_GE_I32_e64,
     V_CMP_LT_U32_e64, V_CMP_LE_U32_e64, V_CMP_GT_U32_e64, V_CMP_GE_U32_e64],
    [V_CMP_EQ_U64_e64, V_CMP_NE_U64_e64, V_CMP_LT_I64_e64, V_CMP_LE_I64_e64, V_CMP_GT_I64_e64, V_CMP_GE_I64_e64,
     V_CMP_LT_U64_e64, V_CMP_LE_U64_e64, V_CMP_GT_U64_e64, V_CMP_GE_U64_e64],
];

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
    pub(super) fn integer(&mut self, node: Value) {
        let (op, args, result) = (self.cx.legal.op(node), self.cx.legal.args(node), self.result(node));
        let is_scalar = self.uniformity.bank(node) == RegBank::Scalar;
        match (op, self.cx.legal.ty(node)) {
            (Op::Cmp(_), _) if is_scalar => {
                self.compare_scalars(node);
                self.emit_salu(self.subtarget.wave.cselect, &[result], &[Imm(-1), Imm(0)]);
            }
            (Op::Cmp(cond), _) => {
                let (cond, args) = if self.is_scalar(args[1]) {
                    (cond.swapped(), [args[1], args[0]])
                } else {
                    (cond, [args[0], args[1]])
                };
                let sources = args.map(|arg| self.operand(arg));
                self.emit_valu(COMPARES[self.dwords(args[0]) as usize][cond as usize], result, &sources);
            }
            (Op::ZExt | Op::SExt, Type::I32) => {
                self.emit_select(result, args[0], Imm(if op == Op::ZExt { 1 } else { -1 }), Imm(0));
            }
            (Op::Shl | Op::LShr | Op::AShr, _) => {
                if is_scalar || !self.fuse(node, result) {
                    self.shift(node, result);
                }
            }
            (_, Type::I64) => self.wide(node, result),
            (_, Type::I1) => self.mask_operation(node, result),
            _ if is_scalar => self.scalar_operation(node, result),
            _ => {
                if !self.fuse(node, result) {
                    self.vector_operation(node, result);
                }
            }
        }
    }

    fn no_instruction(&mut self, node: Value) {
        self.refuse(format_args!("the operation `{:?}` for AMDGPU", self.cx.legal.op(node)));
    }

    /// `x >> shift & mask` as the operand, the first bit and the width.
    fn bit_field(&self, node: Value) -> Option<(Value, i64, i64)> {
        let (Op::And, Type::I32, &[shifted, mask]) =
            (self.cx.legal.op(node), self.cx.legal.ty(node), self.cx.legal.args(node))
        else {
            return None;
        };
        let (inner, mask) = (self.foldable(shifted, Op::LShr)?, self.constant(mask)?);
        let first = self.constant(inner[1]).filter(|first| (0..32).contains(first))?;
        if mask > 0 && mask & (mask + 1) == 0 { Some((inner[0], first, mask.count_ones().into())) } else { None }
    }

    fn mask_operation(&mut self, node: Value, result: Operand) {
        let wave = self.subtarget.wave;
        let opcode = match self.cx.legal.op(node) {
            Op::And => wave.and,
            Op::Or => wave.or,
            Op::Xor => wave.xor,
            _ => return self.no_instruction(node),
        };
        let masks = self.all_dwords(self.cx.legal.args(node));
        self.emit_salu(opcode, &[result], &masks);
    }

    fn scalar_operation(&mut self, node: Value, result: Operand) {
        let op = self.cx.legal.op(node);
        if let Some((value, first, width)) = self.bit_field(node) {
            let value = self.operand(value);
            return self.emit_salu(S_BFE_U32, &[result], &[value, Imm(width << 16 | first)]);
        }
        let sources = self.all_dwords(self.cx.legal.args(node));
        match op {
            Op::Abs => self.emit_salu(S_ABS_I32, &[result], &sources),
            Op::CountOnes => self.emit_salu(S_BCNT1_I32_B32, &[result], &sources),
            Op::LeadingZeros | Op::TrailingZeros => {
                let found = self.salu(if op == Op::LeadingZeros { S_FLBIT_I32_B32 } else { S_FF1_I32_B32 }, &sources);
                self.emit_salu(S_MIN_U32, &[result], &[found, Imm(32)]);
            }
            Op::SignExtendLow(8) => self.emit_salu(S_SEXT_I32_I8, &[result], &sources),
            Op::SignExtendLow(16) => self.emit_salu(S_SEXT_I32_I16, &[result], &sources),
            Op::SignExtendLow(width) => {
                self.emit_salu(S_BFE_I32, &[result], &[sources[0], Imm(i64::from(width) << 16)])
            }
            _ => match plain_opcodes(op) {
                Some((opcode, _)) => self.emit_salu(opcode, &[result], &sources),
                None => self.no_instruction(node),
            },
        }
    }

    /// The faster multiplications of 24 bits, without and with an addend, if the operands fit.
    fn narrow_multiply(&self, factors: &[Value]) -> Option<[Opcode; 2]> {
        let bits = self.cx.legal.bits(factors[0]).common(self.cx.legal.bits(factors[1]));
        if bits.unsigned_width(Type::I32) <= 24 {
            Some([V_MUL_U32_U24_e64, V_MAD_U32_U24_e64])
        } else if bits.signed_width(Type::I32) <= 24 {
            Some([V_MUL_I32_I24_e64, V_MAD_I32_I24_e64])
        } else {
            None
        }
    }

    /// Returns whether one instruction does the node together with one of its operands.
    fn fuse(&mut self, node: Value, result: Operand) -> bool {
        let (outer, Type::I32, &[first, second]) =
            (self.cx.legal.op(node), self.cx.legal.ty(node), self.cx.legal.args(node))
        else {
            return false;
        };
        if let Some((value, first, width)) = self.bit_field(node) {
            let value = self.operand(value);
            self.emit_valu(V_BFE_U32_e64, result, &[value, Imm(first), Imm(width)]);
            return true;
        }
        for (inner, other) in
            [(first, second), (second, first)].into_iter().take(1 + usize::from(outer.is_commutative()))
        {
            let op = self.cx.legal.op(inner);
            // Two scalar operands leave no room for a third, or a literal.
            let exceeds_constant_bus =
                |args: &&[Value]| self.is_scalar(other) && args.iter().all(|&arg| self.is_scalar(arg));
            let Some(args) = self.foldable(inner, op).filter(|args| !exceeds_constant_bus(args)) else { continue };
            let opcode = match (outer, op) {
                (Op::Add, Op::Mul) => self.narrow_multiply(args).map(|opcodes| opcodes[1]),
                _ => FUSED.iter().find(|row| (row.0, row.1) == (outer, op)).map(|row| row.2),
            };
            if let Some(opcode) = opcode
                && self.subtarget.has_opcode(opcode)
            {
                let sources = [args[0], args[1], other].map(|value| self.operand(value));
                self.emit_valu(opcode, result, &sources);
                return true;
            }
        }
        false
    }

    fn vector_operation(&mut self, node: Value, result: Operand) {
        let (op, args) = (self.cx.legal.op(node), self.cx.legal.args(node));
        let mut sources = self.all_dwords(args);
        let x = sources[0];
        let opcode = match op {
            Op::Mul => self.narrow_multiply(args).map_or(V_MUL_LO_U32_e64, |opcodes| opcodes[0]),
            Op::SAddSat => V_ADD_I32_e64,
            Op::SSubSat => V_SUB_I32_e64,
            Op::UAddSat => V_ADD_U32_e64,
            Op::USubSat => V_SUB_U32_e64,
            Op::Abs => {
                sources.push(self.valu(V_SUB_U32_e64, &[Imm(0), x]));
                V_MAX_I32_e64
            }
            Op::CountOnes => {
                sources.push(Imm(0));
                V_BCNT_U32_B32_e64
            }
            Op::LeadingZeros | Op::TrailingZeros => {
                let find = if op == Op::LeadingZeros { V_FFBH_U32_e64 } else { V_FFBL_B32_e64 };
                if self.cx.legal.bits(args[0]).one != 0 {
                    find
                } else {
                    sources = [Imm(32), self.valu(find, &[x])][..].into();
                    V_MIN_U32_e64
                }
            }
            Op::ByteSwap => {
                sources = [Imm(0), x, Imm(0x0001_0203)][..].into();
                V_PERM_B32_e64
            }
            Op::SignExtendLow(width) => {
                sources.extend([Imm(0), Imm(width.into())]);
                V_BFE_I32_e64
            }
            Op::RotL | Op::RotR => {
                let count = match sources[1] {
                    count if op == Op::RotR => count,
                    Imm(count) => Imm(-count & 31),
                    count => self.valu(V_SUB_U32_e64, &[Imm(0), count]),
                };
                sources = [x, x, count][..].into();
                V_ALIGNBIT_B32_fake16_e64
            }
            Op::FunnelR => V_ALIGNBIT_B32_fake16_e64,
            _ => match plain_opcodes(op) {
                Some((_, opcode)) => opcode,
                None => return self.no_instruction(node),
            },
        };
        let saturates = matches!(op, Op::SAddSat | Op::SSubSat | Op::UAddSat | Op::USubSat);
        // Only the 64-bit encoding has `clamp`, so a literal must not lead to the other one.
        if saturates && !self.subtarget.has_vop3_literal() {
            for source in &mut sources {
                if source.imm().is_some_and(|bits| !is_inline_constant(bits, 1)) {
                    *source = self.in_sgpr(*source, 1);
                }
            }
        }
        self.emit_valu(opcode, result, &sources);
        if saturates {
            self.set_modifier(OperandName::Clamp, 1);
        }
    }

    fn shift(&mut self, node: Value, result: Operand) {
        let args = self.cx.legal.args(node);
        let (value, count) = (self.operand(args[0]), self.operand(args[1]));
        let opcodes = match self.cx.legal.op(node) {
            Op::Shl => [S_LSHL_B32, S_LSHL_B64, V_LSHLREV_B32_e64, V_LSHLREV_B64_e64],
            Op::LShr => [S_LSHR_B32, S_LSHR_B64, V_LSHRREV_B32_e64, V_LSHRREV_B64_e64],
            _ => [S_ASHR_I32, S_ASHR_I64, V_ASHRREV_I32_e64, V_ASHRREV_I64_e64],
        };
        let wide = self.dwords(node) as usize - 1;
        if self.is_vector(result) {
            self.emit_valu(opcodes[2 + wide], result, &[count, value]);
        } else {
            self.emit_salu(opcodes[wide], &[result], &[value, count]);
        }
    }

    fn wide(&mut self, node: Value, result: Operand) {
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
        !self.is_scalar(product) && self.multiply_add(result, product, Some(addend))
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

    fn compare_scalars(&mut self, compare: Value) {
        let (Op::Cmp(cond), &[a, b]) = (self.cx.legal.op(compare), self.cx.legal.args(compare)) else { return };
        let opcode = match (self.dwords(a), cond) {
            (1, _) => COMPARES[0][cond as usize],
            (_, Cond::Eq) => S_CMP_EQ_U64,
            _ => S_CMP_LG_U64,
        };
        let sources = [self.operand(a), self.operand(b)];
        self.emit_salu(opcode, &[], &sources);
        self.mark_scc_live();
    }

    /// Puts a uniform `i1` in `scc`.
    pub(super) fn set_scc(&mut self, condition: Value) {
        if self.is_scalar(condition) && matches!(self.cx.legal.op(condition), Op::Cmp(_)) {
            return self.compare_scalars(condition);
        }
        let (mask, running) = (self.operand(condition), self.new_lane_mask());
        let wave = self.subtarget.wave;
        self.emit_salu(wave.and, &[running], &[Operand::read(wave.exec), mask]);
        self.mark_scc_live();
    }

    pub(super) fn conditional_select(&mut self, node: Value) {
        let (args, result) = (self.cx.legal.args(node), self.result(node));
        if self.dwords(node) != 1 || self.cx.legal.ty(node) == Type::I1 {
            return self.no_instruction(node);
        }
        let (if_true, if_false) = (self.operand(args[1]), self.operand(args[2]));
        self.emit_select(result, args[0], if_true, if_false);
    }

    fn emit_select(&mut self, result: Operand, condition: Value, if_true: Operand, if_false: Operand) {
        if self.is_vector(result) {
            let mask = self.operand(condition);
            self.emit_valu(V_CNDMASK_B32_e64, result, &[if_false, if_true, mask]);
        } else {
            self.set_scc(condition);
            self.emit_salu(S_CSELECT_B32, &[result], &[if_true, if_false]);
        }
    }
}
