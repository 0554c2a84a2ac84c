//! `hexagon-loop-resched`: moves a shuffle of bits from the end of one iteration of a loop to the start of the next.
//! Needs SSA form, and keeps the control-flow graph.
//!
//! `p = phi(e, f(x))` becomes `p = f(phi(e', x))`, where `f(e')` is `e`. On its own that gains nothing, so it is done
//! only where `hexagon-bit-simplify` can then merge `f` into every reader of `p`.

use smallvec::SmallVec;

use super::bits::{
    AvailableReg, AvailableRegs, Bits, DemandedValue, HALVES, Inputs, RegRef, Replacement, formula, formula_of,
    low_mask, search, stored_bits, trace_operands, width_of,
};
use super::wording::{operation, part_name, show};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{
    Block, DefUse, Function, Inst, InstId, OpFlags, Operand, Operands, Place, Readers, VReg, clear_kill_flags,
    op as generic,
};
use crate::targets::hexagon::forms::upper_half_store;
use crate::targets::hexagon::isa::class;

/// The most instructions in a shuffle.
const MAX_CHAIN: usize = 4;
/// The most readers of a phi that are examined.
const MAX_READERS: usize = 8;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let is_loop = |block: &Block| func.successors(*block).any(|to| to == *block) && func[*block].address.is_none();
    let loops: Vec<Block> = func.layout.iter().copied().filter(is_loop).collect();
    let may_shuffle = |id: InstId| is_shuffle(func, &func[id]) && !func[id].is_copy();
    if !loops.iter().any(|&block| func.insts(block).any(may_shuffle)) {
        return;
    }
    let defs = DefUse::new(func);
    let phis = loops.iter().flat_map(|&block| func.phis(block).map(move |phi| (block, phi)));
    let candidates: Vec<CarriedShuffle> =
        phis.filter_map(|(block, phi)| CarriedShuffle::find(func, &defs, block, phi)).collect();
    if candidates.is_empty() {
        return;
    }
    let readers = Readers::new(func);
    let mut positions = vec![0; func.inst_capacity()];
    for (id, position) in func.all_insts().zip(0..) {
        positions[id.as_u32() as usize] = position;
    }
    let planner = Planner { func, defs: &defs, readers: &readers, positions: &positions };
    let plans: Vec<_> = candidates.iter().map(|carried| planner.plan(carried)).collect();
    for (carried, plan) in candidates.iter().zip(plans) {
        match plan {
            Ok(plan) => {
                let moved = plan.apply(func, carried);
                cx.log.remark(|| carried.remark_moved(func, moved));
            }
            Err(blocker) => cx.log.remark(|| carried.remark_kept(func, blocker)),
        }
    }
    if cx.is_pasted() {
        clear_kill_flags(func);
    }
}

/// Whether an instruction only moves, clears or sets bits of one register.
fn is_shuffle(func: &Function, inst: &Inst) -> bool {
    let Some(input) = only_input(inst).and_then(|part| Some(Bits::of(part.reg, part.width(func)?))) else {
        return false;
    };
    let is_pure = !func.isa.flags(inst.opcode).intersects(OpFlags::MAY_LOAD | OpFlags::SIDE_EFFECTS);
    is_pure && apply(func, inst, &input).is_some_and(|result| result.is_described())
}

fn only_input(inst: &Inst) -> Option<RegRef> {
    let mut inputs = inst.operands.iter().skip(1).filter(|operand| operand.imm().is_none());
    let (Some(input), None) = (inputs.next(), inputs.next()) else { return None };
    RegRef::read_by(input)
}

/// The result of an instruction if its only register input is `input`.
fn apply(func: &Function, inst: &Inst, input: &Bits) -> Option<Bits> {
    let (reg, formula) = formula_of(func, inst)?;
    Some(formula.evaluate(&UnaryInputs { operands: &inst.operands, input }).low(width_of(func, reg)?))
}

/// Operands among which every register stands for the same bits.
struct UnaryInputs<'a> {
    operands: &'a [Operand],
    input: &'a Bits,
}

impl Inputs for UnaryInputs<'_> {
    fn operand(&self, position: usize) -> Bits {
        self.operands[position].imm().map_or(*self.input, |value| Bits::constant(value as u64))
    }
}

