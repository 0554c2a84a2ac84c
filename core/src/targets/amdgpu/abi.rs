//! What a kernel or a function finds in its registers and arguments when it starts.

use bitflags::bitflags;

use super::isa::reg;
use super::registers::{sgpr, sgpr_pair, vgpr};
use crate::ir::{self, CallingConvention, FunctionHeader, ParamFlags};
use crate::lir::Part;
use crate::mir::{Function, PhysReg};

/// The bytes of hidden arguments that follow a kernel's own, from code object version 5 on.
pub(super) const HIDDEN_BYTES: u64 = 256;
/// gfx1100 needs at least this many scalar registers to be set up at the start of a wave.
pub(super) const INITIAL_SGPRS: u32 = 16;

pub(super) const STACK_POINTER: PhysReg = reg::SGPR32;
pub(super) const RETURN_ADDRESS: PhysReg = reg::SGPR30_SGPR31;
/// Holds the start of a function's frame where the stack pointer is not aligned well enough.
pub(super) const ALIGNED_FRAME: PhysReg = reg::SGPR29;
/// Never allocated, so late passes may use it. A wave of 32 lanes needs only the other half of `vcc`.
pub(super) const SPARE: PhysReg = reg::VCC_HI;
pub(super) const STACK_ALIGN: u32 = 16;

/// Something that the hardware or the caller provides. The numbers are dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    DispatchPacket,
    Queue,
    Arguments,
    HiddenArguments,
    DispatchId,
    Workgroup(u8),
    WorkItem(u8),
}

bitflags! {
    /// The inputs that a function uses, and what kind it is, kept in [`Function::target_state`].
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(super) struct Inputs: u32 {
        const DISPATCH_PACKET = 1 << 0;
        const QUEUE = 1 << 1;
        const ARGUMENTS = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const POINTERS = 0xf;
        const WORKGROUP_X = 1 << 4;
        const WORKGROUP_Y = 1 << 5;
        const WORKGROUP_Z = 1 << 6;
        const WORKGROUP = 0x70;
        const WORK_ITEM_X = 1 << 7;
        const WORK_ITEM_Y = 1 << 8;
        const WORK_ITEM_Z = 1 << 9;
        const HIDDEN_ARGUMENTS = 1 << 10;
        const KERNEL = 1 << 11;
        /// A workgroup may have so many waves that each must do with fewer registers.
        const LARGE_WORKGROUP = 1 << 12;
    }
}

impl Input {
    pub fn flags(self) -> Inputs {
        match self {
            Input::DispatchPacket => Inputs::DISPATCH_PACKET,
            Input::Queue => Inputs::QUEUE,
            Input::Arguments => Inputs::ARGUMENTS,
            Input::HiddenArguments => Inputs::ARGUMENTS | Inputs::HIDDEN_ARGUMENTS,
            Input::DispatchId => Inputs::DISPATCH_ID,
            Input::Workgroup(dimension) => Inputs::from_bits_retain(Inputs::WORKGROUP_X.bits() << dimension),
            Input::WorkItem(dimension) => Inputs::from_bits_retain(Inputs::WORK_ITEM_X.bits() << dimension),
        }
    }
}

impl Inputs {
    pub fn of(func: &Function) -> Inputs {
        Inputs::from_bits_retain(func.target_state)
    }

    /// The scalar registers that the dispatcher sets. The workgroup's ids follow them.
    pub fn user_sgprs(self) -> u32 {
        INITIAL_SGPRS - (self & Inputs::WORKGROUP).bits().count_ones()
    }

    /// The register of an input. The ids of a work-item share one, with ten bits each. A kernel finds its hidden
    /// arguments after its own.
    pub fn register(self, input: Input) -> PhysReg {
        let earlier = |group: Inputs| ((self & group).bits() & ((input.flags() & group).bits() - 1)).count_ones();
        match (input, self.contains(Inputs::KERNEL)) {
            (Input::WorkItem(_), true) => vgpr(0),
            (Input::WorkItem(_), false) => vgpr(31),
            (Input::Workgroup(_), true) => sgpr(self.user_sgprs() + earlier(Inputs::WORKGROUP)),
            (Input::Workgroup(dimension), false) => sgpr(12 + u32::from(dimension)),
            (_, true) => sgpr_pair(2 * earlier(Inputs::POINTERS)),
            (Input::DispatchPacket, false) => sgpr_pair(4),
            (Input::Queue, false) => sgpr_pair(6),
            (Input::Arguments | Input::HiddenArguments, false) => sgpr_pair(8),
            (Input::DispatchId, false) => sgpr_pair(10),
        }
    }
}

pub(super) fn is_kernel(header: &FunctionHeader) -> bool {
    header.signature.convention == CallingConvention::AmdgpuKernel
}

/// The most work-items that a workgroup of the kernel has.
pub(super) fn workgroup_size(header: &FunctionHeader) -> u32 {
    let stated = || header.attributes.get("amdgpu-flat-work-group-size")?.split_once(',')?.1.trim().parse().ok();
    let required = header.work_group_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    required.or_else(stated).unwrap_or(1024).clamp(1, 1024)
}

/// Where a kernel's arguments lie in the memory that the host fills.
pub(super) struct KernelArguments {
    /// The offset and size of each.
    pub places: Vec<(u64, u64)>,
    pub size: u64,
    pub align: u32,
}

impl KernelArguments {
    pub fn new(pool: &ir::Pool, header: &FunctionHeader) -> KernelArguments {
        let mut all = KernelArguments { places: Vec::new(), size: 0, align: 4 };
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

/// Where a part of a function's argument or result starts, as the number of a word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Scalar(u32),
    /// From [`ARGUMENT_VGPRS`] on, an argument's words are on the stack.
    Vector(u32),
    /// The upper 16 bits: two lanes of a vector of `i16` or `half` share a word.
    UpperHalf(u32),
}

pub(super) const ARGUMENT_VGPRS: u32 = 31;

/// The scalar register of the nth word of `inreg` arguments. Those between hold the inputs.
pub(super) fn scalar_argument(word: u32) -> Option<PhysReg> {
    (0..4).chain(16..30).nth(word as usize).map(sgpr)
}

pub(super) fn argument_places(parts: &[Part]) -> impl Iterator<Item = Place> {
    let (mut scalars, mut vectors) = (0, 0);
    parts.iter().map(move |part| {
        let words = part.ty.bytes().div_ceil(4);
        let take = |next: &mut u32| std::mem::replace(next, *next + words);
        if part.in_register && part.size != 2 && scalar_argument(scalars + words - 1).is_some() {
            Place::Scalar(take(&mut scalars))
        } else if part.size == 2 && !part.in_aggregate && part.offset % 4 == 2 {
            Place::UpperHalf(vectors - 1)
        } else {
            Place::Vector(take(&mut vectors))
        }
    })
}
