//! Prints instructions in the assembler's syntax, by the names of their operands.

use std::fmt::Write;

use crate::mc::{Inst, InstPrinter, Operand};
use crate::mir::{Opcode, PhysReg};
use crate::targets::amdgpu::instructions::cache_policy::{DLC, GLC};
use crate::targets::amdgpu::instructions::{
    depctr, inline_float_constant, is_source_modifiers, operand_dwords, sdwa, source_modifier,
};
use crate::targets::amdgpu::isa::{
    self, Addressing, Encoding, ISA, MemoryOp, MfmaKind, OperandName, Traits, Unit, op, reg,
};
use crate::targets::amdgpu::matrix::Family;
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// The flag of an instruction that holds a dual-issued pair.
pub(super) const DUAL_ISSUE: u8 = 1;

impl InstPrinter for AmdgpuSubtarget {
    fn print_inst(&self, inst: &Inst, out: &mut String) {
        if inst.flags == DUAL_ISSUE {
            return print_dual_issue(self, inst, out);
        }
        let mnemonic = isa::mnemonic(inst.opcode, self.encoding());
        out.extend(mnemonic.expect("only instructions that the GPU has are selected"));
        let mut printer = Printer { subtarget: self, inst, out, separator: " " };
        match (inst.opcode, Unit::of(inst.opcode)) {
            (op::S_ENDPGM, _) => {}
            (op::S_WAITCNT, _) => printer.wait_counts(),
            (op::S_WAITCNT_DEPCTR, _) => printer.dependency_counter(),
            (op::BUFFER_WBL2 | op::BUFFER_INV, _) => printer.cache_policy(),
            (op::S_GETREG_B32 | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32, _) => printer.hardware_register_access(),
            (opcode, _) if let Some(Family::Mfma | Family::Smfmac) = Family::of(opcode) => printer.mfma(),
            (_, Unit::Vector) => printer.vector_alu(),
            (op::S_MEMTIME | op::S_MEMREALTIME, _) | (_, Unit::Scalar | Unit::None) => printer.plain_operands(),
            (_, unit) => printer.memory(unit),
        }
    }
}

fn print_dual_issue(subtarget: &AmdgpuSubtarget, pair: &Inst, out: &mut String) {
    let (x, rest) = pair.operands.split_at(ISA.operands(pair.opcode).len());
    let y_opcode = Opcode(rest[0].imm().expect("the opcode of Y follows X") as u16);
    for (separator, opcode, operands) in [("", pair.opcode, x), (" :: ", y_opcode, &rest[1..])] {
        let [stem, _] = isa::mnemonic(opcode, subtarget.encoding()).expect("RDNA3 has the instructions that it pairs");
        out.extend([separator, "v_dual_", stem.trim_start_matches("v_")]);
        let inst = Inst::new(opcode, operands.iter().cloned(), pair.origin);
        Printer { subtarget, inst: &inst, out, separator: " " }.plain_operands();
    }
}

struct Printer<'a> {
    subtarget: &'a AmdgpuSubtarget,
    inst: &'a Inst,
    out: &'a mut String,
    /// What comes before the next operand.
    separator: &'static str,
}

