//! Which registers the allocator may use, and which are kept for the passes after it.

use super::AmdgpuSubtarget;
use crate::mir::{Function, PhysReg};
use crate::targets::amdgpu::abi;
use crate::targets::amdgpu::isa::{ISA, class, mask, reg};
use crate::targets::amdgpu::registers::{dwords, hardware_number, sgpr_pair};

/// The most VGPRs that are kept from the allocator, to hold spilled SGPRs in their lanes.
const MAX_SPILL_VGPRS: usize = 8;
/// From here on, a function must keep every SGPR for its caller.
const FIRST_OF_LAST_SAVED_SGPRS: u32 = 96;

impl AmdgpuSubtarget {
    /// A function saves no register, so it must leave alone those that its caller expects back.
    fn may_clobber(&self, dword: PhysReg) -> bool {
        let belongs_to_caller = ISA.mask_keeps(mask::CSR_AMDGPU, dword)
            || dword == abi::STACK_POINTER
            || ISA.overlap(dword, abi::RETURN_ADDRESS);
        self.is_kernel || !belongs_to_caller
    }

    /// The VGPRs that the function may write, in order.
    pub fn usable_vgprs(&self) -> Vec<PhysReg> {
        let in_budget = &ISA.members(class::VGPR_32)[..self.budget.max_vgprs as usize];
        in_budget.iter().copied().filter(|&vgpr| self.may_clobber(vgpr)).collect()
    }

    /// Those that are left once some are kept for spilled SGPRs.
    pub(super) fn allocatable_vgprs(&self) -> Vec<PhysReg> {
        let mut vgprs = self.usable_vgprs();
        vgprs.truncate(vgprs.len() - (vgprs.len() / 12).min(MAX_SPILL_VGPRS));
        vgprs
    }

    pub(super) fn is_allocatable_sgpr(&self, func: &Function, dword: PhysReg, long_branch_pair: PhysReg) -> bool {
        let Some((_, number)) = hardware_number(dword) else { return ISA.overlap(dword, self.wave.vcc) };
        let has_frame_pointer = !self.is_kernel && func.frame.max_align() > abi::STACK_ALIGN;
        number < self.budget.max_sgprs
            && self.may_clobber(dword)
            && !ISA.overlap(dword, long_branch_pair)
            && !(has_frame_pointer && dword == abi::FRAME_POINTER)
    }

    /// Where a long branch computes its target. It is never allocated.
    pub fn long_branch_pair(&self) -> PhysReg {
        let is_free =
            |&pair: &PhysReg| dwords(pair).all(|dword| self.may_clobber(dword) && dword != abi::FRAME_POINTER);
        let pairs = self.budget.max_sgprs.min(FIRST_OF_LAST_SAVED_SGPRS) / 2;
        (0..pairs).rev().map(|index| sgpr_pair(2 * index)).find(is_free).expect("no budget is that small")
    }

    /// Never allocated, so the passes after allocation may use it. A wave of 32 lanes needs only half of `vcc`.
    pub fn temporary_sgpr(&self) -> PhysReg {
        reg::VCC_HI
    }
}
