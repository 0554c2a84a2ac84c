//! Makes nodes. Each operation is first folded and simplified and, once the function is expanded, made native.

use smallvec::SmallVec;

use super::{Action, Cond, Extension, Flags, Function, Op, TargetLowering, Type, Value};
use crate::diagnostics::{Diagnostic, Span};
use crate::graph::Block;
use crate::mir::MemAccess;

pub(crate) type Values = SmallVec<[Value; 4]>;

/// Takes the state of a loop, and gives the next one and whether to go round again.
type LoopBody<'f, 'a> = dyn FnMut(&mut Builder<'a>, &[Value]) -> (Values, Value) + 'f;

/// Simplifications that call for further ones stop at this depth.
const MAX_SIMPLIFY_DEPTH: u32 = 12;

/// Builds an operation in another way, or gives `None` to leave it as it is.
type Rule = fn(&mut Builder<'_>, Op, Type, &[Value]) -> Option<Value>;

/// What the builder tries on each operation. The rules themselves use the builder, so it is given them.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub simplify: Rule,
    pub expand: Rule,
}

/// Appends nodes to the body of `block`.
pub(crate) struct Builder<'a> {
    pub func: &'a mut Function,
    pub subtarget: &'a dyn TargetLowering,
    pub block: Block,
    /// The place of the nodes to come.
    pub span: Span,
    /// The first operation that could not be expanded.
    pub diagnostic: Option<Diagnostic>,
    /// The type of the last vector operation that had to be done lane by lane.
    pub(super) scalarized: Option<Type>,
    rules: Rules,
    depth: u32,
    /// Room that every rewritten block can use in turn.
    old_body: Vec<Value>,
}

