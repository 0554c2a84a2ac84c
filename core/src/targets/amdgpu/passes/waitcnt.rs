//! `si-insert-waitcnts`: memory instructions finish later, and only `s_waitcnt` waits for them. This pass waits as
//! late and for as few as it can, and turns fences into waits and cache invalidations. Needs physical registers.
//!
//! `vmcnt` counts vector loads, `vscnt` vector stores, and `lgkmcnt` LDS and scalar accesses. CDNA counts stores in
//! `vmcnt`. Accesses of one kind finish in order, but for scalar loads; a flat access counts twice.

use bitflags::bitflags;
use cranelift_entity::{EntityRef, EntitySet};

use crate::codegen::MirPassCx;
use crate::lir::{Order, Scope};
use crate::mir::{Block, Function, Inst, InstId, MemFlags, OpFlags, Opcode, Operand, PhysReg, Place, Walk};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{Unit, op, reg};
use crate::targets::amdgpu::registers::dwords;
use crate::targets::amdgpu::subtarget::{AmdgpuSubtarget, CacheControl};

/// LLVM's numbers for the orderings of an `ATOMIC_FENCE`.
const ACQUIRE: i64 = 4;
const RELEASE: i64 = 5;
const SEQUENTIAL: i64 = 7;
/// Its scopes, in the order of their numbers.
const SCOPES: [Scope; 5] = [Scope::Thread, Scope::System, Scope::Agent, Scope::Workgroup, Scope::Wavefront];

pub(crate) fn fence_operands(order: Order, scope: Scope) -> [Operand; 2] {
    let scope = SCOPES.iter().position(|&listed| listed == scope).expect("every scope is listed");
    [[ACQUIRE, RELEASE, SEQUENTIAL][order as usize], scope as i64].map(Operand::Imm)
}

fn fence_scope(fence: &Inst) -> Scope {
    SCOPES[fence.operands[1].imm().unwrap_or(0) as usize]
}

/// The counters that guard registers.
const VM: usize = 0;
const LGKM: usize = 1;
/// The count that waits for nothing.
const NO_WAIT: u8 = 63;

bitflags! {
    /// The kinds of access that may not have finished.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Events: u8 {
        /// Where stores have no counter of their own, they count as this too.
        const VECTOR_LOAD = 1 << 0;
        const VECTOR_STORE = 1 << 1;
        const LDS = 1 << 2;
        const SCALAR_LOAD = 1 << 3;
        /// A scalar load of memory that a later store may change.
        const MUTABLE_SCALAR_LOAD = 1 << 4;
        const FLAT_IN_VM = 1 << 5;
        const FLAT_IN_LGKM = 1 << 6;
    }
}

/// For each counter, the events that it counts, and those that make it count out of order.
const COUNTED: [Events; 2] = [
    Events::VECTOR_LOAD.union(Events::FLAT_IN_VM),
    Events::LDS.union(Events::SCALAR_LOAD).union(Events::MUTABLE_SCALAR_LOAD).union(Events::FLAT_IN_LGKM),
];
const OUT_OF_ORDER: [Events; 2] = [Events::FLAT_IN_VM, Events::SCALAR_LOAD.union(Events::FLAT_IN_LGKM)];

/// The accesses that may still be running at some point of the code.
#[derive(Clone, Default, PartialEq)]
struct Scoreboard {
    events: Events,
    /// For each counter, the registers that are still to be written, with how many accesses were counted since.
    results: [Vec<(PhysReg, u8)>; 2],
}

/// The counts to wait for.
#[derive(Clone, Copy, PartialEq)]
struct Waitcnt {
    counts: [u8; 2],
    for_stores: bool,
}

impl Waitcnt {
    const NONE: Waitcnt = Waitcnt { counts: [NO_WAIT; 2], for_stores: false };
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = AmdgpuSubtarget::of(cx);
    let (cfg, enters_lds_loop) = (func.cfg(), entries_of_lds_loops(func));
    let mut at_start = vec![Scoreboard::default(); func.blocks.len()];
    // A function waits at once for all of its caller's accesses that `s_waitcnt` covers.
    let is_called = !subtarget.is_kernel;
    at_start[func.entry().index()].events.set(Events::VECTOR_STORE, is_called && subtarget.has_store_counter());
    let mut is_dirty = vec![true; func.blocks.len()];
    while func.layout.len() > 1 && func.layout.iter().any(|block| is_dirty[block.index()]) {
        for position in 0..func.layout.len() {
            let block = func.layout[position];
            if std::mem::take(&mut is_dirty[block.index()]) {
                let mut at_end = visit_block(func, subtarget, block, at_start[block.index()].clone(), false);
                if enters_lds_loop.contains(block) {
                    at_end.wait(at_end.for_scalar_loads());
                }
                for next in cfg.successors(block) {
                    is_dirty[next.index()] |= at_start[next.index()].merge(&at_end);
                }
            }
        }
    }
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let at_end = visit_block(func, subtarget, block, std::mem::take(&mut at_start[block.index()]), true);
        if enters_lds_loop.contains(block)
            && let Some(last) = func.last(block)
        {
            emit_wait(func, subtarget, last, func.exit_of(block), at_end.for_scalar_loads());
        }
    }
    if is_called {
        func.insert(func.start_of(func.entry()), make(S_WAITCNT, &[Operand::Imm(0)], func.origin));
    }
}

