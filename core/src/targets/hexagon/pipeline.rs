//! Hexagon's passes, in order.

use super::{
    combine, expand, frame, packetize, patterns, pipeliner, predication, relax, select, ssa_passes, tail_calls,
};
use crate::mir::Form::{Allocated, Ssa};
use crate::pipeline::{Pass, Run, ir_passes, lir_passes, shared};

pub(super) const PIPELINE: &[&[Pass]] =
    &[ir_passes::PASSES, lir_passes::ALL, SELECTION, ssa_passes::PASSES, BEFORE_ALLOCATION, AFTER_ALLOCATION];

const SELECTION: &[Pass] = &[
    Pass::pattern(
        patterns::COMPOUND_OPERATIONS,
        "Lets the selector fold a product, a shift or logic into the operation that uses it",
    ),
    Pass::pattern(patterns::BIT_FIELDS, "Lets the selector turn shifts and masks into `extract` and `insert`"),
    Pass::pattern(patterns::MEMORY_UPDATES, "Lets the selector do a load, an operation and a store in one instruction"),
    Pass::required("hexagon-isel", Run::Select(select::run), "Chooses instructions and addressing modes"),
    Pass::optional("tail-calls", Run::Machine(Ssa, tail_calls::run), "Turns a call before a return into a jump"),
];

const BEFORE_ALLOCATION: &[Pass] = &[
    Pass::optional(
        "pipeliner",
        Run::Machine(Ssa, pipeliner::run),
        "Overlaps the end of a loop's iteration with the start of the next",
    ),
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
    shared::LATE_CLEANUP,
    shared::PROPAGATE_COPIES,
    shared::SHRINK_WRAP,
    Pass::required(
        "postrapseudos",
        Run::Machine(Allocated, expand::run),
        "Turns copies and other pseudo-instructions into instructions",
    ),
    Pass::pattern(
        patterns::SAVE_ROUTINES,
        "Lets a function that is optimized for size save its registers by shared routines",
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
    Pass::optional(
        "if-converter",
        Run::Machine(Allocated, predication::run),
        "Runs a short block under its branch's condition",
    ),
    shared::MERGE_TAILS,
    shared::DUPLICATE_TAILS,
    shared::PLACE_BLOCKS,
    shared::FALL_THROUGH,
    Pass::pattern(patterns::NEW_PREDICATES, "Lets the packetizer put a compare in the packet that uses its predicate"),
    Pass::pattern(patterns::NEW_VALUE_STORES, "Lets the packetizer put a store in the packet that computes its value"),
    Pass::pattern(
        patterns::NEW_VALUE_JUMPS,
        "Lets the packetizer put a compare and jump in the packet that computes its operand",
    ),
    Pass::pattern(patterns::ACROSS_BLOCKS, "Lets the packetizer fill free slots from the block after a branch"),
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
