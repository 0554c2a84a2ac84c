//! The loops of a function with their cycles, and the iterations of a pipelined one laid out in time.

use backlit_api::report::{InputKind, Loop, Report, StagedInstruction};
use serde::{Deserialize, Serialize};

use crate::{Content, Language, Line, Paging, origin_of};

const LOOPS_PER_PAGE: usize = 20;
/// A larger schedule is not drawn.
const MAX_CHART_CELLS: u32 = 20_000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopTable {
    pub language: Language,
    pub loops: Vec<LoopRow>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopRow {
    pub name: String,
    /// The line of the input at which it starts.
    pub origin: u32,
    /// Its depth and size.
    pub facts: String,
    /// The cycles of a trip, and then its two bounds, each with a reason that has code in backticks.
    pub figures: [(u32, String); 3],
    /// The recurrence, with the latency of each instruction.
    pub chain: Vec<(Line, u32)>,
    pub notes: Vec<String>,
    pub chart: Option<Chart>,
}

/// One iteration more than there are stages, which shows two trips of the loop itself.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub stages: u32,
    /// The cycles from one iteration to the next.
    pub interval: u32,
    /// The instructions, each with the cycle in which the first iteration starts it, the earliest first.
    pub rows: Vec<(Line, u32)>,
}

pub fn loops(report: &Report, function: &str, page: Option<u32>) -> (Content, Paging) {
    let pasted = report.input == InputKind::Asm;
    let in_view = |found: &&Loop| pasted || found.function.as_deref() == Some(function);
    let loops: Vec<&Loop> = report.loops.iter().filter(in_view).collect();
    if loops.is_empty() {
        return Content::nothing(if pasted { "This code has no loop." } else { "This function has no loop." });
    }
    let (paging, shown) = Paging::new(loops.len(), LOOPS_PER_PAGE, page, 0);
    let origin = |line| if pasted { line } else { origin_of(&report.origins, line) };
    let loops = loops[shown].iter().map(|found| row(found, &origin)).collect();
    (Content::Loops(LoopTable { language: Language::Assembly(report.target), loops }), paging)
}

fn row(found: &Loop, origin: &dyn Fn(u32) -> u32) -> LoopRow {
    let line = |number, text: &str| Line { text: text.to_owned(), origin: origin(number) };
    let (resource, recurrence) = (&found.resource_bound, &found.recurrence_bound);
    let mut facts = vec![count(found.instructions, "instruction")];
    if found.packets != 0 {
        facts.push(count(found.packets, "packet"));
    }
    if found.depth > 1 {
        facts.push(format!("depth {}", found.depth));
    }
    let chain = match recurrence.trips {
        _ if recurrence.chain.is_empty() => "no result feeds a later trip".to_owned(),
        0 | 1 => "this chain feeds the next trip:".to_owned(),
        trips => format!("this chain comes back after {trips} trips:"),
    };
    let uses = format!("{}: {} a trip, {} a cycle", resource.resource, count(resource.uses, "use"), resource.capacity);
    let overlap = found.overlap.as_ref().filter(|overlap| {
        let columns = overlap.stages.saturating_mul(2 * found.cycles);
        columns.saturating_mul(overlap.instructions.len() as u32) <= MAX_CHART_CELLS
    });
    let chart = overlap.map(|overlap| {
        let start = |at: &StagedInstruction| at.stage * found.cycles + at.cycle;
        let mut rows: Vec<_> = overlap.instructions.iter().map(|at| (line(at.line, &at.text), start(at))).collect();
        rows.sort_by_key(|&(_, cycle)| cycle);
        Chart { stages: overlap.stages, interval: found.cycles, rows }
    });
    LoopRow {
        name: if found.label.is_empty() { format!("The loop on line {}", found.line) } else { found.label.clone() },
        origin: origin(found.line),
        facts: facts.join(", "),
        figures: [(found.cycles, losses(found)), (resource.cycles, uses), (recurrence.cycles, chain)],
        chain: recurrence.chain.iter().map(|link| (line(link.line, &link.text), link.latency)).collect(),
        notes: found.notes.clone(),
        chart,
    }
}

fn losses(found: &Loop) -> String {
    match (found.stall_cycles, found.branch_cycles) {
        (0, 0) => "no stall".to_owned(),
        (stalls, 0) => format!("{stalls} in stalls"),
        (0, branches) => format!("{branches} in taken branches"),
        (stalls, branches) => format!("{stalls} in stalls, {branches} in taken branches"),
    }
}

fn count(amount: u32, noun: &str) -> String {
    crate::count(amount as usize, noun)
}
