//! The errors that the command finds itself, in the form that the compiler gives to its own.

use anyhow::Result;
use backlit_core::report::{Diagnostic, InputKind};
use backlit_core::{CheckOptions, Report};
use serde_json::json;

/// An error at the start of a line.
pub fn diagnostic(code: &str, message: &str, line: u32) -> Result<Diagnostic> {
    Ok(serde_json::from_value(json!({
        "severity": "error", "code": code, "message": message, "labels": [], "notes": [], "fixes": [],
        "line": line, "column": 1, "endLine": line, "endColumn": 1,
    }))?)
}

/// A report that holds nothing but one such error.
pub fn report(code: &str, message: &str, line: u32) -> Result<Report> {
    let mut report = backlit_core::check("", &CheckOptions::default())?;
    report.input = InputKind::Unknown;
    report.diagnostics.push(diagnostic(code, message, line)?);
    Ok(report)
}
