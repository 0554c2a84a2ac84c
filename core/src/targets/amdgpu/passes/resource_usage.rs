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
pub(crate) const LDS: &str = "LDS bytes";
pub(crate) const SCRATCH: &str = "scratch bytes";
pub(crate) const OCCUPANCY: &str = "waves per SIMD";
pub(crate) const ARGUMENTS: &str = "argument bytes";

pub(crate) fn amount(resources: Resources<'_>, name: &str) -> u64 {
    resources.iter().find(|(own, _)| *own == name).map_or(0, |&(_, amount)| amount)
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = AmdgpuSubtarget::of(cx);
    let (mut sgprs, mut vgprs) =
        if subtarget.is_kernel { (PreloadedValues::of(func).sgprs(subtarget), 1) } else { (0, 0) };
    for reg in func.all_insts().flat_map(|id| func[id].regs()).filter_map(|operand| operand.reg.phys()) {
        match dwords(reg).last().and_then(hardware_number) {
            Some((RegFile::Scalar, number)) => sgprs = sgprs.max(number + 1),
            Some((_, number)) => vgprs = vgprs.max(number + 1),
            None => {}
        }
    }
    if subtarget.has_shift64_high_register_fault() && shifts_by_last_vgpr(func, vgprs) {
        vgprs += 1;
    }
    sgprs += subtarget.processor.extra_sgprs;
    func.resources.splice(..0, [(SGPRS, sgprs.into()), (VGPRS, vgprs.into())]);
    if subtarget.is_kernel {
        let occupancy = Occupancy::new(subtarget, sgprs, vgprs, amount(&func.resources, LDS));
        func.resources.push((OCCUPANCY, occupancy.waves.into()));
        cx.log.remark(|| occupancy.remark(subtarget, func.origin));
    }
}

fn shifts_by_last_vgpr(func: &Function, vgprs: u32) -> bool {
    func.all_insts().map(|id| &func[id]).any(|inst| {
        matches!(inst.opcode, op::V_LSHLREV_B64_e64 | op::V_LSHRREV_B64_e64 | op::V_ASHRREV_I64_e64)
            && inst.operands[1].phys().and_then(hardware_number) == Some((RegFile::Vector, vgprs - 1))
    })
}

struct Occupancy {
    waves: u32,
    limit: Limit,
}

/// What keeps more waves from a SIMD.
#[derive(Clone, Copy)]
enum Limit {
    Hardware,
    Vgprs(u32),
    Sgprs(u32),
    LdsBytes(u64),
    Attribute,
}

impl Occupancy {
    fn new(subtarget: &AmdgpuSubtarget, sgprs: u32, vgprs: u32, lds_bytes: u64) -> Occupancy {
        let processor = &subtarget.processor;
        let limits = [
            (processor.max_waves_per_simd, Limit::Hardware),
            (processor.waves_with_vgprs(vgprs), Limit::Vgprs(vgprs)),
            (processor.waves_with_sgprs(sgprs), Limit::Sgprs(sgprs)),
            (processor.waves_with_lds(lds_bytes, subtarget.waves_per_workgroup()), Limit::LdsBytes(lds_bytes)),
            (processor.waves_with_vgprs(subtarget.budget.min_vgprs), Limit::Attribute),
        ];
        let (waves, limit) = limits.into_iter().min_by_key(|&(waves, _)| waves).unwrap_or(limits[0]);
        Occupancy { waves, limit }
    }

    fn remark(&self, subtarget: &AmdgpuSubtarget, kernel: Span) -> Remark {
        let (waves, processor) = (self.waves, &subtarget.processor);
        let remark = |limit: &str| {
            Remark::analysis(
                kernel,
                format!("occupancy is {waves} of {} waves per SIMD{limit}", processor.max_waves_per_simd),
            )
        };
        match self.limit {
            Limit::Hardware => remark("").routine(),
            Limit::Vgprs(vgprs) => {
                let fewer = processor.max_vgprs(waves + 1);
                let help = format!("{fewer} VGPRs would leave room for {} waves", processor.waves_with_vgprs(fewer));
                remark(&format!(", limited by the kernel's {vgprs} VGPRs")).help(help)
            }
            Limit::LdsBytes(bytes) => remark(&format!(", limited by the {bytes} bytes of LDS of each workgroup"))
                .help("use less LDS, or larger workgroups"),
            Limit::Sgprs(sgprs) => remark(&format!(", limited by the kernel's {sgprs} SGPRs"))
                .help("`amdgpu-waves-per-eu` makes the allocator use fewer"),
            Limit::Attribute => remark(", limited by `amdgpu-waves-per-eu`"),
        }
    }
}
