//! Vector operations that the target lacks at every length, in terms of other vector operations.
//!
//! Each uses only operations that are simpler than its own or that are native, so that expansion ends.

use crate::lir::types::low_bits;
use crate::lir::{Builder, Cond, Extension, Op, Type, Value, Values};

/// None if the operation is better done on scalars.
pub(super) fn compose(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    use Op::*;
    let (x, y) = (args[0], args[args.len() - 1]);
    let can_blend = b.has_vector_op(Blend, ty, ty.as_mask());
    match op {
        Cmp(cond) => compare(b, ty, [cond.swapped(), cond.inverse(), cond.inverse().swapped()].map(Cmp), x, y),
        FCmp(cond) => compare(b, ty, [cond.swapped(), cond.inverse(), cond.inverse().swapped()].map(FCmp), x, y),
        Select if ty.is_mask() => {
            let arms = [b.unmasked(args[1]), b.unmasked(y)];
            let chosen = b.select(x, arms[0], arms[1]);
            Some(b.is_negative(chosen))
        }
        Select if can_blend => {
            let mask = b.splat(ty.as_mask(), x);
            Some(b.blend(mask, args[1], y))
        }
        SExt if b.ty(x).is_mask() => {
            let arms = [b.int(ty, -1), b.int(ty, 0)];
            Some(b.blend(x, arms[0], arms[1]))
        }
        SMin | SMax | UMin | UMax if can_blend => {
            let is_greater = b.cmp(if matches!(op, SMin | SMax) { Cond::Sgt } else { Cond::Ugt }, x, y);
            Some(if matches!(op, SMax | UMax) { b.blend(is_greater, x, y) } else { b.blend(is_greater, y, x) })
        }
        ZExt | SExt | Truncate => resize_by_shuffle(b, op, ty, x),
        // Two words take fewer scalar instructions than any of the sequences below.
        _ if !ty.has_int_lanes() || (ty.lane_bits() >= 32 && super::register_type(b.subtarget, ty).lanes() <= 2) => {
            None
        }
        Abs => {
            let negated = b.subtract_from(0, x);
            Some(b.binary(SMax, x, negated))
        }
        SAddSat | SSubSat | UAddSat | USubSat => Some(saturating(b, op, x, y)),
        Mul | SMulHigh | UMulHigh => multiply(b, op, x, y),
        Shl | LShr | AShr if ty.lane_bits() == 8 && ty.lanes() >= 4 => shift_bytes(b, op, x, y),
        Shl | LShr | AShr if b.has_vector_op(op.with_count_per_lane(), ty, ty) => {
            let count = b.zext(y, ty.scalar());
            let counts = b.splat(ty, count);
            // The builder would turn this back into a shift by one count.
            let op = op.with_count_per_lane();
            Some(super::expand(b, op, ty, &[x, counts]).unwrap_or_else(|| b.emit(op, ty, &[x, counts])))
        }
        Shl | LShr | ShlLanes | LShrLanes => promote(b, op, args, Extension::Zero),
        AShr | AShrLanes => promote(b, op, args, Extension::Sign),
        CountOnes => Some(promote(b, op, args, Extension::Zero).unwrap_or_else(|| count_ones(b, x))),
        LeadingZeros => Some(leading_zeros(b, x)),
        TrailingZeros => {
            let (inverted, less_one) = (b.not(x), b.imm(Add, x, -1));
            let below_lowest = b.binary(And, inverted, less_one);
            if !b.has_vector_op(LeadingZeros, ty, ty) {
                return Some(b.unary(CountOnes, below_lowest));
            }
            let others = b.unary(LeadingZeros, below_lowest);
            Some(b.subtract_from(ty.lane_bits().into(), others))
        }
        ByteSwap => Some(swap_bytes(b, x)),
        BitReverse => {
            let swapped = swap_bytes(b, x);
            Some([4, 2, 1].into_iter().fold(swapped, |x, width| swap_fields(b, x, width)))
        }
        _ => None,
    }
}

/// The forms are the comparison with its operands exchanged, its opposite, and the opposite with them exchanged.
fn compare(b: &mut Builder<'_>, ty: Type, forms: [Op; 3], x: Value, y: Value) -> Option<Value> {
    let form = forms.iter().position(|&op| b.has_vector_op(op, ty, b.ty(x)))?;
    let mask = b.op(forms[form], ty, &if form == 1 { [x, y] } else { [y, x] });
    Some(if form == 0 { mask } else { b.not(mask) })
}

