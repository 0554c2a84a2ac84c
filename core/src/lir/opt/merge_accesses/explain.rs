//! Finds the accesses that look adjacent and have stayed apart, and says why.

use rustc_hash::FxHashMap;

use super::address::{LooseAddress, WrappingIndex};
use super::pair::{self, Obstacle};
use super::window::{MAX_WINDOW, Seen, is_store};
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::{Block, Dominators};
use crate::lir::opt::memory::{Location, may_touch_anything};
use crate::lir::{Builder, Function, Op};
use crate::pass::{InputNames, Log};

/// How many of the accesses at the next offset are tried as a partner.
const MAX_CANDIDATES: usize = 4;
/// How many operations between two accesses are searched for what is in the way.
const MAX_DISTANCE: usize = 1024;
/// How many of its other accesses a remark points at.
const MAX_LABELS: usize = 3;

#[derive(Clone, Copy)]
struct Access {
    seen: Seen,
    block: Block,
    /// Its position among all accesses of the function.
    number: usize,
    /// From the base of its group, if no index wraps around.
    offset: i64,
    wrapping_index: Option<WrappingIndex>,
}

struct Blocker {
    why: String,
    label: Option<(Span, &'static str)>,
    help: Option<String>,
    is_routine: bool,
}

/// The accesses of a group that stay apart in one block for one reason. The first is the later one of its pair.
struct Miss {
    blocker: Blocker,
    accesses: Vec<Access>,
}

pub(super) fn missed_merges(b: &Builder<'_>, names: InputNames<'_>, log: &mut Log) {
    let analyses = b.func.analyses();
    for group in groups(b.func) {
        let mut misses: Vec<Miss> = Vec::new();
        let mut numbers = FxHashMap::default();
        for [low, high] in adjacent_pairs(&group, &analyses.dominators) {
            let blocker = why_apart(b, names, [low, high]);
            let [earlier, later] = in_order([low, high]);
            let key = (later.block, later.seen.location.memory.size, blocker.why.clone());
            let number = *numbers.entry(key).or_insert(misses.len());
            if number == misses.len() {
                misses.push(Miss { blocker, accesses: Vec::new() });
            }
            misses[number].accesses.extend([later, earlier]);
        }
        for miss in misses {
            log.remark(|| describe(b.func, miss));
        }
    }
}

/// The loads, and the stores, whose addresses differ by constants. Each group is sorted by offset.
fn groups(func: &Function) -> Vec<Vec<Access>> {
    let (mut groups, mut numbers, mut count) = (Vec::<Vec<Access>>::new(), FxHashMap::default(), 0);
    for &block in &func.order {
        for (position, &node) in func[block].body.iter().enumerate() {
            let Some(location) = Location::of_any(func, node) else { continue };
            let LooseAddress { base, offset, wrapping_index } = LooseAddress::of(func, func.arg(node, 0));
            let key = (base, location.memory.address_space, is_store(func, node));
            let group = *numbers.entry(key).or_insert(groups.len());
            if group == groups.len() {
                groups.push(Vec::new());
            }
            let seen = Seen { node, location, position };
            groups[group].push(Access { seen, block, number: count, offset, wrapping_index });
            count += 1;
        }
    }
    for group in &mut groups {
        group.sort_unstable_by_key(|access| (access.offset, access.number));
    }
    groups
}

/// Each access is in one pair at most, lower address first. Partners within a block are preferred, and others count
/// only if one's block dominates the other's.
fn adjacent_pairs(group: &[Access], dominators: &Dominators) -> Vec<[Access; 2]> {
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; group.len()]);
    for crosses_blocks in [false, true] {
        for (index, &low) in group.iter().enumerate() {
            if is_paired[index] {
                continue;
            }
            let end = low.offset.wrapping_add(low.seen.location.memory.size.into());
            let nearest = group.partition_point(|other| (other.offset, other.number) < (end, low.number));
            let suits = |&other: &usize| {
                let [earlier, later] = in_order([low, group[other]]).map(|access| access.block);
                let is_reached = if crosses_blocks { dominators.dominates(earlier, later) } else { earlier == later };
                other != index && !is_paired[other] && group[other].offset == end && is_reached
            };
            let candidates = nearest.saturating_sub(MAX_CANDIDATES)..group.len().min(nearest + MAX_CANDIDATES);
            if let Some(other) = candidates.filter(suits).min_by_key(|&other| group[other].number.abs_diff(low.number))
            {
                (is_paired[index], is_paired[other]) = (true, true);
                pairs.push([low, group[other]]);
            }
        }
    }
    pairs
}

fn in_order([first, second]: [Access; 2]) -> [Access; 2] {
    if first.number < second.number { [first, second] } else { [second, first] }
}

