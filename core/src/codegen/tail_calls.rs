//! Turns a call whose results are returned at once into a jump. Needs SSA form, as selection left it.

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Function, Inst, InstFlags, InstId, Operand, Walk};

/// The most instructions that pass a call's results on to the return.
const MAX_RETURN_LENGTH: usize = 12;

/// `jump` gives the instruction that takes the place of a call, without the registers of the arguments.
pub(crate) fn convert(func: &mut Function, cx: &mut MirPassCx<'_>, jump: &dyn Fn(&mut Function, InstId) -> Inst) {
    // The callee might `longjmp` back into the frame that a tail call would have given up.
    if func.frame.has_variable_sized_objects() || func.attributes.exposes_returns_twice {
        return;
    }
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let is_tail = |&id: &InstId| func[id].flags.contains(InstFlags::MAY_BE_TAIL_CALL);
        let Some(call) = func.insts_backward(block).take(MAX_RETURN_LENGTH).find(is_tail) else { continue };
        let mut walk = Walk::backward(func, block);
        while let Some(after) = walk.next(func).filter(|&id| id != call) {
            func.remove(after);
        }
        let mut jump = jump(func, call);
        let always_read = func.isa.implicit_uses(func[call].opcode);
        let is_argument = |reg| !always_read.iter().any(|&always| reg == always.into());
        let arguments = func[call].reads().filter(|read| read.is_implicit() && is_argument(read.reg));
        jump.operands.extend(arguments.map(|&read| Operand::Reg(read)));
        cx.log
            .remark(|| Remark::done(jump.origin, "this became a tail call: the callee returns straight to the caller"));
        func[call] = jump;
    }
}
