//! What an instruction computes, as a formula over [`Bits`]. It can be read forward, for what is known of the result,
//! and backward, for the bits of the operands that matter.
//!
//! All arithmetic has 64 bits. A register is read extended with zeros, and the result is cut to its register's width.

use super::vector::{Bits, length, low_mask, shift};

/// The position of a [`Term`] in its formula.
pub(super) type TermId = u8;

#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    /// An operand, by its position.
    Operand(u8),
    Constant(i64),
    /// The register that is written: something unknown of which other bits can still be copies.
    Result,
    /// The lowest bits, as many as the second term says, extended with zeros.
    Low(TermId, TermId),
    /// The same, extended with their sign.
    Signed(TermId, TermId),
    Not(TermId),
    Binary(Binary, TermId, TermId),
    /// By the signed number in the lowest seven bits of the second term.
    Shift(Shift, TermId, TermId),
    /// The second term if bit 0 of the first is set, else the third.
    Select(TermId, TermId, TermId),
    /// Of a value of this width.
    Scan(Scan, TermId, u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// This and the next two give 0 or 1.
    Differs,
    Greater,
    Above,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shift {
    pub leftward: bool,
    /// Whether a shift to the right brings in the sign.
    pub signed: bool,
}

/// Operations that are only followed for constants.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scan {
    LeadingZeros,
    TrailingZeros,
    Ones,
    Reverse,
}

/// Where a formula finds its operands.
pub(crate) trait Inputs {
    fn operand(&self, position: usize) -> Bits;

    /// The register that the instruction writes, as a copy of itself.
    fn result(&self) -> Bits {
        Bits::unknown()
    }
}

/// The value of an instruction's first operand. The last term is the whole, and terms refer only to earlier ones.
#[derive(Debug)]
pub(crate) struct Formula {
    pub(super) terms: Vec<Term>,
}

impl Formula {
    pub fn evaluate(&self, inputs: &dyn Inputs) -> Bits {
        self.value(self.root(), inputs)
    }

    /// Reports the bits of each operand on which the bits `wanted` of the result depend. Changing any others leaves
    /// those bits as they are. Says whether it could tell.
    pub fn trace(&self, wanted: u64, inputs: &dyn Inputs, report: &mut dyn FnMut(usize, u64)) -> bool {
        if self.is_exact() {
            self.need(self.root(), wanted, inputs, report);
        }
        self.is_exact()
    }

    /// Whether constant operands give a constant.
    pub fn is_exact(&self) -> bool {
        !self.terms.iter().any(|term| matches!(term, Term::Result))
    }

    fn root(&self) -> TermId {
        (self.terms.len() - 1) as TermId
    }

    /// The depth of recursion is that of the formula, which comes from the instruction table.
    fn value(&self, id: TermId, inputs: &dyn Inputs) -> Bits {
        let value = |id| self.value(id, inputs);
        match self.terms[usize::from(id)] {
            Term::Operand(position) => inputs.operand(position.into()),
            Term::Constant(constant) => Bits::constant(constant as u64),
            Term::Result => inputs.result(),
            Term::Low(whole, width) => {
                self.width(width, inputs).map_or(Bits::unknown(), |width| value(whole).low(width))
            }
            Term::Signed(whole, width) => {
                self.width(width, inputs).map_or(Bits::unknown(), |width| value(whole).sign_extended(width))
            }
            Term::Not(inner) => value(inner).not(),
            Term::Binary(operation, left, right) => {
                let (left, right) = (value(left), value(right));
                match operation {
                    Binary::And => left.and(&right),
                    Binary::Or => left.or(&right),
                    Binary::Xor => left.xor(&right),
                    Binary::Add => left.add(&right),
                    Binary::Sub => left.sub(&right),
                    Binary::Mul => left.mul(&right),
                    Binary::Differs => left.differs(&right),
                    Binary::Greater => left.greater(&right),
                    Binary::Above => left.above(&right),
                }
            }
            Term::Shift(kind, shifted, amount) => match (value(shifted), self.leftward(kind, amount, inputs)) {
                (shifted, Some(amount)) if kind.signed => shifted.shifted_signed(amount),
                (shifted, Some(amount)) => shifted.shifted(amount),
                (shifted, None) => shifted_by_unknown(kind, &shifted, &value(amount)),
            },
            Term::Select(condition, if_set, if_clear) => value(condition).select(&value(if_set), &value(if_clear)),
            Term::Scan(scan, scanned, width) => scan.apply(&value(scanned).low(width.into()), width.into()),
        }
    }

