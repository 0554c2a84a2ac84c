//! `amdgpu-isel`: chooses scalar instructions for uniform values and vector instructions for the others.
//!
//! It goes backward, so that a node is selected only if something has asked for its register and not folded it.
//! The blocks and edges stay those of one lane; a divergent branch is left as an `SI_IF`.

mod buffer;
mod cross_lane;
mod dot;
mod entry;
mod fields;
mod float;
mod half;
mod inline_asm;
mod integer;
mod intrinsic_calls;
pub(super) mod intrinsics;
mod matrix;
mod memory;
mod multiply;
mod operands;
mod packed;
mod tuples;
mod uniformity;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use self::intrinsics::{Intrinsic, Intrinsics};
use self::tuples::Tuples;
use self::uniformity::{RegBank, Uniformity};
use crate::codegen::MirPassCx;
use crate::codegen::selection::SelectionCx;
use crate::diagnostics::Diagnostic;
use crate::ir::FunctionRef;
use crate::lir::{self, Op, Type, Value};
use crate::mir::{Function, Operand, PhysReg, Symbol, VReg, op};
use crate::targets::amdgpu::abi::PreloadedValues;
use crate::targets::amdgpu::instructions::PackedModifiers;
use crate::targets::amdgpu::isa::ISA;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::passes::control_flow::BlockOrder;
use crate::targets::amdgpu::registers;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

pub(crate) fn run(mut legal: lir::Function, cx: &mut MirPassCx<'_>) -> Function {
    let (subtarget, source) = (AmdgpuSubtarget::of(cx), cx.source.expect("legal IR is made from LLVM IR"));
    let cx = SelectionCx::new(&ISA, &mut legal, cx);
    let legal = cx.legal;
    let order = match BlockOrder::new(&legal.cfg()) {
        Ok(order) => order,
        Err(block) => {
            let span = legal[legal.terminator(block)].span;
            cx.log.report(Diagnostic::unsupported(span, "a function with so many irreducible loops"));
            return cx.func;
        }
    };
    let intrinsics = Intrinsic::all_in(legal);
    let uniformity = Uniformity::new(legal, &order, &intrinsics, subtarget);
    if cx.log.wants_remarks() {
        uniformity.explain(cx.log);
    }
    let tuples = Tuples::new(legal, &intrinsics, &uniformity, subtarget);
    let mut selector = Selector {
        cx,
        subtarget,
        source,
        intrinsics: &intrinsics,
        uniformity: &uniformity,
        tuples: &tuples,
        preloaded: PreloadedValues::empty(),
        live_ins: Vec::new(),
        lds_addresses: FxHashMap::default(),
        vgpr_copies: SecondaryMap::new(),
        incoming: FxHashMap::default(),
        refusal: None,
    };
    selector.check_signature();
    selector.allocate_preloaded_registers();
    selector.allocate_lds();
    if tuples.has_agprs() {
        registers::note_agprs(&mut selector.cx.func);
    }
    selector.select_blocks();
    if let Some(refusal) = selector.refusal {
        selector.cx.log.report(refusal);
    }
    selector.cx.func
}

struct Selector<'a> {
    cx: SelectionCx<'a>,
    subtarget: &'a AmdgpuSubtarget,
    source: FunctionRef<'a>,
    intrinsics: &'a Intrinsics,
    uniformity: &'a Uniformity<'a>,
    tuples: &'a Tuples,
    preloaded: PreloadedValues,
    /// The physical registers whose values at the start have been asked for, each with its copy.
    live_ins: Vec<(PhysReg, VReg)>,
    lds_addresses: FxHashMap<Symbol, i64>,
    /// For a value in an SGPR that is read after a divergent loop, the VGPR in which each lane keeps its last one.
    vgpr_copies: SecondaryMap<Value, Option<VReg>>,
    /// The operands found so far for each phi.
    incoming: FxHashMap<Value, Vec<Operand>>,
    /// Selection goes backward, so the refusal that is left at the end is the first in the function.
    refusal: Option<Diagnostic>,
}

