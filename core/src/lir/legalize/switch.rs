//! `switch`, as a search tree whose leaves are jump tables, bit tests and plain comparisons.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Legalizer, Lowered};
use crate::graph::Block;
use crate::ir;
use crate::lir::builder::Builder;
use crate::lir::wide::Int;
use crate::lir::{Cond, Extension, Op, Type, Value};

const MIN_TABLE_CLUSTERS: usize = 5;
/// The most entries that a table may have for each cluster in it.
const ENTRIES_PER_CLUSTER: i128 = 10;
const ENTRIES_PER_CLUSTER_FOR_SIZE: i128 = 3;
const MAX_CHAIN: usize = 3;

/// Consecutive values, read as signed, that have one target.
#[derive(Clone, Copy)]
struct Cluster {
    first: i64,
    last: i64,
    target: Block,
    weight: f32,
}

/// Clusters that are still to be told apart in `block`, where the value is known to be within `bounds`.
struct Search<'c> {
    block: Block,
    clusters: &'c [Cluster],
    bounds: (i64, i64),
    default_weight: f32,
}

struct Switch<'b, 'a> {
    b: &'b mut Builder<'a>,
    value: Value,
    /// None if it is unreachable.
    default: Option<Block>,
    may_use_table: bool,
}

impl Legalizer<'_> {
    pub fn switch(&mut self, operand: ir::Value, switch: &ir::Switch) -> Lowered<()> {
        let int = self.int_operand(operand)?;
        let default = switch.targets[0];
        if int.bits > 64 {
            for (&case, &target) in switch.cases.iter().zip(&switch.targets[1..]) {
                let case =
                    Int::constant(&mut self.b, 128, case as i128).resized(&mut self.b, int.bits, Extension::Zero);
                let (matches, next) = (int.compare(&mut self.b, Cond::Eq, &case), self.b.func.new_block());
                self.b.branch(matches, [target, next], None);
                self.b.block = next;
            }
            self.b.jump(default);
            return Ok(());
        }
        let is_signed = int.bits == int.room()
            || (int.is_extended(&self.b, Extension::Sign) && !int.is_extended(&self.b, Extension::Zero));
        let value = int.extended(&mut self.b, if is_signed { Extension::Sign } else { Extension::Zero }).top();
        let weight = |index: usize| switch.weights.get(index).map_or(1.0, |&weight| weight as f32 + 0.5);
        let bounds = self.b.func.bits(value).signed_range(self.b.ty(value));
        let cases = switch.cases.iter().enumerate().map(|(index, &case)| {
            let first = if is_signed { ir::sign_extend(case, int.bits) as i64 } else { case as i64 };
            Cluster { first, last: first, target: switch.targets[index + 1], weight: weight(index + 1) }
        });
        let clusters = merged(
            cases.filter(|case| case.target != default && (bounds.0..=bounds.1).contains(&case.first)).collect(),
        );
        let is_unreachable = self.source[self.source[switch.targets[0]].insts[0]].op == ir::Op::Unreachable;
        let default = (!is_unreachable || clusters.is_empty()).then_some(default);
        let whole = Search { block: self.b.block, clusters: &clusters, bounds, default_weight: weight(0) };
        let may_use_table =
            self.b.subtarget.properties().has_jump_tables && self.attributes.get("no-jump-tables") != Some("true");
        Switch { b: &mut self.b, value, default, may_use_table }.lower(whole);
        Ok(())
    }
}

fn merged(mut cases: Vec<Cluster>) -> Vec<Cluster> {
    cases.sort_by_key(|case| case.first);
    cases.dedup_by(|next, run| {
        let continues = next.target == run.target && next.first - 1 == run.last;
        if continues {
            (run.last, run.weight) = (next.last, run.weight + next.weight);
        }
        continues
    });
    cases
}

/// How many values lie from the first to the last.
fn span(clusters: &[Cluster]) -> i128 {
    clusters.last().map_or(0, |last| i128::from(last.last) - i128::from(clusters[0].first) + 1)
}

