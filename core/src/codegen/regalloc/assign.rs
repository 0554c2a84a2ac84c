//! Gives each interval a register: a free one if there is one, else one taken from lighter intervals, else it splits.

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interval::{Interval, Intervals, Scope, Stretch};
use super::liveness::{Point, read_point};
use super::occupancy::{Fixed, Grid, Row, Rows};
use super::{COMPACT_REGISTERS, SPLITTING, rematerializable_def};
use crate::codegen::Subtarget;
use crate::codegen::lanes::{class_of, lane_count, lane_unit};
use crate::diagnostics::Diagnostic;
use crate::mir::{Function, PhysReg, RegClass, RegOperand, SubReg, VReg};
use crate::pass::Patterns;

/// Assigns `regs`. The intervals that end up with a register cover every mention of them.
pub(super) fn assign(
    func: &Function,
    subtarget: &dyn Subtarget,
    patterns: &Patterns,
    intervals: &mut Intervals<'_>,
    regs: &[VReg],
) -> Result<(), Diagnostic> {
    let mut rows = Rows::new(func.isa.unit_count());
    let mut choices: Vec<Choices> = Vec::new();
    intervals.list.reserve(2 * regs.len());
    for &reg in regs {
        let class = class_of(func, reg);
        if !choices.iter().any(|known| known.class == class) {
            choices.push(Choices::new(func, subtarget, patterns, class, &mut rows));
        }
        intervals.add_whole(reg, rematerializable_def(func, subtarget, intervals.liveness, reg).is_some());
    }
    let fixed = Fixed::new(func, intervals.analyses, intervals.liveness, &rows);
    let mut assigner = Assigner {
        func,
        subtarget,
        splits: patterns.has(SPLITTING),
        choices: &choices,
        taken: fixed.taken.clone(),
        fixed,
        owners: None,
        last_huge_weight: 0.0,
        is_used: vec![false; rows.count()],
        latest: vec![None; func.vregs.len()],
        queue: BinaryHeap::with_capacity(regs.len()),
        intervals,
    };
    assigner.run()
}

/// The registers that a class may get, best first.
struct Choices {
    class: RegClass,
    lanes: usize,
    regs: Vec<PhysReg>,
    /// How many of them make for short encodings.
    preferred: usize,
    is_callee_saved: Vec<bool>,
    /// For each register, the rows of its lanes.
    rows: Vec<Row>,
}

impl Choices {
    fn new(
        func: &Function,
        subtarget: &dyn Subtarget,
        patterns: &Patterns,
        class: RegClass,
        all_rows: &mut Rows,
    ) -> Choices {
        let (mut regs, lanes) = (subtarget.allocation_order(func, class), lane_count(func.isa, class));
        let is_preferred = |reg| patterns.has(COMPACT_REGISTERS) && subtarget.is_compact(reg);
        regs.sort_by_key(|&reg| !is_preferred(reg));
        let preferred = regs.partition_point(|&reg| is_preferred(reg));
        let mut rows = Vec::with_capacity(regs.len() * lanes as usize);
        for &reg in &regs {
            rows.extend((0..lanes).map(|lane| all_rows.add(lane_unit(func.isa, reg, lane, lanes), reg)));
        }
        let is_callee_saved = regs.iter().map(|&reg| subtarget.is_callee_saved(reg)).collect();
        Choices { class, lanes: lanes as usize, regs, preferred, is_callee_saved, rows }
    }

    fn rows(&self, choice: usize) -> &[Row] {
        &self.rows[choice * self.lanes..][..self.lanes]
    }

    fn position(&self, reg: PhysReg) -> Option<usize> {
        self.regs.iter().position(|&other| other == reg)
    }
}

/// Finds the interval that holds a row at a point. Most functions never need it, so it is made on demand.
struct Owners {
    starts: Grid,
    /// The interval and the end of the stretch that starts at a point of a row.
    stretches: FxHashMap<(Row, Point), (u32, Point)>,
}

