//! Prints ARM assembly in unified syntax, and measures it.

use cranelift_entity::EntityRef;

use crate::codegen::data::Syntax;
use crate::codegen::inline_asm::{self, Mentioned};
use crate::codegen::labels::Labels;
use crate::ir;
use crate::ir::FunctionRef;
use crate::listing::Listing;
use crate::mir::{self, Address, Base, Function, Inst, InstFlags, InstId, OpFlags, Opcode, Operand, PoolValue};
use crate::pass::Log;
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Alu, Indexing, LoadStore, Offset, Operand2, Shift, Width};
use crate::targets::arm::isa::{self, ISA, class, op, reg, sub};
use crate::targets::{AsmPrinter, Features, Resources};

const SYNTAX: Syntax = Syntax { type_sigil: '%', function_align: 4, address_bytes: 4, holds_space: |_| true };

impl AsmPrinter for ArmSubtarget {
    fn print_function(&self, func: &Function, source: FunctionRef<'_>) -> Listing {
        let global = &source.module[source.id];
        let mut printer = Printer { func, labels: Labels::new(func, source), out: Listing::default() };
        printer.out.text.reserve(16 * func.inst_capacity());
        printer.out.origins.reserve(func.inst_capacity());
        SYNTAX.print_function_header(global, 4, &mut printer.out);
        for &block in &func.layout {
            printer.labels.print_labels(block, &mut printer.out);
            func.insts(block).for_each(|id| printer.print(id));
        }
        printer.labels.print_lost_addresses(&mut printer.out);
        SYNTAX.print_function_footer(global, &mut printer.out);
        printer.out
    }

    fn print_opening(&self, module: &ir::Module, out: &mut Listing) {
        let mut headers = module.globals.values().filter_map(ir::Global::function);
        let has_neon = headers.any(|header| Features::of(&header.attributes).has("neon"));
        let unit = [["vfpv3", "neon"], ["vfpv4", "neon-vfpv4"]][usize::from(self.cpu.has_vfp4)][usize::from(has_neon)];
        out.line(format_args!("\t.cpu\t{}", self.cpu.name));
        out.line(format_args!("\t.fpu\t{unit}"));
        out.line("\t.eabi_attribute\tTag_ABI_align_preserved, 1");
        out.line("\t.eabi_attribute\tTag_ABI_VFP_args, 1");
        out.line("\t.syntax\tunified");
        out.line("\t.arm");
        SYNTAX.print_opening(module, out);
    }

    fn print_closing(
        &self,
        module: &ir::Module,
        _: &[(ir::GlobalId, Resources<'_>)],
        out: &mut Listing,
        log: &mut Log,
    ) {
        SYNTAX.print_globals(module, out, log);
    }
}

/// What follows the condition in a VFP or NEON mnemonic.
fn data_type(inst: &Inst) -> &'static str {
    match inst.opcode {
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
        op::VGETLNi32 | op::VSETLNi32 | op::VDUPLN32d => ".32",
        op::VMOVSR | op::VMOVDRR | op::VORRd | op::VLDRS | op::VLDRD | op::VSTRS | op::VSTRD => "",
        opcode => match ISA.operands(opcode).first().and_then(|desc| desc.class) {
            Some(class::SPR) => ".f32",
            Some(class::DPR) => ".f64",
            _ => "",
        },
    }
}

/// The float that the eight bits of a `vmov` stand for.
fn float_of_byte(byte: i64) -> f64 {
    let magnitude = (16 + (byte & 15)) as f64 * 2f64.powi(((byte >> 4 & 7) as i32 ^ 4) - 7);
    if byte & 0x80 == 0 { magnitude } else { -magnitude }
}

struct Printer<'a> {
    func: &'a Function,
    labels: Labels<'a>,
    out: Listing,
}

