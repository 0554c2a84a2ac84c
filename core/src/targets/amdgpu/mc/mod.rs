//! An amdhsa assembly file as machine code: functions, kernel descriptors and metadata.

mod descriptor;
mod lower;
mod metadata;
mod printer;
mod resources;

use super::abi::space;
use super::passes::resource_usage::{Occupancy, Usage};
use super::subtarget::AmdgpuSubtarget;
use crate::codegen::register_pressure::PrintedCode;
use crate::ir::GlobalId;
use crate::mc::{AsmInfo, Directive, FunctionEmitter, InstPrinter, Item, ObjectFile, Section, Stream};
use crate::mir::Function;
use crate::pass::Log;
use crate::report::RegisterPressure;
use crate::targets::{AsmPrinter, Resources};

static ASM_INFO: AsmInfo = AsmInfo {
    comment: ";",
    function_align: 4,
    address_bytes: 8,
    always_pic: true,
    holds_space: |address_space| !matches!(address_space, space::LOCAL | space::REGION | space::PRIVATE),
};

const KERNEL_ALIGN: u32 = 256;

impl AsmPrinter for AmdgpuSubtarget {
    fn asm_info(&self) -> &'static AsmInfo {
        &ASM_INFO
    }

    fn inst_printer(&self) -> &dyn InstPrinter {
        self
    }

    fn emit_start(&self, object: &ObjectFile<'_>, out: &mut Stream) {
        // LLVM spells the HSA directives with a space, not a tab, and scripts search for that.
        out.push(Item::Raw(format!("\t.amdgcn_target \"{}\"", self.target_id(object.module))));
        out.push(Item::Raw(format!("\t.amdhsa_code_object_version {}", self.code_object_version as u8)));
        object.emit_header(out);
    }

    fn emit_function(&self, emitter: &mut FunctionEmitter<'_>) {
        emitter.begin(emitter.object.section(emitter.id), if self.is_kernel { KERNEL_ALIGN } else { 1 });
        lower::emit_code(self, emitter);
        emitter.end();
        if self.is_kernel {
            descriptor::emit(self, emitter);
        }
        resources::emit_comments(self, emitter.func, &mut emitter.out);
    }

    fn occupancy_limit(&self, resources: Resources<'_>) -> Option<&'static str> {
        if self.is_kernel { Occupancy::new(self, Usage::reported(resources)).limit_name() } else { None }
    }

    fn pressure_stage(&self) -> Option<&'static str> {
        Some("vgpr-regalloc")
    }

    fn register_pressure(&self, stage: &Function, printed: &PrintedCode<'_>) -> Vec<RegisterPressure> {
        resources::pressure(self, stage, printed)
    }

    fn emit_end(
        &self,
        object: &ObjectFile<'_>,
        compiled: &[(GlobalId, Resources<'_>)],
        out: &mut Stream,
        log: &mut Log,
    ) {
        // The GPU fetches some cache lines beyond the last instruction.
        let (word, align, count) = self.code_end_padding();
        out.directive(Directive::Section(Box::new(Section::standard(".text"))));
        out.directive(Directive::target("p2alignl", format_args!("{}, {word:#x}", align.ilog2())));
        out.directive(Directive::target("fill", format_args!("{count}, 4, {word:#x}")));
        object.emit_globals(out, log);
        metadata::emit(self, object.module, compiled, out);
    }
}
