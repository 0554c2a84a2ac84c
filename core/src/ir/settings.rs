//! What an input asks for besides its instructions: attributes, flags, conventions and the like.
//!
//! The reader keeps every one with its place, whether or not it understands it. [`crate::support`] judges them.

use crate::diagnostics::Span;

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub kind: SettingKind,
    pub name: Box<str>,
    /// What follows `=`, or stands in parentheses. Empty if there is nothing.
    pub value: Box<str>,
    pub span: Span,
}

impl Setting {
    pub fn new(kind: SettingKind, name: &str, span: Span) -> Setting {
        Setting { kind, name: name.into(), value: "".into(), span }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SettingKind {
    /// A keyword on a function or a call, such as `nounwind`.
    Attribute,
    /// A string on a function, a call, a parameter or a variable, such as `"frame-pointer"="all"`.
    StringAttribute,
    ParamAttribute,
    /// One entry of `"target-features"`. Its value is `+` or `-`.
    Feature,
    CallingConvention,
    /// A linkage, or another keyword in the definition of a global, such as `dllimport` or `gc`.
    Linkage,
    /// How the linker chooses among the copies of a comdat group.
    Comdat,
    /// The name of an attachment, such as `tbaa`, or of a named node, such as `llvm.ident`.
    Metadata,
    ModuleFlag,
    OperandBundle,
    /// One part of the target triple.
    Triple,
    /// The byte order of the data layout.
    DataLayout,
}

impl SettingKind {
    pub fn noun(self) -> &'static str {
        match self {
            SettingKind::Attribute => "function attribute",
            SettingKind::StringAttribute => "string attribute",
            SettingKind::ParamAttribute => "parameter attribute",
            SettingKind::Feature => "target feature",
            SettingKind::CallingConvention => "calling convention",
            SettingKind::Linkage => "linkage keyword",
            SettingKind::Comdat => "comdat selection kind",
            SettingKind::Metadata => "metadata kind",
            SettingKind::ModuleFlag => "module flag",
            SettingKind::OperandBundle => "operand bundle",
            SettingKind::Triple => "triple part",
            SettingKind::DataLayout => "data layout",
        }
    }
}
