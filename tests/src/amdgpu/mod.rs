//! AMDGPU's code is assembled and linked, and its control flow is run in an interpreter.

mod hazards;
mod matrix;
mod opencl;
mod random_flow;
mod scalar_spills;
mod tuning;
mod wave;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use backlit_core::{CompileOptions, OptLevel, Report, Target};

use crate::execute::machine::Scratch;
use crate::filetest;

/// A GPU and a size of wave that IR is compiled for.
#[derive(Clone, Copy, Debug)]
struct Gpu {
    cpu: &'static str,
    lanes: usize,
}

const GFX1100: Gpu = Gpu { cpu: "gfx1100", lanes: 32 };
const GFX1100_WAVE64: Gpu = Gpu { cpu: "gfx1100", lanes: 64 };
const GFX90A: Gpu = Gpu { cpu: "gfx90a", lanes: 64 };
const GFX942: Gpu = Gpu { cpu: "gfx942", lanes: 64 };

impl Gpu {
    fn options(self, level: OptLevel) -> CompileOptions {
        let mut options = CompileOptions::default();
        (options.target, options.cpu) = (Some(Target::Amdgpu), Some(self.cpu.to_owned()));
        (options.opt_level, options.verify) = (level, true);
        options
    }

    /// What tells llc and llvm-mc about it.
    fn llvm_flags(self) -> [String; 2] {
        [format!("-mcpu={}", self.cpu), format!("-mattr=+wavefrontsize{}", self.lanes)]
    }

    fn clang(self, scratch: &Scratch, path: &Path, level: &str) -> Result<String> {
        let (offload, cpu) = (format!("--offload-arch={}", self.cpu), format!("-mcpu={}", self.cpu));
        let language: &[&str] = match path.extension().is_some_and(|extension| extension == "hip") {
            true => &["-x", "hip", &offload, "--cuda-device-only", "-nogpuinc"],
            false => &["--target=amdgcn-amd-amdhsa", &cpu, "-cl-std=CL2.0"],
        };
        let wave = if self.lanes == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let lanes = format!("-DLANES={}", self.lanes);
        let path = path.to_string_lossy();
        scratch.call(
            "clang-22",
            language.iter().chain(&["-nogpulib", wave, &lanes, level, "-S", "-emit-llvm", "-o", "-", &path]),
        )
    }

    fn llc(self, scratch: &Scratch, ir: &str) -> Result<String> {
        scratch.write("code.ll", ir)?;
        let [cpu, wave] = self.llvm_flags();
        scratch.call("llc-22", ["-mtriple=amdgcn-amd-amdhsa", &cpu, &wave, "code.ll", "-o", "-"])
    }

    /// Gives the symbols of the code object.
    fn link(self, scratch: &Scratch, assembly: &str) -> Result<String> {
        scratch.write("code.s", assembly)?;
        let [cpu, wave] = self.llvm_flags();
        scratch.call(
            "llvm-mc-22",
            ["-triple=amdgcn-amd-amdhsa", &cpu, &wave, "-filetype=obj", "code.s", "-o", "code.o"],
        )?;
        scratch.call("ld.lld-22", ["-shared", "--no-undefined", "code.o", "-o", "code.so"])?;
        scratch.call("llvm-nm-22", ["-D", "code.so"])
    }
}

fn compile(ir: &str, options: &CompileOptions) -> Result<Report> {
    let report = backlit_core::compile(ir, options)?;
    ensure!(!report.has_errors(), "{:?}", report.diagnostics);
    Ok(report)
}

/// The lines of each function, by its name.
fn functions(assembly: &str) -> BTreeMap<&str, Vec<&str>> {
    let parts = assembly.split(",@function\n").skip(1).filter_map(|part| part.split_once(':'));
    let lines = |body| str::lines(body).map(str::trim).take_while(|line| !line.starts_with(".size")).collect();
    parts.map(|(head, body)| (head.lines().last().unwrap_or(head), lines(body))).collect()
}

/// Each file in `tests/kernels` holds a kernel of its own name.
#[test]
fn kernels_link_and_have_no_hazards() {
    filetest::for_each(&filetest::files_under("kernels"), |path| {
        let (scratch, name) = (Scratch::new()?, path.file_stem().context("no name")?.to_string_lossy());
        let check_link = |gpu: Gpu, ir: &str, level| {
            let symbols = gpu.link(&scratch, &compile(ir, &gpu.options(level))?.output)?;
            ensure!(symbols.contains(&format!(" {name}.kd\n")), "no descriptor");
            Ok(())
        };
        for gpu in [GFX1100, GFX1100_WAVE64, GFX90A, GFX942] {
            let ir = gpu.clang(&scratch, path, "-O2")?;
            check_link(gpu, &ir, OptLevel::O2).with_context(|| format!("{gpu:?}"))?;
            hazards::check(&scratch, gpu, &ir).with_context(|| format!("{gpu:?}"))?;
        }
        for (gpu, level) in [(GFX1100, OptLevel::O2), (GFX1100, OptLevel::O0), (GFX90A, OptLevel::O0)] {
            let ir = gpu.clang(&scratch, path, "-O0")?;
            check_link(gpu, &ir, level).with_context(|| format!("{gpu:?} from -O0, at {level:?}"))?;
        }
        Ok(())
    });
}

