//! Reads a packet from bytes, as the instructions that a programmer would write for it.
//!
//! Duplexes and compounds are taken apart, extenders are merged into their numbers, and `.new` distances become
//! registers. The packet rules are not checked, and neither is the core.

use std::fmt;

use smallvec::SmallVec;

use super::word::{self, DUPLEX_CLASS_MASK, DUPLEX_CLASSES, EXTENDER_MASK, LOW_BITS, Parse, extract};
use crate::mir::{Opcode, PhysReg};
use crate::targets::hexagon::isa::{self, ISA, Reach, encoding};
use crate::targets::hexagon::packet::{Arg, Instr, MAX_INSTRS, PACKET_SIZE, PacketFlags};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Decoded {
    /// In the order of the words, so from the highest slot down. The targets of branches and loops are addresses.
    pub instrs: SmallVec<[Instr; MAX_INSTRS]>,
    /// No bit says `:mem_noshuf`: a store that comes before a load does.
    pub flags: PacketFlags,
    pub words: u8,
    /// The same instructions as the words have them: a compound is one, and a duplex is two sub-instructions.
    pub(super) encoded: SmallVec<[Encoded; MAX_INSTRS]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Encoded {
    pub instr: Instr,
    /// The index of its word.
    pub word: u8,
    /// 16 for the upper half of a duplex, and else 0.
    pub shift: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecodeError {
    Truncated,
    TooLong,
    Unknown(u32),
    /// The word cannot take the extender before it, or is an extender that ends the packet.
    StrayExtender(u32),
    NoProducer(u32),
    LateLoopEnd(u32),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DecodeError::Truncated => f.write_str("the code ends inside a packet"),
            DecodeError::TooLong => f.write_str("the packet holds more than a core can take"),
            DecodeError::Unknown(word) => write!(f, "{word:#010x} is no instruction"),
            DecodeError::StrayExtender(word) => write!(f, "an extender has nothing to extend at {word:#010x}"),
            DecodeError::NoProducer(word) => write!(f, "the `.new` operand of {word:#010x} has no producer"),
            DecodeError::LateLoopEnd(word) => write!(f, "{word:#010x} ends a loop too late in its packet"),
        }
    }
}

/// Decodes the packet at the start of `bytes`, which is at `address`.
pub(crate) fn decode(bytes: &[u8], address: u32) -> Result<Decoded, DecodeError> {
    let mut packet = Decoded::default();
    let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let mut extender = None;
    for index in 0..PACKET_SIZE as u8 {
        let word = words.next().ok_or(DecodeError::Truncated)?;
        let parse = Parse::of(word);
        match (parse, index) {
            (Parse::LoopEnd, 0) => packet.flags.endloop0 = true,
            (Parse::LoopEnd, 1) => packet.flags.endloop1 = true,
            (Parse::LoopEnd, _) => return Err(DecodeError::LateLoopEnd(word)),
            _ => {}
        }
        let place = Place { word, index, address };
        if word::is_extender(word) {
            if extender.is_some() || parse == Parse::End {
                return Err(DecodeError::StrayExtender(word));
            }
            extender = Some(extract(word, EXTENDER_MASK) << 6);
        } else if parse == Parse::Duplex {
            let class = DUPLEX_CLASSES.get(extract(word, DUPLEX_CLASS_MASK) as usize);
            let &(high, low) = class.ok_or(DecodeError::Unknown(word))?;
            for (group, shift) in [(high, 16), (low, 0)] {
                let op = encoding::sub_opcode(group, word >> shift).ok_or(DecodeError::Unknown(word))?;
                packet.push(op, place, shift, extender.take())?;
            }
        } else {
            // An access relative to `gp` is absolute if it has an extender.
            let op = encoding::opcodes(word).max_by_key(|&op| isa::info(op).is_always_extended() == extender.is_some());
            packet.push(op.ok_or(DecodeError::Unknown(word))?, place, 0, extender.take())?;
        }
        if matches!(parse, Parse::End | Parse::Duplex) {
            packet.words = index + 1;
            packet.instrs = packet.encoded.iter().flat_map(|encoded| word::unfuse(encoded.instr)).collect();
            return if packet.instrs.len() > MAX_INSTRS { Err(DecodeError::TooLong) } else { Ok(packet) };
        }
    }
    Err(DecodeError::TooLong)
}

#[derive(Clone, Copy)]
struct Place {
    word: u32,
    index: u8,
    /// Of the packet.
    address: u32,
}

impl Decoded {
    fn push(&mut self, op: Opcode, place: Place, shift: u8, extender: Option<u32>) -> Result<(), DecodeError> {
        let (info, unknown) = (isa::info(op), DecodeError::Unknown(place.word));
        if extender.is_some() && info.extendable().is_none() {
            return Err(DecodeError::StrayExtender(place.word));
        }
        let fields = encoding::of(op).ok_or(unknown)?.format.fields;
        let mut instr = Instr { op, extended: extender.is_some(), args: Default::default() };
        for (operand, (desc, mask)) in ISA.operands(op).iter().zip(fields).enumerate() {
            let code = extract(place.word >> shift, mask);
            instr.args[operand] = if let Some(def) = desc.tied {
                instr.args[usize::from(def)]
            } else if info.new_operand == Some(operand as u8) {
                Arg::Reg(self.new_value(op, operand, code).ok_or(DecodeError::NoProducer(place.word))?)
            } else if let Some(class) = desc.class {
                Arg::Reg(word::register_with_code(class, code).ok_or(unknown)?)
            } else {
                // `crswap` with `sgp1:0` has an operand that neither its text nor its word has.
                let Some(field) = encoding::immediate(op, operand) else { continue };
                let value = match extender {
                    Some(upper) if field.reach != Reach::Fixed => (upper | code & LOW_BITS) as i32,
                    _ => word::short_number(field, code, mask.count_ones()),
                };
                Arg::Imm(if field.is_target { value.wrapping_add(place.address as i32) } else { value })
            };
        }
        self.encoded.push(Encoded { instr, word: place.index, shift });
        Ok(())
    }

    /// The register that the field of a `.new` operand stands for, in the word that comes next.
    fn new_value(&self, consumer: Opcode, operand: usize, code: u32) -> Option<PhysReg> {
        let mut counted = self.encoded.iter().rev().filter(|other| word::counts_in_distance(other.instr.op, consumer));
        let producer = counted.nth((code as usize >> 1).checked_sub(1)?)?;
        let class = ISA.operands(consumer)[operand].class?;
        word::produced(&producer.instr, code & 1).filter(|&reg| ISA.contains(class, reg))
    }
}
