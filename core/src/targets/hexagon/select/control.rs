//! Branches, hardware loops and returns.

use super::{Selector, imm};
use crate::lir::{Op, Value};
use crate::mir::{Address, Base, MemAccess, MemFlags, Operand};
use crate::targets::hexagon::instructions::fits;
use crate::targets::hexagon::isa::{class, op};

impl Selector<'_> {
    pub(super) fn select_terminator(&mut self, node: Value) {
        self.emit_phi_inputs();
        let legal = self.legal;
        let successors = &legal[self.block].successors;
        let to = |nth: usize| Operand::Block(successors[nth].block);
        match legal.op(node) {
            Op::Branch if successors.len() == 2 => {
                let (predicate, sense) = self.predicate(legal.arg(node, 0));
                self.emit(if sense { op::J2_jumpt } else { op::J2_jumpf }, &[predicate, to(0)]);
                self.emit(op::J2_jump, &[to(1)]);
            }
            Op::Jump | Op::Branch => _ = self.emit(op::J2_jump, &[to(0)]),
            Op::LoopEnd(depth) => {
                self.emit(if depth == 0 { op::ENDLOOP0 } else { op::ENDLOOP1 }, &[to(0)]);
                self.emit(op::J2_jump, &[to(1)]);
            }
            Op::JumpTable(table) => {
                let start = Operand::Address(Address::new(Base::JumpTable(table.as_u32()), 0));
                let (index, target) = (self.reg(legal.arg(node, 0)), self.func.new_vreg(class::IntRegs));
                let load = self.emit(op::L4_loadri_ur, &[Operand::def(target), index, imm(2), start]);
                self.func.add_access(load, MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT, 4, 4));
                self.emit(op::J2_jumpr, &[Operand::read(target)]);
            }
            Op::JumpIndirect => {
                let target = self.reg(legal.arg(node, 0));
                self.emit(op::J2_jumpr, &[target]);
            }
            Op::Return => self.select_return(node),
            _ => {}
        }
    }

    pub(super) fn select_loop_start(&mut self, node: Value, depth: u8) {
        let (header, trips) = (Operand::Block(self.legal[self.block].successors[0].block), self.legal.arg(node, 0));
        let (with_constant, with_reg) =
            if depth == 0 { (op::J2_loop0i, op::J2_loop0r) } else { (op::J2_loop1i, op::J2_loop1r) };
        match self.constant(trips).filter(|&trips| fits(with_constant, 1, trips)) {
            Some(trips) => self.emit(with_constant, &[header, imm(trips)]),
            None => {
                let trips = self.reg(trips);
                self.emit(with_reg, &[header, trips])
            }
        };
    }
}
