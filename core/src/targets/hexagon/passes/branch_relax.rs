//! Gives a constant extender to each branch or loop set-up whose target is out of reach. Needs the final packets.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::packetize::split_new_value_jump;
use crate::codegen::MirPassCx;
use crate::codegen::inline_asm;
use crate::diagnostics::Remark;
use crate::mir::{Block, Function, InstFlags, InstId};
use crate::report::Stats;
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::instructions::{Bundle, instr_of};
use crate::targets::hexagon::isa::{self, Core, Immediate, op};
use crate::targets::hexagon::packet::{InstrMask, Packet};

/// A statement of inline assembly may have an extender, and pad a loop end.
const INLINE_STATEMENT_WORDS: u64 = 3;
/// Beyond the reach of every branch without an extender.
const FAR_WORDS: u64 = 1 << 22;

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = HexagonSubtarget::of(cx);
    let core = subtarget.core;
    let mut sizes: Vec<BlockSize> = func.layout.iter().map(|&block| BlockSize::of(func, block, core)).collect();
    let mut starts = vec![0; func.blocks.len()];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        let mut offset = 0;
        for (block, size) in func.layout.iter().zip(&sizes) {
            starts[block.index()] = offset;
            offset += 4 * i64::from(size.stats.words);
        }
        for (position, size) in sizes.iter_mut().enumerate() {
            let block = func.layout[position];
            let distance = |branch: &Branch| starts[branch.target.index()] - starts[block.index()] - branch.offset;
            let mut is_stale = false;
            for branch in size.branches.iter().filter(|branch| !branch.reach.fits(distance(branch))) {
                func[branch.id].flags |= InstFlags::FAR;
                let message = || {
                    format!("the target is {} bytes away, so this takes a constant extender", distance(branch).abs())
                };
                cx.log.remark(|| Remark::done(func[branch.id].origin, message()));
                split_if_overfull(func, branch.id, subtarget);
                is_stale = true;
            }
            if is_stale {
                (*size, has_grown) = (BlockSize::of(func, block, core), true);
            }
        }
    }
    let mut total = Stats::default();
    for size in &sizes {
        total += size.stats;
    }
    func.final_size = Some(total);
}

/// The size of a block, and its branches that have no extender yet.
pub(crate) struct BlockSize {
    pub stats: Stats,
    branches: SmallVec<[Branch; 2]>,
}

struct Branch {
    id: InstId,
    /// Of its packet, from the start of the block.
    offset: i64,
    target: Block,
    reach: &'static Immediate,
}

impl BlockSize {
    pub fn of(func: &Function, block: Block, core: Core) -> BlockSize {
        let mut size = BlockSize { stats: Stats::default(), branches: SmallVec::new() };
        for bundle in Bundle::all(func, block) {
            let (words, compounds) = match (bundle.inline_asm(func), &bundle.ids[..]) {
                (Some(asm), _) => (inline_asm::statements(func, asm).map(statement_words).sum(), InstrMask(0)),
                (_, &[only]) if !bundle.flags.ends_loop() => {
                    (1 + u32::from(instr_of(&func[only]).extended), InstrMask(0))
                }
                _ => {
                    let (words, compounds) = Packet::new(&bundle.instrs(func), bundle.flags, core).size();
                    (words.into(), compounds)
                }
            };
            for (nth, &id) in bundle.ids.iter().enumerate() {
                let Some(target) = func[id].target() else { continue };
                if func[id].flags.contains(InstFlags::FAR) {
                    continue;
                }
                let is_compound = compounds.contains(nth as u8);
                let reach =
                    isa::info(if is_compound { op::J4_cmpeq_tp0_jump_nt } else { func[id].opcode }).extendable();
                let offset = 4 * i64::from(size.stats.words);
                size.branches.extend(reach.map(|reach| Branch { id, offset, target, reach }));
            }
            size.stats += Stats::new(bundle.ids.len() as u32, words, 1);
        }
        size
    }
}

/// Splits the packet of an instruction that has grown, if it no longer fits. The order within a packet is an order in
/// which its instructions can run one by one, so a packet can be cut anywhere once its `.new` operands are made old.
fn split_if_overfull(func: &mut Function, id: InstId, subtarget: &HexagonSubtarget) {
    let mut packet = std::iter::successors(Some(id), |&id| func.previous(id));
    let first = packet.find(|&id| !func[id].is_bundled()).unwrap_or(id);
    if Bundle::at(func, first).0.lay_out(func, subtarget.core).is_ok_and(|layout| subtarget.accepts(&layout)) {
        return;
    }
    let mut cursor = Some(id);
    while let Some(member) = cursor {
        cursor = func.next(member).filter(|&next| func[next].is_bundled());
        split_new_value_jump(func, member);
        let opcode = isa::old_value_store(func[member].opcode).unwrap_or(func[member].opcode);
        func[member].opcode = isa::dot_old(opcode).unwrap_or(opcode);
        func[member].flags -= InstFlags::BUNDLED;
    }
}

fn statement_words(statement: &str) -> u32 {
    (inline_asm::statement_size(statement) / 4).clamp(INLINE_STATEMENT_WORDS, FAR_WORDS) as u32
}
