//! Stores that can take their value from nearer its source: from either half of a register, or as an immediate.

use super::Simplifier;
use crate::mir::{InstId, Operand};
use crate::targets::hexagon::forms::{immediate_forms, upper_half_store};
use crate::targets::hexagon::isa;
use crate::targets::hexagon::passes::bits::{DemandedValue, RegRef, Replacement, stored_bits};
use crate::targets::hexagon::passes::wording::{bit_ranges, part_name, show};

impl Simplifier<'_> {
    /// Says whether the instruction is a store.
    pub(super) fn simplify_store(&mut self, id: InstId) -> bool {
        let inst = &self.func[id];
        let Some((position, needed)) = stored_bits(inst) else { return false };
        let [value] = &inst.operands[position..] else { return true };
        let Some(value) = RegRef::read_by(value) else { return true };
        let goal = DemandedValue { bits: self.tracker.read(&inst.operands[position]), needed, width: 32 };
        if goal.bits.copied_from(value.reg) & needed != 0 {
            return true;
        }
        let replacement = match goal.constant() {
            Some(constant) => self.immediate_store(id, constant),
            None => {
                let mut sources = self.sources(&goal.bits, needed, &inst.operands[position..], false);
                sources.retain(|source| source.part.reg != value.reg);
                let upper = || Some((upper_half_store(inst.opcode)?, goal.upper_holder(&sources)?));
                let found = goal.holder(&sources).map(|holder| (inst.opcode, holder)).or_else(upper);
                found.map(|(opcode, holder)| Replacement::new(opcode, &[holder.part.operand()]))
            }
        };
        if let Some(replacement) = replacement {
            self.rewrite(id, position, &replacement);
            self.remark(self.func[id].origin, None, |func| {
                let (new, old, stored) = (show(func, &func[id]), part_name(func, value), bit_ranges(needed));
                format!("store became `{new}`: it only needs {stored} of {old}")
            });
        }
        true
    }

    fn immediate_store(&self, id: InstId, value: i64) -> Option<Replacement> {
        let inst = &self.func[id];
        let opcode = immediate_forms(inst.opcode).next()?;
        let fits = |position, value| isa::info(opcode).immediate(position).is_some_and(|range| range.fits(value));
        // The offset of a stack object is not known yet, and this form has room for few.
        let is_short = inst.operands[0].as_reg().is_some() && fits(1, inst.operands[1].imm()?) && fits(2, value);
        is_short.then_some(Replacement::new(opcode, &[Operand::Imm(value)]))
    }
}
