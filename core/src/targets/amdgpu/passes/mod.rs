//! The passes of AMDGPU's own, apart from instruction selection.

pub(super) mod accumulate;
pub(super) mod branch_relaxation;
pub(super) mod control_flow;
pub(super) mod cse;
pub(super) mod dpp_combine;
pub(super) mod dual_issue;
pub(super) mod expand_pseudos;
pub(super) mod frame;
pub(super) mod hard_clauses;
pub(super) mod hazards;
pub(super) mod load_store_opt;
pub(super) mod packed_math;
pub(super) mod pre_emit_peephole;
pub(super) mod prepare;
pub(super) mod resource_usage;
mod scalar_spills;
pub(super) mod schedule;
pub(super) mod sdwa;
pub(super) mod shrink;
mod sources;
mod vector_spills;
pub(super) mod waitcnt;
