//! Puts into words why an instruction is not in the packet before.

use crate::mir::OpFlags;
use crate::report::{self, HazardKind};
use crate::targets::hexagon::isa::{Attrs, ISA, reg_text};
use crate::targets::hexagon::packet::{self, Hazard, MemoryConflict, PACKET_SIZE, Packet, Violation, slot_count};
use crate::targets::hexagon::words;

pub(super) fn add(
    (previous, previous_model): (&report::Packet, &Packet),
    (own, own_model): (&mut report::Packet, &Packet),
) {
    for at in 0..own.instructions.len() {
        let mut writer =
            HazardWriter { previous, own, previous_model, own_model, at, hazard: report::Hazard::default() };
        let (kind, message) = match own.labels.last() {
            Some(label) => {
                (HazardKind::Control, format!("the label `{label}` lies between, so other code can enter here"))
            }
            None => writer.explain(packet::hazard(previous_model, own_model, at)),
        };
        let mut hazard = writer.hazard;
        (hazard.kind, hazard.message) = (kind, message);
        own.instructions[at].hazard = Some(hazard);
    }
}

struct HazardWriter<'a> {
    previous: &'a report::Packet,
    own: &'a report::Packet,
    previous_model: &'a Packet,
    own_model: &'a Packet,
    at: usize,
    /// Collects the instructions that the message names.
    hazard: report::Hazard,
}

impl HazardWriter<'_> {
    fn previous(&mut self, index: u8) -> String {
        self.hazard.in_previous.push(index);
        format!("`{}`", self.previous.instructions[usize::from(index)].text)
    }

    fn own(&mut self, index: u8) -> String {
        self.hazard.in_own.push(index);
        format!("`{}`", self.own.instructions[usize::from(index)].text)
    }

    fn explain(&mut self, hazard: Hazard) -> (HazardKind, String) {
        use HazardKind::{Control, Free, Memory, Register, Rule};
        match hazard {
            Hazard::ReadAfterWrite { reg, previous } => (
                Register,
                format!("it reads `{}`, which {} writes in the packet before", reg_text(reg), self.previous(previous)),
            ),
            Hazard::WriteAfterWrite { reg, previous } => (
                Register,
                format!("it writes `{}`, and so does {} in the packet before", reg_text(reg), self.previous(previous)),
            ),
            Hazard::NewValue { reg, own } => {
                (Register, format!("it takes `{}` from {} in its own packet", reg_text(reg), self.own(own)))
            }
            Hazard::WriteAfterRead { reg, own } => {
                (Register, format!("it overwrites `{}`, whose old value {} reads", reg_text(reg), self.own(own)))
            }
            Hazard::AndedPredicate { reg, own } => {
                (Register, format!("its result is ANDed into `{}` with that of {}", reg_text(reg), self.own(own)))
            }
            Hazard::LoadAfterStore { previous } => {
                (Memory, format!("it may load what {} stores in the packet before", self.previous(previous)))
            }
            Hazard::MemoryOrder { own } => {
                (Memory, format!("it may access the same memory as {}, which must come first", self.own(own)))
            }
            Hazard::Illegal(violation) => self.explain_violation(violation),
            Hazard::AfterBranch { previous } => {
                let opcode = self.previous_model.instrs[usize::from(previous)].op;
                let branch = self.previous(previous);
                if ISA.flags(opcode).contains(OpFlags::CALL) {
                    (Control, format!("it must run after {branch} has returned"))
                } else if self.previous_model.infos[usize::from(previous)].has(Attrs::PREDICATED) {
                    (Control, format!("it must run only if {branch} is not taken"))
                } else {
                    (Control, format!("the packet before leaves by {branch}"))
                }
            }
            Hazard::AfterLoopEnd => (Control, "the packet before is the last of a hardware loop".to_owned()),
            Hazard::SkipsOwnPacket => (Control, "it branches, so the rest of its own packet must run first".to_owned()),
            Hazard::SideEffects { previous: None } => (Rule, "it has side effects, so it keeps its place".to_owned()),
            Hazard::SideEffects { previous: Some(other) } => {
                (Rule, format!("it follows {}, which has side effects", self.previous(other)))
            }
            Hazard::Free { as_new: None } => (Free, "it would fit in the packet before".to_owned()),
            Hazard::Free { as_new: Some(reg) } => {
                (Free, format!("it would fit in the packet before, reading `{}.new`", reg_text(reg)))
            }
        }
    }

    /// The violation is one of the packet before, with the instruction added at its end.
    fn explain_violation(&mut self, violation: Violation) -> (HazardKind, String) {
        use HazardKind::{Resource, Rule};
        let (count, core, info) =
            (self.previous.instructions.len(), self.own_model.core, self.own_model.infos[self.at]);
        let involved = violation.members(count + 1).iter().filter(|&index| usize::from(index) < count);
        let others = words::list(involved.map(|index| self.previous(index)), "and");
        match violation {
            Violation::TooManyInstrs => {
                (Resource, format!("the packet before uses all {} slots", words::count(slot_count(core))))
            }
            Violation::TooManyWords if self.previous.words as usize == PACKET_SIZE => {
                (Resource, "the packet before uses all four words".to_owned())
            }
            Violation::TooManyWords => {
                let size =
                    if self.own_model.instrs[self.at].extended { "two, with its constant extender" } else { "one" };
                (
                    Resource,
                    format!(
                        "the packet before has {} of four words, and this takes {size}",
                        words::count(self.previous.words as usize)
                    ),
                )
            }
            Violation::Slots(_) => (
                Resource,
                format!("it runs in {}, and competes for slots with {others}", words::slots(info.slots(core), "or")),
            ),
            Violation::Lanes(_) => {
                (Resource, format!("it needs {}, and competes for lanes with {others}", words::lanes(info.lanes(core))))
            }
            Violation::Memory(MemoryConflict::TooMany, _) => {
                (Resource, format!("the memory slots are taken by {others}"))
            }
            Violation::Memory(MemoryConflict::VectorLoads, _) => {
                (Resource, format!("a packet has one vector load, and that is {others}"))
            }
            Violation::Memory(MemoryConflict::VectorStores, _) => {
                (Resource, format!("a packet has one vector store, and that is {others}"))
            }
            Violation::Memory(MemoryConflict::StoreWithMemop, _) => {
                (Rule, format!("it cannot go with {others}: a memop must be its packet's only store"))
            }
            Violation::Solo(solo) if usize::from(solo) == count => (Rule, "it must be alone in its packet".to_owned()),
            Violation::Solo(_) => (Rule, format!("{others} must be alone in its packet")),
            Violation::SoloAx { .. } => {
                (Rule, format!("it cannot go with {others}: one of the two allows only integer arithmetic beside it"))
            }
            Violation::TooManyBranches(_) => (Rule, "the packet before has two branches already".to_owned()),
            Violation::BranchPair { .. } => (Rule, format!("it cannot be the second branch after {others}")),
            Violation::OverflowWrite { .. } => (HazardKind::Register, format!("it and {others} both write `usr`")),
            _ => (Rule, format!("a packet rule keeps it apart from {others}")),
        }
    }
}
