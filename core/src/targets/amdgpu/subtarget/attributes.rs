//! What the attributes of a function, and the flags of its module, ask of the GPU.

use std::ops::RangeInclusive;

use crate::diagnostics::Diagnostic;
use crate::ir::{FunctionAttributes, FunctionHeader, Module, Setting};
use crate::pass::Log;

const MAX_WORKGROUP_SIZE: u32 = 1024;

/// The version of the HSA code object. It decides how a kernel's hidden arguments are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CodeObjectVersion {
    V4 = 4,
    V5 = 5,
    V6 = 6,
}

impl CodeObjectVersion {
    /// The support table refuses the versions that are not named here.
    pub(super) fn of(module: Option<&Module>) -> CodeObjectVersion {
        match module.and_then(|module| module.flag("amdhsa_code_object_version")).map(|flag| &*flag.value) {
            Some("400") => CodeObjectVersion::V4,
            Some("500") => CodeObjectVersion::V5,
            _ => CodeObjectVersion::V6,
        }
    }
}

/// What floating-point instructions do with subnormal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DenormalMode {
    /// The field of the mode register: bit 0 keeps subnormal operands, and bit 1 subnormal results.
    Fixed(u8),
    /// Whatever the caller has set.
    Dynamic,
}

impl DenormalMode {
    pub const KEEP: DenormalMode = DenormalMode::Fixed(3);

    /// The value is `output,input`, or one word for both. The hardware flushes only to a zero of the same sign, so
    /// `positive-zero` flushes nothing, as in LLVM.
    fn parse(attribute: &Setting, is_kernel: bool, log: &mut Log) -> DenormalMode {
        let (output, input) = attribute.value.split_once(',').unwrap_or((&attribute.value, &attribute.value));
        let mut field = 0;
        for (word, bit) in [(input, 1), (output, 2)] {
            match word {
                "preserve-sign" => {}
                "dynamic" if !is_kernel => return DenormalMode::Dynamic,
                "" | "ieee" | "positive-zero" | "dynamic" => field |= bit,
                _ => log.report(attribute.refuse("it names no denormal mode")),
            }
        }
        DenormalMode::Fixed(field)
    }

    /// For a kernel's descriptor. A kernel has no caller, so its mode is never dynamic.
    pub fn field(self) -> u8 {
        if let DenormalMode::Fixed(field) = self { field } else { 3 }
    }
}

/// The mode register, as a kernel sets it or a function finds it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatMode {
    pub f32_denormals: DenormalMode,
    pub f16_f64_denormals: DenormalMode,
    /// Whether a signalling NaN is quieted, and so wins over a number in `v_min` and `v_max`.
    pub ieee: bool,
    /// Whether the `clamp` modifier turns a NaN into zero.
    pub dx10_clamp: bool,
}

impl FloatMode {
    pub(super) fn of(attributes: &FunctionAttributes, is_kernel: bool, log: &mut Log) -> FloatMode {
        let mut denormals = |key| Some(DenormalMode::parse(attributes.string(key)?, is_kernel, log));
        let f16_f64_denormals = denormals("denormal-fp-math").unwrap_or(DenormalMode::KEEP);
        let is_on = |key| matches!(attributes.get(key), None | Some("" | "true"));
        FloatMode {
            f32_denormals: denormals("denormal-fp-math-f32").unwrap_or(f16_f64_denormals),
            f16_f64_denormals,
            ieee: is_on("amdgpu-ieee"),
            dx10_clamp: is_on("amdgpu-dx10-clamp"),
        }
    }
}

/// What is known of every launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaunchBounds {
    pub max_workgroup_size: u32,
    /// `!reqd_work_group_size`
    pub required_size: Option<[u32; 3]>,
    pub max_workgroups: Option<[u32; 3]>,
    /// Whether the last workgroup of a dimension is as large as the others.
    pub is_uniform: bool,
}

impl LaunchBounds {
    pub(super) fn of(header: Option<&FunctionHeader>, attributes: &FunctionAttributes, log: &mut Log) -> LaunchBounds {
        let required_size = header.and_then(|header| header.work_group_size);
        let mut max_workgroup_size = MAX_WORKGROUP_SIZE;
        if let Some(attribute) = attributes.string("amdgpu-flat-work-group-size") {
            match numbers(attribute, 2..=2, log)[..] {
                [min, max] if 1 <= min && min <= max && max <= MAX_WORKGROUP_SIZE => max_workgroup_size = max,
                [_, _] => log.report(cannot_be_met(attribute, "a workgroup has from 1 to 1024 work-items")),
                _ => {}
            }
        }
        if let Some(sizes) = required_size {
            max_workgroup_size = sizes.into_iter().fold(1, u32::saturating_mul).clamp(1, MAX_WORKGROUP_SIZE);
        }
        let max_workgroups = attributes.string("amdgpu-max-num-workgroups");
        LaunchBounds {
            max_workgroup_size,
            required_size,
            max_workgroups: max_workgroups.and_then(|attribute| numbers(attribute, 3..=3, log).try_into().ok()),
            is_uniform: attributes.get("uniform-work-group-size") == Some("true"),
        }
    }

    /// The most work-items that a workgroup has in one dimension.
    pub fn max_size_in(&self, dimension: usize) -> u32 {
        self.required_size.map_or(self.max_workgroup_size, |sizes| sizes[dimension].clamp(1, MAX_WORKGROUP_SIZE))
    }
}

/// The numbers that an attribute lists. Empty, after an error, if it holds anything else or too few or too many.
pub(super) fn numbers(attribute: &Setting, count: RangeInclusive<usize>, log: &mut Log) -> Vec<u32> {
    let parsed: Result<Vec<u32>, _> = attribute.value.split(',').map(|number| number.trim().parse()).collect();
    match parsed {
        Ok(numbers) if count.contains(&numbers.len()) => numbers,
        _ => {
            let expected = match (*count.start(), *count.end()) {
                (1, 1) => "one number".to_owned(),
                (min, max) if min == max => format!("{min} numbers, with commas between them"),
                (min, max) => format!("{min} or {max} numbers, with a comma between them"),
            };
            log.report(attribute.refuse(&format!("its value must be {expected}")));
            Vec::new()
        }
    }
}

/// The first of the numbers of an attribute, if the function has it.
pub(super) fn first_number(attribute: Option<&Setting>, max_count: usize, log: &mut Log) -> Option<u32> {
    numbers(attribute?, 1..=max_count, log).first().copied()
}

/// The warning for a request that no code could meet. LLVM drops such a request too.
pub(super) fn cannot_be_met(attribute: &Setting, reason: &str) -> Diagnostic {
    let message = format!("`\"{}\"=\"{}\"` cannot be met: {reason}", attribute.name, attribute.value);
    Diagnostic::warning("impossible-limit", attribute.span, message)
}
