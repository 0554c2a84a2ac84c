//! Parameters, calls and returns.

use smallvec::SmallVec;

use super::Selector;
use super::materialize::address;
use super::memory::width_for;
use crate::diagnostics::Diagnostic;
use crate::lir::{ByValue, Call, Extension, Op, Part, Signature, Type, Value};
use crate::mir::{FrameIndex, InstFlags, MemAccess, MemFlags, MemObject, Operand, PhysReg, SymbolKind};
use crate::targets::arm::abi::{Assignment, Location, argument_save_offset};
use crate::targets::arm::instr::{GPRS, WORD, Width, imm};
use crate::targets::arm::isa::{ISA, mask, op, reg};

/// The most bytes of a by-value argument that are copied without a call.
const MAX_INLINE_COPY: u32 = 128;
/// How many words of a copy are loaded before they are stored.
const WORDS_AT_ONCE: u32 = 4;

/// What goes into a register for a call or a return.
enum Argument {
    Value(Value),
    Reg(Operand),
}

type Registers = SmallVec<[(PhysReg, Argument); 6]>;

impl Selector<'_> {
    /// Room for the arguments of calls is part of the frame, and `alloca` must know how much.
    pub fn measure_calls(&mut self) {
        let needs_stack = |call: &&Call| {
            call.signature.params.len() > 2 || call.signature.params.iter().any(|part| part.by_value.is_some())
        };
        let calls = self.legal.calls.values().filter(needs_stack);
        let sizes = calls.map(|call| Assignment::parameters(&call.signature).stack_bytes);
        self.func.frame.max_call_frame_size = u64::from(sizes.max().unwrap_or(0)).next_multiple_of(8);
    }

    pub fn receive_parameters(&mut self) {
        let legal = self.legal;
        let assignment = Assignment::parameters(&legal.signature);
        let all = || legal.params.iter().zip(&legal.signature.params).zip(&assignment.locations);
        let mut live_in = Vec::new();
        for ((&param, part), &location) in all() {
            match (location, part.by_value) {
                _ if !self.is_used(param) => {}
                (Location::Copied { first, words, offset }, Some(ByValue { size, align })) => {
                    let start = if words > 0 { argument_save_offset(first) } else { offset.into() };
                    let slot = self.func.frame.add_fixed(size.next_multiple_of(4).into(), align.clamp(4, 8), start);
                    self.store_registers(slot, first..first + words, &mut live_in);
                    let result = self.def(param);
                    self.emit(op::ADDri, &[result, Operand::Frame(slot), imm(0)]);
                }
                _ => live_in.extend(self.take(param, location)),
            }
        }
        let has_varargs =
            || legal.order.iter().flat_map(|&block| &legal[block].body).any(|&node| legal.op(node) == Op::VarArgs);
        if legal.signature.variadic && assignment.next_gpr < 4 && has_varargs() {
            let start = argument_save_offset(assignment.next_gpr);
            let slot = self.func.frame.add_fixed(start.unsigned_abs(), 4, start);
            self.store_registers(slot, assignment.next_gpr..4, &mut live_in);
        }
        if let Some(saved) = self.return_address {
            self.copy(Operand::def(saved), Operand::read(reg::LR));
            live_in.push(reg::LR);
        }
        for ((&param, part), &location) in all() {
            if let (Location::Stack(offset), true) = (location, self.is_used(param)) {
                let size = part.ty.bytes();
                let slot = self.func.frame.add_fixed(size.into(), 4, offset.into());
                let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
                let facts = MemAccess::new(flags, size, 4).at(MemObject::Private(slot), 0);
                let result = self.def(param);
                self.transfer(width_for(part.ty, size, Extension::Zero), result, Operand::Frame(slot), 0, facts);
            }
        }
        self.func[self.block].live_in = live_in;
    }

    fn store_registers(&mut self, slot: FrameIndex, numbers: std::ops::Range<u32>, live_in: &mut Vec<PhysReg>) {
        for (number, offset) in numbers.zip((0..).step_by(4)) {
            let reg = GPRS[number as usize];
            self.transfer(
                Width::Word,
                Operand::read(reg),
                Operand::Frame(slot),
                offset,
                MemAccess::new(MemFlags::STORE, 4, 4),
            );
            live_in.push(reg);
        }
    }

    /// Gives `value` what the registers of `location` hold, and returns those.
    fn take(&mut self, value: Value, location: Location) -> SmallVec<[PhysReg; 2]> {
        let result = self.def(value);
        match location {
            Location::Reg(reg) if self.legal.ty(value) == Type::F32 && ISA.contains(WORD, reg) => {
                self.emit(op::VMOVSR, &[result, Operand::read(reg)]);
            }
            Location::Reg(reg) => self.copy(result, Operand::read(reg)),
            Location::Pair(low, high) => _ = self.emit(op::VMOVDRR, &[result, Operand::read(low), Operand::read(high)]),
            Location::Stack(_) | Location::Copied { .. } => {}
        }
        registers_of(location)
    }

    /// Stores what goes on the stack, and returns what goes into registers.
    fn prepare(&mut self, values: &[Value], parts: &[Part], assignment: &Assignment) -> Registers {
        let mut registers = Registers::new();
        for ((&value, part), &location) in values.iter().zip(parts).zip(&assignment.locations) {
            match location {
                Location::Reg(reg) if part.ty == Type::F32 && ISA.contains(WORD, reg) => {
                    let source = self.reg(value);
                    registers.push((reg, Argument::Reg(self.temporary(op::VMOVRS, WORD, &[source]))));
                }
                Location::Reg(reg) => registers.push((reg, Argument::Value(value))),
                Location::Pair(low, high) => {
                    let operands = [self.fresh(WORD), self.fresh(WORD), self.reg(value)];
                    self.emit(op::VMOVRRD, &operands);
                    registers.extend(
                        [(low, operands[0]), (high, operands[1])]
                            .map(|(reg, half)| (reg, Argument::Reg(half.as_read()))),
                    );
                }
                Location::Stack(offset) => {
                    let data = self.reg(value);
                    self.store_outgoing(width_for(part.ty, 4, Extension::Zero), data, offset);
                }
                Location::Copied { first, words, offset } => {
                    let Some(copy) = part.by_value else { continue };
                    let source = self.base_and_displacement(value, Width::Word);
                    self.copy_to_stack(source, copy, 4 * words, offset);
                    for word in 0..words {
                        registers
                            .push((GPRS[(first + word) as usize], Argument::Reg(self.word_of(source, copy, 4 * word))));
                    }
                }
            }
        }
        registers
    }

    fn store_outgoing(&mut self, width: Width, data: Operand, offset: u32) {
        let facts = MemAccess::new(MemFlags::STORE, width.bytes(), 4).at(MemObject::Outgoing, offset as i32);
        self.transfer(width, data, Operand::read(reg::SP), offset as i32, facts);
    }

    /// The word at `position` of a by-value argument. No byte beyond its end is read.
    fn word_of(&mut self, (base, start): (Operand, i32), copy: ByValue, position: u32) -> Operand {
        let load = |this: &mut Self, width: Width, position: u32| {
            let (word, facts) = (this.fresh(WORD), MemAccess::new(MemFlags::LOAD, width.bytes(), copy.align.min(4)));
            this.transfer(width, word, base, start.wrapping_add(position as i32), facts);
            word.as_read()
        };
        match copy.size - position {
            1 => load(self, Width::Byte, position),
            2 => load(self, Width::Half, position),
            3 => {
                let (low, high) = (load(self, Width::Half, position), load(self, Width::Byte, position + 2));
                self.temporary(op::BFI, WORD, &[low, high, imm(0xffff)])
            }
            _ => load(self, Width::Word, position),
        }
    }

    /// Copies a by-value argument from its byte `skipped` on.
    fn copy_to_stack(&mut self, source: (Operand, i32), copy: ByValue, skipped: u32, offset: u32) {
        let size = copy.size.saturating_sub(skipped);
        if size > MAX_INLINE_COPY {
            let to = self.add_offset(Operand::read(reg::SP), offset as i32);
            let from = self.add_offset(source.0, source.1.wrapping_add(skipped as i32));
            let arguments = GPRS.into_iter().zip([to, from, self.materialize_word(size)].map(Argument::Reg)).collect();
            let mut operands = self.pass(arguments);
            let memcpy = self.func.symbols.intern(SymbolKind::External, "memcpy");
            operands.insert_many(0, [Operand::Address(address(memcpy, 0)), Operand::RegMask(mask::CSR_AAPCS)]);
            self.emit(op::BL, &operands);
            return;
        }
        for group in (0..size).step_by(4 * WORDS_AT_ONCE as usize) {
            let positions = (group..size.min(group + 4 * WORDS_AT_ONCE)).step_by(4);
            let words: SmallVec<[_; 4]> = positions.map(|at| (at, self.word_of(source, copy, skipped + at))).collect();
            words.into_iter().for_each(|(at, word)| self.store_outgoing(Width::Word, word, offset + at));
        }
    }

    /// Fills the registers, and returns the operands that say so. Leaves come last, and are made in place.
    fn pass(&mut self, mut registers: Registers) -> SmallVec<[Operand; 8]> {
        let reads = registers.iter().map(|&(reg, _)| Operand::implicit_read(reg)).collect();
        registers
            .sort_by_key(|(_, passed)| matches!(*passed, Argument::Value(value) if self.legal.op(value).is_leaf()));
        for (reg, passed) in registers {
            match passed {
                Argument::Value(value) => self.put(Operand::def(reg), value),
                Argument::Reg(source) => self.copy(Operand::def(reg), source),
            }
        }
        reads
    }

    fn results_of(&mut self, signature: &Signature) -> Assignment {
        let assignment = Assignment::results(signature);
        if assignment.stack_bytes > 0 {
            self.log.report(Diagnostic::unsupported(self.span, "a result of so many floats in core registers"));
        }
        assignment
    }

    /// A jump can take the place of a call that has no argument on the stack and returns its results where we do.
    fn may_be_tail_call(&self, node: Value, arguments: &Assignment, results: &Assignment) -> bool {
        let ours = &self.legal.signature;
        let has_same_results = || ours.results.is_empty() || Assignment::results(ours).locations == results.locations;
        arguments.stack_bytes == 0 && self.legal.is_tail_call(node) && has_same_results()
    }

    pub fn call(&mut self, node: Value, call: &Call) {
        let (args, signature) = (self.legal.args(node), &call.signature);
        let (arguments, results) = (Assignment::parameters(signature), self.results_of(signature));
        self.forget_cheap_constants();
        let registers = self.prepare(&args[1..], &signature.params, &arguments);
        let (opcode, callee) = match self.legal.op(args[0]) {
            Op::Symbol(symbol, 0) => (op::BL, Operand::Address(address(symbol, 0))),
            _ => (op::BLX, self.reg(args[0])),
        };
        let mut operands = self.pass(registers);
        operands.insert_many(0, [callee, Operand::RegMask(mask::CSR_AAPCS)]);
        operands
            .extend(results.locations.iter().flat_map(|&location| registers_of(location)).map(Operand::implicit_def));
        let id = self.emit(opcode, &operands);
        if self.may_be_tail_call(node, &arguments, &results) {
            self.func[id].flags |= InstFlags::MAY_BE_TAIL_CALL;
        }
        for (value, location) in self.legal.results(node).zip(results.locations) {
            if self.is_used(value) {
                self.take(value, location);
            }
        }
    }

    pub fn ret(&mut self, node: Value) {
        let signature = &self.legal.signature;
        let assignment = self.results_of(signature);
        let registers = self.prepare(self.legal.args(node), &signature.results, &assignment);
        let reads = self.pass(registers);
        self.emit(op::BX_RET, &reads);
    }
}

fn registers_of(location: Location) -> SmallVec<[PhysReg; 2]> {
    match location {
        Location::Reg(reg) => SmallVec::from_slice(&[reg]),
        Location::Pair(low, high) => SmallVec::from_slice(&[low, high]),
        Location::Stack(_) | Location::Copied { .. } => SmallVec::new(),
    }
}
