//! Turns the copies, fills and aggregate accesses that touch a free slot into scalar loads and stores.

use smallvec::SmallVec;

use super::slots::{Pointer, Slots};
use crate::ir::{Access, ConstData, Function, Inst, InstData, Intrinsic, Op, Pool, Type, TypeData, Value, truncate};
use crate::opt::edit::{Builder, Replacements};

/// Tells whether there were any.
pub(crate) fn run(func: &mut Function, slots: &Slots) -> bool {
    let mut replacements = Replacements::default();
    let mut changed = false;
    for block in func.blocks.keys() {
        if !func[block].insts.iter().any(|&inst| is_bulk(func, slots, inst)) {
            continue;
        }
        changed = true;
        let mut insts = Vec::new();
        for inst in std::mem::take(&mut func[block].insts) {
            if !is_bulk(func, slots, inst) {
                insts.push(inst);
                continue;
            }
            let bulk = func[inst].clone();
            let mut builder = Builder { func, insts: &mut insts, span: bulk.span };
            match bulk.op {
                Op::Load(_) => replacements.replace(inst, builder.load_members(&bulk)),
                Op::Store(_) => builder.store_members(&bulk),
                _ => builder.copy_or_fill(&bulk, slots),
            }
        }
        func[block].insts = insts;
    }
    replacements.apply(func);
    changed
}

fn is_bulk(func: &Function, slots: &Slots, inst: Inst) -> bool {
    let InstData { op, args, ty, .. } = &func[inst];
    match op {
        Op::Load(_) => func.pool.is_aggregate(*ty) && slots.free(args[0]).is_some(),
        Op::Store(_) => slots.free(args[1]).is_some() && func.pool.is_aggregate(func.type_of(args[0])),
        _ => {
            matches!(op.intrinsic(), Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset))
                && args[..2].iter().any(|&arg| slots.free(arg).is_some())
        }
    }
}

/// A scalar inside an aggregate: the indices that lead to it, its type and its offset.
type Leaf = (SmallVec<[u32; 2]>, Type, u64);

fn leaves(pool: &Pool, aggregate: Type) -> Vec<Leaf> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(SmallVec::new(), aggregate, 0)]);
    while let Some((path, ty, start)) = pending.pop() {
        if !pool.is_aggregate(ty) {
            leaves.push((path, ty, start));
            continue;
        }
        for index in (0..pool.member_count(ty)).rev() {
            let longer = path.iter().copied().chain([index as u32]).collect();
            pending.extend(pool.member(ty, index).map(|(member, offset)| (longer, member, start + offset)));
        }
    }
    leaves
}

impl Builder<'_> {
    fn load_members(&mut self, load: &InstData) -> Value {
        let mut whole = self.func.pool.undef(load.ty).into();
        for (path, ty, offset) in leaves(&self.func.pool, load.ty) {
            let member = self.load_at(load.args[0], 1, offset, ty);
            whole = self.add(Op::InsertValue(path), &[whole, member], load.ty);
        }
        whole
    }

    fn store_members(&mut self, store: &InstData) {
        for (path, ty, offset) in leaves(&self.func.pool, self.func.type_of(store.args[0])) {
            let member = self.add(Op::ExtractValue(path), &[store.args[0]], ty);
            self.store_at(store.args[1], 1, offset, member);
        }
    }

    fn copy_or_fill(&mut self, bulk: &InstData, slots: &Slots) {
        let (Op::Call(call), Some(length)) = (&bulk.op, self.func.as_unsigned(bulk.args[2])) else { return };
        let align = |position: usize| call.signature.params[position].align.unwrap_or(1);
        let sides: Vec<_> = bulk.args[..2].iter().filter_map(|&arg| slots.free(arg)).collect();
        let pieces = pieces(&mut self.func.pool, slots, &sides, length as u64);
        let fill = self.func.as_unsigned(bulk.args[1]);
        // Everything is read before anything is written, since the two sides may overlap.
        let read = |&(offset, ty): &(u64, Type)| match fill {
            Some(byte) => filled(&mut self.func.pool, ty, byte as u8),
            None => self.load_at(bulk.args[1], align(1), offset, ty),
        };
        let values: Vec<_> = pieces.iter().map(read).collect();
        for (&(offset, _), value) in pieces.iter().zip(values) {
            self.store_at(bulk.args[0], align(0), offset, value);
        }
    }

    fn load_at(&mut self, base: Value, align: u32, offset: u64, ty: Type) -> Value {
        let (address, access) = self.place(base, align, offset);
        self.add(Op::Load(access), &[address], ty)
    }

    fn store_at(&mut self, base: Value, align: u32, offset: u64, value: Value) {
        let (address, access) = self.place(base, align, offset);
        self.add(Op::Store(access), &[value, address], Type::VOID);
    }

    fn place(&mut self, base: Value, align: u32, offset: u64) -> (Value, Access) {
        let access = Access::plain(1 << (offset | u64::from(align)).trailing_zeros());
        if offset == 0 {
            return (base, access);
        }
        let index = self.func.pool.int(Type::I32, offset.into()).into();
        (self.add(Op::GetElementPtr(Type::I8), &[base, index], self.func.type_of(base)), access)
    }
}

/// Cuts `length` bytes from each of `sides` on into scalars, as the other accesses of those slots cut them.
fn pieces(pool: &mut Pool, slots: &Slots, sides: &[Pointer], length: u64) -> Vec<(u64, Type)> {
    let mut known = Vec::new();
    for side in sides {
        let accesses = &slots.list[side.slot as usize].accesses;
        let from = accesses.partition_point(|&(offset, _)| offset < side.offset);
        let shifted = accesses[from..].iter().map(|&(offset, ty)| (offset - side.offset, ty));
        known.extend(shifted.take_while(|&(offset, _)| offset < length));
    }
    known.sort_unstable();
    let (mut pieces, mut offset) = (Vec::new(), 0);
    while offset < length {
        let rest = &known[known.partition_point(|&(start, _)| start < offset)..];
        let room = rest.iter().find(|&&(start, _)| start > offset).map_or(length, |&(start, _)| start) - offset;
        // A type with unused bits would not carry all of its bytes across.
        let is_whole = |ty| pool.bits(ty) == 8 * pool.store_size(ty) && pool.store_size(ty) <= room.min(16);
        let ty = match rest.first() {
            Some(&(start, ty)) if start == offset && is_whole(ty) && pool.lanes(ty).is_none() => ty,
            Some(&(start, ty)) if start == offset && pool.bits(ty) < 8 => Type::I8,
            _ => pool.int_type(8 << (offset | 4).trailing_zeros().min(room.ilog2())),
        };
        pieces.push((offset, ty));
        offset += pool.store_size(ty);
    }
    pieces
}

/// A scalar with `byte` in each of the bytes of a `ty`. Only integers and floats keep their type.
fn filled(pool: &mut Pool, ty: Type, byte: u8) -> Value {
    let bits = pool.bits(ty) as u32;
    let pattern = truncate(u128::from_le_bytes([byte; 16]), bits);
    Value::Const(match pool[ty] {
        _ if byte == 0 => pool.zero(ty),
        TypeData::Float(_) => pool.intern(ty, ConstData::Float(pattern)),
        _ => {
            let int = pool.int_type(bits);
            pool.int(int, pattern as i128)
        }
    })
}
