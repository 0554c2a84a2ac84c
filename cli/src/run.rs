//! The subcommand `run`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use backlit_core::report::Run;
use backlit_core::{Report, RunOptions};
use clap::Args;

use crate::args::{CodegenArgs, Level, PreprocessorArgs, ReportFormat};
use crate::clang::{ClangArgs, Input};
use crate::render::{self, Printer};
use crate::source_file::SourceFile;
use crate::{exit_code, output};

/// The elements of a buffer that are shown. The report has them all.
const MAX_SHOWN_ELEMENTS: usize = 256;

#[derive(Args)]
pub struct RunArgs {
    /// The input, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    codegen: CodegenArgs,
    /// How hard to optimize LLVM IR
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    level: Level,
    /// The function to call [default: an executable's entry point, `_start`, `main` or the first function]
    #[arg(long, value_name = "SYMBOL")]
    entry: Option<String>,
    /// Its arguments: numbers (-3, 1.5, i64:7), strings ("text") and buffers (i32[16], i16{1,2,3}, u8[64]:random)
    #[arg(long, value_name = "A[,A]", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    args: String,
    /// The type of its result, such as i64 or f32 [default: the IR's, else i32]
    #[arg(long, value_name = "TYPE")]
    returns: Option<String>,
    /// Run the machine IR as it stands after this pass
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// Also run after every pass, and name the first that changes the result
    #[arg(long)]
    check_passes: bool,
    /// Stop after so many packets (Hexagon) or instructions (ARM)
    #[arg(long, value_name = "N", default_value_t = RunOptions::default().max_steps)]
    max_steps: u64,
    /// The most memory that the program may have
    #[arg(long, value_name = "BYTES", default_value_t = RunOptions::default().max_memory)]
    max_memory: u64,
    /// Say how often each instruction ran
    #[arg(long)]
    counts: bool,
    /// What to print instead of the program's output
    #[arg(long)]
    emit: Option<ReportFormat>,
    #[command(flatten)]
    preprocessor: PreprocessorArgs,
    #[command(flatten)]
    clang: ClangArgs,
}

impl RunArgs {
    fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.compile = self.codegen.options();
        options.compile.opt_level = self.level.into();
        options.compile.preprocessor = self.preprocessor.options(&self.file);
        (options.entry, options.args, options.returns) = (self.entry.clone(), self.args.clone(), self.returns.clone());
        (options.after, options.check_passes, options.counts) = (self.after.clone(), self.check_passes, self.counts);
        (options.max_steps, options.max_memory) = (self.max_steps, self.max_memory);
        options
    }
}

pub fn run(args: &RunArgs) -> Result<ExitCode> {
    let mut options = args.options();
    let Input { name, bytes, refusal } = args.clang.read(&args.file, &mut options.compile)?;
    let report = refusal.map_or_else(|| backlit_core::run(&bytes, &options), Ok)?;
    let is_text = report.input != backlit_core::report::InputKind::Elf;
    let text = if is_text { backlit_core::decode(bytes) } else { String::new() };
    let source = SourceFile::new(name, text);
    let plain_run = if args.emit.is_none() { report.run.as_ref() } else { None };
    output::to_stdout(|out| match plain_run {
        Some(run) => out.write_all(run.stdout.as_bytes()),
        None if args.emit.is_some() => render::json(out, &report),
        None => Ok(()),
    })?;
    output::to_stderr(|out| {
        out.write_all(plain_run.map_or("", |run| &run.stderr).as_bytes())?;
        let mut printer = Printer::new(&source);
        for diagnostic in &report.diagnostics {
            printer.diagnostic(out, diagnostic)?;
        }
        plain_run.map_or(Ok(()), |run| summarize(out, run, &report, &source))
    });
    Ok(exit_code(&[report]))
}

fn summarize(out: &mut dyn Write, run: &Run, report: &Report, source: &SourceFile) -> io::Result<()> {
    let output_lines: Vec<&str> = if run.counts.is_empty() { Vec::new() } else { report.output.lines().collect() };
    let mut counts = run.counts.clone();
    // The instructions of a packet may share a line.
    counts.dedup_by_key(|count| count.location);
    for count in counts {
        let (place, times) = (count.location, count.count);
        match output_lines.get((place.output_line as usize).wrapping_sub(1)) {
            Some(line) => match report.source_place(place.line) {
                Some(source) => writeln!(out, "{times:>12}  {:44}  {source}", line.trim().replace('\t', " "))?,
                None => writeln!(out, "{times:>12}  {}", line.trim())?,
            },
            None if place.line > 0 => writeln!(out, "{times:>12}  {}", source.text[source.line(place.line)].trim())?,
            None => writeln!(out, "{times:>12}  {:#010x}", place.address)?,
        }
    }
    for buffer in &run.buffers {
        let shown = &buffer.values[..buffer.values.len().min(MAX_SHOWN_ELEMENTS)];
        let more = if shown.len() < buffer.values.len() { ", ..." } else { "" };
        writeln!(out, "argument {}: {}{{{}{more}}}", buffer.argument + 1, buffer.element, shown.join(", "))?;
    }
    let end = match (&run.result, run.status) {
        (Some(result), _) => format!("returned {result}"),
        (None, Some(status)) => format!("exited with {status}"),
        (None, None) => "stopped".to_owned(),
    };
    let plural = |count: u64| if count == 1 { "" } else { "s" };
    writeln!(out, "{end} after {} step{} and {} cycle{}", run.steps, plural(run.steps), run.cycles, plural(run.cycles))
}
