//! Hexagon's passes, in order.

use super::{combine, expand, frame, packetize, relax, select, ssa_passes, tail_calls};
use crate::mir::Form::{Allocated, Ssa};
use crate::pipeline::{Pass, Run, shared};
use crate::{lir, opt};

pub(super) const PIPELINE: &[&[Pass]] =
    &[opt::PASSES, lir::PASSES, SELECTION, ssa_passes::PASSES, BEFORE_ALLOCATION, AFTER_ALLOCATION];

const SELECTION: &[Pass] = &[
    Pass::required("hexagon-isel", Run::Select(select::run), "Chooses instructions and addressing modes"),
    Pass::optional("tail-calls", Run::Machine(Ssa, tail_calls::run), "Turns a call before a return into a jump"),
];

const BEFORE_ALLOCATION: &[Pass] = &[
    shared::DEAD_CODE,
    shared::ORDER_UPDATES,
    shared::LEAVE_SSA,
    shared::COALESCE,
    shared::SCHEDULE,
    shared::SPLIT_LIVE_RANGES,
    shared::COMPACT_REGISTERS,
    shared::ALLOCATE,
];

const AFTER_ALLOCATION: &[Pass] = &[
    shared::FOLD_BRANCHES,
    shared::PROPAGATE_COPIES,
    shared::SHRINK_WRAP,
    Pass::required(
        "postrapseudos",
        Run::Machine(Allocated, expand::run),
        "Turns copies and other stand-ins into instructions",
    ),
    Pass::required(
        "prologepilog",
        Run::Machine(Allocated, frame::run),
        "Lays out the frame, and saves and restores registers",
    ),
    Pass::optional(
        "hexagon-copy-combine",
        Run::Machine(Allocated, combine::run),
        "Sets both halves of a pair with one `combine`",
    ),
    shared::MERGE_TAILS,
    shared::DUPLICATE_TAILS,
    shared::PLACE_BLOCKS,
    shared::FALL_THROUGH,
    Pass::optional(
        "hexagon-packetizer",
        Run::Machine(Allocated, packetize::run),
        "Schedules instructions into packets, with `.new` operands",
    ),
    Pass::required(
        "hexagon-branch-relax",
        Run::Machine(Allocated, relax::run),
        "Extends the branches whose target is out of reach",
    ),
];
