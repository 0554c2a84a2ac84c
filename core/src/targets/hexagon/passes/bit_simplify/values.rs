//! Results that can be had more cheaply: from a register that holds them already, or by one other instruction.

use super::Simplifier;
use crate::mir::{Function, Inst, InstId, OpFlags, Operand, Operands, VReg, op as generic};
use crate::targets::hexagon::isa::{class, op, sub};
use crate::targets::hexagon::passes::bits::{
    AvailableReg, Bits, DemandedValue, HALVES, Inputs, RegRef, Replacement, cost, cost_of, formula_of, low_mask, search,
};
use crate::targets::hexagon::passes::wording::{are, bit_ranges, operation, part_name, show};

impl Simplifier<'_> {
    /// The result of an instruction that does nothing else, if it may be replaced, and what is wanted of it.
    pub(super) fn goal_of(&self, id: InstId) -> Option<(VReg, DemandedValue)> {
        let inst = &self.func[id];
        let reg = inst.result()?;
        let width = match self.func[reg].class? {
            class::IntRegs => 32,
            class::DoubleRegs => 64,
            class::PredRegs => 8,
            _ => return None,
        };
        let is_plain = if inst.is_phi() {
            self.func[self.block].address.is_none()
        } else {
            let effects = OpFlags::MAY_LOAD | OpFlags::MAY_STORE | OpFlags::SIDE_EFFECTS;
            let is_pure = !self.func.effects(id).intersects(effects) && inst.explicit().len() == inst.operands.len();
            is_pure && inst.defs().count() == 1 && formula_of(self.func, inst).is_some()
        };
        is_plain
            .then_some((reg, DemandedValue { bits: *self.tracker.of(reg), needed: self.registers[reg].needed, width }))
    }

    /// Says whether it changed the instruction.
    pub(super) fn simplify_value(&mut self, id: InstId) -> bool {
        let Some((reg, goal)) = self.goal_of(id) else { return false };
        let inst = &self.func[id];
        if goal.needed == 0 {
            let is_read = self.registers[reg].reads > 0;
            if is_read {
                self.replace(id, reg, &Replacement::new(generic::IMPLICIT_DEF, &[]), &goal);
            }
            return true;
        }
        // Bits of its own are new information, which no other register has.
        let own = goal.bits.copied_from(reg) & goal.needed;
        let has_plain_half = goal.width == 64 && [0, 32].iter().any(|offset| own >> offset & low_mask(32) == 0);
        if (own != 0 && !has_plain_half) || inst.reads().next().is_none() {
            return false;
        }
        let is_phi = inst.is_phi();
        let mut sources = self.sources(&goal.bits, goal.needed & !own, &inst.operands, is_phi);
        sources.retain(|source| source.part.reg != reg);
        let is_constant = goal.constant().is_some();
        if own == 0 && !is_constant && !is_phi && cost_of(inst.opcode, &[]) > 0 {
            let equal = self.shuffles.insert(goal.bits.fingerprint(), reg);
            if let Some(equal) = equal.filter(|&equal| self.is_available(equal, false)) {
                self.add_source(&mut sources, RegRef::whole(equal));
            }
        }
        if let Some(holder) = goal.holder(&sources) {
            self.forward(id, reg, holder, &goal);
            return true;
        }
        if goal.width == 64 && !is_phi && self.simplify_halves(id, reg, &goal, &sources) {
            return true;
        }
        if own != 0 {
            return false;
        }
        if self.func[id].opcode == generic::REG_SEQUENCE {
            // Or the search would end at the very same pairing.
            let is_paired =
                |part: RegRef| self.func[id].operands.iter().any(|input| RegRef::read_by(input) == Some(part));
            sources.retain(|source| !is_paired(source.part) || goal.bits.copied_from(source.part.reg) != 0);
        }
        // An input that the result copies bits of will still be read.
        let inputs = self.func[id].operands.iter().copied();
        let kept: Operands =
            inputs.filter(|it| it.virt().is_some_and(|reg| goal.bits.copied_from(reg) & goal.needed != 0)).collect();
        let budget = self.removal_saving(id, &kept) - 1;
        let Some(replacement) = search(&goal, &sources, budget) else { return false };
        // Changing bits that are not needed may keep a later instruction from being removed, so it must gain more.
        let whole = DemandedValue { needed: low_mask(goal.width), ..goal };
        let is_exact = goal.needed == whole.needed || replacement.meets(&whole, &sources);
        let is_profitable = match (self.func[id].opcode, replacement.opcode) {
            (generic::PHI, _) => is_constant,
            // The register allocator can do as well, and may need no instruction for the other half.
            (generic::REG_SEQUENCE, op::A4_combineir | op::A4_combineri) => false,
            _ => self.gain(id, &replacement) > if is_exact { 0 } else { cost::OTHER - cost::SIMPLE },
        };
        if !is_profitable {
            return false;
        }
        let goal = if is_exact { whole } else { goal };
        let old = self.func[id].clone();
        self.replace(id, reg, &replacement, &goal);
        let made = if replacement.makes_pair() && goal.width == 32 { self.func.previous(id).unwrap_or(id) } else { id };
        self.remark_replaced(&old, made, &goal);
        true
    }

    pub(super) fn gain(&self, id: InstId, replacement: &Replacement) -> i32 {
        self.removal_saving(id, &replacement.operands) - replacement.cost()
    }

    /// The cost of an instruction, with its share of the cost of its inputs other than `kept`.
    fn removal_saving(&self, id: InstId, kept: &[Operand]) -> i32 {
        let inst = &self.func[id];
        let is_kept = |part: &RegRef| kept.iter().any(|operand| operand.virt() == Some(part.reg));
        let share = |part: RegRef| {
            let register = &self.registers[part.reg];
            let def = &self.func[register.def?];
            if formula_of(self.func, def).is_none() || self.func.isa.flags(def.opcode).contains(OpFlags::MAY_LOAD) {
                return None;
            }
            Some(cost_of(def.opcode, &def.operands[1..]) / register.reads.max(1) as i32)
        };
        let freed: i32 =
            inst.operands.iter().filter_map(RegRef::read_by).filter(|it| !is_kept(it)).filter_map(share).sum();
        cost_of(inst.opcode, &inst.operands[1..]) + freed
    }

    /// Makes `replacement` the def of `reg`.
    pub(super) fn replace(&mut self, id: InstId, reg: VReg, replacement: &Replacement, goal: &DemandedValue) {
        self.registers[reg].usable = goal.needed | !low_mask(goal.width);
        if goal.width == 32 && replacement.makes_pair() {
            let low = RegRef { reg: self.emit_before(id, replacement, &goal.bits, goal.needed), sub: sub::isub_lo };
            self.rewrite(id, 1, &Replacement::new(generic::COPY, &[low.operand()]));
            self.registers[reg].forwarded[0] = Some(low);
        } else {
            self.rewrite(id, 1, replacement);
        }
    }

    /// Lets the readers of `reg` read `holder`. A copy stays for those that cannot.
    fn forward(&mut self, id: InstId, reg: VReg, holder: &AvailableReg, goal: &DemandedValue) {
        if !matches!(self.func[id].opcode, generic::COPY | generic::REG_SEQUENCE) {
            self.remark(self.func[id].origin, None, |func| why_removed(func, &func[id], holder, goal));
        }
        let inst = &self.func[id];
        let was_changed = self.is_changed;
        let is_same = inst.is_copy() && RegRef::read_by(&inst.operands[1]) == Some(holder.part);
        self.rewrite(id, 1, &Replacement::new(generic::COPY, &[holder.part.operand()]));
        self.is_changed = was_changed || !is_same;
        let register = &mut self.registers[reg];
        register.usable = goal.needed | holder.offers(&goal.bits) | !low_mask(goal.width);
        register.forwarded[0] = Some(holder.part);
        let reads = register.reads;
        self.registers[holder.part.reg].reads += reads.saturating_sub(1);
        self.registers[holder.part.reg].is_read_whole |= holder.part.sub.0 == 0;
    }

    /// Finds replacements for the halves of a pair. Says whether that leaves the pair without readers.
    fn simplify_halves(&mut self, id: InstId, reg: VReg, goal: &DemandedValue, sources: &[AvailableReg]) -> bool {
        let mut open = None;
        let mut open_count = 0;
        for (nth, half) in HALVES.into_iter().enumerate() {
            let part = RegRef { reg, sub: half };
            let word = goal.piece(part.offset(), 32);
            if word.needed == 0 {
                continue;
            }
            match word.holder(sources) {
                Some(holder) => {
                    self.registers[reg].forwarded[1 + nth] = Some(holder.part);
                    self.registers[reg].usable &= !part.place(!holder.offers(&word.bits));
                }
                None => (open, open_count) = (Some((nth, word)), open_count + 1),
            }
        }
        if self.registers[reg].is_read_whole || open_count > 1 {
            return false;
        }
        let Some((nth, word)) = open else { return true };
        // On a tie the word wins, since it frees a register.
        let is_better = |replacement: &Replacement| !replacement.makes_pair() && self.gain(id, replacement) >= 0;
        let Some(replacement) = search(&word, sources, self.removal_saving(id, &[])).filter(is_better) else {
            return false;
        };
        self.narrow(id, reg, nth, &replacement, &word);
        true
    }

    /// Computes the only half of a pair that is needed by `replacement`.
    pub(super) fn narrow(
        &mut self,
        id: InstId,
        reg: VReg,
        half: usize,
        replacement: &Replacement,
        word: &DemandedValue,
    ) {
        let made = self.emit_before(id, replacement, &word.bits, word.needed);
        self.registers[made].reads = self.registers[reg].reads;
        let register = &mut self.registers[reg];
        (register.forwarded[1 + half], register.usable) = (Some(RegRef::whole(made)), register.needed);
        let Some(new) = self.registers[made].def else { return };
        self.remark(self.func[id].origin, Some(new), |func| {
            let (name, new, half) = (operation(func[id].opcode), show(func, &func[new]), ["lower", "upper"][half]);
            format!("`{name}` of a pair became `{new}`: only its {half} word is needed")
        });
    }

    fn remark_replaced(&mut self, old: &Inst, new: InstId, goal: &DemandedValue) {
        // A constant gets its remark even if its users then fold it.
        self.remark(old.origin, goal.constant().is_none().then_some(new), |func| {
            let new = &func[new];
            let (name, all) = (operation(old.opcode), low_mask(goal.width));
            let which = if goal.needed == all { String::new() } else { format!(" in {}", bit_ranges(goal.needed)) };
            match goal.constant() {
                Some(value) if goal.width == 8 => format!("`{name}` is always {}", value != 0),
                Some(value) => format!("`{name}` became the constant {value}: it always gives that{which}"),
                None if new.opcode == generic::REG_SEQUENCE => format!("`{name}` removed: it only pairs two words"),
                None => format!("`{}` became `{}`, which gives the same{which}", show(func, old), show(func, new)),
            }
        });
    }
}

