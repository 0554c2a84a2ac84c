//! Branches, hardware loops and returns.

use super::{Selector, imm};
use crate::lir::{Op, Value};
use crate::mir::Operand;
use crate::targets::hexagon::instructions::fits;
use crate::targets::hexagon::isa::op;

impl Selector<'_> {
    pub(super) fn select_terminator(&mut self, node: Value) {
        self.emit_phi_inputs();
        let legal = self.legal;
        let successors = &legal[self.cx.block].successors;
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
                let index = self.reg(legal.arg(node, 0));
                let target = self.jump_table_target(table.as_u32(), index);
                self.emit(op::J2_jumpr, &[target]);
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
        let (header, trip_count) =
            (Operand::Block(self.legal[self.cx.block].successors[0].block), self.legal.arg(node, 0));
        let (with_constant, with_reg) =
            if depth == 0 { (op::J2_loop0i, op::J2_loop0r) } else { (op::J2_loop1i, op::J2_loop1r) };
        match self.constant(trip_count).filter(|&trip_count| fits(with_constant, 1, trip_count)) {
            Some(trip_count) => self.emit(with_constant, &[header, imm(trip_count)]),
            None => {
                let trip_count = self.reg(trip_count);
                self.emit(with_reg, &[header, trip_count])
            }
        };
    }
}
