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

mod codegen;
mod explain;
mod graph;
mod input;
mod ir;
mod lir;
mod mir;
mod opt;
mod options;
mod pipeline;
pub mod report;
mod targets;

pub use explain::explain;
pub use input::decode;
pub use options::{CheckOptions, CompileOptions, Emit, OptLevel, OptionError, Stages, Target};
pub use pipeline::{Compiler, PassInfo, check, compile, mend, passes};
pub use report::Report;
pub use targets::instruction_facts;
