//! The pass `tail-calls`.

use crate::codegen::MirPassCx;
use crate::codegen::tail_calls;
use crate::mir::{Function, Inst, Operand, Place};
use crate::targets::arm::instr;
use crate::targets::arm::isa::{class, op};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    tail_calls::convert(func, cx, &|func, call| {
        let Inst { opcode, origin, .. } = func[call];
        let callee = func[call].operands[0];
        if opcode == op::BL {
            return instr::build(op::TAILJMPd, &[callee], origin);
        }
        // The epilogue comes between, so the target must be in a register that it does not restore.
        let target = func.new_vreg(class::tcGPR);
        func.insert(Place::Before(call), Inst::copy(Operand::def(target), callee, origin));
        instr::build(op::TAILJMPr, &[Operand::read(target)], origin)
    });
}
