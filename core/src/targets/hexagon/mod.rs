//! Hexagon: a DSP that runs up to four instructions at once, in packets.

pub(crate) mod asm;
mod bits;
mod combine;
mod expand;
mod extenders;
mod forms;
mod frame;
mod instructions;
mod legality;
mod machine;
pub(crate) mod packet;
mod packetize;
mod patterns;
mod pipeline;
mod pipeliner;
mod predication;
mod print;
mod relax;
mod resched;
mod select;
mod simplify;
mod ssa_passes;
mod tail_calls;
mod wording;

pub(crate) use backlit_isa::hexagon as isa;

use self::isa::Core;
use super::Description;
use crate::pipeline::Cpu;

pub(crate) static DESCRIPTION: Description = Description {
    isa: &isa::ISA,
    triple: "hexagon-unknown-elf",
    data_layout: "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-\
                  v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    pipeline: pipeline::PIPELINE,
    backend: |cpu| Box::new(Hexagon { core: core_of(cpu) }),
};

/// The back end for one core.
struct Hexagon {
    core: Core,
}

fn core_of(cpu: Cpu) -> Core {
    Core::all(true).nth(cpu.index).expect("the table has every core that can be chosen")
}
