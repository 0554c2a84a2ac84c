//! Looks for one instruction that makes a wanted pattern of bits out of registers that are at hand.
//!
//! The shape of the pattern only suggests candidates. Each is tried by its formula, so none can be wrong.

use smallvec::SmallVec;

use super::{BitMapping, Bits, HALVES, Inputs, RegRef, formula, length, low_mask};
use crate::mir::{Opcode, Operand, op as generic};
use crate::targets::hexagon::isa::{self, ISA, Kind, class, op};

/// What instructions cost, in units fine enough for the users of a value to share its cost.
pub(crate) mod cost {
    /// The register allocator often makes it vanish.
    pub const PAIRING: i32 = 60;
    /// An instruction that runs in any slot.
    pub const SIMPLE: i32 = 100;
    pub const OTHER: i32 = 110;
    /// Overwriting an operand may take a copy of it.
    pub const TIE: i32 = 15;
    pub const EXTENDER: i32 = 80;
}

/// `operands` are those after the result.
pub(crate) fn cost_of(opcode: Opcode, operands: &[Operand]) -> i32 {
    let info = isa::info(opcode);
    let is_extended = |immediate: &isa::Immediate| {
        let operand = usize::from(immediate.operand).checked_sub(1).and_then(|position| operands.get(position));
        operand.is_some_and(|operand| operand.imm().is_none_or(|value| !immediate.fits(value)))
    };
    let plain = match opcode {
        generic::COPY | generic::PHI | generic::IMPLICIT_DEF => return 0,
        generic::REG_SEQUENCE => return cost::PAIRING,
        op::CONST64 => return 2 * (cost::SIMPLE + cost::EXTENDER),
        op::A2_zxtb | op::A2_tfrpi | op::PS_true | op::PS_false => cost::SIMPLE,
        _ if info.kind == Kind::Alu32 => cost::SIMPLE,
        _ => cost::OTHER,
    };
    let is_tied = ISA.operands(opcode).iter().any(|desc| desc.tied.is_some());
    plain + i32::from(is_tied) * cost::TIE + i32::from(info.immediates().any(is_extended)) * cost::EXTENDER
}

/// The bits that a register of some width should hold.
#[derive(Clone, Copy)]
pub(crate) struct DemandedValue {
    pub bits: Bits,
    /// Only these matter.
    pub needed: u64,
    pub width: u32,
}

impl DemandedValue {
    /// `width` of its bits, from `offset` up, as the lowest bits of a word.
    pub fn piece(&self, offset: u32, width: u32) -> DemandedValue {
        DemandedValue {
            bits: self.bits.field(offset, width),
            needed: self.needed >> offset & low_mask(width),
            width: 32,
        }
    }

    /// The value, if all needed bits are fixed. Others are chosen to keep it small.
    pub fn constant(&self) -> Option<i64> {
        let top = 64 - length(self.needed).max(1);
        (self.needed & !self.bits.fixed() == 0).then_some((((self.bits.ones & self.needed) << top) as i64) >> top)
    }

    /// The first source that already holds it.
    pub fn holder<'s>(&self, sources: &'s [AvailableReg]) -> Option<&'s AvailableReg> {
        sources.iter().find(|source| source.width == self.width && self.needed & !source.offers(&self.bits) == 0)
    }

    /// The first word whose upper half holds the lower half of the goal, which is all that is needed.
    pub fn upper_holder<'s>(&self, sources: &'s [AvailableReg]) -> Option<&'s AvailableReg> {
        let raised = DemandedValue { bits: self.bits.shifted(16), needed: self.needed << 16, width: 32 };
        raised.holder(sources)
    }
}

/// A register that may be read.
#[derive(Clone, Copy)]
pub(crate) struct AvailableReg {
    pub part: RegRef,
    pub width: u32,
    pub bits: Bits,
    /// Those of its bits that can be relied on.
    pub usable: u64,
}

pub(crate) type AvailableRegs = SmallVec<[AvailableReg; 8]>;

impl AvailableReg {
    /// The positions at which it has the same bits as `wanted`.
    pub fn offers(&self, wanted: &Bits) -> u64 {
        self.bits.same(wanted) & self.usable
    }
}

/// An instruction without its result. That is a pair even for the goal of a word, if the opcode says so.
#[derive(Clone)]
pub(crate) struct Replacement {
    pub opcode: Opcode,
    pub operands: SmallVec<[Operand; 4]>,
}

impl Replacement {
    pub fn new(opcode: Opcode, operands: &[Operand]) -> Replacement {
        Replacement { opcode, operands: SmallVec::from_slice(operands) }
    }

    pub fn cost(&self) -> i32 {
        cost_of(self.opcode, &self.operands)
    }

    pub fn meets(&self, goal: &DemandedValue, sources: &[AvailableReg]) -> bool {
        CandidateInputs { operands: &self.operands, sources }.meets(self.opcode, goal)
    }

    pub fn makes_pair(&self) -> bool {
        self.opcode == generic::REG_SEQUENCE || ISA.operands(self.opcode)[0].class == Some(class::DoubleRegs)
    }
}

