//! The C calling convention.
//!
//! Arguments go in `r0` to `r5`, a pair starting at an even register, and then on the stack. Variadic arguments and
//! those passed by value always go on the stack. Results come in `r1:0`.

use super::isa::reg;
use crate::lir::{ByValue, Part};
use crate::mir::PhysReg;

pub(super) const STACK_ALIGN: u32 = 8;
/// The bytes in which `allocframe` saves `r31:30`.
pub(super) const LINK_BYTES: i64 = 8;

pub(super) const WORD_REGS: [PhysReg; 6] = [reg::R0, reg::R1, reg::R2, reg::R3, reg::R4, reg::R5];
const PAIR_REGS: [PhysReg; 3] = [reg::D0, reg::D1, reg::D2];

/// Where one part of an argument or result is passed.
#[derive(Clone, Copy)]
pub(super) enum ArgLocation {
    Reg(PhysReg),
    /// This far above the stack pointer at the call.
    Stack(u32),
}

/// The place of each part, and the bytes of stack that they take.
pub(super) fn assign(parts: &[Part]) -> (Vec<ArgLocation>, u32) {
    let (mut next_word, mut stack) = (0usize, 0u32);
    let place = |part: &Part| {
        let words = part.ty.bits() as usize / 32;
        if part.by_value.is_none() && !part.variadic {
            let first = next_word.next_multiple_of(words);
            next_word = first + words;
            if let Some(&reg) = if words == 2 { PAIR_REGS.get(first / 2) } else { WORD_REGS.get(first) } {
                return ArgLocation::Reg(reg);
            }
        }
        let (size, align) = match part.by_value {
            Some(ByValue { size, align }) => (size.max(8), align.max(1)),
            None => (part.ty.bytes(), part.ty.bytes()),
        };
        let offset = stack.next_multiple_of(align);
        stack = offset.saturating_add(size).min(1 << 30);
        ArgLocation::Stack(offset)
    };
    (parts.iter().map(place).collect(), stack)
}

pub(super) fn result_regs(parts: &[Part]) -> impl Iterator<Item = PhysReg> + use<> {
    assign(parts).0.into_iter().filter_map(|place| if let ArgLocation::Reg(reg) = place { Some(reg) } else { None })
}
