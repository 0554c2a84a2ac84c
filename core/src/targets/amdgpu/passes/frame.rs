//! `prologepilog`: places stack objects in scratch memory, and spilled SGPRs in the lanes of VGPRs.
//!
//! A kernel's stack starts at address 0. A function's grows upward from the stack pointer, after its arguments; it
//! calls nothing, so it need not move the pointer.

use crate::codegen::live_regs::UnitSet;
use crate::codegen::{MirPassCx, SpillSlot, frame_layout};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{Block, FrameIndex, Function, Inst, InstId, Opcode, Operand, Operands, PhysReg, Place, Walk};
use crate::targets::amdgpu::abi::{self, FRAME_POINTER, PreloadedValues, STACK_POINTER};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{Addressing, ISA, MemoryOp, Unit, reg};
use crate::targets::amdgpu::passes::vector_spills::{self, scratch_access};
use crate::targets::amdgpu::passes::{resource_usage, scalar_spills};
use crate::targets::amdgpu::registers::{RegFile, dwords};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

use Operand::Imm;

/// The most scratch memory that a wave can have on every GPU.
const MAX_WAVE_SCRATCH_BYTES: u64 = 8191 << 10;

/// Saves a register that is read, or restores one that is written.
pub(crate) fn spill_code(operand: Operand, slot: SpillSlot) -> Inst {
    let (SpillSlot::Stack(slot), Some(reg)) = (slot, operand.phys()) else {
        unreachable!("registers are spilled to slots")
    };
    let count = dwords(reg).count() as u32;
    match RegFile::of_reg(reg) {
        RegFile::Scalar => scalar_spills::spill_code(operand, count, slot),
        _ => vector_spills::spill_code(operand, count, slot),
    }
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    match (FrameLowering { func, subtarget: AmdgpuSubtarget::of(cx) }).run() {
        Ok(bytes) => {
            func.frame.stack_size = bytes;
            func.resources.push((resource_usage::SCRATCH, bytes));
        }
        Err(diagnostic) => cx.log.report(diagnostic),
    }
}

struct FrameLowering<'a> {
    func: &'a mut Function,
    subtarget: &'a AmdgpuSubtarget,
}

