//! The intrinsics that are left after `amdgpu-lower-intrinsics`.

use smallvec::SmallVec;

use super::Selector;
use super::intrinsics::Intrinsic;
use super::operands::SrcOperand;
use crate::lir::{Call, CallId, Op, Type, Value};
use crate::mir::{Opcode, Operand, Operands};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::operand_dwords;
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

    fn read_lane(&mut self, values: &[Value], results: &[Value], lane: Option<Operand>) -> Option<()> {
        for (&value, &result) in values.iter().zip(results) {
            let mut dwords = self.all_dwords(&[value]);
            if dwords.len() != self.dwords(result) as usize {
                return None;
            }
            for dword in &mut dwords {
                if let Some(lane) = lane
                    && self.is_vector(*dword)
                {
                    let read = self.new_def(RegFile::Scalar, 1);
                    self.emit(V_READLANE_B32, &[read, *dword, lane]);
                    *dword = read.as_read();
                }
            }
            let result = self.result(result);
            self.reg_sequence(result, &dwords);
        }
        Some(())
    }

    /// `bit` is an `i1` that was passed as a dword.
    fn ballot(&mut self, node: Value, bit: Value) {
        let mask = match self.definition(bit) {
            Some((Op::ZExt, &[condition])) => self.operand(condition),
            _ => {
                let (mask, dword) = (self.new_lane_mask(), self.operand(bit));
                self.emit_valu(V_CMP_NE_U32_e64, mask, &[Operand::Imm(0), dword])
            }
        };
        let wave = self.subtarget.wave;
        let votes = self.new_def(RegFile::Scalar, wave.mask_dwords());
        self.emit_salu(wave.and, &[votes], &[Operand::read(wave.exec), mask]);
        let dwords = match votes.as_reg() {
            Some(&pair) if wave.lanes == 64 => [0, 1].map(|half| dword_of(pair, half)),
            _ => [votes.as_read(), Operand::Imm(0)],
        };
        let result = self.result(node);
        self.reg_sequence(result, &dwords[..self.dwords(node) as usize]);
    }
}
