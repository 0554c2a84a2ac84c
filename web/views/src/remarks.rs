//! The remarks of all passes, each with its instruction. They keep the order of the report: what a programmer
//! can act on comes first, and the hottest code first within that.

use backlit_api::report::{self, Report};
use serde::{Deserialize, Serialize};

use crate::messages::Remark;
use crate::{Content, Focus, Language, Paging, at_line};

const ROWS_PER_PAGE: usize = 100;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct RemarkTable {
    /// The passes that have remarks to choose from.
    pub passes: Vec<String>,
    /// How many of the remarks that pass the filters are routine, whether they are shown or not.
    pub routine: usize,
    pub rows: Vec<RemarkRow>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct RemarkRow {
    /// The instruction in the output, or the line of the input if the instruction is gone.
    pub code: String,
    pub language: Language,
    pub remark: Remark,
}

pub fn remarks(report: &Report, source: &str, function: &str, focus: &Focus) -> (Content, Paging) {
    let filter = &focus.remarks;
    let mut passes = Vec::from_iter(filter.pass.clone());
    let mut routine = 0;
    let mut shown = Vec::new();
    for remark in &report.remarks {
        if !filter.all_functions && remark.function != function {
            continue;
        }
        if !passes.contains(&remark.pass) {
            passes.push(remark.pass.clone());
        }
        let other_pass = filter.pass.as_ref().is_some_and(|pass| *pass != remark.pass);
        if other_pass || filter.kind.is_some_and(|kind| kind != remark.kind) {
            continue;
        }
        routine += usize::from(remark.routine);
        if filter.routine || !remark.routine {
            shown.push(remark);
        }
    }

    let (paging, page) = Paging::new(shown.len(), ROWS_PER_PAGE, focus.page, 0);
    let (input, output): (Vec<&str>, Vec<&str>) = (source.lines().collect(), report.output.lines().collect());
    let row = |&remark: &&report::Remark| {
        let (code, language) = match at_line(&output, remark.output_line) {
            Some(instruction) => (without_packet_braces(instruction, report), Language::of_output(report)),
            None => (at_line(&input, remark.range.line).copied().unwrap_or_default(), Language::Llvm),
        };
        RemarkRow { code: code.trim().to_owned(), language, remark: remark.into() }
    };
    let rows = shown[page].iter().map(row).collect();
    (Content::Remarks(RemarkTable { passes, routine, rows }), paging)
}

/// The first and the last line of a Hexagon packet hold its braces, which make no sense around one instruction.
fn without_packet_braces<'a>(line: &'a str, report: &Report) -> &'a str {
    if report.packets.is_empty() {
        return line;
    }
    let line = line.trim().trim_start_matches('{');
    line.strip_suffix('}').unwrap_or(line)
}
