//! Moves an instruction that makes the next value of a register below the last read of the old one, so that the two
//! need not be live together and can share a register without a copy. Needs SSA form.

use cranelift_entity::EntityRef;

use crate::codegen::MirPassCx;
use crate::codegen::dead_code::has_effects;
use crate::diagnostics::Remark;
use crate::mir::{Function, InstId, OpFlags, Operand, Place, VReg, Walk};

/// How far an instruction is moved at most.
const MAX_DISTANCE: usize = 48;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    // For a value that a phi takes, the number of that phi's result. Values with one number would like one register.
    let mut webs: Vec<Option<VReg>> = vec![None; func.vregs.len()];
    for phi in func.layout.iter().flat_map(|&block| func.phis(block)) {
        let Some(result) = func[phi].result() else { continue };
        let web = *webs[result.index()].get_or_insert(result);
        for value in func[phi].incoming().filter_map(|(value, _)| value.virt()) {
            webs[value.index()].get_or_insert(web);
        }
    }
    for position in 0..func.layout.len() {
        let mut walk = Walk::backward(func, func.layout[position]);
        while let Some(id) = walk.next(func).filter(|&id| !func[id].is_phi()) {
            let Some(new) = func[id].result() else { continue };
            if webs[new.index()].is_none() && !func[id].has_ties(func.isa) {
                continue;
            }
            let is_old = |index: usize, reg: VReg| {
                func[id].tied_def(func.isa, index).is_some()
                    || (webs[new.index()].is_some() && webs[reg.index()].is_some())
            };
            let mut inputs = func[id].operands.iter().enumerate().skip(1);
            let Some(old) = inputs.find_map(|(index, operand)| operand.virt().filter(|&reg| is_old(index, reg))) else {
                continue;
            };
            if let Some(reader) = last_reader(func, id, old)
                && is_movable(func, cx, id)
            {
                func.move_to(id, Place::After(reader));
                let message = "moved an update below the last read of the old value, so they can share a register";
                cx.log.remark(|| Remark::done(func[id].origin, message).routine());
            }
        }
    }
}

fn is_movable(func: &Function, cx: &MirPassCx<'_>, id: InstId) -> bool {
    let is_fixed = |operand: &Operand| operand.phys().is_some_and(|reg| !cx.subtarget.is_unordered(reg));
    !has_effects(func, cx.subtarget, id)
        && !func.effects(id).intersects(OpFlags::MAY_LOAD | OpFlags::CONVERGENT)
        && !func[id].operands.iter().any(is_fixed)
}

/// The last instruction that reads `old` after `update`, before anything reads what `update` makes.
fn last_reader(func: &Function, update: InstId, old: VReg) -> Option<InstId> {
    let reads = |id: InstId, reg| func[id].reads().any(|read| read.reg == reg);
    let later = std::iter::successors(func.next(update), |&id| func.next(id)).take(MAX_DISTANCE);
    let is_passable = |&id: &InstId| {
        !func.effects(id).contains(OpFlags::TERMINATOR)
            && !func[update].defs().any(|def| def.reg.virt().is_some() && reads(id, def.reg))
    };
    later.take_while(is_passable).filter(|&id| reads(id, old.into())).last()
}
