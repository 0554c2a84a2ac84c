//! The one model of a Hexagon packet, shared by the packetizer and the checker of assembly.
//!
//! [`lay_out`] gives the verdict that llvm-mc gives on the packet's text. It answers with plain values and allocates
//! nothing; `asm::explain` turns a [`Violation`] into words.

mod hazard;
mod instr;
mod new_values;
mod pairing;
mod restrictions;
mod slots;
mod violation;
mod writes;

use smallvec::SmallVec;

pub(crate) use self::hazard::{Hazard, hazard};
pub(crate) use self::instr::{Arg, Instr};
pub(crate) use self::pairing::{breaks_duplex, slot_count};
pub(crate) use self::slots::{SlotRestriction, have_units};
pub(crate) use self::violation::*;
pub(crate) use self::writes::{Condition, Write};
use super::hvx;
use super::isa::{self, Attrs, Core, Info, Kind, op, reg};

/// A packet has at most this many words, and a core has this many slots.
pub(crate) const PACKET_SIZE: usize = 4;

/// The fullest packet has two compounds and two more instructions.
pub(crate) const MAX_INSTRS: usize = 6;

/// The options that follow the closing brace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PacketFlags {
    pub endloop0: bool,
    pub endloop1: bool,
    /// `:mem_noshuf`: memory is accessed in the order of the text.
    pub mem_noshuf: bool,
}

impl PacketFlags {
    pub fn ends_loop(self) -> bool {
        self.endloop0 || self.endloop1
    }

    /// The loop ends are encoded in the first and second word, and neither can be the last one.
    fn min_words(self) -> u8 {
        if self.endloop1 { 3 } else { 2 * u8::from(self.endloop0) }
    }
}

/// How a packet is encoded and run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    /// The size, with extenders and padding.
    pub words: u8,
    /// The `nop` words that a loop end needs.
    pub padding: u8,
    /// The packet fits v67 but not v67t, for which llvm-mc accepts it all the same. It does not do that for v71t.
    pub needs_full_core: bool,
    /// One entry for each instruction.
    pub assignments: [SlotAssignment; MAX_INSTRS],
}

/// Where one instruction runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SlotAssignment {
    pub slot: Option<u8>,
    /// The mask of the slots that it may take in this packet.
    pub allowed: u8,
    /// Why `allowed` is less than the slots of its opcode.
    pub restriction: Option<SlotRestriction>,
    /// The mask of the HVX lanes that it takes.
    pub lanes: u8,
    /// The instruction with which it shares a word.
    pub partner: Option<(Pairing, u8)>,
}

