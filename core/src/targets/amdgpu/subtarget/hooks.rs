//! gfx1100 as the shared passes see it.

use std::sync::LazyLock;

use crate::codegen::{self, BranchKind, SpillSlot};
use crate::diagnostics::Span;
use crate::ir;
use crate::ir::FunctionRef;
use crate::lir::{self, Action, Effects, MathFn, Op, RmwOp, TargetProperties, Type};
use crate::listing::Listing;
use crate::mir::{Block, Function, Inst, InstId, OpFlags, Operand, PhysReg, RegClass};
use crate::pass::Log;
use crate::report::Stats;
use crate::targets::amdgpu::AmdgpuSubtarget;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::abi::{self, PreloadedValues};
use crate::targets::amdgpu::instructions::{self, Unit, make};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, class, mask, reg};
use crate::targets::amdgpu::mc;
use crate::targets::amdgpu::passes::frame;
use crate::targets::amdgpu::registers::{RegFile, dwords, hardware_number};
use crate::targets::amdgpu::select::intrinsics::Intrinsic;
use crate::targets::amdgpu::subtarget::gpu::Gpu;
use crate::targets::{AsmPrinter, Resources};

static TRACKED: LazyLock<Vec<PhysReg>> = LazyLock::new(|| {
    let registers = [class::SGPR_32, class::VGPR_32].into_iter().flat_map(|class| ISA.members(class));
    registers.copied().chain([reg::VCC_LO]).collect()
});

/// How many vector registers are kept from the allocator, to hold spilled scalars.
pub(crate) const SPILL_VGPRS: usize = 8;

/// The vector registers that a function may write, in order. It saves none, so it leaves those of its caller alone.
pub(crate) fn usable_vgprs(func: &Function) -> Vec<PhysReg> {
    let inputs = PreloadedValues::of(func);
    // All waves of a workgroup must fit in four SIMDs at once.
    let count = if inputs.contains(PreloadedValues::LARGE_WORKGROUP) { 192 } else { 256 };
    let all = ISA.members(class::VGPR_32)[..count].iter().copied();
    all.filter(|&reg| inputs.contains(PreloadedValues::KERNEL) || !ISA.mask_keeps(mask::CSR_AMDGPU, reg)).collect()
}

fn is_usable_sgpr(func: &Function, dword: PhysReg) -> bool {
    let is_kept = || {
        ISA.mask_keeps(mask::CSR_AMDGPU, dword)
            || dword == abi::STACK_POINTER
            || ISA.overlap(dword, abi::RETURN_ADDRESS)
            || (dword == abi::FRAME_POINTER && func.frame.max_align() > abi::STACK_ALIGN)
    };
    let is_plain = dword == reg::VCC_LO || hardware_number(dword).is_some();
    is_plain
        && !ISA.overlap(dword, mc::FAR_TARGET)
        && (PreloadedValues::of(func).contains(PreloadedValues::KERNEL) || !is_kept())
}

const PROPERTIES: TargetProperties = TargetProperties {
    has_i64: true,
    has_library: false,
    has_jump_tables: false,
    unaligned_words: true,
    double_word_align: 4,
    inline_stores: 32,
    inline_stores_for_size: 8,
    result_bytes: 128,
    float_results: 0,
    stack_align: abi::STACK_ALIGN,
    registers: 96,
    hardware_loops: 0,
    speculation_budget: 6,
};

impl lir::TargetLowering for AmdgpuSubtarget {
    fn properties(&self) -> &TargetProperties {
        &PROPERTIES
    }

    /// What `amdgpu-codegenprepare` expands counts as native.
    fn action(&self, op: Op, result: Type, operand: Type) -> Action {
        use MathFn::*;
        use Op::*;
        let is_wide = result == Type::I64 || operand == Type::I64;
        let is_native = match op {
            Add | Sub | Shl | LShr | AShr | Cmp(_) | SMulWide | UMulWide | CompareSwap(_) => true,
            SDiv | UDiv | SRem | URem => true,
            Select => result.bits() == 32,
            AtomicRmw(_, operation) => !result.is_float() && operation != RmwOp::Nand,
            Math(Floor | Ceil | Trunc | Rint | Ldexp) => true,
            Math(Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Tan | Pow) => result == Type::F32,
            Math(_) | FunnelL | Prefetch | AddPair | SubPair | CmpPair(_) | LoadLinked(_) | StoreConditional(_) => {
                false
            }
            _ => !is_wide,
        };
        if is_native { Action::Native } else { Action::Expand }
    }

    fn is_free_immediate(&self, _op: Op, _ty: Type, _value: i64) -> bool {
        true
    }

    fn is_free_offset(&self, _ty: Type, _size: u32, offset: i64) -> bool {
        Gpu::Gfx1100.global_offsets().contains(&offset)
    }

