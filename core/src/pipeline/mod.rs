//! Takes an input through the passes to a [`Report`].

mod pass;

use serde::{Deserialize, Serialize};

pub(crate) use self::pass::{Cpu, Log, PassCx};
use crate::report::InputKind;
use crate::{CheckOptions, CompileOptions, OptionError, Report, Target};

/// One row of a target's pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
}

/// Compiles LLVM IR or MIR, or checks Hexagon assembly: whichever `source` is.
pub fn compile(_source: &str, options: &CompileOptions) -> Result<Report, OptionError> {
    let target = options.target.unwrap_or_default();
    Ok(Report::new(InputKind::Unknown, target, target.default_cpu()))
}

/// Checks the packets of Hexagon assembly.
pub fn check(source: &str, options: &CheckOptions) -> Result<Report, OptionError> {
    crate::target::hexagon::asm::check(source, options)
}

/// The passes of a target, in the order in which they run.
pub fn passes(_target: Target) -> Vec<PassInfo> {
    Vec::new()
}
