//! The grammar of attributes and calling conventions.

use std::sync::Arc;

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::ir::{
    CallingConvention, FunctionAttributes, FunctionFlags, Param, ParamFlags, Setting, SettingKind, Type, ValueRange,
};

/// The keywords of parameters that [`Param`] has no field for. The commonest come first.
#[rustfmt::skip]
const OTHER_PARAM_ATTRIBUTES: &[&str] = &[
    "noundef", "captures", "nocapture", "writeonly", "readnone", "immarg", "initializes", "dereferenceable_or_null",
    "dead_on_unwind", "dead_on_return", "writable", "nofree", "nofpclass", "allocalign", "allocptr", "alignstack",
    "noext", "swiftself", "swifterror", "swiftasync", "inalloca", "preallocated",
];

/// Conventions that have no variant of their own. Any word that ends in `cc` is one, too.
#[rustfmt::skip]
const OTHER_CONVENTIONS: &[&str] = &[
    "amdgpu_vs", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs", "amdgpu_hs", "amdgpu_ls", "amdgpu_es", "amdgpu_gfx",
    "amdgpu_cs_chain", "amdgpu_cs_chain_preserve", "amdgpu_gfx_whole_wave", "ptx_kernel", "ptx_device", "spir_kernel",
    "spir_func", "arm_apcscc", "preserve_mostcc", "preserve_allcc", "preserve_nonecc", "swiftcc", "swifttailcc",
    "tailcc", "ghccc", "x86_stdcallcc", "x86_fastcallcc", "x86_thiscallcc", "x86_vectorcallcc", "x86_64_sysvcc",
    "win64cc", "aarch64_vector_pcs", "aarch64_sve_vector_pcs",
];

impl Parser<'_, '_> {
    pub fn calling_convention(&mut self) -> Parsed<CallingConvention> {
        let convention = match self.word() {
            "" | "void" | "i32" | "ptr" | "noundef" => return Ok(CallingConvention::C),
            "cc" => {
                let start = self.advance().span;
                let convention = match self.number::<u32>()? {
                    0 => CallingConvention::C,
                    8 => CallingConvention::Fast,
                    9 => CallingConvention::Cold,
                    67 => CallingConvention::ArmAapcs,
                    68 => CallingConvention::ArmAapcsVfp,
                    91 => CallingConvention::AmdgpuKernel,
                    _ => CallingConvention::Other("cc 1023"),
                };
                let span = self.since(start);
                let name =
                    if CallingConvention::NAMED.contains(&convention) { convention.name() } else { self.text_at(span) };
                self.note_setting(SettingKind::CallingConvention, name, span);
                return Ok(convention);
            }
            word => {
                let known = CallingConvention::NAMED.iter().copied().find(|known| known.name() == word);
                let other = || OTHER_CONVENTIONS.iter().copied().find(|&known| known == word);
                let unlisted = || word.ends_with("cc").then_some("cc 1023");
                let Some(convention) = known.or_else(|| other().or_else(unlisted).map(CallingConvention::Other)) else {
                    return Ok(CallingConvention::C);
                };
                convention
            }
        };
        self.setting(SettingKind::CallingConvention);
        Ok(convention)
    }

    /// The attributes of a parameter or a result of type `ty`.
    pub fn param_attributes(&mut self, ty: Type) -> Parsed<Param> {
        let mut param = Param::new(ty);
        loop {
            if self.token.kind == Kind::String {
                let attribute = self.string_attribute()?;
                self.settings.push(attribute);
                continue;
            }
            let word = self.token;
            if word.kind != Kind::Word || !self.param_attribute(&mut param)? {
                return Ok(param);
            }
            self.note_setting(SettingKind::ParamAttribute, word.text, word.span);
        }
    }

