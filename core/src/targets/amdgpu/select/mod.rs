//! `amdgpu-isel`: chooses scalar instructions for uniform values and vector instructions for the others.
//!
//! It goes backward, so that a node is selected only if something has asked for its register and not folded it.
//! The blocks and edges stay those of one lane; a divergent branch is left as an `SI_IF`.

mod buffer;
mod entry;
mod float;
mod integer;
mod intrinsic_calls;
pub(super) mod intrinsics;
mod memory;
mod operands;
mod uniformity;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use self::intrinsics::{Intrinsic, Intrinsics};
use self::uniformity::{RegBank, Uniformity};
use crate::codegen::MirPassCx;
use crate::codegen::selection::empty_function;
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::FunctionRef;
use crate::lir::{self, Op, Type, Value};
use crate::mir::{Block, Function, Inst, Operand, PhysReg, Place, RegFlags, Symbol, VReg, op};
use crate::targets::amdgpu::abi::{self, PreloadedValues};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{ISA, reg};
use crate::targets::amdgpu::passes::control_flow::BlockOrder;

pub(crate) fn run(mut legal: lir::Function, cx: &mut MirPassCx<'_>) -> Function {
    let func = empty_function(&ISA, &mut legal);
    let Some(source) = cx.source else { return func };
    let order = match BlockOrder::new(&legal.cfg()) {
        Ok(order) => order,
        Err(block) => {
            let span = legal[legal.terminator(block)].span;
            cx.log.report(Diagnostic::unsupported(span, "a function with so many loops that have several entries"));
            return func;
        }
    };
    let intrinsics = Intrinsic::all_in(&legal);
    let is_kernel = source.module[source.id].function().is_some_and(abi::is_kernel);
    let uniformity = Uniformity::new(&legal, &order, &intrinsics, is_kernel);
    if cx.log.wants_remarks() {
        uniformity.explain(cx.log);
    }
    let mut selector = Selector {
        legal: &legal,
        source,
        intrinsics: &intrinsics,
        uniformity: &uniformity,
        use_counts: legal.use_counts(),
        preloaded: if is_kernel { PreloadedValues::KERNEL } else { PreloadedValues::empty() },
        live_ins: Vec::new(),
        lds_addresses: FxHashMap::default(),
        regs: SecondaryMap::new(),
        vgpr_copies: SecondaryMap::new(),
        incoming: FxHashMap::default(),
        edge_positions: legal
            .order
            .iter()
            .filter(|&&to| !legal[to].phis.is_empty())
            .flat_map(|&to| legal[to].predecessors.iter().zip(0..).map(move |(&from, position)| ((from, to), position)))
            .collect(),
        block: legal.entry(),
        span: legal.span,
        code: Vec::new(),
        diagnostic: None,
        func,
    };
    selector.allocate_preloaded_registers(cx.log);
    selector.select_blocks();
    selector.diagnostic.into_iter().for_each(|diagnostic| cx.log.report(diagnostic));
    selector.func
}

struct Selector<'a> {
    legal: &'a lir::Function,
    source: FunctionRef<'a>,
    intrinsics: &'a Intrinsics,
    uniformity: &'a Uniformity<'a>,
    use_counts: SecondaryMap<Value, u32>,
    func: Function,
    preloaded: PreloadedValues,
    /// The copies of the inputs that have been asked for.
    live_ins: Vec<(PhysReg, VReg)>,
    lds_addresses: FxHashMap<Symbol, i64>,
    /// The registers that have been asked for.
    regs: SecondaryMap<Value, Option<VReg>>,
    /// For a value in a scalar register that is read after a divergent loop, where each lane keeps its last one.
    vgpr_copies: SecondaryMap<Value, Option<VReg>>,
    /// The operands found so far for each phi.
    incoming: FxHashMap<Value, Vec<Operand>>,
    /// For an edge into a block with phis, which of their operands it brings.
    edge_positions: FxHashMap<(Block, Block), usize>,
    block: Block,
    span: Span,
    /// The instructions of the node in hand.
    code: Vec<Inst>,
    diagnostic: Option<Diagnostic>,
}

