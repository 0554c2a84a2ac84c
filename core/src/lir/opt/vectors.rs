//! Does vector arithmetic in the narrowest lanes that hold its values, and finds what vector units do in one
//! instruction: widening products, averages, distances and saturation.
//!
//! C computes in `int`, so `(a + b + 1) >> 1` on bytes arrives as two extensions, three operations on lanes of four times
//! the width, and a truncation. The pass runs before vectors are split, when each of these is still one node.

use crate::diagnostics::Remark;
use crate::lir::simplify::with_constant;
use crate::lir::types::low_bits;
use crate::lir::{Builder, Extension, Function, KnownBits, LirPassCx, Op, Type, Value, Values, known_bits};

/// How many operations a truncation is moved up through.
const MAX_TRUNCATED_DEPTH: u32 = 5;

const EXTENSIONS: [Extension; 2] = [Extension::Zero, Extension::Sign];

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !func.has_vectors {
        return;
    }
    let mut b = Builder::new(func, cx.subtarget);
    for block in b.func.order.clone() {
        b.rewrite_block(block, &mut |b, node| {
            let (op, ty) = (b.func.op(node), b.ty(node));
            if !ty.is_vector() || !op.is_pure() {
                return true;
            }
            let args = Values::from_slice(b.func.args(node));
            b.func.update_bits(node);
            let Some(better) = b.simplified(op, ty, &args).or_else(|| improved(b, op, ty, &args)) else { return true };
            cx.log.remark(|| Remark::done(b.span, "narrowed or simplified a vector operation").routine());
            b.func.replace(node, better);
            false
        });
    }
    func.sweep();
}

fn make(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Value {
    b.simplified(op, ty, args).or_else(|| improved(b, op, ty, args)).unwrap_or_else(|| b.op(op, ty, args))
}

fn improved(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    use Op::*;
    let (x, y) = (*args.first()?, *args.last()?);
    if !ty.has_int_lanes() || !b.ty(x).has_int_lanes() || b.ty(x).lane_bits() == 8 {
        return None;
    }
    match op {
        Truncate => truncate(b, ty, x),
        Add | Sub | And | Or | Xor | Shl => in_narrow_lanes(b, op, args),
        Mul => in_narrow_lanes(b, op, args).or_else(|| widening_product(b, x, y)),
        LShr | AShr => shift_right(b, op, x, b.func.constant(y)?),
        SMin | SMax | UMin | UMax => saturation(b, op, x, y).or_else(|| of_narrow_values(b, op, args)),
        Abs => distance(b, x),
        _ => None,
    }
}

/// The type with lanes of half the width.
fn narrow_type(b: &Builder<'_>, value: Value) -> Type {
    b.ty(value).with_lane_bits(b.ty(value).lane_bits() / 2)
}

fn fits(bits: KnownBits, ty: Type, extension: Extension) -> bool {
    let width = if extension == Extension::Zero { bits.unsigned_width(ty) } else { bits.signed_width(ty) };
    2 * width <= ty.lane_bits()
}

fn is_extension(func: &Function, value: Value) -> bool {
    matches!(func.op(value), Op::ZExt | Op::SExt) && !func.ty(func.arg(value, 0)).is_mask()
}

/// Whether the low half of each lane is at hand for nothing. A count of a shift is as well.
fn is_free_to_truncate(func: &Function, value: Value) -> bool {
    !func.ty(value).is_vector() || is_extension(func, value) || func.op(value).is_leaf() || func.op(value) == Op::Splat
}

/// Whether the value is such an extension of its low half, which is at hand.
fn is_narrow(b: &Builder<'_>, value: Value, extension: Extension) -> bool {
    is_free_to_truncate(b.func, value) && fits(b.func.bits(value), b.ty(value), extension)
}

fn truncated(b: &mut Builder<'_>, values: &[Value]) -> Values {
    let cut = |&value: &Value| {
        if b.ty(value).is_vector() { make(b, Op::Truncate, narrow_type(b, value), &[value]) } else { value }
    };
    values.iter().map(cut).collect()
}

/// `op` on the low halves of the lanes, extended again.
fn narrowed(b: &mut Builder<'_>, op: Op, args: &[Value], extension: Extension) -> Option<Value> {
    let (bits, narrow) = (b.ty(args[0]).lane_bits(), narrow_type(b, args[0]));
    b.subtarget.vector_register_type(narrow)?;
    let args = truncated(b, args);
    let result = make(b, op, narrow, &args);
    Some(b.resize_lanes(result, bits, extension))
}

/// The same, for an operation that only a target that has it can be given.
fn narrowed_if_native(b: &mut Builder<'_>, op: Op, args: &[Value], extension: Extension) -> Option<Value> {
    let narrow = narrow_type(b, args[0]);
    if b.has_vector_op(op, narrow, narrow) { narrowed(b, op, args, extension) } else { None }
}

/// Whether the low half of the result depends only on the low halves of the operands.
fn keeps_low_half(func: &Function, op: Op, args: &[Value]) -> bool {
    match op {
        Op::Shl => func.constant(args[1]).is_some_and(|count| 2 * count < func.ty(args[0]).lane_bits().into()),
        _ => matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor),
    }
}

