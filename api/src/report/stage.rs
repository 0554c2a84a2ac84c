//! A function as it stands after one pass.

use serde::{Deserialize, Serialize};

use super::Stats;

/// A function after one pass. The first stage of a function is the pass `input`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stage {
    /// The pass that has just run.
    pub pass: String,
    /// The function's name.
    pub function: String,
    /// Whether the pass changed the code. If not, `text`, `origins`, `blocks` and `bits` are empty.
    pub changed: bool,
    /// The size of the code.
    pub stats: Stats,
    /// The code.
    pub text: String,
    /// For each line of `text`, the line of the input that it came from, or 0.
    pub origins: Vec<u32>,
    /// The control-flow graph. The first block is the entry.
    pub blocks: Vec<StageBlock>,
    /// What is known of the registers that the instructions write.
    pub bits: Vec<TrackedBits>,
}

/// A basic block of a [`Stage`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StageBlock {
    /// Its label.
    pub name: String,
    /// The line of the stage's text that holds its label.
    pub line: u32,
    /// Its last line.
    pub end_line: u32,
    /// Where it can go next, as indices into the stage's blocks.
    pub successors: Vec<u32>,
}

impl StageBlock {
    #[doc(hidden)]
    pub fn new(name: String, line: u32, end_line: u32, successors: Vec<u32>) -> StageBlock {
        StageBlock { name, line, end_line, successors }
    }
}

/// The bits of a register that an instruction of a [`Stage`] writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrackedBits {
    /// The instruction's line in the stage's text.
    pub line: u32,
    /// The register, such as `%5`.
    pub register: String,
    /// From bit 0 up: `0`, `1`, `?` for unknown, or `%3[7]` for a copy of bit 7 of `%3`.
    pub bits: Vec<String>,
}

impl TrackedBits {
    #[doc(hidden)]
    pub fn new(line: u32, register: String, bits: Vec<String>) -> TrackedBits {
        TrackedBits { line, register, bits }
    }
}
