//! The output.

use std::collections::HashMap;
use std::rc::Rc;

use backlit_core::Report;
use serde::{Deserialize, Serialize};

use super::{Language, Note};
use crate::Content;

/// Every pass has all of its remarks in its own view.
const MOST_NOTES: usize = 1000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub language: Language,
    pub text: String,
    /// For each line, the line of the input that it came from.
    pub origins: Vec<u32>,
    /// For each line, a bit for every Hexagon slot that it takes. Empty where there are no packets.
    pub slots: Vec<u8>,
    /// Remarks, each with the index of the first line that has its origin.
    pub notes: Vec<(usize, Note)>,
}

pub(crate) fn code(report: &Report) -> Content {
    if report.output.is_empty() {
        return Content::Nothing("There is no output.".into());
    }
    let mut slots = vec![0; if report.packets.is_empty() { 0 } else { report.origins.len() }];
    for instruction in report.packets.iter().flat_map(|packet| &packet.instructions) {
        if let (Some(taken), Some(slot)) =
            (slots.get_mut((instruction.line as usize).wrapping_sub(1)), instruction.slot)
        {
            *taken |= 1 << slot;
        }
    }
    let first_rows: HashMap<u32, usize> =
        report.origins.iter().enumerate().rev().map(|(row, &origin)| (origin, row)).collect();
    let placed = report.remarks.iter().filter_map(|remark| Some((*first_rows.get(&remark.range.line)?, remark.into())));
    let notes = placed.take(MOST_NOTES).collect();
    let (text, origins) = (report.output.clone(), report.origins.clone());
    Content::Code(Rc::new(Code { language: Language::of_output(report), text, origins, slots, notes }))
}
