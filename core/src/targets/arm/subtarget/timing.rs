//! ARM's timing model: in which cycle an instruction reads each operand, and after which each result can be used.
//!
//! The A profile has the operand cycles of LLVM's itineraries. They do not cover register lists, whose timing follows
//! from a register's place in the list. The M profile has a few figures from the cores' manuals.

use super::Tuning;
use crate::mir::{Inst, OpFlags, Opcode};
use crate::targets::arm::instr::Shift;
use crate::targets::arm::isa::{self, ISA, Model, op};

/// The latency of a division. LLVM's models have none, and the true one depends on the operands.
const DIVISION_CYCLES: u32 = 12;

/// What a register list holds.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Core,
    Float,
}

impl Tuning {
    /// The cycles from the start of `writer` until `reader` can start. The numbers are operand positions.
    pub fn latency(&self, writer: &Inst, written: usize, reader: &Inst, read: usize) -> u32 {
        (self.ready_cycle(writer, written) + 1).saturating_sub(self.read_cycle(reader.opcode, read)).max(1)
    }

    /// The stage after which a result can be used.
    pub fn ready_cycle(&self, writer: &Inst, written: usize) -> u32 {
        let shift = writer.operands.get(3).and_then(|operand| operand.imm());
        self.write_cycle(writer.opcode, written) - u32::from(self.has_fast_index(writer.opcode, shift))
    }

    /// A load adds an index that is unscaled, or scaled by four, without the shifter's extra cycle. `shift` is its
    /// fourth operand.
    pub fn has_fast_index(&self, opcode: Opcode, shift: Option<i64>) -> bool {
        const LSL: i64 = (Shift::Lsl as i64) << 13;
        let count = match opcode {
            op::LDRrs | op::LDRBrs => shift.map(|shift| shift & !LSL),
            op::t2LDRs | op::t2LDRBs | op::t2LDRHs | op::t2LDRSHs => shift,
            _ => None,
        };
        self.model.is_some() && matches!(count, Some(0 | 2))
    }

    /// The same, as far as the opcode tells.
    pub fn write_cycle(&self, opcode: Opcode, written: usize) -> u32 {
        let loads = ISA.flags(opcode).contains(OpFlags::MAY_LOAD);
        let in_list = if loads { place_in_list(opcode, written) } else { None };
        match (self.model, in_list) {
            _ if matches!(isa::as_a32(opcode), op::SDIV | op::UDIV) => DIVISION_CYCLES,
            (None, Some((_, place))) => place + 1,
            (Some(Model::CortexA8), Some((List::Core, place))) => (place / 2).max(1) + 2,
            (Some(Model::CortexA8), Some((List::Float, place))) => place.div_ceil(2) + 1,
            // The list may not be aligned to eight bytes, which costs a cycle.
            (Some(Model::CortexA9), Some((List::Core, place))) => place / 2 + 3,
            (Some(Model::CortexA9), Some((List::Float, place))) => place + 1,
            (Some(model), None) if opcode == op::FMSTAT => listed_cycle(opcode, model, 0),
            _ if written >= ISA.num_defs(opcode) => 1,
            (Some(model), None) => listed_cycle(opcode, model, written),
            (None, None) => match opcode {
                op::VDIVS | op::VSQRTS => 14,
                op::VMLAS | op::VMLSS | op::VFMAS | op::VFMSS | op::VFNMAS | op::VFNMSS => 3,
                _ => 1 + u32::from(loads && written == 0),
            },
        }
    }

    /// The stage in which an operand is needed.
    pub fn read_cycle(&self, opcode: Opcode, read: usize) -> u32 {
        let stores = ISA.flags(opcode).contains(OpFlags::MAY_STORE);
        let in_list = if stores { place_in_list(opcode, read) } else { None };
        match (self.model, in_list) {
            (None, _) => 1,
            (Some(Model::CortexA8), Some((List::Core, place))) => (place / 2).max(2) + 2,
            (Some(Model::CortexA8), Some((List::Float, place))) => place.div_ceil(2) + 1,
            (Some(Model::CortexA9), Some((List::Core, place))) => place / 2 + 1,
            (Some(Model::CortexA9), Some((List::Float, place))) => place + 1,
            (Some(model), None) => listed_cycle(opcode, model, read),
        }
    }

    /// For how many cycles an instruction with so many explicit operands holds the one path to memory.
    pub fn memory_cycles(&self, opcode: Opcode, operands: usize) -> u32 {
        match (self.model, place_in_list(opcode, operands.saturating_sub(1))) {
            _ if !ISA.flags(opcode).intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) => 0,
            (_, None) => 1,
            (None, Some((_, length))) => length + 1,
            (Some(Model::CortexA8), Some((List::Core, length))) => length.div_ceil(2).max(2),
            (Some(Model::CortexA9), Some((List::Core, length))) => length / 2 + 1,
            (Some(_), Some((List::Float, length))) => length.div_ceil(2) + 1,
        }
    }
}

fn listed_cycle(opcode: Opcode, model: Model, operand: usize) -> u32 {
    isa::operand_cycles(opcode, model).get(operand).map_or(1, |&cycle| cycle.into())
}

/// The place of an operand in the register list of a load or store, from 1.
fn place_in_list(opcode: Opcode, operand: usize) -> Option<(List, u32)> {
    let flags = ISA.flags(opcode);
    if !flags.contains(OpFlags::VARIADIC) || !flags.intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) {
        return None;
    }
    let place = (operand + 1).checked_sub(ISA.operands(opcode).len())? + 1;
    Some((if isa::mnemonic(opcode).starts_with('v') { List::Float } else { List::Core }, place as u32))
}

#[cfg(test)]
mod tests {
    use super::super::tuning::{CORTEX_A8, CORTEX_A9, CORTEX_M4};
    use super::*;

    #[test]
    fn a_register_that_stands_later_in_a_list_comes_later() {
        let results = |tuning: &Tuning, opcode| [3, 4, 5, 6, 7].map(|operand| tuning.write_cycle(opcode, operand));
        assert_eq!(results(&CORTEX_A8, op::LDMIA), [3, 3, 3, 4, 4]);
        assert_eq!(results(&CORTEX_A9, op::LDMIA), [3, 4, 4, 5, 5]);
        assert_eq!(results(&CORTEX_A9, op::VLDMDIA), [2, 3, 4, 5, 6]);
        assert_eq!(results(&CORTEX_M4, op::t2LDMIA), [2, 3, 4, 5, 6]);
        assert_eq!([3, 4, 5, 6].map(|operand| CORTEX_A9.read_cycle(op::STMIA, operand)), [1, 2, 2, 3]);
        assert_eq!([4, 7, 8].map(|operands| CORTEX_A8.memory_cycles(op::STMIA, operands)), [2, 2, 3]);
    }
}
