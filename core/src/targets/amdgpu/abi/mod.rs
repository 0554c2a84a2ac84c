//! What a kernel or a function finds in its registers and arguments when it starts.

pub(super) mod space;

use bitflags::bitflags;

use crate::ir::{self, CallingConvention, FunctionHeader, ParamFlags};
use crate::lir::Part;
use crate::mir::{Function, PhysReg};
use crate::targets::amdgpu::isa::reg;
use crate::targets::amdgpu::registers::{sgpr, sgpr_pair, vgpr};

/// The bytes of hidden arguments that follow a kernel's own, from code object version 5 on.
pub(crate) const HIDDEN_BYTES: u64 = 256;
/// gfx1100 needs at least this many scalar registers to be set up at the start of a wave.
pub(crate) const INITIAL_SGPRS: u32 = 16;

pub(crate) const STACK_POINTER: PhysReg = reg::SGPR32;
pub(crate) const RETURN_ADDRESS: PhysReg = reg::SGPR30_SGPR31;
/// Holds the start of a function's frame where the stack pointer is not aligned well enough.
pub(crate) const FRAME_POINTER: PhysReg = reg::SGPR29;
/// Never allocated, so late passes may use it. A wave of 32 lanes needs only the other half of `vcc`.
pub(crate) const TEMP_SGPR: PhysReg = reg::VCC_HI;
pub(crate) const STACK_ALIGN: u32 = 16;

/// Something that the hardware or the caller provides. The numbers are dimensions.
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
    /// The inputs that a function uses, and what kind it is, kept in [`Function::target_state`].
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
        const KERNEL = 1 << 11;
        /// A workgroup may have so many waves that each must do with fewer registers.
        const LARGE_WORKGROUP = 1 << 12;
    }
}

impl PreloadedValue {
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
        PreloadedValues::from_bits_retain(func.target_state)
    }

    /// The scalar registers that the dispatcher sets. The workgroup's ids follow them.
    pub fn user_sgprs(self) -> u32 {
        INITIAL_SGPRS - (self & PreloadedValues::WORKGROUP_IDS).bits().count_ones()
    }

    /// The register of an input. The ids of a work-item share one, with ten bits each. A kernel finds its hidden
    /// arguments after its own.
    pub fn register(self, input: PreloadedValue) -> PhysReg {
        let earlier =
            |group: PreloadedValues| ((self & group).bits() & ((input.flags() & group).bits() - 1)).count_ones();
        match (input, self.contains(PreloadedValues::KERNEL)) {
            (PreloadedValue::WorkitemId(_), true) => vgpr(0),
            (PreloadedValue::WorkitemId(_), false) => vgpr(31),
            (PreloadedValue::WorkgroupId(_), true) => sgpr(self.user_sgprs() + earlier(PreloadedValues::WORKGROUP_IDS)),
            (PreloadedValue::WorkgroupId(dimension), false) => sgpr(12 + u32::from(dimension)),
            (_, true) => sgpr_pair(2 * earlier(PreloadedValues::POINTERS)),
            (PreloadedValue::DispatchPtr, false) => sgpr_pair(4),
            (PreloadedValue::QueuePtr, false) => sgpr_pair(6),
            (PreloadedValue::KernargSegmentPtr | PreloadedValue::ImplicitArgPtr, false) => sgpr_pair(8),
            (PreloadedValue::DispatchId, false) => sgpr_pair(10),
        }
    }
}

pub(crate) fn is_kernel(header: &FunctionHeader) -> bool {
    header.signature.convention == CallingConvention::AmdgpuKernel
}

/// The most work-items that a workgroup of the kernel has.
pub(crate) fn workgroup_size(header: &FunctionHeader) -> u32 {
    let stated = || header.attributes.get("amdgpu-flat-work-group-size")?.split_once(',')?.1.trim().parse().ok();
    let required = header.work_group_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    required.or_else(stated).unwrap_or(1024).clamp(1, 1024)
}

/// Where a kernel's arguments lie in the memory that the host fills.
pub(crate) struct KernargLayout {
    /// The offset and size of each.
    pub places: Vec<(u64, u64)>,
    pub size: u64,
    pub align: u32,
}

impl KernargLayout {
    pub fn new(pool: &ir::Pool, header: &FunctionHeader) -> KernargLayout {
        let mut all = KernargLayout { places: Vec::new(), size: 0, align: 4 };
        for param in &header.signature.params {
            let (ty, align) = match param.pointee.filter(|_| param.flags.contains(ParamFlags::BYREF)) {
                Some(pointee) => (pointee, param.align.unwrap_or(pool.align_of(pointee))),
                None => (param.ty, pool.align_of(param.ty)),
            };
            let (offset, size) = (all.size.next_multiple_of(align.max(1).into()), pool.size_of(ty).min(1 << 32));
            all.places.push((offset, size));
            (all.size, all.align) = (offset + size, all.align.max(align));
        }
        all
    }

    pub fn hidden_offset(&self) -> u64 {
        self.size.next_multiple_of(8)
    }
}

/// Where a part of a function's argument or result starts, as the number of a dword.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ArgLocation {
    Sgpr(u32),
    /// From [`ARGUMENT_VGPRS`] on, an argument's dwords are on the stack.
    Vgpr(u32),
    /// The upper 16 bits: two lanes of a vector of `i16` or `half` share a dword.
    UpperHalf(u32),
}

pub(crate) const ARGUMENT_VGPRS: u32 = 31;

/// The scalar register of the nth dword of `inreg` arguments. Those between hold the inputs.
pub(crate) fn scalar_argument(word: u32) -> Option<PhysReg> {
    (0..4).chain(16..30).nth(word as usize).map(sgpr)
}

pub(crate) fn argument_locations(parts: &[Part]) -> impl Iterator<Item = ArgLocation> {
    let (mut scalars, mut vectors) = (0, 0);
    parts.iter().map(move |part| {
        let dwords = part.ty.bytes().div_ceil(4);
        let take = |next: &mut u32| std::mem::replace(next, *next + dwords);
        if part.in_register && part.size != 2 && scalar_argument(scalars + dwords - 1).is_some() {
            ArgLocation::Sgpr(take(&mut scalars))
        } else if part.size == 2 && !part.in_aggregate && part.offset % 4 == 2 {
            ArgLocation::UpperHalf(vectors - 1)
        } else {
            ArgLocation::Vgpr(take(&mut vectors))
        }
    })
}
