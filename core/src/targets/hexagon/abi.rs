//! The C calling convention.
//!
//! Arguments go in `r0` to `r5`, a pair starting at an even register, and then on the stack. Those passed by value
//! always go on the stack, and so do variadic ones, except with musl. Results come in `r1:0`.
//!
//! With HVX, a vector goes in the first free one of `v0` to `v15`, or in the first free pair of them, and then on the
//! stack. One result comes in `v0` or `v1:0`. A vector predicate is passed as a vector, in the low bit of each lane.

use super::HexagonSubtarget;
use super::isa::reg;
use crate::lir::{ByValue, LaneType, Part, Type, VectorLayout, VectorType};
use crate::mir::PhysReg;

pub(super) const STACK_ALIGN: u32 = 8;
/// The bytes in which `allocframe` saves `r31:30`.
pub(super) const LINK_BYTES: i64 = 8;

pub(super) const WORD_REGS: [PhysReg; 6] = [reg::R0, reg::R1, reg::R2, reg::R3, reg::R4, reg::R5];
const PAIR_REGS: [PhysReg; 3] = [reg::D0, reg::D1, reg::D2];

const VECTOR_ARGUMENT_REGS: u16 = 16;

/// No frame is larger, so a call that reaches this is refused when its frame is laid out.
const MAX_STACK_BYTES: u32 = 1 << 30;

/// Where one part of an argument or result is passed.
#[derive(Clone, Copy)]
pub(super) enum ArgLocation {
    Reg(PhysReg),
    /// This far above the stack pointer at the call.
    Stack(u32),
}

/// Where the arguments or the results of a call go.
#[derive(Default)]
pub(super) struct Assignment {
    /// One for each part.
    pub locations: Vec<ArgLocation>,
    /// How many of [`WORD_REGS`] are taken or skipped.
    pub used_regs: usize,
    /// A bit for each vector register that is taken.
    used_vectors: u32,
    pub stack_bytes: u32,
    /// The strictest alignment among the parts on the stack.
    pub stack_align: u32,
}

impl HexagonSubtarget {
    pub(super) fn assign(&self, parts: &[Part]) -> Assignment {
        let mut assignment = Assignment::default();
        for part in parts {
            if let Some(count) = self.vector_count(part.ty) {
                let register = assignment.take_vectors(count).map(ArgLocation::Reg);
                let location = register.unwrap_or_else(|| assignment.take_stack(part.ty.bytes(), self.vector_bytes()));
                assignment.locations.push(location);
                continue;
            }
            let may_use_register = part.by_value.is_none() && (!part.variadic || self.is_musl);
            // A value that is split into several registers starts at an even one.
            if may_use_register && part.vector.is_some_and(|piece| piece.index == 0 && piece.count > 1) {
                assignment.used_regs = assignment.used_regs.next_multiple_of(2);
            }
            let register = if may_use_register { assignment.take_register(part.ty) } else { None };
            let (size, align) = match part.by_value {
                Some(ByValue { size, align }) => (size.max(8), align.max(1)),
                None => (part.ty.bytes(), part.ty.bytes()),
            };
            let location = register.map_or_else(|| assignment.take_stack(size, align), ArgLocation::Reg);
            assignment.locations.push(location);
        }
        assignment
    }

    /// The registers of as many results as fit. If not all do, the legalizer returns them through memory.
    pub(super) fn result_regs(&self, parts: &[Part]) -> Vec<PhysReg> {
        let mut assignment = Assignment::default();
        let take = |part: &Part| match self.vector_count(part.ty) {
            Some(count) if assignment.used_vectors == 0 => assignment.take_vectors(count),
            Some(_) => None,
            None => {
                let register = assignment.take_register(part.ty);
                if assignment.used_regs <= 2 { register } else { None }
            }
        };
        parts.iter().map_while(take).collect()
    }

    /// How many vector registers a value is passed in, if it belongs in them.
    fn vector_count(&self, ty: Type) -> Option<u16> {
        (ty.bits() > 64).then(|| (ty.bytes() / self.vector_bytes()) as u16)
    }

