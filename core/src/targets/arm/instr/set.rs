//! The two instruction sets, and which operands each can encode.
//!
//! Passes call an operation by its A32 opcode, whatever the function's instruction set. They ask the set which operands
//! fit, and [`InstrSet::spell`] then gives the instruction the 32-bit Thumb opcode that does the same.

use super::{Alu, Cc, Operand2, Shift, WORD, Width, build, has_s_bit, imm, set_condition};
use crate::diagnostics::Span;
use crate::mir::{Block, Inst, Opcode, Operand, RegClass};
use crate::targets::arm::isa::{self, ISA, class, op, predicate_index, reg, s_bit_index};

/// The largest immediate of `addw` and `subw`.
const MAX_PLAIN_IMM: u32 = 4095;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstrSet {
    A32,
    /// With Thumb-2's 32-bit instructions.
    Thumb,
}

impl InstrSet {
    /// The set of an integer instruction. Those of VFP and NEON are spelled alike in both, and count as A32.
    pub fn of(opcode: Opcode) -> InstrSet {
        if isa::is_thumb(opcode) { InstrSet::Thumb } else { InstrSet::A32 }
    }

    pub fn is_thumb(self) -> bool {
        self == InstrSet::Thumb
    }

    /// The class of an integer value. Few Thumb instructions accept `sp`.
    pub fn word_class(self) -> RegClass {
        if self.is_thumb() { class::rGPR } else { WORD }
    }

    /// How far ahead of its own address an instruction reads the program counter.
    pub fn pc_offset(self) -> u64 {
        if self.is_thumb() { 4 } else { 8 }
    }

    /// Whether a data-processing instruction can hold `value`. A32 rotates a byte by an even count. Thumb shifts it by
    /// any count, or repeats it.
    #[inline]
    pub fn is_modified_imm(self, value: u32) -> bool {
        if self.is_thumb() {
            let [low, high, ..] = value.to_le_bytes().map(u32::from);
            return value >> (value.trailing_zeros() & 31) < 256
                || [low * 0x0001_0001, high * 0x0100_0100, low * 0x0101_0101].contains(&value);
        }
        let fits = |value: u32| value >> (value.trailing_zeros() & 30) < 256;
        fits(value) || fits(value.rotate_left(8))
    }

    /// Two modified immediates without common bits that make up `value`.
    pub fn two_part_imm(self, value: u32) -> Option<[u32; 2]> {
        let counts = if self.is_thumb() { (0..25).step_by(1) } else { (0..32).step_by(2) };
        let splits = counts.map(|count| value & 0xffu32.rotate_left(count)).map(|first| [first, value ^ first]);
        splits.into_iter().find(|&[first, rest]| first != 0 && rest != 0 && self.is_modified_imm(rest))
    }

    pub fn is_single_move_imm(self, value: u32) -> bool {
        value <= 0xffff || self.is_modified_imm(value) || self.is_modified_imm(!value)
    }

    /// The operation and immediate that do `alu` with `value`, and can set the flags as it would.
    pub fn with_constant(self, alu: Alu, value: u32) -> Option<(Alu, Operand2)> {
        // Thumb can add -1, but subtracting 1 has a 16-bit form.
        let is_step_back = value == u32::MAX && matches!(alu, Alu::Add | Alu::Sub);
        let (alu, value) = match alu {
            _ if self.is_modified_imm(value) && !is_step_back => (alu, value),
            // Both set the same flags, since the two values that are their own negation are modified immediates.
            Alu::Add => (Alu::Sub, value.wrapping_neg()),
            Alu::Sub => (Alu::Add, value.wrapping_neg()),
            Alu::Cmp => (Alu::Cmn, value.wrapping_neg()),
            Alu::And => (Alu::Bic, !value),
            Alu::Orr if self.is_thumb() => (Alu::Orn, !value),
            Alu::Adc => (Alu::Sbc, !value),
            Alu::Sbc => (Alu::Adc, !value),
            _ => return None,
        };
        self.is_modified_imm(value).then_some((alu, Operand2::Imm(value)))
    }

    /// The `add` or `sub` that adds `value`. It may be Thumb's `addw` or `subw`, which cannot set the flags.
    pub fn addition_of(self, value: u32) -> Option<(Alu, Operand2)> {
        self.with_constant(Alu::Add, value).or_else(|| {
            let (alu, magnitude) =
                if (value as i32) < 0 { (Alu::Sub, value.wrapping_neg()) } else { (Alu::Add, value) };
            (self.is_thumb() && magnitude <= MAX_PLAIN_IMM).then_some((alu, Operand2::Imm(magnitude)))
        })
    }

