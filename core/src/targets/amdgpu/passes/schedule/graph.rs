//! Cuts a function into regions, and finds which instructions of each must keep their order.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::barriers::{Barriers, Class};
use super::groups::Group;
use super::pressure::{ValueFinder, Values};
use crate::codegen::regalloc::liveness::{Liveness, Request};
use crate::codegen::schedule::list::movable_part;
use crate::codegen::schedule::{DependenceKind, Region};
use crate::graph::Lists;
use crate::mir::{Function, Inst, InstId, OpFlags, Operand, Place, RegFlags, bytes_are_apart};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::isa::{self, Action, ISA, MemoryOp, OperandName, Unit, reg};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// Longer code is cut into regions of this size. It holds the unrolled loop of a tiled product of matrices.
const MAX_REGION: usize = 2048;

/// The instructions of a region. A *node* is the position of one in the order of the input.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub predecessors: Lists<Edge>,
    pub successors: Lists<Edge>,
    pub values: Values,
    pub groups: Vec<Group>,
    /// The place after the region, which no instruction of another one defines.
    pub end: Place,
}

pub(super) struct Node {
    pub id: InstId,
    pub kind: Kind,
    pub class: Class,
    /// How long it keeps the wave from starting the next instruction.
    pub cycles: u32,
    pub latency: u32,
    /// The latencies of the slowest chain of loads that it must come after.
    pub depth: u32,
    /// For a scalar copy, the load whose result it passes on. The copy will be coalesced, so its readers do the waiting.
    copied_load: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Alu,
    Load(MemoryKind),
    /// A store, an atomic, or a volatile load.
    Store,
    Barrier,
}

/// The loads that finish in one queue, and can form a clause.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MemoryKind {
    Scalar,
    Lds,
    Vector,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The one at the other end.
    pub node: usize,
    /// Whether the later one reads the result of the earlier.
    pub is_data: bool,
}

pub(super) fn regions(func: &Function, subtarget: &AmdgpuSubtarget) -> Vec<Graph> {
    let analyses = func.analyses();
    let liveness = Liveness::new(func, &analyses, Request::All);
    let mut builder = Builder {
        func,
        subtarget,
        region: Region::by_lane(func, reg::SCC),
        values: ValueFinder::new(func, &liveness),
        last_writes: vec![0; func.vregs.len()],
    };
    let (mut graphs, mut insts) = (Vec::new(), Vec::new());
    for &block in analyses.loops.order() {
        // The block's label has the first number.
        let mut first_index = liveness.indices(block).start + 1;
        for id in func.insts(block).map(Some).chain([None]) {
            if let Some(id) = id.filter(|&id| insts.len() < MAX_REGION && !is_boundary(func, id)) {
                insts.push(id);
                continue;
            }
            let movable = movable_part(func, &insts);
            if !movable.is_empty() {
                let end = insts.get(movable.end).copied().or(id).map_or(Place::End(block), Place::Before);
                let indices = first_index + movable.start as u32..first_index + movable.end as u32;
                graphs.push(builder.build(&insts[movable], indices, end));
            }
            first_index += insts.len() as u32 + 1;
            insts.clear();
        }
    }
    graphs
}

/// Nothing moves past such an instruction. A copy depends on `exec` without naming it.
fn is_boundary(func: &Function, id: InstId) -> bool {
    let (inst, effects) = (&func[id], func.effects(id));
    effects.intersects(OpFlags::TERMINATOR | OpFlags::CALL)
        || (effects.contains(OpFlags::SIDE_EFFECTS) && Barriers::mask(inst).is_none())
        || inst.defs().filter_map(|def| def.reg.phys()).any(|def| ISA.overlap(def, reg::EXEC))
}

struct Builder<'a> {
    func: &'a Function,
    subtarget: &'a AmdgpuSubtarget,
    region: Region,
    values: ValueFinder<'a>,
    /// For each virtual register, the number of the last instruction so far that writes it.
    last_writes: Vec<u32>,
}

