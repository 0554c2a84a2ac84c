//! Gives stack objects their places, and finds the registers that a function must save.

use cranelift_entity::EntitySet;

use super::Subtarget;
use super::live_regs::UnitSet;
use crate::diagnostics::Diagnostic;
use crate::mir::{FrameIndex, Function, ObjectKind, Operand, PhysReg};

/// Frames are addressed with 32-bit signed offsets.
const MAX_FRAME_BYTES: u64 = 1 << 30;

/// The callee-saved registers that the code writes, in the order of [`Subtarget::tracked_registers`].
pub(crate) fn registers_to_save(func: &Function, subtarget: &dyn Subtarget) -> Vec<PhysReg> {
    let mut written = UnitSet::new(func.isa);
    let mut is_seen = vec![false; func.isa.reg_count()];
    for id in func.all_insts() {
        for reg in func[id].defs().filter_map(|def| def.reg.phys()) {
            if !std::mem::replace(&mut is_seen[usize::from(reg.0)], true) {
                written.insert(func.isa, reg);
            }
        }
    }
    let tracked = subtarget.tracked_registers().iter().copied();
    tracked.filter(|&reg| written.overlaps(func.isa, reg) && subtarget.is_callee_saved(reg)).collect()
}

/// Places the objects that the code refers to upwards from `start`, and returns the end. The smallest come first, where
/// short offsets reach them. Each `offset` is left relative to the bottom of the frame, until [`set_size`].
pub(crate) fn place_objects(func: &mut Function, start: u64) -> Result<u64, Diagnostic> {
    let objects = objects_in_order(func);
    place_in_order(func, &objects, start)
}

/// The objects that [`place_objects`] places, from the bottom up.
pub(crate) fn objects_in_order(func: &Function) -> Vec<FrameIndex> {
    let mut objects: Vec<FrameIndex> = Vec::new();
    if !func.frame.objects.is_empty() {
        let operands = func.all_insts().flat_map(|id| &func[id].operands);
        objects
            .extend(operands.filter_map(|operand| if let Operand::Frame(slot) = *operand { Some(slot) } else { None }));
    }
    let mut seen = EntitySet::new();
    objects.retain(|&slot| seen.insert(slot) && Some(slot) != func.frame.guard);
    let all = &func.frame.objects;
    objects.retain(|&slot| !all[slot].fixed && all[slot].kind != ObjectKind::VariableSized);
    objects.sort_by_key(|&slot| (all[slot].size, slot));
    // An overrun of any object must reach the stack guard.
    objects.extend(func.frame.guard);
    objects
}

/// Places some of the objects upwards from `start`, and returns the end.
pub(crate) fn place_in_order(func: &mut Function, objects: &[FrameIndex], start: u64) -> Result<u64, Diagnostic> {
    let (all, mut end) = (&mut func.frame.objects, start);
    for &slot in objects {
        let place = end.next_multiple_of(all[slot].align.into());
        end = place.saturating_add(all[slot].size.max(1));
        if end > MAX_FRAME_BYTES {
            return Err(Diagnostic::unsupported(func.origin, "a stack frame of more than 1 GiB"));
        }
        all[slot].offset = place as i64;
    }
    Ok(end)
}

/// Fixes the size of the whole frame, which makes the offsets relative to the stack pointer at entry.
pub(crate) fn set_size(func: &mut Function, size: u64) {
    (func.frame.stack_size, func.frame.is_laid_out) = (size, true);
    for object in func.frame.objects.values_mut().filter(|object| !object.fixed) {
        object.offset -= size as i64;
    }
    func.resources.push(("stack bytes", size));
}
