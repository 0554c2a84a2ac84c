//! `si-lower-control-flow`: turns the control flow of one lane into that of the wave, with `exec` masks.
//!
//! Needs code without phis whose vector registers are allocated: each lane sees only its own path, so they are
//! allocated on the graph that this pass replaces. Scalar registers, the masks among them, come afterwards.

use super::{Order, Position, Schedule, Step};
use crate::codegen::MirPassCx;
use crate::codegen::flow::remove_unreachable;
use crate::codegen::regalloc;
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::limits;
use crate::mir::{Block, Edge, Function, Inst, Opcode, Operand, PhysReg, Place, VReg};
use crate::targets::amdgpu::abi::Inputs;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{class, reg};
use crate::targets::amdgpu::opcodes::make;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if func.layout.len() == 1 && func.successors(func.entry()).next().is_none() {
        return;
    }
    let Ok(order) = Order::new(&func.cfg()) else {
        return cx.log.report(Diagnostic::internal(func.origin, "control flow has become irreducible"));
    };
    let condition = |step: &Step| {
        let Step::Block(block) = *step else { return None };
        func.first_terminator(block).filter(|&id| func[id].opcode == SI_IF).map(|id| func[id].operands[1])
    };
    let conditions: Vec<Option<Operand>> = order.steps.iter().map(condition).collect();
    let mut schedule = Schedule::new(&order);
    loop {
        conditions.iter().enumerate().for_each(|(position, condition)| schedule.pass(position, condition.is_some()));
        if !schedule.take_growth() {
            break;
        }
    }
    if schedule.is_too_wide {
        let what = "the number of places where lanes wait at once";
        return cx.log.report(limits::beyond(func.origin, what, super::schedule::MAX_WAITING as u64));
    }
    Linearizer::new(func, &schedule, &conditions).run();
    remove_unreachable(func);
    // The wave can reach a block after a loop without passing the one that leads there, but only with no lane.
    if order.loops.count() > 0 {
        regalloc::define_at_entry(func);
    }
}

/// How a step gets its lanes.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    /// They are in `exec` already, or do not matter because the wave ends.
    Plain,
    /// The divergent branch just before narrows `exec` to them.
    Narrowed,
    /// They are those of its anchor, which saves them here.
    Restored(VReg),
    /// Each edge adds its lanes here.
    Gathered(VReg),
}

struct Linearizer<'a> {
    func: &'a mut Function,
    schedule: &'a Schedule<'a>,
    /// Of the divergent branches.
    conditions: &'a [Option<Operand>],
    arrivals: Vec<Arrival>,
    /// For each step, the block that the wave jumps to, and the one that holds its code.
    blocks: Vec<(Block, Block)>,
    /// For each step, those that it is the anchor of.
    anchored: Vec<Vec<Position>>,
    /// The instruction that leaves the function.
    exit: Option<Inst>,
    origin: Span,
}

const EXEC: PhysReg = reg::EXEC_LO;

impl<'a> Linearizer<'a> {
    fn new(func: &'a mut Function, schedule: &'a Schedule<'a>, conditions: &'a [Option<Operand>]) -> Self {
        let order = schedule.order;
        let count = order.steps.len();
        let mut sources = vec![(0, 0); count];
        for (position, targets) in order.targets.iter().enumerate() {
            targets.iter().for_each(|&target| sources[target] = (sources[target].0 + 1, position));
        }
        let is_kernel = Inputs::of(func).contains(Inputs::KERNEL);
        let (mut arrivals, mut blocks, mut anchored) = (Vec::new(), Vec::new(), vec![Vec::new(); count]);
        for (position, &step) in order.steps.iter().enumerate() {
            let body = if let Step::Block(block) = step { block } else { func.new_block() };
            let only_ends = position + 2 == count && func.first(body).is_some_and(|id| func[id].opcode == S_ENDPGM);
            let arrival = match sources[position] {
                _ if !schedule.is_masked[position] || (is_kernel && (step == Step::End || only_ends)) => Arrival::Plain,
                (1, from) if conditions[from].is_some() && schedule.routes[from][0] == position => Arrival::Narrowed,
                _ if order.reconverges[position] => Arrival::Restored(func.new_vreg(class::SGPR_32)),
                _ => Arrival::Gathered(func.new_vreg(class::SGPR_32)),
            };
            arrivals.push(arrival);
            blocks.push((if arrival == Arrival::Plain { body } else { func.new_block() }, body));
            anchored[order.anchors[position]].push(position);
        }
        Linearizer { origin: func.origin, func, schedule, conditions, arrivals, blocks, anchored, exit: None }
    }

    fn run(&mut self) {
        self.func.layout.clear();
        for (position, &step) in self.schedule.order.steps.iter().enumerate() {
            let (landing, body) = self.blocks[position];
            if landing != body {
                self.origin = self.func.first(body).map_or(self.origin, |id| self.func[id].origin);
                self.receive(position, landing, body);
            }
            self.func.layout.push(body);
            match step {
                Step::Latch(this) => self.jump(body, self.schedule.order.loops.header(this)),
                Step::End => self.exit.take().into_iter().for_each(|exit| _ = self.func.append(body, exit)),
                Step::Block(_) | Step::Entry(_) => self.leave(position, body),
            }
        }
    }

