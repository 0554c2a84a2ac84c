//! The intrinsics that are left after `amdgpu-lower-intrinsics`.

use smallvec::SmallVec;

use super::Selector;
use super::operands::Source;
use crate::lir::{Call, CallId, Op, Type, Value};
use crate::mir::{Opcode, Operand, Operands};
use crate::targets::amdgpu::gpu::space;
use crate::targets::amdgpu::intrinsics::Builtin;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, reg};
use crate::targets::amdgpu::opcodes::operand_words;
use crate::targets::amdgpu::registers::{File, word_of};

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, node: Value, id: CallId) {
        let call = &self.legal.calls[id];
        if self.builtins[id].and_then(|builtin| self.builtin(node, call, builtin)).is_none() {
            self.refuse(format_args!("this form of the intrinsic `{}`", call.intrinsic));
        }
    }

    /// The input may declare an intrinsic with any types, so they are checked here.
    fn builtin(&mut self, node: Value, call: &Call, builtin: Builtin) -> Option<()> {
        let args = self.legal.args(node);
        let results: SmallVec<[Value; 2]> = self.legal.results(node).collect();
        match (builtin, args, &results[..]) {
            (Builtin::Buffer(buffer), ..) => self.buffer(node, call, buffer)?,
            (Builtin::Input(input), [], [_]) => self.input(node, input)?,
            (Builtin::Aperture(address_space), [], [_]) if self.words(node) == 1 => {
                let source = if address_space == space::LOCAL { reg::SRC_SHARED_BASE } else { reg::SRC_PRIVATE_BASE };
                let (base, result) = (self.temporary(File::Scalar, 2), self.result(node));
                self.emit(S_MOV_B64, &[base, Operand::read(source)]);
                self.assign(result, word_of(*base.as_reg()?, 1));
            }
            (Builtin::Vector(narrow, wide), [first, ..], [_]) => {
                self.one_instruction(node, call, if self.words(*first) == 1 { narrow } else { wide? })?;
            }
            (Builtin::CountLanes(opcode), _, [_]) => self.one_instruction(node, call, opcode)?,
            (Builtin::Permute(opcode), &[lane, data], [_])
                if [lane, data, node].map(|value| self.words(value)) == [1; 3] =>
            {
                let operands = [self.result(node), self.vgpr_of(lane), self.vgpr_of(data), Operand::Imm(0)];
                self.emit(opcode, &operands);
            }
            (Builtin::ReadFirstLane, ..) if args.len() == results.len() => self.read_lane(args, &results, None)?,
            (Builtin::ReadLane, [values @ .., lane], _) if values.len() == results.len() && self.words(*lane) == 1 => {
                let lane = self.operand(*lane);
                let lane = lane.imm().map_or_else(|| self.in_sgpr(lane, 1), |lane| Operand::Imm(lane & 31));
                self.read_lane(values, &results, Some(lane))?;
            }
            (Builtin::Ballot, &[bit], [_]) if self.legal.ty(bit) == Type::I32 => self.ballot(node, bit),
            (Builtin::Plain(opcode), _, []) if args.len() == ISA.operands(opcode).len() => {
                let constants = args.iter().map(|&arg| Some(Operand::Imm(self.constant(arg)? & 0xffff)));
                self.emit(opcode, &constants.collect::<Option<Operands>>()?);
            }
            _ => return None,
        }
        Some(())
    }

    fn one_instruction(&mut self, node: Value, call: &Call, opcode: Opcode) -> Option<()> {
        let args = self.legal.args(node);
        let wanted = (0..ISA.operands(opcode).len()).filter_map(|position| operand_words(opcode, position));
        let are_whole = call.signature.params.iter().all(|part| part.size >= 4);
        let takes_floats = ISA.operands(opcode)[1].class.is_none();
        let fits = wanted.eq([node].iter().chain(args).map(|&value| self.words(value)));
        if !are_whole || !fits || args.iter().any(|&arg| self.legal.ty(arg).is_float() != takes_floats) {
            return None;
        }
        let sources: SmallVec<[Source; 3]> = args.iter().map(|&arg| self.source_of(arg)).collect();
        let result = self.result(node);
        self.vector_with(opcode, &[result], &sources);
        Some(())
    }

    fn read_lane(&mut self, values: &[Value], results: &[Value], lane: Option<Operand>) -> Option<()> {
        for (&value, &result) in values.iter().zip(results) {
            let mut words =
                Some(self.all_words(&[value])).filter(|words| words.len() == self.words(result) as usize)?;
            for word in &mut words {
                if let Some(lane) = lane.filter(|_| self.is_vector(*word)) {
                    let read = self.temporary(File::Scalar, 1);
                    self.emit(V_READLANE_B32, &[read, *word, lane]);
                    *word = read.as_read();
                }
            }
            let result = self.result(result);
            self.join(result, &words);
        }
        Some(())
    }

    /// `bit` is an `i1` that was passed as a word.
    fn ballot(&mut self, node: Value, bit: Value) {
        let mask = match self.view(bit) {
            Some((Op::ZExt, &[condition])) => self.operand(condition),
            _ => {
                let (mask, word) = (self.new_mask(), self.operand(bit));
                self.vector(V_CMP_NE_U32_e64, mask, &[Operand::Imm(0), word])
            }
        };
        let words = [self.scalar_computed(S_AND_B32, &[Operand::read(reg::EXEC_LO), mask]), Operand::Imm(0)];
        let result = self.result(node);
        self.join(result, &words[..self.words(node) as usize]);
    }
}
