//! Puts the pieces of free slots into SSA form: phis go to the dominance frontiers of the stores, and one walk of the
//! dominator tree gives each load its value.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::slots::Slots;
use crate::graph::{Cfg, Dominators, Lists};
use crate::ir::{BinaryOp, Block, CastOp, Function, Inst, InstData, Intrinsic, Op, Type, Value};
use crate::opt::edit::{Builder, Replacements, add_incoming};

/// Gives the slots that are gone, each with its number of pieces.
pub(crate) fn run(func: &mut Function, slots: &Slots) -> Vec<(Inst, usize)> {
    let pieces = Pieces::cut(func, slots);
    let cfg = func.cfg();
    let dominators = Dominators::new(&cfg);
    let phis = place_phis(func, &pieces, &cfg, &dominators);
    let current = pieces.list.iter().map(|piece| func.pool.undef(piece.ty).into()).collect();
    let mut renamer = Renamer { pieces: &pieces, current, undo: Vec::new(), replacements: Replacements::default() };
    // The blocks on the way down to the current one, each with the length that `undo` had on entering it.
    let mut path: Vec<(Block, usize)> = Vec::new();
    for &block in dominators.preorder() {
        while let Some((_, mark)) = path.pop_if(|(above, _)| Some(*above) != dominators.parent(block)) {
            for (piece, value) in renamer.undo.drain(mark..).rev() {
                renamer.current[piece] = value;
            }
        }
        path.push((block, renamer.undo.len()));
        renamer.rewrite(func, block, phis.get(block.index()));
        for &(piece, phi) in cfg.successors(block).iter().flat_map(|next| phis.get(next.index())) {
            add_incoming(&mut func[phi], block, renamer.current[piece]);
        }
    }
    renamer.replacements.apply(func);
    let free = slots.list.iter().zip(&pieces.of_slot).filter(|(slot, _)| slot.blocker.is_none());
    free.map(|(slot, range)| (slot.alloca, range.len())).collect()
}

/// Bytes of a slot that every access covers wholly or not at all.
struct Piece {
    start: u64,
    ty: Type,
    alloca: Inst,
}

struct Pieces<'a> {
    slots: &'a Slots,
    list: Vec<Piece>,
    of_slot: Vec<Range<usize>>,
}

impl<'a> Pieces<'a> {
    fn cut(func: &mut Function, slots: &'a Slots) -> Self {
        let (mut list, mut of_slot, mut cuts) = (Vec::new(), Vec::new(), Vec::new());
        let pool = &mut func.pool;
        for slot in &slots.list {
            let accesses = if slot.blocker.is_none() { &slot.accesses[..] } else { &[] };
            cuts.clear();
            cuts.extend(accesses.iter().flat_map(|&(start, ty)| [start, start + pool.store_size(ty)]));
            cuts.sort_unstable();
            cuts.dedup();
            let (first, mut rest, mut covered) = (list.len(), accesses, 0);
            for &[start, end] in cuts.array_windows() {
                let here = rest.split_off(..rest.partition_point(|access| access.0 <= start)).unwrap_or(&[]);
                covered = here.iter().map(|&(_, ty)| start + pool.store_size(ty)).fold(covered, u64::max);
                if start < covered {
                    let exact = here.iter().map(|&(_, ty)| ty).filter(|&ty| pool.store_size(ty) == end - start);
                    // A type with unused bits can only be the piece's if nothing else sees those bits.
                    let suits = |&ty: &Type| pool.bits(ty) == 8 * (end - start) || accesses.len() == 1;
                    let ty = exact.filter(suits).max().unwrap_or_else(|| pool.int_type(8 * (end - start) as u32));
                    list.push(Piece { start, ty, alloca: slot.alloca });
                }
            }
            of_slot.push(first..list.len());
        }
        Pieces { slots, list, of_slot }
    }

    /// What a load or a store of a free slot covers.
    fn accessed_by(&self, func: &Function, inst: Inst) -> Option<Range<usize>> {
        let InstData { op, args, ty, .. } = &func[inst];
        let (pointer, ty) = match op {
            Op::Load(_) => (self.slots.free(args[0])?, *ty),
            Op::Store(_) => (self.slots.free(args[1])?, func.type_of(args[0])),
            _ => return None,
        };
        let all = self.of_slot[pointer.slot as usize].clone();
        let before = |offset| all.start + self.list[all.clone()].partition_point(|piece| piece.start < offset);
        Some(before(pointer.offset)..before(pointer.offset + func.pool.store_size(ty)))
    }
}

