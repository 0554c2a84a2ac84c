//! The numbers that a kernel is tuned by: as comments after its code, and as register pressure in the report.

use super::printer::{print_register, print_register_range};
use crate::codegen::Subtarget;
use crate::codegen::register_pressure::{self, PrintedCode};
use crate::mc::{Item, Stream};
use crate::mir::Function;
use crate::report::{OccupancyStep, RegisterPressure};
use crate::targets::amdgpu::isa::{ISA, class, reg};
use crate::targets::amdgpu::passes::resource_usage::{
    AGPRS, LDS, OCCUPANCY, Occupancy, SCRATCH, SGPRS, Usage, VGPRS, amount,
};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// They are spelt as llc spells them, since scripts search for that.
pub(super) fn emit_comments(subtarget: &AmdgpuSubtarget, func: &Function, out: &mut Stream) {
    let (usage, amount) = (Usage::reported(&func.resources), |name| amount(&func.resources, name));
    let mut comment = |text: std::fmt::Arguments<'_>| out.push(Item::Raw(format!("; {text}")));
    comment(format_args!("{} info:", if subtarget.is_kernel { "Kernel" } else { "Function" }));
    comment(format_args!("codeLenInByte = {}", 4 * subtarget.measure(func).words));
    comment(format_args!("TotalNumSgprs: {}", usage.sgprs));
    comment(format_args!("NumVgprs: {}", usage.vgprs));
    if !subtarget.is_rdna() {
        comment(format_args!("NumAgprs: {}", usage.agprs));
        comment(format_args!("TotalNumVgprs: {}", usage.total_vgprs()));
    }
    comment(format_args!("ScratchSize: {}", amount(SCRATCH)));
    if subtarget.is_kernel {
        comment(format_args!("LDSByteSize: {} bytes/workgroup (compile time only)", amount(LDS)));
        comment(format_args!("Occupancy: {}", amount(OCCUPANCY)));
        comment(format_args!("OccupancyLimit: {}", Occupancy::new(subtarget, usage).limit_name().unwrap_or("none")));
    }
    out.push(Item::BlankLine);
}

/// A write leaves a vector register as it is in the inactive lanes. So what is live there is found in `lane_code`,
/// which still has the control flow of one lane.
pub(super) fn pressure(
    subtarget: &AmdgpuSubtarget,
    lane_code: &Function,
    printed: &PrintedCode<'_>,
) -> Vec<RegisterPressure> {
    let usage = Usage::reported(&printed.func.resources);
    let numbered_sgprs = usage.sgprs - subtarget.processor.extra_sgprs;
    let files = [
        (VGPRS, RegFile::Vector, lane_code, class::VGPR_32, usage.vgprs, &[][..]),
        (AGPRS, RegFile::Accumulator, lane_code, class::AGPR_32, usage.agprs, &[]),
        (SGPRS, RegFile::Scalar, printed.func, class::SGPR_32, numbered_sgprs, &[reg::VCC_LO, reg::VCC_HI]),
    ];
    let mut all = Vec::new();
    for (name, file, code, class, count, special) in files {
        let numbered = &ISA.members(class)[..ISA.members(class).len().min(count as usize)];
        let registers = [numbered, special].concat();
        let spell = |first: usize, count: usize| {
            let mut text = String::new();
            if first < numbered.len() {
                print_register_range(file, first as u32, count as u32, &mut text);
            } else {
                print_register(if count == 1 { registers[first] } else { reg::VCC }, &mut text);
            }
            text
        };
        if let Some(mut pressure) = register_pressure::describe(code, subtarget, printed, &registers, &spell) {
            (pressure.function, pressure.file) = (printed.func.name.to_string(), name.to_owned());
            pressure.steps = if subtarget.is_kernel { steps(subtarget, name, usage) } else { Vec::new() };
            all.push(pressure);
        }
    }
    all
}

/// The steps of one file, while the others keep the registers that they have.
fn steps(subtarget: &AmdgpuSubtarget, file: &str, usage: Usage) -> Vec<OccupancyStep> {
    let (processor, mut steps) = (&subtarget.processor, Vec::<OccupancyStep>::new());
    for waves in (1..=processor.max_waves_per_simd).rev() {
        let mut step = OccupancyStep::default();
        step.waves = waves;
        step.registers = match file {
            VGPRS => processor.max_vgprs_beside(usage.agprs, waves),
            AGPRS => processor.max_vgprs_beside(usage.vgprs.next_multiple_of(4), waves),
            _ if processor.shared_sgprs.is_some() => processor.max_sgprs(waves),
            _ => 0,
        };
        if step.registers > steps.last().map_or(0, |last| last.registers) {
            steps.push(step);
        }
    }
    steps
}
