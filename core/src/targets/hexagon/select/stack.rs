//! The stack pointer, the frame, and objects on the stack.

use cranelift_entity::EntityRef;

use super::{Selector, imm};
use crate::lir::{Op, Value};
use crate::mir::{FrameIndex, MemAccess, MemFlags, ObjectKind, Operand};
use crate::targets::hexagon::abi::STACK_ALIGN;
use crate::targets::hexagon::isa::{op, reg};

/// Each frame that `llvm.frameaddress` goes up takes a load.
const MAX_FRAME_DEPTH: i64 = 255;

impl Selector<'_> {
    pub(super) fn select_frame_use(&mut self, node: Value) {
        match self.legal.op(node) {
            Op::Alloca(log_align) => self.allocate_dynamically(node, 1 << log_align),
            Op::StackSave => self.define_copy(node, Operand::read(reg::R29)),
            Op::StackRestore => self.copy_to_phys(reg::R29, self.legal.arg(node, 0)),
            Op::VarArgs => {
                let start = self.variadic_stack_area();
                self.define(node, op::PS_fi, &[Operand::Frame(start), imm(0)]);
            }
            Op::FrameAddress => {
                self.cx.func.frame.needs_frame_pointer = true;
                self.define_copy(node, Operand::read(reg::R30));
            }
            _ => {
                self.cx.func.frame.needs_frame_pointer = true;
                let load = self.define(node, op::L2_loadri_io, &[Operand::read(reg::R30), imm(4)]);
                self.cx.func.add_access(load, MemAccess::new(MemFlags::LOAD, 4, 4));
            }
        }
    }

    /// Follows the chain of frame pointers. Each points to the saved `r30` of its frame, which `r31` follows.
    pub(super) fn select_outer_frame(
        &mut self,
        node: Value,
        depth: Value,
        is_return_address: bool,
    ) -> Result<(), String> {
        let Some(depth @ 0..=MAX_FRAME_DEPTH) = self.constant(depth) else {
            return Err(format!("the depth must be a constant of at most {MAX_FRAME_DEPTH}"));
        };
        self.cx.func.frame.needs_frame_pointer = true;
        let mut address = Operand::read(reg::R30);
        for _ in 0..depth {
            address = self.load_word(address, 0);
        }
        if is_return_address {
            address = self.load_word(address, 4);
        }
        self.define_copy(node, address);
        Ok(())
    }

    fn allocate_dynamically(&mut self, node: Value, align: u32) {
        self.cx.func.frame.add(ObjectKind::VariableSized, 0, 1);
        let [size] = self.regs(self.args(node));
        if align <= STACK_ALIGN {
            self.define(node, op::PS_alloca, &[size, imm(0)]);
            return;
        }
        let padded = self.compute(op::A2_addi, &[size, imm(align - STACK_ALIGN)]);
        let start = self.compute(op::PS_alloca, &[padded, imm(0)]);
        let beyond = self.compute(op::A2_addi, &[start, imm(align - STACK_ALIGN)]);
        self.define(node, op::A2_andir, &[beyond, imm(-i64::from(align))]);
    }

    pub(super) fn materialize_slot(&mut self, to: Operand, slot: FrameIndex, offset: i32) {
        let Some(align) = self.extra_alignment(slot) else {
            self.emit(op::PS_fi, &[to, Operand::Frame(slot), imm(offset)]);
            return;
        };
        let beyond = self.compute(op::PS_fi, &[Operand::Frame(slot), imm(align - STACK_ALIGN)]);
        let rounding = [beyond, imm(-i64::from(align))];
        if offset == 0 {
            self.emit_into(to, op::A2_andir, &rounding);
        } else {
            let start = self.compute(op::A2_andir, &rounding);
            self.emit(op::A2_addi, &[to, start, imm(offset)]);
        }
    }

    /// An object that needs more alignment than the stack has gets room to spare, and its address is rounded.
    /// That costs two instructions, where aligning the stack would cost a register and a frame pointer.
    pub(super) fn pad_overaligned_objects(&mut self) {
        for (slot, object) in self.cx.func.frame.objects.iter_mut().filter(|(_, object)| object.align > STACK_ALIGN) {
            self.overaligned.push((slot, object.align));
            object.size += u64::from(object.align - STACK_ALIGN);
            object.align = STACK_ALIGN;
        }
    }

    pub(super) fn extra_alignment(&self, slot: FrameIndex) -> Option<u32> {
        let found = self.overaligned.binary_search_by_key(&slot.index(), |(strict, _)| strict.index());
        found.ok().map(|nth| self.overaligned[nth].1)
    }
}
