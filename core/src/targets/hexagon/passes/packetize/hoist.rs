//! Scheduling across blocks: instructions from the top of a successor fill slots that would stay empty.
//!
//! A hoisted instruction runs before the branch that decides whether it should. So either it is speculated, which
//! needs its result to be dead on the other path, or it is predicated on the branch's condition.

use cranelift_entity::EntityRef;

use crate::codegen::Subtarget;
use crate::codegen::live_regs::UnitSet;
use crate::codegen::schedule::{DependenceKind, Region};
use crate::mir::{Block, Function, Inst, InstFlags, InstId, OpFlags, Operand, PhysReg};
use crate::targets::hexagon::instructions::predicated;
use crate::targets::hexagon::isa::{self, Addressing, Attrs, ISA, class, op, reg};

const MAX_HOISTED: usize = 8;

/// The successor from which instructions are hoisted into a block, and the branch that they cross.
pub(super) struct Hoisting {
    pub from: Block,
    predicate: PhysReg,
    /// The value of the predicate for which control goes to `from`.
    sense: bool,
    /// The position of the predicate's writer, if it is in the region.
    pub compare: Option<usize>,
    live_elsewhere: UnitSet,
}

impl Hoisting {
    /// Appends the candidates to `region`, the last one of `block`. `can_hoist_from` says which blocks they may come from.
    pub fn plan(
        func: &Function,
        subtarget: &dyn Subtarget,
        region: &mut Region,
        block: Block,
        can_hoist_from: &[bool],
    ) -> Option<Hoisting> {
        let branch = &func[*region.insts.get(region.first_boundary)?];
        let is_conditional = matches!(branch.opcode, op::J2_jumpt | op::J2_jumpf | op::J2_jumptpt | op::J2_jumpfpt);
        let (true, [first, second]) = (is_conditional, &func[block].successors[..]) else { return None };
        let likelier_first = if first.probability >= second.probability {
            [(first, second), (second, first)]
        } else {
            [(second, first), (first, second)]
        };
        let (from, other) = likelier_first
            .into_iter()
            .map(|(from, other)| (from.to, other.to))
            .find(|(from, _)| can_hoist_from[from.index()])?;

        let mut live_elsewhere = UnitSet::new(&ISA);
        for &reg in &func[other].live_in {
            live_elsewhere.insert(&ISA, reg);
        }
        let mut inputs = region.dependences(region.first_boundary).iter();
        let hoisting = Hoisting {
            from,
            predicate: branch.operands[0].phys()?,
            sense: (branch.target() == Some(from)) != isa::info(branch.opcode).has(Attrs::PREDICATE_FALSE),
            compare: inputs.find(|input| matches!(input.kind, DependenceKind::Data { .. })).map(|input| input.on),
            live_elsewhere,
        };
        for id in func.insts(from).take(MAX_HOISTED).take_while(|&id| is_hoistable(func, id)) {
            region.append(func, subtarget, id);
        }
        Some(hoisting)
    }

    /// Whether running the instruction on the other path too does no harm.
    pub fn can_speculate(&self, func: &Function, id: InstId) -> bool {
        let (inst, info) = (&func[id], isa::info(func[id].opcode));
        let reads_stack =
            || info.addressing == Addressing::BaseImm && matches!(inst.operands[1].phys(), Some(reg::R29 | reg::R30));
        let cannot_fault = || reads_stack() && func.access(id).is_some_and(|access| !access.is_ordered());
        let is_dead = |reg| !self.live_elsewhere.overlaps(&ISA, reg);
        !info.has(Attrs::STORES | Attrs::FLOAT | Attrs::OVERFLOWS)
            && (!info.has(Attrs::LOADS) || cannot_fault())
            && inst.defs().filter_map(|def| def.reg.phys()).all(is_dead)
    }

    /// The instruction under the branch's condition, which is `.new` if its compare is in the same packet.
    pub fn conditional(&self, inst: &Inst, is_new: bool) -> Option<Inst> {
        let mut conditional = predicated(inst, self.predicate, self.sense)?;
        if is_new {
            conditional.opcode = isa::dot_new(conditional.opcode)?;
        }
        Some(conditional)
    }

    /// Notes that what `id` writes now comes from before the branch.
    pub fn add_live_ins(&self, func: &mut Function, id: InstId) {
        let written: Vec<PhysReg> =
            func[id].operands.iter().take(ISA.num_defs(func[id].opcode)).filter_map(Operand::phys).collect();
        let live_in = &mut func[self.from].live_in;
        live_in.extend(written);
        live_in.sort_unstable();
        live_in.dedup();
    }
}

/// Neither control flow, nor anything to do with the frame or the control registers.
fn is_hoistable(func: &Function, id: InstId) -> bool {
    let is_general = |reg: PhysReg| {
        let is_data =
            [class::IntRegs, class::DoubleRegs, class::PredRegs].iter().any(|&class| ISA.contains(class, reg));
        reg == reg::USR_OVF || (is_data && !matches!(reg, reg::R29 | reg::R30 | reg::R31 | reg::D15))
    };
    !func.effects(id).intersects(OpFlags::CALL | OpFlags::TERMINATOR | OpFlags::SIDE_EFFECTS | OpFlags::META)
        && !func[id].flags.intersects(InstFlags::FRAME_SETUP | InstFlags::FRAME_DESTROY)
        && func[id].defs().filter_map(|def| def.reg.phys()).all(is_general)
}
