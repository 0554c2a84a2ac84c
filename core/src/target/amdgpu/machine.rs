use super::isa::op;
use crate::codegen::{self, BranchKind, Home};
use crate::ir;
use crate::lir::{self, Action, Op, Traits, Type};
use crate::mir::{Block, Function, Inst, Operand, PhysReg, RegClass};
use crate::pipeline::{Log, Source};
use crate::report::{Listing, Span, Stats};
use crate::target::{Backend, Resources};

pub(super) struct Amdgpu;

const TRAITS: Traits = Traits {
    has_i64: true,
    has_library: false,
    has_jump_tables: false,
    unaligned_words: true,
    double_word_align: 4,
    inline_stores: 32,
    inline_stores_for_size: 8,
    result_bytes: 128,
    float_results: 0,
    packs_vectors: false,
    stack_align: 16,
    registers: 96,
    hardware_loops: 0,
    speculation_budget: 6,
};

impl lir::Machine for Amdgpu {
    fn traits(&self) -> &Traits {
        &TRAITS
    }
    fn action(&self, _: Op, _: Type, _: Type) -> Action {
        Action::Native
    }
    fn is_free_immediate(&self, _: Op, _: Type, _: i64) -> bool {
        true
    }
    fn is_free_offset(&self, _: Type, _: u32, _: i64) -> bool {
        true
    }
    fn is_free_index(&self, _: Type, _: u32, _: u32) -> bool {
        false
    }
}

impl codegen::Machine for Amdgpu {
    fn allocation_order(&self, _: &Function, _: RegClass) -> Vec<PhysReg> {
        Vec::new()
    }
    fn tracked_registers(&self) -> &[PhysReg] {
        &[]
    }
    fn is_callee_saved(&self, _: PhysReg) -> bool {
        false
    }
    fn spill(&self, _: &Function, _: PhysReg, _: RegClass, _: Home) -> Inst {
        unreachable!("IR is refused")
    }
    fn reload(&self, _: &Function, _: PhysReg, _: RegClass, _: Home) -> Inst {
        unreachable!("IR is refused")
    }
    fn jump(&self, func: &Function, to: Block, origin: Span) -> Inst {
        func.make(op::S_BRANCH, &[Operand::Block(to)], origin)
    }
    fn branch_kind(&self, _: &Inst) -> Option<BranchKind> {
        None
    }
    fn invert_branch(&self, _: &mut Inst) {}
}

impl Backend for Amdgpu {
    fn measure(&self, func: &Function) -> Stats {
        Stats { instructions: func.all_insts().filter(|&id| !func[id].is_debug()).count() as u32, ..Stats::default() }
    }
    fn print_function(&self, _: &Function, _: Source<'_>) -> Listing {
        Listing::default()
    }
    fn print_opening(&self, _: &ir::Module, _: &mut Listing) {}
    fn print_closing(&self, _: &ir::Module, _: &[(ir::GlobalId, Resources<'_>)], _: &mut Listing, _: &mut Log) {}
}
