//! Gives each instruction a slot, and each vector instruction its lanes.

use super::writes::is_gather;
use super::{Members, MemoryFault, SIZE, Violation};
use crate::targets::hexagon::isa::{Attrs, Core, Info, Kind};

const SLOT0: u8 = 1;
const SLOT1: u8 = 2;

/// What takes one place in the packet: an instruction, a compound or a duplex.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    pub members: Members,
    pub info: &'static Info,
    /// The slots that are open to it, as bits.
    pub open: u8,
    pub limit: Option<Limit>,
    pub slot: Option<u8>,
    pub lanes: u8,
}

/// Why an instruction cannot have all its slots in this packet. The number is the instruction that causes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Slot1Taken(u8),
    Slot1OnlyAlu(u8),
    Slot1NoStore(u8),
    /// A packet's only load, or only store, runs in slot 0.
    LoneAccess,
    /// Accesses that keep their order get slot 1, then slot 0.
    AccessOrder,
}

impl Unit {
    pub fn new(members: Members, info: &'static Info, core: Core) -> Unit {
        Unit { members, info, open: info.slots(core), limit: None, slot: None, lanes: 0 }
    }

    fn narrow(&mut self, slots: u8, limit: Limit) {
        if self.open & !slots != 0 {
            self.open &= slots;
            self.limit = Some(limit);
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

    /// Whether it needs slot 0 or 1.
    pub fn uses_memory_slot(&self) -> bool {
        self.is_load() || self.is_store() || self.info.kind == Kind::Ncj
    }
}

fn count(units: &[Unit], wanted: impl Fn(&Unit) -> bool) -> usize {
    units.iter().filter(|unit| wanted(unit)).count()
}

fn members(units: &[Unit], wanted: impl Fn(&Unit) -> bool) -> Members {
    units.iter().filter(|unit| wanted(unit)).fold(Members::default(), |all, unit| all | unit.members)
}

/// Fills in the units' slots and lanes. Where that fails, as many as possible get a slot.
pub(super) fn assign(units: &mut [Unit], in_order: bool, core: Core) -> Result<(), Violation> {
    let all = units.iter().fold(Attrs::empty(), |all, unit| all | unit.info.attrs);
    let memory = if units.iter().any(Unit::uses_memory_slot) { share_memory_slots(units, in_order) } else { Ok(()) };
    let seated = units.len() <= SIZE && seat(units, 0, SIZE as u8);
    if !seated {
        seat_some(units);
    }
    if units.len() > SIZE {
        return Err(Violation::TooManyInstrs);
    }
    memory?;
    if !seated {
        return Err(Violation::Slots(fewest_that_fail(units, |some| seat(some, 0, SIZE as u8))));
    }
    if all.contains(Attrs::HVX) && !share_lanes(units, 0, core) {
        return Err(Violation::Lanes(fewest_that_fail(units, |some| share_lanes(some, 0, core))));
    }
    Ok(())
}

fn share_memory_slots(units: &mut [Unit], in_order: bool) -> Result<(), Violation> {
    let slot0_store = units
        .iter()
        .any(|unit| unit.is_store() && unit.open == SLOT0 && !matches!(unit.info.kind, Kind::V2ldst | Kind::V4ldst));
    close_slot1(units);
    let fault = |fault, wanted: fn(&Unit) -> bool| Err(Violation::Memory(fault, members(units, wanted)));
    let (loads, stores) = (count(units, Unit::is_load), count(units, Unit::is_store));
    let updates = count(units, |unit| unit.info.kind == Kind::V4ldst);
    if count(units, Unit::is_vector_load) > 1 || count(units, |unit| unit.info.kind == Kind::CviZw) > 1 {
        return fault(MemoryFault::VectorLoads, |unit| unit.is_load() && unit.info.has(Attrs::HVX));
    } else if count(units, Unit::is_vector_store) > 1 {
        return fault(MemoryFault::VectorStores, Unit::is_vector_store);
    } else if updates > 0 && stores > 1 {
        return fault(MemoryFault::StoreWithUpdate, Unit::is_store);
    } else if count(units, |unit| unit.is_load() || unit.is_store()) > 2 {
        return fault(MemoryFault::TooMany, |unit| unit.is_load() || unit.is_store());
    }

    let lone_load = loads == 1 && updates == 0 && count(units, Unit::uses_memory_slot) == 1;
    let mut in_turn = [SLOT1, SLOT0].into_iter();
    for at in 0..units.len() {
        let info = units[at].info;
        if info.has(Attrs::LOADS) && lone_load {
            if !is_gather(info.kind) {
                units[at].narrow(SLOT0, Limit::LoneAccess);
            }
        } else if info.has(Attrs::LOADS) && loads > 0 && in_order {
            units[at].narrow(in_turn.next().unwrap_or(0), Limit::AccessOrder);
        }
        if info.has(Attrs::STORES) && stores > 0 && !slot0_store {
            let slot0_wanted = units.iter().any(|other| other.open == SLOT0 && other.members != units[at].members);
            if stores == 1 && (loads == 0 || !in_order && !slot0_wanted) {
                units[at].narrow(SLOT0, Limit::LoneAccess);
            } else {
                units[at].narrow(in_turn.next().unwrap_or(0), Limit::AccessOrder);
            }
        }
    }
    Ok(())
}

fn close_slot1(units: &mut [Unit]) {
    let cause = |attrs| members(units, |unit| unit.info.has(attrs)).first();
    let causes = [Attrs::BLOCKS_SLOT1, Attrs::SLOT1_ALU_ONLY, Attrs::NO_SLOT1_STORE].map(cause);
    for unit in units {
        match causes {
            [Some(cause), ..] => unit.narrow(!SLOT1, Limit::Slot1Taken(cause)),
            [_, Some(cause), _] if unit.info.kind != Kind::Alu32 => unit.narrow(!SLOT1, Limit::Slot1OnlyAlu(cause)),
            [.., Some(cause)] if unit.info.has(Attrs::STORES) => unit.narrow(!SLOT1, Limit::Slot1NoStore(cause)),
            _ => {}
        }
    }
}

/// Searches from the highest slot down. A branch must run in a slot below `last_branch`, to keep their order.
fn seat(units: &mut [Unit], taken: u8, last_branch: u8) -> bool {
    let Some((unit, rest)) = units.split_first_mut() else { return true };
    let branches = unit.info.has(Attrs::BRANCHES);
    let mut free = unit.open & !taken & if branches { (1 << last_branch) - 1 } else { u8::MAX };
    while free != 0 {
        let slot = free.ilog2() as u8;
        if seat(rest, taken | 1 << slot, if branches { slot } else { last_branch }) {
            unit.slot = Some(slot);
            return true;
        }
        free ^= 1 << slot;
    }
    false
}

/// Seats each unit that fits beside those before it.
fn seat_some(units: &mut [Unit]) {
    let mut seated = smallvec::SmallVec::<[Unit; SIZE + 1]>::new();
    for unit in units.iter() {
        seated.push(*unit);
        if !seat(&mut seated, 0, SIZE as u8) {
            seated.pop();
        }
    }
    for unit in units {
        unit.slot = seated.iter().find(|other| other.members == unit.members).and_then(|other| other.slot);
    }
}

fn share_lanes(units: &mut [Unit], taken: u8, core: Core) -> bool {
    let Some((unit, rest)) = units.split_first_mut() else { return true };
    let choices = unit.info.lanes(core).choices().iter().filter(|&&lanes| lanes & taken == 0);
    choices
        .copied()
        .find(|&lanes| share_lanes(rest, taken | lanes, core))
        .inspect(|&lanes| unit.lanes = lanes)
        .is_some()
}

/// Leaves out every unit without which `fits` still fails.
fn fewest_that_fail(units: &[Unit], fits: impl Fn(&mut [Unit]) -> bool) -> Members {
    let mut rivals = smallvec::SmallVec::<[Unit; SIZE]>::from_slice(units);
    for at in (0..units.len()).rev() {
        let unit = rivals.remove(at);
        if fits(&mut rivals) {
            rivals.insert(at, unit);
        }
    }
    members(&rivals, |_| true)
}
