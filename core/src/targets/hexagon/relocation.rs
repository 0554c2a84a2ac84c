//! The ways in which an operand can name a symbol other than by its absolute address.

use crate::mir::{Address, Base, Function, Operand};

#[derive(Clone, Copy)]
pub(super) struct Relocation {
    /// What MIR has in `target-flags(...)`.
    target_flag: &'static str,
    /// What assembly has after the `@`.
    pub specifier: &'static str,
}

impl Relocation {
    /// The distance from the packet.
    pub const PCREL: Relocation = Relocation { target_flag: "hexagon-pcrel", specifier: "PCREL" };
    /// The offset of the GOT entry that holds the address.
    pub const GOT: Relocation = Relocation { target_flag: "hexagon-got", specifier: "GOT" };
    /// The offset from the thread pointer.
    pub const TPREL: Relocation = Relocation { target_flag: "hexagon-tprel", specifier: "TPREL" };
    /// The address of the GOT entry that holds the offset from the thread pointer.
    pub const IE: Relocation = Relocation { target_flag: "hexagon-ie", specifier: "IE" };
    /// The offset of that entry.
    pub const IEGOT: Relocation = Relocation { target_flag: "hexagon-iegot", specifier: "IEGOT" };
    /// The offset of the GOT entries that are the argument of `__tls_get_addr`.
    pub const GDGOT: Relocation = Relocation { target_flag: "hexagon-gdgot", specifier: "GDGOT" };
    /// The call of `__tls_get_addr` for a variable.
    pub const GDPLT: Relocation = Relocation { target_flag: "hexagon-gdplt", specifier: "GDPLT" };

    const ALL: [Relocation; 7] = [Self::PCREL, Self::GOT, Self::TPREL, Self::IE, Self::IEGOT, Self::GDGOT, Self::GDPLT];

    pub fn of(func: &Function, address: Address) -> Option<Relocation> {
        let flags = func.symbols.target_flags(address.flags);
        Relocation::ALL.into_iter().find(|relocation| relocation.target_flag == flags)
    }

    pub fn operand(self, func: &mut Function, base: Base, offset: i32) -> Operand {
        let flags = func.symbols.intern_target_flags(self.target_flag).expect("selection uses only a few flags");
        Operand::Address(Address { base, offset, flags })
    }
}
