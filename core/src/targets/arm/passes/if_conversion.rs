//! The pass `if-converter`: what the shared if-conversion is told about ARM.

use super::constant_islands;
use super::it_blocks::MAX_IT_BLOCK;
use crate::codegen::MirPassCx;
use crate::codegen::if_conversion::{self, Condition, Predication};
use crate::mir::{Block, Function, Inst, InstId, OpFlags, Operand, PhysReg, RegFlags};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Cc};
use crate::targets::arm::isa::{ISA, op, predicate_index, s_bit_index};

/// The stage from which a result is so late that the instruction holds up others even when it is skipped.
const MIN_LONG_LATENCY: u32 = 10;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if_conversion::run(func, cx, ArmSubtarget::of(cx));
}

fn cc(condition: Condition) -> Cc {
    Cc::from_number(condition.0.into()).unwrap_or(Cc::Al)
}

/// For a 16-bit instruction that sets the flags only outside an IT block, whether anything reads them.
fn sets_flags_when_narrow(inst: &Inst) -> Option<bool> {
    if s_bit_index(inst.opcode) != Some(1) {
        return None;
    }
    let flags = inst.operands.get(1)?.as_reg()?;
    Some(instr::is_flags(flags) && !flags.flags.contains(RegFlags::DEAD))
}

impl Predication for ArmSubtarget {
    fn condition(&self, branch: &Inst) -> Condition {
        Condition(instr::condition(branch) as u32)
    }

    fn inverse(&self, condition: Condition) -> Condition {
        Condition(cc(condition).inverse() as u32)
    }

    fn implies(&self, first: Condition, second: Condition) -> bool {
        cc(first).implies(cc(second))
    }

    fn obstacle(&self, func: &Function, id: InstId) -> Option<&'static str> {
        let inst = &func[id];
        let has_form = ISA.flags(inst.opcode).contains(OpFlags::PREDICABLE) && predicate_index(inst.opcode).is_some();
        if instr::is_conditional(inst) {
            Some("is conditional already")
        } else if sets_flags_when_narrow(inst) == Some(true) {
            Some("is 16 bits wide, and so cannot set the flags in an IT block")
        } else if instr::is_opaque(inst)
            || inst.opcode == op::tBL_PUSHLR
            || !(has_form || matches!(inst.opcode, op::BL | op::BLX))
        {
            Some("has no conditional form")
        } else {
            None
        }
    }

    fn changes(&self, inst: &Inst, _: Condition) -> bool {
        instr::writes_flags(inst) && sets_flags_when_narrow(inst) != Some(false)
    }

    fn predicate(&self, inst: &mut Inst, condition: Condition, holds_value: &dyn Fn(PhysReg) -> bool) {
        let predicated = match inst.opcode {
            op::BL => Some(op::BL_pred),
            op::BLX => Some(op::BLX_pred),
            op::B => Some(op::Bcc),
            _ => None,
        };
        if let Some(predicated) = predicated {
            inst.opcode = predicated;
            inst.operands.insert_many(1, [instr::imm(Cc::Al as u32), Operand::NO_REG]);
        }
        match inst.opcode {
            op::t2B => inst.opcode = op::t2Bcc,
            op::tB => inst.opcode = op::tBcc,
            _ if sets_flags_when_narrow(inst).is_some() => inst.operands[1] = Operand::NO_REG,
            _ => {}
        }
        instr::predicate(inst, cc(condition), holds_value);
    }

    fn cycles(&self, inst: &Inst) -> f32 {
        let is_slow = ISA.num_defs(inst.opcode) > 0 && self.tuning().ready_cycle(inst, 0) >= MIN_LONG_LATENCY;
        (ISA.size(inst.opcode) / 4).clamp(1, 2) as f32 + if is_slow { 2.0 } else { 0.0 }
    }

    fn prefix_count(&self, instructions: usize) -> usize {
        if self.set.is_thumb() { instructions.div_ceil(MAX_IT_BLOCK) } else { 0 }
    }

    fn prefix_cycles(&self) -> f32 {
        self.tuning().it_cycles
    }

    fn absorbs_compare(&self, func: &Function, head: Block) -> bool {
        func.first_terminator(head).is_some_and(|branch| constant_islands::compare_with_zero(func, branch).is_some())
    }

    fn mispredict_penalty(&self) -> f32 {
        self.tuning().mispredict_penalty as f32
    }
}