impl Printer<'_> {
    fn print(&mut self, id: InstId) {
        let inst = &self.func[id];
        let operands = &inst.operands[..];
        if let Some((alu, operand2)) = Alu::decode(inst) {
            self.data_processing(inst, alu, operand2);
        } else if let Some(transfer) = LoadStore::decode(inst) {
            self.transfer(inst, transfer);
        } else {
            match inst.opcode {
                mir::op::INLINEASM => return self.inline_asm(id),
                opcode if ISA.flags(opcode).contains(OpFlags::META) => return,
                op::B | op::Bcc if inst.flags.contains(InstFlags::FAR) => self.far_branch(inst),
                op::B | op::TAILJMPd => self.simple(inst, "b", &operands[..1]),
                op::TAILJMPr => self.simple(inst, "bx", &operands[..1]),
                op::BX_RET => self.simple(inst, "bx", &[Operand::read(reg::LR)]),
                op::BR_JTm_rs => self.jump_table(inst),
                op::CONSTPOOL_ENTRY => self.pool_entry(inst),
                opcode if ISA.flags(opcode).contains(OpFlags::VARIADIC) => self.register_list(inst),
                _ => self.other(inst),
            }
        }
        self.out.end_line(inst.origin);
    }

    fn mnemonic(&mut self, inst: &Inst, stem: &str) {
        let text = &mut self.out.text;
        text.push('\t');
        text.push_str(stem);
        // Only an instruction that mentions the flags can set them or be conditional.
        if inst.regs().any(instr::is_flags) {
            text.extend([if instr::has_s_bit(inst) { "s" } else { "" }, instr::condition(inst).suffix()]);
        }
        if stem.starts_with('v') {
            text.push_str(data_type(inst));
        }
        text.push('\t');
    }

    fn simple(&mut self, inst: &Inst, stem: &str, operands: &[Operand]) {
        self.mnemonic(inst, stem);
        self.list(operands);
    }

    fn list(&mut self, operands: &[Operand]) {
        for (nth, &operand) in operands.iter().enumerate() {
            if nth > 0 {
                self.out.push(", ");
            }
            self.operand(operand);
        }
    }

    fn operand(&mut self, operand: Operand) {
        if let Operand::Imm(_) = operand {
            self.out.push("#");
        }
        print_bare(&self.labels, operand, &mut self.out);
    }

    fn data_processing(&mut self, inst: &Inst, alu: Alu, operand2: Operand2) {
        let leading = &inst.operands[..alu.operand2_index()];
        let (value, shift) = match operand2 {
            Operand2::Imm(value) => (instr::imm(value as i32), None),
            Operand2::Reg(reg) => (reg, None),
            Operand2::ByImm(reg, shift, count) => (reg, Some((shift, instr::imm(count)))),
            Operand2::ByReg(reg, shift, count) => (reg, Some((shift, count))),
        };
        if let (Alu::Mov, Some((shift, count))) = (alu, shift) {
            return self.simple(inst, shift.name(), &[leading[0], value, count]);
        }
        self.simple(inst, isa::mnemonic(inst.opcode), leading);
        self.out.push(", ");
        self.operand(value);
        shift.into_iter().for_each(|(shift, count)| self.shift(shift, count));
    }

    fn shift(&mut self, shift: Shift, count: Operand) {
        if count != Operand::Imm(0) {
            self.out.text.extend([", ", shift.name(), " "]);
            self.operand(count);
        }
    }

    fn transfer(&mut self, inst: &Inst, transfer: LoadStore) {
        let stem = match transfer.width {
            Width::Pair => ["strd", "ldrd"][usize::from(transfer.loads())],
            _ => isa::mnemonic(inst.opcode),
        };
        self.simple(inst, stem, &[transfer.data]);
        if transfer.base.as_reg().is_none() {
            self.out.push(", ");
            return self.operand(transfer.base);
        }
        self.out.push(", [");
        self.operand(transfer.base);
        let (after_base, after_offset) = match transfer.indexing {
            Indexing::Plain => ("", "]"),
            Indexing::Pre(_) => ("", "]!"),
            Indexing::Post(_) => ("]", ""),
        };
        self.out.push(after_base);
        match transfer.offset {
            Offset::Imm(0) if transfer.indexing == Indexing::Plain => {}
            Offset::Imm(offset) => {
                self.out.push(", #");
                self.out.push_number(offset);
            }
            Offset::Reg { reg, subtracts, shift, count } => {
                self.out.push(if subtracts { ", -" } else { ", " });
                self.operand(reg);
                self.shift(shift, instr::imm(count));
            }
        }
        self.out.push(after_offset);
    }

    fn register_list(&mut self, inst: &Inst) {
        let writes_back = ISA.num_defs(inst.opcode) == 1;
        let base = inst.operands[0];
        match (inst.opcode, base.phys() == Some(reg::SP)) {
            (op::STMDB_UPD, true) => self.mnemonic(inst, "push"),
            (op::LDMIA_UPD | op::LDMIA_RET, true) => self.mnemonic(inst, "pop"),
            (op::VSTMDDB_UPD, true) => self.mnemonic(inst, "vpush"),
            (op::VLDMDIA_UPD, true) => self.mnemonic(inst, "vpop"),
            (opcode, _) => {
                self.simple(inst, isa::mnemonic(opcode), &[base]);
                self.out.push(if writes_back { "!, " } else { ", " });
            }
        }
        self.out.push("{");
        self.list(&inst.explicit()[3 + usize::from(writes_back)..]);
        self.out.push("}");
    }

    /// An instruction whose operands are written as MIR has them, but for the special cases here.
    fn other(&mut self, inst: &Inst) {
        let (opcode, number) = (inst.opcode, |index: usize| inst.operands[index].imm().unwrap_or(0));
        let mut shown: mir::Operands = written_operands(opcode, &inst.operands).collect();
        let mut rest = String::new();
        match opcode {
            op::BFC | op::BFI => {
                let field = !(shown.pop().and_then(|mask| mask.imm()).unwrap_or(0) as u32);
                shown.extend([field.trailing_zeros(), field.count_ones()].map(instr::imm));
            }
            op::UBFX | op::SBFX => shown[3] = instr::imm(number(3) + 1),
            op::SSAT | op::USAT => {
                shown[1] = instr::imm(number(1) + i64::from(opcode == op::SSAT));
                shown.pop();
            }
            op::SXTB | op::SXTH | op::UXTB | op::UXTH | op::SXTAB | op::SXTAH | op::UXTAB | op::UXTAH => {
                if let Some(bytes @ 1..) = shown.pop().and_then(|rotation| rotation.imm()) {
                    rest = format!(", ror #{}", 8 * bytes);
                }
            }
            op::FCONSTS | op::FCONSTD => {
                rest = format!(", #{:?}", float_of_byte(shown.pop().and_then(|byte| byte.imm()).unwrap_or(0)))
            }
            op::VCMPZS | op::VCMPZD => shown.push(instr::imm(0)),
            op::VGETLNi32 | op::VDUPLN32d => {
                rest = format!("[{}]", shown.pop().and_then(|lane| lane.imm()).unwrap_or(0))
            }
            op::VSETLNi32 => rest = format!("[{}], {}", number(3), name_of(shown.drain(1..).next())),
            op::LDREX | op::LDREXD | op::STREX | op::STREXD => rest = format!(", [{}]", name_of(shown.pop())),
            op::PLDi12 => rest = format!("[{}, #{}]", name_of(shown.drain(..).next()), number(1)),
            op::MRC => rest = format!("p15, #0, {}, c13, c0, #3", name_of(shown.drain(..).next())),
            op::DMB => (shown, rest) = (mir::Operands::new(), "ish".to_owned()),
            op::FMSTAT => rest = "APSR_nzcv, fpscr".to_owned(),
            op::MOVi16 | op::MOVTi16 if shown[1].imm().is_none() => {
                self.simple(inst, isa::mnemonic(opcode), &shown[..1]);
                self.out.push(if opcode == op::MOVi16 { ", :lower16:" } else { ", :upper16:" });
                let has_offset = matches!(shown[1], Operand::Address(address) if address.offset != 0);
                self.out.push(if has_offset { "(" } else { "" });
                self.operand(shown[1]);
                return self.out.push(if has_offset { ")" } else { "" });
            }
            _ => {}
        }
        self.simple(inst, isa::mnemonic(opcode), &shown);
        self.out.push(&rest);
    }

    /// The program counter reads as eight bytes ahead, so one word of padding puts the table there.
    fn jump_table(&mut self, inst: &Inst) {
        write!(self.out, "\tldr\tpc, [pc, {}, lsl #2]", name_of(Some(inst.operands[1])));
        self.out.end_line(inst.origin);
        self.out.push("\tnop");
        for &block in instr::jump_table(self.func, inst) {
            self.out.end_line(inst.origin);
            self.out.push("\t.long\t");
            self.operand(Operand::Block(block));
        }
    }

    fn far_branch(&mut self, inst: &Inst) {
        if inst.opcode == op::Bcc {
            write!(self.out, "\tb{}\t.+12", instr::condition(inst).inverse().suffix());
            self.out.end_line(inst.origin);
        }
        self.out.push("\tldr\tpc, [pc, #-4]");
        self.out.end_line(inst.origin);
        self.out.push("\t.long\t");
        self.operand(inst.operands[0]);
    }

    fn pool_entry(&mut self, inst: &Inst) {
        self.operand(inst.operands[1]);
        self.out.line(":");
        match self.func.constant_pool[inst.operands[0].imm().unwrap_or(0) as usize].value {
            PoolValue::Word(bits) => write!(self.out, "\t.long\t{bits:#x}"),
            PoolValue::DoubleWord(bits) => write!(self.out, "\t.quad\t{bits:#x}\t@ {:?}", f64::from_bits(bits)),
            PoolValue::Address(address) => {
                self.out.push("\t.long\t");
                self.operand(Operand::Address(address));
                if matches!(address.base, Base::Symbol(symbol) if self.func.symbols[symbol].is_thread_local) {
                    self.out.push("(TPOFF)");
                }
            }
            PoolValue::Written(text) => self.out.push(self.func.symbols.text(text)),
        }
    }

    fn inline_asm(&mut self, id: InstId) {
        let (labels, unique) = (&self.labels, self.labels.unique(id.index()));
        inline_asm::print(self.func, &self.func[id], &unique, &mut self.out, &|mentioned, out| {
            let Mentioned { operand, modifier, is_memory } = mentioned;
            let half = if matches!(modifier, "R" | "H") { sub::gsub_1 } else { sub::gsub_0 };
            let operand = operand.phys().and_then(|pair| ISA.sub_reg(pair, half)).map_or(operand, Operand::read);
            let (before, after) = match operand {
                Operand::Reg(_) if is_memory || modifier == "a" => ("[", "]"),
                Operand::Imm(_) if modifier != "c" => ("#", ""),
                _ => ("", ""),
            };
            out.push(before);
            print_bare(labels, operand, out);
            out.push(after);
        });
    }
}

