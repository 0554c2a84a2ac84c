//! A compiler back end that explains itself. It does no I/O and reads no clock.
//!
//! [`compile`] takes LLVM IR or MIR, and [`check`] takes Hexagon assembly. Both give a [`Report`]. Faults of the input
//! are diagnostics in it; only options that make no sense are an `Err`.
//!
//! ```
//! use backlit_core::{CheckOptions, CompileOptions, Target, check, compile};
//!
//! let mut options = CompileOptions::default();
//! options.target = Some(Target::Hexagon);
//! let report = compile("define i32 @square(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}", &options)?;
//! assert!(report.output.contains("r0 = mpyi(r0,r0)"));
//!
//! let report = check("{ r0 = #1; r0 = #2 }", &CheckOptions::default())?;
//! assert_eq!(report.diagnostics[0].code, "double-write");
//! # Ok::<(), backlit_core::OptionError>(())
//! ```

#![warn(missing_docs)]
// Some shared code serves only one or two of the targets.
#![cfg_attr(not(all(feature = "hexagon", feature = "arm", feature = "amdgpu")), allow(dead_code, unused_imports))]

mod codegen;
mod diagnostics;
mod driver;
mod explain;
mod graph;
mod input;
mod ir;
mod lir;
mod listing;
mod mc;
mod mir;
mod opt;
mod pass;
mod pipeline;
#[cfg(feature = "sim")]
mod sim;
mod support;
mod targets;
mod timing;

#[doc(hidden)]
pub use backlit_api::front_end;
pub use backlit_api::{
    CheckOptions, CompileOptions, Emit, FileLoader, OptLevel, OptionError, PassInfo, PreprocessorOptions, Report,
    RunOptions, Stages, Target, report,
};
pub use driver::{Compiler, apply_fixes, check, compile, input_kind, instruction_facts, passes, target_for};
#[cfg(feature = "encoding")]
pub use driver::{Object, assemble, disassemble, pack};
#[cfg(feature = "sim")]
pub use driver::{Simulation, run};
pub use explain::explain;
pub use input::is_machine_code;
pub use input::{MAX_INPUT_BYTES, decode};

/// The former name of [`apply_fixes`].
#[deprecated = "use `apply_fixes`"]
pub fn mend(source: &str, options: &CheckOptions) -> Result<(String, usize), OptionError> {
    apply_fixes(source, options)
}
