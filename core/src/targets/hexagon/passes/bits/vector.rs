//! A vector of 64 bits, each of which is 0, 1, a copy of a register's bit, or unknown.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::mir::VReg;

/// A value that is put together from more pieces than this has unknown bits.
const MAX_RUNS: usize = 4;

/// Bits that come from one register in the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Run {
    /// Where they are in the vector. They need not be adjacent.
    pub mask: u64,
    pub source: VReg,
    pub from: BitMapping,
}

/// Which bit of its source each bit of a [`Run`] copies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BitMapping {
    /// The one that is this many places higher, modulo 64.
    Above(u8),
    /// Always this one, as after a sign extension.
    Bit(u8),
}

impl Run {
    /// The bit of the source that stands at `position`.
    pub fn bit_at(&self, position: u32) -> u32 {
        match self.from {
            BitMapping::Above(distance) => (position + u32::from(distance)) % 64,
            BitMapping::Bit(bit) => bit.into(),
        }
    }

    /// The positions at which both copy the same bit.
    fn same(&self, other: &Run) -> u64 {
        let both = if self.source == other.source { self.mask & other.mask } else { 0 };
        match (self.from, other.from) {
            (BitMapping::Above(distance), BitMapping::Bit(bit))
            | (BitMapping::Bit(bit), BitMapping::Above(distance)) => both & 1 << (bit.wrapping_sub(distance) % 64),
            (first, second) if first == second => both,
            _ => 0,
        }
    }
}

/// What is known of a value. No bit is in more than one of `zeros`, `ones` and the runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bits {
    pub zeros: u64,
    pub ones: u64,
    /// Those in use come first; the others have an empty mask.
    runs: [Run; MAX_RUNS],
}