fn why_apart(b: &Builder<'_>, names: InputNames<'_>, [low, high]: [Access; 2]) -> Blocker {
    let (func, [first, second]) = (&*b.func, [low, high].map(|access| access.seen.location));
    let (size, has_known_distance) = (first.memory.size, first.distance_to(&second).is_some());
    if first.memory.is_ordered() || second.memory.is_ordered() {
        return Blocker::new("a volatile or atomic access must keep its size");
    }
    if size != second.memory.size {
        return Blocker::new(format!("their sizes differ: {} and {} bits", 8 * size, 8 * second.memory.size)).routine();
    }
    if !has_known_distance && let Some(index) = high.wrapping_index.or(low.wrapping_index) {
        return wraps(func, names, index);
    }
    if low.block != high.block {
        return Blocker::new("they are in different blocks")
            .help("do both accesses before the branch, or both after it");
    }
    if size >= 4
        && let Some(pass) = b.subtarget.later_merging_pass()
    {
        return Blocker::new(format!("that is left to `{pass}`")).routine();
    }
    let halves = [low.seen, high.seen];
    if let Err(obstacle) = pair::check_size(b, size, is_store(func, low.seen.node)).and_then(|()| pair::plan(b, halves))
    {
        return explain_obstacle(obstacle, size);
    }
    if !has_known_distance {
        return Blocker::new("their addresses are computed separately").help("use constant offsets from one pointer");
    }
    what_is_between(func, low.block, in_order([low, high]).map(|access| access.seen))
}

fn wraps(func: &Function, names: InputNames<'_>, WrappingIndex { sum, bits, is_signed }: WrappingIndex) -> Blocker {
    let (span, sign) = (func[sum].span, if is_signed { "signed" } else { "unsigned" });
    Blocker::new(format!("the {sign} {bits}-bit index may wrap around in {}", names.of(span, "its sum")))
        .label(span, "if this wraps, the accesses are far apart")
        .help("add the constant to the pointer instead of the index, as in `(p + i)[1]`")
}

fn explain_obstacle(obstacle: Obstacle, size: u32) -> Blocker {
    match obstacle {
        Obstacle::Widest => Blocker::new(format!("there is no access of {} bits", 16 * size)).routine(),
        Obstacle::NarrowLoads => Blocker::new("taking the wide value apart would cost as much as the second load"),
        Obstacle::Misaligned(align) => {
            let (known, needed) = (counted(align, "byte"), 2 * size);
            Blocker::new(format!("the address is known to be aligned to {known}, and the wide access needs {needed}"))
                .help(format!(
                    "if it is aligned, say so with `__builtin_assume_aligned(p, {needed})` or `align {needed}`"
                ))
        }
        Obstacle::Float => Blocker::new("floating-point values are not merged"),
        Obstacle::CheapImmediates => Blocker::new("storing the two constants as immediates is cheaper").routine(),
        Obstacle::UnrelatedValues => Blocker::new("packing the two values would cost as much as the second store"),
    }
}

fn what_is_between(func: &Function, block: Block, [earlier, later]: [Seen; 2]) -> Blocker {
    for position in (earlier.position + 1..later.position).take(MAX_DISTANCE) {
        let node = func[block].body[position];
        let span = func[node].span;
        match Location::of(func, node) {
            Some(location) if pair::is_in_the_way(func, [earlier, later], &Seen { node, location, position }) => {
                return Blocker::new("an access between them may alias")
                    .label(span, "this may touch the same memory")
                    .help("put the two next to each other, or mark the pointers `restrict` (`noalias`)");
            }
            None if may_touch_anything(func, node) => {
                let what =
                    if matches!(func.op(node), Op::Call(_)) { "a call" } else { "an operation with side effects" };
                return Blocker::new(format!("{what} lies between them")).label(span, "no access moves past this");
            }
            _ => {}
        }
    }
    Blocker::new(format!("they are too far apart: a partner is looked for among the last {MAX_WINDOW} accesses"))
}

fn describe(func: &Function, Miss { blocker, accesses }: Miss) -> Remark {
    let first = accesses[0].seen;
    let size = first.location.memory.size;
    let has_one_size = accesses.iter().all(|access| access.seen.location.memory.size == size);
    let width = if has_one_size { format!("{}-bit ", 8 * size) } else { String::new() };
    let kind = if is_store(func, first.node) { "stores" } else { "loads" };
    let message = format!("{} adjacent {width}{kind} were not merged: {}", accesses.len(), blocker.why);
    let mut remark = Remark::missed(func[first.node].span, message).routine_if(blocker.is_routine);
    for other in accesses.iter().skip(1).take(MAX_LABELS) {
        // The pieces of one wide value of the input have one place.
        if func[other.seen.node].span != func[first.node].span {
            remark = remark.label(func[other.seen.node].span, "adjacent access");
        }
    }
    if let Some((span, label)) = blocker.label {
        remark = remark.label(span, label);
    }
    match blocker.help {
        Some(help) => remark.help(help),
        None => remark,
    }
}

impl Blocker {
    fn new(why: impl Into<String>) -> Blocker {
        Blocker { why: why.into(), label: None, help: None, is_routine: false }
    }

    fn label(self, span: Span, label: &'static str) -> Blocker {
        Blocker { label: Some((span, label)), ..self }
    }

    fn help(self, help: impl Into<String>) -> Blocker {
        Blocker { help: Some(help.into()), ..self }
    }

    fn routine(self) -> Blocker {
        Blocker { is_routine: true, ..self }
    }
}
