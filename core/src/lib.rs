//! A compiler back end that explains itself. It does no I/O and reads no clock.

mod codegen;
mod graph;
mod input;
mod ir;
mod lir;
mod mir;
mod opt;
mod options;
mod pipeline;
pub mod report;
mod target;

pub use input::decode;
pub use options::{CheckOptions, CompileOptions, Emit, OptLevel, OptionError, Stages, Target};
pub use pipeline::{PassInfo, check, compile, passes};
pub use report::Report;
pub use target::instruction_facts;
