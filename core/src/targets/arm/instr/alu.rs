//! The sixteen data-processing instructions and their flexible second operand.

use smallvec::SmallVec;

use super::{FIRST_THUMB_OPCODE, build, by_opcode, imm};
use crate::diagnostics::Span;
use crate::mir::{Inst, Opcode, Operand};
use crate::targets::arm::isa::op;

/// Whether `value` is a modified immediate: eight bits rotated by an even count, which an instruction can hold.
pub(crate) fn is_modified_imm(value: u32) -> bool {
    let fits = |value: u32| value >> (value.trailing_zeros() & 30) < 256;
    fits(value) || fits(value.rotate_left(8))
}

/// Two modified immediates without common bits that make up `value`.
pub(crate) fn two_part_imm(value: u32) -> Option<[u32; 2]> {
    let firsts = (0..16).map(|step| value & 0xffu32.rotate_left(2 * step));
    firsts.map(|first| [first, value ^ first]).find(|&[first, rest]| first != 0 && rest != 0 && is_modified_imm(rest))
}

/// A kind of shift, numbered as in MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Asr = 1,
    Lsl,
    Lsr,
    Ror,
}

impl Shift {
    pub fn from_number(number: i64) -> Option<Shift> {
        [Shift::Asr, Shift::Lsl, Shift::Lsr, Shift::Ror].into_iter().find(|&shift| shift as i64 == number)
    }

    pub fn name(self) -> &'static str {
        ["asr", "lsl", "lsr", "ror"][self as usize - 1]
    }
}

/// The second operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand2 {
    Imm(u32),
    Reg(Operand),
    ByImm(Operand, Shift, u32),
    ByReg(Operand, Shift, Operand),
}

/// Each operation has an opcode for each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand2Form {
    Imm,
    Reg,
    ShiftedByImm,
    ShiftedByReg,
}

macro_rules! families {
    ($($name:ident: $imm:ident $reg:ident $by_imm:ident $by_reg:ident,)*) => {
        /// An operation, whatever the form of its second operand.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Alu {
            $($name),*
        }

        const OPCODES: [[Opcode; 4]; 16] = [$([op::$imm, op::$reg, op::$by_imm, op::$by_reg]),*];

        impl Alu {
            pub fn of(opcode: Opcode) -> Option<Alu> {
                static FAMILIES: [Option<Alu>; FIRST_THUMB_OPCODE] =
                    by_opcode(&[$((&[op::$imm, op::$reg, op::$by_imm, op::$by_reg], Alu::$name)),*]);
                *FAMILIES.get(usize::from(opcode.0))?
            }
        }
    };
}

families! {
    And: ANDri ANDrr ANDrsi ANDrsr,
    Eor: EORri EORrr EORrsi EORrsr,
    Sub: SUBri SUBrr SUBrsi SUBrsr,
    Rsb: RSBri RSBrr RSBrsi RSBrsr,
    Add: ADDri ADDrr ADDrsi ADDrsr,
    Adc: ADCri ADCrr ADCrsi ADCrsr,
    Sbc: SBCri SBCrr SBCrsi SBCrsr,
    Rsc: RSCri RSCrr RSCrsi RSCrsr,
    Tst: TSTri TSTrr TSTrsi TSTrsr,
    Teq: TEQri TEQrr TEQrsi TEQrsr,
    Cmp: CMPri CMPrr CMPrsi CMPrsr,
    Cmn: CMNri CMNzrr CMNzrsi CMNzrsr,
    Orr: ORRri ORRrr ORRrsi ORRrsr,
    Mov: MOVi MOVr MOVsi MOVsr,
    Bic: BICri BICrr BICrsi BICrsr,
    Mvn: MVNi MVNr MVNsi MVNsr,
}

impl Alu {
    pub fn is_compare(self) -> bool {
        matches!(self, Alu::Tst | Alu::Teq | Alu::Cmp | Alu::Cmn)
    }

    /// The position of the second operand.
    pub fn operand2_index(self) -> usize {
        if self.is_compare() || matches!(self, Alu::Mov | Alu::Mvn) { 1 } else { 2 }
    }

