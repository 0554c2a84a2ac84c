//! The one result of every run. Its JSON form has the same fields, in camel case.
//!
//! Lines and columns count from 1, in the text as it was given. Columns count characters. Line 0 means "nowhere".
//! A line ends in LF, in CRLF or in a lone CR.

mod diagnostic;
mod edit;
mod filter;
mod packet;
mod pressure;
mod remark;
mod repacking;
mod run;
mod source;
mod stage;
mod timing;
mod word;

use serde::{Deserialize, Serialize};

pub use self::diagnostic::{Diagnostic, Edit, Fix, IncludedLabel, Label, Range, Severity};
#[doc(hidden)]
pub use self::edit::apply_fixes;
pub use self::filter::RemarkFilter;
pub use self::packet::*;
pub use self::pressure::{LiveValue, OccupancyStep, RegisterPressure};
pub use self::remark::{Remark, RemarkKind};
pub use self::repacking::{Cost, RepackedBlock, Repacking};
pub use self::run::{Buffer, Count, Location, MachineState, Outcome, Region, Register, RegisterKind, Run};
pub use self::source::{SourceFile, SourceLine, SourceLocation};
pub use self::stage::{Stage, StageBlock, TrackedBits};
pub use self::timing::{ChainLink, Loop, Overlap, RecurrenceBound, ResourceBound, StagedInstruction, Stall};
pub use self::word::{Field, FieldKind, Word};
use crate::Target;

/// Everything that a run found out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The version of this format. Fields may be added without changing it.
    pub version: u32,
    /// What the input was taken for.
    pub input: InputKind,
    /// The target that was used.
    pub target: Target,
    /// The CPU that was used.
    pub cpu: String,
    /// The assembly or MIR of every function that compiled.
    pub output: String,
    /// For each line of `output`, the line of the input that it came from, or 0.
    pub origins: Vec<u32>,
    /// For each line of `output`, the bytes that its instruction takes, or 0 if it has none. It is empty unless the
    /// output is ARM assembly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<u8>,
    /// For each line of `output`, a bit for every slot that it takes in a packet that the option `details_of` left out.
    /// It ends with the last such line.
    #[doc(hidden)]
    #[serde(skip)]
    pub other_slots: Vec<u8>,
    /// The files that `source_lines` refer to. That of the compile unit comes first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source_files: Vec<SourceFile>,
    /// The lines of the input that have a debug location, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source_lines: Vec<SourceLine>,
    /// The functions of the input, in order.
    pub functions: Vec<FunctionSummary>,
    /// Errors, warnings and notes about the input.
    pub diagnostics: Vec<Diagnostic>,
    /// What the passes did, and what they could not do. Those that a programmer can act on come first, hottest first,
    /// and routine ones last.
    pub remarks: Vec<Remark>,
    /// The code after each pass.
    pub stages: Vec<Stage>,
    /// Hexagon's packets.
    pub packets: Vec<Packet>,
    /// The loops of the finished code, in the order of the text. They come with the option `packets`, on ARM too.
    #[serde(default)]
    pub loops: Vec<Loop>,
    /// The register pressure along the assembly of each function that has `stages`, for each register file that it
    /// uses. Only AMDGPU gives it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pressure: Vec<RegisterPressure>,
    /// The size of the whole output.
    pub stats: Stats,
    /// What the program did, if it was run. An input with errors is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    /// What repacking has gained, if that was asked for. An input with errors is not repacked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repacking: Option<Repacking>,
}

impl Report {
    #[doc(hidden)]
    pub fn new(input: InputKind, target: Target, cpu: &str) -> Self {
        Report {
            version: 1,
            input,
            target,
            cpu: cpu.to_owned(),
            output: String::new(),
            origins: Vec::new(),
            sizes: Vec::new(),
            other_slots: Vec::new(),
            source_files: Vec::new(),
            source_lines: Vec::new(),
            functions: Vec::new(),
            diagnostics: Vec::new(),
            remarks: Vec::new(),
            stages: Vec::new(),
            packets: Vec::new(),
            loops: Vec::new(),
            pressure: Vec::new(),
            stats: Stats::default(),
            run: None,
            repacking: None,
        }
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

/// The language of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum InputKind {
    /// LLVM IR.
    Ir,
    /// LLVM's machine IR.
    Mir,
    /// Hexagon assembly.
    Asm,
    /// An ELF file.
    Elf,
    /// Machine code as hexadecimal words or bytes.
    Hex,
    /// Nothing that Backlit reads.
    Unknown,
}

/// One function of the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FunctionSummary {
    /// Its name, without `@`.
    pub name: String,
    /// Where it starts in the input.
    pub line: u32,
    /// Where it starts in the output, or 0 if it was refused.
    pub output_line: u32,
    /// Its size.
    pub stats: Stats,
    /// What it needs of the machine, such as `stack bytes` or `VGPRs`.
    pub resources: Vec<Resource>,
    /// What keeps more waves of a GPU kernel from a SIMD: the name of a resource, or of an attribute. None if the SIMD
    /// is full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occupancy_limit: Option<String>,
}

/// An amount of something that a function needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resource {
    /// What is counted.
    pub name: String,
    /// How many.
    pub amount: u64,
}

impl Resource {
    #[doc(hidden)]
    pub fn new(name: &str, amount: u64) -> Resource {
        Resource { name: name.to_owned(), amount }
    }
}

/// The size of some code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// Instructions, without debug information and labels.
    pub instructions: u32,
    /// 32-bit words of machine code, rounded up for each function; 0 before instructions are selected.
    pub words: u32,
    /// Hexagon packets; 0 before they are formed.
    pub packets: u32,
}

impl Stats {
    #[doc(hidden)]
    pub fn new(instructions: u32, words: u32, packets: u32) -> Stats {
        Stats { instructions, words, packets }
    }
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.instructions += other.instructions;
        self.words += other.words;
        self.packets += other.packets;
    }
}
