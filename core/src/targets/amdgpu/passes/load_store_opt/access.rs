//! What an access touches, and what in two accesses themselves keeps them from being one.

use smallvec::SmallVec;

use super::forms::{EARLY_CLOBBER, Family, Form, ImageName, WITHOUT_M0};
use super::{Blocker, Merger};
use crate::mir::{Function, InstFlags, InstId, MemFlags, Opcode, Operand, RegOperand, SubReg, op};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::S_MOV_B32;
use crate::targets::amdgpu::registers::RegFile;

/// The bit of a buffer instruction's cache policy that asks for swizzling.
const SWIZZLE: i64 = 1 << 3;
/// How many copies are looked through to find that two addresses are the same.
const MAX_COPY_DEPTH: usize = 4;

/// What accesses must share to be neighbours.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub is_store: bool,
    pub base: Base,
}

/// Accesses with the same base are at known distances.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Base {
    /// `Flat` stands for global accesses without a scalar base too.
    pub family: Family,
    pub addressing: u8,
    /// An image's operation, which is part of its base.
    pub operation: String,
    pub operands: SmallVec<[Operand; 3]>,
}

#[derive(Clone)]
pub(super) struct Access {
    pub form: Form,
    pub key: Key,
    /// In bytes. For an image, the mask of its channels.
    pub offset: i64,
    pub offset_position: usize,
    /// The pass has not made it.
    pub is_unmerged: bool,
}

impl Access {
    pub fn bytes(&self) -> i64 {
        4 * i64::from(self.form.dwords)
    }

    pub fn end(&self) -> i64 {
        self.offset + self.bytes()
    }

    /// The two offsets of an LDS instruction for both accesses from `base`, and whether they count 64 elements.
    pub fn pair_offsets(&self, other: &Access, base: i64) -> Option<([i64; 2], bool)> {
        [false, true].into_iter().find_map(|stride_64| {
            let unit = if stride_64 { 64 * self.bytes() } else { self.bytes() };
            let distances = [self.offset - base, other.offset - base];
            let fits = |distance: &i64| distance % unit == 0 && (0..256).contains(&(distance / unit));
            distances.iter().all(fits).then(|| (distances.map(|distance| distance / unit), stride_64))
        })
    }
}

/// The name of an image instruction, which the machine IR keeps as text.
pub(super) fn image_name(func: &Function, id: InstId) -> Option<ImageName<'_>> {
    let written = func.symbols.text(func[id].written.filter(|_| func[id].opcode == op::UNKNOWN)?);
    ImageName::parse(written.split(' ').next()?)
}

impl Merger<'_, '_> {
    pub(super) fn describe(&self, id: InstId) -> Option<Access> {
        let inst = &self.func[id];
        if inst.opcode == op::UNKNOWN {
            return self.describe_image(id);
        }
        let form = Form::of(inst.opcode).filter(|_| !inst.flags.contains(InstFlags::UNKNOWN_EFFECTS))?;
        let operands = inst.explicit();
        let offset_position = operands.len().checked_sub(form.family.modifiers() + 1)?;
        let offset = operands[offset_position].imm().filter(|&offset| i32::try_from(offset).is_ok())?;
        operands[form.data_position()].as_reg()?;
        let address = (0..offset_position).filter(|&position| position != form.data_position());
        let base = Base {
            family: if (form.family, form.addressing) == (Family::Global, 0) { Family::Flat } else { form.family },
            addressing: form.addressing,
            operation: String::new(),
            operands: address.map(|position| self.look_through_copies(operands[position])).collect(),
        };
        Some(Access { form, key: Key { is_store: form.is_store, base }, offset, offset_position, is_unmerged: true })
    }

    fn describe_image(&self, id: InstId) -> Option<Access> {
        let name = image_name(self.func, id).filter(|name| name.loads_channels())?;
        let operands = self.func[id].explicit();
        let offset_position = operands.iter().position(|operand| operand.as_reg().is_none())?;
        let (_, status, _) = name.modifiers()?;
        let mask = operands[offset_position].imm().filter(|mask| (1..16).contains(mask))?;
        operands.get(offset_position + status[status.len() - 1])?;
        self.func[self.func[id].result()?].class?;
        let base = Base {
            family: Family::Image,
            addressing: 0,
            operation: [name.operation, name.rest].concat(),
            operands: operands[1..offset_position].iter().map(|&operand| self.look_through_copies(operand)).collect(),
        };
        let form =
            Form { family: Family::Image, is_store: false, dwords: mask.count_ones(), addressing: 0, variant: 0 };
        Some(Access { form, key: Key { is_store: false, base }, offset: mask, offset_position, is_unmerged: true })
    }

    /// The constant or the earliest register that an operand is a copy of.
    pub(super) fn look_through_copies(&self, operand: Operand) -> Operand {
        let mut source = operand.as_read();
        for _ in 0..MAX_COPY_DEPTH {
            let Some(def) = source.whole_virt().and_then(|reg| self.def_use.def(reg)) else { break };
            match (self.func[def].opcode, &self.func[def].operands[..]) {
                (op::COPY | S_MOV_B32 | isa::op::V_MOV_B32_e32, [_, from, ..]) if from.phys().is_none() => {
                    source = from.as_read()
                }
                _ => break,
            }
        }
        source
    }

    pub(super) fn data(&self, id: InstId) -> RegOperand {
        let data = self.func[id].operands[self.accesses[&id].form.data_position()];
        *data.as_reg().expect("an access has its data in a register")
    }

    pub(super) fn data_file(&self, id: InstId) -> RegFile {
        RegFile::of(self.func, &Operand::Reg(self.data(id))).unwrap_or(RegFile::Vector)
    }

