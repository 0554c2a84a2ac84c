//! The rows of every target's pipeline from LLVM IR to the selector.

use super::opt::*;
use super::{canonical, expand, legalize};
use crate::pipeline::{Pass, Run};

pub(crate) const PASSES: &[Pass] = &[
    Pass::required(
        "legalize",
        Run::Legalize(|func, source, cx| legalize::legalize(func, source.module, cx.machine)),
        "Cuts every value into pieces that fit registers, and turns switches into tables and trees",
    ),
    Pass::optional("divide-by-constant", Run::Legal(divide::run), "Divides by a constant by multiplying and shifting"),
    Pass::optional("merge-accesses", Run::Legal(merge::run), "Joins neighbouring loads or stores into wider ones"),
    Pass::required("expand-ops", Run::Legal(expand::run), "Replaces the operations that the target lacks"),
    Pass::optional("demanded-bits", Run::Legal(demanded::run), "Drops work on bits that nothing looks at"),
    Pass::optional("combine", Run::Legal(combine::run), "Simplifies operations by algebra and by their known bits"),
    Pass::optional("form-selects", Run::Legal(selects::run), "Replaces a branch around a few operations by a choice"),
    Pass::optional("duplicate-returns", Run::Legal(returns::run), "Copies a return up to a call, for a tail call"),
    Pass::optional("cse", Run::Legal(cse::run), "Reuses values that were already computed, loaded or stored"),
    Pass::optional("phi-offsets", Run::Legal(phi_offsets::run), "Keeps one of the phis that differ by a constant"),
    Pass::optional("licm", Run::Legal(hoist::run), "Moves what is the same on every trip out of a loop"),
    Pass::optional("branch-prob", Run::Legal(branch_odds::run), "Guesses which way each branch goes"),
    Pass::optional(
        "loop-reduce",
        Run::Legal(reduce::run),
        "Turns array indices into pointers, and counts down to zero",
    ),
    Pass::optional(
        "hardware-loops",
        Run::Legal(hardware_loops::run),
        "Lets the hardware count a loop's trips, if it can",
    ),
    Pass::optional("sink", Run::Legal(sink::run), "Moves operations down to where they are used"),
    Pass::optional("post-increment", Run::Legal(post_increment::run), "Lets a load or store advance its pointer"),
    Pass::optional("consthoist", Run::Legal(hold_constants::run), "Puts costly constants in registers before a loop"),
    Pass::required(
        "fold-constants",
        Run::Legal(canonical::run),
        "Folds the operations whose operands have become constants",
    ),
];

/// The same rows in four groups, for a target that puts passes of its own between them.
pub(crate) const LEGALIZE: &[Pass] = PASSES.split_at(1).0;
/// What is best done before `i64` is split and operations become calls.
pub(crate) const OPTIMIZE_WHOLE: &[Pass] = PASSES.split_at(3).0.split_at(1).1;
pub(crate) const EXPAND: &[Pass] = PASSES.split_at(4).0.split_at(3).1;
pub(crate) const OPTIMIZE: &[Pass] = PASSES.split_at(4).1;
