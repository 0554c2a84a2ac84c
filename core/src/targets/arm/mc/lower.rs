//! Lowers machine instructions to real ones. The pseudo-instructions that passes keep to the end are spelled out here.

use crate::mc::{Directive, Expr, FunctionEmitter, Inst, Item, Operand, Specifier, Symbol};
use crate::mir::{self, Address, Base, InstFlags, InstId, OpFlags, Opcode, PhysReg, PoolValue};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Cc, Shift};
use crate::targets::arm::isa::{ISA, as_a32, op, reg, sub};
use crate::targets::arm::subtarget::SymbolAccess;

const NO_REG: Operand = Operand::Reg(PhysReg(0));
const PC: Operand = Operand::Reg(reg::PC);
/// The operand of `hint` that makes it a `nop`.
const NOP_HINT: i64 = 0;

pub(super) fn lower(subtarget: &ArmSubtarget, emitter: &mut FunctionEmitter<'_>, id: InstId) {
    let inst = &emitter.func[id];
    let mut lowering = Lowering { subtarget, emitter, id, inst };
    match inst.opcode {
        mir::op::INLINEASM => lowering.emitter.emit_inline_asm(id, &super::inline_asm::print_operand),
        opcode if ISA.flags(opcode).contains(OpFlags::META) => {}
        op::B | op::Bcc if inst.flags.contains(InstFlags::FAR) => lowering.far_branch(),
        op::B | op::TAILJMPd => lowering.emit(op::Bcc, [lowering.operand(0)]),
        op::SUBS_PC_LR => lowering.exception_return(),
        op::BL_PUSHLR => {
            let [sp, lr] = [reg::SP, reg::LR].map(Operand::Reg);
            lowering.emit(op::STMDB_UPD, [sp.clone(), sp, lr]);
            lowering.emit(op::BL, [lowering.operand(1)]);
        }
        op::LOADDUAL | op::STOREDUAL => lowering.dual_access(),
        op::PICADD | op::PICLDR | op::tPICADD => lowering.use_of_pc(),
        op::MOV_ga_pcrel | op::t2MOV_ga_pcrel => lowering.pc_relative_address(),
        op::BR_JTm_rs => lowering.jump_table(),
        op::CONSTPOOL_ENTRY => lowering.pool_entry(),
        op::t2Bcc if inst.flags.contains(InstFlags::FAR) => lowering.far_thumb_branch(),
        op::tTAILJMPdND => lowering.emit(op::t2B, [lowering.operand(0)]),
        op::tTAILJMPr => lowering.emit(op::tBX, [lowering.operand(0)]),
        op::tBX_RET => lowering.emit(op::tBX, [Operand::Reg(reg::LR)]),
        op::tBRIND => lowering.emit(op::tMOVr, [PC, lowering.operand(0)]),
        op::tBL_PUSHLR => {
            lowering.emit(op::tPUSH, [Operand::Reg(reg::LR)]);
            lowering.emit(op::tBL, [lowering.operand(3)]);
        }
        op::t2STMDB_UPD | op::t2LDMIA_UPD | op::t2LDMIA_RET if inst.explicit().len() == 5 => lowering.push_or_pop_one(),
        op::t2TBB_JT | op::t2TBH_JT => lowering.table_of_offsets(),
        op::t2BR_JT => lowering.table_of_branches(),
        _ => lowering.one_to_one(),
    }
}

/// The instruction that a pseudo-instruction with the same operands stands for.
pub(super) fn real_opcode(opcode: Opcode) -> Opcode {
    match opcode {
        op::LDRcp => op::LDRi12,
        op::LDMIA_RET => op::LDMIA_UPD,
        op::t2LDMIA_RET => op::t2LDMIA_UPD,
        op::tPOP_RET => op::tPOP,
        op::TAILJMPr => op::BX,
        real => real,
    }
}

struct Lowering<'a, 'f> {
    subtarget: &'a ArmSubtarget,
    emitter: &'a mut FunctionEmitter<'f>,
    id: InstId,
    inst: &'f mir::Inst,
}

impl Lowering<'_, '_> {
    fn one_to_one(&mut self) {
        let mut lowered = self.emitter.lower(self.id, |address| match as_a32(self.inst.opcode) {
            op::MOVi16 => self.emitter.address(address).with(Specifier::Prefix("lower16")),
            op::MOVTi16 => self.emitter.address(address).with(Specifier::Prefix("upper16")),
            _ => self.emitter.address(address),
        });
        lowered.opcode = real_opcode(lowered.opcode);
        self.emitter.out.inst(lowered);
    }

    fn operand(&self, index: usize) -> Operand {
        let lowered = self.emitter.lower_operand(&self.inst.operands[index], |address| self.emitter.address(address));
        lowered.unwrap_or(NO_REG)
    }

    /// An instruction with the condition of the pseudo-instruction. `given` lacks that and the `s` bit.
    fn emit<const N: usize>(&mut self, opcode: Opcode, given: [Operand; N]) {
        let inst = self.build(opcode, instr::condition(self.inst), given);
        self.emitter.out.inst(inst);
    }

