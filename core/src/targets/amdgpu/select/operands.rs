//! Values as operands, and instructions whose operands obey the limits of their encodings.

use smallvec::SmallVec;

use super::Selector;
use super::uniformity::RegBank;
use crate::lir::{Op, Type, Value};
use crate::mir::{Inst, Opcode, Operand, Operands, Place, Reg, RegClass, RegFlags, VReg, op};
use crate::targets::amdgpu::instructions::{is_inline_constant, is_source_modifiers, operand_dwords};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, OperandName, reg};
use crate::targets::amdgpu::registers::{RegFile, dword_index, dword_of, is_lane_mask};

/// A source of a vector instruction, with its negation and the like.
#[derive(Clone, Copy)]
pub(super) struct SrcOperand {
    pub operand: Operand,
    pub modifiers: i64,
}

impl From<Operand> for SrcOperand {
    fn from(operand: Operand) -> SrcOperand {
        SrcOperand { operand, modifiers: 0 }
    }
}

impl<'a> Selector<'a> {
    pub(super) fn dwords(&self, value: Value) -> u32 {
        self.cx.legal.ty(value).bits().div_ceil(32)
    }

    pub(super) fn class_of(&self, value: Value) -> RegClass {
        match self.uniformity.bank(value) {
            RegBank::Scalar if self.cx.legal.ty(value) == Type::I1 => {
                self.subtarget.class(RegFile::Scalar, self.subtarget.wave.mask_dwords())
            }
            RegBank::Scalar => self.subtarget.class(RegFile::Scalar, self.dwords(value)),
            RegBank::LaneMask => self.subtarget.wave.mask_class,
            RegBank::Vector => self.subtarget.class(RegFile::Vector, self.dwords(value)),
        }
    }

    fn reg(&mut self, value: Value) -> VReg {
        self.cx.vreg(value, self.class_of(value))
    }

    pub(super) fn result(&mut self, value: Value) -> Operand {
        Operand::def(self.reg(value))
    }

    /// A new register, as a result.
    pub(super) fn new_def(&mut self, file: RegFile, dwords: u32) -> Operand {
        Operand::def(self.cx.func.new_vreg(self.subtarget.class(file, dwords)))
    }

    pub(super) fn new_lane_mask(&mut self) -> Operand {
        Operand::def(self.cx.func.new_vreg(self.subtarget.wave.mask_class))
    }

    /// A lane mask that nothing reads, as a result.
    pub(super) fn discarded_mask(&mut self) -> Operand {
        let reg: Reg = if self.subtarget.has_null_sgpr() && self.subtarget.wave.lanes == 32 {
            reg::SGPR_NULL.into()
        } else if self.subtarget.has_null_sgpr() {
            reg::SGPR_NULL64.into()
        } else {
            self.cx.func.new_vreg(self.subtarget.wave.mask_class).into()
        };
        Operand::flagged(reg, RegFlags::DEF | RegFlags::DEAD)
    }

    /// Whether the value can be read from scalar registers here.
    pub(super) fn is_scalar(&self, value: Value) -> bool {
        self.uniformity.bank(value) == RegBank::Scalar && !self.uniformity.is_temporally_divergent(value, self.cx.block)
    }

    pub(super) fn is_vector(&self, operand: Operand) -> bool {
        RegFile::of(&self.cx.func, &operand) == Some(RegFile::Vector)
    }

    /// What computes a value, if that may be done again here.
    pub(super) fn definition(&self, value: Value) -> Option<(Op, &'a [Value])> {
        if self.uniformity.is_temporally_divergent(value, self.cx.block) {
            return None;
        }
        Some((self.cx.legal.op(value), self.cx.legal.args(value)))
    }

    /// The operands of a node of this block that does `op`, if the node that is being selected is its only user.
    pub(super) fn foldable(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        if self.cx.legal.op(value) == op && self.cx.is_foldable(value) { Some(self.cx.legal.args(value)) } else { None }
    }

