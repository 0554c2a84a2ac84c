//! Turns any movement of lanes into shuffles that have two operands and a result of one legal type.

use cranelift_entity::packed_option::ReservedValue;

use super::simplify::known_lane;
use super::{Picks, is_legal, native_lanes};
use crate::lir::op::LanesId;
use crate::lir::{Builder, Function, Op, Type, Value, Values};

/// Where a lane of a result comes from: a vector, and a lane of it.
type LaneSource = Option<(Value, u32)>;

/// The type at which the target shuffles such vectors.
pub(super) fn register_type(b: &Builder<'_>, ty: Type) -> Option<Type> {
    native_lanes(b.subtarget, Op::Shuffle(LanesId::reserved_value()), ty, ty).map(|lanes| ty.with_lanes(lanes))
}

fn sources(func: &Function, args: &[Value], picks: &[Option<u32>]) -> Vec<LaneSource> {
    let each = func.ty(args[0]).lanes();
    let source =
        |pick: u32| Some((args[(pick / each) as usize], pick % each)).filter(|(arg, _)| func.op(*arg) != Op::Undef);
    picks.iter().map(|pick| pick.and_then(source)).collect()
}

/// The vector and its first lane, if all lanes follow in order from one that is a multiple of their number.
fn run_of(lanes: &[LaneSource]) -> Option<(Value, u32)> {
    let mut defined =
        lanes.iter().zip(0..).filter_map(|(lane, at)| lane.map(|(from, lane)| (from, lane.wrapping_sub(at))));
    let first = defined.next().filter(|(_, start)| start % lanes.len() as u32 == 0)?;
    defined.all(|other| other == first).then_some(first)
}

pub(super) fn simplify(b: &mut Builder<'_>, ty: Type, args: &[Value], picks: &[Option<u32>]) -> Option<Value> {
    let (lanes, each) = (sources(b.func, args, picks), b.ty(args[0]).lanes());
    let Some(&(first, lane)) = lanes.iter().flatten().next() else { return Some(b.undef(ty)) };
    if lanes.iter().flatten().all(|&(from, _)| b.func.op(from).is_leaf()) {
        return constant(b, ty, &lanes);
    } else if b.func.is_expanded {
        return if each == ty.lanes() { run_of(&lanes).map(|(whole, _)| whole) } else { None };
    }
    // Whole operands, or whole parts of one, need no shuffle.
    let length = each.min(ty.lanes());
    let is_unused = |part: &[LaneSource]| part.iter().all(Option::is_none);
    if lanes.chunks(length as usize).all(|part| is_unused(part) || run_of(part).is_some()) {
        let cut = |part| match run_of(part) {
            Some((whole, start)) => b.piece_of(whole, length, start / length),
            None => b.undef(ty.with_lanes(length)),
        };
        let parts: Values = lanes.chunks(length as usize).map(cut).collect();
        return Some(b.join(&parts));
    }
    if !lanes.iter().flatten().all(|&other| other == (first, lane)) {
        return None;
    }
    let scalar = known_lane(b, first, lane)?;
    Some(b.splat(ty, scalar))
}

/// The lanes that come from constants, with a copy of one of them in the others.
fn constant(b: &mut Builder<'_>, ty: Type, lanes: &[LaneSource]) -> Option<Value> {
    let known = |lane: &LaneSource| match lane.map(|(from, lane)| (b.func.op(from), lane))? {
        (Op::Const(bits), _) => Some(bits),
        (Op::ConstVector(list), lane) => Some(b.func.lane_list(list)[lane as usize]),
        _ => None,
    };
    let known: Vec<Option<i64>> = lanes.iter().map(known).collect();
    let first = *known.iter().flatten().next()?;
    Some(b.vector_constant(ty, |lane| known[lane as usize].unwrap_or(first)))
}