/// A value, followed back through the shuffles that make it.
struct Chain {
    /// The last instruction first.
    insts: SmallVec<[InstId; MAX_CHAIN]>,
    start: VReg,
    /// In terms of `start`.
    bits: Bits,
}

impl Chain {
    /// Follows only instructions that `accept` takes.
    fn of(func: &Function, defs: &DefUse, value: RegRef, accept: impl Fn(InstId) -> bool) -> Option<Chain> {
        let (mut insts, mut start) = (SmallVec::<[InstId; MAX_CHAIN]>::new(), value.reg);
        while let Some(def) =
            defs.def(start).filter(|&def| insts.len() < MAX_CHAIN && accept(def) && is_shuffle(func, &func[def]))
        {
            insts.push(def);
            start = only_input(&func[def])?.reg;
        }
        let first = defs.def(start).map(|def| &func[def]).filter(|def| def.reads().next().is_none());
        let constant = first.and_then(|def| apply(func, def, &Bits::unknown())).filter(|bits| bits.value().is_some());
        let mut bits = constant.unwrap_or(Bits::of(start, width_of(func, start)?));
        for &id in insts.iter().rev() {
            bits = apply(func, &func[id], &only_input(&func[id])?.cut(&bits))?;
        }
        Some(Chain { insts, start, bits: value.cut(&bits) })
    }
}

/// A register and its halves as sources, where nothing is known of it.
fn sources_of(func: &Function, reg: VReg) -> AvailableRegs {
    let Some(width) = width_of(func, reg) else { return AvailableRegs::new() };
    let halves = if width == 64 { &HALVES[..] } else { &[] };
    let halves = halves.iter().map(|&sub| (RegRef { reg, sub }, 32));
    let source = |(part, own_width): (RegRef, u32)| AvailableReg {
        part,
        width: own_width,
        bits: part.cut(&Bits::of(reg, width)),
        usable: u64::MAX,
    };
    halves.chain([(RegRef::whole(reg), width)]).map(source).collect()
}

/// A phi of a loop that gets a shuffled value from the iteration before.
struct CarriedShuffle {
    block: Block,
    phi: InstId,
    reg: VReg,
    /// The value on the way in, and the block that it comes from.
    entry: (RegRef, Block),
    chain: Chain,
    /// The chain as one instruction, with `input` as its only register.
    shuffle: Replacement,
    input: AvailableReg,
}

impl CarriedShuffle {
    fn find(func: &Function, defs: &DefUse, block: Block, phi: InstId) -> Option<CarriedShuffle> {
        if func[phi].incoming().count() != 2 {
            return None;
        }
        let reg = func[phi].result()?;
        let width = match func[reg].class? {
            class::IntRegs => 32,
            class::DoubleRegs => 64,
            _ => return None,
        };
        let incoming = |is_back: bool| {
            let (value, from) = func[phi].incoming().find(|&(_, from)| (from == block) == is_back)?;
            Some((RegRef::read_by(&value).filter(|part| part.width(func) == Some(width))?, from))
        };
        let chain = Chain::of(func, defs, incoming(true)?.0, |id| func.block_of(id) == Some(block))?;
        // A value that is shuffled on every iteration anew has no merged form.
        let start = defs.def(chain.start).filter(|&def| !func[def].is_phi())?;
        let goal = DemandedValue { bits: chain.bits, needed: low_mask(width), width };
        let mut sources = sources_of(func, chain.start);
        sources.retain(|source| source.width == width);
        if func.block_of(start) != Some(block) || goal.holder(&sources).is_some() {
            return None;
        }
        let shuffle = search(&goal, &sources, i32::MAX)?;
        let mut reads = shuffle.operands.iter().filter_map(RegRef::read_by);
        let part = reads.next().filter(|&first| reads.all(|other| other == first))?;
        let input = *sources.iter().find(|source| source.part == part)?;
        Some(CarriedShuffle { block, phi, reg, entry: incoming(false)?, chain, shuffle, input })
    }

    /// What the shuffle makes of `input`.
    fn shuffled(&self, input: &Bits) -> Option<Bits> {
        let operands: Operands = [Operand::def(self.reg)].iter().chain(&self.shuffle.operands).copied().collect();
        Some(formula(self.shuffle.opcode)?.evaluate(&UnaryInputs { operands: &operands, input }).low(self.input.width))
    }

