//! Turns a report into the content of each view, ready to be drawn.

mod bits;
mod code;
mod diff;
mod graph;
mod packets;
mod steps;

use backlit_core::report::{Remark, RemarkKind};
use backlit_core::{Report, Target};
use serde::{Deserialize, Serialize};

pub(crate) use self::bits::bits;
pub use self::bits::{BitRun, BitSource, BitsRow};
pub use self::code::Code;
pub(crate) use self::code::code;
pub use self::diff::{Diff, DiffRow};
pub(crate) use self::diff::{loss_diff, pass_diff};
pub(crate) use self::graph::graph;
pub use self::graph::{Edge, Graph, LINE_HEIGHT, Node, PADDING};
pub(crate) use self::packets::packets;
pub use self::packets::{PacketRow, PacketTable, SLOTS, Usage};
pub use self::steps::{Change, Step};
pub(crate) use self::steps::{chosen_step, steps};
use crate::{Content, Paging};

/// What some text is written in, as far as colouring cares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Language {
    /// IR, MIR and the forms between them.
    Llvm,
    Assembly(Target),
}

impl Language {
    fn of_output(report: &Report) -> Language {
        let is_yaml = report.output.starts_with("---");
        if is_yaml { Language::Llvm } else { Language::Assembly(report.target) }
    }
}

/// A line of code, and the line of the input that it came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    pub origin: u32,
}

/// A remark, without its columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub kind: RemarkKind,
    pub pass: String,
    pub message: String,
    pub origin: u32,
    /// Other lines of the input, each with its part in the decision.
    pub labels: Vec<Line>,
    pub help: Option<String>,
}

impl From<&Remark> for Note {
    fn from(remark: &Remark) -> Note {
        let labels = remark.labels.iter().map(|label| Line { text: label.message.clone(), origin: label.range.line });
        Note {
            kind: remark.kind,
            pass: remark.pass.clone(),
            message: remark.message.clone(),
            origin: remark.range.line,
            labels: labels.take(8).collect(),
            help: remark.help.clone(),
        }
    }
}

pub(crate) fn nothing(why: &str) -> (Content, Paging) {
    (Content::Nothing(why.to_owned()), Paging::default())
}

/// The origin of a line, counted from 1.
fn origin_of(origins: &[u32], line: u32) -> u32 {
    origins.get((line as usize).wrapping_sub(1)).copied().unwrap_or(0)
}

/// The lines of the output, counted from 1, from the start of a function to the start of the next.
fn output_lines(report: &Report, function: &str) -> std::ops::Range<u32> {
    let starts = || report.functions.iter().filter(|function| function.output_line != 0);
    let Some(start) = starts().find(|found| found.name == function).map(|found| found.output_line) else { return 1..1 };
    start..starts().map(|other| other.output_line).filter(|&line| line > start).min().unwrap_or(u32::MAX)
}
