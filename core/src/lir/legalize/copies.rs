//! `memcpy`, `memmove` and `memset`: as loads and stores if they are small, else as a call or a loop.

use smallvec::{SmallVec, smallvec};

use super::{Legalizer, Lowered};
use crate::ir::{self, Intrinsic};
use crate::lir::builder::{Builder, Values};
use crate::lir::{Cond, Effects, Extension, LaneType, Op, Type, Value};
use crate::mir::{MemAccess, MemFlags, MemObject};

/// How many loads of a `memcpy` are issued before their stores.
const LOADS_AT_ONCE: usize = 4;

/// One end of a transfer.
#[derive(Clone, Copy)]
struct Buffer {
    address: Value,
    access: MemAccess,
}

#[derive(Clone, Copy)]
enum Contents {
    Memory(Buffer),
    Byte(Value),
}

impl Legalizer<'_> {
    pub fn transfer(&mut self, intrinsic: Intrinsic, data: &ir::InstData, call: &ir::Call) -> Lowered<()> {
        let length = self.int_operand(data.args[2])?;
        let bits = self.b.pointer_type(0).bits();
        let length = length.resized(&mut self.b, bits, Extension::Zero).top();
        let size = self.b.func.constant(length).map(|size| size as u64 & self.b.ty(length).mask());
        let to = self.buffer(MemFlags::STORE, data, call, 0, size)?;
        let (from, align) = if intrinsic == Intrinsic::Memset {
            (Contents::Byte(self.single(data.args[1])?), to.access.align)
        } else {
            let from = self.buffer(MemFlags::LOAD, data, call, 1, size)?;
            (Contents::Memory(from), from.access.align.min(to.access.align))
        };
        let properties = self.b.subtarget.properties();
        let widest = match align {
            _ if let Some(bytes) = vector_bytes(&self.b, size, align) => bytes,
            _ if properties.has_i64 && align >= properties.double_word_align => 8,
            _ if properties.unaligned_words => 4,
            _ => align.min(4),
        };
        let limit = if self.b.func.attributes.optimize_size {
            properties.inline_stores_for_size
        } else {
            properties.inline_stores
        };
        let stores = |size: u64| size / u64::from(widest) + u64::from((size % u64::from(widest)).count_ones());
        let is_forced = matches!(call.callee, ir::Callee::Intrinsic(_, id) if self.module[id].name.contains(".inline"));
        let may_overlap = intrinsic == Intrinsic::Memmove;
        match size {
            Some(size) if stores(size) <= limit.into() => {
                unrolled(&mut self.b, to, from, size as u32, widest, may_overlap)
            }
            _ if is_forced || !properties.has_library => {
                let unit = widest.min(1 << self.b.func.bits(length).trailing_zeros().min(3));
                looped(&mut self.b, to, from, length, unit, may_overlap);
            }
            _ => {
                let (name, second) = match from {
                    Contents::Byte(byte) => ("memset", byte),
                    Contents::Memory(from) if may_overlap => ("memmove", from.address),
                    Contents::Memory(from) => (self.b.subtarget.copy_routine(size, align), from.address),
                };
                self.b.call_routine(name, &[to.address, second, length], &[], Effects::Any);
                if let Some((_, made)) = self.b.func.calls.last_mut() {
                    made.may_be_tail = data.flags.contains(ir::Flags::TAIL);
                }
            }
        }
        Ok(())
    }

    fn buffer(
        &mut self,
        kind: MemFlags,
        data: &ir::InstData,
        call: &ir::Call,
        index: usize,
        size: Option<u64>,
    ) -> Lowered<Buffer> {
        let address = self.single(data.args[index])?;
        let volatile = data.args.get(3).and_then(|&flag| self.source.as_unsigned(flag)) == Some(1);
        let access = ir::Access { volatile, ..ir::Access::plain(call.signature.params[index].align.unwrap_or(1)) };
        let access = self.access(kind, data.args[index], size.unwrap_or(u64::MAX), &access);
        let mut access = self.b.with_known_align(address, access);
        // A slot of our own can be given the alignment that lets it be moved in the widest pieces.
        if let (MemObject::Stack(slot), Some(offset), Some(size @ 2..)) = (access.object, access.offset, size) {
            let widest = if self.b.subtarget.properties().has_i64 { 3 } else { 2 };
            let wanted = 1 << size.ilog2().min(widest).min(offset.trailing_zeros());
            let object = &mut self.b.func.frame.objects[slot];
            object.align = object.align.max(wanted);
            access.align = access.align.max(wanted);
        }
        Ok(Buffer { address, access })
    }
}

