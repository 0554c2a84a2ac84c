//! The status registers, and the system registers of the floating-point unit.

use crate::mir::Opcode;
use crate::targets::arm::isa::op;

/// A register that `vmrs` reads and `vmsr` may write. Each has opcodes of its own.
pub(crate) struct VfpSystemRegister {
    pub name: &'static str,
    pub read: Opcode,
    pub write: Option<Opcode>,
}

pub(crate) static VFP_SYSTEM_REGISTERS: [VfpSystemRegister; 8] = [
    VfpSystemRegister { name: "fpscr", read: op::VMRS, write: Some(op::VMSR) },
    VfpSystemRegister { name: "fpexc", read: op::VMRS_FPEXC, write: Some(op::VMSR_FPEXC) },
    VfpSystemRegister { name: "fpsid", read: op::VMRS_FPSID, write: Some(op::VMSR_FPSID) },
    VfpSystemRegister { name: "fpinst", read: op::VMRS_FPINST, write: Some(op::VMSR_FPINST) },
    VfpSystemRegister { name: "fpinst2", read: op::VMRS_FPINST2, write: Some(op::VMSR_FPINST2) },
    VfpSystemRegister { name: "mvfr0", read: op::VMRS_MVFR0, write: None },
    VfpSystemRegister { name: "mvfr1", read: op::VMRS_MVFR1, write: None },
    VfpSystemRegister { name: "mvfr2", read: op::VMRS_MVFR2, write: None },
];

/// The letters of the four bytes of a status register, from the lowest up. Each has a bit in the mask of `msr`.
const STATUS_FIELDS: &str = "cxsf";
/// The bit of that mask for the saved status register.
const SPSR_BIT: u32 = 1 << 4;

/// The mask of the `msr` that writes a register such as `cpsr_fc` or `apsr_nzcvq`.
pub(crate) fn status_register_mask(name: &str) -> Option<u32> {
    let (register, fields) = name.split_once('_').unwrap_or((name, ""));
    let letters = match (register, fields) {
        ("apsr", "" | "nzcvq") => "f",
        ("apsr", "g") => "s",
        ("apsr", "nzcvqg") => "fs",
        ("cpsr" | "spsr", "" | "all") => "fc",
        ("cpsr" | "spsr", _) => fields,
        _ => return None,
    };
    let mut mask = if register == "spsr" { SPSR_BIT } else { 0 };
    for letter in letters.chars() {
        mask |= 1 << STATUS_FIELDS.find(letter)?;
    }
    Some(mask)
}

pub(crate) fn status_register_name(mask: u32) -> String {
    let letters = STATUS_FIELDS.char_indices().rev().filter(|&(bit, _)| mask >> bit & 1 != 0).map(|(_, letter)| letter);
    if mask & SPSR_BIT == 0 { "cpsr_" } else { "spsr_" }.chars().chain(letters).collect()
}
