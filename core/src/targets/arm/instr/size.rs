//! The sizes of instructions.

use crate::codegen::inline_asm;
use crate::mir::{self, Address, Base, Block, Function, Inst, InstFlags, Operand};
use crate::targets::arm::isa::{ISA, op};

/// The bytes that an instruction takes. For inline assembly it is a bound.
pub(crate) fn size(func: &Function, inst: &Inst) -> u64 {
    match inst.opcode {
        op::B | op::Bcc if inst.flags.contains(InstFlags::FAR) => 8 + 4 * u64::from(inst.opcode == op::Bcc),
        op::CONSTPOOL_ENTRY => inst.operands[2].imm().unwrap_or(0) as u64,
        op::BR_JTm_rs => 8 + 4 * jump_table(func, inst).len() as u64,
        op::LOADDUAL | op::STOREDUAL | op::VMOVScc | op::VMOVDcc | mir::op::COPY => 4,
        op::MEMCPY | op::BL_PUSHLR | op::LDRLIT_ga_pcrel | op::LDRLIT_ga_pcrel_ldr => 8,
        op::MOV_ga_pcrel | mir::op::LOAD_STACK_GUARD => 12,

        mir::op::INLINEASM => inline_asm::statements(func, inst).map(inline_asm::statement_size).sum(),
        opcode => ISA.size(opcode).into(),
    }
}

pub(crate) fn jump_table<'a>(func: &'a Function, inst: &Inst) -> &'a [Block] {
    match inst.operands.get(3) {
        Some(&Operand::Address(Address { base: Base::JumpTable(table), .. })) => {
            func.jump_tables.get(table as usize).map_or(&[], Vec::as_slice)
        }
        _ => &[],
    }
}
