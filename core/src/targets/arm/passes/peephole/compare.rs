//! Removes a compare by letting another instruction set the flags: `sub r2, r0, r1; cmp r0, r1` is `subs r2, r0, r1`.

use smallvec::SmallVec;

use super::Peephole;
use crate::diagnostics::Remark;
use crate::mir::{Block, Function, Inst, InstFlags, InstId, OpFlags, Operand, Place, Reg};
use crate::targets::arm::instr::{self, Alu, Cc, Operand2};
use crate::targets::arm::isa::{op, reg, s_bit_index};

/// How far before and after a compare the other instruction is looked for.
const MAX_DISTANCE_BEFORE: usize = 32;
const MAX_DISTANCE_AFTER: usize = 12;

/// How the flags that an instruction would set relate to those of the compare.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Same,
    /// It subtracts the other way round.
    Swapped,
    /// It computes what is compared with zero, so N and Z agree. The compare would have set C and cleared V.
    Result,
    /// It adds, and the sum is compared with a term: the sum is below exactly if it carried.
    Carry,
}

impl Relation {
    /// The condition that tests on the other instruction's flags what `cc` tests on the compare's.
    fn translate(self, cc: Cc) -> Option<Cc> {
        match (self, cc) {
            (Relation::Same, _) | (Relation::Result, Cc::Eq | Cc::Ne | Cc::Mi | Cc::Pl) => Some(cc),
            (Relation::Swapped, _) => cc.swapped(),
            (Relation::Result, Cc::Lt) => Some(Cc::Mi),
            (Relation::Result, Cc::Ge) => Some(Cc::Pl),
            (Relation::Result, Cc::Hi) => Some(Cc::Ne),
            (Relation::Result, Cc::Ls) => Some(Cc::Eq),
            (Relation::Carry, Cc::Lo | Cc::Hs) => Some(cc.inverse()),
            _ => None,
        }
    }
}

/// A data-processing instruction, with its registers traced through copies.
#[derive(Clone, Copy)]
struct Operation {
    alu: Alu,
    first: Operand,
    second: Operand2,
}

enum Blocker {
    /// This reader's condition has no counterpart.
    Condition(InstId, Cc),
    /// The flags are needed exactly: by this instruction, or else by a later block.
    Exact(Option<InstId>),
    /// This instruction between the two reads or writes the flags.
    Between(InstId),
}

type Conditions = SmallVec<[(InstId, Cc); 4]>;

struct Plan {
    setter: InstId,
    /// The setter takes the compare's place.
    moves: bool,
    conditions: Conditions,
}

