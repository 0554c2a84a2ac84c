//! The rules about values that pass between the instructions of one packet: `.new` and `.tmp`.

use super::writes::is_gather;
use super::{NewFault, Packet, Violation, Write};
use crate::targets::hexagon::isa::{Addressing, Attrs, ISA, Kind, class, reg};

pub(super) fn check(packet: &Packet, writes: &[Write]) -> Result<(), Violation> {
    for (at, info) in packet.infos.iter().enumerate() {
        let reader = at as u8;
        if let Some(operand) = info.predicate.filter(|_| info.has(Attrs::PREDICATE_NEW))
            && let Err((fault, writer)) = packet.predicate_writer(writes, at)
        {
            return Err(Violation::NewOperand { reader, operand, writer, fault });
        }
        if let Some(operand) = info.new_operand
            && let Err((fault, writer)) = packet.value_writer(writes, at)
        {
            return Err(Violation::NewOperand { reader, operand, writer, fault });
        }
        if info.has(Attrs::HVX) {
            temporaries(packet, at)?;
        }
    }
    Ok(())
}

type Found = Result<Write, (NewFault, Option<Write>)>;

impl Packet {
    /// The write that the `.new` predicate of instruction `reader` reads.
    pub fn predicate_writer(&self, writes: &[Write], reader: usize) -> Found {
        let predicate = self.condition(reader).ok_or((NewFault::NoWriter, None))?.predicate;
        let mut found = Err((NewFault::NoWriter, None));
        for &write in writes {
            if write.reg == reg::P3_0 {
                return Err((NewFault::WholePredicates, Some(write)));
            } else if write.reg == predicate && self.is_late(&write) {
                return Err((NewFault::Late, Some(write)));
            } else if write.sets_predicate(predicate) {
                found = found.or(Ok(write));
            }
        }
        found
    }

    /// The write that the `.new` register of instruction `reader` reads.
    pub fn value_writer(&self, writes: &[Write], reader: usize) -> Found {
        let operand = self.infos[reader].new_operand.ok_or((NewFault::NoWriter, None))?;
        let (value, condition) = (self.instrs[reader].reg(operand), self.condition(reader));
        let gathers = |write: &Write| value == reg::VTMP && is_gather(self.infos[usize::from(write.instr)].kind);
        let writers = writes.iter().filter(|write| write.touches(value) && (write.operand.is_some() || gathers(write)));
        let alike = writers.clone().find(|write| write.condition == condition);
        let write = *alike.or(writers.clone().next_back()).ok_or((NewFault::NoWriter, None))?;

        let writer = self.infos[usize::from(write.instr)];
        let updates = matches!(writer.addressing, Addressing::AbsoluteSet | Addressing::PostIncrement);
        let fault = if write.condition.is_some() && write.condition != condition {
            NewFault::Condition
        } else if ISA.contains(class::DoubleRegs, write.reg) || ISA.contains(class::HvxVQR, write.reg) {
            NewFault::Part
        } else if updates && write.operand == Some(writer.defs - 1) {
            NewFault::Base
        } else if writer.has(Attrs::FLOAT) && self.infos[reader].has(Attrs::BRANCHES) {
            NewFault::Float
        } else {
            return Ok(write);
        };
        Err((fault, Some(write)))
    }
}

fn temporaries(packet: &Packet, at: usize) -> Result<(), Violation> {
    if packet.infos[at].has(Attrs::ACCUMULATOR) {
        let loads = packet.matching(|info| info.kind == Kind::CviVmTmpLd);
        if let Some(load) =
            loads.iter().find(|&load| packet.instrs[usize::from(load)].args[0] == packet.instrs[at].args[0])
        {
            return Err(Violation::TmpAccumulated { load, accumulator: at as u8 });
        }
    }
    let results = packet.matching(|info| info.has(Attrs::HVX_TMP) || is_gather(info.kind));
    if packet.core.version() >= 69 && results.len() > 1 {
        return Err(Violation::TmpResults(results));
    }
    Ok(())
}
