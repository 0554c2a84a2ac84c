//! The pass `arm-ldst-opt`: `ldr r1, [r0]; ldr r2, [r0, #4]` becomes `ldm r0, {r1, r2}`, and the like.
//! Needs physical registers. Keeps the order of accesses that may alias.

use smallvec::SmallVec;

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Function, Inst, InstId, OpFlags, Opcode, Operand, Operands, PhysReg, Place, bytes_are_apart};
use crate::targets::arm::instr::{self, Alu, LoadStore, Width};
use crate::targets::arm::isa::{ISA, class, op, reg, sub};

/// How many instructions after an access are searched for its neighbours.
const WINDOW: usize = 14;

/// An access that could be part of a merged one.
#[derive(Clone, Copy)]
struct Member {
    id: InstId,
    /// How many instructions after the first member it stands.
    distance: usize,
    transfer: LoadStore,
    offset: i32,
    data: PhysReg,
}

type Group = SmallVec<[Member; 8]>;

enum Blocker {
    RegisterOrder,
    Unaligned(InstId),
    Ordered(InstId),
    Dependence(InstId),
    NoForm,
}

/// What takes the place of a group.
struct Merge {
    /// Computes the address, if the merged access cannot.
    address: Option<Inst>,
    access: Inst,
    place: Place,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let starts: Vec<InstId> = func.all_insts().filter(|&id| width_of(func[id].opcode).is_some()).collect();
    for id in starts {
        if func.block_of(id).is_none() || !(cx.log.wants_remarks() || may_have_partner(func, id)) {
            continue;
        }
        let Some((group, own)) = adjacent(func, id) else { continue };
        match best_merge(func, &group, own) {
            Ok((members, merge)) => {
                let message =
                    || format!("{} accesses are merged into one `{}`", members.len(), mnemonic(&merge.access));
                cx.log.remark(|| Remark::done(func[id].origin, message()));
                merge.address.into_iter().chain([merge.access]).for_each(|inst| _ = func.insert(merge.place, inst));
                members.iter().for_each(|member| func.remove(member.id));
            }
            Err(blocker) => cx.log.remark(|| missed(func, id, &blocker)),
        }
    }
}

fn mnemonic(inst: &Inst) -> &'static str {
    match inst.opcode {
        op::LOADDUAL => "ldrd",
        op::STOREDUAL => "strd",
        _ => instr::name(inst),
    }
}

fn missed(func: &Function, id: InstId, blocker: &Blocker) -> Remark {
    let reason = |why: &str| Remark::missed(func[id].origin, format!("adjacent accesses are not merged: {why}"));
    match *blocker {
        Blocker::RegisterOrder => reason("their registers do not rise with their addresses"),
        Blocker::Unaligned(other) => {
            reason("a merged access needs an aligned address").label(func[other].origin, "this one may be unaligned")
        }
        Blocker::Ordered(other) => reason("one is volatile or atomic").label(func[other].origin, "this one"),
        Blocker::Dependence(other) => {
            reason("an instruction between them depends on one").label(func[other].origin, "this instruction")
        }
        Blocker::NoForm => reason("no merged form has their offset and registers"),
    }
}

fn width_of(opcode: Opcode) -> Option<Width> {
    match opcode {
        op::LDRi12 | op::STRi12 => Some(Width::Word),
        op::VLDRS | op::VSTRS => Some(Width::Single),
        op::VLDRD | op::VSTRD => Some(Width::Double),
        _ => None,
    }
}

fn as_member(func: &Function, id: InstId, distance: usize) -> Option<Member> {
    let transfer = LoadStore::decode(&func[id]).filter(|_| !instr::is_conditional(&func[id]))?;
    let data = transfer.data.phys().filter(|&data| data != reg::SP)?;
    Some(Member { id, distance, transfer, offset: transfer.plain_offset()?, data })
}