/// Operands of which nothing is known but their immediates.
struct ImmediatesOnly<'a>(&'a Inst);

impl Inputs for ImmediatesOnly<'_> {
    fn operand(&self, position: usize) -> Bits {
        match self.0.operands[position] {
            Operand::Imm(value) => Bits::constant(value as u64),
            operand => operand.virt().map_or(Bits::unknown(), |reg| Bits::of(reg, 64)),
        }
    }
}

fn why_removed(func: &Function, inst: &Inst, holder: &AvailableReg, goal: &DemandedValue) -> String {
    let (name, held) = (operation(inst.opcode), part_name(func, holder.part));
    let all = low_mask(goal.width);
    let alone = formula_of(func, inst).map_or(Bits::unknown(), |(_, formula)| formula.evaluate(&ImmediatesOnly(inst)));
    let reads_holder = inst.operands.iter().any(|operand| RegRef::read_by(operand) == Some(holder.part));
    let cleared = alone.zeros & all;
    let extended = alone.runs().find(|run| run.bit_at(0) == run.bit_at(1)).map_or(0, |run| run.mask & all);
    if all & !holder.bits.same(&goal.bits) != 0 {
        let used = bit_ranges(goal.needed);
        format!("`{name}` removed: only {used} of its result {} used, and {held} has the same there", are(goal.needed))
    } else if reads_holder && cleared != 0 {
        format!("`{name}` removed: {} of {held} {} already 0", bit_ranges(cleared), are(cleared))
    } else if reads_holder && extended != 0 {
        format!("`{name}` removed: {} of {held} {} already the sign", bit_ranges(extended), are(extended))
    } else {
        format!("`{name}` removed: {held} already holds its result")
    }
}
