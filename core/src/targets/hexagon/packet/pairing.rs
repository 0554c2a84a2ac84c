//! Puts two instructions into one word where the assembler would: first compounds, then one duplex.

use smallvec::SmallVec;

use super::slots::{self, Unit};
use super::{Arg, Instr, InstrMask, Layout, MAX_INSTRS, PACKET_SIZE, Packet, Pairing, SlotAssignment, Violation};
use crate::mir::{Opcode, PhysReg};
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Kind, class, op, reg};

/// One way to divide a packet into units, and whether they all get a slot.
struct Packing {
    units: SmallVec<[Unit; MAX_INSTRS]>,
    result: Result<(), Violation>,
    /// The instructions in slots 1 and 0.
    duplex: Option<(u8, u8)>,
}

pub(super) fn arrange(packet: &Packet, core: Core) -> (Layout, Option<Violation>) {
    let packing = Packing::unpaired(packet, core).with_pairs(packet, core);
    let words = packet.words(packing.units.len());
    let padding = packet.flags.min_words().saturating_sub(words);
    let layout = Layout { words: words + padding, padding, needs_full_core: false, assignments: packing.assignments() };
    (layout, packing.violation(packet, core))
}

/// Whether [`arrange`] would find no violation. A pair never makes a legal packet illegal.
pub(super) fn fits(packet: &Packet, core: Core) -> bool {
    let unpaired = Packing::unpaired(packet, core);
    unpaired.violation(packet, core).is_none() || unpaired.with_pairs(packet, core).violation(packet, core).is_none()
}

/// False if no two instructions can share a word.
pub(super) fn may_pair(packet: &Packet) -> bool {
    let has_compound =
        |jump: u8| packet.instrs.iter().any(|first| compound(first, &packet.instrs[usize::from(jump)]).is_some());
    packet.with(Attrs::BRANCHES).iter().any(has_compound) || packet.instrs.iter().filter_map(sub_inst).nth(1).is_some()
}

pub(crate) fn slot_count(core: Core) -> usize {
    PACKET_SIZE - usize::from(core.full_size().is_some())
}

/// On a tiny core these take only a word.
fn needs_no_slot(instr: &Instr, core: Core) -> bool {
    matches!(instr.op, op::A2_nop | op::J4_hintjumpr) && core.full_size().is_some()
}

impl Packing {
    fn unpaired(packet: &Packet, core: Core) -> Packing {
        let singles = packet.infos.iter().zip(0..).map(|(info, at)| Unit::new(InstrMask::one(at), info, core));
        Packing::new(packet, core, singles.collect())
    }

    fn with_pairs(self, packet: &Packet, core: Core) -> Packing {
        let (packing, is_tiny) = (with_compounds(packet, core, self), core.full_size().is_some());
        if is_tiny { packing } else { with_duplex(packet, core, packing) }
    }

    fn violation(&self, packet: &Packet, core: Core) -> Option<Violation> {
        let slotless = packet.instrs.iter().filter(|instr| needs_no_slot(instr, core)).count();
        let slots = self.units.len() + usize::from(self.duplex.is_some()) - slotless;
        match self.result {
            _ if slots > slot_count(core) => Some(Violation::TooManyInstrs),
            Ok(()) if usize::from(packet.words(self.units.len())) > PACKET_SIZE => Some(Violation::TooManyWords),
            result => result.err(),
        }
    }

    fn new(packet: &Packet, core: Core, mut units: SmallVec<[Unit; MAX_INSTRS]>) -> Packing {
        for unit in &mut units {
            *unit = Unit::new(unit.members, unit.info, core);
            if unit.members.iter().all(|at| needs_no_slot(&packet.instrs[usize::from(at)], core)) {
                unit.allowed = 15;
            }
        }
        let result = slots::assign(&mut units, packet.flags.mem_noshuf, core);
        Packing { units, result, duplex: None }
    }

    /// Replaces the units of `kept` and `joined` by one, at the position of `kept`, with the slots of opcode `like`.
    fn joining(&self, packet: &Packet, core: Core, kept: u8, joined: u8, like: Opcode) -> Packing {
        let both = Unit::new(InstrMask::one(kept) | InstrMask::one(joined), isa::info(like), core);
        let others = self.units.iter().filter(|unit| !unit.members.contains(joined));
        Packing::new(packet, core, others.map(|unit| if unit.members.contains(kept) { both } else { *unit }).collect())
    }

