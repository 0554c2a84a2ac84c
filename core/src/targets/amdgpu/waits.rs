//! `si-insert-waitcnts`: memory instructions finish later, and only `s_waitcnt` waits for them. This pass waits as
//! late and for as few as it can, and turns fences into waits and cache invalidations. Needs physical registers.
//!
//! `vmcnt` counts vector loads, `vscnt` vector stores, and `lgkmcnt` LDS and scalar accesses. Those of one kind
//! finish in order, but for scalar loads; a flat access counts twice.

use bitflags::bitflags;
use cranelift_entity::EntityRef;

use super::abi::Inputs;
use super::isa;
use super::isa::op::*;
use super::isa::reg;
use super::opcodes::{Unit, make};
use super::registers::words;
use crate::codegen::MirPassCx;
use crate::lir::{Order, Scope};
use crate::mir::{Block, Function, InstId, MemFlags, OpFlags, Opcode, Operand, PhysReg, Place, Walk};

/// LLVM's numbers for the orderings and scopes of an `ATOMIC_FENCE`.
const ACQUIRE: i64 = 4;
const RELEASE: i64 = 5;
const SEQUENTIAL: i64 = 7;
const SINGLE_THREAD: i64 = 0;
const SYSTEM: i64 = 1;
const AGENT: i64 = 2;
const WORKGROUP: i64 = 3;
const WAVEFRONT: i64 = 4;

pub(super) fn fence_operands(order: Order, scope: Scope) -> [Operand; 2] {
    let scope = [SINGLE_THREAD, WAVEFRONT, WORKGROUP, AGENT, SYSTEM][scope as usize];
    [[ACQUIRE, RELEASE, SEQUENTIAL][order as usize], scope].map(Operand::Imm)
}

/// The counters that guard registers.
const VM: usize = 0;
const LGKM: usize = 1;
/// The count that waits for nothing.
const ANY: u8 = 63;

/// The name, the position and the mask of each count in the operand of `s_waitcnt`.
pub(super) const FIELDS: [(&str, u32, i64); 3] = [("vmcnt", 10, 63), ("expcnt", 0, 7), ("lgkmcnt", 4, 63)];

bitflags! {
    /// The kinds of access that may not have finished.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Kinds: u8 {
        const VECTOR_LOAD = 1 << 0;
        const VECTOR_STORE = 1 << 1;
        const LDS = 1 << 2;
        const SCALAR_LOAD = 1 << 3;
        /// A scalar load of memory that a later store may change.
        const OVERTAKABLE = 1 << 4;
        const FLAT_IN_VM = 1 << 5;
        const FLAT_IN_LGKM = 1 << 6;
    }
}

/// For each counter, the kinds that it counts, and those that make it count out of order.
const COUNTED: [Kinds; 2] = [
    Kinds::VECTOR_LOAD.union(Kinds::FLAT_IN_VM),
    Kinds::LDS.union(Kinds::SCALAR_LOAD).union(Kinds::OVERTAKABLE).union(Kinds::FLAT_IN_LGKM),
];
const UNORDERED: [Kinds; 2] = [Kinds::FLAT_IN_VM, Kinds::SCALAR_LOAD.union(Kinds::FLAT_IN_LGKM)];

#[derive(Clone, Default, PartialEq)]
struct Outstanding {
    kinds: Kinds,
    /// For each counter, the registers that are still to be written, with how many accesses were counted since.
    results: [Vec<(PhysReg, u8)>; 2],
}

/// The counts to wait for.
#[derive(Clone, Copy, PartialEq)]
struct Wait {
    counts: [u8; 2],
    for_stores: bool,
}

impl Wait {
    const NONE: Wait = Wait { counts: [ANY; 2], for_stores: false };
}

pub(super) fn run(func: &mut Function, _cx: &mut MirPassCx<'_>) {
    let cfg = func.cfg();
    let mut at_start = vec![Outstanding::default(); func.blocks.len()];
    let is_called = !Inputs::of(func).contains(Inputs::KERNEL);
    at_start[func.entry().index()].kinds.set(Kinds::VECTOR_STORE, is_called);
    let mut is_stale = vec![true; func.blocks.len()];
    while func.layout.len() > 1 && func.layout.iter().any(|block| is_stale[block.index()]) {
        for position in 0..func.layout.len() {
            let block = func.layout[position];
            if std::mem::take(&mut is_stale[block.index()]) {
                let at_end = go_through(func, block, at_start[block.index()].clone(), false);
                for next in cfg.successors(block) {
                    is_stale[next.index()] |= at_start[next.index()].include(&at_end);
                }
            }
        }
    }
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        go_through(func, block, std::mem::take(&mut at_start[block.index()]), true);
    }
    if is_called {
        func.insert(func.start_of(func.entry()), make(S_WAITCNT, &[Operand::Imm(0)], func.origin));
    }
}

/// Gives what is outstanding at the end of the block.
fn go_through(func: &mut Function, block: Block, mut state: Outstanding, edits: bool) -> Outstanding {
    let mut walk = Walk::block(func, block);
    while let Some(id) = walk.next(func) {
        let before = state.needed_before(func, id);
        state.wait(before);
        state.start(func, id);
        // A volatile access is finished before anything else is done.
        let is_volatile = func.access(id).is_some_and(|facts| facts.flags.contains(MemFlags::VOLATILE));
        let after = if is_volatile && Unit::of(func[id].opcode) != Unit::Lds { state.for_all() } else { Wait::NONE };
        state.wait(after);
        if edits {
            emit_wait(func, id, Place::Before(id), before);
            emit_wait(func, id, Place::After(id), after);
            if func[id].opcode == ATOMIC_FENCE {
                replace_fence(func, id);
            }
        }
    }
    state
}

