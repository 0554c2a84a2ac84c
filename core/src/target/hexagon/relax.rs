//! Gives a constant extender to each branch or loop set-up whose target is out of reach. Needs the final packets.

use cranelift_entity::EntityRef;

use super::instructions::Bundle;
use super::isa::{self, Core, op};
use super::packet::Fusion;
use super::packetize::take_apart;
use crate::codegen::inline_asm;
use crate::mir::{Function, InstFlags, InstId};
use crate::pipeline::PassCx;
use crate::report::Reason;

/// A statement of inline assembly may have an extender, and pad a loop end.
const INLINE_STATEMENT_BYTES: i64 = 12;
/// No instruction takes more, with its extender or padding.
const MOST_INSTRUCTION_BYTES: i64 = 12;
/// How far the shortest branch reaches: the target of a loop set-up.
const LEAST_REACH: i64 = 252;

pub(super) fn run(func: &mut Function, cx: &mut PassCx<'_>) {
    if func.layout.len() == 1 && func.inst_capacity() as i64 * MOST_INSTRUCTION_BYTES < LEAST_REACH {
        return;
    }
    let core = super::core_of(cx.cpu);
    loop {
        let far = far_branches(func, core);
        if far.is_empty() {
            return;
        }
        for (id, distance) in far {
            func[id].flags |= InstFlags::FAR;
            let message = || format!("the target is {distance} bytes away, so this takes a constant extender");
            cx.log.remark(|| Reason::done(func[id].origin, message()));
            make_room(func, id, core);
        }
    }
}

/// The size of a packet in bytes, and for each of its instructions whether it is half of a compound.
pub(super) fn packet_bytes(func: &Function, bundle: &Bundle, core: Core) -> (i64, [bool; 6]) {
    if let Some(asm) = bundle.inline_asm(func) {
        return (INLINE_STATEMENT_BYTES * inline_asm::statements(func, asm).count() as i64, [false; 6]);
    }
    let Ok(layout) = bundle.lay_out(func, core) else { return (16, [true; 6]) };
    (4 * i64::from(layout.words), layout.seats.map(|seat| matches!(seat.partner, Some((Fusion::Compound, _)))))
}

/// The instructions that cannot reach their targets, with the distance.
fn far_branches(func: &Function, core: Core) -> Vec<(InstId, i64)> {
    let (mut offset, mut starts, mut branches) = (0, vec![0; func.blocks.len()], Vec::new());
    for &block in &func.layout {
        starts[block.index()] = offset;
        for bundle in Bundle::all(func, block) {
            let (bytes, in_compound) = packet_bytes(func, &bundle, core);
            for (&id, in_compound) in bundle.ids.iter().zip(in_compound) {
                if let Some(target) = func[id].target().filter(|_| !func[id].flags.contains(InstFlags::FAR)) {
                    let encoded = if in_compound { op::J4_cmpeq_tp0_jump_nt } else { func[id].opcode };
                    branches.push((id, encoded, offset, target));
                }
            }
            offset += bytes;
        }
    }
    let distances =
        branches.into_iter().map(|(id, encoded, from, target)| (id, encoded, starts[target.index()] - from));
    let is_far = |opcode, distance| isa::info(opcode).extendable().is_some_and(|field| !field.fits(distance));
    distances.filter(|&(_, encoded, distance)| is_far(encoded, distance)).map(|(id, _, far)| (id, far.abs())).collect()
}

/// Splits the packet of an instruction that has grown, if it no longer fits. The order within a packet is an order in
/// which its instructions can run one by one, so a packet can be cut anywhere once its `.new` operands are made old.
fn make_room(func: &mut Function, id: InstId, core: Core) {
    let is_bundled = |func: &Function, id: InstId| func[id].flags.contains(InstFlags::BUNDLED);
    let mut packet = std::iter::successors(Some(id), |&id| func.previous(id));
    let first = packet.find(|&id| !is_bundled(func, id)).unwrap_or(id);
    if Bundle::at(func, first).0.lay_out(func, core).is_ok_and(|layout| !layout.needs_full_core) {
        return;
    }
    let mut cursor = Some(id);
    while let Some(member) = cursor {
        cursor = func.next(member).filter(|&next| is_bundled(func, next));
        take_apart(func, member);
        let opcode = isa::old_value_store(func[member].opcode).unwrap_or(func[member].opcode);
        func[member].opcode = isa::dot_old(opcode).unwrap_or(opcode);
        func[member].flags -= InstFlags::BUNDLED;
    }
}