    fn last_shuffle<'f>(&self, func: &'f Function) -> &'f Inst {
        let mut insts = self.chain.insts.iter().map(|&id| &func[id]);
        insts.find(|inst| !inst.is_copy()).unwrap_or(&func[self.phi])
    }

    fn remark_moved(&self, func: &Function, moved: InstId) -> Remark {
        let (name, new) = (operation(self.last_shuffle(func).opcode), show(func, &func[moved]));
        let message = format!("`{name}` moved to the next iteration as `{new}`, where it can merge with what reads it");
        let carries = format!("this now carries {}", part_name(func, self.input.part));
        Remark::done(func[moved].origin, message).label(func[self.phi].origin, carries).routine()
    }

    fn remark_kept(&self, func: &Function, blocker: Blocker) -> Remark {
        let shuffle = self.last_shuffle(func);
        let (reason, cause, label) = match blocker {
            Blocker::AlsoRead(id) => ("its result is also needed in this iteration", id, "it is read here"),
            Blocker::NoMerge(id) => {
                ("it would not merge with what reads it", id, "this would stay a second instruction")
            }
            Blocker::FirstValue => {
                ("no input would give the value that the loop starts with", self.phi, "it starts here")
            }
            Blocker::NeedsCopy(id) => {
                ("a copy would take its place", id, "the old value is read here, after the new one is made")
            }
        };
        let message = format!("`{}` not moved to the next iteration: {reason}", operation(shuffle.opcode));
        Remark::missed(shuffle.origin, message).label(func[cause].origin, label).routine()
    }
}

/// Why a shuffle stays where it is.
#[derive(Clone, Copy)]
enum Blocker {
    AlsoRead(InstId),
    NoMerge(InstId),
    FirstValue,
    NeedsCopy(InstId),
}

struct Plan {
    /// Makes the value that the new phi starts with.
    first_value: Replacement,
    /// Readers that move to the top of the loop, so that the old value is dead before the new one is made.
    hoisted: SmallVec<[InstId; 2]>,
}

struct Planner<'a> {
    func: &'a Function,
    defs: &'a DefUse,
    readers: &'a Readers,
    /// The order of the instructions.
    positions: &'a [u32],
}