/// The lowest `count` bits.
pub(crate) fn low_mask(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The number of bits up to and including the highest one that is set.
pub(crate) fn length(mask: u64) -> u32 {
    64 - mask.leading_zeros()
}

impl Bits {
    pub fn known(zeros: u64, ones: u64) -> Bits {
        Bits { zeros, ones, runs: [Run { mask: 0, source: VReg::from_u32(0), from: BitMapping::Above(0) }; MAX_RUNS] }
    }

    pub fn unknown() -> Bits {
        Bits::known(0, 0)
    }

    pub fn constant(value: u64) -> Bits {
        Bits::known(!value, value)
    }

    /// A register of which only the width is known.
    pub fn of(reg: VReg, width: u32) -> Bits {
        let mut bits = Bits::known(!low_mask(width), 0);
        bits.runs[0] = Run { mask: low_mask(width), source: reg, from: BitMapping::Above(0) };
        bits
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.runs.iter().take_while(|run| run.mask != 0)
    }

    pub fn run_at(&self, position: u32) -> Option<&Run> {
        self.runs().find(|run| run.mask >> position & 1 != 0)
    }

    /// The bits that are 0 or 1.
    pub fn fixed(&self) -> u64 {
        self.zeros | self.ones
    }

    pub fn value(&self) -> Option<u64> {
        (self.fixed() == u64::MAX).then_some(self.ones)
    }

    /// The bits that copy one of `reg`.
    pub fn copied_from(&self, reg: VReg) -> u64 {
        self.runs().filter(|run| run.source == reg).fold(0, |mask, run| mask | run.mask)
    }

    fn described(&self) -> u64 {
        self.runs.iter().fold(self.fixed(), |mask, run| mask | run.mask)
    }

    /// Whether no bit is unknown.
    pub fn is_described(&self) -> bool {
        self.described() == u64::MAX
    }

    /// Without room for it, the run's bits stay unknown.
    fn push(&mut self, run: Run) {
        let is_slot = |slot: &&mut Run| slot.mask == 0 || (slot.source, slot.from) == (run.source, run.from);
        if run.mask != 0
            && let Some(slot) = self.runs.iter_mut().find(is_slot)
        {
            *slot = Run { mask: slot.mask | run.mask, ..run };
        }
    }

    /// Fills in, from `other`, the bits of `mask` that are unknown so far.
    fn with(mut self, other: &Bits, mask: u64) -> Bits {
        let mask = mask & !self.described();
        if mask != 0 {
            self.zeros |= other.zeros & mask;
            self.ones |= other.ones & mask;
            for run in other.runs() {
                self.push(Run { mask: run.mask & mask, ..*run });
            }
        }
        self
    }

    /// Forgets all but the bits of `mask`.
    pub fn only(&self, mask: u64) -> Bits {
        Bits::unknown().with(self, mask)
    }

    /// As the value of `reg`: cut to its width, and with its own bits in the place of those that are unknown.
    pub fn held_in(&self, reg: VReg, width: u32) -> Bits {
        let mut bits = self.low(width);
        if !bits.is_described() {
            bits.runs[MAX_RUNS - 1].mask = 0;
            bits.push(Run { mask: !bits.described(), source: reg, from: BitMapping::Above(0) });
        }
        bits
    }

    /// The positions at which the two are sure to be equal.
    pub fn same(&self, other: &Bits) -> u64 {
        let mut same = self.zeros & other.zeros | self.ones & other.ones;
        for run in self.runs() {
            same = other.runs().fold(same, |same, other| same | run.same(other));
        }
        same
    }

    /// A number that equal vectors mostly share, and others seldom do.
    pub fn fingerprint(&self) -> u64 {
        let of_run = |run: &Run| FxBuildHasher.hash_one((run.mask, run.source, run.bit_at(0)));
        self.runs().map(of_run).fold(self.ones, u64::wrapping_add)
    }

    /// What holds for both.
    pub fn meet(&self, other: &Bits) -> Bits {
        self.only(self.same(other))
    }

    /// The lowest `width` bits, extended with zeros.
    pub fn low(&self, width: u32) -> Bits {
        let mask = low_mask(width);
        if self.zeros | mask == u64::MAX { *self } else { Bits::known(!mask, 0).with(self, mask) }
    }

    /// The lowest `width` bits, extended with copies of the highest of them.
    pub fn sign_extended(&self, width: u32) -> Bits {
        match width {
            0 => Bits::constant(0),
            64.. => *self,
            _ => self.only(low_mask(width)).with(&self.spread(width - 1), u64::MAX),
        }
    }

    /// One bit in every position.
    pub fn spread(&self, position: u32) -> Bits {
        let all = |mask: u64| (mask >> position & 1).wrapping_neg();
        let mut bits = Bits::known(all(self.zeros), all(self.ones));
        if let Some(run) = self.run_at(position) {
            bits.runs[0] =
                Run { mask: u64::MAX, source: run.source, from: BitMapping::Bit(run.bit_at(position) as u8) };
        }
        bits
    }

    /// Shifts to the left, or with a negative `amount` to the right, and brings in zeros.
    pub fn shifted(&self, amount: i32) -> Bits {
        if amount == 0 {
            return *self;
        }
        let mut bits = Bits::known(!shift(!self.zeros, amount), shift(self.ones, amount));
        for run in self.runs() {
            let from = match run.from {
                BitMapping::Above(distance) => BitMapping::Above(distance.wrapping_sub(amount as u8) % 64),
                bit @ BitMapping::Bit(_) => bit,
            };
            bits.push(Run { mask: shift(run.mask, amount), source: run.source, from });
        }
        bits
    }

    /// As [`Bits::shifted`], but a shift to the right brings in copies of bit 63.
    pub fn shifted_signed(&self, amount: i32) -> Bits {
        let lost = (-amount).clamp(0, 63);
        if lost == 0 { self.shifted(amount) } else { self.shifted(-lost).sign_extended(64 - lost as u32) }
    }

    /// `width` bits from `offset` up, extended with zeros.
    pub fn field(&self, offset: u32, width: u32) -> Bits {
        self.shifted(-(offset as i32)).low(width)
    }

    pub fn not(&self) -> Bits {
        Bits::known(self.ones, self.zeros)
    }

    pub fn and(&self, other: &Bits) -> Bits {
        Bits::known(self.zeros | other.zeros, 0).with(self, other.ones | self.same(other)).with(other, self.ones)
    }

    pub fn or(&self, other: &Bits) -> Bits {
        Bits::known(0, self.ones | other.ones).with(self, other.zeros | self.same(other)).with(other, self.zeros)
    }

    pub fn xor(&self, other: &Bits) -> Bits {
        Bits::known(self.same(other), 0).with(self, other.zeros).with(other, self.zeros)
    }

    pub fn add(&self, other: &Bits) -> Bits {
        // Below the first position at which both may be 1, nothing is carried.
        let plain = low_mask((!self.zeros & !other.zeros).trailing_zeros());
        self.sum_with_carry(other, 0).with(self, plain & other.zeros).with(other, plain & self.zeros)
    }

    pub fn sub(&self, other: &Bits) -> Bits {
        let mut difference = self.sum_with_carry(&other.not(), 1).with(self, low_mask(other.zeros.trailing_ones()));
        let equal = low_mask(self.same(other).trailing_ones());
        if equal & !difference.zeros != 0 {
            difference = Bits::known(equal, 0).with(&difference, u64::MAX);
        }
        difference
    }

    /// A carry is known where the least and the greatest sum agree on it.
    fn sum_with_carry(&self, other: &Bits, carry: u64) -> Bits {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let carries_agree = !((least ^ self.ones ^ other.ones) ^ (greatest ^ self.zeros ^ other.zeros));
        let fixed = self.fixed() & other.fixed() & carries_agree;
        Bits::known(!least & fixed, least & fixed)
    }

    pub fn mul(&self, other: &Bits) -> Bits {
        match (self.value(), other.value()) {
            (Some(first), Some(second)) => Bits::constant(first.wrapping_mul(second)),
            (Some(0), _) | (_, Some(0)) => Bits::constant(0),
            (Some(factor), _) if factor.is_power_of_two() => other.shifted(factor.ilog2() as i32),
            (_, Some(factor)) if factor.is_power_of_two() => self.shifted(factor.ilog2() as i32),
            _ => {
                let low = low_mask(self.zeros.trailing_ones() + other.zeros.trailing_ones());
                let greatest = (!self.zeros).saturating_mul(!other.zeros);
                Bits::known(low | !low_mask(length(greatest)), 0)
            }
        }
    }

    /// 1 if the two differ, else 0.
    pub fn differs(&self, other: &Bits) -> Bits {
        let difference = self.xor(other);
        match (!difference.zeros).count_ones() {
            _ if difference.ones != 0 => Bits::constant(1),
            0 => Bits::constant(0),
            1 => difference.field(difference.zeros.trailing_ones(), 1),
            _ => Bits::known(!1, 0),
        }
    }

    /// 1 if `self` is the greater as an unsigned number, else 0.
    pub fn above(&self, other: &Bits) -> Bits {
        if other.value() == Some(0) { self.differs(other) } else { self.exceeds(other, 0) }
    }

    /// 1 if `self` is the greater as a signed number, else 0.
    pub fn greater(&self, other: &Bits) -> Bits {
        self.exceeds(other, 1 << 63)
    }

    /// Compares as unsigned numbers, after inverting the bits of `flip`.
    fn exceeds(&self, other: &Bits, flip: u64) -> Bits {
        let least = |bits: &Bits| bits.ones & !flip | bits.zeros & flip;
        let greatest = |bits: &Bits| !(bits.zeros & !flip | bits.ones & flip);
        if least(self) > greatest(other) {
            Bits::constant(1)
        } else if greatest(self) <= least(other) || self.same(other) == u64::MAX {
            Bits::constant(0)
        } else {
            Bits::known(!1, 0)
        }
    }

    /// `if_set` or `if_clear`, as bit 0 of `self` is.
    pub fn select(&self, if_set: &Bits, if_clear: &Bits) -> Bits {
        match (self.ones & 1, self.zeros & 1) {
            (1, _) => *if_set,
            (_, 1) => *if_clear,
            _ => if_set.meet(if_clear).with(&self.spread(0), if_set.ones & if_clear.zeros),
        }
    }
}

/// Shifts to the left, or with a negative `amount` to the right.
pub(crate) fn shift(mask: u64, amount: i32) -> u64 {
    if amount < 0 { mask.unbounded_shr(amount.unsigned_abs()) } else { mask.unbounded_shl(amount as u32) }
}
