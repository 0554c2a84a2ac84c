//! Checks a function, after reading and after each pass. It checks that:
//!
//! - each block has its phis first and one terminator last, and nothing branches to the entry;
//! - each phi has exactly one value for each edge into its block;
//! - each value is defined on every path to its uses;
//! - the operands of each instruction and intrinsic have types that suit it, and are within the limits;
//! - the cases of a switch differ, and a landing pad is reached only by unwinding.

mod intrinsics;
mod types;

use cranelift_entity::EntityRef;

use super::{Block, Function, Inst, Module, Op, Value};
use crate::diagnostics::Diagnostic;
use crate::graph::{Cfg, Dominators};

pub(crate) fn verify(func: &Function, module: &Module) -> Result<(), Diagnostic> {
    let places = check_blocks(func)?;
    types::check_signature(func, module)?;
    for inst in func.instructions() {
        types::check(func, module, &func[inst])?;
    }
    let cfg = func.cfg();
    let dominance = DominanceChecker { func, dominators: Dominators::new(&cfg), cfg, places };
    if let Some(&source) = dominance.cfg.predecessors(Block::ENTRY).first() {
        return Err(invalid(func, func.terminator(source), "nothing may branch to the first block of a function"));
    }
    let mut incoming = Vec::new();
    for block in func.blocks.keys() {
        dominance.check_landing(block)?;
        for &inst in &func[block].insts {
            match &func[inst].op {
                Op::Phi(sources) => dominance.check_phi(inst, block, sources, &mut incoming)?,
                _ => func[inst]
                    .args
                    .iter()
                    .try_for_each(|&arg| dominance.check_use(arg, inst, dominance.places[inst.index()]))?,
            }
        }
    }
    Ok(())
}

fn invalid(func: &Function, inst: Inst, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-ir", func[inst].span.or(func.span), message)
}

/// A block, and a position in it.
type Place = (Block, u32);

const NOWHERE: Place = (Block::ENTRY, u32::MAX);

/// Gives the place of every instruction.
fn check_blocks(func: &Function) -> Result<Vec<Place>, Diagnostic> {
    let mut places = vec![NOWHERE; func.insts.len()];
    for (block, data) in &func.blocks {
        if data.insts.is_empty() {
            return Err(Diagnostic::error("invalid-ir", data.span.or(func.span), "this block is empty"));
        }
        let phis = func.phis(block).count();
        for (position, &inst) in data.insts.iter().enumerate() {
            let op = &func[inst].op;
            if op.is_terminator() != (position + 1 == data.insts.len()) {
                return Err(invalid(func, inst, "a block must have one terminator, at its end"));
            }
            if position > phis && matches!(op, Op::Phi(_)) {
                return Err(invalid(func, inst, "a `phi` must come before the other instructions of its block"));
            }
            if position > phis && matches!(op, Op::LandingPad) {
                return Err(invalid(func, inst, "only a `phi` may come before a `landingpad`"));
            }
            if std::mem::replace(&mut places[inst.index()], (block, position as u32)) != NOWHERE {
                return Err(invalid(func, inst, "this instruction is in two places"));
            }
        }
    }
    Ok(places)
}

struct DominanceChecker<'a> {
    func: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    places: Vec<Place>,
}

impl DominanceChecker<'_> {
    fn label(&self, block: Block) -> String {
        format!("`%{}`", self.func.name(self.func[block].name))
    }

    fn check_landing(&self, block: Block) -> Result<(), Diagnostic> {
        let func = self.func;
        let is_pad = |block: Block| matches!(func[func[block].insts[func.phis(block).count()]].op, Op::LandingPad);
        let first = func[block].insts[func.phis(block).count()];
        if matches!(func[first].op, Op::LandingPad) {
            let unwinds = |&source: &Block| matches!(func[func.terminator(source)].op, Op::Invoke(_, [normal, _]) if normal != block);
            if block == Block::ENTRY || !self.cfg.predecessors(block).iter().all(unwinds) {
                return Err(invalid(func, first, "only the `unwind` edge of an `invoke` may lead to a `landingpad`"));
            }
        }
        match func[func.terminator(block)].op {
            Op::Invoke(_, [_, unwind]) if !is_pad(unwind) => Err(invalid(
                func,
                func.terminator(block),
                format!("{} must start with a `landingpad`", self.label(unwind)),
            )),
            _ => Ok(()),
        }
    }

    fn check_phi(
        &self,
        phi: Inst,
        block: Block,
        sources: &[Block],
        incoming: &mut Vec<(Block, Value)>,
    ) -> Result<(), Diagnostic> {
        let func = self.func;
        incoming.clear();
        incoming.extend(sources.iter().copied().zip(func[phi].args.iter().copied()));
        incoming.sort_unstable();
        // They are listed in the order of the blocks.
        let predecessors = self.cfg.predecessors(block);
        for index in 0..incoming.len().max(predecessors.len()) {
            let (listed, edge) = (incoming.get(index).map(|entry| entry.0), predecessors.get(index).copied());
            let message = match (listed, edge) {
                _ if listed == edge => continue,
                (_, Some(edge)) if listed.is_none_or(|listed| listed > edge) => {
                    format!("this `phi` lacks a value for the edge from {}", self.label(edge))
                }
                _ => format!(
                    "this `phi` has a value for an edge from {} that does not exist",
                    self.label(incoming[index].0)
                ),
            };
            return Err(invalid(func, phi, message));
        }
        // Equal vectors and aggregates can have different ids.
        let differ = |first: Value, second: Value| {
            first != second
                && !matches!((first, second), (Value::Const(a), Value::Const(b)) if func.pool[a] == func.pool[b])
        };
        if let Some(pair) = incoming.windows(2).find(|pair| pair[0].0 == pair[1].0 && differ(pair[0].1, pair[1].1)) {
            return Err(invalid(func, phi, format!("this `phi` has two values for {}", self.label(pair[0].0))));
        }
        incoming.iter().try_for_each(|&(source, value)| self.check_use(value, phi, (source, u32::MAX)))
    }

    fn check_use(&self, value: Value, user: Inst, (block, position): Place) -> Result<(), Diagnostic> {
        let Value::Inst(inst) = value else { return Ok(()) };
        let (def_block, index) = self.places[inst.index()];
        let is_defined =
            if def_block == block { index < position } else { self.dominators.dominates(def_block, block) };
        if (def_block, index) != NOWHERE && (is_defined || !self.cfg.is_reachable(block)) {
            return Ok(());
        }
        let (func, name) = (self.func, self.func.name(self.func[inst].name));
        Err(Diagnostic::error(
            "dominance",
            func[user].span.or(func.span),
            format!("`%{name}` is not defined on every path to this use"),
        )
        .label(func[user].span, "used here")
        .label(func[inst].span, "defined here")
        .help("define it earlier, or merge the paths with a `phi`"))
    }
}
