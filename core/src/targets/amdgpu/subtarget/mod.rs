//! The machine and the ABI that a function is compiled for.

mod attributes;
mod codegen;
mod gpu;
mod instruction_set;
mod lowering;
mod memory_model;
mod occupancy;
mod reserved;
mod timing;
mod wave;

use std::ops::RangeInclusive;

pub(crate) use self::attributes::{CodeObjectVersion, DenormalMode, FloatMode, LaunchBounds};
pub(crate) use self::gpu::Gpu;
pub(crate) use self::memory_model::CacheControl;
pub(crate) use self::occupancy::{MAX_LDS_BYTES, Processor, RegisterBudget};
pub(crate) use self::wave::Wave;
use super::abi;
use super::isa::Encoding;
use super::registers::RegFile;
use crate::codegen::MirPassCx;
use crate::diagnostics::Diagnostic;
use crate::ir::{CallingConvention, FunctionAttributes, Global, GlobalKind, Module};
use crate::lir::{self, TargetProperties};
use crate::mir::RegClass;
use crate::pass::Log;
use crate::targets::{Features, SubtargetSpec};

pub(crate) struct AmdgpuSubtarget {
    gpu: &'static Gpu,
    /// Whether the input was made for another machine, so that its features mean nothing here.
    is_foreign: bool,
    properties: TargetProperties,
    pub wave: &'static Wave,
    pub processor: Processor,
    pub budget: RegisterBudget,
    pub float_mode: FloatMode,
    pub launch: LaunchBounds,
    pub code_object_version: CodeObjectVersion,
    pub is_kernel: bool,
    /// Whether a workgroup stays on one compute unit, and so shares one first-level cache.
    pub cu_mode: bool,
    /// Whether a memory instruction may be run again after a page fault, so that it must keep its address.
    pub may_replay: bool,
    /// Whether each memory instruction is waited for at once, so that a debugger can place its fault.
    pub has_precise_memory: bool,
    pub merges_accesses: bool,
    pub uses_ds128: bool,
    /// The LDS that earlier passes of LLVM have already allocated.
    pub min_lds_bytes: u64,
    /// The size of a kernel's hidden arguments, if it reads any.
    pub hidden_argument_bytes: u64,
}

impl AmdgpuSubtarget {
    pub fn new(spec: &SubtargetSpec<'_>, log: &mut Log) -> AmdgpuSubtarget {
        let gpu = Gpu::named(spec.cpu);
        // The passes that run on MIR depend on neither the ABI nor the limits, so their faults do not count there.
        if spec.is_mir {
            return AmdgpuSubtarget::with(gpu, spec.is_foreign, spec.module, spec.function, &mut Log::default());
        }
        if spec.function.is_none() {
            check_module(spec, log);
        } else {
            check_features(spec, gpu, log);
        }
        AmdgpuSubtarget::with(gpu, spec.is_foreign, spec.module, spec.function, log)
    }

    /// The subtarget of a function that has already been compiled, and so has had its diagnostics.
    pub fn for_function(&self, module: &Module, function: &Global) -> AmdgpuSubtarget {
        AmdgpuSubtarget::with(self.gpu, self.is_foreign, Some(module), Some(function), &mut Log::default())
    }

    fn with(
        gpu: &'static Gpu,
        is_foreign: bool,
        module: Option<&Module>,
        function: Option<&Global>,
        log: &mut Log,
    ) -> AmdgpuSubtarget {
        let (header, none) = (function.and_then(Global::function), FunctionAttributes::default());
        let attributes = header.map_or(&none, |header| &header.attributes);
        let features = Features::of(if is_foreign { &none } else { attributes });
        let is_kernel = header.is_some_and(|header| header.signature.convention == CallingConvention::AmdgpuKernel);
        let code_object_version = CodeObjectVersion::of(module);

        // CDNA has only waves of 64 lanes, and only compute units.
        let is_wave64 =
            gpu.is_cdna() || features.has("wavefrontsize64") || features.get("wavefrontsize32") == Some(false);
        let (wave, cu_mode) =
            (if is_wave64 { &wave::WAVE64 } else { &wave::WAVE32 }, gpu.is_cdna() || features.has("cumode"));
        let processor = if gpu.is_cdna() { Processor::CDNA } else { Processor::gfx1100(cu_mode, wave.lanes) };
        let launch = LaunchBounds::of(header, attributes, log);
        let min_sgprs = if is_kernel { abi::MAX_PRELOADED_SGPRS } else { abi::CALLING_CONVENTION_SGPRS };
        let waves_per_workgroup = launch.max_workgroup_size.div_ceil(wave.lanes);
        let mut bytes =
            |key, count| u64::from(attributes::first_number(attributes.string(key), count, log).unwrap_or(0));
        let (min_lds_bytes, hidden_bytes) = (bytes("amdgpu-lds-size", 2), bytes("amdgpu-implicitarg-num-bytes", 1));
        AmdgpuSubtarget {
            gpu,
            is_foreign,
            properties: lowering::properties(features.get("unaligned-access-mode") != Some(false)),
            wave,
            processor,
            budget: RegisterBudget::new(&processor, attributes, waves_per_workgroup, min_sgprs, log),
            float_mode: FloatMode::of(attributes, is_kernel, log),
            launch,
            code_object_version,
            is_kernel,
            cu_mode,
            may_replay: gpu.supports_xnack && features.get("xnack") != Some(false),
            has_precise_memory: features.has("precise-memory"),
            merges_accesses: features.get("load-store-opt") != Some(false),
            uses_ds128: features.get("enable-ds128") != Some(false),
            min_lds_bytes,
            hidden_argument_bytes: hidden_bytes.max(abi::hidden_argument_bytes(code_object_version)),
        }
    }

