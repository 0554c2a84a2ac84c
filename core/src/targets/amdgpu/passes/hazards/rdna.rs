//! The hazards of gfx1100, which `s_waitcnt_depctr` resolves. Its other hazards concern instructions that are never
//! selected, or are avoided by the choice of registers: see docs/amdgpu.md.

use smallvec::SmallVec;

use super::{is_valu, operand, read, walk_back, writes, written};
use crate::graph::Cfg;
use crate::mir::{Block, Function, Inst, InstId, Operand, PhysReg, Place, Walk};
use crate::targets::amdgpu::instructions::{depctr, make};
use crate::targets::amdgpu::isa::op::{S_ENDPGM, S_WAITCNT_DEPCTR, SI_PC_ADD_REL_OFFSET, V_NOP_e32};
use crate::targets::amdgpu::isa::{self, ISA, OperandName, Traits, Unit, reg};
use crate::targets::amdgpu::registers::{RegFile, is_lane_mask};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// A transcendental result is safe once more than this many vector instructions have followed, or more than one
/// transcendental.
const MAX_VALU_DISTANCE: u32 = 5;
/// A result is forwarded to at most this many later vector instructions.
const MAX_FORWARDING_DISTANCE: u8 = 8;

pub(super) fn run(func: &mut Function, subtarget: &AmdgpuSubtarget) {
    for block in func.layout.clone() {
        fix_transcendental_uses(func, block);
    }
    separate_dependent_wmmas(func);
    if subtarget.has_wave64_hazards() {
        fix_mask_writes(func);
        let (cfg, mut walk) = (func.cfg(), Walk::all());
        while let Some(id) = walk.next(func) {
            if has_partial_forwarding(func, &cfg, id) {
                wait(func, Place::Before(id), depctr::VA_VDST);
            }
        }
    }
}