    /// Addresses in LDS are constants too.
    pub(super) fn constant(&self, value: Value) -> Option<i64> {
        match self.cx.legal.op(value) {
            Op::Const(_) | Op::ConstVector(_) if self.cx.legal.ty(value).is_vector() => {
                self.cx.legal.constant_bits(value)
            }
            Op::Const(bits) if self.cx.legal.ty(value) == Type::I1 => Some(-bits),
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
        match (self.constant(value), self.cx.legal.op(value)) {
            (Some(bits), _) if self.dwords(value) == 1 || is_inline_constant(bits, 2) => Operand::Imm(bits),
            (Some(_), _) => {
                let (pair, halves) = (self.new_def(RegFile::Scalar, 2), self.halves(value));
                self.reg_sequence(pair, &halves)
            }
            (_, Op::Symbol(symbol, offset)) => self.symbol_address(symbol, offset),
            (_, Op::Slot(slot, offset)) => {
                let address = self.new_def(RegFile::Scalar, 1);
                self.emit(S_ADD_I32, &[address, Operand::Frame(slot), Operand::Imm(offset.into())]);
                address.as_read()
            }
            _ => {
                let register = self.register(value);
                if self.cx.legal.ty(value) != Type::I1 || !self.is_vector(register) {
                    return register;
                }
                let mask = self.new_lane_mask();
                self.emit_valu(V_CMP_NE_U32_e64, mask, &[Operand::Imm(0), register])
            }
        }
    }

    /// The register from which a value is read here.
    fn register(&mut self, mut value: Value) -> Operand {
        while let (Op::Bitcast, &[inner]) = (self.cx.legal.op(value), self.cx.legal.args(value))
            && !self.cx.legal.op(inner).is_leaf()
            && self.uniformity.bank(inner) == self.uniformity.bank(value)
        {
            value = inner;
        }
        if let Some(part) = self.part_of_tuple(value) {
            return part;
        }
        if self.uniformity.bank(value) == RegBank::Vector
            || !self.uniformity.is_temporally_divergent(value, self.cx.block)
        {
            return Operand::read(self.reg(value));
        }
        let class = self.subtarget.class(RegFile::Vector, self.dwords(value));
        Operand::read(*self.vgpr_copies[value].get_or_insert_with(|| self.cx.func.new_vreg(class)))
    }

    /// Fills the vector register from which the value is read after its loop, if there is one.
    pub(super) fn emit_vgpr_copy(&mut self, value: Value) {
        if let Some(copy) = self.vgpr_copies[value] {
            self.cx.origin = self.cx.legal[value].span;
            let own = if self.cx.legal.ty(value) == Type::I1 { self.bool_in_vgpr(value) } else { self.operand(value) };
            self.emit_copy(Operand::def(copy), own);
        }
    }

    /// An `i1` as 0 or 1.
    pub(super) fn bool_in_vgpr(&mut self, value: Value) -> Operand {
        if let Some(bits) = self.constant(value) {
            return Operand::Imm(bits & 1);
        }
        let register = self.register(value);
        if self.is_vector(register) {
            register
        } else {
            self.valu(V_CNDMASK_B32_e64, &[Operand::Imm(0), Operand::Imm(1), register])
        }
    }

    /// One dword of a value of two.
    pub(super) fn half(&mut self, value: Value, dword: u32) -> Operand {
        if let Some(bits) = self.constant(value) {
            return Operand::Imm(((bits >> (32 * dword)) as i32).into());
        }
        match (self.definition(value), dword) {
            (Some((Op::Pair, halves)), _) => self.operand(halves[dword as usize]),
            (Some((Op::ZExt | Op::SExt, &[low])), 0) => self.operand(low),
            (Some((Op::ZExt, _)), _) => Operand::Imm(0),
            _ => {
                let whole = self.operand(value);
                whole.as_reg().map_or(whole, |&pair| dword_of(pair, dword))
            }
        }
    }

    pub(super) fn halves(&mut self, value: Value) -> [Operand; 2] {
        [0, 1].map(|dword| self.half(value, dword))
    }

    /// The dwords of values, in order.
    pub(super) fn all_dwords(&mut self, values: &[Value]) -> SmallVec<[Operand; 4]> {
        let mut dwords = SmallVec::new();
        for &value in values {
            if self.dwords(value) == 1 { dwords.push(self.operand(value)) } else { dwords.extend(self.halves(value)) }
        }
        dwords
    }

    pub(super) fn in_vgpr(&mut self, operand: Operand, dwords: u32) -> Operand {
        if self.is_vector(operand) {
            return operand;
        }
        let copy = self.new_def(RegFile::Vector, dwords);
        self.emit_copy(copy, operand);
        copy.as_read()
    }

    pub(super) fn vgpr_of(&mut self, value: Value) -> Operand {
        if self.dwords(value) == 2 && self.constant(value).is_some() {
            let (pair, halves) = (self.new_def(RegFile::Vector, 2), self.halves(value));
            return self.reg_sequence(pair, &halves);
        }
        let operand = self.operand(value);
        self.in_vgpr(operand, self.dwords(value))
    }

    /// An operand in scalar registers. From vector ones, it is that of the first active lane.
    pub(super) fn in_sgpr(&mut self, operand: Operand, dwords: u32) -> Operand {
        let operand = match RegFile::of(&self.cx.func, &operand) {
            Some(RegFile::Scalar) => return operand,
            Some(RegFile::Accumulator) => self.in_vgpr(operand, dwords),
            _ => operand,
        };
        let copy = self.new_def(RegFile::Scalar, dwords);
        self.emit_copy(copy, operand);
        copy.as_read()
    }

    /// Copies a register or constant to a virtual register of either file.
    pub(super) fn emit_copy(&mut self, result: Operand, value: Operand) {
        let dwords =
            result.virt().and_then(|reg| self.cx.func[reg].class).map_or(1, |class| ISA.class_bits(class) / 32);
        match (value, self.is_vector(result), dwords) {
            (Operand::Imm(bits), false, 2) if is_inline_constant(bits, 2) => self.emit(S_MOV_B64, &[result, value]),
            (Operand::Imm(bits), _, 2) => {
                self.reg_sequence(result, &[bits as i32, (bits >> 32) as i32].map(|half| Operand::Imm(half.into())));
            }
            (Operand::Imm(bits), _, _) if RegFile::of(&self.cx.func, &result) == Some(RegFile::Accumulator) => {
                let value = if is_inline_constant(bits, 1) { value } else { self.in_vgpr(value, 1) };
                self.emit(V_ACCVGPR_WRITE_B32_e64, &[result, value]);
            }
            (Operand::Imm(_), true, _) => self.emit(V_MOV_B32_e32, &[result, value]),
            (Operand::Imm(_), false, _) => self.emit(S_MOV_B32, &[result, value]),
            _ if RegFile::of(&self.cx.func, &result) == Some(RegFile::Accumulator) => {
                self.emit(op::COPY, &[result, value])
            }
            (_, false, 1) if self.is_vector(value) => self.emit(V_READFIRSTLANE_B32, &[result, value]),
            (Operand::Reg(pair), false, _) if self.is_vector(value) => {
                self.reg_sequence(result, &[0, 1].map(|dword| dword_of(pair, dword)));
            }
            _ => self.emit(op::COPY, &[result, value]),
        }
    }

    /// Makes a register of its dwords.
    pub(super) fn reg_sequence(&mut self, result: Operand, dwords: &[Operand]) -> Operand {
        if let [only] = *dwords {
            self.emit_copy(result, only);
            return result.as_read();
        }
        let mut operands = Operands::from_slice(&[result]);
        for (&dword, index) in dwords.iter().zip(0..) {
            // Each constant gets a register of its own, which can become part of the whole.
            let register = match RegFile::of(&self.cx.func, &result) {
                Some(RegFile::Scalar) | None => self.in_sgpr(dword, 1),
                _ if dword.as_reg().is_some() => dword,
                Some(file) => {
                    let constant = self.new_def(file, 1);
                    self.emit_copy(constant, dword);
                    constant.as_read()
                }
            };
            operands.extend([register, Operand::SubReg(dword_index(index))]);
        }
        self.emit(op::REG_SEQUENCE, &operands);
        result.as_read()
    }

    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.cx.insert(self.subtarget.wave.make(opcode, operands, self.cx.origin));
    }