pub(super) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let from = b.ty(args[0]);
    let picks: Picks = match op {
        Op::Shuffle(_) if from == ty && args.len() == 2 && register_type(b, ty) == Some(ty) => return None,
        Op::Shuffle(list) => b.func.picks(list),
        _ if !is_legal(b.subtarget, ty) || is_legal(b.subtarget, from) => return None,
        Op::HighLanes => (ty.lanes()..from.lanes()).map(Some).collect(),
        _ => (0..ty.lanes()).map(Some).collect(),
    };
    let mut lanes: Vec<LaneSource> = sources(b.func, args, &picks).into_iter().map(|lane| origin(b, lane?)).collect();
    match run_of(&lanes) {
        Some((whole, _)) if b.ty(whole) == ty => return Some(whole),
        _ if !ty.is_mask() => return Some(assemble(b, ty, &lanes)),
        _ => {}
    }
    for mask in distinct(&lanes) {
        let integers = b.unmasked(mask);
        for lane in lanes.iter_mut().filter(|lane| lane.is_some_and(|(from, _)| from == mask)) {
            *lane = lane.and_then(|(_, lane)| origin(b, (integers, lane)));
        }
    }
    let assembled = assemble(b, ty.as_int(), &lanes);
    Some(b.is_negative(assembled))
}

/// The constant or the value of a legal type that a lane lies in.
fn origin(b: &Builder<'_>, (mut vector, mut lane): (Value, u32)) -> LaneSource {
    loop {
        let (args, ty) = (b.func.args(vector), b.ty(vector));
        (vector, lane) = match b.func.op(vector) {
            Op::Undef => return None,
            Op::Concat => (args[(2 * lane / ty.lanes()) as usize], lane % (ty.lanes() / 2)),
            Op::LowLanes if !is_legal(b.subtarget, ty) => (args[0], lane),
            Op::HighLanes if !is_legal(b.subtarget, ty) => (args[0], lane + ty.lanes()),
            _ => return Some((vector, lane)),
        };
    }
}

fn distinct(lanes: &[LaneSource]) -> Values {
    let mut found = Values::new();
    for &(from, _) in lanes.iter().flatten() {
        if !found.contains(&from) {
            found.push(from);
        }
    }
    found
}

/// The vector of type `ty` that has these lanes.
fn assemble(b: &mut Builder<'_>, ty: Type, lanes: &[LaneSource]) -> Value {
    let Some(register) = register_type(b, ty) else { return through_scalars(b, ty, lanes) };
    let (length, mut lanes) = (register.lanes(), lanes.to_vec());
    lanes.resize(lanes.len().max(length as usize), None);
    let is_at_hand =
        |&from: &Value| b.func.op(from).is_leaf() || (length / 2..=2 * length).contains(&b.ty(from).lanes());
    if !distinct(&lanes).iter().all(is_at_hand) {
        return through_scalars(b, ty, &lanes[..ty.lanes() as usize]);
    }
    // From here on, every lane comes from a constant or from a value of the register's type.
    for from in distinct(&lanes).into_iter().filter(|&from| !b.func.op(from).is_leaf()).collect::<Values>() {
        let pieces: Values = (0..b.ty(from).lanes().div_ceil(length)).map(|at| b.piece_of(from, length, at)).collect();
        for lane in lanes.iter_mut().flatten().filter(|(other, _)| *other == from) {
            *lane = (pieces[(lane.1 / length) as usize], lane.1 % length);
        }
    }
    let pieces = registers(b, register, &lanes);
    let joined = b.join(&pieces);
    b.with_lanes(joined, ty.lanes())
}

/// One register for each so many lanes.
fn registers(b: &mut Builder<'_>, ty: Type, lanes: &[LaneSource]) -> Values {
    let length = ty.lanes() as usize;
    if lanes.len() > length && lanes.chunks(length).any(|piece| distinct(piece).len() > 2) {
        let [even, odd] = [0, 1].map(|first| lanes.iter().skip(first).step_by(2).copied().collect::<Vec<_>>());
        // Records of four or more fields are interleaved two and two, which serves two results at a time.
        let in_odd = distinct(&odd);
        if !distinct(&even).iter().any(|from| in_odd.contains(from)) {
            let zip =
                |half: u32| (0..ty.lanes()).map(move |at| Some((half * ty.lanes() + at) / 2 + at % 2 * ty.lanes()));
            let pairs = registers(b, ty, &even).into_iter().zip(registers(b, ty, &odd));
            return pairs.flat_map(|(even, odd)| [0, 1].map(|half| b.shuffle(&[even, odd], zip(half)))).collect();
        }
    }
    lanes.chunks(length).map(|piece| register(b, ty, piece.to_vec())).collect()
}