/// Interleaves narrow lanes with zeros, or takes every other one.
fn resize_by_shuffle(b: &mut Builder<'_>, op: Op, ty: Type, x: Value) -> Option<Value> {
    let (narrow, wide) = if op == Op::Truncate { (ty, b.ty(x)) } else { (b.ty(x), ty) };
    super::shuffle::register_type(b, narrow)?;
    b.subtarget.vector_register_type(wide)?;
    if op == Op::Truncate {
        let halves = b.bitcast(x, wide.regrouped(narrow.lane_bits()));
        return Some(b.shuffle(&[halves], (0..ty.lanes()).map(|lane| Some(2 * lane))));
    }
    // For its sign, a lane goes to the upper half, and is shifted down.
    let (zero, own_half) = (b.int(narrow, 0), u32::from(op == Op::SExt));
    let picks = (0..2 * ty.lanes()).map(|at| Some(if at % 2 == own_half { at / 2 } else { ty.lanes() }));
    let halves = b.shuffle(&[x, zero], picks);
    let extended = b.bitcast(halves, ty);
    Some(b.imm(Op::AShr, extended, (own_half * narrow.lane_bits()).into()))
}

/// The operation on lanes of twice the width, if it is native there.
fn promote(b: &mut Builder<'_>, op: Op, args: &[Value], extension: Extension) -> Option<Value> {
    let bits = b.ty(args[0]).lane_bits();
    let wide = b.ty(args[0]).with_lane_bits(2 * bits);
    if !b.has_vector_op(op, wide, wide) {
        return None;
    }
    let extend = |&arg: &Value| if b.ty(arg).is_vector() { b.resize_lanes(arg, 2 * bits, extension) } else { arg };
    let args: Values = args.iter().map(extend).collect();
    let result = b.op(op, wide, &args);
    Some(b.resize_lanes(result, bits, extension))
}

