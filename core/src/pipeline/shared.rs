//! The rows that the pipelines of all targets share.

use super::{Pass, Run};
use crate::codegen::{block_placement, branch_folding, dead_code, regalloc};
use crate::mir::Form;

pub(crate) const DEAD_CODE: Pass = Pass::optional(
    "dead-mi-elimination",
    Run::Machine(Form::Ssa, dead_code::run),
    "Removes instructions whose results nothing needs",
);

pub(crate) const LEAVE_SSA: Pass = Pass::required(
    "phi-node-elimination",
    Run::Machine(Form::Ssa, regalloc::leave_ssa::run),
    "Turns phis, register sequences and tied operands into copies",
);

pub(crate) const COALESCE: Pass = Pass::optional(
    "register-coalescer",
    Run::Machine(Form::Virtual, regalloc::coalesce::run),
    "Removes copies by giving both sides one register",
);

pub(crate) const ALLOCATE: Pass = Pass::required(
    "regalloc",
    Run::Machine(Form::Virtual, regalloc::run),
    "Gives every value a register, splitting and spilling those that do not fit",
)
.called_by_llvm("greedy");

pub(crate) const FOLD_BRANCHES: Pass = Pass::optional(
    "branch-folder",
    Run::Machine(Form::Allocated, branch_folding::run),
    "Bypasses empty blocks and joins blocks that always run together",
);

pub(crate) const PLACE_BLOCKS: Pass = Pass::optional(
    "block-placement",
    Run::Machine(Form::Allocated, block_placement::place_blocks),
    "Orders blocks so that the likeliest paths fall through",
);

/// Every pass before this one finds an explicit jump at the end of each block that goes on.
pub(crate) const FALL_THROUGH: Pass = Pass::required(
    "fall-through",
    Run::Machine(Form::Allocated, block_placement::use_fallthrough),
    "Removes jumps to the next block",
);
