//! The registers and instructions that depend on the number of lanes in a wave.

use crate::diagnostics::Span;
use crate::mir::{Inst, Opcode, Operand, PhysReg, RegClass};
use crate::targets::amdgpu::instructions;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{class, reg};

/// A wave size. A *lane mask* has a bit for each lane, in SGPRs.
pub(crate) struct Wave {
    pub lanes: u32,
    pub exec: PhysReg,
    pub vcc: PhysReg,
    /// The class of lane masks. It has `vcc`, which the 32-bit encodings name for free.
    pub mask_class: RegClass,
    pub mov: Opcode,
    pub and: Opcode,
    pub and_not: Opcode,
    pub or: Opcode,
    pub xor: Opcode,

    pub cselect: Opcode,
    pub and_saveexec: Opcode,
    /// Saves `exec`, and keeps the lanes that its operand lacks.
    pub and_not_saveexec: Opcode,
    pub xor_saveexec: Opcode,
}

pub(super) static WAVE32: Wave = Wave {
    lanes: 32,
    exec: reg::EXEC_LO,
    vcc: reg::VCC_LO,
    mask_class: class::SReg_32_XM0_XEXEC,
    mov: S_MOV_B32,
    and: S_AND_B32,
    and_not: S_ANDN2_B32,
    or: S_OR_B32,
    xor: S_XOR_B32,

    cselect: S_CSELECT_B32,
    and_saveexec: S_AND_SAVEEXEC_B32,
    and_not_saveexec: S_ANDN1_SAVEEXEC_B32,
    xor_saveexec: S_XOR_SAVEEXEC_B32,
};

pub(super) static WAVE64: Wave = Wave {
    lanes: 64,
    exec: reg::EXEC,
    vcc: reg::VCC,
    mask_class: class::SReg_64_XEXEC,
    mov: S_MOV_B64,
    and: S_AND_B64,
    and_not: S_ANDN2_B64,
    or: S_OR_B64,
    xor: S_XOR_B64,

    cselect: S_CSELECT_B64,
    and_saveexec: S_AND_SAVEEXEC_B64,
    and_not_saveexec: S_ANDN1_SAVEEXEC_B64,
    xor_saveexec: S_XOR_SAVEEXEC_B64,
};

impl Wave {
    pub fn mask_dwords(&self) -> u32 {
        self.lanes / 32
    }

    /// An instruction whose implicit `vcc` is as wide as the wave.
    pub fn make(&self, opcode: Opcode, operands: &[Operand], origin: Span) -> Inst {
        let mut inst = instructions::make(opcode, operands, origin);
        for operand in inst.regs_mut() {
            if operand.is_implicit() && operand.reg == reg::VCC.into() {
                operand.reg = self.vcc.into();
            }
        }
        inst
    }
}
