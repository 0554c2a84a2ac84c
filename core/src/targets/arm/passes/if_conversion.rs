//! The pass `if-converter`: what the shared if-conversion is told about ARM.

use crate::codegen::MirPassCx;
use crate::codegen::if_conversion::{self, Condition, Predication};
use crate::mir::{Function, Inst, InstId, OpFlags, PhysReg};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Cc};
use crate::targets::arm::isa::{ISA, op, predicate_index};
use crate::targets::arm::subtarget::Tuning;

/// The stage from which a result is so late that the instruction holds up others even when it is skipped.
const MIN_LONG_LATENCY: u32 = 10;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if_conversion::run(func, cx, ArmSubtarget::of(cx).tuning());
}

fn cc(condition: Condition) -> Cc {
    Cc::from_number(condition.0.into()).unwrap_or(Cc::Al)
}

impl Predication for Tuning {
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
        } else if instr::is_opaque(inst) || !(has_form || matches!(inst.opcode, op::BL | op::BLX)) {
            Some("has no conditional form")
        } else {
            None
        }
    }

    fn changes(&self, inst: &Inst, _: Condition) -> bool {
        instr::writes_flags(inst)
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
            inst.operands.insert_many(1, [instr::imm(Cc::Al as u32), crate::mir::Operand::NO_REG]);
        }
        instr::predicate(inst, cc(condition), holds_value);
    }

    fn cycles(&self, inst: &Inst) -> f32 {
        let is_slow = ISA.num_defs(inst.opcode) > 0 && self.ready_cycle(inst, 0) >= MIN_LONG_LATENCY;
        (ISA.size(inst.opcode) / 4).clamp(1, 2) as f32 + if is_slow { 2.0 } else { 0.0 }
    }

    fn mispredict_penalty(&self) -> f32 {
        self.mispredict_penalty as f32
    }
}
