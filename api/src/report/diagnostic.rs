//! Diagnostics, with their places as lines and columns.

use serde::{Deserialize, Serialize};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input is wrong, or a part of it was not compiled.
    Error,
    /// The input is accepted, but probably does not do what was meant.
    Warning,
    /// A fact worth knowing.
    Note,
}

/// A piece of the input. The end is just after its last character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Range {
    /// The first line.
    pub line: u32,
    /// The first column.
    pub column: u32,
    /// The line of the end.
    pub end_line: u32,
    /// The column of the end.
    pub end_column: u32,
}

impl Range {
    #[doc(hidden)]
    pub fn new((line, column): (u32, u32), (end_line, end_column): (u32, u32)) -> Range {
        Range { line, column, end_line, end_column }
    }
}

/// Something to say about the input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for the kind of fault, such as `double-write`.
    pub code: String,
    /// What is wrong, in one line.
    pub message: String,
    /// Where. In JSON its fields stand beside the others.
    #[serde(flatten)]
    pub range: Range,
    /// The places involved.
    pub labels: Vec<Label>,
    /// The places involved that lie in included files. If one of them is primary, the fault is there, and `range` is
    /// the directive or the use of a macro that leads to it.
    #[serde(default, rename = "includedLabels")]
    pub included_labels: Vec<IncludedLabel>,
    /// Facts that explain it.
    pub notes: Vec<String>,
    /// What to change.
    pub help: Option<String>,
    /// Ways to fix it, best first.
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(severity: Severity, code: &str, range: Range) -> Diagnostic {
        Diagnostic {
            severity,
            code: code.to_owned(),
            message: String::new(),
            range,
            labels: Vec::new(),
            included_labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            fixes: Vec::new(),
        }
    }
}

/// A few words on one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// Where. In JSON its fields stand beside the others.
    #[serde(flatten)]
    pub range: Range,
    /// The words.
    pub message: String,
    /// Whether this is the place of the fault itself.
    pub primary: bool,
}

impl Label {
    #[doc(hidden)]
    pub fn new(range: Range, message: String, primary: bool) -> Label {
        Label { range, message, primary }
    }
}

/// A label in a file that the input includes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IncludedLabel {
    /// The path at which the file was found.
    pub file: String,
    /// The label, with the lines and columns of that file. Its message may be empty.
    pub label: Label,
}

impl IncludedLabel {
    #[doc(hidden)]
    pub fn new(file: String, label: Label) -> IncludedLabel {
        IncludedLabel { file, label }
    }
}

/// A change to the input that fixes a diagnostic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// What it does.
    pub title: String,
    /// Whether a tool may apply it unasked. If not, it guesses at what was meant.
    pub automatic: bool,
    /// Replacements that do not overlap.
    pub edits: Vec<Edit>,
}

impl Fix {
    #[doc(hidden)]
    pub fn new(title: String, automatic: bool, edits: Vec<Edit>) -> Fix {
        Fix { title, automatic, edits }
    }
}

/// The replacement of a piece of the input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// What to replace. In JSON its fields stand beside the others.
    #[serde(flatten)]
    pub range: Range,
    /// What to put there.
    pub text: String,
}

impl Edit {
    #[doc(hidden)]
    pub fn new(range: Range, text: String) -> Edit {
        Edit { range, text }
    }
}
