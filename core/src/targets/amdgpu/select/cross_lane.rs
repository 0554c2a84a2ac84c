//! The intrinsics by which the lanes of a wave exchange values.

use super::Selector;
use crate::lir::{Op, Value};
use crate::mir::{Opcode, Operand, Operands};
use crate::targets::amdgpu::instructions::{is_inline_constant, source_modifier};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::{RegFile, dword_of};

use Operand::Imm;

impl Selector<'_> {
    /// Moves a value dword by dword. `emit` gets the result, the old value and the source of each, all in VGPRs.
    fn move_dwords(
        &mut self,
        node: Value,
        [old, value]: [Value; 2],
        emit: &dyn Fn(&mut Self, [Operand; 3]),
    ) -> Option<()> {
        if self.dwords(old) != self.dwords(node) || self.dwords(value) != self.dwords(node) {
            return None;
        }
        let (result, mut moved) = (self.result(node), Operands::new());
        for (old, value) in self.all_dwords(&[old]).into_iter().zip(self.all_dwords(&[value])) {
            let dword = if self.dwords(node) == 1 { result } else { self.new_def(RegFile::Vector, 1) };
            let operands = [dword, self.in_vgpr(old, 1), self.in_vgpr(value, 1)];
            emit(self, operands);
            moved.push(operands[0].as_read());
        }
        if moved.len() > 1 {
            self.reg_sequence(result, &moved);
        }
        Some(())
    }

    pub(super) fn dpp_move(&mut self, node: Value, values: [Value; 2], controls: &[Value]) -> Option<()> {
        let &[control, rows, banks, bound_ctrl] = controls else { return None };
        let control = self.constant(control)?;
        self.subtarget.dpp_control(control)?;
        let [control, rows, banks, bound_ctrl] =
            [control, self.constant(rows)? & 15, self.constant(banks)? & 15, self.flag(bound_ctrl)?.into()].map(Imm);
        self.move_dwords(node, values, &|this, [result, old, value]| {
            this.emit(V_MOV_B32_dpp, &[result, old, value, control, rows, banks, bound_ctrl]);
        })
    }

    /// `selectors` hold four bits for each lane of a row of 16, and must be uniform.
    pub(super) fn permute_rows(
        &mut self,
        node: Value,
        opcode: Opcode,
        values: [Value; 2],
        selectors: [Value; 2],
        flags: [Value; 2],
    ) -> Option<()> {
        if !self.subtarget.has_opcode(opcode) || selectors.iter().any(|&selector| self.dwords(selector) != 1) {
            return None;
        }
        let [fetches_inactive, bound_ctrl] = [self.flag(flags[0])?, self.flag(flags[1])?]
            .map(|is_set| Imm(if is_set { source_modifier::OP_SEL_0 } else { 0 }));
        let [low, high] = selectors.map(|selector| match self.operand(selector) {
            Imm(bits) if is_inline_constant(bits, 1) => Imm(bits),
            other => self.in_sgpr(other, 1),
        });
        self.move_dwords(node, values, &|this, [result, old, value]| {
            this.emit(opcode, &[result, fetches_inactive, value, bound_ctrl, low, Imm(0), high, old, Imm(0)]);
        })
    }

    pub(super) fn swap_halves(&mut self, node: Value, value: Value) -> Option<()> {
        if !self.subtarget.has_opcode(V_PERMLANE64_B32) || self.subtarget.wave.lanes != 64 {
            return None;
        }
        self.move_dwords(node, [value; 2], &|this, [result, _, value]| this.emit(V_PERMLANE64_B32, &[result, value]))
    }

    /// `v_writelane_b32` would also write a lane that is inactive, where the register may hold another value.
    pub(super) fn write_lane(&mut self, node: Value, values: [Value; 2], lane: Value) -> Option<()> {
        if self.dwords(lane) != 1 {
            return None;
        }
        let (dwords, lane) = (self.subtarget.wave.mask_dwords(), self.operand(lane));
        let (mask, lane) = (self.new_lane_mask(), if self.is_vector(lane) { self.in_sgpr(lane, 1) } else { lane });
        self.emit_salu(if dwords == 1 { S_LSHL_B32 } else { S_LSHL_B64 }, &[mask], &[Imm(1), lane]);
        self.move_dwords(node, values, &|this, [result, old, value]| {
            this.emit_valu(V_CNDMASK_B32_e64, result, &[old, value, mask.as_read()]);
        })
    }

    /// Each lane gets its own bit of the mask.
    pub(super) fn inverse_ballot(&mut self, node: Value, mask: Value) -> Option<()> {
        if self.dwords(mask) != self.subtarget.wave.mask_dwords() || self.dwords(node) != 1 {
            return None;
        }
        let (result, mask) = (self.result(node), self.operand(mask));
        self.emit_valu(V_CNDMASK_B32_e64, result, &[Imm(0), Imm(1), mask]);
        Some(())
    }

    pub(super) fn read_lane(&mut self, values: &[Value], results: &[Value], lane: Option<Operand>) -> Option<()> {
        for (&value, &result) in values.iter().zip(results) {
            let mut dwords = self.all_dwords(&[value]);
            if dwords.len() != self.dwords(result) as usize {
                return None;
            }
            for dword in &mut dwords {
                if let Some(lane) = lane
                    && self.is_vector(*dword)
                {
                    let read = self.new_def(RegFile::Scalar, 1);
                    self.emit(V_READLANE_B32, &[read, *dword, lane]);
                    *dword = read.as_read();
                }
            }
            let result = self.result(result);
            self.reg_sequence(result, &dwords);
        }
        Some(())
    }

    /// `bit` is an `i1` that was passed as a dword.
    pub(super) fn ballot(&mut self, node: Value, bit: Value) {
        let mask = match self.definition(bit) {
            Some((Op::ZExt, &[condition])) => self.operand(condition),
            _ => {
                let (mask, dword) = (self.new_lane_mask(), self.operand(bit));
                self.emit_valu(V_CMP_NE_U32_e64, mask, &[Imm(0), dword])
            }
        };
        let wave = self.subtarget.wave;
        let votes = self.new_def(RegFile::Scalar, wave.mask_dwords());
        self.emit_salu(wave.and, &[votes], &[Operand::read(wave.exec), mask]);
        let dwords = match votes.as_reg() {
            Some(&pair) if wave.lanes == 64 => [0, 1].map(|half| dword_of(pair, half)),
            _ => [votes.as_read(), Imm(0)],
        };
        let result = self.result(node);
        self.reg_sequence(result, &dwords[..self.dwords(node) as usize]);
    }
}
