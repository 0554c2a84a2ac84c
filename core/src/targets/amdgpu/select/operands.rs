//! Values as operands, and instructions whose operands obey the limits of their encodings.

use smallvec::SmallVec;

use super::Selector;
use crate::lir::{Op, Type, Value};
use crate::mir::{Inst, Opcode, Operand, Operands, RegClass, RegFlags, VReg, op};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, class, reg};
use crate::targets::amdgpu::opcodes::{is_inline, make, operand_words};
use crate::targets::amdgpu::registers::{File, word_index, word_of};
use crate::targets::amdgpu::uniformity::Bank;

/// The class of masks. Unlike `sgpr_32` it has `vcc_lo`, which the short encodings name for free.
pub(super) const MASK: RegClass = class::SReg_32_XM0_XEXEC;

/// An operand of a vector instruction.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub operand: Operand,
    pub modifiers: i64,
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Source {
        Source { operand, modifiers: 0 }
    }
}

/// The result that goes nowhere.
pub(super) fn discarded() -> Operand {
    Operand::flagged(reg::SGPR_NULL, RegFlags::DEF | RegFlags::DEAD)
}

impl<'a> Selector<'a> {
    pub(super) fn words(&self, value: Value) -> u32 {
        self.legal.ty(value).bits().div_ceil(32)
    }

    pub(super) fn class_of(&self, value: Value) -> RegClass {
        match self.uniformity.bank(value) {
            Bank::Scalar => File::Scalar.class(self.words(value), false),
            Bank::Mask => MASK,
            Bank::Vector => File::Vector.class(self.words(value), false),
        }
    }

    fn reg(&mut self, value: Value) -> VReg {
        let class = self.class_of(value);
        *self.regs[value].get_or_insert_with(|| self.func.new_vreg(class))
    }

    pub(super) fn result(&mut self, value: Value) -> Operand {
        Operand::def(self.reg(value))
    }

    /// A new register, as a result.
    pub(super) fn temporary(&mut self, file: File, words: u32) -> Operand {
        Operand::def(self.func.new_vreg(file.class(words, false)))
    }

    pub(super) fn new_mask(&mut self) -> Operand {
        Operand::def(self.func.new_vreg(MASK))
    }

    /// Whether the value can be read from scalar registers here.
    pub(super) fn is_scalar(&self, value: Value) -> bool {
        self.uniformity.bank(value) == Bank::Scalar && !self.uniformity.is_stale(value, self.block)
    }

    pub(super) fn is_vector(&self, operand: Operand) -> bool {
        File::of(&self.func, &operand) == Some(File::Vector)
    }

    /// What computes a value, if that may be done again here.
    pub(super) fn view(&self, value: Value) -> Option<(Op, &'a [Value])> {
        (!self.uniformity.is_stale(value, self.block)).then(|| (self.legal.op(value), self.legal.args(value)))
    }

    /// The operands of a node of this block that does `op` for the node in hand alone.
    pub(super) fn foldable(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        let is_private = self.use_counts[value] == 1 && self.legal.block_of(value) == Some(self.block);
        (self.legal.op(value) == op && is_private).then(|| self.legal.args(value))
    }

    /// Addresses in LDS are constants too.
    pub(super) fn constant(&self, value: Value) -> Option<i64> {
        match self.legal.op(value) {
            Op::Const(bits) if self.legal.ty(value) == Type::I1 => Some(-bits),
            Op::Const(bits) => Some(bits),
            Op::Undef => Some(0),
            Op::Symbol(symbol, offset) => {
                self.lds_addresses.get(&symbol).map(|start| (start + i64::from(offset)) as i32 as i64)
            }
            _ => None,
        }
    }

