//! The dependences between the memory accesses of a loop, within an iteration and across iterations.
//!
//! Two accesses are independent if their objects or their types tell them apart. If their addresses count from the same
//! registers, the stride says after how many iterations they meet, if ever. Otherwise they keep their order.

use super::MAX_STAGES;
use super::body::Body;
use super::counters::Counter;
use crate::codegen::Subtarget;
use crate::graph::LoopEdge;
use crate::mir::{Function, Inst, MemAccess, OpFlags, Operand, bytes_are_apart};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::isa::{self, Addressing, ISA};

/// A dependence between two positions of the original body.
#[derive(Clone, Copy)]
pub(super) struct MemoryEdge {
    pub edge: LoopEdge,
    /// The two are not known to meet, but nothing rules it out.
    pub is_assumed: bool,
}

struct Accessor<'a> {
    position: usize,
    loads: bool,
    stores: bool,
    access: Option<&'a MemAccess>,
    address: Option<Strided>,
}

/// In iteration `i` the address is `base + (index << shift) + offset + i * stride`, with the values that the registers
/// have when the loop starts.
#[derive(Clone, Copy)]
struct Strided {
    base: Operand,
    index: Option<(Operand, i64)>,
    offset: i64,
    stride: i64,
}

pub(super) fn dependences(
    func: &Function,
    subtarget: &HexagonSubtarget,
    body: &Body,
    counters: &[Counter],
) -> Vec<MemoryEdge> {
    let mut accessors = Vec::new();
    for (position, inst) in body.operations.iter().map(|operation| &operation.inst).enumerate() {
        let [loads, stores] = [OpFlags::MAY_LOAD, OpFlags::MAY_STORE].map(|flag| inst.effects(&ISA).contains(flag));
        if loads || stores {
            let access = if let [only] = inst.accesses[..] { Some(&func[only]) } else { None };
            let address = address_of(subtarget, body, counters, position);
            accessors.push(Accessor { position, loads, stores, access, address });
        }
    }
    let mut edges = Vec::new();
    for first in &accessors {
        edges.extend(accessors.iter().filter_map(|second| dependence(first, second)));
    }
    edges
}

/// From `first` to the nearest later run of `second` that must follow it.
fn dependence(first: &Accessor<'_>, second: &Accessor<'_>) -> Option<MemoryEdge> {
    let nearest = i32::from(second.position <= first.position);
    let edge =
        |delay: bool, distance| LoopEdge { from: first.position, to: second.position, delay: delay.into(), distance };
    let accesses =
        first.access.zip(second.access).filter(|(earlier, later)| !(earlier.is_ordered() && later.is_ordered()));
    let Some((earlier, later)) = accesses else {
        return Some(MemoryEdge { edge: edge(true, nearest), is_assumed: false });
    };
    if first.position == second.position || !(first.stores || second.stores) || !earlier.may_alias(later) {
        return None;
    }
    // In a packet loads come before stores, and stores keep their order.
    let delay = (first.stores && second.loads) || earlier.is_ordered() || later.is_ordered();
    match first.address.zip(second.address) {
        Some((own, other)) if (own.base, own.index) == (other.base, other.index) => {
            let meets = |&distance: &i32| {
                !bytes_are_apart(
                    own.offset,
                    earlier.size,
                    other.offset + i64::from(distance) * other.stride,
                    later.size,
                )
            };
            (nearest..=MAX_STAGES)
                .find(meets)
                .map(|distance| MemoryEdge { edge: edge(delay, distance), is_assumed: false })
        }
        _ => Some(MemoryEdge { edge: edge(delay, nearest), is_assumed: true }),
    }
}

fn address_of(subtarget: &HexagonSubtarget, body: &Body, counters: &[Counter], position: usize) -> Option<Strided> {
    let inst = &body.operations[position].inst;
    // What the register has gained by the time of the first iteration's access, and what it gains in each iteration.
    let growth = |reg: Operand| match counters.iter().find(|counter| counter.reg == reg) {
        Some(counter) => Some((i64::from(counter.increment < position) * counter.step, counter.step)),
        None => {
            let mut defs = body.operations.iter().flat_map(|operation| operation.inst.defs());
            defs.all(|def| reg.as_reg().is_none_or(|own| own.reg != def.reg)).then_some((0, 0))
        }
    };
    if let Some((base, index, shift)) = base_and_index(inst) {
        let ((offset, stride), (ahead, step)) = (growth(base)?, growth(index)?);
        let (offset, stride) = (offset + (ahead << shift), stride + (step << shift));
        return Some(Strided { base, index: Some((index, shift)), offset, stride });
    }
    let (base, offset) = subtarget.base_and_offset(inst)?;
    let (ahead, stride) = growth(base.as_read())?;
    Some(Strided { base: base.as_read(), index: None, offset: offset + ahead, stride })
}

/// For `memw(r0+r1<<#2)`: `r0`, `r1` and 2.
fn base_and_index(inst: &Inst) -> Option<(Operand, Operand, i64)> {
    let info = isa::info(inst.opcode);
    if info.addressing != Addressing::BaseReg {
        return None;
    }
    let shift = usize::from(info.immediates().next()?.operand);
    let [base, index, Operand::Imm(shift)] = inst.operands[shift.checked_sub(2)?..=shift] else { return None };
    Some((base.as_read(), index.as_read(), shift))
}
