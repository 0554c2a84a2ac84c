//! Signatures and attributes.

use std::sync::Arc;

use bitflags::bitflags;

use super::{Const, Setting, SettingKind, Type, flag_words};

/// How a function is called: as it is declared, or as one call sees it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signature {
    pub convention: CallingConvention,
    pub result: Param,
    /// In a call there is one for every argument, variadic ones too.
    pub params: Vec<Param>,
    /// For a variadic function, the number of parameters before the `...`.
    pub variadic_from: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CallingConvention {
    #[default]
    C,
    Fast,
    Cold,
    ArmAapcs,
    ArmAapcsVfp,
    AmdgpuKernel,
    /// Any other, such as `amdgpu_ps` or `preserve_mostcc`.
    Other(&'static str),
}

impl CallingConvention {
    pub(super) const NAMED: [CallingConvention; 6] =
        [Self::C, Self::Fast, Self::Cold, Self::ArmAapcs, Self::ArmAapcsVfp, Self::AmdgpuKernel];

    pub fn name(self) -> &'static str {
        match self {
            Self::C => "ccc",
            Self::Fast => "fastcc",
            Self::Cold => "coldcc",
            Self::ArmAapcs => "arm_aapcscc",
            Self::ArmAapcsVfp => "arm_aapcs_vfpcc",
            Self::AmdgpuKernel => "amdgpu_kernel",
            Self::Other(name) => name,
        }
    }
}

/// A parameter, an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Param {
    pub ty: Type,
    pub flags: ParamFlags,
    /// The alignment of what a pointer points to, in bytes.
    pub align: Option<u32>,
    /// The type given with `byval`, `byref`, `sret` or `elementtype`.
    pub pointee: Option<Type>,
    /// How many bytes can be read through a pointer.
    pub dereferenceable: u32,
    pub range: Option<ValueRange>,
}

impl Param {
    pub fn new(ty: Type) -> Param {
        Param { ty, flags: ParamFlags::empty(), align: None, pointee: None, dereferenceable: 0, range: None }
    }
}

/// The integers from `low` up to but without `high`. It may wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueRange {
    pub low: Const,
    pub high: Const,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct ParamFlags: u16 {
        const SIGNEXT = 1;
        const ZEROEXT = 1 << 1;
        const INREG = 1 << 2;
        const BYVAL = 1 << 3;
        const BYREF = 1 << 4;
        const SRET = 1 << 5;
        const NOALIAS = 1 << 6;
        const NONNULL = 1 << 7;
        const READONLY = 1 << 8;
        const RETURNED = 1 << 9;
        const NEST = 1 << 10;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct FunctionFlags: u32 {
        const MINSIZE = 1;
        const OPTSIZE = 1 << 1;
        const OPTNONE = 1 << 2;
        const SSP = 1 << 3;
        const SSPSTRONG = 1 << 4;
        const SSPREQ = 1 << 5;
        const NORETURN = 1 << 6;
        const RETURNS_TWICE = 1 << 7;
        const NOUNWIND = 1 << 8;
        const WILLRETURN = 1 << 9;
        const NOINLINE = 1 << 10;
        const ALWAYSINLINE = 1 << 11;
        const COLD = 1 << 12;
        const CONVERGENT = 1 << 13;
        const NAKED = 1 << 14;
        const NOBUILTIN = 1 << 15;
        const STRICTFP = 1 << 16;
        /// From `memory(...)`, or the older `readnone` and `writeonly`.
        const READS_NO_MEMORY = 1 << 17;
        /// From `memory(...)`, or the older `readnone` and `readonly`.
        const WRITES_NO_MEMORY = 1 << 18;
        /// It touches memory only through its pointer arguments.
        const ARGUMENT_MEMORY_ONLY = 1 << 19;
        const UWTABLE = 1 << 20;
    }
}

/// The attributes of a function, a variable or an `attributes #N` group.
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionAttributes {
    /// The keywords that passes often ask about.
    pub flags: FunctionFlags,
    /// Every keyword and string, as it was written.
    pub list: Arc<Vec<Setting>>,
}

impl FunctionAttributes {
    /// A string attribute such as `target-cpu`. One without a value gives `""`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.string(key).map(|attribute| &*attribute.value)
    }

    /// The same with its place, for a diagnostic.
    pub fn string(&self, key: &str) -> Option<&Setting> {
        self.find(SettingKind::StringAttribute, key)
    }

    /// A keyword attribute such as `uwtable` or `alignstack`.
    pub fn keyword(&self, name: &str) -> Option<&Setting> {
        self.find(SettingKind::Attribute, name)
    }

    fn find(&self, kind: SettingKind, name: &str) -> Option<&Setting> {
        self.list.iter().rfind(|attribute| attribute.kind == kind && *attribute.name == *name)
    }
}

impl ParamFlags {
    /// Those that come with a type.
    pub(super) const WITH_POINTEE: ParamFlags = Self::BYVAL.union(Self::BYREF).union(Self::SRET);
}

flag_words! {
    ParamFlags {
        SIGNEXT = "signext",
        ZEROEXT = "zeroext",
        INREG = "inreg",
        BYVAL = "byval",
        BYREF = "byref",
        SRET = "sret",
        NOALIAS = "noalias",
        NONNULL = "nonnull",
        READONLY = "readonly",
        RETURNED = "returned",
        NEST = "nest",
    }
}

flag_words! {
    FunctionFlags {
        MINSIZE = "minsize",
        OPTSIZE = "optsize",
        OPTNONE = "optnone",
        SSP = "ssp",
        SSPSTRONG = "sspstrong",
        SSPREQ = "sspreq",
        NORETURN = "noreturn",
        RETURNS_TWICE = "returns_twice",
        NOUNWIND = "nounwind",
        WILLRETURN = "willreturn",
        NOINLINE = "noinline",
        ALWAYSINLINE = "alwaysinline",
        COLD = "cold",
        CONVERGENT = "convergent",
        NAKED = "naked",
        NOBUILTIN = "nobuiltin",
        STRICTFP = "strictfp",
        UWTABLE = "uwtable",
    }
}
