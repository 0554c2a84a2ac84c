//! What an access touches, and what in two accesses themselves keeps them from being one.

use smallvec::SmallVec;

use super::{Blocker, Merger};
use crate::mir::{self, Function, InstFlags, InstId, MemFlags, Opcode, Operand, RegOperand, SubReg};
use crate::targets::amdgpu::isa::op::S_MOV_B32;
use crate::targets::amdgpu::isa::{self, Action, Addressing, ImageOp, MemoryKind, MemoryOp, OperandName, Variant};
use crate::targets::amdgpu::registers::RegFile;

/// The bit of a buffer instruction's cache policy that asks for swizzling.
const SWIZZLE: i64 = 1 << 3;
/// How many copies are looked through to find that two addresses are the same.
const MAX_COPY_DEPTH: usize = 4;

/// What accesses must share to be merged.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub is_store: bool,
    pub base: Base,
}

/// Accesses with the same base are at known distances.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Base {
    /// `Flat` stands for global accesses without a scalar base too.
    pub kind: MemoryKind,
    pub addressing: Addressing,
    /// An image's operation, which is part of its base.
    pub operation: String,
    pub operands: SmallVec<[Operand; 3]>,
}

#[derive(Clone)]
pub(super) struct Access {
    pub op: MemoryOp,
    pub key: Key,
    /// In bytes. For an image, the mask of its channels.
    pub offset: i64,
    pub offset_position: usize,
    /// The position of the loaded or stored register among the operands.
    pub data_position: usize,
    /// Whether it is as the pass found it.
    pub is_unmerged: bool,
}

impl Access {
    pub fn bytes(&self) -> i64 {
        self.op.bytes.into()
    }

    pub fn end(&self) -> i64 {
        self.offset + self.bytes()
    }

    /// The two offsets of an LDS instruction for both accesses from `base`, and whether they count 64 elements.
    pub fn pair_offsets(&self, other: &Access, base: i64) -> Option<([i64; 2], bool)> {
        for stride_64 in [false, true] {
            let unit = if stride_64 { 64 * self.bytes() } else { self.bytes() };
            let distances = [self.offset - base, other.offset - base];
            let fits = |distance: &i64| distance % unit == 0 && (0..256).contains(&(distance / unit));
            if distances.iter().all(fits) {
                return Some((distances.map(|distance| distance / unit), stride_64));
            }
        }
        None
    }
}

/// The name of an opcode that is not in the table, which the machine IR keeps as text.
pub(super) fn unknown_opcode(func: &Function, id: InstId) -> Option<&str> {
    if func[id].opcode != mir::op::UNKNOWN {
        return None;
    }
    func.symbols.text(func[id].written?).split(' ').next()
}

pub(super) fn image_op(func: &Function, id: InstId) -> Option<ImageOp<'_>> {
    ImageOp::named(unknown_opcode(func, id)?)
}

impl Merger<'_, '_> {
    /// None for an instruction that is no plain load or store.
    pub(super) fn describe(&self, id: InstId) -> Option<Access> {
        use OperandName::*;
        let inst = &self.func[id];
        if inst.opcode == mir::op::UNKNOWN {
            return self.describe_image(id);
        }
        let op = MemoryOp::of(inst.opcode)?;
        let (operands, names) = (inst.explicit(), isa::operand_names(inst.opcode));
        let is_plain = matches!(op.action, Action::Load | Action::Store) || op.bytes < 4;
        if !is_plain || operands.len() != names.len() || inst.flags.contains(InstFlags::UNKNOWN_EFFECTS) {
            return None;
        }
        let offset_position = isa::operand_index(inst.opcode, Offset)?;
        let data_position = names.iter().position(|name| matches!(name, Vdst | Sdst | Vdata | Data0))?;
        let offset = i32::try_from(operands[offset_position].imm()?).ok()?.into();
        operands[data_position].as_reg()?;
        let address = (0..offset_position).filter(|&position| position != data_position);
        let base = Base {
            kind: if (op.kind, op.addressing) == (MemoryKind::Global, Addressing::Vaddr) {
                MemoryKind::Flat
            } else {
                op.kind
            },
            addressing: op.addressing,
            operation: String::new(),
            operands: address.map(|position| self.look_through_copies(operands[position])).collect(),
        };
        let key = Key { is_store: op.is_store(), base };
        Some(Access { op, key, offset, offset_position, data_position, is_unmerged: true })
    }