    /// The operation with its operands exchanged.
    pub fn reversed(self, alu: Alu) -> Option<Alu> {
        match alu {
            Alu::Sub => Some(Alu::Rsb),
            Alu::Sbc if !self.is_thumb() => Some(Alu::Rsc),
            _ => alu.is_commutative().then_some(alu),
        }
    }

    /// The bits that the magnitude of an access's immediate offset may have.
    pub fn offset_mask(self, width: Width, is_negative: bool) -> u32 {
        match (self, width) {
            (_, Width::Single | Width::Double) => 0x3fc,
            (InstrSet::Thumb, Width::Pair) => 0xfc,
            (InstrSet::Thumb, _) if !is_negative => 0xfff,
            (InstrSet::A32, Width::Word | Width::Byte) => 0xfff,
            _ => 0xff,
        }
    }

    pub fn reaches(self, width: Width, offset: i64) -> bool {
        offset.unsigned_abs() & !u64::from(self.offset_mask(width, offset < 0)) == 0
    }

    /// The part of `offset` that an access can add by itself.
    pub fn encodable_part(self, width: Width, offset: i32) -> i32 {
        (offset.unsigned_abs() & self.offset_mask(width, offset < 0)) as i32 * offset.signum()
    }

    /// The largest step, up or down, by which an access can update its base.
    pub fn max_step(self, width: Width) -> u32 {
        self.offset_mask(width, true)
    }

    /// Whether an access can update its base by `step`. `None` is a step in a register.
    pub fn can_step(self, width: Width, step: Option<i64>) -> bool {
        width.writes_back() && step.map_or(!self.is_thumb(), |step| step.unsigned_abs() <= self.max_step(width).into())
    }

    /// Whether an access can shift its index register in this way.
    pub fn can_scale(self, width: Width, shift: Shift, count: u32) -> bool {
        match self {
            InstrSet::A32 => width.is_word_or_byte(),
            InstrSet::Thumb => width.writes_back() && shift == Shift::Lsl && count <= 3,
        }
    }

    /// Like [`build`], for the A32 opcode's twin in this set.
    pub fn build(self, opcode: Opcode, given: &[Operand], origin: Span) -> Inst {
        self.spelled(build(opcode, given, origin))
    }

    /// Like [`Alu::build`], in this set.
    pub fn alu(self, alu: Alu, leading: &[Operand], operand2: Operand2, origin: Span) -> Inst {
        self.spelled(alu.build(leading, operand2, origin))
    }

    pub fn jump(self, to: Block, cc: Cc, origin: Span) -> Inst {
        let mut inst = self.build(if cc == Cc::Al { op::B } else { op::Bcc }, &[Operand::Block(to)], origin);
        set_condition(&mut inst, cc);
        inst
    }

    /// The one instruction that puts `value` in `to`. It is a pseudo-instruction if `movw` and `movt` are needed.
    pub fn constant(self, to: Operand, value: u32, origin: Span) -> Inst {
        let (opcode, value) = match value {
            _ if self.is_modified_imm(value) => (op::MOVi, imm(value)),
            _ if self.is_modified_imm(!value) => (op::MVNi, imm(!value)),
            ..=0xffff => (op::MOVi16, imm(value)),
            _ => (op::MOVi32imm, imm(value as i32)),
        };
        self.build(opcode, &[to, value], origin)
    }

    /// Loads an entry of the constant pool.
    pub fn pool_load(self, to: Operand, entry: Operand, width: Width, origin: Span) -> Inst {
        match width {
            Width::Word if self.is_thumb() => build(op::t2LDRpci, &[to, entry], origin),
            Width::Word => build(op::LDRcp, &[to, entry, imm(0)], origin),
            _ => super::LoadStore::plain(width, to, entry, 0).build(self, origin),
        }
    }

    #[inline]
    pub fn spelled(self, mut inst: Inst) -> Inst {
        self.spell(&mut inst);
        inst
    }

    /// Gives an instruction its opcode in this set. Loads and stores have other addressing modes in each, so they are
    /// built for their set from the start.
    #[inline]
    pub fn spell(self, inst: &mut Inst) {
        if self.is_thumb() && !isa::is_thumb(inst.opcode) {
            spell_in_thumb(inst);
        }
    }
}

