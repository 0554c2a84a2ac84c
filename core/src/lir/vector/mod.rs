//! Vectors in the legal IR.
//!
//! The legalizer keeps a vector whole, at any length, if the target has a *register type* for it: see
//! [`TargetLowering::vector_register_type`]. A type that is its own register type is *legal*. `expand-ops` then
//! rebuilds each operation from ones that are native on legal types. A value of another type lives on only as a
//! `Concat`, `LowLanes` or `HighLanes` of other values, which its users look through, so that none of them is left for
//! the selector.

mod build;
mod compose;
mod expand;
mod lanes;
mod lower;
mod memory;
mod shuffle;
mod simplify;

pub(super) use self::expand::{expand, expand_node, explain_scalarized, fill_phi, legal_phi};
pub(crate) use self::lower::{Origins, lower_vectors};
pub(super) use self::simplify::simplify;
use super::{Action, Function, Op, TargetLowering, Type, Value};

/// For each lane of a shuffle's result, the lane of its operands, counted through all of them. None is any value.
pub(crate) type Picks = Vec<Option<u32>>;

/// Whether the result or an operand that decides the kind of the operation is a vector.
#[inline]
pub(crate) fn involves_vector(func: &Function, ty: Type, args: &[Value]) -> bool {
    // The result may be the function's first vector.
    ty.is_vector() || (func.has_vectors && args.iter().take(2).any(|&arg| func.ty(arg).is_vector()))
}

pub(super) fn is_legal(subtarget: &dyn TargetLowering, ty: Type) -> bool {
    !ty.is_vector() || subtarget.vector_register_type(ty) == Some(ty)
}

/// The legal type that holds the pieces of a vector.
fn register_type(subtarget: &dyn TargetLowering, ty: Type) -> Type {
    subtarget.vector_register_type(ty).unwrap_or(ty)
}

/// How many lanes at a time the target does an operation on, if it has it. The widest type picks the registers.
pub(super) fn native_lanes(subtarget: &dyn TargetLowering, op: Op, result: Type, operand: Type) -> Option<u32> {
    let width = |ty: Type| (ty.is_vector(), ty.lane_bits(), !ty.is_mask());
    let widest = if width(operand) > width(result) { operand } else { result };
    let per_register = subtarget.vector_register_type(widest)?.lanes();
    [per_register, per_register / 2, per_register * 2].into_iter().filter(|&lanes| lanes > 0).find(|&lanes| {
        let (result, operand) = (result.with_lanes(lanes), operand.with_lanes(lanes));
        is_legal(subtarget, result)
            && is_legal(subtarget, operand)
            && subtarget.action(op, result, operand) == Action::Native
    })
}
