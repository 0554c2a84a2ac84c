//! Builds, serves, tests and measures Backlit.

mod bench;
mod shell;
mod tables;

use anyhow::Result;
use clap::Parser;

/// Builds, serves, tests and measures Backlit. Each task installs the tools that it needs.
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Measure Backlit beside its peers
    Bench {
        /// Run only these benchmarks
        names: Vec<String>,
    },
    /// Write the instruction tables in isa/tables from the installed LLVM 22
    Tables {
        /// Write only the tables of these targets
        targets: Vec<String>,
    },
}

fn main() -> Result<()> {
    std::env::set_current_dir(shell::root())?;
    match Task::parse() {
        Task::Bench { names } => bench::run(&names),
        Task::Tables { targets } => tables::run(&targets),
    }
}
