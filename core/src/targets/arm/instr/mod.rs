//! How ARM instructions are spelled in MIR. Passes build and take apart instructions only through this module.

mod alu;
mod condition;
mod load_store;
pub(super) mod neon;
mod neon_access;
mod registers;
mod set;
mod size;
mod system_registers;

pub(super) use self::alu::{Alu, Operand2, Operand2Form, Shift};
pub(super) use self::condition::Cc;
pub(super) use self::load_store::{AccessKind, AddressMode, Indexing, LoadStore, Offset, OffsetField, Width};
pub(super) use self::neon_access::NeonAccess;
pub(super) use self::registers::{GPRS, GprSet, double, is_low, register_named, single};
pub(super) use self::set::InstrSet;
pub(super) use self::size::{jump_table, jump_table_number, size};
pub(super) use self::system_registers::{
    VFP_SYSTEM_REGISTERS, VfpSystemRegister, m_profile_register, m_profile_register_name, status_register_mask,
    status_register_name,
};
use crate::diagnostics::Span;
use crate::mir::{
    self, Address, Base, Function, Inst, InstFlags, OpFlags, Opcode, Operand, Operands, PhysReg, PoolEntry, PoolValue,
    RegClass, RegFlags, RegOperand,
};
use crate::targets::arm::isa::{ISA, as_a32, class, op, predicate_index, reg, s_bit_index};

/// The class of every integer value in A32. All instructions that we select accept it.
pub(super) const WORD: RegClass = class::GPRnopc;

/// The bit of the shift operand of `ssat` and `usat` that makes it a shift to the right.
pub(super) const SATURATION_ASR: u32 = 1 << 5;

const OPCODE_COUNT: usize = op::t__brkdiv0.0 as usize + 1;

/// A table of what some opcodes are. Nearly every pass asks, and a `match` would search.
const fn by_opcode<T: Copy>(mut groups: &[(&[Opcode], T)]) -> [Option<T>; OPCODE_COUNT] {
    let mut table = [None; OPCODE_COUNT];
    while let [(opcodes, value), later @ ..] = groups {
        let mut nth = 0;
        while nth < opcodes.len() {
            table[opcodes[nth].0 as usize] = Some(*value);
            nth += 1;
        }
        groups = later;
    }
    table
}

/// An instruction that always runs and leaves the flags alone. `given` lacks the condition and the `s` bit.
pub(super) fn build(opcode: Opcode, given: &[Operand], origin: Span) -> Inst {
    let (declared, mut given) = (ISA.operands(opcode), given.iter());
    let (defs, uses) = (ISA.implicit_defs(opcode), ISA.implicit_uses(opcode));
    let mut operands = Operands::from_buf([Operand::NO_REG; _]);
    let (mut count, mut dead_if_optional) = (0, RegFlags::empty());
    if declared.len() > operands.len() {
        operands.resize(declared.len(), Operand::NO_REG);
    }
    let places = &mut operands[..];
    for desc in declared {
        if desc.optional_def {
            // The `s` bit says whether `adc` writes the flags, though its description always lists them.
            dead_if_optional = RegFlags::DEAD;
        }
        match (desc.predicate || desc.optional_def, desc.class) {
            (true, None) => places[count] = Operand::Imm(Cc::Al as i64),
            (true, Some(_)) => {}
            (false, _) if let Some(&operand) = given.next() => places[count] = operand,
            (false, _) => continue,
        }
        count += 1;
    }
    operands.truncate(count);
    for &operand in given {
        operands.push(operand);
    }
    for &reg in defs {
        operands.push(Operand::flagged(reg, RegFlags::DEF | RegFlags::IMPLICIT | dead_if_optional));
    }
    for &reg in uses {
        operands.push(Operand::implicit_read(reg));
    }
    Inst::with_operands(opcode, operands, origin)
}

/// Another instruction in the place of `old`, with its instruction set, condition, origin and memory operands.
pub(super) fn rebuild(old: &Inst, opcode: Opcode, given: &[Operand]) -> Inst {
    let flags = old.flags - InstFlags::PROMISES;
    let new = InstrSet::of(old.opcode).build(opcode, given, old.origin);
    let mut inst = Inst { flags, accesses: old.accesses.clone(), written: old.written, ..new };
    if is_conditional(old) {
        predicate(&mut inst, condition(old), &|_| true);
    }
    inst
}

pub(super) fn imm(value: impl Into<i64>) -> Operand {
    Operand::Imm(value.into())
}

/// The float that the eight bits of a `vmov` stand for.
pub(super) fn float_of_byte(byte: u8) -> f64 {
    let magnitude = f64::from(16 + (byte & 15)) * 2f64.powi(i32::from(byte >> 4 & 7 ^ 4) - 7);
    if byte & 0x80 == 0 { magnitude } else { -magnitude }
}

/// Whether the opcode makes a constant or an address, and stands for more than one instruction.
pub(super) fn is_costly_constant(opcode: Opcode) -> bool {
    matches!(as_a32(opcode), op::MOVi32imm | op::MOV_ga_pcrel | op::LDRLIT_ga_pcrel | op::LDRLIT_ga_pcrel_ldr)
}

