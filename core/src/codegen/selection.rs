//! What every instruction selector does alike.
//!
//! Selection goes through the function backwards, so that it meets every user of a value before the value. A user
//! either folds an operand into its own instruction or asks for its register, and a node whose register nobody has
//! asked for is skipped.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::MirPassCx;
use crate::diagnostics::Span;
use crate::graph::side_table;
use crate::lir::{self, Value};
use crate::mir::{Block, Edge, Function, Inst, InstId, Isa, Opcode, Operand, Place, RegClass, VReg};
use crate::pass::{Log, Patterns};

/// The state of selection that is the same for all targets.
pub(crate) struct SelectionCx<'a> {
    pub legal: &'a lir::Function,
    pub func: Function,
    pub patterns: &'a Patterns,
    pub log: &'a mut Log,
    /// The block of the node that is being selected.
    pub block: Block,
    /// Where that node's instructions go.
    pub place: Place,
    /// The origin that they get.
    pub origin: Span,
    use_counts: SecondaryMap<Value, u32>,
    /// The register of each value that some instruction has asked for.
    regs: SecondaryMap<Value, PackedOption<VReg>>,
}

impl<'a> SelectionCx<'a> {
    /// The symbols and the frame move from `legal` to the new function.
    pub fn new(isa: &'static Isa, legal: &'a mut lir::Function, cx: &'a mut MirPassCx<'_>) -> SelectionCx<'a> {
        let func = empty_function(isa, legal);
        SelectionCx {
            func,
            patterns: cx.patterns,
            log: cx.log,
            block: legal.entry(),
            place: Place::End(legal.entry()),
            origin: legal.span,
            use_counts: legal.use_counts(),
            regs: side_table(legal.value_count()),
            legal,
        }
    }

    /// What is emitted next has this origin, and goes before all that the block holds so far.
    pub fn start_at_top(&mut self, origin: Span) {
        self.place = self.func.first(self.block).map_or(Place::End(self.block), Place::Before);
        self.origin = origin;
    }

    /// Whether the node has effects, or some instruction has asked for the register of one of its results.
    pub fn is_needed(&self, node: Value) -> bool {
        self.legal.has_effects(node) || self.legal.results(node).any(|result| self.regs[result].is_some())
    }

    /// The value's register, if some instruction has asked for it.
    pub fn known_vreg(&self, value: Value) -> Option<VReg> {
        self.regs[value].expand()
    }

    /// Asks for the value's register. The first to ask gives it its class.
    pub fn vreg(&mut self, value: Value, class: RegClass) -> VReg {
        if let Some(reg) = self.known_vreg(value) {
            return reg;
        }
        let reg = self.func.new_vreg(class);
        self.regs[value] = reg.into();
        reg
    }

    pub fn use_count(&self, value: Value) -> u32 {
        self.use_counts[value]
    }

    /// Whether the node that is being selected can compute the value itself, at no loss to others.
    pub fn is_foldable(&self, value: Value) -> bool {
        self.use_count(value) == 1 && self.legal.block_of(value) == Some(self.block)
    }

    pub fn insert(&mut self, inst: Inst) -> InstId {
        self.func.insert(self.place, inst)
    }

    /// `operands` are followed by the implicit ones that the opcode always has.
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> InstId {
        self.func.emit(self.place, opcode, operands, self.origin)
    }
}

/// A function with the blocks, edges, symbols, frame and jump tables of `legal`, under the same ids, and no code yet.
/// `legal` keeps its memory accesses, and loses its symbols and frame.
fn empty_function(isa: &'static Isa, legal: &mut lir::Function) -> Function {
    let mut func = Function::new(isa, &legal.name, legal.span);
    func.attributes = legal.attributes;
    func.symbols = take(&mut legal.symbols);
    func.frame = take(&mut legal.frame);
    func.accesses = legal.accesses.clone();
    func.jump_tables = legal.tables.values().cloned().collect();
    func.layout = legal.order.clone();
    // Room that is never used costs next to nothing, but a table that grows is copied into fresh pages.
    func.reserve(legal.value_count() + legal.value_count().min(20_000) + 16);

    func.blocks.reserve(2 * legal.blocks.len());
    let mut is_reached: SecondaryMap<Block, bool> = side_table(legal.blocks.len());
    for &block in &legal.order {
        is_reached[block] = true;
    }
    for (block, data) in &legal.blocks {
        func.new_block();
        func[block].name = data.name;
        func[block].address = data.address;
        if is_reached[block] {
            func[block].successors =
                data.successors.iter().map(|next| Edge::with_probability(next.block, next.probability)).collect();
        } else if data.address.is_some() {
            func.layout.push(block);
        }
    }
    func
}
