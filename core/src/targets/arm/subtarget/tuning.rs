//! What makes code fast on a CPU: its latencies and its preferences.

use crate::targets::arm::isa::Model;

pub(crate) struct Tuning {
    /// The CPU that it describes.
    pub name: &'static str,
    /// The itineraries that LLVM uses for that CPU. The M profile has none.
    pub(super) model: Option<Model>,
    /// How many instructions it can start in a cycle.
    pub issue_width: u32,
    /// What a taken branch costs besides its own cycle, if it is predicted as well as the core can.
    pub taken_branch_cycles: u32,
    /// `vmla` is no slower than `vmul` and `vadd`.
    pub has_fast_vmla: bool,
    /// The same for `vfma`. On a Cortex-M4 it takes three cycles, and each of the two takes one.
    pub has_fast_vfma: bool,
    /// VFP and NEON are separate pipelines, and NEON's moves are the faster ones.
    pub prefers_neon_moves: bool,
    /// It renames whole `d` registers, so a write to an `s` register waits for the other half.
    pub has_partial_update_stalls: bool,
    /// The cycles that a mispredicted branch costs.
    pub mispredict_penalty: u32,
    /// What an `it` costs. A core often issues it together with the instruction before, or only decodes it.
    pub it_cycles: f32,
}

pub(super) static CORTEX_A7: Tuning = Tuning {
    name: "cortex-a7",
    model: Some(Model::CortexA8),
    issue_width: 2,
    taken_branch_cycles: 0,
    has_fast_vmla: false,
    has_fast_vfma: false,
    prefers_neon_moves: false,
    has_partial_update_stalls: false,
    mispredict_penalty: 8,
    it_cycles: 0.5,
};
pub(super) static CORTEX_A8: Tuning =
    Tuning { name: "cortex-a8", prefers_neon_moves: true, mispredict_penalty: 13, ..CORTEX_A7 };
pub(super) static CORTEX_A9: Tuning = Tuning {
    name: "cortex-a9",
    model: Some(Model::CortexA9),
    has_fast_vmla: true,
    has_fast_vfma: true,
    it_cycles: 0.25,
    prefers_neon_moves: true,
    ..CORTEX_A7
};
pub(super) static CORTEX_A15: Tuning =
    Tuning { name: "cortex-a15", prefers_neon_moves: false, has_partial_update_stalls: true, ..CORTEX_A9 };
pub(super) static CORTEX_M3: Tuning = Tuning {
    name: "cortex-m3",
    model: None,
    issue_width: 1,
    taken_branch_cycles: 1,
    mispredict_penalty: 2,
    ..CORTEX_A7
};
pub(super) static CORTEX_M4: Tuning = Tuning { name: "cortex-m4", ..CORTEX_M3 };
pub(super) static CORTEX_M33: Tuning = Tuning { name: "cortex-m33", ..CORTEX_M3 };
pub(super) static CORTEX_M7: Tuning =
    Tuning { name: "cortex-m7", model: None, has_fast_vfma: true, mispredict_penalty: 6, ..CORTEX_A7 };
