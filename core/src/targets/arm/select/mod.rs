//! The pass `arm-isel`: turns the legal IR into ARM instructions in SSA form.
//!
//! The flags are never a value: each user of a condition sets them just before it reads them.
//! Operations are chosen under their A32 opcodes, and are spelled in Thumb once the function is complete.

mod acle;
mod branch;
mod by_value;
mod call;
mod compare;
mod conditional;
mod float;
mod inline_asm;
mod integer;
mod intrinsics;
mod logic;
mod materialize;
mod memory;
mod multiply;
mod multiply_wide;
mod neon;
mod neon_memory;
mod parameters;
pub(super) mod patterns;
mod phis;
mod stack;
mod thread_local;
mod wide;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::intrinsics::intrinsic_effects;
pub(super) use self::logic::is_bit_field_mask;
pub(super) use self::multiply::multiplier_steps;
use crate::codegen::MirPassCx;
use crate::codegen::selection::SelectionCx;
use crate::diagnostics::{Diagnostic, Span};
use crate::lir::{self, Op, Type, Value};
use crate::mir::{Block, Function, Inst, InstId, Opcode, Operand, PhysReg, Place, RegClass, VReg, Walk};

use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Alu, InstrSet, Operand2, Shift, WORD};
use crate::targets::arm::isa::{ISA, class, op};
use crate::targets::arm::passes::frame;
use crate::targets::arm::subtarget::Features;

pub(super) fn run(mut legal: lir::Function, cx: &mut MirPassCx<'_>) -> Function {
    let subtarget = ArmSubtarget::of(cx);
    let cx = SelectionCx::new(&ISA, &mut legal, cx);
    let mut selector = Selector {
        legal: cx.legal,
        cx,
        subtarget,
        set: subtarget.set,
        previous_node: None,
        folded_node: None,
        node_count: 0,
        leaves: FxHashMap::default(),
        halves: FxHashMap::default(),
        exchanges: FxHashMap::default(),
        flags: compare::FlagWrites::default(),
        split_blocks: FxHashMap::default(),
        entry_values: SmallVec::new(),
        overwrites_parameters: false,
    };
    selector.select_all();
    let SelectionCx { mut func, log, .. } = selector.cx;
    if subtarget.set.is_thumb() {
        spell_all(&mut func, subtarget.set);
    }
    func.frame.needs_base_pointer = frame::wants_base_pointer(&func, subtarget.set);
    if log.wants_remarks() {
        log.remarks.extend(func.all_insts().filter_map(|id| patterns::explain(&func[id])));
    }
    func
}

fn spell_all(func: &mut Function, set: InstrSet) {
    for vreg in func.vregs.values_mut().filter(|vreg| vreg.class == Some(WORD)) {
        vreg.class = Some(set.word_class());
    }
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        set.spell(&mut func[id]);
    }
}

struct Selector<'a> {
    cx: SelectionCx<'a>,
    legal: &'a lir::Function,
    subtarget: &'a ArmSubtarget,
    set: InstrSet,
    /// The node before the current one, and the same if the current one has computed it too.
    previous_node: Option<Value>,
    folded_node: Option<Value>,
    /// Numbers the nodes as they are met.
    node_count: u32,
    /// The constants and addresses that later code of this block has put in registers.
    leaves: FxHashMap<materialize::Leaf, materialize::Materialized>,
    /// For a half of a `double`, a later instruction of this block that gives it and has no use for it.
    halves: FxHashMap<(Value, usize), InstId>,
    /// The same for a result of `vzip`, `vuzp` or `vtrn` of two values.
    exchanges: FxHashMap<(Opcode, Value, Value, usize), InstId>,
    flags: compare::FlagWrites,
    /// The blocks that were added for the later tests of a block's branch.
    split_blocks: FxHashMap<Block, SmallVec<[Block; 2]>>,
    /// The physical registers whose value on entry is needed, each with the register that it is copied to.
    entry_values: SmallVec<[(PhysReg, VReg); 4]>,
    /// A `musttail` call puts its arguments where the function's own parameters are on the stack.
    overwrites_parameters: bool,
}

