//! Gives each interval a register: a free one if there is one, else one taken from lighter intervals, else it splits.

mod compact;

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interval::{Interval, Intervals, LaneRange, Scope};
use super::liveness::{Point, read_point};
use super::occupancy::{Fixed, Grid, Row, Rows};
use super::{COMPACT_REGISTERS, SPLITTING, rematerializable_def};
use crate::codegen::Subtarget;
use crate::codegen::lanes::{class_of, lane_count, lane_unit};
use crate::diagnostics::Diagnostic;
use crate::mir::{Function, PhysReg, RegClass, RegOperand, SubReg, VReg};
use crate::pass::Patterns;

/// Assigns `regs`. The intervals that end up with a register cover every reference to them.
pub(super) fn assign(
    func: &Function,
    subtarget: &dyn Subtarget,
    patterns: &Patterns,
    intervals: &mut Intervals<'_>,
    regs: &[VReg],
) -> Result<(), Diagnostic> {
    let mut rows = Rows::new(func.isa.unit_count());
    let mut orders: Vec<AllocationOrder> = Vec::new();
    intervals.list.reserve(2 * regs.len());
    for &reg in regs {
        let class = class_of(func, reg);
        if !orders.iter().any(|known| known.class == class) {
            orders.push(AllocationOrder::new(func, subtarget, patterns, class, &mut rows));
        }
        intervals.add_whole(reg, rematerializable_def(func, subtarget, intervals.liveness, reg).is_some());
    }
    let fixed = Fixed::new(func, intervals.analyses, intervals.liveness, &rows);
    let mut allocator = Allocator {
        func,
        subtarget,
        splits: patterns.has(SPLITTING),
        orders: &orders,
        taken: fixed.taken.clone(),
        fixed,
        interval_map: None,
        last_huge_weight: 0.0,
        is_used: vec![false; rows.count()],
        latest: vec![None; func.vregs.len()],
        queue: BinaryHeap::with_capacity(regs.len()),
        intervals,
    };
    allocator.run()?;
    if orders.iter().any(|order| order.preferred > 0) {
        allocator.compact();
    }
    Ok(())
}

/// The registers that a class may get, best first. A *candidate* is a position in this order.
struct AllocationOrder {
    class: RegClass,
    lanes: usize,
    regs: Vec<PhysReg>,
    /// How many of them make for short encodings.
    preferred: usize,
    is_callee_saved: Vec<bool>,
    /// For each register, the rows of its lanes.
    rows: Vec<Row>,
}

impl AllocationOrder {
    fn new(
        func: &Function,
        subtarget: &dyn Subtarget,
        patterns: &Patterns,
        class: RegClass,
        all_rows: &mut Rows,
    ) -> AllocationOrder {
        let (mut regs, lanes) = (subtarget.allocation_order(func, class), lane_count(func.isa, class));
        let is_preferred = |reg| patterns.has(COMPACT_REGISTERS) && subtarget.is_compact(reg);
        regs.sort_by_key(|&reg| !is_preferred(reg));
        let preferred = regs.partition_point(|&reg| is_preferred(reg));
        let mut rows = Vec::with_capacity(regs.len() * lanes as usize);
        for &reg in &regs {
            rows.extend((0..lanes).map(|lane| all_rows.add(lane_unit(func.isa, reg, lane, lanes), reg)));
        }
        let is_callee_saved = regs.iter().map(|&reg| subtarget.is_callee_saved(reg)).collect();
        AllocationOrder { class, lanes: lanes as usize, regs, preferred, is_callee_saved, rows }
    }

    fn rows(&self, candidate: usize) -> &[Row] {
        &self.rows[candidate * self.lanes..][..self.lanes]
    }

    fn position(&self, reg: PhysReg) -> Option<usize> {
        self.regs.iter().position(|&other| other == reg)
    }
}

