//! Lets spill slots of one size share a place if no two of them hold a value at once. It then removes the spills of
//! undefined values. Needs physical registers.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{MirPassCx, live_regs};
use crate::diagnostics::{Remark, counted};
use crate::graph::coloring::{Direction, Event, color};
use crate::mir::{FrameIndex, Function, InstId, MemObject, ObjectKind, OpFlags, Operand, PhysReg, op};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if func.frame.objects.values().any(|object| object.kind == ObjectKind::SpillSlot) {
        share_slots(func, cx);
        remove_undefined_spills(func, cx);
    }
}

fn share_slots(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let objects = &func.frame.objects;
    let slots: Vec<FrameIndex> = objects.keys().filter(|&slot| objects[slot].kind == ObjectKind::SpillSlot).collect();
    // When `setjmp` returns again, a slot that looked dead is read.
    if slots.len() < 2 || func.attributes.exposes_returns_twice {
        return;
    }
    let mut numbers: SecondaryMap<FrameIndex, Option<usize>> = SecondaryMap::new();
    for (number, &slot) in slots.iter().enumerate() {
        numbers[slot] = Some(number);
    }
    let (mut events, mut users) = (vec![Vec::new(); func.blocks.len()], Vec::<(InstId, usize, usize)>::new());
    for &block in &func.layout {
        for id in func.insts_backward(block) {
            for (position, operand) in func[id].operands.iter().enumerate() {
                let (&Operand::Frame(slot), effects) = (operand, || func.effects(id)) else { continue };
                let Some(object) = numbers[slot] else { continue };
                let overwrites = effects() & (OpFlags::MAY_LOAD | OpFlags::MAY_STORE) == OpFlags::MAY_STORE
                    && func.access(id).is_some_and(|access| u64::from(access.size) == objects[slot].size);
                events[block.index()].push(Event { object, is_live: !overwrites });
                users.push((id, position, object));
            }
        }
    }
    let shape = |number: usize| (objects[slots[number]].size, objects[slots[number]].align);
    let places = color(&func.cfg(), Direction::Backward, &events, slots.len(), &|a, b| shape(a) == shape(b));

    users.retain(|&(.., object)| places[object] != object);
    for &(id, position, object) in &users {
        let shared = slots[places[object]];
        func[id].operands[position] = Operand::Frame(shared);
        if let Some(&access) = func.access(id) {
            func[id].accesses.clear();
            func.add_access(id, access.at(MemObject::Private(shared), 0));
        }
    }
    if !users.is_empty() {
        cx.log.remark(|| {
            let mut moved: Vec<usize> = users.iter().map(|user| user.2).collect();
            moved.sort_unstable();
            moved.dedup();
            let bytes: u64 = moved.iter().map(|&object| func.frame.objects[slots[object]].size).sum();
            let count = counted(moved.len() as u32, "spill slot");
            Remark::done(
                func.origin,
                format!("{count} can take the place of others, which saves {bytes} bytes of stack"),
            )
            .routine()
        });
    }
}

/// These stay until the slots are shared, since without them a slot would seem to be live from the function's entry.
fn remove_undefined_spills(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let mut removed = 0;
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let Some(first) = func.insts(block).find(|&id| spilled_undefined(func, id).is_some()) else { continue };
        // After a `freeze` all readers must see one value, so the slot may differ only from a register that is dead.
        removed += live_regs::remove_dead(func, block, first, |func, id, live| {
            spilled_undefined(func, id).is_some_and(|reg| !live.overlaps(func.isa, reg))
        });
    }
    if removed > 0 {
        let message = || format!("removed {} of undefined values", counted(removed, "spill"));
        cx.log.remark(|| Remark::done(func.origin, message()).routine());
    }
}

/// The register that the instruction spills, if the one before it has left all of that undefined.
fn spilled_undefined(func: &Function, id: InstId) -> Option<PhysReg> {
    let reg =
        func.previous(id).map(|def| &func[def]).filter(|def| def.opcode == op::IMPLICIT_DEF)?.operands[0].phys()?;
    let MemObject::Private(slot) = func.access(id)?.object else { return None };
    let is_spill = func.frame.objects[slot].kind == ObjectKind::SpillSlot;
    (is_spill && func[id].reads().any(|read| read.reg == reg.into())).then_some(reg)
}
