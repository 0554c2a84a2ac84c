//! Atomic updates as loops. One of less than a word updates the word around it.

use smallvec::smallvec;

use crate::lir::builder::Builder;
use crate::lir::wide::Int;
use crate::lir::{Cond, Extension, Op, RmwOp, Type, Value};
use crate::mir::{MemAccess, MemFlags, MemObject};

/// An update of memory that no other thread can reach, as a load and a store.
#[cfg(feature = "amdgpu")]
pub(crate) fn without_atomicity(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Value {
    let Some(mem_access) = op.access().map(|access| b.func[access]) else { return super::refuse(b, op, ty) };
    let plain = |kind| MemAccess { flags: kind | (mem_access.flags & MemFlags::VOLATILE), ..mem_access };
    let old = b.load(ty, args[0], plain(MemFlags::LOAD), Extension::Zero);
    let new = new_value(b, op, old, args, 8 * mem_access.size);
    let store = b.func.accesses.push(plain(MemFlags::STORE));
    b.op(Op::Store(store), Type::Void, &[args[0], new]);
    old
}

/// What an update or a compare and swap leaves in the place of `old`.
fn new_value(b: &mut Builder<'_>, op: Op, old: Value, args: &[Value], bits: u32) -> Value {
    if let Op::AtomicRmw(_, operation) = op {
        return updated(b, operation, old, args[1], bits);
    }
    let matches = b.cmp(Cond::Eq, old, args[1]);
    b.select(matches, args[2], old)
}

pub(crate) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Value {
    let Some(mem_access) = op.access().map(|access| b.func[access]) else { return super::refuse(b, op, ty) };
    let width = 8 * mem_access.size;
    let update = |b: &mut Builder<'_>, old: Value| new_value(b, op, old, args, width);
    if width >= 32 {
        // The stores of a called routine could take a reservation away on every try.
        let may_call = ty.is_float() && !b.is_native(Op::FAdd, ty, ty);
        let old = retry(b, ty.as_int(), args[0], mem_access, may_call, &mut |b, old| {
            let old = b.bitcast(old, ty);
            let new = update(b, old);
            b.as_int(new)
        });
        return b.bitcast(old, ty);
    }
    let (word_address, low) = (b.imm(Op::And, args[0], -4), b.zext(args[0], Type::I32));
    let byte = b.imm(Op::And, low, 3);
    let position = b.imm(Op::Shl, byte, 3);
    let field = |b: &mut Builder<'_>, word| {
        let lowered = b.binary(Op::LShr, word, position);
        b.extend_low(lowered, width, Extension::Zero)
    };
    let flags = mem_access.flags - MemFlags::DEREFERENCEABLE;
    let word_facts = MemAccess {
        address_space: mem_access.address_space,
        object: MemObject::Unknown,
        ..MemAccess::new(flags, 4, 4)
    };
    let word = retry(b, Type::I32, word_address, word_facts, false, &mut |b, word| {
        let old = field(b, word);
        let new = update(b, old);
        let change = b.binary(Op::Xor, old, new);
        let change = b.extend_low(change, width, Extension::Zero);
        let change = b.binary(Op::Shl, change, position);
        b.binary(Op::Xor, word, change)
    });
    field(b, word)
}

/// Replaces the integer at `address` by `update` of it, and gives the old one.
fn retry(
    b: &mut Builder<'_>,
    ty: Type,
    address: Value,
    mem_access: MemAccess,
    may_call: bool,
    update: &mut dyn FnMut(&mut Builder<'_>, Value) -> Value,
) -> Value {
    let access =
        b.func.accesses.push(MemAccess { flags: mem_access.flags | MemFlags::LOAD | MemFlags::STORE, ..mem_access });
    let (pointer, mut old) = (b.ty(address), address);
    let has_reservations = b.is_native(Op::LoadLinked(access), Type::I32, pointer);
    if has_reservations && !may_call {
        b.repeat(&[], &mut |b, _| {
            old = b.emit_split(Op::LoadLinked(access), &[ty], &[address])[0];
            let new = update(b, old);
            let status = b.emit_split(Op::StoreConditional(access), &[Type::I32], &[address, new])[0];
            (smallvec![], b.cmp_imm(Cond::Ne, status, 0))
        });
    } else if has_reservations || b.is_native(Op::CompareSwap(access), ty, pointer) {
        let guess =
            b.load(ty, address, MemAccess { flags: mem_access.flags - MemFlags::STORE, ..mem_access }, Extension::Zero);
        b.repeat(&[guess], &mut |b, state| {
            let new = update(b, state[0]);
            old = b.op(Op::CompareSwap(access), ty, &[address, state[0], new]);
            (smallvec![old], b.cmp(Cond::Ne, old, state[0]))
        });
    } else {
        b.refuse("an atomic update of this kind for this target");
        return b.undef(ty);
    }
    old
}

fn updated(b: &mut Builder<'_>, operation: RmwOp, old: Value, operand: Value, bits: u32) -> Value {
    let op = match operation {
        RmwOp::FAdd => Op::FAdd,
        RmwOp::FSub => Op::FSub,
        RmwOp::FMax => Op::FMax,
        RmwOp::FMin => Op::FMin,
        _ => {
            let [old, operand] = [old, operand].map(|value| Int { bits, limbs: smallvec![value] });
            return updated_integer(b, operation, &old, &operand).top();
        }
    };
    b.binary(op, old, operand)
}

/// What an update that is not one of floats stores in the place of `old`.
pub(in crate::lir) fn updated_integer(b: &mut Builder<'_>, operation: RmwOp, old: &Int, operand: &Int) -> Int {
    let op = match operation {
        RmwOp::Exchange => return operand.clone(),
        RmwOp::Nand => return old.binary(b, Op::And, operand).imm(b, Op::Xor, -1),
        RmwOp::IncWrap => {
            let (wraps, next) = (old.compare(b, Cond::Uge, operand), old.imm(b, Op::Add, 1));
            return Int::constant(b, old.bits, 0).select(b, wraps, &next);
        }
        RmwOp::DecWrap => return old.imm(b, Op::Add, -1).binary(b, Op::UMin, operand),
        RmwOp::Add => Op::Add,
        RmwOp::Sub => Op::Sub,
        RmwOp::And => Op::And,
        RmwOp::Or => Op::Or,
        RmwOp::Xor => Op::Xor,
        RmwOp::SMax => Op::SMax,
        RmwOp::SMin => Op::SMin,
        RmwOp::UMax => Op::UMax,
        RmwOp::UMin => Op::UMin,
        RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin => unreachable!("the verifier allows it only on floats"),
    };
    old.binary(b, op, operand)
}
