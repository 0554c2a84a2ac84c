//! The questions that can be asked of every target's table.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::ids::*;
use crate::op;
use crate::pool::{Lists, Sets, Strings};

/// The opcodes and registers of one target.
pub struct Isa {
    /// Sorted, apart for the target-independent opcodes and the target's own.
    pub(crate) opcode_names: Strings,
    /// Many opcodes differ only in name, so the next six columns have one row for each shape of opcode.
    pub(crate) shapes: &'static [u16],
    pub(crate) flags: &'static [u32],
    pub(crate) def_counts: &'static [u8],
    pub(crate) sizes: &'static [u8],
    pub(crate) operands: Lists<OperandDesc>,
    pub(crate) implicit_defs: Lists<PhysReg>,
    pub(crate) implicit_uses: Lists<PhysReg>,

    pub(crate) reg_names: Strings,
    pub(crate) regs_by_name: OnceLock<FxHashMap<&'static str, PhysReg>>,
    pub(crate) encodings: &'static [u16],
    pub(crate) units: Lists<RegUnit>,
    pub(crate) unit_count: u16,
    /// Sorted pairs of a subregister index and what to add to the register's number, wrapping.
    pub(crate) parts: Lists<(u16, u16)>,

    /// A class comes before its subclasses.
    pub(crate) class_names: Strings,
    pub(crate) class_bits: &'static [u16],
    pub(crate) members: Lists<PhysReg>,
    pub(crate) member_sets: Sets,
    pub(crate) subclasses: Sets,

    pub(crate) sub_reg_names: Strings,
    pub(crate) sub_reg_bits: &'static [(u16, u16)],
    /// For each subregister index, the most finely divided register that has it.
    pub(crate) sub_reg_examples: &'static [u16],

    pub(crate) mask_names: Strings,
    pub(crate) masks: Sets,
}

/// Opcodes.
impl Isa {
    pub fn opcode_count(&self) -> usize {
        self.shapes.len()
    }

    #[inline]
    pub fn opcode_name(&self, op: Opcode) -> &'static str {
        self.opcode_names.get(op.0)
    }

    /// Never gives [`op::UNKNOWN`].
    pub fn opcode_named(&self, name: &str) -> Option<Opcode> {
        let names = &self.opcode_names;
        let generic = names.search(op::UNKNOWN.0 + 1..op::GENERIC_COUNT, name);
        generic.or_else(|| names.search(op::GENERIC_COUNT..names.count(), name)).map(Opcode)
    }

    #[inline(always)]
    fn shape(&self, op: Opcode) -> u16 {
        self.shapes[usize::from(op.0)]
    }

    #[inline(always)]
    pub fn flags(&self, op: Opcode) -> OpFlags {
        OpFlags::from_bits_retain(self.flags[usize::from(self.shape(op))])
    }

    /// How many of the leading operands are defs.
    #[inline]
    pub fn num_defs(&self, op: Opcode) -> usize {
        self.def_counts[usize::from(self.shape(op))].into()
    }

    #[inline]
    pub fn operands(&self, op: Opcode) -> &'static [OperandDesc] {
        self.operands.get(self.shape(op))
    }

    #[inline]
    pub fn implicit_defs(&self, op: Opcode) -> &'static [PhysReg] {
        self.implicit_defs.get(self.shape(op))
    }

    #[inline]
    pub fn implicit_uses(&self, op: Opcode) -> &'static [PhysReg] {
        self.implicit_uses.get(self.shape(op))
    }

    /// In bytes, without literals and extenders.
    #[inline]
    pub fn size(&self, op: Opcode) -> u32 {
        self.sizes[usize::from(self.shape(op))].into()
    }
}

/// Registers.
impl Isa {
    /// One more than the highest register number.
    #[inline]
    pub fn reg_count(&self) -> usize {
        self.encodings.len()
    }

