//! Operations on constants.

use crate::lir::{Op, Type};

/// The result of `op` on constants of type `from`. None where it is not defined, or is left to the machine.
pub(in crate::lir) fn fold(op: Op, ty: Type, from: Type, args: &[i64]) -> Option<i64> {
    let arg = |index: usize| args.get(index).copied().unwrap_or(0);
    let (a, b) = (arg(0), arg(1));
    let (ua, ub) = (a as u64 & from.mask(), b as u64 & from.mask());
    let width = from.lane_bits();
    let count = |value: i64| value as u32 % width;
    let signed_sat = |wide: i128| wide.clamp(-1 << (width - 1), (1 << (width - 1)) - 1) as i64;
    let joined = |high: u64, low: u64| u128::from(high) << width | u128::from(low);
    let result = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::SDiv => a.checked_div(b)?,
        Op::SRem => a.checked_rem(b)?,
        Op::UDiv => ua.checked_div(ub)? as i64,
        Op::URem => ua.checked_rem(ub)? as i64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count(b),
        Op::LShr => (ua >> count(b)) as i64,
        Op::AShr => a >> count(b),
        Op::RotL => (joined(ua, ua) << count(b) >> width) as i64,
        Op::RotR => (joined(ua, ua) >> count(b)) as i64,
        Op::FunnelL => (joined(ua, ub) << count(arg(2)) >> width) as i64,
        Op::FunnelR => (joined(ua, ub) >> count(arg(2))) as i64,
        Op::SMin => a.min(b),
        Op::SMax => a.max(b),
        Op::UMin => ua.min(ub) as i64,
        Op::UMax => ua.max(ub) as i64,
        Op::Abs => a.wrapping_abs(),
        Op::SAddSat => signed_sat(i128::from(a) + i128::from(b)),
        Op::SSubSat => signed_sat(i128::from(a) - i128::from(b)),
        Op::UAddSat => ua.saturating_add(ub).min(from.mask()) as i64,
        Op::USubSat => ua.saturating_sub(ub) as i64,
        Op::SMulHigh => ((i128::from(a) * i128::from(b)) >> width) as i64,
        Op::UMulHigh => ((u128::from(ua) * u128::from(ub)) >> width) as i64,
        Op::SMulWide if ty == Type::I64 => a * b,
        Op::UMulWide if ty == Type::I64 => (ua * ub) as i64,
        Op::LeadingZeros => (ua.leading_zeros() - (64 - width)).into(),
        Op::TrailingZeros => ua.trailing_zeros().min(width).into(),
        Op::CountOnes => ua.count_ones().into(),
        Op::ByteSwap => (ua.swap_bytes() >> (64 - width)) as i64,
        Op::BitReverse => (ua.reverse_bits() >> (64 - width)) as i64,
        Op::SignExtendLow(bits) => a << (64 - bits) >> (64 - bits),
        Op::ZExt => ua as i64,
        Op::SExt if from == Type::I1 => -a,
        Op::SExt | Op::Low | Op::Bitcast => a,
        Op::High => a >> 32,
        Op::Pair => (ua | ub << 32) as i64,
        Op::Cmp(cond) => cond.holds(a, b).into(),
        Op::FNeg => a ^ 1 << (width - 1),
        Op::FAbs => a & (from.mask() >> 1) as i64,
        _ => return fold_float(op, ty, from, a, b),
    };
    Some(ty.normalize(result))
}

/// NaNs are left alone, since their bits would depend on the host.
fn fold_float(op: Op, ty: Type, from: Type, a: i64, b: i64) -> Option<i64> {
    let read =
        |bits: i64| if from == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
    let (x, y): (f64, f64) = (read(a), read(b));
    let unsigned = a as u64 & from.mask();
    let result = match op {
        Op::FCmp(cond) => {
            let outcome = x.partial_cmp(&y).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
            return Some((cond.0 & outcome != 0).into());
        }
        // Rust's casts saturate, which is right for every target.
        Op::FloatToSigned if ty == Type::I32 => return Some((x as i32).into()),
        Op::FloatToUnsigned if ty == Type::I32 => return Some(ty.normalize((x as u32).into())),
        Op::FloatToSigned => return Some(ty.normalize(x as i64)),
        Op::FloatToUnsigned => return Some(ty.normalize(x as u64 as i64)),
        Op::SignedToFloat if ty == Type::F32 => (a as f32).into(),
        Op::UnsignedToFloat if ty == Type::F32 => (unsigned as f32).into(),
        Op::SignedToFloat => a as f64,
        Op::UnsignedToFloat => unsigned as f64,
        // A double has enough bits for a second rounding to `f32` to do no harm.
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FloatToFloat => x,
        _ => return None,
    };
    let bits = if ty == Type::F32 { (result as f32).to_bits().into() } else { result.to_bits() as i64 };
    if result.is_nan() { None } else { Some(ty.normalize(bits)) }
}
