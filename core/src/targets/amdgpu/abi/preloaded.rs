//! The values that the dispatcher, or the caller, puts in registers before the code starts.

use bitflags::bitflags;

use crate::mir::{Function, PhysReg};
use crate::targets::amdgpu::registers::{sgpr, sgpr_pair, vgpr};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// No kernel has more SGPRs set up at the start of a wave.
pub(crate) const MAX_PRELOADED_SGPRS: u32 = 16;

/// The numbers are dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PreloadedValue {
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    ImplicitArgPtr,
    DispatchId,
    WorkgroupId(u8),
    WorkitemId(u8),
}

bitflags! {
    /// The preloaded values that a function uses. The selector leaves them in [`Function::target_state`].
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(crate) struct PreloadedValues: u32 {
        const DISPATCH_PTR = 1 << 0;
        const QUEUE_PTR = 1 << 1;
        const KERNARG_SEGMENT_PTR = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const POINTERS = 0xf;
        const WORKGROUP_ID_X = 1 << 4;
        const WORKGROUP_ID_Y = 1 << 5;
        const WORKGROUP_ID_Z = 1 << 6;
        const WORKGROUP_IDS = 0x70;
        const WORKITEM_ID_X = 1 << 7;
        const WORKITEM_ID_Y = 1 << 8;
        const WORKITEM_ID_Z = 1 << 9;
        const IMPLICIT_ARG_PTR = 1 << 10;
    }
}

impl PreloadedValue {
    /// Where a function that is not a kernel finds it.
    pub fn function_register(self) -> PhysReg {
        match self {
            PreloadedValue::DispatchPtr => sgpr_pair(4),
            PreloadedValue::QueuePtr => sgpr_pair(6),
            PreloadedValue::KernargSegmentPtr | PreloadedValue::ImplicitArgPtr => sgpr_pair(8),
            PreloadedValue::DispatchId => sgpr_pair(10),
            PreloadedValue::WorkgroupId(dimension) => sgpr(12 + u32::from(dimension)),
            PreloadedValue::WorkitemId(_) => vgpr(31),
        }
    }

    pub fn flags(self) -> PreloadedValues {
        match self {
            PreloadedValue::DispatchPtr => PreloadedValues::DISPATCH_PTR,
            PreloadedValue::QueuePtr => PreloadedValues::QUEUE_PTR,
            PreloadedValue::KernargSegmentPtr => PreloadedValues::KERNARG_SEGMENT_PTR,
            PreloadedValue::ImplicitArgPtr => PreloadedValues::KERNARG_SEGMENT_PTR | PreloadedValues::IMPLICIT_ARG_PTR,
            PreloadedValue::DispatchId => PreloadedValues::DISPATCH_ID,
            PreloadedValue::WorkgroupId(dimension) => {
                PreloadedValues::from_bits_retain(PreloadedValues::WORKGROUP_ID_X.bits() << dimension)
            }
            PreloadedValue::WorkitemId(dimension) => {
                PreloadedValues::from_bits_retain(PreloadedValues::WORKITEM_ID_X.bits() << dimension)
            }
        }
    }
}

impl PreloadedValues {
    pub fn of(func: &Function) -> PreloadedValues {
        PreloadedValues::from_bits_truncate(func.target_state)
    }

    fn pointer_sgprs(self) -> u32 {
        2 * (self & Self::POINTERS).bits().count_ones()
    }

    fn workgroup_id_sgprs(self) -> u32 {
        (self & Self::WORKGROUP_IDS).bits().count_ones()
    }

    /// The SGPRs that the command processor sets. The workgroup's ids follow them.
    pub fn user_sgprs(self, subtarget: &AmdgpuSubtarget) -> u32 {
        let scratch_base = if subtarget.has_architected_scratch() { 0 } else { 2 };
        let padded = subtarget.min_preloaded_sgprs().saturating_sub(self.workgroup_id_sgprs());
        (self.pointer_sgprs() + scratch_base).max(padded)
    }

    /// The user SGPRs and those after them, but for the wave's scratch offset.
    pub fn sgprs(self, subtarget: &AmdgpuSubtarget) -> u32 {
        self.user_sgprs(subtarget) + self.workgroup_id_sgprs()
    }

    /// Without architected scratch: where a kernel finds the base of the dispatch's scratch memory, and the offset
    /// of its wave's part.
    pub fn scratch_registers(self, subtarget: &AmdgpuSubtarget) -> ([PhysReg; 2], PhysReg) {
        ([0, 1].map(|half| sgpr(self.pointer_sgprs() + half)), sgpr(self.sgprs(subtarget)))
    }

    /// Where a kernel finds a value. It gets only those that it asks for, one after the other. The ids of a
    /// work-item share a register, with ten bits each, and the hidden arguments follow the kernel's own.
    pub fn kernel_register(self, value: PreloadedValue, subtarget: &AmdgpuSubtarget) -> PhysReg {
        let earlier = |group: Self| ((self & group).bits() & ((value.flags() & group).bits() - 1)).count_ones();
        match value {
            PreloadedValue::WorkitemId(_) => vgpr(0),
            PreloadedValue::WorkgroupId(_) => sgpr(self.user_sgprs(subtarget) + earlier(Self::WORKGROUP_IDS)),
            _ => sgpr_pair(2 * earlier(Self::POINTERS)),
        }
    }
}
