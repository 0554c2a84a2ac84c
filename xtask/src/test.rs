//! Every check of the project.

use std::thread;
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
    /// `cargo install` from the packaged crates
    Install,
    /// Playwright's tests of the site and the packages
    Browser,
}

/// Runs these parts, or all of them.
pub fn run(parts: &[Part]) -> Result<()> {
    let tools = Tools::for_tests()?;
    let is_chosen = |part: &Part| parts.is_empty() || parts.contains(part);
    // Building the site keeps one core busy for minutes, so the parts that do not need it run meanwhile. They run
    // under `nice`, because the site takes longest and they can use every core that it leaves.
    thread::scope(|scope| {
        let mut site = is_chosen(&Part::Browser).then(|| scope.spawn(|| site::dist(&site::Build::default())));
        for &part in Part::value_variants().iter().filter(|part| is_chosen(part)) {
            let start = Instant::now();
            if part == Part::Browser
                && let Some(site) = site.take()
            {
                site.join().expect("building the site does not panic")?;
            }
            run_part(part, &tools)?;
            eprintln!("{part:?}: passed in {} s", start.elapsed().as_secs());
        }
        Ok(())
    })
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
            run("nice cargo clippy --quiet --workspace --all-targets -- -D warnings")
        }
        // The page's own crate needs a browser, so Playwright tests it.
        Part::Rust => run("nice cargo test --quiet --workspace --exclude backlit-web"),
        Part::Browser => {
            // The tests compare the page with the command.
            run("cargo build --quiet --workspace --exclude backlit-web --bin backlit")?;
            run("npx playwright test")
        }
        Part::Install => install::run(),
    }
}
