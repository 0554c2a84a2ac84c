//! The pass `prologepilog`: lays out the frame, and adds the code that makes and removes it. Needs physical registers.

mod frame_index;
mod layout;
mod prologue;

use self::layout::{BASE_POINTER, Layout};
pub(crate) use self::layout::{STACK_SCRATCH, reserved_registers, wants_base_pointer};
use crate::codegen::shrink_wrap::framed_exits;
use crate::codegen::{MirPassCx, frame_layout};
use crate::diagnostics::Diagnostic;
use crate::mir::{self, Function, OpFlags};
use crate::pass::Log;
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, GprSet};
use crate::targets::arm::isa::ISA;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = ArmSubtarget::of(cx);
    let is_call = |id| func.effects(id) & (OpFlags::CALL | OpFlags::RETURN) == OpFlags::CALL;
    let (has_calls, exits) = (func.all_insts().any(is_call), framed_exits(func));
    func.frame.has_calls = has_calls;
    if func.attributes.is_naked {
        return leave_naked(func, cx.log);
    }
    let layout = match Layout::new(func, subtarget, &exits) {
        Ok(layout) => layout,
        Err(diagnostic) => return cx.log.report(diagnostic),
    };
    if layout.has_frame_pointer {
        warn_of_lost_pointers(func, layout.pointers(), cx.log);
    }
    frame_layout::set_size(func, layout.size().into());
    frame_index::eliminate(func, subtarget, &layout);
    let padding = prologue::fold_sp_update(func, &layout, cx.log);
    prologue::add_prologue(func, &layout, padding);
    for exit in exits {
        prologue::add_epilogue(func, &layout, exit, padding);
    }
}

/// A `naked` function gets no frame, so it must not need one.
fn leave_naked(func: &mut Function, log: &mut Log) {
    if func.frame.has_variable_sized_objects()
        || func.all_insts().any(|id| func[id].operands.iter().any(|operand| matches!(operand, mir::Operand::Frame(_))))
    {
        log.report(Diagnostic::unsupported(func.origin, "a `naked` function that needs a stack frame"));
    }
    frame_layout::set_size(func, 0);
}

/// The frame cannot be found again once inline assembly has overwritten a register that points into it.
fn warn_of_lost_pointers(func: &Function, pointers: GprSet, log: &mut Log) {
    for inst in func.all_insts().map(|id| &func[id]).filter(|inst| inst.opcode == mir::op::INLINEASM) {
        if let Some(lost) = pointers.regs().find(|&pointer| instr::writes(inst, pointer)) {
            let role = if lost == BASE_POINTER { "base pointer" } else { "frame pointer" };
            let message = format!("inline assembly overwrites `{}`, the function's {role}", ISA.reg_name(lost));
            let warning = Diagnostic::warning("reserved-register", inst.origin, message);
            log.report(warning.help("save and restore the register within the assembly"));
        }
    }
}
