//! The `backlit` command.

mod analyze;
mod args;
mod clang;
mod disassemble;
mod encoding;
mod errors;
mod markdown;
mod output;
mod pack;
mod render;
mod run;
mod source_file;

use std::io::{ErrorKind, IsTerminal, Write, stdout};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use backlit_core::report::{InputKind, RemarkFilter};
use backlit_core::{CompileOptions, Report, Target};
use clap::Parser;

use crate::args::{CheckArgs, CheckFormat, Cli, Command, CompileArgs, CompileFormat, ReportFormat};
use crate::clang::Input;
use crate::encoding::Encoding;
use crate::render::Printer;
use crate::source_file::SourceFile;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Compile(args) => compile(&args),
        Command::Check(args) => check(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Disassemble(args) => disassemble::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Pack(args) => pack::run(&args),
        Command::Explain { code } => explain(&code),
        Command::Passes { target } => list_passes(target),
    };
    outcome.unwrap_or_else(|error| {
        output::to_stderr(|out| writeln!(out, "error: {error:#}"));
        ExitCode::from(WRONG_USAGE)
    })
}

fn compile(args: &CompileArgs) -> Result<ExitCode> {
    let output_file = output_file(args.output.as_deref(), &args.file)?;
    let mut options = args.options();
    let Input { name, bytes, refusal } = args.clang.read(&args.file, &mut options)?;
    let source = SourceFile::new(name, backlit_core::decode(bytes));
    options.threads = args.threads(source.text.len());
    let (mut reports, mut object) = (Vec::new(), Vec::new());
    if args.emit != Some(CompileFormat::Obj) {
        reports = markdown::run(&source, &options, true)?;
    } else if refusal.is_none() {
        ensure!(output_file.is_some() || !stdout().is_terminal(), "an object is not text: give it a file with `-o`");
        let assembled = backlit_core::assemble(&source.text, &options)?;
        (reports, object) = (vec![assembled.report], assembled.bytes);
    }
    if reports.is_empty() {
        reports.push(refusal.map_or_else(|| backlit_core::compile(&source.text, &options), Ok)?);
    }
    let filters = match &args.remarks {
        Some(filter) => resolve_filter(filter, &reports)?,
        None => vec![None; reports.len()],
    };
    output::to_stderr(|out| {
        let mut printer = Printer::new(&source);
        for (report, filter) in reports.iter().zip(&filters) {
            if args.print_changed {
                render::changed_stages(out, &report.stages)?;
            }
            if let Some(filter) = filter {
                printer.remarks(out, report, filter)?;
            }
            for diagnostic in &report.diagnostics {
                printer.diagnostic(out, diagnostic)?;
            }
        }
        Ok(())
    });

    let print = |out: &mut dyn Write| {
        for report in &reports {
            match args.emit {
                Some(CompileFormat::Json) => render::json(out, report)?,
                Some(CompileFormat::Obj) => out.write_all(&object)?,
                _ => out.write_all(report.output.as_bytes())?,
            }
        }
        Ok(())
    };
    match output_file {
        None => output::to_stdout(print)?,
        Some(_) if reports.iter().any(Report::has_errors) => {}
        Some(path) => output::to_file(path, print)?,
    }
    Ok(exit_code(&reports))
}

/// The filter for each report, or None where it names a pass or a function that the report lacks. That is an error
/// only if it holds for all of them, and if no error in the input can be the cause.
fn resolve_filter(filter: &RemarkFilter, reports: &[Report]) -> Result<Vec<Option<RemarkFilter>>> {
    let resolved: Vec<_> =
        reports.iter().map(|report| filter.resolve(report, &backlit_core::passes(report.target))).collect();
    if let Some(Err(error)) = resolved.first()
        && resolved.iter().all(Result::is_err)
        && !reports.iter().any(Report::has_errors)
    {
        return Err(error.clone().into());
    }
    Ok(resolved.into_iter().map(Result::ok).collect())
}

