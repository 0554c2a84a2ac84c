//! Dot products of the bytes, nibbles or halves of two dwords: the intrinsics, and sums of products that are spelt out.

use super::Selector;
use super::fields::Field;
use super::intrinsics::Dot;
use super::operands::SrcOperand;
use crate::lir::{Op, Value};
use crate::mir::{Opcode, Operand};
use crate::targets::amdgpu::instructions::inline_float_constant;
use crate::targets::amdgpu::instructions::source_modifier::{NEGATE, OP_SEL_1};
use crate::targets::amdgpu::isa::OperandName;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::RegFile;

/// The most terms of a sum that are looked at.
const MAX_TERMS: usize = 256;

/// For each width of element: the unsigned instruction, the signed one, and RDNA3's that takes either kind.
const INTEGER_DOTS: [(i64, Opcode, Opcode, Option<Opcode>); 3] = [
    (4, V_DOT8_U32_U4, V_DOT8_I32_I4, Some(V_DOT8_I32_IU4)),
    (8, V_DOT4_U32_U8, V_DOT4_I32_I8, Some(V_DOT4_I32_IU8)),
    (16, V_DOT2_U32_U16, V_DOT2_I32_I16, None),
];

/// An instruction, with the factors that its bits of negation mark as signed.
type DotForm = (Opcode, [bool; 2]);

impl Selector<'_> {
    pub(super) fn dot_intrinsic(&mut self, node: Value, dot: Dot, args: &[Value]) -> Option<()> {
        if args.iter().chain([&node]).any(|&value| self.dwords(value) != 1) {
            return None;
        }
        let (form, operands, clamp) = match (dot, args) {
            (Dot::Narrow(opcode), &[_, _, _]) if self.subtarget.is_rdna() => {
                let sources: Vec<Operand> = args.iter().map(|&arg| self.vgpr_of(arg)).collect();
                let result = self.result(node);
                self.emit_valu(opcode, result, &sources);
                return Some(());
            }
            (Dot::Float(opcode), &[a, b, sum, clamp]) => ((opcode, [false; 2]), [a, b, sum], clamp),
            (Dot::Integer { bits, is_signed }, &[a, b, sum, clamp]) => {
                (self.integer_dot(bits.into(), [is_signed; 2])?, [a, b, sum], clamp)
            }
            (Dot::Mixed { bits }, &[a_is_signed, a, b_is_signed, b, sum, clamp]) => {
                (self.integer_dot(bits.into(), [self.flag(a_is_signed)?, self.flag(b_is_signed)?])?, [a, b, sum], clamp)
            }
            _ => return None,
        };
        // CDNA's dot product of `bfloat` came with gfx950.
        if form.0 == V_DOT2_F32_BF16 && !self.subtarget.is_rdna() {
            return None;
        }
        let (clamps, result, operands) =
            (self.flag(clamp)?, self.result(node), operands.map(|value| self.operand(value)));
        self.emit_dot(form, result, operands);
        self.set_modifier(OperandName::Clamp, clamps.into());
        Some(())
    }

    fn integer_dot(&self, width: i64, are_signed: [bool; 2]) -> Option<DotForm> {
        let &(_, unsigned, signed, either) = INTEGER_DOTS.iter().find(|row| row.0 == width)?;
        let form = match are_signed {
            [false, false] => (unsigned, [false; 2]),
            _ if self.subtarget.is_rdna() => (either?, are_signed),
            [true, true] => (signed, [false; 2]),
            _ => return None,
        };
        self.subtarget.has_opcode(form.0).then_some(form)
    }

    pub(super) fn emit_dot(&mut self, (opcode, negated): DotForm, result: Operand, [a, b, sum]: [Operand; 3]) {
        // An instruction on halves reads a constant factor in its own way, which differs between the GPUs.
        let takes_halves = matches!(opcode, V_DOT2_F32_F16 | V_DOT2_F32_BF16 | V_DOT2_U32_U16 | V_DOT2_I32_I16);
        let [a, b] = [a, b].map(|factor| match factor {
            Operand::Imm(bits) if takes_halves || inline_float_constant(bits, 1).is_some() => self.in_sgpr(factor, 1),
            _ => factor,
        });
        let sources = [(a, negated[0]), (b, negated[1]), (sum, false)].map(|(operand, is_negated)| SrcOperand {
            operand,
            modifiers: OP_SEL_1 | if is_negated { NEGATE } else { 0 },
        });
        self.emit_vop3(opcode, &[result], &sources);
    }

    /// Returns whether a sum holds the products of all the elements of two dwords, and was computed with dot products.
    pub(super) fn sum_with_dot_products(&mut self, node: Value, result: Operand) -> bool {
        // Most sums have no such product, which one path into them shows.
        let below = |terms: &&[Value]| terms.iter().find_map(|&term| self.foldable(term, Op::Add));
        let path = std::iter::successors(Some(self.cx.legal.args(node)), below).take(MAX_TERMS.ilog2() as usize);
        if !path.flatten().any(|&term| self.product_of_fields(term).is_some()) {
            return false;
        }
        let (mut terms, mut dots) = (self.terms_of(node), Vec::new());
        let mut products: Vec<_> =
            terms.iter().filter_map(|&term| Some((term, self.product_of_fields(term)?))).collect();
        for (_, fields) in products.clone().into_iter().filter(|(_, [a, _])| a.first == 0) {
            let Some(form) = self.integer_dot(fields[0].width, fields.map(|field| field.is_signed)) else { continue };
            let product_at = |first: i64| {
                let [a, b] = fields.map(|field| Field { first, ..field });
                products.iter().find(|(_, own)| *own == [a, b] || *own == [b, a]).map(|&(term, _)| term)
            };
            let group: Option<Vec<Value>> = (0..32).step_by(fields[0].width as usize).map(product_at).collect();
            let Some(group) = group else { continue };
            products.retain(|(term, _)| !group.contains(term));
            terms.retain(|term| !group.contains(term));
            dots.push((form, fields));
        }
        if dots.is_empty() {
            return false;
        }
        let mut sum = terms.pop().map_or(Operand::Imm(0), |term| self.operand(term));
        for term in terms {
            let term = self.operand(term);
            sum = self.valu(V_ADD_U32_e64, &[term, sum]);
        }
        for (form, [a, b]) in dots {
            let (next, operands) =
                (self.new_def(RegFile::Vector, 1), [self.operand(a.source), self.operand(b.source), sum]);
            self.emit_dot(form, next, operands);
            sum = next.as_read();
        }
        self.emit_copy(result, sum);
        true
    }

    /// In the order in which they are written.
    fn terms_of(&self, sum: Value) -> Vec<Value> {
        let (mut terms, mut work) = (Vec::new(), vec![self.cx.legal.arg(sum, 1), self.cx.legal.arg(sum, 0)]);
        while let Some(term) = work.pop() {
            match self.foldable(term, Op::Add) {
                Some(&[x, y]) if terms.len() + work.len() < MAX_TERMS => work.extend([y, x]),
                _ => terms.push(term),
            }
        }
        terms
    }

    /// The factors of a product of the same field of two dwords.
    fn product_of_fields(&self, term: Value) -> Option<[Field; 2]> {
        let factors = self.foldable(term, Op::Mul)?;
        let (a, b) = (self.field(factors[0])?, self.field(factors[1])?);
        ((a.first, a.width) == (b.first, b.width)).then_some([a, b])
    }
}
