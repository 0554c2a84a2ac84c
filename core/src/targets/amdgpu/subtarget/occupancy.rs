//! How many waves fit in a SIMD, and how many registers that leaves each of them.

use super::attributes::{cannot_be_met, first_number, numbers};
use crate::ir::FunctionAttributes;
use crate::pass::Log;

const MAX_VGPRS: u32 = 256;

/// The part of LDS that one workgroup can address.
pub(crate) const MAX_LDS_BYTES: u64 = 64 << 10;

/// What the waves of one workgroup share with other waves: a workgroup processor, or in CU mode a compute unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Processor {
    pub simds: u32,
    pub lds_bytes: u64,
    /// A workgroup gets a multiple of this many bytes of LDS.
    pub lds_granule: u64,
    pub max_waves_per_simd: u32,
    /// For each lane of a SIMD.
    pub vgprs: u32,
    /// A wave gets a multiple of this many VGPRs.
    pub vgpr_granule: u32,
    /// The numbered SGPRs that a wave can address.
    pub sgprs: u32,
    /// The SGPRs beyond the numbered ones: `vcc`, and on CDNA also the XNACK mask and `flat_scratch`.
    pub extra_sgprs: u32,
    /// The SGPRs that the waves of a SIMD share. On RDNA, each has its own.
    pub shared_sgprs: Option<u32>,
}

impl Processor {
    pub(super) const CDNA: Processor = Processor {
        simds: 4,
        lds_bytes: MAX_LDS_BYTES,
        lds_granule: 512,
        max_waves_per_simd: 8,
        vgprs: 512,
        vgpr_granule: 8,
        sgprs: 102,
        extra_sgprs: 6,
        shared_sgprs: Some(800),
    };

    pub(super) fn gfx1100(cu_mode: bool, lanes: u32) -> Processor {
        let units = if cu_mode { 1 } else { 2 };
        Processor {
            simds: 2 * units,
            lds_bytes: MAX_LDS_BYTES * u64::from(units),
            lds_granule: 1024,
            max_waves_per_simd: 16,
            vgprs: 1536 * 32 / lanes,
            vgpr_granule: 24 * 32 / lanes,
            sgprs: 106,
            extra_sgprs: 2,
            shared_sgprs: None,
        }
    }

    /// The most numbered SGPRs that each of so many waves of a SIMD can have.
    pub fn max_sgprs(&self, waves: u32) -> u32 {
        self.shared_sgprs.map_or(self.sgprs, |shared| (shared / waves - self.extra_sgprs).min(self.sgprs))
    }

    /// `sgprs` includes the extra ones.
    pub fn waves_with_sgprs(&self, sgprs: u32) -> u32 {
        self.shared_sgprs.map_or(u32::MAX, |shared| shared / sgprs).min(self.max_waves_per_simd)
    }

    /// The most VGPRs that each of so many waves of a SIMD can have.
    pub fn max_vgprs(&self, waves: u32) -> u32 {
        self.max_vgprs_beside(0, waves)
    }

    /// The same for a wave that also has some AGPRs, which start at a multiple of four.
    pub fn max_vgprs_beside(&self, agprs: u32, waves: u32) -> u32 {
        let total = self.vgprs / waves / self.vgpr_granule * self.vgpr_granule;
        total.saturating_sub(agprs.next_multiple_of(4)).min(MAX_VGPRS)
    }

    pub fn waves_with_vgprs(&self, vgprs: u32) -> u32 {
        (self.vgprs / vgprs.max(1).next_multiple_of(self.vgpr_granule)).min(self.max_waves_per_simd)
    }

    /// For workgroups that each have `waves` waves and take `bytes` of LDS.
    pub fn waves_with_lds(&self, bytes: u64, waves: u32) -> u32 {
        let workgroups = (self.lds_bytes / bytes.next_multiple_of(self.lds_granule).max(1)) as u32;
        (workgroups * waves).div_ceil(self.simds).min(self.max_waves_per_simd)
    }
}

/// The registers that a function may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterBudget {
    pub max_vgprs: u32,
    /// What is left for AGPRs beside the most VGPRs.
    pub max_agprs: u32,
    /// Without the extra ones.
    pub max_sgprs: u32,
    /// A kernel reserves at least this many VGPRs, so that no more waves than it asks for share a SIMD.
    pub min_vgprs: u32,
}

impl RegisterBudget {
    /// `min_sgprs` are those that the ABI itself takes.
    pub(super) fn new(
        processor: &Processor,
        attributes: &FunctionAttributes,
        waves_per_workgroup: u32,
        min_sgprs: u32,
        log: &mut Log,
    ) -> RegisterBudget {
        let (min_waves, max_waves) = waves_per_simd(processor, attributes, waves_per_workgroup, log);
        let mut budget = RegisterBudget {
            max_vgprs: processor.max_vgprs(min_waves),
            max_agprs: (processor.vgprs / min_waves).saturating_sub(MAX_VGPRS),
            max_sgprs: processor.max_sgprs(min_waves),
            min_vgprs: 0,
        };
        if max_waves < processor.max_waves_per_simd {
            // No count of VGPRs gives fewer waves than all of them do.
            let fewest = processor.waves_with_vgprs(MAX_VGPRS);
            budget.min_vgprs = (processor.max_vgprs(max_waves.max(fewest) + 1) + 1).min(budget.max_vgprs);
        }
        // Zero asks for no limit.
        if let Some(limit @ 1..) = first_number(attributes.string("amdgpu-num-vgpr"), 1, log) {
            (budget.max_vgprs, budget.max_agprs) = (budget.max_vgprs.min(limit), 0);
        }
        if let Some(attribute) = attributes.string("amdgpu-num-sgpr")
            && let Some(limit @ 1..) = first_number(Some(attribute), 1, log)
        {
            let needed = min_sgprs + processor.extra_sgprs;
            if limit < needed {
                let reason = format!("the ABI alone takes {needed} SGPRs, which become the limit");
                log.report(cannot_be_met(attribute, &reason));
            }
            budget.max_sgprs = limit.saturating_sub(processor.extra_sgprs).clamp(min_sgprs, budget.max_sgprs);
        }
        budget
    }
}

/// The fewest and the most waves that a SIMD is to hold.
fn waves_per_simd(
    processor: &Processor,
    attributes: &FunctionAttributes,
    waves_per_workgroup: u32,
    log: &mut Log,
) -> (u32, u32) {
    // All waves of a workgroup must be resident at once.
    let (needed, possible) = (waves_per_workgroup.div_ceil(processor.simds), processor.max_waves_per_simd);
    let Some(attribute) = attributes.string("amdgpu-waves-per-eu") else { return (needed, possible) };
    let (min, max) = match numbers(attribute, 1..=2, log)[..] {
        [min] | [min, 0] => (min, possible),
        [min, max] => (min, max.min(possible)),
        _ => (needed, possible),
    };
    let reason = if min > possible {
        format!("a SIMD holds at most {possible} waves")
    } else if min > max {
        "its minimum is above its maximum".to_owned()
    } else if max < needed {
        format!("the largest workgroup alone puts {needed} waves on a SIMD")
    } else {
        return (min.max(needed), max);
    };
    log.report(cannot_be_met(attribute, &reason));
    (needed, possible)
}
