//! What differs between the GPUs, and the address spaces that they share.

use std::ops::RangeInclusive;

/// LLVM's numbers for the address spaces.
pub(super) mod space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    /// The global data share, which few programs use.
    pub const REGION: u32 = 2;
    /// The local data share, LDS.
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    /// Each work-item's stack, or scratch.
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32_BIT: u32 = 6;
    pub const BUFFER_FAT_POINTER: u32 = 7;
    pub const BUFFER_RESOURCE: u32 = 8;
    pub const BUFFER_STRIDED_POINTER: u32 = 9;

    /// Whether an address of one space can name the same byte as an address of the other.
    pub fn overlap(first: u32, second: u32) -> bool {
        let is_apart = |space| matches!(space, REGION | LOCAL | PRIVATE);
        first == second || first == FLAT || second == FLAT || !(is_apart(first) || is_apart(second))
    }
}

/// A GPU, in the order of [`Target::cpus`](crate::Target::cpus).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gpu {
    Gfx900,
    Gfx90a,
    Gfx1030,
    Gfx1100,
}

impl Gpu {
    pub fn named(cpu: &str) -> Gpu {
        let index = crate::Target::Amdgpu.cpus().iter().position(|&known| known == cpu);
        [Gpu::Gfx900, Gpu::Gfx90a, Gpu::Gfx1030, Gpu::Gfx1100][index.expect("the CPU is one that can be chosen")]
    }

    /// Whether tuples of vector registers start at even numbers.
    pub fn aligns_tuples(self) -> bool {
        self == Gpu::Gfx90a
    }

    /// The offsets that a global or scratch instruction can hold. Those of a flat one are not negative.
    pub fn global_offsets(self) -> RangeInclusive<i64> {
        if self == Gpu::Gfx1030 { -2048..=2047 } else { -4096..=4095 }
    }

    /// The typed-buffer formats of one to four 32-bit components: unsigned, signed and float.
    pub fn word_formats(self) -> [[i64; 4]; 3] {
        let (unsigned, steps) = match self {
            Gpu::Gfx900 | Gpu::Gfx90a => ([68, 75, 77, 78], [0, 16, 48]),
            Gpu::Gfx1030 => ([20, 62, 72, 75], [0, 1, 2]),
            Gpu::Gfx1100 => ([20, 48, 58, 61], [0, 1, 2]),
        };
        steps.map(|step| unsigned.map(|format| format + step))
    }
}
