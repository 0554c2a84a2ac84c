//! The time and memory that a command takes.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::shell;

const RUNS: usize = 5;

pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
}

/// The best time of each command, from start to exit, and its peak memory. They take turns, so that a slow moment of
/// the machine falls on both.
pub fn compare(mut commands: [Command; 2]) -> Result<[Cost; 2]> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..RUNS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let start = Instant::now();
            shell::output(command)?;
            *best = best.min(1000.0 * start.elapsed().as_secs_f64());
        }
    }
    let cost = |nth: usize| peak_megabytes(&commands[nth]).map(|megabytes| Cost { milliseconds: best[nth], megabytes });
    Ok([cost(0)?, cost(1)?])
}

/// A run of its own, since GNU time would add its start to the time.
fn peak_megabytes(command: &Command) -> Result<f64> {
    let report = shell::target_dir().join("bench-memory");
    shell::output(shell::command("time -f %M -o").arg(&report).arg(command.get_program()).args(command.get_args()))?;
    let kilobytes: f64 = fs::read_to_string(report)?.trim().parse().context("`time` is not GNU time")?;
    Ok(kilobytes / 1024.0)
}
