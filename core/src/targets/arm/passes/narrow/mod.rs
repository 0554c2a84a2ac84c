//! The pass `thumb2-reduce-size`: `add.w r0, r0, #1` becomes `adds r0, #1`, which takes two bytes and not four.
//!
//! Most 16-bit instructions name only `r0` to `r7`, and most arithmetic ones set the flags exactly when they are
//! outside an IT block. So one that was not meant to set them is narrowed only where they are dead. Needs physical
//! registers. Branches and loads of constants are left to `arm-cp-islands`, which knows how far they must reach.

mod arithmetic;
mod forms;
mod memory;

pub(crate) use self::forms::short_form;
use super::it_blocks::commute;
use crate::codegen::MirPassCx;
use crate::codegen::live_regs::{UnitSet, record_live_in};
use crate::diagnostics::{Remark, counted};
use crate::mir::{Function, Inst, InstId, Opcode, Operand, PhysReg, Place, RegFlags, Walk};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr;
use crate::targets::arm::isa::{self, ISA, reg, s_bit_index};

/// Over how many instructions one is moved out of the way of the flags.
const MAX_DISTANCE: usize = 8;

/// Why an instruction stays 32 bits wide.
#[derive(Clone, Copy)]
enum Blocker {
    /// No 16-bit instruction does anything like it, so there is nothing to explain.
    NoForm,
    HighRegister(PhysReg),
    FlagsAreLive,
    /// It must set the flags, and the 16-bit form would not.
    MustSetFlags,
    /// The 16-bit form overwrites one of its operands.
    ThreeRegisters,
    Immediate {
        value: i64,
        most: u32,
        step: u32,
    },
    /// The end of a sentence about the 16-bit form.
    Other(&'static str),
}

/// A 32-bit instruction, and what is live after it.
struct Wide<'a> {
    inst: &'a Inst,
    live: &'a UnitSet,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if !ArmSubtarget::of(cx).set.is_thumb() {
        return;
    }
    record_live_in(func, cx.subtarget);
    let mut narrowed = 0;
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let (mut walk, mut live) = (Walk::backward(func, block), UnitSet::live_out(func, block));
        while let Some(id) = walk.next(func) {
            let inst = &func[id];
            let outcome = Wide { inst, live: &live }.narrow(func);
            if let Err(Blocker::FlagsAreLive) = outcome
                && let Some(setter) = setter_to_pass(func, id)
            {
                // The walk comes to it again.
                func.move_to(id, Place::Before(setter));
                continue;
            }
            live.step_back(&ISA, inst);
            match outcome {
                Ok(narrow) => (func[id], narrowed) = (narrow, narrowed + 1),
                Err(Blocker::NoForm) => {}
                Err(blocker) => cx.log.remark(|| missed(inst, blocker).routine_if(!func.attributes.optimize_size)),
            }
        }
    }
    if narrowed > 0 {
        let message =
            || format!("{} narrowed to 16 bits, which saves {} bytes", counted(narrowed, "instruction"), 2 * narrowed);
        cx.log.remark(|| Remark::done(func.origin, message()).routine());
    }
}

/// The instruction that has set the flags, if `id` can run before that instead, where they are dead.
fn setter_to_pass(func: &Function, id: InstId) -> Option<InstId> {
    let earlier = std::iter::successors(func.previous(id), |&other| func.previous(other)).take(MAX_DISTANCE);
    let setter = earlier
        .take_while(|&other| commute(&func[other], &func[id]))
        .find(|&other| instr::writes_flags(&func[other]))?;
    (!instr::reads_flags(&func[setter])).then_some(setter)
}

impl Wide<'_> {
    fn narrow(&self, func: &Function) -> Result<Inst, Blocker> {
        if !isa::is_thumb(self.inst.opcode) || ISA.size(self.inst.opcode) != 4 || instr::is_opaque(self.inst) {
            Err(Blocker::NoForm)
        } else if ISA.flags(self.inst.opcode).intersects(memory::ACCESSES) {
            self.access(func)
        } else {
            self.arithmetic()
        }
    }

    fn is_dead(&self, reg: PhysReg) -> bool {
        !self.live.overlaps(&ISA, reg)
    }

    /// The 16-bit instruction, if it can name these registers and treats the flags as it must.
    fn as_form(&self, opcode: Opcode, operands: &[Operand]) -> Result<Inst, Blocker> {
        let declared = ISA.operands(opcode).iter().filter(|desc| !desc.predicate && !desc.optional_def);
        for (desc, operand) in declared.zip(operands) {
            if let Some((class, reg)) = desc.class.zip(operand.phys())
                && !ISA.contains(class, reg)
            {
                return Err(Blocker::HighRegister(reg));
            }
        }
        let sets_flags = s_bit_index(opcode).is_some() && !instr::is_conditional(self.inst);
        let are_live = !self.is_dead(reg::CPSR);
        match (sets_flags, instr::has_s_bit(self.inst)) {
            (true, false) if are_live => return Err(Blocker::FlagsAreLive),
            (false, true) if are_live => return Err(Blocker::MustSetFlags),
            _ => {}
        }
        let mut narrow = instr::rebuild(self.inst, opcode, operands);
        if sets_flags {
            narrow.operands[1] =
                Operand::flagged(reg::CPSR, if are_live { RegFlags::DEF } else { RegFlags::DEF | RegFlags::DEAD });
        }
        Ok(narrow)
    }
}

/// The operand for `value`, which must be a multiple of `step` from 0 to `most`.
fn immediate(value: impl Into<i64>, most: u32, step: u32) -> Result<Operand, Blocker> {
    let value = value.into();
    if (0..=most.into()).contains(&value) && value % i64::from(step) == 0 {
        Ok(Operand::Imm(value / i64::from(step)))
    } else {
        Err(Blocker::Immediate { value, most, step })
    }
}

fn missed(inst: &Inst, blocker: Blocker) -> Remark {
    let reason = match blocker {
        Blocker::HighRegister(reg) => format!("cannot name `{}`", ISA.reg_name(reg)),
        Blocker::FlagsAreLive => "would overwrite the flags, which a later instruction reads".to_owned(),
        Blocker::MustSetFlags => "would not set the flags here".to_owned(),
        Blocker::ThreeRegisters => "must overwrite one of its operands".to_owned(),
        Blocker::Immediate { value, most, step: 1 } => format!("takes 0 to {most}, and not {value}"),
        Blocker::Immediate { value, most, step } => {
            format!("takes multiples of {step} from 0 to {most}, and not {value}")
        }
        Blocker::Other(reason) => reason.to_owned(),
        Blocker::NoForm => "does not exist".to_owned(),
    };
    Remark::missed(inst.origin, format!("`{}` stays 32 bits wide: the 16-bit form {reason}", instr::name(inst)))
}
