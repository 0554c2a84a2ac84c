//! The variadic arguments that a function receives.
//!
//! With musl they come in registers first. The function stores those in a save area, and its `va_list` has three
//! pointers: to the next argument in that area, to the area's end, and to the next argument on the stack. The area
//! is in the frame, and so lies below the stack arguments, as the code that clang makes for `va_arg` needs.

use super::{Selector, imm};
use crate::lir::Value;
use crate::mir::{FrameIndex, ObjectKind, Operand, PhysReg, VReg, op as generic};
use crate::targets::hexagon::abi::WORD_REGS;
use crate::targets::hexagon::isa::{class, op};

/// The offsets of the fields of musl's `va_list`.
const NEXT_SAVED: i32 = 0;
const SAVED_END: i32 = 4;
const NEXT_ON_STACK: i32 = 8;

/// It has a place for every argument register, so that a pair is aligned there as it is in the registers.
const SAVE_AREA_BYTES: u32 = 4 * WORD_REGS.len() as u32;

/// Each of these is made when it is first needed.
#[derive(Default)]
pub(super) struct VariadicArgs {
    stack_area: Option<FrameIndex>,
    save_area: Option<FrameIndex>,
    /// Copies of the argument registers that no named parameter takes.
    registers: Vec<(PhysReg, VReg)>,
}

impl Selector<'_> {
    /// The object at which the variadic arguments on the stack start.
    pub(super) fn variadic_stack_area(&mut self) -> FrameIndex {
        let offset = self.incoming.assignment.stack_bytes.next_multiple_of(4);
        *self.variadic.stack_area.get_or_insert_with(|| self.cx.func.frame.add_fixed(4, 4, offset.into()))
    }

    /// The registers in which variadic arguments may have come, each with the value that it had.
    pub(super) fn variadic_registers(&mut self) -> Vec<(PhysReg, Operand)> {
        if self.subtarget.is_musl && self.legal.signature.variadic && self.variadic.registers.is_empty() {
            for &reg in &WORD_REGS[self.incoming.assignment.used_regs..] {
                self.variadic.registers.push((reg, self.cx.func.new_vreg(class::IntRegs)));
            }
        }
        self.variadic.registers.iter().map(|&(reg, copy)| (reg, Operand::read(copy))).collect()
    }

    pub(super) fn receive_variadic_registers(&mut self) {
        let registers = std::mem::take(&mut self.variadic.registers);
        for &(reg, copy) in &registers {
            self.cx.func[self.cx.block].live_in.push(reg);
            self.emit(generic::COPY, &[Operand::def(copy), Operand::read(reg)]);
        }
        if let Some(area) = self.variadic.save_area {
            for (&(_, copy), index) in registers.iter().zip(self.incoming.assignment.used_regs as i32..) {
                self.store_word(Operand::Frame(area), 4 * index, Operand::read(copy));
            }
        }
    }

    pub(super) fn select_va_start(&mut self, list: Value) {
        self.variadic_registers();
        let saved = *self
            .variadic
            .save_area
            .get_or_insert_with(|| self.cx.func.frame.add(ObjectKind::Variable, SAVE_AREA_BYTES.into(), 8));
        let fields = [
            (NEXT_SAVED, saved, 4 * self.incoming.assignment.used_regs as u32),
            (SAVED_END, saved, SAVE_AREA_BYTES),
            (NEXT_ON_STACK, self.variadic_stack_area(), 0),
        ];
        let (list, start) = self.base(list);
        for (field, object, offset) in fields {
            let pointer = self.compute(op::PS_fi, &[Operand::Frame(object), imm(offset)]);
            self.store_word(list, start.wrapping_add(field), pointer);
        }
    }

    pub(super) fn select_va_copy(&mut self, to: Value, from: Value) {
        let [to, from] = self.regs([to, from]);
        for field in [NEXT_SAVED, SAVED_END, NEXT_ON_STACK] {
            let pointer = self.load_word(from, field);
            self.store_word(to, field, pointer);
        }
    }

    /// Makes `node` the address of the next argument, and steps over it. Once an argument has come from the stack,
    /// the first pointer lies beyond the save area, so all later ones do too.
    pub(super) fn select_va_arg(&mut self, node: Value, list: Value, size: i64, align: i64) {
        let list = self.reg(list);
        let [mut saved, end, old_on_stack] =
            [NEXT_SAVED, SAVED_END, NEXT_ON_STACK].map(|field| self.load_word(list, field));
        let mut on_stack = old_on_stack;
        if align > 4 {
            for pointer in [&mut saved, &mut on_stack] {
                let beyond = self.compute(op::A2_addi, &[*pointer, imm(align - 1)]);
                *pointer = self.compute(op::A2_andir, &[beyond, imm(-align)]);
            }
        }
        let after_saved = self.compute(op::A2_addi, &[saved, imm(size)]);
        let is_on_stack = self.compute(op::C2_cmpgtu, &[after_saved, end]);
        self.define(node, op::C2_mux, &[is_on_stack, on_stack, saved]);
        let address = self.reg(node);
        let next = self.compute(op::A2_addi, &[address, imm(size)]);
        let next_on_stack = self.compute(op::C2_mux, &[is_on_stack, next, old_on_stack]);
        self.store_word(list, NEXT_SAVED, next);
        self.store_word(list, NEXT_ON_STACK, next_on_stack);
    }
}
