//! Every check of the project.

use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use crate::tools::Tools;
use crate::{install, shell, site};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Part {
    /// rustfmt, clippy, oxlint and the TypeScript checker
    Lint,
    /// Cargo's tests, with those that use LLVM and QEMU
    Rust,
    /// Playwright's tests of the site and the packages
    Browser,
    /// `cargo install` from a git URL and from the packaged crates
    Install,
}

/// Runs these parts, or all of them.
pub fn run(parts: &[Part]) -> Result<()> {
    let tools = Tools::for_tests()?;
    for part in Part::value_variants().iter().filter(|part| parts.is_empty() || parts.contains(part)) {
        let start = Instant::now();
        run_part(*part, &tools)?;
        eprintln!("{part:?}: passed in {} s", start.elapsed().as_secs());
    }
    Ok(())
}

fn run_part(part: Part, tools: &Tools) -> Result<()> {
    let run = |line: &str| {
        eprintln!("$ {line}");
        shell::run(&mut tools.command(line))
    };
    match part {
        Part::Lint => {
            run("cargo fmt --all --check")?;
            run("npm run --silent lint")?;
            run("cargo clippy --quiet --workspace --all-targets -- -D warnings")
        }
        // The page's own crate needs a browser, so Playwright tests it.
        Part::Rust => run("cargo test --quiet --workspace --exclude backlit-web"),
        Part::Browser => {
            // The tests compare the page with the command.
            run("cargo build --quiet --workspace --exclude backlit-web --bin backlit")?;
            site::dist(&site::Build::default())?;
            run("npx playwright test")
        }
        Part::Install => install::run(),
    }
}
