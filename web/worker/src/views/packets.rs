//! Hexagon packets, with how well each block and loop fills its slots.

use std::collections::HashMap;
use std::rc::Rc;

use backlit_core::Report;
use backlit_core::report::{FunctionSummary, InputKind, Packet, Severity};
use serde::{Deserialize, Serialize};

use super::{nothing, origin_of, output_lines};
use crate::{Content, Paging};

pub const SLOTS: u8 = 4;
const PACKETS_PER_PAGE: usize = 100;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketTable {
    pub total: Usage,
    pub rows: Vec<PacketRow>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketRow {
    pub packet: Packet,
    /// The line of the input of each instruction.
    pub origins: Vec<u32>,
    /// The block that starts here.
    pub block: Option<Usage>,
    /// The loop that starts here.
    pub starts_loop: Option<Usage>,
    pub in_loop: bool,
    /// What makes the packet illegal.
    pub errors: Vec<String>,
}

/// How full some packets are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub packets: u32,
    /// The slots that hold something other than `nop`.
    pub busy_slots: u32,
}

pub(crate) fn packets(report: &Report, function: &FunctionSummary, page: Option<u32>) -> (Content, Paging) {
    let pasted = report.input == InputKind::Asm;
    let lines = if pasted { 0..u32::MAX } else { output_lines(report, &function.name) };
    let index_at = |line| report.packets.partition_point(|packet| packet.line < line);
    let packets = &report.packets[index_at(lines.start)..index_at(lines.end)];
    if packets.is_empty() {
        return nothing("There are no packets.");
    }
    let first_illegal = packets.iter().position(|packet| !packet.legal).unwrap_or(0);
    let (paging, shown) = Paging::new(packets.len(), PACKETS_PER_PAGE, page, first_illegal);
    let loop_ends = loop_ends(packets);
    let rows = shown.map(|index| {
        let packet = &packets[index];
        let block_length = || 1 + packets[index + 1..].iter().take_while(|later| later.labels.is_empty()).count();
        let origin = |line| if pasted { line } else { origin_of(&report.origins, line) };
        let errors =
            report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error && !packet.legal);
        let errors = errors.filter(|error| (packet.line..=packet.end_line).contains(&error.range.line));
        PacketRow {
            packet: packet.clone(),
            origins: packet.instructions.iter().map(|instruction| origin(instruction.line)).collect(),
            block: (!packet.labels.is_empty()).then(|| usage(&packets[index..index + block_length()])),
            starts_loop: loop_ends.get(&index).map(|&end| usage(&packets[index..=end])),
            in_loop: loop_ends.iter().any(|(&start, &end)| (start..=end).contains(&index)),
            errors: errors.take(4).map(|error| error.message.clone()).collect(),
        }
    });
    (Content::Packets(Rc::new(PacketTable { total: usage(packets), rows: rows.collect() })), paging)
}

fn usage(packets: &[Packet]) -> Usage {
    let busy = |packet: &Packet| {
        let working = packet.instructions.iter().filter(|instruction| !instruction.text.eq_ignore_ascii_case("nop"));
        working.filter_map(|instruction| instruction.slot).fold(0u32, |mask, slot| mask | 1 << slot).count_ones()
    };
    Usage { packets: packets.len() as u32, busy_slots: packets.iter().map(busy).sum() }
}

/// The last packet of each loop, by its first. A loop is a hardware loop, or what a backward jump spans.
fn loop_ends(packets: &[Packet]) -> HashMap<usize, usize> {
    let mut places = HashMap::new();
    let mut hardware_starts = [None; 2];
    let mut ends = HashMap::new();
    for (index, packet) in packets.iter().enumerate() {
        places.extend(packet.labels.iter().map(|label| (label.as_str(), index)));
        let mut repeated: Vec<&str> =
            packet.ends_loops.iter().filter_map(|&level| hardware_starts[level as usize]).collect();
        for instruction in &packet.instructions {
            let Some(target) = instruction.target.as_deref() else { continue };
            let operation = instruction.text.replace(target, "").to_ascii_lowercase();
            match ["loop0", "loop1"].iter().position(|setup| operation.contains(setup)) {
                Some(level) => hardware_starts[level] = Some(target),
                None if operation.contains("jump") => repeated.push(target),
                None => {}
            }
        }
        // The numeric label `1` is called `1b` or `1f`.
        let place_of = |label: &str| places.get(label).or_else(|| places.get(label.strip_suffix('b')?));
        let place_of_setup =
            |label: &str| places.get(label.strip_suffix('f').filter(|_| !packet.ends_loops.is_empty())?);
        let starts = repeated.into_iter().filter_map(|label| place_of(label).or_else(|| place_of_setup(label)));
        ends.extend(starts.map(|&start| (start, index)));
    }
    ends
}
