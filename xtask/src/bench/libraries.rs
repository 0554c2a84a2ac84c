//! Compiles real C libraries beside llc: the time and memory that takes, and the size, stack frames and
//! executed steps of the code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::measure::{Cost, compare};
use crate::shell;

const LIBRARIES: &[&str] = &["stb_image", "stb_sprintf", "stb_dxt", "xxhash"];
const STANDARD_HEADERS: [&str; 4] = ["assert.h", "math.h", "stdlib.h", "string.h"];

/// A processor that QEMU runs.
struct Machine {
    name: &'static str,
    target: &'static str,
    cpu: &'static str,
    triple: &'static str,
    clang_flags: &'static str,
    llc_flags: &'static str,
    assembler_flags: &'static str,
    libraries: &'static [&'static str],
}

const HEXAGON: Machine = Machine {
    name: "hexagon",
    target: "hexagon",
    cpu: "hexagonv67",
    triple: "hexagon-unknown-elf",
    clang_flags: "-G0 -fno-vectorize -fno-slp-vectorize",
    llc_flags: "-hexagon-small-data-threshold=0",
    assembler_flags: "",
    libraries: LIBRARIES,
};

const ARM: Machine = Machine {
    name: "arm",
    target: "arm",
    cpu: "cortex-a15",
    triple: "armv7a-unknown-linux-gnueabihf",
    clang_flags: "-marm -mfpu=vfpv4 -fno-vectorize -fno-slp-vectorize",
    llc_flags: "",
    assembler_flags: "",
    libraries: LIBRARIES,
};

const HVX: Machine = Machine {
    name: "hvx",
    clang_flags: "-G0 -mhvx -mhvx-length=128b -fvectorize",
    assembler_flags: "-mhvx -mattr=+hvx-length128b",
    libraries: &["hvx_kernels", "plain_loops", "stb_image"],
    ..HEXAGON
};

const NEON: Machine = Machine {
    name: "neon",
    clang_flags: "-mthumb -mfpu=neon-vfpv4",
    llc_flags: "-mattr=+neon",
    libraries: &["neon_kernels", "plain_loops", "stb_image"],
    ..ARM
};

const M4: Machine = Machine {
    name: "m4",
    cpu: "cortex-m4",
    triple: "thumbv7em-unknown-linux-gnueabihf",
    clang_flags: "-fno-vectorize -fno-slp-vectorize",
    // The others compute with `double`, which the test runtime cannot do on this core.
    libraries: &["stb_image", "xxhash"],
    ..ARM
};

const MACHINES: [Machine; 5] = [HEXAGON, HVX, ARM, NEON, M4];

/// What one compiler made of a library.
struct Outcome {
    cost: Cost,
    bytes: f64,
    steps: f64,
    printed: Vec<u8>,
}

pub fn run(backlit: &Path) -> Result<()> {
    for (header, package) in [("stb/stb_image.h", "libstb-dev"), ("xxhash.h", "libxxhash-dev")] {
        ensure!(Path::new("/usr/include").join(header).exists(), "`{header}` is missing; on Debian, install {package}");
    }
    let (bench, backlit) = (Bench::new()?, backlit.canonicalize()?);
    println!("| Target | Library | Lines of IR | llc -O2 | Backlit | Faster by | Memory | Size | Frames | Steps |");
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    for machine in &MACHINES {
        let runtime = ["../runtime/runtime.c", "../runtime/bare.c", "support/heap.c"].map(source);
        shell::output(bench.clang(machine).args(["-ffreestanding", "-c"]).args(runtime))?;
        for library in machine.libraries {
            let Machine { name, target, cpu, llc_flags, .. } = machine;
            shell::output(
                bench.clang(machine).args(["-S", "-emit-llvm", "-o", "in.ll"]).arg(source(&format!("{library}.c"))),
            )?;
            let lines = fs::read_to_string(bench.folder.join("in.ll"))?.lines().count();
            let llc = || bench.compilation(Path::new("llc-22"), &format!("-O2 -mcpu={cpu} {llc_flags}"), "theirs.s");
            let own = |output| {
                bench.compilation(&backlit, &format!("compile --threads 1 --target {target} --cpu {cpu}"), output)
            };
            let their_frames = frame_bytes_of_llc(llc(), &bench.folder.join("theirs.s"))?;
            let our_frames = frame_bytes_of_backlit(own("report.json"), &bench.folder.join("report.json"))?;
            let [their_cost, our_cost] = compare([llc(), own("ours.s")])?;
            let (theirs, ours) =
                (bench.try_out(machine, "theirs.s", their_cost)?, bench.try_out(machine, "ours.s", our_cost)?);
            ensure!(ours.printed == theirs.printed, "{library} behaves differently on {name}");
            println!(
                "| {name} | {library} | {lines} | {:.0} ms | {:.1} ms | {} | {:.0} MB (llc {:.0}) | {:.2} | {:.2} | {:.2} |",
                theirs.cost.milliseconds(),
                ours.cost.milliseconds(),
                theirs.cost.times_as_long_as(&ours.cost),
                ours.cost.megabytes,
                theirs.cost.megabytes,
                ours.bytes / theirs.bytes,
                our_frames / their_frames,
                ours.steps / theirs.steps,
            );
        }
    }
    Ok(())
}