/// Finds the interval that holds a row at a point. Most functions never need it, so it is made on demand.
struct IntervalMap {
    starts: Grid,
    /// The interval and the end of the range that starts at a point of a row.
    ranges: FxHashMap<(Row, Point), (u32, Point)>,
}

/// The low bits of a priority.
const MAX_ORDER: u32 = u32::MAX >> 3;
/// How many free registers are looked at in search of one that is idle around the interval.
const MAX_FREE_CANDIDATES: usize = 4;
/// Eviction takes time for each point. So an interval of more points tries it only if it weighs twice as much as the
/// last such one, and is split otherwise.
const MAX_ORDINARY_SIZE: u32 = 1 << 14;

struct Allocator<'a, 'b> {
    func: &'a Function,
    subtarget: &'a dyn Subtarget,
    /// Whether a spilled value may keep a register for a loop or a part of a block.
    splits: bool,
    orders: &'a [AllocationOrder],
    intervals: &'a mut Intervals<'b>,
    fixed: Fixed,
    taken: Grid,
    interval_map: Option<IntervalMap>,
    /// That of the last huge interval that tried to evict others.
    last_huge_weight: f32,
    is_used: Vec<bool>,
    /// The register that each virtual register was last given.
    latest: Vec<Option<PhysReg>>,
    /// A priority above the complement of an interval's number.
    queue: BinaryHeap<u64>,
}

