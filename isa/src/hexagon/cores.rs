//! The Hexagon cores.

use super::{Attrs, info};
use crate::Opcode;

/// In the order of the table's columns.
const CORES: [(&str, u8); 14] = [
    ("hexagonv60", 60),
    ("hexagonv62", 62),
    ("hexagonv65", 65),
    ("hexagonv66", 66),
    ("hexagonv67", 67),
    ("hexagonv67t", 67),
    ("hexagonv68", 68),
    ("hexagonv69", 69),
    ("hexagonv71", 71),
    ("hexagonv71t", 71),
    ("hexagonv73", 73),
    ("hexagonv75", 75),
    ("hexagonv79", 79),
    ("hexagonv81", 81),
];

/// A core, with or without HVX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Core {
    pub(super) index: u8,
    pub hvx: bool,
}

impl Core {
    /// From a name such as `hexagonv68`.
    pub fn named(name: &str, hvx: bool) -> Option<Core> {
        Core::all(hvx).find(|core| core.name() == name)
    }

    /// Oldest first.
    pub fn all(hvx: bool) -> impl Iterator<Item = Core> {
        (0..CORES.len() as u8).map(move |index| Core { index, hvx })
    }

    pub fn name(self) -> &'static str {
        CORES[usize::from(self.index)].0
    }

    /// 68 for `hexagonv68`.
    #[inline]
    pub fn version(self) -> u8 {
        CORES[usize::from(self.index)].1
    }

    /// For a tiny core, which has three slots and no duplexes, the full core of the same version.
    #[inline]
    pub fn full_size(self) -> Option<Core> {
        self.name().ends_with('t').then(|| Core { index: self.index - 1, ..self })
    }

    /// Pseudo-instructions without a text exist on every core.
    #[inline]
    pub fn has(self, op: Opcode) -> bool {
        let info = info(op);
        info.lacking >> self.index & 1 == 0 && (self.hvx || !info.has(Attrs::HVX))
    }
}