/// The low bits of a priority.
const LAST_ORDER: u32 = u32::MAX >> 3;
/// How many free registers are looked at in search of one that has rested.
const RESTED_CANDIDATES: usize = 4;
/// Eviction takes time for each point. So an interval of more points tries it only if it weighs twice as much as the
/// last such one, and is split otherwise.
const HUGE_INTERVAL: u32 = 1 << 14;

struct Assigner<'a, 'b> {
    func: &'a Function,
    subtarget: &'a dyn Subtarget,
    /// Whether a spilled value may keep a register for a loop or a run of instructions.
    splits: bool,
    choices: &'a [Choices],
    intervals: &'a mut Intervals<'b>,
    fixed: Fixed,
    taken: Grid,
    owners: Option<Owners>,
    /// That of the last huge interval that tried to evict others.
    last_huge_weight: f32,
    is_used: Vec<bool>,
    /// The register that each virtual register was last given.
    latest: Vec<Option<PhysReg>>,
    /// A priority above the complement of an interval's number.
    queue: BinaryHeap<u64>,
}

impl<'a> Assigner<'a, '_> {
    fn run(&mut self) -> Result<(), Diagnostic> {
        (0..self.intervals.list.len()).for_each(|id| self.enqueue(id));
        while let Some(entry) = self.queue.pop() {
            let id = !(entry as u32) as usize;
            if let Some(choice) = self.free_choice(id).or_else(|| self.evict_for(id)) {
                self.take(id, choice);
            } else {
                self.split(id)?;
            }
        }
        Ok(())
    }

    /// Those that want a certain register go first, then wide and long ones. Those within a block go in order.
    fn enqueue(&mut self, id: usize) {
        let interval = &self.intervals.list[id];
        let liveness = self.intervals.liveness;
        let leaves_block = !interval.extent.is_empty()
            && liveness.block_at(interval.extent.start / 2) != liveness.block_at((interval.extent.end - 1) / 2);
        let is_global = leaves_block || interval.size > HUGE_INTERVAL;
        let is_hinted = self.copies(interval).any(|(_, _, other)| other.reg.phys().is_some());
        let rank = [is_hinted, is_global, liveness.lane_count(interval.reg) > 1];
        let rank = rank.iter().fold(0, |rank, &flag| 2 * rank + u64::from(flag));
        let order =
            if is_global { interval.size.min(LAST_ORDER) } else { LAST_ORDER.saturating_sub(interval.extent.start) };
        self.queue.push((rank << LAST_ORDER.count_ones() | u64::from(order)) << 32 | u64::from(!(id as u32)));
    }

    fn choices_of(&self, interval: &Interval) -> &'a Choices {
        let class = class_of(self.func, interval.reg);
        self.choices.iter().find(|choices| choices.class == class).expect("every class has its choices")
    }

    /// The copies that mention the interval: the number of each, the interval's own operand and the other one.
    fn copies(&self, interval: &Interval) -> impl Iterator<Item = (u32, &'a RegOperand, &'a RegOperand)> {
        let (func, liveness, reg) = (self.func, self.intervals.liveness, interval.reg);
        self.intervals.mentions(interval).iter().filter(|mention| mention.is_copy).filter_map(move |mention| {
            let inst = &func[liveness.inst_at(mention.index)?];
            let (to, from) = (inst.operands[0].as_reg()?, inst.operands[1].as_reg()?);
            Some(if to.reg == reg.into() { (mention.index, to, from) } else { (mention.index, from, to) })
        })
    }

    /// The choices that would make copies vanish, the most valuable first.
    fn hints(&self, interval: &Interval, choices: &Choices) -> SmallVec<[(usize, f32); 4]> {
        let isa = self.func.isa;
        let mut hints: SmallVec<[(usize, f32); 4]> = SmallVec::new();
        for (index, own, other) in self.copies(interval) {
            let whole = other.reg.phys().or_else(|| self.latest[other.reg.virt()?.index()]);
            let Some(wanted) = whole.and_then(|whole| isa.sub_reg(whole, other.sub)) else { continue };
            let choice = match own.sub {
                SubReg(0) => choices.position(wanted),
                sub => choices.regs.iter().position(|&reg| isa.sub_reg(reg, sub) == Some(wanted)),
            };
            let Some(choice) = choice else { continue };
            match hints.iter_mut().find(|hint| hint.0 == choice) {
                Some(hint) => hint.1 += self.intervals.frequency(index),
                None => hints.push((choice, self.intervals.frequency(index))),
            }
        }
        hints.sort_by(|a, b| b.1.total_cmp(&a.1));
        hints
    }

    fn free_choice(&self, id: usize) -> Option<usize> {
        let interval = &self.intervals.list[id];
        let (choices, stretches) = (self.choices_of(interval), self.intervals.stretches(interval));
        let is_free = |&choice: &usize| !collides(&self.taken, stretches, choices.rows(choice));
        if let Some(hinted) = self.hints(interval, choices).iter().map(|hint| hint.0).find(is_free) {
            return Some(hinted);
        }
        let needs_saving = |&choice: &usize| {
            choices.is_callee_saved[choice] && !choices.rows(choice).iter().all(|&row| self.is_used[usize::from(row)])
        };
        let (mut first_free, mut first_unsaved, mut tried) = (None, None, 0);
        for choice in 0..choices.regs.len() {
            if !is_free(&choice) {
                continue;
            } else if needs_saving(&choice) {
                first_unsaved.get_or_insert(choice);
                continue;
            }
            tried += 1;
            if tried > RESTED_CANDIDATES
                || first_free.is_some_and(|first| first < choices.preferred && choice >= choices.preferred)
            {
                break;
            }
            if self.has_rested(interval, choices.rows(choice)) {
                return Some(choice);
            }
            first_free.get_or_insert(choice);
        }
        first_free.or(first_unsaved)
    }

    /// Whether no other value is in the register shortly before or after the interval.
    fn has_rested(&self, interval: &Interval, rows: &[Row]) -> bool {
        let rest = read_point(self.subtarget.register_reuse_distance());
        if rest == 0 || interval.extent.is_empty() {
            return true;
        }
        let limit = read_point(self.intervals.liveness.index_count());
        let (start, end) = (interval.extent.start, interval.extent.end);
        let margins = [start.saturating_sub(rest)..start, end..limit.min(end + rest)];
        rows.iter().all(|&row| margins.iter().all(|margin| !self.taken.any(row, margin.clone())))
    }

    /// Frees the register whose holders weigh least, if they all weigh less than the interval.
    fn evict_for(&mut self, id: usize) -> Option<usize> {
        let Interval { size, weight, .. } = self.intervals.list[id];
        if size > HUGE_INTERVAL {
            if weight <= 2.0 * self.last_huge_weight {
                return None;
            }
            self.last_huge_weight = weight;
        }
        self.ensure_owners();
        let interval = &self.intervals.list[id];
        let choices = self.choices_of(interval);
        let (mut best, mut limit, stretches) = (None, interval.weight, self.intervals.stretches(interval));
        for choice in 0..choices.regs.len() {
            if let Some((holders, heaviest)) = self.holders_below(stretches, choices.rows(choice), limit) {
                (best, limit) = (Some((choice, holders)), heaviest);
            }
        }
        let (choice, holders) = best?;
        holders.into_iter().for_each(|holder| self.release(holder as usize));
        Some(choice)
    }

    /// The intervals that are in the way, and their greatest weight, if that is below `limit`.
    fn holders_below(&self, stretches: &[Stretch], rows: &[Row], limit: f32) -> Option<(SmallVec<[u32; 8]>, f32)> {
        let owners = self.owners.as_ref()?;
        let (mut holders, mut heaviest) = (SmallVec::new(), 0f32);
        for stretch in stretches {
            let (row, mut from) = (rows[stretch.lane as usize], stretch.start);
            while let Some(point) = self.taken.first(row, from..stretch.end) {
                if self.fixed.taken.any(row, point..point + 1) {
                    return None;
                }
                let (holder, end) = owners.stretches[&(row, owners.starts.last(row, point)?)];
                heaviest = heaviest.max(self.intervals.list[holder as usize].weight);
                if heaviest >= limit {
                    return None;
                }
                holders.push(holder);
                from = end;
            }
        }
        Some((holders, heaviest))
    }

    fn ensure_owners(&mut self) {
        if self.owners.is_none() {
            let starts = Grid::new(self.is_used.len(), read_point(self.intervals.liveness.index_count()));
            let stretches = FxHashMap::with_capacity_and_hasher(2 * self.intervals.list.len(), Default::default());
            self.owners = Some(Owners { starts, stretches });
            for id in 0..self.intervals.list.len() {
                if let Some(choice) = self.choice_of(id) {
                    self.take(id, choice);
                }
            }
        }
    }

    fn choice_of(&self, id: usize) -> Option<usize> {
        let interval = &self.intervals.list[id];
        self.choices_of(interval).position(interval.assigned?)
    }

    fn take(&mut self, id: usize, choice: usize) {
        let interval = &self.intervals.list[id];
        let choices = self.choices_of(interval);
        for stretch in self.intervals.stretches(interval) {
            let row = choices.rows(choice)[stretch.lane as usize];
            self.taken.set(row, stretch.start..stretch.end);
            self.is_used[usize::from(row)] = true;
            if let Some(owners) = &mut self.owners {
                owners.starts.set(row, stretch.start..stretch.start + 1);
                owners.stretches.insert((row, stretch.start), (id as u32, stretch.end));
            }
        }
        self.latest[interval.reg.index()] = Some(choices.regs[choice]);
        self.intervals.list[id].assigned = Some(choices.regs[choice]);
    }

    fn release(&mut self, id: usize) {
        let Some(choice) = self.choice_of(id) else { return };
        let interval = &self.intervals.list[id];
        let rows = self.choices_of(interval).rows(choice);
        for stretch in self.intervals.stretches(interval) {
            let row = rows[stretch.lane as usize];
            self.taken.clear(row, stretch.start..stretch.end);
            if let Some(owners) = &mut self.owners {
                owners.starts.clear(row, stretch.start..stretch.start + 1);
            }
        }
        self.intervals.list[id].assigned = None;
        self.enqueue(id);
    }

    fn split(&mut self, id: usize) -> Result<(), Diagnostic> {
        let (func, interval) = (self.func, &self.intervals.list[id]);
        let class = class_of(func, interval.reg);
        if let (Scope::Run, [only]) = (interval.scope, self.intervals.mentions(interval)) {
            let origin = self.intervals.liveness.inst_at(only.index).map_or(func.origin, |id| func[id].origin);
            let class = func.isa.class_name(class);
            return Err(Diagnostic::unsupported(
                origin,
                format!("an instruction that needs more `{class}` than exist"),
            ));
        }
        let is_cheap = rematerializable_def(func, self.subtarget, self.intervals.liveness, interval.reg).is_some();
        let first_new = self.intervals.list.len();
        self.intervals.split(func, id, &self.fixed.calls, !self.splits, is_cheap);
        (first_new..self.intervals.list.len()).for_each(|id| self.enqueue(id));
        Ok(())
    }
}

#[inline(always)]
fn collides(grid: &Grid, stretches: &[Stretch], rows: &[Row]) -> bool {
    for stretch in stretches {
        if grid.any(rows[stretch.lane as usize], stretch.start..stretch.end) {
            return true;
        }
    }
    false
}