fn saturating(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Value {
    if op == Op::UAddSat {
        let room = b.not(x);
        let added = b.binary(Op::UMin, y, room);
        return b.binary(Op::Add, x, added);
    } else if op == Op::USubSat {
        let larger = b.binary(Op::UMax, x, y);
        return b.binary(Op::Sub, larger, y);
    }
    // `y` is clamped to what `x` has room for, on either side.
    let greatest = low_bits(b.ty(x).lane_bits() - 1) as i64;
    let (least, most) = if op == Op::SAddSat {
        let (negative, positive) = (b.imm(Op::SMin, x, 0), b.imm(Op::SMax, x, 0));
        (b.subtract_from(!greatest, negative), b.subtract_from(greatest, positive))
    } else {
        let (positive, negative) = (b.imm(Op::SMax, x, -1), b.imm(Op::SMin, x, -1));
        (b.imm(Op::Sub, positive, greatest), b.imm(Op::Sub, negative, !greatest))
    };
    let raised = b.binary(Op::SMax, y, least);
    let clamped = b.binary(Op::SMin, raised, most);
    b.binary(if op == Op::SAddSat { Op::Add } else { Op::Sub }, x, clamped)
}

fn multiply(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Option<Value> {
    let (ty, bits) = (b.ty(x), b.ty(x).lane_bits());
    let (wide, widening) = (ty.with_lane_bits(2 * bits), if op == Op::SMulHigh { Op::SMulWide } else { Op::UMulWide });
    if bits < 64 && b.has_vector_op(widening, wide, ty) {
        let product = b.op(widening, wide, &[x, y]);
        let kept = b.imm(Op::LShr, product, if op == Op::Mul { 0 } else { bits.into() });
        return Some(b.resize_lanes(kept, bits, Extension::Zero));
    } else if op == Op::Mul {
        return promote(b, op, &[x, y], Extension::Zero);
    }
    // The high halves of signed and unsigned products differ by each factor whose partner has its top bit set.
    let (other, correction) = if op == Op::SMulHigh { (Op::UMulHigh, Op::Sub) } else { (Op::SMulHigh, Op::Add) };
    if !b.has_vector_op(other, ty, ty) {
        return None;
    }
    let mut high = b.binary(other, x, y);
    for (factor, partner) in [(x, y), (y, x)] {
        let sign = b.sign_mask(partner);
        let term = b.binary(Op::And, factor, sign);
        high = b.binary(correction, high, term);
    }
    Some(high)
}

/// Shifts pairs of bytes, and clears the bits that cross from one to the other.
fn shift_bytes(b: &mut Builder<'_>, op: Op, x: Value, count: Value) -> Option<Value> {
    let (ty, logical) = (b.ty(x), if op == Op::Shl { op } else { Op::LShr });
    // The pairs must lie in the same registers as the bytes.
    let lanes = super::register_type(b.subtarget, ty).lanes().max(ty.lanes());
    let pairs = ty.with_lanes(lanes).regrouped(16);
    if !b.has_vector_op(logical, pairs, pairs) {
        return None;
    }
    let shifted_splat = |b: &mut Builder<'_>, byte| {
        let byte = b.word(byte);
        let shifted = b.binary(logical, byte, count);
        b.splat(ty, shifted)
    };
    let widened = b.with_lanes(x, lanes);
    let paired = b.bitcast(widened, pairs);
    let shifted = b.binary(logical, paired, count);
    let shifted = b.bitcast(shifted, ty.with_lanes(lanes));
    let (shifted, kept) = (b.with_lanes(shifted, ty.lanes()), shifted_splat(b, 0xff));
    let result = b.binary(Op::And, shifted, kept);
    if op != Op::AShr {
        return Some(result);
    }
    let sign = shifted_splat(b, 0x80);
    let flipped = b.binary(Op::Xor, result, sign);
    Some(b.binary(Op::Sub, flipped, sign))
}

/// Ones in the lower of every two fields of this width.
fn lower_fields(width: u32) -> i64 {
    (u64::MAX / ((1 << width) + 1)) as i64
}

/// Adds neighbouring fields, of twice the width each time.
fn count_ones(b: &mut Builder<'_>, x: Value) -> Value {
    let ty = b.ty(x);
    let (mut counts, mut width) = (x, 1);
    if ty.lane_bits() > 16 && b.has_vector_op(Op::CountOnes, ty.regrouped(16), ty.regrouped(16)) {
        let halves = b.bitcast(x, ty.regrouped(16));
        let counted = b.unary(Op::CountOnes, halves);
        (counts, width) = (b.bitcast(counted, ty), 16);
    }
    while width < ty.lane_bits() {
        let upper = b.imm(Op::LShr, counts, width.into());
        let [lower, upper] = [counts, upper].map(|field| b.imm(Op::And, field, lower_fields(width)));
        (counts, width) = (b.binary(Op::Add, lower, upper), 2 * width);
    }
    counts
}

fn leading_zeros(b: &mut Builder<'_>, x: Value) -> Value {
    let bits = b.ty(x).lane_bits();
    if let Some(count) = promote(b, Op::LeadingZeros, &[x], Extension::Zero) {
        return b.imm(Op::Sub, count, bits.into());
    }
    let mut smeared = x;
    for step in 0..bits.ilog2() {
        let lower = b.imm(Op::LShr, smeared, 1 << step);
        smeared = b.binary(Op::Or, smeared, lower);
    }
    let above_highest = b.not(smeared);
    b.unary(Op::CountOnes, above_highest)
}

fn swap_bytes(b: &mut Builder<'_>, x: Value) -> Value {
    let ty = b.ty(x);
    if ty.lane_bits() == 8 {
        return x;
    } else if b.subtarget.vector_register_type(ty.regrouped(8)).is_none() {
        return (3..ty.lane_bits().ilog2()).fold(x, |x, power| swap_fields(b, x, 1 << power));
    }
    let bytes = b.bitcast(x, ty.regrouped(8));
    let swapped = b.shuffle(&[bytes], (0..ty.bytes()).map(|byte| Some(byte ^ (ty.lane_bits() / 8 - 1))));
    b.bitcast(swapped, ty)
}

fn swap_fields(b: &mut Builder<'_>, x: Value, width: u32) -> Value {
    let (lower, upper) = (b.imm(Op::And, x, lower_fields(width)), b.imm(Op::LShr, x, width.into()));
    let (raised, lowered) = (b.imm(Op::Shl, lower, width.into()), b.imm(Op::And, upper, lower_fields(width)));
    b.binary(Op::Or, raised, lowered)
}
