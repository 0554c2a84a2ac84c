//! `si-shrink-instructions`: uses the 32-bit encoding of a vector instruction where it can. That takes no modifiers,
//! a VGPR as its second source, and `vcc` as any lane mask. It also joins the moves of the two halves of a pair.
//! Needs physical registers.

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Function, Inst, Operand, Operands, Walk};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::instructions::source_modifier::{OP_SEL_0, OP_SEL_1};
use crate::targets::amdgpu::isa::op::{V_FMA_F32_e64, V_FMAC_F32_e64, V_MOV_B32_e32, V_MOV_B64_e32, V_PK_MOV_B32};
use crate::targets::amdgpu::isa::{self, Encoding, ISA, OperandName, Traits, class};
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number, is_lane_mask};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

use Operand::Imm;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let (subtarget, mut count) = (AmdgpuSubtarget::of(cx), 0);
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        if let Some(short) = shrunk(&func[id], subtarget) {
            func[id] = short;
            count += 1;
        } else if let Some(before) = func.previous(id)
            && let Some(wide) = move_of_pair(&func[before], &func[id], subtarget)
        {
            func[id] = wide;
            func.remove(before);
        }
    }
    if count > 0 {
        let message = || format!("{} got the 32-bit encoding", counted(count, "vector instruction"));
        cx.log.remark(|| Remark::done(func.origin, message()).routine());
    }
}

/// CDNA moves an aligned pair of VGPRs, or clears it, in one instruction.
fn move_of_pair(first: &Inst, second: &Inst, subtarget: &AmdgpuSubtarget) -> Option<Inst> {
    if subtarget.is_rdna() || [first.opcode, second.opcode] != [V_MOV_B32_e32; 2] {
        return None;
    }
    let [low, high] =
        if first.operands[0].phys() < second.operands[0].phys() { [first, second] } else { [second, first] };
    let pair = |position: usize| {
        let halves = [low.operands[position].phys()?, high.operands[position].phys()?];
        let (RegFile::Vector, number) = hardware_number(halves[0])? else { return None };
        let pair = ISA.members(class::VReg_64_Align2)[number as usize / 2];
        dwords(pair).eq(halves).then_some(pair)
    };
    let (result, is_zero) = (Operand::def(pair(0)?), [low.operands[1], high.operands[1]] == [Imm(0); 2]);
    let source = if is_zero { Imm(0) } else { Operand::read(pair(1)?) };
    if subtarget.encoding() == Encoding::Gfx942 {
        return Some(make(V_MOV_B64_e32, &[result, source], first.origin));
    }
    let high_half = if is_zero { OP_SEL_1 } else { OP_SEL_0 | OP_SEL_1 };
    let mut operands = Operands::from_slice(&[result, Imm(OP_SEL_1), source, Imm(high_half), source]);
    operands.resize(ISA.operands(V_PK_MOV_B32).len(), Imm(0));
    Some(make(V_PK_MOV_B32, &operands, first.origin))
}

fn shrunk(inst: &Inst, subtarget: &AmdgpuSubtarget) -> Option<Inst> {
    if !Traits::of(inst.opcode).contains(Traits::VOP3) {
        return None;
    }
    let (mut results, mut sources) = (Operands::new(), Operands::new());
    for (position, (&operand, &name)) in inst.operands.iter().zip(isa::operand_names(inst.opcode)).enumerate() {
        match name {
            _ if is_lane_mask(inst.opcode, position) && operand.phys() != Some(subtarget.wave.vcc) => return None,
            _ if is_lane_mask(inst.opcode, position) => {}
            OperandName::Vdst => results.push(operand),
            OperandName::Src0 | OperandName::Src1 | OperandName::Src2 => sources.push(operand),
            _ if operand != Imm(0) => return None,
            _ => {}
        }
    }
    let accumulates = inst.opcode == V_FMA_F32_e64 && sources[2].phys() == results[0].phys();
    let mut opcode = if accumulates { V_FMAC_F32_e64 } else { inst.opcode };
    let is_vgpr = |operand: &Operand| operand.phys().is_some_and(|reg| RegFile::of_reg(reg) == RegFile::Vector);
    if sources.len() > 1 && !is_vgpr(&sources[1]) {
        opcode = isa::commuted(opcode)?;
        sources.swap(0, 1);
    }
    let short = isa::e32(opcode)?;
    results.extend(sources);
    // The classes also keep 16-bit operands out of the upper VGPRs, which the short encoding cannot name.
    let fits = results.iter().zip(ISA.operands(short)).all(|(operand, description)| {
        match (operand.phys(), description.class) {
            (Some(reg), Some(class)) => ISA.contains(class, reg),
            _ => true,
        }
    });
    let has_vgpr_second = isa::operand_index(short, OperandName::Src1).is_none_or(|second| is_vgpr(&results[second]));
    if fits && has_vgpr_second && subtarget.has_opcode(short) {
        Some(subtarget.wave.make(short, &results, inst.origin))
    } else {
        None
    }
}
