//! Instructions whose result is unknown, but which can be simpler for what is known of their operands.

use super::Simplifier;
use crate::mir::{InstId, Opcode, Operand, SubReg, op as generic};
use crate::targets::hexagon::forms::immediate_forms;
use crate::targets::hexagon::isa::{self, ISA, op, sub};
use crate::targets::hexagon::passes::bits::{
    BitMapping, Bits, DemandedValue, HALVES, Inputs, RegRef, Replacement, formula_of, low_mask, width_of,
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
type Simplification = (Replacement, &'static str);

impl Simplifier<'_> {
    pub(super) fn simplify_operands(&mut self, id: InstId) {
        let inst = &self.func[id];
        // Most instructions read only registers of which nothing is known.
        let is_derived = |part: RegRef| {
            self.tracker.of(part.reg).copied_from(part.reg) != low_mask(width_of(self.func, part.reg).unwrap_or(0))
        };
        let may_narrow = LOW_WORD_FORMS.iter().any(|&(wide, _)| wide == inst.opcode);
        if inst.is_phi() || !(may_narrow || inst.operands.iter().filter_map(RegRef::read_by).any(is_derived)) {
            return;
        }
        let Some((reg, goal)) = self.goal_of(id) else { return };
        if may_narrow && goal.needed >> 32 == 0 && !self.registers[reg].is_read_whole {
            if let Some(replacement) = self.low_word_form(id) {
                self.narrow(id, reg, 0, &replacement, &goal.piece(0, 32));
            }
            return;
        }
        let found = (self.fold_into_mux(id, &goal))
            .or_else(|| self.bit_test(id, &goal))
            .or_else(|| self.word_compare(id))
            .or_else(|| self.with_constant(id));
        let Some((replacement, reason)) = found.filter(|(replacement, _)| self.gain(id, replacement) >= 0) else {
            return;
        };
        let old = self.func[id].clone();
        self.replace(id, reg, &replacement, &goal);
        let outcome = (replacement.opcode != generic::COPY).then_some(id);
        self.remark(old.origin, outcome, |func| {
            format!("`{}` became `{}`: {reason}", show(func, &old), show(func, &func[id]))
        });
    }

    /// What can be relied on of an operand.
    fn known(&self, operand: &Operand) -> Bits {
        let usable = RegRef::read_by(operand).map_or(u64::MAX, |part| {
            self.registers[part.reg].usable >> part.offset() | !low_mask(part.width(self.func).unwrap_or(64))
        });
        self.tracker.read(operand).only(usable)
    }

    fn low_word(&self, operand: &Operand) -> Option<Operand> {
        let part = RegRef::read_by(operand)?;
        let is_pair = part.width(self.func)? == 64;
        Some(self.resolve(if is_pair { RegRef { sub: sub::isub_lo, ..part } } else { part }).operand())
    }

    fn low_word_form(&self, id: InstId) -> Option<Replacement> {
        let inst = &self.func[id];
        let &(_, narrow) = LOW_WORD_FORMS.iter().find(|&&(wide, _)| wide == inst.opcode)?;
        Some(Replacement::new(narrow, &[self.low_word(&inst.operands[1])?, self.low_word(&inst.operands[2])?]))
    }

    /// An operation on a `mux` of two constants is a `mux` of two other constants.
    fn fold_into_mux(&self, id: InstId, goal: &DemandedValue) -> Option<Simplification> {
        let inst = &self.func[id];
        let mut reads = inst.operands.iter().filter_map(RegRef::read_by);
        let (Some(chosen), None) = (reads.next(), reads.next()) else { return None };
        let mux = &self.func[self.registers[chosen.reg].def?];
        let (op::C2_muxii, [_, condition, Operand::Imm(if_true), Operand::Imm(if_false)]) =
            (mux.opcode, &mux.operands[..])
        else {
            return None;
        };
        let (_, formula) = formula_of(self.func, inst)?;
        let outcome = |value: i64| {
            let bits = formula.evaluate(&ConstantInput { operands: &inst.operands, chosen, value });
            DemandedValue { bits, ..*goal }.constant()
        };
        let (condition, outcomes) = (condition.as_read(), [outcome(*if_true)?, outcome(*if_false)?]);
        let replacement = match (goal.width, outcomes) {
            (8, [-1, 0]) if goal.needed == 1 => Replacement::new(generic::COPY, &[condition]),
            (8, [0, -1]) if goal.needed == 1 => Replacement::new(op::C2_not, &[condition]),
            (32, [if_true, if_false]) if i8::try_from(if_false).is_ok() => {
                Replacement::new(op::C2_muxii, &[condition, Operand::Imm(if_true), Operand::Imm(if_false)])
            }
            _ => return None,
        };
        Some((replacement, "its input is one of two constants"))
    }

    /// A test of bits that are copies is a test of the originals.
    fn bit_test(&self, id: InstId, goal: &DemandedValue) -> Option<Simplification> {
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
            BitMapping::Above(distance) => mask.rotate_left(distance.into()),
            BitMapping::Bit(bit) => 1 << bit,
        };
        let is_reliable = original & !self.registers[run.source].usable == 0 && self.is_available(run.source, false);
        if !is_reliable || tested.virt() == Some(run.source) || self.registers[tested.virt()?].reads > 1 {
            return None;
        }
        let half = match width_of(self.func, run.source)? {
            8 if original == 1 && goal.needed == 1 => {
                let replacement =
                    Replacement::new(if is_any { generic::COPY } else { op::C2_not }, &[Operand::read(run.source)]);
                return Some((replacement, "the bit is a copy of that predicate"));
            }
            32 => SubReg(0),
            64 => HALVES[usize::from(original >> 32 != 0)],
            _ => return None,
        };
        let word = RegRef { reg: run.source, sub: half };
        let mask = Some(original >> word.offset()).filter(|&mask| word.place(mask) == original)?;
        let (opcodes, number) = match mask {
            _ if mask.is_power_of_two() => ([op::S4_ntstbit_i, op::S2_tstbit_i], mask.ilog2().into()),
            ..64 => ([op::C2_bitsclri, op::C4_nbitsclri], mask as i64),
            _ => return None,
        };
        let replacement = Replacement::new(opcodes[usize::from(is_any)], &[word.operand(), Operand::Imm(number)]);
        Some((replacement, "the bits that it tests are copies of those"))
    }

    fn word_compare(&self, id: InstId) -> Option<Simplification> {
        let inst = &self.func[id];
        let opcode = match inst.opcode {
            op::C2_cmpeqp => op::C2_cmpeq,
            op::C2_cmpgtp | op::C2_cmpgtup => op::C2_cmpgtu,
            _ => return None,
        };
        let [first, second] = [&inst.operands[1], &inst.operands[2]];
        let replacement = Replacement::new(opcode, &[self.low_word(first)?, self.low_word(second)?]);
        (self.known(first).same(&self.known(second)) >> 32 == low_mask(32))
            .then_some((replacement, "the upper words are equal"))
    }

    /// Uses a register that holds a constant as an immediate, or not at all.
    fn with_constant(&self, id: InstId) -> Option<Simplification> {
        let inst = &self.func[id];
        let inputs = &inst.operands[1..];
        let constant = |operand: &Operand| {
            operand.as_reg()?;
            Some(i64::from(self.known(operand).value()? as i32))
        };
        if let Some(&(_, plain)) = ACCUMULATIONS.iter().find(|&&(opcode, _)| opcode == inst.opcode)
            && self.known(&inputs[0]).value() == Some(0)
        {
            return Some((Replacement::new(plain, &inputs[1..]), "it adds to 0"));
        }
        let commutes =
            matches!(inst.opcode, op::A2_add | op::A2_and | op::A2_or | op::A2_xor | op::M2_mpyi | op::C2_cmpeq);
        let orders: &[&[Operand]] = if commutes { &[inputs, &[inputs[1], inputs[0]]] } else { &[inputs] };
        for &operands in orders {
            if inst.opcode == op::A2_xor && constant(&operands[1]) == Some(-1) {
                return Some((
                    Replacement::new(op::A2_subri, &[Operand::Imm(-1), operands[0]]),
                    "it inverts every bit",
                ));
            }
            for opcode in immediate_forms(inst.opcode) {
                let Some(range) = isa::info(opcode).extendable() else { continue };
                let position = usize::from(range.operand) - 1;
                let mut replacement = Replacement::new(opcode, operands);
                let Some(value) = constant(&operands[position]).filter(|&value| range.fits(value)) else { continue };
                replacement.operands[position] = Operand::Imm(value);
                if is_encodable(&replacement) {
                    return Some((replacement, "the other operand is a constant"));
                }
            }
        }
        None
    }
}

/// Whether its immediates fit, and no half of a pair is tied to the result.
fn is_encodable(replacement: &Replacement) -> bool {
    let operand = |position: usize| &replacement.operands[position - 1];
    let fits = |range: &isa::Immediate| operand(range.operand.into()).imm().is_some_and(|value| range.fits(value));
    let tied = ISA.operands(replacement.opcode).iter().position(|desc| desc.tied.is_some());
    isa::info(replacement.opcode).immediates().all(fits) && tied.is_none_or(|tied| operand(tied).whole_virt().is_some())
}

/// The operands of an instruction whose only register holds a constant.
struct ConstantInput<'a> {
    operands: &'a [Operand],
    chosen: RegRef,
    value: i64,
}

impl Inputs for ConstantInput<'_> {
    fn operand(&self, position: usize) -> Bits {
        match self.operands[position] {
            Operand::Imm(value) => Bits::constant(value as u64),
            other if RegRef::read_by(&other) == Some(self.chosen) => Bits::constant((self.value as u32).into()),
            _ => Bits::unknown(),
        }
    }
}
