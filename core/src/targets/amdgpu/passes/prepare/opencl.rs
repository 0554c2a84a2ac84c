//! The built-in functions that clang leaves as calls when it is not given the device libraries: OpenCL's, by their
//! mangled names, and the `__ockl_` and `__ocml_` ones that HIP's headers call.

use super::Lowering;
use crate::lir::{CallId, Extension, Flags, FloatCond, MathFn, Op, Order, Part, RmwOp, Scope, Type, Value, Values};
use crate::mir::{MemAccess, MemFlags};

/// A name, and whether its first parameter holds or points to signed integers.
fn demangle(symbol: &str) -> Option<(&str, bool)> {
    if let Some(name) = symbol.strip_prefix("__ockl_") {
        return Some((name, false));
    } else if let Some(name) = symbol.strip_prefix("__ocml_") {
        return Some((name.strip_suffix("_f32").or(name.strip_suffix("_f64"))?, true));
    }
    let (name, mut parameters) = split_source_name(symbol.strip_prefix("_Z")?)?;
    loop {
        parameters = match parameters.as_bytes() {
            [b'U', ..] => split_source_name(&parameters[1..])?.1,
            [b'P' | b'V' | b'K', ..] => &parameters[1..],
            [b'D', b'v', ..] => parameters.split_once('_')?.1,
            [b'D', ..] => return None,
            _ => return Some((name, parameters.starts_with(['c', 'a', 's', 'i', 'l']))),
        };
    }
}

/// Splits `3abcrest` after `abc`.
fn split_source_name(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok()?)
}

fn float_operation(name: &str) -> Option<(Op, usize)> {
    use MathFn::*;
    #[rustfmt::skip]
    const UNARY: [(&str, MathFn); 15] = [
        ("floor", Floor), ("ceil", Ceil), ("trunc", Trunc), ("rint", Rint), ("round", Round), ("exp", Exp),
        ("exp2", Exp2), ("exp10", Exp10), ("log", Log), ("log2", Log2), ("log10", Log10), ("sin", Sin), ("cos", Cos),
        ("tan", Tan), ("tanh", Tanh),
    ];
    Some(match name {
        "sqrt" => (Op::Sqrt, 1),
        "fabs" => (Op::FAbs, 1),
        "fmin" | "min" => (Op::FMin, 2),
        "fmax" | "max" => (Op::FMax, 2),
        "copysign" => (Op::CopySign, 2),
        "fmod" => (Op::FRem, 2),
        "pow" | "powr" => (Op::Math(Pow), 2),
        "fma" | "mad" => (Op::Fma, 3),
        _ => (Op::Math(UNARY.iter().find(|(own, _)| *own == name)?.1), 1),
    })
}

