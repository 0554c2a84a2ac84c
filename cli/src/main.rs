//! The `backlit` command.

mod args;
mod render;
mod source;
mod streams;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use backlit_core::{Report, Target};
use clap::Parser;

use crate::args::{CheckArgs, CheckFormat, Cli, Command, CompileArgs, CompileFormat};
use crate::render::Printer;
use crate::source::Source;

const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Compile(args) => compile(&args),
        Command::Check(args) => check(&args),
        Command::Passes { target } => list_passes(target),
    };
    outcome.unwrap_or_else(|error| {
        streams::to_stderr(|out| writeln!(out, "error: {error:#}"));
        ExitCode::from(WRONG_USAGE)
    })
}

fn compile(args: &CompileArgs) -> Result<ExitCode> {
    let source = Source::read(&args.file)?;
    let report = backlit_core::compile(&source.text, &args.options())?;
    streams::to_stderr(|out| {
        let printer = Printer::new(&source);
        if args.print_changed {
            render::changed_stages(out, &report.stages)?;
        }
        if args.remarks {
            report.remarks.iter().try_for_each(|remark| printer.remark(out, remark))?;
        }
        report.diagnostics.iter().try_for_each(|diagnostic| printer.diagnostic(out, diagnostic))
    });

    let print = |out: &mut dyn Write| match args.emit {
        Some(CompileFormat::Json) => render::json(out, &report),
        _ => out.write_all(report.output.as_bytes()),
    };
    match args.output.as_deref().filter(|path| !streams::is_standard(path)) {
        None => streams::to_stdout(print)?,
        Some(_) if report.has_errors() => {}
        Some(path) => streams::to_file(path, print)?,
    }
    Ok(verdict(&report))
}

fn check(args: &CheckArgs) -> Result<ExitCode> {
    let source = Source::read(&args.file)?;
    let report = backlit_core::check(&source.text, &args.options())?;
    streams::to_stderr(|out| {
        let printer = Printer::new(&source);
        report.diagnostics.iter().try_for_each(|diagnostic| printer.diagnostic(out, diagnostic))
    });
    streams::to_stdout(|out| match args.emit {
        Some(CheckFormat::Words) => render::words(out, &report.packets),
        Some(CheckFormat::Json) => render::json(out, &report),
        None => Ok(()),
    })?;
    Ok(verdict(&report))
}

fn list_passes(target: Target) -> Result<ExitCode> {
    streams::to_stdout(|out| render::passes(out, &backlit_core::passes(target)))?;
    Ok(ExitCode::SUCCESS)
}

fn verdict(report: &Report) -> ExitCode {
    if report.has_errors() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