    /// MIR's spelling, without the `$`.
    #[inline]
    pub fn reg_name(&self, reg: PhysReg) -> &'static str {
        self.reg_names.get(reg.0)
    }

    pub fn reg_named(&self, name: &str) -> Option<PhysReg> {
        let index = || (0..self.reg_names.count()).map(|reg| (self.reg_names.get(reg), PhysReg(reg))).collect();
        self.regs_by_name.get_or_init(index).get(name).copied()
    }

    #[inline]
    pub fn encoding(&self, reg: PhysReg) -> u16 {
        self.encodings[usize::from(reg.0)]
    }

    /// In ascending order.
    #[inline]
    pub fn units(&self, reg: PhysReg) -> &'static [RegUnit] {
        self.units.get(reg.0)
    }

    #[inline]
    pub fn unit_count(&self) -> usize {
        self.unit_count.into()
    }

    pub fn overlap(&self, a: PhysReg, b: PhysReg) -> bool {
        let (mut a, mut b) = (self.units(a), self.units(b));
        if let ([a], [b]) = (a, b) {
            return a == b;
        }
        while let ([first_a, rest_a @ ..], [first_b, rest_b @ ..]) = (a, b) {
            match first_a.cmp(first_b) {
                std::cmp::Ordering::Equal => return true,
                std::cmp::Ordering::Less => a = rest_a,
                std::cmp::Ordering::Greater => b = rest_b,
            }
        }
        false
    }

    /// `SubReg(0)` gives `reg` itself.
    #[inline]
    pub fn sub_reg(&self, reg: PhysReg, sub: SubReg) -> Option<PhysReg> {
        if sub.0 == 0 {
            return Some(reg);
        }
        let parts = self.parts.get(reg.0);
        let found = parts.binary_search_by_key(&sub.0, |&(index, _)| index).ok()?;
        Some(PhysReg(reg.0.wrapping_add(parts[found].1)))
    }

    /// Every part of `reg`, and the parts of those.
    pub fn sub_regs(&self, reg: PhysReg) -> impl Iterator<Item = (SubReg, PhysReg)> + use<> {
        self.parts.get(reg.0).iter().map(move |&(sub, step)| (SubReg(sub), PhysReg(reg.0.wrapping_add(step))))
    }
}

/// Register classes.
impl Isa {
    pub fn class_count(&self) -> usize {
        self.class_bits.len()
    }

    /// MIR's spelling, which is in lower case.
    pub fn class_name(&self, class: RegClass) -> &'static str {
        self.class_names.get(class.0)
    }

    pub fn class_named(&self, name: &str) -> Option<RegClass> {
        self.class_names.position(name).map(RegClass)
    }

    /// In LLVM's default order of allocation, reserved registers included.
    #[inline]
    pub fn members(&self, class: RegClass) -> &'static [PhysReg] {
        self.members.get(class.0)
    }

    #[inline]
    pub fn contains(&self, class: RegClass, reg: PhysReg) -> bool {
        self.member_sets.contains(class.0, reg.0)
    }

    #[inline]
    pub fn class_bits(&self, class: RegClass) -> u32 {
        self.class_bits[usize::from(class.0)].into()
    }

    /// Whether `inner` is `outer` or a subclass of it.
    #[inline]
    pub fn has_subclass(&self, outer: RegClass, inner: RegClass) -> bool {
        self.subclasses.contains(outer.0, inner.0)
    }

    /// The largest class that lies within both.
    pub fn common_subclass(&self, a: RegClass, b: RegClass) -> Option<RegClass> {
        if a == b {
            return Some(a);
        }
        let mut candidates = (a.max(b).0..self.class_names.count()).map(RegClass);
        candidates.find(|&class| self.has_subclass(a, class) && self.has_subclass(b, class))
    }
}

