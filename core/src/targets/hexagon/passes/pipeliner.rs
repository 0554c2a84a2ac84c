//! Software pipelining of hardware loops that have one block. Needs SSA form.
//!
//! The body is cut into a head and a tail, and the loop is rotated so that each trip runs the tail of one iteration and
//! then the head of the next. The two halves hardly depend on each other, so the packetizer overlaps them. The first
//! head runs before the loop, and the last tail after it. Nothing runs that the program would not have run.

use rustc_hash::FxHashMap;

use crate::codegen::branches::retarget;
use crate::targets::hexagon::instructions::instr_of;
use crate::targets::hexagon::isa::{self, Attrs, Core, class, op};

use crate::codegen::MirPassCx;
use crate::codegen::lanes::class_of;
use crate::codegen::schedule::{DependenceKind, Region};
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, DefUse, Edge, Function, InstId, Operand, Place, VReg, op as generic};
use crate::targets::hexagon::HexagonSubtarget;

/// The body is copied once, and a longer one has enough to overlap within itself.
const MAX_BODY_LENGTH: usize = 40;
const MEMORY_SLOTS: u8 = 0b11;
const MIN_TRIPS: i64 = 8;
/// Each value that the head hands to the tail holds a register for a whole trip.
const MAX_CARRIED: usize = 8;

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let ends_own_loop = |&block: &Block| {
        func.first_terminator(block)
            .is_some_and(|end| func[end].opcode == op::ENDLOOP0 && func[end].target() == Some(block))
    };
    let bodies: Vec<Block> = func.layout.iter().copied().filter(ends_own_loop).collect();
    if bodies.is_empty() || func.attributes.optimize_size {
        return;
    }
    let (cfg, def_use, mut region) = (func.cfg(), DefUse::new(func), Region::default());
    for body in bodies {
        let before = cfg.predecessors(body).iter().find(|&&block| block != body);
        let sets_up =
            |&id: &InstId| matches!(func[id].opcode, op::J2_loop0i | op::J2_loop0r) && func[id].target() == Some(body);
        let Some(setup) = before.and_then(|&block| func.insts_backward(block).find(sets_up)) else { continue };
        let origin = func.last(body).map_or(func.origin, |end| func[end].origin);
        match plan(func, cx, &def_use, &mut region, body, setup) {
            Ok(plan) => {
                let message = || {
                    format!(
                        "iterations overlap: a trip takes about {} instead of {}",
                        counted(plan.packets, "packet"),
                        plan.packets_before
                    )
                };
                cx.log.remark(|| Remark::done(origin, message()));
                rotate(func, body, setup, &plan);
            }
            Err(why) => cx.log.remark(|| Remark::missed(origin, format!("this loop is not pipelined: {why}"))),
        }
    }
}

struct Plan {
    head: Vec<InstId>,
    tail: Vec<InstId>,
    packets: u32,
    packets_before: u32,
}

fn plan(
    func: &Function,
    cx: &MirPassCx<'_>,
    def_use: &DefUse,
    region: &mut Region,
    body: Block,
    setup: InstId,
) -> Result<Plan, &'static str> {
    let trips = func[setup].operands[1];
    let mask = trips.virt().and_then(|trips| def_use.def(trips)).filter(|&def| func[def].opcode == op::A2_andir);
    if mask.map_or(trips, |def| func[def].operands[2]).imm().is_some_and(|most| (0..MIN_TRIPS).contains(&most)) {
        return Err("it makes too few trips");
    }
    let first = func.insts(body).find(|&id| !func[id].is_phi()).ok_or("it is empty")?;
    if region.fill(func, cx.subtarget, first).is_some() || region.first_closer > MAX_BODY_LENGTH {
        return Err("its body is long, or has an instruction with side effects");
    }
    let model = Model::new(func, cx, region, body);
    let packets_before = model.packets(&vec![false; region.first_closer]).unwrap_or(0);
    let tallest = model.heights.iter().copied().max().unwrap_or(0);
    let cuts = (1..=tallest).rev().map(|least| model.head_above(least));
    let best = cuts.filter_map(|is_head| Some((model.packets(&is_head)?, is_head))).min_by_key(|(packets, _)| *packets);
    let (packets, is_head) = best
        .filter(|(packets, _)| 5 * packets <= 4 * packets_before)
        .ok_or("its slots, or the chain from one iteration to the next, would leave a trip about as long")?;
    let half = |wanted| region.insts.iter().zip(&is_head).filter(|(_, is)| **is == wanted).map(|(&id, _)| id).collect();
    Ok(Plan { head: half(true), tail: half(false), packets, packets_before })
}

/// Estimates the packets of a trip, for any cut.
struct Model<'a> {
    func: &'a Function,
    core: Core,
    insts: &'a [InstId],
    /// From, to, the packets between them, and whether a value flows. Within one iteration.
    within: Vec<(usize, usize, u32, bool)>,
    /// From an instruction of one iteration to one of the next, and whether a value flows.
    across: Vec<(usize, usize, bool)>,
    heights: Vec<u32>,
}

