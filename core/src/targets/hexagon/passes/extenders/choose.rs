//! Picks the bases greedily: each time the one that saves most words, among the extenders that are left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::uses::{ExtenderUse, Rewrite, Root, Term};
use crate::targets::hexagon::isa::{self, op};

/// The most different values that are weighed against each other, which keeps the work linear.
const MAX_VALUES: usize = 48;
/// No instruction makes up for a greater distance.
const MAX_DISTANCE: u32 = 1 << 15;
/// Doubleword accesses reach only multiples of this.
const MAX_STEP: i32 = 8;

/// The instructions that share one base.
pub(super) struct Group {
    pub root: Root,
    pub value: i32,
    /// One for each instruction, in the order of the uses.
    pub rewrites: Vec<Rewrite>,
    /// In words.
    pub saving: i32,
}

pub(super) struct Bases {
    pub groups: Vec<Group>,
    /// Groups that would have saved nothing.
    pub missed: Vec<Group>,
}

/// A value for a base, and the rewrites that may be in its range.
struct Candidate {
    value: i32,
    rewrites: Range<usize>,
}

pub(super) fn choose(uses: &[ExtenderUse], rewrites: &[Rewrite], wants_missed: bool) -> Bases {
    let rewrites = sorted(rewrites);
    let candidates = candidates(&rewrites);
    let mut selector = BaseSelector { rewrites: &rewrites, is_taken: vec![false; uses.len()] };
    // A saving can only shrink, so a candidate that is still the best when it is counted again is the best.
    let entry = |nth: usize| (selector.saving(&candidates[nth]), Reverse(nth));
    let min_saving = if wants_missed { 0 } else { 1 };
    let mut queue: BinaryHeap<_> =
        (0..candidates.len()).map(entry).filter(|&(saving, _)| saving >= min_saving).collect();
    let mut bases = Bases { groups: Vec::new(), missed: Vec::new() };
    while let Some((counted, Reverse(nth))) = queue.pop() {
        let (candidate, saving) = (&candidates[nth], selector.saving(&candidates[nth]));
        if saving < counted {
            if saving >= min_saving {
                queue.push((saving, Reverse(nth)));
            }
            continue;
        }
        let rewrites = selector.take(candidate);
        if let [first, _, ..] = &rewrites[..] {
            let group = Group { root: first.root, value: candidate.value, rewrites, saving };
            if saving > 0 { bases.groups.push(group) } else { bases.missed.push(group) }
        }
    }
    bases
}

/// By root, then by value, and otherwise as they were.
fn sorted(rewrites: &[Rewrite]) -> Vec<Rewrite> {
    let mut ranks = FxHashMap::default();
    for rewrite in rewrites {
        let next = ranks.len();
        ranks.entry(rewrite.root).or_insert(next);
    }
    let mut sorted = rewrites.to_vec();
    sorted.sort_by_cached_key(|rewrite| {
        // Offsets from a symbol cluster around 0, and plain constants around the change of sign.
        let value =
            if rewrite.root.symbol.is_some() { i64::from(rewrite.value) } else { i64::from(rewrite.value as u32) };
        // Bases without a register come first, and so win ties: they can be made anywhere, and again if need be.
        (rewrite.root.term != Term::Nothing, ranks[&rewrite.root], value)
    });
    sorted
}

/// Proposes bases for each cluster of near values.
fn candidates(rewrites: &[Rewrite]) -> Vec<Candidate> {
    let (mut candidates, mut start) = (Vec::new(), 0);
    let mut values = Vec::new();
    for end in 1..=rewrites.len() {
        let last = &rewrites[end - 1];
        if values.last() != Some(&last.value) {
            values.push(last.value);
        }
        let continues = rewrites.get(end).is_some_and(|next| {
            let gap = next.value.wrapping_sub(last.value) as u32;
            next.root == last.root && gap < MAX_DISTANCE && (gap == 0 || values.len() < MAX_VALUES)
        });
        if continues {
            continue;
        }
        if end - start > 1 {
            let rounded = values.iter().filter(|&value| last.may_round && value % MAX_STEP != 0);
            let all = values.iter().copied().chain(rounded.map(|value| value & -MAX_STEP));
            candidates.extend(all.map(|value| Candidate { value, rewrites: start..end }));
        }
        values.clear();
        start = end;
    }
    candidates
}

struct BaseSelector<'a> {
    rewrites: &'a [Rewrite],
    /// For each use, whether it has a base.
    is_taken: Vec<bool>,
}

impl<'a> BaseSelector<'a> {
    /// One rewrite for each free use that can reach the base. Of two, the later is the simpler instruction.
    fn reaching(&self, candidate: &Candidate) -> impl Iterator<Item = &'a Rewrite> {
        let (value, mut previous) = (candidate.value, usize::MAX);
        let free = self.rewrites[candidate.rewrites.clone()]
            .iter()
            .rev()
            .filter(move |rewrite| !self.is_taken[rewrite.user] && rewrite.reaches(value));
        free.filter(move |rewrite| std::mem::replace(&mut previous, rewrite.user) != rewrite.user)
    }

    fn saving(&self, candidate: &Candidate) -> i32 {
        // An instruction that computes just the base goes too.
        let words = |rewrite: &Rewrite| 1 + i32::from(rewrite.only_adds() && rewrite.value == candidate.value);
        let Root { symbol, term } = self.rewrites[candidate.rewrites.start].root;
        let short = isa::info(op::A2_addi).extendable().is_some_and(|range| range.fits(candidate.value.into()));
        let is_short = short && symbol.is_none() && matches!(term, Term::Nothing | Term::Plus(_, 0) | Term::Frame(_));
        self.reaching(candidate).map(words).sum::<i32>() - if is_short { 1 } else { 2 }
    }

    /// A lone use is left free.
    fn take(&mut self, candidate: &Candidate) -> Vec<Rewrite> {
        let mut rewrites: Vec<Rewrite> = self.reaching(candidate).cloned().collect();
        rewrites.sort_by_key(|rewrite| rewrite.user);
        if rewrites.len() > 1 {
            for rewrite in &rewrites {
                self.is_taken[rewrite.user] = true;
            }
        }
        rewrites
    }
}