/// The cheapest instruction that meets the goal from the first source that allows one, or else from two. Those
/// that cost more than `budget` need not be found.
pub(crate) fn search(goal: &DemandedValue, sources: &[AvailableReg], budget: i32) -> Option<Replacement> {
    if let Some(value) = goal.constant() {
        return materialize(value, goal.width);
    }
    if goal.width == 32 && budget < cost::SIMPLE {
        return None;
    }
    let mut search = Search { goal, sources, budget, best: None };
    if goal.width == 64 {
        search.pair_of_words();
    }
    for source in sources.iter().filter(|source| source.width >= 32 && goal.width >= 32) {
        if search.best.is_none() {
            search.use_one(source);
        }
    }
    if search.best.is_none() && goal.width >= 32 {
        search.join_halves();
        search.by_insertion();
    }
    search.best
}

fn materialize(value: i64, width: u32) -> Option<Replacement> {
    let is_small = |value: i64| i8::try_from(value).is_ok();
    let (high, low) = (value >> 32, i64::from(value as i32));
    Some(match width {
        8 if value == 0 => Replacement::new(op::PS_false, &[]),
        8 if value == -1 => Replacement::new(op::PS_true, &[]),
        32 => Replacement::new(op::A2_tfrsi, &[Operand::Imm(value)]),
        64 if is_small(value) => Replacement::new(op::A2_tfrpi, &[Operand::Imm(value)]),
        64 if is_small(low) => Replacement::new(op::A2_combineii, &[Operand::Imm(high), Operand::Imm(low)]),
        64 if is_small(high) => {
            Replacement::new(op::A4_combineii, &[Operand::Imm(high), Operand::Imm(value & 0xffff_ffff)])
        }
        _ => return None,
    })
}

struct Search<'a> {
    goal: &'a DemandedValue,
    sources: &'a [AvailableReg],
    /// The most that a better replacement than `best` may cost.
    budget: i32,
    best: Option<Replacement>,
}

/// The operands of a candidate, for its formula.
struct CandidateInputs<'a> {
    operands: &'a [Operand],
    sources: &'a [AvailableReg],
}

impl CandidateInputs<'_> {
    fn meets(&self, opcode: Opcode, goal: &DemandedValue) -> bool {
        let Some(formula) = formula(opcode) else { return false };
        let mut is_met = goal.needed & !formula.evaluate(self).same(&goal.bits) == 0;
        if is_met {
            formula.trace(goal.needed, self, &mut |position, mask| {
                is_met &= self.source(position).is_none_or(|source| mask & !source.usable == 0);
            });
        }
        is_met
    }

    fn source(&self, position: usize) -> Option<&AvailableReg> {
        let part = RegRef::read_by(&self.operands[position - 1])?;
        self.sources.iter().find(|source| source.part == part)
    }
}

impl Inputs for CandidateInputs<'_> {
    fn operand(&self, position: usize) -> Bits {
        match self.operands[position - 1] {
            Operand::Imm(value) => Bits::constant(value as u64),
            _ => self.source(position).map_or(Bits::unknown(), |source| source.bits),
        }
    }
}

fn number(value: u32) -> Operand {
    Operand::Imm(value.into())
}

