//! Integer arithmetic, compares and selects.

use super::Selector;
use super::uniformity::RegBank;
use crate::lir::{Cond, Op, Type, Value};
use crate::mir::{Opcode, Operand};
use crate::targets::amdgpu::instructions::is_inline_constant;
use crate::targets::amdgpu::isa::OperandName;
use crate::targets::amdgpu::isa::op::*;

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
            (Op::And | Op::LShr | Op::AShr | Op::SignExtendLow(_), _) if self.extract_field(node, result) => {}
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

    pub(super) fn no_instruction(&mut self, node: Value) {
        self.refuse(format_args!("the operation `{:?}` for AMDGPU", self.cx.legal.op(node)));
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

    /// Returns whether one instruction does the node together with one of its operands.
    fn fuse(&mut self, node: Value, result: Operand) -> bool {
        let (outer, Type::I32, &[first, second]) =
            (self.cx.legal.op(node), self.cx.legal.ty(node), self.cx.legal.args(node))
        else {
            return false;
        };
        match outer {
            Op::Add if self.sum_with_dot_products(node, result) => return true,
            Op::Or if self.load_high_half(node, result).is_some() || self.permute_bytes(node, result) => return true,
            Op::Shl
                if let Some((inner, count)) = self.shifted(first, Op::LShr)
                    && self.constant(second) == Some(count) =>
            {
                let inner = self.operand(inner);
                self.emit_valu(V_AND_B32_e64, result, &[Imm(-1 << count), inner]);
                return true;
            }
            Op::Mul => return self.multiply_by_shifts(node, result),
            Op::SMin | Op::SMax if self.clamp(node, result).is_some() => return true,
            _ => {}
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

    /// A value between two constants is the median of the three.
    fn clamp(&mut self, node: Value, result: Operand) -> Option<()> {
        let (is_min, args) = (self.cx.legal.op(node) == Op::SMin, self.cx.legal.args(node));
        let inner = self.foldable(args[0], if is_min { Op::SMax } else { Op::SMin })?;
        let (first, last) = (self.constant(inner[1])?, self.constant(args[1])?);
        if (first < last) != is_min {
            return None;
        }
        let value = self.operand(inner[0]);
        self.emit_valu(V_MED3_I32_e64, result, &[value, Imm(first), Imm(last)]);
        Some(())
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
