//! The spellings of numbers.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};

use crate::ir::{ConstData, FloatKind, truncate};

/// A decimal, `u0x` or `s0x` integer, cut to `bits`.
pub(super) fn integer(text: &str, bits: u32) -> Option<ConstData> {
    if let (Ok(small), ..=128) = (text.parse::<i64>(), bits) {
        return Some(ConstData::Int(truncate(small as u128, bits)));
    }
    let (digits, radix) = match text.strip_prefix("u0x").or_else(|| text.strip_prefix("s0x")) {
        Some(digits) => (digits, 16),
        None => (text.strip_prefix('-').unwrap_or(text), 10),
    };
    if digits.is_empty() {
        return None;
    }
    let mut words = vec![0u64; bits.div_ceil(64).max(2) as usize];
    for digit in digits.chars() {
        multiply_add(&mut words, radix.into(), digit.to_digit(radix)?.into());
    }
    if text.starts_with('-') {
        for word in &mut words {
            *word = !*word;
        }
        multiply_add(&mut words, 1, 1);
    }
    if bits <= 128 {
        return Some(ConstData::Int(truncate(u128::from(words[1]) << 64 | u128::from(words[0]), bits)));
    }
    *words.last_mut()? &= u64::MAX >> (bits.wrapping_neg() % 64);
    Some(ConstData::WideInt(words.into()))
}

fn multiply_add(words: &mut [u64], factor: u64, addend: u64) {
    let mut carry = u128::from(addend);
    for word in words {
        carry += u128::from(*word) * u128::from(factor);
        *word = carry as u64;
        carry >>= 64;
    }
}

/// The bits of a floating-point literal. `payload` is what follows `+nan` or `+snan` in parentheses.
pub(super) fn float(text: &str, payload: Option<&str>, kind: FloatKind) -> Option<u128> {
    if let Some(digits) = text.strip_prefix("f0x") {
        return u128::from_str_radix(digits, 16).ok().filter(|&bits| bits == truncate(bits, kind.bits()));
    } else if let Some(hex) = text.strip_prefix("0x")
        && !hex.contains('.')
    {
        return legacy_hex(hex, kind);
    }
    match kind {
        FloatKind::Half => spelled::<Half>(text, payload),
        FloatKind::BFloat => spelled::<BFloat>(text, payload),
        FloatKind::Float => spelled::<Single>(text, payload),
        FloatKind::Double => spelled::<Double>(text, payload),
        FloatKind::X86Fp80 => spelled::<X87DoubleExtended>(text, payload),
        FloatKind::Fp128 => spelled::<Quad>(text, payload),
        FloatKind::PpcFp128 => spelled::<Double>(text, payload).filter(|&bits| bits == 0),
    }
}

