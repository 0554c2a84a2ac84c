//! Folds constants, and replaces an instruction by a value that exists already or by a simpler one. It never adds one.

use smallvec::smallvec;

use super::edit::{Replacements, name_or};
use crate::diagnostics::Remark;
use crate::ir::{
    BinaryOp, CastOp, Const, ConstData, ConstExpr, Flags, Function, FunctionRef, GlobalKind, Inst, IntPredicate,
    Intrinsic, Module, Op, Type, Value, sign_extend, truncate,
};
use crate::opt::IrPassCx;
use crate::pass::Log;

/// A phi comes before the values that it gets around a loop, so it learns of their changes one round later.
const MAX_ROUNDS: usize = 4;
/// How often one instruction is rewritten in a row.
const MAX_REWRITES: usize = 8;
/// How many `insertvalue`s are searched for a member.
const MAX_INSERTIONS: usize = 64;

pub(crate) fn run(func: &mut Function, source: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    let insts: Vec<_> = func.instructions().collect();
    let mut replacements = Replacements::default();
    for _ in 0..MAX_ROUNDS {
        let mut replaced = false;
        for &inst in &insts {
            replaced |=
                !replacements.is_replaced(inst) && simplify(func, source.module, inst, &mut replacements, cx.log);
        }
        if !replaced {
            break;
        }
    }
    replacements.apply(func);
}

/// Tells whether `inst` was replaced.
fn simplify(func: &mut Function, module: &Module, inst: Inst, replacements: &mut Replacements, log: &mut Log) -> bool {
    for _ in 0..MAX_REWRITES {
        replacements.resolve_args(&mut func[inst]);
        match (Rules { func, module, inst }).apply() {
            None => break,
            Some(Outcome::Rewritten) => {}
            Some(Outcome::Is(value)) => {
                replacements.replace(inst, value);
                if log.wants_remarks() && !matches!(func[inst].op, Op::Phi(_) | Op::Cast(_) | Op::GetElementPtr(_)) {
                    log.remark(|| explain(func, inst, value));
                }
                return true;
            }
        }
    }
    false
}

fn explain(func: &Function, inst: Inst, value: Value) -> Remark {
    let replacement = match value {
        Value::Const(_)
            if func[inst].ty == Type::I1
                && let Some(bit) = func.as_unsigned(value) =>
        {
            (bit == 1).to_string()
        }
        Value::Const(_) => func.as_signed(value).map_or("a constant".to_owned(), |number| number.to_string()),
        Value::Param(index) => format!("`%{}`", func.name(func.params[index as usize].1)),
        Value::Inst(other) => name_or(func, other, "an earlier value"),
    };
    Remark::done(func[inst].span, format!("this `{}` always gives {replacement}", func[inst].op.name())).routine()
}

enum Outcome {
    /// The instruction always gives this value.
    Is(Value),
    /// It was changed in place.
    Rewritten,
}

use Outcome::Is;

struct Rules<'a> {
    func: &'a mut Function,
    module: &'a Module,
    inst: Inst,
}