impl Lowering<'_, '_> {
    /// None for a call that is not of a built-in function with the types that it should have.
    pub(super) fn lower_call(&mut self, call: CallId, operands: &[Value]) -> Option<Values> {
        let (Op::Symbol(callee, 0), args) = (self.b.func.op(operands[0]), &operands[1..]) else { return None };
        let (symbol, signature) = (self.b.func.symbols[callee].name.clone(), self.b.func.calls[call].signature.clone());
        let (name, is_signed) = demangle(&symbol)?;
        let results = if name.starts_with("get_") {
            Values::from_slice(&[self.work_item_function(name, args)?])
        } else if let Some(operation) = name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) {
            self.atomic_function(operation, is_signed, args, &signature.params, &signature.results)?
        } else if self.synchronize(name) {
            Values::new()
        } else {
            let mut parameters: Vec<Values> = Vec::new();
            for (index, (part, &arg)) in signature.params.iter().zip(args).enumerate() {
                if index == 0 || signature.params[index - 1].source != part.source {
                    parameters.push(Values::new());
                }
                let extension = if is_signed { Extension::Sign } else { Extension::Zero };
                parameters.last_mut()?.push(self.b.extend_low(arg, 8 * u32::from(part.size), extension));
            }
            self.arithmetic_function(name, is_signed, &parameters, &signature.results)?
        };
        let types = results.iter().map(|&value| self.b.ty(value));
        if !types.eq(signature.results.iter().map(|part| part.ty)) {
            return None;
        }
        let extend = |(&value, part): (&Value, &Part)| {
            part.extension.map_or(value, |extension| self.b.extend_low(value, 8 * u32::from(part.size), extension))
        };
        Some(results.iter().zip(&signature.results).map(extend).collect())
    }

    fn fence(&mut self, order: Order, scope: Scope) {
        self.b.emit(Op::Fence(order, scope), Type::Void, &[]);
    }

    /// Returns whether the name is that of a barrier or a fence. The fences order all memory, whichever the flags name.
    fn synchronize(&mut self, name: &str) -> bool {
        match name {
            "barrier" | "work_group_barrier" => {
                self.fence(Order::Release, Scope::Workgroup);
                self.intrinsic("s.barrier", Type::Void, &[]);
                self.fence(Order::Acquire, Scope::Workgroup);
            }
            "mem_fence" => self.fence(Order::Full, Scope::Workgroup),
            "read_mem_fence" => self.fence(Order::Acquire, Scope::Workgroup),
            "write_mem_fence" => self.fence(Order::Release, Scope::Workgroup),
            _ => return false,
        }
        true
    }

    /// Those of OpenCL 1.2 are relaxed. Those of 2.0 are sequentially consistent, unless they ask to be relaxed.
    fn atomic_function(
        &mut self,
        name: &str,
        is_signed: bool,
        args: &[Value],
        params: &[Part],
        results: &[Part],
    ) -> Option<Values> {
        if name == "work_item_fence" {
            self.fence(Order::Full, Scope::System);
            return Some(Values::new());
        }
        let (name, is_explicit) = name.strip_suffix("_explicit").map_or((name, false), |name| (name, true));
        let (operation, operands) = match name.strip_prefix("fetch_").unwrap_or(name) {
            operation @ ("inc" | "dec" | "load") => (operation, 0),
            "cmpxchg" => ("cmpxchg", 2),
            operation => (operation, 1),
        };
        let (&address, values) = args.get(..1 + operands)?.split_first()?;
        let ty = results.first().or(params.get(1))?.ty;
        if values.iter().any(|&value| self.b.ty(value) != ty) {
            return None;
        }
        let is_relaxed = match args.get(1 + operands) {
            Some(&order) if is_explicit => self.b.func.constant(order) == Some(0),
            _ => !name.starts_with("fetch_") && !matches!(name, "load" | "store" | "exchange"),
        };
        let mem = |flags| {
            Some(MemAccess {
                address_space: params[0].address_space?.into(),
                ..MemAccess::new(flags | MemFlags::ATOMIC, ty.bytes(), ty.bytes())
            })
        };
        let access = self.b.func.accesses.push(mem(MemFlags::LOAD | MemFlags::STORE)?);
        let mut operands = Values::from_slice(&[address]);
        operands.extend(values.iter().map(|&value| self.b.as_int(value)));
        let update = |operation| Op::AtomicRmw(access, operation);
        let op = match operation {
            "load" => Op::Load(self.b.func.accesses.push(mem(MemFlags::LOAD)?), Extension::Zero),
            "xchg" | "exchange" | "store" => update(RmwOp::Exchange),
            _ if ty.is_float() => return None,
            "cmpxchg" => Op::CompareSwap(access),
            "add" | "inc" => update(RmwOp::Add),
            "sub" | "dec" => update(RmwOp::Sub),
            "and" => update(RmwOp::And),
            "or" => update(RmwOp::Or),
            "xor" => update(RmwOp::Xor),
            "min" => update(if is_signed { RmwOp::SMin } else { RmwOp::UMin }),
            "max" => update(if is_signed { RmwOp::SMax } else { RmwOp::UMax }),
            _ => return None,
        };
        if matches!(operation, "inc" | "dec") {
            operands.push(self.b.int(ty, 1));
        }
        if !is_relaxed {
            self.fence(Order::Release, Scope::System);
        }
        let old = self.b.emit(op, ty.as_int(), &operands);
        if !is_relaxed {
            self.fence(Order::Full, Scope::System);
        }
        Some(results.iter().map(|_| self.b.bitcast(old, ty)).collect())
    }

    /// A parameter has a value for each lane, or one for all.
    fn arithmetic_function(
        &mut self,
        name: &str,
        is_signed: bool,
        parameters: &[Values],
        results: &[Part],
    ) -> Option<Values> {
        if let ("dot" | "length", [first, ..]) = (name, parameters) {
            let product = self.dot(first, parameters.last()?)?;
            return Some(Values::from_slice(&[if name == "dot" { product } else { self.b.unary(Op::Sqrt, product) }]));
        }
        let lane = |(index, part): (usize, &Part)| {
            let of_parameter = |lanes: &Values| lanes.get(if lanes.len() == 1 { 0 } else { index }).copied();
            let args: Values = parameters.iter().map(of_parameter).collect::<Option<_>>()?;
            let ty = self.b.ty(*args.first()?);
            match name.strip_prefix("convert_") {
                Some(target) if !target.contains('_') && !target.starts_with("half") => {
                    self.convert(args[0], is_signed, part.ty, target.starts_with('u'))
                }
                _ if name == "ldexp" && ty.is_float() && args.len() == 2 && self.b.ty(args[1]) == Type::I32 => {
                    Some(self.b.op(Op::Math(MathFn::Ldexp), ty, &args))
                }
                _ if args.iter().any(|&arg| self.b.ty(arg) != ty) => None,
                _ if ty.is_float() => self.float_function(name, &args),
                _ => self.integer_function(name, is_signed, &args, part.size >= 4),
            }
        };
        results.iter().enumerate().map(lane).collect()
    }

    fn dot(&mut self, first: &[Value], second: &[Value]) -> Option<Value> {
        let ty = self.b.ty(first[0]);
        if !ty.is_float()
            || first.len() != second.len()
            || first.iter().chain(second).any(|&lane| self.b.ty(lane) != ty)
        {
            return None;
        }
        let start = self.b.binary(Op::FMul, first[0], second[0]);
        Some(first.iter().zip(second).skip(1).fold(start, |sum, (&a, &b)| self.b.op(Op::Fma, ty, &[a, b, sum])))
    }

    fn convert(&mut self, value: Value, is_signed: bool, to: Type, to_unsigned: bool) -> Option<Value> {
        let op = match (self.b.ty(value).is_float(), to.is_float()) {
            _ if self.b.ty(value) == to => return Some(value),
            (false, false) => {
                return Some(self.b.resize(value, to, if is_signed { Extension::Sign } else { Extension::Zero }));
            }
            (true, true) => Op::FloatToFloat,
            (true, false) if to_unsigned => Op::FloatToUnsigned,
            (true, false) => Op::FloatToSigned,
            (false, true) if is_signed => Op::SignedToFloat,
            (false, true) => Op::UnsignedToFloat,
        };
        Some(self.b.op(op, to, &[value]))
    }

    fn float_function(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let ty = self.b.ty(args[0]);
        let fast = name.strip_prefix("native_").or(name.strip_prefix("half_"));
        let hardware = [("sqrt", "sqrt"), ("rsqrt", "rsq"), ("recip", "rcp"), ("exp2", "exp2"), ("log2", "log")];
        if let Some((_, instruction)) =
            hardware.iter().find(|(own, _)| fast == Some(own) && ty == Type::F32 && args.len() == 1)
        {
            return Some(self.intrinsic(instruction, ty, args));
        }
        match (name, ty, args) {
            ("rsqrt", Type::F32, &[x]) => return Some(self.reciprocal_root(x)),
            ("erf", Type::F32, &[x]) => return Some(self.error_function(x)),
            ("log1p", Type::F32, &[x]) => return Some(self.logarithm_of_successor(x)),
            ("expm1", Type::F32, &[x]) => return Some(self.exponential_less_one(x)),
            _ => {}
        }
        let b = &mut *self.b;
        let (zero, one) = (b.float(ty, 0.0), b.float(ty, 1.0));
        Some(match (fast.unwrap_or(name), args) {
            ("rsqrt", &[x]) => {
                let root = b.unary(Op::Sqrt, x);
                b.binary(Op::FDiv, one, root)
            }
            ("divide", &[x, y]) => b.flagged(Op::FDiv, [x, y], Flags::APPROXIMATE),
            ("clamp", &[x, min, max]) => {
                let raised = b.binary(Op::FMax, x, min);
                b.binary(Op::FMin, raised, max)
            }
            ("mix", &[x, y, weight]) => {
                let distance = b.binary(Op::FSub, y, x);
                b.op(Op::Fma, ty, &[distance, weight, x])
            }
            ("step", &[edge, x]) => {
                let is_below = b.fcmp(FloatCond::LT, x, edge);
                b.select(is_below, zero, one)
            }
            (name, &[x]) if fast.is_some() => {
                b.flagged(float_operation(name).filter(|&(_, count)| count == 1)?.0, [x], Flags::APPROXIMATE_FUNCTION)
            }
            (name, _) => b.op(float_operation(name).filter(|&(_, count)| count == args.len())?.0, ty, args),
        })
    }

    /// Narrow integers have been extended, which is enough only for some functions.
    fn integer_function(&mut self, name: &str, is_signed: bool, args: &[Value], is_whole: bool) -> Option<Value> {
        let (ty, b) = (self.b.ty(args[0]), &mut *self.b);
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let (min, max) = (by_sign(Op::SMin, Op::UMin), by_sign(Op::SMax, Op::UMax));
        Some(match (name, args) {
            ("min", &[x, y]) => b.binary(min, x, y),
            ("max", &[x, y]) => b.binary(max, x, y),
            ("clamp", &[x, low, high]) => {
                let raised = b.binary(max, x, low);
                b.binary(min, raised, high)
            }
            ("abs", &[x]) if is_signed => b.unary(Op::Abs, x),
            ("abs", &[x]) => x,
            ("abs_diff", &[x, y]) => {
                let (larger, smaller) = (b.binary(max, x, y), b.binary(min, x, y));
                b.binary(Op::Sub, larger, smaller)
            }
            _ if !is_whole => return None,
            ("add_sat", &[x, y]) => b.binary(by_sign(Op::SAddSat, Op::UAddSat), x, y),
            ("sub_sat", &[x, y]) => b.binary(by_sign(Op::SSubSat, Op::USubSat), x, y),
            ("mul_hi", &[x, y]) => b.binary(by_sign(Op::SMulHigh, Op::UMulHigh), x, y),
            ("mul24", &[x, y]) => b.binary(Op::Mul, x, y),
            ("mad24", &[x, y, z]) => {
                let product = b.binary(Op::Mul, x, y);
                b.binary(Op::Add, product, z)
            }
            ("rotate", &[x, count]) => {
                let count = b.zext(count, Type::I32);
                b.binary(Op::RotL, x, count)
            }
            ("clz" | "ctz" | "popcount", &[x]) => {
                let op = match name {
                    "clz" => Op::LeadingZeros,
                    "ctz" => Op::TrailingZeros,
                    _ => Op::CountOnes,
                };
                let count = b.op(op, Type::I32, &[x]);
                b.zext(count, ty)
            }
            _ => return None,
        })
    }
}
