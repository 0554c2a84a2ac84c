//! Expands loads and stores of vectors. An access that is smaller than its type covers the lowest lanes.

use super::{is_legal, native_lanes, register_type};
use crate::lir::{Builder, Extension, Op, Type, Value, Values};
use crate::mir::MemAccess;

/// The address and the access of what lies in so many bytes from `offset` on, if anything does.
fn part(b: &mut Builder<'_>, address: Value, whole: MemAccess, offset: u32, size: u32) -> Option<(Value, MemAccess)> {
    (offset < whole.size).then(|| b.piece(address, whole, offset.into(), size.min(whole.size - offset)))
}

/// Whether a vector that the target cannot access at once is accessed as two.
fn is_split(b: &Builder<'_>, ty: Type) -> bool {
    ty.lanes() > register_type(b.subtarget, ty).lanes() || (ty.bits() > 64 && is_legal(b.subtarget, ty.halved()))
}

pub(super) fn load(b: &mut Builder<'_>, ty: Type, address: Value, access: MemAccess) -> Option<Value> {
    let register = register_type(b.subtarget, ty);
    if ty.lanes() < register.lanes() {
        let widened = b.load(register, address, access, Extension::Zero);
        return Some(b.with_lanes(widened, ty.lanes()));
    } else if ty == register && b.subtarget.is_whole_vector_access(ty, &access) {
        return None;
    } else if is_split(b, ty) {
        let half = ty.halved();
        let [low, high] = [0, half.bytes()].map(|offset| match part(b, address, access, offset, half.bytes()) {
            Some((address, access)) => b.load(half, address, access, Extension::Zero),
            None => b.undef(half),
        });
        return Some(b.concat(low, high));
    }
    let mut words = Values::new();
    while let Some((address, access)) = part(b, address, access, 4 * words.len() as u32, 4) {
        let first = MemAccess { size: 1 << access.size.ilog2(), ..access };
        let mut word = b.load(Type::I32, address, first, Extension::Zero);
        if let Some((address, third)) = part(b, address, access, first.size, 1) {
            let byte = b.load(Type::I32, address, third, Extension::Zero);
            let raised = b.imm(Op::Shl, byte, 16);
            word = b.binary(Op::Or, word, raised);
        }
        words.push(word);
    }
    Some(b.vector_of_words(ty, &words))
}

pub(super) fn store(b: &mut Builder<'_>, address: Value, value: Value, access: MemAccess) -> Option<Value> {
    let (ty, register) = (b.ty(value), register_type(b.subtarget, b.ty(value)));
    // A value without a legal type is stored from the registers that hold it, even if those are of another type.
    let form = if ty == register { None } else { Some(b.func.op(value)) };
    if ty == register && b.subtarget.is_whole_vector_access(ty, &access) {
        return None;
    } else if b.func.op(value) == Op::Undef && !access.is_ordered() {
        return Some(b.undef(Type::I32));
    } else if form == Some(Op::LowLanes) && low_source(b, value).is_some_and(|whole| !is_split(b, b.ty(whole))) {
        b.store(address, low_source(b, value)?, access);
    } else if form == Some(Op::Concat) || is_split(b, ty) {
        for (half, offset) in b.vector_halves(value).into_iter().zip([0, ty.bytes() / 2]) {
            if let Some((address, access)) = part(b, address, access, offset, ty.bytes() / 2) {
                b.store(address, half, access);
            }
        }
    } else if ty != register {
        let widened = b.with_lanes(value, register.lanes());
        b.store(address, widened, access);
    } else {
        for index in 0..access.size.div_ceil(4) {
            let ((address, access), word) = (part(b, address, access, 4 * index, 4)?, b.vector_word(value, index));
            let first = MemAccess { size: 1 << access.size.ilog2(), ..access };
            b.store(address, word, first);
            if let Some((address, third)) = part(b, address, access, first.size, 1) {
                let byte = b.imm(Op::LShr, word, 16);
                b.store(address, byte, third);
            }
        }
    }
    Some(b.undef(Type::I32))
}

/// The vector of a legal type whose lowest lanes `value` is.
fn low_source(b: &Builder<'_>, mut value: Value) -> Option<Value> {
    while !is_legal(b.subtarget, b.ty(value)) {
        value = (b.func.op(value) == Op::LowLanes).then(|| b.func.arg(value, 0))?;
    }
    Some(value)
}

/// The legalizer makes a masked access only if the target has it at some length.
pub(super) fn masked(b: &mut Builder<'_>, op: Op, args: &[Value]) -> Option<Value> {
    let (address, mask, value, access) = (args[0], args[1], args[2], b.func[op.access()?]);
    let ty = b.ty(value);
    let lanes = native_lanes(b.subtarget, op, ty, b.ty(mask)).filter(|&lanes| lanes != ty.lanes())?;
    let piece = ty.with_lanes(lanes);
    let mut results = Values::new();
    for index in 0..ty.lanes().div_ceil(lanes) {
        let Some((address, access)) = part(b, address, access, index * piece.bytes(), piece.bytes()) else { break };
        let (mut mask, value) = (b.piece_of(mask, lanes, index), b.piece_of(value, lanes, index));
        if lanes > ty.lanes() {
            let real = b.vector_constant(b.ty(mask), |lane| (lane < ty.lanes()).into());
            mask = b.binary(Op::And, mask, real);
        }
        let access = b.func.accesses.push(access);
        results.push(match op {
            Op::MaskedLoad(_) => b.op(Op::MaskedLoad(access), piece, &[address, mask, value]),
            _ => b.op(Op::MaskedStore(access), Type::Void, &[address, mask, value]),
        });
    }
    if let Op::MaskedStore(_) = op {
        return Some(b.undef(Type::I32));
    }
    let joined = b.join(&results);
    Some(b.with_lanes(joined, ty.lanes()))
}
