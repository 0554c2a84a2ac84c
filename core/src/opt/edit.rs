//! Edits that several passes make. Each is applied to a whole function at once, which keeps the passes linear.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::diagnostics::Span;
use crate::ir::{Block, Function, Inst, InstData, Op, Type, Value};

/// Instructions that give way to other values.
#[derive(Default)]
pub(super) struct Replacements {
    by: SecondaryMap<Inst, Option<Value>>,
    any: bool,
}

impl Replacements {
    pub fn replace(&mut self, inst: Inst, value: Value) {
        self.by[inst] = Some(self.resolve(value));
        self.any = true;
    }

    pub fn is_replaced(&self, inst: Inst) -> bool {
        self.by[inst].is_some()
    }

    pub fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Value::Inst(inst) = last
            && let Some(next) = self.by[inst]
        {
            last = next;
        }
        // Shortens the chain for the next time.
        let mut link = value;
        while let Value::Inst(inst) = link
            && link != last
        {
            link = self.by[inst].replace(last).unwrap_or(last);
        }
        last
    }

    pub fn resolve_args(&mut self, inst: &mut InstData) {
        if self.any {
            for arg in &mut inst.args {
                *arg = self.resolve(*arg);
            }
        }
    }

    /// Removes the replaced instructions, and updates their uses.
    pub fn apply(mut self, func: &mut Function) {
        if !self.any {
            return;
        }
        for block in func.blocks.values_mut() {
            block.insts.retain(|&inst| !self.is_replaced(inst));
            for &inst in &block.insts {
                self.resolve_args(&mut func.insts[inst]);
            }
        }
    }
}

/// Makes new instructions, and lists them in `insts`.
pub(super) struct Builder<'a> {
    pub func: &'a mut Function,
    pub insts: &'a mut Vec<Inst>,
    pub span: Span,
}

impl Builder<'_> {
    pub fn add(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let inst = self.func.insts.push(InstData::new(op, args, ty, self.span));
        self.insts.push(inst);
        Value::Inst(inst)
    }
}

/// Makes the terminator of `block` a jump. The phis of its former successors are left to [`tidy_blocks`].
pub(super) fn jump_instead(func: &mut Function, block: Block, target: Block) {
    let terminator = func.terminator(block);
    func[terminator] = InstData::new(Op::Br(target), &[], Type::VOID, func[terminator].span);
}

pub(super) fn reachable_blocks(func: &Function) -> Vec<bool> {
    let mut reached = vec![false; func.blocks.len()];
    reached[Block::ENTRY.index()] = true;
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        for &next in func.successors(block) {
            if !std::mem::replace(&mut reached[next.index()], true) {
                pending.push(next);
            }
        }
    }
    reached
}

/// Removes unreachable blocks, and the values that phis have for edges that are gone.
pub(super) fn tidy_blocks(func: &mut Function) {
    let reached = reachable_blocks(func);
    let kept: Vec<_> = func.blocks.keys().filter(|block| reached[block.index()]).collect();
    let mut edges: Vec<_> =
        kept.iter().flat_map(|&from| func.successors(from).iter().map(move |&to| (to, from))).collect();
    edges.retain(|&(to, _)| func.phis(to).next().is_some());
    edges.sort_unstable();
    let mut unmatched = vec![0u32; func.blocks.len()];
    for incoming in edges.chunk_by(|first, second| first.0 == second.0) {
        for &phi in &func.blocks[incoming[0].0].insts {
            let InstData { op: Op::Phi(sources), args, .. } = &mut func.insts[phi] else { break };
            for &(_, from) in incoming {
                unmatched[from.index()] += 1;
            }
            let mut length = 0;
            for index in 0..sources.len() {
                if let Some(left) = unmatched[sources[index].index()].checked_sub(1) {
                    unmatched[sources[index].index()] = left;
                    (sources[length], args[length]) = (sources[index], args[index]);
                    length += 1;
                }
            }
            sources.truncate(length);
            args.truncate(length);
        }
    }
    if kept.len() < func.blocks.len() {
        reorder_blocks(func, &kept);
    }
}

/// Keeps just the blocks of `order`, and numbers them in that order.
pub(super) fn reorder_blocks(func: &mut Function, order: &[Block]) {
    let mut renamed = vec![Block::ENTRY; func.blocks.len()];
    let mut blocks = PrimaryMap::with_capacity(order.len());
    for &old in order {
        renamed[old.index()] = blocks.push(std::mem::take(&mut func[old]));
    }
    func.blocks = blocks;
    for &inst in func.blocks.values().flat_map(|block| &block.insts) {
        for block in func.insts[inst].op.blocks_mut().iter_mut() {
            *block = renamed[block.index()];
        }
    }
}

/// Lets every phi take from `renamed[block]` what it took from `block`.
pub(super) fn rename_phi_sources(func: &mut Function, renamed: &SecondaryMap<Block, Option<Block>>) {
    for block in func.blocks.values() {
        for &phi in &block.insts {
            let Op::Phi(sources) = &mut func.insts[phi].op else { break };
            for source in sources.iter_mut() {
                *source = renamed[*source].unwrap_or(*source);
            }
        }
    }
}

/// The value that `phi` has for the edge from `source`.
pub(super) fn incoming(phi: &InstData, source: Block) -> Option<Value> {
    let Op::Phi(sources) = &phi.op else { return None };
    Some(phi.args[sources.iter().position(|&listed| listed == source)?])
}

pub(super) fn add_incoming(phi: &mut InstData, source: Block, value: Value) {
    if let Op::Phi(sources) = &mut phi.op {
        sources.push(source);
        phi.args.push(value);
    }
}

/// For a remark: "`%name`", or `fallback` for an instruction that a pass made.
pub(super) fn name_or(func: &Function, inst: Inst, fallback: &str) -> String {
    match func.name(func[inst].name) {
        "" => fallback.to_owned(),
        name => format!("`%{name}`"),
    }
}
