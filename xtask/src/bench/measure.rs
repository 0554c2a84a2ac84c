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

/// The best time of a few runs, from start to exit, and the peak memory, which GNU time reports.
pub fn best_cost(command: &Command) -> Result<Cost> {
    let report = shell::target_dir().join("bench-memory");
    let mut timed = shell::command("time -f %M -o");
    timed.arg(&report).arg(command.get_program()).args(command.get_args());
    let mut milliseconds = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        shell::output(&mut timed)?;
        milliseconds = milliseconds.min(1000.0 * start.elapsed().as_secs_f64());
    }
    let kilobytes: f64 = fs::read_to_string(report)?.trim().parse().context("`time` is not GNU time")?;
    Ok(Cost { milliseconds, megabytes: kilobytes / 1024.0 })
}
