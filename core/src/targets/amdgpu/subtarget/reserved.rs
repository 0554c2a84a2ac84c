//! Which registers the allocator may use, and which are kept for the passes after it.

use super::AmdgpuSubtarget;
use crate::mir::{Function, PhysReg};
use crate::targets::amdgpu::abi;
use crate::targets::amdgpu::isa::{ISA, mask, reg};
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number, has_agprs, sgpr_pair};

/// The most VGPRs that are kept from the allocator, to hold spilled SGPRs in their lanes.
const MAX_SPILL_VGPRS: usize = 8;
/// The reserved pair lies below this SGPR, so that a kernel which uses it still has CDNA's full occupancy.
const MAX_RESERVED_SGPR: u32 = 94;

impl AmdgpuSubtarget {
    /// A function saves no register, so it must leave alone those that its caller expects back.
    fn may_clobber(&self, dword: PhysReg) -> bool {
        let belongs_to_caller = ISA.mask_keeps(mask::CSR_AMDGPU_GFX90AInsts, dword)
            || dword == abi::STACK_POINTER
            || ISA.overlap(dword, abi::RETURN_ADDRESS)
            || (!self.has_architected_scratch() && abi::SCRATCH_DESCRIPTOR.contains(&dword));
        self.is_kernel || !belongs_to_caller
    }

    /// The AGPRs that cost the function no VGPR. A function that is no kernel leaves them to its caller.
    pub fn spare_agprs(&self) -> u32 {
        if self.is_kernel && !self.is_rdna() { self.budget.max_agprs } else { 0 }
    }

    /// How many registers of a file the function may have. If inline assembly needs AGPRs and none are spare, they
    /// take half of the VGPRs' share.
    fn limit(&self, func: &Function, file: RegFile) -> u32 {
        let is_shared = has_agprs(func) && self.spare_agprs() == 0;
        match file {
            RegFile::Scalar => self.budget.max_sgprs,
            _ if is_shared => self.budget.max_vgprs / 8 * 4,
            RegFile::Vector => self.budget.max_vgprs,
            RegFile::Accumulator => self.spare_agprs(),
        }
    }

    pub fn may_write(&self, func: &Function, dword: PhysReg) -> bool {
        hardware_number(dword).is_none_or(|(file, number)| number < self.limit(func, file) && self.may_clobber(dword))
    }

    /// The VGPRs or the AGPRs that the function may write, in order.
    pub fn usable_registers(&self, func: &Function, file: RegFile) -> Vec<PhysReg> {
        let in_budget = &ISA.members(file.class(1, false))[..self.limit(func, file) as usize];
        in_budget.iter().copied().filter(|&reg| self.may_clobber(reg)).collect()
    }

    /// Those that are left once some VGPRs are kept for spilled SGPRs.
    pub(super) fn allocatable_registers(&self, func: &Function, file: RegFile) -> Vec<PhysReg> {
        let mut vgprs = self.usable_registers(func, file);
        if file == RegFile::Accumulator || vgprs.is_empty() {
            return vgprs;
        }
        // Where a shift fails in the last VGPR, one more than is allocated must fit in the budget.
        let kept = (vgprs.len() / 12).clamp(self.has_shift64_high_register_fault().into(), MAX_SPILL_VGPRS);
        vgprs.truncate(vgprs.len() - kept);
        vgprs
    }

    pub(super) fn is_allocatable_sgpr(&self, func: &Function, dword: PhysReg, reserved_pair: PhysReg) -> bool {
        let Some((_, number)) = hardware_number(dword) else { return ISA.overlap(dword, self.wave.vcc) };
        let has_frame_pointer = !self.is_kernel && func.frame.max_align() > abi::STACK_ALIGN;
        number < self.budget.max_sgprs
            && self.may_clobber(dword)
            && !ISA.overlap(dword, reserved_pair)
            && !(has_frame_pointer && dword == abi::FRAME_POINTER)
    }

    /// A pair that is never allocated. A long branch computes its target there.
    pub fn reserved_pair(&self) -> PhysReg {
        let is_free =
            |&pair: &PhysReg| dwords(pair).all(|dword| self.may_clobber(dword) && dword != abi::FRAME_POINTER);
        let pairs = self.budget.max_sgprs.min(MAX_RESERVED_SGPR) / 2;
        (0..pairs).rev().map(|index| sgpr_pair(2 * index)).find(is_free).expect("no budget is that small")
    }

    /// Never allocated, so the passes after allocation may use it. It is as wide as a lane mask.
    pub fn temporary_mask(&self) -> PhysReg {
        // A wave of 32 lanes needs only the other half of `vcc`.
        if self.wave.lanes == 32 { reg::VCC_HI } else { self.reserved_pair() }
    }

    pub fn temporary_sgpr(&self) -> PhysReg {
        dwords(self.temporary_mask()).next().expect("a register has a first dword")
    }
}
