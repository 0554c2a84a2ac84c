//! `post-RA-hazard-rec`: on gfx1100, a vector instruction that closely follows a transcendental one may read its
//! result too early. Software must wait. Needs physical registers.
//!
//! RDNA3's other hazards concern waves of 64 lanes or instructions that are never selected, or are avoided by the
//! choice of registers: see docs/amdgpu.md.

use crate::codegen::MirPassCx;
use crate::mir::{Function, Opcode, Operand, PhysReg, Place, Walk};
use crate::targets::amdgpu::instructions::{Unit, make};
use crate::targets::amdgpu::isa::ISA;
use crate::targets::amdgpu::isa::op::*;

/// A result is safe once more than this many vector instructions have followed, or more than one transcendental.
const VECTOR_DISTANCE: u32 = 5;
/// The operand of `s_waitcnt_depctr` that waits for the results of all vector instructions, and for nothing else.
const ALL_VECTOR_RESULTS: i64 = 0x0fff;

pub(crate) fn run(func: &mut Function, _cx: &mut MirPassCx<'_>) {
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        // Each with the vector instructions since, the latest last.
        let mut recent: Vec<(PhysReg, u32)> = Vec::new();
        let mut walk = Walk::block(func, block);
        while let Some(id) = walk.next(func) {
            match Unit::of(func[id].opcode) {
                Unit::Vector => {}
                Unit::Scalar | Unit::ScalarMemory | Unit::None => continue,
                // These wait for all vector results themselves.
                _ => {
                    recent.clear();
                    continue;
                }
            }
            let is_recent = |read| recent.iter().any(|&(result, _)| ISA.overlap(read, result));
            if func[id].reads().filter_map(|read| read.reg.phys()).any(is_recent) {
                wait(func, Place::Before(id));
                recent.clear();
            }
            recent.iter_mut().for_each(|(_, since)| *since += 1);
            recent.retain(|&(_, since)| since <= VECTOR_DISTANCE);
            if is_transcendental(func[id].opcode) {
                recent.drain(..recent.len().saturating_sub(1));
                recent.extend(func[id].operands[0].phys().map(|result| (result, 0)));
            }
        }
        if !recent.is_empty() && func.last(block).is_some_and(|last| func[last].opcode != S_ENDPGM) {
            wait(func, func.exit_of(block));
        }
    }
}

fn wait(func: &mut Function, place: Place) {
    let origin = if let Place::Before(reader) = place { func[reader].origin } else { func.origin };
    func.insert(place, make(S_WAITCNT_DEPCTR, &[Operand::Imm(ALL_VECTOR_RESULTS)], origin));
}

fn is_transcendental(opcode: Opcode) -> bool {
    let name = ISA.opcode_name(opcode);
    ["V_RCP_", "V_RSQ_", "V_SQRT_", "V_EXP_", "V_LOG_", "V_SIN_", "V_COS_"].iter().any(|stem| name.starts_with(stem))
}
