//! AMDGPU's code is assembled and linked, and its control flow is run in an interpreter.

mod random_flow;
mod wave;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use backlit_core::{CompileOptions, OptLevel, Report, Target};

use crate::execute::machine::Scratch;
use crate::filetest;

fn compile(ir: &str, level: OptLevel) -> Result<Report> {
    let mut options = CompileOptions::default();
    (options.target, options.opt_level, options.verify) = (Some(Target::Amdgpu), level, true);
    let report = backlit_core::compile(ir, &options)?;
    ensure!(!report.has_errors(), "{:?}", report.diagnostics);
    Ok(report)
}

/// Gives the symbols of the code object.
fn link(scratch: &Scratch, assembly: &str) -> Result<String> {
    scratch.write("code.s", assembly)?;
    scratch.call(
        "llvm-mc-22",
        ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", "code.s", "-o", "code.o"],
    )?;
    scratch.call("ld.lld-22", ["-shared", "--no-undefined", "code.o", "-o", "code.so"])?;
    scratch.call("llvm-nm-22", ["-D", "code.so"])
}

/// Each file in `tests/kernels` holds a kernel of its own name.
#[test]
fn kernels_link() {
    filetest::for_each(&filetest::files_under("kernels"), |path| {
        let (scratch, name) = (Scratch::new()?, path.file_stem().context("no name")?.to_string_lossy());
        for (flag, level) in [("-O2", OptLevel::O2), ("-O0", OptLevel::O2), ("-O0", OptLevel::O0)] {
            let report = compile(&clang(&scratch, path, flag)?, level).context(flag)?;
            ensure!(link(&scratch, &report.output)?.contains(&format!(" {name}.kd\n")), "no descriptor at {flag}");
        }
        Ok(())
    });
}

pub fn clang(scratch: &Scratch, path: &Path, level: &str) -> Result<String> {
    let language: &[&str] = match path.extension().is_some_and(|extension| extension == "hip") {
        true => &["-x", "hip", "--offload-arch=gfx1100", "--cuda-device-only", "-nogpuinc"],
        false => &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-cl-std=CL2.0"],
    };
    scratch.call(
        "clang-22",
        language.iter().chain(&["-nogpulib", level, "-S", "-emit-llvm", "-o", "-", &path.to_string_lossy()]),
    )
}

/// The file tests see only the text.
#[test]
fn file_tests_assemble() {
    let mut paths = filetest::files_under("files/amdgpu");
    let is_refused = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("refus"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll") && !is_refused(path));
    filetest::for_each(&paths, |path| {
        let ir = filetest::source_of(&std::fs::read_to_string(path)?);
        [OptLevel::O0, OptLevel::O2]
            .into_iter()
            .try_for_each(|level| link(&Scratch::new()?, &compile(&ir, level)?.output).map(drop))
    });
}

#[test]
fn a_line_of_assembly_leads_to_its_opcode() {
    let opcode = |line| backlit_core::instruction_facts(line, "gfx1100").map(|facts| facts.opcode);
    assert_eq!(opcode("\tv_add_nc_u32_e32 v0, v1, v2").as_deref(), Some("V_ADD_U32_e32"));
    assert_eq!(opcode("\tglobal_load_b64 v[0:1], v[2:3], off").as_deref(), Some("GLOBAL_LOAD_DWORDX2"));
    assert_eq!(opcode("kernel_name:"), None);
}

/// Each store takes 20 bytes with its constant and its wait, so the loop is longer than a branch can reach.
#[test]
fn long_branches_assemble() -> Result<()> {
    let stores: String =
        (100..7100).map(|value| format!("store volatile i32 {value}, ptr addrspace(1) %p\n")).collect();
    let ir = format!(
        "define void @long(ptr addrspace(1) %p, i1 inreg %skips, i1 inreg %repeats) {{\n\
         br i1 %skips, label %done, label %body\nbody:\n{stores}br i1 %repeats, label %body, label %done\n\
         done:\nret void\n}}"
    );
    let assembly = compile(&ir, OptLevel::O0)?.output;
    ensure!(assembly.contains("s_add_u32 s94, s94, .LBB") && assembly.contains("s_sub_u32 s94, s94, .Lpc"));
    link(&Scratch::new()?, &assembly).map(drop)
}

/// `SEEDS=n` tries more.
#[test]
fn each_lane_follows_its_own_path() {
    for seed in 0..std::env::var("SEEDS").map_or(60, |count| count.parse().unwrap()) {
        let program = random_flow::Program::new(seed);
        let (ir, expected) = (program.ir(), (0..wave::LANES as u32).map(|lane| program.run(lane)).collect::<Vec<_>>());
        for level in [OptLevel::O0, OptLevel::O2] {
            let found = compile(&ir, level).and_then(|report| wave::run(&report.output, random_flow::ARGUMENT));
            let found = found.unwrap_or_else(|error| panic!("seed {seed}, {level:?}: {error:#}\n{ir}"));
            assert_eq!(found[..], expected, "seed {seed}, {level:?}\n{ir}");
        }
    }
}