/// The sum over all functions. `compilation` writes `assembly`.
fn frame_bytes_of_llc(mut compilation: Command, assembly: &Path) -> Result<f64> {
    let compiled = compilation.arg("-pass-remarks-analysis=prologepilog").output()?;
    let remarks = String::from_utf8_lossy(&compiled.stderr);
    ensure!(compiled.status.success(), "llc failed: {remarks}");
    let size = |remark: &str| remark.split_once(" stack bytes")?.0.rsplit(' ').next()?.parse::<f64>().ok();
    // llc's figures leave out the two words that Hexagon's `allocframe` pushes.
    let link_bytes = 8 * fs::read_to_string(assembly)?.matches("allocframe").count();
    Ok(remarks.lines().filter_map(size).sum::<f64>() + link_bytes as f64)
}

/// `compilation` writes `report`.
fn frame_bytes_of_backlit(mut compilation: Command, report: &Path) -> Result<f64> {
    shell::output(compilation.args(["--emit", "json"]))?;
    let report: Value = serde_json::from_slice(&fs::read(report)?)?;
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let resources = list(&report["functions"]).into_iter().flat_map(|function| list(&function["resources"]));
    Ok(resources
        .filter(|resource| resource["name"] == "stack bytes")
        .filter_map(|frame| frame["amount"].as_f64())
        .sum())
}

fn source(name: &str) -> PathBuf {
    shell::root().join("tests/libraries").join(name)
}

/// A folder with the headers and the QEMU plugin, in which the tools run.
struct Bench {
    folder: PathBuf,
}

impl Bench {
    fn new() -> Result<Bench> {
        let bench = Bench { folder: shell::target_dir().join("bench-libraries") };
        fs::create_dir_all(&bench.folder)?;
        for header in STANDARD_HEADERS {
            fs::write(bench.folder.join(header), "#include \"libc.h\"\n")?;
        }
        // The host's other headers do not fit these targets, so its folder must stay off the path.
        fs::copy("/usr/include/xxhash.h", bench.folder.join("xxhash.h"))?;
        let version = shell::output(&mut shell::command("qemu-arm --version"))?;
        let major: u32 = version.split([' ', '.']).find_map(|word| word.parse().ok()).context("no QEMU version")?;
        let plugin =
            format!("clang-22 -O2 -shared -fPIC -fuse-ld=lld -DAPI_VERSION={} -o steps.so", 1 + u8::from(major >= 9));
        shell::output(bench.command(&plugin).arg(source("support/steps.c")))?;
        Ok(bench)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = shell::command(line);
        command.current_dir(&self.folder);
        command
    }

    fn clang(&self, Machine { triple, cpu, clang_flags, .. }: &Machine) -> Command {
        let mut clang = self.command(&format!(
            "clang-22 --target={triple} -mcpu={cpu} {clang_flags} -O2 -w -fno-pic -ffp-contract=off \
             -nostdlibinc -I. -I/usr/include/stb"
        ));
        clang.arg("-I").arg(source("support")).arg("-I").arg(source("../runtime"));
        clang
    }

    /// Compiles `in.ll` with a compiler and its flags.
    fn compilation(&self, compiler: &Path, flags: &str, output: &str) -> Command {
        let mut command = Command::new(compiler);
        command.args(flags.split_whitespace()).arg(self.folder.join("in.ll")).arg("-o").arg(self.folder.join(output));
        command
    }

    /// Assembles a compiler's output, and runs it.
    fn try_out(&self, machine: &Machine, assembly: &str, cost: Cost) -> Result<Outcome> {
        let Machine { target, cpu, triple, assembler_flags, .. } = machine;
        let assemble =
            format!("llvm-mc-22 -triple={triple} -mcpu={cpu} {assembler_flags} -filetype=obj {assembly} -o out.o");
        shell::output(&mut self.command(&assemble))?;
        let sections = shell::output(&mut self.command("llvm-size-22 -A out.o"))?;
        let code = sections.lines().filter(|line| line.starts_with(".text"));
        let bytes = code.filter_map(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok()).sum();

        shell::output(&mut self.command("ld.lld-22 out.o runtime.o bare.o heap.o -o program"))?;
        let ran = self.command(&format!("qemu-{target} -plugin ./steps.so program")).output()?;
        ensure!(ran.status.success(), "the program from {assembly} failed: {}", ran.status);
        let steps = String::from_utf8_lossy(&ran.stderr).trim().parse().context("QEMU counted no steps")?;
        Ok(Outcome { cost, bytes, steps, printed: ran.stdout })
    }
}