    /// The instructions that are a unit of their own, and may join another.
    fn singles(&self, packet: &Packet) -> impl Iterator<Item = u8> {
        let singles = self.units.iter().filter(|unit| unit.members.len() == 1);
        singles.filter_map(|unit| unit.members.without(packet.unpaired).first())
    }

    fn assignments(&self) -> [SlotAssignment; MAX_INSTRS] {
        let mut assignments = [SlotAssignment::default(); MAX_INSTRS];
        for unit in &self.units {
            let pairing = if unit.info.kind == Kind::Duplex { Pairing::Duplex } else { Pairing::Compound };
            for at in unit.members.iter() {
                let partner = unit.members.without(InstrMask::one(at)).first().map(|partner| (pairing, partner));
                assignments[usize::from(at)] = SlotAssignment {
                    slot: unit.slot,
                    allowed: unit.allowed,
                    restriction: unit.restriction,
                    lanes: unit.lanes,
                    partner,
                };
            }
        }
        if let Some((high, _)) = self.duplex {
            assignments[usize::from(high)].slot = Some(1);
            assignments[usize::from(high)].allowed = 2;
        }
        assignments
    }
}

/// Each jump takes the first instruction that it can. A compound that makes a legal packet illegal is left out.
fn with_compounds(packet: &Packet, core: Core, plain: Packing) -> Packing {
    let mut best = plain;
    let mut rejected: Option<Packing> = None;
    for jump in packet.with(Attrs::BRANCHES).iter() {
        let latest = rejected.as_ref().unwrap_or(&best);
        let instr = |at: u8| &packet.instrs[usize::from(at)];
        let found = latest.singles(packet).find_map(|at| Some((at, compound(instr(at), instr(jump))?)));
        let Some((first, like)) = found else { continue };
        let packing = latest.joining(packet, core, jump, first, like);
        if packing.result.is_ok() || best.result.is_err() {
            (best, rejected) = (packing, None);
        } else {
            rejected = Some(packing);
        }
    }
    best
}

/// A compound with the same slots as the one that the two form.
fn compound(first: &Instr, jump: &Instr) -> Option<Opcode> {
    let low = |operand: usize| is_low(first.reg(operand));
    let within = |operand, min, max| first.short(operand).is_some_and(|value| (min..=max).contains(&value));
    match jump.op {
        op::J2_jump => match first.op {
            op::A2_tfr if low(0) && low(1) => Some(op::J4_jumpseti),
            op::A2_tfrsi if low(0) && within(1, 0, 63) => Some(op::J4_jumpseti),
            _ => None,
        },
        op::J2_jumptnew | op::J2_jumpfnew | op::J2_jumptnewpt | op::J2_jumpfnewpt => {
            let fits = match first.op {
                op::C2_cmpeq | op::C2_cmpgt | op::C2_cmpgtu => low(2),
                op::C2_cmpeqi | op::C2_cmpgti | op::C2_cmpgtui => within(2, -1, 31),
                op::S2_tstbit_i => within(2, 0, 0),
                _ => false,
            };
            let linked = first.args[0] == jump.args[0] && matches!(jump.args[0], Arg::Reg(reg::P0 | reg::P1));
            (fits && linked && low(1)).then_some(op::J4_cmpeq_tp0_jump_t)
        }
        _ => None,
    }
}

/// `r0` to `r7` and `r16` to `r23`, and their pairs: what fits in a short register field.
fn is_low(reg: PhysReg) -> bool {
    ISA.contains(class::GeneralSubRegs, reg) || ISA.contains(class::GeneralDoubleLow8Regs, reg)
}

