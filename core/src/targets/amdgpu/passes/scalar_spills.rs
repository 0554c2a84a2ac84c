//! Keeps spilled SGPRs in the lanes of VGPRs.
//!
//! If the spare VGPRs have too few lanes, the further ones stay in scratch memory, and are loaded for each access.

use cranelift_entity::SecondaryMap;

use super::vector_spills::scratch_access;
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{FrameIndex, Function, Inst, InstId, ObjectKind, Opcode, Operand, PhysReg, Place};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::dwords;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// Of 1, 2, 4, 8 and 16 dwords.
const SAVES: [Opcode; 5] =
    [SI_SPILL_S32_SAVE, SI_SPILL_S64_SAVE, SI_SPILL_S128_SAVE, SI_SPILL_S256_SAVE, SI_SPILL_S512_SAVE];
const RESTORES: [Opcode; 5] =
    [SI_SPILL_S32_RESTORE, SI_SPILL_S64_RESTORE, SI_SPILL_S128_RESTORE, SI_SPILL_S256_RESTORE, SI_SPILL_S512_RESTORE];

pub(super) fn spill_code(operand: Operand, dword_count: u32, slot: FrameIndex) -> Inst {
    let opcodes = if operand.as_reg().is_some_and(|reg| reg.is_def()) { RESTORES } else { SAVES };
    make(opcodes[dword_count.ilog2() as usize], &[operand, Operand::Frame(slot)], Span::NONE)
}

/// Where the lanes of one wave are.
#[derive(Clone, Copy)]
enum Holder {
    Register(PhysReg),
    /// They pass through `vgpr`, while the first lanes of `saved_exec` keep the mask of the active lanes.
    Memory {
        slot: FrameIndex,
        vgpr: PhysReg,
        saved_exec: PhysReg,
    },
}

/// Replaces each spill by moves to or from lanes. Returns those of `spare` that it took.
pub(super) fn expand(
    func: &mut Function,
    subtarget: &AmdgpuSubtarget,
    mut spare: Vec<PhysReg>,
) -> Result<Vec<PhysReg>, Diagnostic> {
    let is_spill = |opcode| SAVES.contains(&opcode) || RESTORES.contains(&opcode);
    let (mut spills, mut first_lanes, mut lane_count) =
        (Vec::new(), SecondaryMap::<FrameIndex, Option<usize>>::new(), 0);
    for id in func.all_insts().filter(|&id| is_spill(func[id].opcode)) {
        let (Some(tuple), Operand::Frame(slot)) = (func[id].operands[0].phys(), func[id].operands[1]) else { continue };
        let first = *first_lanes[slot].get_or_insert(lane_count);
        lane_count = lane_count.max(first + dwords(tuple).count());
        spills.push((id, tuple, first));
    }
    let wave_size = subtarget.wave.lanes as usize;
    spare.truncate(lane_count.div_ceil(wave_size));
    let holders = choose_holders(func, &spare, lane_count.div_ceil(wave_size))?;
    for (id, tuple, first) in spills {
        let lanes: Vec<(PhysReg, usize)> = dwords(tuple).zip(first..).collect();
        for part in lanes.chunk_by(|a, b| a.1 / wave_size == b.1 / wave_size) {
            Expansion { func, subtarget, spill: id }.access(holders[part[0].1 / wave_size], part);
        }
        func.remove(id);
    }
    Ok(spare)
}

fn choose_holders(func: &mut Function, spare: &[PhysReg], count: usize) -> Result<Vec<Holder>, Diagnostic> {
    let in_registers = |vgprs: &[PhysReg]| vgprs.iter().copied().map(Holder::Register).collect::<Vec<_>>();
    match *spare {
        _ if spare.len() == count => Ok(in_registers(spare)),
        [ref others @ .., vgpr, saved_exec] => {
            let (mut holders, frame) = (in_registers(others), &mut func.frame);
            holders.resize_with(count, || Holder::Memory {
                slot: frame.add(ObjectKind::SpillSlot, 4, 4),
                vgpr,
                saved_exec,
            });
            Ok(holders)
        }
        _ => {
            Err(Diagnostic::unsupported(func.origin, "a function that spills SGPRs and has no VGPR left to hold them"))
        }
    }
}

/// Emits the code that takes the place of one spill or reload. None of it changes `scc`.
struct Expansion<'a> {
    func: &'a mut Function,
    subtarget: &'a AmdgpuSubtarget,
    spill: InstId,
}

impl Expansion<'_> {
    /// `lanes` are SGPRs, each with its number among the lanes of all holders.
    fn access(&mut self, holder: Holder, lanes: &[(PhysReg, usize)]) {
        let restores = RESTORES.contains(&self.func[self.spill].opcode);
        let (slot, vgpr, saved_exec) = match holder {
            Holder::Register(vgpr) => return self.move_lanes(vgpr, lanes.iter().copied(), restores),
            Holder::Memory { slot, vgpr, saved_exec } => (slot, vgpr, saved_exec),
        };
        // The address may need the temporary SGPR, so that cannot keep the mask meanwhile.
        let (wave, mask) = (self.subtarget.wave, self.subtarget.temporary_mask());
        self.move_lanes(saved_exec, dwords(wave.exec).zip(0..), false);
        self.emit(wave.mov, &[Operand::def(wave.exec), Operand::Imm(-1)]);
        self.access_slot(Operand::def(vgpr), slot);
        self.move_lanes(vgpr, lanes.iter().copied(), restores);
        if !restores {
            self.access_slot(Operand::read(vgpr), slot);
        }
        self.move_lanes(saved_exec, dwords(mask).zip(0..), true);
        self.emit(wave.mov, &[Operand::def(wave.exec), Operand::read(mask)]);
    }

    fn move_lanes(&mut self, vgpr: PhysReg, lanes: impl Iterator<Item = (PhysReg, usize)>, restores: bool) {
        for (sgpr, number) in lanes {
            let (lane, all) = (Operand::Imm(number as i64 % i64::from(self.subtarget.wave.lanes)), Operand::read(vgpr));
            if restores {
                self.emit(V_READLANE_B32, &[Operand::def(sgpr), all, lane]);
            } else {
                self.emit(V_WRITELANE_B32, &[Operand::def(vgpr), Operand::read(sgpr), lane, all]);
            }
        }
    }

    fn access_slot(&mut self, data: Operand, slot: FrameIndex) {
        let access = scratch_access(data, Operand::Frame(slot), 0, self.func[self.spill].origin);
        self.func.insert(Place::Before(self.spill), access);
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.func.insert(Place::Before(self.spill), make(opcode, operands, self.func[self.spill].origin));
    }
}