    /// A register of either file, or a constant that an instruction can hold. An `i1` is given as a mask.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match (self.constant(value), self.legal.op(value)) {
            (Some(bits), _) if self.words(value) == 1 || is_inline(bits, 2) => Operand::Imm(bits),
            (Some(_), _) => {
                let (pair, halves) = (self.temporary(File::Scalar, 2), self.halves(value));
                self.join(pair, &halves)
            }
            (_, Op::Symbol(symbol, offset)) => self.symbol_address(symbol, offset),
            (_, Op::Slot(slot, offset)) => {
                let address = self.temporary(File::Scalar, 1);
                self.emit(S_ADD_I32, &[address, Operand::Frame(slot), Operand::Imm(offset.into())]);
                address.as_read()
            }
            _ => {
                let held = self.held(value);
                if self.legal.ty(value) != Type::I1 || !self.is_vector(held) {
                    return held;
                }
                let mask = self.new_mask();
                self.vector(V_CMP_NE_U32_e64, mask, &[Operand::Imm(0), held])
            }
        }
    }

    /// The register from which a value is read here.
    fn held(&mut self, value: Value) -> Operand {
        if self.uniformity.bank(value) == Bank::Vector || !self.uniformity.is_stale(value, self.block) {
            return Operand::read(self.reg(value));
        }
        let class = File::Vector.class(self.words(value), false);
        Operand::read(*self.lane_copies[value].get_or_insert_with(|| self.func.new_vreg(class)))
    }

    /// Fills the vector register from which the value is read after its loop, if there is one.
    pub(super) fn copy_to_lanes(&mut self, value: Value) {
        if let Some(copy) = self.lane_copies[value] {
            self.span = self.legal[value].span;
            let own = if self.legal.ty(value) == Type::I1 { self.bit_in_lanes(value) } else { self.operand(value) };
            self.assign(Operand::def(copy), own);
        }
    }

    /// An `i1` as 0 or 1.
    pub(super) fn bit_in_lanes(&mut self, value: Value) -> Operand {
        if let Some(bits) = self.constant(value) {
            return Operand::Imm(bits & 1);
        }
        let held = self.held(value);
        if self.is_vector(held) {
            held
        } else {
            self.computed(V_CNDMASK_B32_e64, &[Operand::Imm(0), Operand::Imm(1), held])
        }
    }

    /// One word of a value of two.
    pub(super) fn half(&mut self, value: Value, word: u32) -> Operand {
        if let Some(bits) = self.constant(value) {
            return Operand::Imm(((bits >> (32 * word)) as i32).into());
        }
        match (self.view(value), word) {
            (Some((Op::Pair, halves)), _) => self.operand(halves[word as usize]),
            (Some((Op::ZExt | Op::SExt, &[low])), 0) => self.operand(low),
            (Some((Op::ZExt, _)), _) => Operand::Imm(0),
            _ => {
                let whole = self.operand(value);
                whole.as_reg().map_or(whole, |&pair| word_of(pair, word))
            }
        }
    }

    pub(super) fn halves(&mut self, value: Value) -> [Operand; 2] {
        [0, 1].map(|word| self.half(value, word))
    }

    /// The words of values, in order.
    pub(super) fn all_words(&mut self, values: &[Value]) -> SmallVec<[Operand; 4]> {
        let mut words = SmallVec::new();
        for &value in values {
            if self.words(value) == 1 { words.push(self.operand(value)) } else { words.extend(self.halves(value)) }
        }
        words
    }

    pub(super) fn in_vgpr(&mut self, operand: Operand, words: u32) -> Operand {
        if self.is_vector(operand) {
            return operand;
        }
        let copy = self.temporary(File::Vector, words);
        self.assign(copy, operand);
        copy.as_read()
    }

    pub(super) fn vgpr_of(&mut self, value: Value) -> Operand {
        if self.words(value) == 2 && self.constant(value).is_some() {
            let (pair, halves) = (self.temporary(File::Vector, 2), self.halves(value));
            return self.join(pair, &halves);
        }
        let operand = self.operand(value);
        self.in_vgpr(operand, self.words(value))
    }

    /// An operand in scalar registers. From vector ones, it is that of the first running lane.
    pub(super) fn in_sgpr(&mut self, operand: Operand, words: u32) -> Operand {
        if operand.as_reg().is_some() && !self.is_vector(operand) {
            return operand;
        }
        let copy = self.temporary(File::Scalar, words);
        self.assign(copy, operand);
        copy.as_read()
    }

    /// Copies a register or constant to a virtual register of either file.
    pub(super) fn assign(&mut self, result: Operand, value: Operand) {
        let words = result.virt().and_then(|reg| self.func[reg].class).map_or(1, |class| ISA.class_bits(class) / 32);
        match (value, self.is_vector(result), words) {
            (Operand::Imm(bits), _, 2) => {
                self.join(result, &[bits as i32, (bits >> 32) as i32].map(|half| Operand::Imm(half.into())));
            }
            (Operand::Imm(_), true, _) => self.emit(V_MOV_B32_e32, &[result, value]),
            (Operand::Imm(_), false, _) => self.emit(S_MOV_B32, &[result, value]),
            (_, false, 1) if self.is_vector(value) => self.emit(V_READFIRSTLANE_B32, &[result, value]),
            (Operand::Reg(pair), false, _) if self.is_vector(value) => {
                self.join(result, &[0, 1].map(|word| word_of(pair, word)));
            }
            _ => self.code.push(Inst::copy(result, value, self.span)),
        }
    }

    /// Makes a register of its words.
    pub(super) fn join(&mut self, result: Operand, words: &[Operand]) -> Operand {
        if let [only] = *words {
            self.assign(result, only);
            return result.as_read();
        }
        let mut operands = Operands::from_slice(&[result]);
        for (&word, index) in words.iter().zip(0..) {
            // Each constant gets a register of its own, which can become part of the whole.
            let held = match self.is_vector(result) {
                true if word.as_reg().is_some() => word,
                true => self.in_vgpr(word, 1),
                false => self.in_sgpr(word, 1),
            };
            operands.extend([held, Operand::SubReg(word_index(index))]);
        }
        self.emit(op::REG_SEQUENCE, &operands);
        result.as_read()
    }

    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.code.push(make(opcode, operands, self.span));
    }

    /// Notes that the next instructions read the `scc` of the last one.
    pub(super) fn keep_scc(&mut self) {
        let implicit =
            self.code.last_mut().into_iter().flat_map(Inst::regs_mut).filter(|operand| operand.is_implicit());
        implicit.for_each(|operand| operand.flags -= RegFlags::DEAD);
    }

    /// A scalar instruction, which holds one literal at most. `results` is empty or one register.
    pub(super) fn scalar(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        let mut operands = Operands::from_slice(results);
        let mut literal = None;
        for &source in sources {
            let words = operand_words(opcode, operands.len()).unwrap_or(1);
            let is_second =
                source.imm().is_some_and(|bits| !is_inline(bits, words) && *literal.get_or_insert(bits) != bits);
            operands.push(if is_second { self.in_sgpr(source, words) } else { source });
        }
        self.emit(opcode, &operands);
    }

    /// The result of a scalar instruction, in a new register of one word.
    pub(super) fn scalar_computed(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.temporary(File::Scalar, 1);
        self.scalar(opcode, &[result], sources);
        result.as_read()
    }

    /// The result of a vector instruction, in a new register.
    pub(super) fn computed(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.temporary(File::Vector, operand_words(opcode, 0).unwrap_or(1));
        self.vector(opcode, result, sources)
    }

    pub(super) fn vector(&mut self, opcode: Opcode, result: Operand, sources: &[Operand]) -> Operand {
        let sources: SmallVec<[Source; 3]> = sources.iter().map(|&operand| operand.into()).collect();
        self.vector_with(opcode, &[result], &sources);
        result.as_read()
    }

    /// A vector instruction in the long encoding. It can read two scalar registers or literals, one of them a
    /// literal at most; what is beyond that is copied first. Results that are not given are discarded.
    pub(super) fn vector_with(&mut self, opcode: Opcode, results: &[Operand], sources: &[Source]) {
        let descriptions = ISA.operands(opcode);
        let mut operands = Operands::from_slice(results);
        operands.resize(ISA.num_defs(opcode), discarded());
        if let Some(result) = operands[0].as_reg_mut().filter(|_| descriptions[0].early_clobber) {
            result.flags |= RegFlags::EARLY_CLOBBER;
        }
        let is_wide_shift =
            matches!(opcode, isa::op::V_LSHLREV_B64_e64 | isa::op::V_LSHRREV_B64_e64 | isa::op::V_ASHRREV_I64_e64);
        let reads_mask =
            descriptions.iter().any(|desc| desc.class == Some(MASK)) || ISA.implicit_uses(opcode).contains(&reg::VCC);
        let room = if is_wide_shift || reads_mask { 1 } else { 2 };
        let mut on_bus: SmallVec<[Operand; 2]> = SmallVec::new();
        for source in sources {
            if descriptions[operands.len()].class.is_none() {
                operands.push(Operand::Imm(source.modifiers));
            }
            let (operand, words) = (source.operand, operand_words(opcode, operands.len()).unwrap_or(1));
            let is_free = self.is_vector(operand) || operand.imm().is_some_and(|bits| is_inline(bits, words));
            let is_second_literal = operand.imm().is_some() && on_bus.iter().any(|other| other.imm().is_some());
            let legal = match descriptions[operands.len()].class {
                Some(MASK) => self.in_sgpr(operand, 1),
                _ if is_free || on_bus.contains(&operand) => operand,
                _ if on_bus.len() == room || is_second_literal => self.in_vgpr(operand, words),
                _ => {
                    on_bus.push(operand);
                    operand
                }
            };
            operands.push(legal);
        }
        operands.resize(descriptions.len(), Operand::Imm(0));
        self.emit(opcode, &operands);
    }
}
