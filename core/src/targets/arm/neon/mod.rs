//! The pass `neon-lower`: turns operations on vectors into NEON's instructions, as `Machine` nodes of the legal IR.
//!
//! It runs before values are shared and hoisted, so that this also serves what an instruction needs, such as the
//! indices of a `vtbl` or the negated count of a shift. Memory accesses, constants and the moves between registers of
//! different kinds are left to the selector.

mod calls;
mod fuse;
pub(super) mod interleave;
mod intrinsics;
mod legal;
mod operations;
mod recipe;
mod shuffle;
pub(super) mod strides;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub(super) use self::intrinsics::{NO_INSTRUCTION, Structure, StructureKind, check_intrinsic, effects_of_intrinsic};
pub(super) use self::legal::{is_native, is_whole_access, register_type};
use self::recipe::Recipe;
use super::ArmSubtarget;
use super::isa::ISA;
use crate::diagnostics::Diagnostic;
use crate::lir::{self, Builder, Function, LirPassCx, Op, Type, Value};

pub(super) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !func.has_vectors {
        return;
    }
    func.isa = Some(&ISA);
    let (uses, order) = (func.use_counts(), func.order.clone());
    let mut facts = Facts { subtarget: lir::downcast(cx.subtarget), uses, recipes: FxHashMap::default() };
    let mut b = Builder::new(func, cx.subtarget);
    for block in order {
        b.rewrite_block(block, &mut |b, node| {
            let mut lowering = Lowering { b, facts: &mut facts };
            let lowered = match lowering.b.func.op(node) {
                Op::Intrinsic(call) => lowering.intrinsic(node, call).unwrap_or_else(|why| {
                    let what = format!("`{}`: {why}", b.func.calls[call].intrinsic);
                    cx.log.report(Diagnostic::unsupported(b.span, what));
                    None
                }),
                _ => lowering.operation(node),
            };
            let Some(lowered) = lowered else { return true };
            if b.ty(node) != Type::Void {
                facts.uses[lowered] += facts.uses[node];
                if let Op::Machine(..) = b.func.op(lowered) {
                    b.func.set_bits(lowered, b.func.bits(node));
                }
                b.func.replace(node, lowered);
            }
            false
        });
    }
    func.sweep();
}

struct Facts<'a> {
    subtarget: &'a ArmSubtarget,
    uses: SecondaryMap<Value, u32>,
    /// What each `Machine` node was made from.
    recipes: FxHashMap<Value, Recipe>,
}

struct Lowering<'l, 'a> {
    b: &'l mut Builder<'a>,
    facts: &'l mut Facts<'a>,
}

impl Lowering<'_, '_> {
    /// Emits the instruction, or one that also does the work of its operands. None if NEON has no such form.
    fn make(&mut self, ty: Type, mut recipe: Recipe) -> Option<Value> {
        while let Some(fused) = self.fused(ty, &recipe) {
            recipe = fused;
        }
        let op = Op::Machine(recipe.opcode(self.b.func, ty)?, recipe.immediate());
        let value = self.b.emit(op, ty, &recipe.values());
        self.facts.recipes.insert(value, recipe);
        Some(value)
    }

    /// Whether the node that is being lowered is the last to need the value.
    fn dies(&self, value: Value) -> bool {
        self.facts.uses[value] <= 1 && self.b.func.block_of(value) == Some(self.b.block)
    }

    /// The same bits as another type. A mask is an ordinary register with all bits of each true lane set.
    fn retyped(&mut self, value: Value, ty: Type) -> Value {
        if self.b.ty(value) == ty { value } else { self.b.emit(Op::Bitcast, ty, &[value]) }
    }
}
