//! The metadata note, in YAML, from which the run-time system learns how to launch each kernel.

use crate::ir::{FunctionHeader, Global, GlobalId, Module, Param, ParamFlags};
use crate::mc::{Directive, Item, Stream};
use crate::targets::Resources;
use crate::targets::amdgpu::abi::{self, KernargLayout, space};
use crate::targets::amdgpu::passes::resource_usage::{AGPRS, ARGUMENTS, LDS, SCRATCH, SGPRS, Usage, amount};
use crate::targets::amdgpu::subtarget::{AmdgpuSubtarget, CodeObjectVersion};

pub(super) fn emit(
    subtarget: &AmdgpuSubtarget,
    module: &Module,
    compiled: &[(GlobalId, Resources<'_>)],
    out: &mut Stream,
) {
    let mut kernels = Vec::new();
    for &(id, resources) in compiled {
        let subtarget = subtarget.for_function(module, &module[id]);
        if let Some(header) = module[id].function()
            && subtarget.is_kernel
        {
            Kernel { subtarget, module, global: &module[id], header, resources }.describe(&mut kernels);
        }
    }
    let mut lines = vec!["---".to_owned(), format!("amdhsa.kernels:{}", if kernels.is_empty() { " []" } else { "" })];
    lines.append(&mut kernels);
    let minor_version = if subtarget.code_object_version == CodeObjectVersion::V4 { 1 } else { 2 };
    lines.push(format!("amdhsa.target: '{}'", subtarget.target_id(module)));
    lines.push(format!("amdhsa.version: [1, {minor_version}]"));
    lines.push("...".to_owned());
    out.directive(Directive::target("amdgpu_metadata", ""));
    out.items.extend(lines.into_iter().map(Item::Raw));
    out.directive(Directive::target("end_amdgpu_metadata", ""));
}

struct Kernel<'a> {
    subtarget: AmdgpuSubtarget,
    module: &'a Module,
    global: &'a Global,
    header: &'a FunctionHeader,
    resources: Resources<'a>,
}

impl Kernel<'_> {
    fn describe(&self, lines: &mut Vec<String>) {
        let (subtarget, launch) = (&self.subtarget, self.subtarget.launch);
        let amount = |name| amount(self.resources, name);
        let layout = KernargLayout::new(&self.module.pool, self.header);
        let has_hidden = amount(ARGUMENTS) >= layout.hidden_offset() + subtarget.hidden_argument_bytes;
        lines.push(format!("  - .name: {}", quoted(&self.global.name, "")));
        lines.push(format!("    .symbol: {}", quoted(&self.global.name, ".kd")));
        let mut numbers = vec![
            ("kernarg_segment_size", amount(ARGUMENTS)),
            ("kernarg_segment_align", layout.align.max(if has_hidden { 8 } else { 4 }).into()),
            ("group_segment_fixed_size", amount(LDS)),
            ("private_segment_fixed_size", amount(SCRATCH)),
            ("wavefront_size", subtarget.wave.lanes.into()),
            ("sgpr_count", amount(SGPRS)),
            ("vgpr_count", Usage::reported(self.resources).total_vgprs().into()),
            ("max_flat_workgroup_size", launch.max_workgroup_size.into()),
        ];
        if !subtarget.is_rdna() {
            numbers.push(("agpr_count", amount(AGPRS)));
        }
        if subtarget.code_object_version >= CodeObjectVersion::V5 {
            if subtarget.is_rdna() {
                numbers.push(("workgroup_processor_mode", (!subtarget.cu_mode).into()));
            }
            numbers.push(("uniform_work_group_size", launch.is_uniform.into()));
        }
        let names = ["max_num_workgroups_x", "max_num_workgroups_y", "max_num_workgroups_z"];
        for (name, count) in names.into_iter().zip(launch.max_workgroups.into_iter().flatten()) {
            if count != u32::MAX {
                numbers.push((name, count.into()));
            }
        }
        lines.extend(numbers.iter().map(|(name, value)| format!("    .{name}: {value}")));
        if let Some(sizes) = launch.required_size {
            lines.push(format!("    .reqd_workgroup_size: {sizes:?}"));
        }
        let has = |attribute| self.header.attributes.get(attribute).is_some();
        if let Some((_, kind)) = [("device-init", "init"), ("device-fini", "fini")].iter().find(|(key, _)| has(key)) {
            lines.push(format!("    .kind: {kind}"));
        }
        self.describe_arguments(&layout, has_hidden, lines);
    }

    fn describe_arguments(&self, layout: &KernargLayout, has_hidden: bool, lines: &mut Vec<String>) {
        let mut arguments: Vec<(u64, u64, String)> = Vec::new();
        for (param, &(offset, size)) in self.header.signature.params.iter().zip(&layout.arguments) {
            arguments.push((offset, size, self.value_kind(param)));
        }
        for hidden in abi::hidden_arguments(self.subtarget.code_object_version) {
            if has_hidden && self.header.attributes.get(hidden.unless).is_none() {
                let offset = layout.hidden_offset() + hidden.offset;
                arguments.push((offset, hidden.size.into(), format!("hidden_{}", hidden.name)));
            }
        }
        lines.push(format!("    .args:{}", if arguments.is_empty() { " []" } else { "" }));
        for (offset, size, kind) in arguments {
            lines.push(format!("      - {{ .offset: {offset}, .size: {size}, .value_kind: {kind} }}"));
        }
    }

    /// The kind of an argument, with the fields that this kind needs.
    fn value_kind(&self, param: &Param) -> String {
        let pool = &self.module.pool;
        if pool.lanes(param.ty).is_some() || param.flags.contains(ParamFlags::BYREF) {
            return "by_value".to_owned();
        }
        match pool.address_space(param.ty) {
            Some(space::GLOBAL) => "global_buffer, .address_space: global".to_owned(),
            Some(space::CONSTANT) => "global_buffer, .address_space: constant".to_owned(),
            Some(space::FLAT) => "global_buffer, .address_space: generic".to_owned(),
            Some(space::LOCAL) => {
                format!("dynamic_shared_pointer, .address_space: local, .pointee_align: {}", param.align.unwrap_or(1))
            }
            _ => "by_value".to_owned(),
        }
    }
}

/// A YAML string. The tag keeps a name such as `1` or `y` from being read as something else.
fn quoted(name: &str, suffix: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' | ';' | '#' | '/' | '\0'..' ' => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("!str \"{}{suffix}\"", name.trim_start_matches('\u{1}').chars().map(escaped).collect::<String>())
}
