//! The output.

use std::rc::Rc;

use backlit_api::report::Report;
use serde::{Deserialize, Serialize};

use crate::messages::Remark;
use crate::{Content, Language, Paging, Text};

/// The Remarks view has all of them.
const MAX_REMARKS: usize = 1000;
/// The directives that stand before a function's label.
const MAX_HEADER_LINES: usize = 32;

/// With `Eq`, two clones of an `Rc<Code>` are equal without a look inside.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    pub language: Language,
    pub text: Text,
    /// For each line, the line of the input that it came from.
    pub origins: Vec<u32>,
    /// For each line, a bit for every Hexagon slot that it takes. Empty where there are no packets.
    pub slots: Vec<u8>,
    /// For each line, the bytes of its instruction. Empty where the report has none.
    pub sizes: Vec<u8>,
    /// The index of the line with a function's label, and what the function needs, such as `16 stack bytes`.
    pub needs: Vec<(usize, String)>,
    /// The name of each function, and the index of its first line, in the order of the text.
    pub functions: Vec<(String, usize)>,
    /// Those that are about a line of the output, without the routine ones.
    pub remarks: Vec<Remark>,
}

impl Code {
    pub(crate) fn new(language: Language) -> Code {
        Code {
            language,
            text: Text::default(),
            origins: Vec::new(),
            slots: Vec::new(),
            sizes: Vec::new(),
            needs: Vec::new(),
            functions: Vec::new(),
            remarks: Vec::new(),
        }
    }

    /// The index of the first line of a function.
    pub fn start_of(&self, function: &str) -> Option<usize> {
        self.functions.iter().find(|(name, _)| name == function).map(|&(_, start)| start)
    }

    /// The remarks about the line with this index.
    pub fn remarks_at(&self, row: usize) -> impl Iterator<Item = &Remark> {
        self.remarks.iter().filter(move |remark| remark.output_line as usize == row + 1)
    }
}

pub fn code(report: &Report) -> (Content, Paging) {
    if report.output.is_empty() {
        return Content::nothing("There is no output.");
    }
    let mut slots = report.other_slots.clone();
    if !slots.is_empty() || !report.packets.is_empty() {
        slots.resize(report.origins.len(), 0);
    }
    for instruction in report.packets.iter().flat_map(|packet| &packet.instructions) {
        let row = (instruction.line as usize).wrapping_sub(1);
        if let (Some(taken), Some(slot)) = (slots.get_mut(row), instruction.slot) {
            *taken |= 1 << slot;
        }
    }
    let compiled = report.functions.iter().filter(|function| function.output_line != 0);
    let remarks = report.remarks.iter().filter(|remark| remark.output_line != 0 && !remark.routine);
    let code = Code {
        language: Language::of_output(report),
        text: report.output.clone().into(),
        origins: report.origins.clone(),
        slots,
        sizes: report.sizes.clone(),
        needs: needs(report),
        functions: compiled.map(|function| (function.name.clone(), function.output_line as usize - 1)).collect(),
        remarks: remarks.take(MAX_REMARKS).map(Remark::from).collect(),
    };
    (Content::Code(Rc::new(code)), Paging::default())
}

fn needs(report: &Report) -> Vec<(usize, String)> {
    let lines: Vec<&str> = report.output.lines().collect();
    let mut needs = Vec::new();
    for function in report.functions.iter().filter(|function| function.output_line != 0) {
        let start = function.output_line as usize - 1;
        let is_label =
            |row: &usize| lines.get(*row).is_some_and(|line| line.ends_with(':') && line.contains(&function.name));
        let amounts = function.resources.iter().map(|resource| format!("{} {}", resource.amount, resource.name));
        if let Some(row) = (start..start + MAX_HEADER_LINES).find(is_label)
            && !function.resources.is_empty()
        {
            needs.push((row, amounts.collect::<Vec<_>>().join(" · ")));
        }
    }
    needs
}
