//! `si-load-store-opt`: merges accesses to neighbouring memory into wider ones, and says why it left the others.
//!
//! Needs SSA form. Keeps the CFG, and the order of accesses that may alias. A merged access stands where one of its
//! members stood, so its address is ready there; the other members must be free to move to that place.

mod access;
mod address;
mod misses;
mod motion;
mod rebase;
mod remarks;
mod rewrite;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::access::{Access, Key};
use self::misses::Miss;
use self::motion::{MAX_MOVE_DISTANCE, MoveRange};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Block, DefUse, Function, InstId, VReg, clear_kill_flags_of, op};
use crate::targets::amdgpu::isa::{MemoryKind, Traits};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// How many accesses with the next offsets are tried as partners for one.
const MAX_CANDIDATES: usize = 8;
/// The most accesses that one can replace.
const MAX_MEMBERS: usize = 16;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = AmdgpuSubtarget::of(cx);
    if !subtarget.merges_accesses {
        return cx
            .log
            .remark(|| Remark::missed(func.origin, "no accesses were merged: the function has `-load-store-opt`"));
    }
    let mut merger = Merger {
        def_use: DefUse::new(func),
        positions: vec![0; func.inst_capacity()],
        accesses: FxHashMap::default(),
        pairs: FxHashMap::default(),
        lds_bases: FxHashMap::default(),
        moved_reads: FxHashSet::default(),
        misses: Vec::new(),
        aligns_tuples: subtarget.aligns_tuples() || (cx.is_pasted() && has_aligned_tuples(func)),
        subtarget,
        func,
        cx,
    };
    for position in 0..merger.func.layout.len() {
        merger.merge_block(merger.func.layout[position]);
    }
    merger.clear_stale_kills();
    if merger.cx.log.wants_remarks() {
        merger.report_misses();
    }
}

/// MIR that names no CPU, or one that is not known, shows by its register classes that it needs aligned tuples.
fn has_aligned_tuples(func: &Function) -> bool {
    let aligned_pair = RegFile::Vector.class(2, true);
    func.vregs.values().any(|vreg| vreg.class == Some(aligned_pair))
}

/// An instruction that shows the function to be of an instruction set that the pass does not know, and what it is.
pub(crate) fn unsupported_instruction(func: &Function) -> Option<(InstId, &'static str)> {
    for id in func.all_insts() {
        let image = access::image_op(func, id);
        if Traits::of(func[id].opcode).contains(Traits::GFX12) || image.is_some_and(|image| image.modifiers().is_none())
        {
            return Some((id, "an instruction of gfx12 or later"));
        } else if func[id].opcode == op::UNKNOWN && image.is_none() && !func[id].accesses.is_empty() {
            return Some((id, "a memory instruction that is not one of LLVM 22's selected AMDGPU opcodes"));
        }
    }
    None
}

/// Why two accesses stay apart. It names the instruction in the way, if there is one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Blocker {
    /// Volatile or atomic.
    Ordered(InstId),
    /// It has no memory operand, so it could be either.
    NoMemOperand(InstId),
    StatusWord(InstId),
    PackedData(InstId),
    Swizzled(InstId),
    Misaligned(InstId),
    PhysicalData(InstId),
    /// Not a format of as many 32-bit components as are accessed.
    NarrowFormat(InstId),
    /// An LDS store of AGPRs, which a two-address store does not take.
    Accumulator(InstId),
    CachePolicy,
    Format,
    Modifiers,
    /// It has only so many bytes.
    SubDword(i64),
    /// They only look adjacent: their offsets fit, but nothing relates their registers.
    UnrelatedBases,
    /// They are adjacent, but each has an address register of its own.
    SeparateBases,
    /// They are adjacent unless an addition to a 32-bit index wraps around.
    IndexMayWrap,
    DifferentBlocks,
    /// This many bytes lie between them.
    Gap(i64),
    /// No instruction moves this many dwords.
    Width(u32),
    Sizes,
    TooFar(i64),
    MayAlias(InstId),
    Barrier(InstId),
    /// It writes a register that the access reads, or reads the access's result.
    Dependence(InstId),
    Distant,
}

