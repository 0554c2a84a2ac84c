//! `post-RA-hazard-rec`: waits where the hardware would let an instruction see a register too early. Needs physical
//! registers and the final order of the instructions.

mod cdna;
mod rdna;

use std::hash::Hash;

use rustc_hash::FxHashSet;

use crate::codegen::MirPassCx;
use crate::graph::Cfg;
use crate::mir::{Function, Inst, InstId, PhysReg};
use crate::targets::amdgpu::isa::ISA;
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
