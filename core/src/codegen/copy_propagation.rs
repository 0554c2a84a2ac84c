//! Makes instructions read the source of a copy instead of its result, which shortens chains of dependences, and
//! removes the copies that are then dead. Needs physical registers, and copies that are still `COPY`.

use smallvec::SmallVec;

use super::Subtarget;
use super::live_regs::{self, UnitSet};
use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Function, InstId, OpFlags, Operand, PhysReg, Walk};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let (mut forwarded, mut removed) = (0, 0);
    for position in 0..func.layout.len() {
        let (in_block, dead) = propagate(func, cx.subtarget, func.layout[position]);
        (forwarded, removed) = (forwarded + in_block, removed + dead);
    }
    if forwarded + removed > 0 {
        cx.log.remark(|| {
            let operands = counted(forwarded, "operand");
            Remark::done(
                func.origin,
                format!("forwarded the source of a copy to {operands}, and removed {removed} of the copies"),
            )
            .routine()
        });
    }
}

/// Returns how many operands it changed, and how many copies it removed.
pub(crate) fn propagate(func: &mut Function, subtarget: &dyn Subtarget, block: Block) -> (u32, u32) {
    let isa = func.isa;
    // Pairs of a result and its source that still hold the same value.
    let mut equal: SmallVec<[(PhysReg, PhysReg); 8]> = SmallVec::new();
    let (mut forwarded, mut first_copy, mut walk) = (0, None, Walk::block(func, block));
    while let Some(id) = walk.next(func) {
        if !equal.is_empty() {
            forwarded += forward(func, id, &equal);
            for def in func[id].defs().filter_map(|def| def.reg.phys()) {
                equal.retain(|&mut (to, from)| !isa.overlap(def, to) && !isa.overlap(def, from));
            }
            if func.effects(id).intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS) {
                equal.clear();
            }
        }
        if let Some((to, from)) = plain_copy(func, subtarget, id) {
            first_copy.get_or_insert(id);
            if !isa.overlap(to, from) && subtarget.is_plain_move(to, from) {
                equal.push((to, from));
            }
        }
    }
    let Some(first_copy) = first_copy else { return (forwarded, 0) };
    let is_dead = |func: &Function, id, live: &UnitSet| {
        plain_copy(func, subtarget, id).is_some_and(|(to, from)| to == from || !live.overlaps(isa, to))
    };
    (forwarded, live_regs::remove_dead(func, block, first_copy, is_dead))
}

/// The result and source of a copy between registers that can be allocated.
#[inline]
pub(crate) fn plain_copy(func: &Function, subtarget: &dyn Subtarget, id: InstId) -> Option<(PhysReg, PhysReg)> {
    let inst = &func[id];
    if !inst.is_copy() {
        return None;
    }
    let is_tracked = |&reg: &PhysReg| live_regs::is_tracked(func.isa, subtarget, reg);
    inst.operands[0].phys().filter(is_tracked).zip(inst.operands[1].phys().filter(is_tracked))
}

fn forward(func: &mut Function, id: InstId, equal: &[(PhysReg, PhysReg)]) -> u32 {
    let (isa, mut changed) = (func.isa, 0);
    // Some instructions have rules between their registers: an updated base, say, must differ from the others.
    let updates_base =
        func.effects(id).intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) && func[id].defs().count() > 0;
    let declared = isa.operands(func[id].opcode);
    let has_rules = declared.iter().any(|desc| desc.early_clobber || (updates_base && desc.tied.is_some()));
    if has_rules || func.effects(id).intersects(OpFlags::VARIADIC | OpFlags::RETURN) {
        return 0;
    }
    for (index, desc) in declared.iter().enumerate() {
        let Operand::Reg(read) = func[id].operands[index] else { continue };
        let Some(reg) = read.reg.phys() else { continue };
        if read.is_def() || desc.tied.is_some() {
            continue;
        }
        let source = equal.iter().find_map(|&(to, from)| {
            let part = || isa.sub_regs(to).find(|&(_, part)| part == reg).and_then(|(sub, _)| isa.sub_reg(from, sub));
            if to == reg { Some(from) } else { part() }
        });
        let is_allowed = |&source: &PhysReg| desc.class.map_or(func[id].is_copy(), |class| isa.contains(class, source));
        if let Some(source) = source.filter(is_allowed) {
            func[id].operands[index] = Operand::read(source);
            changed += 1;
        }
    }
    changed
}
