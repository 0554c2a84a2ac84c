//! Finds a later place for the prologue, so that a function's early exit needs no frame.
//! Needs physical registers, explicit jumps, and copies that are still `COPY`.
//!
//! It leaves the block for the prologue in [`Frame::save_point`](crate::mir::Frame). That block dominates all that it
//! reaches, and nothing outside those blocks needs the frame.

use cranelift_entity::EntityRef;

use super::Subtarget;
use super::branches::{analyze_branches, retarget, split_edge};
use super::copy_propagation::{plain_copy, propagate};
use super::live_regs::{self, UnitSet};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::graph::Cfg;
use crate::mir::{Block, Function, InstId, OpFlags, Operand, Place};

/// The most instructions in a returning block that is copied for the path without a frame.
const MAX_EXIT_LENGTH: usize = 5;
/// How many early exits are looked for.
const MAX_GUARDS: usize = 4;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = cx.subtarget;
    if func.layout.len() < 3 || func.frame.needs_frame_pointer || func.frame.has_variable_sized_objects() {
        return;
    }
    let Some(frame_user) = func.all_insts().find(|&id| needs_frame(func, subtarget, id)) else { return };
    let mut start = func.entry();
    for _ in 0..MAX_GUARDS {
        match skip_guard(func, subtarget, start, &func.cfg()) {
            Some(later) => start = later,
            None => break,
        }
    }
    if start != func.entry() {
        func.frame.save_point = Some(start);
        live_regs::record_live_in(func, subtarget);
        let origin = func.first(start).map_or(func.origin, |id| func[id].origin);
        let reason = || Remark::done(origin, "moved the prologue here, so that the early exits need no frame");
        cx.log.remark(|| reason().label(func[frame_user].origin, "this needs the frame"));
    }
}

fn needs_frame(func: &Function, subtarget: &dyn Subtarget, id: InstId) -> bool {
    let effects = func.effects(id);
    let uses_frame = |operand: &Operand| match *operand {
        Operand::Frame(_) => true,
        _ => operand.phys().is_some_and(|reg| subtarget.is_frame_register(reg) && !effects.contains(OpFlags::RETURN)),
    };
    let writes_saved = func[id].defs().filter_map(|def| def.reg.phys()).any(|reg| subtarget.is_callee_saved(reg));
    let calls = effects.contains(OpFlags::CALL) && !effects.contains(OpFlags::RETURN);
    calls || writes_saved || func[id].operands.iter().any(uses_frame)
}

/// If `guard` can branch to a short early exit, separates that from the rest and returns the block where the rest
/// starts.
fn skip_guard(func: &mut Function, subtarget: &dyn Subtarget, guard: Block, cfg: &Cfg) -> Option<Block> {
    let (Some(_), &[first, second], ..=1) =
        (analyze_branches(func, subtarget, guard), cfg.successors(guard), cfg.predecessors(guard).len())
    else {
        return None;
    };
    let postponed = postponable(func, subtarget, guard)?;
    let (early_exit, rest) = [(first, second), (second, first)].into_iter().find(|&(exit, _)| {
        let code = path_to_return(func, subtarget, exit);
        code.is_some_and(|code| code.iter().all(|&id| !needs_frame(func, subtarget, id)))
    })?;

    // The early exit becomes a block of its own, which reads the registers that the postponed instructions would have.
    let exit = func.new_block();
    for id in postponed.iter().copied().chain(path_to_return(func, subtarget, early_exit)?) {
        func.insert(Place::End(exit), func[id].clone());
    }
    propagate(func, subtarget, exit);
    remove_unread_constants(func, subtarget, exit);
    if func.insts(exit).any(|id| needs_frame(func, subtarget, id)) {
        return None;
    }
    func.layout.push(exit);
    retarget(func, guard, early_exit, exit);
    let is_private =
        cfg.predecessors(rest).len() == 1 && !super::branch_folding::pinned_blocks(func, subtarget)[rest.index()];
    let start = if is_private { rest } else { split_edge(func, subtarget, guard, rest) };
    let place = func.start_of(start);
    for id in postponed {
        func.move_to(id, place);
    }
    // Now the next guard can read the arguments in the registers that they arrived in.
    remove_unread_constants(func, subtarget, start);
    propagate(func, subtarget, start);
    super::branches::remove_unreachable(func);
    Some(start)
}

