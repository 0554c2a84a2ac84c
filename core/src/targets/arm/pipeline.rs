//! ARM's passes, in order.

use super::neon;
use super::passes::{
    block_copy, constant_islands, cse, execution_domain, expand_pseudo, frame, if_conversion, indexing, it_blocks,
    load_store_opt, narrow, neon_addresses, peephole, stalls, tail_calls, two_address,
};
use super::select::{self, patterns};
use crate::mir::Form::{Allocated, Ssa};
use crate::pipeline::{Pass, Run, ir_passes, lir_passes, shared};

pub(super) const PIPELINE: &[&[Pass]] = &[
    ir_passes::PASSES,
    &[ir_passes::SHARE_VARIABLES],
    lir_passes::FIRST,
    INTERLEAVING,
    lir_passes::EARLY,
    VECTORS,
    lir_passes::LATE,
    STRIDES,
    BEFORE_ALLOCATION,
    AFTER_ALLOCATION,
];

const INTERLEAVING: &[Pass] = &[Pass::optional(
    "interleaved-access",
    Run::Legal(neon::interleave::run),
    "Loads and stores records of two to four fields with NEON's `vld2` to `vst4`",
)];

const VECTORS: &[Pass] =
    &[Pass::required("neon-lower", Run::Legal(neon::run), "Chooses NEON's instructions for operations on vectors")];

const STRIDES: &[Pass] = &[Pass::optional(
    "neon-strides",
    Run::Legal(neon::strides::run),
    "Finds each row of an image by adding the stride to the row before",
)];

const BEFORE_ALLOCATION: &[Pass] = &[
    Pass::pattern(patterns::SHIFTED_OPERANDS, "Folds a shift into the instruction or address that uses it"),
    Pass::pattern(patterns::MULTIPLY_ACCUMULATE, "Folds a product into its sum: `mla`, `mls`, `smlabb`, `umlal`"),
    Pass::pattern(patterns::BIT_FIELDS, "Extracts, inserts and extends fields with one instruction"),
    Pass::pattern(patterns::CONDITIONAL_COMPARES, "Tests several conditions with a chain of compares and one branch"),
    Pass::pattern(patterns::CONSTANT_EDGES, "Makes the constants of phis once, on the edges that need them"),
    Pass::required("arm-isel", Run::Select(select::run), "Chooses instructions, shifted operands and addressing modes"),
    Pass::optional("tail-calls", Run::Machine(Ssa, tail_calls::run), "Turns a call before a return into a jump"),
    Pass::optional("arm-block-copy", Run::Machine(Ssa, block_copy::run), "Turns a small `memcpy` into `ldm` and `stm`"),
    Pass::optional(
        "peephole-opt",
        Run::Machine(Ssa, peephole::run),
        "Removes compares, folds selects into conditional instructions, and splits constants in two",
    )
    .also_on_pasted_mir(),
    Pass::optional(
        "machine-cse",
        Run::Machine(Ssa, cse::run),
        "Shares and hoists the instructions that give the same constant or address",
    ),
    Pass::optional(
        "neon-post-increment",
        Run::Machine(Ssa, neon_addresses::run),
        "Lets each of a row of NEON accesses leave the address of the next",
    ),
    shared::DEAD_CODE,
    shared::ORDER_UPDATES,
    Pass::optional(
        "two-address",
        Run::Machine(Ssa, two_address::run),
        "Avoids copies for tied operands: turns selects around and splits indexed accesses",
    )
    .called_by_llvm("twoaddressinstruction"),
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
    shared::SHARE_SPILL_SLOTS,
    shared::SHRINK_WRAP,
    Pass::required(
        "arm-pseudo",
        Run::Machine(Allocated, expand_pseudo::run),
        "Turns copies and other pseudo-instructions into instructions",
    ),
    Pass::required(
        "prologepilog",
        Run::Machine(Allocated, frame::run),
        "Lays out the frame, and saves and restores registers",
    ),
    Pass::optional(
        "arm-ldst-opt",
        Run::Machine(Allocated, load_store_opt::run),
        "Merges adjacent accesses into `ldm`, `stm`, `ldrd` and `strd`",
    ),
    Pass::optional(
        "arm-indexing",
        Run::Machine(Allocated, indexing::run),
        "Folds the update of a pointer into a pre- or post-indexed access",
    ),
    shared::MERGE_TAILS,
    shared::DUPLICATE_TAILS,
    shared::PLACE_BLOCKS,
    Pass::optional(
        "if-converter",
        Run::Machine(Allocated, if_conversion::run),
        "Replaces short branches by conditional instructions",
    )
    .also_on_pasted_mir(),
    shared::FALL_THROUGH,
    Pass::optional(
        "arm-execution-domain-fix",
        Run::Machine(Allocated, execution_domain::choose_domains),
        "Moves floats with NEON instructions on the cores where VFP's are slower",
    ),
    Pass::optional(
        "break-false-deps",
        Run::Machine(Allocated, execution_domain::break_dependences),
        "Keeps a write to half of a `d` register from waiting for the other half",
    ),
    Pass::optional(
        "thumb2-reduce-size",
        Run::Machine(Allocated, narrow::run),
        "Gives Thumb instructions their 16-bit encodings",
    ),
    Pass::required(
        "thumb2-it",
        Run::Machine(Allocated, it_blocks::run),
        "Puts conditional Thumb instructions in IT blocks",
    ),
    Pass::pattern(constant_islands::COMPARE_AND_BRANCH, "Tests a register for zero and branches with `cbz` or `cbnz`"),
    Pass::required(
        "arm-cp-islands",
        Run::Machine(Allocated, constant_islands::run),
        "Puts constants within reach of their loads, and gives each branch and jump table a form that reaches",
    ),
    Pass::optional(
        "arm-latencies",
        Run::Machine(Allocated, stalls::run),
        "Reports where the code waits for an operand",
    ),
];
