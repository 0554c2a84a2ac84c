//! Runs llvm-mc on many packets at once.

use std::fs::{self, File};

use anyhow::{Context, Result, bail};

use crate::shell;

/// What llvm-mc made of one packet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assembled {
    /// Empty if the packet was refused.
    pub encoding: String,
    pub instrs: Vec<Instr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instr {
    /// LLVM's number.
    pub opcode: u32,
    /// Registers by LLVM's name, and numbers, which may be written `a-b`.
    pub operands: Vec<String>,
}

/// Assembles each text as a packet, without forming duplexes or compounds.
pub fn assemble(core: &str, packets: &[String]) -> Result<Vec<Assembled>> {
    let version = core.trim_end_matches('t');
    let ieee = if version >= "v68" { ",+hvx-ieee-fp" } else { "" };
    let flags = format!("-mcpu=hexagon{core} -mattr=+hvx{version},+hvx-length128b{ieee} -mno-pairing -mno-compound");
    let [source, errors] = ["probe.s", "probe.log"].map(|name| shell::target_dir().join(name));
    let mut lines: Vec<String> =
        packets.iter().enumerate().map(|(at, text)| format!("case{at}: {{ {text} }}\n")).collect();
    loop {
        fs::write(&source, lines.concat())?;
        let mut command = shell::command(&format!("llvm-mc-22 -triple=hexagon -show-inst -show-encoding {flags}"));
        command.arg(&source).env("LLVM_DISABLE_SYMBOLIZATION", "1").stderr(File::create(&errors)?);
        let output = command.output().context("cannot run llvm-mc-22")?;
        if matches!(output.status.code(), Some(0 | 1)) {
            return Ok(parse(&String::from_utf8(output.stdout)?, packets.len()));
        }
        // A few pseudo-instructions are recognised, and then stop llvm-mc.
        let log = fs::read_to_string(&errors)?;
        let fatal = log.lines().find(|line| line.contains("pseudo instruction with no expansion"));
        let Some(line) = fatal.and_then(|line| line.rsplit(':').nth(3)?.parse::<usize>().ok()) else {
            bail!("llvm-mc crashed; see {}", errors.display());
        };
        lines[line - 1] = "\n".to_owned();
    }
}

fn parse(listing: &str, count: usize) -> Vec<Assembled> {
    let mut results = vec![Assembled::default(); count];
    let mut case = 0;
    for line in listing.lines() {
        if let Some(number) = line.strip_prefix("case").and_then(|rest| rest.trim_end_matches(':').parse().ok()) {
            case = number;
        } else if let Some((_, encoding)) = line.split_once("// encoding: ") {
            results[case].encoding = encoding.to_owned();
        } else if let Some((_, instr)) = line.split_once("Inst:(<MCInst ") {
            let mut parts = instr.split(" <MCOperand ").map(|part| part.trim_end_matches(['>', ')']));
            let opcode = parts.next().and_then(|number| number.parse().ok()).unwrap_or(0);
            let operands = parts.filter_map(|part| Some(part.split_once(':')?.1.to_owned())).collect();
            results[case].instrs.push(Instr { opcode, operands });
        }
    }
    results
}
