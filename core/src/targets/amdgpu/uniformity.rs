//! Finds the values that are the same in all lanes of a wave, and chooses the kind of register for each value.
//!
//! A value diverges if it depends on the lane's id or on its own memory, if it is a phi that lanes reach at different
//! times, or if it is read after a loop that lanes leave on different trips.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::abi::{self, Input};
use super::control::{Order, Schedule, Step};
use super::gpu::space;
use super::intrinsics::{Builtin, Builtins};
use crate::diagnostics::{Remark, counted};
use crate::graph::Block;
use crate::lir::{Effects, Function, Op, Type, Value};
use crate::mir::{MemAccess, MemFlags};
use crate::pass::Log;

/// After this many rounds, the phis of loops are given up on, which keeps the work linear.
const PATIENT_ROUNDS: u32 = 12;
/// How many stores a load is compared with, to find that the kernel has not changed its memory.
const REMEMBERED_STORES: usize = 32;
/// The most values that a remark points at.
const MAX_LABELS: usize = 200;

/// Where a value lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bank {
    /// In scalar registers. An `i1` is 0 or -1.
    #[default]
    Scalar,
    /// An `i1` as a bit for each lane of a scalar register. Those of lanes that are not running mean nothing.
    Mask,
    /// In vector registers, where a uniform value is too if only the vector unit can compute it. An `i1` is 0 or 1.
    Vector,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Facts {
    is_divergent: bool,
    bank: Bank,
}

impl Facts {
    const DIVERGENT: Facts = Facts { is_divergent: true, bank: Bank::Vector };

    fn join(self, other: Facts) -> Facts {
        Facts { is_divergent: self.is_divergent | other.is_divergent, bank: self.bank.max(other.bank) }
    }
}

pub(super) struct Uniformity<'a> {
    func: &'a Function,
    builtins: &'a Builtins,
    schedule: Schedule<'a>,
    facts: SecondaryMap<Value, Facts>,
    /// The global loads of memory that the kernel cannot have written before.
    unchanged: EntitySet<Value>,
}

