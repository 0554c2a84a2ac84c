//! Two passes that choose how floats are moved. Both need physical registers, and act only where there is NEON.

use crate::codegen::MirPassCx;
use crate::codegen::live_regs::{UnitSet, record_live_in};
use crate::diagnostics::Remark;
use crate::mir::{Block, Function, Inst, InstId, Operand, PhysReg, Place, RegFlags, Walk};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, LoadStore, double, imm, single};
use crate::targets::arm::isa::{ISA, class, op};
use crate::targets::arm::subtarget::Features;

/// How many instructions an earlier result is taken to be in flight for.
const MAX_IN_FLIGHT: usize = 12;
/// The stage from which a result is late enough to be worth not waiting for.
const MIN_SLOW_LATENCY: u32 = 4;
/// 0.5, for the cheapest instruction that writes a whole `d` register.
const ANY_CONSTANT: u32 = 96;

/// The `d` register that holds a single one, the lane, and the other half.
fn lane_of(reg: PhysReg) -> Option<(PhysReg, u16, PhysReg)> {
    let number = ISA.encoding(reg);
    if !ISA.contains(class::SPR, reg) {
        return None;
    }
    Some((double(number / 2), number % 2, single(number ^ 1)))
}

/// Calls `visit` on each instruction, with the registers that are live after it.
fn walk_with_liveness(func: &mut Function, visit: &mut dyn FnMut(&mut Function, InstId, &UnitSet)) {
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let (mut walk, mut live) = (Walk::backward(func, block), UnitSet::live_out(func, block));
        while let Some(id) = walk.next(func) {
            let before = func[id].clone();
            visit(func, id, &live);
            live.step_back(&ISA, &before);
        }
    }
}

fn is_move(inst: &Inst) -> bool {
    matches!(inst.opcode, op::VMOVD | op::VMOVS | op::VMOVRS | op::VMOVSR)
}

/// The pass `arm-execution-domain-fix`.
pub(crate) fn choose_domains(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = ArmSubtarget::of(cx);
    let tuning = subtarget.tuning();
    if !tuning.prefers_neon_moves || !subtarget.has(Features::NEON) || !func.all_insts().any(|id| is_move(&func[id])) {
        return;
    }
    record_live_in(func, cx.subtarget);
    walk_with_liveness(func, &mut |func, id, live| {
        let inst = &func[id];
        if !is_move(inst) {
            return;
        }
        let stays =
            |why: &str| Remark::missed(inst.origin, format!("this move stays in the VFP domain: {why}")).routine();
        match (vfp_neighbour(func, id), as_neon(inst, live)) {
            _ if instr::is_conditional(inst) => cx.log.remark(|| stays("NEON instructions cannot be conditional")),
            (Some(neighbour), _) => {
                let why =
                    || format!("`{}` works on the value, and crossing over would stall", instr::name(&func[neighbour]));
                cx.log.remark(|| stays(&why()).label(func[neighbour].origin, "VFP arithmetic"));
            }
            (None, None) => cx.log.remark(|| stays("the NEON form would overwrite the other half of the `d` register")),
            (None, Some(neon)) => {
                let message =
                    || format!("this move is a NEON `{}`, which is faster on {}", instr::name(&neon), tuning.name);
                cx.log.remark(|| Remark::done(neon.origin, message()).routine());
                func[id] = neon;
            }
        }
    });
}

/// The VFP arithmetic nearby that makes the source of a move or takes its result.
fn vfp_neighbour(func: &Function, id: InstId) -> Option<InstId> {
    let is_float = |reg: &PhysReg| !ISA.contains(class::GPR, *reg);
    let [to, from] = [0, 1].map(|index| func[id].operands[index].phys().filter(is_float));
    let earlier = std::iter::successors(func.previous(id), |&id| func.previous(id)).take(MAX_IN_FLIGHT);
    let later = std::iter::successors(func.next(id), |&id| func.next(id)).take(MAX_IN_FLIGHT);
    let writer = from.and_then(|from| earlier.into_iter().find(|&other| instr::writes(&func[other], from)));
    let reader = to.and_then(|to| later.into_iter().find(|&other| instr::mentions(&func[other], to)));
    let is_arithmetic = |&other: &InstId| {
        let inst = &func[other];
        let is_vfp =
            ISA.flags(inst.opcode).contains(crate::mir::OpFlags::PREDICABLE) && instr::name(inst).starts_with('v');
        is_vfp
            && !is_move(inst)
            && LoadStore::decode(inst).is_none()
            && inst.defs().all(|def| def.reg != crate::targets::arm::isa::reg::SP.into())
    };
    writer.into_iter().chain(reader).find(is_arithmetic)
}

