//! What the dispatcher and the runtime are told about kernels.

use super::TARGET;
use crate::ir::{FunctionHeader, Global, GlobalId, Module, ParamFlags};
use crate::lir::global_label;
use crate::listing::Listing;
use crate::mir::Function;
use crate::targets::Resources;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::abi::{self, KernargLayout, PreloadedValues};
use crate::targets::amdgpu::passes::resource_usage::{ARGUMENTS, EXTRA_SGPRS, LDS, SCRATCH, SGPRS, VGPRS, amount};

/// The mode in which floats keep their subnormal values.
const KEEP_SUBNORMALS: u64 = 3;

pub(super) fn descriptor(func: &Function, global: &Global, out: &mut Listing) {
    let inputs = PreloadedValues::of(func);
    let (uses, amount) = (|flag| u64::from(inputs.contains(flag)), |name| amount(&func.resources, name));
    let fields = [
        ("group_segment_fixed_size", amount(LDS)),
        ("private_segment_fixed_size", amount(SCRATCH)),
        ("kernarg_size", amount(ARGUMENTS)),
        ("user_sgpr_count", inputs.user_sgprs().into()),
        ("user_sgpr_dispatch_ptr", uses(PreloadedValues::DISPATCH_PTR)),
        ("user_sgpr_queue_ptr", uses(PreloadedValues::QUEUE_PTR)),
        ("user_sgpr_kernarg_segment_ptr", uses(PreloadedValues::KERNARG_SEGMENT_PTR)),
        ("user_sgpr_dispatch_id", uses(PreloadedValues::DISPATCH_ID)),
        ("wavefront_size32", 1),
        ("enable_private_segment", (amount(SCRATCH) > 0).into()),
        ("system_sgpr_workgroup_id_x", uses(PreloadedValues::WORKGROUP_ID_X)),
        ("system_sgpr_workgroup_id_y", uses(PreloadedValues::WORKGROUP_ID_Y)),
        ("system_sgpr_workgroup_id_z", uses(PreloadedValues::WORKGROUP_ID_Z)),
        ("system_vgpr_workitem_id", uses(PreloadedValues::WORKITEM_ID_Y).max(2 * uses(PreloadedValues::WORKITEM_ID_Z))),
        ("next_free_vgpr", amount(VGPRS)),
        ("next_free_sgpr", amount(SGPRS) - EXTRA_SGPRS),
        ("float_denorm_mode_32", KEEP_SUBNORMALS),
        ("float_denorm_mode_16_64", KEEP_SUBNORMALS),
    ];
    out.line("\t.section\t.rodata,\"a\",@progbits");
    out.line("\t.p2align\t6");
    out.line(format_args!("\t.amdhsa_kernel {}", global_label(global)));
    fields.iter().for_each(|(name, value)| out.line(format_args!("\t\t.amdhsa_{name} {value}")));
    out.line("\t.end_amdhsa_kernel");
    out.line("");
}