    /// As in LLVM, a vector of half the size of a register is widened to a whole one, and a long one is cut into pairs.
    fn pass_hvx_vector(&self, vector: VectorType) -> Option<VectorLayout> {
        let (register_bits, widened) = (8 * self.hvx_bytes?, vector.lanes.next_power_of_two());
        let lane = match (vector.lane_bits, vector.is_float) {
            (1, _) if widened > 8 => LaneType::mask((register_bits / widened).min(32)),
            (8 | 16 | 32, false) => LaneType::int(vector.lane_bits),
            (16, true) if self.has_hvx_floats() => LaneType::F16,
            (32, true) if self.has_hvx_floats() => LaneType::F32,
            _ => return None,
        };
        let in_register = register_bits / lane.bits();
        let in_piece = match vector.lane_bits {
            1 => in_register,
            _ if 2 * widened < in_register => return None,
            _ => widened.clamp(in_register, 2 * in_register),
        };
        let vector = VectorType { lanes: widened.max(in_piece), ..vector };
        Some(VectorLayout { vector, piece: Some(Type::vector(lane, in_piece)) })
    }

    /// Integer lanes are packed wherever the vector, or each of its halves in turn, fills a register or a pair.
    pub(super) fn pass_vector(&self, vector: VectorType) -> Result<VectorLayout, &'static str> {
        let VectorType { lanes, lane_bits, is_float } = vector;
        let widened = lanes.next_power_of_two();
        if let Some(layout) = self.pass_hvx_vector(vector) {
            return Ok(layout);
        } else if let Some(bytes) = self.hvx_bytes
            && !matches!(lane_bits, 1 | 8 | 16 | 32..)
            && u64::from(widened) * u64::from(lane_bits) >= u64::from(4 * bytes)
        {
            return Err("with HVX, the lanes of so long a vector must have 1, 8, 16, 32 or more bits");
        }
        let promoted_bits = match lane_bits {
            _ if is_float || lanes == 1 || lane_bits > 32 => return Ok(VectorLayout::lane_by_lane(vector)),
            // The lanes of a predicate spread over a pair.
            1 => (64 / widened).max(8),
            8 | 16 | 32 => lane_bits,
            _ => lane_bits.next_power_of_two().max(8).max(32 / widened),
        };
        let piece = match u64::from(widened) * u64::from(promoted_bits) {
            32 => Type::I32,
            64 => Type::I64,
            65.. if lanes == widened && matches!(lane_bits, 1 | 8 | 16 | 32) => Type::I64,
            _ => return Ok(VectorLayout::lane_by_lane(vector)),
        };
        Ok(VectorLayout {
            vector: VectorType { lanes: widened, lane_bits: promoted_bits, is_float },
            piece: Some(piece),
        })
    }
}

impl Assignment {
    /// A register that a pair skips stays unused.
    fn take_register(&mut self, ty: Type) -> Option<PhysReg> {
        let words = ty.bits() as usize / 32;
        let first = self.used_regs.next_multiple_of(words);
        self.used_regs = (first + words).min(WORD_REGS.len());
        if words == 2 { PAIR_REGS.get(first / 2).copied() } else { WORD_REGS.get(first).copied() }
    }

    /// A register that a pair skips serves a later vector.
    fn take_vectors(&mut self, count: u16) -> Option<PhysReg> {
        let wanted = |first: u16| ((1 << count) - 1) << first;
        let mut starts = (0..VECTOR_ARGUMENT_REGS).step_by(count.into());
        let first = starts.find(|&first| self.used_vectors & wanted(first) == 0)?;
        self.used_vectors |= wanted(first);
        Some(PhysReg(if count == 2 { reg::W0.0 + first / 2 } else { reg::V0.0 + first }))
    }

    fn take_stack(&mut self, size: u32, align: u32) -> ArgLocation {
        let offset = self.stack_bytes.next_multiple_of(align);
        self.stack_align = self.stack_align.max(align);
        self.stack_bytes = offset.saturating_add(size).min(MAX_STACK_BYTES);
        ArgLocation::Stack(offset)
    }
}
