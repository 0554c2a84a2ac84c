//! Checks assembly, and applies the fixes that the check proposes.

use super::machine;
use super::report_builder::ReportBuilder;
use crate::diagnostics::{Diagnostic, Span};
use crate::report::{InputKind, Severity};
use crate::targets::AsmInput;
use crate::{CheckOptions, OptionError, Report, Target, input};

/// One fix can uncover the next error, so fixes are applied in rounds.
const MAX_FIX_ROUNDS: usize = 8;

/// Checks the packets of Hexagon assembly.
pub fn check(source: &str, options: &CheckOptions) -> Result<Report, OptionError> {
    input::without_colours(source, |source| check_plain(source, options))
}

fn check_plain(source: &str, options: &CheckOptions) -> Result<Report, OptionError> {
    let target = Target::default();
    let checker = machine::backend_of(target)?.check_assembly;
    let checker = checker.ok_or_else(|| OptionError::new(format!("assembly for {target} cannot be checked")))?;
    let mut input = input::recognise_or(source, Some(InputKind::Asm));
    let cpu = match &options.cpu {
        Some(name) => machine::cpu_named(target, name)?,
        None if input.kind == InputKind::Asm => machine::choose(&input, None, None)?.cpu,
        None => target.default_cpu(),
    };

    let mut report = Report::new(input.kind, target, cpu);
    match input.kind {
        InputKind::Asm => {
            let review = checker(&AsmInput { source, text: &input.text, cpu, options });
            (report.packets, report.stats) = (review.packets, review.stats);
            input.diagnostics.extend(review.diagnostics);
        }
        InputKind::Ir | InputKind::Mir => {
            let language = if input.kind == InputKind::Ir { "LLVM IR" } else { "MIR" };
            let diagnostic =
                Diagnostic::error("unknown-input", Span::NONE, format!("this is {language}, not assembly"));
            input.diagnostics.push(diagnostic.help("compile it instead"));
        }
        _ => {}
    }
    let mut report = ReportBuilder::new(report, source);
    report.add_diagnostics(input.diagnostics);
    Ok(report.finish())
}

/// Applies the automatic fixes of [`check`] until none is left. Gives the new text, and how many were applied.
/// Included files are read, but never fixed.
///
/// ```
/// let (text, count) = backlit_core::apply_fixes("{ r0 = asl(r1,##2) }", &Default::default())?;
/// assert_eq!((text.as_str(), count), ("{ r0 = asl(r1,#2) }", 1));
/// # Ok::<(), backlit_core::OptionError>(())
/// ```
pub fn apply_fixes(source: &str, options: &CheckOptions) -> Result<(String, usize), OptionError> {
    let mut options = options.clone();
    options.packets = false;
    let (mut text, mut count) = (source.to_owned(), 0);
    for _ in 0..MAX_FIX_ROUNDS {
        let diagnostics = check(&text, &options)?.diagnostics;
        let is_wrong = |diagnostic: &&crate::report::Diagnostic| diagnostic.severity != Severity::Note;
        let fixes = diagnostics
            .iter()
            .filter(is_wrong)
            .filter_map(|diagnostic| diagnostic.fixes.iter().find(|fix| fix.automatic));
        let applied;
        (text, applied) = crate::report::apply_fixes(&text, fixes);
        count += applied;
        if applied == 0 {
            break;
        }
    }
    Ok((text, count))
}
