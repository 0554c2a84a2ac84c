//! Small questions about Hexagon's machine instructions, and their view as packets.

use smallvec::SmallVec;

use super::isa::{self, Attrs, Core, ISA, Reach, op, reg, sub};
use super::packet::{self, Arg, Instr, Layout, MAX_INSTRS, PacketFlags, Violation};
use crate::mir::{Block, Function, Inst, InstFlags, InstId, OpFlags, Opcode, Operand, Operands, PhysReg, Place, Text};

/// Whether `value` can be that operand without a constant extender.
pub(super) fn fits(opcode: Opcode, operand: usize, value: i64) -> bool {
    isa::info(opcode).immediate(operand).is_some_and(|field| field.fits(value))
}

/// The low and the high register of a pair.
pub(super) fn halves(pair: PhysReg) -> Option<[PhysReg; 2]> {
    Some([ISA.sub_reg(pair, sub::isub_lo)?, ISA.sub_reg(pair, sub::isub_hi)?])
}

/// The pair of which a general register is a half.
pub(super) fn pair_of(half: PhysReg) -> PhysReg {
    PhysReg(reg::D0.0 + ISA.encoding(half) / 2)
}

/// The shortest way to put a constant in a register pair: an opcode and its inputs.
pub(super) fn pair_constant(value: i64) -> (Opcode, Operands) {
    let (low, high) = (i64::from(value as i32), value >> 32);
    let halves = Operands::from_slice(&[Operand::Imm(high), Operand::Imm(low)]);
    if fits(op::A2_combineii, 2, low) {
        (op::A2_combineii, halves)
    } else if fits(op::A4_combineii, 1, high) {
        (op::A4_combineii, halves)
    } else {
        (op::CONST64, Operands::from_slice(&[Operand::Imm(value)]))
    }
}

/// A tail call is a jump, and has no syntax of its own.
pub(super) fn printed_opcode(opcode: Opcode) -> Opcode {
    if opcode == op::PS_tailcall_i { op::J2_jump } else { opcode }
}

/// The instruction as the packet model sees it. Virtual registers and stack objects count as symbols.
pub(super) fn instr_of(inst: &Inst) -> Instr {
    let arg = |operand: &Operand| match *operand {
        Operand::Imm(value) => Arg::Imm(value as i32),
        _ => operand.phys().map_or(Arg::Symbol, Arg::Reg),
    };
    let opcode = printed_opcode(inst.opcode);
    let mut instr = Instr::new(opcode, inst.operands.iter().take(ISA.operands(opcode).len()).map(arg));
    instr.extended |= inst.flags.contains(InstFlags::FAR);
    instr
}

/// The jump that takes the place of a call, without the registers of the arguments.
pub(super) fn tail_call_for(func: &mut Function, call: InstId) -> Inst {
    let (callee, origin) = (func[call].operands[0], func[call].origin);
    if func[call].opcode == op::J2_callr {
        // The epilogue comes between, so the target must be in a register that it does not restore.
        func.insert(Place::Before(call), Inst::copy(Operand::def(reg::R28), callee, origin));
        return func.make(op::PS_tailcall_r, &[Operand::read(reg::R28)], origin);
    }
    Inst { flags: func[call].flags & InstFlags::FAR, ..func.make(op::PS_tailcall_i, &[callee], origin) }
}

/// The register of a name such as `r7`, `sp` or `r1:0`, in either case and with or without braces.
pub(super) fn register_named(name: &str) -> Option<PhysReg> {
    let name = name.trim_matches(['{', '}']).to_ascii_lowercase();
    isa::reg_spellings().find(|(text, _)| *text == name).map(|(_, reg)| reg).or_else(|| ISA.reg_named(&name))
}

/// One packet of a function: an instruction with those that are bundled to it.
#[derive(Default)]
pub(super) struct Bundle {
    /// Without the ends of hardware loops.
    pub ids: SmallVec<[InstId; MAX_INSTRS]>,
    pub flags: PacketFlags,
    /// The instructions that `flags` stands for.
    pub loop_ends: SmallVec<[InstId; 2]>,
}

