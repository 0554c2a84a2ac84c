//! Builds and runs `dump.cpp`, and reads what it prints.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::shell;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Record {
    Sub(Sub),
    Reg(Reg),
    Class(Class),
    Mask(Mask),
    Op(Op),
}

#[derive(Default, Deserialize)]
pub struct Sub {
    pub name: String,
    pub offset: u32,
    pub bits: u32,
}

#[derive(Default, Deserialize)]
pub struct Reg {
    pub name: String,
    /// Its spelling in Hexagon assembly.
    pub text: String,
    pub encoding: u32,
    pub units: Vec<usize>,
    /// Pairs of a subregister index and a register.
    pub subs: Vec<(usize, usize)>,
}

#[derive(Deserialize)]
pub struct Class {
    pub name: String,
    pub bits: u32,
    pub members: Vec<usize>,
    pub subclasses: Vec<String>,
}

#[derive(Deserialize)]
pub struct Mask {
    pub name: String,
    pub keeps: Vec<usize>,
}

#[derive(Deserialize)]
pub struct Op {
    pub name: String,
    /// LLVM's number for it, which is not ours.
    pub number: u32,
    pub generic: bool,
    pub size: u32,
    pub defs: usize,
    pub operands: Vec<Operand>,
    pub flags: Vec<String>,
    pub implicit_defs: Vec<String>,
    pub implicit_uses: Vec<String>,
    pub tsflags: u64,
    /// For Hexagon the whole instruction, with `OPERAND0` and so on in it. For the others, the mnemonic.
    pub syntax: String,
    pub latency: Option<u32>,
    /// Hexagon's slots and other units, as bits.
    #[serde(default)]
    pub stages: Vec<u64>,
    /// The cycle in which the core reads or writes each operand.
    #[serde(default)]
    pub cycles: Vec<u32>,
}

impl Op {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }
}

#[derive(Deserialize)]
pub struct Operand {
    /// Empty if it is not a register.
    pub class: String,
    /// The def that it is tied to, or -1.
    pub tied: i32,
    pub early_clobber: bool,
    pub predicate: bool,
    pub optional_def: bool,
}

/// What LLVM says about one CPU. Registers and subregister indices are at LLVM's numbers.
pub struct Dump {
    pub subs: Vec<Sub>,
    pub regs: Vec<Reg>,
    pub classes: Vec<Class>,
    pub masks: Vec<Mask>,
    pub ops: Vec<Op>,
}

/// The compiled `dump.cpp`.
pub struct Dumper(PathBuf);

impl Dumper {
    pub fn build() -> Result<Dumper> {
        Ok(Dumper(compile(Path::new("xtask/src/tables/dump.cpp"), &["--ldflags", "--libs"])?))
    }

    pub fn dump(&self, triple: &str, cpu: &str, features: &str) -> Result<Dump> {
        let mut dump = Dump {
            subs: vec![Sub { name: "NoSubRegister".to_owned(), ..Sub::default() }],
            regs: vec![Reg { name: "NOREG".to_owned(), ..Reg::default() }],
            classes: Vec::new(),
            masks: Vec::new(),
            ops: Vec::new(),
        };
        for line in output(Command::new(&self.0).args([triple, cpu, features]))?.lines() {
            match serde_json::from_str(line)? {
                Record::Sub(sub) => dump.subs.push(sub),
                Record::Reg(reg) => dump.regs.push(reg),
                Record::Class(class) => dump.classes.push(class),
                Record::Mask(mask) => dump.masks.push(mask),
                // Generic MIR, from before instructions are selected, is not for us.
                Record::Op(op) if op.has("pre_isel") => {}
                Record::Op(op) => dump.ops.push(op),
            }
        }
        Ok(dump)
    }
}

/// Builds a C++ program against LLVM, unless it is up to date. `link` asks `llvm-config` for the linker's flags.
pub fn compile(source: &Path, link: &[&str]) -> Result<PathBuf> {
    let program = shell::target_dir().join(format!("isa-{}", source.file_stem().unwrap_or_default().display()));
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    if modified(&program) < modified(source) {
        let config = |flags: &[&str]| output(Command::new("llvm-config-22").args(flags));
        let mut compile = Command::new(std::env::var("CXX").as_deref().unwrap_or("c++"));
        compile.args(config(&["--cxxflags"])?.split_whitespace()).arg(source).arg("-o").arg(&program);
        compile.args(config(link)?.split_whitespace());
        compile.arg(format!("-Wl,-rpath,{}", config(&["--libdir"])?.trim()));
        output(&mut compile).context("the tables need a C++17 compiler, llvm-22-dev and libzstd-dev")?;
    }
    Ok(program)
}

pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
