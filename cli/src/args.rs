//! The flags of the command.

use std::path::{Path, PathBuf};
use std::thread;

use backlit_core::report::RemarkFilter;
use backlit_core::{CheckOptions, CompileOptions, Emit, FileLoader, OptLevel, PreprocessorOptions, Stages, Target};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::analyze::AnalyzeArgs;
use crate::disassemble::DisassembleArgs;
use crate::pack::PackArgs;
use crate::run::RunArgs;
use crate::{output, source_file};

/// A compiler back end for Hexagon, ARM and AMDGPU that explains itself.
#[derive(Parser)]
#[command(name = "backlit", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

const EXIT_CODES: &str = "Exit status: 0 done, 1 errors in the input or a refused function, 2 wrong usage.";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compile LLVM IR or MIR, or assemble Hexagon assembly
    Compile(CompileArgs),
    /// Check the packets of Hexagon assembly
    Check(CheckArgs),
    /// Give the cycles of each loop, and the resource and the recurrence that limit it
    Analyze(AnalyzeArgs),
    /// List Hexagon machine code as assembly
    Disassemble(DisassembleArgs),
    /// Run LLVM IR, MIR, assembly or a static ELF executable in the simulator
    Run(RunArgs),
    /// Put the instructions of Hexagon assembly into the packets that take the fewest cycles
    Pack(PackArgs),
    /// Explain the code of a diagnostic, such as `double-write`
    Explain { code: String },
    /// List the passes, in the order in which they run
    Passes {
        /// hexagon, arm or amdgpu
        #[arg(long, default_value_t)]
        target: Target,
    },
}

// The flags of every subcommand that compiles. clap would show a doc comment as the summary of each.
#[derive(Args)]
pub struct CodegenArgs {
    /// hexagon, arm or amdgpu [default: the input's, else hexagon]
    #[arg(long)]
    target: Option<Target>,
    /// The processor [default: the input's, else the target's usual one]
    #[arg(long)]
    cpu: Option<String>,
    /// Leave out these optional passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable_pass: Vec<String>,
}

impl CodegenArgs {
    pub fn options(&self) -> CompileOptions {
        let mut options = CompileOptions::default();
        (options.target, options.cpu) = (self.target, self.cpu.clone());
        options.disable_pass = self.disable_pass.clone();
        options
    }
}

#[derive(Args)]
pub struct CompileArgs {
    /// The input, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    codegen: CodegenArgs,
    /// How hard to optimize
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    level: Level,
    /// Run just these passes on MIR; `none` only reads and prints
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    run_pass: Option<Vec<String>>,
    /// Stop after this pass, and print the code as it is there
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// Print each function after every pass that changed it, on standard error
    #[arg(long)]
    pub print_changed: bool,
    /// Say what each pass did and what it could not do, on standard error
    ///
    /// FILTER is a list of terms with commas between them: `pass=NAME`, `kind=done|missed|analysis`, `function=NAME`,
    /// and `all` for the routine remarks too.
    #[arg(long, value_name = "FILTER", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub remarks: Option<RemarkFilter>,
    /// What to print [default: asm for IR, mir for MIR]
    #[arg(long)]
    pub emit: Option<CompileFormat>,
    /// Write here instead of to standard output; the file is not touched if there are errors
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Put each function in a section of its own
    #[arg(long)]
    function_sections: bool,
    /// Put each variable in a section of its own
    #[arg(long)]
    data_sections: bool,
    /// How many functions to compile at once [default: up to one per core, by the size of the input]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Check the code after every pass
    #[arg(long, hide = true)]
    verify: bool,
    #[command(flatten)]
    preprocessor: PreprocessorArgs,
    #[command(flatten)]
    pub clang: crate::clang::ClangArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    #[value(name = "0")]
    None,
    #[value(name = "2")]
    Full,
}

impl From<Level> for OptLevel {
    fn from(level: Level) -> OptLevel {
        match level {
            Level::None => OptLevel::O0,
            Level::Full => OptLevel::O2,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CompileFormat {
    /// Assembly that llvm-mc reads
    Asm,
    /// LLVM's machine IR
    Mir,
    /// The whole report
    Json,
    /// A relocatable ELF object, for Hexagon
    Obj,
}

impl CompileArgs {
    pub fn options(&self) -> CompileOptions {
        let whole_report = self.emit == Some(CompileFormat::Json);
        let mut options = self.codegen.options();
        options.opt_level = self.level.into();
        options.run_pass = self.run_pass.clone().map(|passes| passes.into_iter().filter(|p| p != "none").collect());
        options.stop_after = self.stop_after.clone();
        options.emit = match self.emit {
            Some(CompileFormat::Asm) => Some(Emit::Asm),
            Some(CompileFormat::Mir) => Some(Emit::Mir),
            Some(CompileFormat::Json | CompileFormat::Obj) | None => None,
        };
        options.remarks = self.remarks.is_some() || whole_report;
        options.packets = whole_report;
        options.stages = if self.print_changed || whole_report { Stages::All } else { Stages::None };
        (options.function_sections, options.data_sections) = (self.function_sections, self.data_sections);
        options.verify = self.verify;
        options.preprocessor = self.preprocessor.options(&self.file);
        options
    }

    pub fn threads(&self, input_bytes: usize) -> usize {
        /// For less input, a thread takes longer to start and warm up than it saves.
        const BYTES_PER_THREAD: usize = 150_000;
        self.threads.unwrap_or_else(|| match input_bytes / BYTES_PER_THREAD {
            0 | 1 => 1,
            useful => thread::available_parallelism().map_or(1, usize::from).min(useful),
        })
    }
}

#[derive(Args)]
pub struct CheckArgs {
    /// The input, or - for standard input
    pub file: PathBuf,
    /// The Hexagon core [default: hexagonv68]
    #[arg(long)]
    cpu: Option<String>,
    /// The core has no HVX
    #[arg(long)]
    no_hvx: bool,
    /// What to print besides the diagnostics
    #[arg(long)]
    pub emit: Option<CheckFormat>,
    /// Apply the fixes that are not guesses: to the file itself, or, for `-` or a pipe, to standard output
    #[arg(long)]
    pub fix: bool,
    #[command(flatten)]
    preprocessor: PreprocessorArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CheckFormat {
    /// The first line of each legal packet, and its size in words
    Words,
    /// The whole report
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    /// The whole report
    Json,
}

impl CheckArgs {
    pub fn options(&self) -> CheckOptions {
        let mut options = CheckOptions::default();
        options.cpu = self.cpu.clone();
        options.hvx = !self.no_hvx;
        options.packets = self.emit.is_some();
        options.preprocessor = self.preprocessor.options(&self.file);
        options
    }
}

#[derive(Args)]
pub struct PreprocessorArgs {
    /// Search this directory for the files that assembly or C includes
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<String>,
    /// Define a macro for assembly or C; its value is 1 unless one is given
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl PreprocessorArgs {
    pub fn options(&self, input: &Path) -> PreprocessorOptions {
        let mut options = PreprocessorOptions::default();
        options.defines = self.defines.clone();
        options.include_dirs = self.include_dirs.clone();
        if !output::is_standard(input) {
            options.input_path = Some(input.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        }
        options.loader = Some(FileLoader::new(source_file::read_included));
        options
    }
}
