//! Describes packets for the report, in the same way for pasted and for compiled code.

mod hazards;

use super::isa::Attrs;
use super::packet::{Layout, MAX_INSTRS, Packet, Pairing, Violation};
use super::words;
use crate::report;

/// Packets in the order of the text.
#[derive(Default)]
pub(super) struct PacketList {
    pub packets: Vec<report::Packet>,
    /// The model of each packet that is legal.
    models: Vec<Option<Packet>>,
}

impl PacketList {
    /// `described` has its lines, its labels, and the texts and targets of its instructions. This adds the rest.
    pub fn push(&mut self, mut described: report::Packet, model: Packet, layout: Option<Result<Layout, Violation>>) {
        for (number, ends) in [(0, model.flags.endloop0), (1, model.flags.endloop1)] {
            if ends {
                described.ends_loops.push(number);
            }
        }
        // There is no layout if an instruction could not be read.
        if let Some(layout) = layout {
            add_layout(&mut described, &model, layout);
        }
        self.models.push(described.legal.then_some(model));
        self.packets.push(described);
    }

    /// Adds to each instruction why it is not in the packet before.
    pub fn finish(mut self) -> Vec<report::Packet> {
        for (index, models) in self.models.windows(2).enumerate() {
            if let ([Some(previous_model), Some(own_model)], [previous, own, ..]) = (models, &mut self.packets[index..])
                && previous.function == own.function
            {
                hazards::add((previous, previous_model), (own, own_model));
            }
        }
        self.packets
    }
}

fn add_layout(described: &mut report::Packet, packet: &Packet, result: Result<Layout, Violation>) {
    let layout = result.unwrap_or_else(|_| packet.arrange().0);
    let count = described.instructions.len();
    let conflict = result.err().map(|violation| violation.members(count)).unwrap_or_default();
    (described.legal, described.padding) = (result.is_ok(), layout.padding.into());
    described.words = u32::from(layout.words) + count.saturating_sub(MAX_INSTRS) as u32;
    let writes = packet.writes();
    for (at, instruction) in described.instructions.iter_mut().enumerate() {
        let (Some(info), Some(assignment)) = (packet.infos.get(at), layout.assignments.get(at)) else {
            instruction.conflict = true;
            continue;
        };
        if info.has(Attrs::PREDICATE_NEW)
            && let Ok(write) = packet.predicate_producer(&writes, at)
        {
            instruction.producers.push(write.instr);
        }
        if let Ok(write) = packet.value_producer(&writes, at) {
            instruction.producers.push(write.instr);
        }
        match assignment.partner {
            Some((Pairing::Duplex, partner)) => instruction.duplex = Some(partner),
            Some((Pairing::Compound, partner)) => instruction.compound = Some(partner),
            None => {}
        }
        let slots = if assignment.partner.is_some() { assignment.allowed } else { info.slots(packet.core) };
        (instruction.slot, instruction.slots) = (assignment.slot, words::bits_of(slots).collect());
        instruction.extended = packet.instrs[at].extended;
        instruction.lanes =
            words::bits_of(assignment.lanes).map(|lane| words::LANE_NAMES[usize::from(lane)].to_owned()).collect();
        instruction.conflict = conflict.contains(at as u8);
    }
}
