//! Where the procedure call standard (AAPCS) puts arguments and results.
//!
//! Under the base standard the legalizer has turned floats into integers, so any float here goes in a VFP register.

use smallvec::SmallVec;

use super::instr::{GPRS, double, single};
use super::subtarget::STACK_ALIGN;
use crate::lir::{Part, Type, VectorLayout, VectorType};
use crate::mir::PhysReg;

pub(super) const ARGUMENT_GPRS: u32 = 4;
const ARGUMENT_SPRS: u32 = 16;
/// The most members of an aggregate of floats or vectors that is passed in adjacent registers.
const MAX_HOMOGENEOUS_MEMBERS: usize = 4;

/// The place of one [`Part`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Location {
    Reg(PhysReg),
    /// From the stack pointer at the call.
    Stack(u32),
    /// The first `words` of a by-value argument are in core registers from `first` on, and the rest on the stack.
    ByValue {
        first: u32,
        words: u32,
        offset: u32,
    },
}

impl Location {
    pub fn register(self) -> Option<PhysReg> {
        if let Location::Reg(reg) = self { Some(reg) } else { None }
    }
}

/// The places of a list of parts.
pub(super) struct Assignment {
    pub locations: SmallVec<[Location; 8]>,
    /// The first core register that is still free.
    pub next_gpr: u32,
    pub stack_bytes: u32,
    /// A bit for each single-precision register that is free.
    free_sprs: u32,
}

impl Assignment {
    pub fn parameters(parts: &[Part]) -> Assignment {
        let mut all = Assignment::empty();
        let is_same_argument = |a: &Part, b: &Part| a.source == b.source && (a.in_aggregate || a.vector.is_some());
        for argument in parts.chunk_by(is_same_argument) {
            all.add_argument(argument);
        }
        all
    }

    /// As in LLVM, results are not aligned to even registers. Those that get a place on the stack do not fit.
    pub fn results(parts: &[Part]) -> Assignment {
        let mut all = Assignment::empty();
        for part in parts {
            all.add_part(part, 4);
        }
        all
    }

    fn empty() -> Assignment {
        Assignment { locations: SmallVec::new(), next_gpr: 0, stack_bytes: 0, free_sprs: (1 << ARGUMENT_SPRS) - 1 }
    }

    fn add_argument(&mut self, parts: &[Part]) {
        let first = parts[0];
        let is_uniform = first.in_aggregate && parts.iter().all(|part| part.ty == first.ty);
        let members = parts.iter().filter(|part| part.vector.is_none_or(|piece| piece.index == 0)).count();
        if is_uniform && first.ty.is_float() && members <= MAX_HOMOGENEOUS_MEMBERS {
            return self.add_floats(parts.len() as u32, first.ty, register_words(&first));
        } else if is_uniform && first.ty == Type::I32 {
            self.prepare_words(parts.len() as u32, alignment(&first));
        }
        let mut rest = parts;
        while let [part, ..] = rest {
            let words = register_words(part);
            if words == 4 {
                self.add_floats(2, Type::F64, words);
            } else {
                self.add_part(part, alignment(part));
            }
            rest = &rest[if words == 4 { 2 } else { 1 }..];
        }
    }

    fn add_part(&mut self, part: &Part, align: u32) {
        if part.ty.is_float() { self.add_floats(1, part.ty, part.ty.bytes() / 4) } else { self.add_words(part, align) }
    }

    /// The floats take adjacent registers, filling gaps that earlier ones left, or else all go on the stack. The number
    /// of the first `s` register that they cover is a multiple of `align`.
    fn add_floats(&mut self, count: u32, ty: Type, align: u32) {
        let step = ty.bytes() / 4;
        let run = (1 << (step * count).min(ARGUMENT_SPRS + 1)) - 1;
        let first = (0..ARGUMENT_SPRS).step_by(align as usize).find(|first| self.free_sprs >> first & run == run);
        self.free_sprs &= first.map_or(0, |first| !(run << first));
        for nth in 0..count {
            let location = match first {
                Some(first) if step == 1 => Location::Reg(single((first + nth) as u16)),
                Some(first) => Location::Reg(double((first / 2 + nth) as u16)),
                None => Location::Stack(self.take_stack(4 * step, 4 * step)),
            };
            self.locations.push(location);
        }
    }

    /// An argument may be split between registers and stack only while the stack is empty.
    fn prepare_words(&mut self, words: u32, align: u32) {
        if align >= 8 {
            self.next_gpr = self.next_gpr.next_multiple_of(2);
        }
        if self.stack_bytes > 0 && self.next_gpr + words > ARGUMENT_GPRS {
            self.next_gpr = ARGUMENT_GPRS;
        }
    }

    fn add_words(&mut self, part: &Part, align: u32) {
        let words = part.by_value.map_or(1, |copy| copy.size.div_ceil(4));
        self.prepare_words(words, align);
        let first = self.next_gpr;
        let in_registers = words.min(ARGUMENT_GPRS - first);
        self.next_gpr += in_registers;
        let mut offset = 0;
        if in_registers < words {
            offset = self.take_stack(4 * (words - in_registers), align.clamp(4, STACK_ALIGN));
        }
        self.locations.push(match in_registers {
            _ if part.by_value.is_some() => Location::ByValue { first, words: in_registers, offset },
            0 => Location::Stack(offset),
            _ => Location::Reg(GPRS[first as usize]),
        });
    }

    fn take_stack(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align);
        // Frame layout refuses a frame of this size long before it matters.
        self.stack_bytes = offset.saturating_add(size).min(1 << 31);
        offset
    }
}

/// The first piece of a vector has the alignment of the whole.
fn alignment(part: &Part) -> u32 {
    match (part.by_value, part.vector) {
        (Some(copy), _) => copy.align,
        (_, Some(piece)) if piece.index == 0 => u32::from(piece.align).max(part.align.into()),
        _ => part.align.into(),
    }
}

/// The size in words of the register that a part starts. Two halves of a vector share a `q` register.
fn register_words(part: &Part) -> u32 {
    match part.vector {
        Some(piece) if piece.is_packed && part.ty == Type::F64 && piece.count > 1 => 4,
        _ => part.ty.bytes() / 4,
    }
}

/// How a vector is passed if there is NEON. One that LLVM can make fill `d` or `q` registers is passed as 64-bit
/// pieces: narrow integer lanes are promoted, and an odd number of lanes is rounded up if that gives one register.
pub(super) fn neon_layout(vector: VectorType, has_half_vectors: bool) -> VectorLayout {
    let lanes = vector.lanes.next_power_of_two();
    let lane_bits = match vector.is_float {
        false if lanes == vector.lanes && lanes > 1 => vector.lane_bits.next_power_of_two().max(8).max(64 / lanes),
        _ => vector.lane_bits,
    };
    let is_legal_lane = match (lane_bits, vector.is_float) {
        (8 | 16 | 32 | 64, false) => true,
        (16, true) => has_half_vectors,
        (32 | 64, true) => lanes > 1,
        _ => false,
    };
    let bits = lanes * lane_bits;
    if is_legal_lane && bits >= 64 && (lanes == vector.lanes || bits <= 128) {
        VectorLayout { vector: VectorType { lanes, lane_bits, ..vector }, piece: Some(Type::F64) }
    } else {
        VectorLayout::lane_by_lane(vector)
    }
}

/// Where a callee stores an argument register to make it adjacent to the arguments on the stack.
pub(super) fn argument_save_offset(number: u32) -> i64 {
    -4 * i64::from(ARGUMENT_GPRS - number)
}
