//! Picks the bases: again and again the one that saves most words, among the extenders that are left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::uses::{Anchor, Term, Use, Way};
use crate::targets::hexagon::isa::{self, op};

/// The most different values that are weighed against each other, which keeps the work linear.
const MAX_VALUES: usize = 48;
/// No instruction makes up for a greater distance.
const MAX_DISTANCE: u32 = 1 << 15;
/// Doubleword accesses reach only multiples of this.
const MAX_STEP: i32 = 8;

/// The instructions that share one base.
pub(super) struct Group {
    pub anchor: Anchor,
    pub value: i32,
    /// One for each instruction, in the order of the uses.
    pub ways: Vec<Way>,
    /// In words.
    pub saving: i32,
}

pub(super) struct Choice {
    pub groups: Vec<Group>,
    /// Groups that would have saved nothing.
    pub missed: Vec<Group>,
}

/// A value for a base, and the ways that may be in its range.
struct Candidate {
    value: i32,
    ways: Range<usize>,
}

pub(super) fn choose(uses: &[Use], ways: &[Way], wants_missed: bool) -> Choice {
    let ways = sorted(ways);
    let candidates = candidates(&ways);
    let mut chooser = Chooser { ways: &ways, is_taken: vec![false; uses.len()] };
    // A saving can only shrink, so a candidate that is still the best when it is counted again is the best.
    let entry = |nth: usize| (chooser.saving(&candidates[nth]), Reverse(nth));
    let least = if wants_missed { 0 } else { 1 };
    let mut queue: BinaryHeap<_> = (0..candidates.len()).map(entry).filter(|&(saving, _)| saving >= least).collect();
    let mut choice = Choice { groups: Vec::new(), missed: Vec::new() };
    while let Some((counted, Reverse(nth))) = queue.pop() {
        let (candidate, saving) = (&candidates[nth], chooser.saving(&candidates[nth]));
        if saving < counted {
            queue.extend((saving >= least).then_some((saving, Reverse(nth))));
            continue;
        }
        let ways = chooser.take(candidate);
        if let [first, _, ..] = &ways[..] {
            let group = Group { anchor: first.anchor, value: candidate.value, ways, saving };
            if saving > 0 { choice.groups.push(group) } else { choice.missed.push(group) }
        }
    }
    choice
}

/// By anchor, then by value, and otherwise as they were.
fn sorted(ways: &[Way]) -> Vec<Way> {
    let mut ranks = FxHashMap::default();
    let key = |(way, position): (&Way, u32)| {
        // Bases without a register come first, and so win ties: they can be made anywhere, and again if need be.
        let next = ranks.len() as u32 | u32::from(way.anchor.term != Term::Nothing) << 31;
        // Offsets from a symbol cluster around 0, and plain constants around the change of sign.
        let order = way.value as u32 ^ u32::from(way.anchor.symbol.is_some()) << 31;
        u128::from(*ranks.entry(way.anchor).or_insert(next)) << 64 | u128::from(order) << 32 | u128::from(position)
    };
    let mut keys: Vec<u128> = ways.iter().zip(0..).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| ways[key as u32 as usize].clone()).collect()
}

/// Proposes bases for each cluster of near values.
fn candidates(ways: &[Way]) -> Vec<Candidate> {
    let (mut candidates, mut start) = (Vec::new(), 0);
    let mut values = Vec::new();
    for end in 1..=ways.len() {
        let last = &ways[end - 1];
        if values.last() != Some(&last.value) {
            values.push(last.value);
        }
        let continues = ways.get(end).is_some_and(|next| {
            let gap = next.value.wrapping_sub(last.value) as u32;
            next.anchor == last.anchor && gap < MAX_DISTANCE && (gap == 0 || values.len() < MAX_VALUES)
        });
        if continues {
            continue;
        }
        if end - start > 1 {
            let rounded = values.iter().filter(|&value| last.may_round && value % MAX_STEP != 0);
            let all = values.iter().copied().chain(rounded.map(|value| value & -MAX_STEP));
            candidates.extend(all.map(|value| Candidate { value, ways: start..end }));
        }
        values.clear();
        start = end;
    }
    candidates
}

struct Chooser<'a> {
    ways: &'a [Way],
    /// For each use, whether it has a base.
    is_taken: Vec<bool>,
}

impl<'a> Chooser<'a> {
    /// One way for each free use that can reach the base. Of two, the later is the simpler instruction.
    fn reaching(&self, candidate: &Candidate) -> impl Iterator<Item = &'a Way> {
        let (value, mut previous) = (candidate.value, usize::MAX);
        let free = self.ways[candidate.ways.clone()]
            .iter()
            .rev()
            .filter(move |way| !self.is_taken[way.user] && way.reaches(value));
        free.filter(move |way| std::mem::replace(&mut previous, way.user) != way.user)
    }

    fn saving(&self, candidate: &Candidate) -> i32 {
        // An instruction that computes just the base goes too.
        let words = |way: &Way| 1 + i32::from(way.only_adds() && way.value == candidate.value);
        let Anchor { symbol, term } = self.ways[candidate.ways.start].anchor;
        let short = isa::info(op::A2_addi).extendable().is_some_and(|range| range.fits(candidate.value.into()));
        let is_short = short && symbol.is_none() && matches!(term, Term::Nothing | Term::Plus(_, 0) | Term::Frame(_));
        self.reaching(candidate).map(words).sum::<i32>() - if is_short { 1 } else { 2 }
    }

    /// A lone use is left free.
    fn take(&mut self, candidate: &Candidate) -> Vec<Way> {
        let found: Vec<&Way> = self.reaching(candidate).collect();
        let mut keys: Vec<u64> =
            found.iter().zip(0..).map(|(way, position)| (way.user as u64) << 32 | position).collect();
        keys.sort_unstable();
        let ways: Vec<Way> = keys.into_iter().map(|key| found[key as u32 as usize].clone()).collect();
        if ways.len() > 1 {
            ways.iter().for_each(|way| self.is_taken[way.user] = true);
        }
        ways
    }
}
