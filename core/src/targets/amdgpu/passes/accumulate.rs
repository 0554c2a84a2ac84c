//! `amdgpu-accumulate-in-place`: lets a multiply-add write its result over its addend, if nothing else computes with
//! that. A sum of matrices then stays in one tuple, and a chain of `v_fma_f32` can become `v_fmac_f32`, which is
//! shorter and can be dual-issued. Needs code without phis.

use cranelift_entity::SecondaryMap;

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Block, Function, Inst, InstId, Operand, Place, RegFlags, VReg};
use crate::targets::amdgpu::isa::op::V_FMA_F32_e64;
use crate::targets::amdgpu::isa::{self, ISA, OperandName};
use crate::targets::amdgpu::matrix::Family;

#[derive(Clone, Copy, Default)]
struct Uses {
    /// The reads other than copies of the whole register, which stand for phis.
    reads: u32,
    is_copied: bool,
    /// The last block that writes it, and whether it does so with a multiply-add.
    def: Option<(Block, bool)>,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let sums: Vec<InstId> = func.all_insts().filter(|&id| addend_of(&func[id]).is_some()).collect();
    if sums.is_empty() {
        return;
    }
    let (analyses, uses) = (func.analyses(), count_uses(func));
    for id in sums {
        let (Some((position, addend)), Some(block)) = (addend_of(&func[id]), func.block_of(id)) else { continue };
        let Uses { reads: 1, is_copied, def: Some((def_block, is_sum)) } = uses[addend] else { continue };
        let is_invariant =
            analyses.loops.innermost(block).is_some_and(|around| !analyses.loops.contains(around, def_block));
        // Any other float may be a part of a tuple, from which it would have to be copied.
        let is_matrix = Family::of(func[id].opcode).is_some();
        if is_invariant || !(is_matrix || (is_sum && !is_copied && def_block == block)) {
            continue;
        }
        let (mut result, origin) = (func[id].operands[0], func[id].origin);
        let opcode = isa::in_place(func[id].opcode).unwrap_or(func[id].opcode);
        if let Some(def) = result.as_reg_mut() {
            func.insert(Place::Before(id), Inst::copy(Operand::def(def.reg), Operand::read(addend), origin));
            def.flags.set(RegFlags::EARLY_CLOBBER, ISA.operands(opcode)[0].early_clobber);
        }
        let inst = &mut func[id];
        (inst.opcode, inst.operands[0], inst.operands[position]) = (opcode, result, result.as_read());
        cx.log.remark(|| Remark::done(origin, "this product is added in place").routine());
    }
}

/// The position and the register of the addend of an instruction that could work in place.
fn addend_of(inst: &Inst) -> Option<(usize, VReg)> {
    let has_no_modifiers = || {
        let mut operands = inst.operands.iter().zip(isa::operand_names(inst.opcode));
        let is_source =
            |name| matches!(name, OperandName::Vdst | OperandName::Src0 | OperandName::Src1 | OperandName::Src2);
        operands.all(|(&operand, &name)| is_source(name) || operand == Operand::Imm(0))
    };
    let is_plain_fma = inst.opcode == V_FMA_F32_e64 && has_no_modifiers();
    if !is_plain_fma && (Family::of(inst.opcode).is_none() || inst.has_ties(&ISA)) {
        return None;
    }
    let position = isa::operand_index(inst.opcode, OperandName::Src2)?;
    Some((position, inst.operands[position].whole_virt()?))
}

fn count_uses(func: &Function) -> SecondaryMap<VReg, Uses> {
    let mut uses = SecondaryMap::<VReg, Uses>::new();
    for &block in func.cfg().reverse_postorder() {
        for inst in func.insts(block).map(|id| &func[id]) {
            let is_whole_copy = inst.is_copy() && inst.operands[1].whole_virt().is_some();
            for reg in inst.reads().filter_map(|read| read.reg.virt()) {
                uses[reg].reads += u32::from(!is_whole_copy);
                uses[reg].is_copied |= is_whole_copy;
            }
            for reg in inst.defs().filter_map(|def| def.reg.virt()) {
                uses[reg].def = Some((block, inst.opcode == V_FMA_F32_e64));
            }
        }
    }
    uses
}
