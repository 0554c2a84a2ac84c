//! Removes an instruction whose result is still in its register on every path: a reload, a constant or a compare.
//! Needs physical registers, and stack objects that are still operands.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::{Subtarget, live_regs};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Block, FrameIndex, Function, Inst, InstId, MemObject, ObjectKind, OpFlags, Operand, PhysReg, Walk};

/// The oldest facts are forgotten beyond this number.
const MAX_FACTS: usize = 12;

/// A value that is known to be in a register.
#[derive(Clone, Copy)]
enum Available {
    /// The results of this instruction, so that running it again would change nothing.
    Result(InstId),
    /// What the spill slot holds, in this register.
    Spilled(PhysReg, FrameIndex),
}

#[derive(Clone, Copy)]
struct Fact {
    available: Available,
    /// The registers that it depends on, as in [`units`].
    units: u64,
    survives_calls: bool,
    /// Where it became true.
    block: Block,
}

type Facts = Vec<Fact>;

/// A bit for each unit. Units share bits, which can only make a fact seem to end too early.
fn units(func: &Function, reg: PhysReg) -> u64 {
    func.isa.units(reg).iter().fold(0, |all, unit| all | 1 << (unit.0 % 64))
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let cfg = func.cfg();
    let mut at_end: Vec<Facts> = vec![Facts::new(); func.blocks.len()];
    // What a block relies on, but became available before it.
    let mut inherited: Vec<(Block, Available)> = Vec::new();
    for &block in cfg.reverse_postorder() {
        // A predecessor along a back edge has not been passed yet, and so knows nothing.
        let mut facts = match cfg.predecessors(block) {
            [first, ..] if func[block].address.is_none() => at_end[first.index()].clone(),
            _ => Facts::new(),
        };
        for other in cfg.predecessors(block).iter().skip(1) {
            facts.retain(|fact| {
                at_end[other.index()].iter().any(|known| are_equal(func, known.available, fact.available))
            });
        }
        let mut walk = Walk::block(func, block);
        while let Some(id) = walk.next(func) {
            let available = made_available_by(func, cx.subtarget, id);
            if let Some(fact) =
                available.and_then(|available| facts.iter().find(|fact| are_equal(func, fact.available, available)))
            {
                let message = match fact.available {
                    Available::Result(_) => "removed a constant or a compare: its result is still in place",
                    Available::Spilled(..) => {
                        "removed a spill or a reload: the register and the slot hold the same value"
                    }
                };
                cx.log.remark(|| Remark::done(func[id].origin, message).routine());
                func.remove(id);
                if fact.block != block {
                    inherited.push((block, fact.available));
                }
                continue;
            }
            if let Some(Available::Spilled(reg, slot)) = available {
                let holds_slot = |fact: &Fact| matches!(fact.available, Available::Spilled(_, own) if own == slot);
                if func.effects(id).contains(OpFlags::MAY_STORE) {
                    facts.retain(|fact| !holds_slot(fact));
                } else if let Some(&Fact { available: held @ Available::Spilled(holder, _), block: from, .. }) =
                    facts.iter().find(|fact| holds_slot(fact))
                {
                    func[id] = Inst::copy(Operand::def(reg), Operand::read(holder), func[id].origin);
                    if from != block {
                        inherited.push((block, held));
                    }
                }
            }
            step(func, cx.subtarget, block, id, available, &mut facts);
        }
        at_end[block.index()] = facts;
    }
    while let Some((block, available)) = inherited.pop() {
        if keep_alive(func, cx.subtarget, block, available) {
            let makes_true = |before: Block| {
                at_end[before.index()]
                    .iter()
                    .any(|fact| fact.block == before && are_equal(func, fact.available, available))
            };
            let passing = cfg.predecessors(block).iter().filter(|&&before| !makes_true(before));
            inherited.extend(passing.map(|&before| (before, available)));
        }
    }
}

/// Makes the registers that hold an available value live into the block. Returns whether one was not yet.
fn keep_alive(func: &mut Function, subtarget: &dyn Subtarget, block: Block, available: Available) -> bool {
    let regs: SmallVec<[PhysReg; 2]> = match available {
        Available::Result(id) => func[id].defs().filter_map(|def| def.reg.phys()).collect(),
        Available::Spilled(reg, _) => smallvec![reg],
    };
    let mut has_grown = false;
    for reg in regs {
        has_grown |= live_regs::add_live_in(func, subtarget, block, reg);
    }
    has_grown
}

/// What is available once the instruction has run.
fn made_available_by(func: &Function, subtarget: &dyn Subtarget, id: InstId) -> Option<Available> {
    let inst = &func[id];
    if let Some(MemObject::Private(slot)) = func.access(id).map(|access| access.object)
        && func.frame.objects[slot].kind == ObjectKind::SpillSlot
    {
        return inst.regs().find_map(|operand| operand.reg.phys()).map(|reg| Available::Spilled(reg, slot));
    }
    let reads_own_result = || inst.reads().any(|read| inst.defs().any(|def| def.reg == read.reg));
    let is_compare = func.effects(id).contains(OpFlags::COMPARE) && !reads_own_result();
    if is_compare || subtarget.is_rematerializable(func, id) { Some(Available::Result(id)) } else { None }
}

fn are_equal(func: &Function, first: Available, second: Available) -> bool {
    match (first, second) {
        (Available::Result(a), Available::Result(b)) => {
            func[a].opcode == func[b].opcode && func[a].operands == func[b].operands
        }
        (Available::Spilled(a, first), Available::Spilled(b, second)) => (a, first) == (b, second),
        _ => false,
    }
}

fn step(
    func: &Function,
    subtarget: &dyn Subtarget,
    block: Block,
    id: InstId,
    available: Option<Available>,
    facts: &mut Facts,
) {
    if !facts.is_empty() {
        let effects = func.effects(id);
        let written = func[id].defs().filter_map(|def| def.reg.phys()).fold(0, |all, reg| all | units(func, reg));
        let clobbers = effects.intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS) && !effects.contains(OpFlags::BRANCH);
        facts.retain(|fact| fact.units & written == 0 && (fact.survives_calls || !clobbers));
    }
    if let Some(available) = available {
        let regs = || {
            let all = func[id].regs().filter_map(|operand| operand.reg.phys());
            all.filter(move |&reg| !matches!(available, Available::Spilled(own, _) if own != reg))
        };
        if facts.len() == MAX_FACTS {
            facts.remove(0);
        }
        let units = regs().fold(0, |all, reg| all | units(func, reg));
        facts.push(Fact { available, units, block, survives_calls: regs().all(|reg| subtarget.is_callee_saved(reg)) });
    }
}
