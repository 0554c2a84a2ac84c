//! How each GPU's caches are made to follow the memory model: cache policies, fences and atomics.

use super::{AmdgpuSubtarget, DenormalMode};
use crate::lir::{RmwOp, Scope};
use crate::mir::{MemAccess, MemFlags, Opcode};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::cache_policy::{DLC, GLC, NT, SC0, SC1, SLC};
use crate::targets::amdgpu::isa::Encoding;
use crate::targets::amdgpu::isa::op::*;

/// An instruction that writes back or invalidates a cache, with its cache policy if it takes one.
pub(crate) type CacheControl = (Opcode, Option<i64>);

impl AmdgpuSubtarget {
    /// The bits that a cache policy can have, each with its name.
    pub fn cache_policy_bits(&self) -> &'static [(i64, &'static str)] {
        match self.encoding() {
            Encoding::Gfx1100 => &[(GLC, "glc"), (SLC, "slc"), (DLC, "dlc")],
            Encoding::Gfx90a => &[(GLC, "glc"), (SLC, "slc")],
            Encoding::Gfx942 => &[(SC0, "sc0"), (NT, "nt"), (SC1, "sc1")],
        }
    }

    /// The cache policy of a load or a store. An atomic load passes by the caches that others in its scope lack.
    pub fn cache_policy(&self, flags: MemFlags) -> i64 {
        let scope = if flags.contains(MemFlags::DEVICE_SCOPE) { SC1 } else { SC0 | SC1 };
        // For a load and for a store.
        let [volatile, atomic, non_temporal] = match self.encoding() {
            Encoding::Gfx1100 => [[GLC | DLC, DLC], [GLC, 0], [SLC | DLC, GLC | SLC | DLC]],
            Encoding::Gfx90a => [[GLC, 0], [GLC, 0], [GLC | SLC; 2]],
            Encoding::Gfx942 => [[SC0 | SC1; 2], [scope; 2], [NT; 2]],
        };
        let kinds =
            [(MemFlags::VOLATILE, volatile), (MemFlags::ATOMIC, atomic), (MemFlags::NON_TEMPORAL, non_temporal)];
        let policies =
            kinds.into_iter().find(|&(kind, _)| flags.contains(kind)).map_or([0; 2], |(_, policies)| policies);
        policies[usize::from(flags.contains(MemFlags::STORE))]
    }

    /// The cache policy of an atomic update.
    pub fn atomic_cache_policy(&self, flags: MemFlags, returns: bool) -> i64 {
        let needs_scope = self.encoding() == Encoding::Gfx942 && !flags.contains(MemFlags::DEVICE_SCOPE);
        (if returns { GLC } else { 0 }) | if needs_scope { SC1 } else { 0 }
    }

    /// What a release does before it waits for all earlier accesses.
    pub fn release_write_back(&self, scope: Scope) -> Option<CacheControl> {
        match (self.encoding(), scope) {
            (Encoding::Gfx90a, Scope::System) => Some((BUFFER_WBL2, Some(SC1))),
            (Encoding::Gfx942, Scope::System) => Some((BUFFER_WBL2, Some(SC0 | SC1))),
            (Encoding::Gfx942, Scope::Agent) => Some((BUFFER_WBL2, Some(SC1))),
            _ => None,
        }
    }

    /// What an acquire does after it has waited for all earlier accesses.
    pub fn acquire_invalidations(&self, scope: Scope) -> &'static [CacheControl] {
        const BOTH_LEVELS: i64 = SC0 | SC1;
        match (self.encoding(), scope) {
            // The waves of the workgroup may run on two compute units, each with a first-level cache of its own.
            (Encoding::Gfx1100, Scope::Workgroup) if !self.cu_mode => &[(BUFFER_GL0_INV, None)],
            (Encoding::Gfx1100, Scope::Agent | Scope::System) => &[(BUFFER_GL1_INV, None), (BUFFER_GL0_INV, None)],
            (Encoding::Gfx90a, Scope::Agent) => &[(BUFFER_WBINVL1_VOL, None)],
            (Encoding::Gfx90a, Scope::System) => &[(BUFFER_INVL2, None), (BUFFER_WBINVL1_VOL, None)],
            (Encoding::Gfx942, Scope::Agent) => &[(BUFFER_INV, Some(SC1))],
            (Encoding::Gfx942, Scope::System) => &[(BUFFER_INV, Some(BOTH_LEVELS))],
            _ => &[],
        }
    }

    /// Whether an instruction is selected for an atomic update.
    pub fn has_atomic(&self, operation: RmwOp, mem: &MemAccess) -> bool {
        let (is_lds, is_f32) = (mem.address_space == space::LOCAL, mem.size == 4);
        match operation {
            RmwOp::Nand | RmwOp::FSub => false,
            RmwOp::FAdd if is_lds => is_f32,
            // gfx90a's flushes subnormal numbers in any mode.
            RmwOp::FAdd if self.encoding() == Encoding::Gfx90a => {
                let may_flush = mem.flags.contains(MemFlags::IGNORES_DENORMAL_MODE)
                    || self.float_mode.f32_denormals == DenormalMode::Fixed(0);
                is_f32 && may_flush && mem.address_space == space::GLOBAL
            }
            RmwOp::FAdd => is_f32,
            RmwOp::FMin | RmwOp::FMax if !is_lds => is_f32 && self.is_rdna(),
            _ => mem.size >= 4,
        }
    }

    /// Whether the instruction works in every memory that the address may lie in. The bus to the host has only
    /// exchange, addition and compare-and-swap, and those only for integers.
    pub fn is_atomic_safe(&self, operation: RmwOp, mem: &MemAccess) -> bool {
        let has = |flag| mem.flags.contains(flag);
        let stays_on_device =
            self.encoding() == Encoding::Gfx942 && (has(MemFlags::DEVICE_SCOPE) || has(MemFlags::NOT_REMOTE));
        match operation {
            _ if mem.address_space == space::LOCAL || has(MemFlags::NOT_FINE_GRAINED) || stays_on_device => true,
            RmwOp::Exchange | RmwOp::Add => true,
            RmwOp::FAdd | RmwOp::FMin | RmwOp::FMax => false,
            _ => has(MemFlags::NOT_REMOTE),
        }
    }
}
