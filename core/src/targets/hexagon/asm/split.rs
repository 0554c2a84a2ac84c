//! Divides an illegal packet into legal ones that together do the same.
//!
//! Within a packet every read comes before every write, unless it asks for the new value.

use crate::mir::{OpFlags, PhysReg};
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Info, Kind, class, reg};
use crate::targets::hexagon::packet::{self, Arg, Instr, InstrMask, PacketFlags};

/// As many as `InstrMask` can tell apart.
const MAX_INSTRS: usize = 8;

pub(super) struct Split {
    /// In the order in which they run.
    pub packets: Vec<InstrMask>,
    /// The instructions and operands that lose their `.new`, because the producer is now in an earlier packet.
    pub no_longer_new: Vec<(u8, u8)>,
}

/// A packet with a double write has no meaning to keep. Its `colliding` instructions are taken to run one after the
/// other, in the order of the text.
pub(super) fn split(instrs: &[Instr], flags: PacketFlags, colliding: InstrMask, core: Core) -> Option<Split> {
    if instrs.len() > MAX_INSTRS {
        return None;
    }
    let effects: Vec<Effects> = instrs.iter().map(|instr| Effects::of(instr.real())).collect();
    let mut instrs = instrs.to_vec();
    let mut result = Split { packets: Vec::new(), no_longer_new: Vec::new() };
    let mut rest: InstrMask = (0..instrs.len() as u8).collect();
    let is_legal = |instrs: &[Instr], members: InstrMask, flags: PacketFlags| {
        packet::lay_out(&members.iter().map(|at| instrs[usize::from(at)]).collect::<Vec<_>>(), flags, core).is_ok()
    };
    while !is_legal(&instrs, rest, flags) {
        let can_lead = |&first: &InstrMask| {
            let later = rest.without(first);
            let keeps_meaning =
                first.iter().all(|a| later.iter().all(|b| may_precede(&effects, a, b, flags, colliding)));
            let only_branches_follow = later.iter().all(|b| effects[usize::from(b)].info.has(Attrs::BRANCHES));
            let branches = first.iter().any(|a| effects[usize::from(a)].info.has(Attrs::BRANCHES));
            keeps_meaning
                && (!branches || only_branches_follow)
                && is_legal(&instrs, first, PacketFlags { mem_noshuf: flags.mem_noshuf, ..PacketFlags::default() })
        };
        // The text stays most alike if the first packet is the start of it.
        let subsets = (1..rest.0).map(InstrMask).filter(|subset| subset.without(rest).is_empty());
        let is_start = |first: InstrMask| first.iter().next_back() < rest.without(first).first();
        let first =
            subsets.filter(can_lead).max_by_key(|&first| (is_start(first), first.len(), first.0.reverse_bits()))?;
        rest = rest.without(first);
        result.packets.push(first);
        for consumer in rest.iter() {
            let own = &effects[usize::from(consumer)];
            let is_earlier =
                |&(_, value): &(u8, PhysReg)| first.iter().any(|producer| effects[usize::from(producer)].writes(value));
            for (operand, _) in own.new_reads.iter().copied().filter(is_earlier) {
                let instr = &mut instrs[usize::from(consumer)];
                *instr = instr.real();
                instr.op = if own.info.predicate == Some(operand) {
                    isa::dot_old(instr.op)
                } else {
                    isa::old_value_store(instr.op)
                }?;
                result.no_longer_new.push((consumer, operand));
            }
        }
    }
    result.packets.push(rest);
    if result.packets.len() > 1 { Some(result) } else { None }
}

struct Effects {
    info: &'static Info,
    is_call: bool,
    written: Vec<PhysReg>,
    reads: Vec<PhysReg>,
    /// The operands with `.new`.
    new_reads: Vec<(u8, PhysReg)>,
}