fn in_narrow_lanes(b: &mut Builder<'_>, op: Op, args: &[Value]) -> Option<Value> {
    let ty = b.ty(args[0]);
    let are_at_hand = args.iter().all(|&arg| is_free_to_truncate(b.func, arg));
    if !are_at_hand || !args.iter().any(|&arg| is_extension(b.func, arg)) || !keeps_low_half(b.func, op, args) {
        return None;
    }
    let bits = known_bits::infer(b.func, op, ty, args)?;
    narrowed(b, op, args, EXTENSIONS.into_iter().find(|&extension| fits(bits, ty, extension))?)
}

/// A minimum or a maximum of values that were extended alike.
fn of_narrow_values(b: &mut Builder<'_>, op: Op, args: &[Value]) -> Option<Value> {
    let extension = EXTENSIONS.into_iter().find(|&extension| args.iter().all(|&arg| is_narrow(b, arg, extension)))?;
    let op = match (op, extension) {
        (Op::SMin, Extension::Zero) => Op::UMin,
        (Op::SMax, Extension::Zero) => Op::UMax,
        _ => op,
    };
    narrowed(b, op, args, extension)
}

fn widening_product(b: &mut Builder<'_>, x: Value, y: Value) -> Option<Value> {
    use Extension::{Sign, Zero};
    let (ty, narrow) = (b.ty(x), narrow_type(b, x));
    let forms = [(Op::UMulWide, Zero, Zero), (Op::SMulWide, Sign, Sign), (Op::MixedMulWide, Zero, Sign)];
    let mut candidates = forms.into_iter().flat_map(|form| [(form, [x, y]), (form, [y, x])]);
    let ((op, ..), factors) = candidates.find(|&((op, first, second), [x, y])| {
        is_narrow(b, x, first) && is_narrow(b, y, second) && b.has_vector_op(op, ty, narrow)
    })?;
    let factors = truncated(b, &factors);
    Some(b.op(op, ty, &factors))
}

fn shift_right(b: &mut Builder<'_>, op: Op, x: Value, count: i64) -> Option<Value> {
    let (half, count_value) = (i64::from(b.ty(x).lane_bits() / 2), b.word(count));
    if count < half && is_extension(b.func, x) {
        if is_narrow(b, x, Extension::Zero) {
            return narrowed(b, Op::LShr, &[x, count_value], Extension::Zero);
        } else if op == Op::AShr {
            return narrowed(b, op, &[x, count_value], Extension::Sign);
        }
    }
    if count != 1 {
        return None;
    }
    // A sum of zero-extended values is not negative, so either shift halves it.
    let extensions = &EXTENSIONS[..if op == Op::AShr { 2 } else { 1 }];
    extensions.iter().find_map(|&extension| average(b, x, extension))
}

/// Half of `sum`, if that is a sum of two narrow values and perhaps 1.
fn average(b: &mut Builder<'_>, sum: Value, extension: Extension) -> Option<Value> {
    let terms_of = |value: Value| match b.func.op(value) {
        Op::Add => Values::from_slice(b.func.args(value)),
        _ => Values::from_slice(&[value]),
    };
    let mut terms: Values = terms_of(sum).into_iter().flat_map(terms_of).collect();
    let one = if terms.len() == 3 { terms.iter().position(|&term| b.func.constant(term) == Some(1)) } else { None };
    if let Some(one) = one {
        terms.remove(one);
    }
    if terms.len() != 2 || !terms.iter().all(|&term| is_narrow(b, term, extension)) {
        return None;
    }
    narrowed_if_native(b, Op::Average { extension, rounds_up: one.is_some() }, &terms, extension)
}

fn distance(b: &mut Builder<'_>, x: Value) -> Option<Value> {
    if b.func.op(x) == Op::SExt && is_extension(b.func, x) {
        return narrowed(b, Op::Abs, &[x], Extension::Zero);
    }
    let (Op::Sub, &[from, to]) = (b.func.op(x), b.func.args(x)) else { return None };
    let extension =
        EXTENSIONS.into_iter().find(|&extension| is_narrow(b, from, extension) && is_narrow(b, to, extension))?;
    narrowed_if_native(b, Op::AbsDiff(extension), &[from, to], Extension::Zero)
}

