//! The rules about which instructions may share a packet, whatever their registers and slots.

use super::{Arg, InstrMask, Packet, Violation};
use crate::targets::hexagon::isa::{Attrs, ISA, Info, Kind, class};

pub(super) fn check(packet: &Packet) -> Result<(), Violation> {
    if packet.flags.mem_noshuf && packet.core.version() < 65 {
        return Err(Violation::NoShufUnavailable);
    }
    let all = packet.infos.iter().fold(Attrs::empty(), |all, info| all | info.attrs);
    if all.intersects(Attrs::SOLO | Attrs::SOLO_AX) {
        check_solo(packet)?;
    }
    if all.contains(Attrs::BRANCHES) {
        check_branches(packet)?;
    }
    if all.contains(Attrs::HVX) && packet.core.version() < 67 {
        check_reversed_pairs(packet)?;
    }
    Ok(())
}

fn check_solo(packet: &Packet) -> Result<(), Violation> {
    if let Some(solo) = packet.with(Attrs::SOLO).first()
        && (packet.instrs.len() > 1 || packet.flags.ends_loop())
    {
        return Err(Violation::Solo(solo));
    }
    if let Some(instr) = packet.with(Attrs::SOLO_AX).first()
        && let Some(other) = packet.matching(|info| !is_integer_arithmetic(info)).without(InstrMask::one(instr)).first()
    {
        return Err(Violation::SoloAx { instr, other });
    }
    Ok(())
}

fn is_integer_arithmetic(info: &Info) -> bool {
    matches!(info.kind, Kind::Alu32 | Kind::Alu64 | Kind::S2op | Kind::S3op | Kind::M) && !info.has(Attrs::FLOAT)
}

fn check_branches(packet: &Packet) -> Result<(), Violation> {
    let branches = packet.with(Attrs::BRANCHES);
    let mut each = branches.iter();
    match (each.next(), each.next(), each.next()) {
        (Some(branch), ..) if packet.flags.ends_loop() => Err(Violation::BranchAtLoopEnd(branch)),
        (.., Some(_)) => Err(Violation::TooManyBranches(branches)),
        (Some(first), Some(second), None) => {
            let forbids = |at: u8, place| {
                let info = packet.infos[usize::from(at)];
                info.has(Attrs::ONE_BRANCH) && !info.has(place)
            };
            if forbids(first, Attrs::MAY_BRANCH_FIRST) {
                Err(Violation::BranchPair { instr: first, other: second })
            } else if forbids(second, Attrs::MAY_BRANCH_SECOND) {
                Err(Violation::BranchPair { instr: second, other: first })
            } else {
                Ok(())
            }
        }
        _ => Ok(()),
    }
}

fn check_reversed_pairs(packet: &Packet) -> Result<(), Violation> {
    let reversed = |arg: &Arg| matches!(*arg, Arg::Reg(reg) if ISA.contains(class::VectRegRev, reg));
    for (at, instr) in packet.instrs.iter().enumerate() {
        if let Some(operand) = instr.args.iter().position(reversed) {
            return Err(Violation::ReversedPair { instr: at as u8, operand: operand as u8 });
        }
    }
    Ok(())
}
