//! Finds accesses that are adjacent in the source although their address registers differ. Only remarks use this.
//!
//! The low dword of each address is written as a sum of scaled registers and a constant. Two addresses with the same
//! scaled registers are at a known distance, unless some addition of 32 bits wraps around.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::mir::{Function, Inst, Operand, Reg, VReg, op as generic};
use crate::targets::amdgpu::isa::{self, ISA, OperandName, op};

const MAX_TERMS: usize = 6;

/// A dword of a register, by its first bit, and the factor that it has in a sum.
pub(super) type Term = ((Reg, u32), u32);

/// The arithmetic is modulo 2^32.
#[derive(Clone, Default)]
pub(super) struct LinearSum {
    /// In ascending order.
    pub terms: SmallVec<[Term; 3]>,
    pub constant: u32,
    /// The part of the constant that came from additions whose carry is lost.
    pub wrapping_part: u32,
}

impl LinearSum {
    pub fn plus(mut self, other: &LinearSum) -> LinearSum {
        for &(dword, factor) in &other.terms {
            match self.terms.binary_search_by_key(&dword, |&(own, _)| own) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(factor),
                Err(index) => self.terms.insert(index, (dword, factor)),
            }
        }
        self.constant = self.constant.wrapping_add(other.constant);
        self.wrapping_part = self.wrapping_part.wrapping_add(other.wrapping_part);
        self
    }

    fn plus_without_carry(self, other: &LinearSum) -> LinearSum {
        if let Some(disjoint) = self.clone().or(other.clone()) {
            return disjoint;
        }
        let sum = self.plus(other);
        LinearSum { wrapping_part: sum.constant, ..sum }
    }

    fn as_constant(&self) -> Option<u32> {
        if self.terms.is_empty() { Some(self.constant) } else { None }
    }

    fn scaled(mut self, factor: u32) -> LinearSum {
        for (_, own) in &mut self.terms {
            *own = own.wrapping_mul(factor);
        }
        self.constant = self.constant.wrapping_mul(factor);
        self.wrapping_part = self.wrapping_part.wrapping_mul(factor);
        self
    }

    fn times(self, other: LinearSum) -> Option<LinearSum> {
        match other.as_constant() {
            Some(factor) => Some(self.scaled(factor)),
            None => Some(other.scaled(self.as_constant()?)),
        }
    }

    fn shifted(self, count: &LinearSum) -> Option<LinearSum> {
        Some(self.scaled(1u32.checked_shl(count.as_constant()?)?))
    }

    /// An `or` adds a constant whose bits are all below those of the other operand.
    fn or(self, other: LinearSum) -> Option<LinearSum> {
        let (value, constant) = if self.terms.is_empty() { (other, self) } else { (self, other) };
        let factors = value.terms.iter().fold(value.constant, |bits, &(_, factor)| bits | factor);
        if constant.as_constant()?.checked_shr(factors.trailing_zeros()).unwrap_or(0) != 0 {
            return None;
        }
        Some(value.plus(&constant))
    }
}

/// The sums of the virtual registers that have one.
pub(super) struct LinearSums(FxHashMap<VReg, LinearSum>);

impl LinearSums {
    /// A register that is read before its def in the layout stands for itself.
    pub fn new(func: &Function) -> LinearSums {
        let mut sums = LinearSums(FxHashMap::default());
        for inst in func.all_insts().map(|id| &func[id]) {
            if let Some(result) = inst.result()
                && let Some(sum) = sums.of_result(inst)
                && sum.terms.len() <= MAX_TERMS
            {
                sums.0.insert(result, sum);
            }
        }
        sums
    }

    /// The low dword of an operand.
    pub fn of(&self, operand: &Operand) -> LinearSum {
        let Operand::Reg(reg) = operand else {
            return LinearSum { constant: operand.imm().unwrap_or(0) as u32, ..LinearSum::default() };
        };
        let first_bit = ISA.sub_reg_bits(reg.sub).start;
        match reg.reg.virt().and_then(|vreg| self.0.get(&vreg)) {
            Some(sum) if first_bit == 0 => sum.clone(),
            _ => LinearSum { terms: smallvec![((reg.reg, first_bit), 1)], ..LinearSum::default() },
        }
    }

    fn of_result(&self, inst: &Inst) -> Option<LinearSum> {
        let is_virtual = |operand: &Operand| operand.virt().is_some() || operand.imm().is_some();
        let sum_of = |operand: &Operand| if is_virtual(operand) { Some(self.of(operand)) } else { None };
        let source = |name| sum_of(inst.operands.get(isa::operand_index(inst.opcode, name)?)?);
        let (a, b, c) = (|| source(OperandName::Src0), || source(OperandName::Src1), || source(OperandName::Src2));
        match inst.opcode {
            generic::COPY | op::S_MOV_B32 | op::V_MOV_B32_e32 | op::V_READFIRSTLANE_B32 => {
                sum_of(inst.operands.get(1)?)
            }
            generic::REG_SEQUENCE => {
                let is_lowest =
                    |pair: &&[Operand]| matches!(pair[1], Operand::SubReg(sub) if ISA.sub_reg_bits(sub).start == 0);
                sum_of(&inst.operands[1..].chunks_exact(2).find(is_lowest)?[0])
            }
            op::S_ADD_U32 | op::V_ADD_CO_U32_e32 | op::V_ADD_CO_U32_e64 => Some(a()?.plus(&b()?)),
            op::S_ADD_I32 | op::V_ADD_U32_e32 | op::V_ADD_U32_e64 => Some(a()?.plus_without_carry(&b()?)),
            op::V_ADD3_U32_e64 => Some(a()?.plus(&b()?).plus_without_carry(&c()?)),
            op::S_OR_B32 | op::V_OR_B32_e32 | op::V_OR_B32_e64 => a()?.or(b()?),
            op::S_LSHL_B32 | op::S_LSHL_B64 => a()?.shifted(&b()?),
            op::V_LSHLREV_B32_e32 | op::V_LSHLREV_B32_e64 | op::V_LSHLREV_B64_e64 => b()?.shifted(&a()?),
            op::S_MUL_I32 | op::V_MUL_LO_U32_e64 | op::V_MUL_U32_U24_e64 | op::V_MUL_I32_I24_e64 => a()?.times(b()?),
            op::V_ADD_LSHL_U32_e64 => a()?.plus_without_carry(&b()?).shifted(&c()?),
            op::V_LSHL_OR_B32_e64 => a()?.shifted(&b()?)?.or(c()?),
            op::V_LSHL_ADD_U32_e64 => Some(a()?.shifted(&b()?)?.plus_without_carry(&c()?)),
            op::V_LSHL_ADD_U64_e64 => Some(a()?.shifted(&b()?)?.plus(&c()?)),
            op::V_MAD_U32_U24_e64 | op::V_MAD_I32_I24_e64 => Some(a()?.times(b()?)?.plus_without_carry(&c()?)),
            op::V_MAD_U64_U32_e64
            | op::V_MAD_U64_U32_gfx11_e64
            | op::V_MAD_I64_I32_e64
            | op::V_MAD_I64_I32_gfx11_e64 => Some(a()?.times(b()?)?.plus(&c()?)),
            _ => None,
        }
    }
}
