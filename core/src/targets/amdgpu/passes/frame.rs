//! `prologepilog`: places stack objects in scratch memory, and spilled scalar registers in lanes of vector ones.
//!
//! A kernel's stack starts at address 0. A function's grows upward from the stack pointer, after its arguments; it
//! calls nothing, so it need not move the pointer.

use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::codegen::live_regs::UnitSet;
use crate::codegen::{SpillSlot, frame_layout};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{FrameIndex, Function, Inst, InstId, Opcode, Operand, Operands, PhysReg, Place, Walk};
use crate::targets::amdgpu::abi::{self, FRAME_POINTER, PreloadedValues, STACK_POINTER, TEMP_SGPR};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, reg};
use crate::targets::amdgpu::passes::resource_usage;
use crate::targets::amdgpu::registers::{RegFile, dwords};
use crate::targets::amdgpu::subtarget::gpu::Gpu;
use crate::targets::amdgpu::subtarget::hooks::usable_vgprs;

use Operand::Imm;

const LANES: usize = 32;
/// The most scratch memory that a work-item can have.
const MAX_SCRATCH_BYTES: u64 = 262_136;

/// Of 1, 2, 4, 8 and 16 dwords.
const SCALAR_SAVES: [Opcode; 5] =
    [SI_SPILL_S32_SAVE, SI_SPILL_S64_SAVE, SI_SPILL_S128_SAVE, SI_SPILL_S256_SAVE, SI_SPILL_S512_SAVE];
const SCALAR_RESTORES: [Opcode; 5] =
    [SI_SPILL_S32_RESTORE, SI_SPILL_S64_RESTORE, SI_SPILL_S128_RESTORE, SI_SPILL_S256_RESTORE, SI_SPILL_S512_RESTORE];

/// Saves a register that is read, or restores one that is written.
pub(crate) fn spill_code(operand: Operand, slot: SpillSlot) -> Inst {
    let (SpillSlot::Stack(slot), Some(reg)) = (slot, operand.phys()) else {
        unreachable!("registers are spilled to slots")
    };
    let (count, restores) = (dwords(reg).count(), operand.as_reg().is_some_and(|reg| reg.is_def()));
    if RegFile::of_reg(reg) == RegFile::Scalar {
        let opcodes = if restores { SCALAR_RESTORES } else { SCALAR_SAVES };
        return make(opcodes[count.ilog2() as usize], &[operand, Operand::Frame(slot)], Span::NONE);
    }
    let opcodes = match restores {
        true => [
            SCRATCH_LOAD_DWORD_SADDR,
            SCRATCH_LOAD_DWORDX2_SADDR,
            SCRATCH_LOAD_DWORDX3_SADDR,
            SCRATCH_LOAD_DWORDX4_SADDR,
        ],
        false => [
            SCRATCH_STORE_DWORD_SADDR,
            SCRATCH_STORE_DWORDX2_SADDR,
            SCRATCH_STORE_DWORDX3_SADDR,
            SCRATCH_STORE_DWORDX4_SADDR,
        ],
    };
    make(opcodes[count - 1], &[operand, Operand::Frame(slot), Imm(0), Imm(0)], Span::NONE)
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    match lay_out(func) {
        Ok(bytes) => {
            func.frame.stack_size = bytes;
            func.resources.push((resource_usage::SCRATCH, bytes));
        }
        Err(diagnostic) => cx.log.report(diagnostic),
    }
}

fn lay_out(func: &mut Function) -> Result<u64, Diagnostic> {
    if func.frame.objects.is_empty() {
        return Ok(0);
    }
    let is_kernel = PreloadedValues::of(func).contains(PreloadedValues::KERNEL);
    let spill_vgprs = spill_sgprs_to_lanes(func)?;
    // The selector has left the size of the arguments here.
    let mut start = func.frame.max_call_frame_size;
    if !is_kernel && !spill_vgprs.is_empty() {
        save_inactive_lanes(func, &spill_vgprs, start)?;
        start += 4 * spill_vgprs.len() as u64;
    }
    let align = u64::from(func.frame.max_align());
    let realigns = !is_kernel && align > abi::STACK_ALIGN.into();
    let mut end = frame_layout::place_objects(func, if realigns { 0 } else { start })?;
    if realigns {
        if func[func.entry()].live_in.contains(&FRAME_POINTER) {
            return Err(Diagnostic::unsupported(
                func.origin,
                "so many `inreg` arguments beside an over-aligned stack object",
            ));
        }
        let (place, frame) = (func.start_of(func.entry()), Operand::def(FRAME_POINTER));
        emit(func, place, S_ADD_I32, &[frame, Operand::read(STACK_POINTER), Imm((start + align - 1) as i64)]);
        emit(func, place, S_AND_B32, &[frame, frame.as_read(), Imm(-(align as i64))]);
        end += start + align;
    }
    if end > MAX_SCRATCH_BYTES {
        return Err(Diagnostic::unsupported(
            func.origin,
            format_args!("a stack of more than {MAX_SCRATCH_BYTES} bytes for each work-item"),
        ));
    }
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        if let Some(&Operand::Frame(slot)) = func[id].operands.get(1) {
            let is_aligned = realigns && !func.frame.objects[slot].fixed;
            eliminate_frame_index(
                func,
                id,
                slot,
                (!is_kernel).then_some(if is_aligned { FRAME_POINTER } else { STACK_POINTER }),
            );
        }
    }
    Ok(end.next_multiple_of(4))
}

fn emit(func: &mut Function, place: Place, opcode: Opcode, operands: &[Operand]) {
    let origin = if let Place::Before(id) = place { func[id].origin } else { func.origin };
    func.insert(place, make(opcode, operands, origin));
}

