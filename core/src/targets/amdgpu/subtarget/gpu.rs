//! What differs between the GPUs.

use std::ops::RangeInclusive;

/// A GPU, in the order of [`Target::cpus`](crate::Target::cpus).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gpu {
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
    pub fn dword_formats(self) -> [[i64; 4]; 3] {
        let (unsigned, steps) = match self {
            Gpu::Gfx900 | Gpu::Gfx90a => ([68, 75, 77, 78], [0, 16, 48]),
            Gpu::Gfx1030 => ([20, 62, 72, 75], [0, 1, 2]),
            Gpu::Gfx1100 => ([20, 48, 58, 61], [0, 1, 2]),
        };
        steps.map(|step| unsigned.map(|format| format + step))
    }
}
