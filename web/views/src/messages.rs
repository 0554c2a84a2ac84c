//! Diagnostics and remarks, with what the page shows of them.
//!
//! The report's own types are shaped for JSON, in ways that the bytes of an [`Answer`](crate::Answer) cannot hold.

use backlit_api::report::{self, Range, RemarkKind, Severity};
use serde::{Deserialize, Serialize};

/// web/js/editor.ts reads this too.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub range: Range,
    pub labels: Vec<Label>,
    /// The labels in included files, each after the name of its file.
    pub included: Vec<(String, Label)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub range: Range,
    pub message: String,
    pub primary: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    pub automatic: bool,
    /// Each piece of the input, with the text that replaces it.
    pub edits: Vec<(Range, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub kind: RemarkKind,
    pub pass: String,
    pub function: String,
    pub message: String,
    /// Its line in the input, and that in the output or 0.
    pub line: u32,
    pub output_line: u32,
    pub labels: Vec<Label>,
    pub help: Option<String>,
    pub loop_depth: u32,
    pub count: u32,
}

impl From<&report::Diagnostic> for Diagnostic {
    fn from(found: &report::Diagnostic) -> Diagnostic {
        Diagnostic {
            severity: found.severity,
            code: found.code.clone(),
            message: found.message.clone(),
            range: found.range,
            labels: found.labels.iter().map(Label::from).collect(),
            included: found.included_labels.iter().map(|each| (each.file.clone(), Label::from(&each.label))).collect(),
            notes: found.notes.clone(),
            help: found.help.clone(),
            fixes: found.fixes.iter().map(Fix::from).collect(),
        }
    }
}

impl From<&report::Label> for Label {
    fn from(label: &report::Label) -> Label {
        Label { range: label.range, message: label.message.clone(), primary: label.primary }
    }
}

impl From<&report::Fix> for Fix {
    fn from(fix: &report::Fix) -> Fix {
        let edits = fix.edits.iter().map(|edit| (edit.range, edit.text.clone())).collect();
        Fix { title: fix.title.clone(), automatic: fix.automatic, edits }
    }
}

impl From<&report::Remark> for Remark {
    fn from(remark: &report::Remark) -> Remark {
        Remark {
            kind: remark.kind,
            pass: remark.pass.clone(),
            function: remark.function.clone(),
            message: remark.message.clone(),
            line: remark.range.line,
            output_line: remark.output_line,
            labels: remark.labels.iter().map(Label::from).collect(),
            help: remark.help.clone(),
            loop_depth: remark.loop_depth,
            count: remark.count,
        }
    }
}
