//! The 16-bit forms of the instructions that compute.

use super::{Blocker, Wide, immediate};
use crate::mir::{Inst, Opcode, Operand};
use crate::targets::arm::instr::{self, Alu, Operand2, Shift, imm, is_low};
use crate::targets::arm::isa::{op, reg};

impl Wide<'_> {
    pub(super) fn arithmetic(&self) -> Result<Inst, Blocker> {
        let operands = &self.inst.operands;
        if let Some((alu, operand2)) = Alu::decode(self.inst) {
            return self.data_processing(alu, operand2);
        }
        let opcode = match self.inst.opcode {
            op::t2MUL => {
                let [overwritten, other] = self.overwritten_first(true, operands[2])?;
                return self.as_form(op::tMUL, &[operands[0], other, overwritten]);
            }
            op::t2SXTB | op::t2SXTH | op::t2UXTB | op::t2UXTH if operands[2] != imm(0) => {
                return Err(Blocker::Other("cannot rotate its operand"));
            }
            op::t2SXTB => op::tSXTB,
            op::t2SXTH => op::tSXTH,
            op::t2UXTB => op::tUXTB,
            op::t2UXTH => op::tUXTH,
            op::t2REV => op::tREV,
            op::t2REV16 => op::tREV16,
            op::t2REVSH => op::tREVSH,
            _ => return Err(Blocker::NoForm),
        };
        self.as_form(opcode, &operands[..2])
    }

    fn data_processing(&self, alu: Alu, operand2: Operand2) -> Result<Inst, Blocker> {
        let (result, first) = (self.inst.operands[0], self.inst.operands[alu.operand2_index() - 1]);
        match (alu, operand2) {
            (Alu::Mov, Operand2::Imm(value)) => self.as_form(op::tMOVi8, &[result, immediate(value as i32, 255, 1)?]),
            (Alu::Mov, Operand2::ByImm(source, shift, count)) => {
                let opcode = match shift {
                    Shift::Asr => op::tASRri,
                    Shift::Lsl => op::tLSLri,
                    Shift::Lsr => op::tLSRri,
                    Shift::Ror => return Err(Blocker::NoForm),
                };
                self.as_form(opcode, &[result, source, imm(count)])
            }
            (Alu::Mov, Operand2::ByReg(_, shift, count)) => {
                self.in_place([op::tASRrr, op::tLSLrr, op::tLSRrr, op::tROR][shift as usize - 1], false, count)
            }
            (Alu::Orn | Alu::Teq, _) => Err(Blocker::NoForm),
            (_, Operand2::ByImm(..)) => Err(Blocker::Other("cannot shift its operand")),
            (Alu::Mvn, Operand2::Reg(source)) => self.as_form(op::tMVN, &[result, source]),
            (Alu::Add | Alu::Sub, Operand2::Imm(value)) => self.add_immediate(alu == Alu::Add, value as i32),
            (Alu::Add, Operand2::Reg(second)) => {
                // This one takes any register, and leaves the flags alone.
                let has_sp = [result, first, second].iter().any(|operand| operand.phys() == Some(reg::SP));
                match self.in_place(op::tADDhirr, true, second) {
                    Ok(in_place) if !has_sp => Ok(in_place),
                    _ => self.as_form(op::tADDrr, &[result, first, second]),
                }
            }
            (Alu::Sub, Operand2::Reg(second)) => self.as_form(op::tSUBrr, &[result, first, second]),
            (Alu::Rsb, Operand2::Reg(second)) => self.as_form(op::tSUBrr, &[result, second, first]),
            (Alu::Rsb, Operand2::Imm(0)) => self.as_form(op::tRSB, &[result, first]),
            (Alu::And, Operand2::Imm(0xff)) => self.as_form(op::tUXTB, &[result, first]),
            (Alu::And, Operand2::Reg(second)) => self.in_place(op::tAND, true, second),
            (Alu::Eor, Operand2::Reg(second)) => self.in_place(op::tEOR, true, second),
            (Alu::Orr, Operand2::Reg(second)) => self.in_place(op::tORR, true, second),
            (Alu::Adc, Operand2::Reg(second)) => self.in_place(op::tADC, true, second),
            (Alu::Bic, Operand2::Reg(second)) => self.in_place(op::tBIC, false, second),
            (Alu::Sbc, Operand2::Reg(second)) => self.in_place(op::tSBC, false, second),
            (Alu::Cmp, Operand2::Imm(value)) => self.as_form(op::tCMPi8, &[first, immediate(value as i32, 255, 1)?]),
            (Alu::Cmp, Operand2::Reg(second)) => {
                let are_low = [first, second].iter().all(|operand| operand.phys().is_some_and(is_low));
                self.as_form(if are_low { op::tCMPr } else { op::tCMPhir }, &[first, second])
            }
            (Alu::Cmn, Operand2::Reg(second)) => self.as_form(op::tCMNz, &[first, second]),
            (Alu::Tst, Operand2::Reg(second)) => self.as_form(op::tTST, &[first, second]),
            (Alu::Mov, Operand2::Reg(_)) => Err(Blocker::NoForm),
            _ => Err(Blocker::Other("takes no such immediate")),
        }
    }

    fn add_immediate(&self, adds: bool, value: i32) -> Result<Inst, Blocker> {
        let (result, source) = (self.inst.operands[0], self.inst.operands[1]);
        let (opcodes, most, step) = match (source.phys() == Some(reg::SP), result.phys() == source.phys()) {
            (true, true) => ([op::tSUBspi, op::tADDspi], 508, 4),
            (true, false) if adds => ([op::tADDrSPi; 2], 1020, 4),
            (_, true) => ([op::tSUBi8, op::tADDi8], 255, 1),
            (_, false) => ([op::tSUBi3, op::tADDi3], 7, 1),
        };
        self.as_form(opcodes[usize::from(adds)], &[result, source, immediate(value, most, step)?])
    }

    /// A form whose result takes the place of its first operand.
    fn in_place(&self, opcode: Opcode, commutes: bool, second: Operand) -> Result<Inst, Blocker> {
        let [overwritten, other] = self.overwritten_first(commutes, second)?;
        self.as_form(opcode, &[self.inst.operands[0], overwritten, other])
    }

    /// The two operands, of which the first is in the register of the result.
    fn overwritten_first(&self, commutes: bool, second: Operand) -> Result<[Operand; 2], Blocker> {
        let (result, first) = (self.inst.operands[0].phys(), self.inst.operands[1]);
        if first.phys() == result {
            Ok([first, second])
        } else if commutes && second.phys() == result {
            Ok([second, first])
        } else {
            let high =
                self.inst.regs().filter(|operand| !instr::is_flags(operand)).filter_map(|operand| operand.reg.phys());
            Err(high.into_iter().find(|&reg| !is_low(reg)).map_or(Blocker::ThreeRegisters, Blocker::HighRegister))
        }
    }
}
