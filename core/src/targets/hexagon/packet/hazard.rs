//! Why an instruction cannot move up into the packet before its own.
//!
//! The move must keep the meaning of the program, and must leave a legal packet. Only the two packets are known, so
//! two memory accesses may overlap unless they have one base register and offsets that are apart.

use smallvec::SmallVec;

use super::{Arg, Instr, MAX_INSTRS, Packet, Violation, Write, lay_out};
use crate::mir::{OpFlags, PhysReg, bytes_are_apart};
use crate::targets::hexagon::isa::{self, Addressing, Attrs, ISA, Kind};

/// The numbers are indices of instructions: `previous` in the packet before, and `own` in the instruction's packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hazard {
    /// It reads a register that the packet before writes, and cannot read it as `.new`.
    ReadAfterWrite {
        reg: PhysReg,
        previous: u8,
    },
    WriteAfterWrite {
        reg: PhysReg,
        previous: u8,
    },
    /// It takes a value from its own packet.
    NewValue {
        reg: PhysReg,
        own: u8,
    },
    /// Its own packet reads the old value of a register that it writes.
    WriteAfterRead {
        reg: PhysReg,
        own: u8,
    },
    /// Its result is ANDed with another write of the predicate.
    AndedPredicate {
        reg: PhysReg,
        own: u8,
    },
    LoadAfterStore {
        previous: u8,
    },
    /// It must not pass an access of its own packet.
    MemoryOrder {
        own: u8,
    },
    /// The packet before would be illegal with the instruction at its end.
    Illegal(Violation),
    AfterBranch {
        previous: u8,
    },
    AfterLoopEnd,
    /// It is a branch, and would skip the rest of its own packet.
    SkipsOwnPacket,
    /// It, or an instruction of the packet before, has effects that the model does not know.
    SideEffects {
        previous: Option<u8>,
    },
    /// Nothing keeps it out. It may have to read this register as `.new`.
    Free {
        as_new: Option<PhysReg>,
    },
}

/// The first reason why instruction `at` of `own` is not in `previous`. Both packets are legal.
pub(crate) fn hazard(previous: &Packet, own: &Packet, at: usize) -> Hazard {
    let branches = previous.with(Attrs::BRANCHES);
    let always_leaves = |&branch: &u8| !previous.infos[usize::from(branch)].has(Attrs::PREDICATED);
    if let Some(branch) = branches.iter().find(always_leaves) {
        return Hazard::AfterBranch { previous: branch };
    } else if previous.flags.ends_loop() {
        return Hazard::AfterLoopEnd;
    }
    let (moved, promotion) = match promote(previous, own, at) {
        Ok(promoted) => promoted,
        Err(hazard) => return hazard,
    };
    let mut merged = SmallVec::<[Instr; MAX_INSTRS + 1]>::from_slice(&previous.instrs);
    merged.push(moved);
    let layout = lay_out(&merged, previous.flags, previous.core);
    if let (Err(Violation::NewOperand { .. }), Some((reg, previous))) = (layout, promotion) {
        return Hazard::ReadAfterWrite { reg, previous };
    } else if let Some(hazard) = write_hazard(previous, own, at) {
        return hazard;
    } else if own.infos[at].has(Attrs::BRANCHES) && own.instrs.len() > 1 {
        return Hazard::SkipsOwnPacket;
    }
    match layout {
        Err(violation) => return Hazard::Illegal(violation),
        Ok(layout) if layout.needs_full_core => return Hazard::Illegal(Violation::TooManyInstrs),
        Ok(_) => {}
    }
    if let Some(branch) = branches.first()
        && !own.infos[at].has(Attrs::BRANCHES)
    {
        Hazard::AfterBranch { previous: branch }
    } else if let Some(hazard) = memory_hazard(previous, own, at) {
        hazard
    } else if has_side_effects(&moved) {
        Hazard::SideEffects { previous: None }
    } else if let Some(other) = previous.instrs.iter().position(has_side_effects) {
        Hazard::SideEffects { previous: Some(other as u8) }
    } else {
        Hazard::Free { as_new: promotion.map(|(reg, _)| reg) }
    }
}

/// The registers that an instruction reads, each with its operand. A call reads its implicit ones after its packet.
fn reads(instr: &Instr) -> impl Iterator<Item = (Option<u8>, PhysReg)> {
    let info = isa::info(instr.op);
    let implicit = if info.has(Attrs::BRANCHES) { &[] } else { ISA.implicit_uses(instr.op) };
    let explicit =
        (info.defs..ISA.operands(instr.op).len() as u8).filter_map(|operand| match instr.args[usize::from(operand)] {
            Arg::Reg(reg) => Some((Some(operand), reg)),
            _ => None,
        });
    explicit.chain(implicit.iter().map(|&reg| (None, reg)))
}

