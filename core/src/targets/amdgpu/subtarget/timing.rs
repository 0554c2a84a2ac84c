//! How long instructions take. A cycle is the time in which a wave starts one plain vector instruction.

use super::AmdgpuSubtarget;
use crate::mir::{OpFlags, Opcode};
use crate::targets::amdgpu::isa::{self, Encoding, ISA, Mfma, Traits, Unit};

/// The table's latency of a vector instruction is RDNA's: the cycles for which it takes the unit, and these.
const RDNA_PIPELINE: u32 = 4;
/// The cycles of a quarter-rate instruction. CDNA has products of dwords, and `double`, at the full rate.
const QUARTER_RATE: u32 = 4;
/// A lane mask needs two wait states.
const GFX942_MASK_LATENCY: u32 = 3;
const WMMA_CYCLES: u32 = 32;

impl AmdgpuSubtarget {
    /// How long an instruction keeps its unit from starting the next one.
    pub fn issue_cycles(&self, opcode: Opcode) -> u32 {
        let traits = Traits::of(opcode);
        match Unit::of(opcode) {
            Unit::None => 0,
            Unit::Vector if traits.contains(Traits::WMMA) => WMMA_CYCLES,
            Unit::Vector if let Some(mfma) = Mfma::of(opcode, self.encoding()) => mfma.passes.into(),
            Unit::Vector if traits.contains(Traits::TRANSCENDENTAL) => QUARTER_RATE,
            Unit::Vector if self.is_rdna() => isa::latency(opcode).saturating_sub(RDNA_PIPELINE).max(1),
            _ => 1,
        }
    }

    /// The cycles from an instruction's start until its result can be read. For memory, it is that of a cache hit.
    pub fn result_latency(&self, opcode: Opcode) -> u32 {
        match Unit::of(opcode) {
            Unit::None => 0,
            Unit::Scalar | Unit::Vector if self.is_rdna() => isa::latency(opcode).max(self.issue_cycles(opcode)),
            Unit::Vector if self.encoding() == Encoding::Gfx942 && ISA.flags(opcode).contains(OpFlags::COMPARE) => {
                GFX942_MASK_LATENCY
            }
            // CDNA's pipeline is as long as a wave takes to enter it. A packed or transcendental result may need a
            // wait state more.
            Unit::Scalar | Unit::Vector => {
                let is_late = Traits::of(opcode).intersects(Traits::VOP3P | Traits::TRANSCENDENTAL);
                self.issue_cycles(opcode) + u32::from(is_late)
            }
            _ => isa::latency(opcode),
        }
    }
}
