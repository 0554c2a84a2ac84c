//! Replaces accesses by the one that does them all.

use smallvec::SmallVec;

use super::Merger;
use super::access::{Access, image_op, unknown_opcode};
use crate::diagnostics::{Remark, counted};
use crate::mir::{
    AliasType, Inst, InstId, MemAccess, MemFlags, MemObject, Operand, Operands, Place, RegFlags, VReg, op,
};
use crate::targets::amdgpu::isa::op::V_ADD_U32_e32;
use crate::targets::amdgpu::isa::{Action, MemoryKind, MemoryOp};
use crate::targets::amdgpu::registers::{RegFile, dword_index, dword_of, dwords_index};

/// For each member, the dwords of the merged data that are its own.
type MemberDwords = Vec<(InstId, SmallVec<[u32; 4]>)>;

impl Merger<'_, '_> {
    /// `members` follow each other in memory.
    pub(super) fn merge_adjacent(&mut self, members: &[InstId], place: InstId) {
        let Some(opcode) = self.wide_opcode(members) else { return };
        let (member_dwords, dwords) = self.consecutive_dwords(members);
        let Access { op, offset, offset_position, data_position, .. } = self.accesses[&members[0]];
        let mut operands = self.plain_operands(place);
        operands[offset_position] = Operand::Imm(offset);
        if op.kind == MemoryKind::TypedBuffer
            && let Some(kind) = self.number_format(place)
        {
            operands[offset_position + 1] = Operand::Imm(self.subtarget.dword_formats()[kind][dwords as usize - 1]);
        }
        let data = self.new_data(members, dwords);
        operands[data_position] = if op.is_store() { Operand::read(data) } else { Operand::def(data) };
        if self.func.isa.operands(opcode)[0].early_clobber {
            operands[0] = Operand::flagged(data, RegFlags::DEF | RegFlags::EARLY_CLOBBER);
        }
        let merged = self.func[place].with_form(self.func.isa, opcode, &operands);
        if op.is_store() {
            self.build_store_data(data, &member_dwords, place);
        }
        let mem = self.merged_mem_operand(members, true);
        self.replace(&member_dwords, place, merged, mem, "");
    }

    /// `first` has the lower offset.
    pub(super) fn merge_pair(&mut self, first: InstId, second: InstId, place: InstId) {
        let (low, high) = (self.accesses[&first].clone(), self.accesses[&second].clone());
        let (member_dwords, dwords) = self.consecutive_dwords(&[first, second]);
        let mut address = self.func[place].operands[usize::from(!low.op.is_store())].as_read();
        let (mut base, mut how) = (0, String::new());
        if low.pair_offsets(&high, 0).is_none() {
            (base, address) = self.rebased(&low, &high, address, place);
            how = format!(", from a base {base} bytes further on");
        }
        let Some((offsets, stride_64)) = low.pair_offsets(&high, base) else { return };
        let mut operands = Operands::new();
        if low.op.is_store() {
            operands.extend([address, self.stored_data(first, place), self.stored_data(second, place)]);
        } else {
            operands.extend([Operand::def(self.new_data(&[first, second], dwords)), address]);
        }
        operands.extend(offsets.map(Operand::Imm));
        operands.push(self.func[place].operands[low.offset_position + 1]);
        let action = match (low.op.is_store(), stride_64) {
            (false, false) => Action::Load2,
            (false, true) => Action::Load2Stride64,
            (true, false) => Action::Store2,
            (true, true) => Action::Store2Stride64,
        };
        let opcode = MemoryOp { action, ..low.op }.opcode().expect("accesses of 4 and 8 bytes have two-address forms");
        let merged = self.func[place].with_form(self.func.isa, opcode, &operands);
        let mem = self.merged_mem_operand(&[first, second], false);
        let merged = self.replace(&member_dwords, place, merged, mem, &how);
        self.pairs.insert(merged, [low, high]);
    }

