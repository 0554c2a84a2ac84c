//! AMDGPU: kernels and functions for gfx1100, gfx90a and gfx942, and the merging of accesses for other GPUs too.

mod abi;
mod instructions;
mod matrix;
mod mc;
mod passes;
mod pipeline;
mod registers;
mod select;
mod settings;
mod subtarget;

pub(crate) use backlit_isa::amdgpu as isa;

use self::subtarget::{AmdgpuSubtarget, Gpu};
use super::Backend;
use super::facts;
use crate::mir::Opcode;
use crate::pipeline::Pipeline;
use crate::report::InstructionFacts;

pub(crate) static BACKEND: Backend = Backend {
    isa: &isa::ISA,
    triple: "amdgcn-amd-amdhsa",
    data_layout: "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
        p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
        v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
    pipeline: Pipeline(pipeline::PIPELINE),
    settings: settings::ROWS,
    compiles_ir: |cpu| Gpu::named(cpu).encoding.is_some(),
    knows_cpu: |_| false,
    has_loose_operands: true,
    subtarget: |spec, log| Box::new(AmdgpuSubtarget::new(spec, log)),
    instruction_facts,
};

fn instruction_facts(line: &str, cpu: &str) -> Option<InstructionFacts> {
    // No assembly is printed for the other GPUs.
    let encoding = Gpu::named(cpu).encoding.unwrap_or(isa::Encoding::Gfx1100);
    let opcode = facts::opcode_of_mir(&isa::ISA, line)
        .or_else(|| opcode_of_mnemonic(line.split_whitespace().next()?, encoding))?;
    Some(facts::from_table(&isa::ISA, opcode))
}

/// The first opcode that is printed with this mnemonic.
fn opcode_of_mnemonic(word: &str, encoding: isa::Encoding) -> Option<Opcode> {
    let has_it = |&opcode: &Opcode| {
        let mnemonic = isa::mnemonic(opcode, encoding);
        mnemonic.is_some_and(|[stem, suffix]| word.strip_prefix(stem) == Some(suffix))
    };
    (0..isa::ISA.opcode_count() as u16).map(Opcode).find(has_it)
}