/// The write in its own packet that a read of instruction `at` sees. Other reads see the old value.
fn forwarded_write(
    packet: &Packet,
    writes: &[Write],
    at: usize,
    (operand, reg): (Option<u8>, PhysReg),
) -> Option<Write> {
    let info = packet.infos[at];
    let is_new = operand.is_some()
        && (operand == info.new_operand || (operand == info.predicate && info.has(Attrs::PREDICATE_NEW)));
    let is_forwarded = |write: &&Write| {
        let producer = packet.infos[usize::from(write.instr)];
        let forwards = write.touches_vectors()
            && (producer.has(Attrs::HVX_CUR | Attrs::HVX_TMP) || producer.kind == Kind::CviVmTmpLd);
        usize::from(write.instr) != at && ISA.overlap(write.reg, reg) && (is_new || forwards)
    };
    writes.iter().find(is_forwarded).copied()
}

/// A register that is read as `.new`, and the instruction that writes it.
type Promotion = Option<(PhysReg, u8)>;

/// The instruction in the form in which it gets all its inputs in the packet before.
fn promote(previous: &Packet, own: &Packet, at: usize) -> Result<(Instr, Promotion), Hazard> {
    let (earlier_writes, own_writes) = (previous.writes(), own.writes());
    let (mut moved, mut promotion) = (own.instrs[at], None);
    for (operand, reg) in reads(&own.instrs[at]) {
        if let Some(write) = forwarded_write(own, &own_writes, at, (operand, reg)) {
            return Err(Hazard::NewValue { reg, own: write.instr });
        }
        let Some(write) = earlier_writes.iter().find(|write| !write.temporary && ISA.overlap(write.reg, reg)) else {
            continue;
        };
        let new_form = match operand {
            Some(_) if operand == own.infos[at].predicate => isa::dot_new(moved.op),
            Some(operand) if usize::from(operand) + 1 == ISA.operands(moved.op).len() => isa::new_value_store(moved.op),
            _ => None,
        };
        moved.op = new_form.ok_or(Hazard::ReadAfterWrite { reg, previous: write.instr })?;
        promotion = Some((reg, write.instr));
    }
    Ok((moved, promotion))
}

fn write_hazard(previous: &Packet, own: &Packet, at: usize) -> Option<Hazard> {
    let (earlier_writes, own_writes) = (previous.writes(), own.writes());
    for write in own_writes.iter().filter(|write| usize::from(write.instr) == at) {
        let reg = write.reg;
        let collides = |other: &&Write| {
            let are_exclusive = other.condition.zip(write.condition).is_some_and(|(one, other)| one.opposes(other));
            !other.temporary && ISA.overlap(other.reg, reg) && !are_exclusive
        };
        if let Some(other) = earlier_writes.iter().find(collides) {
            return Some(Hazard::WriteAfterWrite { reg, previous: other.instr });
        }
        if write.is_predicate()
            && let Some(other) = own_writes.iter().filter(collides).find(|other| other.instr != write.instr)
        {
            return Some(Hazard::AndedPredicate { reg, own: other.instr });
        }
        for (reader, instr) in own.instrs.iter().enumerate() {
            let reads_old = |read: (Option<u8>, PhysReg)| {
                ISA.overlap(read.1, reg) && forwarded_write(own, &own_writes, reader, read).is_none()
            };
            if reader != at && reads(instr).any(reads_old) {
                return Some(Hazard::WriteAfterRead { reg, own: reader as u8 });
            }
        }
    }
    None
}

/// In a packet, loads see memory as it was before the packet, and stores keep their order.
fn memory_hazard(previous: &Packet, own: &Packet, at: usize) -> Option<Hazard> {
    let (moved, info) = (&own.instrs[at], own.infos[at]);
    for store in previous.with(Attrs::STORES).iter() {
        if info.has(Attrs::LOADS) && may_overlap(&previous.instrs[usize::from(store)], moved) {
            return Some(Hazard::LoadAfterStore { previous: store });
        }
    }
    for (other, other_info) in own.infos.iter().enumerate() {
        let is_earlier_store = other < at && other_info.has(Attrs::STORES);
        let must_come_first = if info.has(Attrs::STORES) {
            is_earlier_store || other_info.has(Attrs::LOADS)
        } else {
            is_earlier_store && info.has(Attrs::LOADS) && own.flags.mem_noshuf
        };
        if other != at && must_come_first && may_overlap(&own.instrs[other], moved) {
            return Some(Hazard::MemoryOrder { own: other as u8 });
        }
    }
    None
}

fn may_overlap(first: &Instr, second: &Instr) -> bool {
    let location = |instr: &Instr| {
        let info = isa::info(instr.op);
        let base = usize::from(info.defs) + usize::from(info.predicate.is_some());
        // The offset of a vector access counts vectors.
        match (info.addressing, instr.args[base], instr.args[base + 1]) {
            (Addressing::BaseImm, Arg::Reg(base), Arg::Imm(offset)) if !info.has(Attrs::HVX) => {
                Some((base, i64::from(offset), u32::from(info.access)))
            }
            _ => None,
        }
    };
    match (location(first), location(second)) {
        (Some((base, offset, size)), Some((other_base, other_offset, other_size))) => {
            base != other_base || !bytes_are_apart(offset, size, other_offset, other_size)
        }
        _ => true,
    }
}

fn has_side_effects(instr: &Instr) -> bool {
    ISA.flags(instr.op).contains(OpFlags::SIDE_EFFECTS) && !isa::info(instr.op).has(Attrs::BRANCHES)
}