/// The blocks before innermost loops that use LDS. They wait for scalar loads, which finish in any order. If those could
/// still be running, every trip would wait for all of its LDS accesses where it needs only the first.
fn entries_of_lds_loops(func: &Function) -> EntitySet<Block> {
    let mut entries = EntitySet::new();
    if func.layout.len() == 1 {
        return entries;
    }
    let analyses = func.analyses();
    let (cfg, loops) = (&analyses.cfg, &analyses.loops);
    for this in loops.inner_first().filter(|&this| loops.height(this) == 0) {
        let mut insts = loops.blocks(this).iter().flat_map(|&block| func.insts(block));
        if insts.any(|id| Unit::of(func[id].opcode) == Unit::Lds) {
            let before = cfg.predecessors(loops.header(this)).iter().copied();
            entries.extend(before.filter(|&block| !loops.contains(this, block) && func.first(block).is_some()));
        }
    }
    entries
}

/// Returns the state at the end of the block. The waits are inserted only if `inserts` is set.
fn visit_block(
    func: &mut Function,
    subtarget: &AmdgpuSubtarget,
    block: Block,
    mut state: Scoreboard,
    inserts: bool,
) -> Scoreboard {
    let mut walk = Walk::block(func, block);
    while let Some(id) = walk.next(func) {
        let is_fence = func[id].opcode == ATOMIC_FENCE;
        if is_fence
            && func[id].operands[0] != Operand::Imm(ACQUIRE)
            && let Some(write_back) = subtarget.release_write_back(fence_scope(&func[id]))
        {
            // `vmcnt` counts it as it does an access.
            state.events |= Events::VECTOR_LOAD;
            if inserts {
                emit_cache_control(func, id, write_back);
            }
        }
        let before = state.needed_before(func, id);
        state.wait(before);
        state.record(func, id, subtarget);
        let after = if must_complete(func, id, subtarget) { state.for_all() } else { Waitcnt::NONE };
        state.wait(after);
        if inserts {
            emit_wait(func, subtarget, id, Place::Before(id), before);
            emit_wait(func, subtarget, id, Place::After(id), after);
            if is_fence {
                expand_fence(func, id, subtarget);
            }
        }
    }
    state
}

/// Whether an access has to complete before anything else is done.
fn must_complete(func: &Function, id: InstId, subtarget: &AmdgpuSubtarget) -> bool {
    let Some(mem) = func.access(id) else {
        return subtarget.has_precise_memory && func.effects(id).intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE);
    };
    subtarget.has_precise_memory || (mem.flags.contains(MemFlags::VOLATILE) && Unit::of(func[id].opcode) != Unit::Lds)
}

fn emit(func: &mut Function, cause: InstId, place: Place, opcode: Opcode, operands: &[Operand]) {
    func.insert(place, make(opcode, operands, func[cause].origin));
}

fn emit_wait(func: &mut Function, subtarget: &AmdgpuSubtarget, cause: InstId, place: Place, wait: Waitcnt) {
    if wait.counts != [NO_WAIT; 2] {
        let mut operand = 0;
        for (count, field) in [wait.counts[VM], NO_WAIT, wait.counts[LGKM]].into_iter().zip(subtarget.waitcnt_fields())
        {
            // A count that the field cannot hold becomes the largest that still waits.
            operand |= field.encode(if count == NO_WAIT { field.max() } else { count.min(field.max() - 1) });
        }
        emit(func, cause, place, S_WAITCNT, &[Operand::Imm(operand)]);
    }
    if wait.for_stores {
        emit(func, cause, place, S_WAITCNT_VSCNT, &[Operand::read(reg::SGPR_NULL), Operand::Imm(0)]);
    }
}

fn emit_cache_control(func: &mut Function, fence: InstId, (opcode, policy): CacheControl) {
    emit(func, fence, Place::Before(fence), opcode, policy.map(Operand::Imm).as_slice());
}

