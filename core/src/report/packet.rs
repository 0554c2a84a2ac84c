//! Hexagon packets, as the page draws them.

use serde::{Deserialize, Serialize};

/// Instructions that run together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Packet {
    /// Its first line: in the input if that is assembly, else in the output.
    pub line: u32,
    /// Its size in 32-bit words.
    pub words: u32,
}
