//! Loads and stores of one value, in all their addressing modes.

use smallvec::SmallVec;

use super::{OPCODE_LIMIT, Shift, build, by_opcode, imm, rebuild};
use crate::diagnostics::Span;
use crate::mir::{Inst, Opcode, Operand, RegFlags};
use crate::targets::arm::isa::{ISA, op};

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

macro_rules! forms {
    ($($width:ident $loads:literal: $($form:ident)*,)*) => {
        fn forms(width: Width, loads: bool) -> Forms {
            let listed: &[Opcode] = match (width, loads) {
                $((Width::$width, $loads) => &[$(op::$form),*],)*
                (Width::SignedByte, false) => return forms(Width::Byte, false),
                (Width::SignedHalf, false) => return forms(Width::Half, false),
            };
            std::array::from_fn(|nth| listed[nth * listed.len() / 6])
        }

        fn kind_of(opcode: Opcode) -> Option<(Width, bool)> {
            static KINDS: [Option<(Width, bool)>; OPCODE_LIMIT] =
                by_opcode(&[(&[op::LDRcp], (Width::Word, true)), $((&[$(op::$form),*], (Width::$width, $loads))),*]);
            *KINDS.get(usize::from(opcode.0))?
        }
    };
}

// Where three are listed, each takes both kinds of offset. Where one is, there is no indexed form.
forms! {
    Word true: LDRi12 LDRrs LDR_PRE_IMM LDR_PRE_REG LDR_POST_IMM LDR_POST_REG,
    Word false: STRi12 STRrs STR_PRE_IMM STR_PRE_REG STR_POST_IMM STR_POST_REG,
    Byte true: LDRBi12 LDRBrs LDRB_PRE_IMM LDRB_PRE_REG LDRB_POST_IMM LDRB_POST_REG,
    Byte false: STRBi12 STRBrs STRB_PRE_IMM STRB_PRE_REG STRB_POST_IMM STRB_POST_REG,
    Half true: LDRH LDRH_PRE LDRH_POST,
    Half false: STRH STRH_PRE STRH_POST,
    SignedByte true: LDRSB LDRSB_PRE LDRSB_POST,
    SignedHalf true: LDRSH LDRSH_PRE LDRSH_POST,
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

    /// Whether a register offset can be shifted. These also have twelve bits of immediate offset.
    pub fn scales_index(self) -> bool {
        matches!(self, Width::Word | Width::Byte)
    }

    pub fn writes_back(self) -> bool {
        !self.is_float() && self != Width::Pair
    }

    /// The bits that the magnitude of an immediate offset may have.
    pub fn offset_mask(self) -> u32 {
        match self {
            Width::Word | Width::Byte => 0xfff,
            Width::Single | Width::Double => 0x3fc,
            _ => 0xff,
        }
    }

    pub fn reaches(self, offset: i64) -> bool {
        offset.unsigned_abs() & !u64::from(self.offset_mask()) == 0
    }

    /// The part of `offset` that an access can add by itself.
    pub fn encodable_part(self, offset: i32) -> i32 {
        (offset.unsigned_abs() & self.offset_mask()) as i32 * offset.signum()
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

    pub fn build(&self, origin: Span) -> Inst {
        let (opcode, operands) = self.encode();
        build(opcode, &operands, origin)
    }

    pub fn replacing(&self, old: &Inst) -> Inst {
        let (opcode, operands) = self.encode();
        rebuild(old, opcode, &operands)
    }

    fn encode(&self) -> (Opcode, SmallVec<[Operand; 6]>) {
        let LoadStore { width, data, base, offset, indexing } = *self;
        let (mode, written) = match indexing {
            Indexing::Plain => (0, None),
            Indexing::Pre(written) => (1, Some(written)),
            Indexing::Post(written) => (2, Some(written)),
        };
        let mut operands: SmallVec<[Operand; 6]> = written.into_iter().collect();
        operands.insert(if self.loads() { 0 } else { operands.len() }, data);
        operands.push(base);
        let (index, subtracts, magnitude, shift) = match offset {
            Offset::Imm(offset) => (Operand::NO_REG, offset < 0, offset.unsigned_abs(), 0),
            Offset::Reg { reg, subtracts, shift, count } => (reg, subtracts, count, shift as u32 * count.min(1)),
        };
        let sign = u32::from(subtracts);
        match offset {
            Offset::Imm(offset) if width.scales_index() && mode != 2 => operands.push(imm(offset)),
            _ if width.scales_index() => operands.extend([index, imm(magnitude | sign << 12 | shift << 13)]),
            _ if width.is_float() => operands.push(imm(magnitude >> 2 | sign << 8)),
            _ => operands.extend([index, imm(magnitude | sign << 8)]),
        }
        (forms(width, self.loads())[2 * mode + usize::from(index != Operand::NO_REG)], operands)
    }

    /// Whether the opcode is that of an access that updates its base.
    pub fn is_indexed(opcode: Opcode) -> bool {
        kind_of(opcode).is_some_and(|(_, loads)| ISA.num_defs(opcode) > usize::from(loads))
    }

    pub fn decode(inst: &Inst) -> Option<LoadStore> {
        let (width, loads) = kind_of(inst.opcode)?;

        let (data, indexing, rest) = match &inst.operands[..] {
            &[first, second, ref rest @ ..] if LoadStore::is_indexed(inst.opcode) => {
                let (data, written) = if loads { (first, second) } else { (second, first) };
                let is_post = forms(width, loads)[4..].contains(&inst.opcode);
                (data, if is_post { Indexing::Post(written) } else { Indexing::Pre(written) }, rest)
            }
            &[data, ref rest @ ..] => (data, Indexing::Plain, rest),
            [] => return None,
        };
        let signed = |magnitude: i64, sign: i64| Offset::Imm(magnitude as i32 * (1 - 2 * (sign & 1) as i32));
        let offset = match *rest {
            [_, Operand::Imm(bits), ..] if width.is_float() => signed(4 * (bits & 0xff), bits >> 8),
            [_, Operand::Imm(offset), ..] => Offset::Imm(offset as i32),
            [_, reg, Operand::Imm(bits), ..] => {
                let (magnitude, sign) =
                    if width.scales_index() { (bits & 0xfff, bits >> 12) } else { (bits & 0xff, bits >> 8) };
                let shift = Shift::from_number(bits >> 13 & 7).unwrap_or(Shift::Lsl);
                match reg {
                    Operand::NO_REG => signed(magnitude, sign),
                    _ => Offset::Reg { reg, subtracts: sign & 1 != 0, shift, count: magnitude as u32 },
                }
            }
            _ => return None,
        };
        Some(LoadStore { width, data, base: rest[0], offset, indexing })
    }
}