impl Peephole<'_> {
    pub fn remove_compare(&mut self, id: InstId) {
        if instr::is_conditional(&self.func[id]) {
            return;
        }
        let Some(compare) = self.decode(&self.func[id]) else { return };
        match self.plan(id, compare) {
            Some(Ok(plan)) => self.apply(id, plan),
            Some(Err((setter, blocker))) => self.log.remark(|| missed(self.func, id, setter, &blocker)),
            None => {}
        }
    }

    /// The register that `operand` is a copy of.
    pub(super) fn traced(&self, operand: Operand) -> Option<Operand> {
        let source = |&operand: &Operand| {
            let copy = self.def(operand).map(|def| &self.func[def]).filter(|def| def.is_copy())?;
            Some(copy.operands[1]).filter(|source| source.whole_virt().is_some())
        };
        std::iter::successors(operand.virt().map(|_| operand), source).take(4).last().map(|first| first.as_read())
    }

    fn decode(&self, inst: &Inst) -> Option<Operation> {
        let (alu, operand2) = Alu::decode(inst)?;
        let second = match operand2 {
            Operand2::Imm(_) => operand2,
            Operand2::Reg(reg) => Operand2::Reg(self.traced(reg)?),
            Operand2::ByImm(reg, shift, count) => Operand2::ByImm(self.traced(reg)?, shift, count),
            Operand2::ByReg(reg, shift, count) => Operand2::ByReg(self.traced(reg)?, shift, self.traced(count)?),
        };
        Some(Operation { alu, first: self.traced(inst.operands[alu.operand2_index() - 1])?, second })
    }

    fn relation(&self, compare: Operation, inst: &Inst) -> Option<Relation> {
        let alu = Alu::of(inst.opcode);
        let can_set_flags = || alu.is_some_and(Alu::is_compare) || s_bit_index(inst.opcode).is_some();
        if (alu.is_none() && !matches!(inst.opcode, op::MUL | op::MLA)) || !can_set_flags() {
            return None;
        }
        let result = inst.result().map(Operand::read);
        // Frame layout may turn an address into several instructions.
        let is_plain = || {
            !instr::is_conditional(inst) && !instr::is_opaque(inst) && !matches!(inst.operands[1], Operand::Frame(_))
        };
        let other = || self.decode(inst).filter(|other| (other.alu.is_compare() || result.is_some()) && is_plain());
        let is_same = |other: Operation| (other.first, other.second) == (compare.first, compare.second);
        let is_swapped = |other: Operation| {
            (Operand2::Reg(other.first), other.second) == (compare.second, Operand2::Reg(compare.first))
        };
        match (compare.alu, alu) {
            (Alu::Cmp, _) if result == Some(compare.first) && compare.second == Operand2::Imm(0) => {
                is_plain().then_some(Relation::Result)
            }
            (Alu::Cmp, Some(Alu::Sub | Alu::Cmp)) => match other()? {
                other if is_same(other) => Some(Relation::Same),
                other => is_swapped(other).then_some(Relation::Swapped),
            },
            (Alu::Cmp, Some(Alu::Rsb)) => is_same(other()?).then_some(Relation::Swapped),
            (Alu::Cmp, Some(Alu::Add)) if result == Some(compare.first) => {
                let sum = other()?;
                [Operand2::Reg(sum.first), sum.second].contains(&compare.second).then_some(Relation::Carry)
            }
            (Alu::Cmn, Some(Alu::Add | Alu::Cmn))
            | (Alu::Tst, Some(Alu::And | Alu::Tst))
            | (Alu::Teq, Some(Alu::Eor | Alu::Teq)) => {
                other().filter(|&other| is_same(other) || is_swapped(other)).map(|_| Relation::Same)
            }
            _ => None,
        }
    }

    /// None if no instruction nearby computes anything like the compare.
    fn plan(&self, id: InstId, compare: Operation) -> Option<Result<Plan, (InstId, Blocker)>> {
        let func = &*self.func;
        let mut blocked = None;
        let attempt = |setter, relation, moves| {
            translate_readers(func, id, relation)
                .map(|conditions| Plan { setter, moves, conditions })
                .map_err(|why| (setter, why))
        };
        let is_code = |&other: &InstId| !func[other].is_debug();
        let earlier = std::iter::successors(func.previous(id), |&id| func.previous(id)).filter(is_code);
        for other in earlier.take(MAX_DISTANCE_BEFORE) {
            let Some(relation) = self.relation(compare, &func[other]) else { continue };
            let outcome = match flag_user_between(func, other, id) {
                None => attempt(other, relation, false),
                Some(_) if can_sink(func, other, id) => attempt(other, relation, true),
                Some(between) => Err((other, Blocker::Between(between))),
            };
            if outcome.is_ok() {
                return Some(outcome);
            }
            blocked = blocked.or(Some(outcome));
        }
        // A later instruction on the compare's own operands can always come up to it.
        let later = std::iter::successors(func.next(id), |&id| func.next(id)).filter(is_code).take(MAX_DISTANCE_AFTER);
        let can_rise = |&(other, _): &(InstId, Relation)| {
            let is_own = |reg: Reg| reg == Reg::NONE || func[id].reads().any(|own| own.reg == reg);
            func[other].result().is_some() && func[other].regs().skip(1).all(|operand| is_own(operand.reg))
        };
        let found = later.filter_map(|other| Some((other, self.relation(compare, &func[other])?))).find(can_rise);
        found.map(|(other, relation)| attempt(other, relation, true)).or(blocked)
    }

    fn apply(&mut self, id: InstId, Plan { setter, moves, conditions }: Plan) {
        let func = &mut *self.func;
        self.log.remark(|| {
            let changed = conditions.iter().find(|&&(reader, cc)| instr::condition(&func[reader]) != cc);
            let change = changed.map_or(String::new(), |&(reader, cc)| {
                format!(", and `{}` becomes `{}`", instr::condition(&func[reader]).suffix(), cc.suffix())
            });
            let message = format!("the compare is removed: `{}` sets the flags{change}", instr::name(&func[setter]));
            let setter = func[setter].origin;
            Remark::done(func[id].origin, message).following(setter).label(setter, "this sets the flags")
        });
        if moves {
            func.move_to(setter, Place::Before(id));
        }
        instr::set_s_bit(&mut func[setter]);
        let mut between = Some(setter);
        while let Some(other) = between.filter(|&other| other != id) {
            func[other].clear_liveness_flags(instr::is_flags);
            between = func.next(other);
        }
        for (reader, cc) in conditions {
            instr::set_condition(&mut func[reader], cc);
        }
        self.remove(id);
    }
}

