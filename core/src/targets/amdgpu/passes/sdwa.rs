//! `si-peephole-sdwa`: on CDNA, lets an instruction select a byte or a half of a source itself, in the place of a shift
//! or a mask. Needs SSA form.

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{DefUse, Function, Inst, InstId, Operand, Operands, Walk};
use crate::targets::amdgpu::instructions::source_modifier::SEXT;
use crate::targets::amdgpu::instructions::{make, operand_dwords, sdwa};
use crate::targets::amdgpu::isa::{self, OperandName, op};
use crate::targets::amdgpu::passes::sources::{BinaryOp, def_in_block};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

use Operand::Imm;

/// A byte or a half of a register, extended.
#[derive(Clone, Copy)]
struct Part {
    whole: Operand,
    select: i64,
    is_signed: bool,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = AmdgpuSubtarget::of(cx);
    if subtarget.is_rdna() || !func.all_insts().any(|id| part_of(&func[id]).is_some()) {
        return;
    }
    let (def_use, mut walk) = (DefUse::new(func), Walk::all());
    while let Some(id) = walk.next(func) {
        let Some((folded, extracts)) = fold(func, &def_use, subtarget, id) else { continue };
        func[id] = folded;
        for extract in extracts {
            func.remove(extract);
        }
        cx.log
            .remark(|| Remark::done(func[id].origin, "this instruction selects a part of its source itself").routine());
    }
}

fn part_of(inst: &Inst) -> Option<Part> {
    let (whole, first, width) = match (inst.opcode, inst.operands.get(1..)?) {
        (op::V_LSHRREV_B32_e64 | op::V_ASHRREV_I32_e64, &[Imm(count), whole, ..]) => (whole, count, 32 - count),
        (op::V_BFE_U32_e64 | op::V_BFE_I32_e64, &[whole, Imm(first), Imm(width), ..]) => (whole, first, width),
        (op::V_AND_B32_e32, &[Imm(mask @ (0xff | 0xffff)), whole, ..]) => (whole, 0, mask.count_ones().into()),
        _ => return None,
    };
    let select = match (first, width) {
        (0 | 8 | 16 | 24, 8) => first / 8,
        (0 | 16, 16) => sdwa::WORD_0 + first / 16,
        _ => return None,
    };
    whole.virt()?;
    Some(Part { whole, select, is_signed: matches!(inst.opcode, op::V_ASHRREV_I32_e64 | op::V_BFE_I32_e64) })
}

/// The instruction in the SDWA encoding, and those that it makes needless.
fn fold(func: &Function, def_use: &DefUse, subtarget: &AmdgpuSubtarget, id: InstId) -> Option<(Inst, Vec<InstId>)> {
    let mut user = BinaryOp::of(&func[id])?;
    // The modifiers of a float have no bit for extending a sign.
    let takes_floats = isa::operand_index(user.opcode, OperandName::Src0Modifiers).is_some();
    let (mut selects, mut extracts) = (vec![sdwa::DWORD, 0], Vec::new());
    for source in &mut user.sources {
        let found = def_in_block(func, def_use, id, source.operand).and_then(|def| Some((def, part_of(&func[def])?)));
        let is_usable = |(_, part): &(InstId, Part)| {
            !(part.is_signed && takes_floats) && RegFile::of(func, &part.whole) == Some(RegFile::Vector)
        };
        let Some((def, part)) = found.filter(is_usable) else {
            selects.push(sdwa::DWORD);
            continue;
        };
        source.operand = part.whole;
        source.modifiers |= if part.is_signed { SEXT } else { 0 };
        selects.push(part.select);
        extracts.push(def);
    }
    if extracts.is_empty() || user.sources.iter().any(|source| source.operand.imm().is_some()) {
        return None;
    }
    let opcode = isa::sdwa(user.opcode).filter(|&opcode| subtarget.has_opcode(opcode))?;
    // The last operands say that the result is a whole dword, and then what each source is.
    let (names, mut selects) = (isa::operand_names(opcode), selects.into_iter());
    let operand = |(position, &name): (usize, &OperandName)| match name {
        _ if operand_dwords(opcode, position).is_some_and(|dwords| dwords > 1) => None,
        OperandName::Other => selects.next().map(Imm),
        _ => user.operand(name),
    };
    let operands: Operands = names.iter().enumerate().map(operand).collect::<Option<_>>()?;
    selects.next().is_none().then(|| (make(opcode, &operands, func[id].origin), extracts))
}