impl Bundle {
    /// The packet that starts at `first`, and where the next one starts.
    pub fn at(func: &Function, first: InstId) -> (Bundle, Option<InstId>) {
        let mut bundle = Bundle::default();
        let mut id = first;
        loop {
            match func[id].opcode {
                end @ (op::ENDLOOP0 | op::ENDLOOP1) => {
                    bundle.flags.endloop0 |= end == op::ENDLOOP0;
                    bundle.flags.endloop1 |= end == op::ENDLOOP1;
                    bundle.loop_ends.push(id);
                }
                _ if !func.effects(id).contains(OpFlags::META) => bundle.ids.push(id),
                _ => {}
            }
            match func.next(id) {
                Some(next) if func[next].is_bundled() => id = next,
                next => return (bundle, next),
            }
        }
    }

    /// The packets of a block, but for those that emit nothing.
    pub fn all(func: &Function, block: Block) -> impl Iterator<Item = Bundle> {
        let packets = std::iter::successors(func.first(block).map(|id| Bundle::at(func, id)), |(_, next)| {
            next.map(|id| Bundle::at(func, id))
        });
        packets.map(|(bundle, _)| bundle).filter(|bundle| !bundle.ids.is_empty() || bundle.flags.ends_loop())
    }

    pub fn inline_asm<'a>(&self, func: &'a Function) -> Option<&'a Inst> {
        self.ids.first().map(|&id| &func[id]).filter(|inst| inst.opcode == crate::mir::op::INLINEASM)
    }

    pub fn lay_out(&self, func: &Function, core: Core) -> Result<Layout, Violation> {
        packet::lay_out(&self.instrs(func), self.flags, core)
    }

    pub fn instrs(&self, func: &Function) -> SmallVec<[Instr; MAX_INSTRS]> {
        self.ids.iter().map(|&id| instr_of(&func[id])).collect()
    }
}

/// The instruction under `if (predicate)` or `if (!predicate)`, if there is such a form that is no longer.
pub(super) fn predicated(inst: &Inst, predicate: PhysReg, sense: bool) -> Option<Inst> {
    let (opcode, defs) = (isa::predicated(inst.opcode, sense)?, ISA.num_defs(inst.opcode));
    // The linker knows a special relocation only in the fields of certain instructions.
    if inst.operands.iter().any(|operand| matches!(operand, Operand::Address(address) if address.flags != 0)) {
        return None;
    }
    // v60 has no conditional vector loads.
    let info = isa::info(opcode);
    if info.has(Attrs::HVX) && info.has(Attrs::LOADS) {
        return None;
    }
    let mut operands = Operands::from_slice(inst.explicit());
    operands.insert(defs, Operand::read(predicate));
    let is_in_range = |field: &isa::Immediate| {
        field.reach != Reach::Fixed || operands[usize::from(field.operand)].imm().is_some_and(|value| field.fits(value))
    };
    // A vector store has the same offsets in both forms.
    if operands.len() != ISA.operands(opcode).len() || !(info.has(Attrs::HVX) || info.immediates().all(is_in_range)) {
        return None;
    }
    let mut guarded = inst.with_form(&ISA, opcode, &operands);
    // The old results live on if it does not run, and what a return reads it still reads.
    let kept = inst.operands[..defs].iter().filter_map(Operand::phys);
    let extra = inst.reads().filter(|read| read.is_implicit()).filter_map(|read| read.reg.phys());
    let extra = extra.filter(|reg| !ISA.implicit_uses(opcode).contains(reg));
    guarded.operands.extend(kept.chain(extra).map(Operand::implicit_read));
    (instr_of(&guarded).extended <= instr_of(inst).extended).then_some(guarded)
}

/// The instruction's debug location, for a new instruction that does part of its work.
pub(super) fn debug_location(func: &Function, id: InstId) -> Option<Text> {
    func[id].written.filter(|&text| func.symbols.text(text).starts_with("debug-location"))
}

/// The condition of a syntax that starts with `if`, and what follows it.
#[cfg(feature = "sim")]
pub(super) fn split_condition(syntax: &str) -> Option<(&str, &str)> {
    syntax.strip_prefix("if (")?.split_once(") ")
}
