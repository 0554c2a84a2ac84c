//! Instructions whose result is unknown, but which can be simpler for what is known of their operands.

use super::Simplifier;
use crate::mir::{InstId, Opcode, Operand, SubReg, op as generic};
use crate::targets::hexagon::forms::immediate_forms;
use crate::targets::hexagon::isa::{self, ISA, op, sub};
use crate::targets::hexagon::passes::bits::{
    Bits, Goal, HALVES, Inputs, Part, Pick, Recipe, formula_of, low_mask, width_of,
};
use crate::targets::hexagon::passes::wording::show;

/// Operations on pairs whose lower word comes from the lower words alone, and the operation on those.
const LOW_WORD_FORMS: [(Opcode, Opcode); 7] = [
    (op::A2_addp, op::A2_add),
    (op::A2_subp, op::A2_sub),
    (op::A2_andp, op::A2_and),
    (op::A2_orp, op::A2_or),
    (op::A2_xorp, op::A2_xor),
    (op::M2_dpmpyuu_s0, op::M2_mpyi),
    (op::M2_dpmpyss_s0, op::M2_mpyi),
];

/// Operations that add to their first input, and what is left of them if that is 0.
const ACCUMULATIONS: [(Opcode, Opcode); 6] = [
    (op::M2_maci, op::M2_mpyi),
    (op::M2_macsip, op::M2_mpysip),
    (op::M2_acci, op::A2_add),
    (op::M2_accii, op::A2_addi),
    (op::M2_dpmpyuu_acc_s0, op::M2_dpmpyuu_s0),
    (op::M2_dpmpyss_acc_s0, op::M2_dpmpyss_s0),
];