/// IR for gfx1100.
pub fn clang(scratch: &Scratch, path: &Path, level: &str) -> Result<String> {
    GFX1100.clang(scratch, path, level)
}

/// The file tests see only the text.
#[test]
fn file_tests_assemble() {
    let mut paths = filetest::files_under("files/amdgpu");
    let is_refused = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("refus"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll") && !is_refused(path));
    filetest::for_each(&paths, |path| {
        let ir = filetest::source_of(&std::fs::read_to_string(path)?);
        let settings: &[(Gpu, OptLevel)] = match path.file_stem().and_then(|stem| stem.to_str()) {
            Some("wave64" | "gfx1100-wave64") => &[(GFX1100_WAVE64, OptLevel::O2)],
            Some("gfx942") => &[(GFX942, OptLevel::O0), (GFX942, OptLevel::O2)],
            Some("accumulators") => &[(GFX90A, OptLevel::O0), (GFX90A, OptLevel::O2), (GFX942, OptLevel::O2)],
            Some("rdna-lanes") => &[(GFX1100, OptLevel::O0), (GFX1100, OptLevel::O2)],
            _ => &[(GFX1100, OptLevel::O0), (GFX1100, OptLevel::O2), (GFX90A, OptLevel::O2), (GFX942, OptLevel::O2)],
        };
        for &(gpu, level) in settings {
            let report = compile(&ir, &gpu.options(level)).with_context(|| format!("{gpu:?}"))?;
            gpu.link(&Scratch::new()?, &report.output).with_context(|| format!("{gpu:?}"))?;
            if level == OptLevel::O2 && path.parent().is_some_and(|folder| folder.ends_with("select")) {
                compare_with_llc(gpu, &ir, &report.output).with_context(|| format!("{gpu:?}"))?;
            }
        }
        Ok(())
    });
}

/// A function that is named like a mnemonic, up to a dot, must have that instruction in our code and in llc's.
fn compare_with_llc(gpu: Gpu, ir: &str, ours: &str) -> Result<()> {
    let scratch = Scratch::new()?;
    for (compiler, assembly) in [("Backlit", ours), ("llc", &gpu.llc(&scratch, ir)?)] {
        let functions = functions(assembly);
        ensure!(functions.len() == ir.matches("\ndefine ").count(), "some functions of {compiler} were not found");
        for (name, lines) in functions {
            let mnemonic = name.split('.').next().unwrap_or(name);
            let is_mnemonic = ["v_", "s_", "ds_"].iter().any(|prefix| name.starts_with(prefix));
            ensure!(!is_mnemonic || lines.iter().any(|line| line.starts_with(mnemonic)), "{compiler} lacks {name}");
        }
    }
    hazards::check(&scratch, gpu, ir)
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
    let assembly = compile(&ir, &GFX1100.options(OptLevel::O0))?.output;
    ensure!(assembly.contains("s_add_u32 s92, s92, .LBB") && assembly.contains("s_sub_u32 s92, s92, .Lpc"));
    GFX1100.link(&Scratch::new()?, &assembly).map(drop)
}

/// `SEEDS=n` tries more.
#[test]
fn each_lane_follows_its_own_path() {
    for seed in 0..std::env::var("SEEDS").map_or(60, |count| count.parse().unwrap()) {
        let program = random_flow::Program::new(seed);
        let wide = if seed % 2 == 0 { GFX1100_WAVE64 } else { GFX942 };
        for (gpu, level) in [(GFX1100, OptLevel::O0), (GFX1100, OptLevel::O2), (wide, OptLevel::O2)] {
            let features = format!(r#") "target-features"="+wavefrontsize{}" {{"#, gpu.lanes);
            let ir = program.ir().replacen(") {", &features, 1);
            let expected: Vec<u32> = (0..gpu.lanes as u32).map(|lane| program.run(lane)).collect();
            let found = compile(&ir, &gpu.options(level))
                .and_then(|report| wave::run(&report.output, gpu.lanes, random_flow::ARGUMENT))
                .unwrap_or_else(|error| panic!("seed {seed}, {gpu:?}, {level:?}: {error:#}\n{ir}"));
            assert_eq!(found, expected, "seed {seed}, {gpu:?}, {level:?}\n{ir}");
        }
    }
}