/// Tries the pairs, those furthest apart first, until one leaves a slot for everything else.
fn with_duplex(packet: &Packet, core: Core, packing: Packing) -> Packing {
    let as_sub_inst = |at: u8| Some((at, sub_inst(&packet.instrs[usize::from(at)])?));
    let mut sub_insts: SmallVec<[(u8, SubInst); MAX_INSTRS]> =
        packing.singles(packet).filter_map(as_sub_inst).collect();
    if sub_insts.len() < 2 {
        return packing;
    }
    if packing.result.is_ok() {
        // The assembler has put the instructions in the order of their slots by now.
        let slot = |at| packing.units.iter().find(|unit| unit.members.contains(at)).and_then(|unit| unit.slot);
        sub_insts.sort_by_key(|&(at, _)| std::cmp::Reverse(slot(at)));
    }
    let pairs = (1..sub_insts.len()).rev().flat_map(|apart| sub_insts.iter().zip(&sub_insts[apart..]).rev());
    for (&(a, first), &(b, second)) in pairs {
        // A duplex takes both memory slots.
        let both = InstrMask::one(a) | InstrMask::one(b);
        if packing.units.iter().any(|unit| unit.uses_memory_slot() && !unit.members.without(both).is_empty()) {
            continue;
        }
        let ordered = packet.flags.mem_noshuf || first.group.stores() && second.group.stores();
        let duplex = match (first.goes_above(second, ordered), !ordered && second.goes_above(first, false)) {
            (true, _) => (a, b),
            (_, true) => (b, a),
            _ => continue,
        };
        let joined = packing.joining(packet, core, a, b, op::DuplexIClass0);
        if joined.result.is_ok() {
            return Packing { duplex: Some(duplex), ..joined };
        }
    }
    packing
}

/// A sub-instruction, which is half of a duplex.
#[derive(Clone, Copy)]
struct SubInst {
    group: Group,
    /// Its opcode bits. Of two in one group, the one with the lower bits is in slot 1.
    bits: u16,
    /// Only the half in slot 1 can have an extender.
    extended: bool,
    needs_slot0: bool,
}

/// The half in slot 1 is of the same group as the other, or of an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Arithmetic,
    Load1,
    Load2,
    Store1,
    Store2,
}

impl Group {
    fn stores(self) -> bool {
        self >= Group::Store1
    }
}

impl SubInst {
    /// Whether this can be in slot 1 with `low` in slot 0. If they are `ordered`, their bits do not matter.
    fn goes_above(self, low: SubInst, ordered: bool) -> bool {
        let by_group = self.group < low.group || self.group == low.group && (ordered || self.bits <= low.bits);
        by_group && !self.needs_slot0 && !low.extended
    }
}

