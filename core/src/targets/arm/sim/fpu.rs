//! What ARM adds to IEEE arithmetic: which NaN an operation gives, the flushing of subnormal numbers, and `fpscr`.

use std::cmp::Ordering;

use crate::sim::float::{FloatEnv, Format, Round, Status};

/// In the order of their numbers in `fpscr`.
const ROUNDINGS: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];

/// The fields of `fpscr`.
#[derive(Clone, Copy, Default)]
pub(super) struct Fpu {
    /// Its exceptions have the same bits as in `fpscr`.
    pub env: FloatEnv,
    /// N, Z, C and V of the last comparison.
    pub flags: u8,
    /// The flag QC.
    pub has_saturated: bool,
    gives_default_nan: bool,
    flushes: bool,
    has_flushed_input: bool,
}

impl Fpu {
    /// The bits for short vectors and for the alternative format of halves.
    pub const MODES_NOT_SIMULATED: u32 = 0x0437_0000;

    pub fn fpscr(&self) -> u32 {
        let rounding = ROUNDINGS.iter().position(|&known| known == self.env.rounding).unwrap_or(0) as u32;
        let bits =
            [(self.has_saturated, 27), (self.gives_default_nan, 25), (self.flushes, 24), (self.has_flushed_input, 7)];
        let fields = u32::from(self.flags) << 28 | rounding << 22 | u32::from(self.env.raised.bits());
        bits.into_iter().fold(fields, |all, (is_set, position)| all | u32::from(is_set) << position)
    }

    pub fn from_fpscr(value: u32) -> Fpu {
        let bit = |position: u32| value >> position & 1 != 0;
        let (rounding, raised) = (ROUNDINGS[value as usize >> 22 & 3], Status::from_bits_truncate(value as u8));
        Fpu {
            env: FloatEnv { rounding, raised },
            flags: (value >> 28) as u8,
            has_saturated: bit(27),
            gives_default_nan: bit(25),
            flushes: bit(24),
            has_flushed_input: bit(7),
        }
    }

    /// NEON rounds to nearest, flushes and gives the default NaN, whatever `fpscr` says.
    pub fn as_neon<T>(&mut self, work: impl FnOnce(&mut Fpu) -> T) -> T {
        let modes = (self.flushes, self.gives_default_nan);
        (self.flushes, self.gives_default_nan) = (true, true);
        let result = self.with_rounding(Some(Round::NearestTiesToEven), work);
        (self.flushes, self.gives_default_nan) = modes;
        result
    }

    pub fn with_rounding<T>(&mut self, rounding: Option<Round>, work: impl FnOnce(&mut Fpu) -> T) -> T {
        let usual = self.env.rounding;
        self.env.rounding = rounding.unwrap_or(usual);
        let result = work(self);
        self.env.rounding = usual;
        result
    }

    /// An operand as an operation sees it.
    #[inline]
    pub fn input(&mut self, format: Format, bits: u64) -> u64 {
        if self.flushes && format != Format::Half && format.is_subnormal(bits) {
            self.has_flushed_input = true;
            return bits & format.sign_bit();
        }
        bits
    }

    /// Does an operation of IEEE 754. An earlier operand's NaN wins over a later one's.
    #[inline]
    pub fn apply<const N: usize>(
        &mut self,
        format: Format,
        operands: [u64; N],
        operation: impl Fn(&mut FloatEnv, [u64; N]) -> u64,
    ) -> u64 {
        let operands = operands.map(|bits| self.input(format, bits));
        let result = self.round(format, |env| operation(env, operands));
        if format.is_nan(result) { self.nan(format, &operands) } else { result }
    }

