//! How a function that is not a kernel gets its arguments and gives its results.

use crate::lir::Part;
use crate::mir::PhysReg;
use crate::targets::amdgpu::isa::reg;
use crate::targets::amdgpu::registers::sgpr;

pub(crate) const STACK_POINTER: PhysReg = reg::SGPR32;
pub(crate) const RETURN_ADDRESS: PhysReg = reg::SGPR30_SGPR31;
/// Holds the start of a function's frame where the stack pointer is not aligned well enough.
pub(crate) const FRAME_POINTER: PhysReg = reg::SGPR29;
pub(crate) const STACK_ALIGN: u32 = 16;
/// The SGPRs up to and with the stack pointer.
pub(crate) const CALLING_CONVENTION_SGPRS: u32 = 33;
/// Further dwords of arguments are on the stack.
pub(crate) const ARGUMENT_VGPRS: u32 = 31;

/// Where a part of a function's argument or result starts, as the number of a dword.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ArgLocation {
    Sgpr(u32),
    /// From [`ARGUMENT_VGPRS`] on, an argument's dwords are on the stack.
    Vgpr(u32),
    /// The upper 16 bits: two lanes of a vector of `i16` or `half` share a dword.
    UpperHalf(u32),
}

/// The scalar register of the nth dword of `inreg` arguments. Those between hold preloaded values.
pub(crate) fn scalar_argument(dword: u32) -> Option<PhysReg> {
    (0..4).chain(16..30).nth(dword as usize).map(sgpr)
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