    /// `leading` are the result and the first operand, as far as the operation has them.
    pub fn build(self, leading: &[Operand], operand2: Operand2, origin: Span) -> Inst {
        let mut operands: SmallVec<[Operand; 5]> = SmallVec::from_slice(leading);
        match operand2 {
            Operand2::Imm(value) => operands.push(imm(value)),
            Operand2::Reg(reg) | Operand2::ByImm(reg, _, 0) => operands.push(reg),
            Operand2::ByImm(reg, shift, count) => operands.extend([reg, imm(shift as u32 | count << 3)]),
            Operand2::ByReg(reg, shift, count) => operands.extend([reg, count, imm(shift as u32)]),
        }
        build(self.opcode(operand2), &operands, origin)
    }

    pub fn opcode(self, operand2: Operand2) -> Opcode {
        let form = match operand2 {
            Operand2::Imm(_) => Operand2Form::Imm,
            Operand2::Reg(_) | Operand2::ByImm(_, _, 0) => Operand2Form::Reg,
            Operand2::ByImm(..) => Operand2Form::ShiftedByImm,
            Operand2::ByReg(..) => Operand2Form::ShiftedByReg,
        };
        OPCODES[self as usize][form as usize]
    }

    /// The form of one of this operation's opcodes.
    pub fn form(self, opcode: Opcode) -> Operand2Form {
        match OPCODES[self as usize] {
            [imm, ..] if opcode == imm => Operand2Form::Imm,
            [_, reg, ..] if opcode == reg => Operand2Form::Reg,
            [.., by_imm, _] if opcode == by_imm => Operand2Form::ShiftedByImm,
            _ => Operand2Form::ShiftedByReg,
        }
    }

    /// The operation of an instruction, and its second operand without flags.
    pub fn decode(inst: &Inst) -> Option<(Alu, Operand2)> {
        let alu = Alu::of(inst.opcode)?;
        let operand = |nth: usize| inst.operands.get(alu.operand2_index() + nth).map(Operand::as_read);
        let operand2 = match alu.form(inst.opcode) {
            Operand2Form::Imm => Operand2::Imm(operand(0)?.imm()? as u32),
            Operand2Form::Reg => Operand2::Reg(operand(0)?),
            Operand2Form::ShiftedByImm => Operand2::ByImm(
                operand(0)?,
                Shift::from_number(operand(1)?.imm()? & 7)?,
                operand(1)?.imm()? as u32 >> 3,
            ),
            Operand2Form::ShiftedByReg => {
                Operand2::ByReg(operand(0)?, Shift::from_number(operand(2)?.imm()? & 7)?, operand(1)?)
            }
        };
        Some((alu, operand2))
    }

    /// The operation and immediate that do `self` with `value`, if there are any.
    pub fn with_constant(self, value: u32) -> Option<(Alu, Operand2)> {
        let (alu, value) = match self {
            _ if is_modified_imm(value) => (self, value),
            // Both set the same flags, since the two values that are their own negation are modified immediates.
            Alu::Add => (Alu::Sub, value.wrapping_neg()),
            Alu::Sub => (Alu::Add, value.wrapping_neg()),
            Alu::Cmp => (Alu::Cmn, value.wrapping_neg()),
            Alu::And => (Alu::Bic, !value),
            Alu::Adc => (Alu::Sbc, !value),
            Alu::Sbc => (Alu::Adc, !value),
            _ => return None,
        };
        is_modified_imm(value).then_some((alu, Operand2::Imm(value)))
    }

    /// The operation with its operands exchanged.
    pub fn reversed(self) -> Option<Alu> {
        match self {
            Alu::Sub => Some(Alu::Rsb),
            Alu::Sbc => Some(Alu::Rsc),
            Alu::And | Alu::Eor | Alu::Add | Alu::Adc | Alu::Tst | Alu::Teq | Alu::Cmn | Alu::Orr => Some(self),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modified_immediates_are_exactly_the_rotations_of_a_byte() {
        let by_definition = |value: u32| (0..16).any(|step| value.rotate_left(2 * step) < 256);
        for value in (0..1024u32).flat_map(|bits| (0..32).map(move |count| bits.rotate_left(count))) {
            assert_eq!(is_modified_imm(value), by_definition(value), "{value:#x}");
        }
    }

    #[test]
    fn parts_make_up_the_constant() {
        assert_eq!(two_part_imm(0x00ab_00cd), Some([0xcd, 0x00ab_0000]));
        assert_eq!(two_part_imm(0xf001_100f).map(|[a, b]| (a | b, a & b)), Some((0xf001_100f, 0)));
        assert_eq!(two_part_imm(0x0101_0101), None);
    }
}