fn spell_in_thumb(inst: &mut Inst) {
    let Some(thumb) = thumb_opcode(inst) else { return };
    let a32 = inst.opcode;
    if let (Some(index), None) = (s_bit_index(a32), s_bit_index(thumb)) {
        inst.operands.remove(index);
    }
    match a32 {
        // The opcode says which kind of shift it is.
        op::MOVsi => inst.operands[2] = imm(inst.operands[2].imm().unwrap_or(0) >> 3),
        op::MOVsr => _ = inst.operands.remove(3),
        op::LDREX | op::STREX => inst.operands.insert(2 + usize::from(a32 == op::STREX), imm(0)),
        _ => {}
    }
    if let (None, Some(index)) = (predicate_index(a32), predicate_index(thumb)) {
        inst.operands.insert_many(index, [imm(Cc::Al as u32), Operand::NO_REG]);
    }
    for &written in ISA.implicit_defs(thumb).iter().filter(|reg| !ISA.implicit_defs(a32).contains(reg)) {
        inst.operands.push(Operand::implicit_def(written));
    }
    inst.opcode = thumb;
}

/// Where Thumb has several opcodes for one of A32, the operands choose.
fn thumb_opcode(inst: &Inst) -> Option<Opcode> {
    let number = |index: usize| inst.operands[index].imm().unwrap_or(0);
    let by_shift = |opcodes: [Opcode; 4], field: i64| Some(opcodes[Shift::from_number(field & 7)? as usize - 1]);
    match inst.opcode {
        op::MOVsi => by_shift([op::t2ASRri, op::t2LSLri, op::t2LSRri, op::t2RORri], number(2)),
        op::MOVsr => by_shift([op::t2ASRrr, op::t2LSLrr, op::t2LSRrr, op::t2RORrr], number(3)),
        op::MOVr if has_s_bit(inst) => Some(op::t2MOVr),
        op::PLDi12 if number(1) < 0 => Some(op::t2PLDi8),
        op::ADDri | op::SUBri if inst.operands[1].as_reg().is_some() => {
            let opcodes = match (inst.opcode == op::ADDri, inst.operands[0].phys() == Some(reg::SP)) {
                (true, false) => [op::t2ADDri12, op::t2ADDri],
                (true, true) => [op::t2ADDspImm12, op::t2ADDspImm],
                (false, false) => [op::t2SUBri12, op::t2SUBri],
                (false, true) => [op::t2SUBspImm12, op::t2SUBspImm],
            };
            Some(opcodes[usize::from(InstrSet::Thumb.is_modified_imm(number(2) as u32))])
        }
        opcode => isa::twin(opcode),
    }
}

#[cfg(test)]
mod tests {
    use super::InstrSet::{A32, Thumb};

    fn samples() -> impl Iterator<Item = u32> {
        let rotated = (0..1024u32).flat_map(|bits| (0..32).map(move |count| bits.rotate_left(count)));
        rotated.chain((0..512u32).flat_map(|bits| [0x1_0001, 0x100_0100, 0x101_0101].map(|by| bits.wrapping_mul(by))))
    }

    #[test]
    fn a32_immediates_are_exactly_the_rotations_of_a_byte() {
        for value in samples() {
            assert_eq!(A32.is_modified_imm(value), (0..16).any(|step| value.rotate_left(2 * step) < 256), "{value:#x}");
        }
    }

    #[test]
    fn thumb_immediates_are_exactly_what_twelve_bits_expand_to() {
        let expand = |bits: u32| match bits >> 8 {
            repeat @ 0..4 => (bits & 0xff) * [1, 0x1_0001, 0x100_0100, 0x101_0101][repeat as usize],
            _ => (bits & 0x7f | 0x80).rotate_right(bits >> 7),
        };
        let all: rustc_hash::FxHashSet<u32> = (0..4096).map(expand).collect();
        for value in samples() {
            assert_eq!(Thumb.is_modified_imm(value), all.contains(&value), "{value:#x}");
        }
    }

    #[test]
    fn parts_make_up_the_constant() {
        assert_eq!(A32.two_part_imm(0x00ab_00cd), Some([0xcd, 0x00ab_0000]));
        assert_eq!(A32.two_part_imm(0xf001_100f).map(|[a, b]| (a | b, a & b)), Some((0xf001_100f, 0)));
        assert_eq!(A32.two_part_imm(0x0101_0101), None);
        assert_eq!(Thumb.two_part_imm(0x01fe_01fe ^ 0x2), Some([0x1fc, 0x01fe_0000]));
    }
}
