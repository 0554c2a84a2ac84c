//! Replaces each frame index in the code by a register and an offset, however far away its object is.

use super::layout::{BASE_POINTER, Layout};
use super::prologue::Sequence;
use crate::codegen::Subtarget;
use crate::codegen::live_regs::{UnitSet, record_live_in};
use crate::mir::{FrameIndex, Function, InstFlags, InstId, Operand, PhysReg, Place, Walk};
use crate::targets::arm::instr::{self, GPRS, LoadStore, Offset, Width};
use crate::targets::arm::isa::{ISA, as_a32, op, reg};

pub(super) fn eliminate(func: &mut Function, subtarget: &dyn Subtarget, layout: &Layout) {
    if func.frame.objects.is_empty() {
        return;
    }
    let (mut walk, mut has_far_access) = (Walk::all(), false);
    while let Some(id) = walk.next(func) {
        let inst = &func[id];
        if let (op::ADDri, [to, Operand::Frame(slot), Operand::Imm(extra), ..]) =
            (as_a32(inst.opcode), &inst.operands[..])
        {
            let ((base, offset), mut code) = (locate(func, layout, *slot), Sequence::new(layout.set, inst.origin));
            code.add_constant(to.phys().unwrap_or(base), base, offset.wrapping_add(*extra as i32));
            code.insert(func, Place::Before(id), InstFlags::empty());
            func.remove(id);
        } else if let Some((access, offset)) = located_access(func, layout, id) {
            if layout.set.reaches(access.width, offset.into()) {
                access.set_address(&mut func[id]);
            } else {
                has_far_access = true;
            }
        }
    }
    if has_far_access {
        record_live_in(func, subtarget);
        for position in 0..func.layout.len() {
            let block = func.layout[position];
            let (mut walk, mut live) = (Walk::backward(func, block), UnitSet::live_out(func, block));
            while let Some(id) = walk.next(func) {
                live.step_back(&ISA, &func[id]);
                if let Some((access, offset)) = located_access(func, layout, id) {
                    access_through_scratch(func, layout, id, access, offset, &live);
                }
            }
        }
    }
}

fn locate(func: &Function, layout: &Layout, slot: FrameIndex) -> (PhysReg, i32) {
    let object = &func.frame.objects[slot];
    let from_top = object.offset as i32;
    if layout.has_fixed_size() || ((layout.realignment.is_some() || layout.has_base_pointer()) && !object.fixed) {
        (if layout.has_base_pointer() { BASE_POINTER } else { reg::SP }, from_top + layout.size() as i32)
    } else {
        (layout.frame_pointer, from_top + layout.frame_pointer_depth())
    }
}

/// The access that an instruction makes to a stack object, in terms of a register, and its offset.
fn located_access(func: &Function, layout: &Layout, id: InstId) -> Option<(LoadStore, i32)> {
    let Operand::Frame(slot) = *func[id].operands.get(1)? else { return None };
    let (access, (base, offset)) = (LoadStore::decode(&func[id])?, locate(func, layout, slot));
    let offset = offset.wrapping_add(access.plain_offset()?);
    Some((LoadStore { base: Operand::read(base), offset: Offset::Imm(offset), ..access }, offset))
}

/// A register that is free before the access: the one that it loads, or a dead one that the function may overwrite.
fn scavenge(layout: &Layout, access: LoadStore, live: &UnitSet) -> Option<PhysReg> {
    if access.loads() && !access.width.is_float() && access.width != Width::Pair {
        return access.data.phys();
    }
    GPRS.into_iter().find(|&reg| {
        let is_caller_saved = !layout.is_handler && (ISA.encoding(reg) < 4 || reg == reg::R12);
        let is_saved = layout.saved.contains(reg) && !layout.reserved.contains(reg);
        (is_caller_saved || is_saved) && !live.overlaps(&ISA, reg)
    })
}

/// Computes the address in a scratch register. If none is free, one is pushed before the access and popped after it.
fn access_through_scratch(
    func: &mut Function,
    layout: &Layout,
    id: InstId,
    access: LoadStore,
    mut offset: i32,
    live: &UnitSet,
) {
    let base = access.base.phys().unwrap_or(reg::SP);
    let (mut before, mut after) =
        (Sequence::new(layout.set, func[id].origin), Sequence::new(layout.set, func[id].origin));
    let scratch = scavenge(layout, access, live).unwrap_or_else(|| {
        let borrowed = GPRS.into_iter().find(|&reg| !instr::mentions(&func[id], reg)).unwrap_or(reg::R12);
        before.push_or_pop(op::STMDB_UPD, [Operand::read(borrowed)]);
        after.push_or_pop(op::LDMIA_UPD, [Operand::def(borrowed)]);
        if base == reg::SP {
            offset = offset.wrapping_add(4);
        }
        borrowed
    });
    let near = layout.set.encodable_part(access.width, offset);
    before.add_constant(scratch, base, offset - near);
    before.insert(func, Place::Before(id), InstFlags::empty());
    after.insert(func, Place::After(id), InstFlags::empty());
    LoadStore::plain(access.width, access.data, Operand::read(scratch), near).set_address(&mut func[id]);
}
