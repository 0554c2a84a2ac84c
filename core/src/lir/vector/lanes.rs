//! Expands bitcasts of vectors, and the accesses to single lanes.

use super::simplify::known_lane;
use super::{is_legal, register_type};
use crate::lir::{Builder, Cond, Extension, Op, Type, Value, Values};

pub(super) fn bitcast(b: &mut Builder<'_>, ty: Type, x: Value) -> Option<Value> {
    let from = b.ty(x);
    let has_register = |ty| is_legal(b.subtarget, ty) && !(ty == Type::I64 && b.splits_i64());
    if has_register(ty) && has_register(from) {
        return None;
    }
    Some(match (b.func.op(x), b.func.args(x)) {
        (Op::Concat, &[low, high]) if ty.lanes() >= 4 => {
            let [low, high] = [low, high].map(|half| b.bitcast(half, ty.halved()));
            b.concat(low, high)
        }
        (half @ (Op::LowLanes | Op::HighLanes), &[whole]) if ty.is_vector() => {
            let whole = b.bitcast(whole, ty.with_lanes(2 * ty.lanes()));
            b.op(half, ty, &[whole])
        }
        _ => {
            let words: Values = match from.bits() {
                bits if from.is_vector() => (0..bits.div_ceil(32)).map(|index| b.vector_word(x, index)).collect(),
                32 => Values::from_slice(&[b.as_int(x)]),
                _ => {
                    let bits = b.as_int(x);
                    Values::from_slice(&b.halves(bits))
                }
            };
            match words[..] {
                _ if ty.is_vector() => b.vector_of_words(ty, &words),
                [low, high] => {
                    let bits = b.pair(low, high);
                    b.bitcast(bits, ty)
                }
                _ => b.bitcast(words[0], ty),
            }
        }
    })
}

/// How an access to a lane comes closer to one that the target has.
enum Step {
    Native,
    /// To so many lanes.
    Widen(u32),
    Split,
    AsIntegers,
    /// The lane is a field of a word.
    InWord,
    /// The lane is a half of an `i64`, or the other way round.
    InPair,
}

fn step(b: &Builder<'_>, op: Op, ty: Type) -> Step {
    let register = register_type(b.subtarget, ty);
    match ty.lane_bits() {
        _ if ty.lanes() < register.lanes() => Step::Widen(register.lanes()),
        _ if ty.lanes() > register.lanes() => Step::Split,
        _ if b.is_native(op, if op == Op::ExtractLane { ty.scalar() } else { ty }, ty) => Step::Native,
        _ if ty.bits() > 64 && is_legal(b.subtarget, ty.halved()) => Step::Split,
        _ if ty.has_float_lanes() && is_legal(b.subtarget, ty.as_int()) => Step::AsIntegers,
        ..32 => Step::InWord,
        _ => Step::InPair,
    }
}

/// Whether the index is in the upper half of so many lanes, and its place within its half.
fn split_index(b: &mut Builder<'_>, index: Value, lanes: u32) -> (Value, Value) {
    (b.cmp_imm(Cond::Uge, index, (lanes / 2).into()), b.imm(Op::And, index, i64::from(lanes / 2) - 1))
}

/// The index of the word that holds a narrow lane, and the number of the lane's lowest bit in it.
fn place_in_word(b: &mut Builder<'_>, index: Value, bits: u32) -> (Value, Value) {
    let first_bit = b.imm(Op::Shl, index, bits.ilog2().into());
    (b.imm(Op::LShr, index, (32 / bits).ilog2().into()), b.imm(Op::And, first_bit, 31))
}

/// A vector as words. One word is an `i32`.
fn as_words(b: &mut Builder<'_>, vector: Value) -> Value {
    let ty = b.ty(vector);
    b.bitcast(vector, if ty.bits() == 32 { Type::I32 } else { ty.regrouped(32) })
}

