//! The machine and the ABI that a function is compiled for.

mod lowering;
mod machine;

use super::isa::Core;
use crate::codegen::MirPassCx;
use crate::diagnostics::Diagnostic;
use crate::lir;
use crate::pass::Log;
use crate::targets::SubtargetSpec;

pub(super) struct HexagonSubtarget {
    pub core: Core,
}

impl HexagonSubtarget {
    pub fn new(spec: &SubtargetSpec<'_>, log: &mut Log) -> HexagonSubtarget {
        if spec.triple.has("musl") && spec.module.is_some() && spec.function.is_none() {
            let message = "variadic arguments go on the stack, as for `hexagon-unknown-elf`, which this IR's `va_list` does not fit";
            log.report(Diagnostic::note("other-machine", spec.triple.span, message));
        }
        HexagonSubtarget { core: Core::named(spec.cpu, true).expect("the table has every core that can be chosen") }
    }

    pub fn of<'a>(cx: &MirPassCx<'a>) -> &'a HexagonSubtarget {
        lir::downcast(cx.subtarget)
    }
}