/// A quick test that most accesses fail, and that [`best_merge`] would fail too: one at the next address must follow,
/// with a register to match.
fn may_have_partner(func: &Function, first: InstId) -> bool {
    let place = |inst: &Inst| match inst.operands[..] {
        [Operand::Reg(data), Operand::Reg(base), Operand::Imm(offset), ..] => {
            Some((i32::from(ISA.encoding(data.reg.phys()?)), base.reg, offset))
        }
        _ => None,
    };
    let (opcode, Some((data, base, offset))) = (func[first].opcode, place(&func[first])) else { return true };
    let follows = |other: i32, other_offset: i64| match width_of(opcode) {
        Some(Width::Word) => other_offset - offset == if other > data { 4 } else { -4 },
        _ => other.abs_diff(data) == 1 && other_offset != offset,
    };
    let later = std::iter::successors(func.next(first), |&id| func.next(id)).take(WINDOW - 1).map(|id| &func[id]);
    let mut alike = later.filter(|inst| inst.opcode == opcode).filter_map(place);
    alike.any(|(other, other_base, other_offset)| other_base == base && follows(other, other_offset))
}

/// The later accesses that form a row of addresses with `first`, by address, and its position among them.
fn adjacent(func: &Function, first: InstId) -> Option<(Group, usize)> {
    let (opcode, base) = (func[first].opcode, func[first].operands[1].phys()?);
    let bytes = width_of(opcode)?.bytes() as i32;
    let window = std::iter::successors(Some(first), |&id| func.next(id)).take(WINDOW);
    let mut found = Group::new();
    for (distance, id) in window.enumerate() {
        if func[id].opcode == opcode && func[id].operands[1].phys() == Some(base) {
            let member = as_member(func, id, distance);
            found.extend(member.filter(|member| found.iter().all(|other| other.offset != member.offset)));
        }
        if func.effects(id).intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS) || instr::writes(&func[id], base) {
            break;
        }
    }
    found.sort_by_key(|member| member.offset);
    let row =
        found.chunk_by(|a, b| a.offset + bytes == b.offset).find(|row| row.iter().any(|member| member.id == first))?;
    let own = row.iter().position(|member| member.id == first)?;
    (row.len() > 1).then(|| (row.into(), own))
}

/// The longest part of the row, around its member `own`, that can be merged.
fn best_merge<'a>(func: &Function, row: &'a [Member], own: usize) -> Result<(&'a [Member], Merge), Blocker> {
    let follows = |a: &Member, b: &Member| match ISA.encoding(b.data).checked_sub(ISA.encoding(a.data)) {
        Some(step) if a.transfer.width.is_float() => step == 1,
        step => step.is_some_and(|step| step > 0),
    };
    let first = (0..own).rev().take_while(|&nth| follows(&row[nth], &row[nth + 1])).last().unwrap_or(own);
    let last = (own + 1..row.len()).take_while(|&nth| follows(&row[nth - 1], &row[nth])).last().unwrap_or(own);
    let mut blocker = None;
    for length in (2..=last - first + 1).rev() {
        for start in first.max((own + 1).saturating_sub(length))..=own.min(last + 1 - length) {
            match plan(func, &row[start..start + length]) {
                Ok(merge) => return Ok((&row[start..start + length], merge)),
                Err(why) => blocker = Some(why),
            }
        }
    }
    Err(blocker.unwrap_or(Blocker::RegisterOrder))
}

fn plan(func: &Function, members: &[Member]) -> Result<Merge, Blocker> {
    let (address, mut access) = encode(func, members).ok_or(Blocker::NoForm)?;
    if let Some(member) = members.iter().find(|member| func.access(member.id).is_none_or(|access| access.is_ordered()))
    {
        return Err(Blocker::Ordered(member.id));
    } else if members.iter().all(|member| func.access(member.id).is_none_or(|access| access.align < 4)) {
        return Err(Blocker::Unaligned(members[0].id));
    }
    access.accesses = members.iter().flat_map(|member| func[member.id].accesses.clone()).collect();
    let (mut earliest, mut latest) = (members[0], members[0]);
    for &member in members {
        earliest = if member.distance < earliest.distance { member } else { earliest };
        latest = if member.distance > latest.distance { member } else { latest };
    }
    // The first instruction that stops the members from meeting at the earliest, or at the latest.
    let obstacle = |moves_up: bool| {
        let between =
            std::iter::successors(Some(earliest.id), |&id| func.next(id)).zip(earliest.distance..latest.distance);
        between.filter(|&(id, _)| members.iter().all(|member| member.id != id)).find(|&(id, distance)| {
            members.iter().any(|member| (member.distance > distance) == moves_up && conflicts(func, member, id))
        })
    };
    match (obstacle(true), obstacle(false)) {
        (None, _) => Ok(Merge { address, access, place: Place::Before(earliest.id) }),
        (_, None) => Ok(Merge { address, access, place: Place::Before(latest.id) }),
        (Some((id, _)), _) => Err(Blocker::Dependence(id)),
    }
}