/// The last instruction between the two that writes the flags, or else that would notice if `setter` began to.
fn flag_user_between(func: &Function, setter: InstId, compare: InstId) -> Option<InstId> {
    let earlier = std::iter::successors(func.previous(compare), |&id| func.previous(id));
    let mut between = earlier.take_while(|&id| id != setter).filter(|&id| !func[id].is_debug());
    let writer = between.clone().find(|&id| instr::writes_flags(&func[id]));
    let sets_flags = func[setter].result().is_none() || instr::has_s_bit(&func[setter]);
    if writer.is_some() || sets_flags { writer } else { between.find(|&id| instr::reads_flags(&func[id])) }
}

fn can_sink(func: &Function, id: InstId, compare: InstId) -> bool {
    let result = func[id].result().map(Reg::from);
    let mut between = std::iter::successors(func.next(id), |&id| func.next(id)).take_while(|&id| id != compare);
    func[id].regs().all(|operand| operand.reg.phys().is_none())
        && between.all(|other| {
            !func.effects(other).contains(OpFlags::CALL) && func[other].regs().all(|read| Some(read.reg) != result)
        })
}

/// The new condition for each reader of the compare.
fn translate_readers(func: &Function, id: InstId, relation: Relation) -> Result<Conditions, Blocker> {
    let mut conditions = Conditions::new();
    if relation == Relation::Same {
        return Ok(conditions);
    }
    // After a conditional compare, a reader sees the flags of either, and so must keep its condition.
    let mut is_mixed = false;
    for other in std::iter::successors(func.next(id), |&id| func.next(id)) {
        let (inst, cc) = (&func[other], instr::condition(&func[other]));
        let reads = inst.reads().filter(|read| instr::is_flags(read)).count();
        if reads > usize::from(cc != Cc::Al) || inst.flags.contains(InstFlags::UNKNOWN_EFFECTS) {
            return Err(Blocker::Exact(Some(other)));
        } else if cc != Cc::Al {
            let translated = relation.translate(cc).filter(|&new| !is_mixed || new == cc);
            conditions.push((other, translated.ok_or(Blocker::Condition(other, cc))?));
            is_mixed |= instr::writes_flags(inst);
        } else if inst.defs().any(instr::is_flags) || func.effects(other).contains(OpFlags::CALL) {
            return Ok(conditions);
        }
    }
    let reads_flags = |next: Block| func[next].live_in.contains(&reg::CPSR);
    let are_live_out = func.block_of(id).is_some_and(|block| func.successors(block).any(reads_flags));
    if are_live_out { Err(Blocker::Exact(None)) } else { Ok(conditions) }
}

fn missed(func: &Function, id: InstId, setter: InstId, blocker: &Blocker) -> Remark {
    let setter_name = instr::name(&func[setter]);
    let stays = |why: String| {
        Remark::missed(func[id].origin, format!("the compare stays: {why}"))
            .label(func[setter].origin, "this could set the flags")
    };
    match *blocker {
        Blocker::Condition(reader, cc) => {
            let flag = match cc {
                Cc::Hs | Cc::Lo | Cc::Hi | Cc::Ls => "C",
                Cc::Eq | Cc::Ne => "Z",
                Cc::Mi | Cc::Pl => "N",
                _ => "V",
            };
            stays(format!("`{}` reads {flag}, which `{setter_name}` would set differently", cc.suffix()))
                .label(func[reader].origin, "the reader")
        }
        Blocker::Exact(Some(reader)) => stays(format!("`{}` needs exactly its flags", instr::name(&func[reader]))),
        Blocker::Exact(None) => stays("a later block reads its flags".to_owned()),
        Blocker::Between(other) => {
            stays(format!("`{}` uses the flags between it and `{setter_name}`", instr::name(&func[other])))
                .label(func[other].origin, "in between")
        }
    }
}
