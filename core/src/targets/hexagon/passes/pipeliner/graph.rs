//! What each operation of a loop must wait for, in its own iteration and in earlier ones.

use cranelift_entity::EntityRef;

use super::MAX_STAGES;
use super::body::{Body, copy_of};
use super::counters::{self, OffsetUse};
use super::memory::MemoryEdge;
use crate::codegen::lanes::lanes_of;
use crate::graph::LoopEdge;
use crate::mir::{Function, Opcode, op as generic};
use crate::pass::Patterns;
use crate::targets::hexagon::isa::{self, Attrs, ISA};
use crate::targets::hexagon::passes::packetize::can_forward;
use crate::targets::hexagon::passes::patterns::{CURRENT_LOADS, NEW_VALUE_STORES};
use crate::targets::hexagon::timing::{self, Usage};
use crate::targets::hexagon::{HexagonSubtarget, hvx};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The target reads what the source wrote.
    Data,
    Memory,
    /// The target overwrites the register of this operand of the source. Another register would lift the edge.
    Reuse(usize),
    /// The two can neither be parted nor get other registers.
    Fixed,
}

/// What an operation takes of its packet.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub opcode: Opcode,
    pub usage: Usage,
    /// A store whose value may come from its own packet: the producer, and the form that the store then has.
    pub new_value: Option<(usize, Opcode, Usage)>,
    /// A `.tmp` load and its only reader name each other.
    pub companion: Option<usize>,
}

impl Node {
    /// What it takes in either form.
    pub fn least_usage(&self) -> Usage {
        self.new_value.map_or(self.usage, |(.., usage)| usage.least(self.usage))
    }
}

pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<LoopEdge>,
    /// One for each edge.
    pub causes: Vec<Cause>,
    /// One for each node.
    pub offset_uses: Vec<Option<OffsetUse>>,
}

/// One lane of a virtual register in one operand. The order of the fields is the order in which they are sorted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    lane: u32,
    node: u16,
    is_def: bool,
    operand: u8,
}

struct Builder<'a> {
    func: &'a Function,
    subtarget: &'a HexagonSubtarget,
    patterns: &'a Patterns,
    body: &'a Body,
    graph: Graph,
}

impl Graph {
    pub fn new(
        func: &Function,
        subtarget: &HexagonSubtarget,
        patterns: &Patterns,
        body: &Body,
        memory: &[MemoryEdge],
    ) -> Graph {
        let (operations, counters) = (&body.operations, counters::find(body));
        let nodes =
            operations.iter().map(|it| Node { opcode: it.opcode, usage: it.usage, new_value: None, companion: None });
        let offset_uses =
            operations.iter().enumerate().map(|(at, it)| OffsetUse::of(&it.inst, at, &counters, subtarget));
        let room = 4 * operations.len() + memory.len();
        let graph = Graph {
            nodes: nodes.collect(),
            edges: Vec::with_capacity(room),
            causes: Vec::with_capacity(room),
            offset_uses: offset_uses.collect(),
        };
        let mut builder = Builder { func, subtarget, patterns, body, graph };
        for mentions in builder.mentions().chunk_by(|a, b| a.lane == b.lane) {
            builder.add_lane(mentions);
        }
        builder.add_offset_uses();
        let positions: Vec<usize> = (0..operations.len()).filter(|&at| operations[at].original.is_some()).collect();
        for MemoryEdge { edge, .. } in memory {
            builder.add(positions[edge.from], positions[edge.to], edge.delay, edge.distance, Cause::Memory);
        }
        builder.graph.fuse_loads(subtarget);
        builder.graph
    }

    /// The edges that no choice of registers removes.
    pub fn true_edges(&self) -> Vec<LoopEdge> {
        let all = self.edges.iter().zip(&self.causes);
        all.filter(|(_, cause)| !matches!(cause, Cause::Reuse(_))).map(|(&edge, _)| edge).collect()
    }

    /// What an iteration takes at least.
    pub fn usage(&self) -> Usage {
        self.nodes.iter().fold(Usage::default(), |sum, node| sum + node.least_usage())
    }

    /// Ties each `.tmp` load to its reader, unless something else must come between the two.
    fn fuse_loads(&mut self, subtarget: &HexagonSubtarget) {
        for load in 0..self.nodes.len() {
            let Some(reader) = self.nodes[load].companion.filter(|&reader| reader > load) else { continue };
            let is_own = |edge: &LoopEdge| (edge.from, edge.to, edge.distance) == (load, reader, 0);
            let leads_elsewhere = |edge: &LoopEdge| edge.from == load && edge.distance == 0 && edge.to < reader;
            match hvx::forwarding_loads(self.nodes[load].opcode) {
                Some(forms) if !self.edges.iter().any(leads_elsewhere) => {
                    for edge in self.edges.iter_mut().filter(|edge| is_own(edge)) {
                        edge.delay = 0;
                    }
                    self.edges.push(LoopEdge { from: reader, to: load, delay: 0, distance: 0 });
                    self.causes.push(Cause::Fixed);
                    self.nodes[load].opcode = forms.temporary;
                    self.nodes[load].usage = Usage::of(forms.temporary, 1, subtarget.core);
                }
                _ => (self.nodes[load].companion, self.nodes[reader].companion) = (None, None),
            }
        }
    }
}