impl Selector<'_> {
    fn select_all(&mut self) {
        let legal = self.legal;
        self.measure_calls();
        for &phi in legal.order.iter().flat_map(|&block| &legal[block].phis) {
            for &arg in legal.args(phi).iter().filter(|&&arg| !legal.op(arg).is_leaf()) {
                self.vreg(arg);
            }
        }
        for &block in legal.order.iter().rev() {
            self.cx.block = block;
            self.forget_later_code();
            let body = &legal[block].body;
            for (position, &node) in body.iter().enumerate().rev() {
                let is_folded = self.folded_node.take() == Some(node);
                if !is_folded && self.cx.is_needed(node) {
                    self.previous_node = body[..position].last().copied();
                    self.start(legal[node].span);
                    self.select(node);
                    self.share_compare();
                }
            }
        }
        self.start(legal.span);
        self.receive_parameters();
        for &block in &legal.order {
            self.add_phis(block);
        }
    }

    /// What is emitted next goes before all that the block has so far.
    fn start(&mut self, span: Span) {
        self.cx.start_at_top(span);
        self.node_count += 1;
    }

    /// Drops what was selected for the nodes after the current one, which control does not reach.
    fn discard_rest_of_block(&mut self) {
        while let Some(id) = self.cx.func.last(self.cx.block) {
            self.cx.func.remove(id);
        }
        self.forget_later_code();
        self.cx.place = Place::End(self.cx.block);
    }

    fn forget_later_code(&mut self) {
        self.leaves.clear();
        self.halves.clear();
        self.exchanges.clear();
        self.flags = compare::FlagWrites::default();
    }

    fn select(&mut self, node: Value) {
        use Op::*;
        let (op, args) = (self.legal.op(node), self.legal.args(node));
        match op {
            _ if self.legal.has_vectors && self.select_vector(node) => {}
            Materialize => {
                let result = self.def(node);
                self.put(result, args[0]);
            }
            Add => self.add(node),
            Sub => self.subtract(node),
            Mul => self.multiply(node),
            And => self.and(node),
            Or | Xor => self.or(node),
            Shl | LShr | AShr | RotL | RotR => self.shift(node),
            FunnelL if self.multiply_word_by_half(node) => {}
            FunnelL | FunnelR => self.funnel(node),
            SignExtendLow(width) => self.sign_extend(node, width.into()),
            SMin | SMax | UMin | UMax => self.min_or_max(node),
            Abs => self.absolute(node),
            SMulWide | UMulWide | SMulHigh | UMulHigh => self.multiply_wide(node),
            AddPair | SubPair if self.multiply_add_wide(node) => {}
            AddPair | AddChain => self.carry_chain(node, [Alu::Add, Alu::Adc]),
            SubPair | SubChain => self.carry_chain(node, [Alu::Sub, Alu::Sbc]),
            ShlPair => self.shift_pair(node, Shift::Lsl),
            LShrPair => self.shift_pair(node, Shift::Lsr),
            AShrPair => self.shift_pair(node, Shift::Asr),
            SDiv => self.emit_simple(op::SDIV, node),
            UDiv => self.emit_simple(op::UDIV, node),
            SAddSat => self.emit_simple(op::QADD, node),
            SSubSat => self.emit_simple(op::QSUB, node),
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
            FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | Sqrt | FMin | FMax | Math(_) => self.float_arithmetic(node),
            FloatToFloat | FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => self.convert(node),
            HalfToFloat | FloatToHalf | Bitcast | Pair => self.convert(node),
            Low | High => self.half_of_double(node),
            Load(..) | LoadStep(..) | Store(_) | StoreStep(_) => self.load_or_store(node),
            LoadLinked(_) | StoreConditional(_) => self.exclusive(node),
            Fence(..) | Prefetch | Trap | DebugTrap => self.select_special(node),
            ThreadLocal(symbol) => self.thread_local(node, symbol),
            Intrinsic(call) => self.intrinsic(node, &self.legal.calls[call]),
            Alloca(_) | StackSave | StackRestore | VarArgs | FrameAddress | ReturnAddress => self.frame_operation(node),
            Call(call) => self.call(node, &self.legal.calls[call]),
            Asm(asm) => self.inline_asm(node, &self.legal.asms[asm]),
            Jump | Branch | JumpTable(_) | JumpIndirect => self.jump(node),
            Return => self.ret(node),
            Unreachable => {}
            _ => self.cx.log.report(Diagnostic::internal(self.cx.origin, format!("`{op:?}` has no ARM instruction"))),
        }
    }

    fn class_for(&self, ty: Type) -> RegClass {
        match ty {
            Type::F32 => class::SPR,
            Type::F64 if self.subtarget.has(Features::D32) => class::DPR,
            Type::F64 => class::DPR_VFP2,
            Type::Vector(..) if ty.bits() == 64 => class::DPR,
            Type::Vector(..) => class::QPR,
            _ => WORD,
        }
    }

    fn is_used(&self, value: Value) -> bool {
        self.cx.known_vreg(value).is_some()
    }

    fn vreg(&mut self, value: Value) -> VReg {
        self.cx.vreg(value, self.class_for(self.legal.ty(value)))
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
        if self.legal.ty(value).is_vector() { None } else { self.legal.constant(value).map(|bits| bits as u32) }
    }

    /// The operands of `value`, if it is an `op` that folding into the current node would make needless.
    fn foldable_operands(&self, value: Value, op: Op) -> Option<&'_ [Value]> {
        if self.legal.op(value) == op && self.cx.is_foldable(value) { Some(self.legal.args(value)) } else { None }
    }

    /// The same, for an operation on two values.
    fn binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.foldable_operands(value, op).map(|args| (args[0], args[1]))
    }

    /// The same, for an operation on a value and a constant.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        self.binary(value, op).and_then(|(left, right)| Some((left, self.word(right)?)))
    }

    fn operands(&self, node: Value) -> (Value, Value) {
        (self.legal.arg(node, 0), self.legal.arg(node, 1))
    }

    fn insert(&mut self, inst: Inst) -> InstId {
        let writes_flags = instr::writes_flags(&inst);
        let id = self.cx.insert(inst);
        if writes_flags {
            self.flags.writers.push(id);
        }
        id
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> InstId {
        self.insert(instr::build(opcode, operands, self.cx.origin))
    }

    fn alu(&mut self, alu: Alu, leading: &[Operand], mut operand2: Operand2) -> InstId {
        // Thumb shifts by a register only in an instruction of its own.
        if self.set.is_thumb() && alu != Alu::Mov && matches!(operand2, Operand2::ByReg(..)) {
            operand2 = Operand2::Reg(self.alu_temporary(Alu::Mov, &[], operand2));
        }
        self.insert(alu.build(leading, operand2, self.cx.origin))
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        self.cx.insert(Inst::copy(to, from, self.cx.origin));
    }

    fn fresh(&mut self, class: RegClass) -> Operand {
        Operand::def(self.cx.func.new_vreg(class))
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