/// The address of `value` in the function's constant pool.
pub(super) fn constant_pool_address(func: &mut Function, value: PoolValue) -> Operand {
    /// An equal constant further back than this is beyond the reach of a shared load anyway.
    const MAX_SEARCH: usize = 256;
    let pool = &mut func.constant_pool;
    let known = (pool.len().saturating_sub(MAX_SEARCH)..pool.len()).find(|&index| pool[index].value == value);
    let index = known.unwrap_or_else(|| {
        pool.push(PoolEntry { value, align: 4 });
        pool.len() - 1
    });
    Operand::Address(Address::new(Base::ConstantPool(index as u32), 0))
}

pub(super) fn condition(inst: &Inst) -> Cc {
    predicate_index(inst.opcode).and_then(|index| Cc::from_number(inst.operands.get(index)?.imm()?)).unwrap_or(Cc::Al)
}

pub(super) fn is_conditional(inst: &Inst) -> bool {
    condition(inst) != Cc::Al
}

pub(super) fn set_condition(inst: &mut Inst, cc: Cc) {
    if let Some(index) = predicate_index(inst.opcode).filter(|index| index + 1 < inst.operands.len()) {
        inst.operands[index] = Operand::Imm(cc as i64);
        inst.operands[index + 1] = if cc == Cc::Al { Operand::NO_REG } else { Operand::read(reg::CPSR) };
    }
}

/// Makes allocated code conditional. A register that it writes is also read, if it `holds_value` that may survive.
pub(super) fn predicate(inst: &mut Inst, cc: Cc, holds_value: &dyn Fn(PhysReg) -> bool) {
    set_condition(inst, cc);
    for index in 0..inst.operands.len() {
        let Some(written) = inst.operands[index].as_reg().filter(|reg| reg.is_def()).and_then(|def| def.reg.phys())
        else {
            continue;
        };
        if written != reg::PC && holds_value(written) && !inst.reads().any(|read| read.reg == written.into()) {
            inst.operands.push(Operand::implicit_read(written));
        }
    }
}

pub(super) fn has_s_bit(inst: &Inst) -> bool {
    s_bit_index(inst.opcode).is_some_and(|index| inst.operands.get(index).and_then(Operand::phys) == Some(reg::CPSR))
}

pub(super) fn set_s_bit(inst: &mut Inst) {
    if let Some(index) = s_bit_index(inst.opcode) {
        inst.operands[index] = Operand::def(reg::CPSR);
        for cpsr in inst.regs_mut().filter(|operand| is_flags(operand)) {
            cpsr.flags -= RegFlags::DEAD;
        }
    }
}

/// Whether a Thumb instruction needs an `it` before it. Only a branch can hold a condition itself.
pub(super) fn needs_it_block(inst: &Inst) -> bool {
    is_conditional(inst) && as_a32(inst.opcode) != op::Bcc
}

pub(super) fn is_flags(operand: &RegOperand) -> bool {
    operand.reg == reg::CPSR.into()
}

pub(super) fn reads_flags(inst: &Inst) -> bool {
    inst.reads().any(is_flags)
}

/// Whether the flags may be different after the instruction.
pub(super) fn writes_flags(inst: &Inst) -> bool {
    inst.defs().any(is_flags) || is_opaque(inst) || ISA.flags(inst.opcode).contains(OpFlags::CALL)
}

/// Whether we cannot tell what the instruction does.
pub(super) fn is_opaque(inst: &Inst) -> bool {
    use crate::mir::op::{BUNDLE, INLINEASM, INLINEASM_BR};
    inst.flags.intersects(InstFlags::UNKNOWN_EFFECTS | InstFlags::BUNDLED)
        || matches!(inst.opcode, INLINEASM | INLINEASM_BR | BUNDLE)
}

/// Whether an operand is or overlaps `reg`, or a call's mask clobbers it.
pub(super) fn mentions(inst: &Inst, reg: PhysReg) -> bool {
    inst.regs().any(|operand| overlaps(operand, reg)) || clobbers(inst, reg)
}

pub(super) fn writes(inst: &Inst, reg: PhysReg) -> bool {
    defines(inst, reg) || clobbers(inst, reg)
}

/// Whether a def is or overlaps `reg`.
pub(super) fn defines(inst: &Inst, reg: PhysReg) -> bool {
    inst.defs().any(|def| overlaps(def, reg))
}

fn overlaps(operand: &RegOperand, reg: PhysReg) -> bool {
    operand.reg.phys().is_some_and(|own| ISA.overlap(own, reg))
}

fn clobbers(inst: &Inst, reg: PhysReg) -> bool {
    inst.operands.iter().any(|operand| matches!(*operand, Operand::RegMask(mask) if !ISA.mask_keeps(mask, reg)))
}

/// What to call an instruction in a remark.
pub(super) fn name(inst: &Inst) -> &'static str {
    match crate::targets::arm::isa::mnemonic(inst.opcode) {
        _ if let Some((Alu::Mov, Operand2::ByImm(_, shift, _) | Operand2::ByReg(_, shift, _))) = Alu::decode(inst) => {
            shift.name()
        }
        _ if inst.opcode == op::LOADDUAL => "ldrd",
        _ if inst.opcode == op::STOREDUAL => "strd",
        _ if inst.opcode == mir::op::INLINEASM => "asm",
        _ if matches!(inst.opcode, op::tLDMIA_UPD | op::t2LDMIA_RET) => "ldm",
        "" => ISA.opcode_name(inst.opcode),
        mnemonic => mnemonic,
    }
}
