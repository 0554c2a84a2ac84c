//! The facts that differ from one GPU to the next.

use std::ops::RangeInclusive;

use crate::targets::amdgpu::isa::Encoding;

/// One of [`Target::cpus`](crate::Target::cpus).
pub(crate) struct Gpu {
    pub name: &'static str,
    /// None if only MIR is read for it.
    pub encoding: Option<Encoding>,
    /// Whether tuples of VGPRs and AGPRs start at even numbers.
    pub aligns_tuples: bool,
    /// Whether it can run a memory instruction again after a page fault.
    pub supports_xnack: bool,
    /// The offsets that a global or scratch instruction can hold. Those of a flat one are not negative.
    pub global_offsets: RangeInclusive<i64>,
    /// The typed-buffer formats of one to four 32-bit components, for unsigned integers, signed ones and floats.
    pub dword_formats: [[i64; 4]; 3],
}

const GFX900: Gpu = Gpu {
    name: "gfx900",
    encoding: None,
    aligns_tuples: false,
    supports_xnack: true,
    global_offsets: -4096..=4095,
    dword_formats: [[68, 75, 77, 78], [84, 91, 93, 94], [116, 123, 125, 126]],
};

static GPUS: [Gpu; 5] = [
    GFX900,
    Gpu { name: "gfx90a", encoding: Some(Encoding::Gfx90a), aligns_tuples: true, ..GFX900 },
    Gpu { name: "gfx942", encoding: Some(Encoding::Gfx942), aligns_tuples: true, ..GFX900 },
    Gpu {
        name: "gfx1030",
        supports_xnack: false,
        global_offsets: -2048..=2047,
        dword_formats: [[20, 62, 72, 75], [21, 63, 73, 76], [22, 64, 74, 77]],
        ..GFX900
    },
    Gpu {
        name: "gfx1100",
        encoding: Some(Encoding::Gfx1100),
        supports_xnack: false,
        dword_formats: [[20, 48, 58, 61], [21, 49, 59, 62], [22, 50, 60, 63]],
        ..GFX900
    },
];

impl Gpu {
    /// Whether it is one of the compute GPUs that descend from gfx9.
    pub fn is_cdna(&self) -> bool {
        matches!(self.encoding, Some(Encoding::Gfx90a | Encoding::Gfx942))
    }

    pub fn named(cpu: &str) -> &'static Gpu {
        GPUS.iter().find(|gpu| gpu.name == cpu).expect("every CPU that can be chosen has a row")
    }
}
