//! Which types each instruction takes.

use crate::diagnostics::{Diagnostic, Span};
use crate::ir::limits::{self, MAX_VALUE_MEMBERS};
use crate::ir::{
    BinaryOp, Callee, CastOp, ConstData, ConstExpr, Function, InstData, Module, Op, Ordering, Pool, RmwOp, Type,
    TypeData, Value,
};

pub(super) fn check_signature(func: &Function, module: &Module) -> Result<(), Diagnostic> {
    let result = module[func.id].function().map(|header| header.signature.result.ty);
    if let Some(ty) = result.filter(|&ty| ty != Type::VOID && !func.pool.is_sized(ty)) {
        return Err(Diagnostic::unsupported(func.span, format!("a result of type `{}`", func.pool.show(ty))));
    }
    func.params.iter().map(|&(ty, _)| ty).chain(result).try_for_each(|ty| check_members(&func.pool, ty, func.span))
}

fn check_members(pool: &Pool, ty: Type, span: Span) -> Result<(), Diagnostic> {
    if pool.shape(ty).members > MAX_VALUE_MEMBERS {
        return Err(limits::beyond(span, "the number of members in this value", MAX_VALUE_MEMBERS));
    }
    Ok(())
}

pub(super) fn check(func: &Function, module: &Module, inst: &InstData) -> Result<(), Diagnostic> {
    let (pool, span) = (&func.pool, inst.span.or(func.span));
    check_members(pool, inst.ty, span)?;
    for &arg in &inst.args {
        let Value::Const(constant) = arg else { continue };
        if let ConstData::Int(_) = pool[constant] {
            continue;
        }
        check_members(pool, pool.const_type(constant), span)?;
        if let ConstData::Address(global, _) = pool[constant]
            && pool.address_space(pool.const_type(constant)) != Some(module[global].address_space)
            && !module[global].is_external()
        {
            let (name, space) = (&module[global].name, module[global].address_space);
            return Err(Diagnostic::error(
                "type",
                span,
                format!("`@{name}` is in address space {space}, unlike this use"),
            ));
        }
    }
    match &inst.op {
        Op::GetElementPtr(source) if func.gep_offset(*source, &inst.args[1..]).is_none() => {
            return Err(pool.bad_indices(*source, span));
        }
        Op::Switch(switch) => {
            let mut cases = switch.cases.clone();
            cases.sort_unstable();
            if let Some(pair) = cases.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(Diagnostic::error(
                    "invalid-ir",
                    span,
                    format!("this `switch` has two cases for {}", pair[0]),
                ));
            }
        }
        Op::Call(call) | Op::Invoke(call, _) => {
            if let Callee::Intrinsic(intrinsic, id) = call.callee
                && !super::intrinsics::fits(intrinsic, func, inst)
            {
                let message = format!("these arguments and this result do not suit `@{}`", module[id].name);
                return Err(Diagnostic::error("type", span, message));
            }
        }
        Op::Ret => {
            let given = inst.args.first().map_or(Type::VOID, |&value| func.type_of(value));
            let wanted = module[func.id].function().map_or(given, |header| header.signature.result.ty);
            if given != wanted {
                let (given, wanted) = (pool.show(given), pool.show(wanted));
                return Err(Diagnostic::error(
                    "type",
                    span,
                    format!("this returns `{given}` from a function that returns `{wanted}`"),
                ));
            }
        }
        _ => {}
    }
    let Some(rule) = broken_rule(func, inst) else { return Ok(()) };
    let operands: Vec<_> = inst.args.iter().take(4).map(|&arg| format!("`{}`", pool.show(func.type_of(arg)))).collect();
    let diagnostic = Diagnostic::error("type", span, format!("`{}` {rule}", inst.op.name()));
    Err(if operands.is_empty() {
        diagnostic
    } else {
        diagnostic.with_note(format!("it is given {}", operands.join(", ")))
    })
}

