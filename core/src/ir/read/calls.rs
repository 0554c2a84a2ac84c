//! The grammar of calls and of exception handling.

use super::body::BodyReader;
use super::lexer::Kind;
use super::parser::Parsed;
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{
    Call, Callee, ConstData, FunctionFlags, GlobalId, GlobalKind, InlineAsm, Op, Param, SettingKind, Signature, Type,
    Value,
};

impl BodyReader<'_, '_> {
    /// From the calling convention on. `None` for a call that only carries debug information.
    pub fn call(&mut self, start: Span) -> Parsed<Option<Box<Call>>> {
        let convention = self.parser.calling_convention()?;
        let mut result = self.parser.param_attributes(Type::VOID)?;
        let space = self.parser.address_space()?.unwrap_or(0);
        let (result_type, stated) = self.parser.result_type()?;
        self.parser.check_named_types()?;
        if result_type != Type::VOID && !self.parser.pool.is_sized(result_type) {
            return Err(self.parser.without_size(result_type, self.parser.previous));
        }
        result.ty = result_type;
        if self.parser.token.kind == Kind::Global && self.parser.token.text.starts_with("llvm.dbg.") {
            self.parser.skip_line();
            return Ok(None);
        }
        let (callee, address) = self.callee(space)?;
        let params = self.arguments()?;
        self.args.extend(address);
        let mut signature = Signature { convention, result, params, variadic_from: None };
        if let Some(stated) = stated {
            signature.variadic_from = stated.variadic.then_some(stated.types.len() as u32);
            let given = signature.params.iter().map(|param| param.ty);
            if !given.take(if stated.variadic { stated.types.len() } else { usize::MAX }).eq(stated.types) {
                return Err(self.type_error(start, "the arguments do not fit the function type of this call".into()));
            }
        }
        let mut call = Box::new(Call { callee, signature, attributes: self.call_attributes()? });
        if self.parser.at(b'[') {
            self.operand_bundles()?;
        }
        if let Callee::Direct(id) | Callee::Intrinsic(_, id) = call.callee {
            self.merge_declaration(&mut call, id);
        }
        Ok(Some(call))
    }

    /// With the address to call, if the callee is not known.
    fn callee(&mut self, space: u32) -> Parsed<(Callee, Option<Value>)> {
        if self.parser.eat_word("asm") {
            let side_effects = self.parser.eat_word("sideeffect");
            while ["alignstack", "inteldialect", "unwind"].iter().any(|word| self.parser.eat_word(word)) {}
            let template = self.parser.string()?;
            self.parser.expect(b',')?;
            let constraints = self.parser.string()?;
            return Ok((Callee::Asm(Box::new(InlineAsm { template, constraints, side_effects })), None));
        }
        let id = if self.parser.token.kind == Kind::Global {
            self.parser.global()?
        } else {
            let pointer = self.parser.pool.ptr_type(space);
            match self.value(pointer)? {
                Value::Const(constant) if let ConstData::Address(id, 0) = self.parser.pool[constant] => id,
                address => return Ok((Callee::Indirect, Some(address))),
            }
        };
        let intrinsic = self.module[id].function().and_then(|header| header.intrinsic);
        Ok((intrinsic.map_or(Callee::Direct(id), |intrinsic| Callee::Intrinsic(intrinsic, id)), None))
    }

    fn arguments(&mut self) -> Parsed<Vec<Param>> {
        self.parser.expect(b'(')?;
        let mut params = Vec::new();
        while self.parser.list_goes_on(params.is_empty(), b')')? {
            // A `musttail` call of a variadic function always passes on the caller's `...`.
            if self.parser.eat_word("...") {
                continue;
            }
            let ty = if self.parser.eat_word("metadata") { Type::METADATA } else { self.parser.sized_type()? };
            params.push(self.parser.param_attributes(ty)?);
            self.operand(ty)?;
        }
        Ok(params)
    }

    fn call_attributes(&mut self) -> Parsed<FunctionFlags> {
        let parser = &mut self.parser;
        let mut flags = FunctionFlags::empty();
        while !parser.token.starts_line {
            match parser.token.kind {
                Kind::Hash if let Ok(number) = parser.token.text.parse() => {
                    let name = parser.advance().text;
                    if let Some(group) = parser.symbols.attribute_groups.get(&number) {
                        flags |= group.flags;
                        parser.note_group(name, &group.list);
                    }
                }
                Kind::Word if parser.word() != "to" && !parser.at_opcode() => {
                    parser.note_setting(SettingKind::Attribute, parser.token.text, parser.token.span);
                    flags |= parser.function_flag()?;
                }
                Kind::String => {
                    let attribute = parser.string_attribute()?;
                    parser.settings.push(attribute);
                }
                _ => break,
            }
        }
        Ok(flags)
    }

    /// Keeps only the tags: no bundle that is compiled has a use for its operands.
    fn operand_bundles(&mut self) -> Parsed<()> {
        self.parser.expect(b'[')?;
        let mut is_first = true;
        while self.parser.list_goes_on(is_first, b']')? {
            let tag = self.parser.expect_kind(Kind::String, "the tag of an operand bundle")?;
            self.parser.note_setting(SettingKind::OperandBundle, tag.text, tag.span);
            self.parser.skip_arguments()?;
            is_first = false;
        }
        Ok(())
    }

    /// Old C code calls functions through other types than their own. Only what matches is taken over.
    fn merge_declaration(&self, call: &mut Call, callee: GlobalId) {
        let GlobalKind::Function(declared) = &self.module[callee].kind else { return };
        call.attributes |= declared.attributes.flags;
        let Signature { result, params, .. } = &mut call.signature;
        let pairs = params.iter_mut().zip(&declared.signature.params).chain([(result, &declared.signature.result)]);
        for (given, declared) in pairs.filter(|(given, declared)| given.ty == declared.ty) {
            given.flags |= declared.flags;
            given.align = given.align.or(declared.align);
            given.pointee = given.pointee.or(declared.pointee);
            given.range = given.range.or(declared.range);
            given.dereferenceable = given.dereferenceable.max(declared.dereferenceable);
        }
    }

    pub fn invoke(&mut self, start: Span) -> Parsed<(Op, Type)> {
        let call = self.call(start)?.ok_or_else(|| Diagnostic::unsupported(start, "`invoke` of a debug intrinsic"))?;
        self.parser.expect_word("to")?;
        let normal = self.target()?;
        self.parser.expect_word("unwind")?;
        let ty = call.signature.result.ty;
        Ok((Op::Invoke(call, [normal, self.target()?]), ty))
    }

    pub fn landing_pad(&mut self) -> Parsed<(Op, Type)> {
        let ty = self.parser.sized_type()?;
        self.parser.eat_word("cleanup");
        while self.parser.eat_word("catch") || self.parser.eat_word("filter") {
            self.parser.typed_constant()?;
        }
        Ok((Op::LandingPad, ty))
    }
}
