//! The symbols that a program uses and does not define. Each gets an address at which there is no memory, so a call
//! comes to the simulator, which runs the supplied routine of that name, and anything else faults.

use rustc_hash::FxHashMap;

use super::call::Routine;
use super::library;
use super::processor::Simulator;

/// Programs are linked from here on, so that every kind of call reaches the addresses below.
pub(super) const PROGRAM_BASE: u32 = 0x10_0000;
const START: u32 = 0x1_0000;
/// So that an access to a field of an undefined variable can still be told by its address.
const SPACING: u32 = 64;

pub(super) struct Extern {
    pub name: String,
    pub routine: Option<Routine>,
}

#[derive(Default)]
pub(super) struct Externs {
    list: Vec<Extern>,
    addresses: FxHashMap<String, u32>,
}

impl Externs {
    /// None once there is no room left.
    pub fn address(&mut self, name: &str, simulator: &Simulator) -> Option<u32> {
        if let Some(&address) = self.addresses.get(name) {
            return Some(address);
        }
        let address = Some(START + SPACING * self.list.len() as u32).filter(|&address| address < PROGRAM_BASE)?;
        let routine = (simulator.routine)(name).or_else(|| library::routine(name));
        self.list.push(Extern { name: name.to_owned(), routine });
        self.addresses.insert(name.to_owned(), address);
        Some(address)
    }

    /// The one whose address this is, or is shortly after.
    pub fn around(&self, address: u32) -> Option<&Extern> {
        self.list.get((address.checked_sub(START)? / SPACING) as usize)
    }

    pub fn at(&self, address: u32) -> Option<&Extern> {
        if address.is_multiple_of(SPACING) { self.around(address) } else { None }
    }
}