impl Planner<'_> {
    fn plan(&self, carried: &CarriedShuffle) -> Result<Plan, Blocker> {
        let func = self.func;
        for (nth, &id) in carried.chain.insts.iter().enumerate() {
            let next = nth.checked_sub(1).map_or(carried.phi, |later| carried.chain.insts[later]);
            let readers = func[id].result().map_or(&[][..], |reg| self.readers.of(reg));
            if let Some(&other) = readers.iter().find(|&&reader| reader != next) {
                return Err(Blocker::AlsoRead(other));
            }
        }
        let (mut needed, mut hoisted) = (0, SmallVec::new());
        let position = |id: InstId| self.positions[id.as_u32() as usize];
        let new_value = self.defs.def(carried.chain.start).map_or(0, position);
        for (nth, &reader) in self.readers.of(carried.reg).iter().enumerate() {
            match self.merged_demand(carried, reader) {
                Some(bits) if nth < MAX_READERS => needed |= bits,
                _ => return Err(Blocker::NoMerge(reader)),
            }
            let is_inside = func.block_of(reader) == Some(carried.block);
            if is_inside && position(reader) < new_value {
                continue;
            }
            if is_inside && func[reader].result().is_some() {
                hoisted.push(reader);
            } else {
                return Err(Blocker::NeedsCopy(reader));
            }
        }
        Ok(Plan { first_value: self.first_value(carried, needed).ok_or(Blocker::FirstValue)?, hoisted })
    }

    /// If the reader of a phi can do the shuffle as well at no cost, the bits of the phi that it needs.
    fn merged_demand(&self, carried: &CarriedShuffle, reader: InstId) -> Option<u64> {
        let (func, inst) = (self.func, &self.func[reader]);
        let mut reads = inst.operands.iter().enumerate().filter(|(_, operand)| operand.virt() == Some(carried.reg));
        let (Some((position, operand)), None) = (reads.next(), reads.next()) else { return None };
        let part = RegRef::read_by(operand)?;
        let (bits, sources) = (part.cut(&carried.chain.bits), sources_of(func, carried.chain.start));
        if let Some((_, needed)) = stored_bits(inst).filter(|&(stored, _)| stored == position) {
            let goal = DemandedValue { bits, needed, width: 32 };
            let from_upper = if upper_half_store(inst.opcode).is_some() { goal.upper_holder(&sources) } else { None };
            return goal.holder(&sources).or(from_upper).map(|_| part.place(needed));
        }
        if inst.is_copy() || !is_shuffle(func, inst) {
            return None;
        }
        let result = inst.result()?;
        let width = width_of(func, result)?;
        let goal = DemandedValue {
            bits: apply(func, inst, &bits)?,
            needed: self.stored_part(result) & low_mask(width),
            width,
        };
        if goal.holder(&sources).is_none() {
            search(&goal, &sources, i32::MAX)?;
        }
        let (mut needed, unknown) = (0, Bits::unknown());
        let inputs = UnaryInputs { operands: &inst.operands, input: &unknown };
        trace_operands(func, inst, goal.needed, &inputs, &mut |at, mask| {
            needed |= if at == position { mask } else { 0 }
        });
        Some(part.place(needed) & low_mask(carried.input.width))
    }

    /// The bits of a register that are stored, if a store is all that reads it; otherwise all of them.
    fn stored_part(&self, reg: VReg) -> u64 {
        let &[reader] = self.readers.of(reg) else { return u64::MAX };
        let stored = stored_bits(&self.func[reader]);
        let is_value = |&(position, _): &(usize, u64)| self.func[reader].operands[position].whole_virt() == Some(reg);
        stored.filter(is_value).map_or(u64::MAX, |(_, mask)| mask)
    }

    /// Makes an input from which the shuffle gives the `needed` bits of the value that the loop starts with.
    fn first_value(&self, carried: &CarriedShuffle, needed: u64) -> Option<Replacement> {
        let (func, width) = (self.func, carried.input.width);
        let (entry, from) = carried.entry;
        let is_at_end = |id: InstId| func.effects(id).contains(OpFlags::TERMINATOR);
        if func.successors(from).any(|to| func[to].address.is_some()) || self.defs.def(entry.reg).is_none_or(is_at_end)
        {
            return None;
        }
        let chain = Chain::of(func, self.defs, entry, |_| true)?;
        let probe = carried.shuffled(&Bits::of(carried.reg, width))?;
        let run = probe.runs().find(|run| run.bit_at(0) != run.bit_at(1)).or(probe.runs().next())?;
        let distance = run.bit_at(run.mask.trailing_zeros()) as i32 - run.mask.trailing_zeros() as i32;
        let input = chain.bits.shifted(distance).low(width);
        if needed & !carried.shuffled(&input)?.same(&chain.bits) != 0 {
            return None;
        }
        let (goal, sources) =
            (DemandedValue { bits: input, needed: low_mask(width), width }, sources_of(func, chain.start));
        let copy = goal.holder(&sources).map(|holder| Replacement::new(generic::COPY, &[holder.part.operand()]));
        copy.or_else(|| {
            search(&goal, &sources, i32::MAX).filter(|replacement| replacement.makes_pair() == (width == 64))
        })
    }
}

impl Plan {
    /// Returns the shuffle in its new place.
    fn apply(self, func: &mut Function, carried: &CarriedShuffle) -> InstId {
        let class = if carried.input.width == 64 { class::DoubleRegs } else { class::IntRegs };
        let (first, unshuffled, (_, from)) = (func.new_vreg(class), func.new_vreg(class), carried.entry);
        let origin = carried.last_shuffle(func).origin;
        let operands: Operands = [Operand::def(first)].iter().chain(&self.first_value.operands).copied().collect();
        func.emit(func.exit_of(from), self.first_value.opcode, &operands, origin);

        func[carried.phi].operands = Operands::from_slice(&[
            Operand::def(unshuffled),
            Operand::read(first),
            Operand::Block(from),
            carried.input.part.operand(),
            Operand::Block(carried.block),
        ]);
        let renamed =
            carried.shuffle.operands.iter().map(|&it| if it.virt().is_some() { Operand::read(unshuffled) } else { it });
        let operands: Operands = [Operand::def(carried.reg)].into_iter().chain(renamed).collect();
        let moved = func.emit(func.start_of(carried.block), carried.shuffle.opcode, &operands, origin);
        for &reader in &self.hoisted {
            func.move_to(reader, Place::After(moved));
        }
        moved
    }
}
