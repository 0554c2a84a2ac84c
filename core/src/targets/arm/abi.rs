//! Where the procedure call standard (AAPCS) puts arguments and results.

use smallvec::SmallVec;

use crate::ir::CallingConvention;
use crate::lir::{Part, Signature, Type};
use crate::mir::PhysReg;
use crate::targets::arm::instr::{GPRS, double, single};

const ARGUMENT_GPRS: u32 = 4;
/// In single-precision registers.
const ARGUMENT_SPRS: u32 = 16;
/// The most members of an aggregate of floats that is passed in registers of its own.
const MAX_HOMOGENEOUS_MEMBERS: usize = 4;

/// The place of one [`Part`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Location {
    /// A float of a variadic function can be in a core register.
    Reg(PhysReg),
    /// A `double` in two core registers.
    Pair(PhysReg, PhysReg),
    /// From the stack pointer at the call.
    Stack(u32),
    /// The first `words` of a by-value argument are in core registers from `first` on, and the rest on the stack.
    Copied { first: u32, words: u32, offset: u32 },
}

/// The places of a list of parts.
pub(super) struct Assignment {
    pub locations: SmallVec<[Location; 8]>,
    /// The first core register that is still free.
    pub next_gpr: u32,
    pub stack_bytes: u32,
    /// A bit for each single-precision register that is free.
    free_floats: u32,
}

impl Assignment {
    pub fn parameters(signature: &Signature) -> Assignment {
        Assignment::new(&signature.params, signature)
    }

    pub fn results(signature: &Signature) -> Assignment {
        Assignment::new(&signature.results, signature)
    }

    fn new(parts: &[Part], signature: &Signature) -> Assignment {
        // The base standard has no use for VFP registers, and variadic functions always follow it.
        let is_soft = signature.variadic || signature.convention == CallingConvention::ArmAapcs;
        let free_floats = (1 << ARGUMENT_SPRS) - 1;
        let mut all = Assignment { locations: SmallVec::new(), next_gpr: 0, stack_bytes: 0, free_floats };
        for group in parts.chunk_by(|a, b| a.source == b.source && a.in_aggregate) {
            let is_uniform = group.iter().all(|part| part.ty == group[0].ty);
            if is_uniform && group[0].ty.is_float() && group.len() <= MAX_HOMOGENEOUS_MEMBERS && !is_soft {
                all.add_floats(group);
                continue;
            }
            if is_uniform && group[0].ty == Type::I32 && group.len() > 1 {
                all.prepare_words(group.len() as u32, group[0].align.into());
            }
            for part in group {
                if part.ty.is_float() && !is_soft { all.add_floats(&[*part]) } else { all.add_words(part) }
            }
        }
        all
    }

    /// The floats take adjacent registers, filling gaps that earlier ones left, or else all go on the stack.
    fn add_floats(&mut self, group: &[Part]) {
        let step = group[0].ty.bytes() / 4;
        let run = (1 << (step * group.len() as u32)) - 1;
        let first = (0..ARGUMENT_SPRS).step_by(step as usize).find(|first| self.free_floats >> first & run == run);
        self.free_floats &= first.map_or(0, |first| !(run << first));
        for nth in 0..group.len() as u32 {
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

    fn add_words(&mut self, part: &Part) {
        let (size, align) = part.by_value.map_or((part.ty.bytes(), part.align.into()), |copy| (copy.size, copy.align));
        let words = size.div_ceil(4);
        self.prepare_words(words, align);
        let first = self.next_gpr;
        let in_registers = words.min(ARGUMENT_GPRS - first);
        self.next_gpr += in_registers;
        let offset =
            if in_registers < words { self.take_stack(4 * (words - in_registers), align.clamp(4, 8)) } else { 0 };
        self.locations.push(match in_registers {
            _ if part.by_value.is_some() => Location::Copied { first, words: in_registers, offset },
            0 => Location::Stack(offset),
            1 => Location::Reg(GPRS[first as usize]),
            _ => Location::Pair(GPRS[first as usize], GPRS[first as usize + 1]),
        });
    }

    fn take_stack(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align);
        // Frame layout refuses a frame of this size long before it matters.
        self.stack_bytes = offset.saturating_add(size).min(1 << 31);
        offset
    }
}

/// Where a callee stores an argument register to make it adjacent to the arguments on the stack.
pub(super) fn argument_save_offset(number: u32) -> i64 {
    -4 * i64::from(ARGUMENT_GPRS - number)
}