impl Builder<'_> {
    fn build(&mut self, insts: &[InstId], indices: Range<u32>, end: Place) -> Graph {
        let (func, mut nodes, mut edges) = (self.func, Vec::<Node>::with_capacity(insts.len()), Vec::new());
        let (mut barriers, mut condition, mut earlier) = (Barriers::default(), ConditionCode::default(), Vec::new());
        self.region.clear(func);
        for (number, &id) in insts.iter().enumerate() {
            let (inst, last_writes) = (&func[id], &self.last_writes);
            let are_apart = |other: usize| are_apart(func, insts[other], id, indices.start + other as u32, last_writes);
            self.region.append_unless_apart(func, self.subtarget, id, are_apart);
            for written in inst.defs().filter_map(|def| def.reg.virt()) {
                self.last_writes[written.index()] = indices.start + number as u32;
            }

            let mut node = self.node(id);
            earlier.clear();
            barriers.order(number, inst, node.class, &mut earlier);
            condition.order(number, inst, &mut earlier);
            let in_order = earlier.iter().map(|&node| Edge { node, is_data: false });
            let dependences = self.region.dependences(number).iter().map(|dependence| Edge {
                node: dependence.on,
                is_data: matches!(dependence.kind, DependenceKind::Data { .. }),
            });
            let first_edge = edges.len();
            for mut edge in dependences.chain(in_order) {
                let is_load = matches!(nodes[edge.node].kind, Kind::Load(_));
                let load = if is_load { Some(edge.node) } else { nodes[edge.node].copied_load };
                if edge.is_data && inst.is_copy() && matches!(node.class, Class::Salu) {
                    (node.copied_load, edge.is_data) = (load, !is_load);
                } else if let Some(load) = load
                    && edge.is_data
                    && !is_load
                {
                    edges.push((number as u32, Edge { node: load, is_data: true }));
                }
                edges.push((number as u32, edge));
            }
            for (_, edge) in &edges[first_edge..] {
                let before = &nodes[edge.node];
                let is_waited_for = edge.is_data && before.kind != Kind::Alu;
                node.depth = node.depth.max(before.depth + if is_waited_for { before.latency } else { 0 });
            }
            nodes.push(node);
        }
        let predecessors = Lists::group(nodes.len(), &edges);
        for (later, edge) in &mut edges {
            (*later, edge.node) = (edge.node as u32, *later as usize);
        }
        let groups = insts.iter().enumerate().filter_map(|(node, &id)| Group::of(node, &func[id])).collect();
        let successors = Lists::group(nodes.len(), &edges);
        Graph { nodes, predecessors, successors, values: self.values.find(indices), groups, end }
    }

    fn node(&self, id: InstId) -> Node {
        let (func, inst) = (self.func, &self.func[id]);
        let is_store =
            func.effects(id).contains(OpFlags::MAY_STORE) || func.access(id).is_some_and(|mem| mem.is_ordered());
        let kind = match Unit::of(inst.opcode) {
            _ if Barriers::mask(inst).is_some() => Kind::Barrier,
            _ if is_store => Kind::Store,
            Unit::ScalarMemory => Kind::Load(MemoryKind::Scalar),
            Unit::Lds => Kind::Load(MemoryKind::Lds),
            unit if unit.is_vector_memory() => Kind::Load(MemoryKind::Vector),
            _ => Kind::Alu,
        };
        let (cycles, latency) = (self.subtarget.issue_cycles(inst.opcode), self.subtarget.result_latency(inst.opcode));
        Node { id, kind, class: Class::of(func, inst), cycles, latency, depth: 0, copied_load: None }
    }
}

/// Nearly every scalar instruction writes `scc`. Those whose write nothing reads need no order among themselves.
#[derive(Default)]
struct ConditionCode {
    /// The last write that is read, or the last of its readers so far. These keep their order.
    last: Option<usize>,
    /// The unread writes since then.
    clobbers: Vec<usize>,
}

impl ConditionCode {
    /// Adds the nodes that this one must follow.
    fn order(&mut self, node: usize, inst: &Inst, earlier: &mut Vec<usize>) {
        let reads = inst.reads().any(|read| read.reg == reg::SCC.into());
        let write = inst.defs().find(|def| def.reg == reg::SCC.into());
        if reads || write.is_some() {
            earlier.extend(self.last);
        }
        if reads || write.is_some_and(|write| !write.flags.contains(RegFlags::DEAD)) {
            earlier.append(&mut self.clobbers);
            self.last = Some(node);
        } else if write.is_some() {
            self.clobbers.push(node);
        }
    }
}

/// Whether two accesses share no byte, by their address spaces or by their offsets from the same registers. The earlier
/// one has the number `index`.
fn are_apart(func: &Function, earlier: InstId, later: InstId, index: u32, last_writes: &[u32]) -> bool {
    let (Some(first), Some(second)) = (func.access(earlier), func.access(later)) else { return false };
    if first.is_ordered() || second.is_ordered() {
        return false;
    } else if !space::overlap(first.address_space, second.address_space) {
        return true;
    }
    let (Some(first), Some(second)) = (Address::of(&func[earlier]), Address::of(&func[later])) else { return false };
    let is_unchanged =
        |base: &Operand| base.phys().is_none() && base.virt().is_none_or(|base| last_writes[base.index()] < index);
    (first.unit, first.bases) == (second.unit, second.bases)
        && first.bases.iter().flatten().all(is_unchanged)
        && bytes_are_apart(first.offset, first.bytes, second.offset, second.bytes)
}

struct Address {
    unit: Unit,
    bases: [Option<Operand>; 3],
    offset: i64,
    bytes: u32,
}

impl Address {
    /// None but for a plain load or store that needs no descriptor.
    fn of(inst: &Inst) -> Option<Address> {
        let (memory_op, unit) = (MemoryOp::of(inst.opcode)?, Unit::of(inst.opcode));
        let is_plain = matches!(memory_op.action, Action::Load | Action::LoadSigned | Action::Store);
        if !is_plain || matches!(unit, Unit::Buffer | Unit::ScalarMemory) {
            return None;
        }
        let operand = |name| Some(inst.operands[isa::operand_index(inst.opcode, name)?].as_read());
        let bases = [OperandName::Addr, OperandName::Vaddr, OperandName::Saddr].map(operand);
        Some(Address { unit, bases, offset: operand(OperandName::Offset)?.imm()?, bytes: memory_op.bytes.into() })
    }
}