    /// A result is flushed if it is too small before it is rounded, and is then not called inexact.
    #[inline]
    fn round(&mut self, format: Format, operation: impl Fn(&mut FloatEnv) -> u64) -> u64 {
        let (before, least_normal) = (self.env.raised, 1 << format.fraction_bits());
        let result = operation(&mut self.env);
        if format.magnitude(result) > least_normal || !self.flushes && format.magnitude(result) < least_normal {
            return result;
        }
        let mut truncating = FloatEnv { rounding: Round::TowardZero, raised: Status::OK };
        let truncated = format.magnitude(operation(&mut truncating));
        let is_inexact = truncating.raised.contains(Status::INEXACT);
        if truncated >= least_normal || truncated == 0 && !is_inexact {
            return result;
        }
        if self.flushes && format != Format::Half {
            self.env.raised = before | Status::UNDERFLOW;
            return result & format.sign_bit();
        }
        if is_inexact {
            self.env.raised |= Status::UNDERFLOW;
        }
        result
    }

    /// The result of an operation that has a NaN among its operands, or is invalid.
    #[cold]
    pub fn nan(&mut self, format: Format, operands: &[u64]) -> u64 {
        let signaling = operands.iter().find(|&&bits| format.is_signaling(bits));
        let quiet = operands.iter().find(|&&bits| format.is_nan(bits));
        if signaling.is_some() || quiet.is_none() {
            self.env.raised |= Status::INVALID_OP;
        }
        let chosen = if self.gives_default_nan { None } else { signaling.or(quiet) };
        chosen.map_or(format.infinity(), |&bits| bits) | 1 << (format.fraction_bits() - 1)
    }

    pub fn add(&mut self, format: Format, a: u64, b: u64) -> u64 {
        self.apply(format, [a, b], |env, [a, b]| env.add(format, a, b))
    }

    pub fn sub(&mut self, format: Format, a: u64, b: u64) -> u64 {
        self.apply(format, [a, b], |env, [a, b]| env.sub(format, a, b))
    }

    pub fn mul(&mut self, format: Format, a: u64, b: u64) -> u64 {
        self.apply(format, [a, b], |env, [a, b]| env.mul(format, a, b))
    }

    pub fn div(&mut self, format: Format, a: u64, b: u64) -> u64 {
        self.apply(format, [a, b], |env, [a, b]| env.div(format, a, b))
    }

    pub fn fma(&mut self, format: Format, addend: u64, a: u64, b: u64) -> u64 {
        if format.is_nan(addend) && !format.is_signaling(addend) && self.is_zero_times_infinity(format, a, b) {
            return self.nan(format, &[]);
        }
        self.apply(format, [addend, a, b], |env, [addend, a, b]| env.fma(format, a, b, addend))
    }

    pub fn is_zero_times_infinity(&mut self, format: Format, a: u64, b: u64) -> bool {
        let [a, b] = [a, b].map(|bits| format.magnitude(self.input(format, bits)));
        a.min(b) == 0 && a.max(b) == format.infinity()
    }

    /// None if either is a NaN. A quiet one is invalid only for a comparison that `signals`.
    pub fn compare(&mut self, format: Format, a: u64, b: u64, signals: bool) -> Option<Ordering> {
        let order = format.compare(self.input(format, a), self.input(format, b));
        if order.is_none() && (signals || format.is_signaling(a) || format.is_signaling(b)) {
            self.env.raised |= Status::INVALID_OP;
        }
        order
    }

    /// The greater or the lesser, as `wanted`. A negative zero is less than a positive one.
    pub fn extreme(&mut self, format: Format, a: u64, b: u64, wanted: Ordering) -> u64 {
        let [a, b] = [a, b].map(|bits| self.input(format, bits));
        match format.compare(a, b) {
            None => self.nan(format, &[a, b]),
            Some(order) if order.then(b.cmp(&a)) == wanted => a,
            Some(_) => b,
        }
    }

    /// A NaN keeps its sign and the top of its fraction.
    pub fn convert(&mut self, from: Format, to: Format, bits: u64) -> u64 {
        let bits = self.input(from, bits);
        if !from.is_nan(bits) {
            return self.round(to, |env| env.convert(from, to, bits));
        }
        let nan = self.nan(from, &[bits]);
        let fraction = nan << (64 - from.fraction_bits()) >> (64 - to.fraction_bits());
        (u64::from(from.is_negative(nan)) * to.sign_bit()) | to.infinity() | fraction
    }
}
