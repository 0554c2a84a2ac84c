//! Hexagon packets, with how well each block and loop fills its slots.

use backlit_api::report::{InputKind, Packet, PacketInstruction, Report, Severity, Word};
use serde::{Deserialize, Serialize};

use crate::{Content, Focus, Paging, loops, origin_of, output_lines};

pub const SLOTS: u8 = 4;
const PACKETS_PER_PAGE: usize = 100;
const MAX_ERRORS_PER_PACKET: usize = 4;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketTable {
    pub total: Usage,
    pub rows: Vec<PacketRow>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketRow {
    /// These five are those of the [`Packet`].
    pub line: u32,
    pub words: u32,
    pub legal: bool,
    pub labels: Vec<String>,
    pub ends_loops: Vec<u8>,
    pub instructions: Vec<Instruction>,
    /// Why it starts late.
    pub stall: Option<String>,
    /// Empty unless the words were asked for.
    pub encoding: Vec<Word>,
    /// The basic block that starts here, if it has a label.
    pub block: Option<Usage>,
    /// The loops that start here, the outermost first.
    pub loops: Vec<LoopUsage>,
    pub in_loop: bool,
    /// The line of the input with the instruction whose result it waits for, or 0.
    pub producer_origin: u32,
    /// What makes the packet illegal.
    pub errors: Vec<String>,
}

/// What the page shows of a [`PacketInstruction`].
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    pub text: String,
    /// The line of the input that it came from.
    pub origin: u32,
    pub slot: Option<u8>,
    pub duplex: Option<u8>,
    pub producers: Vec<u8>,
    pub conflict: bool,
    /// Such as `compound`.
    pub badges: Vec<String>,
    /// Why it is not in the packet before.
    pub hazard: Option<String>,
}

/// How full some packets are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub packets: u32,
    /// The slots that hold something other than `nop` or a constant extender.
    pub busy_slots: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopUsage {
    /// Of the loop's own packets. Those of inner loops run more often, and are left out.
    pub usage: Usage,
    pub has_inner_loops: bool,
    /// Of a trip, if it holds no other loop.
    pub cycles: Option<u32>,
}

pub fn packets(report: &Report, function: &str, focus: &Focus) -> (Content, Paging) {
    let pasted = report.input == InputKind::Asm;
    let lines = if pasted || report.input == InputKind::Hex { 0..u32::MAX } else { output_lines(report, function) };
    let index_at = |line| report.packets.partition_point(|packet| packet.line < line);
    let packets = &report.packets[index_at(lines.start)..index_at(lines.end)];
    if packets.is_empty() {
        return Content::nothing("There are no packets.");
    }
    let loops = loops::find(packets);
    let mut loop_usages = vec![Usage::default(); loops.loops.len()];
    for (packet, innermost) in packets.iter().zip(&loops.innermost) {
        if let Some(index) = *innermost {
            loop_usages[index].add(packet);
        }
    }

    let first_illegal = packets.iter().position(|packet| !packet.legal).unwrap_or(0);
    let (paging, shown) = Paging::new(packets.len(), PACKETS_PER_PAGE, focus.page, first_illegal);
    let origin = |line| if pasted { line } else { origin_of(&report.origins, line) };
    let row = |index: usize| {
        let packet = &packets[index];
        let starting = loops.loops.iter().zip(&loop_usages).filter(|(found, _)| found.header == index);
        let timed = report.loops.iter().filter(|found| found.innermost && packet.labels.contains(&found.label));
        let cycles = timed.min_by_key(|found| found.line.abs_diff(packet.line)).map(|found| found.cycles);
        let producer = packet.stall.as_ref().and_then(|stall| {
            let packet = packets.get(index.checked_add_signed(stall.producer_offset as isize)?)?;
            packet.instructions.get(usize::from(stall.producer))
        });
        PacketRow {
            line: packet.line,
            words: packet.words,
            legal: packet.legal,
            labels: packet.labels.clone(),
            ends_loops: packet.ends_loops.clone(),
            instructions: packet.instructions.iter().map(|found| instruction(found, origin(found.line))).collect(),
            stall: packet.stall.as_ref().map(|stall| stall.message.clone()),
            encoding: if focus.words { packet.encoding.clone() } else { Vec::new() },
            producer_origin: producer.map_or(0, |found| origin(found.line)),
            block: if packet.labels.is_empty() { None } else { Some(Usage::of(first_block(&packets[index..]))) },
            loops: starting
                .map(|(found, &usage)| LoopUsage {
                    usage,
                    has_inner_loops: found.has_inner_loops,
                    cycles: if found.has_inner_loops { None } else { cycles },
                })
                .collect(),
            in_loop: loops.innermost[index].is_some(),
            errors: errors(report, packet),
        }
    };
    (Content::Packets(PacketTable { total: Usage::of(packets), rows: shown.map(row).collect() }), paging)
}

fn instruction(found: &PacketInstruction, origin: u32) -> Instruction {
    let mut badges = Vec::new();
    if found.slot.is_none() && !found.slots.is_empty() {
        let slots: Vec<String> = found.slots.iter().map(u8::to_string).collect();
        badges.push(format!("needs slot {}", slots.join(" or ")));
    }
    let flags = [(found.conflict, "conflict"), (found.extended, "+ extender"), (found.compound.is_some(), "compound")];
    for (holds, badge) in flags {
        if holds {
            badges.push(badge.into());
        }
    }
    badges.extend(found.lanes.iter().map(|lane| format!("HVX {lane}")));
    Instruction {
        text: found.text.clone(),
        origin,
        slot: found.slot,
        duplex: found.duplex,
        producers: found.producers.clone(),
        conflict: found.conflict,
        badges,
        hazard: found.hazard.as_ref().map(|hazard| hazard.message.clone()),
    }
}

fn first_block(packets: &[Packet]) -> &[Packet] {
    let last = packets.windows(2).position(|pair| loops::ends_block(&pair[0]) || !pair[1].labels.is_empty());
    last.map_or(packets, |last| &packets[..=last])
}

fn errors(report: &Report, packet: &Packet) -> Vec<String> {
    if packet.legal {
        return Vec::new();
    }
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let inside = errors.filter(|error| (packet.line..=packet.end_line).contains(&error.range.line));
    inside.take(MAX_ERRORS_PER_PACKET).map(|error| error.message.clone()).collect()
}

impl Usage {
    fn of(packets: &[Packet]) -> Usage {
        let mut usage = Usage::default();
        for packet in packets {
            usage.add(packet);
        }
        usage
    }

    fn add(&mut self, packet: &Packet) {
        // The two halves of a compound share a slot.
        let mut busy = 0u8;
        for instruction in &packet.instructions {
            let text = instruction.text.to_ascii_lowercase();
            if let Some(slot) = instruction.slot
                && text != "nop"
                && !text.starts_with("immext")
            {
                busy |= 1 << slot;
            }
        }
        self.packets += 1;
        self.busy_slots += busy.count_ones();
    }
}
