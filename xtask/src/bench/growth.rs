//! How time and memory grow: each shape of input is compiled at one size, and at ten times that.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure::{Cost, best_cost};
use super::shapes::SHAPES;
use crate::shell;

const SMALL: usize = 2_000;

pub fn run(backlit: &Path) -> Result<()> {
    println!("| Shape | Target | Lines | Time | Memory | Time at 10x | Memory at 10x |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for (name, make) in SHAPES {
        let inputs = [make(SMALL), make(10 * SMALL)];
        let targets = match *name {
            "many packets" => &["hexagon"][..],
            // A GPU has no registers for so many arguments, or for a mask for each open loop or pending case.
            "deep loops" | "deep counted loops" | "switch that falls through" | "many arguments" => &["hexagon", "arm"],
            _ => &["hexagon", "arm", "amdgpu"],
        };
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

fn measure(backlit: &Path, target: &str, input: &str) -> Result<Cost> {
    let [source, output] = ["in", "out"].map(|end| shell::target_dir().join(format!("growth.{end}")));
    fs::create_dir_all(shell::target_dir())?;
    fs::write(&source, input)?;
    best_cost(
        Command::new(backlit).args(["compile", "--threads", "1", "--target", target, "-o"]).args([output, source]),
    )
}
