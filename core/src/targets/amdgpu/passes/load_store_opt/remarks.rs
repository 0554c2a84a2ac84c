//! Puts into words why accesses were not merged.

use super::misses::Miss;
use super::motion::MAX_MOVE_DISTANCE;
use super::{Blocker, Merger};
use crate::diagnostics::Remark;
use crate::mir::{InstId, MemFlags, MemObject};
use crate::targets::amdgpu::isa::MemoryKind;
use crate::targets::amdgpu::isa::op::{ATOMIC_FENCE, S_BARRIER};

/// The most other accesses that a remark points at.
const MAX_LABELS: usize = 8;
/// Accesses that are further apart than this are strided, and nobody expects them to merge.
const MAX_SURPRISING_GAP: i64 = 16;

impl Merger<'_, '_> {
    pub(super) fn report_misses(&mut self) {
        self.find_misses_across_bases();
        let mut misses = std::mem::take(&mut self.misses);
        // A kernel's arguments are loaded by no instruction of the input.
        misses.retain(|miss| miss.accesses.iter().any(|&id| self.func[id].origin != self.func.origin));
        for miss in &mut misses {
            miss.accesses.sort_by_key(|&id| self.func[id].origin.bytes().start);
        }
        misses.sort_by_key(|miss| self.func[miss.accesses[0]].origin.bytes().start);
        for miss in misses {
            let remark = self.remark(&miss);
            self.cx.log.remark(|| remark);
        }
    }

    fn remark(&self, Miss { accesses, blocker }: &Miss) -> Remark {
        let (first, count) = (accesses[0], accesses.len());
        let noun = if self.accesses[&first].op.is_store() { "store" } else { "load" };
        let (why, blocking, help) = self.wording(*blocker, first, accesses[1]);
        let origin = self.func[first].origin;
        let mut others: Vec<_> = accesses.iter().map(|&id| self.func[id].origin).filter(|&it| it != origin).collect();
        others.dedup();
        let mut remark = if others.is_empty() {
            Remark::missed(origin, format!("this {noun} takes {count} instructions: {why}"))
        } else {
            Remark::missed(origin, format!("{count} {noun}s were not merged: {why}"))
        };
        for &other in others.iter().take(MAX_LABELS) {
            if blocking.is_none_or(|(id, _)| self.func[id].origin != other) {
                remark = remark.label(other, format!("{} {noun}", if count == 2 { "the other" } else { "another" }));
            }
        }
        if let Some((id, label)) = blocking {
            remark = remark.label(self.func[id].origin, label);
        }
        let is_routine = match *blocker {
            Blocker::Gap(bytes) => bytes > MAX_SURPRISING_GAP,
            Blocker::Width(_) => accesses.iter().any(|id| !self.accesses[id].is_unmerged),
            _ => false,
        };
        remark.help(help).routine_if(is_routine)
    }

