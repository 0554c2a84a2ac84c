//! `si-lower-control-flow`: turns the control flow of one lane into that of the wave, with `exec` masks.
//!
//! Needs code without phis whose vector registers are allocated: each lane sees only its own path, so they are
//! allocated on the graph that this pass replaces. Scalar registers, the masks among them, come afterwards.

use super::{BlockOrder, Node, Position, ThreadFrontiers};
use crate::codegen::MirPassCx;
use crate::codegen::branches::remove_unreachable;
use crate::codegen::regalloc;
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::limits;
use crate::mir::{Block, Edge, Function, Inst, Opcode, Operand, Place, VReg};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::{AmdgpuSubtarget, Wave};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if func.layout.len() == 1 && func.successors(func.entry()).next().is_none() {
        return;
    }
    let Ok(order) = BlockOrder::new(&func.cfg()) else {
        return cx.log.report(Diagnostic::internal(func.origin, "control flow has become irreducible"));
    };
    let condition = |node: &Node| {
        let Node::Block(block) = *node else { return None };
        func.first_terminator(block).filter(|&id| func[id].opcode == SI_IF).map(|id| func[id].operands[1])
    };
    let conditions: Vec<Option<Operand>> = order.nodes.iter().map(condition).collect();
    let mut frontiers = ThreadFrontiers::new(&order);
    loop {
        for (position, condition) in conditions.iter().enumerate() {
            frontiers.visit(position, condition.is_some());
        }
        if !frontiers.take_changed() {
            break;
        }
    }
    if frontiers.exceeds_limit {
        let what = "the number of blocks at which inactive lanes wait at once";
        return cx.log.report(limits::beyond(func.origin, what, super::frontiers::MAX_FRONTIER as u64));
    }
    ControlFlowLowering::new(func, AmdgpuSubtarget::of(cx), &frontiers, &conditions).run();
    remove_unreachable(func);
    // The wave can reach a block after a loop without passing the one that leads there, but only with no lane.
    if order.loops.count() > 0 {
        regalloc::define_at_entry(func);
    }
}

/// A register for a saved `exec`. It is not `vcc`, which serves the short-lived masks of compares better.
fn new_mask(func: &mut Function, wave: &Wave) -> VReg {
    func.new_vreg(RegFile::Scalar.class(wave.mask_dwords(), false))
}

/// Where the `exec` mask of a node comes from.
#[derive(Clone, Copy, PartialEq)]
enum ExecSource {
    /// Its lanes are in `exec` already, or do not matter because the wave ends.
    Inherited,
    /// The divergent branch just before narrows `exec` to them.
    Narrowed,
    /// They are those of its dominator, which saves them here.
    Restored(VReg),
    /// Each edge adds its lanes here.
    Accumulated(VReg),
}

struct ControlFlowLowering<'a> {
    func: &'a mut Function,
    wave: &'static Wave,
    frontiers: &'a ThreadFrontiers<'a>,
    /// For each node that ends in a divergent branch, the lane mask of its condition.
    conditions: &'a [Option<Operand>],
    exec_sources: Vec<ExecSource>,
    /// For each node, the block that the wave jumps to, and the one that holds its code.
    blocks: Vec<(Block, Block)>,
    /// For each node, those that it immediately dominates.
    dominated: Vec<Vec<Position>>,
    /// The instruction that leaves the function.
    exit: Option<Inst>,
    origin: Span,
}

