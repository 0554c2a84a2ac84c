//! How time and memory grow: each shape of input is compiled at one size, and at ten times that.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use super::shapes::SHAPES;
use crate::shell;

const SMALL: usize = 2_000;
const RUNS: usize = 3;

pub fn run(backlit: &Path) -> Result<()> {
    println!("| Shape | Target | Lines | Time | Memory | Time at 10x | Memory at 10x |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for (name, make) in SHAPES {
        let inputs = [make(SMALL), make(10 * SMALL)];
        let targets = if *name == "many packets" { &["hexagon"][..] } else { &["hexagon", "arm"] };
        for target in targets {
            let (small, large) = (measure(backlit, target, &inputs[0])?, measure(backlit, target, &inputs[1])?);
            println!(
                "| {name} | {target} | {} | {:.0} ms | {:.0} MB | {:.1}x | {:.1}x |",
                inputs[0].lines().count(),
                small.milliseconds,
                small.megabytes,
                large.milliseconds / small.milliseconds,
                large.megabytes / small.megabytes,
            );
        }
    }
    Ok(())
}

struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

/// The best of a few runs on one thread. GNU time reports the peak memory.
fn measure(backlit: &Path, target: &str, input: &str) -> Result<Cost> {
    let [source, output, memory] = ["in", "out", "memory"].map(|end| shell::target_dir().join(format!("growth.{end}")));
    fs::create_dir_all(shell::target_dir())?;
    fs::write(&source, input)?;
    let mut command = shell::command("time -f %M -o");
    command
        .arg(&memory)
        .arg(backlit)
        .args(["compile", "--threads", "1", "--target", target, "-o"])
        .args([output, source]);
    let mut milliseconds = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        shell::output(&mut command)?;
        milliseconds = milliseconds.min(1000.0 * start.elapsed().as_secs_f64());
    }
    let kilobytes: f64 = fs::read_to_string(memory)?.trim().parse().context("`time` is not GNU time")?;
    Ok(Cost { milliseconds, megabytes: kilobytes / 1024.0 })
}