impl Selector<'_> {
    fn select_blocks(&mut self) {
        let legal = self.legal;
        for &block in legal.order.iter().rev() {
            self.block = block;
            for &node in legal[block].body.iter().rev() {
                let is_used = |value| self.regs[value].is_some() || self.vgpr_copies[value].is_some();
                if legal.has_effects(node) || legal.results(node).any(is_used) {
                    self.span = legal[node].span;
                    self.select(node);
                    legal.results(node).for_each(|result| self.emit_vgpr_copy(result));
                    self.put_first();
                }
            }
            legal[block].phis.iter().for_each(|&phi| self.emit_vgpr_copy(phi));
            self.put_first();
        }
        self.span = legal.span;
        self.lower_formal_arguments();
        self.put_first();
        for &block in &legal.order {
            self.block = block;
            for &phi in &legal[block].phis {
                self.span = legal[phi].span;
                let mut operands = self.incoming.remove(&phi).unwrap_or_default();
                operands.insert(0, self.result(phi));
                self.emit(op::PHI, &operands);
            }
            self.put_first();
        }
    }

    fn put_first(&mut self) {
        let place = self.func.first(self.block).map_or(Place::End(self.block), Place::Before);
        for inst in self.code.drain(..) {
            self.func.insert(place, inst);
        }
    }

    fn refuse(&mut self, what: impl std::fmt::Display) {
        self.diagnostic = Some(Diagnostic::unsupported(self.span.or(self.legal.span), what));
    }

    fn select(&mut self, node: Value) {
        let (legal, args) = (self.legal, self.legal.args(node));
        match legal.op(node) {
            Op::Jump | Op::Branch => self.branch(node),
            Op::Return | Op::Unreachable => self.select_return(args),
            Op::Materialize | Op::Bitcast => {
                let (result, value) = (self.result(node), self.operand(args[0]));
                self.emit_copy(result, value);
            }
            Op::Low | Op::High => {
                let (result, half) = (self.result(node), self.half(args[0], u32::from(legal.op(node) == Op::High)));
                self.emit_copy(result, half);
            }
            Op::Pair => {
                let (result, halves) = (self.result(node), [self.operand(args[0]), self.operand(args[1])]);
                self.reg_sequence(result, &halves);
            }
            Op::Load(access, extension) => self.load(node, access, extension),
            Op::Store(access) => self.store(args[0], args[1], access),
            Op::AtomicRmw(..) | Op::CompareSwap(_) => self.atomic(node),
            Op::Fence(order, scope) => self.fence(order, scope),
            Op::Intrinsic(call) => self.intrinsic(node, call),
            Op::Trap => self.emit(S_TRAP, &[Operand::Imm(2)]),
            Op::DebugTrap => self.emit(S_TRAP, &[Operand::Imm(3)]),
            Op::Call(_) => self.refuse_call(args[0]),
            Op::Asm(_) => self.refuse("inline assembly for AMDGPU"),
            Op::JumpIndirect => self.refuse("an indirect branch on a GPU"),
            Op::Alloca(_) | Op::StackSave | Op::StackRestore => self.refuse("a stack object of variable size on a GPU"),
            Op::VarArgs => self.refuse("variadic arguments on a GPU"),
            Op::ThreadLocal(_) => self.refuse("a thread-local variable on a GPU"),
            Op::FrameAddress | Op::ReturnAddress => self.refuse("the frame or return address on a GPU"),
            Op::Select => self.conditional_select(node),
            _ if legal.ty(node).is_float() || args.first().is_some_and(|&arg| legal.ty(arg).is_float()) => {
                self.float(node)
            }
            _ => self.integer(node),
        }
    }

    fn refuse_call(&mut self, callee: Value) {
        let Op::Symbol(symbol, _) = self.legal.op(callee) else { return self.refuse("an indirect call on a GPU") };
        let (name, module) = (self.func.symbols[symbol].name.clone(), self.source.module);
        let has_body =
            module.find(&name).and_then(|id| module[id].function()).is_some_and(|header| header.body.is_some());
        let why = if has_body { "cannot be inlined" } else { "has no body in this module" };
        self.refuse(format_args!("a call of `{name}`, which {why}"));
        self.diagnostic = self
            .diagnostic
            .take()
            .map(|diagnostic| diagnostic.with_note("for AMDGPU, calls are compiled only by inlining them"));
    }

    fn branch(&mut self, node: Value) {
        let (legal, block) = (self.legal, self.block);
        for next in legal.successors(block).filter(|&next| !legal[next].phis.is_empty()) {
            let index = self.edge_positions[&(block, next)];
            for &phi in &legal[next].phis {
                let value = self.phi_input(phi, legal.arg(phi, index));
                self.incoming.entry(phi).or_default().extend([value, Operand::Block(block)]);
            }
        }
        let targets: smallvec::SmallVec<[Operand; 2]> = legal.successors(block).map(Operand::Block).collect();
        match *legal.args(node) {
            [condition] if self.uniformity.branch_diverges(block) => {
                let mask = self.operand(condition);
                self.emit(SI_IF, &[Operand::flagged(reg::SGPR_NULL, RegFlags::DEF | RegFlags::DEAD), mask, targets[1]]);
                self.emit(S_BRANCH, &targets[..1]);
            }
            [condition] => {
                self.set_scc(condition);
                self.emit(S_CBRANCH_SCC1, &targets[..1]);
                self.emit(S_BRANCH, &targets[1..]);
            }
            _ => self.emit(S_BRANCH, &targets),
        }
    }

    /// A register that the phi's own can be a copy of.
    fn phi_input(&mut self, phi: Value, value: Value) -> Operand {
        let class = self.class_of(phi);
        if self.legal.op(value) == Op::Undef {
            let undefined = self.func.new_vreg(class);
            self.emit(op::IMPLICIT_DEF, &[Operand::def(undefined)]);
            return Operand::read(undefined);
        }
        let is_bool_in_vgpr = self.legal.ty(phi) == Type::I1 && self.uniformity.bank(phi) == RegBank::Vector;
        let operand = if is_bool_in_vgpr { self.bool_in_vgpr(value) } else { self.operand(value) };
        if operand.as_reg().is_some() {
            return operand;
        }
        let register = self.func.new_vreg(class);
        self.emit_copy(Operand::def(register), operand);
        Operand::read(register)
    }
}
