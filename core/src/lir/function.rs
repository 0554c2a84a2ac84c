//! A function of the legal IR.

use std::cell::RefCell;
use std::sync::Arc;

use bitflags::bitflags;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::edit::Replacements;
use super::op::{AsmId, CallId, LanesId, TableId};
use super::{Call, Effects, InlineAsm, KnownBits, Op, Signature, Type, known_bits};
use crate::diagnostics::Span;
use crate::graph::{Block, Cfg, CfgAnalyses, CfgCache, ControlFlow, index_by, side_table};
use crate::mir::{Access, Attributes, Frame, Isa, MemAccess, Symbol, Symbols, Text};

/// A node, and the value that is its first result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);
entity_impl!(Value, "v");

bitflags! {
    /// What the input guarantees of an operation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const NO_SIGNED_WRAP = 1 << 0;
        const NO_UNSIGNED_WRAP = 1 << 1;
        /// A division or right shift leaves no remainder.
        const EXACT = 1 << 2;
        /// A float multiplication may be fused with an addition.
        const CONTRACT = 1 << 3;
        /// A float division may be approximate.
        const APPROXIMATE = 1 << 4;
        /// The step of a loop's counter, which never comes back to where it started.
        const NO_FULL_CIRCLE = 1 << 5;
        /// A square root or another function of floats may be approximate.
        const APPROXIMATE_FUNCTION = 1 << 6;
        const NO_NANS = 1 << 7;
    }
}

/// An operation. Its operands are [`Function::args`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub span: Span,
    pub(super) block: PackedOption<Block>,
    first_arg: u32,
    arg_count: u32,
}

/// An edge out of a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Successor {
    pub block: Block,
    /// From 0 to 1, where it is known.
    pub probability: Option<f32>,
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub phis: Vec<Value>,
    /// Ends with the terminator.
    pub body: Vec<Value>,
    /// Each once, in the order of the phis' operands.
    pub predecessors: SmallVec<[Block; 4]>,
    /// Each once.
    pub successors: SmallVec<[Successor; 2]>,
    pub name: Option<Text>,
    /// The symbol by which the program takes its address. It must be defined even if nothing jumps to the block.
    pub address: Option<Symbol>,
}

/// A function. `func[id]` gives the data of a value, block or memory access.
#[derive(Clone, Default)]
pub(crate) struct Function {
    pub name: Box<str>,
    pub span: Span,
    pub attributes: Attributes,
    pub signature: Signature,
    /// One `Param` for each of the signature's parameters.
    pub params: Vec<Value>,
    /// The blocks that can be reached, in reverse postorder.
    pub order: Vec<Block>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub symbols: Symbols,
    pub frame: Frame,
    pub accesses: PrimaryMap<Access, MemAccess>,
    pub calls: PrimaryMap<CallId, Call>,
    pub asms: PrimaryMap<AsmId, InlineAsm>,
    pub tables: PrimaryMap<TableId, Vec<Block>>,
    /// The instruction set that names the opcodes of `Machine` nodes, once there are any.
    pub isa: Option<&'static Isa>,
    /// Whether any value is a vector, or ever was.
    pub has_vectors: bool,
    /// Whether it holds only what the target does natively.
    pub(super) is_expanded: bool,
    pub(super) replacements: Replacements,
    /// Whether some operand may not be resolved yet.
    pub(super) has_replacements: bool,
    /// For [`Function::predecessor_index`]: the position of an edge among those into a block that has many.
    pub(super) edge_index: RefCell<FxHashMap<(Block, Block), usize>>,
    cfg_cache: CfgCache,
    nodes: PrimaryMap<Value, Node>,
    known: Vec<KnownBits>,
    args: Vec<Value>,
    leaves: FxHashMap<(Op, Type), Value>,
    lane_lists: PrimaryMap<LanesId, Arc<[i64]>>,
    lane_list_ids: FxHashMap<Arc<[i64]>, LanesId>,
    /// The words from 0 to 31, which are most of the constants.
    small_words: [PackedOption<Value>; 32],
}

