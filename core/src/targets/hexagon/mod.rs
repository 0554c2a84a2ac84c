//! Hexagon: a DSP that runs up to four instructions at once, in packets.

mod abi;
pub(crate) mod asm;
#[cfg(feature = "encoding")]
pub(crate) mod encoding;
mod forms;
mod hvx;
mod instructions;
mod mc;
pub(crate) mod packet;
mod passes;
mod relocation;
#[cfg(feature = "encoding")]
mod repack;
mod report;
mod select;
mod settings;
#[cfg(feature = "sim")]
pub(crate) mod sim;
mod subtarget;
pub(crate) mod timing;
mod vectors;
mod words;

pub(crate) use backlit_isa::hexagon as isa;

use self::isa::Core;
use self::subtarget::HexagonSubtarget;
use super::{AsmChecker, Backend, facts};
use crate::pipeline::Pipeline;
use crate::report::InstructionFacts;

pub(crate) static BACKEND: Backend = Backend {
    isa: &isa::ISA,
    triple: "hexagon-unknown-elf",
    data_layout: "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-\
                  v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    pipeline: Pipeline(passes::PIPELINE),
    settings: settings::ROWS,
    compiles_ir: |_| true,
    knows_cpu: |_| false,
    has_loose_operands: false,
    subtarget: |spec, _| Box::new(HexagonSubtarget::new(spec)),
    instruction_facts: if cfg!(feature = "hexagon-asm") { instruction_facts } else { |_, _| None },
};

pub(crate) static ASM_CHECKER: AsmChecker = AsmChecker {
    check: asm::check,
    instruction_facts,
    #[cfg(feature = "encoding")]
    assemble: encoding::assemble,
    #[cfg(feature = "encoding")]
    disassemble: encoding::disassemble,
    #[cfg(feature = "encoding")]
    pack: repack::pack,
};

fn instruction_facts(line: &str, cpu: &str) -> Option<InstructionFacts> {
    let core = Core::named(cpu, true)?;
    let Some(opcode) = facts::opcode_of_mir(&isa::ISA, line) else { return asm::describe(line, core) };
    let mut described = asm::describe_opcode(opcode, core);
    described.facts.extend(facts::from_table(&isa::ISA, opcode).facts);
    Some(described)
}