    fn explains_unmerged_accesses(&self) -> bool {
        true
    }

    fn is_free_index(&self, _ty: Type, _size: u32, _shift: u32) -> bool {
        false
    }

    fn pointer_bits(&self, address_space: u32) -> u32 {
        match address_space {
            space::REGION | space::LOCAL | space::PRIVATE | space::CONSTANT_32_BIT => 32,
            space::BUFFER_FAT_POINTER => 160,
            space::BUFFER_RESOURCE => 128,
            space::BUFFER_STRIDED_POINTER => 192,
            _ => 64,
        }
    }

    fn stack_space(&self) -> u32 {
        space::PRIVATE
    }

    fn shares_addresses(&self, from: u32, to: u32) -> bool {
        self.pointer_bits(from) == 64 && self.pointer_bits(to) == 64
    }

    fn intrinsic(&self, name: &str) -> Option<Effects> {
        Intrinsic::named(name).map(Intrinsic::effects)
    }
}

impl codegen::Subtarget for AmdgpuSubtarget {
    fn measure(&self, func: &Function) -> Stats {
        let code =
            func.all_insts().filter(|&id| !func[id].is_debug() && !ISA.flags(func[id].opcode).contains(OpFlags::META));
        let (instructions, bytes) =
            code.fold((0, 0), |(count, bytes), id| (count + 1, bytes + instructions::size(&func[id])));
        Stats::new(instructions, bytes / 4, 0)
    }

    fn allocation_order(&self, func: &Function, class: RegClass) -> Vec<PhysReg> {
        let mut order = ISA.members(class).to_vec();
        if RegFile::of_class(class) == RegFile::Vector {
            let mut usable = usable_vgprs(func);
            usable.truncate(usable.len() - SPILL_VGPRS);
            order.retain(|&reg| dwords(reg).all(|dword| usable.binary_search(&dword).is_ok()));
        } else {
            order.retain(|&reg| dwords(reg).all(|dword| is_usable_sgpr(func, dword)));
            if let Some(position) = order.iter().position(|&reg| reg == reg::VCC_LO) {
                order[..=position].rotate_right(1);
            }
        }
        order
    }

    fn tracked_registers(&self) -> &[PhysReg] {
        &TRACKED
    }

    fn is_callee_saved(&self, _reg: PhysReg) -> bool {
        false
    }

    fn spill(&self, _func: &Function, reg: PhysReg, _class: RegClass, slot: SpillSlot) -> Inst {
        frame::spill_code(Operand::read(reg), slot)
    }

    fn reload(&self, _func: &Function, reg: PhysReg, _class: RegClass, slot: SpillSlot) -> Inst {
        frame::spill_code(Operand::def(reg), slot)
    }

    fn is_rematerializable(&self, func: &Function, id: InstId) -> bool {
        matches!(func[id].opcode, S_MOV_B32 | isa::op::V_MOV_B32_e32) && func[id].operands[1].imm().is_some()
    }

    /// The selector and `si-lower-control-flow` must see the same graph.
    fn can_split_edges(&self) -> bool {
        false
    }

    fn jump(&self, _func: &Function, to: Block, origin: Span) -> Inst {
        make(S_BRANCH, &[Operand::Block(to)], origin)
    }

    fn branch_kind(&self, inst: &Inst) -> Option<BranchKind> {
        match inst.opcode {
            S_BRANCH => Some(BranchKind::Always),
            opcode => instructions::inverse_branch(opcode).map(|_| BranchKind::Conditional),
        }
    }

    fn invert_branch(&self, inst: &mut Inst) {
        inst.opcode = instructions::inverse_branch(inst.opcode).unwrap_or(inst.opcode);
    }

    /// Other waves fill the gaps of the arithmetic units, so only memory counts.
    fn latency(&self, writer: &Inst, _written: usize, _reader: &Inst, _read: usize) -> u32 {
        match Unit::of(writer.opcode) {
            Unit::Global | Unit::Flat | Unit::Scratch | Unit::Buffer => 80,
            Unit::Lds | Unit::ScalarMemory => 20,
            Unit::None => 0,
            Unit::Scalar | Unit::Vector => 1,
        }
    }

    fn pressure_limits(&self) -> [u32; 2] {
        [32, 0]
    }
}

impl AsmPrinter for AmdgpuSubtarget {
    fn print_function(&self, func: &Function, source: FunctionRef<'_>) -> Listing {
        mc::function(func, source)
    }

    fn print_opening(&self, module: &ir::Module, out: &mut Listing) {
        mc::opening(module, out);
    }

    fn print_closing(
        &self,
        module: &ir::Module,
        compiled: &[(ir::GlobalId, Resources<'_>)],
        out: &mut Listing,
        log: &mut Log,
    ) {
        mc::closing(module, compiled, out, log);
    }
}
