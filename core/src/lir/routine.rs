//! Makes calls, with `i64` values split where the target has none.

use super::builder::{Builder, Values};
use super::{Call, Effects, Op, Part, Signature, Type, Value};
use crate::mir::SymbolKind;

impl Builder<'_> {
    /// The parts as the target passes them.
    pub fn split_parts(&self, parts: &[Part]) -> Vec<Part> {
        let mut split = Vec::with_capacity(parts.len());
        for &part in parts {
            if self.is_passed_in_halves(part.ty) {
                let low = Part { ty: Type::I32, size: 4, ..part };
                split.extend([low, Part { offset: part.offset + 4, align: 1, ..low }]);
            } else {
                split.push(part);
            }
        }
        split
    }

    pub fn is_passed_in_halves(&self, ty: Type) -> bool {
        ty == Type::I64 && !self.subtarget.properties().has_i64
    }

    pub fn split_values(&mut self, values: &[Value]) -> Values {
        let mut split = Values::new();
        for &value in values {
            if self.is_passed_in_halves(self.ty(value)) { split.extend(self.halves(value)) } else { split.push(value) }
        }
        split
    }

    /// Values of these types, from the consecutive ones that they were split into.
    pub fn join_values(&mut self, types: &[Type], first: Value) -> Values {
        let mut next = 0;
        let join = |&ty: &Type| {
            let value = self.func.result(first, next);
            let is_split = self.is_passed_in_halves(ty);
            next += 1 + usize::from(is_split);
            if is_split { self.pair(value, self.func.result(value, 1)) } else { value }
        };
        types.iter().map(join).collect()
    }

    /// Appends a node whose `i64` operands and results may have to be split.
    pub fn emit_split(&mut self, op: Op, types: &[Type], args: &[Value]) -> Values {
        let args = self.split_values(args);
        let halves = |&ty: &Type| if self.is_passed_in_halves(ty) { (Type::I32, 2) } else { (ty, 1) };
        let split: Vec<_> = types.iter().map(halves).flat_map(|(ty, count)| std::iter::repeat_n(ty, count)).collect();
        let node = self.emit_many(op, &split, &args);
        self.join_values(types, node)
    }

    /// `args` start with the callee, unless it is an intrinsic. The signature has not been split yet.
    pub fn call(&mut self, mut call: Call, args: &[Value]) -> Values {
        let types: smallvec::SmallVec<[Type; 4]> = call.signature.results.iter().map(|part| part.ty).collect();
        if !self.subtarget.properties().has_i64 {
            call.signature.params = self.split_parts(&call.signature.params);
            call.signature.results = self.split_parts(&call.signature.results);
        }
        let make = if call.intrinsic.is_empty() { Op::Call } else { Op::Intrinsic };
        let op = make(self.func.calls.push(call));
        self.emit_split(op, &types, args)
    }

    /// Calls a support routine or a function of the C library. None of them is given the frame to keep.
    pub fn call_routine(&mut self, name: &str, args: &[Value], results: &[Type], effects: Effects) -> Values {
        if !self.subtarget.properties().has_library {
            self.refuse(format_args!("an operation that needs the library function `{name}`"));
        }
        let symbol = self.func.symbols.intern(SymbolKind::External, name);
        self.func.symbols[symbol].is_function = true;
        let signature = Signature {
            params: args.iter().zip(0..).map(|(&arg, index)| Part::plain(self.ty(arg), index)).collect(),
            results: results.iter().map(|&ty| Part::plain(ty, 0)).collect(),
            ..Signature::default()
        };
        let mut operands = Values::from_slice(args);
        operands.insert(0, self.func.leaf(Op::Symbol(symbol, 0), self.pointer_type(0)));
        self.call(Call { signature, effects, may_be_tail: effects == Effects::None, ..Call::default() }, &operands)
    }

    /// Calls the version of a C math function for the type of its first operand.
    pub fn call_math(&mut self, name: &str, args: &[Value], result: Type, effects: Effects) -> Value {
        let suffix = if self.ty(args[0]) == Type::F32 { "f" } else { "" };
        self.call_routine(&format!("{name}{suffix}"), args, &[result], effects)[0]
    }

    pub fn pointer_type(&self, space: u32) -> Type {
        if self.subtarget.pointer_bits(space) > 32 { Type::I64 } else { Type::I32 }
    }

    /// Notes that the function cannot be compiled. Building goes on, so that callers need no way out.
    pub fn refuse(&mut self, what: impl std::fmt::Display) {
        let span = self.span.or(self.func.span);
        self.diagnostic.get_or_insert_with(|| crate::diagnostics::Diagnostic::unsupported(span, what));
    }
}
