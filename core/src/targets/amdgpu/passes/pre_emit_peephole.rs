//! `si-pre-emit-peephole`: tidies the code that `si-lower-control-flow` made. Needs the final order of the blocks.
//!
//! A branch around a few vector instructions costs more than running them for no lane. A mask that is replaced before
//! anything runs under it need not be set.

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Function, Inst, InstId};
use crate::targets::amdgpu::isa::op::{
    S_CBRANCH_EXECZ, S_ENDPGM, V_READFIRSTLANE_B32, V_READLANE_B32, V_WRITELANE_B32,
};
use crate::targets::amdgpu::isa::{ISA, Unit};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::{AmdgpuSubtarget, Wave};

/// The most instructions that are run for no lane to save a branch.
const MAX_SKIPPED: usize = 6;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let wave = AmdgpuSubtarget::of(cx).wave;
    for position in (0..func.layout.len()).rev() {
        let block = func.layout[position];
        let Some(last) = func.last(block) else { continue };
        if func[last].opcode == S_CBRANCH_EXECZ
            && let Some(target) = func[last].target()
            && let Some(count) = harmless_until(func, position + 1, target)
        {
            func.remove(last);
            func[block].successors.retain(|edge| edge.to != target || count == 0);
            let message =
                || format!("`s_cbranch_execz` removed: it skipped only {}", counted(count as u32, "instruction"));
            cx.log.remark(|| Remark::done(func[last].origin, message()).routine());
        }
        let next = code_from(func, position + 1).next();
        if let Some(restore) = func.last(block)
            && sets_exec(&func[restore], wave)
            && next.is_some_and(|next| sets_exec(&func[next], wave) || func[next].opcode == S_ENDPGM)
        {
            func.remove(restore);
            let message = "a write to `exec` removed: no instruction runs under that mask";
            cx.log.remark(|| Remark::done(func[restore].origin, message).routine());
        }
    }
}

fn sets_exec(inst: &Inst, wave: &Wave) -> bool {
    inst.opcode == wave.mov && inst.operands[0].phys() == Some(wave.exec)
}

fn code_from(func: &Function, position: usize) -> impl Iterator<Item = InstId> {
    func.layout[position..].iter().take(MAX_SKIPPED).flat_map(|&block| func.insts(block))
}

/// How many instructions stand between a position of the layout and `target`, if they are few and do nothing that
/// shows there when no lane runs.
fn harmless_until(func: &Function, position: usize, target: Block) -> Option<usize> {
    let blocks = func.layout[position..].iter().take(MAX_SKIPPED).position(|&block| block == target)?;
    let is_harmless = |&id: &InstId| {
        let is_needed = |written| func[target].live_in.iter().any(|&live| ISA.overlap(live, written));
        let mut scalar_results = func[id]
            .defs()
            .filter_map(|def| def.reg.phys())
            .filter(|&written| RegFile::of_reg(written) == RegFile::Scalar);
        Unit::of(func[id].opcode) == Unit::Vector
            && !matches!(func[id].opcode, V_READFIRSTLANE_B32 | V_READLANE_B32 | V_WRITELANE_B32)
            && !scalar_results.any(is_needed)
    };
    let skipped: Vec<InstId> =
        func.layout[position..][..blocks].iter().flat_map(|&block| func.insts(block)).take(MAX_SKIPPED + 1).collect();
    if skipped.len() <= MAX_SKIPPED && skipped.iter().all(is_harmless) { Some(skipped.len()) } else { None }
}