/// A minimum and a maximum that together clamp to the range of lanes of half the width.
fn saturation(b: &mut Builder<'_>, op: Op, x: Value, limit: Value) -> Option<Value> {
    let (ty, narrow, limit) = (b.ty(x), narrow_type(b, x), b.func.constant(limit)?);
    let (signed_max, unsigned_max) = (low_bits(narrow.lane_bits() - 1) as i64, narrow.mask() as i64);
    let (value, range) = match (op, with_constant(b.func, x, Op::SMax), with_constant(b.func, x, Op::SMin)) {
        (Op::SMin, Some((value, least)), _) | (Op::UMin, Some((value, least @ 0)), _) => (value, (least, limit)),
        (Op::SMax, _, Some((value, most))) => (value, (limit, most)),
        (Op::SMin | Op::UMin, ..) if limit == unsigned_max && b.func.bits(x).is_non_negative(ty) => (x, (0, limit)),
        // Such a product cannot be too small, so a clamp may test only the other end.
        (Op::SMin, ..) if limit == signed_max && fixed_point_factors(b.func, x).is_some() => (x, (!limit, limit)),
        _ => return None,
    };
    let extension = match range {
        (0, most) if most == unsigned_max => Extension::Zero,
        _ if range == (!signed_max, signed_max) => Extension::Sign,
        _ => return None,
    };
    let saturated = if let Some(factors) = fixed_point_factors(b.func, value)
        && extension == Extension::Sign
        && b.has_vector_op(Op::FixedPointMul, narrow, narrow)
    {
        b.op(Op::FixedPointMul, narrow, &factors)
    } else if let (sum @ (Op::Add | Op::Sub), &[x, y]) = (b.func.op(value), b.func.args(value))
        && is_narrow(b, x, extension)
        && is_narrow(b, y, extension)
    {
        let forms = if extension == Extension::Sign { [Op::SAddSat, Op::SSubSat] } else { [Op::UAddSat, Op::USubSat] };
        return narrowed(b, forms[usize::from(sum == Op::Sub)], &[x, y], extension);
    } else if b.has_vector_op(Op::TruncateSat(extension), narrow, ty) {
        b.op(Op::TruncateSat(extension), narrow, &[value])
    } else {
        return None;
    };
    Some(b.resize_lanes(saturated, ty.lane_bits(), extension))
}

/// The factors of `(a * b + 0x4000) >> 15`, or of the same for another width.
fn fixed_point_factors(func: &Function, value: Value) -> Option<[Value; 2]> {
    let (sum, count) = with_constant(func, value, Op::AShr)?;
    let (product, half) = with_constant(func, sum, Op::Add)?;
    let is_rounded = count + 1 == (func.ty(value).lane_bits() / 2).into() && half == 1 << (count - 1);
    (is_rounded && func.op(product) == Op::SMulWide).then(|| [func.arg(product, 0), func.arg(product, 1)])
}

fn truncate(b: &mut Builder<'_>, ty: Type, x: Value) -> Option<Value> {
    let (op, args) = (b.func.op(x), Values::from_slice(b.func.args(x)));
    if matches!(op, Op::SMulWide | Op::UMulWide | Op::MixedMulWide) {
        return Some(make(b, Op::Mul, ty, &args));
    } else if keeps_low_half(b.func, op, &args) && truncations(b.func, x, MAX_TRUNCATED_DEPTH) <= 1 {
        let args = truncated(b, &args);
        return Some(make(b, op, ty, &args));
    }
    // The bits that the two shifts fill differently are cut off.
    let (shifted, count) = with_constant(b.func, x, Op::LShr).or(with_constant(b.func, x, Op::AShr))?;
    let high = match b.func.op(shifted) {
        _ if count == 1 => {
            let halved = average(b, shifted, Extension::Sign)?;
            return Some(b.resize_lanes(halved, ty.lane_bits(), Extension::Sign));
        }
        _ if count != ty.lane_bits().into() => return None,
        Op::SMulWide => Op::SMulHigh,
        Op::UMulWide => Op::UMulHigh,
        _ => return None,
    };
    b.has_vector_op(high, ty, ty).then(|| b.binary(high, b.func.arg(shifted, 0), b.func.arg(shifted, 1)))
}

/// How many truncations are left if that of `value` is moved up through the operations that allow it.
fn truncations(func: &Function, value: Value, depth: u32) -> u32 {
    match func.op(value) {
        _ if is_free_to_truncate(func, value) => 0,
        Op::SMulWide | Op::UMulWide | Op::MixedMulWide => 0,
        op if keeps_low_half(func, op, func.args(value)) && depth == 0 => 2,
        op if keeps_low_half(func, op, func.args(value)) => {
            func.args(value).iter().map(|&arg| truncations(func, arg, depth - 1)).sum()
        }
        _ => 1,
    }
}
