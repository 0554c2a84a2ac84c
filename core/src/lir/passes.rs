//! The rows of every target's pipeline from LLVM IR to the selector.

use super::{expand, legalize};
use crate::pipeline::{Pass, Run};

pub(crate) const PASSES: &[Pass] = &[
    Pass::required(
        "legalize",
        Run::Legalize(|func, source, cx| legalize::legalize(func, source.module, cx.machine)),
        "Cuts every value into pieces that fit registers, and turns switches into tables and trees",
    ),
    Pass::required("expand-ops", Run::Legal(expand::run), "Replaces the operations that the target lacks"),
];
