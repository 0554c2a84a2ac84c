//! An amdhsa assembly file: code, kernel descriptors and metadata.

mod instruction;
mod kernel;

use cranelift_entity::EntityRef;

use self::instruction::Printer;
pub(crate) use self::instruction::opcode_of_mnemonic;
use crate::codegen::MirPassCx;
use crate::codegen::data::Syntax;
use crate::ir::FunctionRef;
use crate::ir::{GlobalId, Module};
use crate::listing::Listing;
use crate::mir::{Function, Operand, PhysReg};
use crate::pass::Log;
use crate::targets::Resources;
use crate::targets::amdgpu::abi::PreloadedValues;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions;
use crate::targets::amdgpu::isa::reg;

const SYNTAX: Syntax = Syntax {
    type_sigil: '@',
    function_align: 4,
    address_bytes: 8,
    holds_space: |address_space| !matches!(address_space, space::LOCAL | space::REGION | space::PRIVATE),
};

const TARGET: &str = "amdgcn-amd-amdhsa--gfx1100";
const KERNEL_ALIGN: u32 = 256;
/// The encoding of `s_code_end`.
const CODE_END: u32 = 0xbf9f_0000;

/// Where a far branch computes its target. It is never allocated.
pub(crate) const FAR_TARGET: PhysReg = reg::SGPR94_SGPR95;
const FAR_BRANCH_BYTES: u32 = 28;
const BRANCH_REACH: u32 = (1 << 17) - 4;

/// Gives [`FAR_TARGET`] to each branch that might not reach its target if all were far.
pub(crate) fn mark_far_branches(func: &mut Function, _cx: &mut MirPassCx<'_>) {
    let (mut starts, mut branches, mut end) = (vec![0; func.blocks.len()], Vec::new(), 0u32);
    for &block in &func.layout {
        starts[block.index()] = end;
        for id in func.insts(block) {
            branches.extend(func[id].target().map(|target| (id, end, target)));
            end += if func[id].target().is_some() { FAR_BRANCH_BYTES } else { instructions::size(&func[id]) };
        }
    }
    for (id, address, target) in branches {
        if address.abs_diff(starts[target.index()]) >= BRANCH_REACH {
            func[id].operands.push(Operand::implicit_def(FAR_TARGET));
        }
    }
}

pub(crate) fn opening(module: &Module, out: &mut Listing) {
    out.line(format_args!("\t.amdgcn_target \"{TARGET}\""));
    out.line("\t.amdhsa_code_object_version 6");
    SYNTAX.print_opening(module, out);
}

pub(crate) fn function(func: &Function, source: FunctionRef<'_>) -> Listing {
    let (global, mut out) = (&source.module[source.id], Listing::default());
    let is_kernel = PreloadedValues::of(func).contains(PreloadedValues::KERNEL);
    SYNTAX.print_function_header(global, if is_kernel { KERNEL_ALIGN } else { 1 }, &mut out);
    Printer::new(func, source, &mut out).print_code();
    SYNTAX.print_function_footer(global, &mut out);
    if is_kernel {
        kernel::descriptor(func, global, &mut out);
    }
    out
}

pub(crate) fn closing(module: &Module, compiled: &[(GlobalId, Resources<'_>)], out: &mut Listing, log: &mut Log) {
    // The GPU fetches up to three cache lines beyond the last instruction.
    out.line("\t.text");
    out.line(format_args!("\t.p2alignl\t7, {CODE_END:#x}"));
    out.line(format_args!("\t.fill\t96, 4, {CODE_END:#x}"));
    SYNTAX.print_globals(module, out, log);
    kernel::metadata(module, compiled, out);
}