impl<'a> Uniformity<'a> {
    pub fn new(func: &'a Function, order: &'a Order, builtins: &'a Builtins, is_kernel: bool) -> Uniformity<'a> {
        let (schedule, facts, unchanged) = (Schedule::new(order), SecondaryMap::new(), EntitySet::new());
        let mut this = Uniformity { func, builtins, schedule, facts, unchanged };
        if is_kernel {
            this.find_unchanged_loads();
        } else {
            for (&param, place) in func.params.iter().zip(abi::argument_places(&func.signature.params)) {
                if !matches!(place, abi::Place::Scalar(_)) {
                    this.facts[param] = Facts::DIVERGENT;
                }
            }
        }
        for round in 0.. {
            let has_changed = this.propagate(round >= PATIENT_ROUNDS);
            if order.loops.count() == 0 || !(this.schedule.take_growth() | has_changed) {
                break;
            }
        }
        this
    }

    pub fn bank(&self, value: Value) -> Bank {
        self.facts[value].bank
    }

    /// Whether lanes may see different values where they read it in `block`.
    pub fn is_divergent(&self, value: Value, block: Block) -> bool {
        self.seen_from(value, block).is_divergent
    }

    /// Whether the value comes from a loop that lanes have left on different trips. Its scalar register then holds
    /// only the value of the last trip.
    pub fn is_stale(&self, value: Value, block: Block) -> bool {
        let loops = &self.schedule.order.loops;
        let Some(home) = self.func.block_of(value).filter(|&home| home != block) else { return false };
        let around = std::iter::successors(loops.innermost(home), |&this| loops.parent(this));
        around.take_while(|&this| !loops.contains(this, block)).any(|this| self.schedule.is_divergent(this))
    }

    fn seen_from(&self, value: Value, block: Block) -> Facts {
        if self.is_stale(value, block) { Facts::DIVERGENT } else { self.facts[value] }
    }

    /// One round through the function. Says whether a phi changed.
    fn propagate(&mut self, gives_up: bool) -> bool {
        let (func, order) = (self.func, self.schedule.order);
        let mut has_changed = false;
        for (position, &step) in order.steps.iter().enumerate() {
            let mut diverges = false;
            if let Step::Block(block) = step {
                for &phi in &func[block].phis {
                    let facts = if gives_up { Facts::DIVERGENT } else { self.of_phi(phi, block).join(self.facts[phi]) };
                    has_changed |= std::mem::replace(&mut self.facts[phi], facts) != facts;
                }
                for &node in &func[block].body {
                    let facts = self.of_node(node, block);
                    for result in func.results(node) {
                        has_changed |= std::mem::replace(&mut self.facts[result], facts) != facts;
                    }
                }
                diverges = self.branch_diverges(block);
            }
            self.schedule.pass(position, diverges);
        }
        has_changed
    }

    pub fn branch_diverges(&self, block: Block) -> bool {
        let last = self.func.terminator(block);
        self.func.op(last) == Op::Branch && self.is_divergent(self.func.arg(last, 0), block)
    }

    fn of_phi(&self, phi: Value, block: Block) -> Facts {
        let (order, is_bit) = (self.schedule.order, self.func.ty(phi) == Type::I1);
        let mut facts = Facts::default();
        // Whether an edge from before the block has been seen, and one from the loop that it heads.
        let mut seen = [false; 2];
        for (&value, &from) in self.func.args(phi).iter().zip(&self.func[block].predecessors) {
            let arrival = order.arrival(from, block);
            let is_join = std::mem::replace(&mut seen[usize::from(matches!(arrival, Step::Latch(_)))], true);
            if self.is_stale(value, block) || (is_join && self.schedule.is_masked[order.position(arrival)]) {
                return Facts::DIVERGENT;
            }
            facts = facts.join(self.seen_from(value, from));
        }
        Facts { bank: facts.bank.min(if is_bit { Bank::Mask } else { Bank::Vector }), ..facts }
    }

    fn of_node(&self, node: Value, block: Block) -> Facts {
        let func = self.func;
        let inputs =
            func.args(node).iter().fold(Facts::default(), |facts, &arg| facts.join(self.seen_from(arg, block)));
        let scalar_if = |is_possible: bool| Facts {
            bank: match func.ty(node) {
                _ if is_possible && inputs.bank == Bank::Scalar => Bank::Scalar,
                Type::I1 => Bank::Mask,
                _ => Bank::Vector,
            },
            ..inputs
        };
        match func.op(node) {
            Op::Load(access, _) if matches!(func[access].address_space, space::FLAT | space::PRIVATE) => {
                Facts::DIVERGENT
            }
            Op::Load(access, _) => scalar_if(self.suits_scalar_cache(node, &func[access])),
            Op::AtomicRmw(..) | Op::CompareSwap(_) => Facts::DIVERGENT,
            // Read back at once, so that a uniform division goes on in the scalar unit.
            Op::FloatToSigned | Op::FloatToUnsigned if !inputs.is_divergent => Facts::default(),
            Op::Intrinsic(call) => match self.builtins[call] {
                Some(Builtin::Input(Input::WorkItem(_)) | Builtin::CountLanes(_) | Builtin::Permute(_)) => {
                    Facts::DIVERGENT
                }
                Some(Builtin::Buffer(buffer)) if buffer.is_scalar() && !inputs.is_divergent => Facts::default(),
                Some(Builtin::Buffer(_)) => Facts::DIVERGENT,
                Some(Builtin::Vector(..)) => scalar_if(false),
                _ => Facts::default(),
            },
            Op::Cmp(cond) => scalar_if(cond.is_equality() || func.ty(func.arg(node, 0)) == Type::I32),
            op => scalar_if(has_scalar_form(op)),
        }
    }

    /// The scalar cache does not see what the kernel stores, and reads only aligned words.
    fn suits_scalar_cache(&self, load: Value, facts: &MemAccess) -> bool {
        let is_fixed = match facts.address_space {
            space::CONSTANT => true,
            space::GLOBAL => facts.flags.contains(MemFlags::INVARIANT) || self.unchanged.contains(load),
            _ => false,
        };
        is_fixed && !facts.is_ordered() && place_in_word(self.func, load, facts).is_some()
    }

    /// A load is judged once all of the outermost loop around it has been seen.
    fn find_unchanged_loads(&mut self) {
        let (func, order) = (self.func, self.schedule.order);
        let (mut stores, mut loads, mut is_anything_stored) = (Vec::<MemAccess>::new(), Vec::new(), false);
        for &step in &order.steps {
            let Step::Block(block) = step else { continue };
            for &node in &func[block].body {
                if order.loop_of(step).is_none() {
                    for (load, facts) in loads.drain(..) {
                        if !is_anything_stored && !stores.iter().any(|store| store.may_alias(&facts)) {
                            self.unchanged.insert(load);
                        }
                    }
                }
                match (func.op(node), func.op(node).access().map(|access| func[access])) {
                    (_, Some(facts)) if !space::overlap(facts.address_space, space::GLOBAL) => {}
                    (_, Some(facts)) if facts.is_ordered() => is_anything_stored = true,
                    (Op::Load(..), Some(facts)) => loads.push((node, facts)),
                    (_, Some(facts)) if stores.len() < REMEMBERED_STORES => stores.push(facts),
                    (_, Some(_)) | (Op::Fence(..), _) => is_anything_stored = true,
                    (Op::Intrinsic(call), _) => is_anything_stored |= func.calls[call].effects == Effects::Any,
                    _ => {}
                }
            }
        }
    }

    /// Marks the values and branches of the input.
    pub fn explain(&self, log: &mut Log) {
        let func = self.func;
        let mut marked = Vec::new();
        for &block in &func.order {
            let values =
                func.nodes_of(block).filter(|&node| func.ty(node) != Type::Void && func[node].span != func.span);
            marked.extend(values.map(|node| (func[node].span, self.facts[node])));
            let last = func.terminator(block);
            if func.op(last) == Op::Branch {
                let message = match self.branch_diverges(block) {
                    true => "this branch is divergent: the wave takes each way that some lane takes, under a mask",
                    false => "this branch is uniform: all running lanes go the same way",
                };
                log.remark(|| Remark::analysis(func[last].span, message));
            }
        }
        marked.sort_by_key(|(span, facts)| 2 * span.bytes().start as i64 + i64::from(!facts.is_divergent));
        marked.dedup_by_key(|(span, _)| *span);
        for (is_divergent, meaning) in
            [(false, "uniform: the same in all lanes"), (true, "divergent: each lane has its own")]
        {
            let values: Vec<_> = marked.iter().filter(|(_, facts)| facts.is_divergent == is_divergent).collect();
            let label = |reason: Remark, &&(span, facts): &&(_, Facts)| {
                let label = match facts.bank {
                    _ if is_divergent => "divergent",
                    Bank::Scalar => "uniform",
                    _ => "uniform, but computed by the vector unit",
                };
                reason.label(span, label)
            };
            if !values.is_empty() {
                let verb = if values.len() == 1 { "is" } else { "are" };
                let message = format!("{} {verb} {meaning}", counted(values.len() as u32, "value"));
                log.remark(|| values.iter().take(MAX_LABELS).fold(Remark::analysis(func.span, message), label));
            }
        }
    }
}

/// At which byte of an aligned word a load starts, if that is known and it can be done with whole words.
pub(super) fn place_in_word(func: &Function, load: Value, facts: &MemAccess) -> Option<i64> {
    if facts.align >= 4 {
        return Some(0);
    }
    let (base, offset) = func.split_offset(func.arg(load, 0));
    Some(offset & 3).filter(|byte| func.bits(base).trailing_zeros() >= 2 && byte + i64::from(facts.size) <= 4)
}

fn has_scalar_form(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin | UMax | Abs | Select)
        || matches!(op, SMulHigh | UMulHigh | SMulWide | UMulWide | LeadingZeros | TrailingZeros | CountOnes)
        || matches!(op, BitReverse | SignExtendLow(_) | ZExt | SExt | Pair | Low | High | Bitcast | Hold)
}
