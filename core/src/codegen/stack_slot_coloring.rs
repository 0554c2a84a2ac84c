//! Lets spill slots of one size share a place if no two of them hold a value at once. Needs physical registers.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::graph::coloring::{Direction, Event, color};
use crate::mir::{FrameIndex, Function, InstId, MemObject, ObjectKind, OpFlags, Operand};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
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
