//! Finds the accesses that nearly merged, and puts what blocked them into words.

use super::forms::Family;
use super::motion::MAX_MOVE_DISTANCE;
use super::{Blocker, Merger};
use crate::diagnostics::Remark;
use crate::mir::{Block, InstId, MemFlags, MemObject};
use crate::targets::amdgpu::isa::op::{ATOMIC_FENCE, S_BARRIER};

impl Merger<'_, '_> {
    pub(super) fn explain_near_misses(&mut self, block: Block) {
        let mut misses = Vec::new();
        for group in self.groups(block, false) {
            misses.extend(
                group.windows(2).filter_map(|pair| Some((pair[0], pair[1], self.near_miss(pair[0], pair[1])?))),
            );
        }
        let unmerged: Vec<InstId> = self
            .func
            .insts(block)
            .filter(|id| self.accesses.get(id).is_some_and(|access| access.is_unmerged))
            .collect();
        misses.extend(
            unmerged
                .windows(2)
                .filter(|pair| self.differ_in_base(pair[0], pair[1]))
                .map(|pair| (pair[0], pair[1], Blocker::Bases)),
        );
        misses.sort_by_key(|&(first, second, _)| self.position(first).min(self.position(second)));
        for (first, second, blocker) in misses {
            let remark = self.missed(first, second, blocker);
            self.cx.log.remark(|| remark);
        }
    }

    /// For neighbours in a group, of which `first` has the lower offset.
    fn near_miss(&self, first: InstId, second: InstId) -> Option<Blocker> {
        let (low, high) = (&self.accesses[&first], &self.accesses[&second]);
        let (family, are_unmerged) = (low.form.family, low.is_unmerged && high.is_unmerged);
        let gap = if family == Family::Image { 0 } else { high.offset - low.end() };
        if gap < 0 || (!are_unmerged && (gap > 0 || family == Family::Lds)) {
            return None;
        } else if gap > 0 && family != Family::Lds {
            return Some(Blocker::Gap(gap));
        }
        let dwords = low.form.dwords + high.form.dwords;
        if !matches!(family, Family::Lds | Family::Image) && self.wide_opcode(&[first, second]).is_none() {
            return are_unmerged.then_some(Blocker::Width(dwords));
        }
        self.own_blocker(first).or_else(|| self.own_blocker(second)).or_else(|| match family {
            Family::Lds => self.plan_pair(first, second).err(),
            _ => self.mismatch(first, second).or_else(|| self.find_insertion_point(&[first, second]).err()),
        })
    }

    /// Whether two accesses look like neighbours, but for their registers.
    fn differ_in_base(&self, first: InstId, second: InstId) -> bool {
        let (earlier, later) = (&self.accesses[&first], &self.accesses[&second]);
        let are_adjacent = match earlier.form.family {
            Family::Image => earlier.offset & later.offset == 0,
            _ => earlier.end() == later.offset,
        };
        let kind = |access: &super::Access| (access.form.family, access.form.is_store);
        are_adjacent && kind(earlier) == kind(later) && earlier.key != later.key
    }

    fn missed(&self, first: InstId, second: InstId, blocker: Blocker) -> Remark {
        let (first, second) =
            if self.position(first) <= self.position(second) { (first, second) } else { (second, first) };
        let form = self.accesses[&first].form;
        let noun = if form.is_store { "store" } else { "load" };
        let (why, blocking, help) = self.wording(blocker, first, second);
        let mut remark = Remark::missed(self.func[first].origin, format!("two {noun}s were not merged: {why}"));
        if blocking.is_none_or(|(blocking, _)| blocking != second) {
            remark = remark.label(self.func[second].origin, format!("the other {noun}"));
        }
        if let Some((blocking, label)) = blocking {
            remark = remark.label(self.func[blocking].origin, label);
        }
        remark.help(help)
    }

    /// The cause, the instruction to point at with its label, and what would lift it.
    fn wording(
        &self,
        blocker: Blocker,
        first: InstId,
        second: InstId,
    ) -> (String, Option<(InstId, &'static str)>, String) {
        let family = self.accesses[&first].form.family;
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
                "one does not return a word for each channel",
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
                "one has a format other than a 32-bit component for each word",
                "this access has that format",
                "use a format of 32-bit components, or one access of all components",
            ),
            Blocker::Accumulator(id) => at(
                id,
                "one uses accumulator registers, which the merged access could not",
                "this data is in accumulator registers",
                "keep the data of both in vector registers",
            ),
            Blocker::CachePolicy => {
                plain("their cache policies differ", "give both the same `glc`, `slc`, `dlc` and `nontemporal`")
            }
            Blocker::Format => plain(
                "their formats convert numbers differently",
                "use one number format for both, and convert afterwards",
            ),
            Blocker::Modifiers => plain("their settings differ", "give both the same form and flags"),
            Blocker::Bases if family == Family::Image => plain(
                "their images or coordinates are in different registers",
                "if they are equal, use the same values for both",
            ),
            Blocker::Bases => plain(
                "their addresses start from different registers",
                "if they are neighbours, compute both as one base plus a constant",
            ),
            Blocker::Gap(bytes) => plain(
                &format!("{} bytes lie between them", grouped(bytes)),
                "lay the data out so that they are adjacent",
            ),
            Blocker::Width(dwords) if family.is_scalar() => {
                plain(&format!("no scalar load takes {dwords} words"), "load 2, 4, 8 or 16 adjacent words")
            }
            Blocker::Width(dwords) => plain(
                &format!("no access of this kind takes these {dwords} words"),
                "four words is the most that one access takes",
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