/// The instructions from `block` to a return, if they are few and in a straight line.
fn path_to_return(func: &Function, subtarget: &dyn Subtarget, mut block: Block) -> Option<Vec<InstId>> {
    let mut code = Vec::new();
    for _ in 0..MAX_EXIT_LENGTH {
        code.extend(func.insts(block).take(MAX_EXIT_LENGTH + 2));
        if code.len() > MAX_EXIT_LENGTH + 1 {
            return None;
        }
        let last = *code.last()?;
        if func.effects(last).contains(OpFlags::RETURN) && func[block].successors.is_empty() {
            return if code.iter().all(|&id| !func.effects(id).contains(OpFlags::NOT_DUPLICABLE)) {
                Some(code)
            } else {
                None
            };
        }
        analyze_branches(func, subtarget, block).filter(|exit| exit.branch.is_none() && exit.jump == Some(last))?;
        block = func[code.pop()?].target()?;
    }
    None
}

/// The guard's instructions that need the frame, if all are copies or constants that can wait until after it.
/// A constant that overwrites what one of them reads, such as the result of the early exit, waits with them.
fn postponable(func: &Function, subtarget: &dyn Subtarget, guard: Block) -> Option<Vec<InstId>> {
    let isa = func.isa;
    let insts: Vec<(InstId, bool)> = func.insts(guard).map(|id| (id, needs_frame(func, subtarget, id))).collect();
    let mut sources = UnitSet::new(isa);
    for &(id, _) in insts.iter().filter(|(_, needs_frame)| *needs_frame) {
        for reg in func[id].reads().filter_map(|read| read.reg.phys()) {
            sources.insert(isa, reg);
        }
    }
    // What the later instructions that stay in the guard read or write, and what they write.
    let (mut referenced, mut written) = (UnitSet::new(isa), UnitSet::new(isa));
    let mut postponed = Vec::new();
    for &(id, needs_frame) in insts.iter().rev() {
        let regs = || func[id].regs().filter_map(|operand| Some((operand.reg.phys()?, operand.is_def())));
        let can_move = regs().all(|(reg, is_def)| !if is_def { &referenced } else { &written }.overlaps(isa, reg));
        if needs_frame {
            if !can_move || !(plain_copy(func, subtarget, id).is_some() || is_constant(func, id)) {
                return None;
            }
            postponed.push(id);
        } else if can_move && is_constant(func, id) && regs().all(|(reg, _)| sources.overlaps(isa, reg)) {
            postponed.push(id);
        } else {
            for (reg, is_def) in regs() {
                referenced.insert(isa, reg);
                if is_def {
                    written.insert(isa, reg);
                }
            }
        }
    }
    postponed.reverse();
    Some(postponed)
}

fn is_constant(func: &Function, id: InstId) -> bool {
    let is_fixed = |operand: &Operand| !matches!(operand, Operand::Frame(_)) && operand.phys().is_none();
    func.effects(id).contains(OpFlags::MOVE_IMM) && func[id].operands[1..].iter().all(is_fixed)
}

/// Needs the `live_in` of the block's successors.
fn remove_unread_constants(func: &mut Function, subtarget: &dyn Subtarget, block: Block) {
    let Some(first) = func.first(block) else { return };
    live_regs::remove_dead(func, block, first, |func, id, live| {
        let is_dead = |reg| !live.overlaps(func.isa, reg) && live_regs::is_tracked(func.isa, subtarget, reg);
        is_constant(func, id) && func[id].operands[0].phys().is_some_and(is_dead)
    });
}

/// The returns and tail calls before which the frame must be given up.
pub(crate) fn framed_exits(func: &Function) -> Vec<InstId> {
    let from = |start| Cfg::new(func.blocks.len(), start, |block, out| out.extend(func.successors(block))).into();
    let framed = func.frame.save_point.map_or_else(|| func.cfg(), from);
    let last = framed.reverse_postorder().iter().filter_map(|&block| func.last(block));
    last.filter(|&id| func.effects(id).contains(OpFlags::RETURN)).collect()
}
