//! `backlit analyze`: one line for each loop, with its cycles and its bounds.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use backlit_core::report::{InputKind, Loop};
use backlit_core::{Report, Target};
use clap::Args;

use crate::args::{CodegenArgs, PreprocessorArgs, ReportFormat};
use crate::clang::{ClangArgs, Input};
use crate::render::{self, Printer};
use crate::source_file::SourceFile;
use crate::{exit_code, output};

#[derive(Args)]
pub struct AnalyzeArgs {
    /// LLVM IR, Hexagon assembly or C, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    codegen: CodegenArgs,
    /// Also say where each loop loses cycles, and what its figures leave out
    #[arg(long)]
    notes: bool,
    /// What to print instead of the lines
    #[arg(long)]
    emit: Option<ReportFormat>,
    #[command(flatten)]
    preprocessor: PreprocessorArgs,
    #[command(flatten)]
    clang: ClangArgs,
}

pub fn run(args: &AnalyzeArgs) -> Result<ExitCode> {
    let mut options = args.codegen.options();
    (options.packets, options.preprocessor) = (true, args.preprocessor.options(&args.file));
    let Input { name, bytes, refusal } = args.clang.read(&args.file, &mut options)?;
    let source = SourceFile::new(name, backlit_core::decode(bytes));
    let report = refusal.map_or_else(|| backlit_core::compile(&source.text, &options), Ok)?;
    ensure!(report.input != InputKind::Mir, "MIR is not finished code; give LLVM IR or Hexagon assembly");
    ensure!(report.target != Target::Amdgpu, "loops are timed only for hexagon and arm");
    output::to_stderr(|out| {
        let mut printer = Printer::new(&source);
        for diagnostic in &report.diagnostics {
            printer.diagnostic(out, diagnostic)?;
        }
        if report.loops.is_empty() && !report.has_errors() {
            writeln!(out, "{}: no loops", source.name)?;
        }
        Ok(())
    });
    output::to_stdout(|out| match args.emit {
        Some(ReportFormat::Json) => render::json(out, &report),
        None => report.loops.iter().try_for_each(|found| print(out, &source.name, &report, found, args.notes)),
    })?;
    Ok(exit_code(&[report]))
}

fn print(out: &mut dyn Write, file: &str, report: &Report, found: &Loop, with_notes: bool) -> io::Result<()> {
    let name = match &found.function {
        Some(function) if !found.label.is_empty() && *function != found.label => {
            format!("{} in {function}", found.label)
        }
        Some(function) => function.clone(),
        None if found.label.is_empty() => "loop".to_owned(),
        None => found.label.clone(),
    };
    // The text quotes the input, which must not be able to drive the terminal.
    let harmless = |text: String| text.replace(char::is_control, "\u{fffd}");
    let line = report.loop_origin(found);
    let place = report.source_place(line).map(|place| format!(" ({place})")).unwrap_or_default();
    writeln!(out, "{file}:{line}: {}", harmless(format!("{name}{place}: {}", found.summary)))?;
    if with_notes {
        for note in &found.notes {
            writeln!(out, "  note: {}", harmless(note.clone()))?;
        }
    }
    Ok(())
}
