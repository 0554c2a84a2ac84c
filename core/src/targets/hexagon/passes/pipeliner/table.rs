//! The modulo reservation table: which operations share each packet of the kernel.

use smallvec::SmallVec;

use super::graph::Node;
use crate::mir::Opcode;
use crate::targets::hexagon::isa::{self, Attrs, Core};
use crate::targets::hexagon::packet::{self, MAX_INSTRS};
use crate::targets::hexagon::timing::{Demand, Room};

pub(super) struct Table<'a> {
    nodes: &'a [Node],
    core: Core,
    /// What each operation takes in its plain form, and what it takes in any.
    demands: Vec<[Demand; 2]>,
    empty: Room,
    /// The cycle of each operation that has one, from the start of its iteration.
    pub cycles: Vec<Option<i32>>,
    packets: Vec<Packet>,
}

#[derive(Clone)]
struct Packet {
    members: SmallVec<[usize; MAX_INSTRS]>,
    /// What the members leave at most. It rules out most operations at once.
    room: Room,
}

impl<'a> Table<'a> {
    pub fn new(nodes: &'a [Node], core: Core, interval: i32) -> Table<'a> {
        let demands = nodes.iter().map(|node| [node.usage.demand(), node.least_usage().demand()]).collect();
        let empty = Room::of_empty_packet(core);
        let packets = vec![Packet { members: SmallVec::new(), room: empty }; interval as usize];
        Table { nodes, core, demands, empty, cycles: vec![None; nodes.len()], packets }
    }

    pub fn clear(&mut self) {
        self.cycles.fill(None);
        self.packets.fill(Packet { members: SmallVec::new(), room: self.empty });
    }

    /// The operations in the packet of a cycle.
    pub fn members(&self, cycle: i32) -> &[usize] {
        &self.packets[cycle as usize % self.packets.len()].members
    }

    /// An operation, and the one that must share its cycle.
    pub fn unit(&self, node: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        [node].into_iter().chain(self.nodes[node].companion)
    }

    /// Whether the operation's unit fits in the packet of `cycle`.
    pub fn has_room(&self, node: usize, cycle: i32) -> bool {
        let packet = &self.packets[cycle as usize % self.packets.len()];
        packet.room.after(self.demands[node][1]).is_some() && self.has_room_without(node, cycle, None)
    }

    /// The same, if the member `gone` left the packet.
    pub fn has_room_without(&self, node: usize, cycle: i32, gone: Option<usize>) -> bool {
        let companion = self.nodes[node].companion;
        let cycle_of =
            |member| if member == node || Some(member) == companion { Some(cycle) } else { self.cycles[member] };
        let (mut room, mut opcodes, mut has_vectors) = (self.empty, SmallVec::<[Opcode; MAX_INSTRS]>::new(), false);
        let mut admit = |member: usize| {
            let own = &self.nodes[member];
            let (opcode, demand) = match own.new_value {
                Some((producer, form, usage)) if cycle_of(producer) == cycle_of(member) => (form, usage.demand()),
                _ => (own.opcode, self.demands[member][0]),
            };
            has_vectors |= isa::info(opcode).has(Attrs::HVX);
            if own.usage.words() > 0 {
                opcodes.push(opcode);
            }
            room.after(demand).map(|left| room = left).is_some()
        };
        let fits = admit(node)
            && companion.is_none_or(&mut admit)
            && self.members(cycle).iter().all(|&member| Some(member) == gone || admit(member));
        // Counting does not settle how the lanes of HVX pair up.
        fits && (!has_vectors || opcodes.len() < 2 || packet::have_units(&opcodes, self.core))
    }

    pub fn insert(&mut self, node: usize, cycle: i32) {
        let packet = cycle as usize % self.packets.len();
        for own in self.unit(node) {
            let Packet { members, room } = &mut self.packets[packet];
            self.cycles[own] = Some(cycle);
            members.push(own);
            *room = room.after(self.demands[own][1]).unwrap_or(*room);
        }
    }

    /// Whether a store in the operation's cycle takes its result as a new value.
    pub fn feeds_new_value(&self, node: usize) -> bool {
        let takes_it = |&store: &usize| {
            self.cycles[store] == self.cycles[node]
                && self.nodes[store].new_value.is_some_and(|(producer, ..)| self.unit(node).any(|own| own == producer))
        };
        self.cycles[node].is_some_and(|cycle| self.members(cycle).iter().any(takes_it))
    }

    /// Takes the operation's unit out, with the stores that have its values as new ones.
    pub fn remove(&mut self, node: usize) {
        let Some(cycle) = self.cycles[node] else { return };
        let (packet, unit) = (cycle as usize % self.packets.len(), self.unit(node));
        let Packet { members, room } = &mut self.packets[packet];
        members.retain(|&mut member| {
            let producer = self.nodes[member].new_value.map(|(producer, ..)| producer);
            let is_in_cycle = self.cycles[member] == Some(cycle);
            let leaves = unit.clone().any(|own| own == member || (is_in_cycle && Some(own) == producer));
            if leaves {
                self.cycles[member] = None;
            }
            !leaves
        });
        *room = members.iter().fold(self.empty, |room, &member| room.after(self.demands[member][1]).unwrap_or(room));
    }
}
