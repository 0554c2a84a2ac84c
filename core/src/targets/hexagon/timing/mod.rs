//! The one timing model of Hexagon, shared by the schedulers, the simulator and the loop report.
//!
//! A packet takes one cycle, and starts when all that it reads is ready. LLVM's itineraries give the clock cycle in
//! which each operand is read or written, and a result is forwarded in the clock cycle of its write. A thread starts a
//! packet in every second clock cycle at most, so a cycle here is two of those, as it is for LLVM's scheduler.

mod resources;
mod scoreboard;
#[cfg(test)]
mod tests;

pub(crate) use self::resources::{Bottleneck, Demand, Room, Usage};
pub(crate) use self::scoreboard::{PacketTiming, RegisterAccess, Scoreboard};
use super::isa::{self, Core, ISA, Info, class, op};
use crate::diagnostics::counted;
use crate::mir::Opcode;

pub(crate) const CLOCKS_PER_CYCLE: u8 = 2;

/// What a jump, call or return that is taken costs besides its packet. The end of a hardware loop costs nothing.
pub(crate) const TAKEN_BRANCH_CYCLES: u32 = 1;

/// The cycles from the packet of `writer` until a later one with `reader` can start; 1 means that it never waits. The
/// numbers are operand positions. Whether the two can share a packet is a question for the packet model.
#[inline]
pub(crate) fn latency(core: Core, writer: Opcode, written: usize, reader: Opcode, read: usize) -> u32 {
    match (operand_clock(isa::info(writer), core, written), operand_clock(isa::info(reader), core, read)) {
        (Some(write), Some(read)) => write.saturating_sub(read).div_ceil(CLOCKS_PER_CYCLE).max(1).into(),
        _ => 1,
    }
}

/// The latency of an opcode's first result, to an add and to a multiply. Empty if it has no result.
pub(crate) fn describe_latency(core: Core, writer: Opcode) -> String {
    let info = isa::info(writer);
    if info.latency == 0 {
        return String::new();
    }
    let readers = if has_hvx_result(writer) { [op::V6_vaddw, op::V6_vmpyih] } else { [op::A2_add, op::M2_mpyi] };
    match readers.map(|reader| latency(core, writer, 0, reader, 1)) {
        [late, early] if late == early => counted(late, "cycle").to_string(),
        [late, early] => format!("{}; {early} to an operand that is read early", counted(late, "cycle")),
    }
}

fn has_hvx_result(opcode: Opcode) -> bool {
    matches!(ISA.operands(opcode)[0].class, Some(class::HvxVR | class::HvxWR | class::HvxVQR | class::HvxQR))
}

/// The clock cycle in which an operand is read or written. An implicit operand has none, and never causes a stall.
#[inline]
fn operand_clock(info: &Info, core: Core, operand: usize) -> Option<u8> {
    /// What LLVM gives a pseudo-instruction that has no itinerary of its own.
    const NO_ITINERARY: [u8; 6] = [1, 1, 1, 0, 0, 0];
    let clocks = info.cycles(core);
    match clocks.get(operand) {
        Some(&clock) if clock != 0 && *clocks != NO_ITINERARY => Some(clock),
        _ => None,
    }
}