impl<'a> Allocator<'a, '_> {
    fn run(&mut self) -> Result<(), Diagnostic> {
        for id in 0..self.intervals.list.len() {
            self.enqueue(id);
        }
        while let Some(entry) = self.queue.pop() {
            let id = !(entry as u32) as usize;
            if let Some(candidate) = self.free_candidate(id).or_else(|| self.evict_for(id)) {
                self.occupy(id, candidate);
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
        let is_global = leaves_block || interval.size > MAX_ORDINARY_SIZE;
        let is_hinted = self.copies(interval).any(|(_, _, other)| other.reg.phys().is_some());
        let rank = [is_hinted, is_global, liveness.lane_count(interval.reg) > 1];
        let rank = rank.iter().fold(0, |rank, &flag| 2 * rank + u64::from(flag));
        let order =
            if is_global { interval.size.min(MAX_ORDER) } else { MAX_ORDER.saturating_sub(interval.extent.start) };
        self.queue.push((rank << MAX_ORDER.count_ones() | u64::from(order)) << 32 | u64::from(!(id as u32)));
    }

    fn order_of(&self, interval: &Interval) -> &'a AllocationOrder {
        let class = class_of(self.func, interval.reg);
        self.orders.iter().find(|order| order.class == class).expect("every class has its allocation order")
    }

    /// The copies that refer to the interval: the number of each, the interval's own operand and the other one.
    fn copies(&self, interval: &Interval) -> impl Iterator<Item = (u32, &'a RegOperand, &'a RegOperand)> {
        let (func, liveness, reg) = (self.func, self.intervals.liveness, interval.reg);
        self.intervals.references(interval).iter().filter(|reference| reference.is_copy).filter_map(move |reference| {
            let inst = &func[liveness.inst_at(reference.index)?];
            let (to, from) = (inst.operands[0].as_reg()?, inst.operands[1].as_reg()?);
            Some(if to.reg == reg.into() { (reference.index, to, from) } else { (reference.index, from, to) })
        })
    }

    /// The positions in the order that would make copies vanish, the most valuable first.
    fn hints(&self, interval: &Interval, order: &AllocationOrder) -> SmallVec<[(usize, f32); 4]> {
        let isa = self.func.isa;
        let mut hints: SmallVec<[(usize, f32); 4]> = SmallVec::new();
        for (index, own, other) in self.copies(interval) {
            let whole = other.reg.phys().or_else(|| self.latest[other.reg.virt()?.index()]);
            let Some(wanted) = whole.and_then(|whole| isa.sub_reg(whole, other.sub)) else { continue };
            let candidate = match own.sub {
                SubReg(0) => order.position(wanted),
                sub => order.regs.iter().position(|&reg| isa.sub_reg(reg, sub) == Some(wanted)),
            };
            let Some(candidate) = candidate else { continue };
            match hints.iter_mut().find(|hint| hint.0 == candidate) {
                Some(hint) => hint.1 += self.intervals.frequency(index),
                None => hints.push((candidate, self.intervals.frequency(index))),
            }
        }
        hints.sort_by(|a, b| b.1.total_cmp(&a.1));
        hints
    }

    fn free_candidate(&self, id: usize) -> Option<usize> {
        let interval = &self.intervals.list[id];
        let (order, ranges) = (self.order_of(interval), self.intervals.ranges(interval));
        let is_free = |&candidate: &usize| !collides(&self.taken, ranges, order.rows(candidate));
        if let Some(hinted) = self.hints(interval, order).iter().map(|hint| hint.0).find(is_free) {
            return Some(hinted);
        }
        let needs_saving = |&candidate: &usize| {
            order.is_callee_saved[candidate] && !order.rows(candidate).iter().all(|&row| self.is_used[usize::from(row)])
        };
        let (mut first_free, mut first_unsaved, mut tried) = (None, None, 0);
        for candidate in 0..order.regs.len() {
            if !is_free(&candidate) {
                continue;
            } else if needs_saving(&candidate) {
                first_unsaved.get_or_insert(candidate);
                continue;
            }
            tried += 1;
            if tried > MAX_FREE_CANDIDATES
                || first_free.is_some_and(|first| first < order.preferred && candidate >= order.preferred)
            {
                break;
            }
            if self.is_idle_around(interval, order.rows(candidate)) {
                return Some(candidate);
            }
            first_free.get_or_insert(candidate);
        }
        first_free.or(first_unsaved)
    }

    /// Whether no other value is in the register shortly before or after the interval.
    fn is_idle_around(&self, interval: &Interval, rows: &[Row]) -> bool {
        let distance = read_point(self.subtarget.register_reuse_distance());
        if distance == 0 || interval.extent.is_empty() {
            return true;
        }
        let limit = read_point(self.intervals.liveness.index_count());
        let (start, end) = (interval.extent.start, interval.extent.end);
        let margins = [start.saturating_sub(distance)..start, end..limit.min(end + distance)];
        rows.iter().all(|&row| margins.iter().all(|margin| !self.taken.any(row, margin.clone())))
    }

    /// Frees the register whose intervals weigh least, if they all weigh less than the interval.
    fn evict_for(&mut self, id: usize) -> Option<usize> {
        let Interval { size, weight, .. } = self.intervals.list[id];
        if size > MAX_ORDINARY_SIZE {
            if weight <= 2.0 * self.last_huge_weight {
                return None;
            }
            self.last_huge_weight = weight;
        }
        self.ensure_interval_map();
        let interval = &self.intervals.list[id];
        let order = self.order_of(interval);
        let (mut best, mut limit, ranges) = (None, interval.weight, self.intervals.ranges(interval));
        for candidate in 0..order.regs.len() {
            if let Some((interfering, heaviest)) = self.interference_below(ranges, order.rows(candidate), limit) {
                (best, limit) = (Some((candidate, interfering)), heaviest);
            }
        }
        let (candidate, interfering) = best?;
        for other in interfering {
            self.evict(other as usize);
        }
        Some(candidate)
    }

    /// The intervals that are in the way, and their greatest weight, if that is below `limit`.
    fn interference_below(&self, ranges: &[LaneRange], rows: &[Row], limit: f32) -> Option<(SmallVec<[u32; 8]>, f32)> {
        let interval_map = self.interval_map.as_ref()?;
        let (mut interfering, mut heaviest) = (SmallVec::new(), 0f32);
        for range in ranges {
            let (row, mut from) = (rows[range.lane as usize], range.start);
            while let Some(point) = self.taken.first(row, from..range.end) {
                if self.fixed.taken.any(row, point..point + 1) {
                    return None;
                }
                let (other, end) = interval_map.ranges[&(row, interval_map.starts.last(row, point)?)];
                heaviest = heaviest.max(self.intervals.list[other as usize].weight);
                if heaviest >= limit {
                    return None;
                }
                interfering.push(other);
                from = end;
            }
        }
        Some((interfering, heaviest))
    }

    fn ensure_interval_map(&mut self) {
        if self.interval_map.is_none() {
            let starts = Grid::new(self.is_used.len(), read_point(self.intervals.liveness.index_count()));
            let ranges = FxHashMap::with_capacity_and_hasher(2 * self.intervals.list.len(), Default::default());
            self.interval_map = Some(IntervalMap { starts, ranges });
            for id in 0..self.intervals.list.len() {
                if let Some(candidate) = self.assigned_candidate(id) {
                    self.occupy(id, candidate);
                }
            }
        }
    }

    fn assigned_candidate(&self, id: usize) -> Option<usize> {
        let interval = &self.intervals.list[id];
        self.order_of(interval).position(interval.assigned?)
    }

    fn occupy(&mut self, id: usize, candidate: usize) {
        let interval = &self.intervals.list[id];
        let order = self.order_of(interval);
        for range in self.intervals.ranges(interval) {
            let row = order.rows(candidate)[range.lane as usize];
            self.taken.set(row, range.start..range.end);
            self.is_used[usize::from(row)] = true;
            if let Some(interval_map) = &mut self.interval_map {
                interval_map.starts.set(row, range.start..range.start + 1);
                interval_map.ranges.insert((row, range.start), (id as u32, range.end));
            }
        }
        self.latest[interval.reg.index()] = Some(order.regs[candidate]);
        self.intervals.list[id].assigned = Some(order.regs[candidate]);
    }

    fn evict(&mut self, id: usize) {
        if self.intervals.list[id].assigned.is_some() {
            self.vacate(id);
            self.enqueue(id);
        }
    }

    fn vacate(&mut self, id: usize) {
        let Some(candidate) = self.assigned_candidate(id) else { return };
        let interval = &self.intervals.list[id];
        let rows = self.order_of(interval).rows(candidate);
        for range in self.intervals.ranges(interval) {
            let row = rows[range.lane as usize];
            self.taken.clear(row, range.start..range.end);
            if let Some(interval_map) = &mut self.interval_map {
                interval_map.starts.clear(row, range.start..range.start + 1);
            }
        }
        self.intervals.list[id].assigned = None;
    }

    fn split(&mut self, id: usize) -> Result<(), Diagnostic> {
        let (func, interval) = (self.func, &self.intervals.list[id]);
        let class = class_of(func, interval.reg);
        if let (Scope::Local, [only]) = (interval.scope, self.intervals.references(interval)) {
            let origin = self.intervals.liveness.inst_at(only.index).map_or(func.origin, |id| func[id].origin);
            let class = func.isa.class_name(class);
            return Err(Diagnostic::unsupported(
                origin,
                format!("an instruction that needs more `{class}` than exist"),
            ));
        }
        let is_rematerializable =
            rematerializable_def(func, self.subtarget, self.intervals.liveness, interval.reg).is_some();
        let first_new = self.intervals.list.len();
        self.intervals.split(func, id, &self.fixed.calls, !self.splits, is_rematerializable);
        for id in first_new..self.intervals.list.len() {
            self.enqueue(id);
        }
        Ok(())
    }
}

#[inline(always)]
fn collides(grid: &Grid, ranges: &[LaneRange], rows: &[Row]) -> bool {
    for range in ranges {
        if grid.any(rows[range.lane as usize], range.start..range.end) {
            return true;
        }
    }
    false
}
