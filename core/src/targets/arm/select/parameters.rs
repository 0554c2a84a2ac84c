//! Takes a function's parameters from where its caller put them.

use std::ops::Range;

use super::Selector;
use super::by_value::Pointer;
use super::memory::width_for;
use crate::lir::{ByValue, Extension, Op, Type, Value};
use crate::mir::{FrameIndex, MemAccess, MemFlags, MemObject, Operand, PhysReg};
use crate::targets::arm::abi::{ARGUMENT_GPRS, Assignment, Location, argument_save_offset};
use crate::targets::arm::instr::{GPRS, WORD, Width, imm};
use crate::targets::arm::isa::op;

impl Selector<'_> {
    pub fn receive_parameters(&mut self) {
        let legal = self.legal;
        let assignment = Assignment::parameters(&legal.signature.params);
        let all = || legal.params.iter().zip(&legal.signature.params).zip(&assignment.locations);
        let mut live_in = Vec::new();
        for ((&param, part), &location) in all() {
            match (location, part.by_value) {
                _ if !self.is_used(param) => {}
                (Location::ByValue { first, words, offset }, Some(ByValue { size, align })) => {
                    let start = if words > 0 { argument_save_offset(first) } else { offset.into() };
                    let slot = self.cx.func.frame.add_fixed(size.next_multiple_of(4).into(), align.clamp(4, 8), start);
                    self.save_argument_registers(slot, first..first + words, &mut live_in);
                    let result = self.def(param);
                    self.emit(op::ADDri, &[result, Operand::Frame(slot), imm(0)]);
                }
                (Location::Reg(reg), _) => {
                    let result = self.def(param);
                    self.copy(result, Operand::read(reg));
                    live_in.push(reg);
                }
                _ => {}
            }
        }
        let has_varargs =
            || legal.order.iter().flat_map(|&block| &legal[block].body).any(|&node| legal.op(node) == Op::VarArgs);
        if legal.signature.variadic && assignment.next_gpr < ARGUMENT_GPRS && has_varargs() {
            let start = argument_save_offset(assignment.next_gpr);
            let slot = self.cx.func.frame.add_fixed(start.unsigned_abs(), 4, start);
            self.save_argument_registers(slot, assignment.next_gpr..ARGUMENT_GPRS, &mut live_in);
        }
        for (reg, copy) in std::mem::take(&mut self.entry_values) {
            self.copy(Operand::def(copy), Operand::read(reg));
            if !live_in.contains(&reg) {
                live_in.push(reg);
            }
        }
        for ((&param, part), &location) in all() {
            if let (Location::Stack(offset), true) = (location, self.is_used(param)) {
                self.load_parameter(param, part.ty, offset);
            }
        }
        self.cx.func[self.cx.block].live_in = live_in;
    }

    fn load_parameter(&mut self, param: Value, ty: Type, offset: u32) {
        let slot = self.cx.func.frame.add_fixed(ty.bytes().into(), 4, offset.into());
        let mut facts = MemAccess::new(MemFlags::LOAD, ty.bytes(), 4);
        if !self.overwrites_parameters {
            facts.flags |= MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
            facts = facts.at(MemObject::Private(slot), 0);
        }
        let result = self.def(param);
        self.emit_access(width_for(ty, ty.bytes(), Extension::Zero), result, Operand::Frame(slot), 0, facts);
    }

    fn save_argument_registers(&mut self, slot: FrameIndex, numbers: Range<u32>, live_in: &mut Vec<PhysReg>) {
        for (number, offset) in numbers.zip((0..).step_by(4)) {
            let reg = GPRS[number as usize];
            self.store_argument(Width::Word, Operand::read(reg), Pointer::new(Operand::Frame(slot), offset));
            live_in.push(reg);
        }
    }

    /// What a register held when the function was entered.
    pub fn value_at_entry(&mut self, reg: PhysReg) -> Operand {
        if let Some(&(_, copy)) = self.entry_values.iter().find(|&&(known, _)| known == reg) {
            return Operand::read(copy);
        }
        let copy = self.cx.func.new_vreg(WORD);
        self.entry_values.push((reg, copy));
        Operand::read(copy)
    }
}
