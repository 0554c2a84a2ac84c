//! The machine and the ABI that a function is compiled for.

mod lowering;
mod machine;

use super::hvx;
use super::instructions::fits;
use super::isa::{self, Attrs, Core, ISA, class, reg};
use super::packet::{Layout, Pairing, SlotAssignment};
use crate::codegen::MirPassCx;
use crate::lir;
use crate::mir::{Opcode, PhysReg};
use crate::targets::{Features, SubtargetSpec};

const DEFAULT_HVX_BYTES: u32 = 128;

pub(super) struct HexagonSubtarget {
    pub core: Core,
    /// The size of an HVX register, if the function may use them.
    pub hvx_bytes: Option<u32>,
    /// The core whose vector instructions there are. A feature such as `hvxv66` makes it older than `core`.
    pub hvx_core: Core,
    pub has_hvx_ieee: bool,
    pub asks_for_qfloat: bool,
    /// Without this, each instruction is a packet of its own.
    pub has_packets: bool,
    pub has_memops: bool,
    pub has_new_value_jumps: bool,
    pub has_new_value_stores: bool,
    has_duplexes: bool,
    has_compounds: bool,
    /// Every direct call takes a constant extender.
    pub uses_long_calls: bool,
    pub is_position_independent: bool,
    /// Variadic arguments are passed like named ones, and a `va_list` has three pointers.
    pub is_musl: bool,
    /// Only the program itself writes these. They are neither allocated nor saved.
    reserved: Vec<PhysReg>,
    /// The single registers that can be allocated.
    allocatable: Vec<PhysReg>,
}

impl HexagonSubtarget {
    pub fn new(spec: &SubtargetSpec<'_>) -> HexagonSubtarget {
        let features = spec.features();
        let is_left_on = |name| features.get(name) != Some(false);
        let reserved = reserved_registers(features);
        let all = (reg::R0.0..=reg::R28.0).chain(reg::P0.0..=reg::P3.0).map(PhysReg);
        let mut allocatable: Vec<PhysReg> = all.filter(|reg| !reserved.contains(reg)).collect();
        let hvx_bytes = hvx_bytes(features);
        if hvx_bytes.is_some() {
            allocatable.extend((reg::V0.0..=reg::V31.0).map(PhysReg));
            allocatable.extend([class::HvxQR, class::ModRegs].into_iter().flat_map(|class| ISA.members(class)));
        }
        let core = Core::named(spec.cpu, true).expect("the table has every core that can be chosen");
        HexagonSubtarget {
            core,
            hvx_bytes,
            hvx_core: hvx_core(features, core),
            has_hvx_ieee: features.has("hvx-ieee-fp"),
            asks_for_qfloat: features.has("hvx-qfloat"),
            has_packets: is_left_on("packets"),
            has_memops: is_left_on("memops"),
            has_new_value_jumps: is_left_on("nvj"),
            has_new_value_stores: is_left_on("nvs"),
            has_duplexes: is_left_on("duplex"),
            has_compounds: is_left_on("compound"),
            uses_long_calls: features.has("long-calls"),
            is_position_independent: spec.relocation_model().is_position_independent(),
            is_musl: spec.triple.has("musl"),
            allocatable,
            reserved,
        }
    }

    pub fn of<'a>(cx: &MirPassCx<'a>) -> &'a HexagonSubtarget {
        lir::downcast(cx.subtarget)
    }

    /// Whether the function may use the instruction.
    pub fn has(&self, opcode: Opcode) -> bool {
        let has_unit = !isa::info(opcode).has(Attrs::HVX) || (self.hvx_bytes.is_some() && self.hvx_core.has(opcode));
        has_unit && self.core.has(opcode)
    }

    /// Whether vectors of `half` and `float` belong in HVX registers.
    pub fn has_hvx_floats(&self) -> bool {
        self.hvx_bytes.is_some() && self.hvx_core.version() >= 68
    }

    /// The bytes of an HVX register, for code that has one.
    pub fn vector_bytes(&self) -> u32 {
        self.hvx_bytes.unwrap_or(DEFAULT_HVX_BYTES)
    }

    /// Whether a vector access can have an offset or a step of so many bytes.
    pub fn fits_vector_offset(&self, opcode: Opcode, bytes: i64) -> bool {
        let length = i64::from(self.vector_bytes());
        bytes % length == 0 && hvx::offset_operand(opcode).is_some_and(|operand| fits(opcode, operand, bytes / length))
    }

    /// Whether the register, or a half of it, is reserved by a feature.
    pub fn is_reserved(&self, reg: PhysReg) -> bool {
        self.reserved.iter().any(|&reserved| ISA.overlap(reserved, reg))
    }

    /// Whether the register, or a part of it, may hold the compiler's own values.
    pub fn is_allocatable(&self, reg: PhysReg) -> bool {
        self.allocatable.iter().any(|&allocatable| ISA.overlap(allocatable, reg))
    }

    /// Whether a packet that the assembler accepts needs nothing that this subtarget lacks.
    pub fn accepts(&self, layout: &Layout) -> bool {
        let has_pairing = |assignment: &SlotAssignment| match assignment.partner {
            Some((Pairing::Duplex, _)) => self.has_duplexes,
            Some((Pairing::Compound, _)) => self.has_compounds,
            None => true,
        };
        !layout.needs_full_core && layout.assignments.iter().all(has_pairing)
    }

    pub fn accepts_all_pairs(&self) -> bool {
        self.has_duplexes && self.has_compounds
    }
}

/// Only a callee-saved register keeps its value through code that was compiled without the feature.
fn reserved_registers(features: Features<'_>) -> Vec<PhysReg> {
    let mut reserved = Vec::new();
    for (feature, is_on) in features.iter() {
        if let Some(named) = feature.strip_prefix("reserved-").and_then(|name| ISA.reg_named(name))
            && (reg::R16..=reg::R27).contains(&named)
        {
            reserved.retain(|&other| other != named);
            if is_on {
                reserved.push(named);
            }
        }
    }
    reserved
}

/// Every HVX feature implies `hvx`.
fn hvx_bytes(features: Features<'_>) -> Option<u32> {
    let mut bytes = None;
    for (feature, is_on) in features.iter() {
        match (feature, is_on) {
            ("hvx", false) => bytes = None,
            ("hvx-length64b", true) => bytes = Some(64),
            ("hvx-length128b", true) => bytes = Some(128),
            (_, true) if feature.starts_with("hvx") => bytes = bytes.or(Some(DEFAULT_HVX_BYTES)),
            _ => {}
        }
    }
    bytes
}

/// Each version of HVX implies the older ones. Without a version, it is that of the core.
fn hvx_core(features: Features<'_>, core: Core) -> Core {
    let mut newest = None;
    for (feature, is_on) in features.iter() {
        if let Some(version) = feature.strip_prefix("hvxv").and_then(|digits| digits.parse::<u8>().ok()) {
            newest = if is_on { newest.max(Some(version)) } else { newest.map(|on| on.min(version.saturating_sub(1))) };
        }
    }
    match newest {
        Some(version) if version < core.version() => {
            let older = Core::all(true).filter(|older| older.version() <= version && older.full_size().is_none());
            older.last().unwrap_or(core)
        }
        _ => core,
    }
}
