//! Puts constants and addresses in registers, once for each block where that pays.

use super::Selector;
use crate::lir::{Op, Type, Value};
use crate::mir::{self, Address, Base, Inst, InstId, MemAccess, MemFlags, Operand, PoolValue, Symbol};
use crate::targets::arm::instr::{self, Alu, LoadStore, WORD, Width, imm};
use crate::targets::arm::isa::op;

pub(super) type Leaf = (Op, Type);

/// The instruction that put a leaf in a register, and the number of the node that it now stands before.
#[derive(Clone, Copy)]
pub(super) struct Materialized {
    inst: InstId,
    node: u32,
}

/// The offsets that the relocations of `movw` and `movt` can hold.
pub(super) fn fits_relocation(offset: i32) -> bool {
    i16::try_from(offset).is_ok()
}

/// The eight bits by which `vmov` gives a float: a sign, three bits of exponent and four of fraction.
fn float_immediate(bits: u64, ty: Type) -> Option<u32> {
    let (fraction_bits, bias) = if ty == Type::F32 { (23, 127) } else { (52, 1023) };
    let (sign, magnitude) = (bits >> (ty.bits() - 1) & 1, bits & ty.mask() >> 1);
    let exponent = (magnitude >> fraction_bits) as i64 - bias;
    let fits = (-3..=4).contains(&exponent) && magnitude.trailing_zeros() >= fraction_bits - 4;
    fits.then(|| (sign << 7 | ((exponent - 1) as u64 & 7) << 4 | magnitude >> (fraction_bits - 4) & 15) as u32)
}

impl Selector<'_> {
    pub fn leaf_of(&self, value: Value) -> Option<Leaf> {
        let op = self.legal.op(value);
        op.is_leaf().then(|| (op, if self.legal.ty(value) == Type::I1 { Type::I32 } else { self.legal.ty(value) }))
    }

    pub fn hold(&mut self, node: Value) {
        let result = self.def(node);
        self.put(result, self.legal.arg(node, 0));
    }

    /// Puts any value in the given register.
    pub fn put(&mut self, to: Operand, value: Value) {
        // What takes two instructions goes through a virtual register, which others may share.
        let is_costly = self
            .word(value)
            .map_or(matches!(self.legal.op(value), Op::Symbol(..)), |word| !instr::is_single_move_imm(word));
        match self.leaf_of(value).filter(|_| to.virt().is_some() || !is_costly) {
            Some(leaf) => _ = self.materialize(to, leaf),
            None => {
                let from = self.reg(value);
                self.copy(to, from);
            }
        }
    }

    /// Like [`Selector::reg`], but a leaf gets a register that no other user shares.
    pub fn unshared_reg(&mut self, value: Value) -> Operand {
        let Some(leaf) = self.leaf_of(value) else { return self.reg(value) };
        let result = self.fresh(self.class_for(leaf.1));
        self.materialize(result, leaf);
        result.as_read()
    }

    pub fn materialize_word(&mut self, value: u32) -> Operand {
        self.materialize_shared((Op::Const((value as i32).into()), Type::I32))
    }

    pub fn materialize_shared(&mut self, leaf: Leaf) -> Operand {
        if let (Op::Symbol(symbol, offset), ty) = leaf
            && !fits_relocation(offset)
        {
            let (base, result) = (self.materialize_shared((Op::Symbol(symbol, 0), ty)), self.fresh(WORD));
            self.emit_with_imm(Alu::Add, result, base, offset as u32);
            return result.as_read();
        }
        let inst = match self.leaves.get(&leaf) {
            Some(&Materialized { inst, node }) if node == self.node_count => inst,
            Some(&Materialized { inst, .. }) => {
                self.move_up(inst);
                inst
            }
            None => {
                let result = self.fresh(self.class_for(leaf.1));
                self.materialize(result, leaf)
            }
        };
        self.leaves.insert(leaf, Materialized { inst, node: self.node_count });
        self.func[inst].operands[0].as_read()
    }

    /// Makes an instruction of a later node the next one of the node in hand.
    pub fn move_up(&mut self, inst: InstId) {
        self.func[inst].origin = self.span;
        if self.place == mir::Place::Before(inst) {
            self.place = self.func.next(inst).map_or(mir::Place::End(self.block), mir::Place::Before);
        } else {
            self.func.move_to(inst, self.place);
        }
    }

    /// What one instruction can make again is not worth a callee-saved register.
    pub fn forget_cheap_constants(&mut self) {
        let func = &*self.func;
        self.leaves.retain(|_, loaded| func[loaded.inst].opcode == op::MOVi32imm);
    }

    /// Returns the last instruction. There is only one, unless an offset is beyond a relocation.
    fn materialize(&mut self, to: Operand, (op, ty): Leaf) -> InstId {
        let is_small = self.func.attributes.minimize_size;
        match op {
            Op::Const(bits) if ty.is_float() => self.load_float(to, bits as u64 & ty.mask(), ty),
            Op::Const(bits) if is_small && !instr::is_single_move_imm(bits as u32) => {
                self.load_from_pool(to, Width::Word, PoolValue::Word(bits as u32))
            }
            Op::Const(bits) => self.insert(instr::constant(to, bits as u32, self.span)),
            Op::Symbol(symbol, offset) if is_small && !self.func.symbols[symbol].is_thread_local => {
                self.load_from_pool(to, Width::Word, PoolValue::Address(address(symbol, offset)))
            }
            Op::Symbol(symbol, offset) if fits_relocation(offset) => {
                self.emit(op::MOVi32imm, &[to, Operand::Address(address(symbol, offset))])
            }
            Op::Symbol(symbol, offset) => {
                let base = self.temporary(op::MOVi32imm, WORD, &[Operand::Address(address(symbol, 0))]);
                let distance = self.fresh(WORD);
                self.insert(instr::constant(distance, offset as u32, self.span));
                self.emit(op::ADDrr, &[to, base, distance.as_read()])
            }
            Op::Slot(slot, offset) => self.emit(op::ADDri, &[to, Operand::Frame(slot), imm(offset)]),
            _ => self.emit(mir::op::IMPLICIT_DEF, &[to]),
        }
    }

    fn load_float(&mut self, to: Operand, bits: u64, ty: Type) -> InstId {
        match (float_immediate(bits, ty), ty) {
            (Some(byte), Type::F32) => self.emit(op::FCONSTS, &[to, imm(byte)]),
            (Some(byte), _) => self.emit(op::FCONSTD, &[to, imm(byte)]),
            (None, Type::F32) => self.load_from_pool(to, Width::Single, PoolValue::Word(bits as u32)),
            (None, _) => self.load_from_pool(to, Width::Double, PoolValue::DoubleWord(bits)),
        }
    }

    pub fn load_from_pool(&mut self, to: Operand, width: Width, value: PoolValue) -> InstId {
        let inst = LoadStore::plain(width, to, instr::constant_pool_address(self.func, value), 0).build(self.span);
        let id = self.insert(Inst { opcode: if width == Width::Word { op::LDRcp } else { inst.opcode }, ..inst });
        let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
        self.func.add_access(id, MemAccess::new(flags, width.bytes(), 4));
        id
    }
}

pub(super) fn address(symbol: Symbol, offset: i32) -> Address {
    Address::new(Base::Symbol(symbol), offset)
}
