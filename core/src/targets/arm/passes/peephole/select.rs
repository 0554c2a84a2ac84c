//! Folds a select into the instruction that makes one of its arms: `add r3, r0, r1; movgt r0, r3` is `addgt r0, r0,
//! r1`.

use super::Peephole;
use crate::diagnostics::Remark;
use crate::mir::{Inst, InstFlags, InstId, OpFlags, Operand, RegFlags, RegOperand};
use crate::targets::arm::instr;
use crate::targets::arm::isa::{ISA, op};

/// How many instructions a load may be moved down over.
const MAX_LOAD_DISTANCE: usize = 12;

impl Peephole<'_> {
    pub fn fold_select(&mut self, id: InstId) {
        let (select, cc) = (&self.func[id], instr::condition(&self.func[id]));
        let [result, otherwise, chosen] = [0, 1, 2].map(|index| select.operands[index]);
        let (origin, mut blocked) = (select.origin, None);
        for (arm, kept, cc) in [(chosen, otherwise, cc), (otherwise, chosen, cc.inverse())] {
            let Some(def) = self.def(arm).filter(|&def| is_candidate(&self.func[def])) else { continue };
            let classes = [result, arm, kept].map(|operand| operand.whole_virt().and_then(|reg| self.func[reg].class));
            let class = classes.into_iter().reduce(|a, b| ISA.common_subclass(a?, b?)).flatten();
            let (Some(class), Some(result_reg), Some(&kept)) = (class, result.virt(), kept.as_reg()) else { continue };
            if let Some(why) = self.obstacle(def, arm, id) {
                blocked = blocked.or(Some((def, why)));
                continue;
            }
            let mut folded = Inst { flags: self.func[def].flags - InstFlags::PROMISES, ..self.func[def].clone() };
            folded.operands[0] = result;
            instr::set_condition(&mut folded, cc);
            let flags = RegFlags::IMPLICIT | kept.flags & RegFlags::UNDEF;
            folded.operands.push(Operand::Reg(RegOperand { tied: Some(0), flags, ..kept }));
            self.func[result_reg].class = Some(class);
            let message = || format!("the select is folded into `{}{}`", instr::name(&folded), cc.suffix());
            self.log.remark(|| {
                Remark::done(origin, message())
                    .following(folded.origin)
                    .label(folded.origin, "now conditional")
                    .routine_outside_loops()
            });
            self.remove(def);
            return self.replace(id, folded);
        }
        if let Some((def, why)) = blocked {
            let def = &self.func[def];
            let message = || format!("the select is not folded into `{}`: {why}", instr::name(def));
            self.log.remark(|| Remark::missed(origin, message()).label(def.origin, "this arm").routine());
        }
    }

    fn obstacle(&self, def: InstId, arm: Operand, select: InstId) -> Option<&'static str> {
        let (func, inst) = (&*self.func, &self.func[def]);
        if !self.has_one_use(arm) {
            Some("its result has other users")
        } else if instr::is_conditional(inst) {
            Some("it is conditional already")
        } else if inst.regs().any(instr::is_flags) {
            Some("it uses the flags")
        } else if (1..inst.operands.len()).any(|index| inst.tied_def(&ISA, index).is_some()) {
            Some("it overwrites one of its own operands")
        } else if func.effects(def).contains(OpFlags::MAY_LOAD) && !self.can_delay_load(def, select) {
            Some("the memory may change before the select")
        } else {
            None
        }
    }

    fn can_delay_load(&self, load: InstId, select: InstId) -> bool {
        let func = &*self.func;
        let is_harmless =
            |&id: &InstId| !func.effects(id).intersects(OpFlags::MAY_STORE | OpFlags::CALL | OpFlags::SIDE_EFFECTS);
        let later = std::iter::successors(func.next(load), |&id| func.next(id)).take(MAX_LOAD_DISTANCE);
        func.access(load).is_some_and(|access| !access.is_ordered())
            && later.take_while(is_harmless).any(|id| id == select)
    }
}

/// Whether the instruction has a conditional form, one result, and operands that mean the same anywhere.
fn is_candidate(inst: &Inst) -> bool {
    let effects = inst.effects(&ISA);
    let is_movable = |operand: &Operand| match operand {
        Operand::Reg(reg) => reg.reg.phys().is_none() || instr::is_flags(reg),
        other => other.imm().is_some(),
    };
    effects.contains(OpFlags::PREDICABLE)
        && !effects.intersects(OpFlags::MAY_STORE | OpFlags::SIDE_EFFECTS | OpFlags::CALL | OpFlags::PSEUDO)
        && ISA.num_defs(inst.opcode) == 1
        && inst.opcode != op::VMOVRS
        && inst.operands.iter().all(is_movable)
}