/// What the instruction needs and does not get.
fn broken_rule(func: &Function, inst: &InstData) -> Option<&'static str> {
    let pool = &func.pool;
    let arg = |index: usize| func.type_of(inst.args[index]);
    let is_pointer = |ty| pool.address_space(ty).is_some();
    let is_int = |ty| pool.int_bits(ty).is_some();
    let is_scalar = |ty| !pool.is_aggregate(ty);
    let (holds, rule) = match &inst.op {
        Op::Binary(op) => (
            arg(0) == inst.ty && arg(1) == inst.ty && pool.suits(*op, inst.ty),
            if op.is_float() {
                "takes two floating-point values of one type"
            } else {
                "takes two integers of one type"
            },
        ),
        Op::FNeg => (pool.has_floats(arg(0)), "takes a floating-point value"),
        Op::Cast(op) => (pool.is_valid_cast(*op, arg(0), inst.ty), cast_rule(*op)),
        Op::ICmp(_) => (arg(0) == arg(1) && pool.is_comparable(arg(0)), "compares integers or pointers"),
        Op::FCmp(_) => (arg(0) == arg(1) && pool.has_floats(arg(0)), "compares floating-point values"),
        Op::Select => (pool.is_valid_select(arg(0), arg(1), arg(2)), "takes an `i1` and two values of one type"),
        Op::Phi(sources) => (
            sources.len() == inst.args.len() && inst.args.iter().all(|&value| func.type_of(value) == inst.ty),
            "takes values of one type",
        ),
        Op::Alloca { .. } => (is_int(arg(0)), "takes an integer as its count"),
        Op::Load(_) if !is_pointer(arg(0)) => (false, "reads through a pointer"),
        Op::Load(access) => (
            access
                .ordering
                .is_none_or(|order| is_scalar(inst.ty) && !matches!(order, Ordering::Release | Ordering::AcqRel)),
            "cannot be atomic with this type or ordering",
        ),
        Op::Store(_) if !is_pointer(arg(1)) => (false, "takes a value, and then a pointer"),
        Op::Store(access) => (
            access
                .ordering
                .is_none_or(|order| is_scalar(arg(0)) && !matches!(order, Ordering::Acquire | Ordering::AcqRel)),
            "cannot be atomic with this type or ordering",
        ),
        Op::GetElementPtr(_) => {
            let has_lanes = |ty| pool.lanes(ty).is_none() || pool.lanes(ty) == pool.lanes(inst.ty);
            let indices_fit = (1..inst.args.len()).all(|index| pool.has_ints(arg(index)) && has_lanes(arg(index)));
            (is_pointer(pool.scalar(arg(0))) && indices_fit, "takes a pointer and integers")
        }
        Op::AtomicRmw(op, _) => {
            let suits = match op {
                RmwOp::Xchg => is_scalar(arg(1)),
                RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                    pool.has_floats(arg(1))
                }
                _ => is_int(arg(1)),
            };
            (is_pointer(arg(0)) && suits, "takes a pointer, and a value that suits its operation")
        }
        Op::CmpXchg(..) => (
            is_pointer(arg(0)) && arg(1) == arg(2) && (is_int(arg(1)) || is_pointer(arg(1))),
            "takes a pointer, and two integers or pointers of one type",
        ),
        Op::InsertValue(path) => (
            pool.member_at(arg(0), path).is_some_and(|(member, _)| member == arg(1)),
            "takes a value of the type of the member that it replaces",
        ),
        Op::ExtractElement => (pool.lanes(arg(0)).is_some() && is_int(arg(1)), "takes a vector and an integer"),
        Op::InsertElement => (
            pool.lanes(arg(0)).is_some() && pool.scalar(arg(0)) == arg(1) && is_int(arg(2)),
            "takes a vector, an element of it and an integer",
        ),
        Op::ShuffleVector(mask) => (
            arg(0) == arg(1) && mask.iter().flatten().all(|&lane| u64::from(lane) < 2 * pool.member_count(arg(0))),
            "takes two vectors of one type, and the numbers of their lanes",
        ),
        Op::Call(call) | Op::Invoke(call, _) => (
            call.signature.params.iter().zip(&inst.args).all(|(param, &value)| param.ty == func.type_of(value)),
            "takes the arguments that its signature lists",
        ),
        Op::VaArg | Op::IndirectBr(_) => (is_pointer(arg(0)), "takes a pointer"),
        Op::CondBr { .. } => (arg(0) == Type::I1, "takes an `i1` as its condition"),
        Op::Switch(_) => (is_int(arg(0)), "takes an integer"),
        Op::Freeze | Op::Fence(..) | Op::ExtractValue(_) | Op::LandingPad => return None,
        Op::Ret | Op::Br(_) | Op::Resume | Op::Unreachable => return None,
    };
    (!holds).then_some(rule)
}

