//! What the functions of one input share.

use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Const, FunctionAttributes, Intrinsic, Metadata, Pool, Setting, SettingKind, Signature, Type, keywords};
use crate::diagnostics::Span;

#[derive(Debug)]
pub(crate) struct Module {
    /// The types and constants of globals, and the data layout.
    pub pool: Arc<Pool>,
    /// Variables, functions and aliases, in the order of the input.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// Every `blockaddress` of the input.
    pub block_addresses: PrimaryMap<BlockAddress, AddressedBlock>,
    pub metadata: Metadata,
    pub source_filename: Option<Box<str>>,
    /// The lines of `module asm`.
    pub asm: Vec<(Box<str>, Span)>,
    /// Its flags, named metadata, comdats and byte order.
    pub settings: Vec<Setting>,
    pub(super) symbols: super::read::Symbols,
}

impl Module {
    /// The functions that have a body, in order.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> {
        let has_body = |global: &Global| global.function().is_some_and(|function| function.body.is_some());
        self.globals.iter().filter(move |(_, global)| has_body(global)).map(|(id, _)| id)
    }

    /// An entry of `!llvm.module.flags`. Its value is a number in decimal or a string, and else empty.
    pub fn flag(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.kind == SettingKind::ModuleFlag && *setting.name == *name)
    }

    /// Whether a flag is there and is not 0.
    pub fn has_flag(&self, name: &str) -> bool {
        self.flag(name).is_some_and(|flag| &*flag.value != "0")
    }

    pub fn relocation_model(&self) -> RelocationModel {
        if self.has_flag("PIE Level") {
            RelocationModel::Pie
        } else if self.has_flag("PIC Level") {
            RelocationModel::Pic
        } else {
            RelocationModel::Static
        }
    }
}

/// Where the code may be loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum RelocationModel {
    /// In an executable, at an address that the linker knows.
    #[default]
    Static,
    /// In an executable, at any address.
    Pie,
    /// In a shared library, at any address.
    Pic,
}

impl RelocationModel {
    pub fn is_position_independent(self) -> bool {
        self != RelocationModel::Static
    }
}

/// A function definition, with all that is needed to read it and its neighbours.
#[derive(Clone, Copy)]
pub(crate) struct FunctionRef<'a> {
    pub module: &'a Module,
    /// What the module was read from. A pass that reads another function from it sets `Log::read_other_bodies`.
    pub text: &'a str,
    pub id: GlobalId,
}

impl Index<GlobalId> for Module {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// A block whose address is taken. The id is unique in the module, so a label can be made from it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BlockAddress(u32);
entity_impl!(BlockAddress, "address");

#[derive(Clone, Debug)]
pub(crate) struct AddressedBlock {
    pub function: GlobalId,
    pub label: Box<str>,
}

#[derive(Clone, Debug)]
pub(crate) struct Global {
    /// Without `@`, quotes and escapes. That of an unnamed global is its number.
    pub name: Box<str>,
    /// Its name where it is defined.
    pub span: Span,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    /// Its address has no meaning, so equal constants may be merged.
    pub unnamed_addr: bool,
    pub thread_local: Option<TlsModel>,
    pub address_space: u32,
    /// In bytes, if the input gives it.
    pub align: Option<u32>,
    pub section: Option<Box<str>>,
    /// The name of its comdat group.
    pub comdat: Option<Box<str>>,
    /// All that its definition says, but for the attributes of the function or the variable itself.
    pub settings: Vec<Setting>,
}

impl Global {
    pub fn function(&self) -> Option<&FunctionHeader> {
        if let GlobalKind::Function(header) = &self.kind { Some(header) } else { None }
    }

    pub fn attributes(&self) -> Option<&FunctionAttributes> {
        match &self.kind {
            GlobalKind::Function(header) => Some(&header.attributes),
            GlobalKind::Variable(variable) => Some(&variable.attributes),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => None,
        }
    }

    /// Whether it is sure to lie in the executable or shared library that this code is linked into.
    pub fn is_dso_local(&self, model: RelocationModel) -> bool {
        match model {
            _ if self.linkage == Linkage::ExternWeak || matches!(self.kind, GlobalKind::IFunc(_)) => false,
            // The linker lets a shared library refer to an exported symbol only through the GOT.
            RelocationModel::Pic => self.linkage.is_local() || self.visibility != Visibility::Default,
            RelocationModel::Static | RelocationModel::Pie => self.dso_local || !self.is_external(),
        }
    }

    /// For a thread-local variable, the quickest model that is right or that the input allows.
    pub fn tls_model(&self, model: RelocationModel) -> Option<TlsModel> {
        let asked = self.thread_local?;
        let right = match (model == RelocationModel::Pic, self.is_dso_local(model)) {
            (true, false) => TlsModel::GeneralDynamic,
            (true, true) => TlsModel::LocalDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        Some(asked.max(right))
    }

    /// Whether it is defined in another module.
    pub fn is_external(&self) -> bool {
        self.linkage == Linkage::AvailableExternally
            || match &self.kind {
                GlobalKind::Variable(variable) => variable.initializer.is_none(),
                GlobalKind::Function(header) => header.body.is_none(),
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
            }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum GlobalKind {
    Variable(Variable),
    Function(FunctionHeader),
    /// Another name for this address.
    Alias(Const),
    /// A function that this resolver chooses when the program is loaded.
    IFunc(Const),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub ty: Type,
    pub initializer: Option<Const>,
    pub constant: bool,
    pub externally_initialized: bool,
    pub attributes: FunctionAttributes,
}

#[derive(Clone, Debug)]
pub(crate) struct FunctionHeader {
    pub signature: Signature,
    pub attributes: FunctionAttributes,
    pub intrinsic: Option<Intrinsic>,
    /// The text between the braces of a definition.
    pub body: Option<Span>,
    /// Where the parameters of a definition are named; empty for one without a name.
    pub param_names: Vec<Span>,
    /// A kernel's `!reqd_work_group_size`.
    pub work_group_size: Option<[u32; 3]>,
}

keywords! {
    Linkage {
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether the linker may put a definition that behaves differently in its place.
    pub fn is_replaceable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }

    /// Whether other modules cannot see it.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Visibility {
    Default,
    Hidden,
    Protected,
}

impl Visibility {
    pub(super) fn from_name(word: &str) -> Option<Visibility> {
        match word {
            "default" => Some(Visibility::Default),
            "hidden" => Some(Visibility::Hidden),
            "protected" => Some(Visibility::Protected),
            _ => None,
        }
    }
}

/// From the most general to the quickest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

impl TlsModel {
    /// The default, `GeneralDynamic`, has no name.
    pub(super) fn from_name(word: &str) -> Option<TlsModel> {
        match word {
            "localdynamic" => Some(TlsModel::LocalDynamic),
            "initialexec" => Some(TlsModel::InitialExec),
            "localexec" => Some(TlsModel::LocalExec),
            _ => None,
        }
    }
}
