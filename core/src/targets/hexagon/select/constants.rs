//! Puts constants and addresses in registers.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::{Selector, class_for, imm};
use crate::lir::{Op, Type, Value};
use crate::mir::{Address, Base, FrameIndex, Operand, Place, Symbol, VReg, op as generic};
use crate::targets::hexagon::abi::STACK_ALIGN;
use crate::targets::hexagon::instructions::pair_constant;
use crate::targets::hexagon::isa::op;

/// The constants that instructions of the current block read, and that are not yet in their registers.
/// One def serves all reads up to the next call; it would need a callee-saved register to last longer.
#[derive(Default)]
pub(super) struct PendingConstants {
    /// In the order of the registers.
    leaves: Vec<(Value, VReg)>,
}

/// With more constants in registers than this, a long block would spill.
const MAX_PENDING: usize = 8;

pub(super) fn symbol_address(symbol: Symbol, offset: i32) -> Operand {
    Operand::Address(Address::new(Base::Symbol(symbol), offset))
}

impl Selector<'_> {
    /// A register that will hold the leaf.
    pub(super) fn constant_reg(&mut self, leaf: Value) -> VReg {
        if let Some(&(_, reg)) =
            self.constants.leaves.iter().rev().take(4 * MAX_PENDING).find(|(known, _)| *known == leaf)
        {
            return reg;
        }
        let reg = self.func.new_vreg(class_for(self.legal.ty(leaf)));
        self.constants.leaves.push((leaf, reg));
        reg
    }

    /// Emits each pending constant just before its first reader. Between nodes only.
    pub(super) fn flush_constants(&mut self) {
        let mut leaves = std::mem::take(&mut self.constants.leaves);
        let mut is_emitted: SmallVec<[bool; 4 * MAX_PENDING]> = smallvec![false; leaves.len()];
        let (mut cursor, mut left) = (self.func.first(self.block), leaves.len());
        while left > 0
            && let Some(id) = cursor
        {
            for index in 0..self.func[id].operands.len() {
                let read = self.func[id].operands[index].as_reg().filter(|operand| operand.reads());
                let find = |reg| leaves.binary_search_by_key(&reg, |&(_, own)| own).ok();
                if let Some(nth) = read.and_then(|read| read.reg.virt()).and_then(find)
                    && !std::mem::replace(&mut is_emitted[nth], true)
                {
                    (self.place, self.origin) = (Place::Before(id), self.func[id].origin);
                    self.materialize(Operand::def(leaves[nth].1), leaves[nth].0);
                    left -= 1;
                }
            }
            cursor = self.func.next(id);
        }
        leaves.clear();
        self.constants.leaves = leaves;
    }

    pub(super) fn limit_pending_constants(&mut self, is_at_call: bool) {
        if is_at_call || self.constants.leaves.len() > MAX_PENDING {
            self.flush_constants();
        }
    }

    /// The leaf as an operand that a constant extender can hold.
    pub(super) fn immediate(&self, value: Value) -> Option<Operand> {
        match self.legal.op(value) {
            Op::Const(number) if self.legal.ty(value).bits() == 32 => Some(imm(number)),
            Op::Symbol(symbol, offset) => Some(symbol_address(symbol, offset)),
            _ => None,
        }
    }

    pub(super) fn materialize(&mut self, to: Operand, leaf: Value) {
        match (self.legal.op(leaf), self.legal.ty(leaf)) {
            (Op::Const(truth), Type::I1) => self.emit(if truth != 0 { op::PS_true } else { op::PS_false }, &[to]),
            (Op::Const(number), Type::I64 | Type::F64) => {
                let (opcode, inputs) = pair_constant(number);
                self.emit_into(to, opcode, &inputs)
            }
            (Op::Const(number), _) => self.emit(op::A2_tfrsi, &[to, imm(number)]),
            (Op::Symbol(symbol, offset), _) => self.emit(op::A2_tfrsi, &[to, symbol_address(symbol, offset)]),
            (Op::Slot(slot, offset), _) => match self.extra_alignment(slot) {
                None => self.emit(op::PS_fi, &[to, Operand::Frame(slot), imm(offset)]),
                Some(align) => {
                    let beyond = self.compute(op::PS_fi, &[Operand::Frame(slot), imm(align - STACK_ALIGN)]);
                    let rounding = [beyond, imm(-i64::from(align))];
                    if offset == 0 {
                        self.emit_into(to, op::A2_andir, &rounding);
                        return;
                    }
                    let start = self.compute(op::A2_andir, &rounding);
                    self.emit(op::A2_addi, &[to, start, imm(offset)])
                }
            },
            _ => self.emit(generic::IMPLICIT_DEF, &[to]),
        };
    }

    /// An object that needs more alignment than the stack has gets room to spare, and its address is rounded.
    /// That costs two instructions, where aligning the stack would cost a register and a frame pointer.
    pub(super) fn pad_overaligned_objects(&mut self) {
        for (slot, object) in self.func.frame.objects.iter_mut().filter(|(_, object)| object.align > STACK_ALIGN) {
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
