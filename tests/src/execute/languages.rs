//! IR as people bring it: with debug information, unwinding, Rust's `core` linked in, or made for another machine.
//! Each program in `tests/languages` checks itself, and exits with the number of the first check that fails.

use std::path::Path;

use anyhow::{Result, ensure};
use backlit_core::CompileOptions;

use super::machine::{MACHINES, Scratch};
use crate::filetest::{files_under, for_each};

#[test]
fn foreign_programs() {
    for_each(&files_under("languages"), |path| {
        for (flags, ir) in variants(path)? {
            for machine in &MACHINES {
                let mut options = CompileOptions::default();
                (options.target, options.cpu) = (Some(machine.target), Some(machine.cpu.to_owned()));
                let report = backlit_core::compile(&ir, &options)?;
                ensure!(!report.has_errors(), "{flags} on {}: {:?}", machine.target, report.diagnostics);
                let status = machine.run(&report.output, machine.cpu)?.status;
                ensure!(status == Some(0), "{flags} on {}: exits with {status:?}", machine.target);
            }
        }
        Ok(())
    });
}

/// The program's IR for each of a few sets of flags.
fn variants(path: &Path) -> Result<Vec<(&'static str, String)>> {
    const RUSTC: &str =
        "rustc --edition=2024 --crate-type=staticlib --emit=llvm-ir=-,link -Clto -Cpanic=abort -Ccodegen-units=1";
    const CLANG: &str = "clang-22 --target=armv7a-linux-gnueabihf -mfpu=neon -fno-rtti -w -S -emit-llvm -o -";
    let (command, choices) = match path.extension().and_then(|extension| extension.to_str()) {
        Some("rs") => (RUSTC, &["-Copt-level=0", "-Copt-level=3"][..]),
        Some("cpp") => (CLANG, &["-O0 -g", "-Os", "-O3 -g"][..]),
        _ => (CLANG, &["-O3"][..]),
    };
    let (scratch, source) = (Scratch::new()?, path.to_string_lossy());
    let make = |flags: &'static str| {
        let mut words = command.split(' ').chain(flags.split(' ')).chain([&*source]);
        Ok((flags, scratch.call(words.next().unwrap(), words)?))
    };
    choices.iter().copied().map(make).collect()
}
