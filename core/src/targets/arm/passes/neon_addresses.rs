//! The pass `neon-post-increment`. NEON's loads and stores take no offset, but each can advance its base by its own
//! size or by a register. So a row of accesses needs no `add`: each leaves the address of the next. Needs SSA form.

use rustc_hash::FxHashMap;

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Block, DefUse, FrameIndex, Function, Inst, InstId, Operand, Place, VReg};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Alu, InstrSet, NeonAccess, Operand2};
use crate::targets::arm::isa::class;
use crate::targets::arm::subtarget::Features;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Reg(VReg),
    Slot(FrameIndex),
}

/// A root and an offset from it.
type Address = (Root, i64);

#[derive(Clone, Copy)]
enum Event {
    Access(NeonAccess),
    /// An `add` or a `sub` of a constant, with its result.
    Sum(VReg),
}

pub(in crate::targets::arm) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let (subtarget, mut def_use) = (ArmSubtarget::of(cx), None);
    if !subtarget.has(Features::NEON) {
        return;
    }
    for block in func.layout.clone() {
        if func.insts(block).any(|id| NeonAccess::decode(&func[id]).is_some()) {
            let def_use = def_use.get_or_insert_with(|| DefUse::new(func));
            let mut changed = step_by_registers(func, def_use, block);
            changed.extend(chain(func, subtarget.set, def_use, block));
            for id in changed {
                cx.log.remark(|| {
                    Remark::done(func[id].origin, "this access leaves the address of the next in its base").routine()
                });
            }
        }
    }
}

/// Joins an access with the `add` of a register that is all that remains of its base. Returns those accesses.
fn step_by_registers(func: &mut Function, def_use: &mut DefUse, block: Block) -> Vec<InstId> {
    let ids: Vec<InstId> = func.insts(block).collect();
    let positions: FxHashMap<InstId, usize> = ids.iter().copied().zip(0..).collect();
    let (mut accesses, mut reads, mut changed) = (FxHashMap::default(), FxHashMap::<VReg, u32>::default(), Vec::new());
    for id in ids {
        if let Some(access) = NeonAccess::decode(&func[id])
            && let Some(base) = access.base.whole_virt()
            && access.stepped.is_none()
        {
            let reads = reads.entry(base).or_default();
            *reads += 1;
            if def_use.read_count(base) == *reads + 1 {
                accesses.insert(base, (id, access));
            }
        }
        let Some((sum, [first, second])) = register_sum(&func[id]) else { continue };
        let (base, step) = if accesses.contains_key(&first) { (first, second) } else { (second, first) };
        let Some((access_id, access)) = accesses.remove(&base) else { continue };
        if def_use.def(step).and_then(|def| positions.get(&def)).is_some_and(|&def| def >= positions[&access_id]) {
            continue;
        }
        // Neither `sp` nor `pc` can be a step.
        let (allowed, origin) = (func.new_vreg(class::rGPR), func[access_id].origin);
        let Some(stepping) = access.stepping(Operand::def(sum), Operand::read(allowed)) else { continue };
        def_use.forget(func, id);
        func.remove(id);
        def_use.forget(func, access_id);
        let copy =
            func.insert(Place::Before(access_id), Inst::copy(Operand::def(allowed), Operand::read(step), origin));
        func[access_id] = Inst { accesses: func[access_id].accesses.clone(), ..stepping.build(origin) };
        def_use.add(func, copy);
        def_use.add(func, access_id);
        changed.push(access_id);
    }
    changed
}

fn register_sum(inst: &Inst) -> Option<(VReg, [VReg; 2])> {
    let (Alu::Add, Operand2::Reg(second)) = Alu::decode(inst)? else { return None };
    if inst.regs().any(instr::is_flags) {
        return None;
    }
    Some((inst.result()?, [inst.operands[1].whole_virt()?, second.whole_virt()?]))
}