fn conflicts(func: &Function, member: &Member, other: InstId) -> bool {
    let (loads, inst) = (member.transfer.loads(), &func[other]);
    let is_base = member.transfer.base.phys() == Some(member.data);
    if if loads { instr::mentions(inst, member.data) || is_base } else { instr::writes(inst, member.data) } {
        return true;
    }
    let disturbing = if loads { OpFlags::MAY_STORE } else { OpFlags::MAY_STORE | OpFlags::MAY_LOAD };
    if !func.effects(other).intersects(disturbing) {
        return false;
    }
    let same_base = LoadStore::decode(inst).filter(|transfer| transfer.base.phys() == member.transfer.base.phys());
    match (
        same_base.and_then(|transfer| Some((transfer.plain_offset()?, transfer.width))),
        func.access(member.id),
        func.access(other),
    ) {
        (Some((offset, width)), ..) => {
            !bytes_are_apart(member.offset.into(), member.transfer.width.bytes(), offset.into(), width.bytes())
        }
        (None, Some(own), Some(theirs)) => theirs.is_ordered() || own.may_alias(theirs),
        _ => true,
    }
}

/// The merged access, and the instruction that it needs before it.
fn encode(func: &Function, members: &[Member]) -> Option<(Option<Inst>, Inst)> {
    let (first, last) = (members[0], members[members.len() - 1]);
    let (LoadStore { width, base, .. }, loads, origin) =
        (first.transfer, first.transfer.loads(), func[first.id].origin);
    let mention = |reg: PhysReg| if loads { Operand::def(reg) } else { Operand::read(reg) };
    let multiple = |opcodes: [Opcode; 2], base: Operand| {
        let operands: Operands = [base].into_iter().chain(members.iter().map(|member| mention(member.data))).collect();
        instr::build(opcodes[usize::from(loads)], &operands, origin)
    };
    let is_half = |pair: PhysReg, half, member: Member| ISA.sub_reg(pair, half) == Some(member.data);
    let mut pairs = ISA.members(class::GPRPairnosp).iter().copied().filter(|_| members.len() == 2);
    let pair = pairs.find(|&pair| is_half(pair, sub::gsub_0, first) && is_half(pair, sub::gsub_1, last));
    if let Some(pair) = pair.filter(|_| Width::Pair.reaches(first.offset.into())) {
        return Some((None, LoadStore::plain(Width::Pair, mention(pair), base, first.offset).build(origin)));
    }
    let opcodes = match (width, first.offset, last.offset) {
        (Width::Single, 0, _) => [op::VSTMSIA, op::VLDMSIA],
        (Width::Double, 0, _) => [op::VSTMDIA, op::VLDMDIA],
        (Width::Word, 0, _) => [op::STMIA, op::LDMIA],
        (Width::Word, 4, _) => [op::STMIB, op::LDMIB],
        (Width::Word, _, 0) => [op::STMDA, op::LDMDA],
        (Width::Word, _, -4) => [op::STMDB, op::LDMDB],
        // A register that is about to be loaded can hold the address.
        (Width::Word, offset, _) if loads && members.len() > 2 => {
            let (alu, operand2) = Alu::Add.with_constant(offset as u32)?;
            let address = alu.build(&[Operand::def(last.data), base], operand2, origin);
            return Some((Some(address), multiple([op::STMIA, op::LDMIA], Operand::read(last.data))));
        }
        _ => return None,
    };
    Some((None, multiple(opcodes, base)))
}
