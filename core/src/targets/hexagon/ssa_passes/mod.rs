//! The rows of the passes that work on bits and extenders, and what those passes share.

use super::{extenders, resched, simplify};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Form, Function, InstFlags, InstId, Text};
use crate::pipeline::{Pass, Run};

pub(crate) const PASSES: &[Pass] = &[
    Pass::optional(
        "hexagon-loop-resched",
        Run::Machine(Form::Ssa, resched::run),
        "Moves shifts and masks to a loop's next trip, where they can merge with others",
    )
    .called_by_llvm("hexagon-loop-resched-pass")
    .also_on_pasted_mir(),
    Pass::optional(
        "hexagon-bit-simplify",
        Run::Machine(Form::Ssa, simplify::run),
        "Tracks single bits, to remove or merge shifts, masks, extensions and tests",
    )
    .also_on_pasted_mir(),
    Pass::optional(
        "hexagon-cext-opt",
        Run::Machine(Form::Ssa, extenders::run),
        "Replaces constant extenders by offsets from a shared base",
    )
    .also_on_pasted_mir(),
];

/// Says so in a remark if the function has bundles, into which these passes must put nothing.
pub(super) fn has_bundles(func: &Function, cx: &mut MirPassCx<'_>) -> bool {
    let is_bundled = |id: &InstId| func[*id].flags.contains(InstFlags::BUNDLED);
    let Some(bundled) = cx.is_pasted().then(|| func.all_insts().find(is_bundled)).flatten() else { return false };
    cx.log.remark(|| Remark::missed(func[bundled].origin, "function left as it is: it already has bundles"));
    true
}

/// The instruction's debug location, for a new instruction that does part of its work.
pub(super) fn shared_trailer(func: &Function, id: InstId) -> Option<Text> {
    func[id].written.filter(|&text| func.symbols.text(text).starts_with("debug-location"))
}

#[cfg(test)]
mod tests;
