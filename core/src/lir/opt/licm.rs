//! Moves what is the same in every iteration out of a loop, for as long as there are registers to keep it in.

use cranelift_entity::SecondaryMap;

use super::loops::{SimpleLoop, add_preheaders, is_invariant, simple_loops};
use super::memory::{Location, may_write_anything};
use super::pressure::{Pressure, is_folded_address, registers_for};
use crate::diagnostics::Remark;
use crate::graph::{Block, CfgAnalyses, side_table};
use crate::lir::LirPassCx;
use crate::lir::builder::Builder;
use crate::lir::{Effects, Function, Op, Type, Value};
use crate::mir::MemFlags;
use crate::pass::Log;

/// In a loop with more stores than this, no load is hoisted.
const MAX_STORES: usize = 16;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let analyses = add_preheaders(func);
    let loops = simple_loops(func, &analyses.loops);
    if loops.is_empty() {
        return;
    }
    let mut uses = side_table::<Value, Uses>(func.value_count());
    for node in func.order.iter().flat_map(|&block| func.nodes_of(block)) {
        for (index, &arg) in func.args(node).iter().enumerate() {
            uses[arg].all += 1;
            uses[arg].as_address += u32::from(is_folded_address(func, cx.subtarget, node, index));
        }
    }
    let mut hoister = Hoister {
        b: Builder::new(func, cx.subtarget),
        analyses: &analyses,
        uses,
        pressure: Pressure::default(),
        has_replaced: false,
    };
    for this in loops {
        hoister.hoist_from(this, cx.log);
    }
    if hoister.has_replaced {
        func.sweep();
    }
}

#[derive(Clone, Copy, Default)]
struct Uses {
    all: u32,
    as_address: u32,
}

struct Hoister<'a> {
    b: Builder<'a>,
    analyses: &'a CfgAnalyses,
    uses: SecondaryMap<Value, Uses>,
    pressure: Pressure,
    has_replaced: bool,
}

impl Hoister<'_> {
    fn hoist_from(&mut self, this: SimpleLoop, log: &mut Log) {
        let (mut spare, mut stores) = (None, None);
        for block in self.analyses.loops.own_blocks(this.id) {
            let mut index = 0;
            let mut moved = false;
            while let Some(&node) = self.b.func[block].body.get(index) {
                index += 1;
                self.b.func.resolve_args(node);
                let reassociates = self.operands_to_reassociate(this, node).is_some();
                if !reassociates && !self.is_hoistable(this, block, node, &mut stores) {
                    continue;
                }
                let func = &*self.b.func;
                let spare =
                    spare.get_or_insert_with(|| self.pressure.spare(func, self.b.subtarget, self.analyses, this.id));
                // An operand that nothing else uses gives up its register.
                let registers = |value| registers_for(self.b.subtarget, func.ty(value));
                let freed = func.args(node).iter().filter(|&&arg| self.uses[arg].all == 1 && !func.op(arg).is_leaf());
                let needed = registers(node) - if reassociates { 0 } else { freed.map(|&arg| registers(arg)).sum() };
                let span = func[node].span;
                if needed > 0 && needed > *spare {
                    log.remark(|| {
                        Remark::missed(span, "this is the same on every trip, but no register is left to keep it in")
                    });
                    continue;
                }
                *spare -= needed;
                log.remark(|| Remark::done(span, "this is the same on every trip, and moved out of the loop"));
                if reassociates {
                    self.reassociate(this, node);
                } else {
                    self.b.at_end_of(this.preheader, |b| b.place(node));
                    moved = true;
                }
            }
            if moved {
                let mut body = std::mem::take(&mut self.b.func[block].body);
                body.retain(|&node| self.b.func.block_of(node) == Some(block));
                self.b.func[block].body = body;
            }
        }
    }

    fn is_hoistable(
        &self,
        this: SimpleLoop,
        block: Block,
        node: Value,
        stores: &mut Option<Option<Vec<Location>>>,
    ) -> bool {
        let func = &*self.b.func;
        if !func.args(node).iter().all(|&arg| is_invariant(func, &self.analyses.loops, this.id, arg)) {
            return false;
        }
        let runs_every_iteration = this.latch.is_some_and(|latch| self.analyses.dominators.dominates(block, latch));
        match func.op(node) {
            // A comparison is as cheap to repeat as its result is to test.
            _ if func.ty(node) == Type::I1 => false,
            Op::Add if self.uses[node].all == self.uses[node].as_address && self.uses[node].all > 0 => false,
            Op::Load(..) => Location::of(func, node).is_some_and(|load| {
                let flags = load.memory.flags;
                let stores = stores.get_or_insert_with(|| self.stores_of(this));
                let is_safe = flags.contains(MemFlags::DEREFERENCEABLE) || (block == this.header && stores.is_some());
                let is_unchanged =
                    stores.as_ref().is_some_and(|stores| stores.iter().all(|store| !store.may_overlap(&load)));
                is_safe && runs_every_iteration && (is_unchanged || flags.contains(MemFlags::INVARIANT))
            }),
            Op::Intrinsic(call) => func.calls[call].effects == Effects::None,
            op => op.is_pure() && !op.is_division(),
        }
    }

    /// None if the loop may write anything.
    fn stores_of(&self, this: SimpleLoop) -> Option<Vec<Location>> {
        let func = &*self.b.func;
        let nodes = self.analyses.loops.blocks(this.id).iter().flat_map(|&block| &func[block].body);
        let writers = nodes.filter(|&&node| may_write_anything(func, node)).take(MAX_STORES + 1);
        writers
            .map(|&node| Location::of(func, node))
            .collect::<Option<Vec<_>>>()
            .filter(|stores| stores.len() <= MAX_STORES)
    }

    /// The operands of `(fixed + varying) + fixed`, which takes one addition less as `(fixed + fixed) + varying`.
    fn operands_to_reassociate(&self, this: SimpleLoop, node: Value) -> Option<[Value; 3]> {
        let func = &*self.b.func;
        let split = |sum: Value| {
            let &[x, y] = func.args(sum) else { return None };
            match [x, y].map(|arg| is_invariant(func, &self.analyses.loops, this.id, arg)) {
                _ if func.op(sum) != Op::Add => None,
                [true, false] => Some((x, y)),
                [false, true] => Some((y, x)),
                _ => None,
            }
        };
        let (outer, inner) = split(node).filter(|&(_, inner)| self.uses[inner].all == 1)?;
        let (fixed, varying) = split(inner)?;
        // An access that adds the constant for free gains only if it can add the index instead.
        let is_address = self.uses[node].as_address > 0;
        let shift = crate::lir::simplify::with_constant(func, varying, Op::Shl).map_or(0, |(_, count)| count as u32);
        if !is_address || self.b.subtarget.is_free_index(Type::I32, 1 << shift.min(2), shift) {
            Some([fixed, outer, varying])
        } else {
            None
        }
    }

    fn reassociate(&mut self, this: SimpleLoop, node: Value) {
        let Some([first, second, varying]) = self.operands_to_reassociate(this, node) else { return };
        self.b.span = self.b.func[node].span;
        let fixed = self.b.at_end_of(this.preheader, |b| b.binary(Op::Add, first, second));
        let is_leaf = self.b.func.op(fixed).is_leaf();
        self.b.func.set_args(node, &if is_leaf { [varying, fixed] } else { [fixed, varying] });
        self.b.func[node].flags = Default::default();
        self.uses[node].as_address = 0;
        self.has_replaced = true;
    }
}
