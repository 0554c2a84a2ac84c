//! Lets global accesses at large constant distances from one address share one 64-bit addition, the anchor.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Merger;
use super::motion::MAX_MOVE_DISTANCE;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, InstId, Operand, RegFlags, VReg, op};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::{V_ADD_CO_U32_e32, V_ADDC_U32_e64};
use crate::targets::amdgpu::isa::{Action, Addressing, MemoryKind, MemoryOp};
use crate::targets::amdgpu::isa::{reg, sub};
use crate::targets::amdgpu::registers::dword_of;

/// A global access whose address register is a base plus a constant.
#[derive(Clone)]
struct OffsetAccess {
    id: InstId,
    address_position: usize,
    address: VReg,
    /// What the address register adds to the base.
    added: i64,
    /// The same, with the instruction's own offset.
    total: i64,
    /// The instructions that compute the address, last first.
    steps: SmallVec<[InstId; 6]>,
}

impl Merger<'_, '_> {
    pub(super) fn rebase_global_addresses(&mut self, block: Block) {
        let (mut groups, mut numbers) = (Vec::<Vec<OffsetAccess>>::new(), FxHashMap::default());
        let mut exec_writes = 0;
        for id in self.func.insts(block) {
            exec_writes += u32::from(self.writes_exec(id));
            if let Some((base, access)) = self.offset_access(id) {
                let number = *numbers.entry((base, exec_writes)).or_insert(groups.len());
                groups.resize_with(groups.len().max(number + 1), Vec::new);
                groups[number].push(access);
            }
        }
        let offsets = self.subtarget.global_offsets();
        for group in &mut groups {
            group.sort_by_key(|access| access.total);
            let mut rest = &group[..];
            while let Some(lowest) = rest.first() {
                let reaches =
                    |anchor: &OffsetAccess, access: &OffsetAccess| offsets.contains(&(access.total - anchor.added));
                let near =
                    rest.iter().take_while(|access| access.total - lowest.total <= offsets.end() - offsets.start());
                let anchor = near.filter(|anchor| reaches(anchor, lowest)).max_by_key(|anchor| anchor.added);
                let anchor = anchor.unwrap_or(lowest);
                let covered;
                (covered, rest) =
                    rest.split_at(rest.iter().take_while(|access| reaches(anchor, access)).count().max(1));
                if covered.iter().all(|access| reaches(anchor, access)) {
                    self.share_anchor(anchor, covered);
                }
            }
        }
    }

    fn writes_exec(&self, id: InstId) -> bool {
        self.func[id].defs().filter_map(|def| def.reg.phys()).any(|def| self.func.isa.overlap(def, reg::EXEC))
    }

    /// Whether two instructions of a block are near each other, and run for the same lanes.
    pub(super) fn is_under_same_exec(&self, first: InstId, second: InstId) -> bool {
        let (first, second) =
            if self.position(first) <= self.position(second) { (first, second) } else { (second, first) };
        let onward = std::iter::successors(Some(first), |&id| self.func.next(id)).take(MAX_MOVE_DISTANCE);
        onward.take_while(|&id| !self.writes_exec(id)).any(|id| id == second)
    }

    /// The halves of the base, and the access.
    fn offset_access(&self, id: InstId) -> Option<([Operand; 2], OffsetAccess)> {
        let inst = &self.func[id];
        let memory_op = MemoryOp::of(inst.opcode)?;
        let is_plain = matches!(memory_op.action, Action::Load | Action::Store) && memory_op.bytes >= 4;
        if !is_plain || (memory_op.kind, memory_op.addressing) != (MemoryKind::Global, Addressing::Vaddr) {
            return None;
        }
        let address_position = usize::from(!memory_op.is_store());
        let (address, offset) = (inst.operands[address_position].whole_virt()?, inst.operands[2].imm()?);
        let offset = i64::from(i32::try_from(offset).ok()?);
        let mut access =
            OffsetAccess { id, address_position, address, added: 0, total: offset, steps: SmallVec::new() };
        let Some((base, added)) = self.sum_with_constant(address, &mut access.steps) else {
            let whole = *Operand::read(address).as_reg()?;
            access.steps.clear();
            return Some((self.halves(address).unwrap_or([0, 1].map(|dword| dword_of(whole, dword))), access));
        };
        (access.added, access.total) = (added, added + offset);
        // Larger distances lie beyond the address space, and their sums could overflow.
        if added.unsigned_abs() < 1 << 48 { Some((base, access)) } else { None }
    }

    fn def_of(&self, operand: Operand) -> Option<InstId> {
        self.def_use.def(operand.whole_virt()?)
    }

    fn halves(&self, pair: VReg) -> Option<[Operand; 2]> {
        let inst = &self.func[self.def_use.def(pair)?];
        match inst.operands[..] {
            [_, low, Operand::SubReg(sub::sub0), high, Operand::SubReg(sub::sub1)]
                if inst.opcode == op::REG_SEQUENCE =>
            {
                Some([low, high].map(|half| self.look_through_copies(half)))
            }
            _ => None,
        }
    }

