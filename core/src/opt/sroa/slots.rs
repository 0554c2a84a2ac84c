//! Finds the fixed stack slots, the pointers into them, and how each slot is used.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Block, CastOp, Function, Inst, Intrinsic, Op, Type, Value};

/// A copy, a fill or an access of an aggregate beyond this many bytes is better left in memory.
const MAX_BULK: u64 = 128;
/// Bytes that are only copied in and out gain nothing in registers, and more than these would be spilled.
const MAX_CARRIED: u64 = 32;

pub(super) struct Slots {
    pub list: Vec<Slot>,
    pointers: SecondaryMap<Inst, Option<Pointer>>,
}

pub(super) struct Slot {
    pub alloca: Inst,
    size: u64,
    /// The first thing that keeps it in memory, and where.
    pub blocker: Option<(Blocker, Inst)>,
    /// The offset and type of its scalar loads and stores: in order, and each once.
    pub accesses: Vec<(u64, Type)>,
    /// The length of the longest copy out of it, and that copy.
    longest_copy: Option<(u64, Inst)>,
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    /// An index into [`Slots::list`].
    pub slot: u32,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Blocker {
    Escapes,
    VariableOffset,
    Volatile,
    OutOfBounds,
    LongCopy,
}

impl Slots {
    pub fn find(func: &Function) -> Slots {
        let mut slots = Slots { list: Vec::new(), pointers: SecondaryMap::new() };
        for &alloca in &func[Block::ENTRY].insts {
            if let Op::Alloca { ty, .. } = func[alloca].op
                && let Some(count) = func.as_unsigned(func[alloca].args[0]).and_then(|count| u64::try_from(count).ok())
            {
                slots.pointers[alloca] = Some(Pointer { slot: slots.list.len() as u32, offset: 0 });
                let size = func.pool.size_of(ty).saturating_mul(count).min(u32::MAX.into());
                slots.list.push(Slot { alloca, size, blocker: None, accesses: Vec::new(), longest_copy: None });
            }
        }
        if slots.list.is_empty() {
            return slots;
        }
        slots.follow_pointers(func);
        for inst in func.instructions() {
            slots.note_uses(func, inst);
        }
        for slot in &mut slots.list {
            slot.accesses.sort_unstable();
            slot.accesses.dedup();
            let used: u64 = slot.accesses.iter().map(|&(_, ty)| func.pool.store_size(ty)).sum();
            if let Some((_, copy)) = slot.longest_copy.filter(|&(length, _)| length > used + MAX_CARRIED) {
                slot.blocker.get_or_insert((Blocker::LongCopy, copy));
            }
        }
        slots
    }

    /// The slots after splitting. One that was blocked has not been split, so it stays blocked whatever it looks like
    /// now.
    pub fn find_again(self, func: &Function) -> Slots {
        let mut again = Slots::find(func);
        for slot in &mut again.list {
            let before = self.pointers[slot.alloca].and_then(|pointer| self.list[pointer.slot as usize].blocker);
            slot.blocker = slot.blocker.or(before);
        }
        again
    }

    pub fn any_free(&self) -> bool {
        self.list.iter().any(|slot| slot.blocker.is_none())
    }

    pub fn all_free(&self) -> bool {
        self.list.iter().all(|slot| slot.blocker.is_none())
    }

    /// Where `value` points, if into a slot that can leave memory.
    pub fn free(&self, value: Value) -> Option<Pointer> {
        self.pointer(value).filter(|pointer| self.list[pointer.slot as usize].blocker.is_none())
    }

    fn pointer(&self, value: Value) -> Option<Pointer> {
        if let Value::Inst(inst) = value { self.pointers[inst] } else { None }
    }

    /// Goes through chains of constant offsets, whatever the order of the blocks.
    fn follow_pointers(&mut self, func: &Function) {
        let mut seen = vec![false; func.insts.len()];
        let mut chain = Vec::new();
        for inst in func.instructions() {
            let mut base = Value::Inst(inst);
            while let Value::Inst(link) = base
                && matches!(func[link].op, Op::GetElementPtr(_) | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast))
                && !std::mem::replace(&mut seen[link.index()], true)
            {
                chain.push(link);
                base = func[link].args[0];
            }
            let mut pointer = self.pointer(base);
            while let Some(link) = chain.pop() {
                pointer = pointer.and_then(|Pointer { slot, offset }| {
                    Some(Pointer { slot, offset: offset.wrapping_add(constant_step(func, link)? as u64) })
                });
                if pointer.is_some() {
                    self.pointers[link] = pointer;
                }
            }
        }
    }

    fn note_uses(&mut self, func: &Function, inst: Inst) {
        for (position, &arg) in func[inst].args.iter().enumerate() {
            if let Some(pointer) = self.pointer(arg)
                && self.pointers[inst].is_none()
            {
                let slot = &mut self.list[pointer.slot as usize];
                if slot.blocker.is_none() {
                    slot.blocker =
                        slot.note_use(func, inst, position, pointer.offset).err().map(|blocker| (blocker, inst));
                }
            }
        }
    }
}

fn constant_step(func: &Function, inst: Inst) -> Option<i64> {
    func.pool.address_space(func[inst].ty)?;
    let Op::GetElementPtr(source) = func[inst].op else { return Some(0) };
    func.gep_offset(source, &func[inst].args[1..])
        .filter(|offset| offset.scaled.is_empty())
        .map(|offset| offset.constant)
}

impl Slot {
    /// The operand at `position` of `user` points to `offset` in this slot.
    fn note_use(&mut self, func: &Function, inst: Inst, position: usize, offset: u64) -> Result<(), Blocker> {
        let (user, pool) = (&func[inst], &func.pool);
        let (ty, is_simple) = match (&user.op, position, user.op.intrinsic()) {
            (Op::Load(access), ..) => (user.ty, access.is_simple()),
            (Op::Store(access), 1, _) => (func.type_of(user.args[0]), access.is_simple()),
            (.., Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => return Ok(()),
            (.., Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)) => {
                let is_known =
                    user.op.intrinsic() != Some(Intrinsic::Memset) || func.as_unsigned(user.args[1]).is_some();
                return match func.as_unsigned(user.args[2]) {
                    _ if func.as_unsigned(user.args[3]) != Some(0) => Err(Blocker::Volatile),
                    Some(length) if is_known && length <= MAX_BULK.into() => {
                        if position == 1 {
                            self.longest_copy = self.longest_copy.max(Some((length as u64, inst)));
                        }
                        self.holds(offset, length as u64)
                    }
                    _ => Err(Blocker::LongCopy),
                };
            }
            (Op::GetElementPtr(_), ..) => return Err(Blocker::VariableOffset),
            _ => return Err(Blocker::Escapes),
        };
        self.holds(offset, pool.store_size(ty))?;
        if !is_simple {
            return Err(Blocker::Volatile);
        }
        if pool.store_size(ty) > MAX_BULK {
            return Err(Blocker::LongCopy);
        }
        if !pool.is_aggregate(ty) && self.accesses.last() != Some(&(offset, ty)) {
            self.accesses.push((offset, ty));
        }
        Ok(())
    }

    fn holds(&self, offset: u64, length: u64) -> Result<(), Blocker> {
        if offset.saturating_add(length) <= self.size { Ok(()) } else { Err(Blocker::OutOfBounds) }
    }
}
