//! Instructions in RDNA3's syntax.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::FAR_TARGET;
use crate::codegen::labels::Labels;
use crate::ir::FunctionRef;
use crate::listing::Listing;
use crate::mir::{Block, Function, Inst, InstId, Opcode, Operand, PhysReg};
use crate::targets::amdgpu::instructions::{
    Unit, inline_float_constant, inverse_branch, modifier, operand_dwords, policy, short_form,
};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, reg};
use crate::targets::amdgpu::passes::waitcnt;
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number};

/// The endings of LLVM's opcodes that only tell forms of one instruction apart.
const FORMS: &[&str] = &[
    "_e32", "_e64", "_gfx9", "_gfx11", "_fake16", "_return", "_exact", "_RTN", "_SADDR", "_ST", "_IMM", "_SGPR",
    "_OFFSET", "_OFFEN", "_IDXEN", "_BOTHEN",
];

/// LLVM keeps the names that instructions had on older GPUs. These parts of them have changed since.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("dwordx16", "b512"), ("dwordx8", "b256"), ("dwordx4", "b128"), ("dwordx3", "b96"), ("dwordx2", "b64"),
    ("dword", "b32"), ("_ubyte", "_u8"), ("_sbyte", "_i8"), ("_ushort", "_u16"), ("_sshort", "_i16"), ("_byte", "_b8"),
    ("_short", "_b16"), ("ds_read", "ds_load"), ("ds_write", "ds_store"), ("2st64", "_2addr_stride64"),
    ("load2", "load_2addr"), ("store2", "store_2addr"), ("wrxchg", "storexchg"), ("andn2", "and_not1"),
    ("andn1", "and_not0"), ("v_add_u32", "v_add_nc_u32"), ("v_sub_u32", "v_sub_nc_u32"),
    ("v_subrev_u32", "v_subrev_nc_u32"), ("v_add_i32", "v_add_nc_i32"), ("v_sub_i32", "v_sub_nc_i32"),
    ("v_addc", "v_add_co_ci"), ("v_subb", "v_sub_co_ci"), ("ffbh_u32", "clz_i32_u32"), ("ffbl_b32", "ctz_i32_b32"),
    ("flbit_i32_b32", "clz_i32_u32"), ("ff1_", "ctz_"), ("cmp_tru", "cmp_t"),
];

fn mnemonic(opcode: Opcode) -> String {
    let name = ISA.opcode_name(opcode);
    let stem = FORMS.iter().fold(name, |stem, form| stem.strip_suffix(form).unwrap_or(stem)).to_ascii_lowercase();
    if let Some((space, operation)) = stem.split_once("_atomic_").filter(|_| !stem.ends_with("f32")) {
        let (operation, bits) = operation.strip_suffix("_x2").map_or((operation, 32), |operation| (operation, 64));
        let (operation, kind) = match operation {
            "smin" | "smax" => (&operation[1..], 'i'),
            "umin" | "umax" => (&operation[1..], 'u'),
            "add" | "sub" | "inc" | "dec" => (operation, 'u'),
            _ => (operation, 'b'),
        };
        return format!("{space}_atomic_{operation}_{kind}{bits}");
    }
    let renamed =
        RENAMED.iter().fold(stem, |stem, (old, new)| if stem.contains(old) { stem.replace(old, new) } else { stem });
    let has_two_encodings = name.ends_with("_e32") || short_form(opcode).is_some();
    renamed + if has_two_encodings { &name[name.len() - 4..] } else { "" }
}

/// The first opcode that is printed with this mnemonic.
pub(crate) fn opcode_of_mnemonic(word: &str) -> Option<Opcode> {
    let (unit, _) = word.split_once('_')?;
    let may_be_it = |&opcode: &Opcode| {
        let name = ISA.opcode_name(opcode);
        name.get(..unit.len()).is_some_and(|own| own.eq_ignore_ascii_case(unit))
            && !name.ends_with("dpp")
            && !name.ends_with("sdwa")
    };
    (0..ISA.opcode_count() as u16).map(Opcode).filter(may_be_it).find(|&opcode| mnemonic(opcode) == word)
}

pub(super) struct Printer<'a> {
    func: &'a Function,
    labels: Labels<'a>,
    out: &'a mut Listing,
    mnemonics: FxHashMap<Opcode, String>,
    /// What comes before the next operand.
    separator: &'static str,
}

