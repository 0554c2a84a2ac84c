//! The built-in functions that clang leaves as calls when it is not given the device libraries: OpenCL's, by their
//! mangled names, and the `__ockl_` and `__ocml_` ones that HIP's headers call.

mod float;
mod integer;
mod memory;

use self::integer::IntType;
use super::Lowering;
use crate::lir::{CallId, Cond, Extension, Function, MathFn, Op, Part, Type, Value, Values};

/// The name of a built-in function, and what its first parameter holds or points to.
struct Demangled<'a> {
    name: &'a str,
    is_signed: bool,
    /// None for a scalar.
    lanes: Option<usize>,
}

fn demangle(symbol: &str) -> Option<Demangled<'_>> {
    let mut lanes = None;
    if let Some(name) = symbol.strip_prefix("__ockl_") {
        return Some(Demangled { name, is_signed: false, lanes });
    } else if let Some(name) = symbol.strip_prefix("__ocml_") {
        let name = name.strip_suffix("_f32").or(name.strip_suffix("_f64"))?;
        return Some(Demangled { name, is_signed: true, lanes });
    }
    let (name, mut parameters) = split_source_name(symbol.strip_prefix("_Z")?)?;
    loop {
        parameters = match parameters.as_bytes() {
            [b'U', ..] => split_source_name(&parameters[1..])?.1,
            [b'P' | b'V' | b'K', ..] => &parameters[1..],
            [b'D', b'v', ..] => {
                let (count, rest) = parameters[2..].split_once('_')?;
                lanes = Some(count.parse().ok()?);
                rest
            }
            [b'D', ..] => return None,
            _ => return Some(Demangled { name, is_signed: parameters.starts_with(['c', 'a', 's', 'i', 'l']), lanes }),
        };
    }
}

/// Splits `3abcrest` after `abc`.
fn split_source_name(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok()?)
}

/// A scalar, or a vector as its lanes. Narrow integers are extended.
struct Argument {
    lanes: Values,
    bits: u32,
    address_space: Option<u8>,
}

/// The calling convention puts two lanes of 16 bits in one register.
fn is_pair(part: &Part) -> bool {
    part.vector.is_some_and(|piece| piece.is_packed)
}

fn is_lane_or_pair(part: &Part) -> bool {
    !part.in_aggregate && part.ty != Type::I1 && !part.ty.is_vector()
}

fn lane_bits(part: &Part) -> u32 {
    if is_pair(part) { 16 } else { 8 * u32::from(part.size) }
}

/// The word whose halves these still are, as when a vector is only loaded and stored.
fn whole_of_halves(func: &Function, low: Value, high: Value) -> Option<Value> {
    let (Op::LShr | Op::AShr, &[whole, count]) = (func.op(high), func.args(high)) else { return None };
    let unextended = match (func.op(low), func.args(low)) {
        (Op::SignExtendLow(16), &[word]) => word,
        (Op::And, &[word, mask]) if func.constant(mask) == Some(0xffff) => word,
        _ => low,
    };
    (unextended == whole && func.constant(count) == Some(16)).then_some(whole)
}