    pub(super) fn merge_image_loads(&mut self, members: &[InstId], place: InstId) {
        let mask = members.iter().fold(0, |mask, id| mask | self.accesses[id].offset);
        let dwords_of = |&id: &InstId| {
            let channels = (0..4).filter(|channel| self.accesses[&id].offset >> channel & 1 != 0);
            (id, channels.map(|channel| (mask & ((1 << channel) - 1)).count_ones()).collect())
        };
        let member_dwords: MemberDwords = members.iter().map(dwords_of).collect();
        let (Some(image), Some(written)) = (image_op(self.func, place), self.func[place].written) else { return };
        let trailer = self.func.symbols.text(written).split_once(' ').map_or("", |(_, trailer)| trailer);
        let written = format!("{} {trailer}", image.name(mask.count_ones()));
        let mut merged = self.func[place].clone();
        merged.written = Some(self.func.symbols.intern_text(&written));
        merged.operands[self.accesses[&place].offset_position] = Operand::Imm(mask);
        let flags = self.data(place).flags & RegFlags::EARLY_CLOBBER | RegFlags::DEF;
        merged.operands[0] = Operand::flagged(self.new_data(members, mask.count_ones()), flags);
        let mem = self.merged_mem_operand(members, false);
        self.replace(&member_dwords, place, merged, mem, "");
    }

    /// For members whose data lie one after the other: the dwords of each, and how many there are in all.
    fn consecutive_dwords(&self, members: &[InstId]) -> (MemberDwords, u32) {
        let mut dwords = 0;
        let dwords_of = |&id: &InstId| {
            let first = dwords;
            dwords += self.accesses[&id].op.dwords();
            (id, (first..dwords).collect())
        };
        (members.iter().map(dwords_of).collect(), dwords)
    }

    fn plain_operands(&self, id: InstId) -> Operands {
        self.func[id].explicit().iter().map(Operand::as_read).collect()
    }

    /// Where members have their data in both VGPRs and AGPRs, the file that holds more takes all. That copies the least.
    fn new_data(&mut self, members: &[InstId], dwords: u32) -> VReg {
        let dwords_in = |file: RegFile| -> u32 {
            members.iter().filter(|&&id| self.data_file(id) == file).map(|id| self.accesses[id].op.dwords()).sum()
        };
        let files = [RegFile::Scalar, RegFile::Accumulator, RegFile::Vector];
        let file = files.into_iter().max_by_key(|&file| dwords_in(file)).unwrap_or(RegFile::Vector);
        self.func.new_vreg(file.class(dwords, self.aligns_tuples))
    }

    /// The data of an LDS store in a plain vector register, which a two-address store needs.
    fn stored_data(&mut self, store: InstId, place: InstId) -> Operand {
        let data = Operand::Reg(self.data(store)).as_read();
        let class = data.virt().and_then(|reg| self.func[reg].class);
        let last = class.and_then(|class| self.func.isa.members(class).last().copied());
        if last.is_none_or(|last| RegFile::of_reg(last) == RegFile::Vector) {
            return data;
        }
        let copy = self.new_data(&[store], self.accesses[&store].op.dwords());
        self.insert_before(place, Inst::copy(Operand::def(copy), data, self.func[store].origin));
        Operand::read(copy)
    }

    /// An address from which both accesses can be reached, and how far it is from theirs.
    fn rebased(&mut self, low: &Access, high: &Access, address: Operand, place: InstId) -> (i64, Operand) {
        let known = self.lds_bases.get(&low.key).and_then(|bases| {
            let covers = |&&(base, sum): &&(i64, InstId)| {
                low.pair_offsets(high, base).is_some() && self.is_under_same_exec(sum, place)
            };
            bases.iter().rev().take(4).find(covers).copied()
        });
        let (base, sum) = known.unwrap_or_else(|| {
            let result = Operand::def(self.func.new_vreg(RegFile::Vector.class(1, false)));
            let sum =
                self.func.make(V_ADD_U32_e32, &[result, Operand::Imm(low.offset), address], self.func[place].origin);
            let sum = self.insert_before(place, sum);
            self.lds_bases.entry(low.key.clone()).or_default().push((low.offset, sum));
            (low.offset, sum)
        });
        if self.position(sum) > self.position(place) {
            self.def_use.forget(self.func, sum);
            self.func[sum].operands[2] = address;
            self.def_use.add(self.func, sum);
            self.move_before(place, sum);
        }
        (base, self.func[sum].operands[0].as_read())
    }

    /// Builds the data of a merged store.
    fn build_store_data(&mut self, data: VReg, member_dwords: &MemberDwords, place: InstId) {
        let mut operands = vec![Operand::def(data)];
        for (id, dwords) in member_dwords {
            let part = self.data(*id);
            match self.func[data].class.and_then(|class| dwords_index(class, dwords[0], dwords.len() as u32)) {
                Some(index) => operands.extend([Operand::Reg(part).as_read(), Operand::SubReg(index)]),
                None => {
                    for (own, &dword) in (0..).zip(dwords) {
                        operands.extend([dword_of(part, own), Operand::SubReg(dword_index(dword))]);
                    }
                }
            }
        }
        self.insert_before(place, self.func.make(op::REG_SEQUENCE, &operands, self.func[place].origin));
    }

