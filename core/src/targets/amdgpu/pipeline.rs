//! AMDGPU's passes, in order.

use super::passes::{
    accumulate, branch_relaxation, control_flow, cse, dpp_combine, dual_issue, expand_pseudos, frame, hard_clauses,
    hazards, load_store_opt, packed_math, pre_emit_peephole, prepare, resource_usage, schedule, sdwa, shrink, waitcnt,
};
use super::registers::RegFile;
use super::select;
use crate::codegen::regalloc;
use crate::mir::{Form, RegClass};
use crate::pipeline::{Pass, Run, ir_passes, lir_passes, shared};

pub(crate) const PIPELINE: &[&[Pass]] = &[ir_passes::PASSES_INLINING_ALL, LIR_PASSES, MACHINE_PASSES];

const LIR_PASSES: &[Pass] = &[
    lir_passes::LEGALIZE,
    Pass::required(
        "amdgpu-lower-intrinsics",
        Run::Legal(prepare::lower_intrinsics),
        "Turns kernel arguments into loads, built-in functions into plain operations, and some atomics into loops",
    ),
    lir_passes::DIVIDE_BY_CONSTANT,
    lir_passes::COMBINE_VECTORS,
    lir_passes::MERGE_ACCESSES,
    lir_passes::EXPAND_OPS,
    Pass::required(
        "amdgpu-lower-vectors",
        Run::Legal(packed_math::run),
        "Chooses packed instructions and byte permutes for operations on short vectors",
    ),
    Pass::required(
        "amdgpu-codegenprepare",
        Run::Legal(prepare::expand_arithmetic),
        "Builds division, square roots and math functions from the GPU's approximations",
    ),
    // The others serve calls, hardware loops and addressing modes that a GPU lacks.
    lir_passes::DEMANDED_BITS,
    lir_passes::COMBINE,
    lir_passes::FORM_SELECTS,
    Pass::optional(
        "separate-const-offset-from-gep",
        Run::Legal(prepare::separate_offsets),
        "Moves the constant parts of an address to where an access adds them for free",
    ),
    lir_passes::CSE,
    lir_passes::LICM,
    lir_passes::SINK,
    Pass::required(
        "fix-irreducible",
        Run::Legal(prepare::irreducible::run),
        "Gives a cycle with several entries a single header",
    ),
];

fn is_vector(class: RegClass) -> bool {
    RegFile::of_class(class) != RegFile::Scalar
}

const MACHINE_PASSES: &[Pass] = &[
    Pass::required(
        "amdgpu-isel",
        Run::Select(select::run),
        "Finds the values that all lanes share, and chooses scalar instructions for them and vector ones for the rest",
    ),
    Pass::optional("machine-cse", Run::Machine(Form::Ssa, cse::run), "Reuses constants, addresses and other results"),
    Pass::optional(
        "si-load-store-opt",
        Run::Machine(Form::Ssa, load_store_opt::run),
        "Merges loads and stores of neighbouring memory into wider ones",
    )
    .also_on_pasted_mir(),
    Pass::optional(
        "gcn-dpp-combine",
        Run::Machine(Form::Ssa, dpp_combine::run),
        "Lets an instruction fetch a source from another lane itself",
    ),
    Pass::optional(
        "si-peephole-sdwa",
        Run::Machine(Form::Ssa, sdwa::run),
        "On CDNA, lets an instruction select a byte or a half of a source itself",
    ),
    shared::DEAD_CODE,
    shared::LEAVE_SSA,
    Pass::optional(
        "amdgpu-accumulate-in-place",
        Run::Machine(Form::Virtual, accumulate::run),
        "Lets a multiply-add of floats or of matrices write its result over the sum that it adds to",
    ),
    Pass::optional(
        "vgpr-coalescer",
        Run::Machine(Form::Virtual, |func, cx| regalloc::coalesce::run_on(func, cx, is_vector)),
        "Removes copies between vector registers by giving both sides one",
    ),
    Pass {
        run: Run::Machine(Form::Virtual, schedule::run),
        description: "Orders instructions for the most waves, and then starts loads early and in clauses",
        ..shared::SCHEDULE
    },
    shared::SPLIT_LIVE_RANGES,
    Pass::required(
        "vgpr-regalloc",
        Run::Machine(Form::Virtual, |func, cx| regalloc::run_on(func, cx, is_vector)),
        "Gives vector values their registers, along the paths that one lane can take",
    ),
    Pass::required(
        "si-lower-control-flow",
        Run::Machine(Form::Virtual, control_flow::lower::run),
        "Lets the wave take both ways of a divergent branch, each under a mask of its lanes",
    ),
    Pass { description: "Removes copies between scalar registers by giving both sides one", ..shared::COALESCE },
    Pass {
        description: "Gives scalar values and masks their registers, along the paths of the wave",
        ..shared::ALLOCATE
    },
    Pass::required(
        "prologepilog",
        Run::Machine(Form::Allocated, frame::run),
        "Lays out the stack in scratch memory, and keeps spilled scalars in the lanes of vector registers",
    ),
    Pass::required("postrapseudos", Run::Machine(Form::Allocated, expand_pseudos::run), "Turns copies into moves"),
    shared::FOLD_BRANCHES,
    shared::FALL_THROUGH,
    Pass::optional(
        "si-pre-emit-peephole",
        Run::Machine(Form::Allocated, pre_emit_peephole::run),
        "Drops branches around a few masked instructions, and masks that nothing runs under",
    ),
    Pass::optional(
        "si-shrink-instructions",
        Run::Machine(Form::Allocated, shrink::run),
        "Uses the 32-bit encoding of vector instructions where the operands allow it",
    ),
    Pass::required(
        "si-insert-waitcnts",
        Run::Machine(Form::Allocated, waitcnt::run),
        "Waits for each load before its result is used, and for earlier accesses at a fence",
    ),
    Pass::optional(
        "gcn-create-vopd",
        Run::Machine(Form::Allocated, dual_issue::run),
        "On gfx1100 in waves of 32 lanes, pairs vector instructions that can be issued together",
    ),
    Pass::required(
        "post-RA-hazard-rec",
        Run::Machine(Form::Allocated, hazards::run),
        "Waits where the hardware would let an instruction see a register too early",
    ),
    Pass::optional(
        "si-insert-hard-clauses",
        Run::Machine(Form::Allocated, hard_clauses::run),
        "Marks runs of loads or stores, which gfx1100 then starts without other waves between them",
    ),
    Pass::required(
        "branch-relaxation",
        Run::Machine(Form::Allocated, branch_relaxation::run),
        "Lets branches over more than 128 KiB compute their target",
    ),
    Pass::required(
        "amdgpu-resource-usage",
        Run::Machine(Form::Allocated, resource_usage::run),
        "Counts registers and memory, and how many waves they leave room for",
    ),
];
