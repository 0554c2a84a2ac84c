//! Every check of the project.

use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use crate::tools::Tools;
use crate::{shell, site};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Part {
    /// rustfmt, clippy, oxlint and the TypeScript checker
    Lint,
    /// Cargo's tests, with those that use LLVM and QEMU
    Rust,
    /// Playwright's tests of the site and the packages
    Browser,
}

/// Runs these parts, or all of them.
pub fn run(parts: &[Part]) -> Result<()> {
    let tools = Tools::for_tests()?;
    for part in Part::value_variants().iter().filter(|part| parts.is_empty() || parts.contains(part)) {
        let start = Instant::now();
        if *part == Part::Browser {
            site::dist(&site::Build::default())?;
        }
        for line in commands(*part) {
            eprintln!("$ {line}");
            shell::run(&mut tools.command(line))?;
        }
        eprintln!("{part:?}: passed in {} s", start.elapsed().as_secs());
    }
    Ok(())
}

fn commands(part: Part) -> &'static [&'static str] {
    match part {
        Part::Lint => &[
            "cargo fmt --all --check",
            "npm run --silent lint",
            "cargo clippy --quiet --workspace --all-targets -- -D warnings",
        ],
        // The page's own crate needs a browser, so Playwright tests it.
        Part::Rust => &["cargo test --quiet --workspace --exclude backlit-web"],
        Part::Browser => &["npx playwright test"],
    }
}
