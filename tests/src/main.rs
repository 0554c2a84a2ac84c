//! Tests through the public API. `docs/testing.md` describes the format of the files in `tests/files`.

mod amdgpu;
mod architecture;
mod execute;
mod features;
mod filetest;
mod hvx_intrinsics;
mod machine_verifier;
mod packets;
mod remarks;
mod reuse;
mod robustness;
mod scheduling;
mod simulator;
mod source_lines;
mod threads;
mod timing;
