//! How many registers hold a value along a function's finished code.

use serde::{Deserialize, Serialize};

/// The register pressure of one function in one register file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RegisterPressure {
    /// The function's name.
    pub function: String,
    /// The register file, under the name that its [`Resource`](super::Resource) has, such as `VGPRs`.
    pub file: String,
    /// The line of the output that `live` starts with: that of the function's first instruction.
    pub output_line: u32,
    /// For each line from there to the last instruction, the registers that hold a value before its instruction or
    /// after it, whichever are more. Any other line has what the instruction before leaves.
    pub live: Vec<u32>,
    /// The highest number in `live`.
    pub peak: u32,
    /// The first line of the output that has it.
    pub peak_line: u32,
    /// What those registers hold, in the order of their numbers.
    pub values: Vec<LiveValue>,
    /// Where this file costs a GPU kernel waves, with the fewest registers first.
    pub steps: Vec<OccupancyStep>,
}

/// A value that is live at the peak of a [`RegisterPressure`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LiveValue {
    /// Its registers as the output writes them, such as `v[4:7]`.
    pub registers: String,
    /// How many those are.
    pub count: u32,
    /// The line of the output that writes it, or 0 if it is there when the function starts. If several lines do, it is
    /// the nearest on a way to the peak.
    pub output_line: u32,
    /// The line of the input that this one came from, or 0.
    pub line: u32,
}

/// A number of registers with which so many waves just fit in a SIMD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OccupancyStep {
    /// With one more, fewer waves fit.
    pub registers: u32,
    /// The waves per SIMD, if nothing else limits them.
    pub waves: u32,
}