pub(super) fn extract(b: &mut Builder<'_>, vector: Value, index: Value) -> Option<Value> {
    let ty = b.ty(vector);
    Some(match step(b, Op::ExtractLane, ty) {
        Step::Native => return None,
        Step::Widen(lanes) => {
            let widened = b.with_lanes(vector, lanes);
            b.extract_at(widened, index)
        }
        Step::Split => {
            let (is_high, within) = split_index(b, index, ty.lanes());
            let [low, high] = b.vector_halves(vector);
            let half = b.select(is_high, high, low);
            b.extract_at(half, within)
        }
        Step::AsIntegers => {
            let integers = b.as_int(vector);
            let bits = b.extract_at(integers, index);
            b.bitcast(bits, ty.scalar())
        }
        Step::InWord => {
            let ((index, first_bit), words) = (place_in_word(b, index, ty.lane_bits()), as_words(b, vector));
            let word = if ty.bits() == 32 { words } else { b.extract_at(words, index) };
            b.binary(Op::LShr, word, first_bit)
        }
        Step::InPair if ty.lane_bits() == 64 => {
            let (words, first) = (as_words(b, vector), b.imm(Op::Shl, index, 1));
            let second = b.imm(Op::Or, first, 1);
            let [low, high] = [first, second].map(|index| b.extract_at(words, index));
            b.pair(low, high)
        }
        Step::InPair => {
            let (is_high, both) = (b.cmp_imm(Cond::Ne, index, 0), b.bitcast(vector, Type::I64));
            let [low, high] = b.halves(both);
            let bits = b.select(is_high, high, low);
            b.bitcast(bits, ty.scalar())
        }
    })
}

pub(super) fn insert(b: &mut Builder<'_>, vector: Value, scalar: Value, index: Value) -> Option<Value> {
    let ty = b.ty(vector);
    Some(match step(b, Op::InsertLane, ty) {
        Step::Native => return None,
        Step::Widen(lanes) => {
            let widened = b.with_lanes(vector, lanes);
            let changed = b.insert_at(widened, scalar, index);
            b.with_lanes(changed, ty.lanes())
        }
        Step::Split => {
            let (is_high, within) = split_index(b, index, ty.lanes());
            let [low, high] = b.vector_halves(vector);
            let half = b.select(is_high, high, low);
            let changed = b.insert_at(half, scalar, within);
            let (low, high) = (b.select(is_high, low, changed), b.select(is_high, changed, high));
            b.concat(low, high)
        }
        Step::AsIntegers => {
            let (integers, bits) = (b.as_int(vector), b.as_int(scalar));
            let changed = b.insert_at(integers, bits, index);
            b.bitcast(changed, ty)
        }
        Step::InWord => insert_in_word(b, vector, scalar, index),
        Step::InPair if ty.lane_bits() == 64 => {
            let (words, first, [low, high]) = (as_words(b, vector), b.imm(Op::Shl, index, 1), b.halves(scalar));
            let (words, second) = (b.insert_at(words, low, first), b.imm(Op::Or, first, 1));
            let words = b.insert_at(words, high, second);
            b.bitcast(words, ty)
        }
        Step::InPair => {
            let (is_high, both) = (b.cmp_imm(Cond::Ne, index, 0), b.bitcast(vector, Type::I64));
            let ([low, high], scalar) = (b.halves(both), b.as_int(scalar));
            let (low, high) = (b.select(is_high, low, scalar), b.select(is_high, scalar, high));
            let both = b.pair(low, high);
            b.bitcast(both, ty)
        }
    })
}

/// A run of inserts into a new vector so packs each word in a general register, and moves it over once.
fn insert_in_word(b: &mut Builder<'_>, vector: Value, scalar: Value, index: Value) -> Value {
    let ty = b.ty(vector);
    let ((word_index, first_bit), words) = (place_in_word(b, index, ty.lane_bits()), as_words(b, vector));
    let known = match b.func.constant(word_index) {
        Some(at) if ty.bits() > 32 => known_lane(b, words, at as u32),
        _ => None,
    };
    let old = match known {
        Some(word) => word,
        None if ty.bits() == 32 => words,
        // Moving a word out of a vector register is slow.
        None if ty.bits() > 64 && b.has_vector_op(Op::Blend, ty, ty.as_mask()) => {
            let (numbers, wanted) = (b.vector_constant(ty, i64::from), b.splat(ty, index));
            let (is_wanted, everywhere) = (b.cmp(Cond::Eq, numbers, wanted), b.splat(ty, scalar));
            return b.blend(is_wanted, everywhere, vector);
        }
        None => b.extract_at(words, word_index),
    };
    let (ones, bits) = (b.word(ty.mask() as i64), b.extend_low(scalar, ty.lane_bits(), Extension::Zero));
    let (field, placed) = (b.binary(Op::Shl, ones, first_bit), b.binary(Op::Shl, bits, first_bit));
    let others = b.not(field);
    let kept = b.binary(Op::And, old, others);
    let word = b.binary(Op::Or, kept, placed);
    let words = if ty.bits() == 32 { word } else { b.insert_at(words, word, word_index) };
    b.bitcast(words, ty)
}
