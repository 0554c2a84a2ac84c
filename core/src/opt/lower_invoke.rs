//! Turns `invoke` into `call` and `br`. No exception tables are made, so no landing pad can ever run.

use super::edit::tidy_blocks;
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{Function, FunctionRef, InstData, Op, Type};
use crate::opt::IrPassCx;
use crate::pass::Log;

pub(crate) fn run(func: &mut Function, _: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    lower(func, cx.log);
}

pub(super) fn lower(func: &mut Function, log: &mut Log) {
    if let Some(first) = rewrite(func) {
        tidy_blocks(func);
        log.report(warning(first));
    }
}

fn warning(invoke: Span) -> Diagnostic {
    Diagnostic::warning("no-unwind", invoke, "`invoke` is compiled as a plain call: no exception tables are made")
        .with_note("an exception cannot be caught in this code, and runs no clean-up on its way through")
}

/// Gives the place of the first `invoke`. Landing pads become unreachable, and are left to the caller.
fn rewrite(func: &mut Function) -> Option<Span> {
    let mut first = None;
    for block in func.blocks.keys() {
        let last = func.terminator(block);
        let span = func[last].span;
        match &func[last].op {
            Op::Invoke(call, [normal, _]) => {
                let jump = InstData::new(Op::Br(*normal), &[], Type::VOID, span);
                func[last].op = Op::Call(call.clone());
                let jump = func.insts.push(jump);
                func[block].insts.push(jump);
                first.get_or_insert(span);
            }
            Op::Resume => func[last] = InstData::new(Op::Unreachable, &[], Type::VOID, span),
            _ => {}
        }
    }
    first
}