impl Function {
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// One more than the highest value, for sizing side tables.
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn op(&self, value: Value) -> Op {
        self.nodes[value].op
    }

    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    #[inline(always)]
    pub fn args(&self, value: Value) -> &[Value] {
        let node = &self.nodes[value];
        &self.args[node.first_arg as usize..][..node.arg_count as usize]
    }

    pub fn arg(&self, value: Value, index: usize) -> Value {
        self.args(value)[index]
    }

    /// None for a leaf.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        match self.op(value) {
            Op::Result(_) => self.nodes[self.arg(value, 0)].block.expand(),
            _ => self.nodes[value].block.expand(),
        }
    }

    /// The bits of a `Const`.
    pub fn constant(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self.op(value) { Some(bits) } else { None }
    }

    /// What is known of an integer's bits.
    pub fn bits(&self, value: Value) -> KnownBits {
        self.known[value.index()]
    }

    /// The results of a node: itself unless it is `Void`, and its `Result`s, which have the next ids.
    pub fn results(&self, node: Value) -> impl Iterator<Item = Value> + use<> {
        let later = self.nodes.values().as_slice()[node.index() + 1..].iter();
        let count = usize::from(self.ty(node) != Type::Void)
            + later.take_while(|next| matches!(next.op, Op::Result(_))).count();
        (node.index()..node.index() + count).map(Value::new)
    }

    /// Result `index` of a node that has several.
    pub fn result(&self, node: Value, index: usize) -> Value {
        Value::new(node.index() + index)
    }

    /// An address or sum, as what is added to and a constant.
    pub fn split_offset(&self, value: Value) -> (Value, i64) {
        match (self.op(value), self.args(value)) {
            (Op::Add, &[base, offset]) => self.constant(offset).map_or((value, 0), |offset| (base, offset)),
            _ => (value, 0),
        }
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].body.last().expect("a block ends with a terminator")
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self[block].successors.iter().map(|successor| successor.block)
    }

    pub fn cfg(&self) -> Arc<Cfg> {
        self.cfg_cache.cfg(self)
    }

    pub fn analyses(&self) -> Arc<CfgAnalyses> {
        self.cfg_cache.analyses(self)
    }

    /// The phis and then the body of a block.
    pub fn nodes_of(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> {
        self[block].phis.iter().chain(&self[block].body).copied()
    }

    /// The phis and instructions of all blocks.
    pub fn nodes_in_order(&self) -> Vec<Value> {
        let mut nodes = Vec::with_capacity(self.value_count());
        for &block in &self.order {
            nodes.extend_from_slice(&self[block].phis);
            nodes.extend_from_slice(&self[block].body);
        }
        nodes
    }

    /// How many operands of phis and instructions each value is.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts: SecondaryMap<Value, u32> = side_table(self.value_count());
        for &block in &self.order {
            for node in self.nodes_of(block) {
                for &arg in self.args(node) {
                    counts[arg] += 1;
                }
            }
        }
        counts
    }

    /// Whether the node must run even if nothing uses its results.
    pub fn has_effects(&self, node: Value) -> bool {
        match self.op(node) {
            Op::Load(access, _) | Op::LoadStep(access, _) => self[access].is_ordered(),
            Op::Call(call) | Op::Intrinsic(call) => self.calls[call].effects == Effects::Any,
            Op::Phi | Op::StackSave => false,
            op => !op.is_pure(),
        }
    }

    /// Whether a call may be a tail call, and is directly followed by the return of its results or of nothing.
    /// The selector still has to check that its arguments need no stack.
    pub fn is_tail_call(&self, node: Value) -> bool {
        let (Op::Call(call), Some(block)) = (self.op(node), self.block_of(node)) else { return false };
        let [.., before, last] = self[block].body[..] else { return false };
        let returns_results = self.args(last).is_empty() || self.results(node).eq(self.args(last).iter().copied());
        self.calls[call].may_be_tail && before == node && self.op(last) == Op::Return && returns_results
    }

    /// Adds a node that is in no block's lists yet.
    pub(super) fn add(&mut self, op: Op, ty: Type, args: &[Value], block: Option<Block>, span: Span) -> Value {
        let (first_arg, arg_count) = (self.args.len() as u32, args.len() as u32);
        self.known.push(known_bits::infer(self, op, ty, args).unwrap_or(KnownBits::UNKNOWN));
        self.has_vectors |= ty.is_vector();
        self.args.extend_from_slice(args);
        self.nodes.push(Node { op, ty, flags: Flags::empty(), span, block: block.into(), first_arg, arg_count })
    }

    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        if let (Op::Const(number @ 0..32), Type::I32) = (op, ty) {
            let known = self.small_words[number as usize].expand();
            let word = known.unwrap_or_else(|| self.add(op, ty, &[], None, Span::NONE));
            self.small_words[number as usize] = word.into();
            return word;
        }
        if let Some(&known) = self.leaves.get(&(op, ty)) {
            return known;
        }
        let leaf = self.add(op, ty, &[], None, Span::NONE);
        self.leaves.insert((op, ty), leaf);
        leaf
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.leaf(Op::Const(ty.normalize(value)), ty)
    }

    /// The lanes of a constant vector, or the picks of a shuffle.
    pub fn lane_list(&self, list: LanesId) -> &[i64] {
        &self.lane_lists[list]
    }

    /// Equal lists have the same id.
    pub(super) fn intern_lanes(&mut self, lanes: &[i64]) -> LanesId {
        *self.lane_list_ids.entry(lanes.into()).or_insert_with_key(|lanes| self.lane_lists.push(lanes.clone()))
    }

    pub(super) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.known.reserve(nodes);
        self.args.reserve(2 * nodes);
        self.leaves.reserve((nodes / 16).min(1024));
    }

    pub fn set_bits(&mut self, value: Value, bits: KnownBits) {
        self.known[value.index()] = bits;
    }

    /// Works out the bits of a node again from those of its operands.
    pub(super) fn update_bits(&mut self, node: Value) {
        if let Some(bits) = known_bits::infer(self, self.op(node), self.ty(node), self.args(node)) {
            self.set_bits(node, bits);
        }
    }

    /// Forgets what was inferred, which leaves what the input says.
    pub(super) fn forget_bits(&mut self) {
        for &block in &self.order {
            for node in self.blocks[block].phis.iter().chain(&self.blocks[block].body) {
                if !matches!(self.nodes[*node].op, Op::Call(_) | Op::Intrinsic(_)) {
                    self.known[node.index()] = KnownBits::UNKNOWN;
                }
            }
        }
    }

    pub(super) fn refresh_bits(&mut self) {
        for node in self.nodes_in_order() {
            self.update_bits(node);
        }
    }

    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        self.args_and_replacements(value).0
    }

    /// The operands of a node, with the table that they are resolved by.
    #[inline(always)]
    pub(super) fn args_and_replacements(&mut self, value: Value) -> (&mut [Value], &mut Replacements) {
        let node = &self.nodes[value];
        (&mut self.args[node.first_arg as usize..][..node.arg_count as usize], &mut self.replacements)
    }

    pub(super) fn set_args(&mut self, value: Value, args: &[Value]) {
        let node = &mut self.nodes[value];
        let fits = args.len() <= node.arg_count as usize;
        node.arg_count = args.len() as u32;
        if fits {
            self.args_mut(value).copy_from_slice(args);
        } else {
            node.first_arg = self.args.len() as u32;
            self.args.extend_from_slice(args);
        }
    }
}

impl ControlFlow for Function {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        self.entry()
    }

    fn edges(&self, from: Block) -> impl ExactSizeIterator<Item = (Block, Option<f32>)> {
        self[from].successors.iter().map(|edge| (edge.block, edge.probability))
    }
}

index_by!(Function: Value => nodes: Node, Block => blocks: BlockData, Access => accesses: MemAccess);