/// An infinity, a NaN, or a number, which is rounded. `None` if it would round to infinity or to zero.
fn spelled<F: Float>(text: &str, payload: Option<&str>) -> Option<u128> {
    let payload = || {
        let bits = u128::from_str_radix(payload?.strip_prefix("0x")?, 16).ok()?;
        (bits >> (F::PRECISION - 2) == 0).then_some(bits)
    };
    let magnitude = match text.strip_prefix(['+', '-']) {
        Some("inf") => F::INFINITY,
        Some("qnan") => F::qnan(None),
        Some("nan") => F::qnan(Some(payload()?)),
        Some("snan") => F::snan(Some(payload().filter(|&bits| bits != 0)?)),
        _ if !text.contains('.') => return None,
        _ => {
            let number = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
            let is_lost = number.status.contains(Status::INEXACT) && !number.value.is_finite_non_zero();
            return (!is_lost).then(|| number.value.to_bits());
        }
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// The digits of a `double`, or a letter and those of another type, as LLVM wrote them before version 23.
fn legacy_hex(hex: &str, kind: FloatKind) -> Option<u128> {
    let letter = match kind {
        FloatKind::Half => "H",
        FloatKind::BFloat => "R",
        FloatKind::X86Fp80 => "K",
        FloatKind::Fp128 => "L",
        FloatKind::PpcFp128 => "M",
        FloatKind::Float | FloatKind::Double => "0x",
    };
    let Some(digits) = hex.strip_prefix(letter) else { return from_double(u64::from_str_radix(hex, 16).ok()?, kind) };
    let bits = u128::from_str_radix(digits, 16).ok().filter(|&bits| bits == truncate(bits, kind.bits()))?;
    // The 128-bit formats are written with their low half first.
    Some(if kind.bits() == 128 { bits.rotate_left(64) } else { bits })
}

fn from_double(double: u64, kind: FloatKind) -> Option<u128> {
    let (exponent_bits, fraction_bits) = match kind {
        FloatKind::Double => return Some(double.into()),
        FloatKind::Float => (8, 23),
        FloatKind::Half => (5, 10),
        FloatKind::BFloat => (8, 7),
        _ => return (double == 0).then_some(0),
    };
    let all_ones: i64 = (1 << exponent_bits) - 1;
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i64, double & ((1 << 52) - 1));
    let dropped = 52 - fraction_bits;
    let (exponent, fraction, dropped) = match exponent - 1023 + all_ones / 2 {
        _ if double << 1 == 0 => (0, 0, 0),
        _ if exponent == 0x7ff => (all_ones, fraction, dropped),
        rebiased if rebiased >= all_ones => return None,
        rebiased if rebiased > 0 => (rebiased, fraction, dropped),
        subnormal => (0, fraction | 1 << 52, (dropped + 1 - subnormal).min(63)),
    };
    let exact = fraction >> dropped << dropped == fraction;
    let sign_and_exponent = (double >> 63) << exponent_bits | exponent as u64;
    exact.then_some((sign_and_exponent << fraction_bits | fraction >> dropped).into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn floats_keep_their_bits() {
        assert_eq!(float("-1.5", None, FloatKind::Half), Some(0xbe00));
        assert_eq!(float("0x3E70000000000000", None, FloatKind::Half), Some(1));
        assert_eq!(float("0x7FF8000000000000", None, FloatKind::Float), Some(0x7fc0_0000));
        assert_eq!(float("0xL00000000000000003FFF000000000000", None, FloatKind::Fp128), Some(0x3fff << 112));
        assert_eq!(float("0x3FB999999999999A", None, FloatKind::Float), None);
    }

    #[test]
    fn numbers_are_rounded_unless_they_are_lost() {
        assert_eq!(float("1.000000e-01", None, FloatKind::Float), Some(0.1f32.to_bits().into()));
        assert_eq!(float("-0x1.8p+1", None, FloatKind::Half), Some(0xc200));
        assert_eq!(float("1.000000e+00", None, FloatKind::Fp128), Some(0x3fff << 112));
        for text in ["1.0e+39", "1.0e-46", "1", "f0x123456789", "inf", "+nan", "1.0.0", "0x.p1"] {
            assert_eq!(float(text, None, FloatKind::Float), None, "{text}");
        }
    }

    #[test]
    fn special_values_have_their_bits() {
        assert_eq!(float("f0x3727C5AC", None, FloatKind::Float), Some(0x3727_c5ac));
        assert_eq!(float("-inf", None, FloatKind::BFloat), Some(0xff80));
        assert_eq!(float("-qnan", None, FloatKind::Half), Some(0xfe00));
        assert_eq!(float("+nan", Some("0xAE98"), FloatKind::Float), Some(0x7fc0_ae98));
        assert_eq!(float("+snan", Some("0x1"), FloatKind::Double), Some(0x7ff0_0000_0000_0001));
        assert_eq!(float("+snan", Some("0x400000"), FloatKind::Float), None);
    }

    #[test]
    fn wide_integers_wrap() {
        assert_eq!(integer("-2", 130), Some(ConstData::WideInt([u64::MAX - 1, u64::MAX, 3].into())));
        assert_eq!(integer("u0xFF", 4), Some(ConstData::Int(15)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn numbers_agree_with_rust(int: i128, single: f32) {
            prop_assert_eq!(integer(&int.to_string(), 128), Some(ConstData::Int(int as u128)));
            let text = format!("0x{:016X}", f64::from(single).to_bits());
            prop_assert_eq!(float(&text, None, FloatKind::Float), Some(single.to_bits().into()));
        }
    }
}