pub(super) fn metadata(module: &Module, compiled: &[(GlobalId, Resources<'_>)], out: &mut Listing) {
    let kernel = |&(id, resources)| {
        Some((&module[id], module[id].function().filter(|header| abi::is_kernel(header))?, resources))
    };
    let kernels: Vec<(&Global, &FunctionHeader, Resources<'_>)> = compiled.iter().filter_map(kernel).collect();
    out.line("\t.amdgpu_metadata");
    out.line("---");
    out.line(if kernels.is_empty() { "amdhsa.kernels: []" } else { "amdhsa.kernels:" });
    for (global, header, resources) in kernels {
        let layout = KernargLayout::new(&module.pool, header);
        let has_hidden = amount(resources, ARGUMENTS) >= layout.hidden_offset() + abi::HIDDEN_BYTES;
        out.line(format_args!("  - .name: {}", quoted(&global.name, "")));
        out.line(format_args!("    .symbol: {}", quoted(&global.name, ".kd")));
        let fields = [
            ("kernarg_segment_size", amount(resources, ARGUMENTS)),
            ("kernarg_segment_align", layout.align.max(if has_hidden { 8 } else { 4 }).into()),
            ("group_segment_fixed_size", amount(resources, LDS)),
            ("private_segment_fixed_size", amount(resources, SCRATCH)),
            ("wavefront_size", 32),
            ("sgpr_count", amount(resources, SGPRS)),
            ("vgpr_count", amount(resources, VGPRS)),
            ("max_flat_workgroup_size", abi::workgroup_size(header).into()),
            ("workgroup_processor_mode", 1),
            ("uniform_work_group_size", (header.attributes.get("uniform-work-group-size") == Some("true")).into()),
        ];
        fields.iter().for_each(|(name, value)| out.line(format_args!("    .{name}: {value}")));
        if let Some(sizes) = header.work_group_size {
            out.line(format_args!("    .reqd_workgroup_size: {sizes:?}"));
        }
        arguments(module, header, &layout, has_hidden, out);
    }
    out.line(format_args!("amdhsa.target: {TARGET}"));
    out.line("amdhsa.version: [1, 2]");
    out.line("...");
    out.line("\t.end_amdgpu_metadata");
}

/// A YAML string. The tag keeps a name such as `1` or `y` from being read as something else.
fn quoted(name: &str, suffix: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' | ';' | '#' | '/' | '\0'..' ' => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("!str \"{}{suffix}\"", name.trim_start_matches('\u{1}').chars().map(escaped).collect::<String>())
}

/// The offset, size and name of each hidden argument, with the attribute that says that a kernel does without it.
const HIDDEN: [(u64, u64, &str, &str); 19] = [
    (0, 4, "block_count_x", ""),
    (4, 4, "block_count_y", ""),
    (8, 4, "block_count_z", ""),
    (12, 2, "group_size_x", ""),
    (14, 2, "group_size_y", ""),
    (16, 2, "group_size_z", ""),
    (18, 2, "remainder_x", ""),
    (20, 2, "remainder_y", ""),
    (22, 2, "remainder_z", ""),
    (40, 8, "global_offset_x", ""),
    (48, 8, "global_offset_y", ""),
    (56, 8, "global_offset_z", ""),
    (64, 2, "grid_dims", ""),
    (80, 8, "hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    (88, 8, "multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
    (96, 8, "heap_v1", "amdgpu-no-heap-ptr"),
    (104, 8, "default_queue", "amdgpu-no-default-queue"),
    (112, 8, "completion_action", "amdgpu-no-completion-action"),
    (200, 8, "queue_ptr", "amdgpu-no-queue-ptr"),
];

fn arguments(module: &Module, header: &FunctionHeader, layout: &KernargLayout, has_hidden: bool, out: &mut Listing) {
    let mut all: Vec<(u64, u64, String)> = Vec::new();
    for (param, &(offset, size)) in header.signature.params.iter().zip(&layout.places) {
        let is_pointer = module.pool.lanes(param.ty).is_none() && !param.flags.contains(ParamFlags::BYREF);
        let kind = match module.pool.address_space(param.ty).filter(|_| is_pointer) {
            Some(space::GLOBAL) => "global_buffer, .address_space: global".to_owned(),
            Some(space::CONSTANT) => "global_buffer, .address_space: constant".to_owned(),
            Some(space::FLAT) => "global_buffer, .address_space: generic".to_owned(),
            Some(space::LOCAL) => {
                format!("dynamic_shared_pointer, .address_space: local, .pointee_align: {}", param.align.unwrap_or(1))
            }
            _ => "by_value".to_owned(),
        };
        all.push((offset, size, kind));
    }
    let hidden = HIDDEN.iter().filter(|(.., without)| has_hidden && header.attributes.get(without).is_none());
    all.extend(
        hidden.map(|&(offset, size, name, _)| (layout.hidden_offset() + offset, size, format!("hidden_{name}"))),
    );
    out.line(if all.is_empty() { "    .args: []" } else { "    .args:" });
    for (offset, size, kind) in all {
        out.line(format_args!("      - {{ .offset: {offset}, .size: {size}, .value_kind: {kind} }}"));
    }
}
