//! Turns phis, `REG_SEQUENCE`, `INSERT_SUBREG` and tied operands into copies, most of which coalescing removes again.
//! Needs SSA form with explicit jumps. May split edges that leave a loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::codegen::lanes::class_of;
use crate::codegen::{MirPassCx, Subtarget, branches};
use crate::diagnostics::Span;
use crate::graph::{Cfg, Loops};
use crate::mir::{Block, Form, Function, Inst, InstId, Operand, Place, RegFlags, RegOperand, SubReg, VReg, Walk, op};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        match func[id].opcode {
            op::REG_SEQUENCE | op::INSERT_SUBREG => expand_parts(func, id),
            _ if func[id].has_ties(func.isa) => untie(func, id),
            _ => {}
        }
    }
    if func.layout.iter().any(|&block| func.phis(block).next().is_some()) {
        let analyses = func.analyses();
        for &block in analyses.cfg.reverse_postorder() {
            remove_phis(func, cx.subtarget, block, &analyses.cfg, &analyses.loops);
        }
    }
    func.form = Form::Virtual;
}

/// A copy, or a mere def where the source is undefined.
fn emit_copy(func: &mut Function, place: Place, to: Operand, from: Operand, origin: Span) {
    if from.as_reg().is_some_and(|from| from.flags.contains(RegFlags::UNDEF)) {
        func.emit(place, op::IMPLICIT_DEF, &[to], origin);
    } else {
        func.insert(place, Inst::copy(to, from.as_read(), origin));
    }
}

fn expand_parts(func: &mut Function, id: InstId) {
    let Inst { opcode, operands, origin, .. } = func[id].clone();
    let Some(whole) = operands[0].virt() else { return };
    let mut flags = RegFlags::DEF | RegFlags::UNDEF;
    let mut parts = &operands[1..];
    if opcode == op::INSERT_SUBREG {
        emit_copy(func, Place::Before(id), Operand::def(whole), parts[0], origin);
        (flags, parts) = (RegFlags::DEF, &parts[1..]);
    }
    for pair in parts.chunks_exact(2) {
        let Operand::SubReg(sub) = pair[1] else { continue };
        emit_copy(func, Place::Before(id), Operand::Reg(RegOperand::new(whole, sub, flags)), pair[0], origin);
        flags = RegFlags::DEF;
    }
    func.remove(id);
}

/// `a = op b(tied)` becomes `a = COPY b; a = op a`.
fn untie(func: &mut Function, id: InstId) {
    for index in 1..func[id].operands.len() {
        let Some(def) = func[id].tied_def(func.isa, index) else { continue };
        let (Some(result), source) = (func[id].operands[def].virt(), func[id].operands[index]) else { continue };
        let Operand::Reg(tied) = source else { continue };
        let undefined = tied.flags & RegFlags::UNDEF;
        if undefined.is_empty() {
            func.insert(Place::Before(id), Inst::copy(Operand::def(result), source.as_read(), func[id].origin));
        }
        let flags = tied.flags & RegFlags::IMPLICIT | undefined;
        func[id].operands[index] = Operand::Reg(RegOperand { reg: result.into(), sub: SubReg(0), flags, ..tied });
    }
}

/// Every predecessor sets the phi's result. Where a cycle leads back to the block the old result may still be needed,
/// so there they set a register of the phi's own, and the copies cannot disturb each other.
fn remove_phis(func: &mut Function, subtarget: &dyn Subtarget, block: Block, cfg: &Cfg, loops: &Loops) {
    let phis: Vec<InstId> = func.phis(block).collect();
    if phis.is_empty() {
        return;
    }
    // A copy on an edge that leaves a loop should not run in every iteration.
    let mut split_edges = FxHashMap::default();
    for &from in cfg.predecessors(block) {
        if loops.is_exit_edge(from, block)
            && subtarget.can_split_edges()
            && branches::analyze_branches(func, subtarget, from).is_some()
        {
            split_edges.insert(from, branches::split_edge(func, subtarget, from, block));
        }
    }

    let set_in_predecessors = |func: &mut Function, phi: InstId, reg: VReg| {
        let (incoming, origin): (SmallVec<[_; 4]>, _) = (func[phi].incoming().collect(), func[phi].origin);
        for (value, from) in incoming {
            let place = func.exit_of(split_edges.get(&from).copied().unwrap_or(from));
            emit_copy(func, place, Operand::def(reg), value, origin);
        }
    };
    // With `setjmp`, any later call can lead back to where the old result is needed.
    let is_outside_cycles = cfg.predecessors(block).iter().all(|&from| cfg.rank(from) < cfg.rank(block));
    if is_outside_cycles && !func.attributes.exposes_returns_twice {
        for phi in phis {
            let Some(result) = func[phi].result() else { continue };
            set_in_predecessors(func, phi, result);
            func.remove(phi);
        }
        return;
    }
    let positions: FxHashMap<_, _> = phis.iter().enumerate().map(|(nth, &phi)| (func[phi].result(), nth)).collect();
    for phi in readers_first(func, &phis, |operand| positions.get(&operand.virt()).copied()) {
        let Some(result) = func[phi].result() else { continue };
        let incoming = func.new_vreg(class_of(func, result));
        set_in_predecessors(func, phi, incoming);
        func[phi] = Inst::copy(Operand::def(result), Operand::read(incoming), func[phi].origin);
    }
}

/// Orders phis so that one that reads another comes before it. Then a chain of them needs one copy for each link.
fn readers_first(func: &Function, phis: &[InstId], position: impl Fn(Operand) -> Option<usize>) -> Vec<InstId> {
    let sources = |nth: usize| func[phis[nth]].incoming().filter_map(|(value, _)| position(value));
    let mut readers = vec![0u32; phis.len()];
    for nth in 0..phis.len() {
        for other in sources(nth).filter(|&other| other != nth) {
            readers[other] += 1;
        }
    }
    let mut order: Vec<usize> = (0..phis.len()).filter(|&nth| readers[nth] == 0).collect();
    let mut next = 0;
    while let Some(&nth) = order.get(next) {
        for other in sources(nth).filter(|&other| other != nth) {
            readers[other] -= 1;
            if readers[other] == 0 {
                order.push(other);
            }
        }
        next += 1;
    }
    order.extend((0..phis.len()).filter(|&nth| readers[nth] > 0));
    order.into_iter().map(|nth| phis[nth]).collect()
}
