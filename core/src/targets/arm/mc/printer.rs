//! Prints instructions in unified syntax.

use std::fmt::{Display, Write};

use smallvec::SmallVec;

use super::thumb_printer::is_marked_wide;
use crate::mc::{Inst, InstPrinter, Operand};
use crate::mir::{OpFlags, Opcode, PhysReg};
use crate::targets::arm::instr::{self, AccessKind, AddressMode, Alu, Cc, OffsetField, Operand2Form, Shift, Width};
use crate::targets::arm::isa::{self, ISA, as_a32, class, op, reg, sub};

/// The hints that have a name, by number.
const HINTS: [&str; 5] = ["nop", "yield", "wfe", "wfi", "sev"];
/// The options of `dmb` and `dsb` that have a name in every version of the architecture.
const BARRIER_OPTIONS: [(i64, &str); 8] =
    [(2, "oshst"), (3, "osh"), (6, "nshst"), (7, "nsh"), (10, "ishst"), (11, "ish"), (14, "st"), (15, "sy")];

pub(super) struct Printer;

impl InstPrinter for Printer {
    fn print_inst(&self, inst: &Inst, out: &mut String) {
        if let syntax = backlit_isa::neon::syntax(inst.opcode)
            && !syntax.is_empty()
        {
            return super::neon_printer::print(inst, syntax, out);
        }
        let mut line = Line { inst, out, is_first_operand: true };
        if isa::is_thumb(inst.opcode) && line.thumb_only() {
            return;
        }
        if let Some(alu) = Alu::of(inst.opcode)
            && Shift::of(inst.opcode).is_none()
        {
            line.data_processing(alu);
        } else if let Some(kind) = AccessKind::of(inst.opcode) {
            line.load_or_store(kind);
        } else if ISA.flags(inst.opcode).contains(OpFlags::VARIADIC) {
            line.load_or_store_multiple();
        } else {
            line.other();
        }
    }

    fn size(&self, inst: &Inst) -> Option<u8> {
        Some(ISA.size(inst.opcode) as u8)
    }
}

/// The text of one instruction in the making.
pub(super) struct Line<'a> {
    pub inst: &'a Inst,
    pub out: &'a mut String,
    is_first_operand: bool,
}