/// The length of the target's long vectors, if the transfer is of whole aligned ones. A function that has none of its own
/// may run where the vector unit is switched off.
fn vector_bytes(b: &Builder<'_>, size: Option<u64>, align: u32) -> Option<u32> {
    let is_whole = |&bytes: &u32| {
        let (ty, access) = (type_of_size(bytes), MemAccess::new(MemFlags::STORE, bytes, align));
        b.subtarget.vector_register_type(ty) == Some(ty) && b.subtarget.is_whole_vector_access(ty, &access)
    };
    if !b.func.has_vectors {
        return None;
    }
    let size = size?;
    [128, 64].into_iter().filter(|&bytes| bytes <= align && size.is_multiple_of(bytes.into())).find(is_whole)
}

fn type_of_size(size: u32) -> Type {
    match size {
        ..8 => Type::I32,
        8 => Type::I64,
        _ => Type::vector(LaneType::I8, size),
    }
}

/// `size` copies of a byte.
fn repeated(b: &mut Builder<'_>, byte: Value, size: u32) -> Value {
    if size > 8 {
        return b.splat(type_of_size(size), byte);
    }
    let single = b.imm(Op::And, byte, 0xff);
    let word = if size == 1 { byte } else { b.imm(Op::Mul, single, 0x0101_0101) };
    match size {
        8 => b.pair(word, word),
        _ if b.func.constant(word).is_some() => b.extend_low(word, 8 * size, Extension::Sign),
        _ => word,
    }
}

fn unrolled(b: &mut Builder<'_>, to: Buffer, from: Contents, size: u32, widest: u32, may_overlap: bool) {
    let piece_at = |offset: u32| (offset < size).then(|| (offset, widest.min(1 << (size - offset).ilog2())));
    let pieces: SmallVec<[_; 16]> =
        std::iter::successors(piece_at(0), |(offset, size)| piece_at(offset + size)).collect();
    for group in pieces.chunks(if may_overlap { usize::MAX } else { LOADS_AT_ONCE }) {
        let fetch = |&(offset, size): &(u32, u32)| match from {
            Contents::Byte(byte) => repeated(b, byte, size),
            Contents::Memory(from) => {
                let (address, access) = b.piece(from.address, from.access, offset.into(), size);
                b.load(type_of_size(size), address, access, Extension::Zero)
            }
        };
        let values: Values = group.iter().map(fetch).collect();
        for (&(offset, size), value) in group.iter().zip(values) {
            let (address, access) = b.piece(to.address, to.access, offset.into(), size);
            b.store(address, value, access);
        }
    }
}

fn looped(b: &mut Builder<'_>, to: Buffer, from: Contents, length: Value, unit: u32, may_overlap: bool) {
    let ty = b.ty(length);
    let (mut first, mut step) = (b.int(ty, 0), b.int(ty, unit.into()));
    if let Contents::Memory(from) = from
        && may_overlap
    {
        let ends = [b.zext(from.address, ty), b.zext(to.address, ty)];
        let (backwards, last) = (b.cmp(Cond::Ult, ends[0], ends[1]), b.binary(Op::Sub, length, step));
        first = b.select(backwards, last, first);
        step = b.select_imm(backwards, -i64::from(unit), step);
    }
    let at = |b: &mut Builder<'_>, buffer: Buffer, offset: Value| {
        let offset = b.zext(offset, b.ty(buffer.address));
        let access = MemAccess { size: unit, align: buffer.access.align.min(unit), offset: None, ..buffer.access };
        (
            b.binary(Op::Add, buffer.address, offset),
            MemAccess { flags: access.flags - MemFlags::DEREFERENCEABLE, ..access },
        )
    };
    let has_bytes = b.cmp_imm(Cond::Ne, length, 0);
    let after = b.skip_unless(has_bytes);
    b.repeat(&[first, length], &mut |b, state| {
        let value = match from {
            Contents::Byte(byte) => repeated(b, byte, unit),
            Contents::Memory(from) => {
                let (address, access) = at(b, from, state[0]);
                b.load(type_of_size(unit), address, access, Extension::Zero)
            }
        };
        let (address, access) = at(b, to, state[0]);
        b.store(address, value, access);
        let left = b.imm(Op::Add, state[1], -i64::from(unit));
        (smallvec![b.binary(Op::Add, state[0], step), left], b.cmp_imm(Cond::Ne, left, 0))
    });
    b.rejoin(after, &[], &[]);
}
