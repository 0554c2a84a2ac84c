//! The one model of a Hexagon packet, shared by the packetizer and the checker of assembly.
//!
//! [`lay_out`] gives the verdict that llvm-mc gives on the packet's text. It answers with plain values and allocates
//! nothing; `asm::explain` turns a [`Violation`] into words.

mod company;
mod fuse;
mod instr;
mod new_values;
mod slots;
mod violation;
mod writes;

use smallvec::SmallVec;

pub(crate) use self::fuse::{slot_count, spoils_a_duplex};
pub(crate) use self::instr::{Arg, Instr};
pub(crate) use self::slots::Limit;
pub(crate) use self::violation::*;
pub(crate) use self::writes::{Condition, Write};
use super::isa::{self, Attrs, Core, Info, op};

/// The words, and the slots, of a packet.
pub(crate) const SIZE: usize = 4;

/// Two compounds and two more instructions.
pub(crate) const MAX_INSTRS: usize = 6;

/// What follows the closing brace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ends {
    pub loop0: bool,
    pub loop1: bool,
    /// `:mem_noshuf`: memory is accessed in the order of the text.
    pub in_order: bool,
}

impl Ends {
    pub fn of_a_loop(self) -> bool {
        self.loop0 || self.loop1
    }

    /// The loop ends are encoded in the first and second word, and neither can be the last one.
    fn least_words(self) -> u8 {
        if self.loop1 { 3 } else { 2 * u8::from(self.loop0) }
    }
}

/// How a packet is encoded and run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    /// With extenders and padding.
    pub words: u8,
    /// The `nop` words that a loop end needs.
    pub padding: u8,
    /// The packet fits v67 but not v67t, for which llvm-mc accepts it all the same. It does not do that for v71t.
    pub needs_full_core: bool,
    /// For each instruction.
    pub seats: [Seat; MAX_INSTRS],
}

/// Where one instruction runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Seat {
    pub slot: Option<u8>,
    /// The slots that are open to it in this packet, as bits.
    pub open: u8,
    /// What closed some of its own slots.
    pub limit: Option<Limit>,
    /// The HVX lanes that it takes, as bits.
    pub lanes: u8,
    /// The instruction with which it shares a word.
    pub partner: Option<(Fusion, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fusion {
    /// Two short instructions, in slots 1 and 0.
    Duplex,
    /// A compare or a move with a jump, in one slot.
    Compound,
}

/// Checks the instructions as one packet, in the order given. They must exist on `core`, and their operands must fit.
pub(crate) fn lay_out(instrs: &[Instr], ends: Ends, core: Core) -> Result<Layout, Violation> {
    if instrs.len() > MAX_INSTRS {
        return Err(Violation::TooManyInstrs);
    }
    let packet = Packet::new(instrs, ends, core);
    let writes = packet.writes();
    company::check(&packet)?;
    writes::check(&packet, &writes)?;
    new_values::check(&packet, &writes)?;
    let (layout, violation) = packet.arrange();
    violation.map_or(Ok(layout), Err)
}

/// The instructions of a packet as the assembler sees them, without aliases.
pub(crate) struct Packet {
    pub instrs: SmallVec<[Instr; MAX_INSTRS]>,
    pub infos: SmallVec<[&'static Info; MAX_INSTRS]>,
    pub ends: Ends,
    pub core: Core,
}

impl Packet {
    /// Takes at most [`MAX_INSTRS`] of the instructions.
    pub fn new(instrs: &[Instr], ends: Ends, core: Core) -> Packet {
        let mut packet = Packet { instrs: SmallVec::new(), infos: SmallVec::new(), ends, core };
        for instr in instrs.iter().take(MAX_INSTRS) {
            let is_old_trap = core.version() < 65 && matches!(instr.op, op::J2_trap1_noregmap | op::PS_trap1);
            let real = if is_old_trap { Instr { op: op::PS_trap1, ..*instr } } else { instr.real() };
            packet.instrs.push(real);
            packet.infos.push(isa::info(real.op));
        }
        packet
    }

    /// The instructions that have any of `attrs`.
    pub fn with(&self, attrs: Attrs) -> Members {
        self.matching(|info| info.has(attrs))
    }

    fn matching(&self, wanted: impl Fn(&Info) -> bool) -> Members {
        Members(self.infos.iter().enumerate().fold(0, |set, (at, info)| set | u8::from(wanted(info)) << at))
    }

    /// Shares out words, slots and lanes, as far as that is possible, and says what does not fit.
    pub fn arrange(&self) -> (Layout, Option<Violation>) {
        let Some(full) = self.core.full_size().filter(|full| full.version() == 67) else {
            return fuse::arrange(self, self.core);
        };
        match fuse::arrange(self, self.core) {
            (layout, None) => (layout, None),
            _ => {
                let (layout, violation) = fuse::arrange(self, full);
                (Layout { needs_full_core: true, ..layout }, violation)
            }
        }
    }
}

/// Some of a packet's instructions, as a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Members(pub u8);

impl Members {
    pub fn one(at: u8) -> Members {
        Members(1 << at)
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

    pub fn without(self, other: Members) -> Members {
        Members(self.0 & !other.0)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = u8> {
        (0..(u8::BITS - self.0.leading_zeros()) as u8).filter(move |&at| self.contains(at))
    }

    pub fn first(self) -> Option<u8> {
        (self.0 != 0).then(|| self.0.trailing_zeros() as u8)
    }
}

impl std::ops::BitOr for Members {
    type Output = Members;

    fn bitor(self, other: Members) -> Members {
        Members(self.0 | other.0)
    }
}

impl FromIterator<u8> for Members {
    fn from_iter<T: IntoIterator<Item = u8>>(places: T) -> Members {
        places.into_iter().fold(Members::default(), |set, at| set | Members::one(at))
    }
}