/// Where one piece is used.
#[derive(Clone, Default)]
struct Usage {
    /// The block of the latest access.
    last_block: Option<Block>,
    /// Some block reads it before writing it.
    crosses_blocks: bool,
    /// A block that starts by writing it, and that dominates every access. No phi is needed outside of what it
    /// dominates.
    scope: Option<Block>,
    stores: Vec<Block>,
}

fn usages(func: &Function, pieces: &Pieces<'_>, dominators: &Dominators) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); pieces.list.len()];
    for &block in dominators.preorder() {
        for &inst in &func[block].insts {
            let is_store = matches!(func[inst].op, Op::Store(_));
            for usage in &mut usages[pieces.accessed_by(func, inst).unwrap_or(0..0)] {
                match usage.last_block.replace(block) {
                    None => usage.scope = is_store.then_some(block),
                    Some(_) => usage.scope = usage.scope.filter(|&scope| dominators.dominates(scope, block)),
                }
                if usage.stores.last() != Some(&block) {
                    if is_store { usage.stores.push(block) } else { usage.crosses_blocks = true }
                }
            }
        }
    }
    usages
}

fn frontiers(cfg: &Cfg, dominators: &Dominators) -> Lists<Block> {
    let (mut pairs, mut latest) = (Vec::new(), vec![Block::ENTRY; cfg.block_count()]);
    for &join in cfg.reverse_postorder() {
        for &source in cfg.predecessors(join) {
            let mut runner = Some(source);
            while let Some(block) = runner
                && runner != dominators.parent(join)
                && std::mem::replace(&mut latest[block.index()], join) != join
            {
                pairs.push((block.as_u32(), join));
                runner = dominators.parent(block);
            }
        }
    }
    Lists::group(cfg.block_count(), &pairs)
}

/// Makes the phis, still without values, and lists them by block with their pieces.
fn place_phis(func: &mut Function, pieces: &Pieces<'_>, cfg: &Cfg, dominators: &Dominators) -> Lists<(usize, Inst)> {
    let frontiers = frontiers(cfg, dominators);
    let (mut phis, mut latest) = (Vec::new(), vec![usize::MAX; cfg.block_count()]);
    for (index, usage) in
        usages(func, pieces, dominators).into_iter().enumerate().filter(|(_, usage)| usage.crosses_blocks)
    {
        let Piece { ty, alloca, .. } = pieces.list[index];
        let in_scope =
            |join: &&Block| usage.scope.is_none_or(|scope| scope != **join && dominators.dominates(scope, **join));
        let mut pending = usage.stores;
        while let Some(block) = pending.pop() {
            for &join in frontiers.get(block.index()).iter().filter(in_scope) {
                if std::mem::replace(&mut latest[join.index()], index) != index {
                    let phi = InstData {
                        name: func[alloca].name,
                        ..InstData::new(Op::Phi(Vec::new()), &[], ty, func[alloca].span)
                    };
                    phis.push((join.as_u32(), (index, func.insts.push(phi))));
                    pending.push(join);
                }
            }
        }
    }
    Lists::group(cfg.block_count(), &phis)
}

struct Renamer<'a> {
    pieces: &'a Pieces<'a>,
    /// The value of each piece.
    current: Vec<Value>,
    /// Earlier values, to restore on leaving a block.
    undo: Vec<(usize, Value)>,
    replacements: Replacements,
}