/// The declared operands without the tied ones, the condition and the `s` bit.
fn written_operands(opcode: Opcode, operands: &[Operand]) -> impl Iterator<Item = Operand> {
    let described = ISA.operands(opcode).iter().zip(operands);
    described
        .filter(|(desc, _)| desc.tied.is_none() && !desc.predicate && !desc.optional_def)
        .map(|(_, &operand)| operand)
}

fn name_of(register: Option<Operand>) -> &'static str {
    register.and_then(|operand| operand.phys()).map_or("", |reg| ISA.reg_name(reg))
}

/// A pair is written as its two registers.
fn print_bare(labels: &Labels<'_>, operand: Operand, out: &mut Listing) {
    match (operand, operand.phys()) {
        (_, Some(pair)) if pair >= reg::R0_R1 && ISA.contains(class::GPRPair, pair) => {
            let [low, high] =
                [sub::gsub_0, sub::gsub_1].map(|half| name_of(ISA.sub_reg(pair, half).map(Operand::read)));
            out.text.extend([low, ", ", high]);
        }
        (_, Some(reg)) => out.push(ISA.reg_name(reg)),
        (Operand::Imm(value), _) => out.push_number(value),
        (Operand::Block(block), _) => labels.push_block(block, &mut out.text),
        (Operand::Address(Address { base, offset, .. }), _) => {
            labels.push_base(base, &mut out.text);
            if offset != 0 {
                write!(out, "{offset:+}");
            }
        }
        _ => {}
    }
}
