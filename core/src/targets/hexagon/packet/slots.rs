//! Gives each instruction a slot, and each vector instruction its lanes.

use super::writes::is_gather;
use super::{InstrMask, MemoryConflict, PACKET_SIZE, Violation};
use crate::mir::Opcode;
use crate::targets::hexagon::isa::{self, Attrs, Core, Info, Kind};

const SLOT0: u8 = 1;
const SLOT1: u8 = 2;

/// What takes one word of the packet: an instruction, a compound or a duplex.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    pub members: InstrMask,
    pub info: &'static Info,
    /// The mask of the slots that it may take.
    pub allowed: u8,
    pub restriction: Option<SlotRestriction>,
    pub slot: Option<u8>,
    pub lanes: u8,
}

/// Why an instruction cannot have all its slots in this packet. The number is the instruction that causes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SlotRestriction {
    Slot1Blocked(u8),
    Slot1OnlyAlu(u8),
    Slot1NoStore(u8),
    /// A packet's only load, or only store, runs in slot 0.
    LoneAccess,
    /// Accesses that keep their order get slot 1, then slot 0.
    AccessOrder,
}

impl Unit {
    pub fn new(members: InstrMask, info: &'static Info, core: Core) -> Unit {
        Unit { members, info, allowed: info.slots(core), restriction: None, slot: None, lanes: 0 }
    }

    fn restrict(&mut self, slots: u8, restriction: SlotRestriction) {
        if self.allowed & !slots != 0 {
            self.allowed &= slots;
            self.restriction = Some(restriction);
        }
    }

    fn is_vector_load(&self) -> bool {
        matches!(self.info.kind, Kind::CviVmLd | Kind::CviVmTmpLd | Kind::CviVmVpLdu) || is_gather(self.info.kind)
    }

    fn is_vector_store(&self) -> bool {
        use Kind::*;
        matches!(self.info.kind, CviVmSt | CviVmStu | CviVmNewSt | CviScatter | CviScatterDv | CviScatterNewRst)
    }

    /// Cache operations count as loads or stores by their type, and so does `vextract`.
    fn is_load(&self) -> bool {
        match self.info.kind {
            Kind::Ld | Kind::CviZw | Kind::V4ldst => true,
            Kind::V2ldst => self.info.has(Attrs::LOADS),
            _ => self.is_vector_load(),
        }
    }

    fn is_store(&self) -> bool {
        match self.info.kind {
            Kind::St | Kind::V4ldst => true,
            Kind::V2ldst => !self.info.has(Attrs::LOADS),
            _ => self.is_vector_store(),
        }
    }

    fn is_memop(&self) -> bool {
        self.info.kind == Kind::V4ldst
    }

    /// Whether it needs slot 0 or 1.
    pub fn uses_memory_slot(&self) -> bool {
        self.is_load() || self.is_store() || self.info.kind == Kind::Ncj
    }
}

fn count(units: &[Unit], wanted: impl Fn(&Unit) -> bool) -> usize {
    units.iter().filter(|unit| wanted(unit)).count()
}

fn members(units: &[Unit], wanted: impl Fn(&Unit) -> bool) -> InstrMask {
    units.iter().filter(|unit| wanted(unit)).fold(InstrMask::default(), |all, unit| all | unit.members)
}

/// Fills in the units' slots and lanes. Where that fails, as many as possible get a slot.
pub(super) fn assign(units: &mut [Unit], mem_noshuf: bool, core: Core) -> Result<(), Violation> {
    let all = units.iter().fold(Attrs::empty(), |all, unit| all | unit.info.attrs);
    let memory =
        if units.iter().any(Unit::uses_memory_slot) { restrict_memory_slots(units, mem_noshuf) } else { Ok(()) };
    let assigned = units.len() <= PACKET_SIZE && assign_slots(units, 0, PACKET_SIZE as u8);
    if !assigned {
        assign_some_slots(units);
    }
    if units.len() > PACKET_SIZE {
        return Err(Violation::TooManyInstrs);
    }
    memory?;
    if !assigned {
        return Err(Violation::Slots(minimal_conflict(units, |some| assign_slots(some, 0, PACKET_SIZE as u8))));
    }
    if all.contains(Attrs::HVX) && !assign_lanes(units, 0, core) {
        return Err(Violation::Lanes(minimal_conflict(units, |some| assign_lanes(some, 0, core))));
    }
    Ok(())
}

/// Whether a packet has slots and lanes for these instructions, whatever their operands.
pub(crate) fn have_units(opcodes: &[Opcode], core: Core) -> bool {
    let unit = |(&opcode, at)| Unit::new(InstrMask::one(at), isa::info(opcode), core);
    let mut units: smallvec::SmallVec<[Unit; PACKET_SIZE]> = opcodes.iter().zip(0..).map(unit).collect();
    assign(&mut units, false, core).is_ok()
}

