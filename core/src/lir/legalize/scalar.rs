//! Arithmetic, comparisons, casts and selects, one lane at a time.

use cranelift_entity::EntitySet;
use smallvec::{SmallVec, smallvec};

use super::types::Lane;
use super::{Legalizer, Lowered};
use crate::ir::{self, BinaryOp, CastOp, InstData, IntPredicate, Intrinsic};
use crate::lir::builder::Values;
use crate::lir::wide::Int;
use crate::lir::{Cond, Extension, Flags, FloatCond, LaneType, Op, Type};

/// The widest integers that are multiplied or divided: the code for it grows with the square of the width.
const MAX_MULTIPLIED_BITS: u32 = 2048;
/// Wider products are refused in a function that they have blown up: to over this many values, and this many more for
/// each of its instructions.
const MAX_CHEAP_PRODUCT_BITS: u32 = 256;
const MAX_VALUES: (usize, usize) = (100_000, 500);

/// The narrow values that some instruction needs sign-extended.
pub(super) fn used_signed(source: &ir::Function) -> EntitySet<ir::Inst> {
    let mut found = EntitySet::with_capacity(source.insts.len());
    for inst in source.blocks.values().rev().flat_map(|block| block.insts.iter().rev()) {
        let data = &source[*inst];
        let is_signed = match data.op {
            ir::Op::Cast(op) => matches!(op, CastOp::SExt | CastOp::SiToFp),
            ir::Op::ICmp(predicate) => predicate.is_signed(),
            ir::Op::Binary(op) => matches!(op, BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem),
            ir::Op::Phi(_) | ir::Op::Select => found.contains(*inst),
            _ => matches!(
                data.op.intrinsic(),
                Some(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::Abs | Intrinsic::SAddSat | Intrinsic::SSubSat)
            ),
        };
        if !is_signed {
            continue;
        }
        for arg in &data.args {
            if let &ir::Value::Inst(operand) = arg {
                found.insert(operand);
            }
        }
    }
    found
}

pub(super) fn condition(predicate: IntPredicate) -> Cond {
    use Cond::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][predicate as usize]
}

pub(super) fn operation(op: BinaryOp) -> Op {
    use Op::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, FAdd, FSub, FMul, FDiv, FRem][op as usize]
}

pub(super) fn promises(flags: ir::Flags) -> Flags {
    let mut kept = Flags::empty();
    kept.set(Flags::NO_SIGNED_WRAP, flags.contains(ir::Flags::NSW));
    kept.set(Flags::NO_UNSIGNED_WRAP, flags.contains(ir::Flags::NUW));
    kept.set(Flags::EXACT, flags.contains(ir::Flags::EXACT));
    kept.set(Flags::CONTRACT, flags.contains(ir::Flags::CONTRACT));
    kept.set(Flags::APPROXIMATE, flags.intersects(ir::Flags::AFN | ir::Flags::ARCP));
    kept.set(Flags::APPROXIMATE_FUNCTION, flags.contains(ir::Flags::AFN));
    kept.set(Flags::NO_NANS, flags.contains(ir::Flags::NNAN));
    kept
}