impl Search<'_> {
    fn attempt(&mut self, opcode: Opcode, operands: &[Operand]) {
        let encodes = |immediate: &isa::Immediate| {
            let value = operands[usize::from(immediate.operand) - 1].imm();
            immediate.reach != isa::Reach::Fixed || value.is_some_and(|value| immediate.fits(value))
        };
        // LLVM's later passes cannot tie a result to half of a pair.
        let tied = ISA.operands(opcode).iter().position(|desc| desc.tied.is_some());
        if tied.is_some_and(|tied| operands[tied - 1].whole_virt().is_none()) {
            return;
        }
        let cost = cost_of(opcode, operands);
        let inputs = CandidateInputs { operands, sources: self.sources };
        if cost <= self.budget && isa::info(opcode).immediates().all(encodes) && inputs.meets(opcode, self.goal) {
            (self.best, self.budget) = (Some(Replacement::new(opcode, operands)), cost - 1);
        }
    }

    /// How far `source` must move down for one of its bits to be the lowest copied bit that the goal needs in `mask`.
    fn distance(&self, source: &AvailableReg, mask: u64) -> Option<i32> {
        let copied = self.goal.needed & mask & !self.goal.bits.fixed();
        if copied == 0 {
            return None;
        }
        let position = copied.trailing_zeros();
        let wanted = self.goal.bits.run_at(position)?;
        let bit = wanted.bit_at(position);
        let holds = source.bits.runs().filter(|run| run.source == wanted.source).find_map(|run| {
            let at = match run.from {
                BitMapping::Above(distance) => bit.wrapping_sub(distance.into()) % 64,
                BitMapping::Bit(_) => run.mask.trailing_zeros(),
            };
            (run.mask >> at & 1 != 0 && run.bit_at(at) == bit).then_some(at)
        });
        Some(holds? as i32 - position as i32)
    }

    fn use_one(&mut self, source: &AvailableReg) {
        let Some(distance) = self.distance(source, u64::MAX) else { return };
        let DemandedValue { bits, needed, width } = *self.goal;
        let (x, amount) = (source.part.operand(), number(distance.unsigned_abs()));
        let maybe_set = needed & !bits.zeros;
        let unsigned_width = number(length(maybe_set));
        let sign_copies = bits.same(&bits.spread(length(needed) - 1));
        let signed_width = number(length(needed & !sign_copies) + 1);
        let mask = Operand::Imm((maybe_set as i32).into());
        match (source.width, width, distance) {
            (32, 32, 0) => {
                for opcode in [op::A2_zxtb, op::A2_zxth, op::A2_sxtb, op::A2_sxth] {
                    self.attempt(opcode, &[x]);
                }
                self.attempt(op::A2_andir, &[x, mask]);
                self.attempt(op::A2_andir, &[x, Operand::Imm(((maybe_set | !needed) as i32).into())]);
                let differing = needed & !source.bits.same(&bits);
                self.attempt(op::A2_orir, &[x, Operand::Imm((differing as i32).into())]);
                if differing.is_power_of_two() {
                    self.attempt(op::S2_clrbit_i, &[x, number(differing.ilog2())]);
                    self.attempt(op::S2_setbit_i, &[x, number(differing.ilog2())]);
                }
            }
            (32, 32, ..0) => {
                self.attempt(op::A2_aslh, &[x]);
                self.attempt(op::S2_asl_i_r, &[x, amount]);
                self.attempt(op::S4_andi_asl_ri, &[mask, x, amount]);
            }
            (32, 32, _) => {
                self.attempt(op::A2_asrh, &[x]);
                self.attempt(op::S2_lsr_i_r, &[x, amount]);
                self.attempt(op::S2_asr_i_r, &[x, amount]);
                self.attempt(op::S4_andi_lsr_ri, &[mask, x, amount]);
            }
            (32, _, _) => return self.attempt(op::A2_sxtw, &[x]),
            (_, _, ..0) => self.attempt(op::S2_asl_i_p, &[x, amount]),
            _ => {
                self.attempt(op::S2_lsr_i_p, &[x, amount]);
                self.attempt(op::S2_asr_i_p, &[x, amount]);
            }
        }
        if distance >= 0 {
            let [unsigned, signed] = if source.width == 32 {
                [op::S2_extractu, op::S4_extract]
            } else {
                [op::S2_extractup, op::S4_extractp]
            };
            self.attempt(unsigned, &[x, unsigned_width, amount]);
            self.attempt(signed, &[x, signed_width, amount]);
        }
    }

    fn pair_of_words(&mut self) {
        let word = |offset| {
            let goal = self.goal.piece(offset, 32);
            goal.constant().map(Operand::Imm).or_else(|| Some(goal.holder(self.sources)?.part.operand()))
        };
        match (word(32), word(0)) {
            (Some(high @ Operand::Imm(_)), Some(low)) => self.attempt(op::A4_combineir, &[high, low]),
            (Some(high), Some(low @ Operand::Imm(_))) => self.attempt(op::A4_combineri, &[high, low]),
            (Some(high), Some(low)) => {
                let [low_half, high_half] = HALVES.map(Operand::SubReg);
                self.best = Some(Replacement::new(generic::REG_SEQUENCE, &[low, low_half, high, high_half]));
            }
            _ => {}
        }
    }

    /// `combine` and `packhl`.
    fn join_halves(&mut self) {
        let half = |offset| {
            let goal = self.goal.piece(offset, 16);
            let found = goal.holder(self.sources).map(|source| (source, false));
            let (source, is_upper) = found.or_else(|| Some((goal.upper_holder(self.sources)?, true)))?;
            Some((source.part.operand(), is_upper))
        };
        let (Some((low, low_is_upper)), Some((high, high_is_upper))) = (half(0), half(16)) else { return };
        let opcode = match (high_is_upper, low_is_upper) {
            _ if self.goal.width == 64 => op::S2_packhl,
            (false, false) => op::A2_combine_ll,
            (false, true) => op::A2_combine_lh,
            (true, false) => op::A2_combine_hl,
            (true, true) => op::A2_combine_hh,
        };
        self.attempt(opcode, &[high, low]);
    }

    /// One source, with the lowest bits of another put in where it differs from the goal.
    fn by_insertion(&mut self) {
        let DemandedValue { bits, needed, width } = *self.goal;
        let opcode = if width == 32 { op::S2_insert } else { op::S2_insertp };
        let sources = || self.sources.iter().filter(|source| source.width == width);
        let mut candidates: SmallVec<[[Operand; 4]; 4]> = SmallVec::new();
        for base in sources() {
            let missing = needed & !base.offers(&bits);
            if missing == 0 || missing == needed {
                continue;
            }
            for field in sources() {
                let Some(offset) = self.distance(field, missing).and_then(|down| u32::try_from(-down).ok()) else {
                    continue;
                };
                if offset <= missing.trailing_zeros() {
                    let size = number(length(missing) - offset);
                    candidates.push([base.part.operand(), field.part.operand(), size, number(offset)]);
                }
            }
        }
        for operands in &candidates {
            self.attempt(opcode, operands);
        }
    }
}
