//! The rules about what a packet writes.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Packet, Violation};
use crate::mir::PhysReg;
use crate::targets::hexagon::isa::{self, Attrs, ISA, Kind, reg};

/// One register that an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Write {
    pub instr: u8,
    /// None for an implicit write.
    pub operand: Option<u8>,
    pub reg: PhysReg,
    pub condition: Option<Condition>,
    /// It does not outlast the packet, so it collides with nothing.
    pub temporary: bool,
    start: u8,
    end: u8,
}

/// `if (p0)` or `if (!p0)`. Like llvm-mc, the rules do not tell `p0` from `p0.new`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub predicate: PhysReg,
    pub sense: bool,
}

impl Condition {
    pub fn opposes(self, other: Condition) -> bool {
        self.predicate == other.predicate && self.sense != other.sense
    }
}

impl Write {
    pub fn touches(&self, reg: PhysReg) -> bool {
        self.meets(isa::footprint(reg))
    }

    pub fn overlaps(&self, other: &Write) -> bool {
        self.meets(other.start..other.end)
    }

    fn meets(&self, footprint: Range<u8>) -> bool {
        self.start < footprint.end && footprint.start < self.end
    }

    pub fn touches_vectors(&self) -> bool {
        self.meets(isa::footprint(reg::V0).start..isa::footprint(reg::V31).end)
    }

    pub fn is_predicate(&self) -> bool {
        (reg::P0..=reg::P3).contains(&self.reg)
    }

    /// Whether it gives `predicate` a value, alone or as a part of `p3:0`.
    pub fn sets_predicate(&self, predicate: PhysReg) -> bool {
        self.reg == predicate || self.touches(reg::P3_0)
    }
}

pub(crate) type Writes = SmallVec<[Write; 12]>;

impl Packet {
    pub fn condition(&self, at: usize) -> Option<Condition> {
        let info = self.infos[at];
        Some(Condition { predicate: self.instrs[at].reg(info.predicate?), sense: !info.has(Attrs::PREDICATE_FALSE) })
    }

    /// Every write, but for those of `pc` by branches and of the overflow bit.
    pub fn writes(&self) -> Writes {
        let mut writes = Writes::new();
        for (at, (instr, info)) in self.instrs.iter().zip(&self.infos).enumerate() {
            let condition = self.condition(at);
            // From v69, llvm-mc overlooks all that such an instruction writes, even an updated base.
            let overlooked = self.core.version() >= 69 && (info.has(Attrs::HVX_TMP) || is_gather(info.kind));
            let mut add = |operand: Option<u8>, reg: PhysReg| {
                let temporary = overlooked || (info.kind == Kind::CviVmTmpLd && operand == Some(0));
                let Range { start, end } = isa::footprint(reg);
                writes.push(Write { instr: at as u8, operand, reg, condition, temporary, start, end });
            };
            for operand in 0..info.defs {
                add(Some(operand), instr.reg(operand));
            }
            if info.has(Attrs::IMPLICIT_WRITES) {
                // Setting up a loop changes a field of `usr` that no rule is about.
                for &reg in ISA.implicit_defs(instr.op) {
                    if ![reg::PC, reg::USR, reg::USR_OVF].contains(&reg) {
                        add(None, reg);
                    }
                }
            }
        }
        writes
    }

    pub fn is_late(&self, write: &Write) -> bool {
        write.is_predicate() && self.infos[usize::from(write.instr)].has(Attrs::PREDICATE_LATE)
    }
}

pub(super) fn is_gather(kind: Kind) -> bool {
    matches!(kind, Kind::CviGather | Kind::CviGatherDv)
}

pub(super) fn check(packet: &Packet, writes: &[Write]) -> Result<(), Violation> {
    for (at, second) in writes.iter().enumerate().filter(|(_, write)| !write.temporary) {
        if second.start >= isa::footprint(reg::SA0).start {
            control_write(packet, writes, at)?;
        }
        for first in writes[..at].iter().filter(|first| first.overlaps(second) && !first.temporary) {
            if !first.is_predicate() {
                double_write(writes, first, second)?;
            }
        }
    }
    Ok(())
}

/// Two conditional writes may share a register unless they are sure to collide.
fn double_write(writes: &[Write], first: &Write, second: &Write) -> Result<(), Violation> {
    let (Some(a), Some(b)) = (first.condition, second.condition) else {
        return Err(Violation::DoubleWrite { first: *first, second: *second });
    };
    if a == b {
        return Err(Violation::DoubleWrite { first: *first, second: *second });
    }
    let shared = first.start.max(second.start)..first.end.min(second.end);
    let is_third =
        |third: &&Write| *third != first && *third != second && !third.temporary && third.meets(shared.clone());
    match writes.iter().find(is_third) {
        Some(&third) if a.opposes(b) => Err(Violation::ThirdWrite { first: *first, second: *second, third }),
        _ => Ok(()),
    }
}

/// The rules for predicates and control registers.
fn control_write(packet: &Packet, writes: &[Write], at: usize) -> Result<(), Violation> {
    let write = writes[at];
    let mut others = writes.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, other)| other);
    let conflict = if packet.is_late(&write) {
        others.find(|other| other.sets_predicate(write.reg))
    } else if write.reg == reg::P3_0 {
        others.find(|other| other.is_predicate() && other.operand.is_some())
    } else {
        None
    };
    if let Some(&other) = conflict {
        return Err(Violation::PredicateWrites { special: write, other });
    }
    if write.touches(reg::PC) {
        return Err(Violation::ReadOnly(write));
    }
    if packet.flags.endloop0 && write.touches(reg::C1_0) || packet.flags.endloop1 && write.touches(reg::C3_2) {
        return Err(Violation::LoopRegister(write));
    }
    match packet.with(Attrs::OVERFLOWS).first() {
        Some(setter) if write.touches(reg::USR) => Err(Violation::OverflowWrite { write, setter }),
        _ => Ok(()),
    }
}
