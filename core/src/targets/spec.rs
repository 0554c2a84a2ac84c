//! What a subtarget is made from.

use crate::input::Triple;
use crate::ir;

/// The triple, CPU, features and attributes of one function, or of a module as a whole.
pub(crate) struct SubtargetSpec<'a> {
    /// The input's if that is for this target, else the target's own.
    pub triple: &'a Triple,
    /// One of [`Target::cpus`](crate::Target::cpus).
    pub cpu: &'static str,
    /// The CPU of the options or else of the input as a whole. It may be one that only `Backend::knows_cpu` knows.
    pub module_cpu: &'a str,
    /// Whether the options name the CPU. It then wins over the features, which belong to the input's own CPU.
    pub cpu_is_asked: bool,
    /// Whether the input was made for another machine, so that its features mean nothing here.
    pub is_foreign: bool,
    /// Whether the input is MIR, on which only some passes run.
    pub is_mir: bool,
    /// None for MIR that comes without its IR.
    pub module: Option<&'a ir::Module>,
    /// None for what lies outside all functions, and for MIR that comes without its IR.
    pub function: Option<&'a ir::Global>,
}

impl<'a> SubtargetSpec<'a> {
    pub fn attributes(&self) -> Option<&'a ir::FunctionAttributes> {
        Some(&self.function?.function()?.attributes)
    }

    pub fn features(&self) -> Features<'a> {
        match self.attributes() {
            Some(attributes) if !self.is_foreign => Features::of(attributes),
            _ => Features(""),
        }
    }

    pub fn relocation_model(&self) -> ir::RelocationModel {
        self.module.map_or(ir::RelocationModel::Static, ir::Module::relocation_model)
    }
}

/// A list of target features, such as `+neon,-thumb-mode`.
#[derive(Clone, Copy)]
pub(crate) struct Features<'a>(&'a str);

impl<'a> Features<'a> {
    pub fn of(attributes: &'a ir::FunctionAttributes) -> Features<'a> {
        Features(attributes.get("target-features").unwrap_or_default())
    }

    /// Each name, and whether it is switched on.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = (&'a str, bool)> {
        let listed = self.0.split(',').filter(|feature| !feature.is_empty());
        listed.map(|feature| (feature.trim_start_matches(['+', '-']), !feature.starts_with('-')))
    }

    /// Whether the last mention of a feature switches it on or off. None leaves it to the CPU.
    pub fn get(self, name: &str) -> Option<bool> {
        self.iter().rfind(|&(listed, _)| listed == name).map(|(_, is_on)| is_on)
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name) == Some(true)
    }
}
