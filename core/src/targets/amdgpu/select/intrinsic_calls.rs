//! The intrinsics that are left after `amdgpu-lower-intrinsics`.

use smallvec::SmallVec;

use super::Selector;
use super::intrinsics::Intrinsic;
use super::operands::SrcOperand;
use crate::lir::{Call, CallId, Type, Value};
use crate::mir::{Opcode, Operand, Operands};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::{operand_dwords, sdwa, source_modifier};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{self, Encoding, ISA, OperandName, Traits, reg};
use crate::targets::amdgpu::registers::{RegFile, dword_of};

impl<'a> Selector<'a> {
    pub(super) fn intrinsic(&mut self, node: Value, id: CallId) {
        let call = &self.cx.legal.calls[id];
        if self.intrinsics[id].and_then(|intrinsic| self.try_intrinsic(node, call, intrinsic)).is_none() {
            self.refuse(format_args!("this form of the intrinsic `{}`", call.intrinsic));
        }
    }

    /// The input may declare an intrinsic with any types, so they are checked here.
    fn try_intrinsic(&mut self, node: Value, call: &'a Call, intrinsic: Intrinsic) -> Option<()> {
        let args = self.cx.legal.args(node);
        let results: SmallVec<[Value; 2]> = self.cx.legal.results(node).collect();
        match (intrinsic, args, &results[..]) {
            (Intrinsic::Buffer(buffer), ..) => self.buffer(node, call, buffer)?,
            (Intrinsic::Matrix(family), ..) => self.matrix_product(node, call, family)?,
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
            (Intrinsic::Swizzle, &[value, pattern], [_]) if self.dwords(value) == 1 && self.dwords(node) == 1 => {
                let pattern = Operand::Imm(self.constant(pattern)? & 0xffff);
                let operands = [self.result(node), self.vgpr_of(value), pattern, Operand::Imm(0)];
                self.emit(DS_SWIZZLE_B32, &operands);
            }
            (Intrinsic::SwapHalves, &[value], [_]) => self.swap_halves(node, value)?,
            (Intrinsic::WriteLane, &[value, lane, old], [_]) => self.write_lane(node, [old, value], lane)?,
            (Intrinsic::InverseBallot, &[mask], [_]) => self.inverse_ballot(node, mask)?,
            (Intrinsic::Dot(dot), _, [_]) => self.dot_intrinsic(node, dot, args)?,
            (Intrinsic::FromFp8(opcode) | Intrinsic::ToFp8(opcode), _, [_]) => self.convert_fp8(node, opcode, args)?,
            (Intrinsic::ReadState(opcode), _, [_]) if self.subtarget.has_opcode(opcode) => {
                if args.len() + 1 != ISA.operands(opcode).len() || operand_dwords(opcode, 0) != Some(self.dwords(node))
                {
                    return None;
                }
                let mut operands = self.short_constants(args)?;
                operands.insert(0, self.result(node));
                self.emit(opcode, &operands);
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
                self.emit(opcode, &self.short_constants(args)?);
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
        let is_float = |&arg: &Value| self.cx.legal.ty(arg).is_float();
        if !are_whole || !fits || args.iter().any(is_float) != takes_floats {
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

    fn short_constants(&self, values: &[Value]) -> Option<Operands> {
        values.iter().map(|&value| Some(Operand::Imm(self.constant(value)? & 0xffff))).collect()
    }

    /// The last operand says which part of a dword holds the narrow floats.
    fn convert_fp8(&mut self, node: Value, opcode: Opcode, args: &[Value]) -> Option<()> {
        let fits =
            operand_dwords(opcode, 0) == Some(self.dwords(node)) && args.iter().all(|&arg| self.dwords(arg) == 1);
        if self.subtarget.encoding() != Encoding::Gfx942 || !fits {
            return None;
        }
        let (result, zero) = (self.result(node), Operand::Imm(0));
        match (args, Traits::of(opcode).contains(Traits::SDWA)) {
            (&[bytes, part], true) => {
                let part = self.constant(part)?;
                let part = if self.dwords(node) == 1 { part & 3 } else { sdwa::WORD_0 + (part & 1) };
                let bytes = self.vgpr_of(bytes);
                self.emit(opcode, &[result, zero, bytes, zero, zero, Operand::Imm(part)]);
            }
            (&[low, high, old, is_high], false) => {
                let mut sources = [self.src_operand(low), self.src_operand(high), self.vgpr_of(old).into()];
                sources[0].modifiers |= if self.flag(is_high)? { source_modifier::DST_OP_SEL } else { 0 };
                self.emit_vop3(opcode, &[result], &sources);
            }
            _ => return None,
        }
        Some(())
    }
}