fn emit(func: &mut Function, cause: InstId, place: Place, opcode: Opcode, operands: &[Operand]) {
    func.insert(place, make(opcode, operands, func[cause].origin));
}

fn emit_wait(func: &mut Function, cause: InstId, place: Place, wait: Wait) {
    if wait.counts != [ANY; 2] {
        let counts = [wait.counts[VM], ANY, wait.counts[LGKM]].into_iter().zip(FIELDS);
        let operand = counts.map(|(count, (_, position, mask))| (i64::from(count) & mask) << position).sum();
        emit(func, cause, place, S_WAITCNT, &[Operand::Imm(operand)]);
    }
    if wait.for_stores {
        emit(func, cause, place, S_WAITCNT_VSCNT, &[Operand::read(reg::SGPR_NULL), Operand::Imm(0)]);
    }
}

/// The waves of a workgroup may run on two compute units, each with a first-level cache of its own.
fn replace_fence(func: &mut Function, fence: InstId) {
    let caches: &[Opcode] = match [0, 1].map(|index| func[fence].operands[index].imm().unwrap_or(0)) {
        [RELEASE, _] => &[],
        [_, WORKGROUP] => &[BUFFER_GL0_INV],
        [_, AGENT | SYSTEM] => &[BUFFER_GL1_INV, BUFFER_GL0_INV],
        _ => &[],
    };
    caches.iter().for_each(|&invalidate| emit(func, fence, Place::Before(fence), invalidate, &[]));
    func.remove(fence);
}

impl Outstanding {
    /// Says whether it learnt anything.
    fn include(&mut self, other: &Outstanding) -> bool {
        let before = self.clone();
        self.kinds |= other.kinds;
        for (own, others) in self.results.iter_mut().zip(&other.results) {
            own.extend(others);
            own.sort_by_key(|&(reg, since)| i64::from(reg.0) << 8 | i64::from(since));
            own.dedup_by_key(|(reg, _)| *reg);
        }
        *self != before
    }

    fn for_all(&self) -> Wait {
        let counts = COUNTED.map(|kinds| if self.kinds.intersects(kinds) { 0 } else { ANY });
        Wait { counts, for_stores: self.kinds.contains(Kinds::VECTOR_STORE) }
    }

    fn needed_before(&self, func: &Function, id: InstId) -> Wait {
        let (inst, mut wait) = (&func[id], Wait::NONE);
        let writes_global = func.effects(id).contains(OpFlags::MAY_STORE)
            && matches!(Unit::of(inst.opcode), Unit::Global | Unit::Flat | Unit::Buffer);
        match inst.opcode {
            ATOMIC_FENCE if !matches!(inst.operands[1].imm(), Some(SINGLE_THREAD | WAVEFRONT)) => {
                return self.for_all();
            }
            isa::op::S_SETPC_B64_return => return Wait { for_stores: false, ..self.for_all() },
            S_BARRIER if self.kinds.intersects(Kinds::LDS | Kinds::FLAT_IN_LGKM) => wait.counts[LGKM] = 0,
            _ if writes_global && self.kinds.contains(Kinds::OVERTAKABLE) => wait.counts[LGKM] = 0,
            _ => {}
        }
        for counter in [VM, LGKM].into_iter().filter(|&counter| !self.results[counter].is_empty()) {
            for word in inst.regs().filter_map(|operand| operand.reg.phys()).flat_map(words) {
                if let Some(&(_, since)) = self.results[counter].iter().find(|(reg, _)| *reg == word) {
                    let count = if self.kinds.intersects(UNORDERED[counter]) { 0 } else { since };
                    wait.counts[counter] = wait.counts[counter].min(count);
                }
            }
        }
        wait
    }

    fn wait(&mut self, wait: Wait) {
        for (counter, count) in wait.counts.into_iter().enumerate().filter(|&(_, count)| count != ANY) {
            self.results[counter].retain(|&(_, since)| since < count);
            if count == 0 {
                self.kinds -= COUNTED[counter];
            }
        }
        if wait.for_stores {
            self.kinds -= Kinds::VECTOR_STORE;
        }
    }

    fn start(&mut self, func: &Function, id: InstId) {
        let inst = &func[id];
        let result = || inst.defs().next().and_then(|def| def.reg.phys());
        let vector = || if result().is_some() { Kinds::VECTOR_LOAD } else { Kinds::VECTOR_STORE };
        let kinds = match Unit::of(inst.opcode) {
            Unit::ScalarMemory if func.access(id).is_some_and(|facts| facts.flags.contains(MemFlags::INVARIANT)) => {
                Kinds::SCALAR_LOAD
            }
            Unit::ScalarMemory => Kinds::SCALAR_LOAD | Kinds::OVERTAKABLE,
            Unit::Lds => Kinds::LDS,
            Unit::Flat if result().is_some() => Kinds::FLAT_IN_VM | Kinds::FLAT_IN_LGKM,
            Unit::Flat => Kinds::VECTOR_STORE | Kinds::FLAT_IN_LGKM,
            Unit::Global | Unit::Scratch | Unit::Buffer => vector(),
            Unit::Scalar | Unit::Vector | Unit::None => return,
        };
        self.kinds |= kinds;
        for counter in [VM, LGKM].into_iter().filter(|&counter| kinds.intersects(COUNTED[counter])) {
            self.results[counter].iter_mut().for_each(|(_, since)| *since = (*since + 1).min(ANY - 1));
            self.results[counter].extend(result().into_iter().flat_map(words).map(|word| (word, 0)));
        }
    }
}
