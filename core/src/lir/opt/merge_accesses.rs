//! Joins two neighbouring loads or stores into one of twice the size, where that is aligned well enough.
//!
//! Loads are joined only if their halves come for free, as two words do from a register pair. Stores are joined if the
//! wider value is at hand: constants, or the two halves of one value. A number that is put together from its bytes,
//! in either order, is loaded whole.

use smallvec::SmallVec;

use super::memory::{Location, may_touch_anything};
use crate::diagnostics::Remark;
use crate::lir::LirPassCx;
use crate::lir::builder::Builder;
use crate::lir::op::low_bits;
use crate::lir::simplify::with_constant;
use crate::lir::{Extension, Function, Op, Type, Value, expand};
use crate::mir::{AliasType, MemAccess, MemFlags};
use crate::pass::Log;

/// How many earlier accesses are searched for a partner.
const WINDOW: usize = 16;

#[derive(Clone, Copy)]
struct Seen {
    node: Value,
    location: Location,
    /// Where it stands in the block's new body.
    position: usize,
}

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let mut b = Builder::new(func, cx.subtarget);
    let mut has_changed = false;
    let mut window = SmallVec::<[Seen; WINDOW]>::new();
    for block in b.func.order.clone() {
        if b.func[block].body.iter().filter(|&&node| b.func.op(node).access().is_some()).nth(1).is_none() {
            continue;
        }
        window.clear();
        b.rewrite_block(block, &mut |b, node| {
            if let Some(whole) = assembled(b, &mut window, node) {
                cx.log.remark(|| Remark::done(b.span, "the pieces that this puts together are loaded at once"));
                b.func.replace(node, whole);
                has_changed = true;
                return false;
            }
            let Some(location) = Location::of(b.func, node) else {
                if may_touch_anything(b.func, node) {
                    window.clear();
                }
                return true;
            };
            let mut current = Seen { node, location, position: b.func[block].body.len() };
            b.place(node);
            while let Some(wider) = merge_with_earlier(b, &mut window, current, cx.log) {
                (current, has_changed) = (wider, true);
            }
            if window.len() == WINDOW {
                window.remove(0);
            }
            window.push(current);
            false
        });
    }
    if has_changed {
        func.sweep();
    }
}

fn is_store(func: &Function, node: Value) -> bool {
    matches!(func.op(node), Op::Store(_))
}

fn merge_with_earlier(
    b: &mut Builder<'_>,
    window: &mut SmallVec<[Seen; WINDOW]>,
    later: Seen,
    log: &mut Log,
) -> Option<Seen> {
    let (size, stores) = (later.location.memory.size, is_store(b.func, later.node));
    if size == 8 || !(stores || (size == 4 && b.subtarget.properties().has_i64)) {
        return None;
    }
    for index in (0..window.len()).rev() {
        let earlier = window[index];
        let Some(distance) = earlier.location.distance_to(&later.location) else { continue };
        if distance.abs() != size.into()
            || earlier.location.memory.size != size
            || is_store(b.func, earlier.node) != stores
        {
            continue;
        }
        let (low, high) = if distance > 0 { (earlier, later) } else { (later, earlier) };
        let memory =
            b.with_known_align(b.func.arg(low.node, 0), joined_facts(low.location.memory, high.location.memory));
        let ty = if size == 4 { Type::I64 } else { Type::I32 };
        // A wider access that is not aligned would be slow, and would keep an aligned pair from forming.
        if !expand::is_whole(b, ty, &memory) || (memory.align < memory.size && size == 4) {
            continue;
        }
        // A load moves up to its partner, and a store down.
        let moved = if stores { earlier } else { later };
        let blocks =
            |other: &&Seen| (stores || is_store(b.func, other.node)) && other.location.may_overlap(&moved.location);
        if let Some(blocker) = window[index + 1..].iter().find(blocks) {
            let reason = || Remark::missed(b.span, "neighbouring accesses were not joined");
            log.remark(|| reason().label(b.func[blocker.node].span, "this may touch the same memory"));
            continue;
        }
        let merged =
            if stores { join_stores(b, [low, high], memory) } else { join_loads(b, earlier, [low, high], memory) };
        let Some(merged) = merged else { continue };
        let message = || format!("two accesses became one of {} bytes", memory.size);
        log.remark(|| Remark::done(b.span, message()).label(b.func[earlier.node].span, "joined with this"));
        window.remove(index);
        return Some(merged);
    }
    None
}

/// The memory operand of an access to the bytes of `first` and those of `second`, which follow them.
fn joined_facts(first: MemAccess, second: MemAccess) -> MemAccess {
    let alias_type = if first.alias_type == second.alias_type { first.alias_type } else { AliasType::ANY };
    MemAccess { size: first.size + second.size, flags: first.flags & second.flags, alias_type, ..first }
}

/// Makes a node do nothing, so that the sweep drops it.
fn discard(b: &mut Builder<'_>, node: Value) {
    b.func[node].op = Op::Undef;
    b.func.set_args(node, &[]);
}

