//! The pass `arm-isel`: turns the legal IR into ARM instructions in SSA form.
//!
//! It goes through the function backwards, so that it meets every user of a value before the value. A user either
//! folds an operand into its own instruction or asks for it in a register, and what nobody asked for is not emitted.
//! The flags are never a value: each user of a condition sets them just before it reads them.

mod branch;
mod call;
mod compare;
mod conditional;
mod float;
mod inline_asm;
mod integer;
mod logic;
mod materialize;
mod memory;
mod multiply;
pub(super) mod patterns;
mod phis;

use crate::targets::arm::ArmSubtarget;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::logic::is_bit_field_mask;
pub(super) use self::multiply::multiplier_steps;
use crate::codegen::MirPassCx;
use crate::codegen::selection::empty_function;
use crate::diagnostics::{Diagnostic, Span};
use crate::graph::side_table;
use crate::lir::{self, Op, Type, Value};
use crate::mir::{Block, Function, Inst, InstId, Opcode, Operand, Place, RegClass, VReg};
use crate::pass::{Log, Patterns};
use crate::targets::arm::instr::{self, Alu, Operand2, WORD};
use crate::targets::arm::isa::{ISA, class, op, reg};
use crate::targets::arm::subtarget::Cpu;

pub(super) fn run(mut legal: lir::Function, cx: &mut MirPassCx<'_>) -> Function {
    let mut func = empty_function(&ISA, &mut legal);
    let mut selector = Selector {
        legal: &legal,
        func: &mut func,
        cpu: ArmSubtarget::of(cx).cpu,
        has_upper_doubles: ArmSubtarget::of(cx).has_d32,
        patterns: cx.patterns,
        log: cx.log,
        uses: legal.use_counts(),
        regs: side_table(legal.value_count()),
        block: legal.entry(),
        place: Place::End(legal.entry()),
        span: legal.span,
        before: None,
        absorbed: None,
        node_count: 0,
        leaves: FxHashMap::default(),
        halves: FxHashMap::default(),
        flags: compare::FlagWrites::default(),
        split_blocks: FxHashMap::default(),
        return_address: None,
    };
    selector.select_all();
    if cx.log.wants_remarks() {
        cx.log.remarks.extend(func.all_insts().filter_map(|id| patterns::explain(&func[id])));
    }
    func
}

struct Selector<'a> {
    legal: &'a lir::Function,
    func: &'a mut Function,
    cpu: &'static Cpu,
    /// The input says that there are 32 `d` registers, not 16.
    has_upper_doubles: bool,
    patterns: &'a Patterns,
    log: &'a mut Log,
    uses: SecondaryMap<Value, u32>,
    /// The register of each value that something has asked for.
    regs: SecondaryMap<Value, PackedOption<VReg>>,
    /// The block of the node in hand, where its instructions go, and its place in the input.
    block: Block,
    place: Place,
    span: Span,
    /// The node before the one in hand, and the same if the one in hand has computed it too.
    before: Option<Value>,
    absorbed: Option<Value>,
    /// Numbers the nodes as they are met.
    node_count: u32,
    /// The constants and addresses that later code of this block has put in registers.
    leaves: FxHashMap<materialize::Leaf, materialize::Materialized>,
    /// For a half of a `double`, a later instruction of this block that gives it and has no use for it.
    halves: FxHashMap<(Value, usize), InstId>,
    flags: compare::FlagWrites,
    /// The blocks that were added for the later tests of a block's branch.
    split_blocks: FxHashMap<Block, SmallVec<[Block; 2]>>,
    return_address: Option<VReg>,
}

