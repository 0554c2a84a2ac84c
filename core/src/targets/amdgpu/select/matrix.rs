//! Matrix instructions, and the tuples of registers that they take.

use smallvec::SmallVec;

use super::Selector;
use super::inline_asm::dwords_of;
use super::intrinsics::PREFIX;
use super::tuples::{Tuple, without_bitcasts};
use crate::lir::{Call, Op, Value};
use crate::mir::{Operand, Operands, RegFlags, VReg, op};
use crate::targets::amdgpu::instructions::operand_dwords;
use crate::targets::amdgpu::instructions::source_modifier::{NEGATE, OP_SEL_0, OP_SEL_1};
use crate::targets::amdgpu::isa::{self, ISA, OperandName};
use crate::targets::amdgpu::matrix::Family;
use crate::targets::amdgpu::registers::{RegFile, dword_of, dwords_index};

/// The pieces of each operand of a call.
pub(super) fn operand_groups<'a>(call: &'a Call, mut args: &'a [Value]) -> impl Iterator<Item = &'a [Value]> {
    let groups = call.signature.params.chunk_by(|first, second| first.source == second.source);
    groups.map_while(move |parts| args.split_off(..parts.len()))
}

/// The operands of a matrix intrinsic.
#[derive(Default)]
struct Product<'a> {
    /// A, B and C.
    matrices: [&'a [Value]; 3],
    /// Where the elements of a sparse A lie.
    indices: &'a [Value],
    /// The operands of the instruction that are numbers and not zero.
    numbers: SmallVec<[(OperandName, i64); 4]>,
}

impl<'a> Selector<'a> {
    pub(super) fn matrix_product(&mut self, node: Value, call: &'a Call, family: Family) -> Option<()> {
        let (name, (result, _)) = (call.intrinsic.strip_prefix(PREFIX)?, self.tuples.place_of(node)?);
        let opcode = self.subtarget.matrix_opcode(name, result.file)?;
        let product = self.product(call, self.cx.legal.args(node), family)?;
        // Only the form for VGPRs has the size of every operand in the table.
        let sized = self.subtarget.matrix_opcode(name, RegFile::Vector)?;
        let mut operands = Operands::new();
        for (position, &name) in isa::operand_names(opcode).iter().enumerate() {
            let values = match name {
                OperandName::Vdst => &result.members,
                OperandName::Src0 => product.matrices[0],
                OperandName::Src1 => product.matrices[1],
                OperandName::Src2 => product.matrices[2],
                OperandName::Other => product.indices,
                _ => {
                    let number = product.numbers.iter().find(|(own, _)| *own == name);
                    operands.push(Operand::Imm(number.map_or(0, |&(_, number)| number)));
                    continue;
                }
            };
            if Some(dwords_of(self.cx.legal, values)) != operand_dwords(sized, position) {
                return None;
            }
            let description = ISA.operands(opcode)[position];
            let is_zero = || values.iter().all(|&value| self.constant(value) == Some(0));
            operands.push(match name {
                OperandName::Vdst if description.early_clobber => {
                    Operand::flagged(self.tuple_register(result), RegFlags::DEF | RegFlags::EARLY_CLOBBER)
                }
                OperandName::Vdst => Operand::def(self.tuple_register(result)),
                OperandName::Src2 if description.tied.is_none() && is_zero() => Operand::Imm(0),
                OperandName::Src2 => self.tuple_operand(values, result.file),
                _ => self.tuple_operand(values, RegFile::Vector),
            });
        }
        self.emit(opcode, &operands);
        Some(())
    }