    /// The instruction that gives a member of a merged load its old result.
    fn extract_member(&self, data: VReg, member: InstId, dwords: &[u32]) -> Inst {
        let (result, origin) = (Operand::def(self.data(member).reg), self.func[member].origin);
        let are_consecutive = dwords.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        if are_consecutive
            && let Some(class) = self.func[data].class
            && let Some(index) = dwords_index(class, dwords[0], dwords.len() as u32)
        {
            return Inst::copy(result, Operand::read_part(data, index), origin);
        }
        let mut operands = vec![result];
        for (own, &dword) in (0..).zip(dwords) {
            operands.extend([Operand::read_part(data, dword_index(dword)), Operand::SubReg(dword_index(own))]);
        }
        self.func.make(op::REG_SEQUENCE, &operands, origin)
    }

    /// What holds of all members. Only adjacent ones make one range of bytes.
    fn merged_mem_operand(&self, members: &[InstId], are_adjacent: bool) -> Option<MemAccess> {
        let mut all = members.iter().filter_map(|&id| self.func.access(id));
        let lowest = *all.next()?;
        let size = members.iter().map(|id| self.accesses[id].bytes() as u32).sum();
        let offset = if are_adjacent { lowest.offset } else { None };
        let mut merged = MemAccess { size, offset, written: None, ..lowest };
        for mem in all {
            merged.flags &= mem.flags | MemFlags::LOAD | MemFlags::STORE;
            merged.address_space = if mem.address_space == merged.address_space { mem.address_space } else { 0 };
            if mem.object != merged.object {
                (merged.object, merged.offset) = (MemObject::Unknown, None);
            }
            if mem.alias_type != merged.alias_type {
                merged.alias_type = AliasType::ANY;
            }
        }
        Some(merged)
    }

    fn replace(
        &mut self,
        member_dwords: &MemberDwords,
        place: InstId,
        mut merged: Inst,
        mem: Option<MemAccess>,
        how: &str,
    ) -> InstId {
        merged.accesses = mem.map(|mem| self.func.accesses.push(mem)).into_iter().collect();
        let result = merged.result();
        let merged = self.insert_before(place, merged);
        let copies: Vec<Inst> = member_dwords
            .iter()
            .filter_map(|(member, dwords)| Some(self.extract_member(result?, *member, dwords)))
            .collect();
        for copy in copies {
            self.insert_before(place, copy);
        }
        self.remark_on_merge(member_dwords, merged, how);
        for &(member, _) in member_dwords {
            self.moved_reads.extend(self.func[member].reads().filter_map(|read| read.reg.virt()));
            self.def_use.forget(self.func, member);
            self.accesses.remove(&member);
            self.func.remove(member);
        }
        if let Some(access) = self.describe(merged) {
            self.accesses.insert(merged, Access { is_unmerged: false, ..access });
        }
        merged
    }

    fn remark_on_merge(&mut self, member_dwords: &MemberDwords, merged: InstId, how: &str) {
        let func = &*self.func;
        self.cx.log.remark(|| {
            let (inst, count) = (&func[merged], member_dwords.len() as u32);
            let noun = if inst.result().is_some() { "load" } else { "store" };
            let name = unknown_opcode(func, merged).unwrap_or(func.isa.opcode_name(inst.opcode));
            let mut remark =
                Remark::done(inst.origin, format!("{} merged into one `{name}`{how}", counted(count, noun)));
            let mut others: Vec<_> = member_dwords.iter().map(|&(member, _)| func[member].origin).collect();
            others.retain(|&origin| origin != inst.origin);
            others.dedup();
            for &origin in &others {
                remark = remark.label(origin, format!("this {noun} is part of it"));
            }
            // Members with one origin are the lanes of a vector, or a kernel's arguments.
            remark.routine_if(others.is_empty())
        });
    }

    pub(super) fn insert_before(&mut self, place: InstId, inst: Inst) -> InstId {
        let id = self.func.insert(Place::Before(place), inst);
        self.positions.push(self.position(place));
        self.def_use.add(self.func, id);
        id
    }

    pub(super) fn move_before(&mut self, place: InstId, id: InstId) {
        self.func.move_to(id, Place::Before(place));
        self.positions[id.as_u32() as usize] = self.position(place);
        self.moved_reads.extend(self.func[id].reads().filter_map(|read| read.reg.virt()));
    }
}
