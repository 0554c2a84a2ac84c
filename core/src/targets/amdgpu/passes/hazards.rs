//! `post-RA-hazard-rec`: on gfx1100, a vector instruction that closely follows a transcendental one may read its
//! result too early. Software must wait. Needs physical registers.
//!
//! RDNA3's other hazards concern waves of 64 lanes or instructions that are never selected, or are avoided by the
//! choice of registers: see docs/amdgpu.md.

use crate::codegen::MirPassCx;
use crate::mir::{Block, Function, Operand, PhysReg, Place, Walk};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::{S_ENDPGM, S_WAITCNT_DEPCTR};
use crate::targets::amdgpu::isa::{ISA, Traits, Unit};

/// A result is safe once more than this many vector instructions have followed, or more than one transcendental.
const MAX_VALU_DISTANCE: u32 = 5;
/// The operand of `s_waitcnt_depctr` that waits for the results of all vector instructions, and for nothing else.
const ALL_VALU_RESULTS: i64 = 0x0fff;

pub(crate) fn run(func: &mut Function, _cx: &mut MirPassCx<'_>) {
    for block in func.layout.clone() {
        fix_transcendental_uses(func, block);
    }
}

fn fix_transcendental_uses(func: &mut Function, block: Block) {
    // The results that are not yet safe, oldest first, each with the number of vector instructions since.
    let mut pending: Vec<(PhysReg, u32)> = Vec::new();
    let mut walk = Walk::block(func, block);
    while let Some(id) = walk.next(func) {
        match Unit::of(func[id].opcode) {
            Unit::Vector => {}
            Unit::Scalar | Unit::ScalarMemory | Unit::None => continue,
            // These wait for all vector results themselves.
            _ => {
                pending.clear();
                continue;
            }
        }
        let is_pending = |read| pending.iter().any(|&(result, _)| ISA.overlap(read, result));
        if func[id].reads().filter_map(|read| read.reg.phys()).any(is_pending) {
            wait(func, Place::Before(id));
            pending.clear();
        }
        for (_, distance) in &mut pending {
            *distance += 1;
        }
        pending.retain(|&(_, distance)| distance <= MAX_VALU_DISTANCE);
        if Traits::of(func[id].opcode).contains(Traits::TRANSCENDENTAL) {
            pending.drain(..pending.len().saturating_sub(1));
            pending.extend(func[id].operands[0].phys().map(|result| (result, 0)));
        }
    }
    if !pending.is_empty() && func.last(block).is_some_and(|last| func[last].opcode != S_ENDPGM) {
        wait(func, func.exit_of(block));
    }
}

fn wait(func: &mut Function, place: Place) {
    let origin = if let Place::Before(reader) = place { func[reader].origin } else { func.origin };
    func.insert(place, make(S_WAITCNT_DEPCTR, &[Operand::Imm(ALL_VALU_RESULTS)], origin));
}