impl Selector<'_> {
    fn select_all(&mut self) {
        let legal = self.legal;
        self.measure_calls();
        for &phi in legal.order.iter().flat_map(|&block| &legal[block].phis) {
            legal.args(phi).iter().filter(|&&arg| !legal.op(arg).is_leaf()).for_each(|&arg| _ = self.vreg(arg));
        }
        for &block in legal.order.iter().rev() {
            self.block = block;
            self.leaves.clear();
            self.halves.clear();
            self.flags = compare::FlagWrites::default();
            let body = &legal[block].body;
            for (position, &node) in body.iter().enumerate().rev() {
                let is_absorbed = self.absorbed.take() == Some(node);
                if !is_absorbed && (legal.has_effects(node) || legal.results(node).any(|result| self.is_used(result))) {
                    self.before = body[..position].last().copied();
                    self.start(legal[node].span);
                    self.select(node);
                    self.share_compare();
                }
            }
        }
        self.start(legal.span);
        self.receive_parameters();
        legal.order.iter().for_each(|&block| self.add_phis(block));
    }

    /// What is emitted next goes before all that the block has so far.
    fn start(&mut self, span: Span) {
        self.place = self.func.first(self.block).map_or(Place::End(self.block), Place::Before);
        self.span = span;
        self.node_count += 1;
    }

    fn select(&mut self, node: Value) {
        use Op::*;
        let (op, args) = (self.legal.op(node), self.legal.args(node));
        match op {
            Materialize => self.hold(node),
            Add => self.add(node),
            Sub => self.subtract(node),
            Mul => self.multiply(node),
            And => self.and(node),
            Or | Xor => self.or(node),
            Shl | LShr | AShr | RotL | RotR => self.shift(node),
            FunnelL | FunnelR => self.funnel(node),
            SignExtendLow(width) => self.sign_extend(node, width.into()),
            SMin | SMax | UMin | UMax => self.min_or_max(node),
            Abs => self.absolute(node),
            SMulWide | UMulWide | UMulHigh => self.multiply_wide(node),
            AddPair | SubPair => self.add_pair(node),
            SDiv => self.emit_simple(op::SDIV, node),
            UDiv => self.emit_simple(op::UDIV, node),
            SAddSat => self.emit_simple(op::QADD, node),
            SSubSat => self.emit_simple(op::QSUB, node),
            SMulHigh => self.emit_simple(op::SMMUL, node),
            LeadingZeros => self.emit_simple(op::CLZ, node),
            ByteSwap => self.emit_simple(op::REV, node),
            BitReverse => self.emit_simple(op::RBIT, node),
            TrailingZeros => {
                let (source, result) = (self.reg(args[0]), self.def(node));
                let reversed = self.temporary(op::RBIT, WORD, &[source]);
                self.emit(op::CLZ, &[result, reversed]);
            }
            Cmp(_) | CmpPair(_) | FCmp(_) => self.set_cc(node, node, 1),
            ZExt => self.set_cc(node, args[0], 1),
            SExt => self.set_cc(node, args[0], u32::MAX),
            Select => self.select_value(node),
            FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | Sqrt => self.float_arithmetic(node),
            FloatToFloat | FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => self.convert(node),
            HalfToFloat | FloatToHalf | Bitcast | Pair => self.convert(node),
            Low | High => self.half_of_double(node),
            Load(..) | LoadStep(..) | Store(_) | StoreStep(_) => self.access(node),
            LoadLinked(_) | StoreConditional(_) => self.exclusive(node),
            Fence(..) | Prefetch | ThreadLocal(_) | Trap | DebugTrap => self.select_special(node),
            Alloca(_) | StackSave | StackRestore | VarArgs | FrameAddress | ReturnAddress => self.frame_operation(node),
            Call(call) => self.call(node, &self.legal.calls[call]),
            Asm(asm) => self.inline_asm(node, &self.legal.asms[asm]),
            Jump | Branch | JumpTable(_) | JumpIndirect => self.jump(node),
            Return => self.ret(node),
            Unreachable => {}
            _ => self.log.report(Diagnostic::internal(self.span, format!("`{op:?}` has no ARM instruction"))),
        }
    }

    fn class_for(&self, ty: Type) -> RegClass {
        match ty {
            Type::F32 => class::SPR,
            Type::F64 if self.has_upper_doubles => class::DPR,
            Type::F64 => class::DPR_VFP2,
            _ => WORD,
        }
    }

    fn is_used(&self, value: Value) -> bool {
        self.regs[value].is_some()
    }

    fn vreg(&mut self, value: Value) -> VReg {
        self.regs[value].expand().unwrap_or_else(|| {
            let reg = self.func.new_vreg(self.class_for(self.legal.ty(value)));
            self.regs[value] = reg.into();
            reg
        })
    }

    fn def(&mut self, value: Value) -> Operand {
        Operand::def(self.vreg(value))
    }

    /// Asks for a value in a register. This never changes the flags.
    fn reg(&mut self, value: Value) -> Operand {
        match self.leaf_of(value) {
            Some(leaf) => self.materialize_shared(leaf),
            None => Operand::read(self.vreg(value)),
        }
    }

    fn word(&self, value: Value) -> Option<u32> {
        self.legal.constant(value).map(|bits| bits as u32)
    }

    /// The operands of `value`, if it is an `op` that folding into the node in hand would make needless.
    fn foldable_operands(&self, value: Value, op: Op) -> Option<&'_ [Value]> {
        (self.legal.op(value) == op && self.has_one_local_use(value)).then(|| self.legal.args(value))
    }

    /// The same, for an operation on two values.
    fn binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.foldable_operands(value, op).map(|args| (args[0], args[1]))
    }

    /// The same, for an operation on a value and a constant.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        self.binary(value, op).and_then(|(left, right)| Some((left, self.word(right)?)))
    }

    fn has_one_local_use(&self, value: Value) -> bool {
        self.uses[value] == 1 && self.legal.block_of(value) == Some(self.block)
    }

    fn operands(&self, node: Value) -> (Value, Value) {
        (self.legal.arg(node, 0), self.legal.arg(node, 1))
    }

    fn insert(&mut self, inst: Inst) -> InstId {
        let writes_flags = instr::writes_flags(&inst) || inst.defs().any(|def| def.reg == reg::FPSCR_NZCV.into());
        let id = self.func.insert(self.place, inst);
        if writes_flags {
            self.flags.writers.push(id);
        }
        id
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> InstId {
        self.insert(instr::build(opcode, operands, self.span))
    }

    fn alu(&mut self, alu: Alu, leading: &[Operand], operand2: Operand2) -> InstId {
        self.insert(alu.build(leading, operand2, self.span))
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        self.func.insert(self.place, Inst::copy(to, from, self.span));
    }

    fn fresh(&mut self, class: RegClass) -> Operand {
        Operand::def(self.func.new_vreg(class))
    }

    /// Emits an instruction with a new register as its result, and gives that.
    fn temporary(&mut self, opcode: Opcode, class: RegClass, sources: &[Operand]) -> Operand {
        let mut operands: SmallVec<[Operand; 5]> = SmallVec::from_slice(sources);
        operands.insert(0, self.fresh(class));
        self.emit(opcode, &operands);
        operands[0].as_read()
    }

    /// The same, for a data-processing instruction. `first` is empty for a move.
    fn alu_temporary(&mut self, alu: Alu, first: &[Operand], operand2: Operand2) -> Operand {
        let mut leading: SmallVec<[Operand; 2]> = SmallVec::from_slice(first);
        leading.insert(0, self.fresh(WORD));
        self.alu(alu, &leading, operand2);
        leading[0].as_read()
    }

    /// One instruction with the node's own operands.
    fn emit_simple(&mut self, opcode: Opcode, node: Value) {
        self.emit_node(opcode, node, self.legal.args(node));
    }

    /// One instruction that makes `node` of `sources`.
    fn emit_node(&mut self, opcode: Opcode, node: Value, sources: &[Value]) {
        let mut operands: SmallVec<[Operand; 4]> = sources.iter().map(|&source| self.reg(source)).collect();
        operands.insert(0, self.def(node));
        self.emit(opcode, &operands);
    }
}