fn restrict_memory_slots(units: &mut [Unit], mem_noshuf: bool) -> Result<(), Violation> {
    let slot0_store = units
        .iter()
        .any(|unit| unit.is_store() && unit.allowed == SLOT0 && !matches!(unit.info.kind, Kind::V2ldst | Kind::V4ldst));
    restrict_slot1(units);
    let accesses = count(units, Unit::uses_memory_slot);
    if accesses > 1 {
        check_accesses(units)?;
    }

    let (loads, stores) = (count(units, Unit::is_load), count(units, Unit::is_store));
    let lone_load = loads == 1 && accesses == 1 && !units.iter().any(Unit::is_memop);
    let mut in_turn = [SLOT1, SLOT0].into_iter();
    for at in 0..units.len() {
        let info = units[at].info;
        if info.has(Attrs::LOADS) && lone_load {
            if !is_gather(info.kind) {
                units[at].restrict(SLOT0, SlotRestriction::LoneAccess);
            }
        } else if info.has(Attrs::LOADS) && loads > 0 && mem_noshuf {
            units[at].restrict(in_turn.next().unwrap_or(0), SlotRestriction::AccessOrder);
        }
        if info.has(Attrs::STORES) && stores > 0 && !slot0_store {
            let slot0_wanted = units.iter().any(|other| other.allowed == SLOT0 && other.members != units[at].members);
            if stores == 1 && (loads == 0 || !mem_noshuf && !slot0_wanted) {
                units[at].restrict(SLOT0, SlotRestriction::LoneAccess);
            } else {
                units[at].restrict(in_turn.next().unwrap_or(0), SlotRestriction::AccessOrder);
            }
        }
    }
    Ok(())
}

/// The kinds of loads and stores that cannot share a packet.
fn check_accesses(units: &[Unit]) -> Result<(), Violation> {
    let conflict = |kind, wanted: fn(&Unit) -> bool| Err(Violation::Memory(kind, members(units, wanted)));
    if count(units, Unit::is_vector_load) > 1 || count(units, |unit| unit.info.kind == Kind::CviZw) > 1 {
        conflict(MemoryConflict::VectorLoads, |unit| unit.is_load() && unit.info.has(Attrs::HVX))
    } else if count(units, Unit::is_vector_store) > 1 {
        conflict(MemoryConflict::VectorStores, Unit::is_vector_store)
    } else if units.iter().any(Unit::is_memop) && count(units, Unit::is_store) > 1 {
        conflict(MemoryConflict::StoreWithMemop, Unit::is_store)
    } else if count(units, |unit| unit.is_load() || unit.is_store()) > 2 {
        conflict(MemoryConflict::TooMany, |unit| unit.is_load() || unit.is_store())
    } else {
        Ok(())
    }
}

fn restrict_slot1(units: &mut [Unit]) {
    const CAUSES: [Attrs; 3] = [Attrs::BLOCKS_SLOT1, Attrs::SLOT1_ALU_ONLY, Attrs::NO_SLOT1_STORE];
    if !units.iter().any(|unit| unit.info.has(Attrs::from_iter(CAUSES))) {
        return;
    }
    let causes = CAUSES.map(|attrs| members(units, |unit| unit.info.has(attrs)).first());
    for unit in units {
        match causes {
            [Some(cause), ..] => unit.restrict(!SLOT1, SlotRestriction::Slot1Blocked(cause)),
            [_, Some(cause), _] if unit.info.kind != Kind::Alu32 => {
                unit.restrict(!SLOT1, SlotRestriction::Slot1OnlyAlu(cause))
            }
            [.., Some(cause)] if unit.info.has(Attrs::STORES) => {
                unit.restrict(!SLOT1, SlotRestriction::Slot1NoStore(cause))
            }
            _ => {}
        }
    }
}

/// Searches from the highest slot down. A branch must run in a slot below `last_branch`, to keep their order.
fn assign_slots(units: &mut [Unit], taken: u8, last_branch: u8) -> bool {
    let Some((unit, rest)) = units.split_first_mut() else { return true };
    let branches = unit.info.has(Attrs::BRANCHES);
    let mut free = unit.allowed & !taken & if branches { (1 << last_branch) - 1 } else { u8::MAX };
    while free != 0 {
        let slot = free.ilog2() as u8;
        if assign_slots(rest, taken | 1 << slot, if branches { slot } else { last_branch }) {
            unit.slot = Some(slot);
            return true;
        }
        free ^= 1 << slot;
    }
    false
}

/// Gives a slot to each unit that fits beside those before it.
fn assign_some_slots(units: &mut [Unit]) {
    let mut assigned = smallvec::SmallVec::<[Unit; PACKET_SIZE + 1]>::new();
    for unit in units.iter() {
        assigned.push(*unit);
        if !assign_slots(&mut assigned, 0, PACKET_SIZE as u8) {
            assigned.pop();
        }
    }
    for unit in units {
        unit.slot = assigned.iter().find(|other| other.members == unit.members).and_then(|other| other.slot);
    }
}

fn assign_lanes(units: &mut [Unit], taken: u8, core: Core) -> bool {
    let Some((unit, rest)) = units.split_first_mut() else { return true };
    for &lanes in unit.info.lanes(core).choices() {
        if lanes & taken == 0 && assign_lanes(rest, taken | lanes, core) {
            unit.lanes = lanes;
            return true;
        }
    }
    false
}

/// Leaves out every unit without which `fits` still fails.
fn minimal_conflict(units: &[Unit], fits: impl Fn(&mut [Unit]) -> bool) -> InstrMask {
    let mut conflict = smallvec::SmallVec::<[Unit; PACKET_SIZE]>::from_slice(units);
    for at in (0..units.len()).rev() {
        let unit = conflict.remove(at);
        if fits(&mut conflict) {
            conflict.insert(at, unit);
        }
    }
    members(&conflict, |_| true)
}
