//! What a caller can ask for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{PreprocessorOptions, Target};

/// How hard to optimize.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only the passes that the code needs in order to run.
    O0,
    /// Every pass.
    #[default]
    O2,
}

/// The language of [`Report::output`](crate::Report::output).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Emit {
    /// Assembly that llvm-mc reads.
    Asm,
    /// LLVM's machine IR.
    Mir,
}

/// The functions whose code is recorded after each pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stages {
    /// No function.
    #[default]
    None,
    /// The function of this name, or the first one if there is no such function.
    Function(String),
    /// Every function.
    All,
}

/// The options of `compile`. Start from `CompileOptions::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CompileOptions {
    /// Without one, the input's target is used, or else Hexagon.
    pub target: Option<Target>,
    /// Without one, the input's CPU is used, or else the target's default.
    pub cpu: Option<String>,
    /// How hard to optimize.
    pub opt_level: OptLevel,
    /// Runs just these passes on MIR. An empty list only reads and prints.
    pub run_pass: Option<Vec<String>>,
    /// Optional passes to leave out.
    pub disable_pass: Vec<String>,
    /// Stops after this pass, and gives the code as it is there.
    pub stop_after: Option<String>,
    /// Without one, IR gives assembly and MIR gives MIR.
    pub emit: Option<Emit>,
    /// Puts each function in a section of its own, as `-ffunction-sections` does. IR does not record that flag.
    pub function_sections: bool,
    /// Puts each variable in a section of its own, as `-fdata-sections` does.
    pub data_sections: bool,
    /// Leaves `.file` and `.loc` out of the assembly of IR with debug locations. The report still has its source lines.
    pub omit_line_directives: bool,
    /// Fills [`Report::remarks`](crate::Report::remarks).
    pub remarks: bool,
    /// Fills [`Report::packets`](crate::Report::packets) and [`Report::loops`](crate::Report::loops).
    pub packets: bool,
    /// Fills [`Report::stages`](crate::Report::stages) and [`Report::pressure`](crate::Report::pressure).
    pub stages: Stages,
    /// Checks the code after every pass. Slow; a failure is an `internal` error.
    pub verify: bool,
    /// How many functions to compile at once. 0 and 1 start no threads. The result does not depend on it.
    pub threads: usize,
    /// For the playground, which shows one function at a time. Of IR, only the function of this name has its packets
    /// and routine remarks in the report, or else the first that compiles.
    #[doc(hidden)]
    #[serde(skip)]
    pub details_of: Option<String>,
    /// The macros and further files for an input that is assembly.
    pub preprocessor: PreprocessorOptions,
}

/// The options of `check`. Start from `CheckOptions::default()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CheckOptions {
    /// A Hexagon core. The default is `hexagonv68`.
    pub cpu: Option<String>,
    /// Whether the core has HVX, with 128-byte vectors. On by default.
    pub hvx: bool,
    /// Fills [`Report::packets`](crate::Report::packets) and [`Report::loops`](crate::Report::loops). On by default.
    pub packets: bool,
    /// The macros and further files that the input can use.
    pub preprocessor: PreprocessorOptions,
}

impl Default for CheckOptions {
    fn default() -> Self {
        CheckOptions { cpu: None, hvx: true, packets: true, preprocessor: PreprocessorOptions::default() }
    }
}

/// One row of a target's pipeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name, which is LLVM's where LLVM has the same pass.
    pub name: String,
    /// What it does, in one line.
    pub description: String,
    /// Whether it can be switched off.
    pub optional: bool,
    /// The form of code that it takes.
    pub needs: String,
    /// Whether it can run on MIR that is given as input.
    #[serde(default, rename = "takesPastedMir")]
    pub takes_pasted_mir: bool,
    /// Its other names: LLVM's spelling, and the one that it had in an earlier release.
    #[serde(default)]
    pub aliases: Vec<String>,
}

/// The options ask for something that does not exist, such as an unknown CPU or pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError(String);

impl OptionError {
    #[doc(hidden)]
    pub fn new(message: String) -> Self {
        OptionError(message)
    }

    #[doc(hidden)]
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        OptionError(format!("unknown {what} `{name}`; choose one of {}", known.join(", ")))
    }
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OptionError {}
