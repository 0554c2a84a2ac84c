//! Instructions and their operands.

use cranelift_entity::EntityRef;

use super::super::words::{FAR_FLAG, INST_FLAGS, REG_FLAGS, is_name_byte, quoted};
use super::Printer;
use crate::diagnostics::Span;
use crate::listing::Listing;
use crate::mir::{
    Address, Base, FrameIndex, Function, Inst, InstFlags, Operand, PhysReg, RegFlags, RegOperand, SubReg, SymbolKind,
    VReg, op,
};

/// LLVM's comments on the values of an operand that the tables mark as a predicate.
const CONDITIONS: [&str; 15] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al"];

/// `%5` or `%name`.
pub(crate) fn register_name(func: &Function, reg: VReg) -> String {
    func[reg].name.map_or_else(|| reg.to_string(), |name| format!("%{}", func.symbols.text(name)))
}

/// An operand as MIR writes it where it is read.
pub(crate) fn operand_text(func: &Function, operand: Operand) -> String {
    let mut out = Listing::default();
    let inst = Inst::copy(operand, operand, Span::NONE);
    Printer { func, out: &mut out, margin: "", defined: Vec::new(), lines: Vec::new() }.operand(&inst, 1);
    out.text
}

/// LLVM reads an implicit operand only as the opcode declares it, so a part such as `$vcc_lo` is printed as the whole.
fn as_declared(func: &Function, inst: &Inst, operand: RegOperand) -> RegOperand {
    let isa = func.isa;
    let declared = if operand.is_def() { isa.implicit_defs(inst.opcode) } else { isa.implicit_uses(inst.opcode) };
    let holds_operand = |&&whole: &&PhysReg| isa.sub_regs(whole).any(|(_, part)| operand.reg == part.into());
    let is_lacking =
        |&&whole: &&PhysReg| !inst.regs().any(|other| other.reg == whole.into() && other.is_def() == operand.is_def());
    match declared.iter().filter(is_lacking).find(holds_operand) {
        Some(&whole) => RegOperand { reg: whole.into(), ..operand },
        None => operand,
    }
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, inst: &Inst) {
        let func = self.func;
        let is_result = |operand: &Operand| operand.as_reg().is_some_and(|reg| reg.is_def() && !reg.is_implicit());
        let results = inst.operands.iter().take_while(|operand| is_result(operand)).count();
        for (position, reg) in inst.regs().take(results).enumerate() {
            self.register(reg, RegFlags::DEF);
            self.out.push(if position + 1 == results { " = " } else { ", " });
        }
        for (word, _) in INST_FLAGS.iter().filter(|(_, flag)| inst.flags.contains(*flag)) {
            self.out.push(word);
            self.out.push(" ");
        }
        let written = inst.written.map_or("", |written| func.symbols.text(written));
        let (name, trailer) = match inst.opcode {
            op::UNKNOWN => written.split_once(' ').unwrap_or((written, "")),
            known => (func.isa.opcode_name(known), written),
        };
        self.out.push(name);
        let mut separator = " ";
        for position in results..inst.operands.len() {
            self.out.push(std::mem::replace(&mut separator, ", "));
            self.operand(inst, position);
        }
        if !trailer.is_empty() {
            self.out.push(separator);
            self.out.push(trailer);
        }
        for (nth, &access) in inst.accesses.iter().enumerate() {
            self.out.push(if nth == 0 { " :: " } else { ", " });
            self.access(&func[access]);
        }
    }

    fn operand(&mut self, inst: &Inst, position: usize) {
        let (func, isa) = (self.func, self.func.isa);
        match inst.operands[position] {
            Operand::Reg(reg) => {
                let reg = if reg.is_implicit() && func.notes.is_none() { as_declared(func, inst, reg) } else { reg };
                self.register(&reg, if inst.is_debug() { RegFlags::DEBUG_USE } else { RegFlags::empty() });
            }
            Operand::Imm(value) => {
                self.out.push_number(value);
                let is_predicate = isa.operands(inst.opcode).get(position).is_some_and(|desc| desc.predicate);
                if is_predicate && let Some(name) = usize::try_from(value).ok().and_then(|n| CONDITIONS.get(n)) {
                    write!(self.out, " /* CC::{name} */");
                }
            }
            Operand::Block(block) if inst.flags.contains(InstFlags::FAR) => {
                write!(self.out, "target-flags({FAR_FLAG}) %{block}");
            }
            Operand::Block(block) => write!(self.out, "%{block}"),
            Operand::Frame(object) => self.stack_object(object),
            Operand::Address(address) => self.address(address),
            Operand::SubReg(sub) => write!(self.out, "%subreg.{}", isa.sub_reg_name(sub)),
            Operand::RegMask(mask) => self.out.push(isa.reg_mask_name(mask)),
            Operand::Opaque(text) => self.out.push(func.symbols.text(text)),
        }
    }

    /// The flags in `implied` go without saying where the operand stands.
    fn register(&mut self, operand: &RegOperand, implied: RegFlags) {
        let (func, isa) = (self.func, self.func.isa);
        let mut flags = operand.flags - implied;
        for &(word, flag) in REG_FLAGS {
            if flags.contains(flag) {
                flags -= flag;
                self.out.push(word);
                self.out.push(" ");
            }
        }
        let mut ty = None;
        if let Some(reg) = operand.reg.virt() {
            self.out.push("%");
            match func[reg].name {
                Some(name) => self.out.push(func.symbols.text(name)),
                None => self.out.push_number(reg.index()),
            }
            if operand.sub != SubReg(0) {
                write!(self.out, ".{}", isa.sub_reg_name(operand.sub));
            }
            if let Some(class) = class_name(func, reg)
                && (operand.is_def() || self.defined.get(reg.index()) == Some(&false))
            {
                self.out.push(":");
                self.out.push(class);
            }
            ty = func.notes.as_ref().and_then(|notes| notes.registers.get(&reg)?.ty);
        } else {
            self.out.push("$");
            self.out.push(isa.reg_name(operand.reg.phys().unwrap_or(PhysReg(0))));
        }
        match (operand.tied, ty) {
            (Some(def), _) => write!(self.out, "(tied-def {def})"),
            (None, Some(ty)) => write!(self.out, "({})", func.symbols.text(ty)),
            (None, None) => {}
        }
    }

    pub(super) fn stack_object(&mut self, index: FrameIndex) {
        let (func, object) = (self.func, &self.func.frame.objects[index]);
        write!(self.out, "%{}stack.{}", if object.fixed { "fixed-" } else { "" }, object.id);
        let name = if func.notes.is_some() { object.name.map(|name| func.symbols.text(name)) } else { None };
        if let Some(name) = name.filter(|name| !name.is_empty() && name.bytes().all(is_name_byte)) {
            write!(self.out, ".{name}");
        }
    }

    pub(super) fn address(&mut self, address: Address) {
        let symbols = &self.func.symbols;
        if address.flags != 0 {
            write!(self.out, "target-flags({}) ", symbols.target_flags(address.flags));
        }
        write!(self.out, "{}", base_name(self.func, address.base));
        self.offset(address.offset.into());
    }

    pub(super) fn offset(&mut self, offset: i64) {
        if offset != 0 {
            write!(self.out, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        }
    }
}

pub(super) fn base_name(func: &Function, base: Base) -> String {
    match base {
        Base::ConstantPool(entry) => format!("%const.{entry}"),
        Base::JumpTable(table) => format!("%jump-table.{table}"),
        Base::Symbol(symbol) => {
            let name = &*func.symbols[symbol].name;
            match func.symbols[symbol].kind {
                SymbolKind::Global => format!("@{}", quoted(name)),
                SymbolKind::External => format!("&{}", quoted(name)),
                SymbolKind::BlockAddress => format!("blockaddress({name})"),
                SymbolKind::Label => format!("<mcsymbol {}>", quoted(name)),
            }
        }
    }
}

pub(super) fn class_name(func: &Function, reg: VReg) -> Option<&str> {
    match func[reg].class {
        Some(class) => Some(func.isa.class_name(class)),
        None => Some(func.symbols.text(func.notes.as_ref()?.registers.get(&reg)?.class?)),
    }
}