fn register(b: &mut Builder<'_>, ty: Type, mut lanes: Vec<LaneSource>) -> Value {
    if let Some(constants) = constant(b, ty, &lanes) {
        for (lane, at) in lanes.iter_mut().zip(0..) {
            *lane = lane.map(|(from, lane)| if b.func.op(from).is_leaf() { (constants, at) } else { (from, lane) });
        }
    }
    loop {
        let inputs = distinct(&lanes);
        let picks = |pair: [Value; 2]| lanes.iter().map(move |lane| pick(ty, pair, (*lane)?)).collect::<Picks>();
        match inputs[..] {
            [] => return b.undef(ty),
            [only] => {
                let unused = b.undef(ty);
                return b.shuffle(&[only, unused], picks([only, only]));
            }
            [first, second] => return b.shuffle(&[first, second], picks([first, second])),
            _ => {}
        }
        for pair in inputs.chunks_exact(2) {
            merge(b, ty, [pair[0], pair[1]], &mut lanes);
        }
    }
}

fn pick(ty: Type, pair: [Value; 2], (from, lane): (Value, u32)) -> Option<u32> {
    pair.iter().position(|&input| input == from).map(|nth| nth as u32 * ty.lanes() + lane)
}

/// Replaces two inputs by one that has all lanes that are wanted of them, by the cheapest shuffle that can do so.
fn merge(b: &mut Builder<'_>, ty: Type, pair: [Value; 2], lanes: &mut [LaneSource]) {
    let length = ty.lanes();
    let wanted: Picks = lanes.iter().map(|lane| pick(ty, pair, (*lane)?)).collect();
    let mut in_place = vec![None; length as usize];
    let can_blend =
        wanted.iter().flatten().all(|&pick| *in_place[(pick % length) as usize].get_or_insert(pick) == pick);
    let parity = wanted.iter().flatten().next().map_or(0, |pick| pick % 2);
    let picks: Picks = if wanted.iter().flatten().all(|pick| pick % 2 == parity) {
        (0..length).map(|at| Some(2 * at + parity)).collect()
    } else if can_blend {
        in_place
    } else {
        wanted.clone()
    };
    let merged = b.shuffle(&pair, picks.iter().copied());
    for ((lane, wanted), own) in lanes.iter_mut().zip(wanted).zip(0..).filter(|((_, wanted), _)| wanted.is_some()) {
        let found = if picks[own as usize] == wanted { None } else { picks.iter().position(|&pick| pick == wanted) };
        *lane = Some((merged, found.map_or(own, |at| at as u32)));
    }
}

/// Moves whole words if it can, and else single lanes.
fn through_scalars(b: &mut Builder<'_>, ty: Type, lanes: &[LaneSource]) -> Value {
    let per_word = (32 / ty.lane_bits()).max(1);
    let is_word = |word: &[LaneSource]| word.iter().all(Option::is_none) || run_of(word).is_some();
    if ty.lane_bits() < 32 && ty.bits() >= 32 && lanes.chunks(per_word as usize).all(is_word) {
        let fetch = |word| match run_of(word) {
            Some((from, start)) => b.vector_word(from, start / per_word),
            None => b.undef(Type::I32),
        };
        let words: Values = lanes.chunks(per_word as usize).map(fetch).collect();
        return b.vector_of_words(ty, &words);
    }
    let fetch = |lane: &LaneSource| match *lane {
        Some((from, lane)) => b.extract(from, lane),
        None => b.undef(ty.scalar()),
    };
    let scalars: Values = lanes.iter().map(fetch).collect();
    b.vector_of(ty, &scalars)
}
