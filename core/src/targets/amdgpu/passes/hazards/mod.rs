//! `post-RA-hazard-rec`: waits where the hardware would let an instruction see a register too early. Needs physical
//! registers and the final order of the instructions.

mod cdna;
mod mfma;
mod rdna;

use std::hash::Hash;

use rustc_hash::FxHashSet;

use crate::codegen::MirPassCx;
use crate::graph::Cfg;
use crate::mir::{self, Function, Inst, InstId, PhysReg};
use crate::targets::amdgpu::isa::{self, ISA, OperandName, Unit, op};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = AmdgpuSubtarget::of(cx);
    if subtarget.is_rdna() { rdna::run(func, subtarget) } else { cdna::run(func, subtarget) }
}

/// Goes back from an instruction along every path. `step` gets each earlier instruction with the state of its path,
/// and returns the state to go on with, or None to stop there. There must be only a few states.
fn walk_back<S: Copy + Eq + Hash>(
    func: &Function,
    cfg: &Cfg,
    from: InstId,
    start: S,
    step: &mut dyn FnMut(&Inst, S) -> Option<S>,
) {
    let block = func.block_of(from).expect("the instruction is in the function");
    let (mut paths, mut seen) = (vec![(block, func.previous(from), start)], FxHashSet::default());
    while let Some((block, last, state)) = paths.pop() {
        let mut insts = std::iter::successors(last, |&id| func.previous(id));
        let Some(state) = insts.try_fold(state, |state, id| step(&func[id], state)) else { continue };
        for &predecessor in cfg.predecessors(block) {
            if seen.insert((predecessor, state)) {
                paths.push((predecessor, func.last(predecessor), state));
            }
        }
    }
}

fn written(inst: &Inst) -> impl Iterator<Item = PhysReg> {
    inst.defs().filter_map(|def| def.reg.phys())
}

fn read(inst: &Inst) -> impl Iterator<Item = PhysReg> {
    inst.reads().filter_map(|read| read.reg.phys())
}

fn writes(inst: &Inst, reg: PhysReg) -> bool {
    written(inst).any(|def| ISA.overlap(def, reg))
}

/// Inline assembly that has vector registers as operands counts as a vector instruction.
fn is_valu(inst: &Inst) -> bool {
    let has_vector_operand = || read(inst).chain(written(inst)).any(|reg| RegFile::of_reg(reg) != RegFile::Scalar);
    Unit::of(inst.opcode) == Unit::Vector || (inst.opcode == mir::op::INLINEASM && has_vector_operand())
}

fn is_vmem(inst: &Inst) -> bool {
    Unit::of(inst.opcode).is_vector_memory()
        || matches!(inst.opcode, op::BUFFER_WBL2 | op::BUFFER_INV | op::BUFFER_INVL2 | op::BUFFER_WBINVL1_VOL)
}

fn operand(inst: &Inst, name: OperandName) -> Option<PhysReg> {
    inst.operands[isa::operand_index(inst.opcode, name)?].phys()
}
