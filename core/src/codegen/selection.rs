//! What every instruction selector does alike: it makes the machine function and its blocks.

use std::mem::take;

use cranelift_entity::SecondaryMap;

use crate::lir;
use crate::mir::{Block, Edge, Function, Isa};

/// A function with the blocks, edges, symbols, frame and jump tables of `legal`, under the same ids, and no code yet.
/// `legal` keeps its memory accesses, and loses its symbols and frame.
pub(crate) fn empty_function(isa: &'static Isa, legal: &mut lir::Function) -> Function {
    let mut func = Function::new(isa, &legal.name, legal.span);
    func.attributes = legal.attributes;
    func.symbols = take(&mut legal.symbols);
    func.frame = take(&mut legal.frame);
    func.accesses = legal.accesses.clone();
    func.jump_tables = legal.tables.values().cloned().collect();
    func.layout = legal.order.clone();
    // Room that is never used costs next to nothing, but a table that grows is copied into fresh pages.
    func.reserve(legal.value_count() + legal.value_count().min(20_000) + 16);

    let mut is_reached: SecondaryMap<Block, bool> = SecondaryMap::new();
    legal.order.iter().for_each(|&block| is_reached[block] = true);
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
