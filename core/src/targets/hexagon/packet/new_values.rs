//! The rules about values that pass between the instructions of one packet: `.new` and `.tmp`.

use super::writes::is_gather;
use super::{NewValueError, Packet, Violation, Write};
use crate::targets::hexagon::isa::{Addressing, Attrs, ISA, Kind, class, reg};

pub(super) fn check(packet: &Packet, writes: &[Write]) -> Result<(), Violation> {
    for (at, info) in packet.infos.iter().enumerate() {
        let consumer = at as u8;
        if info.has(Attrs::PREDICATE_NEW)
            && let Some(operand) = info.predicate
            && let Err((error, producer)) = packet.predicate_producer(writes, at)
        {
            return Err(Violation::NewOperand { consumer, operand, producer, error });
        }
        if let Some(operand) = info.new_operand
            && let Err((error, producer)) = packet.value_producer(writes, at)
        {
            return Err(Violation::NewOperand { consumer, operand, producer, error });
        }
        if info.has(Attrs::HVX) {
            check_temporaries(packet, at)?;
        }
    }
    Ok(())
}

/// The write that a `.new` operand reads. An error comes with the write that does not qualify, if there is one.
type Producer = Result<Write, (NewValueError, Option<Write>)>;

impl Packet {
    /// The write that the `.new` predicate of instruction `consumer` reads.
    pub fn predicate_producer(&self, writes: &[Write], consumer: usize) -> Producer {
        let predicate = self.condition(consumer).ok_or((NewValueError::NoProducer, None))?.predicate;
        let mut found = Err((NewValueError::NoProducer, None));
        for &write in writes {
            if write.reg == reg::P3_0 {
                return Err((NewValueError::WholePredicates, Some(write)));
            } else if write.reg == predicate && self.is_late(&write) {
                return Err((NewValueError::Late, Some(write)));
            } else if write.sets_predicate(predicate) {
                found = found.or(Ok(write));
            }
        }
        found
    }

    /// The write that the `.new` register of instruction `consumer` reads.
    pub fn value_producer(&self, writes: &[Write], consumer: usize) -> Producer {
        let operand = self.infos[consumer].new_operand.ok_or((NewValueError::NoProducer, None))?;
        let (value, condition) = (self.instrs[consumer].reg(operand), self.condition(consumer));
        let gathers = |write: &Write| value == reg::VTMP && is_gather(self.infos[usize::from(write.instr)].kind);
        let producers =
            writes.iter().filter(|write| write.touches(value) && (write.operand.is_some() || gathers(write)));
        let same_condition = producers.clone().find(|write| write.condition == condition);
        let write = *same_condition.or(producers.clone().next_back()).ok_or((NewValueError::NoProducer, None))?;

        let producer = self.infos[usize::from(write.instr)];
        let updates_base = matches!(producer.addressing, Addressing::AbsoluteSet | Addressing::PostIncrement);
        let error = if write.condition.is_some() && write.condition != condition {
            NewValueError::Condition
        } else if ISA.contains(class::DoubleRegs, write.reg) || ISA.contains(class::HvxVQR, write.reg) {
            NewValueError::Part
        } else if updates_base && write.operand == Some(producer.defs - 1) {
            NewValueError::Base
        } else if producer.has(Attrs::FLOAT) && self.infos[consumer].has(Attrs::BRANCHES) {
            NewValueError::Float
        } else {
            return Ok(write);
        };
        Err((error, Some(write)))
    }
}

fn check_temporaries(packet: &Packet, at: usize) -> Result<(), Violation> {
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