struct Merger<'a, 'b> {
    func: &'a mut Function,
    cx: &'a mut MirPassCx<'b>,
    subtarget: &'a AmdgpuSubtarget,
    aligns_tuples: bool,
    def_use: DefUse,
    /// Ascending within the block. New instructions share the position of the one that they replace.
    positions: Vec<u32>,
    /// What the plain loads and stores touch, in the blocks seen so far.
    accesses: FxHashMap<InstId, Access>,
    /// The two accesses of each two-address instruction that was made.
    pairs: FxHashMap<InstId, [Access; 2]>,
    /// The additions made so far to LDS addresses of the block, with what each adds.
    lds_bases: FxHashMap<Key, Vec<(i64, InstId)>>,
    /// The registers whose last read may have changed.
    moved_reads: FxHashSet<VReg>,
    /// Filled only if remarks are wanted.
    misses: Vec<Miss>,
}

type Members = SmallVec<[InstId; 4]>;

impl Merger<'_, '_> {
    fn merge_block(&mut self, block: Block) {
        self.pairs.clear();
        self.lds_bases.clear();
        self.number(block);
        self.rebase_global_addresses(block);
        let earlier = self.accesses.len();
        for id in self.func.insts(block) {
            if let Some(access) = self.describe(id) {
                self.accesses.insert(id, access);
            }
        }
        if self.accesses.len() < earlier + 2 {
            return;
        }
        let (mut lds_groups, mut has_wider_lds) = (Vec::new(), false);
        for group in self.mergeable_groups(block) {
            match self.accesses[&group[0]].op.kind {
                MemoryKind::Image => self.merge_channels(&group),
                MemoryKind::Lds => {
                    self.merge_runs(&group);
                    has_wider_lds |= group.iter().any(|id| !self.accesses.contains_key(id));
                    lds_groups.push(group);
                }
                _ => self.merge_runs(&group),
            }
        }
        if !lds_groups.is_empty() {
            self.number(block);
        }
        // A new `b64` is in no group yet, and can find a partner too.
        if has_wider_lds {
            lds_groups = self.mergeable_groups(block);
            lds_groups.retain(|group| self.accesses[&group[0]].op.kind == MemoryKind::Lds);
        }
        for group in &lds_groups {
            self.merge_pairs(group);
        }
        if self.cx.log.wants_remarks() {
            self.find_misses_in(block);
        }
    }

    fn number(&mut self, block: Block) {
        let mut position = 0;
        for id in self.func.insts(block) {
            position += u32::from(!self.func[id].is_debug());
            self.positions[id.as_u32() as usize] = position;
        }
    }

    fn position(&self, id: InstId) -> u32 {
        self.positions[id.as_u32() as usize]
    }

    /// The groups without the accesses that nothing can be merged with.
    fn mergeable_groups(&self, block: Block) -> Vec<Vec<InstId>> {
        let mut groups = self.groups(block, true);
        for group in &mut groups {
            group.retain(|&id| self.own_blocker(id).is_none());
        }
        groups.retain(|group| group.len() > 1);
        groups
    }

    /// The accesses of one kind and base, by offset. `split_at_barriers` also separates those that a barrier keeps apart.
    fn groups(&self, block: Block, split_at_barriers: bool) -> Vec<Vec<InstId>> {
        let (mut groups, mut numbers) = (Vec::<Vec<InstId>>::new(), FxHashMap::default());
        let mut barriers = 0;
        for id in self.func.insts(block) {
            barriers += u32::from(split_at_barriers && self.orders_memory(id));
            let Some(access) = self.accesses.get(&id) else { continue };
            let region = if self.is_invariant(id) { 0 } else { barriers };
            let number = *numbers.entry((&access.key, region)).or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(id);
        }
        groups.retain(|group| group.len() > 1);
        for group in &mut groups {
            group.sort_by_key(|id| self.accesses[id].offset);
        }
        groups
    }

    /// Chains accesses that follow each other in memory, and cuts each chain into as few pieces as can be.
    fn merge_runs(&mut self, group: &[InstId]) {
        let offsets: Vec<i64> = group.iter().map(|id| self.accesses[id].offset).collect();
        let mut is_chained = vec![false; group.len()];
        for start in 0..group.len() {
            let mut chain = Vec::new();
            let mut next = if is_chained[start] { None } else { Some(start) };
            while let Some(index) = next {
                is_chained[index] = true;
                let last = group[index];
                chain.push(last);
                let end = self.accesses[&last].end();
                let following = offsets.partition_point(|&offset| offset < end)..group.len();
                next = following
                    .take_while(|&other| offsets[other] == end)
                    .take(4 * MAX_CANDIDATES)
                    .filter(|&other| !is_chained[other] && self.mismatch(last, group[other]).is_none())
                    .min_by_key(|&other| self.position(last).abs_diff(self.position(group[other])));
            }
            if chain.len() > 1 {
                self.merge_chain(&chain);
            }
        }
    }

