//! The `test:` line, which takes the flags of the `backlit` command.

use anyhow::Result;
use backlit_core::{CheckOptions, CompileOptions, Emit, OptLevel, Report, Target};
use clap::{Parser, ValueEnum};

#[derive(Clone, Parser)]
#[command(no_binary_name = true)]
pub struct Command {
    #[arg(skip)]
    pub line: String,
    action: Action,
    #[arg(long)]
    target: Option<Target>,
    #[arg(long)]
    cpu: Option<String>,
    #[arg(short = 'O', default_value = "2")]
    level: u8,
    #[arg(long, value_delimiter = ',')]
    run_pass: Option<Vec<String>>,
    #[arg(long, value_delimiter = ',')]
    disable_pass: Vec<String>,
    #[arg(long)]
    stop_after: Option<String>,
    #[arg(long, value_parser = ["asm", "mir"])]
    emit: Option<String>,
    #[arg(long)]
    function_sections: bool,
    #[arg(long)]
    data_sections: bool,
    #[arg(long)]
    no_hvx: bool,
    /// Directives that start with this and a `-` apply too.
    #[arg(long)]
    pub prefix: Option<String>,
    /// Compares the whole result with the `.snap` file.
    #[arg(long)]
    pub snapshot: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    Compile,
    Check,
}

impl Command {
    pub fn parse(line: &str) -> Result<Command> {
        Ok(Command { line: line.to_owned(), ..Command::try_parse_from(line.split_whitespace())? })
    }

    pub fn run(&self, source: &str) -> Result<Report> {
        if self.action == Action::Check {
            let mut options = CheckOptions::default();
            options.cpu.clone_from(&self.cpu);
            options.hvx = !self.no_hvx;
            return Ok(backlit_core::check(source, &options)?);
        }
        let mut options = CompileOptions::default();
        options.target = self.target;
        options.cpu.clone_from(&self.cpu);
        options.opt_level = if self.level == 0 { OptLevel::O0 } else { OptLevel::O2 };
        options.run_pass = self.run_pass.clone().map(|names| names.into_iter().filter(|name| name != "none").collect());
        options.disable_pass.clone_from(&self.disable_pass);
        options.stop_after.clone_from(&self.stop_after);
        options.emit = self.emit.as_ref().map(|format| if format == "mir" { Emit::Mir } else { Emit::Asm });
        (options.function_sections, options.data_sections) = (self.function_sections, self.data_sections);
        (options.remarks, options.packets, options.verify) = (true, true, true);
        Ok(backlit_core::compile(source, &options)?)
    }

    pub fn without_pass(&self, pass: &str) -> Command {
        let mut command = self.clone();
        match &mut command.run_pass {
            Some(passes) => passes.retain(|name| name != pass),
            None => command.disable_pass.push(pass.to_owned()),
        }
        command
    }
}