/// A new instruction, and why it will do.
type Found = (Recipe, &'static str);

impl Simplifier<'_> {
    /// Says whether it changed the instruction.
    pub(super) fn simplify_operands(&mut self, id: InstId) -> bool {
        let inst = &self.func[id];
        // Most instructions read only registers of which nothing is known.
        let is_derived = |part: Part| {
            self.tracker.of(part.reg).copied_from(part.reg) != low_mask(width_of(self.func, part.reg).unwrap_or(0))
        };
        let may_narrow = LOW_WORD_FORMS.iter().any(|&(wide, _)| wide == inst.opcode);
        if inst.is_phi() || !(may_narrow || inst.operands.iter().filter_map(Part::read_by).any(is_derived)) {
            return false;
        }
        let Some((reg, goal)) = self.goal_of(id) else { return false };
        if may_narrow && goal.needed >> 32 == 0 && !self.registers[reg].is_read_whole {
            return self.low_word_form(id).map(|recipe| self.narrow(id, reg, 0, &recipe, &goal.piece(0, 32))).is_some();
        }
        let found = (self.through_choice(id, &goal))
            .or_else(|| self.bit_test(id, &goal))
            .or_else(|| self.word_compare(id))
            .or_else(|| self.with_constant(id));
        let Some((recipe, reason)) = found.filter(|(recipe, _)| self.gain(id, recipe) >= 0) else { return false };
        let old = self.func[id].clone();
        self.replace(id, reg, &recipe, &goal);
        let outcome = Some(id).filter(|_| recipe.opcode != generic::COPY);
        self.remark(old.origin, outcome, |func| {
            format!("`{}` became `{}`: {reason}", show(func, &old), show(func, &func[id]))
        });
        true
    }

    /// What can be relied on of an operand.
    fn known(&self, operand: &Operand) -> Bits {
        let usable = Part::read_by(operand).map_or(u64::MAX, |part| {
            self.registers[part.reg].usable >> part.offset() | !low_mask(part.width(self.func).unwrap_or(64))
        });
        self.tracker.read(operand).only(usable)
    }

    fn low_word(&self, operand: &Operand) -> Option<Operand> {
        let part = Part::read_by(operand)?;
        let is_pair = part.width(self.func)? == 64;
        Some(self.resolve(if is_pair { Part { sub: sub::isub_lo, ..part } } else { part }).operand())
    }

    fn low_word_form(&self, id: InstId) -> Option<Recipe> {
        let inst = &self.func[id];
        let &(_, narrow) = LOW_WORD_FORMS.iter().find(|&&(wide, _)| wide == inst.opcode)?;
        Some(Recipe::new(narrow, &[self.low_word(&inst.operands[1])?, self.low_word(&inst.operands[2])?]))
    }

    /// An operation on a choice between two constants is a choice between two constants.
    fn through_choice(&self, id: InstId, goal: &Goal) -> Option<Found> {
        let inst = &self.func[id];
        let mut reads = inst.operands.iter().filter_map(Part::read_by);
        let chosen = reads.next().filter(|_| reads.next().is_none())?;
        let choice = &self.func[self.registers[chosen.reg].def?];
        let (op::C2_muxii, [_, condition, Operand::Imm(if_true), Operand::Imm(if_false)]) =
            (choice.opcode, &choice.operands[..])
        else {
            return None;
        };
        let (_, formula) = formula_of(self.func, inst)?;
        let outcome = |value: i64| {
            let bits = formula.evaluate(&Substituted { operands: &inst.operands, chosen, value });
            Goal { bits, ..*goal }.constant()
        };
        let (condition, outcomes) = (condition.as_read(), [outcome(*if_true)?, outcome(*if_false)?]);
        let recipe = match (goal.width, outcomes) {
            (8, [-1, 0]) if goal.needed == 1 => Recipe::new(generic::COPY, &[condition]),
            (8, [0, -1]) if goal.needed == 1 => Recipe::new(op::C2_not, &[condition]),
            (32, [if_true, if_false]) if i8::try_from(if_false).is_ok() => {
                Recipe::new(op::C2_muxii, &[condition, Operand::Imm(if_true), Operand::Imm(if_false)])
            }
            _ => return None,
        };
        Some((recipe, "its input is one of two constants"))
    }

    /// A test of bits that are copies is a test of the originals.
    fn bit_test(&self, id: InstId, goal: &Goal) -> Option<Found> {
        let inst = &self.func[id];
        let [_, tested, Operand::Imm(number)] = inst.operands[..] else { return None };
        let bits = self.known(&tested);
        let maybe_set = !bits.zeros;
        // The bits that are tested, and whether the answer is that any of them is set.
        let (mask, is_any) = match (inst.opcode, number) {
            (op::S2_tstbit_i | op::S4_ntstbit_i, 0..32) => (1 << number, inst.opcode == op::S2_tstbit_i),
            (op::C2_cmpeqi | op::C4_cmplteui, 0) => (maybe_set, false),
            (op::C4_cmpneqi | op::C2_cmpgtui, 0) => (maybe_set, true),
            (op::C2_cmpeqi | op::C4_cmpneqi, 1..) if number as u64 == maybe_set && maybe_set.is_power_of_two() => {
                (maybe_set, inst.opcode == op::C2_cmpeqi)
            }
            _ => return None,
        };
        let run = bits.runs().find(|run| mask & !run.mask == 0 && mask != 0)?;
        let original = match run.from {
            Pick::Above(distance) => mask.rotate_left(distance.into()),
            Pick::Bit(bit) => 1 << bit,
        };
        let is_reliable = original & !self.registers[run.source].usable == 0 && self.is_available(run.source, false);
        if !is_reliable || tested.virt() == Some(run.source) || self.registers[tested.virt()?].reads > 1 {
            return None;
        }
        let half = match width_of(self.func, run.source)? {
            8 if original == 1 && goal.needed == 1 => {
                let recipe = Recipe::new(if is_any { generic::COPY } else { op::C2_not }, &[Operand::read(run.source)]);
                return Some((recipe, "the bit is a copy of that predicate"));
            }
            32 => SubReg(0),
            64 => HALVES[usize::from(original >> 32 != 0)],
            _ => return None,
        };
        let word = Part { reg: run.source, sub: half };
        let mask = Some(original >> word.offset()).filter(|&mask| word.place(mask) == original)?;
        let (opcodes, number) = match mask {
            _ if mask.is_power_of_two() => ([op::S4_ntstbit_i, op::S2_tstbit_i], mask.ilog2().into()),
            ..64 => ([op::C2_bitsclri, op::C4_nbitsclri], mask as i64),
            _ => return None,
        };
        let recipe = Recipe::new(opcodes[usize::from(is_any)], &[word.operand(), Operand::Imm(number)]);
        Some((recipe, "the bits that it tests are copies of those"))
    }

    fn word_compare(&self, id: InstId) -> Option<Found> {
        let inst = &self.func[id];
        let opcode = match inst.opcode {
            op::C2_cmpeqp => op::C2_cmpeq,
            op::C2_cmpgtp | op::C2_cmpgtup => op::C2_cmpgtu,
            _ => return None,
        };
        let [first, second] = [&inst.operands[1], &inst.operands[2]];
        let recipe = Recipe::new(opcode, &[self.low_word(first)?, self.low_word(second)?]);
        (self.known(first).same(&self.known(second)) >> 32 == low_mask(32))
            .then_some((recipe, "the upper words are equal"))
    }

    /// Uses a register that holds a constant as an immediate, or not at all.
    fn with_constant(&self, id: InstId) -> Option<Found> {
        let inst = &self.func[id];
        let inputs = &inst.operands[1..];
        let constant = |operand: &Operand| {
            Some(i64::from(self.known(operand).value()? as i32)).filter(|_| operand.imm().is_none())
        };
        if let Some(&(_, plain)) = ACCUMULATIONS.iter().find(|&&(opcode, _)| opcode == inst.opcode)
            && self.known(&inputs[0]).value() == Some(0)
        {
            return Some((Recipe::new(plain, &inputs[1..]), "it adds to 0"));
        }
        let commutes =
            matches!(inst.opcode, op::A2_add | op::A2_and | op::A2_or | op::A2_xor | op::M2_mpyi | op::C2_cmpeq);
        let swapped = commutes.then(|| [inputs[1], inputs[0]]);
        for operands in [Some(inputs), swapped.as_ref().map(|swapped| &swapped[..])].into_iter().flatten() {
            if inst.opcode == op::A2_xor && constant(&operands[1]) == Some(-1) {
                return Some((Recipe::new(op::A2_subri, &[Operand::Imm(-1), operands[0]]), "it inverts every bit"));
            }
            for opcode in immediate_forms(inst.opcode) {
                let Some(range) = isa::info(opcode).extendable() else { continue };
                let position = usize::from(range.operand) - 1;
                let mut recipe = Recipe::new(opcode, operands);
                let Some(value) = constant(&operands[position]).filter(|&value| range.fits(value)) else { continue };
                recipe.operands[position] = Operand::Imm(value);
                if is_encodable(&recipe) {
                    return Some((recipe, "the other operand is a constant"));
                }
            }
        }
        None
    }
}

/// Whether its immediates fit, and no half of a pair is tied to the result.
fn is_encodable(recipe: &Recipe) -> bool {
    let operand = |position: usize| &recipe.operands[position - 1];
    let fits = |range: &isa::Immediate| operand(range.operand.into()).imm().is_some_and(|value| range.fits(value));
    let tied = ISA.operands(recipe.opcode).iter().position(|desc| desc.tied.is_some());
    isa::info(recipe.opcode).immediates().all(fits) && tied.is_none_or(|tied| operand(tied).whole_virt().is_some())
}

/// The operands of an instruction whose only register holds a constant.
struct Substituted<'a> {
    operands: &'a [Operand],
    chosen: Part,
    value: i64,
}

impl Inputs for Substituted<'_> {
    fn operand(&self, position: usize) -> Bits {
        match self.operands[position] {
            Operand::Imm(value) => Bits::constant(value as u64),
            other if Part::read_by(&other) == Some(self.chosen) => Bits::constant((self.value as u32).into()),
            _ => Bits::unknown(),
        }
    }
}