impl<'a> ControlFlowLowering<'a> {
    fn new(
        func: &'a mut Function,
        subtarget: &AmdgpuSubtarget,
        frontiers: &'a ThreadFrontiers<'a>,
        conditions: &'a [Option<Operand>],
    ) -> Self {
        let order = frontiers.order;
        let count = order.nodes.len();
        // For each node, how many edges lead to it, and where the last of them comes from.
        let mut predecessors = vec![(0, 0); count];
        for (position, targets) in order.targets.iter().enumerate() {
            for &target in targets {
                predecessors[target] = (predecessors[target].0 + 1, position);
            }
        }
        let (wave, is_kernel) = (subtarget.wave, subtarget.is_kernel);
        let (mut exec_sources, mut blocks, mut dominated) = (Vec::new(), Vec::new(), vec![Vec::new(); count]);
        for (position, &node) in order.nodes.iter().enumerate() {
            let body = if let Node::Block(block) = node { block } else { func.new_block() };
            let only_ends = position + 2 == count && func.first(body).is_some_and(|id| func[id].opcode == S_ENDPGM);
            let exec_source = match predecessors[position] {
                _ if !frontiers.is_masked[position] || (is_kernel && (node == Node::Exit || only_ends)) => {
                    ExecSource::Inherited
                }
                (1, from) if conditions[from].is_some() && frontiers.wave_successors[from][0] == position => {
                    ExecSource::Narrowed
                }
                _ if order.reconverges[position] => ExecSource::Restored(new_mask(func, wave)),
                _ => ExecSource::Accumulated(new_mask(func, wave)),
            };
            exec_sources.push(exec_source);
            blocks.push((if exec_source == ExecSource::Inherited { body } else { func.new_block() }, body));
            dominated[order.idoms[position]].push(position);
        }
        ControlFlowLowering {
            origin: func.origin,
            func,
            wave,
            frontiers,
            conditions,
            exec_sources,
            blocks,
            dominated,
            exit: None,
        }
    }

    fn run(&mut self) {
        self.func.layout.clear();
        for (position, &node) in self.frontiers.order.nodes.iter().enumerate() {
            let (exec_setup, body) = self.blocks[position];
            if exec_setup != body {
                self.origin = self.func.first(body).map_or(self.origin, |id| self.func[id].origin);
                self.emit_exec_setup(position, exec_setup, body);
            }
            self.func.layout.push(body);
            match node {
                Node::Latch(this) => self.jump(body, self.frontiers.order.loops.header(this)),
                Node::Exit => {
                    if let Some(exit) = self.exit.take() {
                        self.func.append(body, exit);
                    }
                }
                Node::Block(_) | Node::Preheader(_) => self.lower_terminators(position, body),
            }
        }
    }

    fn emit_exec_setup(&mut self, position: Position, exec_setup: Block, body: Block) {
        self.func.layout.push(exec_setup);
        if let ExecSource::Restored(lanes) | ExecSource::Accumulated(lanes) = self.exec_sources[position] {
            self.emit(Place::End(exec_setup), self.wave.mov, &[Operand::def(self.wave.exec), Operand::read(lanes)]);
        }
        if let Some(target) = self.frontiers.execz_targets[position] {
            self.branch(exec_setup, S_CBRANCH_EXECZ, self.blocks[target].0);
        }
        self.jump(exec_setup, body);
    }

    /// Replaces the terminators of a block.
    fn lower_terminators(&mut self, position: Position, block: Block) {
        let (targets, wave_successors) =
            (&self.frontiers.order.targets[position], &self.frontiers.wave_successors[position]);
        self.func[block].successors.clear();
        let mut last = None;
        while let Some(id) = self.func.first_terminator(block) {
            self.origin = self.func[id].origin;
            self.func.remove(id);
            last = Some(self.func[id].clone());
        }
        if self.frontiers.order.nodes[targets[0]] == Node::Exit
            && let Some(exit) = last
        {
            if exit.opcode == S_ENDPGM && wave_successors[0] == targets[0] {
                self.func.append(block, exit.clone());
                self.exit = Some(exit);
                return;
            }
            // A return that stands for `unreachable` reads no results, so the one that reads most is kept.
            if self.exit.as_ref().is_none_or(|known| known.operands.len() < exit.operands.len()) {
                self.exit = Some(exit);
            }
        }
        if let Some(condition) = self.conditions[position] {
            return self.lower_divergent_branch(position, block, condition);
        }
        self.initialize_masks(position, block, if targets.len() == 1 { targets } else { &[] }, None);
        if let [target] = targets[..] {
            return self.lower_edge(position, block, target, wave_successors[0]);
        }
        let destinations = [0, 1].map(|successor| match self.exec_sources[targets[successor]] {
            ExecSource::Accumulated(_) => {
                let edge_block = self.func.new_block();
                self.func.layout.push(edge_block);
                self.lower_edge(Position::MAX, edge_block, targets[successor], wave_successors[successor]);
                edge_block
            }
            _ => self.blocks[wave_successors[successor]].0,
        });
        if destinations[0] != destinations[1] {
            self.branch(block, S_CBRANCH_SCC1, destinations[0]);
        }
        self.jump(block, destinations[1]);
    }