    fn constant(&self, id: TermId, inputs: &dyn Inputs, mask: u64) -> Option<u64> {
        if let Term::Constant(constant) = self.terms[usize::from(id)] {
            return Some(constant as u64 & mask);
        }
        let bits = self.value(id, inputs);
        (bits.fixed() & mask == mask).then_some(bits.ones & mask)
    }

    fn width(&self, id: TermId, inputs: &dyn Inputs) -> Option<u32> {
        self.constant(id, inputs, AMOUNT).map(|width| width as u32)
    }

    /// How far a shift goes to the left, if that is known.
    fn leftward(&self, kind: Shift, amount: TermId, inputs: &dyn Inputs) -> Option<i32> {
        let amount = i32::from((self.constant(amount, inputs, AMOUNT)? << 1) as i8 >> 1);
        Some(if kind.leftward { amount } else { -amount })
    }

    fn need(&self, id: TermId, wanted: u64, inputs: &dyn Inputs, report: &mut dyn FnMut(usize, u64)) {
        if wanted == 0 {
            return;
        }
        let mut need = |id, wanted| self.need(id, wanted, inputs, report);
        match self.terms[usize::from(id)] {
            Term::Operand(position) => report(position.into(), wanted),
            Term::Constant(_) | Term::Result => {}
            term @ (Term::Low(whole, width) | Term::Signed(whole, width)) => {
                let kept = self.width(width, inputs).map(low_mask);
                let needs_sign = |kept: u64| matches!(term, Term::Signed(..)) && wanted & !kept != 0;
                let sign = |kept: u64| if needs_sign(kept) { kept ^ kept >> 1 } else { 0 };
                need(whole, kept.map_or(u64::MAX, |kept| wanted & kept | sign(kept)));
                need(width, AMOUNT);
            }
            Term::Not(inner) => need(inner, wanted),
            Term::Binary(operation, left, right) => {
                let (of_left, of_right) = match operation {
                    // Where both sides settle a bit, one of them must go on doing so.
                    Binary::And | Binary::Or => {
                        let is_and = matches!(operation, Binary::And);
                        let settled = |side: Bits| if is_and { side.zeros } else { side.ones };
                        let by_right = settled(self.value(right, inputs));
                        (wanted & !by_right, wanted & (by_right | !settled(self.value(left, inputs))))
                    }
                    Binary::Xor => (wanted, wanted),
                    Binary::Add | Binary::Sub | Binary::Mul => (low_mask(length(wanted)), low_mask(length(wanted))),
                    Binary::Differs | Binary::Greater | Binary::Above => (u64::MAX, u64::MAX),
                };
                need(left, of_left);
                need(right, of_right);
            }
            Term::Shift(kind, shifted, amount) => {
                let moved = |amount: i32| {
                    let takes_sign = kind.signed && amount < 0 && wanted & !shift(u64::MAX, amount) != 0;
                    shift(wanted, -amount) | u64::from(takes_sign) << 63
                };
                need(shifted, self.leftward(kind, amount, inputs).map_or(u64::MAX, moved));
                need(amount, AMOUNT);
            }
            Term::Select(condition, if_set, if_clear) => {
                need(condition, 1);
                need(if_set, wanted);
                need(if_clear, wanted);
            }
            Term::Scan(_, scanned, width) => need(scanned, low_mask(width.into())),
        }
    }
}

/// The bits of an amount or a width that count.
const AMOUNT: u64 = 0x7f;

/// Zeros at one end stay if the shift is known to go away from it.
fn shifted_by_unknown(kind: Shift, shifted: &Bits, amount: &Bits) -> Bits {
    let is_forward = amount.zeros & 0x40 != 0;
    match (shifted.value(), is_forward, kind.leftward) {
        (Some(0), ..) => *shifted,
        (_, true, true) => Bits::known(low_mask(shifted.zeros.trailing_ones()), 0),
        (_, true, false) => Bits::known(!low_mask(length(!shifted.zeros)), 0),
        _ => Bits::unknown(),
    }
}

impl Scan {
    fn apply(self, scanned: &Bits, width: u32) -> Bits {
        match (self, scanned.value()) {
            (Scan::Reverse, _) => {
                Bits::known(scanned.zeros.reverse_bits(), scanned.ones.reverse_bits()).shifted(width as i32 - 64)
            }
            (Scan::LeadingZeros, Some(value)) => Bits::constant((width - length(value)).into()),
            (Scan::TrailingZeros, Some(value)) => Bits::constant(value.trailing_zeros().min(width).into()),
            (Scan::Ones, Some(value)) => Bits::constant(value.count_ones().into()),
            (_, None) => Bits::known(!low_mask(length(width.into())), 0),
        }
    }
}
