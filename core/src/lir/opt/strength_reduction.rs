//! Strength reduction: gives the addresses that a loop computes from a counter a pointer of their own, and lets a
//! counter that then only ends the loop count down to zero.
//!
//! `a[i]` stays as it is where the target can add the scaled index for free and `i` is needed anyway.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::induction::{ExitTest, Induction, InductionVariable};
use super::loops::{SimpleLoop, add_preheaders, is_invariant, simple_loops};
use super::pressure::{Pressure, RegisterFile};
use super::variable_strides;
use crate::diagnostics::Remark;
use crate::graph::CfgAnalyses;
use crate::lir::{Builder, Cond, Flags, Function, LirPassCx, Op, Signature, Type, Value};
use crate::pass::Log;

const MAX_TERMS: usize = 4;
const MAX_GROUPS: usize = 24;
/// How many accesses may become longer for the addition that a post-increment saves.
const MAX_NEGATIVE_OFFSETS: usize = 2;

/// Values times factors, in the order of the values.
type Terms = SmallVec<[(Value, i32); MAX_TERMS]>;

/// A sum of multiples of counters and of values from outside the loop.
#[derive(Clone, Default)]
struct Affine {
    terms: Terms,
    constant: i32,
}

/// A load or store whose address is its group's terms plus `offset`.
#[derive(Clone, Copy)]
struct Member {
    node: Value,
    offset: i32,
    ty: Type,
    size: u32,
    runs_every_iteration: bool,
}

/// The accesses that one pointer could serve.
struct Group {
    terms: Terms,
    members: Vec<Member>,
    stride: i32,
    /// The counters among the terms, as bits.
    counters: u32,
}

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let analyses = add_preheaders(func);
    if analyses.loops.count() == 0 {
        return;
    }
    let (mut b, mut pressure) = (Builder::new(func, cx.subtarget), Pressure::default());
    let loops = simple_loops(b.func, &analyses.loops);
    if loops.iter().filter(|&&this| variable_strides::reduce(&mut b, &analyses, this, cx.log)).count() > 0 {
        b.func.sweep();
    }
    let uses = b.func.use_counts();
    let mut has_changed = false;
    for this in loops {
        if has_changed {
            for &block in analyses.loops.blocks(this.id) {
                b.func.resolve_block(block);
            }
        }
        let Some(mut induction) = Induction::of(b.func, &analyses, this).filter(|found| !found.counters.is_empty())
        else {
            continue;
        };
        induction.test = induction.test.filter(|test| test.cond == Cond::Ne && uses[test.compare] == 1);
        b.span = this.span(b.func);
        let mut reducer = Reducer {
            b: &mut b,
            analyses: &analyses,
            this,
            induction,
            forms: FxHashMap::default(),
            groups: Vec::new(),
            needed: 0,
        };
        reducer.collect_uses();
        has_changed |= reducer.rewrite(&mut pressure, cx.log);
    }
    if has_changed {
        func.sweep();
    }
}

struct Reducer<'r, 'a> {
    b: &'r mut Builder<'a>,
    analyses: &'r CfgAnalyses,
    this: SimpleLoop,
    induction: Induction,
    /// The values of the loop that depend on a counter.
    forms: FxHashMap<Value, Affine>,
    groups: Vec<Group>,
    /// The counters that the loop needs for more than addresses and its test, as bits.
    needed: u32,
}

/// The type and the size of what a node loads or stores at its first operand. An intrinsic that takes a pointer there
/// moves the vectors that it gives, or else those that it takes.
fn accessed(func: &Function, node: Value) -> Option<(Type, u32)> {
    match func.op(node) {
        Op::Load(access, _) => Some((func.ty(node), func[access].size)),
        Op::Store(access) => Some((func.ty(func.arg(node, 1)), func[access].size)),
        Op::Intrinsic(call) => {
            let Signature { params, results, .. } = &func.calls[call].signature;
            params.first()?.address_space?;
            let moved = if results.is_empty() { params } else { results }.iter().map(|part| part.ty);
            let vectors = moved.filter(|ty| ty.is_vector() && !ty.is_mask());
            Some((vectors.clone().next()?, vectors.map(Type::bytes).sum()))
        }
        _ => None,
    }
}

