//! The machine and the ABI that a function is compiled for.

mod lowering;
mod machine;

use super::isa::Core;
use super::packet::{Layout, Pairing, SlotAssignment};
use crate::codegen::MirPassCx;
use crate::diagnostics::Diagnostic;
use crate::lir;
use crate::pass::Log;
use crate::targets::SubtargetSpec;

pub(super) struct HexagonSubtarget {
    pub core: Core,
    /// Without this, each instruction is a packet of its own.
    pub has_packets: bool,
    pub has_memops: bool,
    pub has_new_value_jumps: bool,
    pub has_new_value_stores: bool,
    has_duplexes: bool,
    has_compounds: bool,
}

impl HexagonSubtarget {
    pub fn new(spec: &SubtargetSpec<'_>, log: &mut Log) -> HexagonSubtarget {
        if spec.triple.has("musl") && spec.module.is_some() && spec.function.is_none() {
            let message = "variadic arguments go on the stack, as for `hexagon-unknown-elf`, which this IR's `va_list` does not fit";
            log.report(Diagnostic::note("other-machine", spec.triple.span, message));
        }
        let features = spec.features();
        let is_left_on = |name| features.get(name) != Some(false);
        HexagonSubtarget {
            core: Core::named(spec.cpu, true).expect("the table has every core that can be chosen"),
            has_packets: is_left_on("packets"),
            has_memops: is_left_on("memops"),
            has_new_value_jumps: is_left_on("nvj"),
            has_new_value_stores: is_left_on("nvs"),
            has_duplexes: is_left_on("duplex"),
            has_compounds: is_left_on("compound"),
        }
    }

    /// Whether a packet that the assembler accepts needs nothing that this subtarget lacks.
    pub fn accepts(&self, layout: &Layout) -> bool {
        let has_pairing = |assignment: &SlotAssignment| match assignment.partner {
            Some((Pairing::Duplex, _)) => self.has_duplexes,
            Some((Pairing::Compound, _)) => self.has_compounds,
            None => true,
        };
        !layout.needs_full_core && layout.assignments.iter().all(has_pairing)
    }

    pub fn of<'a>(cx: &MirPassCx<'a>) -> &'a HexagonSubtarget {
        lir::downcast(cx.subtarget)
    }
}