impl Effects {
    fn of(instr: Instr) -> Effects {
        let info = isa::info(instr.op);
        let is_call = ISA.flags(instr.op).contains(OpFlags::CALL);
        let mut effects = Effects {
            info,
            is_call,
            written: ISA.implicit_defs(instr.op).to_vec(),
            reads: Vec::new(),
            new_reads: Vec::new(),
        };
        effects.written.retain(|&written| written != reg::PC);
        // A function that is called sees the registers as they are after the packet.
        if !is_call {
            effects.reads.extend(ISA.implicit_uses(instr.op));
        }
        for (operand, &arg) in (0..).zip(&instr.args) {
            let is_new =
                info.new_operand == Some(operand) || info.predicate == Some(operand) && info.has(Attrs::PREDICATE_NEW);
            match arg {
                Arg::Reg(register) if operand < info.defs => effects.written.push(register),
                Arg::Reg(register) if is_new => effects.new_reads.push((operand, register)),
                Arg::Reg(register) => effects.reads.push(register),
                _ => {}
            }
        }
        if instr.op == isa::op::C4_addipc {
            effects.reads.push(reg::PC);
        }
        effects
    }

    fn writes(&self, register: PhysReg) -> bool {
        self.written.iter().any(|&written| ISA.overlap(written, register))
    }

    fn reads_from(&self, producer: &Effects) -> bool {
        self.reads.iter().any(|&read| producer.writes(read))
    }

    /// Whether its result reaches the others in its packet without `.new`.
    fn forwards_to(&self, consumer: &Effects) -> bool {
        let forwards = self.info.has(Attrs::HVX_TMP) || self.info.has(Attrs::HVX_CUR) && self.info.has(Attrs::LOADS);
        let names_it = |vector: &PhysReg| {
            consumer
                .reads
                .iter()
                .chain(consumer.new_reads.iter().map(|read| &read.1))
                .any(|&read| ISA.overlap(read, *vector))
        };
        forwards
            && (consumer.info.kind == Kind::CviHist
                || self
                    .written
                    .iter()
                    .filter(|&&written| ISA.contains(class::HvxVR, written) || ISA.contains(class::HvxWR, written))
                    .any(names_it))
    }

    fn touches_memory(&self) -> bool {
        self.info.has(Attrs::LOADS | Attrs::STORES) || matches!(self.info.kind, Kind::Ld | Kind::St)
    }

    /// Cache operations count, as they may change what a load sees.
    fn changes_memory(&self) -> bool {
        self.info.has(Attrs::STORES) || self.info.kind == Kind::St
    }
}

/// Whether instruction `a` can run a packet before instruction `b`.
fn may_precede(effects: &[Effects], a: u8, b: u8, flags: PacketFlags, colliding: InstrMask) -> bool {
    let (first, second) = (&effects[usize::from(a)], &effects[usize::from(b)]);
    let sets_flag = |register: &&PhysReg| **register == reg::USR_OVF && second.written.contains(register);
    let same_register =
        first.written.iter().filter(|register| !sets_flag(register)).any(|&register| second.writes(register));
    let needs_result = first.new_reads.iter().any(|&(_, value)| second.writes(value));
    let same_packet = first.forwards_to(second)
        || second.forwards_to(first)
        || first.writes(reg::VTMP) && !second.new_reads.is_empty();
    let memory_allows = match (first.changes_memory(), second.changes_memory()) {
        _ if !first.touches_memory() || !second.touches_memory() => true,
        (true, true) => a < b,
        _ if flags.mem_noshuf => a < b,
        // A load sees the memory from before its packet.
        (stores, _) => !stores,
    };
    // What follows a branch must be what happens if it is not taken.
    let branch_allows = !first.info.has(Attrs::BRANCHES)
        || a < b && first.info.has(Attrs::PREDICATED) && !first.is_call && !flags.ends_loop();
    let keeps_address = !second.reads.iter().any(|&read| ISA.overlap(read, reg::PC));
    // What is known of a system instruction does not say what it depends on.
    let keeps_order =
        a < b || !first.info.has(Attrs::SOLO) && !second.info.has(Attrs::SOLO) || second.info.has(Attrs::BRANCHES);
    let registers_allow = if colliding.contains(a) && colliding.contains(b) {
        a < b
    } else {
        !second.reads_from(first) && !same_register
    };
    registers_allow && !needs_result && !same_packet && memory_allows && branch_allows && keeps_address && keeps_order
}
