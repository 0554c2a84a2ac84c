//! Finds the accesses that a programmer would expect to be merged and that were not, and what blocked each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::Access;
use super::address::{LinearSum, LinearSums};
use super::{Blocker, Merger};
use crate::mir::{Block, InstId, MemFlags, MemObject};
use crate::targets::amdgpu::isa::MemoryKind;

/// Accesses that follow each other in memory, each kept from the next for the same reason.
pub(super) struct Miss {
    pub accesses: Vec<InstId>,
    pub blocker: Blocker,
}

impl Merger<'_, '_> {
    /// Adds to the last miss if it goes on from there, so that a whole row of accesses gets one remark.
    fn add_miss(&mut self, first: InstId, second: InstId, blocker: Blocker) {
        if let Some(last) = self.misses.last_mut()
            && last.accesses.last() == Some(&first)
            && (last.blocker == blocker
                || matches!((last.blocker, blocker), (Blocker::Ordered(_), Blocker::Ordered(_))))
        {
            last.accesses.push(second);
        } else {
            self.misses.push(Miss { accesses: vec![first, second], blocker });
        }
    }

    /// Among the accesses of a block that have one base.
    pub(super) fn find_misses_in(&mut self, block: Block) {
        for group in self.groups(block, false) {
            for pair in group.windows(2) {
                if let Some(blocker) = self.blocker_between(pair[0], pair[1]) {
                    self.add_miss(pair[0], pair[1], blocker);
                }
            }
        }
    }

    /// For neighbours in a group, of which `first` has the lower offset. None if nobody would expect them to merge.
    fn blocker_between(&self, first: InstId, second: InstId) -> Option<Blocker> {
        let (low, high) = (&self.accesses[&first], &self.accesses[&second]);
        let (kind, are_unmerged) = (low.op.kind, low.is_unmerged && high.is_unmerged);
        let gap = if kind == MemoryKind::Image { 0 } else { high.offset - low.end() };
        if gap < 0 || (!are_unmerged && (gap > 0 || kind == MemoryKind::Lds)) {
            return None;
        }
        // A two-address instruction bridges a gap in LDS.
        if gap > 0 && (kind != MemoryKind::Lds || low.bytes() < 4 || high.bytes() < 4) {
            return Some(Blocker::Gap(gap));
        }
        if let Some(blocker) = self.own_blocker(first).or_else(|| self.own_blocker(second)) {
            return Some(blocker);
        }
        match kind {
            MemoryKind::Lds => self.plan_pair(first, second).err(),
            _ if kind != MemoryKind::Image && self.wide_opcode(&[first, second]).is_none() => {
                Some(Blocker::Width(low.op.dwords() + high.op.dwords()))
            }
            _ => self.mismatch(first, second).or_else(|| self.find_insertion_point(&[first, second]).err()),
        }
    }

    /// Among the accesses of the whole function that have different bases or lie in different blocks.
    pub(super) fn find_misses_across_bases(&mut self) {
        let ids: Vec<InstId> = self.func.all_insts().filter(|id| self.accesses.contains_key(id)).collect();
        let mut related = FxHashSet::default();
        for group in self.groups_by_address(&ids) {
            related.extend(group.iter().map(|&(id, _)| id));
            for (index, (first, low)) in group.iter().enumerate() {
                let end = low.constant.wrapping_add(self.accesses[first].bytes() as u32);
                let next = index + group[index..].partition_point(|(_, sum)| (sum.constant as i32) < end as i32);
                if let Some((second, high)) = group.get(next)
                    && high.constant == end
                    && let Some(blocker) = self.blocker_across_bases([*first, *second], [low, high])
                {
                    self.add_miss(*first, *second, blocker);
                }
            }
        }
        for pair in ids.windows(2) {
            if !pair.iter().any(|id| related.contains(id)) && self.look_adjacent(pair[0], pair[1]) {
                self.add_miss(pair[0], pair[1], Blocker::UnrelatedBases);
            }
        }
    }

    /// The accesses whose addresses differ only by constants, each group in the order of those.
    fn groups_by_address(&self, ids: &[InstId]) -> Vec<Vec<(InstId, LinearSum)>> {
        let (sums, mut groups, mut numbers) = (LinearSums::new(self.func), Vec::new(), FxHashMap::default());
        for &id in ids {
            let Access { op, key, offset, .. } = &self.accesses[&id];
            let operands = &key.base.operands;
            if op.kind == MemoryKind::Image || operands.iter().any(|it| it.as_reg().is_none() && it.imm().is_none()) {
                continue;
            }
            let offset = LinearSum { constant: *offset as u32, ..LinearSum::default() };
            let address = operands.iter().fold(offset, |address, operand| address.plus(&sums.of(operand)));
            let number = *numbers.entry((op.kind, key.is_store, address.terms.clone())).or_insert(groups.len());
            if number == groups.len() {
                groups.push(Vec::new());
            }
            groups[number].push((id, address));
        }
        groups.retain(|group| group.len() > 1);
        for group in &mut groups {
            group.sort_by_key(|(_, address)| address.constant as i32);
        }
        groups
    }

    /// For two adjacent accesses. None if they have been judged already, or could not be one in any case.
    fn blocker_across_bases(&self, ids: [InstId; 2], addresses: [&LinearSum; 2]) -> Option<Blocker> {
        let [low, high] = ids.map(|id| &self.accesses[&id]);
        let max_bytes = if low.op.kind.is_scalar() { 64 } else { 16 };
        // LLVM loads each of a kernel's arguments in the block that needs it.
        let is_kernel_argument = self.func.access(ids[0]).is_some_and(|mem| {
            mem.flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE) && mem.object == MemObject::Unknown
        });
        if low.bytes() + high.bytes() > max_bytes || (is_kernel_argument && low.key == high.key) {
            None
        } else if self.func.block_of(ids[0]) != self.func.block_of(ids[1]) {
            Some(Blocker::DifferentBlocks)
        } else if low.key == high.key {
            None
        } else if let Some(blocker) = self.own_blocker(ids[0]).or_else(|| self.own_blocker(ids[1])) {
            Some(blocker)
        } else if addresses[0].wrapping_part != addresses[1].wrapping_part && low.op.kind != MemoryKind::Lds {
            Some(Blocker::IndexMayWrap)
        } else {
            Some(Blocker::SeparateBases)
        }
    }

    /// Whether two accesses that follow each other in a block have adjacent offsets, and may touch one object.
    fn look_adjacent(&self, first: InstId, second: InstId) -> bool {
        let (earlier, later) = (&self.accesses[&first], &self.accesses[&second]);
        let are_adjacent = match earlier.op.kind {
            MemoryKind::Image => earlier.offset & later.offset == 0,
            _ => earlier.end() == later.offset,
        };
        let objects = [first, second].map(|id| self.func.access(id).map_or(MemObject::Unknown, |mem| mem.object));
        are_adjacent
            && (earlier.op.kind, earlier.key.is_store) == (later.op.kind, later.key.is_store)
            && earlier.key != later.key
            && (objects[0] == objects[1] || objects.contains(&MemObject::Unknown))
            && self.func.block_of(first) == self.func.block_of(second)
    }
}
