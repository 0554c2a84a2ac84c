//! The parts of a word: its parse bits, the fields of its operands, an extender's payload and a duplex's class.
//!
//! Each part is read and written here, side by side, so that the decoder undoes the encoder.

use crate::mir::{Opcode, PhysReg, RegClass};
use crate::targets::hexagon::isa::encoding::{self, SubGroup};
use crate::targets::hexagon::isa::{self, Attrs, ISA, Immediate, Kind, class, reg, sub};
use crate::targets::hexagon::packet::{Arg, Instr};

pub(super) const PARSE_MASK: u32 = 0xc000;

/// Bits 15 and 14 of every word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parse {
    /// Two sub-instructions, which also end the packet.
    Duplex,
    More,
    /// Ends loop 0 in a packet's first word, and loop 1 in its second.
    LoopEnd,
    End,
}

impl Parse {
    pub fn of(word: u32) -> Parse {
        [Parse::Duplex, Parse::More, Parse::LoopEnd, Parse::End][(word >> 14 & 3) as usize]
    }

    pub fn bits(self) -> u32 {
        (self as u32) << 14
    }
}

/// An extender holds the upper 26 bits of a number here. The next word's field holds the other six, unscaled.
pub(super) const EXTENDER_MASK: u32 = 0x0fff_3fff;
pub(super) const LOW_BITS: u32 = 63;

pub(super) fn is_extender(word: u32) -> bool {
    word >> 28 == 0 && Parse::of(word) != Parse::Duplex
}

pub(super) const DUPLEX_CLASS_MASK: u32 = 0xe000_2000;

/// For each class of duplex, the groups of its halves in slot 1 and in slot 0.
pub(super) const DUPLEX_CLASSES: [(SubGroup, SubGroup); 15] = {
    use SubGroup::*;
    [
        (L1, L1),
        (L1, L2),
        (L2, L2),
        (A, A),
        (A, L1),
        (A, L2),
        (A, S1),
        (A, S2),
        (L1, S1),
        (L2, S1),
        (S1, S1),
        (S1, S2),
        (L1, S2),
        (L2, S2),
        (S2, S2),
    ]
};

/// The bits of `word` under `mask`, moved together.
pub(super) fn extract(word: u32, mut mask: u32) -> u32 {
    let (mut value, mut place) = (0, 0);
    while mask != 0 {
        value |= (word >> mask.trailing_zeros() & 1) << place;
        (mask, place) = (mask & (mask - 1), place + 1);
    }
    value
}

/// The low bits of `value`, spread over `mask`.
pub(super) fn deposit(mut value: u32, mut mask: u32) -> u32 {
    let mut word = 0;
    while mask != 0 {
        word |= (value & 1) << mask.trailing_zeros();
        (mask, value) = (mask & (mask - 1), value >> 1);
    }
    word
}

/// What a field of this class holds for a register.
pub(super) fn register_code(class: RegClass, reg: PhysReg) -> u32 {
    let number = u32::from(ISA.encoding(reg));
    match class {
        // These skip `r8` to `r15`.
        class::GeneralSubRegs => number & 7 | number >> 1 & 8,
        class::GeneralDoubleLow8Regs => number >> 1 & 3 | number >> 2 & 4,
        class::DoubleRegs | class::CtrRegs64 | class::GuestRegs64 | class::SysRegs64 => number / 2,
        class::HvxVQR => number / 4,
        class::ModRegs => number & 1,
        _ => number,
    }
}

pub(super) fn register_with_code(class: RegClass, code: u32) -> Option<PhysReg> {
    // `c8` is another name of `usr`.
    ISA.members(class).iter().copied().find(|&reg| reg != reg::C8 && register_code(class, reg) == code)
}

/// The number that a field of `width` bits stands for without an extender.
pub(super) fn short_number(field: &Immediate, code: u32, width: u32) -> i32 {
    if width == 0 {
        return field.min;
    }
    let is_negative = field.min < 0 && code >> (width - 1) != 0;
    (code as i32 - (i32::from(is_negative) << width)) * i32::from(field.step)
}

/// The code of a number in its field. Bits beyond the field's width do not count.
pub(super) fn number_code(field: &Immediate, value: i32, is_extended: bool) -> u32 {
    if is_extended { value as u32 & LOW_BITS } else { (value >> field.step.ilog2()) as u32 }
}

/// Whether the word of `producer` counts in the distance that the `.new` operand of `consumer` has in its field.
/// Extenders never do.
pub(super) fn counts_in_distance(producer: Opcode, consumer: Opcode) -> bool {
    !isa::info(consumer).has(Attrs::HVX) || isa::info(producer).has(Attrs::HVX)
}

/// The register that a `.new` operand reads of its producer. The field's lowest bit chooses between two results.
pub(super) fn produced(producer: &Instr, choice: u32) -> Option<PhysReg> {
    let (info, first) = (isa::info(producer.op), producer.reg(0u8));
    if ISA.contains(class::HvxWR, first) {
        let is_reversed = ISA.contains(class::VectRegRev, first);
        ISA.sub_reg(first, if (choice == 1) != is_reversed { sub::vsub_hi } else { sub::vsub_lo })
    } else if info.has(Attrs::NEW_PRODUCER2) {
        Some(producer.reg(u8::from(choice == 0)))
    } else if choice == 1 {
        None
    } else if matches!(info.kind, Kind::CviGather | Kind::CviGatherDv) {
        Some(reg::VTMP)
    } else {
        (info.defs > 0).then_some(first)
    }
}

/// The ordinary instructions that a sub-instruction or a compound stands for. Anything else stands for itself.
pub(super) fn unfuse(fused: Instr) -> impl Iterator<Item = Instr> {
    let mut parts = encoding::expansion(fused.op).peekable();
    let itself = parts.peek().is_none().then_some(fused);
    let extended = match isa::info(fused.op).extendable() {
        Some(field) if fused.extended => Some(isa::Origin::Same(field.operand)),
        _ => None,
    };
    let part = move |(op, origins): (Opcode, &[isa::Origin])| {
        let args = origins.iter().map(|&origin| match origin {
            isa::Origin::Same(operand) => fused.args[usize::from(operand)],
            isa::Origin::Reg(reg) => Arg::Reg(reg),
            isa::Origin::Number(value) => Arg::Imm(value.into()),
            _ => unreachable!("only aliases take their operands apart"),
        });
        Instr { extended: extended.is_some_and(|operand| origins.contains(&operand)), ..Instr::new(op, args) }
    };
    itself.into_iter().chain(parts.map(part))
}
