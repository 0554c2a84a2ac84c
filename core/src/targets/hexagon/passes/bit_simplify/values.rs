//! Results that can be had more cheaply: from a register that holds them already, or by one other instruction.

use super::Simplifier;
use crate::mir::{Function, Inst, InstId, OpFlags, Operand, Operands, VReg, op as generic};
use crate::targets::hexagon::isa::{class, op, sub};
use crate::targets::hexagon::passes::bits::{
    Bits, Goal, HALVES, Inputs, Part, Recipe, Source, cost, cost_of, formula_of, low_mask, search,
};
use crate::targets::hexagon::passes::wording::{are, bit_ranges, operation, part_name, show};

impl Simplifier<'_> {
    /// The result of an instruction that does nothing else, if it may be replaced, and what is wanted of it.
    pub(super) fn goal_of(&self, id: InstId) -> Option<(VReg, Goal)> {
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
        is_plain.then(|| (reg, Goal { bits: *self.tracker.of(reg), needed: self.registers[reg].needed, width }))
    }

    /// Says whether it changed the instruction.
    pub(super) fn simplify_value(&mut self, id: InstId) -> bool {
        let Some((reg, goal)) = self.goal_of(id) else { return false };
        let inst = &self.func[id];
        if goal.needed == 0 {
            let is_read = self.registers[reg].reads > 0;
            if is_read {
                self.replace(id, reg, &Recipe::new(generic::IMPLICIT_DEF, &[]), &goal);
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
            let twin = self.shuffles.insert(goal.bits.fingerprint(), reg);
            if let Some(twin) = twin.filter(|&twin| self.is_available(twin, false)) {
                self.add_source(&mut sources, Part::whole(twin));
            }
        }
        if let Some(holder) = goal.holder(&sources) {
            self.forward(id, reg, holder, &goal);
            return true;
        }
        if goal.width == 64 && !is_phi && self.simplify_halves(id, reg, &goal, &sources) {
            return true;
        }
        if self.func[id].opcode == generic::REG_SEQUENCE {
            // Or the search would end at the very same pairing.
            let is_paired = |part: Part| self.func[id].operands.iter().any(|input| Part::read_by(input) == Some(part));
            sources.retain(|source| !is_paired(source.part) || goal.bits.copied_from(source.part.reg) != 0);
        }
        // An input that the result copies bits of will still be read.
        let inputs = self.func[id].operands.iter().copied();
        let kept: Operands =
            inputs.filter(|it| it.virt().is_some_and(|reg| goal.bits.copied_from(reg) & goal.needed != 0)).collect();
        let budget = self.worth(id, &kept) - 1;
        let Some(recipe) = (own == 0).then(|| search(&goal, &sources, budget)).flatten() else { return false };
        // Changing bits that are not needed may keep a later instruction from being removed, so it must gain more.
        let whole = Goal { needed: low_mask(goal.width), ..goal };
        let is_exact = goal.needed == whole.needed || recipe.meets(&whole, &sources);
        let pays = match (self.func[id].opcode, recipe.opcode) {
            (generic::PHI, _) => is_constant,
            // The register allocator can do as well, and may need no instruction for the other half.
            (generic::REG_SEQUENCE, op::A4_combineir | op::A4_combineri) => false,
            _ => self.gain(id, &recipe) > if is_exact { 0 } else { cost::OTHER - cost::SIMPLE },
        };
        if !pays {
            return false;
        }
        let goal = if is_exact { whole } else { goal };
        let old = self.func[id].clone();
        self.replace(id, reg, &recipe, &goal);
        let made = if recipe.makes_pair() && goal.width == 32 { self.func.previous(id).unwrap_or(id) } else { id };
        self.remark_replaced(&old, made, &goal);
        true
    }

    pub(super) fn gain(&self, id: InstId, recipe: &Recipe) -> i32 {
        self.worth(id, &recipe.operands) - recipe.cost()
    }

    /// The cost of an instruction, with its share of the cost of its inputs other than `kept`.
    fn worth(&self, id: InstId, kept: &[Operand]) -> i32 {
        let inst = &self.func[id];
        let is_kept = |part: &Part| kept.iter().any(|operand| operand.virt() == Some(part.reg));
        let share = |part: Part| {
            let register = &self.registers[part.reg];
            let def = &self.func[register.def?];
            formula_of(self.func, def).filter(|_| !self.func.isa.flags(def.opcode).contains(OpFlags::MAY_LOAD))?;
            Some(cost_of(def.opcode, &def.operands[1..]) / register.reads.max(1) as i32)
        };
        let freed: i32 =
            inst.operands.iter().filter_map(Part::read_by).filter(|it| !is_kept(it)).filter_map(share).sum();
        cost_of(inst.opcode, &inst.operands[1..]) + freed
    }

    /// Makes `recipe` the def of `reg`.
    pub(super) fn replace(&mut self, id: InstId, reg: VReg, recipe: &Recipe, goal: &Goal) {
        self.registers[reg].usable = goal.needed | !low_mask(goal.width);
        if goal.width == 32 && recipe.makes_pair() {
            let low = Part { reg: self.emit_before(id, recipe, &goal.bits, goal.needed), sub: sub::isub_lo };
            self.rewrite(id, 1, &Recipe::new(generic::COPY, &[low.operand()]));
            self.registers[reg].stand_ins[0] = Some(low);
        } else {
            self.rewrite(id, 1, recipe);
        }
    }

    /// Lets the readers of `reg` read `holder`. A copy stays for those that cannot.
    fn forward(&mut self, id: InstId, reg: VReg, holder: &Source, goal: &Goal) {
        if !matches!(self.func[id].opcode, generic::COPY | generic::REG_SEQUENCE) {
            self.remark(self.func[id].origin, None, |func| why_removed(func, &func[id], holder, goal));
        }
        let inst = &self.func[id];
        let was_changed = self.is_changed;
        let is_same = inst.is_copy() && Part::read_by(&inst.operands[1]) == Some(holder.part);
        self.rewrite(id, 1, &Recipe::new(generic::COPY, &[holder.part.operand()]));
        self.is_changed = was_changed || !is_same;
        let register = &mut self.registers[reg];
        register.usable = goal.needed | holder.offers(&goal.bits) | !low_mask(goal.width);
        register.stand_ins[0] = Some(holder.part);
        let reads = register.reads;
        self.registers[holder.part.reg].reads += reads.saturating_sub(1);
        self.registers[holder.part.reg].is_read_whole |= holder.part.sub.0 == 0;
    }

    /// Finds stand-ins for the halves of a pair. Says whether that leaves the pair without readers.
    fn simplify_halves(&mut self, id: InstId, reg: VReg, goal: &Goal, sources: &[Source]) -> bool {
        let mut open = None;
        let mut open_count = 0;
        for (nth, half) in HALVES.into_iter().enumerate() {
            let part = Part { reg, sub: half };
            let word = goal.piece(part.offset(), 32);
            match word.holder(sources).filter(|_| word.needed != 0) {
                Some(holder) => {
                    self.registers[reg].stand_ins[1 + nth] = Some(holder.part);
                    self.registers[reg].usable &= !part.place(!holder.offers(&word.bits));
                }
                None if word.needed != 0 => (open, open_count) = (Some((nth, word)), open_count + 1),
                None => {}
            }
        }
        if self.registers[reg].is_read_whole || open_count > 1 {
            return false;
        }
        let Some((nth, word)) = open else { return true };
        // On a tie the word wins, since it frees a register.
        let is_better = |recipe: &Recipe| !recipe.makes_pair() && self.gain(id, recipe) >= 0;
        let Some(recipe) = search(&word, sources, self.worth(id, &[])).filter(is_better) else { return false };
        self.narrow(id, reg, nth, &recipe, &word);
        true
    }

    /// Computes the only half of a pair that is needed by `recipe`.
    pub(super) fn narrow(&mut self, id: InstId, reg: VReg, half: usize, recipe: &Recipe, word: &Goal) {
        let made = self.emit_before(id, recipe, &word.bits, word.needed);
        self.registers[made].reads = self.registers[reg].reads;
        let register = &mut self.registers[reg];
        (register.stand_ins[1 + half], register.usable) = (Some(Part::whole(made)), register.needed);
        let Some(new) = self.registers[made].def else { return };
        self.remark(self.func[id].origin, Some(new), |func| {
            let (name, new, half) = (operation(func[id].opcode), show(func, &func[new]), ["lower", "upper"][half]);
            format!("`{name}` of a pair became `{new}`: only its {half} word is needed")
        });
    }

    fn remark_replaced(&mut self, old: &Inst, new: InstId, goal: &Goal) {
        // A constant is worth telling of even if its readers then do without it.
        self.remark(old.origin, Some(new).filter(|_| goal.constant().is_none()), |func| {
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
struct Blank<'a>(&'a Inst);

impl Inputs for Blank<'_> {
    fn operand(&self, position: usize) -> Bits {
        match self.0.operands[position] {
            Operand::Imm(value) => Bits::constant(value as u64),
            operand => operand.virt().map_or(Bits::unknown(), |reg| Bits::of(reg, 64)),
        }
    }
}

fn why_removed(func: &Function, inst: &Inst, holder: &Source, goal: &Goal) -> String {
    let (name, held) = (operation(inst.opcode), part_name(func, holder.part));
    let all = low_mask(goal.width);
    let alone = formula_of(func, inst).map_or(Bits::unknown(), |(_, formula)| formula.evaluate(&Blank(inst)));
    let reads_holder = inst.operands.iter().any(|operand| Part::read_by(operand) == Some(holder.part));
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