    /// Starts the masks of the nodes that this one immediately dominates, but for those that its own edges set.
    fn initialize_masks(&mut self, position: Position, block: Block, set_by_edges: &[Position], except: Option<VReg>) {
        for node in std::mem::take(&mut self.dominated[position]) {
            let (lanes, value) = match self.exec_sources[node] {
                ExecSource::Restored(lanes) if Some(lanes) != except => (lanes, Operand::read(self.wave.exec)),
                ExecSource::Accumulated(lanes) if !set_by_edges.contains(&node) => (lanes, Operand::Imm(0)),
                _ => continue,
            };
            self.emit(Place::End(block), self.wave.mov, &[Operand::def(lanes), value]);
        }
    }

    /// All active lanes go to `target`, and the wave to `next`.
    fn lower_edge(&mut self, from: Position, block: Block, target: Position, next: Position) {
        if let ExecSource::Accumulated(lanes) = self.exec_sources[target] {
            let (result, exec) = (Operand::def(lanes), Operand::read(self.wave.exec));
            if self.frontiers.order.idoms[target] == from {
                self.emit(Place::End(block), self.wave.mov, &[result, exec]);
            } else {
                self.emit(Place::End(block), self.wave.or, &[result, Operand::read(lanes), exec]);
            }
        }
        self.jump(block, self.blocks[next].0);
    }

    fn lower_divergent_branch(&mut self, position: Position, block: Block, condition: Operand) {
        let (targets, end) = (&self.frontiers.order.targets[position], Place::End(block));
        let narrowed = targets.iter().position(|&target| self.exec_sources[target] == ExecSource::Narrowed);
        let restored = |&node: &Position| {
            if let ExecSource::Restored(lanes) = self.exec_sources[node] { Some(lanes) } else { None }
        };
        // One instruction can narrow `exec` and save it for a node that restores it.
        let saved = if narrowed.is_some() { self.dominated[position].iter().find_map(restored) } else { None };
        self.initialize_masks(position, block, targets, saved);
        let exec = Operand::read(self.wave.exec);
        for (&target, opcode) in targets.iter().zip([self.wave.and, self.wave.and_not]) {
            let ExecSource::Accumulated(lanes) = self.exec_sources[target] else { continue };
            let is_first = self.frontiers.order.idoms[target] == position;
            let taken = if is_first { lanes } else { new_mask(self.func, self.wave) };
            self.emit(end, opcode, &[Operand::def(taken), exec, condition]);
            if !is_first {
                self.emit(end, self.wave.or, &[Operand::def(lanes), Operand::read(lanes), Operand::read(taken)]);
            }
        }
        match (narrowed, saved) {
            (Some(successor), Some(lanes)) => {
                self.emit(
                    end,
                    [self.wave.and_saveexec, self.wave.and_not_saveexec][successor],
                    &[Operand::def(lanes), condition],
                );
            }
            (Some(successor), None) => self.emit(
                end,
                [self.wave.and, self.wave.and_not][successor],
                &[Operand::def(self.wave.exec), exec, condition],
            ),
            (None, _) => {}
        }
        self.jump(block, self.blocks[self.frontiers.wave_successors[position][0]].0);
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