    fn param_attribute(&mut self, param: &mut Param) -> Parsed<bool> {
        if let Some(flag) = self.eat_keyword(ParamFlags::from_word) {
            param.flags |= flag;
            if flag.intersects(ParamFlags::WITH_POINTEE) {
                param.pointee = Some(self.parenthesized(Self::object_type)?);
            }
        } else if self.eat_word("align") {
            param.align = Some(if self.at(b'(') { self.parenthesized(Self::alignment)? } else { self.alignment()? });
        } else if self.eat_word("dereferenceable") {
            param.dereferenceable = self.parenthesized(Self::number::<u64>)?.min(u32::MAX.into()) as u32;
        } else if self.eat_word("elementtype") {
            param.pointee = Some(self.parenthesized(Self::ty)?);
        } else if self.eat_word("range") {
            param.range = Some(self.parenthesized(Self::value_range)?);
        } else if OTHER_PARAM_ATTRIBUTES.contains(&self.token.text) {
            self.advance();
            self.skip_arguments()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn value_range(&mut self) -> Parsed<ValueRange> {
        let ty = self.ty()?;
        let low = self.constant(ty)?;
        self.expect(b',')?;
        Ok(ValueRange { low, high: self.constant(ty)? })
    }

    pub fn string_attribute(&mut self) -> Parsed<Setting> {
        let start = self.token.span;
        let name = self.string()?;
        let value = if self.eat(b'=') { self.string()? } else { "".into() };
        Ok(Setting { kind: SettingKind::StringAttribute, name, value, span: self.since(start) })
    }

    /// Reads one attribute of a function, if the next token can start one. Any word is taken for one.
    pub fn function_attribute(&mut self, attributes: &mut FunctionAttributes) -> Parsed<bool> {
        match self.token.kind {
            Kind::Word => {
                let word = self.token;
                attributes.flags |= self.function_flag()?;
                let span = self.since(word.span);
                let value = self.text_at(span)[word.text.len()..].trim_matches([' ', '=', '(', ')']).into();
                let setting = Setting { value, ..Setting::new(SettingKind::Attribute, word.text, span) };
                if word.text == "denormal_fpenv" {
                    Arc::make_mut(&mut attributes.list).extend(denormal_modes(&setting));
                } else {
                    Arc::make_mut(&mut attributes.list).push(setting);
                }
            }
            Kind::String => Arc::make_mut(&mut attributes.list).push(self.string_attribute()?),
            Kind::Hash => {
                let Some(group) = self.attribute_group() else { return Ok(false) };
                attributes.flags |= group.flags;
                if attributes.list.is_empty() {
                    attributes.list = group.list;
                } else {
                    Arc::make_mut(&mut attributes.list).extend(group.list.iter().cloned());
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `#7`. One that is not defined has no attributes.
    fn attribute_group(&mut self) -> Option<FunctionAttributes> {
        let number = self.token.text.parse().ok()?;
        self.advance();
        Some(self.symbols.attribute_groups.get(&number).cloned().unwrap_or_default())
    }

    pub fn function_flag(&mut self) -> Parsed<FunctionFlags> {
        let word = self.advance().text;
        if word == "memory" {
            return self.parenthesized(Self::memory_effects);
        }
        if self.eat(b'=') {
            self.advance();
        }
        self.skip_arguments()?;
        Ok(match word {
            "readnone" => FunctionFlags::READS_NO_MEMORY | FunctionFlags::WRITES_NO_MEMORY,
            "readonly" => FunctionFlags::WRITES_NO_MEMORY,
            "writeonly" => FunctionFlags::READS_NO_MEMORY,
            "argmemonly" => FunctionFlags::ARGUMENT_MEMORY_ONLY,
            _ => FunctionFlags::from_word(word).unwrap_or_default(),
        })
    }

    fn memory_effects(&mut self) -> Parsed<FunctionFlags> {
        let mut promises =
            FunctionFlags::READS_NO_MEMORY | FunctionFlags::WRITES_NO_MEMORY | FunctionFlags::ARGUMENT_MEMORY_ONLY;
        loop {
            let location = if self.token.kind == Kind::Label { self.advance().text } else { "" };
            let broken = match self.word() {
                "none" => FunctionFlags::empty(),
                "read" => FunctionFlags::READS_NO_MEMORY,
                "write" => FunctionFlags::WRITES_NO_MEMORY,
                "readwrite" => FunctionFlags::READS_NO_MEMORY | FunctionFlags::WRITES_NO_MEMORY,
                _ => return Err(self.expected("`none`, `read`, `write` or `readwrite`")),
            };
            self.advance();
            promises -= broken;
            if location != "argmem" && !broken.is_empty() {
                promises -= FunctionFlags::ARGUMENT_MEMORY_ONLY;
            }
            if !self.eat(b',') {
                return Ok(promises);
            }
        }
    }
}

/// LLVM 23's `denormal_fpenv(ieee, float: preservesign|ieee)`, as the string attributes that said the same before.
fn denormal_modes(attribute: &Setting) -> impl Iterator<Item = Setting> {
    attribute.value.split(',').map(|part| {
        let (name, modes) = match part.trim().strip_prefix("float:") {
            Some(modes) => ("denormal-fp-math-f32", modes),
            None => ("denormal-fp-math", part),
        };
        let value = modes.trim().replace('|', ",").replace("sign", "-sign").replace("zero", "-zero").into();
        Setting { value, ..Setting::new(SettingKind::StringAttribute, name, attribute.span) }
    })
}
