//! A plain vector instruction, taken apart so that a peephole can build it again in the DPP or the SDWA encoding.

use crate::mir::{DefUse, Function, Inst, InstId, Opcode, Operand};
use crate::targets::amdgpu::isa::{self, ISA, OperandName, Unit, reg};

#[derive(Clone, Copy)]
pub(super) struct SourceOperand {
    pub operand: Operand,
    pub modifiers: i64,
}

/// An instruction in the 64-bit encoding, with one result in a VGPR, one or two sources and no output modifier.
#[derive(Clone)]
pub(super) struct BinaryOp {
    pub opcode: Opcode,
    pub result: Operand,
    pub sources: smallvec::SmallVec<[SourceOperand; 2]>,
}

impl BinaryOp {
    pub fn of(inst: &Inst) -> Option<BinaryOp> {
        if Unit::of(inst.opcode) != Unit::Vector {
            return None;
        }
        let short = isa::e32(inst.opcode)?;
        if ISA.implicit_defs(short).contains(&reg::VCC) || ISA.implicit_uses(short).contains(&reg::VCC) {
            return None;
        }
        let mut op = BinaryOp { opcode: inst.opcode, result: *inst.operands.first()?, sources: Default::default() };
        let mut modifiers = 0;
        for (&operand, name) in inst.operands.iter().zip(isa::operand_names(inst.opcode)) {
            match name {
                OperandName::Vdst => {}
                OperandName::Src0Modifiers | OperandName::Src1Modifiers => modifiers = operand.imm()?,
                OperandName::Src0 | OperandName::Src1 => {
                    op.sources.push(SourceOperand { operand, modifiers: std::mem::take(&mut modifiers) });
                }
                OperandName::Clamp | OperandName::Omod if operand == Operand::Imm(0) => {}
                _ => return None,
            }
        }
        (!op.sources.is_empty()).then_some(op)
    }

    pub fn commuted(&self) -> Option<BinaryOp> {
        let sources = [*self.sources.get(1)?, self.sources[0]].into();
        Some(BinaryOp { opcode: isa::commuted(self.opcode)?, result: self.result, sources })
    }

    /// None for a name that is not one of a plain instruction.
    pub fn operand(&self, name: OperandName) -> Option<Operand> {
        Some(match name {
            OperandName::Vdst => self.result,
            OperandName::Src0Modifiers => Operand::Imm(self.sources[0].modifiers),
            OperandName::Src0 => self.sources[0].operand,
            OperandName::Src1Modifiers => Operand::Imm(self.sources.get(1)?.modifiers),
            OperandName::Src1 => self.sources.get(1)?.operand,
            OperandName::Clamp | OperandName::Omod => Operand::Imm(0),
            _ => return None,
        })
    }
}

/// The instruction that makes a source for `user` alone, in the same block and so for the same lanes.
pub(super) fn def_in_block(func: &Function, def_use: &DefUse, user: InstId, source: Operand) -> Option<InstId> {
    let reg = source.whole_virt().filter(|&reg| def_use.read_count(reg) == 1)?;
    def_use.def(reg).filter(|&def| func.block_of(def) == func.block_of(user))
}
