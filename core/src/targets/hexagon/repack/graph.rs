//! What each instruction of a block must wait for, and what it can share a packet with.
//!
//! Instructions that must stay in one packet each wait for the other.

use super::addresses::{Access, Tracker};
use super::blocks::Block;
use super::dependence::{Dependence, Order};
use super::effects::{self, Accesses, Registers, registers};
use crate::mir::{Opcode, PhysReg};
use crate::targets::hexagon::asm::program::WrittenInstr;
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Info, op, reg};
use crate::targets::hexagon::packet::{self, Instr, PacketFlags};
use crate::targets::hexagon::timing;

/// A set of nodes.
pub(super) type Nodes = u128;

pub(super) fn members(mut set: Nodes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let next = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(next)
    })
}

/// An instruction, or the end of a loop.
pub(super) struct Node<'a> {
    /// With its index among the block's instructions. None for the end of a loop.
    pub written: Option<(usize, &'a WrittenInstr)>,
    /// Without the `.new`s that it can do without.
    pub instr: Instr,
    /// What it adds to the options of its packet.
    pub flags: PacketFlags,
    pub waits: Waits,
    /// The packet that it was written in, and its slot there.
    pub place: (usize, u8),
    /// Its opcode as it was written.
    pub original: &'static Info,
    pub reads: Accesses,
    pub writes: Accesses,
    read_set: Registers,
    pub write_set: Registers,
    pub condition: Option<Condition>,
    pub access: Option<Access<'a>>,
}

/// The nodes that one node depends on.
#[derive(Clone, Default)]
pub(super) struct Waits {
    /// These must be in an earlier packet.
    pub earlier: Nodes,
    /// These must not be in a later one. The other sets are parts of this one.
    pub not_later: Nodes,
    /// With one of these in its packet, it needs a `.new` predicate, or a `.new` value to store.
    pub new_predicate: Nodes,
    pub new_value: Nodes,
    /// In its packet, these loads need `.cur`.
    pub current: Nodes,
    /// In its packet, these accesses need a higher slot.
    pub higher_slot: Nodes,
    /// The results that take more than a cycle, with how many.
    pub latencies: Vec<(usize, u32)>,
}

/// One value of a predicate, and whether the instruction runs if it is false.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Condition {
    predicate: PhysReg,
    /// How many packets have written the predicate so far.
    version: u32,
    is_negated: bool,
}

pub(super) struct Graph<'a> {
    /// In the order of the text, without `nop`s.
    pub nodes: Vec<Node<'a>>,
}

impl<'a> Graph<'a> {
    pub fn new(block: &Block<'a>, core: Core) -> Graph<'a> {
        let mut nodes = nodes_of(block, core);
        for own in 0..nodes.len() {
            for other in (0..nodes.len()).filter(|&other| other != own) {
                if nodes[other].place.0 <= nodes[own].place.0 {
                    let dependence = Dependence::between(&nodes[other], &nodes[own], other < own, block.may_set_p3);
                    add_dependence(&mut nodes, other, own, dependence);
                }
            }
            nodes[own].waits.latencies = latencies(&nodes, own, core);
        }
        Graph { nodes }
    }

    pub fn all(&self) -> Nodes {
        Nodes::MAX.unbounded_shr(Nodes::BITS - self.nodes.len() as u32)
    }
}

fn nodes_of<'a>(block: &Block<'a>, core: Core) -> Vec<Node<'a>> {
    let (mut nodes, mut tracker, mut versions, mut index) = (Vec::new(), Tracker::new(), [0; 4], 0);
    for (at, packet) in block.packets.iter().enumerate() {
        let (instrs, flags) = super::plain(packet);
        let layout = packet::lay_out(&instrs, flags, core).unwrap_or_default();
        let changed = instrs.iter().fold(0, |all, instr| all | effects::union(&effects::writes(instr)));
        let before = versions;
        for (number, version) in (0..).zip(&mut versions) {
            *version += u32::from(changed & registers(PhysReg(reg::P0.0 + number)) != 0);
        }
        for ((written, instr), assignment) in packet.instrs.iter().zip(instrs).zip(layout.assignments) {
            let mut node = Node::new(instr, (at, assignment.slot.unwrap_or(0)));
            node.condition = node.original.predicate.map(|operand| {
                let predicate = instr.reg(operand);
                let seen = if node.original.has(Attrs::PREDICATE_NEW) { versions } else { before };
                let is_negated = node.original.has(Attrs::PREDICATE_FALSE);
                Condition { predicate, version: seen[usize::from(ISA.encoding(predicate)) % 4], is_negated }
            });
            node.flags.mem_noshuf = flags.mem_noshuf && node.accesses_memory();
            (node.written, node.access, node.instr.op) =
                (Some((index, written)), tracker.access(written), plain_form(written, instr.op));
            nodes.extend((instr.op != op::A2_nop).then_some(node));
            index += 1;
        }
        if flags.ends_loop() {
            let flags = PacketFlags { mem_noshuf: false, ..flags };
            nodes.push(Node { flags, ..Node::new(Instr::new(op::A2_nop, []), (at, 0)) });
        }
        tracker.run(packet);
    }
    nodes
}

