//! The rules about which instructions may share a packet, whatever their registers and slots.

use super::{Arg, Members, Packet, Violation};
use crate::targets::hexagon::isa::{Attrs, ISA, Info, Kind, class};

pub(super) fn check(packet: &Packet) -> Result<(), Violation> {
    if packet.ends.in_order && packet.core.version() < 65 {
        return Err(Violation::InOrderUnavailable);
    }
    let all = packet.infos.iter().fold(Attrs::empty(), |all, info| all | info.attrs);
    if all.intersects(Attrs::SOLO | Attrs::SOLO_AX) {
        solos(packet)?;
    }
    if all.contains(Attrs::BRANCHES) {
        branches(packet)?;
    }
    if all.contains(Attrs::HVX) && packet.core.version() < 67 {
        reversed_pairs(packet)?;
    }
    Ok(())
}

fn solos(packet: &Packet) -> Result<(), Violation> {
    if let Some(solo) = packet.with(Attrs::SOLO).first()
        && (packet.instrs.len() > 1 || packet.ends.of_a_loop())
    {
        return Err(Violation::Solo(solo));
    }
    if let Some(instr) = packet.with(Attrs::SOLO_AX).first()
        && let Some(other) = packet.matching(|info| !is_integer_arithmetic(info)).without(Members::one(instr)).first()
    {
        return Err(Violation::SoloAx { instr, other });
    }
    Ok(())
}

fn is_integer_arithmetic(info: &Info) -> bool {
    matches!(info.kind, Kind::Alu32 | Kind::Alu64 | Kind::S2op | Kind::S3op | Kind::M) && !info.has(Attrs::FLOAT)
}

fn branches(packet: &Packet) -> Result<(), Violation> {
    let branches = packet.with(Attrs::BRANCHES);
    let mut each = branches.iter();
    match (each.next(), each.next(), each.next()) {
        (Some(branch), ..) if packet.ends.of_a_loop() => Err(Violation::BranchAtLoopEnd(branch)),
        (.., Some(_)) => Err(Violation::TooManyBranches(branches)),
        (Some(first), Some(second), None) => {
            let refuses = |at: u8, place| {
                let info = packet.infos[usize::from(at)];
                info.has(Attrs::ONE_BRANCH) && !info.has(place)
            };
            if refuses(first, Attrs::MAY_BRANCH_FIRST) {
                Err(Violation::BranchPair { instr: first, other: second })
            } else if refuses(second, Attrs::MAY_BRANCH_SECOND) {
                Err(Violation::BranchPair { instr: second, other: first })
            } else {
                Ok(())
            }
        }
        _ => Ok(()),
    }
}

fn reversed_pairs(packet: &Packet) -> Result<(), Violation> {
    let reversed = |arg: &Arg| matches!(*arg, Arg::Reg(reg) if ISA.contains(class::VectRegRev, reg));
    for (at, instr) in packet.instrs.iter().enumerate() {
        if let Some(operand) = instr.args.iter().position(reversed) {
            return Err(Violation::ReversedPair { instr: at as u8, operand: operand as u8 });
        }
    }
    Ok(())
}
