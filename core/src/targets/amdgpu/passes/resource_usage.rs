//! `amdgpu-resource-usage`: counts what a function takes of the GPU, and how many waves that leaves room for.

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, Span};
use crate::mir::Function;
use crate::targets::Resources;
use crate::targets::amdgpu::abi::PreloadedValues;
use crate::targets::amdgpu::isa::op;
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// The names of the amounts in the report.
pub(crate) const SGPRS: &str = "SGPRs";
pub(crate) const VGPRS: &str = "VGPRs";
pub(crate) const AGPRS: &str = "AGPRs";
pub(crate) const LDS: &str = "LDS bytes";
pub(crate) const SCRATCH: &str = "scratch bytes";
pub(crate) const OCCUPANCY: &str = "waves per SIMD";
pub(crate) const ARGUMENTS: &str = "argument bytes";

pub(crate) fn amount(resources: Resources<'_>, name: &str) -> u64 {
    resources.iter().find(|(own, _)| *own == name).map_or(0, |&(_, amount)| amount)
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let (subtarget, mut usage) = (AmdgpuSubtarget::of(cx), Usage::of_code(func));
    if subtarget.is_kernel {
        usage.sgprs = usage.sgprs.max(PreloadedValues::of(func).sgprs(subtarget));
        usage.vgprs = usage.vgprs.max(1);
    }
    if subtarget.has_shift64_high_register_fault() && shifts_by_last_vgpr(func, usage.vgprs) {
        usage.vgprs += 1;
    }
    usage.sgprs += subtarget.processor.extra_sgprs;
    let agprs = if subtarget.is_rdna() { None } else { Some((AGPRS, usage.agprs.into())) };
    func.resources.splice(..0, [(SGPRS, usage.sgprs.into()), (VGPRS, usage.vgprs.into())].into_iter().chain(agprs));
    if subtarget.is_kernel {
        let occupancy = Occupancy::new(subtarget, usage);
        func.resources.push((OCCUPANCY, occupancy.waves.into()));
        cx.log.remark(|| occupancy.remark(subtarget, usage, func.origin));
    }
}

fn shifts_by_last_vgpr(func: &Function, vgprs: u32) -> bool {
    func.all_insts().map(|id| &func[id]).any(|inst| {
        matches!(inst.opcode, op::V_LSHLREV_B64_e64 | op::V_LSHRREV_B64_e64 | op::V_ASHRREV_I64_e64)
            && inst.operands[1].phys().and_then(hardware_number) == Some((RegFile::Vector, vgprs - 1))
    })
}

/// The amounts that decide a kernel's occupancy.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub lds_bytes: u64,
}

impl Usage {
    /// What the function has in the report so far.
    pub fn reported(resources: Resources<'_>) -> Usage {
        let [sgprs, vgprs, agprs] = [SGPRS, VGPRS, AGPRS].map(|name| amount(resources, name) as u32);
        Usage { sgprs, vgprs, agprs, lds_bytes: amount(resources, LDS) }
    }

    /// Counts up to the highest register of each file that the instructions name.
    pub fn of_code(func: &Function) -> Usage {
        let mut usage = Usage::reported(&func.resources);
        for reg in func.all_insts().flat_map(|id| func[id].regs()).filter_map(|operand| operand.reg.phys()) {
            let Some((file, number)) = dwords(reg).last().and_then(hardware_number) else { continue };
            let count = match file {
                RegFile::Scalar => &mut usage.sgprs,
                RegFile::Vector => &mut usage.vgprs,
                RegFile::Accumulator => &mut usage.agprs,
            };
            *count = (number + 1).max(*count);
        }
        usage
    }

    /// AGPRs lie in the same register file as the VGPRs, from the next multiple of four.
    pub fn total_vgprs(self) -> u32 {
        if self.agprs == 0 { self.vgprs } else { self.vgprs.next_multiple_of(4) + self.agprs }
    }
}

pub(crate) struct Occupancy {
    pub waves: u32,
    limit: Limit,
}

/// What keeps more waves from a SIMD.
#[derive(Clone, Copy)]
enum Limit {
    Hardware,
    Vgprs,
    Sgprs,
    Lds,
    Attribute,
}

impl Occupancy {
    pub fn new(subtarget: &AmdgpuSubtarget, usage: Usage) -> Occupancy {
        let processor = &subtarget.processor;
        // Of two limits that are equal, registers come last: the scheduler spends those that cost no wave.
        let limits = [
            (processor.max_waves_per_simd, Limit::Hardware),
            (processor.waves_with_vgprs(subtarget.budget.min_vgprs), Limit::Attribute),
            (processor.waves_with_lds(usage.lds_bytes, subtarget.waves_per_workgroup()), Limit::Lds),
            (processor.waves_with_vgprs(usage.total_vgprs()), Limit::Vgprs),
            (processor.waves_with_sgprs(usage.sgprs.max(1)), Limit::Sgprs),
        ];
        let (waves, limit) = limits.into_iter().min_by_key(|&(waves, _)| waves).unwrap_or(limits[0]);
        Occupancy { waves, limit }
    }

    /// None if the SIMD is full.
    pub fn limit_name(&self) -> Option<&'static str> {
        match self.limit {
            Limit::Hardware => None,
            Limit::Vgprs => Some(VGPRS),
            Limit::Sgprs => Some(SGPRS),
            Limit::Lds => Some(LDS),
            Limit::Attribute => Some("amdgpu-waves-per-eu"),
        }
    }

    fn remark(&self, subtarget: &AmdgpuSubtarget, usage: Usage, kernel: Span) -> Remark {
        let (waves, processor) = (self.waves, &subtarget.processor);
        let remark = |limit: &str| {
            Remark::analysis(
                kernel,
                format!("occupancy is {waves} of {} waves per SIMD{limit}", processor.max_waves_per_simd),
            )
        };
        match self.limit {
            Limit::Hardware => remark("").routine(),
            Limit::Vgprs => {
                let (fewer, files) =
                    (processor.max_vgprs(waves + 1), if usage.agprs == 0 { "VGPRs" } else { "VGPRs and AGPRs" });
                let help = format!("{fewer} {files} would leave room for {} waves", processor.waves_with_vgprs(fewer));
                remark(&format!(", limited by the kernel's {} {files}", usage.total_vgprs())).help(help)
            }
            Limit::Lds => remark(&format!(", limited by the {} bytes of LDS of each workgroup", usage.lds_bytes))
                .help("use less LDS, or larger workgroups"),
            Limit::Sgprs => remark(&format!(", limited by the kernel's {} SGPRs", usage.sgprs))
                .help("`amdgpu-waves-per-eu` makes the allocator use fewer"),
            Limit::Attribute => remark(", limited by `amdgpu-waves-per-eu`"),
        }
    }
}