impl<'a> Model<'a> {
    fn new(func: &'a Function, cx: &MirPassCx<'_>, region: &'a Region, body: Block) -> Model<'a> {
        let insts = &region.insts[..region.first_closer];
        let (mut within, mut across, mut heights) = (Vec::new(), Vec::new(), vec![0; insts.len()]);
        for (to, &id) in insts.iter().enumerate().rev() {
            for dependence in region.dependences(to) {
                let (delay, flows) = match dependence.kind {
                    DependenceKind::Data { written, read } => (
                        cx.subtarget.issue_delay(&func[insts[dependence.on]], written.into(), &func[id], read.into()),
                        true,
                    ),
                    kind => (
                        u32::from(!super::packetize::may_share_packet(&func[insts[dependence.on]], &func[id], kind)),
                        false,
                    ),
                };
                heights[dependence.on] = heights[dependence.on].max(heights[to] + delay);
                within.push((dependence.on, to, delay, flows));
            }
        }
        within.reverse();
        for phi in func.phis(body) {
            let next = func[phi]
                .incoming()
                .find(|(_, from)| *from == body)
                .and_then(|(value, _)| value.as_reg().map(|next| next.reg));
            let Some(from) = insts.iter().position(|&id| func[id].defs().any(|def| Some(def.reg) == next)) else {
                continue;
            };
            let readers = (0..insts.len())
                .filter(|&to| func[insts[to]].reads().any(|read| read.reg.virt() == func[phi].result()));
            across.extend(readers.map(|to| (from, to, true)));
        }
        for from in (0..insts.len()).filter(|&from| isa::info(func[insts[from]].opcode).has(Attrs::STORES)) {
            let may_read = |&to: &usize| {
                let pair = func.access(insts[from]).zip(func.access(insts[to]));
                isa::info(func[insts[to]].opcode).has(Attrs::LOADS)
                    && pair.is_none_or(|(store, load)| store.may_alias(load))
            };
            across.extend((0..insts.len()).filter(may_read).map(|to| (from, to, false)));
        }
        Model { func, core: HexagonSubtarget::of(cx).core, insts, within, across, heights }
    }

    /// The instructions of at least this height, and the steps of the counters that they read.
    fn head_above(&self, least: u32) -> Vec<bool> {
        let mut is_head: Vec<bool> = self.heights.iter().map(|&height| height >= least).collect();
        for &(from, to, flows) in &self.across {
            is_head[from] |= flows && is_head[to] && self.within.iter().all(|edge| edge.1 != from);
        }
        is_head
    }

    /// None if the cut needs too many registers.
    fn packets(&self, is_head: &[bool]) -> Option<u32> {
        let mut starts = vec![0u32; self.insts.len()];
        let mut is_carried = vec![false; self.insts.len()];
        let settle = |starts: &mut [u32], half: bool| {
            for &(from, to, delay, _) in
                self.within.iter().filter(|edge| is_head[edge.0] == half && is_head[edge.1] == half)
            {
                starts[to] = starts[to].max(starts[from] + delay);
            }
        };
        settle(&mut starts, false);
        // A value for the next tail goes in the register that this tail reads.
        for &(from, to, ..) in self.within.iter().filter(|edge| edge.3 && is_head[edge.0] && !is_head[edge.1]) {
            is_carried[from] = true;
            starts[from] = starts[from].max(starts[to]);
        }
        for &(from, to, _) in self.across.iter().filter(|edge| !is_head[edge.0] && is_head[edge.1]) {
            starts[to] = starts[to].max(starts[from] + 1);
        }
        settle(&mut starts, true);

        // A phi that the head advances and the tail reads is needed in two generations, which takes a copy.
        let copies = self.across.iter().filter(|edge| edge.2 && is_head[edge.0] && !is_head[edge.1]).count();
        let infos =
            || self.insts.iter().map(|&id| &self.func[id]).filter(|inst| inst.opcode.0 >= generic::GENERIC_COUNT);
        let words: usize = infos().map(|inst| 1 + usize::from(instr_of(inst).extended)).sum();
        let accesses = infos().filter(|inst| isa::info(inst.opcode).has(Attrs::LOADS | Attrs::STORES)).count();
        let others = infos().filter(|inst| isa::info(inst.opcode).slots(self.core) & MEMORY_SLOTS == 0).count();
        let by_slots = (words + copies).div_ceil(4).max(accesses.div_ceil(2)).max(others.div_ceil(2)) as u32;
        let fits = is_carried.iter().filter(|&&is| is).count() <= MAX_CARRIED;
        fits.then(|| by_slots.max(starts.into_iter().max().map_or(0, |last| last + 1)))
    }
}

/// What each register of the body is called in one copy of it.
type Names = FxHashMap<VReg, Operand>;

fn renamed(operand: Operand, names: &Names) -> Operand {
    let (Operand::Reg(mut old), Some(Operand::Reg(new))) = (operand, operand.virt().and_then(|reg| names.get(&reg)))
    else {
        return operand;
    };
    (old.reg, old.sub) = (new.reg, old.sub.max(new.sub));
    Operand::Reg(old)
}

/// Copies instructions, with new registers for their results.
fn copy(func: &mut Function, insts: &[InstId], place: Place, names: &mut Names) {
    for &id in insts {
        let mut inst = func[id].clone();
        for reg in inst.defs().filter_map(|def| def.reg.virt()) {
            names.insert(reg, Operand::read(func.new_vreg(class_of(func, reg))));
        }
        for operand in inst.operands.iter_mut() {
            *operand = renamed(*operand, names);
        }
        func.insert(place, inst);
    }
}

/// The block after the loop keeps the old registers, so nothing that follows needs to change.
fn rotate(func: &mut Function, body: Block, setup: InstId, Plan { head, tail, .. }: &Plan) {
    let (Some(before), Some(jump)) = (func.block_of(setup), func.last(body)) else { return };
    let Some(exit) = func[jump].target() else { return };
    let (after, origin) = (func.new_block(), func[jump].origin);
    func.layout.push(after);
    let phis: Vec<InstId> = func.phis(body).collect();
    let inputs_from = |func: &Function, from: Block, names: &Names| -> Names {
        let input = |phi: InstId| {
            func[phi].incoming().find(|(_, block)| *block == from).map(|(value, _)| renamed(value, names))
        };
        phis.iter().filter_map(|&phi| func[phi].result().zip(input(phi))).collect()
    };
    let handed: Vec<VReg> =
        phis.iter().chain(head).flat_map(|&id| func[id].defs()).filter_map(|def| def.reg.virt()).collect();

    let mut first = inputs_from(func, before, &Names::default());
    copy(func, head, func.exit_of(before), &mut first);
    let mut this: Names = handed.iter().map(|&reg| (reg, Operand::read(func.new_vreg(class_of(func, reg))))).collect();
    copy(func, tail, func.exit_of(body), &mut this);
    let mut next = inputs_from(func, body, &this);
    copy(func, head, func.exit_of(body), &mut next);
    for &id in phis.iter().chain(head) {
        func.remove(id);
    }

    let may_skip = shorten(func, before, setup, after);
    for reg in handed {
        let [first, this, next] = [&first, &this, &next].map(|names| renamed(Operand::read(reg), names));
        let incoming = [next, Operand::Block(body), first, Operand::Block(before)];
        let own = this.virt().map_or(this, Operand::def);
        let top = func.first(body).map_or(Place::End(body), Place::Before);
        func.emit(top, generic::PHI, &[&[own], &incoming[..]].concat(), origin);
        let incoming = &incoming[..if may_skip { 4 } else { 2 }];
        func.emit(Place::End(after), generic::PHI, &[&[Operand::def(reg)], incoming].concat(), origin);
    }
    for &id in tail {
        func.move_to(id, Place::End(after));
    }
    func.emit(Place::End(after), op::J2_jump, &[Operand::Block(exit)], origin);
    func[after].successors.push(Edge::to(exit));
    retarget(func, body, exit, after);
    for phi in func.phis(exit).collect::<Vec<_>>() {
        let from_body = func[phi].operands.iter_mut().filter(|operand| **operand == Operand::Block(body));
        for operand in from_body {
            *operand = Operand::Block(after);
        }
    }
}

/// Takes one trip off the loop. Returns whether that may leave none, in which case control goes to `after`.
fn shorten(func: &mut Function, before: Block, setup: InstId, after: Block) -> bool {
    let (trips, origin) = (func[setup].operands[1], func[setup].origin);
    if let Operand::Imm(trips) = trips {
        func[setup].operands[1] = Operand::Imm(trips - 1);
        return false;
    }
    let (fewer, is_single) = (func.new_vreg(class::IntRegs), func.new_vreg(class::PredRegs));
    func.emit(Place::Before(setup), op::A2_addi, &[Operand::def(fewer), trips, Operand::Imm(-1)], origin);
    func.emit(Place::Before(setup), op::C2_cmpeqi, &[Operand::def(is_single), trips, Operand::Imm(1)], origin);
    func[setup].operands[1] = Operand::read(fewer);
    func.emit(func.exit_of(before), op::J2_jumpt, &[Operand::read(is_single), Operand::Block(after)], origin);
    for edge in func[before].successors.iter_mut() {
        *edge = Edge::with_probability(edge.to, Some(0.9));
    }
    func[before].successors.push(Edge::with_probability(after, Some(0.1)));
    true
}
