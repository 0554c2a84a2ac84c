//! Removes instructions whose results nothing needs, cycles of phis included. Needs SSA form.

use cranelift_entity::EntityRef;

use super::Subtarget;
use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Function, InstId, OpFlags, RegFlags, Walk};

const EFFECTS: OpFlags =
    OpFlags::MAY_STORE.union(OpFlags::SIDE_EFFECTS).union(OpFlags::CALL).union(OpFlags::TERMINATOR);

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let removed = remove_dead_code(func, cx.subtarget);
    if removed > 0 {
        cx.log.remark(|| {
            Remark::done(func.origin, format!("removed {}", counted(removed, "dead instruction"))).routine()
        });
    }
}

/// Returns how many instructions it removed.
pub(crate) fn remove_dead_code(func: &mut Function, subtarget: &dyn Subtarget) -> u32 {
    let mut defs = vec![None; func.vregs.len()];
    let mut is_needed = vec![false; func.inst_capacity()];
    let (mut work, mut unneeded) = (Vec::with_capacity(func.inst_capacity()), 0);
    for id in func.all_insts() {
        unneeded += 1;
        for reg in func[id].defs().filter_map(|def| def.reg.virt()) {
            defs[reg.index()] = Some(id);
        }
        if has_effects(func, subtarget, id) {
            is_needed[id.index()] = true;
            work.push(id);
        }
    }
    while let Some(id) = work.pop() {
        unneeded -= 1;
        for source in func[id].reads().filter_map(|read| defs[read.reg.virt()?.index()]) {
            if !is_needed[source.index()] {
                is_needed[source.index()] = true;
                work.push(source);
            }
        }
    }
    let (mut removed, mut walk) = (0, Walk::all());
    while removed < unneeded
        && let Some(id) = walk.next(func)
    {
        if !is_needed[id.index()] {
            func.remove(id);
            removed += 1;
        }
    }
    removed
}

/// Whether an instruction does more than write virtual registers.
pub(crate) fn has_effects(func: &Function, subtarget: &dyn Subtarget, id: InstId) -> bool {
    let (inst, effects) = (&func[id], func.effects(id));
    if inst.is_phi() {
        return false;
    } else if effects.intersects(EFFECTS)
        || (effects.contains(OpFlags::MAY_LOAD) && func.access(id).is_none_or(|access| access.is_ordered()))
    {
        return true;
    }
    let (mut has_def, mut has_only_physical_defs) = (false, true);
    for def in inst.defs() {
        has_def = true;
        match def.reg.phys() {
            Some(reg) if !def.flags.contains(RegFlags::DEAD) && !subtarget.is_unordered(reg) => return true,
            Some(_) => {}
            None => has_only_physical_defs = false,
        }
    }
    // LLVM's marks around a call are such pseudo-instructions. Their defs are all dead.
    !has_def || (effects.contains(OpFlags::PSEUDO) && has_only_physical_defs)
}
