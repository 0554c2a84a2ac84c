//! The kernel descriptor, which tells the dispatcher how to start a kernel's waves.

use crate::mc::{Directive, FunctionEmitter, Item, Section};
use crate::targets::amdgpu::abi::PreloadedValues;
use crate::targets::amdgpu::passes::resource_usage::{ARGUMENTS, LDS, SCRATCH, SGPRS, Usage, VGPRS, amount};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

pub(super) fn emit(subtarget: &AmdgpuSubtarget, emitter: &mut FunctionEmitter<'_>) {
    let (func, mode) = (emitter.func, subtarget.float_mode);
    let preloaded = PreloadedValues::of(func);
    let uses = |value| u64::from(preloaded.contains(value));
    let amount = |name| amount(&func.resources, name);
    let last_workitem_id = uses(PreloadedValues::WORKITEM_ID_Y).max(2 * uses(PreloadedValues::WORKITEM_ID_Z));
    let mut fields = vec![
        ("group_segment_fixed_size", amount(LDS)),
        ("private_segment_fixed_size", amount(SCRATCH)),
        ("kernarg_size", amount(ARGUMENTS)),
        ("user_sgpr_count", preloaded.user_sgprs(subtarget).into()),
        ("user_sgpr_dispatch_ptr", uses(PreloadedValues::DISPATCH_PTR)),
        ("user_sgpr_queue_ptr", uses(PreloadedValues::QUEUE_PTR)),
        ("user_sgpr_kernarg_segment_ptr", uses(PreloadedValues::KERNARG_SEGMENT_PTR)),
        ("user_sgpr_dispatch_id", uses(PreloadedValues::DISPATCH_ID)),
        ("system_sgpr_workgroup_id_x", uses(PreloadedValues::WORKGROUP_ID_X)),
        ("system_sgpr_workgroup_id_y", uses(PreloadedValues::WORKGROUP_ID_Y)),
        ("system_sgpr_workgroup_id_z", uses(PreloadedValues::WORKGROUP_ID_Z)),
        ("system_vgpr_workitem_id", last_workitem_id),
        ("next_free_vgpr", Usage::reported(&func.resources).total_vgprs().max(subtarget.budget.min_vgprs).into()),
        ("next_free_sgpr", amount(SGPRS) - u64::from(subtarget.processor.extra_sgprs)),
        ("float_denorm_mode_32", mode.f32_denormals.field().into()),
        ("float_denorm_mode_16_64", mode.f16_f64_denormals.field().into()),
        ("dx10_clamp", mode.dx10_clamp.into()),
        ("ieee_mode", mode.ieee.into()),
    ];
    let has_scratch = u64::from(amount(SCRATCH) > 0);
    if subtarget.has_architected_scratch() {
        fields.push(("enable_private_segment", has_scratch));
    } else {
        fields.extend([
            ("user_sgpr_flat_scratch_init", 1),
            ("system_sgpr_private_segment_wavefront_offset", has_scratch),
        ]);
    }
    if subtarget.is_rdna() {
        fields.push(("wavefront_size32", (subtarget.wave.lanes == 32).into()));
        fields.push(("workgroup_processor_mode", (!subtarget.cu_mode).into()));
    } else {
        // AGPRs start here, in the register file that they share with the VGPRs.
        fields.push(("accum_offset", amount(VGPRS).next_multiple_of(4)));
    }
    let (kernel, out) = (emitter.object.symbol(emitter.id), &mut emitter.out);
    out.directive(Directive::Section(Box::new(Section::standard(".rodata"))));
    out.directive(Directive::Align(64));
    out.push(Item::Raw(format!("\t.amdhsa_kernel {kernel}")));
    for (name, value) in fields {
        out.push(Item::Raw(format!("\t\t.amdhsa_{name} {value}")));
    }
    out.directive(Directive::target("end_amdhsa_kernel", ""));
    out.push(Item::BlankLine);
}