/// A vector instruction that closely follows a transcendental one may read its result too early.
fn fix_transcendental_uses(func: &mut Function, block: Block) {
    // The results that are not yet safe, oldest first, each with the number of vector instructions since.
    let mut pending: Vec<(PhysReg, u32)> = Vec::new();
    let mut walk = Walk::block(func, block);
    while let Some(id) = walk.next(func) {
        match Unit::of(func[id].opcode) {
            // A dual-issued pair counts as one instruction.
            Unit::Vector if func[id].is_bundled() => continue,
            Unit::Vector => {}
            // Inline assembly may read a result, and may hold no instruction that brings it closer.
            Unit::None if is_valu(&func[id]) && !pending.is_empty() => {
                wait(func, Place::Before(id), depctr::VA_VDST);
                pending.clear();
                continue;
            }
            Unit::Scalar | Unit::ScalarMemory | Unit::None => continue,
            // These wait for all vector results themselves.
            _ => {
                pending.clear();
                continue;
            }
        }
        let is_pending = |read| pending.iter().any(|&(result, _)| ISA.overlap(read, result));
        let mut issued = std::iter::once(id).chain(func.next(id).filter(|&next| func[next].is_bundled()));
        if issued.any(|id| read(&func[id]).any(is_pending)) {
            wait(func, Place::Before(id), depctr::VA_VDST);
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
        wait(func, func.exit_of(block), depctr::VA_VDST);
    }
}

/// Some vector instruction must lie between a WMMA and another that has its result as a factor.
fn separate_dependent_wmmas(func: &mut Function) {
    let is_wmma = |inst: &Inst| Traits::of(inst.opcode).contains(Traits::WMMA);
    let (cfg, mut walk) = (func.cfg(), Walk::all());
    while let Some(id) = walk.next(func) {
        if !is_wmma(&func[id]) {
            continue;
        }
        let factors = [OperandName::Src0, OperandName::Src1].map(|name| operand(&func[id], name));
        let mut has_hazard = false;
        walk_back(func, &cfg, id, (), &mut |earlier, ()| {
            has_hazard |= is_wmma(earlier) && factors.into_iter().flatten().any(|factor| writes(earlier, factor));
            (Unit::of(earlier.opcode) != Unit::Vector).then_some(())
        });
        if has_hazard {
            func.insert(Place::Before(id), make(V_NOP_e32, &[], func[id].origin));
        }
    }
}

/// The SGPRs that a vector instruction reads as a lane mask.
fn mask_read(inst: &Inst) -> Option<PhysReg> {
    if Unit::of(inst.opcode) != Unit::Vector {
        return None;
    } else if ISA.implicit_uses(inst.opcode).contains(&reg::VCC) {
        return Some(reg::VCC);
    }
    let position = isa::operand_index(inst.opcode, OperandName::Src2)?;
    if is_lane_mask(inst.opcode, position) { inst.operands[position].phys() } else { None }
}

/// A wave of 64 lanes reads a mask in two passes. A write to it that comes soon after may not be seen by the next
/// reader, so the write is waited for. Where a block starts, any mask of the function may have just been read.
fn fix_mask_writes(func: &mut Function) {
    let mut all_masks: Vec<PhysReg> = func.all_insts().filter_map(|id| mask_read(&func[id])).collect();
    all_masks.sort_unstable();
    all_masks.dedup();
    for block in func.layout.clone() {
        let mut masks = if block == func.entry() { Vec::new() } else { all_masks.clone() };
        let mut walk = Walk::block(func, block);
        while let Some(id) = walk.next(func) {
            let inst = &func[id];
            if let Some(mask) = mask_read(inst)
                && !masks.contains(&mask)
            {
                masks.push(mask);
            }
            let Some(overwritten) = written(inst).find(|&def| masks.iter().any(|&mask| ISA.overlap(mask, def))) else {
                continue;
            };
            let counter = match Unit::of(inst.opcode) {
                Unit::Vector if ISA.overlap(overwritten, reg::VCC) => depctr::VA_VCC,
                Unit::Vector => depctr::VA_SDST,
                Unit::Scalar => depctr::SA_SDST,
                _ if inst.opcode == SI_PC_ADD_REL_OFFSET => depctr::SA_SDST,
                _ => continue,
            };
            wait(func, Place::After(id), counter);
        }
    }
}

/// In a wave of 64 lanes, a vector instruction may get only half of two recent results if `exec` changed between them.
fn has_partial_forwarding(func: &Function, cfg: &Cfg, id: InstId) -> bool {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Seen {
        Nothing,
        LaterResult,
        ExecWrite,
    }

    let sources: SmallVec<[PhysReg; 3]> =
        read(&func[id]).filter(|&reg| RegFile::of_reg(reg) == RegFile::Vector).collect();
    if Unit::of(func[id].opcode) != Unit::Vector || sources.iter().all(|&source| source == sources[0]) {
        return false;
    }
    let mut has_hazard = false;
    walk_back(func, cfg, id, (Seen::Nothing, 0), &mut |earlier, (seen, distance)| match Unit::of(earlier.opcode) {
        _ if earlier.opcode == S_WAITCNT_DEPCTR && earlier.operands[0] == Operand::Imm(depctr::VA_VDST) => None,
        Unit::Vector if distance == MAX_FORWARDING_DISTANCE => None,
        Unit::Vector if sources.iter().any(|&source| writes(earlier, source)) => {
            has_hazard |= seen == Seen::ExecWrite;
            Some((Seen::LaterResult, distance + 1))
        }
        Unit::Vector => Some((seen, distance + 1)),
        Unit::Scalar if seen == Seen::LaterResult && writes(earlier, reg::EXEC) => Some((Seen::ExecWrite, distance)),
        Unit::Scalar | Unit::ScalarMemory | Unit::None => Some((seen, distance)),
        // Memory instructions wait for all vector results themselves.
        _ => None,
    });
    has_hazard
}

fn wait(func: &mut Function, place: Place, counter: i64) {
    let origin = if let Place::Before(cause) | Place::After(cause) = place { func[cause].origin } else { func.origin };
    func.insert(place, make(S_WAITCNT_DEPCTR, &[Operand::Imm(counter)], origin));
}