    fn sum_with_constant(&self, address: VReg, steps: &mut SmallVec<[InstId; 6]>) -> Option<([Operand; 2], i64)> {
        self.halves(address)?;
        let pair = self.def_use.def(address)?;
        let (low, high) = (self.def_of(self.func[pair].operands[1])?, self.def_of(self.func[pair].operands[3])?);
        let [_, _, upper_a, upper_b, carry, Operand::Imm(0), ..] = self.func[high].operands[..] else { return None };
        if self.func[high].opcode != V_ADDC_U32_e64 {
            return None;
        }
        let carry_def = self.def_of(carry)?;
        steps.extend([pair, high, carry_def]);
        let (lower_a, lower_b) = match (self.func[low].opcode, &self.func[low].operands[..]) {
            (isa::op::V_ADD_CO_U32_e64, &[_, _, a, b, Operand::Imm(0), ..]) if carry_def == low => (a, b),
            (isa::op::V_ADD_CO_U32_e32, &[_, a, b, ..])
                if self.func.next(low) == Some(carry_def) && self.copies_carry(carry_def) =>
            {
                steps.push(low);
                (a, b)
            }
            _ => return None,
        };
        let mut split = |a: Operand, b: Operand| {
            for term in [a, b] {
                if self.look_through_copies(term).imm().is_some() {
                    steps.extend(self.def_of(term));
                }
            }
            match (self.look_through_copies(a), self.look_through_copies(b)) {
                (Operand::Imm(constant), base) | (base, Operand::Imm(constant)) if base.virt().is_some() => {
                    Some((base, constant))
                }
                _ => None,
            }
        };
        let ((base_low, lower), (base_high, upper)) = (split(lower_a, lower_b)?, split(upper_a, upper_b)?);
        let whole = base_low
            .as_reg()
            .zip(base_high.as_reg())
            .filter(|(low, high)| low.reg == high.reg && (low.sub, high.sub) == (sub::sub0, sub::sub1));
        let base = whole.and_then(|(low, _)| self.halves(low.reg.virt()?)).unwrap_or([base_low, base_high]);
        Some((base, upper << 32 | i64::from(lower as u32)))
    }

    fn copies_carry(&self, id: InstId) -> bool {
        self.func[id].is_copy() && matches!(self.func[id].operands[1].phys(), Some(reg::VCC | reg::VCC_LO))
    }

    fn share_anchor(&mut self, anchor: &OffsetAccess, covered: &[OffsetAccess]) {
        let earliest = covered.iter().map(|access| access.id).min_by_key(|&id| self.position(id));
        let is_hoisted = earliest.is_some_and(|earliest| self.hoist(anchor, earliest));
        let mut origins = Vec::new();
        for access in covered.iter().filter(|access| access.address != anchor.address) {
            if !is_hoisted && self.position(access.id) < self.position(anchor.id) {
                continue;
            }
            self.def_use.forget(self.func, access.id);
            self.func[access.id].operands[access.address_position] = Operand::read(anchor.address);
            self.func[access.id].operands[2] = Operand::Imm(access.total - anchor.added);
            self.def_use.add(self.func, access.id);
            self.moved_reads.insert(anchor.address);
            self.remove_unused(&access.steps);
            origins.push(self.func[access.id].origin);
        }
        if !origins.is_empty() {
            let origin = self.func[anchor.id].origin;
            self.cx.log.remark(|| {
                let additions = counted(origins.len() as u32, "64-bit addition");
                let mut remark =
                    Remark::done(origin, format!("{additions} replaced by offsets from this access's address"));
                for &origin in &origins {
                    remark = remark.label(origin, "this access now uses that address");
                }
                remark.routine()
            });
        }
    }

    /// Makes the anchor's address ready at `place`, if its inputs are.
    fn hoist(&mut self, anchor: &OffsetAccess, place: InstId) -> bool {
        let is_later = |id: InstId| {
            self.func.block_of(id) == self.func.block_of(place) && self.position(id) >= self.position(place)
        };
        let mut late: Vec<InstId> = anchor.steps.iter().copied().filter(|&step| is_later(step)).collect();
        late.sort_by_key(|&step| self.position(step));
        late.dedup();
        let is_ready = |reg: VReg| self.def_use.def(reg).is_some_and(|def| !is_later(def) || late.contains(&def));
        // An addition that carries through `vcc` could overwrite a live one.
        let can_move = |&step: &InstId| {
            self.func[step].defs().all(|def| def.reg.virt().is_some())
                && self.func[step].reads().filter_map(|read| read.reg.virt()).all(is_ready)
        };
        if !is_ready(anchor.address) || !late.iter().all(can_move) {
            return false;
        }
        for step in late {
            self.move_before(place, step);
        }
        true
    }

    fn remove_unused(&mut self, steps: &[InstId]) {
        for &step in steps {
            let inst = &self.func[step];
            let is_unread = |reg| self.def_use.read_count(reg) == 0;
            // The copy of the carry comes first in `steps`, and was its last reader if it killed it.
            let has_dead_carry =
                inst.opcode == V_ADD_CO_U32_e32 && self.func.block_of(steps[2]).is_none() && self.kills_carry(steps[2]);
            if self.func.block_of(step).is_some()
                && inst.defs().all(|def| def.reg.virt().map_or(has_dead_carry, is_unread))
            {
                self.def_use.forget(self.func, step);
                self.func.remove(step);
            }
        }
    }

    fn kills_carry(&self, copy: InstId) -> bool {
        self.func[copy].reads().any(|read| read.flags.contains(RegFlags::KILLED))
    }
}
