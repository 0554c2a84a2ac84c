//! Lets spill slots of one size share a place if no two of them hold a value at once. It then removes the spills of
//! undefined values. Needs physical registers.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::graph::coloring::{Direction, Event, color};
use crate::mir::{FrameIndex, Function, InstId, MemObject, ObjectKind, OpFlags, Operand, PhysReg, Walk, op};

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
    for position in 0..func.layout.len() {
        let mut undefined: Vec<PhysReg> = Vec::new();
        let mut walk = Walk::block(func, func.layout[position]);
        while let Some(id) = walk.next(func) {
            if !undefined.is_empty() && spilled_reg(func, id).is_some_and(|reg| undefined.contains(&reg)) {
                cx.log.remark(|| Remark::done(func[id].origin, "removed the spill of an undefined value").routine());
                func.remove(id);
                continue;
            }
            for written in func[id].defs().filter_map(|def| def.reg.phys()) {
                undefined.retain(|&reg| !func.isa.overlap(reg, written));
                if func[id].opcode == op::IMPLICIT_DEF {
                    undefined.push(written);
                }
            }
        }
    }
}

fn spilled_reg(func: &Function, id: InstId) -> Option<PhysReg> {
    match func.access(id)?.object {
        _ if func.effects(id).contains(OpFlags::MAY_LOAD) => None,
        MemObject::Private(slot) if func.frame.objects[slot].kind == ObjectKind::SpillSlot => {
            func[id].reads().find_map(|read| read.reg.phys())
        }
        _ => None,
    }
}
