//! Assembly beside its repacked form, with the gain.

use std::rc::Rc;

use backlit_api::Target;
use backlit_api::report::{Cost, Report};
use serde::{Deserialize, Serialize};

use crate::diff::{self, Diff};
use crate::{Content, Language, Paging, Query, Text, count};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Repacked {
    /// Such as `9 → 7 cycles, 8 → 6 packets`.
    pub gain: String,
    /// What the figures mean, and whether they can be bettered.
    pub verdict: String,
    pub text: Text,
    pub diff: Diff,
}

/// `report` is that of `pack`.
pub fn repack(report: &Report, query: &Query) -> (Content, Paging) {
    let Some(repacking) = &report.repacking else {
        return Content::nothing("Only assembly without errors can be repacked.");
    };
    let (Cost { cycles, packets, .. }, after) = (repacking.before, repacking.after);
    let change = |before: u32, after: u32, noun| {
        if before == after {
            count(after as usize, noun)
        } else {
            format!("{before} → {}", count(after as usize, noun))
        }
    };
    let optimal = repacking.blocks.iter().filter(|block| block.optimal).count();
    let proof = match repacking.blocks.len() {
        _ if repacking.optimal => "No order is quicker under the timing model.".to_owned(),
        blocks => format!("{optimal} of {} are known to be optimal under the timing model.", count(blocks, "block")),
    };
    let before = diff::numbered_lines(&query.source);
    let repacked = diff::lines(&report.output, &report.origins).collect();
    let (diff, paging) = diff::text_diff(before, repacked, Language::Assembly(Target::Hexagon), &query.focus);
    let repacked = Repacked {
        gain: format!("{}, {}", change(cycles, after.cycles, "cycle"), change(packets, after.packets, "packet")),
        verdict: format!("Each block counts once. {proof}"),
        text: report.output.clone().into(),
        diff,
    };
    (Content::Repack(Rc::new(repacked)), paging)
}