impl<'a> Printer<'a> {
    pub fn new(func: &'a Function, source: FunctionRef<'a>, out: &'a mut Listing) -> Printer<'a> {
        Printer { func, labels: Labels::new(func, source), out, mnemonics: FxHashMap::default(), separator: " " }
    }

    pub fn print_code(&mut self) {
        let func = self.func;
        for &block in &func.layout {
            self.labels.print_labels(block, self.out);
            for id in func.insts(block) {
                self.instruction(id);
                self.out.end_line(func[id].origin);
            }
        }
        self.labels.print_lost_addresses(self.out);
    }

    fn begin(&mut self, opcode: Opcode) {
        self.out.push("\t");
        self.out.push(self.mnemonics.entry(opcode).or_insert_with(|| mnemonic(opcode)));
        self.separator = " ";
    }

    fn instruction(&mut self, id: InstId) {
        let inst = &self.func[id];
        if inst.opcode == SI_PC_ADD_REL_OFFSET {
            return self.relative_address(inst);
        } else if let Some(target) = inst.target().filter(|_| inst.defs().any(|def| def.reg == FAR_TARGET.into())) {
            return self.far_branch(id, target);
        }
        self.begin(inst.opcode);
        let last = inst.explicit().last().and_then(Operand::imm).unwrap_or(0);
        match (inst.opcode, Unit::of(inst.opcode)) {
            (S_ENDPGM | BUFFER_GL0_INV | BUFFER_GL1_INV, _) => {}
            (S_WAITCNT, _) => self.counts(last),
            (S_WAITCNT_DEPCTR, _) => self.out.push(" depctr_va_vdst(0)"),
            (_, Unit::Vector) => self.vector(inst),
            (_, Unit::Scalar | Unit::None) => untied(inst).for_each(|position| self.operand(inst, position)),
            (_, unit) => self.access(inst, unit),
        }
    }

    fn counts(&mut self, operand: i64) {
        let waits = waitcnt::FIELDS.map(|(name, position, mask)| (name, operand >> position & mask, mask));
        let is_idle = waits.iter().all(|(_, count, mask)| count == mask);
        waits
            .iter()
            .filter(|(_, count, mask)| count != mask || is_idle)
            .for_each(|(name, count, _)| write!(self.out, " {name}({count})"));
    }

    /// The short encodings name the masks that they imply.
    fn vector(&mut self, inst: &Inst) {
        let implies_mask =
            |is_def| inst.regs().any(|it| it.is_implicit() && it.reg == reg::VCC_LO.into() && it.is_def() == is_def);
        let (descriptions, results) = (ISA.operands(inst.opcode), ISA.num_defs(inst.opcode));
        (0..results).for_each(|position| self.operand(inst, position));
        if implies_mask(true) {
            self.word("vcc_lo");
        }
        let mut modifiers = 0;
        for position in untied(inst).skip(results) {
            if descriptions[position].class.is_none() {
                modifiers |= inst.operands[position].imm().unwrap_or(0);
                continue;
            }
            let is_constant = inst.operands[position].imm().is_some();
            let (open, close) = match (modifiers & modifier::NEGATE != 0, modifiers & modifier::ABSOLUTE != 0) {
                (true, true) => ("-|", "|"),
                (true, false) if is_constant => ("neg(", ")"),
                (true, false) => ("-", ""),
                (false, true) => ("|", "|"),
                (false, false) => ("", ""),
            };
            self.word(open);
            self.value(inst, position);
            self.out.push(close);
            modifiers = 0;
        }
        if implies_mask(false) && !matches!(inst.opcode, isa::op::V_DIV_FMAS_F32_e64 | isa::op::V_DIV_FMAS_F64_e64) {
            self.word("vcc_lo");
        }
        // Of the settings after the last source, only this one is ever set.
        if modifiers != 0 {
            self.out.push(" clamp");
        }
    }

    fn access(&mut self, inst: &Inst, unit: Unit) {
        let name = ISA.opcode_name(inst.opcode);
        let (mut registers, mut numbers) = (SmallVec::<[usize; 4]>::new(), SmallVec::<[i64; 4]>::new());
        for position in untied(inst) {
            match operand_dwords(inst.opcode, position) {
                Some(_) => registers.push(position),
                None => numbers.extend(inst.operands[position].imm()),
            }
        }
        let is_vector = |position: &usize| {
            inst.operands[*position].phys().is_some_and(|reg| RegFile::of_reg(reg) == RegFile::Vector)
        };
        let (mut order, scalars): (SmallVec<[_; 5]>, SmallVec<[_; 5]>) =
            registers.into_iter().map(Some).partition(|position| position.as_ref().is_some_and(is_vector));
        if matches!(unit, Unit::Scratch | Unit::Buffer) && order.len() == 1 {
            order.push(None);
        }
        if unit == Unit::Scratch && ISA.num_defs(inst.opcode) == 0 {
            order.swap(0, 1);
        }
        let lacks_base = matches!(unit, Unit::Global | Unit::Scratch) && scalars.is_empty();
        order.extend(scalars.into_iter().chain(lacks_base.then_some(None)));
        for &position in &order {
            match position {
                Some(position) => self.operand(inst, position),
                None => self.word("off"),
            }
        }
        match (unit, &numbers[..]) {
            (Unit::Lds, &[first, second, _]) => {
                return [("offset0", first), ("offset1", second)]
                    .into_iter()
                    .for_each(|(name, value)| self.setting(name, value));
            }
            (Unit::Lds, _) => return self.setting("offset", numbers[0]),
            (Unit::ScalarMemory, _) if order.len() == 2 => write!(self.out, ", {:#x}", numbers[0]),
            (Unit::Buffer, _) => {
                if name.starts_with('T') {
                    write!(self.out, " format:{}", numbers.remove(1));
                }
                let modes = [("_IDXEN", " idxen"), ("_OFFEN", " offen"), ("_BOTHEN", " idxen offen")];
                modes.iter().filter(|(form, _)| name.contains(form)).for_each(|(_, dwords)| self.out.push(dwords));
                self.setting("offset", numbers[0]);
            }
            _ => self.setting("offset", numbers[0]),
        }
        let policies = [(policy::GLC, " glc"), (policy::SLC, " slc"), (policy::DLC, " dlc")];
        policies.iter().filter(|(bit, _)| numbers[1] & bit != 0).for_each(|(_, word)| self.out.push(word));
    }

    fn setting(&mut self, name: &str, value: i64) {
        if value != 0 {
            write!(self.out, " {name}:{value}");
        }
    }

    /// Starts an operand.
    fn word(&mut self, text: &str) {
        self.out.push(std::mem::replace(&mut self.separator, ", "));
        self.out.push(text);
    }

    fn operand(&mut self, inst: &Inst, position: usize) {
        self.word("");
        self.value(inst, position);
    }

    fn value(&mut self, inst: &Inst, position: usize) {
        match inst.operands[position] {
            Operand::Imm(number @ -16..=64) => self.out.push_number(number),
            Operand::Imm(bits) => {
                match operand_dwords(inst.opcode, position).and_then(|dwords| inline_float_constant(bits, dwords)) {
                    Some(float) => self.out.push(float),
                    None => write!(self.out, "{:#x}", bits as u32),
                }
            }
            Operand::Block(block) => self.labels.push_block(block, &mut self.out.text),
            other => other.phys().into_iter().for_each(|reg| self.register(reg)),
        }
    }

    fn register(&mut self, reg: PhysReg) {
        let Some((file, first)) = dwords(reg).next().and_then(hardware_number) else {
            return self.out.push(if reg == reg::SGPR_NULL { "null" } else { ISA.reg_name(reg) });
        };
        self.out.push(if file == RegFile::Scalar { "s" } else { "v" });
        match dwords(reg).count() as u32 {
            1 => self.out.push_number(first),
            count => write!(self.out, "[{first}:{}]", first + count - 1),
        }
    }

    /// `s_getpc_b64`, a label if one is given, and the two additions, whose last operands `add` writes.
    fn add_to_program_counter(
        &mut self,
        inst: &Inst,
        pair: PhysReg,
        label: &str,
        add: &mut dyn FnMut(&mut Self, usize),
    ) {
        self.begin(S_GETPC_B64);
        self.word("");
        self.register(pair);
        if !label.is_empty() {
            self.out.end_line(inst.origin);
            write!(self.out, "{label}:");
        }
        for (index, (word, opcode)) in dwords(pair).zip([S_ADD_U32, S_ADDC_U32]).enumerate() {
            self.out.end_line(inst.origin);
            self.begin(opcode);
            for _ in 0..2 {
                self.word("");
                self.register(word);
            }
            self.word("");
            add(self, index);
        }
    }

    /// A relocation counts from its own literal, which is 4 or 12 bytes past the address that `s_getpc_b64` gives.
    fn relative_address(&mut self, inst: &Inst) {
        let Some(pair) = inst.operands[0].phys() else { return };
        self.add_to_program_counter(inst, pair, "", &mut |this, index| {
            let Operand::Address(address) = inst.operands[1 + index] else { return };
            this.labels.push_base(address.base, &mut this.out.text);
            let relocation =
                this.func.symbols.target_flags(address.flags).trim_start_matches("amdgpu").replace('-', "@");
            let relocation = relocation.replace("gotprel", "gotpcrel");
            write!(this.out, "{relocation}{:+}", i64::from(address.offset) + [4, 12][index]);
        });
    }

    fn far_branch(&mut self, id: InstId, target: Block) {
        let (inst, number) = (&self.func[id], self.labels.unique(id.as_u32() as usize));
        if let Some(inverse) = inverse_branch(inst.opcode) {
            self.begin(inverse);
            write!(self.out, " .Lnear{number}");
            self.out.end_line(inst.origin);
        }
        self.add_to_program_counter(inst, FAR_TARGET, &format!(".Lfar{number}"), &mut |this, index| {
            this.out.push("(");
            this.labels.push_block(target, &mut this.out.text);
            write!(this.out, "-.Lfar{number}){}", ["&0xffffffff", ">>32"][index]);
        });
        self.out.end_line(inst.origin);
        self.begin(S_SETPC_B64);
        self.word("");
        self.register(FAR_TARGET);
        self.out.end_line(inst.origin);
        write!(self.out, ".Lnear{number}:");
    }
}

/// The positions of the operands that are written out.
fn untied(inst: &Inst) -> impl Iterator<Item = usize> + use<> {
    ISA.operands(inst.opcode).iter().enumerate().filter(|(_, desc)| desc.tied.is_none()).map(|(position, _)| position)
}
