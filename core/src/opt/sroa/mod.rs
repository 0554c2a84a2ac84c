//! Keeps local variables in registers instead of stack slots.
//!
//! A slot whose address is only used for loads, stores and short copies at known offsets is cut at the edges of every
//! access. Each piece becomes a variable in SSA form. An access that spans several pieces is put together, or taken
//! apart, with shifts.

mod promote;
mod slots;
mod split;

use self::slots::{Blocker, Slots};
use super::edit::name_or;
use crate::diagnostics::Remark;
use crate::ir::{Function, FunctionRef, Inst};
use crate::opt::IrPassCx;
use crate::pass::Log;

/// A slot that held the address of another frees that one for the next round.
const MAX_ROUNDS: usize = 6;

pub(crate) fn run(func: &mut Function, _: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    let log = &mut *cx.log;
    for _ in 0..MAX_ROUNDS {
        let mut slots = Slots::find(func);
        if !slots.any_free() {
            return explain_remaining(func, &slots, log);
        }
        if split::run(func, &slots) {
            slots = slots.find_again(func);
        }
        for (slot, pieces) in promote::run(func, &slots) {
            log.remark(|| promoted(func, slot, pieces));
        }
        if slots.all_free() {
            return;
        }
    }
}

fn promoted(func: &Function, slot: Inst, pieces: usize) -> Remark {
    let name = name_or(func, slot, "this slot");
    let message = match pieces {
        0 => format!("removed {name}, which is never accessed"),
        1 => format!("{name} lives in a register instead of on the stack"),
        _ => format!("split {name} into {pieces} values that live in registers"),
    };
    Remark::done(func[slot].span, message).routine()
}

fn explain_remaining(func: &Function, slots: &Slots, log: &mut Log) {
    for slot in &slots.list {
        let Some((blocker, user)) = slot.blocker else { continue };
        let (why, label) = match blocker {
            Blocker::Escapes => ("its address escapes", "its address is needed here"),
            Blocker::VariableOffset => ("it has a variable index", "it is indexed by a variable here"),
            Blocker::Volatile => ("it has a volatile or atomic access", "this access"),
            Blocker::OutOfBounds => ("an access reaches outside of it", "this access"),
            Blocker::LongCopy => ("it is copied or filled in bulk", "this covers too many bytes, or an unknown number"),
        };
        log.remark(|| {
            let message = format!("{} stays on the stack: {why}", name_or(func, slot.alloca, "this slot"));
            let remark = Remark::missed(func[slot.alloca].span, message).label(func[user].span, label);
            // Most slots that an optimizer has left are there to be passed by address.
            remark.routine_if(matches!(blocker, Blocker::Escapes))
        });
    }
}
