//! How time and memory grow: each shape of input is compiled at one size, and at ten times that.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure::compare;
use super::shapes::SHAPES;
use crate::shell;

const SMALL: usize = 2_000;
/// The flags of each column.
const MACHINES: [&str; 4] = ["--target hexagon", "--target arm", "--target arm --cpu cortex-m4", "--target amdgpu"];

pub fn run(backlit: &Path) -> Result<()> {
    println!("Each cell gives the time, and then how much time and memory grow with ten times the input.\n");
    println!("| Shape | Lines | Hexagon | A32 | Thumb | AMDGPU |");
    println!("| --- | ---: | --- | --- | --- | --- |");
    for (name, make) in SHAPES {
        let inputs = [make(SMALL), make(10 * SMALL)];
        let mut cells = MACHINES.map(|_| String::new());
        for (machine, cell) in MACHINES.iter().zip(&mut cells).take(machine_count(name)) {
            let compilation = |nth: usize| compilation(backlit, machine, &inputs[nth], nth);
            let [small, large] = compare([compilation(0)?, compilation(1)?])?;
            let (time, memory) = (large.times_as_long_as(&small), large.megabytes / small.megabytes);
            *cell = format!("{:.0} ms; {time}, {memory:.1}", small.milliseconds());
        }
        println!("| {name} | {} | {} |", inputs[0].lines().count(), cells.join(" | "));
    }
    Ok(())
}

/// How many of [`MACHINES`] take the shape.
fn machine_count(shape: &str) -> usize {
    match shape {
        "many packets" => 1,
        // A GPU has no registers for so many arguments, or for a mask for each open loop or pending case.
        "deep loops" | "deep counted loops" | "switch that falls through" | "many arguments" => 3,
        _ => 4,
    }
}

fn compilation(backlit: &Path, machine: &str, input: &str, nth: usize) -> Result<Command> {
    let [source, output] = ["in", "out"].map(|end| shell::target_dir().join(format!("growth-{nth}.{end}")));
    fs::create_dir_all(shell::target_dir())?;
    fs::write(&source, input)?;
    let mut command = Command::new(backlit);
    command.args(["compile", "--threads", "1"]).args(machine.split(' ')).arg("-o").args([output, source]);
    Ok(command)
}