fn check(args: &CheckArgs) -> Result<ExitCode> {
    let (bytes, refusal) = read_input(&args.file)?;
    let to_fix = if args.fix && refusal.is_none() { Some(bytes.clone()) } else { None };
    let mut source = SourceFile::new(source_file::name(&args.file), backlit_core::decode(bytes));
    let options = args.options();
    let mut for_examples = CompileOptions::default();
    (for_examples.cpu, for_examples.packets) = (options.cpu.clone(), options.packets);
    for_examples.preprocessor = options.preprocessor.clone();
    let mut reports = markdown::run(&source, &for_examples, options.hvx)?;
    if reports.is_empty() {
        if let Some(bytes) = to_fix {
            let fixed = fix(args, &source.name, &bytes)?;
            source = SourceFile::new(source.name, backlit_core::decode(fixed));
        }
        reports.push(refusal.map_or_else(|| backlit_core::check(&source.text, &options), Ok)?);
    } else if let Some(bytes) = to_fix
        && output::is_standard(&args.file)
        && args.emit.is_none()
    {
        // A manual's examples are not fixed, but a pipeline must not lose its text.
        output::to_stdout(|out| out.write_all(&bytes))?;
    }
    output::to_stderr(|out| {
        let mut printer = Printer::new(&source);
        for diagnostic in reports.iter().flat_map(|report| &report.diagnostics) {
            printer.diagnostic(out, diagnostic)?;
        }
        Ok(())
    });
    output::to_stdout(|out| {
        for report in &reports {
            match args.emit {
                Some(CheckFormat::Words) if report.input == InputKind::Asm => render::words(out, &report.packets)?,
                Some(CheckFormat::Json) => render::json(out, report)?,
                _ => {}
            }
        }
        Ok(())
    })?;
    Ok(exit_code(&reports))
}

/// The file that `-o` names. None for standard output.
fn output_file<'a>(output: Option<&'a Path>, input: &Path) -> Result<Option<&'a Path>> {
    let file = output.filter(|path| !output::is_standard(path));
    if let Some(path) = file {
        ensure!(!output::overwrites(path, input), "`-o {}` would overwrite the input", path.display());
    }
    Ok(file)
}

/// Prints the diagnostics, and the report or its output. A file is not touched if there are errors.
fn deliver(
    source: &SourceFile,
    report: Report,
    format: Option<ReportFormat>,
    file: Option<&Path>,
    write_output: impl FnOnce(&mut dyn Write, &str) -> std::io::Result<()>,
) -> Result<ExitCode> {
    output::to_stderr(|out| {
        let mut printer = Printer::new(source);
        report.diagnostics.iter().try_for_each(|diagnostic| printer.diagnostic(out, diagnostic))
    });
    let print = |out: &mut dyn Write| match format {
        Some(ReportFormat::Json) => render::json(out, &report),
        None => write_output(out, &report.output),
    };
    match file {
        None => output::to_stdout(print)?,
        Some(_) if report.has_errors() => {}
        Some(path) => output::to_file(path, print)?,
    }
    Ok(exit_code(&[report]))
}

/// An input that is too large gives no bytes, and the report that refuses it.
fn read_input(path: &Path) -> Result<(Vec<u8>, Option<Report>)> {
    match source_file::read(path) {
        Ok(bytes) => Ok((bytes, None)),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            Ok((Vec::new(), Some(errors::report("limit", &error.to_string(), 1)?)))
        }
        Err(error) => Err(error).with_context(|| format!("cannot read `{}`", source_file::name(path))),
    }
}

/// Gives the fixed bytes, and writes them back. Those of a stream go to standard output.
fn fix(args: &CheckArgs, name: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    let (text, encoding) =
        Encoding::decode(bytes).with_context(|| format!("cannot keep the encoding of `{name}`, so it is not fixed"))?;
    let (text, count) = backlit_core::apply_fixes(&text, &args.options())?;
    let fixed = encoding.encode(&text);
    if output::is_standard(&args.file) || !args.file.is_file() {
        ensure!(args.emit.is_none(), "`--fix` prints the fixed text of a stream, so it cannot go with `--emit`");
        output::to_stdout(|out| out.write_all(&fixed))?;
    } else if count > 0 {
        output::replace_source(&args.file, &fixed)?;
    }
    if count > 0 {
        output::to_stderr(|out| writeln!(out, "{name}: applied {count} {}", if count == 1 { "fix" } else { "fixes" }));
    }
    Ok(fixed)
}

fn explain(code: &str) -> Result<ExitCode> {
    let text = backlit_core::explain(code).with_context(|| format!("no diagnostic has the code `{code}`"))?;
    output::to_stdout(|out| writeln!(out, "{text}"))?;
    Ok(ExitCode::SUCCESS)
}

fn list_passes(target: Target) -> Result<ExitCode> {
    output::to_stdout(|out| render::passes(out, &backlit_core::passes(target)))?;
    Ok(ExitCode::SUCCESS)
}

fn exit_code(reports: &[Report]) -> ExitCode {
    if reports.iter().any(Report::has_errors) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