    /// The operands after the offset.
    fn modifiers(&self, id: InstId) -> &[Operand] {
        &self.func[id].explicit()[self.accesses[&id].offset_position + 1..]
    }

    fn is_set(&self, id: InstId, modifier: usize) -> bool {
        self.modifiers(id).get(modifier).is_some_and(|value| value.imm() != Some(0))
    }

    pub(super) fn is_invariant(&self, id: InstId) -> bool {
        let is_invariant = |flags: MemFlags| flags.contains(MemFlags::INVARIANT) && !flags.contains(MemFlags::STORE);
        self.func.access(id).is_some_and(|mem| is_invariant(mem.flags))
    }

    /// The kind of number in a typed access of 32-bit components, as an index into the GPU's formats.
    pub(super) fn number_format(&self, id: InstId) -> Option<usize> {
        let (format, dwords) = (self.modifiers(id)[0].imm()?, self.accesses[&id].form.dwords);
        self.gpu.dword_formats().iter().position(|formats| formats[dwords as usize - 1] == format)
    }

    /// What keeps an access from merging with any other.
    pub(super) fn own_blocker(&self, id: InstId) -> Option<Blocker> {
        let (access, data) = (&self.accesses[&id], self.data(id));
        let family = access.form.family;
        let Some(mem) = self.func.access(id) else { return Some(Blocker::NoMemOperand(id)) };
        if mem.is_ordered() {
            return Some(Blocker::Ordered(id));
        } else if data.reg.virt().is_none() || (data.is_def() && data.sub != SubReg(0)) {
            return Some(Blocker::PhysicalData(id));
        }
        match family {
            Family::Image => {
                let (_, status, packed) = image_name(self.func, id)?.modifiers()?;
                let class = self.func[data.reg.virt()?].class?;
                if status.iter().any(|&modifier| self.is_set(id, modifier - 1)) {
                    return Some(Blocker::StatusWord(id));
                }
                let is_packed =
                    self.is_set(id, packed - 1) || self.func.isa.class_bits(class) != 32 * access.form.dwords;
                is_packed.then_some(Blocker::PackedData(id))
            }
            Family::Lds
                if access.offset % access.bytes().min(8) != 0 || i64::from(mem.align) < access.bytes().min(8) =>
            {
                Some(Blocker::Misaligned(id))
            }
            Family::Lds if access.form.is_store && self.data_file(id) == RegFile::Accumulator => {
                Some(Blocker::Accumulator(id))
            }
            Family::Lds | Family::Global | Family::Flat => None,
            _ if access.offset % 4 != 0 => Some(Blocker::Misaligned(id)),
            Family::Buffer | Family::TypedBuffer if self.is_swizzled(id) => Some(Blocker::Swizzled(id)),
            Family::TypedBuffer if self.number_format(id).is_none() => Some(Blocker::NarrowFormat(id)),
            _ => None,
        }
    }

    fn is_swizzled(&self, id: InstId) -> bool {
        let [.., policy, swizzle] = self.modifiers(id) else { return false };
        swizzle.imm() != Some(0) || policy.imm().is_none_or(|policy| policy & SWIZZLE != 0)
    }

    /// What two fit accesses with one key do differently.
    pub(super) fn mismatch(&self, first: InstId, second: InstId) -> Option<Blocker> {
        let (form, other) = (self.accesses[&first].form, self.accesses[&second].form);
        let [own, others] = [first, second].map(|id| self.modifiers(id));
        let policy = match form.family {
            Family::Image => image_name(self.func, first)?.modifiers()?.0 - 1,
            family => usize::from(family == Family::TypedBuffer),
        };
        let is_nontemporal = |id| self.func.access(id).is_some_and(|mem| mem.flags.contains(MemFlags::NON_TEMPORAL));
        let implicit = |id: InstId| self.func[id].regs().filter(|reg| reg.is_implicit()).map(|reg| reg.reg);
        if (form.family != Family::Lds && own[policy] != others[policy])
            || is_nontemporal(first) != is_nontemporal(second)
        {
            Some(Blocker::CachePolicy)
        } else if form.family == Family::TypedBuffer && self.number_format(first) != self.number_format(second) {
            Some(Blocker::Format)
        } else if self.data_file(first) != self.data_file(second) {
            Some(Blocker::Accumulator(if self.data_file(first) == RegFile::Accumulator { first } else { second }))
        } else if (form.family != Family::TypedBuffer && own != others)
            || (form.variant != other.variant && !form.family.is_scalar())
            || (form.family == other.family && !implicit(first).eq(implicit(second)))
        {
            Some(Blocker::Modifiers)
        } else {
            None
        }
    }

    /// The instruction that does all of these accesses, which follow each other in memory.
    pub(super) fn wide_opcode(&self, members: &[InstId]) -> Option<Opcode> {
        let lowest = &self.accesses[&members[0]];
        let dwords = members.iter().map(|id| self.accesses[id].form.dwords).sum();
        let align = self.func.access(members[0])?.align;
        let mut form = Form { dwords, ..lowest.form };
        if members.iter().any(|id| self.accesses[id].form.family == Family::Flat) {
            form.family = Some(Family::Flat).filter(|_| lowest.offset >= 0)?;
        } else if form.family.is_scalar() {
            // An access that is aligned to its size lies in one page, so it cannot fault half done.
            form.variant = if self.may_replay && align < 4 * dwords { EARLY_CLOBBER } else { 0 };
        } else if form.family == Family::Lds && (dwords != 4 || align < 16 || form.variant != WITHOUT_M0) {
            return None;
        }
        form.opcode()
    }
}