impl<'a> Builder<'a> {
    pub(super) fn with_rules(func: &'a mut Function, subtarget: &'a dyn TargetLowering, rules: Rules) -> Builder<'a> {
        Builder {
            block: func.entry(),
            func,
            subtarget,
            span: Span::NONE,
            diagnostic: None,
            scalarized: None,
            rules,
            depth: 0,
            old_body: Vec::new(),
        }
    }

    /// Builds the body of `block` anew. `visit` sees each node with its operands resolved, and says whether to keep it.
    /// It may add nodes before it, and blocks too: the terminator then ends the last of them.
    pub fn rewrite_block(&mut self, block: Block, visit: &mut dyn FnMut(&mut Builder<'a>, Value) -> bool) {
        let mut body = std::mem::take(&mut self.old_body);
        body.append(&mut self.func[block].body);
        let successors = std::mem::take(&mut self.func[block].successors);
        self.block = block;
        for node in body.drain(..) {
            self.func.resolve_args(node);
            self.span = self.func[node].span;
            if visit(self, node) {
                self.place(node);
            }
        }
        if self.block != block {
            for edge in &successors {
                self.func.rename_predecessor(edge.block, block, self.block);
            }
        }
        self.func[self.block].successors = successors;
        self.old_body = body;
    }

    /// Runs `build` just before the terminator of `block`.
    pub fn at_end_of<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        let terminator = self.func[block].body.pop();
        let before = std::mem::replace(&mut self.block, block);
        let built = build(self);
        self.func[block].body.extend(terminator);
        self.block = before;
        built
    }

    /// Appends a node that is in no body.
    pub fn place(&mut self, node: Value) {
        self.func[node].block = self.block.into();
        self.func[self.block].body.push(node);
    }

    /// Appends exactly this node.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let node = self.func.add(op, ty, args, Some(self.block), self.span);
        self.func[self.block].body.push(node);
        node
    }

    /// Appends a node with any number of results.
    pub fn emit_many(&mut self, op: Op, types: &[Type], args: &[Value]) -> Value {
        let node = self.emit(op, types.first().copied().unwrap_or(Type::Void), args);
        for (index, &ty) in types.iter().enumerate().skip(1) {
            self.func.add(Op::Result(index as u32), ty, &[node], None, self.span);
        }
        node
    }

    /// The value of an operation, by whatever nodes are best.
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(simpler) = self.simplified(op, ty, args) {
            return simpler;
        }
        if self.func.is_expanded
            && let Some(expanded) = (self.rules.expand)(self, op, ty, args)
        {
            return expanded;
        }
        let node = self.emit(op, ty, args);
        match self.func.bits(node).value(ty) {
            Some(known) if op.is_pure() => self.int(ty, known),
            _ => node,
        }
    }

    /// A better way to the same value, if there is one.
    pub fn simplified(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        // Splitting `i64` relies on the halves of a pair being found, and soft float on the bits of a float.
        if self.depth >= MAX_SIMPLIFY_DEPTH && !matches!(op, Op::Low | Op::High | Op::Bitcast) {
            return None;
        }
        self.depth += 1;
        let simpler = (self.rules.simplify)(self, op, ty, args);
        self.depth -= 1;
        simpler
    }

    /// As [`Builder::op`]. The flags are kept only if the operation is made as it was asked for.
    pub fn flagged<const N: usize>(&mut self, op: Op, args: [Value; N], flags: Flags) -> Value {
        let first_new = self.func.value_count();
        let value = self.op(op, self.ty(args[0]), &args);
        if value.as_u32() as usize >= first_new && self.func.op(value) == op && self.func.args(value) == args {
            self.func[value].flags = flags;
        }
        value
    }

    pub fn is_native(&self, op: Op, result: Type, operand: Type) -> bool {
        self.subtarget.action(op, result, operand) == Action::Native
    }

    /// Whether `i64` values are being split into halves.
    pub fn splits_i64(&self) -> bool {
        self.func.is_expanded && !self.subtarget.properties().has_i64
    }

    /// Whether the type is a float that has no registers, so that only its bits may be left for the selector.
    pub fn is_soft_float(&self, ty: Type) -> bool {
        ty.is_float() && self.subtarget.has_soft_float()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.func.int(ty, value)
    }

    pub fn word(&mut self, value: i64) -> Value {
        self.int(Type::I32, value)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.int(ty, if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 })
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.func.leaf(Op::Undef, ty)
    }

    /// An operation whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, value: Value) -> Value {
        self.op(op, self.ty(value), &[value])
    }

    /// An operation whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.ty(left), &[left, right])
    }

    /// The same, with a constant on the right.
    pub fn imm(&mut self, op: Op, left: Value, right: i64) -> Value {
        let is_count = matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::RotL | Op::RotR);
        let right = self.int(if is_count { Type::I32 } else { self.ty(left) }, right);
        self.binary(op, left, right)
    }

    /// `left - right`, for a constant `left`.
    pub fn subtract_from(&mut self, left: i64, right: Value) -> Value {
        let left = self.int(self.ty(right), left);
        self.binary(Op::Sub, left, right)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.imm(Op::Xor, value, -1)
    }

    pub fn cmp(&mut self, cond: Cond, left: Value, right: Value) -> Value {
        self.op(Op::Cmp(cond), self.ty(left).as_mask(), &[left, right])
    }

    pub fn cmp_imm(&mut self, cond: Cond, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.cmp(cond, left, right)
    }

    pub fn fcmp(&mut self, cond: super::FloatCond, left: Value, right: Value) -> Value {
        self.op(Op::FCmp(cond), Type::I1, &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// `condition ? constant : otherwise`.
    pub fn select_imm(&mut self, condition: Value, constant: i64, otherwise: Value) -> Value {
        let constant = self.int(self.ty(otherwise), constant);
        self.select(condition, constant, otherwise)
    }

    pub fn low(&mut self, value: Value) -> Value {
        self.op(Op::Low, Type::I32, &[value])
    }

    pub fn high(&mut self, value: Value) -> Value {
        self.op(Op::High, Type::I32, &[value])
    }

    pub fn halves(&mut self, value: Value) -> [Value; 2] {
        [self.low(value), self.high(value)]
    }

    pub fn pair(&mut self, low: Value, high: Value) -> Value {
        self.op(Op::Pair, Type::I64, &[low, high])
    }

    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    /// The bits of a float, or an integer itself.
    pub fn as_int(&mut self, value: Value) -> Value {
        self.bitcast(value, self.ty(value).as_int())
    }

    /// An integer in another of the integer types.
    pub fn resize(&mut self, value: Value, ty: Type, extension: Extension) -> Value {
        let op = if extension == Extension::Sign { Op::SExt } else { Op::ZExt };
        let word = match self.ty(value) {
            same if same == ty => return value,
            Type::I1 => self.op(op, Type::I32, &[value]),
            Type::I64 => self.low(value),
            _ => value,
        };
        match ty {
            Type::I64 => self.op(op, ty, &[word]),
            Type::I1 => {
                let bit = self.imm(Op::And, word, 1);
                self.cmp_imm(Cond::Ne, bit, 0)
            }
            _ => word,
        }
    }

    pub fn zext(&mut self, value: Value, ty: Type) -> Value {
        self.resize(value, ty, Extension::Zero)
    }

    /// Fills the bits above the lowest `width`.
    pub fn extend_low(&mut self, value: Value, width: u32, extension: Extension) -> Value {
        match extension {
            _ if width >= self.ty(value).bits() => value,
            Extension::Zero => self.imm(Op::And, value, super::types::low_bits(width) as i64),
            Extension::Sign => self.unary(Op::SignExtendLow(width as u8), value),
        }
    }

    /// All ones if `value` is negative, else zero.
    pub fn sign_mask(&mut self, value: Value) -> Value {
        self.imm(Op::AShr, value, i64::from(self.ty(value).lane_bits()) - 1)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: MemAccess, extension: Extension) -> Value {
        let access = self.func.accesses.push(self.with_known_align(address, access));
        let extension = if self.func[access].size == ty.bytes() { Extension::Zero } else { extension };
        self.op(Op::Load(access, extension), ty, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, access: MemAccess) {
        let access = self.func.accesses.push(self.with_known_align(address, access));
        self.op(Op::Store(access), Type::Void, &[address, value]);
    }

    pub fn with_known_align(&self, address: Value, access: MemAccess) -> MemAccess {
        let most = access.size.clamp(16, 256).ilog2();
        MemAccess { align: access.align.max(1 << self.func.bits(address).trailing_zeros().min(most)), ..access }
    }

    /// The address and the memory operand of `size` bytes at `offset` within a wider access.
    pub fn piece(&mut self, address: Value, whole: MemAccess, offset: u64, size: u32) -> (Value, MemAccess) {
        let align = whole.align.min(1 << offset.trailing_zeros().min(31));
        let within = whole.offset.and_then(|start| start.checked_add(i32::try_from(offset).ok()?));
        (self.imm(Op::Add, address, offset as i64), MemAccess { size, align, offset: within, ..whole })
    }

    /// A phi of the current block. Its operands are set later.
    pub fn phi(&mut self, ty: Type) -> Value {
        let phi = self.func.add(Op::Phi, ty, &[], Some(self.block), self.span);
        self.func[self.block].phis.push(phi);
        phi
    }

    pub fn jump(&mut self, to: Block) {
        self.emit(Op::Jump, Type::Void, &[]);
        self.func.add_edge(self.block, to, None);
    }

    /// `probability` is that of the condition holding.
    pub fn branch(&mut self, condition: Value, targets: [Block; 2], probability: Option<f32>) {
        match (self.func.op(condition), self.func.args(condition)) {
            _ if targets[0] == targets[1] => self.jump(targets[0]),
            (Op::Const(1), _) => self.jump(targets[0]),
            (Op::Const(_) | Op::Undef, _) => self.jump(targets[1]),
            (Op::Xor, &[negated, one]) if self.func.constant(one) == Some(1) => {
                self.plain_branch(negated, [targets[1], targets[0]], probability.map(|probability| 1.0 - probability))
            }
            _ => self.plain_branch(condition, targets, probability),
        }
    }

    fn plain_branch(&mut self, condition: Value, targets: [Block; 2], probability: Option<f32>) {
        self.emit(Op::Branch, Type::Void, &[condition]);
        self.func.add_edge(self.block, targets[0], probability);
        self.func.add_edge(self.block, targets[1], probability.map(|probability| 1.0 - probability));
    }

    /// A loop that runs at least once, and gives its last state.
    pub fn repeat(&mut self, initial: &[Value], body: &mut LoopBody<'_, 'a>) -> Values {
        let (header, exit) = (self.func.new_block(), self.func.new_block());
        self.jump(header);
        self.block = header;
        let state: Values = initial.iter().map(|&value| self.merged(self.ty(value))).collect();
        let (next, again) = body(self, &state);
        for (index, &merged) in state.iter().enumerate() {
            self.set_merged(merged, &[initial[index], next[index]]);
        }
        self.plain_branch(again, [header, exit], None);
        self.block = exit;
        next
    }

    /// Goes on in a block that runs only if `condition` holds. The block that it gives is for [`Builder::rejoin`].
    pub fn skip_unless(&mut self, condition: Value) -> Block {
        let (inside, after) = (self.func.new_block(), self.func.new_block());
        self.plain_branch(condition, [inside, after], None);
        self.block = inside;
        after
    }

    /// Ends the code that may be skipped, and merges the values of the two ways.
    pub fn rejoin(&mut self, after: Block, if_skipped: &[Value], if_run: &[Value]) -> Values {
        self.jump(after);
        self.block = after;
        let merge = |(&skipped, &run): (&Value, &Value)| {
            let merged = self.merged(self.ty(skipped));
            self.set_merged(merged, &[skipped, run]);
            merged
        };
        if_skipped.iter().zip(if_run).map(merge).collect()
    }

    /// A phi, or phis of its words where `i64` is being split or floats are softened.
    pub fn merged(&mut self, ty: Type) -> Value {
        let is_softened = self.func.is_expanded && self.is_soft_float(ty);
        if ty == Type::F32 && is_softened {
            let bits = self.phi(Type::I32);
            return self.emit(Op::Bitcast, ty, &[bits]);
        } else if !(is_softened || (ty == Type::I64 && self.splits_i64())) {
            return self.phi(ty);
        }
        let halves = [self.phi(Type::I32), self.phi(Type::I32)];
        self.emit(Op::Pair, ty, &halves)
    }

    /// Gives operands to what [`Builder::merged`] made.
    pub fn set_merged(&mut self, merged: Value, incoming: &[Value]) {
        if self.func.op(merged) == Op::Phi {
            return self.func.set_args(merged, incoming);
        }
        let parts: &[Op] = if self.ty(merged) == Type::F32 { &[Op::Bitcast] } else { &[Op::Low, Op::High] };
        for (index, &half) in parts.iter().enumerate() {
            let halves: Values = incoming.iter().map(|&value| self.op(half, Type::I32, &[value])).collect();
            self.func.set_args(self.func.arg(merged, index), &halves);
        }
    }
}