    fn build<const N: usize>(&self, opcode: Opcode, cc: Cc, given: [Operand; N]) -> Inst {
        let (mut inst, mut given) = (Inst::new(opcode, [], self.emitter.origin(self.id)), given.into_iter());
        for desc in ISA.operands(opcode) {
            inst.operands.extend(match (desc.predicate, desc.class) {
                (true, None) => Some(Operand::Imm(cc as i64)),
                (true, Some(_)) if cc != Cc::Al => Some(Operand::Reg(reg::CPSR)),
                _ if desc.predicate || desc.optional_def => Some(NO_REG),
                _ => given.next(),
            });
        }
        inst
    }

    fn emit_word(&mut self, value: Expr) {
        self.emitter.out.value(4, value, self.inst.origin);
    }

    /// With the `s` bit, a write to `pc` also restores the status register of the interrupted code.
    fn exception_return(&mut self) {
        let operands = [PC, Operand::Reg(reg::LR), self.operand(0)];
        let mut inst = self.build(op::SUBri, instr::condition(self.inst), operands);
        inst.operands.pop();
        inst.operands.push(Operand::Reg(reg::CPSR));
        self.emitter.out.inst(inst);
    }

    fn dual_access(&mut self) {
        let half = |half| self.inst.operands[0].phys().and_then(|pair| ISA.sub_reg(pair, half));
        let [low, high] = [sub::gsub_0, sub::gsub_1].map(|part| half(part).map_or(NO_REG, Operand::Reg));
        let opcode = if self.inst.opcode == op::LOADDUAL { op::LDRD } else { op::STRD };
        if self.subtarget.set.is_thumb() {
            let offset = instr::LoadStore::decode(self.inst).and_then(|access| access.plain_offset()).unwrap_or(0);
            let opcode = if opcode == op::LDRD { op::t2LDRDi8 } else { op::t2STRDi8 };
            return self.emit(opcode, [low, high, self.operand(1), Operand::Imm(offset.into())]);
        }
        self.emit(opcode, [low, high, self.operand(1), self.operand(2), self.operand(3)]);
    }

    /// A 32-bit Thumb instruction needs two registers in its list.
    fn push_or_pop_one(&mut self) {
        let (base, data) = (self.operand(0), self.operand(4));
        match self.inst.opcode {
            op::t2STMDB_UPD => self.emit(op::t2STR_PRE, [base.clone(), data, base, Operand::Imm(-4)]),
            _ => self.emit(op::t2LDR_POST, [data, base.clone(), base, Operand::Imm(4)]),
        }
    }

    /// What the instruction at this label reads as `pc`.
    fn pc_at(&self, label: Symbol) -> Expr {
        Expr::from(label).offset(self.subtarget.set.pc_offset() as i64)
    }

    fn add_pc(&mut self, to: Operand, from: Operand) {
        match self.subtarget.set.is_thumb() {
            true => self.emit(op::tADDhirr, [to, from, PC]),
            false => self.emit(op::ADDrr, [to, PC, from]),
        }
    }

    /// The label of the instruction that adds `pc` to this entry of the constant pool.
    fn pc_label(&self, entry: u32) -> Symbol {
        self.emitter.local_symbol("PC", entry)
    }

    fn use_of_pc(&mut self) {
        let label = self.pc_label(self.inst.operands[2].imm().unwrap_or(0) as u32);
        self.emitter.out.label(label);
        if self.inst.opcode != op::PICLDR {
            self.add_pc(self.operand(0), self.operand(1));
        } else {
            self.emit(op::LDRrs, [self.operand(0), PC, self.operand(1), Operand::Imm(0)]);
        }
    }

    /// Position-independent code that cannot have a constant pool.
    fn pc_relative_address(&mut self) {
        let mir::Operand::Address(address) = self.inst.operands[1] else { return };
        let (to, label) = (self.operand(0), self.emitter.local_symbol("PIC", self.id.as_u32()));
        let distance = self.emitter.address(address).minus(self.pc_at(label.clone()));
        let [low, high] = ["lower16", "upper16"].map(|half| distance.clone().with(Specifier::Prefix(half)).into());
        let is_thumb = self.subtarget.set.is_thumb();
        self.emit(if is_thumb { op::t2MOVi16 } else { op::MOVi16 }, [to.clone(), low]);
        self.emit(if is_thumb { op::t2MOVTi16 } else { op::MOVTi16 }, [to.clone(), to.clone(), high]);
        self.emitter.out.label(label);
        self.add_pc(to.clone(), to);
    }