    fn product(&self, call: &'a Call, args: &'a [Value], family: Family) -> Option<Product<'a>> {
        use OperandName::*;
        let number =
            |operand: &[Value], limit: i64| self.constant(*operand.first()?).filter(|n| (0..limit).contains(n));
        let flag = |operand: &[Value], bit: i64| Some(if self.flag(*operand.first()?)? { bit } else { 0 });
        let wmma = |a: i64, b: i64, c: i64, clamp: i64| {
            [
                (Src0Modifiers, OP_SEL_1 | a),
                (Src1Modifiers, OP_SEL_1 | b),
                (Src2Modifiers, OP_SEL_1 | c),
                (Clamp, clamp),
            ]
        };
        let mut product = Product::default();
        let operands: SmallVec<[&[Value]; 6]> = operand_groups(call, args).collect();
        product.matrices = match (family, &operands[..]) {
            (Family::Mfma, &[a, b, c, cbsz, abid, blgp]) => {
                product.numbers.extend([(Cbsz, number(cbsz, 8)?), (Abid, number(abid, 16)?), (Blgp, number(blgp, 8)?)]);
                [a, b, c]
            }
            (Family::Smfmac, &[a, b, c, indices, cbsz, abid]) => {
                product.numbers.extend([(Cbsz, number(cbsz, 8)?), (Abid, number(abid, 16)?)]);
                product.indices = indices;
                [a, b, c]
            }
            (Family::Wmma, &[a, b, c]) if call.intrinsic.contains("wmma.f32.") => {
                product.numbers.extend(wmma(0, 0, 0, 0));
                [a, b, c]
            }
            (Family::Wmma, &[a, b, c, in_high_halves]) if call.intrinsic.contains("f16.16x") => {
                product.numbers.extend(wmma(0, 0, flag(in_high_halves, OP_SEL_0)?, 0));
                [a, b, c]
            }
            // The bits of negation say which factors are signed.
            (Family::Wmma, &[a_is_signed, a, b_is_signed, b, c, clamps]) if call.intrinsic.contains(".iu") => {
                let numbers = wmma(flag(a_is_signed, NEGATE)?, flag(b_is_signed, NEGATE)?, 0, flag(clamps, 1)?);
                product.numbers.extend(numbers);
                [a, b, c]
            }
            _ => return None,
        };
        Some(product)
    }

    /// It is noted as the register of the first member, so that asking for it makes the node needed.
    pub(super) fn tuple_register(&mut self, tuple: &Tuple) -> VReg {
        self.cx.vreg(tuple.members[0], self.subtarget.class(tuple.file, tuple.dwords))
    }

    /// A value that is a part of a tuple, in VGPRs. From AGPRs it is copied here, and not in the loop that made it.
    pub(super) fn part_of_tuple(&mut self, value: Value) -> Option<Operand> {
        let legal = self.cx.legal;
        let mut whole = without_bitcasts(legal, value);
        let half = legal.op(whole);
        if matches!(half, Op::Low | Op::High) {
            whole = without_bitcasts(legal, legal.arg(whole, 0));
        }
        let (tuple, first) = self.tuples.place_of(whole)?;
        let (register, dwords) = (self.tuple_register(tuple), self.dwords(value));
        let index = dwords_index(self.cx.func[register].class?, first + u32::from(half == Op::High), dwords)?;
        Some(self.in_vgpr(Operand::read_part(register, index), dwords))
    }

    /// Some values side by side, in a tuple of this file.
    pub(super) fn tuple_operand(&mut self, values: &[Value], file: RegFile) -> Operand {
        let dwords = dwords_of(self.cx.legal, values);
        let whole = match (self.tuples.made_of(self.cx.legal, values), values) {
            (Some(tuple), _) => Some(Operand::read(self.tuple_register(tuple))),
            (None, &[only]) if file == RegFile::Vector => Some(self.vgpr_of(only)),
            _ => None,
        };
        if let Some(whole) = whole.filter(|whole| RegFile::of(&self.cx.func, whole) == Some(file)) {
            return whole;
        }
        let tuple = self.new_def(file, dwords);
        if values.iter().all(|&value| self.cx.legal.op(value) == Op::Undef) {
            self.emit(op::IMPLICIT_DEF, &[tuple]);
            return tuple.as_read();
        }
        let parts = match whole.as_ref().and_then(Operand::as_reg) {
            Some(&whole) if dwords > 1 => (0..dwords).map(|dword| dword_of(whole, dword)).collect(),
            _ => self.all_dwords(values),
        };
        self.reg_sequence(tuple, &parts)
    }
}
