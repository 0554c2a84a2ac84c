//! The spills of VGPRs and AGPRs. A VGPR goes to a spare AGPR while there is one, and else to scratch memory.

use rustc_hash::FxHashMap;

use crate::diagnostics::Span;
use crate::mir::{FrameIndex, Function, Inst, InstId, MemAccess, Opcode, Operand, PhysReg, Place};
use crate::targets::amdgpu::abi::STACK_POINTER;
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{Action, Addressing, ISA, MemoryKind, MemoryOp, Variant};
use crate::targets::amdgpu::registers::{RegFile, VECTOR_TUPLES, dwords, dwords_index};

/// A save and a restore for each of [`VECTOR_TUPLES`].
const SPILLS: [[Opcode; 2]; 7] = [
    [SI_SPILL_AV32_SAVE, SI_SPILL_AV32_RESTORE],
    [SI_SPILL_AV64_SAVE, SI_SPILL_AV64_RESTORE],
    [SI_SPILL_AV96_SAVE, SI_SPILL_AV96_RESTORE],
    [SI_SPILL_AV128_SAVE, SI_SPILL_AV128_RESTORE],
    [SI_SPILL_AV256_SAVE, SI_SPILL_AV256_RESTORE],
    [SI_SPILL_AV512_SAVE, SI_SPILL_AV512_RESTORE],
    [SI_SPILL_AV1024_SAVE, SI_SPILL_AV1024_RESTORE],
];

/// The widest access to scratch memory.
const MAX_ACCESS_DWORDS: u32 = 4;

fn is_restore(data: Operand) -> bool {
    data.as_reg().is_some_and(|reg| reg.is_def())
}

/// Saves a tuple that is read, or restores one that is written.
pub(super) fn spill_code(data: Operand, dwords: u32, slot: FrameIndex) -> Inst {
    let opcode = SPILLS[VECTOR_TUPLES.partition_point(|&size| size < dwords)][usize::from(is_restore(data))];
    make(opcode, &[data, Operand::Frame(slot), Operand::read(STACK_POINTER), Operand::Imm(0)], Span::NONE)
}

/// Stores up to four registers that are read, or loads those that are written.
pub(super) fn scratch_access(data: Operand, base: Operand, offset: i64, origin: Span) -> Inst {
    let memory_op = MemoryOp {
        kind: MemoryKind::Scratch,
        action: if is_restore(data) { Action::Load } else { Action::Store },
        bytes: 4 * data.phys().map_or(1, |reg| dwords(reg).count() as u8),
        addressing: Addressing::Saddr,
        variant: Variant::Plain,
    };
    let opcode = memory_op.opcode().expect("a wider tuple is moved in pieces");
    make(opcode, &[data, base, Operand::Imm(offset), Operand::Imm(0)], origin)
}

/// Replaces each spill by copies or accesses. Returns those of `spare_agprs` that it took.
pub(super) fn expand(func: &mut Function, mut spare_agprs: &[PhysReg]) -> Vec<PhysReg> {
    let spills: Vec<InstId> = func.all_insts().filter(|&id| SPILLS.as_flattened().contains(&func[id].opcode)).collect();
    let mut holders = FxHashMap::<FrameIndex, Option<&[PhysReg]>>::default();
    for id in spills {
        let (data, Operand::Frame(slot)) = (func[id].operands[0], func[id].operands[1]) else { continue };
        let Some(tuple) = data.phys() else { continue };
        match *holders.entry(slot).or_insert_with(|| spare_agprs.split_off(..dwords(tuple).count())) {
            Some(agprs) => {
                for (own, &agpr) in dwords(tuple).zip(agprs) {
                    let (to, from) = if is_restore(data) { (own, agpr) } else { (agpr, own) };
                    func.insert(Place::Before(id), Inst::copy(Operand::def(to), Operand::read(from), func[id].origin));
                }
            }
            None => access_in_pieces(func, id, tuple, slot),
        }
        func.remove(id);
    }
    let mut taken: Vec<PhysReg> = holders.into_values().flatten().flatten().copied().collect();
    taken.sort_unstable();
    taken
}

fn access_in_pieces(func: &mut Function, spill: InstId, tuple: PhysReg, slot: FrameIndex) {
    let (count, origin, whole) = (dwords(tuple).count() as u32, func[spill].origin, func.access(spill).copied());
    let size = count.min(MAX_ACCESS_DWORDS);
    for first in (0..count).step_by(size as usize) {
        let index = dwords_index(RegFile::Vector.class(count, false), first, size);
        let piece = index.and_then(|index| ISA.sub_reg(tuple, index)).expect("a tuple has parts of four dwords");
        let data = if is_restore(func[spill].operands[0]) { Operand::def(piece) } else { Operand::read(piece) };
        let id =
            func.insert(Place::Before(spill), scratch_access(data, Operand::Frame(slot), (4 * first).into(), origin));
        if let Some(whole) = whole {
            func.add_access(id, MemAccess { size: 4 * size, offset: Some(4 * first as i32), ..whole });
        }
    }
}