    fn describe_image(&self, id: InstId) -> Option<Access> {
        let (image, operands) = (image_op(self.func, id)?, self.func[id].explicit());
        let offset_position = operands.iter().position(|operand| operand.as_reg().is_none())?;
        let mask = operands[offset_position].imm()?;
        let has_modifiers = operands.len() > offset_position + 1 + image.modifiers()?.status.last()?;
        let has_class = self.func[self.func[id].result()?].class.is_some();
        if !image.loads_channels() || !(1..16).contains(&mask) || !has_modifiers || !has_class {
            return None;
        }
        let (kind, addressing) = (MemoryKind::Image, Addressing::Vaddr);
        let operands = operands[1..offset_position].iter().map(|&operand| self.look_through_copies(operand)).collect();
        let key = Key { is_store: false, base: Base { kind, addressing, operation: image.name(1), operands } };
        let bytes = 4 * mask.count_ones() as u8;
        let op = MemoryOp { kind, action: Action::Load, bytes, addressing, variant: Variant::Plain };
        Some(Access { op, key, offset: mask, offset_position, data_position: 0, is_unmerged: true })
    }

    /// The constant or the earliest register that an operand is a copy of.
    pub(super) fn look_through_copies(&self, operand: Operand) -> Operand {
        let mut source = operand.as_read();
        for _ in 0..MAX_COPY_DEPTH {
            let Some(def) = source.whole_virt().and_then(|reg| self.def_use.def(reg)) else { break };
            match (self.func[def].opcode, &self.func[def].operands[..]) {
                (mir::op::COPY | S_MOV_B32 | isa::op::V_MOV_B32_e32, [_, from, ..]) if from.phys().is_none() => {
                    source = from.as_read()
                }
                _ => break,
            }
        }
        source
    }

    pub(super) fn data(&self, id: InstId) -> RegOperand {
        let data = self.func[id].operands[self.accesses[&id].data_position];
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
        let (format, dwords) = (self.modifiers(id)[0].imm()?, self.accesses[&id].op.dwords());
        self.subtarget.dword_formats().iter().position(|formats| formats[dwords as usize - 1] == format)
    }

    /// What keeps an access from merging with any other.
    pub(super) fn own_blocker(&self, id: InstId) -> Option<Blocker> {
        let (access, data) = (&self.accesses[&id], self.data(id));
        let kind = access.op.kind;
        let Some(mem) = self.func.access(id) else { return Some(Blocker::NoMemOperand(id)) };
        if mem.is_ordered() {
            return Some(Blocker::Ordered(id));
        } else if access.bytes() < 4 {
            return Some(Blocker::SubDword(access.bytes()));
        } else if data.reg.virt().is_none() || (data.is_def() && data.sub != SubReg(0)) {
            return Some(Blocker::PhysicalData(id));
        }
        match kind {
            MemoryKind::Image => {
                let modifiers = image_op(self.func, id)?.modifiers()?;
                let bits = self.func.isa.class_bits(self.func[data.reg.virt()?].class?);
                if modifiers.status.iter().any(|&modifier| self.is_set(id, modifier)) {
                    Some(Blocker::StatusWord(id))
                } else if self.is_set(id, modifiers.d16) || bits != 32 * access.op.dwords() {
                    Some(Blocker::PackedData(id))
                } else {
                    None
                }
            }
            MemoryKind::Lds
                if access.offset % access.bytes().min(8) != 0 || i64::from(mem.align) < access.bytes().min(8) =>
            {
                Some(Blocker::Misaligned(id))
            }
            MemoryKind::Lds | MemoryKind::Global | MemoryKind::Flat => None,
            _ if access.offset % 4 != 0 => Some(Blocker::Misaligned(id)),
            MemoryKind::Buffer | MemoryKind::TypedBuffer if self.is_swizzled(id) => Some(Blocker::Swizzled(id)),
            MemoryKind::TypedBuffer if self.number_format(id).is_none() => Some(Blocker::NarrowFormat(id)),
            _ => None,
        }
    }

