//! What the page gets.

use std::ops::Range;
use std::rc::Rc;

use backlit_api::Target;
use backlit_api::report::{FunctionSummary, InputKind, Resource, Stats};
use serde::{Deserialize, Serialize};

use crate::View;
use crate::bits::BitsRow;
use crate::code::Code;
use crate::compare::Comparison;
use crate::diff::Diff;
use crate::graph::Graph;
use crate::messages::Diagnostic;
use crate::packets::PacketTable;
use crate::pipeline::PassRow;
use crate::pressure::{self, Pressure};
use crate::remarks::RemarkTable;
use crate::repack::Repacked;
use crate::run::RunView;
use crate::timing::LoopTable;

/// The WebAssembly module that has the simulator, the encoder and the repacker.
pub const TOOLS: &str = "tools";
/// The module that reads Hexagon assembly.
pub const CHECKER: &str = "checker";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub input: InputKind,
    /// The target that the input names, or else the default.
    pub input_target: Target,
    pub target: Target,
    pub cpu: String,
    /// Whether only the module [`TOOLS`] could give this answer.
    pub needs_tools: bool,
    /// The first ones, errors before the others.
    pub diagnostics: Rc<[Diagnostic]>,
    pub omitted_diagnostics: usize,
    /// Whether errors left nothing to show.
    pub failed: bool,
    /// Whether the input has mistakes. Illegal packets and what Backlit cannot compile do not count.
    pub malformed: bool,
    /// How many functions compiled.
    pub compiled: usize,
    /// Where the answer is not what the query asked for, and why.
    pub caveats: Vec<String>,
    /// The views that this input has.
    pub views: Vec<View>,
    pub view: View,
    /// The first functions, and the one in view.
    pub functions: Vec<FunctionEntry>,
    pub function: FunctionInView,
    pub stats: Stats,
    /// Only MIR has this choice.
    pub mir_passes: Option<MirPasses>,
    /// The passes between which the view can choose, if it shows a stage.
    pub passes: Rc<[PassRow]>,
    /// The index of the pass in view.
    pub pass: usize,
    pub paging: Paging,
    pub content: Content,
    /// What clang made of the source.
    pub ir: Option<Rc<Code>>,
}

impl Answer {
    pub fn module(&self) -> &'static str {
        if self.needs_tools { TOOLS } else { module_for(self.input, self.target) }
    }

    /// The module that knows the facts about its instructions. For Hexagon, that is part of the checker.
    pub fn describing_module(&self) -> &'static str {
        if self.module() == Target::Hexagon.name() { CHECKER } else { self.module() }
    }

    /// Whether it shows a program on its way to the position that was asked for.
    pub fn is_unfinished(&self) -> bool {
        matches!(&self.content, Content::Run(run) if run.progress.as_ref().is_some_and(|progress| progress.unfinished))
    }
}

/// The name of the WebAssembly module that serves an input.
pub fn module_for(input: InputKind, target: Target) -> &'static str {
    match input {
        InputKind::Asm => CHECKER,
        InputKind::Hex => TOOLS,
        _ => target.name(),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionEntry {
    pub name: String,
    /// Where it starts in the input.
    pub line: u32,
    pub compiled: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionInView {
    pub name: String,
    pub stats: Stats,
    pub resources: Vec<Resource>,
    /// What limits the occupancy of a GPU kernel, with code in backticks.
    pub limit: Option<String>,
}

impl From<FunctionSummary> for FunctionInView {
    fn from(function: FunctionSummary) -> FunctionInView {
        let limit = pressure::limit(&function);
        FunctionInView { name: function.name, stats: function.stats, resources: function.resources, limit }
    }
}

/// The passes that pasted MIR can go through.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct MirPasses {
    pub offered: Vec<String>,
    /// Without a list, all that fit run.
    pub chosen: Option<Vec<String>>,
    pub from_run_line: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// Why there is nothing to show.
    Nothing(String),
    Code(Rc<Code>),
    Diff(Diff),
    Remarks(RemarkTable),
    Packets(PacketTable),
    Bits(Vec<BitsRow>),
    Graph(Graph),
    Loops(LoopTable),
    Run(Rc<RunView>),
    Compare(Comparison),
    Repack(Rc<Repacked>),
    Pressure(Rc<Pressure>),
}

impl Content {
    pub fn nothing(why: &str) -> (Content, Paging) {
        (Content::Nothing(why.to_owned()), Paging::default())
    }
}

/// Which part of a long view an answer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paging {
    pub page: u32,
    pub pages: u32,
}

impl Paging {
    /// The page `wanted` of `rows` rows, or else the one that holds the row `notable`.
    pub(crate) fn new(rows: usize, per_page: usize, wanted: Option<u32>, notable: usize) -> (Paging, Range<usize>) {
        let pages = rows.div_ceil(per_page).max(1);
        let page = wanted.map_or(notable / per_page, |page| page as usize).min(pages - 1);
        (Paging { page: page as u32, pages: pages as u32 }, page * per_page..rows.min((page + 1) * per_page))
    }
}
