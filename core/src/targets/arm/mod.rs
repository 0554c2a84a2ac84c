//! ARMv7-A: the A32 instruction set with VFP, and the hard-float calling convention.

mod abi;
mod block_copy;
mod code;
mod cores;
mod domain;
mod expand;
pub(super) mod facts;
mod frame;
mod guard;
mod indexing;
mod islands;
mod legality;
mod machine;
mod multiple;
mod peephole;
mod pipeline;
mod predication;
mod print;
mod same_value;
mod select;
mod stack_slots;
mod stalls;
mod tail_calls;
mod two_address;

pub(crate) use backlit_isa::arm as isa;

use self::cores::Core;
use super::Description;

pub(crate) static DESCRIPTION: Description = Description {
    isa: &isa::ISA,
    triple: "armv7a-unknown-linux-gnueabihf",
    data_layout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    pipeline: pipeline::PIPELINE,
    backend: |cpu| Box::new(Arm { core: Core::of(cpu) }),
};

/// The back end for one core.
struct Arm {
    core: &'static Core,
}
