//! Loads a number whole that the input puts together from its bytes or halves.

use smallvec::SmallVec;

use super::pair::joined;
use super::window::{Seen, Window, is_store};
use crate::lir::opt::memory::Location;
use crate::lir::simplify::with_constant;
use crate::lir::{Builder, Extension, Function, Op, Type, Value, expand};
use crate::mir::MemAccess;

/// For an `Or` of shifted loads that lie side by side, one load of them all.
pub(super) fn load_whole(b: &mut Builder<'_>, window: &mut Window, node: Value) -> Option<Value> {
    if b.func.op(node) != Op::Or || b.ty(node) != Type::I32 {
        return None;
    }
    let mut pieces = loaded_pieces(b.func, &window.seen, node)?;
    pieces.sort_by_key(|(piece, _)| piece.location.offset);
    let first = pieces[0].0;
    let (mut memory, mut is_little, mut is_big) =
        (MemAccess { size: 0, ..first.location.memory }, true, pieces.len() == 4);
    for (piece, shift) in &pieces {
        let start = i64::from(memory.size);
        if first.location.distance_to(&piece.location) != Some(start) {
            return None;
        }
        (is_little, is_big) = (is_little && *shift == 8 * start, is_big && *shift == 24 - 8 * start);
        memory = joined(memory, piece.location.memory);
    }
    let address = b.func.arg(first.node, 0);
    let memory = b.with_known_align(address, memory);
    if !(is_little || is_big) || !matches!(memory.size, 2 | 4) || !expand::is_whole(b, Type::I32, &memory) {
        return None;
    }
    let position = b.func[b.block].body.len();
    let whole = b.load(Type::I32, address, memory, Extension::Zero);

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
