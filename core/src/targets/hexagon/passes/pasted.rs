//! What the passes that also run on pasted MIR have in common.

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Function, InstFlags, InstId, Text};

/// Says so in a remark if the function has bundles, into which these passes must put nothing.
pub(super) fn has_bundles(func: &Function, cx: &mut MirPassCx<'_>) -> bool {
    if !cx.is_pasted() {
        return false;
    }
    let is_bundled = |id: &InstId| func[*id].flags.contains(InstFlags::BUNDLED);
    let Some(bundled) = func.all_insts().find(is_bundled) else { return false };
    cx.log.remark(|| Remark::missed(func[bundled].origin, "function left as it is: it already has bundles"));
    true
}

/// The instruction's debug location, for a new instruction that does part of its work.
pub(super) fn debug_location(func: &Function, id: InstId) -> Option<Text> {
    func[id].written.filter(|&text| func.symbols.text(text).starts_with("debug-location"))
}