impl Rules<'_> {
    fn apply(&mut self) -> Option<Outcome> {
        let data = &self.func[self.inst];
        match (&data.op, &data.args[..]) {
            (&Op::Binary(op), &[left, right]) => self.binary(op, left, right),
            (&Op::Cast(op), &[value]) => self.cast(op, value),
            (&Op::ICmp(predicate), &[left, right]) => self.compare(predicate, left, right),
            (&Op::FCmp(predicate), &[Value::Const(left), Value::Const(right)]) => {
                self.number(self.func.pool.fold_float_comparison(predicate, left, right)?.into())
            }
            (Op::Select, &[condition, if_true, if_false]) => self.select(condition, if_true, if_false),
            (Op::Phi(_), _) => self.phi(),
            (&Op::GetElementPtr(source), &[base, ..]) => self.address(source, base),
            (Op::Load(access), &[Value::Const(address)]) if access.is_simple() => self.load(address),
            (Op::ExtractValue(_), &[aggregate]) => self.extract(aggregate),
            (Op::Freeze, &[value]) => self.func.as_unsigned(value).map(|_| Is(value)),
            (Op::Call(_), &[value, ..]) => {
                if matches!(data.op.intrinsic()?, Intrinsic::Identity | Intrinsic::Expect) {
                    Some(Is(value))
                } else {
                    None
                }
            }
            (&Op::CondBr { targets: [if_true, if_false], weights }, &[condition]) => {
                let positive = self.negated(condition)?;
                let weights = weights.map(|[first, second]| [second, first]);
                self.rewrite(Op::CondBr { targets: [if_false, if_true], weights }, &[positive])
            }
            _ => None,
        }
    }

    fn ty(&self) -> Type {
        self.func[self.inst].ty
    }

    fn number(&mut self, value: i128) -> Option<Outcome> {
        Some(Is(self.func.pool.int(self.ty(), value).into()))
    }

    fn fold(&mut self, expression: ConstExpr) -> Option<Outcome> {
        Some(Is(self.func.pool.fold(expression, self.ty())?.into()))
    }

    /// Drops the flags, which spoke of the old operands.
    fn rewrite(&mut self, op: Op, args: &[Value]) -> Option<Outcome> {
        let data = &mut self.func[self.inst];
        (data.op, data.args, data.flags) = (op, args.into(), Flags::empty());
        Some(Outcome::Rewritten)
    }

    fn rewrite_with_number(&mut self, op: Op, left: Value, right: i128) -> Option<Outcome> {
        let right = self.func.pool.int(self.func.type_of(left), right);
        self.rewrite(op, &[left, right.into()])
    }

    /// The `x` of `xor i1 x, true`.
    fn negated(&self, value: Value) -> Option<Value> {
        let xor =
            self.func.definition(value).filter(|data| data.op == Op::Binary(BinaryOp::Xor) && data.ty == Type::I1)?;
        if self.func.as_unsigned(xor.args[1])? == 1 { Some(xor.args[0]) } else { None }
    }

    /// The operation and the operand of a cast.
    fn as_cast(&self, value: Value) -> Option<(CastOp, Value)> {
        let data = self.func.definition(value)?;
        if let Op::Cast(op) = data.op { Some((op, data.args[0])) } else { None }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Outcome> {
        use BinaryOp::*;
        match (left, right) {
            (Value::Const(left), Value::Const(right)) => return self.fold(ConstExpr::Binary(op, left, right)),
            (Value::Const(_), _) if op.is_commutative() => {
                self.func[self.inst].args = smallvec![right, left];
                return Some(Outcome::Rewritten);
            }
            _ if left == right && matches!(op, And | Or) => return Some(Is(left)),
            _ if left == right && matches!(op, Sub | Xor) => return self.number(0),
            _ => {}
        }
        let number = self.func.as_signed(right)?;
        let unsigned = self.func.as_unsigned(right)?;
        match (op, number) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) | (And, -1) => Some(Is(left)),
            (Mul | And, 0) | (Or, -1) => Some(Is(right)),
            (URem | SRem, 1) => self.number(0),
            (Mul, 2..) if unsigned.is_power_of_two() => self.keeping_nsw(Shl, left, unsigned.ilog2().into()),
            (UDiv, _) if unsigned.is_power_of_two() => {
                self.rewrite_with_number(Op::Binary(LShr), left, unsigned.ilog2().into())
            }
            (URem, _) if unsigned.is_power_of_two() => {
                self.rewrite_with_number(Op::Binary(And), left, (unsigned - 1) as i128)
            }
            (Sub, 1..) => self.keeping_nsw(Add, left, -number),
            (Xor, -1)
                if let Some(compare) = self.func.definition(left)
                    && let Op::ICmp(predicate) = compare.op =>
            {
                let args = compare.args.clone();
                self.rewrite(Op::ICmp(predicate.inverse()), &args)
            }
            (Add | Mul | And | Or | Xor, _) => self.merge_constants(op, left, right),
            _ => None,
        }
    }

    fn keeping_nsw(&mut self, op: BinaryOp, left: Value, right: i128) -> Option<Outcome> {
        let kept = self.func[self.inst].flags & Flags::NSW;
        let outcome = self.rewrite_with_number(Op::Binary(op), left, right);
        self.func[self.inst].flags = kept;
        outcome
    }

    /// `(x op a) op b` is `x op (a op b)`.
    fn merge_constants(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Outcome> {
        let inner = self.func.definition(left).filter(|inner| inner.op == Op::Binary(op))?;
        let (&[value, Value::Const(first)], Value::Const(second)) = (&inner.args[..], right) else { return None };
        let merged = self.func.pool.fold(ConstExpr::Binary(op, first, second), self.ty())?;
        self.rewrite(Op::Binary(op), &[value, merged.into()])
    }

    fn cast(&mut self, op: CastOp, value: Value) -> Option<Outcome> {
        use CastOp::*;
        let (from, to) = (self.func.type_of(value), self.ty());
        match value {
            _ if from == to => return Some(Is(value)),
            // The high bits are not undefined, so the whole is not either.
            Value::Const(constant) if self.func.pool[constant] == ConstData::Undef && matches!(op, ZExt | SExt) => {
                return self.number(0);
            }
            Value::Const(constant) => return self.fold(ConstExpr::Cast(op, constant)),
            _ => {}
        }
        let (inner, source) = self.as_cast(value)?;
        let (pool, original) = (&self.func.pool, self.func.type_of(source));
        let merged = match (inner, op) {
            (ZExt | SExt, Trunc) | (Bitcast, Bitcast) if original == to => return Some(Is(source)),
            (PtrToInt, IntToPtr) if original == to && pool.bits(from) >= pool.bits(to) => {
                return Some(Is(source));
            }
            (ZExt | SExt, Trunc) if pool.bits(original) < pool.bits(to) => inner,
            (ZExt | SExt | Trunc, Trunc) => Trunc,
            (ZExt, ZExt | SExt) | (SExt, SExt) => inner,
            _ => return None,
        };
        self.rewrite(Op::Cast(merged), &[source])
    }

    fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Outcome> {
        match (left, right) {
            (Value::Const(left), Value::Const(right)) => return self.fold(ConstExpr::ICmp(predicate, left, right)),
            (Value::Const(_), _) => return self.rewrite(Op::ICmp(predicate.swapped()), &[right, left]),
            _ if left == right => return self.number(-i128::from(predicate.holds(0, 0, 1))),
            _ => {}
        }
        let (number, bits) = (self.func.as_unsigned(right)?, self.func.pool.int_bits(self.func.type_of(left))?);
        let (source, extension) = match self.as_cast(left) {
            Some((op @ (CastOp::ZExt | CastOp::SExt), source)) => (source, op),
            _ => (left, CastOp::ZExt),
        };
        let narrow = self.func.pool.int_bits(self.func.type_of(source))?;
        let extend = |value: u128| match extension {
            CastOp::SExt => truncate(sign_extend(value, narrow) as u128, bits),
            _ => truncate(value, narrow),
        };
        if narrow == 1 {
            return match [0, 1].map(|bit| predicate.holds(extend(bit), number, bits)) {
                [false, true] => Some(Is(source)),
                [true, false] => self.rewrite_with_number(Op::Binary(BinaryOp::Xor), source, 1),
                [always, _] => self.number(always.into()),
            };
        }
        // Comparing less than a register would need the extension all the same.
        let keeps_order = extension == CastOp::SExt || !predicate.is_signed();
        if (32..bits).contains(&narrow) && keeps_order && extend(number) == number {
            return self.rewrite_with_number(Op::ICmp(predicate), source, number as i128);
        }
        None
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Outcome> {
        match [condition, if_true, if_false].map(|value| self.func.as_unsigned(value)) {
            _ if if_true == if_false => Some(Is(if_true)),
            [Some(bit), ..] => Some(Is(if bit == 1 { if_true } else { if_false })),
            [_, Some(1), Some(0)] if self.ty() == Type::I1 => Some(Is(condition)),
            [_, Some(1), Some(0)] => self.rewrite(Op::Cast(CastOp::ZExt), &[condition]),
            _ => self.rewrite(Op::Select, &[self.negated(condition)?, if_false, if_true]),
        }
    }

    fn phi(&mut self) -> Option<Outcome> {
        let is_undef =
            |value: &Value| matches!(*value, Value::Const(constant) if self.func.pool[constant] == ConstData::Undef);
        let others = self.func[self.inst].args.iter().copied().filter(|&value| value != Value::Inst(self.inst));
        let only = others.clone().find(|value| !is_undef(value)).or_else(|| others.clone().next())?;
        // An instruction need not be defined on the paths that bring `undef`.
        let agrees = |value: Value| value == only || (is_undef(&value) && !matches!(only, Value::Inst(_)));
        if others.clone().all(agrees) { Some(Is(only)) } else { None }
    }

    fn address(&mut self, source: Type, base: Value) -> Option<Outcome> {
        let indices = &self.func[self.inst].args[1..];
        let may_fold = |&index: &Value| {
            self.func.as_unsigned(index).is_some_and(|index| index == 0 || matches!(base, Value::Const(_)))
        };
        if !indices.iter().all(may_fold) || self.func.pool.lanes(self.ty()).is_some() {
            return None;
        }
        let Value::Const(base) = base else { return Some(Is(base)) };
        let offset = self.func.gep_offset(source, indices)?.constant;
        self.fold(ConstExpr::Offset(base, offset))
    }

    /// A scalar in a constant global.
    fn load(&mut self, address: Const) -> Option<Outcome> {
        let (ty, pool) = (self.ty(), &mut self.func.pool);
        let ConstData::Address(id, offset) = pool[address] else { return None };
        let GlobalKind::Variable(variable) = &self.module[id].kind else { return None };
        let is_fixed =
            variable.constant && !variable.externally_initialized && !self.module[id].linkage.is_replaceable();
        if !is_fixed {
            return None;
        }
        let (mut constant, mut offset) = (variable.initializer?, u64::try_from(offset).ok()?);
        while pool.is_aggregate(pool.const_type(constant)) {
            let (index, start) = pool.member_holding(pool.const_type(constant), offset)?;
            (constant, offset) = (pool.const_member(constant, index)?, offset - start);
        }
        if offset == 0 && pool.const_type(constant) == ty { Some(Is(constant.into())) } else { None }
    }

    fn extract(&mut self, mut aggregate: Value) -> Option<Outcome> {
        let Op::ExtractValue(path) = self.func[self.inst].op.clone() else { return None };
        for _ in 0..MAX_INSERTIONS {
            if let Value::Const(constant) = aggregate {
                let member =
                    path.iter().try_fold(constant, |whole, &index| self.func.pool.const_member(whole, index.into()));
                return Some(Is(member?.into()));
            }
            let insertion = self.func.definition(aggregate)?;
            let Op::InsertValue(inserted) = &insertion.op else { return None };
            let member = insertion.args[1];
            match path.strip_prefix(&inserted[..]) {
                Some([]) => return Some(Is(member)),
                Some(rest) => return self.rewrite(Op::ExtractValue(rest.into()), &[member]),
                None if inserted.starts_with(&path) => return None,
                None => aggregate = insertion.args[0],
            }
        }
        None
    }
}