impl FrameLowering<'_> {
    /// Returns the size of the frame.
    fn run(&mut self) -> Result<u64, Diagnostic> {
        let bytes = if self.func.frame.objects.is_empty() { 0 } else { self.lay_out()? };
        let uses_scratch =
            || bytes > 0 || self.func.all_insts().any(|id| Unit::of(self.func[id].opcode) == Unit::Scratch);
        if !self.subtarget.has_architected_scratch() && uses_scratch() {
            self.set_up_flat_scratch();
        }
        Ok(bytes)
    }

    /// Points `flat_scratch` at the wave's scratch memory.
    fn set_up_flat_scratch(&mut self) {
        let (place, [low, high]) =
            (self.func.start_of(self.func.entry()), [reg::FLAT_SCR_LO, reg::FLAT_SCR_HI].map(Operand::def));
        if self.subtarget.is_kernel {
            let (base, wave_offset) = PreloadedValues::of(self.func).scratch_registers(self.subtarget);
            let origin = self.origin_at(place);
            self.func.emit(place, S_ADD_U32, &[low, Operand::read(base[0]), Operand::read(wave_offset)], origin);
            self.emit(place, S_ADDC_U32, &[high, Operand::read(base[1]), Imm(0)]);
            self.add_live_ins(self.func.entry(), &[base[0], base[1], wave_offset]);
            return;
        }
        // The caller reaches the same memory through a buffer, whose descriptor starts with a 48-bit address.
        let [base_low, base_high, ..] = abi::SCRATCH_DESCRIPTOR;
        self.emit(place, S_MOV_B32, &[low, Operand::read(base_low)]);
        self.emit(place, S_AND_B32, &[high, Operand::read(base_high), Imm(0xffff)]);
        self.add_live_ins(self.func.entry(), &[base_low, base_high]);
        self.keep_live(&[STACK_POINTER]);
        // Its stack pointer counts the bytes of all lanes, where a scratch instruction counts those of one.
        let (pointer, lane_bits) = (Operand::def(STACK_POINTER), Imm(self.subtarget.wave.lanes.ilog2().into()));
        self.emit(place, S_LSHR_B32, &[pointer, pointer.as_read(), lane_bits]);
        for exit in self.returns() {
            self.emit(Place::Before(exit), S_LSHL_B32, &[pointer, pointer.as_read(), lane_bits]);
        }
    }

    /// The allocator knows nothing of these registers, which hold their values all through the function.
    fn keep_live(&mut self, regs: &[PhysReg]) {
        for block in self.func.layout.clone() {
            self.add_live_ins(block, regs);
        }
    }

    fn add_live_ins(&mut self, block: Block, regs: &[PhysReg]) {
        self.func[block].live_in.retain(|reg| !regs.contains(reg));
        self.func[block].live_in.extend(regs);
    }

    fn returns(&self) -> Vec<InstId> {
        let last_insts = self.func.layout.iter().filter_map(|&block| self.func.last(block));
        last_insts.filter(|&id| self.func[id].opcode == S_SETPC_B64_return).collect()
    }

    fn lay_out(&mut self) -> Result<u64, Diagnostic> {
        let is_kernel = self.subtarget.is_kernel;
        let spare_agprs = if self.subtarget.spare_agprs() > 0 { self.unused(RegFile::Accumulator) } else { Vec::new() };
        let spill_agprs = vector_spills::expand(self.func, &spare_agprs);
        self.keep_live(&spill_agprs);
        let spill_vgprs = scalar_spills::expand(self.func, self.subtarget, self.unused(RegFile::Vector))?;
        self.keep_live(&spill_vgprs);
        if !is_kernel {
            self.keep_live(&[STACK_POINTER]);
        }
        // The selector has left the size of the arguments here.
        let mut start = self.func.frame.max_call_frame_size;
        if !is_kernel && !spill_vgprs.is_empty() {
            self.save_inactive_lanes(&spill_vgprs, start)?;
            start += 4 * spill_vgprs.len() as u64;
        }
        let align = u64::from(self.func.frame.max_align());
        let realigns = !is_kernel && align > abi::STACK_ALIGN.into();
        let mut end = frame_layout::place_objects(self.func, if realigns { 0 } else { start })?;
        if realigns {
            self.set_up_frame_pointer(start, align)?;
            end += start + align;
        }
        let max_bytes = MAX_WAVE_SCRATCH_BYTES / u64::from(self.subtarget.wave.lanes);
        if end > max_bytes {
            return Err(self.unsupported(&format!("a stack of more than {max_bytes} bytes for each work-item")));
        }
        let mut walk = Walk::all();
        while let Some(id) = walk.next(self.func) {
            let Some(&Operand::Frame(slot)) = self.func[id].operands.get(1) else { continue };
            let base = if realigns && !self.func.frame.objects[slot].fixed { FRAME_POINTER } else { STACK_POINTER };
            self.eliminate_frame_index(id, slot, if is_kernel { None } else { Some(base) });
        }
        Ok(end.next_multiple_of(4))
    }

    fn unsupported(&self, what: &str) -> Diagnostic {
        Diagnostic::unsupported(self.func.origin, what)
    }

    fn origin_at(&self, place: Place) -> Span {
        if let Place::Before(id) = place { self.func[id].origin } else { self.func.origin }
    }

    fn emit(&mut self, place: Place, opcode: Opcode, operands: &[Operand]) {
        self.func.insert(place, make(opcode, operands, self.origin_at(place)));
    }

    fn set_up_frame_pointer(&mut self, start: u64, align: u64) -> Result<(), Diagnostic> {
        if self.func[self.func.entry()].live_in.contains(&FRAME_POINTER) {
            return Err(self.unsupported("so many `inreg` arguments beside an over-aligned stack object"));
        }
        let (place, frame) = (self.func.start_of(self.func.entry()), Operand::def(FRAME_POINTER));
        self.emit(place, S_ADD_I32, &[frame, Operand::read(STACK_POINTER), Imm((start + align - 1) as i64)]);
        self.emit(place, S_AND_B32, &[frame, frame.as_read(), Imm(-(align as i64))]);
        self.keep_live(&[FRAME_POINTER]);
        Ok(())
    }

    fn unused(&self, file: RegFile) -> Vec<PhysReg> {
        let mut used = UnitSet::new(&ISA);
        for id in self.func.all_insts() {
            for reg in self.func[id].regs().filter_map(|operand| operand.reg.phys()) {
                used.insert(&ISA, reg);
            }
        }
        let mut regs = self.subtarget.usable_registers(self.func, file);
        regs.retain(|&reg| !used.overlaps(&ISA, reg));
        regs
    }

    /// The inactive lanes of any VGPR may hold values of the caller, and `v_writelane` writes to those too.
    fn save_inactive_lanes(&mut self, spill_vgprs: &[PhysReg], start: u64) -> Result<(), Diagnostic> {
        if !self.subtarget.global_offsets().contains(&(start as i64 + 4 * spill_vgprs.len() as i64)) {
            return Err(self.unsupported("so many arguments beside spilled SGPRs"));
        }
        self.access_inactive_lanes(self.func.start_of(self.func.entry()), spill_vgprs, start, Operand::read);
        for exit in self.returns() {
            self.access_inactive_lanes(Place::Before(exit), spill_vgprs, start, Operand::def);
        }
        Ok(())
    }

    /// `data` makes each register a read, to save it, or a def, to restore it.
    fn access_inactive_lanes(&mut self, place: Place, vgprs: &[PhysReg], start: u64, data: fn(PhysReg) -> Operand) {
        let (wave, saved_exec) = (self.subtarget.wave, self.subtarget.temporary_mask());
        self.emit(place, wave.xor_saveexec, &[Operand::def(saved_exec), Imm(-1)]);
        for (&vgpr, offset) in vgprs.iter().zip((start as i64..).step_by(4)) {
            let access = scratch_access(data(vgpr), Operand::read(STACK_POINTER), offset, self.origin_at(place));
            self.func.insert(place, access);
        }
        self.emit(place, wave.mov, &[Operand::def(wave.exec), Operand::read(saved_exec)]);
    }

    /// Replaces the slot in an access or an `S_ADD_I32`, where an offset follows it. A kernel has no `base`.
    fn eliminate_frame_index(&mut self, id: InstId, slot: FrameIndex, base: Option<PhysReg>) {
        let old = self.func[id].clone();
        let offset = i64::from((self.func.frame.objects[slot].offset + old.operands[2].imm().unwrap_or(0)) as i32);
        let offset_fits = (0..=*self.subtarget.global_offsets().end()).contains(&offset);
        let without_base =
            MemoryOp::of(old.opcode).and_then(|op| MemoryOp { addressing: Addressing::Offset, ..op }.opcode());
        let (place, temp) = (Place::Before(id), Operand::def(self.subtarget.temporary_sgpr()));
        let (opcode, address): (_, &[Operand]) = match (base, without_base) {
            (None, _) if old.opcode == S_ADD_I32 => (S_MOV_B32, &[Imm(offset)]),
            (None, Some(opcode)) if offset_fits && self.subtarget.has_opcode(opcode) => (opcode, &[Imm(offset)]),
            (None, _) => {
                self.emit(place, S_MOV_B32, &[temp, Imm(offset)]);
                (old.opcode, &[temp.as_read(), Imm(0)])
            }
            (Some(base), _) if offset_fits || old.opcode == S_ADD_I32 => {
                (old.opcode, &[Operand::read(base), Imm(offset)])
            }
            (Some(base), _) => {
                // `scc` may be live here. It is added as the lowest bit of an even sum, and taken from there again.
                self.emit(place, S_ADDC_U32, &[temp, Operand::read(base), Imm(offset & !1)]);
                self.emit(place, S_BITCMP1_B32, &[temp.as_read(), Imm(0)]);
                self.emit(place, S_BITSET0_B32, &[temp, Imm(0), temp.as_read()]);
                (old.opcode, &[temp.as_read(), Imm(offset & 1)])
            }
        };
        let operands: Operands = [&old.operands[..1], address, &old.explicit()[3..]].concat().into();
        self.func[id] = Inst { accesses: old.accesses, ..make(opcode, &operands, old.origin) };
    }
}