    fn receive(&mut self, position: Position, landing: Block, body: Block) {
        self.func.layout.push(landing);
        if let Arrival::Restored(lanes) | Arrival::Gathered(lanes) = self.arrivals[position] {
            self.emit(Place::End(landing), S_MOV_B32, &[Operand::def(EXEC), Operand::read(lanes)]);
        }
        if let Some(skip) = self.schedule.skips[position] {
            self.branch(landing, S_CBRANCH_EXECZ, self.blocks[skip].0);
        }
        self.jump(landing, body);
    }

    /// Replaces the terminators of a block.
    fn leave(&mut self, position: Position, block: Block) {
        let (targets, routes) = (&self.schedule.order.targets[position], &self.schedule.routes[position]);
        self.func[block].successors.clear();
        let mut last = None;
        while let Some(id) = self.func.first_terminator(block) {
            self.origin = self.func[id].origin;
            self.func.remove(id);
            last = Some(self.func[id].clone());
        }
        if self.schedule.order.steps[targets[0]] == Step::End
            && let Some(exit) = last
        {
            if exit.opcode == S_ENDPGM && routes[0] == targets[0] {
                self.func.append(block, exit.clone());
                self.exit = Some(exit);
                return;
            }
            self.exit = self.exit.take().filter(|known| known.operands.len() >= exit.operands.len()).or(Some(exit));
        }
        if let Some(condition) = self.conditions[position] {
            return self.diverge(position, block, condition);
        }
        self.prepare_masks(position, block, if targets.len() == 1 { targets } else { &[] }, None);
        if let [target] = targets[..] {
            return self.follow(position, block, target, routes[0]);
        }
        let ways = [0, 1].map(|way| match self.arrivals[targets[way]] {
            Arrival::Gathered(_) => {
                let detour = self.func.new_block();
                self.func.layout.push(detour);
                self.follow(Position::MAX, detour, targets[way], routes[way]);
                detour
            }
            _ => self.blocks[routes[way]].0,
        });
        if ways[0] != ways[1] {
            self.branch(block, S_CBRANCH_SCC1, ways[0]);
        }
        self.jump(block, ways[1]);
    }

    /// Starts the masks of the steps that this one is the anchor of, but for those that its own edges set.
    fn prepare_masks(&mut self, position: Position, block: Block, set_by_edges: &[Position], but: Option<VReg>) {
        for step in std::mem::take(&mut self.anchored[position]) {
            let (lanes, value) = match self.arrivals[step] {
                Arrival::Restored(lanes) if Some(lanes) != but => (lanes, Operand::read(EXEC)),
                Arrival::Gathered(lanes) if !set_by_edges.contains(&step) => (lanes, Operand::Imm(0)),
                _ => continue,
            };
            self.emit(Place::End(block), S_MOV_B32, &[Operand::def(lanes), value]);
        }
    }

    /// All running lanes go to `target`, and the wave to `next`.
    fn follow(&mut self, from: Position, block: Block, target: Position, next: Position) {
        if let Arrival::Gathered(lanes) = self.arrivals[target] {
            let (result, running) = (Operand::def(lanes), Operand::read(EXEC));
            if self.schedule.order.anchors[target] == from {
                self.emit(Place::End(block), S_MOV_B32, &[result, running]);
            } else {
                self.emit(Place::End(block), S_OR_B32, &[result, Operand::read(lanes), running]);
            }
        }
        self.jump(block, self.blocks[next].0);
    }

    fn diverge(&mut self, position: Position, block: Block, condition: Operand) {
        let (targets, end) = (&self.schedule.order.targets[position], Place::End(block));
        let narrowed = targets.iter().position(|&target| self.arrivals[target] == Arrival::Narrowed);
        let restored =
            |&step: &Position| if let Arrival::Restored(lanes) = self.arrivals[step] { Some(lanes) } else { None };
        let saved = narrowed.and_then(|_| self.anchored[position].iter().find_map(restored));
        self.prepare_masks(position, block, targets, saved);
        let running = Operand::read(EXEC);
        for (&target, select) in targets.iter().zip([S_AND_B32, S_ANDN2_B32]) {
            let Arrival::Gathered(lanes) = self.arrivals[target] else { continue };
            let is_first = self.schedule.order.anchors[target] == position;
            let taken = if is_first { lanes } else { self.func.new_vreg(class::SGPR_32) };
            self.emit(end, select, &[Operand::def(taken), running, condition]);
            if !is_first {
                self.emit(end, S_OR_B32, &[Operand::def(lanes), Operand::read(lanes), Operand::read(taken)]);
            }
        }
        match (narrowed, saved) {
            (Some(way), Some(lanes)) => {
                self.emit(end, [S_AND_SAVEEXEC_B32, S_ANDN1_SAVEEXEC_B32][way], &[Operand::def(lanes), condition]);
            }
            (Some(way), None) => {
                self.emit(end, [S_AND_B32, S_ANDN2_B32][way], &[Operand::def(EXEC), running, condition])
            }
            (None, _) => {}
        }
        self.jump(block, self.blocks[self.schedule.routes[position][0]].0);
    }

    fn emit(&mut self, place: Place, opcode: Opcode, operands: &[Operand]) {
        self.func.insert(place, make(opcode, operands, self.origin));
    }

    fn branch(&mut self, from: Block, opcode: Opcode, to: Block) {
        self.emit(Place::End(from), opcode, &[Operand::Block(to)]);
        self.func[from].successors.push(Edge::to(to));
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.branch(from, S_BRANCH, to);
    }
}
