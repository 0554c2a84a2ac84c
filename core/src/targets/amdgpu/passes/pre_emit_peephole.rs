//! `si-pre-emit-peephole`: tidies the code that `si-lower-control-flow` made. Needs the final order of the blocks.
//!
//! A branch around a few vector instructions costs more than running them for no lane. A mask that is replaced before
//! anything runs under it need not be set.

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Function, Inst, InstId};
use crate::targets::amdgpu::instructions::Unit;
use crate::targets::amdgpu::isa::op::{
    S_CBRANCH_EXECZ, S_ENDPGM, S_MOV_B32, V_READFIRSTLANE_B32, V_READLANE_B32, V_WRITELANE_B32,
};
use crate::targets::amdgpu::isa::{ISA, reg};
use crate::targets::amdgpu::registers::RegFile;

/// The most instructions that are run for no lane to save a branch.
const MAX_SKIPPED: usize = 6;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    for position in (0..func.layout.len()).rev() {
        let block = func.layout[position];
        let Some(last) = func.last(block) else { continue };
        if let Some(target) = func[last].target().filter(|_| func[last].opcode == S_CBRANCH_EXECZ)
            && let Some(count) = harmless_until(func, position + 1, target)
        {
            func.remove(last);
            func[block].successors.retain(|edge| edge.to != target || count == 0);
            let message = || format!("no branch is needed around {}", counted(count as u32, "masked instruction"));
            cx.log.remark(|| Remark::done(func[last].origin, message()));
        }
        if let Some(restore) = func.last(block).filter(|&id| sets_mask(&func[id]))
            && code_from(func, position + 1)
                .next()
                .is_some_and(|next| sets_mask(&func[next]) || func[next].opcode == S_ENDPGM)
        {
            func.remove(restore);
            cx.log.remark(|| Remark::done(func[restore].origin, "nothing runs under this mask, so it is not set"));
        }
    }
}

fn sets_mask(inst: &Inst) -> bool {
    inst.opcode == S_MOV_B32 && inst.operands[0].phys() == Some(reg::EXEC_LO)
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
    (skipped.len() <= MAX_SKIPPED && skipped.iter().all(is_harmless)).then_some(skipped.len())
}
