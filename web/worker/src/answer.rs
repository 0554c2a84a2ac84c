//! What the page gets.

use std::rc::Rc;

use backlit_core::Target;
use backlit_core::report::{Diagnostic, FunctionSummary, InputKind, Stats};
use serde::{Deserialize, Serialize};

use crate::View;
use crate::views::{BitsRow, Code, Diff, Graph, PacketTable, Step};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub input: InputKind,
    pub target: Target,
    pub cpu: String,
    pub health: Health,
    /// The first ones, errors before the others.
    pub diagnostics: Rc<[Diagnostic]>,
    pub omitted_diagnostics: usize,
    /// The views that this input has.
    pub views: Vec<View>,
    pub view: View,
    /// The names of the functions that compiled.
    pub functions: Rc<[String]>,
    /// The one in view.
    pub function: FunctionSummary,
    pub stats: Stats,
    /// The pipeline of the function in view, for the views that show a stage.
    pub steps: Rc<[Step]>,
    /// The index of the step in view.
    pub step: usize,
    pub paging: Paging,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Health {
    /// The output is as good as it will get. Illegal packets and refused functions are part of it.
    Sound,
    /// Some functions have mistakes, and the others compiled.
    Damaged,
    /// Mistakes left nothing to show.
    Broken,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// Why there is nothing to show.
    Nothing(String),
    Code(Rc<Code>),
    Diff(Rc<Diff>),
    Packets(Rc<PacketTable>),
    Bits(Rc<[BitsRow]>),
    Graph(Rc<Graph>),
}

/// Which part of a long view an answer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paging {
    pub page: u32,
    pub pages: u32,
}

impl Paging {
    /// The page `wanted` of `rows` rows, or else the one that holds the row `notable`.
    pub(crate) fn new(
        rows: usize,
        per_page: usize,
        wanted: Option<u32>,
        notable: usize,
    ) -> (Paging, std::ops::Range<usize>) {
        let pages = rows.div_ceil(per_page).max(1);
        let page = wanted.map_or(notable / per_page, |page| page as usize).min(pages - 1);
        (Paging { page: page as u32, pages: pages as u32 }, page * per_page..rows.min((page + 1) * per_page))
    }
}
