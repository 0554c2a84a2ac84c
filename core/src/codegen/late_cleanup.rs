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

#[derive(Clone, Copy)]
enum Claim {
    /// Running this instruction again would change nothing.
    Done(InstId),
    /// The register and the spill slot hold the same.
    Mirrors(PhysReg, FrameIndex),
}

#[derive(Clone, Copy)]
struct Fact {
    claim: Claim,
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
    // The claims that a block relies on, but that became true before it.
    let mut inherited: Vec<(Block, Claim)> = Vec::new();
    for &block in cfg.reverse_postorder() {
        // A predecessor along a back edge has not been passed yet, and so knows nothing.
        let (first, others) = cfg.predecessors(block).split_first().unzip();
        let mut facts =
            first.filter(|_| func[block].address.is_none()).map_or(Facts::new(), |first| at_end[first.index()].clone());
        for other in others.unwrap_or_default() {
            facts.retain(|fact| at_end[other.index()].iter().any(|known| are_equal(func, known.claim, fact.claim)));
        }
        let mut walk = Walk::block(func, block);
        while let Some(id) = walk.next(func) {
            let claim = claim_of(func, cx.subtarget, id);
            if let Some(fact) = claim.and_then(|claim| facts.iter().find(|fact| are_equal(func, fact.claim, claim))) {
                let what = if matches!(fact.claim, Claim::Done(_)) { "its result is" } else { "the spilled value is" };
                cx.log.remark(|| {
                    Remark::done(func[id].origin, format!("this instruction is removed: {what} still in place"))
                });
                func.remove(id);
                inherited.extend((fact.block != block).then_some((block, fact.claim)));
                continue;
            }
            if let Some(Claim::Mirrors(reg, slot)) = claim {
                let holds_slot = |fact: &Fact| matches!(fact.claim, Claim::Mirrors(_, own) if own == slot);
                if func.effects(id).contains(OpFlags::MAY_STORE) {
                    facts.retain(|fact| !holds_slot(fact));
                } else if let Some(&Fact { claim: held @ Claim::Mirrors(holder, _), block: from, .. }) =
                    facts.iter().find(|fact| holds_slot(fact))
                {
                    func[id] = Inst::copy(Operand::def(reg), Operand::read(holder), func[id].origin);
                    inherited.extend((from != block).then_some((block, held)));
                }
            }
            step(func, cx.subtarget, block, id, claim, &mut facts);
        }
        at_end[block.index()] = facts;
    }
    while let Some((block, claim)) = inherited.pop() {
        if keep_alive(func, cx.subtarget, block, claim) {
            let makes_true = |before: Block| {
                at_end[before.index()].iter().any(|fact| fact.block == before && are_equal(func, fact.claim, claim))
            };
            let passing = cfg.predecessors(block).iter().filter(|&&before| !makes_true(before));
            inherited.extend(passing.map(|&before| (before, claim)));
        }
    }
}

/// Makes the registers that hold a claim's value live into the block. Returns whether one was not yet.
fn keep_alive(func: &mut Function, subtarget: &dyn Subtarget, block: Block, claim: Claim) -> bool {
    let holders: SmallVec<[PhysReg; 2]> = match claim {
        Claim::Done(id) => func[id].defs().filter_map(|def| def.reg.phys()).collect(),
        Claim::Mirrors(reg, _) => smallvec![reg],
    };
    holders.into_iter().filter(|&reg| live_regs::add_live_in(func, subtarget, block, reg)).count() > 0
}

/// What holds once the instruction has run.
fn claim_of(func: &Function, subtarget: &dyn Subtarget, id: InstId) -> Option<Claim> {
    let inst = &func[id];
    if let Some(MemObject::Private(slot)) = func.access(id).map(|access| access.object)
        && func.frame.objects[slot].kind == ObjectKind::SpillSlot
    {
        return inst.regs().find_map(|operand| operand.reg.phys()).map(|reg| Claim::Mirrors(reg, slot));
    }
    let reads_own_result = || inst.reads().any(|read| inst.defs().any(|def| def.reg == read.reg));
    let is_compare = func.effects(id).contains(OpFlags::COMPARE) && !reads_own_result();
    (is_compare || subtarget.is_rematerializable(func, id)).then_some(Claim::Done(id))
}

fn are_equal(func: &Function, first: Claim, second: Claim) -> bool {
    match (first, second) {
        (Claim::Done(a), Claim::Done(b)) => func[a].opcode == func[b].opcode && func[a].operands == func[b].operands,
        (Claim::Mirrors(a, first), Claim::Mirrors(b, second)) => (a, first) == (b, second),
        _ => false,
    }
}

fn step(func: &Function, subtarget: &dyn Subtarget, block: Block, id: InstId, claim: Option<Claim>, facts: &mut Facts) {
    if !facts.is_empty() {
        let effects = func.effects(id);
        let written = func[id].defs().filter_map(|def| def.reg.phys()).fold(0, |all, reg| all | units(func, reg));
        let clobbers = effects.intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS) && !effects.contains(OpFlags::BRANCH);
        facts.retain(|fact| fact.units & written == 0 && (fact.survives_calls || !clobbers));
    }
    if let Some(claim) = claim {
        let regs = || {
            let all = func[id].regs().filter_map(|operand| operand.reg.phys());
            all.filter(move |&reg| !matches!(claim, Claim::Mirrors(own, _) if own != reg))
        };
        if facts.len() == MAX_FACTS {
            facts.remove(0);
        }
        let units = regs().fold(0, |all, reg| all | units(func, reg));
        facts.push(Fact { claim, units, block, survives_calls: regs().all(|reg| subtarget.is_callee_saved(reg)) });
    }
}