/// Returns the vector registers that it took.
fn spill_sgprs_to_lanes(func: &mut Function) -> Result<Vec<PhysReg>, Diagnostic> {
    let is_spill = |&id: &InstId| SCALAR_SAVES.contains(&func[id].opcode) || SCALAR_RESTORES.contains(&func[id].opcode);
    let spills: Vec<InstId> = func.all_insts().filter(is_spill).collect();
    if spills.is_empty() {
        return Ok(Vec::new());
    }
    let mut used = UnitSet::new(&ISA);
    func.all_insts()
        .flat_map(|id| func[id].regs())
        .filter_map(|operand| operand.reg.phys())
        .for_each(|reg| used.insert(&ISA, reg));
    let mut spill_vgprs = usable_vgprs(func);
    spill_vgprs.retain(|&reg| !used.overlaps(&ISA, reg));
    let (mut first_lanes, mut lanes) = (FxHashMap::default(), 0);
    for id in spills {
        let (Operand::Reg(scalar), slot) = (func[id].operands[0], func[id].operands[1]) else { continue };
        let Some(dwords) = scalar.reg.phys().map(dwords) else { continue };
        let first = *first_lanes.entry(slot).or_insert(lanes);
        lanes = lanes.max(first + dwords.clone().count());
        for (dword, lane) in dwords.zip(first..) {
            let Some(&vgpr) = spill_vgprs.get(lane / LANES) else {
                return Err(Diagnostic::unsupported(func.origin, "so many scalar and vector values at once"));
            };
            let lane = Imm((lane % LANES) as i64);
            if scalar.is_def() {
                emit(func, Place::Before(id), V_READLANE_B32, &[Operand::def(dword), Operand::read(vgpr), lane]);
            } else {
                emit(
                    func,
                    Place::Before(id),
                    V_WRITELANE_B32,
                    &[Operand::def(vgpr), Operand::read(dword), lane, Operand::read(vgpr)],
                );
            }
        }
        func.remove(id);
    }
    spill_vgprs.truncate(lanes.div_ceil(LANES));
    Ok(spill_vgprs)
}

/// The lanes that are not running may hold values of the caller, in any register.
fn save_inactive_lanes(func: &mut Function, spill_vgprs: &[PhysReg], start: u64) -> Result<(), Diagnostic> {
    if !Gpu::Gfx1100.global_offsets().contains(&(start as i64 + 4 * spill_vgprs.len() as i64)) {
        return Err(Diagnostic::unsupported(func.origin, "so many arguments beside spilled scalar registers"));
    }
    let returns =
        func.layout.iter().filter_map(|&block| func.last(block)).filter(|&id| func[id].opcode == S_SETPC_B64_return);
    let places: Vec<(Place, bool)> =
        returns.map(|id| (Place::Before(id), true)).chain([(func.start_of(func.entry()), false)]).collect();
    for (place, restores) in places {
        emit(func, place, S_XOR_SAVEEXEC_B32, &[Operand::def(TEMP_SGPR), Imm(-1)]);
        for (&vgpr, offset) in spill_vgprs.iter().zip((start as i64..).step_by(4)) {
            let (opcode, data) = if restores {
                (SCRATCH_LOAD_DWORD_SADDR, Operand::def(vgpr))
            } else {
                (SCRATCH_STORE_DWORD_SADDR, Operand::read(vgpr))
            };
            emit(func, place, opcode, &[data, Operand::read(STACK_POINTER), Imm(offset), Imm(0)]);
        }
        emit(func, place, S_MOV_B32, &[Operand::def(reg::EXEC_LO), Operand::read(TEMP_SGPR)]);
    }
    Ok(())
}

/// Replaces the slot in an access or an `S_ADD_I32`, where an offset follows it. A kernel has no `base`.
fn eliminate_frame_index(func: &mut Function, id: InstId, slot: FrameIndex, base: Option<PhysReg>) {
    let old = func[id].clone();
    let offset = i64::from((func.frame.objects[slot].offset + old.operands[2].imm().unwrap_or(0)) as i32);
    let offset_fits = (0..=*Gpu::Gfx1100.global_offsets().end()).contains(&offset);
    let (place, temp) = (Place::Before(id), Operand::def(TEMP_SGPR));
    let (opcode, address): (_, &[Operand]) = match (old.opcode, base) {
        (S_ADD_I32, None) => (Some(S_MOV_B32), &[Imm(offset)]),
        (opcode, Some(base)) if offset_fits || opcode == S_ADD_I32 => (None, &[Operand::read(base), Imm(offset)]),
        (opcode, None) if offset_fits => {
            (ISA.opcode_named(&ISA.opcode_name(opcode).replace("_SADDR", "_ST")), &[Imm(offset)])
        }
        (_, None) => {
            emit(func, place, S_MOV_B32, &[temp, Imm(offset)]);
            (None, &[temp.as_read(), Imm(0)])
        }
        (_, Some(base)) => {
            // `scc` may be live here. It is added as the lowest bit of an even sum, and taken from there again.
            emit(func, place, S_ADDC_U32, &[temp, Operand::read(base), Imm(offset & !1)]);
            emit(func, place, S_BITCMP1_B32, &[temp.as_read(), Imm(0)]);
            emit(func, place, S_BITSET0_B32, &[temp, Imm(0), temp.as_read()]);
            (None, &[temp.as_read(), Imm(offset & 1)])
        }
    };
    let operands: Operands = [&old.operands[..1], address, &old.explicit()[3..]].concat().into();
    func[id] = Inst { accesses: old.accesses, ..make(opcode.unwrap_or(old.opcode), &operands, old.origin) };
}