impl Renamer<'_> {
    fn set(&mut self, piece: usize, value: Value) {
        self.undo.push((piece, std::mem::replace(&mut self.current[piece], value)));
    }

    fn rewrite(&mut self, func: &mut Function, block: Block, phis: &[(usize, Inst)]) {
        let mut insts = Vec::with_capacity(func[block].insts.len());
        for &(piece, phi) in phis {
            self.set(piece, Value::Inst(phi));
            insts.push(phi);
        }
        let is_free = |value| self.pieces.slots.free(value).is_some();
        let is_left_over = |func: &Function, inst: Inst| {
            let is_marker =
                matches!(func[inst].op.intrinsic(), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
            is_free(Value::Inst(inst)) || (is_marker && func[inst].args.iter().copied().any(is_free))
        };
        let mut originals = std::mem::take(&mut func[block].insts);
        originals.retain(|&inst| !is_left_over(func, inst));
        for inst in originals {
            let Some(range) = self.pieces.accessed_by(func, inst) else {
                insts.push(inst);
                continue;
            };
            let InstData { ty, span, ref args, .. } = func[inst];
            let first_arg = args[0];
            let mut builder = Builder { func, insts: &mut insts, span };
            if ty == Type::VOID {
                self.store(&mut builder, range, first_arg);
            } else {
                let value = self.load(&mut builder, range, ty);
                self.replacements.replace(inst, value);
            }
        }
        func[block].insts = insts;
    }

    fn bit_offset(&self, piece: usize, range: &Range<usize>) -> u64 {
        8 * (self.pieces.list[piece].start - self.pieces.list[range.start].start)
    }

    fn load(&mut self, builder: &mut Builder<'_>, range: Range<usize>, ty: Type) -> Value {
        if range.len() == 1 {
            return builder.reinterpret(self.current[range.start], ty);
        }
        let wide = builder.int_of_stored_size(ty);
        let mut whole = builder.reinterpret(self.current[range.start], wide);
        for piece in range.clone().skip(1) {
            let part = builder.reinterpret(self.current[piece], wide);
            let shifted = builder.shift(BinaryOp::Shl, part, self.bit_offset(piece, &range));
            whole = builder.add(Op::Binary(BinaryOp::Or), &[whole, shifted], wide);
        }
        builder.reinterpret(whole, ty)
    }

    fn store(&mut self, builder: &mut Builder<'_>, range: Range<usize>, mut value: Value) {
        if range.len() > 1 {
            let wide = builder.int_of_stored_size(builder.func.type_of(value));
            value = builder.reinterpret(value, wide);
        }
        for piece in range.clone() {
            let shifted = builder.shift(BinaryOp::LShr, value, self.bit_offset(piece, &range));
            self.set(piece, builder.reinterpret(shifted, self.pieces.list[piece].ty));
        }
    }
}

impl Builder<'_> {
    fn int_of_stored_size(&mut self, ty: Type) -> Type {
        self.func.pool.int_type(8 * self.func.pool.store_size(ty) as u32)
    }

    fn shift(&mut self, op: BinaryOp, value: Value, bits: u64) -> Value {
        if bits == 0 {
            return value;
        }
        let ty = self.func.type_of(value);
        let amount = self.func.pool.int(ty, bits.into());
        self.add(Op::Binary(op), &[value, amount.into()], ty)
    }

    /// The bits of `value`, cut or filled up with zeros, as a `to`.
    fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        let from = self.func.type_of(value);
        if from == to {
            return value;
        }
        let ([from_lanes, from_int], [to_lanes, to_int]) = (self.integer_forms(from), self.integer_forms(to));
        let resize = if self.func.pool.bits(from) < self.func.pool.bits(to) { CastOp::ZExt } else { CastOp::Trunc };
        let steps = [
            (CastOp::PtrToInt, from_lanes),
            (CastOp::Bitcast, from_int),
            (resize, to_int),
            (CastOp::Bitcast, to_lanes),
            (CastOp::IntToPtr, to),
        ];
        steps.into_iter().fold(value, |value, (op, ty)| {
            if self.func.type_of(value) == ty { value } else { self.add(Op::Cast(op), &[value], ty) }
        })
    }

    /// `ty` with integers in the place of pointers, and the one integer of its width.
    fn integer_forms(&mut self, ty: Type) -> [Type; 2] {
        let pool = &mut self.func.pool;
        let mut lane = pool.scalar(ty);
        if pool.address_space(lane).is_some() {
            lane = pool.int_type(pool.bits(lane) as u32);
        }
        [pool.with_lanes_of(lane, ty), pool.int_type(pool.bits(ty) as u32)]
    }
}
