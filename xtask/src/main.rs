//! Builds, serves, tests and measures Backlit.

mod bench;
mod shell;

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
}

fn main() -> Result<()> {
    std::env::set_current_dir(shell::root())?;
    match Task::parse() {
        Task::Bench { names } => bench::run(&names),
    }
}
