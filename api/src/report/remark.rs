//! What the passes say about their decisions.

use serde::{Deserialize, Serialize};

use super::{Label, Range};

/// What a remark tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RemarkKind {
    /// The pass changed the code.
    Done,
    /// The pass wanted to change the code, and could not.
    Missed,
    /// The pass found something out.
    Analysis,
}

/// One decision of a pass, and why it was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Remark {
    /// What it tells.
    pub kind: RemarkKind,
    /// The pass that decided.
    pub pass: String,
    /// The function that it is about.
    pub function: String,
    /// The decision, in one line.
    pub message: String,
    /// Where in the input. In JSON its fields stand beside the others.
    #[serde(flatten)]
    pub range: Range,
    /// Other instructions involved.
    pub labels: Vec<Label>,
    /// What would let the pass do better.
    pub help: Option<String>,
    /// Whether it is everyday work of its pass, which a programmer would neither act on nor ask about.
    #[serde(default)]
    pub routine: bool,
    /// How often the instruction is estimated to run for each call of the function, before the pass.
    #[serde(default)]
    pub hotness: u32,
    /// How many loops held the instruction, before the pass.
    #[serde(default)]
    pub loop_depth: u32,
    /// How many equal remarks it stands for. Its places are those of the hottest.
    #[serde(default = "one")]
    pub count: u32,
    /// The instruction's line in [`Report::output`](super::Report::output). It is 0 if the instruction is gone by
    /// then, or if the remark is about the whole function.
    #[serde(default)]
    pub output_line: u32,
    /// The pass that was running: `pass` itself or, if that is a pattern, the pass that applies it.
    #[serde(default)]
    pub stage: String,
    /// The instruction's line in the text of the [`Stage`](super::Stage) after that pass, or of the last changed one
    /// if that pass changed nothing. It is 0 if the pass removed the instruction, or if stages were not recorded.
    #[serde(default)]
    pub stage_line: u32,
    /// The same, for the stage before that pass.
    #[serde(default)]
    pub previous_stage_line: u32,
}

impl Remark {
    #[doc(hidden)]
    pub fn new(kind: RemarkKind, pass: &str, function: &str, range: Range) -> Remark {
        Remark {
            kind,
            pass: pass.to_owned(),
            function: function.to_owned(),
            message: String::new(),
            range,
            labels: Vec::new(),
            help: None,
            routine: false,
            hotness: 0,
            loop_depth: 0,
            count: 1,
            output_line: 0,
            stage: String::new(),
            stage_line: 0,
            previous_stage_line: 0,
        }
    }
}

fn one() -> u32 {
    1
}