    /// The instruction that was emitted last.
    pub(super) fn last_emitted(&mut self) -> &mut Inst {
        let func = &mut self.cx.func;
        let id = match self.cx.place {
            Place::Before(next) => func.previous(next),
            _ => func.last(self.cx.block),
        };
        &mut func[id.expect("an instruction has been emitted")]
    }

    /// Notes that the next instructions read the `scc` of the last one.
    pub(super) fn mark_scc_live(&mut self) {
        for operand in self.last_emitted().regs_mut().filter(|operand| operand.is_implicit()) {
            operand.flags -= RegFlags::DEAD;
        }
    }

    /// A scalar instruction, which holds one literal at most. `results` is empty or one register.
    pub(super) fn emit_salu(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        let mut operands = Operands::from_slice(results);
        let mut literal = None;
        for &source in sources {
            let dwords = operand_dwords(opcode, operands.len()).unwrap_or(1);
            let is_second = source
                .imm()
                .is_some_and(|bits| !is_inline_constant(bits, dwords) && *literal.get_or_insert(bits) != bits);
            operands.push(if is_second { self.in_sgpr(source, dwords) } else { source });
        }
        self.emit(opcode, &operands);
    }

    /// The result of a scalar instruction, in a new register of one dword.
    pub(super) fn salu(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.new_def(RegFile::Scalar, 1);
        self.emit_salu(opcode, &[result], sources);
        result.as_read()
    }

