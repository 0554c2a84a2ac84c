//! Lowers a finished function's instructions to machine code, and expands the last pseudo-instructions.

use cranelift_entity::EntitySet;

use super::printer::{DUAL_ISSUE, print_register};
use crate::codegen::inline_asm::Mentioned;
use crate::mc::{Expr, FunctionEmitter, Inst, Operand, Specifier, Symbol};
use crate::mir::{self, Address, Block, InstFlags, InstId, Opcode, PhysReg};
use crate::targets::amdgpu::instructions::{depctr, inverse_branch};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::reg;
use crate::targets::amdgpu::passes::dual_issue;
use crate::targets::amdgpu::registers::dwords;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

use Operand::{Imm, Reg};

/// Each target flag of MIR, with the relocation specifier that it stands for.
const SPECIFIERS: [(&str, &str); 4] = [
    ("amdgpu-rel32-lo", "rel32@lo"),
    ("amdgpu-rel32-hi", "rel32@hi"),
    ("amdgpu-gotprel32-lo", "gotpcrel32@lo"),
    ("amdgpu-gotprel32-hi", "gotpcrel32@hi"),
];

pub(super) fn emit_code(subtarget: &AmdgpuSubtarget, emitter: &mut FunctionEmitter<'_>) {
    let (func, mut emitted) = (emitter.func, EntitySet::<Block>::new());
    for &block in &func.layout {
        emitter.begin_block(block);
        emitted.insert(block);
        for id in func.insts(block) {
            let mut lowering = Lowering { emitter, id };
            match (func[id].opcode, func[id].target()) {
                (SI_PC_ADD_REL_OFFSET, _) => lowering.pc_relative_address(subtarget.has_wave64_hazards()),
                (mir::op::INLINEASM, _) => lowering.emitter.emit_inline_asm(id, &print_asm_operand),
                _ if func[id].is_bundled() => {}
                _ if let Some(second) = func.next(id).filter(|&next| func[next].is_bundled()) => {
                    lowering.dual_issue(second)
                }
                (SIMULATED_TRAP, _) => lowering.simulated_trap(),
                (_, Some(target)) if func[id].flags.contains(InstFlags::FAR) => {
                    lowering.long_branch(target, emitted.contains(target), subtarget.reserved_pair());
                }
                _ => lowering.plain_instruction(),
            }
        }
    }
}

/// The modifier `n` negates a constant.
fn print_asm_operand(_: &FunctionEmitter<'_>, mentioned: Mentioned<'_>, out: &mut String) {
    match (mentioned.operand.phys(), mentioned.operand.imm().unwrap_or(0)) {
        (Some(reg), _) => print_register(reg, out),
        (None, number) if mentioned.modifier == "n" => out.push_str(&number.wrapping_neg().to_string()),
        (None, number @ ..=64) => out.push_str(&number.to_string()),
        (None, number) => out.push_str(&format!("{number:#x}")),
    }
}

/// The lowering of one instruction.
struct Lowering<'a, 'b> {
    emitter: &'a mut FunctionEmitter<'b>,
    id: InstId,
}

impl Lowering<'_, '_> {
    fn emit<const N: usize>(&mut self, opcode: Opcode, operands: [Operand; N]) {
        let inst = Inst::new(opcode, operands, self.emitter.origin(self.id));
        self.emitter.out.inst(inst);
    }

    fn label(&self, kind: &str) -> Symbol {
        self.emitter.local_symbol(kind, self.id.as_u32())
    }

    fn plain_instruction(&mut self) {
        let mut inst = self.emitter.lower(self.id, |address| self.emitter.address(address));
        if inst.opcode == S_SETPC_B64_return {
            inst.opcode = S_SETPC_B64;
        }
        self.emitter.out.inst(inst);
    }

    /// One instruction, with the operands of X and then the opcode and the operands of Y.
    fn dual_issue(&mut self, second: InstId) {
        let [mut x, mut y] =
            [self.id, second].map(|id| self.emitter.lower(id, |address| self.emitter.address(address)));
        if !dual_issue::can_be_x(x.opcode) {
            std::mem::swap(&mut x, &mut y);
        }
        x.operands.push(Imm(y.opcode.0.into()));
        x.operands.extend(y.operands);
        self.emitter.out.inst(Inst { flags: DUAL_ISSUE, origin: self.emitter.origin(self.id), ..x });
    }