    pub fn of<'a>(cx: &MirPassCx<'a>) -> &'a AmdgpuSubtarget {
        lir::downcast(cx.subtarget)
    }

    /// The name by which the assembler and the loader know the machine. It has the modes that the first function to
    /// mention each one asks for. Code that names no mode runs in either.
    pub fn target_id(&self, module: &Module) -> String {
        let mut id = format!("amdgcn-amd-amdhsa--{}", self.gpu.name);
        if self.gpu.is_cdna() && !self.is_foreign {
            for mode in ["sramecc", "xnack"] {
                let asked = module.definitions().find_map(|id| Features::of(module[id].attributes()?).get(mode));
                if let Some(is_on) = asked {
                    id.extend([":", mode, if is_on { "+" } else { "-" }]);
                }
            }
        }
        id
    }

    /// Whether the GPU has the modes and the descriptor fields of RDNA: a wave size, and workgroup processors.
    pub fn is_rdna(&self) -> bool {
        !self.gpu.is_cdna()
    }

    /// Whether the hardware sets up `flat_scratch`. If not, code that uses scratch memory must do that.
    pub fn has_architected_scratch(&self) -> bool {
        self.encoding() != Encoding::Gfx90a
    }

    /// The SGPRs that a kernel has the dispatcher set up, whether it needs them or not.
    pub fn min_preloaded_sgprs(&self) -> u32 {
        // With fewer, gfx1100 does not start a wave of 32 lanes right.
        if self.wave.lanes == 32 { abi::MAX_PRELOADED_SGPRS } else { 0 }
    }

    /// The class of tuples of this many dwords.
    pub fn class(&self, file: RegFile, dwords: u32) -> RegClass {
        file.class(dwords, self.aligns_tuples())
    }

    /// Whether tuples of VGPRs and AGPRs start at even numbers.
    pub fn aligns_tuples(&self) -> bool {
        self.gpu.aligns_tuples
    }

    /// The offsets that a global or scratch instruction can hold. Those of a flat one are not negative.
    pub fn global_offsets(&self) -> &'static RangeInclusive<i64> {
        &self.gpu.global_offsets
    }

    /// The typed-buffer formats of one to four 32-bit components, for unsigned integers, signed ones and floats.
    pub fn dword_formats(&self) -> &'static [[i64; 4]; 3] {
        &self.gpu.dword_formats
    }

    /// A load's result must leave room for its address and for other values.
    pub fn max_scalar_load_dwords(&self) -> u32 {
        self.budget.max_sgprs / 4
    }

    /// The waves of the largest workgroup.
    pub fn waves_per_workgroup(&self) -> u32 {
        self.launch.max_workgroup_size.div_ceil(self.wave.lanes)
    }
}

/// Says what the features of a function ask for that this GPU does not have.
fn check_features(spec: &SubtargetSpec<'_>, gpu: &Gpu, log: &mut Log) {
    let Some(attribute) = spec.attributes().and_then(|attributes| attributes.string("target-features")) else { return };
    let (features, span) = (spec.features(), attribute.span);
    let (wave32, wave64) = (features.get("wavefrontsize32"), features.get("wavefrontsize64"));
    if gpu.is_cdna() && (wave32 == Some(true) || wave64 == Some(false)) {
        let what =
            format!("code that was made for waves of 32 lanes (`+wavefrontsize32`) for `{}`, which has 64", gpu.name);
        log.report(if spec.cpu_is_asked {
            Diagnostic::warning("other-machine", span, format!("this is {what}"))
                .with_note("it is wrong if it counts on the size of a wave")
        } else {
            Diagnostic::unsupported(span, what)
        });
    } else if wave32 == Some(true) && wave64 == Some(true) {
        log.report(Diagnostic::unsupported(span, "both `+wavefrontsize32` and `+wavefrontsize64`"));
    }
    if gpu.is_cdna() && features.has("tgsplit") {
        log.report(Diagnostic::unsupported(
            span,
            "the target feature `+tgsplit`: a workgroup stays on one compute unit",
        ));
    }
}

/// Says what the module as a whole asks for and does not get.
fn check_module(spec: &SubtargetSpec<'_>, log: &mut Log) {
    let triple = spec.triple;
    if !triple.parts().any(|part| matches!(part, "amdhsa" | "amdpal" | "mesa" | "mesa3d")) {
        let message = format!("the triple `{}` names no run-time system, so the code is for `amdhsa`", triple.text);
        let note = "LLVM would lay out a kernel's arguments and describe it differently";
        log.report(Diagnostic::warning("other-machine", triple.span, message).with_note(note));
    }
    let Some(module) = spec.module else { return };
    for list in ["llvm.global_ctors", "llvm.global_dtors"].into_iter().filter_map(|name| module.find(name)) {
        let global = &module[list];
        if matches!(&global.kind, GlobalKind::Variable(variable) if module.pool.size_of(variable.ty) > 0) {
            let what = format_args!("`{}`: the kernel that would run them is not generated", global.name);
            log.report(Diagnostic::unsupported(global.span, what));
        }
    }
}
