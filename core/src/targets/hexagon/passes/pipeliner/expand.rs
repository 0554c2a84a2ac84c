//! Rewrites a loop as its prologue, its kernel and its epilogue.

use rustc_hash::FxHashMap;

use super::Plan;
use crate::codegen::branches::retarget;
use crate::codegen::lanes::class_of;
use crate::mir::{Block, Edge, Function, InstId, Operand, Place, VReg, op as generic};
use crate::targets::hexagon::isa::{class, op};

/// What each register of the body is called in one copy of it.
type ValueMap = FxHashMap<VReg, Operand>;

fn renamed(operand: Operand, names: &ValueMap) -> Operand {
    let (Operand::Reg(mut old), Some(Operand::Reg(new))) = (operand, operand.virt().and_then(|reg| names.get(&reg)))
    else {
        return operand;
    };
    (old.reg, old.sub) = (new.reg, old.sub.max(new.sub));
    Operand::Reg(old)
}

/// Copies instructions, with new registers for their results.
fn copy(func: &mut Function, insts: &[InstId], place: Place, names: &mut ValueMap) {
    for &id in insts {
        let mut inst = func[id].clone();
        for reg in inst.defs().filter_map(|def| def.reg.virt()) {
            names.insert(reg, Operand::read(func.new_vreg(class_of(func, reg))));
        }
        for operand in inst.operands.iter_mut() {
            *operand = renamed(*operand, names);
        }
        func.insert(place, inst);
    }
}

/// The block after the loop keeps the old registers, so nothing that follows needs to change.
pub(super) fn expand(func: &mut Function, body: Block, setup: InstId, Plan { head, tail }: &Plan) {
    let (Some(preheader), Some(jump)) = (func.block_of(setup), func.last(body)) else { return };
    let Some(exit) = func[jump].target() else { return };
    let (epilogue, origin) = (func.new_block(), func[jump].origin);
    func.layout.push(epilogue);
    let phis: Vec<InstId> = func.phis(body).collect();
    let inputs_from = |func: &Function, from: Block, names: &ValueMap| -> ValueMap {
        let input = |phi: InstId| {
            func[phi].incoming().find(|(_, block)| *block == from).map(|(value, _)| renamed(value, names))
        };
        phis.iter().filter_map(|&phi| func[phi].result().zip(input(phi))).collect()
    };
    let carried: Vec<VReg> =
        phis.iter().chain(head).flat_map(|&id| func[id].defs()).filter_map(|def| def.reg.virt()).collect();

    let mut first = inputs_from(func, preheader, &ValueMap::default());
    copy(func, head, func.exit_of(preheader), &mut first);
    let mut this: ValueMap =
        carried.iter().map(|&reg| (reg, Operand::read(func.new_vreg(class_of(func, reg))))).collect();
    copy(func, tail, func.exit_of(body), &mut this);
    let mut next = inputs_from(func, body, &this);
    copy(func, head, func.exit_of(body), &mut next);
    for &id in phis.iter().chain(head) {
        func.remove(id);
    }

    let may_skip = decrement_trip_count(func, preheader, setup, epilogue);
    for reg in carried {
        let [first, this, next] = [&first, &this, &next].map(|names| renamed(Operand::read(reg), names));
        let incoming = [next, Operand::Block(body), first, Operand::Block(preheader)];
        let own = this.virt().map_or(this, Operand::def);
        let top = func.first(body).map_or(Place::End(body), Place::Before);
        func.emit(top, generic::PHI, &[&[own], &incoming[..]].concat(), origin);
        let incoming = &incoming[..if may_skip { 4 } else { 2 }];
        func.emit(Place::End(epilogue), generic::PHI, &[&[Operand::def(reg)], incoming].concat(), origin);
    }
    for &id in tail {
        func.move_to(id, Place::End(epilogue));
    }
    func.emit(Place::End(epilogue), op::J2_jump, &[Operand::Block(exit)], origin);
    func[epilogue].successors.push(Edge::to(exit));
    retarget(func, body, exit, epilogue);
    for phi in func.phis(exit).collect::<Vec<_>>() {
        let from_body = func[phi].operands.iter_mut().filter(|operand| **operand == Operand::Block(body));
        for operand in from_body {
            *operand = Operand::Block(epilogue);
        }
    }
}

/// Takes one off the trip count. Returns whether that may leave none, in which case control goes to `epilogue`.
fn decrement_trip_count(func: &mut Function, preheader: Block, setup: InstId, epilogue: Block) -> bool {
    let (trip_count, origin) = (func[setup].operands[1], func[setup].origin);
    if let Operand::Imm(trip_count) = trip_count {
        func[setup].operands[1] = Operand::Imm(trip_count - 1);
        return false;
    }
    let (fewer, is_single) = (func.new_vreg(class::IntRegs), func.new_vreg(class::PredRegs));
    func.emit(Place::Before(setup), op::A2_addi, &[Operand::def(fewer), trip_count, Operand::Imm(-1)], origin);
    func.emit(Place::Before(setup), op::C2_cmpeqi, &[Operand::def(is_single), trip_count, Operand::Imm(1)], origin);
    func[setup].operands[1] = Operand::read(fewer);
    func.emit(func.exit_of(preheader), op::J2_jumpt, &[Operand::read(is_single), Operand::Block(epilogue)], origin);
    for edge in func[preheader].successors.iter_mut() {
        *edge = Edge::with_probability(edge.to, Some(0.9));
    }
    func[preheader].successors.push(Edge::with_probability(epilogue, Some(0.1)));
    true
}