    /// Adds to a pair of SGPRs, or subtracts from it.
    fn update_pair(&mut self, pair: PhysReg, opcodes: [Opcode; 2], operands: [Operand; 2]) {
        for ((half, opcode), operand) in dwords(pair).zip(opcodes).zip(operands) {
            self.emit(opcode, [Reg(half), Reg(half), operand]);
        }
    }

    /// `waits` is for the hazard of overwriting a lane mask, which lies within the sequence.
    fn pc_relative_address(&mut self, waits: bool) {
        let [result, mir::Operand::Address(low), mir::Operand::Address(high)] = *self.emitter.func[self.id].explicit()
        else {
            unreachable!("the selector gives it the two halves of an address")
        };
        let pair = result.phys().expect("registers have been allocated");
        // A relocation counts from its own literal, which is 4 or 12 bytes past the address that `s_getpc_b64` gives.
        let wait_bytes = if waits { 4 } else { 0 };
        let halves = [self.relocation(low, wait_bytes + 4), self.relocation(high, wait_bytes + 12)];
        self.emit(S_GETPC_B64, [Reg(pair)]);
        if waits {
            self.emit(S_WAITCNT_DEPCTR, [Imm(depctr::SA_SDST)]);
        }
        self.update_pair(pair, [S_ADD_U32, S_ADDC_U32], halves);
    }

    fn relocation(&self, address: Address, distance: i64) -> Operand {
        let flag = self.emitter.func.symbols.target_flags(address.flags);
        let (_, specifier) = SPECIFIERS.iter().find(|(own, _)| *own == flag).expect("the selector uses no other flag");
        let symbol = Expr::from(self.emitter.base_symbol(address.base)).with(Specifier::At(specifier));
        symbol.offset(i64::from(address.offset) + distance).into()
    }

    fn long_branch(&mut self, target: Block, is_backward: bool, pair: PhysReg) {
        let (after_getpc, not_taken) = (self.label("pc"), self.label("next"));
        let inverse = inverse_branch(self.emitter.func[self.id].opcode);
        if let Some(inverse) = inverse {
            self.emit(inverse, [Expr::from(not_taken.clone()).into()]);
        }
        self.emit(S_GETPC_B64, [Reg(pair)]);
        self.emitter.out.label(after_getpc.clone());
        let (from, to) = (Expr::from(after_getpc), Expr::from(self.emitter.block_symbol(target)));
        if is_backward {
            self.update_pair(pair, [S_SUB_U32, S_SUBB_U32], [from.minus(to).into(), Imm(0)]);
        } else {
            self.update_pair(pair, [S_ADD_U32, S_ADDC_U32], [to.minus(from).into(), Imm(0)]);
        }
        self.emit(S_SETPC_B64, [Reg(pair)]);
        if inverse.is_some() {
            self.emitter.out.label(not_taken);
        }
    }

    /// gfx1100 ignores `s_trap 2` in a privileged wave. So the wave also does what the trap handler would: it sends
    /// the queue's doorbell an interrupt that aborts the dispatch, and halts. It needs none of its registers again.
    fn simulated_trap(&mut self) {
        const TRAP: i64 = 2;
        const GET_DOORBELL: i64 = 128;
        const DOORBELL_ID_MASK: i64 = 0x3ff;
        const ABORT_QUEUE: i64 = 0x400;
        const INTERRUPT: i64 = 1;
        const FATAL_HALT: i64 = 5;

        let (halt, no_lanes) = (self.label("halt"), self.label("next"));
        self.emit(S_CBRANCH_EXECZ, [Expr::from(no_lanes.clone()).into()]);
        self.emit(S_TRAP, [Imm(TRAP)]);
        self.emit(S_SENDMSG_RTN_B32, [Reg(reg::SGPR0), Imm(GET_DOORBELL)]);
        self.emit(S_WAITCNT, [Imm(0)]);
        self.emit(S_AND_B32, [Reg(reg::SGPR0), Reg(reg::SGPR0), Imm(DOORBELL_ID_MASK)]);
        self.emit(S_OR_B32, [Reg(reg::M0), Reg(reg::SGPR0), Imm(ABORT_QUEUE)]);
        self.emit(S_SENDMSG, [Imm(INTERRUPT)]);
        self.emitter.out.label(halt.clone());
        self.emit(S_SETHALT, [Imm(FATAL_HALT)]);
        self.emit(S_BRANCH, [Expr::from(halt).into()]);
        self.emitter.out.label(no_lanes);
    }
}