    fn is_swizzled(&self, id: InstId) -> bool {
        let [.., policy, swizzle] = self.modifiers(id) else { return false };
        swizzle.imm() != Some(0) || policy.imm().is_none_or(|policy| policy & SWIZZLE != 0)
    }

    /// What two accesses with one key, each of which could be merged, do differently.
    pub(super) fn mismatch(&self, first: InstId, second: InstId) -> Option<Blocker> {
        let (op, other) = (self.accesses[&first].op, self.accesses[&second].op);
        let [own, others] = [first, second].map(|id| self.modifiers(id));
        let policy = match op.kind {
            MemoryKind::Image => image_op(self.func, first)?.modifiers()?.cache_policy,
            kind => usize::from(kind == MemoryKind::TypedBuffer),
        };
        let is_nontemporal = |id| self.func.access(id).is_some_and(|mem| mem.flags.contains(MemFlags::NON_TEMPORAL));
        let implicit = |id: InstId| self.func[id].regs().filter(|reg| reg.is_implicit()).map(|reg| reg.reg);
        if (op.kind != MemoryKind::Lds && own[policy] != others[policy])
            || is_nontemporal(first) != is_nontemporal(second)
        {
            Some(Blocker::CachePolicy)
        } else if op.kind == MemoryKind::TypedBuffer && self.number_format(first) != self.number_format(second) {
            Some(Blocker::Format)
        } else if (op.kind != MemoryKind::TypedBuffer && own != others)
            || (op.variant != other.variant && !op.kind.is_scalar())
            || (op.kind == other.kind && !implicit(first).eq(implicit(second)))
        {
            Some(Blocker::Modifiers)
        } else {
            None
        }
    }

    /// The instruction that does all of these accesses, which follow each other in memory.
    pub(super) fn wide_opcode(&self, members: &[InstId]) -> Option<Opcode> {
        let lowest = &self.accesses[&members[0]];
        let bytes = u8::try_from(members.iter().map(|id| self.accesses[id].bytes()).sum::<i64>()).ok()?;
        let align = self.func.access(members[0])?.align;
        let mut op = MemoryOp { bytes, ..lowest.op };
        if members.iter().any(|id| self.accesses[id].op.kind == MemoryKind::Flat) {
            if lowest.offset < 0 {
                return None;
            }
            op.kind = MemoryKind::Flat;
        } else if op.kind.is_scalar() {
            if op.dwords() > self.subtarget.max_scalar_load_dwords() {
                return None;
            }
            // An access that is aligned to its size lies in one page, so it cannot fault half done.
            let may_be_replayed = self.subtarget.may_replay && align < bytes.into();
            op.variant = if may_be_replayed { Variant::EarlyClobber } else { Variant::Plain };
        } else if op.kind == MemoryKind::Lds {
            let is_b128 = bytes == 16 && align >= 16 && op.variant == Variant::Plain;
            // A `b64` has twice the bandwidth of a `read2_b32`. LLVM's own selector has made all that pasted MIR should have.
            let is_b64 = bytes == 8 && align >= 8 && !self.cx.is_pasted();
            if !(is_b64 || (is_b128 && self.subtarget.uses_ds128)) {
                return None;
            }
        }
        op.opcode()
    }
}