fn expand_fence(func: &mut Function, fence: InstId, subtarget: &AmdgpuSubtarget) {
    if func[fence].operands[0] != Operand::Imm(RELEASE) {
        for &invalidation in subtarget.acquire_invalidations(fence_scope(&func[fence])) {
            emit_cache_control(func, fence, invalidation);
        }
    }
    func.remove(fence);
}

impl Scoreboard {
    /// Returns whether that changed anything.
    fn merge(&mut self, other: &Scoreboard) -> bool {
        let before = self.clone();
        self.events |= other.events;
        for (own, others) in self.results.iter_mut().zip(&other.results) {
            own.extend(others);
            own.sort_unstable();
            own.dedup_by_key(|(reg, _)| *reg);
        }
        *self != before
    }

    fn for_all(&self) -> Waitcnt {
        let counts = COUNTED.map(|events| if self.events.intersects(events) { 0 } else { NO_WAIT });
        Waitcnt { counts, for_stores: self.events.contains(Events::VECTOR_STORE) }
    }

    fn for_scalar_loads(&self) -> Waitcnt {
        let count = if self.events.contains(Events::SCALAR_LOAD) { 0 } else { NO_WAIT };
        Waitcnt { counts: [NO_WAIT, count], for_stores: false }
    }

    fn needed_before(&self, func: &Function, id: InstId) -> Waitcnt {
        let (inst, mut wait) = (&func[id], Waitcnt::NONE);
        let writes_global = func.effects(id).contains(OpFlags::MAY_STORE)
            && matches!(Unit::of(inst.opcode), Unit::Global | Unit::Flat | Unit::Buffer);
        match inst.opcode {
            ATOMIC_FENCE if fence_scope(inst) > Scope::Wavefront => {
                return self.for_all();
            }
            op::S_SETPC_B64_return => return Waitcnt { for_stores: false, ..self.for_all() },
            S_BARRIER if self.events.intersects(Events::LDS | Events::FLAT_IN_LGKM) => wait.counts[LGKM] = 0,
            _ if writes_global && self.events.contains(Events::MUTABLE_SCALAR_LOAD) => wait.counts[LGKM] = 0,
            _ => {}
        }
        for counter in [VM, LGKM].into_iter().filter(|&counter| !self.results[counter].is_empty()) {
            for dword in inst.regs().filter_map(|operand| operand.reg.phys()).flat_map(dwords) {
                if let Some(&(_, since)) = self.results[counter].iter().find(|(reg, _)| *reg == dword) {
                    let count = if self.events.intersects(OUT_OF_ORDER[counter]) { 0 } else { since };
                    wait.counts[counter] = wait.counts[counter].min(count);
                }
            }
        }
        wait
    }

    fn wait(&mut self, wait: Waitcnt) {
        for (counter, count) in wait.counts.into_iter().enumerate().filter(|&(_, count)| count != NO_WAIT) {
            self.results[counter].retain(|&(_, since)| since < count);
            if count == 0 {
                self.events -= COUNTED[counter];
            }
        }
        if wait.for_stores {
            self.events -= Events::VECTOR_STORE;
        }
    }

    fn record(&mut self, func: &Function, id: InstId, subtarget: &AmdgpuSubtarget) {
        let inst = &func[id];
        let result = || inst.defs().next().and_then(|def| def.reg.phys());
        let counts_in_vm = || result().is_some() || !subtarget.has_store_counter();
        let vector = || if counts_in_vm() { Events::VECTOR_LOAD } else { Events::VECTOR_STORE };
        let events = match Unit::of(inst.opcode) {
            Unit::ScalarMemory if func.access(id).is_some_and(|mem| mem.flags.contains(MemFlags::INVARIANT)) => {
                Events::SCALAR_LOAD
            }
            Unit::ScalarMemory => Events::SCALAR_LOAD | Events::MUTABLE_SCALAR_LOAD,
            Unit::Lds => Events::LDS,
            Unit::Flat if counts_in_vm() => Events::FLAT_IN_VM | Events::FLAT_IN_LGKM,
            Unit::Flat => Events::VECTOR_STORE | Events::FLAT_IN_LGKM,
            Unit::Global | Unit::Scratch | Unit::Buffer => vector(),
            Unit::Scalar | Unit::Vector | Unit::None => return,
        };
        self.events |= events;
        for counter in [VM, LGKM].into_iter().filter(|&counter| events.intersects(COUNTED[counter])) {
            for (_, since) in &mut self.results[counter] {
                *since = (*since + 1).min(NO_WAIT - 1);
            }
            self.results[counter].extend(result().into_iter().flat_map(dwords).map(|dword| (dword, 0)));
        }
    }
}