impl Line<'_> {
    pub fn imm(&self, index: usize) -> i64 {
        self.inst.operands[index].imm().unwrap_or(0)
    }

    pub fn reg_name(&self, index: usize) -> &'static str {
        self.inst.operands[index].reg().map_or("", |reg| ISA.reg_name(reg))
    }

    /// The stem with the `s` bit, the condition and the data type.
    pub fn mnemonic(&mut self, stem: &str) {
        let opcode = self.inst.opcode;
        self.out.push_str(stem);
        if isa::s_bit_index(opcode).is_some_and(|index| self.inst.operands[index].reg() == Some(reg::CPSR)) {
            self.out.push('s');
        }
        if let Some(cc) = isa::predicate_index(opcode).and_then(|index| Cc::from_number(self.imm(index)))
            && cc != Cc::Al
        {
            self.out.push_str(cc.suffix());
        }
        if stem.starts_with('v') && !stem.contains('.') {
            self.out.push_str(data_type(opcode));
        } else if isa::is_thumb(opcode) && is_marked_wide(opcode) {
            self.out.push_str(".w");
        }
    }

    fn start_operand(&mut self) {
        if std::mem::take(&mut self.is_first_operand) {
            self.out.push('\t');
        } else {
            self.out.push_str(", ");
        }
    }

    /// The next operand, as it is given.
    pub fn text(&mut self, text: impl Display) {
        self.start_operand();
        self.append(text);
    }

    fn append(&mut self, text: impl Display) {
        write!(self.out, "{text}").expect("a string takes any text");
    }

    pub fn number(&mut self, value: i64) {
        self.start_operand();
        self.out.push('#');
        self.out.push_str(itoa::Buffer::new().format(value));
    }

    /// The operands at these positions. A pair is written as its two registers.
    pub fn operands(&mut self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            match self.inst.operands[index] {
                Operand::Reg(pair) if ISA.contains(class::GPRPair, pair) => {
                    for half in [sub::gsub_0, sub::gsub_1] {
                        self.register(ISA.sub_reg(pair, half).unwrap_or(pair));
                    }
                }
                Operand::Reg(reg) => self.register(reg),
                Operand::Imm(value) => self.number(value),
                Operand::Expr(ref expr) => self.text(expr),
            }
        }
    }

    fn register(&mut self, reg: PhysReg) {
        self.start_operand();
        self.out.push_str(ISA.reg_name(reg));
    }

    fn shift(&mut self, shift: Shift, count: i64) {
        if count != 0 {
            self.out.extend([", ", shift.name(), " #", itoa::Buffer::new().format(count)]);
        }
    }

    fn data_processing(&mut self, alu: Alu) {
        let (form, second) = (alu.form(self.inst.opcode), alu.operand2_index());
        let shift_field = match form {
            Operand2Form::ShiftedByImm => self.imm(second + 1),
            Operand2Form::ShiftedByReg => self.imm(second + 2),
            _ => 0,
        };
        let shift = Shift::from_number(shift_field & 7);
        // A move with a shift is written as that shift.
        self.mnemonic(match shift {
            Some(shift) if alu == Alu::Mov => shift.name(),
            _ => isa::mnemonic(self.inst.opcode),
        });
        self.operands(0..second);
        match form {
            Operand2Form::Imm => self.number((self.imm(second) as i32).into()),
            _ => self.operands([second]),
        }
        match (shift, form) {
            (None, _) if shift_field != 0 => self.text("rrx"),
            (None, _) => {}
            (Some(_), Operand2Form::ShiftedByImm) if alu == Alu::Mov => self.number(shift_field >> 3),
            (Some(shift), Operand2Form::ShiftedByImm) => self.shift(shift, shift_field >> 3),
            (Some(_), _) if alu == Alu::Mov => self.operands([second + 1]),
            (Some(shift), _) => self.text(format_args!("{} {}", shift.name(), self.reg_name(second + 1))),
        }
    }

    fn load_or_store(&mut self, kind: AccessKind) {
        self.mnemonic(isa::mnemonic(self.inst.opcode));
        self.operands([kind.data_index()]);
        self.address(kind, kind.base_index());
    }

    /// The base at this position, and the offset after it.
    fn address(&mut self, kind: AccessKind, base: usize) {
        if self.inst.operands[base].reg().is_none() {
            return self.operands([base]);
        }
        self.start_operand();
        self.out.push('[');
        self.out.push_str(self.reg_name(base));
        if kind.mode == AddressMode::PostIndexed {
            self.out.push(']');
        }
        let (index, field) = match self.inst.operands[base + 1] {
            Operand::Reg(index) => (index, OffsetField::decode(kind.width, self.imm(base + 2))),
            _ => (PhysReg(0), OffsetField::of_immediate(kind.width, self.imm(base + 1))),
        };
        if index != PhysReg(0) {
            self.out.extend([if field.subtracts { ", -" } else { ", " }, ISA.reg_name(index)]);
            self.shift(field.shift, field.magnitude.into());
        } else if field.magnitude != 0 || kind.mode != AddressMode::Offset {
            self.number(field.signed().into());
        }
        match kind.mode {
            AddressMode::Offset => self.out.push(']'),
            AddressMode::PreIndexed => self.out.push_str("]!"),
            AddressMode::PostIndexed => {}
        }
    }

    fn load_or_store_multiple(&mut self) {
        let writes_back = ISA.num_defs(self.inst.opcode) == 1;
        match (as_a32(self.inst.opcode), self.inst.operands[0].reg() == Some(reg::SP)) {
            (op::STMDB_UPD, true) => self.mnemonic("push"),
            (op::LDMIA_UPD, true) => self.mnemonic("pop"),
            (op::VSTMDDB_UPD, true) => self.mnemonic("vpush"),
            (op::VLDMDIA_UPD, true) => self.mnemonic("vpop"),
            (opcode, _) => {
                self.mnemonic(if opcode == op::tLDMIA_UPD { "ldm" } else { isa::mnemonic(self.inst.opcode) });
                self.operands([0]);
                self.out.push_str(if writes_back { "!" } else { "" });
            }
        }
        self.register_list(3 + usize::from(writes_back));
    }

    /// The operands from this position on.
    pub fn register_list(&mut self, first: usize) {
        self.start_operand();
        self.out.extend(["{", self.reg_name(first)]);
        self.operands(first + 1..self.inst.operands.len());
        self.out.push('}');
    }

    /// An instruction whose operands are written as they are declared, but for the cases here.
    fn other(&mut self) {
        let opcode = self.inst.opcode;
        let declared = ISA.operands(opcode).iter().enumerate();
        let written = declared.filter(|(_, desc)| desc.tied.is_none() && !desc.predicate && !desc.optional_def);
        let written: SmallVec<[usize; 6]> = written.map(|(index, _)| index).collect();
        let (leading, last) = (written.iter().copied().take(written.len().saturating_sub(1)), written.last().copied());
        let last_imm = last.map_or(0, |last| self.imm(last));
        let (stem, opcode) = (isa::mnemonic(opcode), as_a32(opcode));
        let hint = if opcode == op::HINT { HINTS.get(last_imm as usize) } else { None };
        self.mnemonic(hint.unwrap_or(&stem));
        match opcode {
            op::HINT if hint.is_some() => {}
            op::BX_RET => self.register(reg::LR),
            op::LDRD | op::STRD => {
                self.operands([0, 1]);
                self.address(
                    AccessKind { width: Width::Pair, loads: opcode == op::LDRD, mode: AddressMode::Offset },
                    2,
                );
            }
            op::BFC | op::BFI => {
                let field = !(last_imm as u32);
                self.operands(leading);
                self.number(field.trailing_zeros().into());
                self.number(field.count_ones().into());
            }
            op::UBFX | op::SBFX => {
                self.operands(leading);
                self.number(last_imm + 1);
            }
            op::SSAT | op::USAT | op::SSAT16 | op::USAT16 => {
                self.operands([0]);
                self.number(self.imm(1) + i64::from(matches!(opcode, op::SSAT | op::SSAT16)));
                self.operands([2]);
                let goes_right = last_imm as u32 & instr::SATURATION_ASR != 0;
                self.shift(if goes_right { Shift::Asr } else { Shift::Lsl }, last_imm & 31);
            }
            op::PKHBT | op::PKHTB => {
                self.operands(leading);
                self.shift(if opcode == op::PKHTB { Shift::Asr } else { Shift::Lsl }, last_imm);
            }
            _ if stem.starts_with("sxt") || stem.starts_with("uxt") => {
                let has_rotation = last.is_some_and(|last| self.inst.operands[last].reg().is_none());
                self.operands(written.iter().copied().take(written.len() - usize::from(has_rotation)));
                self.shift(Shift::Ror, 8 * last_imm);
            }
            op::FCONSTS | op::FCONSTD => {
                self.operands(leading);
                self.text(format_args!("#{:?}", instr::float_of_byte(last_imm as u8)));
            }
            op::VCMPZS | op::VCMPZD => {
                self.operands(written);
                self.number(0);
            }
            _ if ["ldrex", "strex", "ldaex", "stlex"].iter().any(|exclusive| stem.starts_with(exclusive)) => {
                // Thumb may have an offset in words after the base.
                let base = written.iter().rposition(|&index| self.inst.operands[index].reg().is_some()).unwrap_or(0);
                self.operands(0..base);
                match last_imm {
                    0 => self.text(format_args!("[{}]", self.reg_name(base))),
                    words => self.text(format_args!("[{}, #{}]", self.reg_name(base), 4 * words)),
                }
            }
            op::PLDi12 => self.text(format_args!("[{}, #{last_imm}]", self.reg_name(0))),
            op::DMB | op::DSB | op::ISB => match BARRIER_OPTIONS.iter().find(|option| option.0 == last_imm) {
                Some((_, name)) if opcode != op::ISB || *name == "sy" => self.text(name),
                _ => self.number(last_imm),
            },
            op::FMSTAT => self.text("APSR_nzcv, fpscr"),
            op::MRC | op::MCR | op::MRRC | op::MCRR => self.coprocessor_transfer(),
            op::MRS | op::MRSsys => {
                self.operands([0]);
                self.text(if opcode == op::MRS { "apsr" } else { "spsr" });
            }
            op::MSR => {
                self.text(instr::status_register_name(self.imm(0) as u32));
                self.operands([1]);
            }
            _ => match instr::VFP_SYSTEM_REGISTERS.iter().find(|row| row.read == opcode || row.write == Some(opcode)) {
                Some(row) if row.read == opcode => self.text(format_args!("{}, {}", self.reg_name(0), row.name)),
                Some(row) => self.text(format_args!("{}, {}", row.name, self.reg_name(0))),
                None => self.operands(written),
            },
        }
    }

    /// The core registers come first among the operands of a read, and third in the text of both directions.
    fn coprocessor_transfer(&mut self) {
        let (registers, fields): (&[usize], &[usize]) = match as_a32(self.inst.opcode) {
            op::MRC => (&[0], &[1, 2, 3, 4, 5]),
            op::MCR => (&[2], &[0, 1, 3, 4, 5]),
            op::MRRC => (&[0, 1], &[2, 3, 4]),
            _ => (&[2, 3], &[0, 1, 4]),
        };
        for (nth, (&field, prefix)) in fields.iter().zip(["p", "#", "c", "c", "#"]).enumerate() {
            if nth == 2 {
                self.operands(registers.iter().copied());
            }
            self.text(format_args!("{prefix}{}", self.imm(field)));
        }
    }
}

/// What follows the condition in a VFP or NEON mnemonic.
fn data_type(opcode: Opcode) -> &'static str {
    match opcode {
        op::VCVTDS => ".f64.f32",
        op::VCVTSD => ".f32.f64",
        op::VSITOS => ".f32.s32",
        op::VSITOD => ".f64.s32",
        op::VUITOS => ".f32.u32",
        op::VUITOD => ".f64.u32",
        op::VTOSIZS => ".s32.f32",
        op::VTOSIZD => ".s32.f64",
        op::VTOUIZS => ".u32.f32",
        op::VTOUIZD => ".u32.f64",
        op::VCVTBHS => ".f32.f16",
        op::VCVTBSH => ".f16.f32",
        op::VMOVSR | op::VMOVDRR | op::VLDRS | op::VLDRD | op::VSTRS | op::VSTRD => "",
        _ => match ISA.operands(opcode).first().and_then(|desc| desc.class) {
            Some(class::SPR) => ".f32",
            Some(class::DPR) => ".f64",
            _ => "",
        },
    }
}
