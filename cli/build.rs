//! Chooses how to link the command on Linux, where its start is a good part of a short compilation.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |key, value| env::var(key).is_ok_and(|values| values.split(',').any(|found| found == value));
    let is_static = has("CARGO_CFG_TARGET_FEATURE", "crt-static");
    if !has("CARGO_CFG_TARGET_OS", "linux") || !has("CARGO_CFG_TARGET_ENV", "gnu") || is_static {
        return;
    }
    // At a fixed address, since otherwise every start would relocate ten thousand pointers.
    let mut arguments = vec!["-no-pie".to_owned()];
    if has("PROFILE", "release") && env::var_os("HOST") == env::var_os("TARGET") {
        arguments = static_arguments(&arguments).unwrap_or(arguments);
    }
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
}

/// Adds what links the C library statically, if a trial program then runs on this machine.
///
/// `+crt-static` would do that too, but a workspace cannot ask for it without breaking its procedural macros.
fn static_arguments(others: &[String]) -> Option<Vec<String>> {
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    // Rust asks for the shared libraries. The linker finds these scripts first, which name the archives.
    for (library, archives) in [("c", "-l:libc.a -lgcc_eh -lgcc"), ("m", "-l:libm.a"), ("gcc_s", "-lgcc_eh")] {
        fs::write(folder.join(format!("lib{library}.so")), format!("GROUP({archives})\n")).ok()?;
    }
    let arguments = [others, &["-static".to_owned(), format!("-L{}", folder.display())]].concat();
    trial_runs(&folder, &arguments)?.then_some(arguments)
}

fn trial_runs(folder: &Path, arguments: &[String]) -> Option<bool> {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    let text = "fn main() { std::thread::spawn(|| (std::env::args().count() as f64).ln()).join().unwrap(); }";
    fs::write(&source, text).ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.arg(source).arg("-o").arg(&program);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Some(rustc.output().ok()?.status.success() && Command::new(program).output().ok()?.status.success())
}
