//! LLVM's machine verifier accepts our MIR after every pass that changes it, on every target.

use anyhow::{Context, Result, ensure};
use backlit_core::{CompileOptions, Emit, Stages, Target, compile, passes};

use crate::execute::machine::{MACHINES, Scratch};
use crate::filetest::{files_under, for_each};

/// Between them they have loops, switches, calls, frames, divergent branches and shared memory.
const PROGRAMS: [&str; 2] = ["control.c", "loops.c"];
const KERNELS: [&str; 2] = ["compact.cl", "mandelbrot.cl"];

#[test]
fn hexagon_and_arm() {
    let mut paths = files_under("programs");
    paths.retain(|path| PROGRAMS.iter().any(|name| path.ends_with(name)));
    for_each(&paths, |path| {
        let scratch = Scratch::new()?;
        for machine in &MACHINES {
            let flags = ["-O1", "-S", "-emit-llvm", &path.to_string_lossy(), "-o", "-"];
            verify_stages(&scratch, &machine.clang(&scratch, &flags)?, machine.target)?;
        }
        Ok(())
    });
}

#[test]
fn amdgpu() {
    let mut paths = files_under("kernels");
    paths.retain(|path| KERNELS.iter().any(|name| path.ends_with(name)));
    for_each(&paths, |path| {
        let scratch = Scratch::new()?;
        verify_stages(&scratch, &crate::amdgpu::clang(&scratch, path, "-O2")?, Target::Amdgpu)
    });
}

fn verify_stages(scratch: &Scratch, ir: &str, target: Target) -> Result<()> {
    let mut options = CompileOptions::default();
    (options.target, options.stages) = (Some(target), Stages::All);
    let stages = compile(ir, &options)?.stages;
    (options.stages, options.emit) = (Stages::None, Some(Emit::Mir));
    let (mut verified, mut has_exact_live_ins) = (0, false);
    for pass in passes(target).into_iter().skip_while(|pass| !pass.name.ends_with("-isel")) {
        // Later passes drop `IMPLICIT_DEF`s, and the prologue reads registers that are not listed.
        has_exact_live_ins |= pass.name == "regalloc";
        has_exact_live_ins &= !pass.name.contains("pseudo") && pass.name != "prologepilog";
        if !stages.iter().any(|stage| stage.pass == pass.name && stage.changed) {
            continue;
        }
        options.stop_after = Some(pass.name.clone());
        let report = compile(ir, &options)?;
        ensure!(!report.has_errors(), "{:?}", report.diagnostics);
        let mut mir = report.output;
        if has_exact_live_ins {
            mir = mir.replace("tracksRegLiveness: false", "tracksRegLiveness: true");
        }
        scratch.write("stage.mir", &mir)?;
        scratch
            .call("llc-22", ["-run-pass=none", "-verify-machineinstrs", "stage.mir", "-o", "verified.mir"])
            .with_context(|| format!("{target}, after `{}`", pass.name))?;
        verified += 1;
    }
    ensure!(verified >= 8, "only {verified} passes changed the code");
    Ok(())
}