fn as_neon(inst: &Inst, live: &UnitSet) -> Option<Inst> {
    let (to, from) = (inst.operands[0].phys()?, inst.operands[1].phys()?);
    // Only one lane of the `d` register matters, and an implicit operand says which.
    let whole = |reg| Operand::flagged(reg, RegFlags::UNDEF);
    Some(match (inst.opcode, lane_of(to), lane_of(from)) {
        (op::VMOVD, ..) => {
            instr::rebuild(inst, op::VORRd, &[Operand::def(to), Operand::read(from), Operand::read(from)])
        }
        (op::VMOVRS, _, Some((source, lane, _))) => instr::rebuild(
            inst,
            op::VGETLNi32,
            &[Operand::def(to), whole(source), imm(lane), Operand::implicit_read(from)],
        ),
        (op::VMOVSR, Some((target, lane, other)), _) => {
            let operands =
                [Operand::def(target), whole(target), Operand::read(from), imm(lane), Operand::implicit_read(other)];
            instr::rebuild(inst, op::VSETLNi32, &operands[..4 + usize::from(live.overlaps(&ISA, other))])
        }
        (_, Some((target, _, other)), Some((source, lane, _))) if other == from || !live.overlaps(&ISA, other) => {
            instr::rebuild(
                inst,
                op::VDUPLN32d,
                &[Operand::def(target), whole(source), imm(lane), Operand::implicit_read(from)],
            )
        }
        _ => return None,
    })
}

/// The pass `break-false-deps`.
pub(crate) fn break_dependences(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = ArmSubtarget::of(cx);
    let tuning = subtarget.tuning();
    let starts_value =
        |inst: &Inst| matches!(inst.opcode, op::VLDRS | op::FCONSTS | op::VMOVSR) && !instr::is_conditional(inst);
    if !tuning.has_partial_update_stalls
        || !subtarget.has(Features::NEON)
        || func.attributes.optimize_size
        || !func.all_insts().any(|id| starts_value(&func[id]))
    {
        return;
    }
    record_live_in(func, cx.subtarget);
    walk_with_liveness(func, &mut |func, id, live| {
        if !starts_value(&func[id]) {
            return;
        }
        let half = func[id].operands[0].phys().and_then(lane_of);
        let Some(((whole, _, other), block)) = half.zip(func.block_of(id)) else { return };
        let writer = earlier(func, block, id).find(|&other| instr::writes(&func[other], whole));
        let Some(writer) = writer.filter(|&writer| tuning.ready_cycle(&func[writer], 0) >= MIN_SLOW_LATENCY) else {
            return;
        };
        let (origin, register, slow) = (func[id].origin, ISA.reg_name(whole), instr::name(&func[writer]));
        if live.overlaps(&ISA, other) {
            let message = || format!("this write to half of `{register}` waits for `{slow}`: the other half is in use");
            return cx.log.remark(|| {
                Remark::missed(origin, message()).routine().label(func[writer].origin, "the earlier write")
            });
        }
        let message = || {
            format!(
                "all of `{register}` is overwritten first, so that the write to its half does not wait for `{slow}`"
            )
        };
        cx.log.remark(|| Remark::done(origin, message()).routine().label(func[writer].origin, "the earlier write"));
        func.insert(Place::Before(id), instr::build(op::FCONSTD, &[Operand::def(whole), imm(ANY_CONSTANT)], origin));
        func[id].operands.push(Operand::implicit_read(whole));
    });
}

/// The instructions that run just before `id`. In a loop of one block, those of the previous iteration count too.
fn earlier(func: &Function, block: Block, id: InstId) -> impl Iterator<Item = InstId> {
    let previous_iteration = if func.successors(block).any(|next| next == block) { func.last(block) } else { None };
    std::iter::successors(Some(id), move |&id| func.previous(id).or(previous_iteration)).skip(1).take(MAX_IN_FLIGHT)
}
