//! What the page and the worker say to each other. The page sends a [`Query`], and gets an [`Answer`] that holds only
//! what it will show, so the size of the input never holds up the page.
//!
//! Each view has a module with its data and the function that makes that from a report. Nothing here compiles.
//!
//! Both travel as bytes in postcard's format, which is quick to copy and takes little code to read. It names no fields,
//! so no type in them may use serde's `flatten` or `skip_serializing_if`.

mod answer;
pub mod bits;
pub mod code;
pub mod compare;
pub mod diff;
pub mod graph;
mod loops;
pub mod messages;
pub mod packets;
pub mod pipeline;
pub mod pressure;
mod query;
pub mod remarks;
pub mod repack;
pub mod run;
mod text;
pub mod timing;
pub mod translation;

use backlit_api::Target;
use backlit_api::report::Report;
use serde::{Deserialize, Serialize};

pub use self::answer::{Answer, CHECKER, Content, FunctionEntry, FunctionInView, MirPasses, Paging, TOOLS, module_for};
pub use self::query::{Focus, IncludeFile, Position, Query, RemarkFocus, RunInputs, Settings, View};
pub use self::text::Text;

/// What some text is written in, as far as colouring cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    /// IR, MIR and the forms between them.
    Llvm,
    Assembly(Target),
    /// C, C++ and OpenCL C.
    C,
}

impl Language {
    fn of_output(report: &Report) -> Language {
        let is_yaml = report.output.starts_with("---");
        if is_yaml { Language::Llvm } else { Language::Assembly(report.target) }
    }
}

/// A line of code, and the line of the input that it came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    pub origin: u32,
}

/// A query or an answer, ready to be sent.
pub fn to_bytes(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("plain data always converts")
}

/// Undoes [`to_bytes`].
pub fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|_| "The page and the compiler do not understand each other.".to_owned())
}

/// An amount with its noun, such as `2 words`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// The entry for a line, counted from 1. Line 0 has none.
fn at_line<T>(entries: &[T], line: u32) -> Option<&T> {
    entries.get((line as usize).checked_sub(1)?)
}

fn origin_of(origins: &[u32], line: u32) -> u32 {
    at_line(origins, line).copied().unwrap_or(0)
}

/// The lines of the output, counted from 1, from the start of a function to the start of the next.
fn output_lines(report: &Report, function: &str) -> std::ops::Range<u32> {
    let starts = || report.functions.iter().filter(|function| function.output_line != 0);
    let Some(start) = starts().find(|found| found.name == function).map(|found| found.output_line) else { return 1..1 };
    start..starts().map(|other| other.output_line).filter(|&line| line > start).min().unwrap_or(u32::MAX)
}