fn cast_rule(op: CastOp) -> &'static str {
    match op {
        CastOp::Trunc => "makes an integer narrower",
        CastOp::ZExt | CastOp::SExt => "makes an integer wider",
        CastOp::FpTrunc => "makes a floating-point value narrower",
        CastOp::FpExt => "makes a floating-point value wider",
        CastOp::FpToUi | CastOp::FpToSi => "turns a floating-point value into an integer",
        CastOp::UiToFp | CastOp::SiToFp => "turns an integer into a floating-point value",
        CastOp::PtrToInt => "turns a pointer into an integer",
        CastOp::IntToPtr => "turns an integer into a pointer",
        CastOp::Bitcast => "keeps the width, and takes no aggregate; a pointer stays a pointer",
        CastOp::AddrSpaceCast => "turns a pointer into one of another address space",
    }
}

impl Pool {
    pub(super) fn has_ints(&self, ty: Type) -> bool {
        matches!(self[self.scalar(ty)], TypeData::Int(_))
    }

    pub(super) fn has_floats(&self, ty: Type) -> bool {
        matches!(self[self.scalar(ty)], TypeData::Float(_))
    }

    pub(super) fn has_pointers(&self, ty: Type) -> bool {
        matches!(self[self.scalar(ty)], TypeData::Ptr(_))
    }

    fn suits(&self, op: BinaryOp, ty: Type) -> bool {
        if op.is_float() { self.has_floats(ty) } else { self.has_ints(ty) }
    }

    fn is_comparable(&self, ty: Type) -> bool {
        self.has_ints(ty) || self.has_pointers(ty)
    }

    fn is_valid_select(&self, condition: Type, if_true: Type, if_false: Type) -> bool {
        let lanes_fit = condition == Type::I1 || self.lanes(condition) == self.lanes(if_true);
        if_true == if_false && self.scalar(condition) == Type::I1 && lanes_fit
    }

    pub fn is_valid_cast(&self, op: CastOp, from: Type, to: Type) -> bool {
        use TypeData::{Float, Int, Ptr};
        let same_lanes = self.lanes(from) == self.lanes(to);
        match (op, &self[self.scalar(from)], &self[self.scalar(to)]) {
            (CastOp::Bitcast, Int(_) | Float(_), Int(_) | Float(_)) => self.bits(from) == self.bits(to),
            (CastOp::Bitcast, Ptr(first), Ptr(second)) => first == second && self.bits(from) == self.bits(to),
            _ if !same_lanes => false,
            (CastOp::Trunc, Int(_), Int(_)) | (CastOp::FpTrunc, Float(_), Float(_)) => self.bits(from) > self.bits(to),
            (CastOp::ZExt | CastOp::SExt, Int(_), Int(_)) | (CastOp::FpExt, Float(_), Float(_)) => {
                self.bits(from) < self.bits(to)
            }
            (CastOp::FpToUi | CastOp::FpToSi, Float(_), Int(_))
            | (CastOp::UiToFp | CastOp::SiToFp, Int(_), Float(_)) => true,
            (CastOp::PtrToInt, Ptr(_), Int(_)) | (CastOp::IntToPtr, Int(_), Ptr(_)) => true,
            (CastOp::AddrSpaceCast, Ptr(first), Ptr(second)) => first != second,
            _ => false,
        }
    }

    pub(in crate::ir) fn is_valid_expression(&self, expression: ConstExpr, ty: Type) -> bool {
        let of = |constant| self.const_type(constant);
        match expression {
            ConstExpr::Cast(op, value) => self.is_valid_cast(op, of(value), ty),
            ConstExpr::Binary(op, left, right) => of(left) == of(right) && self.suits(op, ty),
            ConstExpr::Offset(base, _) => self.has_pointers(of(base)),
            ConstExpr::ICmp(_, left, right) => of(left) == of(right) && self.is_comparable(of(left)),
            ConstExpr::Select(condition, if_true, if_false) => {
                self.is_valid_select(of(condition), of(if_true), of(if_false))
            }
        }
    }

    pub(in crate::ir) fn bad_indices(&self, ty: Type, span: Span) -> Diagnostic {
        Diagnostic::error("type", span, format!("these indices lead to no member of `{}`", self.show(ty)))
    }
}