    fn merge_chain(&mut self, chain: &[InstId]) {
        let max_members = if self.accesses[&chain[0]].op.kind.is_scalar() { MAX_MEMBERS } else { 4 };
        let around = |index: usize| &chain[index.saturating_sub(max_members - 1)..chain.len().min(index + max_members)];
        let ranges: Vec<MoveRange> =
            (0..chain.len()).map(|index| self.move_range(chain[index], around(index))).collect();
        // For the chain from each index on: how many pieces it makes at best, and the first one's end and place.
        let mut best = vec![(0, chain.len(), chain[0]); chain.len() + 1];
        for start in (0..chain.len()).rev() {
            best[start] = (best[start + 1].0 + 1, start + 1, chain[start]);
            for end in start + 2..=chain.len().min(start + max_members) {
                if best[end].0 < best[start].0
                    && self.wide_opcode(&chain[start..end]).is_some()
                    && let Some(place) = self.insertion_point(&chain[start..end], &ranges[start..end])
                {
                    best[start] = (best[end].0 + 1, end, place);
                }
            }
        }
        let mut start = 0;
        while start < chain.len() {
            let (_, end, place) = best[start];
            if end - start > 1 {
                self.merge_adjacent(&chain[start..end], place);
            }
            start = end;
        }
    }

    /// Gives each LDS access the nearest partner that a two-address instruction can reach.
    fn merge_pairs(&mut self, group: &[InstId]) {
        for (index, &first) in group.iter().enumerate() {
            let is_left = |id: &InstId| self.accesses.get(id).is_some_and(|access| access.op.dwords() <= 2);
            if !is_left(&first) {
                continue;
            }
            let candidates =
                group[index + 1..].iter().take(4 * MAX_CANDIDATES).copied().filter(is_left).take(MAX_CANDIDATES);
            let plan = |second| Some((second, self.plan_pair(first, second).ok()?));
            if let Some((second, place)) = candidates.filter_map(plan).next() {
                self.merge_pair(first, second, place);
            }
        }
    }

    fn plan_pair(&self, first: InstId, second: InstId) -> Result<InstId, Blocker> {
        let (low, high) = (&self.accesses[&first], &self.accesses[&second]);
        if let Some(blocker) = self.mismatch(first, second) {
            return Err(blocker);
        } else if low.op.dwords() != high.op.dwords() || low.op.dwords() > 2 {
            return Err(Blocker::Sizes);
        } else if low.op.is_store()
            && let Some(id) = [first, second].into_iter().find(|&id| self.data_file(id) == RegFile::Accumulator)
        {
            return Err(Blocker::Accumulator(id));
        } else if low.offset == high.offset || low.pair_offsets(high, low.offset).is_none() {
            return Err(Blocker::TooFar(high.offset - low.offset));
        } else if self.position(first).abs_diff(self.position(second)) as usize > 2 * MAX_MOVE_DISTANCE {
            // Even if every second instruction between them has been merged away, it is not worth a walk.
            return Err(Blocker::Distant);
        }
        self.find_insertion_point(&[first, second])
    }

    /// Loads of one texel become one load of all their channels.
    fn merge_channels(&mut self, group: &[InstId]) {
        let mut left = group.to_vec();
        left.sort_by_key(|&id| -i64::from(self.position(id)));
        while let Some(first) = left.pop() {
            let (mut members, mut place) = (Members::from_slice(&[first]), first);
            for index in (left.len().saturating_sub(MAX_CANDIDATES)..left.len()).rev() {
                members.push(left[index]);
                if self.mismatch(first, left[index]).is_none()
                    && let Ok(found) = self.find_insertion_point(&members)
                {
                    place = found;
                    left.remove(index);
                } else {
                    members.pop();
                }
            }
            if members.len() > 1 {
                self.merge_image_loads(&members, place);
            }
        }
    }

    fn clear_stale_kills(&mut self) {
        if !self.moved_reads.is_empty() {
            clear_kill_flags_of(self.func, &|reg| self.moved_reads.contains(&reg));
        }
    }
}