    /// The result of a vector instruction, in a new register.
    pub(super) fn valu(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.new_def(RegFile::Vector, operand_dwords(opcode, 0).unwrap_or(1));
        self.emit_valu(opcode, result, sources)
    }

    pub(super) fn emit_valu(&mut self, opcode: Opcode, result: Operand, sources: &[Operand]) -> Operand {
        let sources: SmallVec<[SrcOperand; 3]> = sources.iter().map(|&operand| operand.into()).collect();
        self.emit_vop3(opcode, &[result], &sources);
        result.as_read()
    }

    /// A vector instruction in the 64-bit encoding. SGPRs and a literal reach it over the constant bus, which carries
    /// only so many; what is beyond that is copied to VGPRs first. Results that are not given are discarded.
    pub(super) fn emit_vop3(&mut self, opcode: Opcode, results: &[Operand], sources: &[SrcOperand]) {
        let opcode = self.subtarget.own_opcode(opcode);
        let names = isa::operand_names(opcode);
        let mut operands = Operands::from_slice(results);
        while operands.len() < ISA.num_defs(opcode) {
            operands.push(self.discarded_mask());
        }
        if !self.subtarget.has_vop3_literal()
            && let Some((short, sources)) = self.short_form_with_literal(opcode, sources)
        {
            return self.emit(short, &[results, &sources].concat());
        }
        if ISA.operands(opcode)[0].early_clobber
            && let Some(result) = operands[0].as_reg_mut()
        {
            result.flags |= RegFlags::EARLY_CLOBBER;
        }
        let reads_mask = (operands.len()..names.len()).any(|position| is_lane_mask(opcode, position))
            || ISA.implicit_uses(opcode).contains(&reg::VCC);
        let free_slots = self.subtarget.constant_bus_limit(opcode) - usize::from(reads_mask);
        let mut constant_bus: SmallVec<[Operand; 2]> = SmallVec::new();
        for source in sources {
            if is_source_modifiers(names[operands.len()]) {
                operands.push(Operand::Imm(source.modifiers));
            }
            let (operand, dwords) = (source.operand, operand_dwords(opcode, operands.len()).unwrap_or(1));
            let is_free = self.is_vector(operand) || operand.imm().is_some_and(|bits| is_inline_constant(bits, dwords));
            let is_second_literal = operand.imm().is_some() && constant_bus.iter().any(|other| other.imm().is_some());
            let legal = if is_lane_mask(opcode, operands.len()) {
                self.in_sgpr(operand, self.subtarget.wave.mask_dwords())
            } else if is_free || constant_bus.contains(&operand) {
                operand
            } else if constant_bus.len() == free_slots || is_second_literal {
                self.in_vgpr(operand, dwords)
            } else {
                let is_held = operand.imm().is_some() && !self.subtarget.has_vop3_literal();
                let operand = if is_held { self.in_sgpr(operand, dwords) } else { operand };
                constant_bus.push(operand);
                operand
            };
            operands.push(legal);
        }
        operands.resize(names.len(), Operand::Imm(0));
        self.emit(opcode, &operands);
    }

    /// The 32-bit form of an instruction, and its sources, if they are a literal and at most one VGPR.
    fn short_form_with_literal(&self, opcode: Opcode, sources: &[SrcOperand]) -> Option<(Opcode, Operands)> {
        let is_literal = |operand: Operand| operand.imm().is_some_and(|bits| !is_inline_constant(bits, 1));
        let mut operands: Operands = sources.iter().map(|source| source.operand).collect();
        let opcode = match operands[..] {
            [first] if is_literal(first) => opcode,
            [first, second] if is_literal(first) && self.is_vector(second) => opcode,
            [first, second] if is_literal(second) && self.is_vector(first) => {
                operands.swap(0, 1);
                isa::commuted(opcode)?
            }
            _ => return None,
        };
        let short = isa::e32(opcode)?;
        // The short form would force a lane mask into `vcc`.
        let has_mask = isa::operand_index(opcode, OperandName::Sdst).is_some();
        let is_plain = sources.iter().all(|source| source.modifiers == 0) && operand_dwords(short, 1) == Some(1);
        if is_plain && !has_mask && self.subtarget.has_opcode(short) { Some((short, operands)) } else { None }
    }

    /// Sets a modifier of the instruction that was emitted last.
    pub(super) fn set_modifier(&mut self, name: OperandName, value: i64) {
        let inst = self.last_emitted();
        let position = isa::operand_index(inst.opcode, name).expect("the instruction has this modifier");
        inst.operands[position] = Operand::Imm(value);
    }
}