/// The earlier load becomes the wide one, where it stands.
fn join_loads(b: &mut Builder<'_>, earlier: Seen, [low, high]: [Seen; 2], memory: MemAccess) -> Option<Seen> {
    if b.ty(low.node).is_float() || b.ty(high.node).is_float() || !memory.flags.contains(MemFlags::LOAD) {
        return None;
    }
    let block = b.block;
    let further = b.func[block].body[earlier.position..].iter().position(|&node| node == earlier.node)?;
    let after = b.func[block].body.split_off(earlier.position + further);
    let address = b.imm(Op::Add, b.func.arg(earlier.node, 0), low.location.offset - earlier.location.offset);
    let wide = b.load(Type::I64, address, memory, Extension::Zero);
    for (half, op) in [(low, Op::Low), (high, Op::High)] {
        // Nodes in between already use the earlier load, so each load turns into its half.
        b.func[half.node].op = op;
        b.func.set_args(half.node, &[wide]);
    }
    b.func[block].body.extend(after);
    Some(Seen { node: wide, location: Location { memory, ..low.location }, position: earlier.position })
}

fn join_stores(b: &mut Builder<'_>, [low, high]: [Seen; 2], memory: MemAccess) -> Option<Seen> {
    let (bits, address) = (4 * memory.size, b.func.arg(low.node, 0));
    let [lower, upper] = [low, high].map(|half| b.func.arg(half.node, 1));
    let is_free =
        |b: &Builder<'_>, seen: Seen, value: i64| b.subtarget.is_free_immediate(b.func.op(seen.node), Type::I32, value);
    let value = match (b.func.constant(lower), b.func.constant(upper)) {
        _ if b.ty(lower) != Type::I32 || b.ty(upper) != Type::I32 => return None,
        // Two stores of immediates are no worse than making a pair and storing it, unless the pair is zero.
        (Some(first), Some(second))
            if bits == 32 && (first, second) != (0, 0) && is_free(b, low, first) && is_free(b, high, second) =>
        {
            return None;
        }
        (Some(_), Some(_)) if bits == 32 => b.pair(lower, upper),
        (Some(first), Some(second)) => {
            let both = b.word(first & low_bits(bits) as i64 | second << bits);
            b.extend_low(both, 2 * bits, Extension::Sign)
        }
        _ if bits == 32 => {
            let are_halves = (b.func.op(lower), b.func.op(upper)) == (Op::Low, Op::High)
                && b.func.arg(lower, 0) == b.func.arg(upper, 0);
            are_halves.then(|| b.pair(lower, upper))?
        }
        _ => {
            let slice = |value| with_constant(b.func, value, Op::LShr).unwrap_or((value, 0));
            Some(lower).filter(|_| slice(upper) == (slice(lower).0, slice(lower).1 + i64::from(bits)))?
        }
    };
    discard(b, low.node);
    discard(b, high.node);
    let (access, position) = (b.func.accesses.push(memory), b.func[b.block].body.len());
    let node = b.emit(Op::Store(access), Type::Void, &[address, value]);
    Some(Seen { node, location: Location { memory, ..low.location }, position })
}

/// For an `Or` of shifted loads that lie side by side, one load of them all.
fn assembled(b: &mut Builder<'_>, window: &mut SmallVec<[Seen; WINDOW]>, node: Value) -> Option<Value> {
    if b.func.op(node) != Op::Or || b.ty(node) != Type::I32 {
        return None;
    }
    let mut pieces = loaded_pieces(b.func, window, node)?;
    pieces.sort_by_key(|(piece, _)| piece.location.offset);
    let first = pieces[0].0;
    let (mut memory, mut is_little, mut is_big) =
        (MemAccess { size: 0, ..first.location.memory }, true, pieces.len() == 4);
    for (piece, shift) in &pieces {
        let start = i64::from(memory.size);
        first.location.distance_to(&piece.location).filter(|&distance| distance == start)?;
        (is_little, is_big) = (is_little && *shift == 8 * start, is_big && *shift == 24 - 8 * start);
        memory = joined_facts(memory, piece.location.memory);
    }
    let address = b.func.arg(first.node, 0);
    let memory = b.with_known_align(address, memory);
    if !(is_little || is_big) || !matches!(memory.size, 2 | 4) || !expand::is_whole(b, Type::I32, &memory) {
        return None;
    }
    let position = b.func[b.block].body.len();
    let whole = b.load(Type::I32, address, memory, Extension::Zero);
    if window.len() == WINDOW {
        window.remove(0);
    }
    window.push(Seen { node: whole, location: Location { memory, ..first.location }, position });
    Some(if is_little { whole } else { b.unary(Op::ByteSwap, whole) })
}

/// The loads, with their shifts, that are all of a tree of `Or`s. None of their bytes has changed since.
fn loaded_pieces(func: &Function, window: &[Seen], root: Value) -> Option<SmallVec<[(Seen, i64); 4]>> {
    let (mut pieces, mut work) = (SmallVec::new(), SmallVec::<[Value; 4]>::from_slice(&[root]));
    while let Some(value) = work.pop() {
        if pieces.len() + work.len() >= 4 {
            return None;
        } else if func.op(value) == Op::Or {
            work.extend_from_slice(func.args(value));
            continue;
        }
        let (load, shift) = with_constant(func, value, Op::Shl).unwrap_or((value, 0));
        let index = window.iter().position(|seen| seen.node == load)?;
        let is_changed_by =
            |later: &Seen| is_store(func, later.node) && later.location.may_overlap(&window[index].location);
        if !matches!(func.op(load), Op::Load(_, Extension::Zero)) || window[index + 1..].iter().any(is_changed_by) {
            return None;
        }
        pieces.push((window[index], shift));
    }
    Some(pieces)
}