impl Printer<'_> {
    fn position(&self, name: OperandName) -> Option<usize> {
        isa::operand_index(self.inst.opcode, name)
    }

    /// Zero if the instruction has no such operand.
    fn immediate(&self, name: OperandName) -> i64 {
        self.position(name).and_then(|position| self.inst.operands[position].imm()).unwrap_or(0)
    }

    fn is_tied(&self, position: usize) -> bool {
        ISA.operands(self.inst.opcode)[position].tied.is_some()
    }

    fn plain_operands(&mut self) {
        for position in 0..self.inst.operands.len() {
            if !self.is_tied(position) {
                self.operand(position);
            }
        }
    }

    /// The register is written first in a write, and last in a read.
    fn hardware_register_access(&mut self) {
        let field = self.immediate(OperandName::Simm16);
        let register = format!("hwreg({}, {}, {})", field & 63, field >> 6 & 31, (field >> 11) + 1);
        if self.inst.opcode == op::S_GETREG_B32 {
            self.operand(0);
            self.start_operand(&register);
        } else {
            self.start_operand(&register);
            self.operand(0);
        }
    }

    /// A count that waits for nothing is left out, unless all are.
    fn wait_counts(&mut self) {
        let operand = self.immediate(OperandName::Simm16);
        let counts = self.subtarget.waitcnt_fields().map(|field| (field.name, field.decode(operand), field.max()));
        let waits_for_nothing = counts.iter().all(|(_, count, max)| count == max);
        for (name, count, max) in counts {
            if count != max || waits_for_nothing {
                _ = write!(self.out, " {name}({count})");
            }
        }
    }

    fn dependency_counter(&mut self) {
        let operand = self.immediate(OperandName::Simm16);
        for (_, name) in depctr::NAMES.iter().filter(|(own, _)| *own == operand) {
            self.out.extend([" depctr_", name, "(0)"]);
        }
    }

    fn vector_alu(&mut self) {
        let opcode = self.inst.opcode;
        // A 32-bit encoding has no field for a lane mask, yet the syntax names the `vcc` that it implies.
        let implies_vcc =
            |implicit: &[PhysReg]| !Traits::of(opcode).contains(Traits::VOP3) && implicit.contains(&reg::VCC);
        for position in 0..ISA.num_defs(opcode) {
            self.operand(position);
        }
        if implies_vcc(ISA.implicit_defs(opcode)) {
            self.start_operand(ISA.reg_name(self.subtarget.wave.vcc));
        }
        // A mixed-precision instruction has the signs of a plain one, and the selects of a packed one.
        let is_packed = Traits::of(opcode).contains(Traits::VOP3P) && opcode != op::V_FMA_MIX_F32;
        let mut modifiers = 0;
        for (position, &name) in isa::operand_names(opcode).iter().enumerate() {
            if is_source_modifiers(name) && !is_packed {
                modifiers = self.immediate(name);
            } else if matches!(name, OperandName::Src0 | OperandName::Src1 | OperandName::Src2)
                && (!self.is_tied(position) || Traits::of(opcode).contains(Traits::WMMA))
            {
                self.source(position, std::mem::take(&mut modifiers));
            }
        }
        if implies_vcc(ISA.implicit_uses(opcode)) {
            self.start_operand(ISA.reg_name(self.subtarget.wave.vcc));
        }
        if is_packed {
            let count = if self.position(OperandName::Src2).is_some() { 3 } else { 2 };
            self.source_bits("op_sel", source_modifier::OP_SEL_0, count, false);
            self.source_bits("op_sel_hi", source_modifier::OP_SEL_1, count, true);
            self.source_bits("neg_lo", source_modifier::NEGATE, count, false);
            self.source_bits("neg_hi", source_modifier::NEGATE_HIGH, count, false);
        } else if Traits::of(opcode).contains(Traits::DPP) {
            self.dpp_controls();
        } else if Traits::of(opcode).contains(Traits::SDWA) {
            self.sdwa_selects();
        } else if opcode == op::V_FMA_MIX_F32 {
            self.source_bits("op_sel", source_modifier::OP_SEL_0, 3, false);
            self.source_bits("op_sel_hi", source_modifier::OP_SEL_1, 3, false);
        } else if self.immediate(OperandName::Src0Modifiers) & source_modifier::DST_OP_SEL != 0 {
            self.out.push_str(" op_sel:[0,0,1]");
        } else {
            // Only the two flags of `v_permlane16` and `v_permlanex16` are ever set here.
            self.source_bits("op_sel", source_modifier::OP_SEL_0, 2, false);
        }
        if self.immediate(OperandName::Clamp) != 0 {
            self.out.push_str(" clamp");
        }
    }

    /// The fourth register of an SMFMAC is not its addend, but the indices of its sparse factor.
    fn mfma(&mut self) {
        for position in 0..4 {
            self.operand(position);
        }
        self.named_number(OperandName::Cbsz, "cbsz");
        self.named_number(OperandName::Abid, "abid");
        let is_dgemm = MfmaKind::of(self.inst.opcode) == Some(MfmaKind::Dgemm);
        match self.immediate(OperandName::Blgp) {
            bits @ 1.. if is_dgemm && self.subtarget.encoding() == Encoding::Gfx942 => {
                _ = write!(self.out, " neg:[{},{},{}]", bits & 1, bits >> 1 & 1, bits >> 2);
            }
            _ => self.named_number(OperandName::Blgp, "blgp"),
        }
    }

    /// One bit of the modifiers of the first sources, as in `neg_lo:[1,0,0]`. Nothing if all have the default.
    fn source_bits(&mut self, name: &str, bit: i64, count: usize, default: bool) {
        let operands = [OperandName::Src0Modifiers, OperandName::Src1Modifiers, OperandName::Src2Modifiers];
        let bits = operands.map(|modifiers| if self.immediate(modifiers) & bit != 0 { "1" } else { "0" });
        if bits[..count].contains(if default { &"0" } else { &"1" }) {
            _ = write!(self.out, " {name}:[{}]", bits[..count].join(","));
        }
    }

    /// The last operands, one for each source. No instruction that is selected writes only a part of its result.
    fn sdwa_selects(&mut self) {
        let names = isa::operand_names(self.inst.opcode);
        let sources = 1 + usize::from(names.contains(&OperandName::Src1));
        if names.iter().filter(|&&name| name == OperandName::Other).count() > sources {
            self.out.push_str(" dst_sel:DWORD dst_unused:UNUSED_PAD");
        }
        for (source, select) in self.inst.operands[names.len() - sources..].iter().enumerate() {
            _ = write!(self.out, " src{source}_sel:{}", sdwa::NAMES[select.imm().unwrap_or(0) as usize]);
        }
    }

    fn dpp_controls(&mut self) {
        let control = self.subtarget.dpp_control(self.immediate(OperandName::DppCtrl));
        let (rows, banks) = (self.immediate(OperandName::RowMask), self.immediate(OperandName::BankMask));
        _ = write!(self.out, " {} row_mask:{rows:#x} bank_mask:{banks:#x}", control.expect("the selector checks it"));
        self.named_number(OperandName::BoundCtrl, "bound_ctrl");
    }

    fn source(&mut self, position: usize, modifiers: i64) {
        let is_constant = self.inst.operands[position].imm().is_some();
        let (open, close) = match (modifiers & source_modifier::NEGATE != 0, modifiers & source_modifier::ABSOLUTE != 0)
        {
            _ if modifiers & source_modifier::SEXT != 0 => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            // A minus sign would become part of the constant.
            (true, false) if is_constant => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (false, false) => ("", ""),
        };
        self.start_operand(open);
        self.value(position);
        self.out.push_str(close);
    }

    fn memory(&mut self, unit: Unit) {
        use OperandName::*;
        let order: &[OperandName] = match unit {
            Unit::ScalarMemory => &[Sdst, Sbase, Soffset],
            Unit::Lds => &[Vdst, Addr, Data0, Data1],
            Unit::Buffer => &[Vdata, Vaddr, Srsrc, Soffset],
            Unit::Flat => &[Vdst, Vaddr, Vdata],
            _ => &[Vdst, Vaddr, Vdata, Saddr],
        };
        for &name in order {
            match self.position(name) {
                Some(position) => self.operand(position),
                None if matches!(name, Vaddr | Saddr) => self.start_operand("off"),
                None => {}
            }
        }
        if self.position(Format).is_some() {
            _ = write!(self.out, " format:{}", self.immediate(Format));
        }
        if unit == Unit::Buffer {
            self.out.push_str(match MemoryOp::of(self.inst.opcode).map(|memory_op| memory_op.addressing) {
                Some(Addressing::Offen) => " offen",
                Some(Addressing::Idxen) => " idxen",
                Some(Addressing::Bothen) => " idxen offen",
                _ => "",
            });
        }
        if unit == Unit::ScalarMemory && self.position(Soffset).is_none() {
            _ = write!(self.out, ", {:#x}", self.immediate(Offset));
        } else {
            for (name, text) in [(Offset, "offset"), (Offset0, "offset0"), (Offset1, "offset1")] {
                self.named_number(name, text);
            }
        }
        if unit != Unit::ScalarMemory {
            self.cache_policy();
        } else {
            // Scalar loads have kept the older names on every GPU.
            for (bit, name) in [(GLC, " glc"), (DLC, " dlc")] {
                if self.immediate(Cpol) & bit != 0 {
                    self.out.push_str(name);
                }
            }
        }
    }

    fn cache_policy(&mut self) {
        for &(bit, name) in self.subtarget.cache_policy_bits() {
            if self.immediate(OperandName::Cpol) & bit != 0 {
                self.out.extend([" ", name]);
            }
        }
    }

    /// Such as `offset:16`. Zero is left out.
    fn named_number(&mut self, name: OperandName, text: &str) {
        let value = self.immediate(name);
        if value != 0 {
            self.out.extend([" ", text, ":", itoa::Buffer::new().format(value)]);
        }
    }

    fn start_operand(&mut self, text: &str) {
        self.out.extend([self.separator, text]);
        self.separator = ", ";
    }

    fn operand(&mut self, position: usize) {
        self.start_operand("");
        self.value(position);
    }

    fn value(&mut self, position: usize) {
        match self.inst.operands[position] {
            Operand::Reg(reg) => print_register(reg, self.out),
            Operand::Expr(ref expr) => _ = write!(self.out, "{expr}"),
            Operand::Imm(number @ -16..=64) => self.out.push_str(itoa::Buffer::new().format(number)),
            Operand::Imm(bits) => {
                match operand_dwords(self.inst.opcode, position).and_then(|dwords| inline_float_constant(bits, dwords))
                {
                    Some(float) => self.out.push_str(float),
                    None => _ = write!(self.out, "{:#x}", bits as u32),
                }
            }
        }
    }
}

pub(super) fn print_register(reg: PhysReg, out: &mut String) {
    let Some((file, first)) = dwords(reg).next().and_then(hardware_number) else {
        return out.push_str(match reg {
            reg::SGPR_NULL | reg::SGPR_NULL64 => "null",
            reg::FLAT_SCR_LO => "flat_scratch_lo",
            reg::FLAT_SCR_HI => "flat_scratch_hi",
            _ => ISA.reg_name(reg),
        });
    };
    print_register_range(file, first, dwords(reg).count() as u32, out);
}

/// `v4` or `v[4:6]`. The range need not be a tuple that an instruction could take.
pub(super) fn print_register_range(file: RegFile, first: u32, count: u32, out: &mut String) {
    out.push(file.letter());
    match count {
        1 => out.push_str(itoa::Buffer::new().format(first)),
        _ => _ = write!(out, "[{first}:{}]", first + count - 1),
    }
}
