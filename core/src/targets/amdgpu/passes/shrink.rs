//! `si-shrink-instructions`: uses the 32-bit encoding of a vector instruction where it can. That takes no modifiers,
//! a vector register as its second source, and `vcc_lo` as any mask. Needs physical registers.

use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Function, Inst, Opcode, Operand, Operands, Walk};
use crate::targets::amdgpu::instructions::{Unit, make, short_form};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, class, reg};
use crate::targets::amdgpu::registers::RegFile;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let (mut short_forms, mut count) = (FxHashMap::default(), 0);
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        let mut short_form = |opcode| *short_forms.entry(opcode).or_insert_with(|| short_form(opcode));
        if let Some(short) = shrunk(&func[id], &mut short_form) {
            func[id] = short;
            count += 1;
        }
    }
    if count > 0 {
        cx.log.remark(|| Remark::done(func.origin, format!("{} shortened to 32 bits", counted(count, "instruction"))));
    }
}

fn shrunk(inst: &Inst, short_form: &mut dyn FnMut(Opcode) -> Option<Opcode>) -> Option<Inst> {
    if Unit::of(inst.opcode) != Unit::Vector {
        return None;
    }
    let (mut results, mut sources) = (Operands::new(), Operands::new());
    for (position, (&operand, desc)) in inst.operands.iter().zip(ISA.operands(inst.opcode)).enumerate() {
        match desc.class {
            None if operand == Operand::Imm(0) => {}
            Some(class::SReg_32 | class::SReg_32_XM0_XEXEC) if operand.phys() == Some(reg::VCC_LO) => {}
            None | Some(class::SReg_32 | class::SReg_32_XM0_XEXEC) => return None,
            Some(_) if position == 0 => results.push(operand),
            Some(_) => sources.push(operand),
        }
    }
    let accumulates = inst.opcode == V_FMA_F32_e64 && sources[2].phys() == results[0].phys();
    let mut opcode = if accumulates { V_FMAC_F32_e64 } else { inst.opcode };
    let is_vgpr = |operand: &Operand| operand.phys().is_some_and(|reg| RegFile::of_reg(reg) == RegFile::Vector);
    if sources.get(1).is_some_and(|second| !is_vgpr(second)) {
        opcode = swapped(opcode).filter(|_| is_vgpr(&sources[0]))?;
        sources.swap(0, 1);
    }
    results.extend(sources);
    Some(make(short_form(opcode)?, &results, inst.origin))
}

/// The opcode that does the same with its first two sources exchanged.
fn swapped(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        isa::op::V_SUB_U32_e64 => Some(V_SUBREV_U32_e64),
        isa::op::V_SUB_F32_e64 => Some(V_SUBREV_F32_e64),
        isa::op::V_ADD_U32_e64
        | isa::op::V_MUL_U32_U24_e64
        | isa::op::V_MUL_I32_I24_e64
        | isa::op::V_AND_B32_e64
        | isa::op::V_OR_B32_e64
        | isa::op::V_XOR_B32_e64
        | isa::op::V_MIN_I32_e64
        | isa::op::V_MAX_I32_e64
        | isa::op::V_MIN_U32_e64
        | isa::op::V_MAX_U32_e64
        | isa::op::V_ADD_F32_e64
        | isa::op::V_MUL_F32_e64
        | isa::op::V_MIN_F32_e64
        | isa::op::V_MAX_F32_e64
        | isa::op::V_FMAC_F32_e64 => Some(opcode),
        _ => None,
    }
}
