//! Calls, parameters, results and the other uses of the frame.

use cranelift_entity::EntityRef;

use super::constants::symbol_address;
use super::memory::AddressMode;
use super::{Selector, imm};
use crate::lir::{ByValue, Call, Extension, Op, Value};
use crate::mir::{
    InstFlags, InstId, MemAccess, MemFlags, MemObject, ObjectKind, Operand, PhysReg, SymbolKind, op as generic,
};
use crate::targets::hexagon::abi::{ArgLocation, STACK_ALIGN, WORD_REGS, assign, result_regs};
use crate::targets::hexagon::forms::{Family, Mode};
use crate::targets::hexagon::isa::{class, mask, op, reg};

/// An argument that takes more loads than this is copied by `memcpy`.
const MAX_INLINE_COPIES: u32 = 12;

impl Selector<'_> {
    pub(super) fn place_parameters(&mut self) -> Vec<ArgLocation> {
        let (places, stack) = assign(&self.legal.signature.params);
        if self.legal.signature.variadic {
            self.var_args = Some(self.func.frame.add_fixed(4, 4, stack.next_multiple_of(4).into()));
        }
        places
    }

    pub(super) fn receive_parameters(&mut self, places: &[ArgLocation]) {
        for ((&param, part), &place) in self.legal.params.iter().zip(&self.legal.signature.params).zip(places) {
            if self.regs[param.index()].is_none() {
                continue;
            }
            match (place, part.by_value) {
                (ArgLocation::Reg(reg), _) => {
                    self.func[self.block].live_in.push(reg);
                    self.define_copy(param, Operand::read(reg));
                }
                (ArgLocation::Stack(offset), Some(ByValue { size, .. })) => {
                    let slot = self.func.frame.add_fixed(size.into(), 1, offset.into());
                    self.define(param, op::PS_fi, &[Operand::Frame(slot), imm(0)]);
                }
                (ArgLocation::Stack(offset), None) => {
                    let size = part.ty.bytes();
                    let slot = self.func.frame.add_fixed(size.into(), size, offset.into());
                    let load = self.define(
                        param,
                        Family::load(size, Extension::Zero).opcode(Mode::Offset),
                        &[Operand::Frame(slot), imm(0)],
                    );
                    let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
                    self.func.add_access(load, MemAccess::new(flags, size, size).at(MemObject::Private(slot), 0));
                }
            }
        }
    }

    fn copy_to_phys(&mut self, reg: PhysReg, value: Value) {
        if self.legal.op(value).is_leaf() {
            self.materialize(Operand::def(reg), value);
        } else {
            let value = self.reg(value);
            self.emit(generic::COPY, &[Operand::def(reg), value]);
        }
    }

    pub(super) fn select_return(&mut self, node: Value) {
        let mut reads = Vec::new();
        for (reg, &value) in result_regs(&self.legal.signature.results).zip(self.legal.args(node)) {
            self.copy_to_phys(reg, value);
            reads.push(Operand::implicit_read(reg));
        }
        let id = self.emit(op::PS_jmpret, &[Operand::read(reg::R31)]);
        self.func[id].operands.extend(reads);
    }

    pub(super) fn select_call(&mut self, node: Value, call: &Call) {
        let (callee, args) = (self.legal.arg(node, 0), &self.legal.args(node)[1..]);
        let (places, stack) = assign(&call.signature.params);
        self.func.frame.max_call_frame_size = self.func.frame.max_call_frame_size.max(stack.into());
        let mut in_regs = Vec::new();
        for ((&value, part), &place) in args.iter().zip(&call.signature.params).zip(&places) {
            match (place, part.by_value) {
                (ArgLocation::Reg(reg), _) => in_regs.push((reg, value)),
                (ArgLocation::Stack(offset), Some(bytes)) => self.copy_argument(value, bytes, offset),
                (ArgLocation::Stack(offset), None) => {
                    let store =
                        self.store(AddressMode::Offset(Operand::read(reg::R29), imm(offset)), value, part.ty.bytes());
                    self.mark_outgoing(store, part.ty.bytes(), offset);
                }
            }
        }
        for &(reg, value) in &in_regs {
            self.copy_to_phys(reg, value);
        }
        let target = match self.legal.op(callee) {
            Op::Symbol(symbol, offset) => symbol_address(symbol, offset),
            _ => self.reg(callee),
        };
        let id = self.call(target, in_regs.iter().map(|&(reg, _)| reg));
        if stack == 0 && self.legal.is_tail_call(node) {
            self.func[id].flags |= InstFlags::MAY_BE_TAIL_CALL;
        }
        for (reg, result) in result_regs(&call.signature.results).zip(self.legal.results(node)) {
            self.func[id].operands.push(Operand::implicit_def(reg));
            if self.regs[result.index()].is_some() {
                self.define_copy(result, Operand::read(reg));
            }
        }
    }

    fn call(&mut self, target: Operand, arguments: impl Iterator<Item = PhysReg>) -> InstId {
        self.func.frame.has_calls = true;
        let opcode = if target.as_reg().is_some() { op::J2_callr } else { op::J2_call };
        let id = self.emit(opcode, &[target, Operand::RegMask(mask::HexagonCSR)]);
        self.func[id].operands.extend(arguments.map(Operand::implicit_read));
        id
    }

    fn mark_outgoing(&mut self, store: InstId, size: u32, offset: u32) {
        self.func.add_access(store, MemAccess::new(MemFlags::STORE, size, size).at(MemObject::Outgoing, offset as i32));
    }

    fn copy_argument(&mut self, source: Value, ByValue { size, align }: ByValue, offset: u32) {
        let (stack, widest) = (Operand::read(reg::R29), align.clamp(1, 8));
        if size / widest > MAX_INLINE_COPIES {
            let source = self.reg(source);
            self.emit(op::A2_addi, &[Operand::def(reg::R0), stack, imm(offset)]);
            self.emit(generic::COPY, &[Operand::def(reg::R1), source]);
            self.emit(op::A2_tfrsi, &[Operand::def(reg::R2), imm(size)]);
            let memcpy = self.func.symbols.intern(SymbolKind::External, "memcpy");
            self.call(symbol_address(memcpy, 0), WORD_REGS[..3].iter().copied());
            return;
        }
        let ((base, start), mut done) = (self.base(source), 0);
        while done < size {
            let step = widest.min(1 << (size - done).ilog2());
            let piece = self.func.new_vreg(if step == 8 { class::DoubleRegs } else { class::IntRegs });
            let from = imm(start.wrapping_add_unsigned(done));
            let load =
                self.emit(Family::load(step, Extension::Zero).opcode(Mode::Offset), &[Operand::def(piece), base, from]);
            self.func.add_access(load, MemAccess::new(MemFlags::LOAD, step, step));
            let store =
                self.emit(Family::store(step).opcode(Mode::Offset), &[stack, imm(offset + done), Operand::read(piece)]);
            self.mark_outgoing(store, step, offset + done);
            done += step;
        }
    }

    pub(super) fn select_frame_use(&mut self, node: Value) {
        match self.legal.op(node) {
            Op::Alloca(log_align) => self.allocate_dynamically(node, 1 << log_align),
            Op::StackSave => self.define_copy(node, Operand::read(reg::R29)),
            Op::StackRestore => self.copy_to_phys(reg::R29, self.legal.arg(node, 0)),
            Op::VarArgs => {
                let start = *self.var_args.get_or_insert_with(|| self.func.frame.add_fixed(4, 4, 0));
                self.define(node, op::PS_fi, &[Operand::Frame(start), imm(0)]);
            }
            Op::FrameAddress => {
                self.func.frame.needs_frame_pointer = true;
                self.define_copy(node, Operand::read(reg::R30));
            }
            _ => {
                self.func.frame.needs_frame_pointer = true;
                let load = self.define(node, op::L2_loadri_io, &[Operand::read(reg::R30), imm(4)]);
                self.func.add_access(load, MemAccess::new(MemFlags::LOAD, 4, 4));
            }
        }
    }

    fn allocate_dynamically(&mut self, node: Value, align: u32) {
        self.func.frame.add(ObjectKind::VariableSized, 0, 1);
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
}