/// The accesses and the sums of a block, each with its address.
fn events(func: &Function, block: Block) -> Vec<(InstId, Event, Address)> {
    let (mut events, mut known) = (Vec::new(), FxHashMap::<VReg, Address>::default());
    for id in func.insts(block) {
        let address_of = |base: Operand| match base {
            Operand::Frame(slot) => Some((Root::Slot(slot), 0)),
            _ => base.whole_virt().map(|reg| known.get(&reg).copied().unwrap_or((Root::Reg(reg), 0))),
        };
        if let Some(access) = NeonAccess::decode(&func[id])
            && let Some((root, offset)) = address_of(access.base)
        {
            events.push((id, Event::Access(access), (root, offset)));
            if access.step == Operand::NO_REG
                && let Some(stepped) = access.stepped.and_then(|def| def.virt())
            {
                known.insert(stepped, (root, offset + access.bytes()));
            }
        } else if let Some((sum, amount)) = constant_sum(&func[id])
            && let Some((root, offset)) = address_of(func[id].operands[1])
        {
            events.push((id, Event::Sum(sum), (root, offset + amount)));
            known.insert(sum, (root, offset + amount));
        }
    }
    events
}

fn constant_sum(inst: &Inst) -> Option<(VReg, i64)> {
    let amount = match Alu::decode(inst)? {
        _ if inst.regs().any(instr::is_flags) => return None,
        (Alu::Add, Operand2::Imm(amount)) => i64::from(amount as i32),
        (Alu::Sub, Operand2::Imm(amount)) => -i64::from(amount as i32),
        _ => return None,
    };
    Some((inst.operands[0].whole_virt()?, amount))
}

/// Returns the accesses that now advance their base.
fn chain(func: &mut Function, set: InstrSet, def_use: &DefUse, block: Block) -> Vec<InstId> {
    let events = events(func, block);
    let (mut last_need, mut reads_as_base) = (FxHashMap::default(), FxHashMap::<_, u32>::default());
    for (position, &(_, event, address)) in events.iter().enumerate() {
        last_need.insert(address, position);
        if let Event::Access(access) = event {
            *reads_as_base.entry(access.base.virt()).or_default() += 1;
        }
    }
    // The addresses that are in registers anyway, and for each root the one that an access has left last.
    let (mut available, mut latest) =
        (FxHashMap::<Address, VReg>::default(), FxHashMap::<Root, (VReg, i64)>::default());
    let mut changed = Vec::new();
    for (position, &(id, event, address @ (root, offset))) in events.iter().enumerate() {
        let origin = func[id].origin;
        match event {
            Event::Sum(sum) => {
                if let Some(&same) = available.get(&address) {
                    func[id] = Inst::copy(Operand::def(sum), Operand::read(same), origin);
                    continue;
                } else if let Some(&(reg, start)) = latest.get(&root)
                    && let Some((alu, amount)) = set.addition_of((offset - start) as u32)
                {
                    func[id] = set.spelled(alu.build(&[Operand::def(sum), Operand::read(reg)], amount, origin));
                }
                if reads_as_base.get(&Some(sum)) != Some(&def_use.read_count(sum)) {
                    available.insert(address, sum);
                }
            }
            Event::Access(mut access) => {
                access.base = available.get(&address).map_or(access.base, |&reg| Operand::read(reg));
                let next = (root, offset + access.bytes());
                let is_needed_later = |address| last_need.get(&address).is_some_and(|&last| last > position);
                let pays = is_needed_later(next) && !(is_needed_later(address) && available.contains_key(&next));
                if pays && access.stepped.is_none() {
                    let stepped = Operand::def(func.new_vreg(set.word_class()));
                    if let Some(stepping) = access.stepping(stepped, Operand::NO_REG) {
                        access = stepping;
                        changed.push(id);
                    }
                }
                if access.step == Operand::NO_REG
                    && let Some(stepped) = access.stepped.and_then(|def| def.virt())
                {
                    available.insert(next, stepped);
                    latest.insert(root, (stepped, next.1));
                }
                func[id] = Inst { accesses: func[id].accesses.clone(), ..access.build(origin) };
            }
        }
    }
    changed
}
