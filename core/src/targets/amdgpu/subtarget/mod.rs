//! The machine and the ABI that a function is compiled for.

pub(super) mod gpu;
pub(super) mod hooks;

use self::gpu::Gpu;
use crate::codegen::MirPassCx;
use crate::lir;
use crate::targets::SubtargetSpec;

pub(crate) struct AmdgpuSubtarget {
    pub gpu: Gpu,
    /// Whether a memory instruction may be run again after a page fault, so that it must keep its address.
    pub may_replay: bool,
}

impl AmdgpuSubtarget {
    pub fn new(spec: &SubtargetSpec<'_>) -> AmdgpuSubtarget {
        let gpu = Gpu::named(spec.cpu);
        let may_replay = matches!(gpu, Gpu::Gfx900 | Gpu::Gfx90a) && spec.features().get("xnack") != Some(false);
        AmdgpuSubtarget { gpu, may_replay }
    }

    pub fn of<'a>(cx: &MirPassCx<'a>) -> &'a AmdgpuSubtarget {
        lir::downcast(cx.subtarget)
    }
}
