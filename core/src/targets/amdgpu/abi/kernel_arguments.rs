//! The kernarg segment: the memory in which the host passes a kernel its arguments, and the hidden ones after them.

use crate::ir::{self, FunctionHeader, ParamFlags};
use crate::targets::amdgpu::subtarget::CodeObjectVersion;

/// Where a kernel's own arguments lie.
pub(crate) struct KernargLayout {
    /// The offset and size of each.
    pub arguments: Vec<(u64, u64)>,
    pub size: u64,
    pub align: u32,
}

impl KernargLayout {
    pub fn new(pool: &ir::Pool, header: &FunctionHeader) -> KernargLayout {
        let mut layout = KernargLayout { arguments: Vec::new(), size: 0, align: 4 };
        for param in &header.signature.params {
            let (ty, align) = match param.pointee {
                Some(pointee) if param.flags.contains(ParamFlags::BYREF) => {
                    (pointee, param.align.unwrap_or(pool.align_of(pointee)))
                }
                _ => (param.ty, pool.align_of(param.ty)),
            };
            let (offset, size) = (layout.size.next_multiple_of(align.max(1).into()), pool.size_of(ty).min(1 << 32));
            layout.arguments.push((offset, size));
            layout.size = offset + size;
            layout.align = layout.align.max(align);
        }
        layout
    }

    pub fn hidden_offset(&self) -> u64 {
        self.size.next_multiple_of(8)
    }
}

/// An argument that the run-time system adds.
pub(crate) struct HiddenArgument {
    /// From the first hidden argument.
    pub offset: u64,
    pub size: u32,
    /// What follows `hidden_` in the metadata.
    pub name: &'static str,
    /// The attribute by which a kernel does without it, or the empty string.
    pub unless: &'static str,
}

const fn hidden(offset: u64, size: u32, name: &'static str, unless: &'static str) -> HiddenArgument {
    HiddenArgument { offset, size, name, unless }
}

const HIDDEN_IN_V4: &[HiddenArgument] = &[
    hidden(0, 8, "global_offset_x", ""),
    hidden(8, 8, "global_offset_y", ""),
    hidden(16, 8, "global_offset_z", ""),
    hidden(24, 8, "hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    hidden(32, 8, "default_queue", "amdgpu-no-default-queue"),
    hidden(40, 8, "completion_action", "amdgpu-no-completion-action"),
    hidden(48, 8, "multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
];

const HIDDEN_FROM_V5: &[HiddenArgument] = &[
    hidden(0, 4, "block_count_x", ""),
    hidden(4, 4, "block_count_y", ""),
    hidden(8, 4, "block_count_z", ""),
    hidden(12, 2, "group_size_x", ""),
    hidden(14, 2, "group_size_y", ""),
    hidden(16, 2, "group_size_z", ""),
    hidden(18, 2, "remainder_x", ""),
    hidden(20, 2, "remainder_y", ""),
    hidden(22, 2, "remainder_z", ""),
    hidden(40, 8, "global_offset_x", ""),
    hidden(48, 8, "global_offset_y", ""),
    hidden(56, 8, "global_offset_z", ""),
    hidden(64, 2, "grid_dims", ""),
    hidden(80, 8, "hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    hidden(88, 8, "multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
    hidden(96, 8, "heap_v1", "amdgpu-no-heap-ptr"),
    hidden(104, 8, "default_queue", "amdgpu-no-default-queue"),
    hidden(112, 8, "completion_action", "amdgpu-no-completion-action"),
    hidden(200, 8, "queue_ptr", "amdgpu-no-queue-ptr"),
];

pub(crate) fn hidden_arguments(version: CodeObjectVersion) -> &'static [HiddenArgument] {
    if version == CodeObjectVersion::V4 { HIDDEN_IN_V4 } else { HIDDEN_FROM_V5 }
}

pub(crate) fn hidden_argument_bytes(version: CodeObjectVersion) -> u64 {
    if version == CodeObjectVersion::V4 { 56 } else { 256 }
}