/// The form with a `.new` predicate. A branch keeps its hint.
pub(super) fn with_new_predicate(op: Opcode) -> Option<Opcode> {
    let is_taken = isa::syntax(op).contains(":t");
    isa::dot_new(op).or_else(|| isa::dot_new(isa::with_hint(op, false))).map(|new| isa::with_hint(new, is_taken))
}

/// The opcode without those `.new`s that its text can lose and get back.
fn plain_form(written: &WrittenInstr, mut op: Opcode) -> Opcode {
    if written.suffixes.stored.is_some()
        && let Some(old) = isa::old_value_store(op).filter(|&old| isa::new_value_store(old) == Some(op))
    {
        op = old;
    }
    let old = isa::dot_old(op).map(|old| isa::with_hint(old, isa::info(op).has(Attrs::TAKEN)));
    old.filter(|&old| written.suffixes.predicate.is_some() && with_new_predicate(old) == Some(op)).unwrap_or(op)
}

impl Node<'_> {
    fn new(instr: Instr, place: (usize, u8)) -> Self {
        let (reads, writes) = (effects::reads(&instr), effects::writes(&instr));
        Node {
            written: None,
            instr,
            flags: PacketFlags::default(),
            waits: Waits::default(),
            place,
            original: isa::info(instr.op),
            read_set: effects::union(&reads),
            write_set: effects::union(&writes),
            reads,
            writes,
            condition: None,
            access: None,
        }
    }

    pub fn accesses_memory(&self) -> bool {
        self.original.has(Attrs::LOADS | Attrs::STORES)
    }

    /// The vector that the rest of its packet gets from it with `.cur` or `.tmp`.
    pub fn forwarded(&self) -> Registers {
        let info = self.original;
        let forwards = info.has(Attrs::HVX_TMP) || info.has(Attrs::HVX_CUR) && info.has(Attrs::LOADS);
        if forwards { self.writes.first().map_or(0, |write| write.1) } else { 0 }
    }

    /// Whether the two never both take effect.
    pub fn excludes(&self, other: &Node<'_>) -> bool {
        let opposite = self.condition.map(|own| Condition { is_negated: !own.is_negated, ..own });
        opposite.is_some() && opposite == other.condition && self.forwarded() | other.forwarded() == 0
    }

    /// Whether it reads what `load` loads, and so would get the new value if the load had `.cur`.
    pub fn reads_result_of(&self, load: &Node<'_>) -> bool {
        load.writes.first().is_some_and(|result| result.1 & self.read_set != 0)
    }
}

fn add_dependence(nodes: &mut [Node<'_>], other: usize, own: usize, dependence: Dependence) {
    let is_same_packet = nodes[other].place.0 == nodes[own].place.0;
    let bit = |is_set: bool| Nodes::from(is_set) << other;
    let waits = &mut nodes[own].waits;
    waits.not_later |= bit(dependence.order >= Order::NotLater);
    waits.earlier |= bit(dependence.order == Order::AsWritten && !is_same_packet);
    waits.new_predicate |= bit(dependence.new_predicate);
    waits.new_value |= bit(dependence.new_value);
    waits.current |= bit(dependence.current);
    waits.higher_slot |= bit(dependence.higher_slot);
    if dependence.order == Order::AsWritten && is_same_packet {
        nodes[other].waits.not_later |= 1 << own;
    }
}

/// Only the last write of a register counts, as for the scoreboard.
fn latencies(nodes: &[Node<'_>], own: usize, core: Core) -> Vec<(usize, u32)> {
    let (reader, mut found) = (&nodes[own], Vec::new());
    for &(operand, mut unwritten) in &reader.reads {
        for (other, writer) in nodes.iter().enumerate().rev().filter(|(_, other)| other.place.0 < reader.place.0) {
            for &(result, _) in writer.writes.iter().filter(|write| write.1 & unwritten != 0) {
                let (Some(result), Some(operand)) = (result, operand) else { continue };
                let cycles = timing::latency(core, writer.instr.op, result.into(), reader.instr.op, operand.into());
                found.extend((cycles > 1 && writer.forwarded() == 0).then_some((other, cycles)));
            }
            unwritten &= !writer.write_set;
        }
    }
    found
}