impl Selector<'_> {
    fn select_blocks(&mut self) {
        let legal = self.cx.legal;
        for &block in legal.order.iter().rev() {
            self.cx.block = block;
            for &node in legal[block].body.iter().rev() {
                if self.cx.is_needed(node) || legal.results(node).any(|result| self.vgpr_copies[result].is_some()) {
                    self.cx.start_at_top(legal[node].span);
                    self.select(node);
                    for result in legal.results(node) {
                        self.emit_vgpr_copy(result);
                    }
                }
            }
            self.cx.start_at_top(legal.span);
            for &phi in &legal[block].phis {
                self.emit_vgpr_copy(phi);
            }
        }
        self.lower_formal_arguments();
        for &block in &legal.order {
            self.cx.block = block;
            self.cx.start_at_top(legal.span);
            for &phi in &legal[block].phis {
                self.cx.origin = legal[phi].span;
                let result = match self.tuples.place_of(phi) {
                    Some((tuple, 0)) => Operand::def(self.tuple_register(tuple)),
                    Some(_) => continue,
                    None => self.result(phi),
                };
                let mut operands = self.incoming.remove(&phi).unwrap_or_default();
                operands.insert(0, result);
                self.emit(op::PHI, &operands);
            }
        }
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::unsupported(self.cx.origin.or(self.cx.legal.span), what)
    }

    fn refuse(&mut self, what: impl std::fmt::Display) {
        self.refusal = Some(self.unsupported(what));
    }

    fn select(&mut self, node: Value) {
        let (legal, args) = (self.cx.legal, self.cx.legal.args(node));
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
            Op::Trap if self.subtarget.may_ignore_traps() => self.emit(SIMULATED_TRAP, &[]),
            Op::Trap => self.emit(S_TRAP, &[Operand::Imm(2)]),
            Op::DebugTrap => self.emit(S_TRAP, &[Operand::Imm(3)]),
            Op::Call(_) => self.refuse_call(args[0]),
            Op::Asm(asm) => self.inline_asm(node, &legal.asms[asm]),
            Op::JumpIndirect => self.refuse("an indirect branch on a GPU"),
            Op::Alloca(_) | Op::StackSave | Op::StackRestore => self.refuse("a stack object of variable size on a GPU"),
            Op::VarArgs => self.refuse("variadic arguments on a GPU"),
            Op::ThreadLocal(_) => self.refuse("a thread-local variable on a GPU"),
            Op::FrameAddress | Op::ReturnAddress => self.refuse("the frame or return address on a GPU"),
            Op::Machine(opcode, modifiers) => self.machine_instruction(node, opcode, PackedModifiers(modifiers)),
            Op::Select => self.conditional_select(node),
            _ if legal.ty(node).is_float() || args.first().is_some_and(|&arg| legal.ty(arg).is_float()) => {
                self.float(node)
            }
            _ => self.integer(node),
        }
    }

    fn refuse_call(&mut self, callee: Value) {
        let Op::Symbol(symbol, _) = self.cx.legal.op(callee) else { return self.refuse("an indirect call on a GPU") };
        let (name, module) = (self.cx.func.symbols[symbol].name.clone(), self.source.module);
        let has_body =
            module.find(&name).and_then(|id| module[id].function()).is_some_and(|header| header.body.is_some());
        let why = if has_body { "cannot be inlined" } else { "has no body in this module" };
        let refusal = self.unsupported(format_args!("a call of `{name}`, which {why}"));
        self.refusal = Some(refusal.with_note("for AMDGPU, calls are compiled only by inlining them"));
    }

    fn branch(&mut self, node: Value) {
        let (legal, block) = (self.cx.legal, self.cx.block);
        for next in legal.successors(block).filter(|&next| !legal[next].phis.is_empty()) {
            let index = legal.predecessor_index(next, block);
            for &phi in &legal[next].phis {
                let value = match self.tuples.place_of(phi) {
                    Some((tuple, 0)) => self.tuple_operand(&tuples::incoming(legal, &tuple.members, index), tuple.file),
                    Some(_) => continue,
                    None => self.phi_input(phi, legal.arg(phi, index)),
                };
                self.incoming.entry(phi).or_default().extend([value, Operand::Block(block)]);
            }
        }
        let targets: smallvec::SmallVec<[Operand; 2]> = legal.successors(block).map(Operand::Block).collect();
        match *legal.args(node) {
            [condition] if self.uniformity.branch_diverges(block) => {
                let mask = self.operand(condition);
                let (mask, unused) = (self.in_sgpr(mask, self.subtarget.wave.mask_dwords()), self.discarded_mask());
                self.emit(SI_IF, &[unused, mask, targets[1]]);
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
        if self.cx.legal.op(value) == Op::Undef {
            let undefined = self.cx.func.new_vreg(class);
            self.emit(op::IMPLICIT_DEF, &[Operand::def(undefined)]);
            return Operand::read(undefined);
        }
        let is_bool_in_vgpr = self.cx.legal.ty(phi) == Type::I1 && self.uniformity.bank(phi) == RegBank::Vector;
        let operand = if is_bool_in_vgpr { self.bool_in_vgpr(value) } else { self.operand(value) };
        if operand.as_reg().is_some() {
            return operand;
        }
        let register = self.cx.func.new_vreg(class);
        self.emit_copy(Operand::def(register), operand);
        Operand::read(register)
    }
}