/// Subregister indices and register masks.
impl Isa {
    pub fn sub_reg_name(&self, sub: SubReg) -> &'static str {
        self.sub_reg_names.get(sub.0)
    }

    pub fn sub_reg_named(&self, name: &str) -> Option<SubReg> {
        self.sub_reg_names.position(name).map(SubReg)
    }

    /// Empty for `SubReg(0)`, and for an index whose bits are not adjacent.
    #[inline]
    pub fn sub_reg_bits(&self, sub: SubReg) -> Range<u32> {
        let (start, end) = self.sub_reg_bits[usize::from(sub.0)];
        start.into()..end.into()
    }

    /// The index of part `inner` of part `outer`.
    pub fn compose(&self, outer: SubReg, inner: SubReg) -> Option<SubReg> {
        if outer.0 == 0 || inner.0 == 0 {
            return Some(outer.max(inner));
        }
        let whole = PhysReg(self.sub_reg_examples[usize::from(outer.0)]);
        let part = self.sub_reg(self.sub_reg(whole, outer)?, inner)?;
        self.sub_regs(whole).find(|&(_, reg)| reg == part).map(|(sub, _)| sub)
    }

    /// MIR's spelling, which is in lower case.
    pub fn reg_mask_name(&self, mask: RegMask) -> &'static str {
        self.mask_names.get(mask.0)
    }

    pub fn reg_mask_named(&self, name: &str) -> Option<RegMask> {
        self.mask_names.position(name).map(RegMask)
    }

    #[inline]
    pub fn mask_keeps(&self, mask: RegMask, reg: PhysReg) -> bool {
        self.masks.contains(mask.0, reg.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{amdgpu, arm, hexagon};

    #[test]
    fn names_lead_back_to_numbers() {
        for isa in [&hexagon::ISA, &arm::ISA, &amdgpu::ISA] {
            for op in (1..isa.opcode_count() as u16).map(Opcode) {
                assert_eq!(isa.opcode_named(isa.opcode_name(op)), Some(op));
            }
            for reg in (0..isa.reg_count() as u16).map(PhysReg) {
                assert_eq!(isa.reg_named(isa.reg_name(reg)), Some(reg));
            }
            assert_eq!(isa.opcode_named("COPY"), Some(op::COPY));
            assert!(isa.flags(op::UNKNOWN).contains(OpFlags::MAY_STORE | OpFlags::SIDE_EFFECTS));
        }
    }

    #[test]
    fn parts_lie_within_the_whole() {
        for isa in [&hexagon::ISA, &arm::ISA, &amdgpu::ISA] {
            for reg in (0..isa.reg_count() as u16).map(PhysReg) {
                for (_, part) in isa.sub_regs(reg) {
                    assert!(isa.units(reg).binary_search(&isa.units(part)[0]).is_ok(), "{}", isa.reg_name(reg));
                }
            }
        }
    }

    #[test]
    fn hexagon_pairs_and_classes() {
        use hexagon::{ISA, class, reg, sub};
        assert_eq!(ISA.sub_reg(reg::D1, sub::isub_hi), Some(reg::R3));
        assert!(ISA.overlap(reg::D1, reg::R2) && !ISA.overlap(reg::D1, reg::R4));
        assert_eq!(ISA.common_subclass(class::IntRegs, class::GeneralSubRegs), Some(class::GeneralSubRegs));
        assert_eq!(ISA.common_subclass(class::IntRegs, class::PredRegs), None);
        assert_eq!(ISA.sub_reg_bits(sub::vsub_hi), 1024..2048);
    }

    #[test]
    fn arm_composes_indices_and_keeps_callee_saved_registers() {
        use arm::{ISA, mask, reg, sub};
        assert_eq!(ISA.compose(sub::dsub_1, sub::ssub_1), Some(sub::ssub_3));
        assert_eq!(ISA.compose(sub::ssub_1, sub::dsub_1), None);
        assert!(ISA.mask_keeps(mask::CSR_AAPCS, reg::D8) && !ISA.mask_keeps(mask::CSR_AAPCS, reg::R0));
    }

    #[test]
    fn amdgpu_tuples() {
        use amdgpu::{ISA, class, sub};
        let tuple = ISA.reg_named("sgpr20_sgpr21_sgpr22_sgpr23").unwrap();
        assert_eq!(ISA.sub_reg(tuple, sub::sub2_sub3), ISA.reg_named("sgpr22_sgpr23"));
        assert!(ISA.contains(class::SGPR_128, tuple));
        assert_eq!(ISA.compose(sub::sub2_sub3, sub::sub1), Some(sub::sub3));
    }
}
