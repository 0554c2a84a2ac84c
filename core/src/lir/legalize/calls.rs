//! Parameters, calls and returns, flattened into the pieces that a calling convention places.

use smallvec::smallvec;

use super::passing::{Convention, PassedForm};
use super::{Legalizer, Lowered, hooks};
use crate::diagnostics::Diagnostic;
use crate::ir::{self, Callee, ConstData, FunctionFlags, Inst, ParamFlags};
use crate::lir::builder::Values;
use crate::lir::{ByValue, Call, Effects, Extension, KnownBits, Op, Part, Signature, Type, Value, VectorPiece};
use crate::mir::{MemAccess, MemFlags};

impl Legalizer<'_> {
    pub fn parameters(&mut self) -> Lowered<()> {
        let source = self.signature;
        let (signature, has_hidden) = self.flatten(source, Some(source.convention))?;
        let types: Vec<Type> = signature.params.iter().map(|part| part.ty).collect();
        let params = self.b.split_parts(&signature.params);
        let (entry, span) = (self.b.block, self.b.span);
        for (part, index) in params.iter().zip(0..) {
            let param = self.b.func.add(Op::Param(index), part.ty, &[], Some(entry), span);
            self.b.func.params.push(param);
        }
        self.b.func.signature = Signature { params, results: self.b.split_parts(&signature.results), ..signature };
        let values =
            self.b.func.params.first().copied().map_or(Values::new(), |first| self.b.join_values(&types, first));
        if has_hidden {
            self.result_address = Some(values[0]);
        }
        let mut rest = &values[usize::from(has_hidden)..];
        for param in &source.params {
            let parts = self.received(param, Some(source.convention), &mut rest)?;
            self.of_param.push(parts);
        }
        Ok(())
    }

    /// The signature before any `i64` is split, and whether it starts with a hidden `sret` parameter.
    fn flatten(&self, source: &ir::Signature, convention: Convention) -> Lowered<(Signature, bool)> {
        let mut signature = Signature {
            variadic: source.variadic_from.is_some(),
            convention: source.convention,
            ..Signature::default()
        };
        self.describe(&source.result, convention, 0, &mut signature.results)?;
        self.b.soften(&mut signature);
        let has_hidden = !self.b.subtarget.can_lower_return(&self.b.split_parts(&signature.results));
        if has_hidden {
            signature.results.clear();
            signature
                .params
                .push(Part { sret: true, ..Part::plain(self.b.pointer_type(self.b.subtarget.stack_space()), 0) });
        }
        for (param, index) in source.params.iter().zip(0..) {
            let first = signature.params.len();
            self.describe(param, convention, index + u32::from(has_hidden), &mut signature.params)?;
            let variadic = source.variadic_from.is_some_and(|fixed| index >= fixed);
            for part in &mut signature.params[first..] {
                part.variadic = variadic;
            }
        }
        self.b.soften(&mut signature);
        Ok((signature, has_hidden))
    }

    fn describe(&self, param: &ir::Param, convention: Convention, source: u32, parts: &mut Vec<Part>) -> Lowered<()> {
        self.check_type(param.ty)?;
        let mut by_value = None;
        if let Some(pointee) = param.pointee
            && param.flags.intersects(ParamFlags::BYVAL | ParamFlags::BYREF)
        {
            let Ok(size @ ..0x4000_0000) = u32::try_from(self.pool.size_of(pointee)) else {
                return self.unsupported("an argument of more than 1 GiB");
            };
            by_value = Some(ByValue { size, align: param.align.unwrap_or(self.pool.align_of(pointee)) });
        }
        for (field, start) in self.fields(param.ty) {
            let PassedForm { scalar, count, is_packed, .. } = self.passed_form(field, convention)?;
            let vector_align = self.pool.lanes(field).map(|_| self.pool.align_of(field).min(1 << 15) as u16);
            let ty = self.passed_type(field, scalar);
            let size = scalar.bits.div_ceil(8).next_power_of_two().min(ty.bytes());
            parts.extend((0..count * scalar.count).map(|index| Part {
                offset: start as u32 + index as u32 * size,
                size: size as u16,
                align: if index % scalar.count == 0 { size.min(128) as u8 } else { 1 },
                in_aggregate: field != param.ty,
                extension: self.extension(param),
                by_value,
                sret: param.flags.contains(ParamFlags::SRET),
                in_register: param.flags.contains(ParamFlags::INREG),
                address_space: self.pool.address_space(field).and_then(|space| space.try_into().ok()),
                vector: vector_align.map(|align| VectorPiece {
                    index: index as u16,
                    count: (count * scalar.count) as u16,
                    align,
                    is_packed,
                }),
                ..Part::plain(ty, source)
            }));
        }
        Ok(())
    }

    fn extension(&self, param: &ir::Param) -> Option<Extension> {
        self.pool.int_bits(param.ty).filter(|&bits| bits < 32)?;
        if param.flags.contains(ParamFlags::SIGNEXT) {
            return Some(Extension::Sign);
        }
        param.flags.contains(ParamFlags::ZEROEXT).then_some(Extension::Zero)
    }

    /// Appends the pieces in which a value is passed.
    fn pass(
        &mut self,
        param: &ir::Param,
        convention: Convention,
        value: ir::Value,
        pieces: &mut Values,
    ) -> Lowered<()> {
        let parts = self.value(value)?;
        let (mut rest, extension) = (&parts[..], self.extension(param));
        for (field, _) in self.fields(param.ty) {
            let form @ PassedForm { scalar, .. } = self.passed_form(field, convention)?;
            let own;
            (own, rest) = rest.split_at(self.part_count(field));
            for part in self.pack_passed(own.into(), field, form) {
                pieces.push(match extension {
                    _ if scalar.part == Type::I1 => {
                        self.b.resize(part, Type::I32, extension.unwrap_or(Extension::Zero))
                    }
                    Some(extension) => self.b.extend_low(part, scalar.bits, extension),
                    None => self.b.bitcast(part, self.passed_type(field, scalar)),
                });
            }
        }
        Ok(())
    }

    /// Takes the pieces of one value from the front of `pieces`, and gives its parts.
    fn received(&mut self, param: &ir::Param, convention: Convention, pieces: &mut &[Value]) -> Lowered {
        let mut parts = Values::new();
        for (field, _) in self.fields(param.ty) {
            let form @ PassedForm { scalar, count, .. } = self.passed_form(field, convention)?;
            let own;
            (own, *pieces) = pieces.split_at(count * scalar.count);
            if let Some(extension) = self.extension(param) {
                self.b.func.set_bits(own[0], KnownBits::extended(Type::I32, scalar.bits, extension));
            }
            let convert = |&piece: &Value| match scalar.part {
                Type::I1 => self.b.zext(piece, Type::I1),
                part => self.b.bitcast(piece, part),
            };
            let own = own.iter().map(convert).collect();
            parts.extend(self.unpack_passed(own, field, form));
        }
        Ok(self.gathered(parts, param.ty))
    }

    pub fn ret(&mut self, value: Option<ir::Value>) -> Lowered<()> {
        if !std::mem::take(&mut self.has_left) {
            self.call_hooks(hooks::ON_EXIT)?;
        }
        let (result, mut pieces) = (&self.signature.result, Values::new());
        match (value, self.result_address) {
            (Some(value), Some(address)) => {
                let mem_access = MemAccess::new(MemFlags::STORE, 0, self.pool.align_of(result.ty).min(8));
                let parts = self.value(value)?;
                self.store(
                    result.ty,
                    &parts,
                    address,
                    MemAccess { address_space: self.b.subtarget.stack_space(), ..mem_access },
                );
            }
            (Some(value), None) => self.pass(result, Some(self.signature.convention), value, &mut pieces)?,
            (None, _) => {}
        }
        self.b.ret(&pieces);
        Ok(())
    }

    pub fn call(&mut self, inst: Inst, call: &ir::Call) -> Lowered {
        let data = &self.source[inst];
        let mut made = Call { must_be_tail: data.flags.contains(ir::Flags::MUSTTAIL), ..Call::default() };
        if made.must_be_tail {
            self.call_hooks(hooks::ON_EXIT)?;
            self.has_left = true;
        }
        let mut operands: Values = match &call.callee {
            Callee::Asm(asm) => return self.inline_asm(data, asm, &call.signature.params),
            &Callee::Intrinsic(intrinsic, id) => {
                if let Some(parts) = self.intrinsic(intrinsic, inst, call)? {
                    return Ok(parts);
                }
                (made.intrinsic, made.effects) = (self.module[id].name.clone(), self.target_intrinsic(id)?);
                if self.b.subtarget.intrinsics_take_whole_vectors() && self.has_whole_vectors(&call.signature) {
                    return self.vector_intrinsic(made, inst, &call.signature);
                }
                let element = call.signature.params.iter().find_map(|param| param.pointee);
                made.element_bytes = element.and_then(|ty| self.pool.size_of(ty).try_into().ok()).unwrap_or(0);
                if let Some(&ir::Value::Const(first)) = data.args.first()
                    && let ConstData::Bytes(text) = &self.pool[first]
                {
                    made.metadata = String::from_utf8_lossy(text).into();
                }
                Values::new()
            }
            &Callee::Direct(id) => {
                self.check_callee(id)?;
                smallvec![self.global_address(id, 0, self.b.pointer_type(0))]
            }
            Callee::Indirect => smallvec![self.single(data.args[data.args.len() - 1])?],
        };
        let has_hidden;
        let convention = made.intrinsic.is_empty().then_some(call.signature.convention);
        (made.signature, has_hidden) = self.flatten(&call.signature, convention)?;
        let mut room = None;
        if has_hidden && made.must_be_tail {
            // The callee stores the result where the function's own caller expects it.
            operands.extend(self.result_address);
        } else if has_hidden {
            let (address, mem_access) = self.temporary(self.pool.size_of(data.ty), self.pool.align_of(data.ty).min(8));
            operands.push(address);
            room = Some((address, mem_access));
        }
        for (param, &arg) in call.signature.params.iter().zip(&data.args) {
            self.pass(param, convention, arg, &mut operands)?;
        }
        if made.intrinsic.is_empty() {
            made.effects = effects_of(call.attributes);
            let is_allowed =
                data.flags.contains(ir::Flags::TAIL) && self.attributes.get("disable-tail-calls") != Some("true");
            made.may_be_tail = (is_allowed || made.must_be_tail)
                && !call.attributes.contains(FunctionFlags::RETURNS_TWICE)
                && made.signature.params.iter().all(|part| part.by_value.is_none());
            self.b.func.attributes.exposes_returns_twice |= call.attributes.contains(FunctionFlags::RETURNS_TWICE);
        }
        if has_hidden {
            (made.effects, made.may_be_tail) = (Effects::Any, false);
        }
        let pieces = self.b.call(made, &operands);
        Ok(match room {
            Some((address, mem_access)) => self.load(data.ty, address, mem_access, Extension::Zero),
            None if has_hidden => self.undefined(data.ty),
            None => self.received(&call.signature.result, convention, &mut &pieces[..])?,
        })
    }

    /// The effects of an intrinsic that the target selects itself.
    fn target_intrinsic(&mut self, id: ir::GlobalId) -> Lowered<Effects> {
        if let Some(&effects) = self.intrinsics.get(&id) {
            return Ok(effects);
        }
        let name = &self.module[id].name;
        let Some(effects) = self.b.subtarget.intrinsic(name) else {
            return self.unsupported(format_args!("the intrinsic `{name}`"));
        };
        if let Err(why) = self.b.subtarget.check_intrinsic(name) {
            return self.unsupported(format_args!("`{name}`: {why}"));
        }
        self.intrinsics.insert(id, effects);
        Ok(effects)
    }

    fn has_whole_vectors(&self, signature: &ir::Signature) -> bool {
        let types = signature.params.iter().chain([&signature.result]).map(|param| param.ty);
        let mut fields = types.filter(|&ty| self.check_type(ty).is_ok()).flat_map(|ty| self.fields(ty));
        fields.any(|(field, _)| self.whole_type(field).is_some())
    }

    /// An intrinsic of a vector unit is an instruction. It takes and gives its vectors as they are, whatever the
    /// calling convention would do with them.
    fn vector_intrinsic(&mut self, mut made: Call, inst: Inst, source: &ir::Signature) -> Lowered {
        let mut operands = Values::new();
        for (param, &arg) in source.params.iter().zip(&self.source[inst].args) {
            self.check_type(param.ty)?;
            for (part, ty) in self.value(arg)?.into_iter().zip(self.part_types(param.ty)) {
                operands.push(if ty == Type::I1 { self.b.zext(part, Type::I32) } else { self.fitted(part, ty) });
            }
        }
        self.check_type(source.result.ty)?;
        made.signature.params = operands.iter().zip(0..).map(|(&arg, nth)| Part::plain(self.b.ty(arg), nth)).collect();
        if let (Some(part), Some(param)) = (made.signature.params.first_mut(), source.params.first()) {
            part.address_space = self.pool.address_space(param.ty).and_then(|space| space.try_into().ok());
        }
        made.signature.results = self.part_types(source.result.ty).into_iter().map(|ty| Part::plain(ty, 0)).collect();
        let mut types = made.signature.params.iter().chain(&made.signature.results).map(|part| part.ty);
        if let Some(ty) = types.find(|&ty| ty.is_vector() && self.b.subtarget.vector_register_type(ty) != Some(ty)) {
            return self.unsupported(format_args!("`{}`: no register holds a `{ty}`", made.intrinsic));
        }
        Ok(self.b.call(made, &operands))
    }

    /// `__attribute__((error))` and `((warning))` speak of the calls that optimization has left.
    fn check_callee(&mut self, id: ir::GlobalId) -> Lowered<()> {
        let Some(attributes) = self.module[id].attributes() else { return Ok(()) };
        let message =
            |text| format!("this calls `{}`, which is declared not to be called: {text}", self.module[id].name);
        if let Some(text) = attributes.get("dontcall-error") {
            return Err(Diagnostic::error("forbidden-call", self.b.span, message(text)));
        }
        if let Some(text) = attributes.get("dontcall-warn") {
            self.warnings.push(Diagnostic::warning("forbidden-call", self.b.span, message(text)));
        }
        Ok(())
    }
}

/// A function of the module is never moved, since it may be undefined for arguments that a test keeps from it.
fn effects_of(attributes: FunctionFlags) -> Effects {
    let harmless = FunctionFlags::WRITES_NO_MEMORY | FunctionFlags::WILLRETURN | FunctionFlags::NOUNWIND;
    if attributes.contains(harmless) { Effects::Reads } else { Effects::Any }
}