impl Lowering<'_, '_> {
    /// None for a call that is not of a built-in function with the types that it should have. A function that the
    /// module defines is its own, whatever its name.
    pub(super) fn lower_call(&mut self, call: CallId, operands: &[Value]) -> Option<Values> {
        let (Op::Symbol(callee, 0), args) = (self.b.func.op(operands[0]), &operands[1..]) else { return None };
        let (symbol, signature) = (self.b.func.symbols[callee].name.clone(), self.b.func.calls[call].signature.clone());
        let module = self.source.module;
        if module.find(&symbol).and_then(|id| module[id].function()).is_some_and(|header| header.body.is_some()) {
            return None;
        }
        let function @ Demangled { name, is_signed, .. } = demangle(&symbol)?;
        let results = if name.starts_with("get_") {
            Values::from_slice(&[self.work_item_function(name, args)?])
        } else if let Some(operation) = name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) {
            self.atomic_function(operation, is_signed, args, &signature.params, &signature.results)?
        } else if self.synchronize(name) {
            Values::new()
        } else {
            let args = self.unpack(&signature.params, args, is_signed)?;
            match signature.results.first() {
                Some(first) if !is_lane_or_pair(first) => return None,
                Some(first) => {
                    let lanes = self.function_of_lanes(&function, &args, first, signature.results.len())?;
                    if is_pair(first) { self.pack(&lanes)? } else { lanes }
                }
                None => self.store_vector(memory::lane_count(name, "vstore")?, &args)?,
            }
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

    /// None if a value lies in parts that are neither lanes nor pairs of them.
    fn unpack(&mut self, parts: &[Part], values: &[Value], is_signed: bool) -> Option<Vec<Argument>> {
        let mut args: Vec<Argument> = Vec::new();
        for (index, (part, &value)) in parts.iter().zip(values).enumerate() {
            let kind = IntType { bits: lane_bits(part), is_signed };
            if index == 0 || parts[index - 1].source != part.source {
                args.push(Argument { lanes: Values::new(), bits: kind.bits, address_space: part.address_space });
            }
            if !is_lane_or_pair(part) {
                return None;
            }
            let lanes = &mut args.last_mut()?.lanes;
            lanes.push(self.b.extend_low(value, kind.bits, kind.extension()));
            if is_pair(part) {
                lanes.push(self.b.imm(if is_signed { Op::AShr } else { Op::LShr }, value, 16));
            }
        }
        Some(args)
    }

    fn pack(&mut self, lanes: &[Value]) -> Option<Values> {
        if lanes.iter().any(|&lane| self.b.ty(lane) != Type::I32) {
            return None;
        }
        Some(lanes.chunks(2).map(|pair| self.join_lanes(pair, 16)).collect())
    }

    /// Puts lanes of so many bits side by side, lowest first.
    fn join_lanes(&mut self, lanes: &[Value], bits: u32) -> Value {
        if let (&[low, high], 16) = (lanes, bits)
            && let Some(whole) = whole_of_halves(self.b.func, low, high)
        {
            return whole;
        }
        let mut joined = self.b.extend_low(lanes[0], bits, Extension::Zero);
        for (&lane, index) in lanes[1..].iter().zip(1..) {
            let lane = self.b.extend_low(lane, bits, Extension::Zero);
            let raised = self.b.imm(Op::Shl, lane, i64::from(index * bits));
            joined = self.b.binary(Op::Or, joined, raised);
        }
        joined
    }

    /// The lanes of the result, which is returned in `parts` parts like `result`.
    fn function_of_lanes(
        &mut self,
        function: &Demangled<'_>,
        args: &[Argument],
        result: &Part,
        parts: usize,
    ) -> Option<Values> {
        let (name, first) = (function.name, args.first()?);
        if let Some(lanes) = memory::lane_count(name, "vload") {
            return self.load_vector(lanes, args, result.ty, lane_bits(result));
        } else if let ("any" | "all", [_], Type::I32 | Type::I64) = (name, args, self.b.ty(first.lanes[0])) {
            let op = if name == "any" { Op::Or } else { Op::And };
            let lanes = first.lanes.get(..function.lanes.unwrap_or(1))?;
            let joined = lanes.iter().copied().reduce(|joined, lane| self.b.binary(op, joined, lane))?;
            let is_negative = self.b.cmp_imm(Cond::Slt, joined, 0);
            return Some(Values::from_slice(&[self.b.zext(is_negative, Type::I32)]));
        } else if let Some(lanes) = self.geometric_function(name, args) {
            return Some(lanes);
        }
        // A scalar argument serves every lane. A pair has room for a fourth lane where there are three.
        let given = args.iter().map(|arg| arg.lanes.len()).max()?;
        let lane = |index: usize| {
            let lane_of = |arg: &Argument| arg.lanes.get(if arg.lanes.len() == 1 { 0 } else { index }).copied();
            let values: Values = args.iter().map(lane_of).collect::<Option<_>>()?;
            let kind = IntType { bits: first.bits, is_signed: function.is_signed };
            self.function_of_lane(name, kind, &values, result)
        };
        (0..if is_pair(result) { given.min(2 * parts) } else { parts }).map(lane).collect()
    }

    fn function_of_lane(&mut self, name: &str, kind: IntType, args: &[Value], result: &Part) -> Option<Value> {
        let (ty, is_vector) = (self.b.ty(args[0]), result.vector.is_some());
        match (name, args) {
            (_, &[x]) if let Some(target) = name.strip_prefix("convert_") => {
                self.convert(target, x, kind, result.ty, lane_bits(result))
            }
            ("ldexp", &[_, power]) if ty.is_float() && self.b.ty(power) == Type::I32 => {
                Some(self.b.op(Op::Math(MathFn::Ldexp), ty, args))
            }
            // A lane of a vector is true if its top bit is set, and a scalar if any bit is.
            ("select", &[x, y, choice]) if self.b.ty(y) == ty && self.b.ty(choice) == ty.as_int() => {
                let choice = self.b.extend_low(choice, kind.bits, Extension::Sign);
                let is_true = self.b.cmp_imm(if is_vector { Cond::Slt } else { Cond::Ne }, choice, 0);
                Some(self.b.select(is_true, y, x))
            }
            _ if args.iter().any(|&arg| self.b.ty(arg) != ty) => None,
            ("bitselect", &[x, y, mask]) => {
                let [x, y, mask] = [x, y, mask].map(|value| self.b.as_int(value));
                let different = self.b.binary(Op::Xor, x, y);
                let changed = self.b.binary(Op::And, different, mask);
                let chosen = self.b.binary(Op::Xor, x, changed);
                Some(self.b.bitcast(chosen, ty))
            }
            (_, &[x]) if ty.is_float() && !result.ty.is_float() => {
                let holds = self.float_test(name, x)?;
                Some(self.b.resize(holds, result.ty, if is_vector { Extension::Sign } else { Extension::Zero }))
            }
            _ if ty.is_float() => self.float_function(name, args),
            _ => self.integer_function(name, kind, args),
        }
    }
}
