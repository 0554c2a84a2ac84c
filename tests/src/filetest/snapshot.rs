//! A report as text, and its comparison with the one on record.

use std::path::Path;
use std::{env, fs};

use anyhow::{Result, ensure};
use backlit_core::Report;
use backlit_core::report::{Diagnostic, Label, Range, Remark};

pub fn render(report: &Report) -> String {
    let diagnostics = report.diagnostics.iter().map(|diagnostic| {
        format!("{}: {}: {}\n", place(diagnostic.range), diagnostic_name(diagnostic), diagnostic_text(diagnostic))
    });
    let remarks = report.remarks.iter().map(|remark| format!("{}: {}\n", place(remark.range), remark_text(remark)));
    diagnostics.chain(remarks).collect::<String>() + &report.output
}

/// Such as `error[syntax]`.
pub fn diagnostic_name(diagnostic: &Diagnostic) -> String {
    format!("{:?}[{}]", diagnostic.severity, diagnostic.code).to_lowercase()
}

pub fn diagnostic_text(diagnostic: &Diagnostic) -> String {
    let notes = diagnostic.notes.iter().map(|note| format!("\n  note: {note}"));
    let fixes = diagnostic.fixes.iter().map(|fix| format!("\n  fix: {}", fix.title));
    words(&diagnostic.message, &diagnostic.labels, diagnostic.help.as_deref()) + &notes.chain(fixes).collect::<String>()
}

/// Such as `done sroa: ...`.
pub fn remark_text(remark: &Remark) -> String {
    let kind = format!("{:?}", remark.kind).to_lowercase();
    format!("{kind} {}: {}", remark.pass, words(&remark.message, &remark.labels, remark.help.as_deref()))
}

fn words(message: &str, labels: &[Label], help: Option<&str>) -> String {
    let labels = labels.iter().map(|label| format!("\n  {}: {}", place(label.range), label.message));
    message.to_owned() + &labels.chain(help.map(|help| format!("\n  help: {help}"))).collect::<String>()
}

fn place(range: Range) -> String {
    format!("{}:{}", range.line, range.column)
}

/// `rendered` is empty for a file that asks for no snapshot.
pub fn compare(case: &Path, rendered: &str) -> Result<()> {
    let path = case.with_added_extension("snap");
    let recorded = fs::read_to_string(&path).unwrap_or_default();
    if recorded != rendered && env::var_os("BLESS").is_some() {
        return Ok(if rendered.is_empty() { fs::remove_file(path) } else { fs::write(path, rendered) }?);
    }
    ensure!(recorded == rendered, "the result has changed; run with BLESS=1 to record it:\n{rendered}");
    Ok(())
}
