//! Loads and stores of one value, in all their addressing modes.

use smallvec::SmallVec;

use super::{InstrSet, OPCODE_COUNT, Shift, build, by_opcode, imm, rebuild};
use crate::diagnostics::Span;
use crate::mir::{Inst, Opcode, Operand, RegFlags};
use crate::targets::arm::isa::{ISA, is_thumb, op};

/// What is moved, which decides the addressing modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Word,
    Byte,
    Half,
    SignedByte,
    SignedHalf,
    /// A `GPRPair`.
    Pair,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Offset {
    Imm(i32),
    Reg { reg: Operand, subtracts: bool, shift: Shift, count: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Indexing {
    Plain,
    /// The address is also written to this def, which is tied to the base.
    Pre(Operand),
    /// The base is the address, and base plus offset is written to this def.
    Post(Operand),
}

/// A load or store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoadStore {
    pub width: Width,
    /// A def for a load.
    pub data: Operand,
    pub base: Operand,
    pub offset: Offset,
    pub indexing: Indexing,
}

/// The opcodes of a kind of access: plain, pre- and post-indexed, each with an immediate and a register offset.
type Forms = [Opcode; 6];

/// Thumb's: with an offset of twelve bits, a negative one or a register, and pre- and post-indexed.
type ThumbForms = [Opcode; 5];

macro_rules! forms {
    ($($width:ident $loads:literal: $($form:ident)* $(/ $($thumb:ident)*)?,)*) => {
        fn forms(width: Width, loads: bool) -> Forms {
            let listed: &[Opcode] = match (width, loads) {
                $((Width::$width, $loads) => &[$(op::$form),*],)*
                (Width::SignedByte, false) => return forms(Width::Byte, false),
                (Width::SignedHalf, false) => return forms(Width::Half, false),
            };
            std::array::from_fn(|nth| listed[nth * listed.len() / 6])
        }

        /// None if both instruction sets have the same opcodes.
        fn thumb_forms(width: Width, loads: bool) -> Option<ThumbForms> {
            let listed: &[Opcode] = match (width, loads) {
                $((Width::$width, $loads) => &[$($(op::$thumb),*)?],)*
                (Width::SignedByte, false) => return thumb_forms(Width::Byte, false),
                (Width::SignedHalf, false) => return thumb_forms(Width::Half, false),
            };
            listed.try_into().ok()
        }

        fn width_and_direction(opcode: Opcode) -> Option<(Width, bool)> {
            static KINDS: [Option<(Width, bool)>; OPCODE_COUNT] = by_opcode(&[
                (&[op::LDRcp], (Width::Word, true)),
                $((&[$(op::$form,)* $($(op::$thumb),*)?], (Width::$width, $loads))),*
            ]);
            *KINDS.get(usize::from(opcode.0))?
        }
    };
}

// Where A32 has three, each takes both kinds of offset. Where one is listed, there is no indexed form.
forms! {
    Word true: LDRi12 LDRrs LDR_PRE_IMM LDR_PRE_REG LDR_POST_IMM LDR_POST_REG
        / t2LDRi12 t2LDRi8 t2LDRs t2LDR_PRE t2LDR_POST,
    Word false: STRi12 STRrs STR_PRE_IMM STR_PRE_REG STR_POST_IMM STR_POST_REG
        / t2STRi12 t2STRi8 t2STRs t2STR_PRE t2STR_POST,
    Byte true: LDRBi12 LDRBrs LDRB_PRE_IMM LDRB_PRE_REG LDRB_POST_IMM LDRB_POST_REG
        / t2LDRBi12 t2LDRBi8 t2LDRBs t2LDRB_PRE t2LDRB_POST,
    Byte false: STRBi12 STRBrs STRB_PRE_IMM STRB_PRE_REG STRB_POST_IMM STRB_POST_REG
        / t2STRBi12 t2STRBi8 t2STRBs t2STRB_PRE t2STRB_POST,
    Half true: LDRH LDRH_PRE LDRH_POST / t2LDRHi12 t2LDRHi8 t2LDRHs t2LDRH_PRE t2LDRH_POST,
    Half false: STRH STRH_PRE STRH_POST / t2STRHi12 t2STRHi8 t2STRHs t2STRH_PRE t2STRH_POST,
    SignedByte true: LDRSB LDRSB_PRE LDRSB_POST / t2LDRSBi12 t2LDRSBi8 t2LDRSBs t2LDRSB_PRE t2LDRSB_POST,
    SignedHalf true: LDRSH LDRSH_PRE LDRSH_POST / t2LDRSHi12 t2LDRSHi8 t2LDRSHs t2LDRSH_PRE t2LDRSH_POST,
    Pair true: LOADDUAL,
    Pair false: STOREDUAL,
    Single true: VLDRS,
    Single false: VSTRS,
    Double true: VLDRD,
    Double false: VSTRD,
}

impl Width {
    pub fn bytes(self) -> u32 {
        match self {
            Width::Byte | Width::SignedByte => 1,
            Width::Half | Width::SignedHalf => 2,
            Width::Word | Width::Single => 4,
            Width::Pair | Width::Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Width::Single | Width::Double)
    }

    /// A32 gives these twelve bits of immediate offset, and can shift their index register.
    pub fn is_word_or_byte(self) -> bool {
        matches!(self, Width::Word | Width::Byte)
    }

    pub fn writes_back(self) -> bool {
        !self.is_float() && self != Width::Pair
    }
}

impl Offset {
    pub fn index(reg: Operand) -> Offset {
        Offset::Reg { reg, subtracts: false, shift: Shift::Lsl, count: 0 }
    }
}

impl LoadStore {
    pub fn plain(width: Width, data: Operand, base: Operand, offset: i32) -> LoadStore {
        LoadStore { width, data, base, offset: Offset::Imm(offset), indexing: Indexing::Plain }
    }

    pub fn loads(&self) -> bool {
        self.data.as_reg().is_some_and(|data| data.flags.contains(RegFlags::DEF))
    }

    /// The offset, if it is an immediate and nothing is written back.
    pub fn plain_offset(&self) -> Option<i32> {
        if let (Offset::Imm(offset), Indexing::Plain) = (self.offset, self.indexing) { Some(offset) } else { None }
    }

    pub fn build(&self, set: InstrSet, origin: Span) -> Inst {
        let (opcode, operands) = self.encode(set);
        build(opcode, &operands, origin)
    }

    /// `old` is an access too.
    pub fn replacing(&self, old: &Inst) -> Inst {
        let (opcode, operands) = self.encode(InstrSet::of(old.opcode));
        rebuild(old, opcode, &operands)
    }

    /// Gives `inst`, which must have the same operands, the base and the offset of this access.
    pub fn set_address(&self, inst: &mut Inst) {
        let (opcode, operands) = self.encode(InstrSet::of(inst.opcode));
        inst.opcode = opcode;
        inst.operands[1..operands.len()].copy_from_slice(&operands[1..]);
    }

    fn encode(&self, set: InstrSet) -> (Opcode, SmallVec<[Operand; 6]>) {
        let LoadStore { width, data, base, offset, indexing } = *self;
        let (mode, written) = match indexing {
            Indexing::Plain => (0, None),
            Indexing::Pre(written) => (1, Some(written)),
            Indexing::Post(written) => (2, Some(written)),
        };
        let mut operands: SmallVec<[Operand; 6]> = written.into_iter().collect();
        operands.insert(if self.loads() { 0 } else { operands.len() }, data);
        operands.push(base);
        if set.is_thumb()
            && let Some(forms) = thumb_forms(width, self.loads())
        {
            let form = match offset {
                Offset::Imm(offset) => {
                    operands.push(imm(offset));
                    if mode == 0 { usize::from(offset < 0) } else { 2 + mode }
                }
                Offset::Reg { reg, count, .. } => {
                    operands.extend([reg, imm(count)]);
                    2
                }
            };
            return (forms[form], operands);
        }
        let (index, subtracts, magnitude, shift) = match offset {
            Offset::Imm(offset) => (Operand::NO_REG, offset < 0, offset.unsigned_abs(), 0),
            Offset::Reg { reg, subtracts, shift, count } => (reg, subtracts, count, shift as u32 * count.min(1)),
        };
        let sign = u32::from(subtracts);
        match offset {
            Offset::Imm(offset) if width.is_word_or_byte() && mode != 2 => operands.push(imm(offset)),
            _ if width.is_word_or_byte() => operands.extend([index, imm(magnitude | sign << 12 | shift << 13)]),
            _ if width.is_float() => operands.push(imm(magnitude >> 2 | sign << 8)),
            _ => operands.extend([index, imm(magnitude | sign << 8)]),
        }
        (forms(width, self.loads())[2 * mode + usize::from(index != Operand::NO_REG)], operands)
    }

    /// Whether the opcode is that of an access that updates its base.
    pub fn is_indexed(opcode: Opcode) -> bool {
        width_and_direction(opcode).is_some_and(|(_, loads)| ISA.num_defs(opcode) > usize::from(loads))
    }

    pub fn decode(inst: &Inst) -> Option<LoadStore> {
        let kind = AccessKind::of(inst.opcode)?;
        let (base, offset) = match *inst.operands.get(kind.base_index()..)? {
            [base, Operand::Imm(field), ..] => {
                (base, Offset::Imm(OffsetField::of_immediate(kind.width, field).signed()))
            }
            [base, reg, Operand::Imm(field), ..] => match OffsetField::decode(kind.width, field) {
                field if reg == Operand::NO_REG => (base, Offset::Imm(field.signed())),
                OffsetField { subtracts, magnitude, shift } => {
                    (base, Offset::Reg { reg, subtracts, shift, count: magnitude })
                }
            },
            _ => return None,
        };
        let written = inst.operands[usize::from(kind.loads)];
        let indexing = match kind.mode {
            AddressMode::Offset => Indexing::Plain,
            AddressMode::PreIndexed => Indexing::Pre(written),
            AddressMode::PostIndexed => Indexing::Post(written),
        };
        Some(LoadStore { width: kind.width, data: inst.operands[kind.data_index()], base, offset, indexing })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressMode {
    Offset,
    PreIndexed,
    PostIndexed,
}

/// What the opcode of a load or store says.
#[derive(Clone, Copy)]
pub(crate) struct AccessKind {
    pub width: Width,
    pub loads: bool,
    pub mode: AddressMode,
}

impl AccessKind {
    pub fn of(opcode: Opcode) -> Option<AccessKind> {
        let (width, loads) = width_and_direction(opcode)?;
        let is_post_indexed = || match thumb_forms(width, loads) {
            Some([.., post_indexed]) if is_thumb(opcode) => opcode == post_indexed,
            _ => forms(width, loads)[4..].contains(&opcode),
        };
        let mode = if ISA.num_defs(opcode) == usize::from(loads) {
            AddressMode::Offset
        } else if is_post_indexed() {
            AddressMode::PostIndexed
        } else {
            AddressMode::PreIndexed
        };
        Some(AccessKind { width, loads, mode })
    }

    /// The address that is written back is a def, so it comes before the data of a store.
    pub fn data_index(self) -> usize {
        usize::from(!self.loads && self.mode != AddressMode::Offset)
    }

    pub fn base_index(self) -> usize {
        1 + usize::from(self.mode != AddressMode::Offset)
    }
}

/// The immediate operand of an address, taken apart.
#[derive(Clone, Copy)]
pub(crate) struct OffsetField {
    pub subtracts: bool,
    /// The bytes or, with an index register, the count of its shift.
    pub magnitude: u32,
    pub shift: Shift,
}

impl OffsetField {
    /// The field that follows an index register, or `$noreg` in its place.
    pub fn decode(width: Width, field: i64) -> OffsetField {
        let magnitude_bits = if width.is_word_or_byte() { 12 } else { 8 };
        OffsetField {
            subtracts: field >> magnitude_bits & 1 != 0,
            magnitude: field as u32 & ((1 << magnitude_bits) - 1),
            shift: Shift::from_number(field >> 13 & 7).unwrap_or(Shift::Lsl),
        }
    }

    /// The field that follows the base directly. VFP's counts words.
    pub fn of_immediate(width: Width, field: i64) -> OffsetField {
        if width.is_float() {
            let words = OffsetField::decode(width, field);
            return OffsetField { magnitude: 4 * words.magnitude, ..words };
        }
        OffsetField { subtracts: field < 0, magnitude: field.unsigned_abs() as u32, shift: Shift::Lsl }
    }

    pub fn signed(self) -> i32 {
        if self.subtracts { (self.magnitude as i32).wrapping_neg() } else { self.magnitude as i32 }
    }
}
