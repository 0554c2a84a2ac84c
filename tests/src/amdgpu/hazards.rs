//! No interpreter sees pipeline hazards, so LLVM's own hazard recognizer reads our finished code instead. It must
//! find nothing to add, and LLVM's verifier nothing wrong.

use anyhow::{Result, ensure};
use backlit_core::{Emit, OptLevel};

use super::{Gpu, compile};
use crate::execute::machine::Scratch;

pub(super) fn check(scratch: &Scratch, gpu: Gpu, ir: &str) -> Result<()> {
    let mut options = gpu.options(OptLevel::O2);
    options.emit = Some(Emit::Mir);
    let ours = compile(ir, &options)?.output;
    scratch.write("ours.mir", &ours)?;
    let [cpu, wave] = gpu.llvm_flags();
    let flags = [&cpu, &wave, "-run-pass=post-RA-hazard-rec", "-verify-machineinstrs", "ours.mir", "-o", "-"];
    let theirs = scratch.call("llc-22", flags)?;
    let (ours, theirs) = (bodies(&ours), bodies(&theirs));
    ensure!(ours.len() == theirs.len() && !ours.is_empty(), "LLVM read other functions");
    for (ours, theirs) in ours.into_iter().zip(theirs) {
        let (needed, found) = (waits(theirs), waits(ours));
        ensure!(needed <= found, "LLVM has {needed} waits where we have {found}:{theirs}");
    }
    Ok(())
}

fn bodies(mir: &str) -> Vec<&str> {
    mir.split("\nbody:").skip(1).filter_map(|rest| rest.split("\n...").next()).collect()
}

/// The wait states of each `S_NOP`, and 1 for each other instruction that is there only for a hazard.
fn waits(mir: &str) -> usize {
    let (mut total, mut previous) = (0, "");
    for line in mir.lines().map(str::trim) {
        total += match line.split([' ', ',']).collect::<Vec<_>>()[..] {
            ["S_NOP", count, ..] => count.parse().map_or(1, |count: usize| count + 1),
            // LLVM waits after a write to a lane mask without looking whether that is done already.
            ["S_WAITCNT_DEPCTR", ..] => usize::from(line != previous),
            ["V_NOP_e32", ..] => 1,
            _ => 0,
        };
        previous = line;
    }
    total
}
