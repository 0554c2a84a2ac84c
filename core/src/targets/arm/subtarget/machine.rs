//! Settles a function's CPU and features from the options, the triple and its attributes, and refuses the machines
//! that we have no code for.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::triple::Architecture;
use super::{Cpu, Features};
use crate::diagnostics::Diagnostic;
use crate::ir::FunctionAttributes;
use crate::targets::{self, SubtargetSpec};

pub(super) fn resolve(spec: &SubtargetSpec<'_>) -> (Cpu, Features) {
    if spec.function.is_some() {
        return resolve_function(spec, spec.attributes());
    }
    // The assembler must accept the code of every function. A CPU is named only if all of them are for it.
    // Many functions share one list of attributes.
    let mut seen = FxHashSet::default();
    let distinct = definitions(spec).filter(|attributes| seen.insert(Arc::as_ptr(&attributes.list)));
    let mut machines = distinct.map(|attributes| resolve_function(spec, Some(attributes)));
    let (mut cpu, mut features) = machines.next().unwrap_or_else(|| resolve_function(spec, None));
    for (other, other_features) in machines {
        // A restriction holds for the module only if every function keeps to it.
        let broken = (features ^ other_features) & (Features::STRICT_ALIGN | Features::RESERVE_R9);
        features = (features | other_features) - broken;
        if other.name != cpu.name {
            cpu = Cpu::generic();
        }
    }
    (cpu, features)
}

/// The attributes of each function that the module defines.
fn definitions<'a>(spec: &SubtargetSpec<'a>) -> impl Iterator<Item = &'a FunctionAttributes> {
    spec.module.into_iter().flat_map(|module| module.definitions().filter_map(|id| module[id].attributes()))
}

fn resolve_function(spec: &SubtargetSpec<'_>, attributes: Option<&FunctionAttributes>) -> (Cpu, Features) {
    let architecture = Architecture::parse(spec.triple.arch());
    let own_attributes = if spec.is_foreign { None } else { attributes };
    let is_a_profile =
        architecture.features & (Features::V7 | Features::R_PROFILE | Features::M_PROFILE) == Features::V7;
    let chosen = Cpu::named(spec.module_cpu).unwrap_or_else(Cpu::generic);
    let cpu = match own_attributes.and_then(|attributes| Cpu::named(attributes.get("target-cpu")?)) {
        _ if spec.cpu_is_asked => chosen,
        Some(named) => named,
        // The default CPU must not replace a triple that is for another kind of core.
        None if architecture.has_version && !is_a_profile && chosen.name == crate::Target::Arm.default_cpu() => {
            Cpu::generic()
        }
        None => chosen,
    };

    let mut features = if cpu.is_generic() { architecture.features } else { cpu.features };
    features.set(Features::THUMB_MODE, architecture.is_thumb);
    for (name, is_on) in own_attributes.into_iter().flat_map(|attributes| targets::Features::of(attributes).iter()) {
        features.switch(name, is_on);
    }
    if spec.cpu_is_asked {
        // The code must run on that CPU, even if the input was made for a larger one. Each may have NEON,
        // unless it is of the M profile.
        features.remove(Features::HARDWARE - cpu.features - Features::NEON);
        features.insert(cpu.features & Features::M_PROFILE);
    }
    if features.contains(Features::M_PROFILE) {
        features = (features | Features::THUMB_MODE) - Features::NEON;
    }
    let uses_soft_float = attributes.is_some_and(|attributes| attributes.get("use-soft-float") == Some("true"));
    if uses_soft_float || features.contains(Features::SOFT_FLOAT) || !features.contains(Features::VFP2) {
        features.remove(Features::FPU);
    } else if !features.contains(Features::FP64) {
        // A `d` register is then copied as its two `s` registers, which the upper sixteen lack.
        features.remove(Features::D32);
    }
    (cpu, features)
}

/// The error for a machine that is refused.
pub(super) fn check(spec: &SubtargetSpec<'_>, cpu: Cpu, features: Features) -> Option<Diagnostic> {
    let attributes = spec.attributes().or_else(|| definitions(spec).next());
    let named_cpu = attributes.and_then(|attributes| attributes.string("target-cpu"));
    let (machine, span) = match named_cpu {
        _ if cpu.is_generic() => (spec.triple.arch(), spec.triple.span),
        Some(named) => (cpu.name, named.span),
        None => (cpu.name, spec.triple.span),
    };
    let is_m_profile = features.contains(Features::M_PROFILE);
    if !features.contains(Features::V7) {
        let (reason, help) = match is_m_profile {
            true => (
                "ARMv6-M and ARMv8-M Baseline lack Thumb-2, and Thumb-1 is not generated",
                "to get code for an ARMv7-M core instead, choose a CPU such as `cortex-m3`",
            ),
            false => {
                ("it is older than ARMv7", "to get code for an ARMv7-A core instead, choose a CPU such as `cortex-a15`")
            }
        };
        return Some(Diagnostic::unsupported(span, format!("for `{machine}`: {reason}")).help(help));
    }
    if features.contains(Features::EXECUTE_ONLY | Features::NO_MOVT) {
        return Some(Diagnostic::unsupported(spec.function?.span, "`+execute-only` together with `+no-movt`"));
    }
    None
}
