//! NEON's loads and stores. All have the same kinds of operands, in an order that the table tells.

use crate::diagnostics::Span;
use crate::mir::{Inst, Opcode, Operand, Operands, RegClass};
use crate::targets::arm::isa::{ISA, class};

/// A `vld` or `vst` with a list of registers.
#[derive(Clone, Copy)]
pub(crate) struct NeonAccess {
    pub opcode: Opcode,
    /// The register that is loaded.
    pub loaded: Option<Operand>,
    /// The register that is stored, or whose other lanes a load keeps.
    pub source: Option<Operand>,
    pub base: Operand,
    /// What the instruction asserts of its address, in bytes; or 0.
    pub align: i64,
    pub lane: i64,
    /// The result that is the address after the access.
    pub stepped: Option<Operand>,
    /// `$noreg` steps by the size of the access.
    pub step: Operand,
}

fn is_core(class: RegClass) -> bool {
    ISA.has_subclass(class::GPR, class)
}

impl NeonAccess {
    pub fn new(opcode: Opcode, base: Operand) -> NeonAccess {
        NeonAccess { opcode, loaded: None, source: None, base, align: 0, lane: 0, stepped: None, step: Operand::NO_REG }
    }

    /// The class of an opcode's list of registers.
    pub fn data_class(opcode: Opcode) -> RegClass {
        ISA.operands(opcode).iter().filter_map(|desc| desc.class).find(|&class| !is_core(class)).unwrap_or(class::DPR)
    }

    pub fn decode(inst: &Inst) -> Option<NeonAccess> {
        if !backlit_isa::neon::syntax(inst.opcode).contains(", [") {
            return None;
        }
        let mut access = NeonAccess::new(inst.opcode, Operand::NO_REG);
        for (role, &operand) in roles(inst.opcode).zip(&inst.operands) {
            match role {
                Role::Loaded => access.loaded = Some(operand),
                Role::Stepped => access.stepped = Some(operand),
                Role::Source => access.source = Some(operand),
                Role::Base => access.base = operand,
                Role::Step => access.step = operand,
                Role::Align => access.align = operand.imm()?,
                Role::Lane => access.lane = operand.imm()?,
            }
        }
        Some(access)
    }

    pub fn build(self, origin: Span) -> Inst {
        let operand = |role| match role {
            Role::Loaded => self.loaded.unwrap_or(Operand::NO_REG),
            Role::Stepped => self.stepped.unwrap_or(Operand::NO_REG),
            Role::Source => self.source.unwrap_or(Operand::NO_REG),
            Role::Base => self.base,
            Role::Step => self.step,
            Role::Align => Operand::Imm(self.align),
            Role::Lane => Operand::Imm(self.lane),
        };
        super::build(self.opcode, &roles(self.opcode).map(operand).collect::<Operands>(), origin)
    }

    /// The same access, which also adds `step` to its base. It must not do so yet.
    pub fn stepping(self, stepped: Operand, step: Operand) -> Option<NeonAccess> {
        let with = |end| backlit_isa::neon::with_form(&[backlit_isa::neon::form(self.opcode), end].concat());
        let fixed = if step == Operand::NO_REG { with("!") } else { None };
        Some(NeonAccess { opcode: fixed.or_else(|| with(", r"))?, stepped: Some(stepped), step, ..self })
    }

    pub fn bytes(self) -> i64 {
        let (mnemonic, operands) = backlit_isa::neon::form(self.opcode).split_once(' ').unwrap_or_default();
        let list = operands.split('}').next().unwrap_or_default();
        let (fields, lane_bits) = mnemonic["vld".len()..].split_once('.').unwrap_or_default();
        if list.contains('[') {
            fields.parse().unwrap_or(0) * lane_bits.parse().unwrap_or(0) / 8
        } else {
            8 * list.split(',').count() as i64
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Loaded,
    Stepped,
    Source,
    Base,
    Align,
    Step,
    Lane,
}

fn roles(opcode: Opcode) -> impl Iterator<Item = Role> {
    let operands = ISA.operands(opcode).iter().take_while(|desc| !desc.predicate).enumerate();
    operands.scan(Role::Loaded, move |previous, (nth, desc)| {
        *previous = match (desc.class.map(is_core), nth < ISA.num_defs(opcode), *previous) {
            (Some(false), true, _) => Role::Loaded,
            (Some(true), true, _) => Role::Stepped,
            (Some(false), ..) => Role::Source,
            (Some(true), _, Role::Align) => Role::Step,
            (Some(true), ..) => Role::Base,
            (None, _, Role::Base) => Role::Align,
            (None, ..) => Role::Lane,
        };
        Some(*previous)
    })
}