impl Builder<'_> {
    fn mentions(&self) -> Vec<Mention> {
        let mut mentions = Vec::with_capacity(4 * self.body.operations.len());
        for (node, operation) in self.body.operations.iter().enumerate() {
            let offset_use = self.graph.offset_uses[node].as_ref().map(|offset_use| offset_use.operand);
            for (operand, own) in operation.inst.operands.iter().enumerate() {
                let Some((own, reg)) = own.as_reg().zip(own.virt()) else { continue };
                if (own.is_def() || own.reads()) && offset_use != Some(operand) {
                    mentions.extend(lanes_of(self.func, reg, own.sub).map(|lane| Mention {
                        lane: 4 * reg.index() as u32 + lane,
                        node: node as u16,
                        is_def: own.is_def(),
                        operand: operand as u8,
                    }));
                }
            }
        }
        mentions.sort_unstable();
        mentions
    }

    fn add(&mut self, from: usize, to: usize, delay: i32, distance: i32, cause: Cause) {
        self.graph.edges.push(LoopEdge { from, to, delay, distance });
        self.graph.causes.push(cause);
    }

    /// Each read follows the write before it, and each read or write precedes the next write.
    fn add_lane(&mut self, mentions: &[Mention]) {
        let Some(mut writer) = mentions.iter().rfind(|mention| mention.is_def) else { return };
        for (nth, mention) in mentions.iter().enumerate() {
            let (node, operand) = (usize::from(mention.node), usize::from(mention.operand));
            if mention.is_def {
                writer = mention;
            } else {
                let delay = self.data_delay(writer, mention, mentions.len() == 2);
                self.add(writer.node.into(), node, delay, (writer.node >= mention.node).into(), Cause::Data);
            }
            let mut later = mentions[nth + 1..].iter().chain(mentions);
            let Some(next) = later.find(|other| other.is_def).filter(|next| next.node != mention.node) else {
                continue;
            };
            let inst = &self.body.operations[node].inst;
            let can_move = copy_of(self.func, inst.operands[operand]).is_some();
            // A write that the next write updates is ordered by the flow of the value.
            let is_implied = mention.is_def && mentions.iter().any(|read| !read.is_def && read.node == next.node);
            if !is_implied {
                let delay = mention.is_def && inst.opcode != generic::IMPLICIT_DEF;
                let cause = if can_move { Cause::Reuse(operand) } else { Cause::Fixed };
                self.add(node, next.node.into(), delay.into(), (next.node < mention.node).into(), cause);
            }
        }
    }

    /// Also notes the ways in which the two can share a packet.
    fn data_delay(&mut self, write: &Mention, read: &Mention, is_only_read: bool) -> i32 {
        let (from, to) = (usize::from(write.node), usize::from(read.node));
        let (written, operand) = (usize::from(write.operand), usize::from(read.operand));
        let (writer, reader) = (&self.body.operations[from], &self.body.operations[to]);
        if writer.inst.opcode == generic::IMPLICIT_DEF {
            return 0;
        }
        let (core, nodes) = (self.subtarget.core, &mut self.graph.nodes);
        let result = writer.inst.operands[written].as_read();
        let is_plain_result = written == 0 && from < to && isa::info(writer.opcode).has(Attrs::NEW_PRODUCER);
        if is_plain_result
            && let Some(form) = isa::new_value_store(reader.opcode)
            && isa::info(form).new_operand == Some(read.operand)
            && (writer.is_vector() || result == reader.inst.operands[operand].as_read())
            && !isa::info(writer.opcode).has(Attrs::PREDICATED | Attrs::STORES)
            && !(writer.is_vector() && isa::info(writer.opcode).has(Attrs::LOADS))
            && self.subtarget.has_new_value_stores
            && self.patterns.has(NEW_VALUE_STORES)
        {
            let usage = Usage::of(form, 1, core).with_words(reader.usage.words());
            nodes[to].new_value = Some((from, form, usage));
            return 0;
        }
        if is_plain_result
            && is_only_read
            && can_forward(&writer.inst, &reader.inst)
            && result == reader.inst.operands[operand].as_read()
            && reader.inst.tied_def(&ISA, operand).is_none()
            && nodes[to].companion.is_none()
            && self.patterns.has(CURRENT_LOADS)
        {
            (nodes[from].companion, nodes[to].companion) = (Some(to), Some(from));
        }
        timing::latency(core, writer.opcode, written, reader.opcode, operand) as i32
    }

    /// The counter must have taken enough steps for the constant to fit, and not too many.
    fn add_offset_uses(&mut self) {
        for node in 0..self.graph.nodes.len() {
            let Some(OffsetUse { operand, counter, leeway }) = self.graph.offset_uses[node].clone() else { continue };
            let steps_seen = i32::from(counter.increment < node);
            if *leeway.start() > -MAX_STAGES {
                self.add(counter.increment, node, 1, 1 - steps_seen - leeway.start(), Cause::Fixed);
            }
            if *leeway.end() < MAX_STAGES {
                self.add(node, counter.increment, 0, steps_seen + leeway.end(), Cause::Reuse(operand));
            }
        }
    }
}
