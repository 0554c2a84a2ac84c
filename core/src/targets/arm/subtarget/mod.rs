//! The machine and the ABI that a function is compiled for.

mod codegen;
mod cpu;
mod lowering;

pub(crate) use self::cpu::Cpu;
use crate::codegen::MirPassCx;
use crate::diagnostics::Diagnostic;
use crate::lir;
use crate::pass::Log;
use crate::targets::SubtargetSpec;

pub(crate) struct ArmSubtarget {
    pub cpu: &'static Cpu,
    pub has_neon: bool,
    /// Has `d16` to `d31`.
    pub has_d32: bool,
}

impl ArmSubtarget {
    pub fn new(spec: &SubtargetSpec<'_>, log: &mut Log) -> ArmSubtarget {
        if spec.module.is_some() && spec.function.is_none() {
            let mut note = |message| log.report(Diagnostic::note("other-machine", spec.triple.span, message));
            if spec.triple.arch().starts_with("thumb") {
                note("A32 replaces Thumb");
            }
            if spec.triple.text.ends_with("eabi") {
                note("floating-point arguments go in VFP registers, as for `eabihf`");
            }
        }
        let features = spec.features();
        ArmSubtarget {
            cpu: Cpu::named(spec.cpu).expect("the table has every core that can be chosen"),
            has_neon: features.has("neon"),
            has_d32: features.has("neon") || features.has("d32"),
        }
    }

    pub fn of<'a>(cx: &MirPassCx<'a>) -> &'a ArmSubtarget {
        lir::downcast(cx.subtarget)
    }
}