impl SlotAssignment {
    pub fn is_compound(&self) -> bool {
        matches!(self.partner, Some((Pairing::Compound, _)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pairing {
    /// Two sub-instructions, in slots 1 and 0.
    Duplex,
    /// A compare or a move with a jump, in one slot.
    Compound,
}

/// Checks the instructions as one packet, in the order given. They must exist on `core`, and their operands must fit.
pub(crate) fn lay_out(instrs: &[Instr], flags: PacketFlags, core: Core) -> Result<Layout, Violation> {
    if instrs.len() > MAX_INSTRS {
        return Err(Violation::TooManyInstrs);
    }
    let packet = Packet::new(instrs, flags, core);
    packet.check_rules()?;
    let (layout, violation) = packet.arrange();
    violation.map_or(Ok(layout), Err)
}

/// Whether [`lay_out`] would give a layout that runs on `core` itself. Most packets need no search for pairs to say so.
pub(crate) fn is_legal(instrs: &[Instr], flags: PacketFlags, core: Core) -> bool {
    let packet = Packet::new(instrs, flags, core);
    instrs.len() <= MAX_INSTRS && packet.check_rules().is_ok() && pairing::fits(&packet, core)
}

/// The instructions of a packet as the assembler sees them, without aliases.
pub(crate) struct Packet {
    pub instrs: SmallVec<[Instr; MAX_INSTRS]>,
    pub infos: SmallVec<[&'static Info; MAX_INSTRS]>,
    pub flags: PacketFlags,
    pub core: Core,
    /// The instructions that are to be in no duplex or compound.
    pub unpaired: InstrMask,
}

impl Packet {
    /// Takes at most [`MAX_INSTRS`] of the instructions.
    pub fn new(instrs: &[Instr], flags: PacketFlags, core: Core) -> Packet {
        let mut packet =
            Packet { instrs: SmallVec::new(), infos: SmallVec::new(), flags, core, unpaired: InstrMask(0) };
        for instr in instrs.iter().take(MAX_INSTRS) {
            let is_old_trap = core.version() < 65 && matches!(instr.op, op::J2_trap1_noregmap | op::PS_trap1);
            let real = if is_old_trap { Instr { op: op::PS_trap1, ..*instr } } else { instr.real() };
            packet.instrs.push(real);
            packet.infos.push(isa::info(real.op));
        }
        if let Some(at) = packet.infos.iter().position(|info| info.kind == Kind::CviGather) {
            packet.expand_gather(at);
        }
        packet
    }

    /// The store of a gather's pseudo-instruction goes last, so that the other instructions keep their indices.
    fn expand_gather(&mut self, at: usize) {
        let pseudo = self.instrs[at];
        if self.instrs.len() < MAX_INSTRS
            && let Some(parts) = hvx::expand_gather(pseudo.op, &pseudo.args, Arg::Reg(reg::VTMP))
        {
            let [gather, store] = parts.map(|(op, args)| Instr::new(op, args));
            (self.instrs[at], self.infos[at]) = (gather, isa::info(gather.op));
            self.instrs.push(store);
            self.infos.push(isa::info(store.op));
        }
    }

    /// The rules that do not depend on slots and words.
    fn check_rules(&self) -> Result<(), Violation> {
        restrictions::check(self)?;
        let writes = self.writes();
        writes::check(self, &writes)?;
        new_values::check(self, &writes)
    }

    /// The words of a legal packet, and its instructions that are in a compound.
    pub fn size(&self) -> (u8, InstrMask) {
        if !pairing::may_pair(self) {
            return (self.words(self.instrs.len()).max(self.flags.min_words()), InstrMask(0));
        }
        let (layout, _) = self.arrange();
        let is_compound = |&at: &u8| layout.assignments[usize::from(at)].is_compound();
        (layout.words, (0..MAX_INSTRS as u8).filter(is_compound).collect())
    }

    /// The size without padding, if the instructions take so many words without their extenders.
    fn words(&self, without_extenders: usize) -> u8 {
        (without_extenders + self.instrs.iter().filter(|instr| instr.extended).count()) as u8
    }

    /// The instructions that have any of `attrs`.
    pub fn with(&self, attrs: Attrs) -> InstrMask {
        self.matching(|info| info.has(attrs))
    }

    fn matching(&self, wanted: impl Fn(&Info) -> bool) -> InstrMask {
        InstrMask(self.infos.iter().enumerate().fold(0, |set, (at, info)| set | u8::from(wanted(info)) << at))
    }

    /// Assigns words, slots and lanes, as far as that is possible, and says what does not fit.
    pub fn arrange(&self) -> (Layout, Option<Violation>) {
        let Some(full) = self.core.full_size().filter(|full| full.version() == 67) else {
            return pairing::arrange(self, self.core);
        };
        match pairing::arrange(self, self.core) {
            (layout, None) => (layout, None),
            _ => {
                let (layout, violation) = pairing::arrange(self, full);
                (Layout { needs_full_core: true, ..layout }, violation)
            }
        }
    }
}

/// A set of a packet's instructions, with a bit for each index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InstrMask(pub u8);

impl InstrMask {
    pub fn one(at: u8) -> InstrMask {
        InstrMask(1 << at)
    }

    pub fn contains(self, at: u8) -> bool {
        self.0 >> at & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn without(self, other: InstrMask) -> InstrMask {
        InstrMask(self.0 & !other.0)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = u8> {
        (0..(u8::BITS - self.0.leading_zeros()) as u8).filter(move |&at| self.contains(at))
    }

    pub fn first(self) -> Option<u8> {
        (self.0 != 0).then(|| self.0.trailing_zeros() as u8)
    }
}

impl std::ops::BitOr for InstrMask {
    type Output = InstrMask;

    fn bitor(self, other: InstrMask) -> InstrMask {
        InstrMask(self.0 | other.0)
    }
}

impl FromIterator<u8> for InstrMask {
    fn from_iter<T: IntoIterator<Item = u8>>(indices: T) -> InstrMask {
        indices.into_iter().fold(InstrMask::default(), |set, at| set | InstrMask::one(at))
    }
}
