//! Replaces each stack object in the code by a register and an offset, however far away it is.

use super::{BASE_POINTER, FRAME_POINTER, Layout, insert_all, push_or_pop};
use crate::codegen::Subtarget;
use crate::codegen::live_regs::{UnitSet, record_live_in};
use crate::diagnostics::Span;
use crate::mir::{FrameIndex, Function, Inst, InstFlags, InstId, Operand, PhysReg, Place, Walk};
use crate::targets::arm::instr::{self, Alu, GPRS, LoadStore, Offset, Operand2, Width};
use crate::targets::arm::isa::{ISA, op, reg};

/// Appends `to = from + amount`, in as many rotated immediates as that takes.
pub(super) fn add_constant(code: &mut Vec<Inst>, to: PhysReg, mut from: PhysReg, amount: i32, origin: Span) {
    let (alu, mut left) = (if amount < 0 { Alu::Sub } else { Alu::Add }, amount.unsigned_abs());
    if left == 0 && to != from {
        code.push(Alu::Mov.build(&[Operand::def(to)], Operand2::Reg(Operand::read(from)), origin));
    }
    while left != 0 {
        let part = left & 0xff << (left.trailing_zeros() & 30);
        code.push(alu.build(&[Operand::def(to), Operand::read(from)], Operand2::Imm(part), origin));
        (from, left) = (to, left - part);
    }
}

pub(super) fn eliminate(func: &mut Function, subtarget: &dyn Subtarget, layout: &Layout) {
    if func.frame.objects.is_empty() {
        return;
    }
    let (mut walk, mut has_far) = (Walk::all(), false);
    while let Some(id) = walk.next(func) {
        let inst = &func[id];
        if let (op::ADDri, [to, Operand::Frame(slot), Operand::Imm(extra), ..]) = (inst.opcode, &inst.operands[..]) {
            let ((base, offset), mut code) = (locate(func, layout, *slot), Vec::new());
            add_constant(&mut code, to.phys().unwrap_or(base), base, offset.wrapping_add(*extra as i32), inst.origin);
            insert_all(func, Place::Before(id), code, InstFlags::empty());
            func.remove(id);
        } else if let (op::LDRi12 | op::STRi12, &[_, Operand::Frame(slot), Operand::Imm(extra), ..]) =
            (inst.opcode, &inst.operands[..])
        {
            let (base, offset) = locate(func, layout, slot);
            if Width::Word.reaches(i64::from(offset) + extra) {
                func[id].operands[1] = Operand::read(base);
                func[id].operands[2] = Operand::Imm(i64::from(offset) + extra);
            } else {
                has_far = true;
            }
        } else if let Some((transfer, offset)) = located_access(func, layout, id) {
            if transfer.width.reaches(offset.into()) {
                func[id] = transfer.replacing(inst);
            } else {
                has_far = true;
            }
        }
    }
    if has_far {
        record_live_in(func, subtarget);
        for position in 0..func.layout.len() {
            let block = func.layout[position];
            let (mut walk, mut live) = (Walk::backward(func, block), UnitSet::live_out(func, block));
            while let Some(id) = walk.next(func) {
                live.step_back(&ISA, &func[id]);
                if let Some((transfer, offset)) = located_access(func, layout, id) {
                    access_through_scratch(func, layout, id, transfer, offset, &live);
                }
            }
        }
    }
}

fn locate(func: &Function, layout: &Layout, slot: FrameIndex) -> (PhysReg, i32) {
    let object = &func.frame.objects[slot];
    let (from_top, size) = (object.offset as i32, layout.size() as i32);
    match (layout.is_realigned, layout.is_variable) {
        (true, true) if !object.fixed => (BASE_POINTER, from_top + size),
        (true, false) if !object.fixed => (reg::SP, from_top + size),
        (false, false) => (reg::SP, from_top + size),
        _ => (FRAME_POINTER, from_top + layout.frame_pointer_depth()),
    }
}

/// The access that an instruction makes to a stack object, in terms of a register, and its offset.
fn located_access(func: &Function, layout: &Layout, id: InstId) -> Option<(LoadStore, i32)> {
    let Operand::Frame(slot) = *func[id].operands.get(1)? else { return None };
    let (transfer, (base, offset)) = (LoadStore::decode(&func[id])?, locate(func, layout, slot));
    let offset = offset.wrapping_add(transfer.plain_offset()?);
    Some((LoadStore { base: Operand::read(base), offset: Offset::Imm(offset), ..transfer }, offset))
}

/// Computes the address in a free register. If there is none, one is pushed for the while.
fn access_through_scratch(
    func: &mut Function,
    layout: &Layout,
    id: InstId,
    transfer: LoadStore,
    mut offset: i32,
    live: &UnitSet,
) {
    let (origin, base) = (func[id].origin, transfer.base.phys().unwrap_or(reg::SP));

    let is_ours = |reg| {
        ISA.encoding(reg) < 4 || reg == reg::R12 || (layout.saved.contains(reg) && !layout.reserved.contains(&reg))
    };
    let loaded = transfer
        .data
        .phys()
        .filter(|_| transfer.loads() && !transfer.width.is_float() && transfer.width != Width::Pair);
    let free = loaded.or_else(|| GPRS.into_iter().find(|&reg| is_ours(reg) && !live.overlaps(&ISA, reg)));
    let borrowed = GPRS.into_iter().find(|&reg| !instr::mentions(&func[id], reg));
    let scratch = free.or(borrowed).unwrap_or(reg::R12);
    let mut before = Vec::new();
    if free.is_none() {
        before.extend(push_or_pop(op::STMDB_UPD, [Operand::read(scratch)].into_iter(), origin));
        let after = push_or_pop(op::LDMIA_UPD, [Operand::def(scratch)].into_iter(), origin);
        insert_all(func, Place::After(id), after.into_iter().collect(), InstFlags::empty());
        offset = offset.wrapping_add(if base == reg::SP { 4 } else { 0 });
    }
    let near = transfer.width.encodable_part(offset);
    add_constant(&mut before, scratch, base, offset - near, origin);
    insert_all(func, Place::Before(id), before, InstFlags::empty());
    func[id] = LoadStore::plain(transfer.width, transfer.data, Operand::read(scratch), near).replacing(&func[id]);
}
