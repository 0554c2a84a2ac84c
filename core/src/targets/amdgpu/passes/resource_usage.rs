//! `amdgpu-resource-usage`: counts what a function takes of the GPU, and how many waves that leaves room for.

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::Function;
use crate::targets::Resources;
use crate::targets::amdgpu::abi::{self, PreloadedValues};
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number};

/// The names of the amounts in the report.
pub(crate) const SGPRS: &str = "SGPRs";
pub(crate) const VGPRS: &str = "VGPRs";
pub(crate) const LDS: &str = "LDS bytes";
pub(crate) const SCRATCH: &str = "scratch bytes";
pub(crate) const OCCUPANCY: &str = "waves per SIMD";
pub(crate) const ARGUMENTS: &str = "argument bytes";

/// `vcc` counts as two scalar registers beyond the numbered ones.
pub(crate) const EXTRA_SGPRS: u64 = 2;

const MAX_WAVES: u64 = 16;
const VGPRS_PER_SIMD: u64 = 1536;
const VGPR_GRANULE: u64 = 24;
/// Four SIMDs make a workgroup processor, and share its LDS.
const SIMDS: u64 = 4;
const LDS_PER_PROCESSOR: u64 = 128 << 10;
const LDS_GRANULE: u64 = 1024;

pub(crate) fn amount(resources: Resources<'_>, name: &str) -> u64 {
    resources.iter().find(|(own, _)| *own == name).map_or(0, |&(_, amount)| amount)
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let is_kernel = PreloadedValues::of(func).contains(PreloadedValues::KERNEL);
    let (mut sgprs, mut vgprs) = (if is_kernel { abi::INITIAL_SGPRS.into() } else { 0 }, u64::from(is_kernel));
    for reg in func.all_insts().flat_map(|id| func[id].regs()).filter_map(|operand| operand.reg.phys()) {
        match dwords(reg).last().and_then(hardware_number) {
            Some((RegFile::Scalar, number)) => sgprs = sgprs.max(u64::from(number) + 1),
            Some((_, number)) => vgprs = vgprs.max(u64::from(number) + 1),
            None => {}
        }
    }
    func.resources.splice(..0, [(SGPRS, sgprs + EXTRA_SGPRS), (VGPRS, vgprs)]);
    let Some(header) = cx.source.and_then(|source| source.module[source.id].function()).filter(|_| is_kernel) else {
        return;
    };
    let lds = amount(&func.resources, LDS);
    let by_registers = VGPRS_PER_SIMD / vgprs.next_multiple_of(VGPR_GRANULE);
    let workgroups = LDS_PER_PROCESSOR / lds.next_multiple_of(LDS_GRANULE).max(1);
    let by_lds = (workgroups * u64::from(abi::workgroup_size(header).div_ceil(32))).div_ceil(SIMDS);
    let waves = MAX_WAVES.min(by_registers).min(by_lds);
    func.resources.push((OCCUPANCY, waves));
    cx.log.remark(|| {
        let reason =
            |limit: String| Remark::analysis(func.origin, format!("{waves} of {MAX_WAVES} waves fit in a SIMD{limit}"));
        if waves == MAX_WAVES {
            reason(String::new())
        } else if waves == by_registers {
            let fewer = VGPRS_PER_SIMD / (waves + 1) / VGPR_GRANULE * VGPR_GRANULE;
            reason(format!(", as each takes {vgprs} VGPRs"))
                .help(format!("with {fewer} VGPRs or fewer, more would fit"))
        } else {
            reason(format!(", as each workgroup takes {lds} bytes of LDS")).help("use less LDS, or larger workgroups")
        }
    });
}
