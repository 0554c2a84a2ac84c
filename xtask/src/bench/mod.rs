//! Benchmarks. Each is a module that measures Backlit beside a peer in the same run, and prints a table.

mod growth;
mod libraries;
mod measure;
mod packets;
mod page;
mod shapes;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::shell;

/// A benchmark is given the path of the `backlit` command.
type Benchmark = fn(&Path) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] =
    &[("libraries", libraries::run), ("growth", growth::run), ("packets", packets::run), ("page", page::run)];

/// Runs the benchmarks of these names, or all of them.
pub fn run(names: &[String]) -> Result<()> {
    let known: Vec<&str> = BENCHMARKS.iter().map(|&(name, _)| name).collect();
    for name in names {
        ensure!(known.contains(&name.as_str()), "unknown benchmark `{name}`; choose from {}", known.join(", "));
    }
    let backlit = product()?;
    for (name, benchmark) in BENCHMARKS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            benchmark(&backlit)?;
        }
    }
    Ok(())
}

/// The command that `$BACKLIT` names, or else a fresh release build.
fn product() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("BACKLIT") {
        return Ok(path.into());
    }
    shell::run(&mut shell::command("cargo build --release"))?;
    Ok(shell::target_dir().join("release/backlit"))
}