impl Affine {
    fn plus(mut self, other: &Affine, factor: i32) -> Option<Affine> {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(value, times) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(times.wrapping_mul(factor)),
                Err(at) => self.terms.insert(at, (value, times.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        if self.terms.len() <= MAX_TERMS { Some(self) } else { None }
    }
}

impl Reducer<'_, '_> {
    fn counters_in(&self, terms: &Terms) -> impl Iterator<Item = (usize, &InductionVariable, i32)> {
        let factor = |counter: &InductionVariable| terms.iter().find(|term| term.0 == counter.phi).map(|term| term.1);
        self.induction
            .counters
            .iter()
            .enumerate()
            .filter_map(move |(index, counter)| Some((index, counter, factor(counter)?)))
    }

    fn counter_bits(&self, terms: &Terms) -> u32 {
        self.counters_in(terms).map(|(index, ..)| 1 << index).sum()
    }

    fn form_of(&mut self, value: Value) -> Option<Affine> {
        let func = &mut *self.b.func;
        let (term, constant) = match func.op(value) {
            Op::Const(constant) => return Some(Affine { terms: Terms::new(), constant: constant as i32 }),
            Op::Symbol(symbol, offset) => (func.leaf(Op::Symbol(symbol, 0), Type::I32), offset),
            Op::Slot(slot, offset) => (func.leaf(Op::Slot(slot, 0), Type::I32), offset),
            _ => match func.split_offset(value) {
                _ if self.forms.contains_key(&value) => return self.forms.get(&value).cloned(),
                (base, offset) if is_invariant(func, &self.analyses.loops, self.this.id, base) => (base, offset as i32),
                _ => return None,
            },
        };
        Some(Affine { terms: Terms::from_slice(&[(term, 1)]), constant })
    }

    fn derive(&mut self, node: Value) -> Option<Affine> {
        let (op, &[x, y]) = (self.b.func.op(node), self.b.func.args(node)) else { return None };
        let constant = self.b.func.constant(y).map(|constant| constant as i32);
        match op {
            _ if !self.forms.contains_key(&x) && !self.forms.contains_key(&y) => None,
            Op::Add | Op::Sub => self.form_of(x)?.plus(&self.form_of(y)?, if op == Op::Add { 1 } else { -1 }),
            // This is how LLVM writes `-1 - i`, as in `a[n - 1 - i]`.
            Op::Xor if constant == Some(-1) => self.form_of(y)?.plus(&self.form_of(x)?, -1),
            Op::Mul => Affine::default().plus(&self.form_of(x)?, constant?),
            Op::Shl => Affine::default().plus(&self.form_of(x)?, 1i32.checked_shl(constant? as u32)?),
            _ => None,
        }
    }

    /// Finds the groups, and the counters that have other uses.
    fn collect_uses(&mut self) {
        for counter in &self.induction.counters {
            self.forms.insert(counter.phi, Affine { terms: Terms::from_slice(&[(counter.phi, 1)]), constant: 0 });
        }
        let blocks = self.analyses.loops.blocks(self.this.id);
        for &block in blocks {
            let is_own = self.analyses.loops.innermost(block) == Some(self.this.id);
            for position in 0..self.b.func[block].body.len() {
                let node = self.b.func[block].body[position];
                if let Some(form) = self.derive(node) {
                    self.forms.insert(node, form);
                } else if self.induction.test.is_none_or(|test| test.compare != node) {
                    let is_member = is_own && self.add_member(node, block);
                    self.note_other_uses(node, usize::from(is_member));
                }
            }
        }
        for &block in blocks {
            for index in 0..self.b.func[block].phis.len() {
                let phi = self.b.func[block].phis[index];
                if !self.forms.contains_key(&phi) {
                    self.note_other_uses(phi, 0);
                }
            }
        }
    }

    fn note_other_uses(&mut self, node: Value, skipped: usize) {
        let forms = self.b.func.args(node)[skipped..].iter().filter_map(|arg| self.forms.get(arg));
        self.needed |= forms.fold(0, |bits, form| bits | self.counter_bits(&form.terms));
    }

    fn add_member(&mut self, node: Value, block: crate::graph::Block) -> bool {
        let func = &*self.b.func;
        let Some((ty, size)) = accessed(func, node) else { return false };
        let Some(form) = self.forms.get(&func.arg(node, 0)) else { return false };
        let runs_every_iteration = self.analyses.dominators.dominates(block, self.induction.latch);
        let member = Member { node, offset: form.constant, ty, size, runs_every_iteration };
        let reaches = |group: &Group| {
            self.b.subtarget.is_free_offset(
                ty,
                member.size,
                i64::from(member.offset) - i64::from(group.members[0].offset),
            )
        };
        let index = self
            .groups
            .iter()
            .position(|group| group.terms == form.terms && reaches(group))
            .unwrap_or(self.groups.len());
        if index == MAX_GROUPS {
            return false;
        } else if index == self.groups.len() {
            let stride = self
                .counters_in(&form.terms)
                .fold(0, |sum: i32, (_, counter, factor)| sum.wrapping_add(factor.wrapping_mul(counter.step as i32)));
            self.groups.push(Group {
                terms: form.terms.clone(),
                members: Vec::new(),
                stride,
                counters: self.counter_bits(&form.terms),
            });
        }
        self.groups[index].members.push(member);
        true
    }

    /// The member that can advance the pointer: the last one.
    fn post_increment_member(&self, group: &Group) -> Option<Member> {
        let (subtarget, last) = (self.b.subtarget, *group.members.last()?);
        // Where an addition runs beside the accesses, it is better that their offsets stay small and positive.
        let suits = !subtarget.has_packets() || group.members.iter().all(|member| member.offset >= last.offset);
        let reaches = |member: &Member| {
            subtarget.is_free_offset(member.ty, member.size, i64::from(member.offset) - i64::from(last.offset))
        };
        let steps =
            last.runs_every_iteration && subtarget.has_post_increment(last.ty, last.size, Some(group.stride.into()));
        if steps && suits && group.members.iter().all(reaches) { Some(last) } else { None }
    }

    /// The operations in each iteration that the addresses take as they are, if their counters are there anyway.
    fn cost_as_it_is(&self, group: &Group) -> f32 {
        let (subtarget, first) = (self.b.subtarget, group.members[0]);
        let scaled = |&(_, factor): &(Value, i32)| (factor as u32).is_power_of_two();
        let is_indexed = |shift: u32| {
            group
                .members
                .iter()
                .all(|member| member.offset == first.offset && subtarget.is_free_index(member.ty, member.size, shift))
        };
        let varying: Terms = self.counters_in(&group.terms).map(|(_, counter, factor)| (counter.phi, factor)).collect();
        let operations = match varying[..] {
            [(_, 1)]
                if group.terms.len() == 1 && subtarget.is_free_offset(first.ty, first.size, first.offset.into()) =>
            {
                0
            }
            [term] if scaled(&term) && is_indexed(term.1.ilog2()) && self.is_plain_sum(first.node) => 0,
            _ => {
                varying.len()
                    + varying.iter().filter(|term| !scaled(term)).count()
                    + usize::from(!self.is_plain_sum(first.node) && group.terms.len() > 2)
            }
        };
        operations as f32 * if group.members.iter().any(|member| member.runs_every_iteration) { 1.0 } else { 0.5 }
    }

    /// Whether the address is computed as something from outside the loop plus a multiple of a counter.
    fn is_plain_sum(&self, access: Value) -> bool {
        let func = &*self.b.func;
        let address = func.arg(access, 0);
        let is_index = |arg: &Value| self.forms.get(arg).is_some_and(|form| form.terms.len() == 1);
        func.op(address) == Op::Add && func.args(address).iter().any(is_index)
    }

    /// A pointer for each group takes a register, but frees those of the values that it starts from.
    fn extra_registers<'g>(&self, groups: impl Iterator<Item = &'g Group>) -> i32 {
        let (mut pointers, mut freed) = (0, SmallVec::<[Value; MAX_GROUPS]>::new());
        for group in groups {
            pointers += 1;
            freed.extend(group.terms.iter().map(|term| term.0).filter(|value| !self.forms.contains_key(value)));
        }
        freed.sort_unstable();
        freed.dedup();
        pointers - freed.len() as i32
    }

    fn rewrite(&mut self, pressure: &mut Pressure, log: &mut Log) -> bool {
        let groups = std::mem::take(&mut self.groups);
        let saving = |group: &Group| {
            self.cost_as_it_is(group) - if self.post_increment_member(group).is_some() { 0.0 } else { 1.0 }
        };
        let is_own_pointer = |group: &Group| matches!(group.terms[..], [(_, 1)]) && self.cost_as_it_is(group) == 0.0;
        let mut spare = if groups.is_empty() {
            0
        } else {
            pressure.spare(self.b.func, self.b.subtarget, self.analyses, self.this.id, RegisterFile::General)
        };
        // A counter goes if that saves more, its own addition included, than the new pointers cost.
        let mut needed = self.needed;
        for (index, counter) in self.induction.counters.iter().enumerate() {
            let served = || groups.iter().filter(move |group| group.counters & 1 << index != 0);
            let is_tested = self.induction.test.is_some_and(|test| test.counter.phi == counter.phi);
            let own = match served().find(|group| is_own_pointer(group)) {
                Some(group) => {
                    self.post_increment_member(group).map_or(1.0, |last| if last.offset == 0 { 0.0 } else { 1.0 })
                }
                None => 1.0,
            };
            let gain = own + served().map(saving).sum::<f32>();
            let stays = served().any(is_own_pointer) && (gain <= 0.0 || is_tested);
            if served().count() > 0 && (gain < 0.0 || stays || self.extra_registers(served()) > spare.max(0) + 2) {
                needed |= 1 << index;
            }
        }
        let mut converts: SmallVec<[bool; MAX_GROUPS]> = SmallVec::new();
        for group in &groups {
            let is_profitable =
                group.stride != 0 && (group.counters & needed == 0 || (saving(group) > 0.0 && spare > 0));
            spare -= i32::from(is_profitable);
            needed |= if is_profitable { 0 } else { group.counters };
            converts.push(is_profitable);
        }
        let walking = groups.iter().filter(|group| group.members.iter().any(|member| member.runs_every_iteration));
        let known = self.induction.safe_stride(self.b.func, self.analyses, self.this);
        let safe_stride = walking.map(|group| i64::from(group.stride).abs()).fold(known, i64::max);
        let no_wrap = |step: i64| if step.abs() <= safe_stride { Flags::NO_FULL_CIRCLE } else { Flags::empty() };
        let mut has_changed = false;
        for (group, _) in groups.iter().zip(converts).filter(|(_, converts)| *converts) {
            self.give_pointer(group, no_wrap(group.stride.into()));
            let span = self.b.func[group.members[0].node].span;
            log.remark(|| {
                Remark::done(span, format!("replaced an index by a pointer that steps by {} bytes", group.stride))
                    .routine()
            });
            has_changed = true;
        }
        if let Some(test) = self.induction.test {
            has_changed |= self.remove_counters(test, needed, no_wrap(test.counter.step), log);
        }
        has_changed
    }

    /// Adds a counter, and gives its phi and its next value.
    fn new_counter(&mut self, start: Value, step: i64, no_wrap: Flags) -> (Value, Value) {
        let (b, latch) = (&mut *self.b, self.induction.latch);
        b.block = self.this.header;
        let (phi, step) = (b.phi(Type::I32), b.word(step));
        let next = b.at_end_of(latch, |b| b.emit(Op::Add, Type::I32, &[phi, step]));
        b.func[next].flags = no_wrap;
        b.func.set_args(
            phi,
            &if b.func[self.this.header].predecessors[0] == latch { [next, start] } else { [start, next] },
        );
        (phi, next)
    }

    fn give_pointer(&mut self, group: &Group, no_wrap: Flags) {
        let lowest = group.members.iter().map(|member| member.offset).min().unwrap_or(0);
        let reaches = |member: &Member| {
            self.b.subtarget.is_free_offset(member.ty, member.size, i64::from(member.offset) - i64::from(lowest))
        };
        let plain = if group.members.iter().all(reaches) { lowest } else { group.members[0].offset };
        let max_negative = if self.b.func.attributes.optimize_size { 0 } else { MAX_NEGATIVE_OFFSETS };
        let suits = |last: &Member| {
            let negative = group.members.iter().filter(|member| member.offset < last.offset);
            !self.b.subtarget.prefers_positive_offsets() || negative.count() <= max_negative
        };
        let anchor = self.post_increment_member(group).filter(suits).map_or(plain, |last| last.offset);
        let counters = &self.induction.counters;
        let start = self.b.at_end_of(self.this.preheader, |b| {
            let mut constant = i64::from(anchor);
            let mut sum = b.word(0);
            for &(value, factor) in &group.terms {
                let value = counters.iter().find(|counter| counter.phi == value).map_or(value, |counter| counter.start);
                let (value, offset) =
                    b.func.constant(value).map_or(b.func.split_offset(value), |known| (b.word(0), known));
                constant = constant.wrapping_add(offset.wrapping_mul(factor.into()));
                let term = b.imm(Op::Mul, value, factor.into());
                sum = b.binary(Op::Add, sum, term);
            }
            b.imm(Op::Add, sum, constant)
        });
        let (pointer, _) = self.new_counter(start, group.stride.into(), no_wrap);
        // Members come in the order of their blocks, so each block is rewritten once.
        let mut members = group.members.iter().peekable();
        while let Some(block) = members.peek().and_then(|member| self.b.func.block_of(member.node)) {
            self.b.rewrite_block(block, &mut |b, node| {
                if let Some(member) = members.next_if(|member| member.node == node) {
                    b.func.args_mut(node)[0] = b.imm(Op::Add, pointer, member.offset.wrapping_sub(anchor).into());
                }
                true
            });
        }
    }

    /// Takes their last uses from the counters that are not `needed`: the test, and what comes after the loop.
    fn remove_counters(&mut self, test: ExitTest, needed: u32, no_wrap: Flags, log: &mut Log) -> bool {
        let counters = self.induction.counters.clone();
        let unneeded =
            || counters.iter().enumerate().filter(|(index, _)| needed & 1 << index == 0).map(|(_, counter)| counter);
        let counts_down_already = test.offset == test.counter.step && self.b.func.constant(test.bound) == Some(0);
        let is_replaced = |counter: &InductionVariable| counter.phi == test.counter.phi && !counts_down_already;
        let stride = test.counter.step.abs();
        let has_known_end = |counter: &&InductionVariable| {
            self.induction.has_one_exit
                && counter.step % stride == 0
                && (counter.phi != test.counter.phi || !counts_down_already)
        };
        let ended: SmallVec<[InductionVariable; 4]> = unneeded().filter(has_known_end).copied().collect();
        if ended.is_empty() && !unneeded().any(is_replaced) {
            return false;
        }
        let distance = self.b.at_end_of(self.this.preheader, |b| test.distance(b));
        if unneeded().any(is_replaced) {
            let (_, left) = self.new_counter(distance, -stride, no_wrap);
            let latch = self.induction.latch;
            let cond = if self.b.func[latch].successors[0].block == self.this.header { Cond::Ne } else { Cond::Eq };
            let compare = self.b.at_end_of(latch, |b| b.cmp_imm(cond, left, 0));
            let branch = self.b.func.terminator(latch);
            self.b.func.set_args(branch, &[compare]);
            log.remark(|| Remark::done(self.b.span, "this loop now counts down to zero").routine());
        }
        for counter in ended {
            let (last, end) = self.b.at_end_of(self.this.preheader, |b| {
                let travelled = b.imm(Op::Mul, distance, counter.step / stride);
                let end = b.binary(Op::Add, counter.start, travelled);
                (b.imm(Op::Add, end, -counter.step), end)
            });
            self.b.func.replace(counter.phi, last);
            self.b.func.replace(counter.next, end);
        }
        true
    }
}