impl Legalizer<'_> {
    /// Calls `lower` for each of `lanes` lanes, with that lane of each vector operand and with each scalar one.
    pub fn lane_by_lane(
        &mut self,
        args: &[ir::Value],
        lanes: usize,
        lower: &mut dyn FnMut(&mut Self, &[Lane<'_>]) -> Lowered,
    ) -> Lowered {
        let mut operands = SmallVec::<[(ir::Type, Values); 3]>::new();
        for &arg in args {
            operands.push((self.source.type_of(arg), self.lanes_of(arg)?));
        }
        if lanes == 1 {
            let whole = operands.iter().map(|(ty, parts)| Lane { ty: self.pool.scalar(*ty), parts });
            return lower(self, &whole.collect::<SmallVec<[_; 3]>>());
        }
        // On a target that packs only narrow lanes, one lane to a register is what everyone expects.
        if lanes > 2 && self.b.subtarget.vector_register_type(Type::vector(LaneType::I32, 4)).is_some() {
            let ty = operands.iter().map(|&(ty, _)| ty).rfind(|&ty| self.pool.lanes(ty).is_some());
            self.scalarized.extend(ty.map(|ty| (self.b.span, ty)));
        }
        let mut result = Values::new();
        for index in 0..lanes {
            let lane = |(ty, parts): &'_ (ir::Type, Values)| match self.pool.lanes(*ty) {
                Some(count) => (self.pool.scalar(*ty), parts.len() / count as usize, index),
                None => (*ty, parts.len(), 0),
            };
            let lanes: SmallVec<[Lane<'_>; 3]> = (operands.iter().map(|operand| (lane(operand), &operand.1)))
                .map(|((ty, each, index), parts)| Lane { ty, parts: &parts[each * index..][..each] })
                .collect();
            result.extend(lower(self, &lanes)?);
        }
        Ok(result)
    }

    pub fn arithmetic(&mut self, data: &InstData) -> Lowered {
        // Most instructions are on legal integers, and need none of the machinery below.
        if let &[left, right] = &data.args[..]
            && matches!(self.source.type_of(left), ir::Type::I32 | ir::Type::I64)
        {
            let (x, y) = (self.single(left)?, self.single(right)?);
            match data.op {
                ir::Op::ICmp(predicate) => return Ok(smallvec![self.b.cmp(condition(predicate), x, y)]),
                ir::Op::Binary(op) => return Ok(smallvec![self.legal_binary(op, [x, y], data.flags)]),
                _ => {}
            }
        }
        let to = self.pool.scalar(data.ty);
        self.lane_by_lane(&data.args, self.lane_count(data.ty), &mut |this, lanes| match (&data.op, lanes) {
            (&ir::Op::Binary(op), _) if op.is_float() => {
                this.float_operation(operation(op), lanes, promises(data.flags))
            }
            (&ir::Op::Binary(op), &[x, y]) => this.int_binary(operation(op), x, y),
            (&ir::Op::ICmp(predicate), &[x, y]) => {
                let (x, y) = (this.int_of(x), this.int_of(y));
                Ok(smallvec![x.compare(&mut this.b, condition(predicate), &y)])
            }
            (&ir::Op::FCmp(predicate), &[x, y]) => {
                let (x, y) = (this.float_of(x)?, this.float_of(y)?);
                Ok(smallvec![this.b.fcmp(FloatCond(predicate as u8), x, y)])
            }
            (&ir::Op::Cast(op), &[x]) => this.cast(op, x, to, data.flags),
            (ir::Op::Select, &[condition, x, y]) => {
                Ok(x.parts.iter().zip(y.parts).map(|(&x, &y)| this.b.select(condition.parts[0], x, y)).collect())
            }
            _ => Ok(this.change_sign(Op::FNeg, lanes)),
        })
    }

    fn legal_binary(&mut self, op: BinaryOp, [x, y]: [crate::lir::Value; 2], flags: ir::Flags) -> crate::lir::Value {
        match operation(op) {
            shift @ (Op::Shl | Op::LShr | Op::AShr) => {
                let count = self.b.zext(y, Type::I32);
                self.b.flagged(shift, [x, count], promises(flags))
            }
            // As a sum, a small constant can become an offset, and loops can be understood.
            Op::Or if flags.contains(ir::Flags::DISJOINT) && matches!(self.b.func.constant(y), Some(0..64)) => {
                self.b.flagged(Op::Add, [x, y], Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP)
            }
            op => self.b.flagged(op, [x, y], promises(flags)),
        }
    }

    pub fn int_binary(&mut self, op: Op, x: Lane<'_>, y: Lane<'_>) -> Lowered {
        let scalar = self.scalar(x.ty);
        if scalar.part == Type::I1 && matches!(op, Op::And | Op::Or | Op::Xor) {
            return Ok(smallvec![self.b.binary(op, x.parts[0], y.parts[0])]);
        }
        if op == Op::Mul || op.is_division() {
            self.check_multipliable(scalar.bits)?;
        }
        let (x, mut y) = (self.int_of(x), self.int_of(y));
        // A small negative constant is cheaper than a large one, unless it would spoil an extension that is there.
        let is_bitwise = matches!(op, Op::And | Op::Or | Op::Xor);
        if self.b.func.constant(y.top()).is_some()
            && (matches!(op, Op::Add | Op::Sub | Op::Mul) || (is_bitwise && !x.is_extended(&self.b, Extension::Zero)))
        {
            y = y.extended(&mut self.b, Extension::Sign);
        }
        let result = x.binary(&mut self.b, op, &y);
        Ok(self.parts_from(&result, scalar))
    }

    pub fn check_multipliable(&self, bits: u32) -> Lowered<()> {
        let room = MAX_VALUES.0 + MAX_VALUES.1 * self.source.insts.len();
        if bits > MAX_CHEAP_PRODUCT_BITS && self.b.func.value_count() > room {
            return self
                .unsupported(format_args!("so many multiplications or divisions of {bits} bits in one function"));
        }
        if bits <= MAX_MULTIPLIED_BITS {
            return Ok(());
        }
        self.unsupported(format_args!("multiplication or division of integers wider than {MAX_MULTIPLIED_BITS} bits"))
    }

    /// A `select` with one condition for all parts.
    pub fn select(&mut self, data: &InstData) -> Lowered {
        let condition = self.single(data.args[0])?;
        let mut arms = [self.value(data.args[1])?, self.value(data.args[2])?];
        for index in 0..arms[0].len() {
            arms[1][index] = self.fitted(arms[1][index], self.b.ty(arms[0][index]));
        }
        if let Some(bits @ 2..32) = self.pool.int_bits(data.ty) {
            for (constant, other) in [(0, 1), (1, 0)] {
                let other = Int { bits, limbs: smallvec![arms[other][0]] };
                if self.b.func.constant(arms[constant][0]).is_some() && !other.is_extended(&self.b, Extension::Zero) {
                    arms[constant][0] = self.b.extend_low(arms[constant][0], bits, Extension::Sign);
                }
            }
        }
        Ok(arms[0].iter().zip(&arms[1]).map(|(&x, &y)| self.b.select(condition, x, y)).collect())
    }

    fn cast(&mut self, op: CastOp, x: Lane<'_>, to: ir::Type, flags: ir::Flags) -> Lowered {
        let target = self.scalar(to);
        match op {
            CastOp::FpTrunc | CastOp::FpExt => {
                let value = self.float_of(x)?;
                self.parts_of_float(value, to)
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                let value = self.float_of(x)?;
                let int = self.float_to_int(value, target.bits, op == CastOp::FpToSi);
                Ok(self.parts_from(&int, target))
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let int = self.int_of(x);
                self.int_to_float(&int, to, op == CastOp::SiToFp || (flags.contains(ir::Flags::NNEG) && int.bits >= 32))
            }
            CastOp::AddrSpaceCast => {
                let spaces = [x.ty, to].map(|ty| self.pool.address_space(ty).unwrap_or(0));
                self.cast_space(x.parts, spaces[0], spaces[1])
            }
            CastOp::SExt if x.ty == ir::Type::I1 => {
                let mask = self.b.resize(x.parts[0], Type::I32, Extension::Sign);
                let int = Int::of(mask, &self.b).resized(&mut self.b, target.bits, Extension::Sign);
                Ok(self.parts_from(&int, target))
            }
            _ => {
                let int = self.int_of(x);
                let is_as_good = flags.contains(ir::Flags::NNEG)
                    && int.bits < 32
                    && !int.is_extended(&self.b, Extension::Zero)
                    && int.is_extended(&self.b, Extension::Sign);
                let extension = if op == CastOp::SExt || is_as_good { Extension::Sign } else { Extension::Zero };
                let int = int.resized(&mut self.b, target.bits, extension);
                Ok(self.parts_from(&int, target))
            }
        }
    }

    pub fn cast_space(&mut self, parts: &[crate::lir::Value], from: u32, to: u32) -> Lowered {
        let subtarget = self.b.subtarget;
        let widths = [subtarget.pointer_bits(from), subtarget.pointer_bits(to)];
        if from == to || (subtarget.shares_addresses(from, to) && widths[0] == widths[1]) {
            return Ok(parts.into());
        }
        match (u8::try_from(from), u8::try_from(to), widths) {
            (Ok(from), Ok(to), [..=64, ..=64]) => {
                Ok(smallvec![self.b.op(Op::CastSpace(from, to), self.b.pointer_type(to.into()), parts)])
            }
            _ => self.unsupported(format_args!("a cast from address space {from} to {to}")),
        }
    }
}
