//! Turns a call whose results are returned at once into a jump. Needs SSA form, as selection left it.

use super::isa::{op, reg};
use crate::mir::{Function, Inst, InstFlags, InstId, Operand, Place, Walk};
use crate::pipeline::PassCx;
use crate::report::Reason;

pub(super) fn run(func: &mut Function, cx: &mut PassCx<'_>) {
    if func.frame.has_variable_sized_objects() {
        return;
    }
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let is_tail = |&id: &InstId| func[id].flags.contains(InstFlags::MAY_BE_TAIL_CALL);
        let Some(call) = func.insts_backward(block).take(6).find(is_tail) else { continue };
        let mut walk = Walk::backward(func, block);
        while let Some(after) = walk.next(func).filter(|&id| id != call) {
            func.remove(after);
        }
        let old = func[call].clone();
        let mut jump = func.make(op::PS_tailcall_i, &old.operands[..1], old.origin);
        if old.opcode == op::J2_callr {
            // The epilogue comes between, so the target must be in a register that it does not restore.
            func.insert(Place::Before(call), Inst::copy(Operand::def(reg::R28), old.operands[0], old.origin));
            jump = func.make(op::PS_tailcall_r, &[Operand::read(reg::R28)], old.origin);
        }
        let arguments = old.reads().filter(|read| read.is_implicit() && read.reg != reg::R29.into());
        jump.operands.extend(arguments.map(|&read| Operand::Reg(read)));
        func[call] = jump;
        cx.log.remark(|| Reason::done(old.origin, "this call is a jump: the callee returns straight to our caller"));
    }
}
