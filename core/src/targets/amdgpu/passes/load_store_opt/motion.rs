//! How far an access can move within its block, and what stops it.

use super::access::image_op;
use super::{Blocker, Merger};
use crate::mir::{InstId, MemAccess, MemObject, OpFlags, Operand, RegFlags};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::isa::MemoryKind;
use crate::targets::amdgpu::isa::op::{ATOMIC_FENCE, S_BARRIER};
use crate::targets::amdgpu::isa::reg::SGPR_NULL;

/// The most instructions that an access moves past. It keeps the work linear, and registers from being held for long.
pub(super) const MAX_MOVE_DISTANCE: usize = 512;

/// What first blocks an access as it moves up, and as it moves down, each with its position.
#[derive(Clone, Copy)]
pub(super) struct MoveRange {
    above: Option<(u32, Blocker)>,
    below: Option<(u32, Blocker)>,
}

impl MoveRange {
    fn blocker(&self, position: u32) -> Option<Blocker> {
        let above = self.above.filter(|&(limit, _)| position <= limit);
        above.or(self.below.filter(|&(limit, _)| position >= limit)).map(|(_, blocker)| blocker)
    }
}

impl Merger<'_, '_> {
    /// The member at whose place all of them can be done.
    pub(super) fn find_insertion_point(&self, members: &[InstId]) -> Result<InstId, Blocker> {
        let ranges: Vec<MoveRange> = members.iter().map(|&id| self.move_range(id, members)).collect();
        self.insertion_point(members, &ranges).ok_or_else(|| {
            let best = members.iter().copied().min_by_key(|&id| self.preference(id)).unwrap_or(members[0]);
            ranges.iter().find_map(|move_range| move_range.blocker(self.position(best))).unwrap_or(Blocker::Distant)
        })
    }

    pub(super) fn insertion_point(&self, members: &[InstId], ranges: &[MoveRange]) -> Option<InstId> {
        let is_reached = |&id: &InstId| ranges.iter().all(|move_range| move_range.blocker(self.position(id)).is_none());
        members.iter().copied().filter(is_reached).min_by_key(|&id| self.preference(id))
    }

    /// Loads are best done early, and stores late.
    fn preference(&self, id: InstId) -> u32 {
        if self.accesses[&id].op.is_store() { !self.position(id) } else { self.position(id) }
    }

    /// Looks no further than the places of `candidates`.
    pub(super) fn move_range(&self, id: InstId, candidates: &[InstId]) -> MoveRange {
        let positions = candidates.iter().map(|&candidate| self.position(candidate));
        let range = positions.clone().min().unwrap_or(0)..=positions.max().unwrap_or(0);
        let first_blocker = |is_upward: bool| {
            let step = |&from: &InstId| if is_upward { self.func.previous(from) } else { self.func.next(from) };
            let passed =
                std::iter::successors(step(&id), step).take_while(|&other| range.contains(&self.position(other)));
            passed.filter(|&other| !self.func[other].is_debug()).enumerate().find_map(|(count, other)| {
                let blocker =
                    if count < MAX_MOVE_DISTANCE { self.conflict(id, other, is_upward)? } else { Blocker::Distant };
                Some((self.position(other), blocker))
            })
        };
        MoveRange { above: first_blocker(true), below: first_blocker(false) }
    }

    /// Why the access cannot move past `other`.
    fn conflict(&self, id: InstId, other: InstId, is_upward: bool) -> Option<Blocker> {
        let effects = self.effects(other);
        let is_fence = matches!(self.func[other].opcode, ATOMIC_FENCE | S_BARRIER);
        if effects.intersects(OpFlags::SIDE_EFFECTS | OpFlags::CALL) && !(is_fence && self.is_invariant(id)) {
            return Some(Blocker::Barrier(other));
        } else if effects.intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) && !self.is_invariant(id) {
            let is_write = self.accesses[&id].op.is_store() || effects.contains(OpFlags::MAY_STORE);
            if self.orders_memory(other) {
                let is_described = !self.func[other].accesses.is_empty();
                return Some(if is_described { Blocker::Barrier(other) } else { Blocker::NoMemOperand(other) });
            } else if is_write && self.may_alias(id, other) {
                return Some(Blocker::MayAlias(other));
            }
        }
        if self.depends(id, other, is_upward) { Some(Blocker::Dependence(other)) } else { None }
    }

    fn effects(&self, id: InstId) -> OpFlags {
        match image_op(self.func, id) {
            Some(image) if image.may_store() => OpFlags::MAY_LOAD | OpFlags::MAY_STORE,
            Some(_) => OpFlags::MAY_LOAD,
            None => self.func.effects(id),
        }
    }

    /// Whether no access to changing memory may pass the instruction.
    pub(super) fn orders_memory(&self, id: InstId) -> bool {
        let (effects, accesses) = (self.effects(id), &self.func[id].accesses);
        let is_ordered = || accesses.is_empty() || accesses.iter().any(|&access| self.func[access].is_ordered());
        effects.intersects(OpFlags::SIDE_EFFECTS | OpFlags::CALL)
            || (effects.intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) && is_ordered())
    }

    /// The virtual registers of the address do not count: the merged access uses those that are ready at its place.
    fn depends(&self, id: InstId, other: InstId, is_upward: bool) -> bool {
        let (inst, data, isa) = (&self.func[id], self.data(id), self.func.isa);
        self.func[other].regs().any(|operand| match operand.reg.phys() {
            Some(written) => {
                operand.is_def() && inst.regs().filter_map(|own| own.reg.phys()).any(|own| isa.overlap(own, written))
            }
            None => operand.reg == data.reg && operand.is_def() == is_upward && !data.flags.contains(RegFlags::UNDEF),
        })
    }

    fn may_alias(&self, id: InstId, other: InstId) -> bool {
        let access = &self.accesses[&id];
        let parts = match self.accesses.get(&other) {
            Some(single) if self.has_plain_extent(other) => Some(std::slice::from_ref(single)),
            _ => self.pairs.get(&other).map(|pair| &pair[..]),
        };
        if let Some(parts) = parts
            && parts[0].key.base == access.key.base
            && self.has_plain_extent(id)
        {
            return parts.iter().any(|part| access.offset < part.end() && part.offset < access.end());
        }
        let Some(own) = self.func.access(id) else { return true };
        self.func[other].accesses.iter().any(|&mem| mem_operands_may_alias(own, &self.func[mem]))
    }

    /// Whether the offset and the width say which bytes are touched.
    fn has_plain_extent(&self, id: InstId) -> bool {
        let access = &self.accesses[&id];
        let is_constant = |operand: &Operand| operand.phys().is_none() || operand.phys() == Some(SGPR_NULL);
        access.key.base.operands.iter().all(is_constant)
            && access.op.kind != MemoryKind::Image
            && !(access.op.kind == MemoryKind::Buffer && access.bytes() < 4)
            && !matches!(self.own_blocker(id), Some(Blocker::NarrowFormat(_) | Blocker::Swizzled(_)))
    }
}

fn mem_operands_may_alias(first: &MemAccess, second: &MemAccess) -> bool {
    // The operand of a buffer access names the descriptor, and says nothing of the offset.
    let in_buffer = |mem: &MemAccess| match mem.object {
        _ if mem.address_space != space::BUFFER_RESOURCE => *mem,
        MemObject::Parameter(_) | MemObject::NoAliasParameter(_) => MemAccess { offset: None, ..*mem },
        _ => MemAccess { object: MemObject::Unknown, offset: None, ..*mem },
    };
    space::overlap(first.address_space, second.address_space) && in_buffer(first).may_alias(&in_buffer(second))
}
