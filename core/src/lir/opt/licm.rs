//! Hoists invariant operations and loads out of loops, for as long as there are registers to keep their results in.

use cranelift_entity::SecondaryMap;

use super::loops::{SimpleLoop, add_preheaders, is_invariant, simple_loops};
use super::memory::{Location, may_write_anything};
use super::pressure::{Pressure, RegisterFile, SpareRegisters, is_folded_address, registers_for};
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::{Block, CfgAnalyses, side_table};
use crate::lir::{Builder, Effects, Function, LirPassCx, Op, Type, Value};
use crate::mir::MemFlags;
use crate::pass::{InputNames, Log};

/// In a loop with more stores than this, no load is hoisted.
const MAX_STORES: usize = 16;
/// How many of the values that stay in a loop its remark points at.
const MAX_LABELS: usize = 4;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let analyses = add_preheaders(func);
    let loops = simple_loops(func, &analyses.loops);
    if loops.is_empty() {
        return;
    }
    let mut uses = side_table::<Value, Uses>(func.value_count());
    for node in func.nodes_in_order() {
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
        names: cx.names(),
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

/// Why a load from an invariant address stays in its loop.
#[derive(Clone, Copy)]
enum Blocker {
    /// It could fault where the loop would not have run it.
    Conditional,
    /// This store, call or the like may change the loaded memory.
    Writer(Value),
    TooManyStores,
}

/// The stores of a loop, unless something in it may write anywhere.
type Stores = Result<Vec<(Value, Location)>, Blocker>;

struct Hoister<'a> {
    b: Builder<'a>,
    analyses: &'a CfgAnalyses,
    uses: SecondaryMap<Value, Uses>,
    pressure: Pressure,
    names: InputNames<'a>,
    has_replaced: bool,
}

impl Hoister<'_> {
    fn hoist_from(&mut self, this: SimpleLoop, log: &mut Log) {
        let (mut spare, mut stores, mut without_register) = (SpareRegisters::default(), None, Vec::new());
        for block in self.analyses.loops.own_blocks(this.id) {
            let mut index = 0;
            let mut moved = false;
            while let Some(&node) = self.b.func[block].body.get(index) {
                index += 1;
                self.b.func.resolve_args(node);
                let reassociates = self.operands_to_reassociate(this, node).is_some();
                if !reassociates && !self.is_hoistable(this, block, node, &mut stores, log) {
                    continue;
                }
                let func = &*self.b.func;
                let file = RegisterFile::of(self.b.subtarget, func.ty(node));
                let spare =
                    spare.of(file, || self.pressure.spare(func, self.b.subtarget, self.analyses, this.id, file));
                // An operand that nothing else uses gives up its register.
                let registers = |value| registers_for(self.b.subtarget, func.ty(value), file);
                let freed = func.args(node).iter().filter(|&&arg| self.uses[arg].all == 1 && !func.op(arg).is_leaf());
                let needed = registers(node) - if reassociates { 0 } else { freed.map(|&arg| registers(arg)).sum() };
                let span = func[node].span;
                if needed > 0 && needed > *spare {
                    if log.wants_remarks() {
                        without_register.push(span);
                    }
                    continue;
                }
                *spare -= needed;
                log.remark(|| {
                    let what = if matches!(func.op(node), Op::Load(..)) { "load" } else { "operation" };
                    Remark::done(span, format!("hoisted an invariant {what} out of its loop")).routine()
                });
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
        if !without_register.is_empty() {
            log.remark(|| explain_pressure(this.span(self.b.func), &without_register));
        }
    }

    fn is_hoistable(
        &self,
        this: SimpleLoop,
        block: Block,
        node: Value,
        stores: &mut Option<Stores>,
        log: &mut Log,
    ) -> bool {
        let func = &*self.b.func;
        if !func.args(node).iter().all(|&arg| is_invariant(func, &self.analyses.loops, this.id, arg)) {
            return false;
        }
        match func.op(node) {
            // A comparison is as cheap to repeat as its result is to test.
            _ if func.ty(node) == Type::I1 => false,
            Op::Add if self.uses[node].all == self.uses[node].as_address && self.uses[node].all > 0 => false,
            Op::Load(..) => {
                let Some(load) = Location::of(func, node) else { return false };
                let outcome = self.check_load(this, block, &load, stores.get_or_insert_with(|| self.stores_of(this)));
                if let Err(blocker) = outcome {
                    log.remark(|| self.explain_load(this, node, &load, blocker));
                }
                outcome.is_ok()
            }
            Op::Intrinsic(call) => func.calls[call].effects == Effects::None,
            op => op.is_pure() && !op.is_division(),
        }
    }

    fn check_load(&self, this: SimpleLoop, block: Block, load: &Location, stores: &Stores) -> Result<(), Blocker> {
        let flags = load.memory.flags;
        if !flags.contains(MemFlags::INVARIANT) {
            let stores = stores.as_ref().map_err(|&blocker| blocker)?;
            if let Some(&(store, _)) = stores.iter().find(|(_, store)| store.may_overlap(load)) {
                return Err(Blocker::Writer(store));
            }
        }
        let runs_every_iteration = this.latch.is_some_and(|latch| self.analyses.dominators.dominates(block, latch));
        // A load in the header is sure to run, unless a call before it never returns.
        let is_safe = flags.contains(MemFlags::DEREFERENCEABLE) || (block == this.header && stores.is_ok());
        if is_safe && runs_every_iteration { Ok(()) } else { Err(Blocker::Conditional) }
    }

    fn stores_of(&self, this: SimpleLoop) -> Stores {
        let func = &*self.b.func;
        let mut stores = Vec::new();
        for &node in self.analyses.loops.blocks(this.id).iter().flat_map(|&block| &func[block].body) {
            if may_write_anything(func, node) {
                stores.push((node, Location::of(func, node).ok_or(Blocker::Writer(node))?));
                if stores.len() > MAX_STORES {
                    return Err(Blocker::TooManyStores);
                }
            }
        }
        Ok(stores)
    }

    fn explain_load(&self, this: SimpleLoop, node: Value, load: &Location, blocker: Blocker) -> Remark {
        let (func, span) = (&*self.b.func, self.b.func[node].span);
        let name = self.names.of(span, "this value");
        let missed = |why: &str| {
            Remark::missed(span, format!("{name} is loaded in each iteration, though its address is invariant: {why}"))
        };
        let writer = match blocker {
            Blocker::Conditional => return missed("the load may not run, and might fault before the loop").routine(),
            Blocker::TooManyStores => return missed(&format!("the loop has more than {MAX_STORES} stores")).routine(),
            Blocker::Writer(writer) => writer,
        };
        let remark = match Location::of(func, writer) {
            None => {
                return missed("the loop may write any memory").label(func[writer].span, "this may write it").routine();
            }
            Some(store) if store.distance_to(load).is_some() => missed("the loop also stores it")
                .label(func[writer].span, "stored here")
                .help("keep it in a local variable, and store that after the loop"),
            Some(_) => missed("a store may alias it")
                .label(func[writer].span, "this may write the same memory")
                .help("load it into a local variable before the loop, or mark the pointers `restrict` (`noalias`)"),
        };
        remark.routine_if(self.analyses.loops.height(this.id) > 0)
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

fn explain_pressure(span: Span, operations: &[Span]) -> Remark {
    let count = counted(operations.len() as u32, "invariant operation");
    let mut remark = Remark::missed(span, format!("this loop keeps {count}: no register is left for hoisting"));
    for &operation in operations.iter().take(MAX_LABELS) {
        remark = remark.label(operation, "computed in each iteration");
    }
    remark
}