fn total_weight(clusters: &[Cluster]) -> f32 {
    clusters.iter().map(|cluster| cluster.weight).sum()
}

impl Switch<'_, '_> {
    fn lower(&mut self, whole: Search<'_>) {
        let mut work = vec![whole];
        while let Some(search) = work.pop() {
            self.b.block = search.block;
            let clusters = search.clusters;
            if span(clusters) <= 32 && self.test_bits(&search) {
                continue;
            } else if self.suits_table(clusters) {
                self.jump_by_table(&search);
            } else if clusters.len() <= MAX_CHAIN {
                self.compare_in_turn(&search);
            } else {
                work.extend(self.halve(&search));
            }
        }
    }

    fn suits_table(&self, clusters: &[Cluster]) -> bool {
        let per_cluster =
            if self.b.func.attributes.optimize_size { ENTRIES_PER_CLUSTER_FOR_SIZE } else { ENTRIES_PER_CLUSTER };
        self.may_use_table
            && clusters.len() >= MIN_TABLE_CLUSTERS
            && span(clusters) <= per_cluster * clusters.len() as i128
    }

    /// Splits at the widest gap, if that parts a few outliers from a table. Otherwise it takes the widest gap near the
    /// middle, which keeps dense runs together.
    fn halve<'c>(&mut self, search: &Search<'c>) -> [Search<'c>; 2] {
        let (clusters, count) = (search.clusters, search.clusters.len());
        let gap = |at: usize| clusters[at].first.abs_diff(clusters[at - 1].last).ilog2() / 3;
        let candidates = count.div_ceil(4)..=count - count.div_ceil(4);
        let width_and_balance = |&at: &usize| (gap(at), count - at.abs_diff(count / 2));
        let at = match (1..count).max_by_key(width_and_balance) {
            Some(at) if self.suits_table(if at < count / 2 { &clusters[at..] } else { &clusters[..at] }) => at,
            _ => candidates.max_by_key(width_and_balance).unwrap_or(count / 2),
        };
        let (pivot, default_weight) = (clusters[at].first, search.default_weight / 2.0);
        let halves = [(&clusters[..at], (search.bounds.0, pivot - 1)), (&clusters[at..], (pivot, search.bounds.1))];
        let halves = halves.map(|(clusters, bounds)| Search {
            block: self.b.func.new_block(),
            clusters,
            bounds,
            default_weight,
        });
        let probability =
            (total_weight(&clusters[..at]) + default_weight) / (total_weight(clusters) + search.default_weight);
        let is_below = self.b.cmp_imm(Cond::Slt, self.value, pivot);
        self.b.branch(is_below, [halves[0].block, halves[1].block], Some(probability));
        halves
    }

    fn is_within(&mut self, first: i64, last: i64, bounds: (i64, i64)) -> Value {
        match (first <= bounds.0, last >= bounds.1) {
            (true, true) => self.b.int(Type::I1, 1),
            _ if first == last => self.b.cmp_imm(Cond::Eq, self.value, first),
            (true, false) if first != 0 => self.b.cmp_imm(Cond::Sle, self.value, last),
            (false, true) => self.b.cmp_imm(Cond::Sge, self.value, first),
            _ => {
                let offset = self.b.imm(Op::Add, self.value, first.wrapping_neg());
                self.b.cmp_imm(Cond::Ule, offset, last.wrapping_sub(first))
            }
        }
    }

    fn compare_in_turn(&mut self, search: &Search<'_>) {
        let mut clusters = SmallVec::<[Cluster; MAX_CHAIN]>::from_slice(search.clusters);
        clusters.sort_by(|first, second| second.weight.total_cmp(&first.weight));
        let tests: SmallVec<[_; MAX_CHAIN]> = clusters.iter().map(|cluster| (cluster.target, cluster.weight)).collect();
        self.chain(&tests, self.default, search.default_weight, &mut |this, index| {
            this.is_within(clusters[index].first, clusters[index].last, search.bounds)
        });
    }

    /// Goes to the first target whose test holds. Without `otherwise`, one of them does.
    fn chain(
        &mut self,
        targets: &[(Block, f32)],
        otherwise: Option<Block>,
        rest: f32,
        test: &mut dyn FnMut(&mut Self, usize) -> Value,
    ) {
        let mut left = rest + targets.iter().map(|(_, weight)| weight).sum::<f32>();
        let (tested, last) = match otherwise {
            Some(otherwise) => (targets, otherwise),
            None => (&targets[..targets.len() - 1], targets[targets.len() - 1].0),
        };
        if tested.is_empty() {
            self.b.jump(last);
        }
        for (index, &(target, weight)) in tested.iter().enumerate() {
            let holds = test(self, index);
            let next = if index + 1 == tested.len() { last } else { self.b.func.new_block() };
            self.b.branch(holds, [target, next], Some((weight / left).min(0.999)));
            (left, self.b.block) = (left - weight, next);
        }
    }

    /// Leaves for the default unless the value is in `first..=last`, and gives its distance from `first`.
    fn index_within(&mut self, first: i64, last: i64, search: &Search<'_>) -> Value {
        let offset = self.b.imm(Op::Add, self.value, first.wrapping_neg());
        if let Some(default) = self.default
            && (first > search.bounds.0 || last < search.bounds.1)
        {
            let (within, inside) = (self.b.cmp_imm(Cond::Ule, offset, last - first), self.b.func.new_block());
            let weight = total_weight(search.clusters);
            self.b.branch(within, [inside, default], Some(weight / (weight + search.default_weight)));
            self.b.block = inside;
        }
        self.b.zext(offset, Type::I32)
    }

    /// Tests a mask for each target, if there are few targets for many clusters.
    fn test_bits(&mut self, search: &Search<'_>) -> bool {
        let [lowest, .., highest] = search.clusters else { return false };
        let first = if lowest.first > 0 && highest.last < 32 { 0 } else { lowest.first };
        let (mut targets, mut masks) = (SmallVec::<[(Block, f32); 4]>::new(), SmallVec::<[i64; 4]>::new());
        for cluster in search.clusters {
            let index = targets.iter().position(|&(known, _)| known == cluster.target).unwrap_or(targets.len());
            if index == targets.len() {
                targets.push((cluster.target, 0.0));
                masks.push(0);
            }
            targets[index].1 += cluster.weight;
            masks[index] |= ((2 << (cluster.last - cluster.first)) - 1) << (cluster.first - first);
        }
        if targets.len() > 3 || search.clusters.len() < 2 * targets.len() + 1 {
            return false;
        }
        let (index, one) = (self.index_within(first, highest.last, search), self.b.word(1));
        let bit = self.b.binary(Op::Shl, one, index);
        self.chain(&targets, self.default, search.default_weight, &mut |this, index| {
            let matching = this.b.imm(Op::And, bit, masks[index]);
            this.b.cmp_imm(Cond::Ne, matching, 0)
        });
        true
    }

    fn jump_by_table(&mut self, search: &Search<'_>) {
        let (lowest, highest) = (search.clusters[0], search.clusters[search.clusters.len() - 1]);
        // A few more entries cost less than the subtraction.
        let first = if (1..4).contains(&lowest.first) { 0 } else { lowest.first };
        let index = self.index_within(first, highest.last, search);
        let mut entries = vec![self.default.unwrap_or(lowest.target); (highest.last - first) as usize + 1];
        let mut weights = FxHashMap::<Block, f32>::default();
        for cluster in search.clusters {
            entries[(cluster.first - first) as usize..=(cluster.last - first) as usize].fill(cluster.target);
            *weights.entry(cluster.target).or_default() += cluster.weight;
        }
        let total = total_weight(search.clusters) + search.default_weight / 2.0;
        weights.entry(self.default.unwrap_or(lowest.target)).or_insert(search.default_weight / 2.0);
        for &target in &entries {
            if let Some(weight) = weights.remove(&target) {
                self.b.func.add_edge(self.b.block, target, Some(weight / total));
            }
        }
        let table = self.b.func.tables.push(entries);
        self.b.emit(Op::JumpTable(table), Type::Void, &[index]);
    }
}
