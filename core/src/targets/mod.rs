//! The targets. None of them knows another, and the driver knows each only by its row of the [`REGISTRY`].

#[cfg(feature = "amdgpu")]
mod amdgpu;
#[cfg(feature = "arm")]
mod arm;
mod backend;
mod facts;
#[cfg(any(feature = "hexagon-asm", feature = "hexagon-compiler"))]
mod hexagon;
mod spec;

pub(crate) use self::backend::{AsmChecker, AsmInput, AsmPrinter, AsmReview, Backend, Resources};
#[cfg(feature = "encoding")]
pub(crate) use self::backend::{Disassembly, Repacked};
pub(crate) use self::spec::{Features, SubtargetSpec};
use crate::Target;

/// How input for a target is recognised, and its back end. Recognition needs no instruction table, so that a build
/// with one target can tell which other one an input is for.
pub(crate) struct Registration {
    pub target: Target,
    /// Whether the first part of a triple names this target.
    pub has_arch: fn(&str) -> bool,
    /// Text that only IR for this target has.
    pub ir_markers: &'static [&'static str],
    /// Whether a word occurs only in this target's MIR: an opcode, a register or a register class.
    pub is_mir_word: fn(&str) -> bool,
    /// None if the Cargo feature of the target is off.
    pub backend: Option<&'static Backend>,
    /// None if its assembly is no input, or if the Cargo feature for that is off.
    pub asm_checker: Option<&'static AsmChecker>,
    /// None if its code cannot be run, or if the Cargo feature of the target is off.
    #[cfg(feature = "sim")]
    pub simulator: Option<&'static crate::sim::Simulator>,
    /// Whether a line occurs only in this target's assembly, for a run that names no target.
    #[cfg(feature = "sim")]
    pub is_asm_line: fn(&str) -> bool,
}

pub(crate) static REGISTRY: &[Registration] = &[
    Registration {
        target: Target::Hexagon,
        has_arch: |arch| arch == "hexagon",
        ir_markers: &["@llvm.hexagon."],
        is_mir_word: |word| {
            matches!(word.as_bytes(), [b'A'..=b'Z', b'0'..=b'9', b'_', ..])
                || starts_with_any(
                    word,
                    &["PS_", "ENDLOOP", "CONST32", "CONST64", "intregs", "doubleregs", "predregs", "hvx"],
                )
        },
        backend: cfg_select! { feature = "hexagon-compiler" => Some(&hexagon::BACKEND), _ => None },
        asm_checker: cfg_select! { feature = "hexagon-asm" => Some(&hexagon::ASM_CHECKER), _ => None },
        #[cfg(feature = "sim")]
        simulator: cfg_select! { feature = "hexagon-asm" => Some(&hexagon::sim::SIMULATOR), _ => None },
        #[cfg(feature = "sim")]
        is_asm_line: |_| false,
    },
    Registration {
        target: Target::Arm,
        has_arch: |arch| starts_with_any(arch, &["arm", "thumb"]) && !arch.starts_with("arm64"),
        ir_markers: &["@llvm.arm.", " arm_aapcs"],
        is_mir_word: |word| {
            matches!(
                word,
                "CC" | "cpsr"
                    | "Bcc"
                    | "BX_RET"
                    | "tBX_RET"
                    | "MOVi"
                    | "MOVr"
                    | "ADDri"
                    | "ADDrr"
                    | "LDRi12"
                    | "STRi12"
            ) || matches!(word, "gpr" | "gprnopc" | "rgpr" | "tgpr" | "spr" | "dpr" | "qpr" | "lr")
                || matches!(word.as_bytes(), [b't', b'2', b'A'..=b'Z', ..])
        },
        backend: cfg_select! { feature = "arm" => Some(&arm::BACKEND), _ => None },
        asm_checker: None,
        #[cfg(feature = "sim")]
        simulator: cfg_select! { feature = "arm" => Some(&arm::sim::SIMULATOR), _ => None },
        #[cfg(feature = "sim")]
        is_asm_line: |line| starts_with_any(line, &[".syntax", ".thumb", ".arm"]),
    },
    Registration {
        target: Target::Amdgpu,
        has_arch: |arch| arch == "amdgcn" || arch.starts_with("amdgpu"),
        ir_markers: &["@llvm.amdgcn.", " amdgpu_kernel "],
        is_mir_word: |word| {
            starts_with_any(
                word,
                &["S_", "V_", "SI_", "DS_", "BUFFER_", "TBUFFER_", "GLOBAL_", "FLAT_", "SCRATCH_", "IMAGE_"],
            ) || starts_with_any(word, &["vgpr", "sgpr", "agpr", "vreg_", "sreg_"])
        },
        backend: cfg_select! { feature = "amdgpu" => Some(&amdgpu::BACKEND), _ => None },
        asm_checker: None,
        #[cfg(feature = "sim")]
        simulator: None,
        #[cfg(feature = "sim")]
        is_asm_line: |_| false,
    },
];

/// False in a build that only checks assembly, which can then leave out the whole compiler.
pub(crate) const HAS_BACKEND: bool = cfg!(any(feature = "hexagon-compiler", feature = "arm", feature = "amdgpu"));

pub(crate) fn backend(target: Target) -> Option<&'static Backend> {
    REGISTRY.iter().find(|registration| registration.target == target)?.backend
}

pub(crate) fn asm_checker(target: Target) -> Option<&'static AsmChecker> {
    REGISTRY.iter().find(|registration| registration.target == target)?.asm_checker
}

#[cfg(feature = "sim")]
pub(crate) fn simulator(target: Target) -> Option<&'static crate::sim::Simulator> {
    REGISTRY.iter().find(|registration| registration.target == target)?.simulator
}

fn starts_with_any(word: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| word.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Opcode;

    #[test]
    fn no_target_claims_an_opcode_of_another() {
        for owner in REGISTRY {
            let Some(Backend { isa, .. }) = owner.backend else { continue };
            for name in (0..isa.opcode_count() as u16).map(|opcode| isa.opcode_name(Opcode(opcode))) {
                for other in REGISTRY.iter().filter(|other| other.target != owner.target) {
                    assert!(!(other.is_mir_word)(name), "{} claims `{name}` of {}", other.target, owner.target);
                }
            }
        }
    }
}
