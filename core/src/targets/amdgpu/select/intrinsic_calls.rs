//! The intrinsics that are left after `amdgpu-lower-intrinsics`.

use smallvec::SmallVec;

use super::Selector;
use super::intrinsics::Intrinsic;
use super::operands::SrcOperand;
use crate::lir::{Call, CallId, Type, Value};
use crate::mir::{Opcode, Operand, Operands};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::{operand_dwords, source_modifier};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{self, ISA, OperandName, reg};
use crate::targets::amdgpu::registers::{RegFile, dword_of};

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, node: Value, id: CallId) {
        let call = &self.cx.legal.calls[id];
        if self.intrinsics[id].and_then(|intrinsic| self.try_intrinsic(node, call, intrinsic)).is_none() {
            self.refuse(format_args!("this form of the intrinsic `{}`", call.intrinsic));
        }
    }

    /// The input may declare an intrinsic with any types, so they are checked here.
    fn try_intrinsic(&mut self, node: Value, call: &Call, intrinsic: Intrinsic) -> Option<()> {
        let args = self.cx.legal.args(node);
        let results: SmallVec<[Value; 2]> = self.cx.legal.results(node).collect();
        match (intrinsic, args, &results[..]) {
            (Intrinsic::Buffer(buffer), ..) => self.buffer(node, call, buffer)?,
            (Intrinsic::Preloaded(input), [], [_]) => self.preloaded_value(node, input)?,
            (Intrinsic::Aperture(address_space), [], [_]) if self.dwords(node) == 1 => {
                let source = if address_space == space::LOCAL { reg::SRC_SHARED_BASE } else { reg::SRC_PRIVATE_BASE };
                let (base, result) = (self.new_def(RegFile::Scalar, 2), self.result(node));
                self.emit(S_MOV_B64, &[base, Operand::read(source)]);
                self.emit_copy(result, dword_of(*base.as_reg()?, 1));
            }
            (Intrinsic::Vector(narrow, wide), [first, ..], [_]) => {
                self.single_instruction(node, call, if self.dwords(*first) == 1 { narrow } else { wide? })?;
            }
            (Intrinsic::CountLanes(opcode), _, [_]) => self.single_instruction(node, call, opcode)?,
            (Intrinsic::Permute(opcode), &[lane, data], [_])
                if [lane, data, node].map(|value| self.dwords(value)) == [1; 3] =>
            {
                let operands = [self.result(node), self.vgpr_of(lane), self.vgpr_of(data), Operand::Imm(0)];
                self.emit(opcode, &operands);
            }
            (Intrinsic::PermuteRows(opcode), &[old, value, low, high, fetches_inactive, bound_ctrl], [_]) => {
                self.permute_rows(node, opcode, [old, value], [low, high], [fetches_inactive, bound_ctrl])?;
            }
            (Intrinsic::Dpp { has_old: true }, &[old, value, ref controls @ ..], [_]) => {
                self.dpp_move(node, [old, value], controls)?
            }
            (Intrinsic::Dpp { has_old: false }, &[value, ref controls @ ..], [_]) => {
                self.dpp_move(node, [value, value], controls)?
            }
            (Intrinsic::Dot4 { is_signed: Some(is_signed) }, &[a, b, sum, clamp], [_]) => {
                self.dot4(node, [a, b, sum], [is_signed; 2], clamp)?
            }
            (Intrinsic::Dot4 { is_signed: None }, &[a_is_signed, a, b_is_signed, b, sum, clamp], [_]) => {
                self.dot4(node, [a, b, sum], [self.flag(a_is_signed)?, self.flag(b_is_signed)?], clamp)?;
            }
            (Intrinsic::ReadFirstLane, ..) if args.len() == results.len() => self.read_lane(args, &results, None)?,
            (Intrinsic::ReadLane, [values @ .., lane], _)
                if values.len() == results.len() && self.dwords(*lane) == 1 =>
            {
                let lane = self.operand(*lane);
                let lane = match lane {
                    Operand::Imm(lane) => Operand::Imm(lane & i64::from(self.subtarget.wave.lanes - 1)),
                    _ => self.in_sgpr(lane, 1),
                };
                self.read_lane(values, &results, Some(lane))?;
            }
            (Intrinsic::Ballot, &[bit], [_]) if self.cx.legal.ty(bit) == Type::I32 => self.ballot(node, bit),
            (Intrinsic::Plain(opcode), _, []) if args.len() == ISA.operands(opcode).len() => {
                let constants = args.iter().map(|&arg| Some(Operand::Imm(self.constant(arg)? & 0xffff)));
                self.emit(opcode, &constants.collect::<Option<Operands>>()?);
            }
            _ => return None,
        }
        Some(())
    }

    fn single_instruction(&mut self, node: Value, call: &Call, opcode: Opcode) -> Option<()> {
        let args = self.cx.legal.args(node);
        let wanted = (0..ISA.operands(opcode).len()).filter_map(|position| operand_dwords(opcode, position));
        let are_whole = call.signature.params.iter().all(|part| part.size >= 4);
        let takes_floats = isa::operand_index(opcode, OperandName::Src0Modifiers).is_some();
        let fits = wanted.eq([node].iter().chain(args).map(|&value| self.dwords(value)));
        if !are_whole || !fits || args.iter().any(|&arg| self.cx.legal.ty(arg).is_float() != takes_floats) {
            return None;
        }
        let sources: SmallVec<[SrcOperand; 3]> = args.iter().map(|&arg| self.src_operand(arg)).collect();
        let result = self.result(node);
        self.emit_vop3(opcode, &[result], &sources);
        Some(())
    }

    /// An `i1` that must be a constant.
    pub(super) fn flag(&self, value: Value) -> Option<bool> {
        Some(self.constant(value)? & 1 != 0)
    }

    fn dot4(&mut self, node: Value, operands: [Value; 3], are_signed: [bool; 2], clamp: Value) -> Option<()> {
        let clamp = self.flag(clamp)?;
        // Only RDNA3's instruction takes either kind of byte, and it is told which by the bits of negation.
        let (opcode, negated) = match are_signed {
            [false, false] => (V_DOT4_U32_U8, [false; 3]),
            [a, b] if self.subtarget.has_opcode(V_DOT4_I32_IU8) => (V_DOT4_I32_IU8, [a, b, false]),
            [true, true] => (V_DOT4_I32_I8, [false; 3]),
            _ => return None,
        };
        if operands.iter().chain([&node]).any(|&value| self.cx.legal.ty(value) != Type::I32) {
            return None;
        }
        let sources = [0, 1, 2].map(|index| SrcOperand {
            operand: self.operand(operands[index]),
            modifiers: source_modifier::OP_SEL_1 | if negated[index] { source_modifier::NEGATE } else { 0 },
        });
        let result = self.result(node);
        self.emit_vop3(opcode, &[result], &sources);
        self.set_modifier(OperandName::Clamp, clamp.into());
        Some(())
    }
}