    /// The program counter reads as eight bytes ahead, so one word of padding puts the table there. Where the code
    /// cannot hold absolute addresses, the table is one of branches.
    fn jump_table(&mut self) {
        let (index, lsl) = (self.operand(1), Shift::Lsl as i64);
        let holds_addresses = self.subtarget.allows_addresses_in_code();
        if holds_addresses {
            self.emit(op::LDRrs, [PC, PC, index, Operand::Imm(lsl << 13 | 2)]);
        } else {
            self.emit(op::ADDrsi, [PC, PC, index, Operand::Imm(2 << 3 | lsl)]);
        }
        self.emit(op::HINT, [Operand::Imm(NOP_HINT)]);
        for &block in instr::jump_table(self.emitter.func, self.inst) {
            let target = Expr::from(self.emitter.block_symbol(block));
            if holds_addresses { self.emit_word(target) } else { self.emit(op::Bcc, [target.into()]) }
        }
    }

    /// `tbb` or `tbh`. Each entry counts the halfwords from the start of the table to its block.
    fn table_of_offsets(&mut self) {
        let (opcode, size) = if self.inst.opcode == op::t2TBB_JT { (op::t2TBB, 1) } else { (op::t2TBH, 2) };
        self.emit(opcode, [PC, self.operand(1)]);
        let start = self.emitter.local_symbol("JTI", instr::jump_table_number(self.inst).unwrap_or(0) as u32);
        self.emitter.out.label(start.clone());
        for &block in instr::jump_table(self.emitter.func, self.inst) {
            let distance = Expr::from(self.emitter.block_symbol(block)).minus(start.clone().into());
            self.emitter.out.value(size, Expr::Div(Box::new(distance), 2), self.inst.origin);
        }
        self.emitter.out.directive(Directive::Align(2));
    }

    /// The program counter reads as four bytes ahead, so a `nop` puts the table there.
    fn table_of_branches(&mut self) {
        self.emit(op::tADDhirr, [PC, PC, self.operand(1)]);
        self.emit(op::tHINT, [Operand::Imm(NOP_HINT)]);
        for &block in instr::jump_table(self.emitter.func, self.inst) {
            self.emit(op::t2B, [Expr::from(self.emitter.block_symbol(block)).into()]);
        }
    }

    /// In an IT block, a conditional branch reaches as far as a jump.
    fn far_thumb_branch(&mut self) {
        self.emit(op::t2IT, [Operand::Imm(instr::condition(self.inst) as i64), Operand::Imm(0b1000)]);
        self.emit(op::t2B, [self.operand(0)]);
    }

    /// Loads `pc` from the word after the load.
    fn far_branch(&mut self) {
        let (cc, Some(target)) = (instr::condition(self.inst), self.inst.target()) else { return };
        if cc != Cc::Al {
            let skip = self.build(op::Bcc, cc.inverse(), [Expr::Here.offset(12).into()]);
            self.emitter.out.inst(skip);
        }
        let load = self.build(op::LDRi12, Cc::Al, [PC, PC, Operand::Imm(-4)]);
        self.emitter.out.inst(load);
        self.emit_word(self.emitter.block_symbol(target).into());
    }

    fn pool_entry(&mut self) {
        let (func, entry) = (self.emitter.func, self.inst.operands[0].imm().unwrap_or(0) as u32);
        if self.subtarget.set.is_thumb() && func.previous(self.id).is_none() {
            self.emitter.out.directive(Directive::Align(4));
        }
        let label = self.emitter.base_symbol(Base::ConstantPool(entry));
        self.emitter.out.label(label);
        match func.constant_pool[entry as usize].value {
            PoolValue::Word(bits) => self.emit_word(Expr::Bits(bits.into())),
            PoolValue::DoubleWord(bits) => {
                self.emitter.out.value(8, Expr::Bits(bits), self.inst.origin);
                self.emitter.out.push(Item::Comment(format!("{:?}", f64::from_bits(bits))));
            }
            PoolValue::Vector(ref words) => {
                for &word in words {
                    self.emit_word(Expr::Bits(word.into()));
                }
            }
            PoolValue::Address(address) => self.emit_word(self.relocated(address, entry)),
            PoolValue::Written(_) => unreachable!("only pasted MIR has such entries, and it is printed as MIR"),
        }
    }

    /// The word from which the code gets a symbol's address.
    fn relocated(&self, address: Address, entry: u32) -> Expr {
        let target = self.emitter.address(address);
        let Base::Symbol(symbol) = address.base else { return target };
        let specifier = match self.subtarget.symbol_access(&self.emitter.func.symbols[symbol]) {
            SymbolAccess::Absolute => return target,
            SymbolAccess::PcRelative => return target.minus(self.pc_at(self.pc_label(entry))),
            SymbolAccess::LocalExec => return target.with(Specifier::Parenthesized("TPOFF")),
            SymbolAccess::Got => "GOT_PREL",
            SymbolAccess::InitialExec => "GOTTPOFF",
            SymbolAccess::GeneralDynamic => "TLSGD",
        };
        // These relocations count from the word itself.
        target.with(Specifier::Parenthesized(specifier)).minus(self.pc_at(self.pc_label(entry)).minus(Expr::Here))
    }
}