    /// The cause, the instruction to point at with its label, and what would lift it.
    fn wording(
        &self,
        blocker: Blocker,
        first: InstId,
        second: InstId,
    ) -> (String, Option<(InstId, &'static str)>, String) {
        let kind = self.accesses[&first].op.kind;
        let plain = |why: &str, help: &str| (why.to_owned(), None, help.to_owned());
        let at = |id, why: &str, label, help: &str| (why.to_owned(), Some((id, label)), help.to_owned());
        match blocker {
            Blocker::Ordered(id) if self.is_atomic(id) => {
                at(id, "one is atomic", "this access is atomic", "use a plain access, or one wider atomic")
            }
            Blocker::Ordered(id) => at(
                id,
                "one is volatile",
                "this access is volatile",
                "remove `volatile` if the access need not stay as it is",
            ),
            Blocker::NoMemOperand(id) => at(
                id,
                "an access has no memory operand, so it could be volatile",
                "nothing is known of this access",
                "describe it after `::`, as in `:: (load (s32), addrspace 1)`",
            ),
            Blocker::StatusWord(id) => at(
                id,
                "one asks for a status word (TFE or LWE), which a merged load would lose",
                "this load returns a status word",
                "clear TFE and LWE, or ask for all channels in this load",
            ),
            Blocker::PackedData(id) => at(
                id,
                "one does not return a dword for each channel",
                "this load's channels are packed",
                "ask for all channels in one load",
            ),
            Blocker::Swizzled(id) => at(
                id,
                "the buffer is swizzled, so adjacent offsets are not adjacent in memory",
                "this access is swizzled",
                "use a buffer that is not swizzled",
            ),
            Blocker::Misaligned(id) => at(
                id,
                "one is not aligned to its size",
                "this access is misaligned",
                "align the data, and say so with `align`",
            ),
            Blocker::PhysicalData(id) => at(
                id,
                "the data of one is not in a whole virtual register",
                "this access names its register",
                "go through a virtual register with a `COPY`",
            ),
            Blocker::NarrowFormat(id) => at(
                id,
                "one has a format other than a 32-bit component for each dword",
                "this access has that format",
                "use a format of 32-bit components, or one access of all components",
            ),
            Blocker::Accumulator(id) => at(
                id,
                "one has its data in AGPRs, and a store to two addresses takes VGPRs",
                "this data is in AGPRs",
                "keep the data of both in VGPRs",
            ),
            Blocker::CachePolicy => {
                plain("their cache policies differ", "give both the same `glc`, `slc`, `dlc` and `nontemporal`")
            }
            Blocker::Format => plain(
                "their formats convert numbers differently",
                "use one number format for both, and convert afterwards",
            ),
            Blocker::Modifiers => plain("their modifiers differ", "give both the same opcode variant and modifiers"),
            Blocker::UnrelatedBases if kind == MemoryKind::Image => plain(
                "their images or coordinates are in different registers",
                "if they are equal, use the same values for both",
            ),
            Blocker::UnrelatedBases => plain(
                "their addresses start from different registers",
                "if they are neighbours, compute both as one base plus a constant",
            ),
            Blocker::SeparateBases => plain(
                "they are adjacent, but each computes its own address",
                "compute one pointer, and reach the others by constant offsets from it",
            ),
            Blocker::IndexMayWrap => plain(
                "the constant between them is added to a 32-bit index, which may wrap around",
                "make the index `size_t`, or add the constant to the pointer, as in `(p + i)[1]`",
            ),
            Blocker::DifferentBlocks => plain(
                "they are in different basic blocks, and accesses are merged only within one",
                "if it is safe to do both on every path, put them on the same side of the branch",
            ),
            Blocker::SubDword(bytes) => plain(
                &format!("{}-bit accesses are not merged, only those of whole dwords", 8 * bytes),
                "access the data as 32-bit integers, and take those apart with shifts",
            ),
            Blocker::Gap(bytes) => plain(
                &format!("{} bytes lie between them", grouped(bytes)),
                "lay the data out so that they are adjacent",
            ),
            Blocker::Width(dwords) if kind.is_scalar() => {
                plain(&format!("no scalar load of {dwords} dwords can be used"), "load 2, 4, 8 or 16 adjacent dwords")
            }
            Blocker::Width(dwords) => plain(
                &format!("no single instruction can move these {dwords} dwords"),
                "one instruction moves at most 4 dwords",
            ),
            Blocker::Sizes => plain(
                "a two-address access takes two elements of 4 bytes, or two of 8",
                "access both with the same size",
            ),
            Blocker::TooFar(bytes) => plain(
                &format!("offsets {} bytes apart do not fit", grouped(bytes)),
                "keep them within 255 elements, or a multiple of 64 elements apart",
            ),
            Blocker::MayAlias(id) if self.writes(id) => at(
                id,
                "a store between them may alias",
                "this store may change the same memory",
                &self.alias_help(id, first, second),
            ),
            Blocker::MayAlias(id) => at(
                id,
                "a load between them may alias",
                "this load may read the same memory",
                &self.alias_help(id, first, second),
            ),
            Blocker::Barrier(id) => {
                let what = match self.func[id].opcode {
                    S_BARRIER => "a barrier",
                    ATOMIC_FENCE => "a fence",
                    _ if self.is_atomic(id) => "an atomic access",
                    _ if !self.func[id].accesses.is_empty() => "a volatile access",
                    _ => "an instruction with unknown effects",
                };
                at(
                    id,
                    &format!("{what} stands between them"),
                    "no access may move past this",
                    "put both on the same side of it",
                )
            }
            Blocker::Dependence(id) => at(
                id,
                "a register that one needs is written or read between them",
                "this instruction uses the register",
                "put both on the same side of it",
            ),
            Blocker::Distant => plain(
                &format!("more than {MAX_MOVE_DISTANCE} instructions lie between them"),
                "bring them closer together",
            ),
        }
    }

    fn is_atomic(&self, id: InstId) -> bool {
        self.func.access(id).is_some_and(|mem| mem.flags.contains(MemFlags::ATOMIC))
    }

    fn writes(&self, id: InstId) -> bool {
        self.func[id].accesses.iter().any(|&access| self.func[access].flags.contains(MemFlags::STORE))
    }

    fn alias_help(&self, blocker: InstId, first: InstId, second: InstId) -> String {
        let object = |id| self.func.access(id).map_or(MemObject::Unknown, |mem| mem.object);
        let parameter = [blocker, first, second].into_iter().find_map(|id| match object(id) {
            MemObject::Parameter(nth) => Some(nth),
            _ => None,
        });
        let is_same_object = object(blocker) == object(first) && object(first) != MemObject::Unknown;
        match parameter.and_then(|nth| self.parameter_name(nth)) {
            _ if is_same_object => "put both on the same side of it: it touches the same object".to_owned(),
            Some(name) => format!("mark `{name}` `noalias` (`restrict` in C), if nothing else reaches its memory"),
            None => "put both on the same side of it, or derive the pointers from `noalias` parameters".to_owned(),
        }
    }

    fn parameter_name(&self, nth: u32) -> Option<String> {
        let Some(source) = self.cx.source else {
            return Some(format!("%{}", self.func.notes.as_ref()?.parameters.get(nth as usize)?));
        };
        let span = source.module[source.id].function()?.param_names.get(nth as usize)?;
        source.text.get(span.bytes()).filter(|name| !name.is_empty()).map(str::to_owned)
    }
}

/// `1,028`
fn grouped(number: i64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
