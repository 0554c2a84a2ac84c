//! The way of Hexagon assembly: it is checked, and may be mended.

use super::cpu_named;
use super::gather::Gatherer;
use crate::report::{Diagnostic, InputKind, Problem, Severity, Span};
use crate::targets::hexagon::asm;
use crate::targets::hexagon::isa::Core;
use crate::{CheckOptions, OptionError, Report, Target, input};

/// One fix can bring the next mistake to light, but not for ever.
const MAX_ROUNDS: usize = 8;

/// Checks the packets of Hexagon assembly.
pub fn check(source: &str, options: &CheckOptions) -> Result<Report, OptionError> {
    let asked = options.cpu.as_deref().map(|name| cpu_named(Target::Hexagon, name)).transpose()?;
    let mut input = input::recognise_or(source, Some(InputKind::Asm));
    let named = (input.kind == InputKind::Asm).then(|| input.choose(None, None).cpu);
    let cpu = asked.map(|cpu| cpu.name).or(named.as_deref()).unwrap_or(Target::Hexagon.default_cpu());
    let core = Core::named(cpu, options.hvx).ok_or_else(|| OptionError::new(format!("unknown core `{cpu}`")))?;

    let mut report = Report::new(input.kind, Target::Hexagon, cpu);
    match input.kind {
        InputKind::Asm => {
            let review = asm::check(source, &input.text, core, options.packets);
            (report.packets, report.stats) = (review.packets, review.stats);
            input.problems.extend(review.problems);
        }
        InputKind::Ir | InputKind::Mir => {
            let language = if input.kind == InputKind::Ir { "LLVM IR" } else { "MIR" };
            let problem = Problem::error("unknown-input", Span::NONE, format!("this is {language}, not assembly"));
            input.problems.push(problem.help("compile it instead"));
        }
        InputKind::Unknown => {}
    }
    let mut gatherer = Gatherer::new(report, source);
    gatherer.add_problems(input.problems);
    Ok(gatherer.finish())
}

/// Applies the automatic fixes of [`check`] until none is left. Gives the new text, and how many were applied.
///
/// ```
/// let (text, count) = backlit_core::mend("{ r0 = asl(r1,##2) }", &Default::default())?;
/// assert_eq!((text.as_str(), count), ("{ r0 = asl(r1,#2) }", 1));
/// # Ok::<(), backlit_core::OptionError>(())
/// ```
pub fn mend(source: &str, options: &CheckOptions) -> Result<(String, usize), OptionError> {
    let options = CheckOptions { packets: false, ..options.clone() };
    let (mut text, mut count) = (source.to_owned(), 0);
    for _ in 0..MAX_ROUNDS {
        let diagnostics = check(&text, &options)?.diagnostics;
        let wrong = |diagnostic: &&Diagnostic| diagnostic.severity != Severity::Note;
        let fixes = diagnostics.iter().filter(wrong).filter_map(|each| each.fixes.iter().find(|fix| fix.automatic));
        let applied;
        (text, applied) = crate::report::apply_fixes(&text, fixes);
        count += applied;
        if applied == 0 {
            break;
        }
    }
    Ok((text, count))
}
