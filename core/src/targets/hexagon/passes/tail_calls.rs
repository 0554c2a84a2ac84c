//! The pass `tail-calls`.

use crate::codegen::MirPassCx;
use crate::codegen::tail_calls;
use crate::mir::{Function, Inst, Operand, Place};
use crate::targets::hexagon::isa::{op, reg};

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    tail_calls::convert(func, cx, &|func, call| {
        let (callee, origin) = (func[call].operands[0], func[call].origin);
        if func[call].opcode != op::J2_callr {
            return func.make(op::PS_tailcall_i, &[callee], origin);
        }
        // The epilogue comes between, so the target must be in a register that it does not restore.
        func.insert(Place::Before(call), Inst::copy(Operand::def(reg::R28), callee, origin));
        func.make(op::PS_tailcall_r, &[Operand::read(reg::R28)], origin)
    });
}
