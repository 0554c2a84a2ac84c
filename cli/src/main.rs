//! The `backlit` command.

mod args;
mod markdown;
mod render;
mod source;
mod streams;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use backlit_core::report::InputKind;
use backlit_core::{CompileOptions, Report, Target};
use clap::Parser;

use crate::args::{CheckArgs, CheckFormat, Cli, Command, CompileArgs, CompileFormat};
use crate::render::Printer;
use crate::source::Source;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Compile(args) => compile(&args),
        Command::Check(args) => check(&args),
        Command::Explain { code } => explain(&code),
        Command::Passes { target } => list_passes(target),
    };
    outcome.unwrap_or_else(|error| {
        streams::to_stderr(|out| writeln!(out, "error: {error:#}"));
        ExitCode::from(WRONG_USAGE)
    })
}

fn compile(args: &CompileArgs) -> Result<ExitCode> {
    let source = Source::read(&args.file)?;
    let options = args.options(source.text.len());
    let reports = match markdown::run(&source.text, &options, true)? {
        Some(examples) => examples,
        None => vec![backlit_core::compile(&source.text, &options)?],
    };
    streams::to_stderr(|out| {
        let printer = Printer::new(&source);
        for report in &reports {
            if args.print_changed {
                render::changed_stages(out, &report.stages)?;
            }
            if args.remarks {
                report.remarks.iter().try_for_each(|remark| printer.remark(out, remark))?;
            }
            report.diagnostics.iter().try_for_each(|diagnostic| printer.diagnostic(out, diagnostic))?;
        }
        Ok(())
    });

    let print = |out: &mut dyn Write| {
        reports.iter().try_for_each(|report| match args.emit {
            Some(CompileFormat::Json) => render::json(out, report),
            _ => out.write_all(report.output.as_bytes()),
        })
    };
    match args.output.as_deref().filter(|path| !streams::is_standard(path)) {
        None => streams::to_stdout(print)?,
        Some(_) if reports.iter().any(Report::has_errors) => {}
        Some(path) => streams::to_file(path, print)?,
    }
    Ok(verdict(&reports))
}

fn check(args: &CheckArgs) -> Result<ExitCode> {
    let mut source = Source::read(&args.file)?;
    let options = args.options();
    let mut for_examples = CompileOptions::default();
    (for_examples.cpu, for_examples.packets) = (options.cpu.clone(), options.packets);
    let reports = match markdown::run(&source.text, &for_examples, options.hvx)? {
        Some(examples) => examples,
        None => {
            if args.fix {
                source = fix(args, source)?;
            }
            vec![backlit_core::check(&source.text, &options)?]
        }
    };
    streams::to_stderr(|out| {
        let printer = Printer::new(&source);
        reports
            .iter()
            .flat_map(|report| &report.diagnostics)
            .try_for_each(|diagnostic| printer.diagnostic(out, diagnostic))
    });
    streams::to_stdout(|out| {
        reports.iter().try_for_each(|report| match args.emit {
            Some(CheckFormat::Words) if report.input == InputKind::Asm => render::words(out, &report.packets),
            Some(CheckFormat::Json) => render::json(out, report),
            _ => Ok(()),
        })
    })?;
    Ok(verdict(&reports))
}

/// Writes the mended text where it came from.
fn fix(args: &CheckArgs, source: Source) -> Result<Source> {
    let (text, count) = backlit_core::apply_fixes(&source.text, &args.options())?;
    if streams::is_standard(&args.file) {
        ensure!(args.emit.is_none(), "`--fix -` prints the mended text, so it cannot go with `--emit`");
        streams::to_stdout(|out| out.write_all(text.as_bytes()))?;
    } else if count > 0 {
        let bytes = std::fs::read(&args.file)?;
        let mark = bytes.strip_suffix(source.text.as_bytes()).filter(|_| std::str::from_utf8(&bytes).is_ok());
        let mark = mark.with_context(|| format!("`{}` is not UTF-8, so it is left as it is", source.name))?;
        streams::to_file(&args.file, |out| out.write_all(&[mark, text.as_bytes()].concat()))?;
    }
    if count > 0 {
        streams::to_stderr(|out| {
            writeln!(out, "{}: applied {count} {}", source.name, if count == 1 { "fix" } else { "fixes" })
        });
    }
    Ok(Source::new(source.name, text))
}

fn explain(code: &str) -> Result<ExitCode> {
    let text = backlit_core::explain(code).with_context(|| format!("no diagnostic has the code `{code}`"))?;
    streams::to_stdout(|out| writeln!(out, "{text}"))?;
    Ok(ExitCode::SUCCESS)
}

fn list_passes(target: Target) -> Result<ExitCode> {
    streams::to_stdout(|out| render::passes(out, &backlit_core::passes(target)))?;
    Ok(ExitCode::SUCCESS)
}

fn verdict(reports: &[Report]) -> ExitCode {
    if reports.iter().any(Report::has_errors) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
