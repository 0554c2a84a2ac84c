//! Builds, serves, tests and measures Backlit.

mod bench;
mod install;
mod shell;
mod site;
mod tables;
mod test;
mod tools;

use anyhow::Result;
use clap::Parser;

/// Builds, serves, tests and measures Backlit. Each task installs the tools that it needs.
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Build the playground, serve it, and rebuild it on every change
    Serve {
        #[command(flatten)]
        build: site::Build,
        /// The port on 127.0.0.1
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the static site in dist/
    Dist(site::Build),
    /// Build the manual in target/book/, with live examples
    Book,
    /// Run the linters and all tests
    Test {
        /// Run only these parts
        parts: Vec<test::Part>,
    },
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
        Task::Serve { build, port } => site::serve(&build, port),
        Task::Dist(build) => site::dist(&build),
        Task::Book => site::book(),
        Task::Test { parts } => test::run(&parts),
        Task::Bench { names } => bench::run(&names),
        Task::Tables { targets } => tables::run(&targets),
    }
}