fn sub_inst(instr: &Instr) -> Option<SubInst> {
    use Group::*;
    let low = |operand: usize| is_low(instr.reg(operand));
    let is = |operand: usize, reg| instr.reg(operand) == reg;
    let within = |operand, min, max| instr.short(operand).is_some_and(|value| (min..=max).contains(&value));
    let value = |operand: usize| if let Arg::Imm(value) = instr.args[operand] { Some(value) } else { None };
    let (group, bits) = match instr.op {
        op::A2_addi if low(0) => match value(2) {
            Some(1) if low(1) => (Arithmetic, 0x1100),
            Some(-1) if low(1) => (Arithmetic, 0x1300),
            Some(offset @ 0..=252) if is(1, reg::R29) && offset % 4 == 0 => (Arithmetic, 0x0c00),
            _ if instr.args[0] == instr.args[1] && (instr.extended || within(2, -64, 63)) => (Arithmetic, ADD_IN_PLACE),
            _ => return None,
        },
        op::A2_tfrsi if low(0) && value(1) == Some(-1) => (Arithmetic, 0x1a00),
        op::A2_tfrsi if low(0) && (instr.extended || within(1, 0, 63)) => (Arithmetic, SET),
        _ if instr.extended => return None,
        op::A2_tfr if low(0) && low(1) => (Arithmetic, 0x1000),
        op::A2_andir if low(0) && low(1) && value(2) == Some(1) => (Arithmetic, 0x1200),
        op::A2_sxth if low(0) && low(1) => (Arithmetic, 0x1400),
        op::A2_sxtb if low(0) && low(1) => (Arithmetic, 0x1500),
        op::A2_zxth if low(0) && low(1) => (Arithmetic, 0x1600),
        op::A2_andir if low(0) && low(1) && value(2) == Some(255) => (Arithmetic, 0x1700),
        op::A2_add if low(0) && low(2) && instr.args[0] == instr.args[1] => (Arithmetic, 0x1800),
        op::C2_cmpeqi if is(0, reg::P0) && low(1) && within(2, 0, 3) => (Arithmetic, 0x1900),
        op::C2_cmoveit | op::C2_cmoveif | op::C2_cmovenewit | op::C2_cmovenewif
            if low(0) && is(1, reg::P0) && within(2, 0, 0) =>
        {
            (Arithmetic, 0x1a40)
        }
        op::A2_combineii | op::A4_combineii if low(0) && within(1, 0, 3) && within(2, 0, 3) => (Arithmetic, 0x1c00),
        op::A4_combineir if low(0) && within(1, 0, 0) && low(2) => (Arithmetic, 0x1d00),
        op::A4_combineri if low(0) && low(1) && within(2, 0, 0) => (Arithmetic, 0x1d08),

        op::L2_loadri_io if low(0) && low(1) && within(2, 0, 60) => (Load1, 0),
        op::L2_loadrub_io if low(0) && low(1) && within(2, 0, 15) => (Load1, 0x1000),
        op::L2_loadrh_io if low(0) && low(1) && within(2, 0, 14) => (Load2, 0),
        op::L2_loadruh_io if low(0) && low(1) && within(2, 0, 14) => (Load2, 0x0800),
        op::L2_loadrb_io if low(0) && low(1) && within(2, 0, 7) => (Load2, 0x1000),
        op::L2_loadri_io if low(0) && is(1, reg::R29) && within(2, 0, 124) => (Load2, 0x1c00),
        op::L2_loadrd_io if low(0) && is(1, reg::R29) && within(2, 0, 248) => (Load2, 0x1e00),
        op::L2_deallocframe => (Load2, 0x1f00),
        op::L4_return => (Load2, 0x1f40),
        op::L4_return_t | op::L4_return_f | op::L4_return_tnew_pnt | op::L4_return_fnew_pnt if is(1, reg::P0) => {
            (Load2, 0x1f44)
        }
        op::J2_jumpr if is(0, reg::R31) => (Load2, RETURN_JUMP),
        op::J2_jumprt | op::J2_jumprf | op::J2_jumprtnew | op::J2_jumprfnew if is(0, reg::P0) && is(1, reg::R31) => {
            (Load2, RETURN_JUMP)
        }

        op::S2_storeri_io if low(0) && within(1, 0, 60) && low(2) => (Store1, 0),
        op::S2_storerb_io if low(0) && within(1, 0, 15) && low(2) => (Store1, 0x1000),
        op::S2_storerh_io if low(0) && within(1, 0, 14) && low(2) => (Store2, 0),
        op::S2_storeri_io if is(0, reg::R29) && within(1, 0, 124) && low(2) => (Store2, 0x0800),
        op::S2_storerd_io if is(0, reg::R29) && within(1, -256, 248) && low(2) => (Store2, 0x0a00),
        op::S4_storeiri_io if low(0) && within(1, 0, 60) && within(2, 0, 1) => (Store2, 0x1000),
        op::S4_storeirb_io if low(0) && within(1, 0, 15) && within(2, 0, 1) => (Store2, 0x1200),
        op::S2_allocframe if within(2, 0, 248) => (Store2, 0x1c00),
        _ => return None,
    };
    let needs_slot0 = bits == RETURN_JUMP || instr.op == op::S2_allocframe;
    Some(SubInst { group, bits, extended: instr.extended, needs_slot0 })
}

/// The opcode bits of `Rx = add(Rx,#s7)`, `Rd = #u6` and `jumpr r31`.
const ADD_IN_PLACE: u16 = 0;
const SET: u16 = 0x0800;
const RETURN_JUMP: u16 = 0x1fc0;

/// Whether llvm-mc, if it puts this into a duplex, pairs its extender with a short form that cannot take one.
pub(crate) fn breaks_duplex(instr: &Instr) -> bool {
    sub_inst(instr).is_some_and(|sub_inst| sub_inst.extended && sub_inst.bits != ADD_IN_PLACE && sub_inst.bits != SET)
}
