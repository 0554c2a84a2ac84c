//! Removes every instruction that nothing with an effect depends on, cycles of phis included.

use cranelift_entity::EntityRef;

use crate::diagnostics::Remark;
use crate::ir::{Callee, Function, FunctionFlags, FunctionRef, Intrinsic, Op, Value};
use crate::opt::IrPassCx;

pub(crate) fn run(func: &mut Function, _: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    let log = &mut *cx.log;
    let mut needed = vec![false; func.insts.len()];
    let mut pending: Vec<_> = func.instructions().filter(|&inst| has_effect(&func[inst].op)).collect();
    for inst in &pending {
        needed[inst.index()] = true;
    }
    while let Some(inst) = pending.pop() {
        for &arg in &func[inst].args {
            if let Value::Inst(source) = arg
                && !std::mem::replace(&mut needed[source.index()], true)
            {
                pending.push(source);
            }
        }
    }
    if log.wants_remarks() {
        let mut unused = func.instructions().filter(|inst| !needed[inst.index()]);
        if let Some(first) = unused.next() {
            let message = match unused.count() {
                0 => format!("removed this dead `{}`", func[first].op.name()),
                more => format!("removed this `{}` and {more} more that are dead", func[first].op.name()),
            };
            log.remark(|| Remark::done(func[first].span, message).routine());
        }
    }
    for block in func.blocks.values_mut() {
        block.insts.retain(|inst| needed[inst.index()]);
    }
}

fn has_effect(op: &Op) -> bool {
    const HARMLESS: FunctionFlags = FunctionFlags::WRITES_NO_MEMORY.union(FunctionFlags::WILLRETURN);
    match op {
        Op::Load(access) => !access.is_simple(),
        Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Fence(..) | Op::VaArg => true,
        Op::Call(call) => match &call.callee {
            Callee::Intrinsic(Intrinsic::Assume | Intrinsic::Nothing | Intrinsic::StackSave, _) => false,
            Callee::Intrinsic(intrinsic, _) if *intrinsic != Intrinsic::Other => !intrinsic.is_pure(),
            Callee::Asm(asm) if asm.side_effects => true,
            _ => !call.attributes.contains(HARMLESS),
        },
        op => op.is_terminator(),
    }
}
