//! The syntax of NEON's instructions. llc prints one of each, and its registers lead back to the operands.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::arm::{TRIPLE, is_neon};
use super::dump::{Dump, Dumper, Op, output};
use super::write;
use crate::shell;

const FEATURES: &str = "-mattr=+v8.6a,+neon,+fullfp16,+fp16fml,+crypto,+dotprod,+bf16,+i8mm";

/// The moves between core registers and lanes, which LLVM counts as VFP's.
const LANE_MOVES: [&str; 2] = ["VGETLN", "VSETLN"];
/// The first two have a rotation, `vbsp` becomes one of three instructions, and llc cannot print the last two.
const LEFT_OUT: [&str; 5] = ["VCMLA", "VCADD", "VBSP", "VLD2b", "VST2b"];

pub fn table(dumper: &Dumper) -> Result<String> {
    let dump = dumper.dump(TRIPLE, "cortex-a9", "")?;
    let samples: Vec<Sample<'_>> =
        dump.ops.iter().filter(|op| is_wanted(op)).map(|op| Sample::new(&dump, op)).collect();
    let body: String = samples.iter().map(|sample| format!("    {}\n", sample.mir())).collect();
    let path = shell::target_dir().join("neon-samples.mir");
    std::fs::write(&path, format!("name: samples\nbody: |\n  bb.0:\n{body}"))?;

    let mut llc = Command::new("llc-22");
    llc.args([&format!("-mtriple={TRIPLE}"), FEATURES, "-O0", "-start-before=arm-pseudo", "-o", "-"]).arg(&path);
    let printed = output(&mut llc)?;
    let lines = printed.lines().filter_map(|line| line.strip_prefix('\t')).filter(|line| !line.starts_with(['.', '@']));
    ensure!(lines.clone().count() == samples.len(), "llc did not print one line for each instruction");

    let known = samples.iter().zip(lines).filter_map(|(sample, line)| Some((&*sample.op.name, sample.syntax(line)?)));
    let syntax: HashMap<&str, String> = known.collect();
    syntax.get("VADDv4i32").context("llc printed something else")?;
    let ops = dump.ops.iter().filter(|op| syntax.contains_key(&*op.name)).collect();
    Ok(write::supplement(ops, |op, row| _ = row.cell("syntax", &syntax[&*op.name])))
}

/// Where a structure access has a pseudo-instruction with one tuple, we use that and not the real one.
fn is_wanted(op: &Op) -> bool {
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| op.name.starts_with(prefix));
    let is_vector = |class: &&str| class.starts_with(['D', 'Q']);
    let vectors = op.operands.iter().map(|operand| &*operand.class).filter(is_vector).count();
    let lists_registers =
        has_prefix(&["VLD", "VST"]) && !op.name.contains("Pseudo") && !op.name.contains("1LN") && vectors > 1;
    let is_real = !op.syntax.is_empty() || op.name.contains("Pseudo");
    (is_neon(op) || has_prefix(&LANE_MOVES))
        && is_real
        && !(has_prefix(&LEFT_OUT) || op.name.contains("Asm") || lists_registers)
}

/// An instruction in which no two operands share a register, unless they are tied, and every number is 1.
struct Sample<'a> {
    dump: &'a Dump,
    op: &'a Op,
    regs: Vec<Option<usize>>,
}

impl<'a> Sample<'a> {
    fn new(dump: &'a Dump, op: &'a Op) -> Sample<'a> {
        let (mut regs, mut taken) = (vec![None; op.operands.len()], Vec::new());
        // The narrowest classes are those of the last operands.
        for (nth, operand) in op.operands.iter().enumerate().rev() {
            if let Some(class) = dump.classes.iter().find(|class| class.name == operand.class)
                && !operand.predicate
                && operand.tied < 0
            {
                let is_free = |&reg: &usize| dump.regs[reg].units.iter().all(|unit| !taken.contains(unit));
                regs[nth] = class.members.iter().copied().find(is_free);
                taken.extend(regs[nth].iter().flat_map(|&reg| &dump.regs[reg].units));
            }
        }
        Sample { dump, op, regs }
    }

    /// The number after the address of an access is its alignment.
    fn is_alignment(&self, nth: usize) -> bool {
        (self.op.has("may_load") || self.op.has("may_store")) && self.op.operands[nth - 1].class == "GPR"
    }

    fn mir(&self) -> String {
        let name = |reg: usize| format!("${}", self.dump.regs[reg].name.to_lowercase());
        let spell = |(nth, operand): (usize, &super::dump::Operand)| match self.regs
            [usize::try_from(operand.tied).unwrap_or(nth)]
        {
            Some(reg) => name(reg),
            None if operand.predicate => (if operand.class.is_empty() { "14" } else { "$noreg" }).to_owned(),
            None => u8::from(!self.is_alignment(nth)).to_string(),
        };
        let mut operands: Vec<String> = self.op.operands.iter().enumerate().map(spell).collect();
        operands.extend(self.op.implicit_uses.iter().map(|reg| format!("implicit ${}", reg.to_lowercase())));
        let (defs, inputs) = operands.split_at(self.op.defs);
        let assigned = if defs.is_empty() { String::new() } else { format!("{} = ", defs.join(", ")) };
        format!("{assigned}{} {}", self.op.name, inputs.join(", "))
    }

    /// None if the text has a register that no operand covers.
    fn syntax(&self, line: &str) -> Option<String> {
        let (mnemonic, mut rest) = line.split('@').next()?.trim().split_once('\t')?;
        let mut syntax = format!("{mnemonic} ");
        let number = (1..self.regs.len()).find(|&nth| {
            self.op.operands[nth].class.is_empty() && !self.op.operands[nth].predicate && !self.is_alignment(nth)
        });
        while let Some(first) = rest.chars().next() {
            let end = rest.find([',', ' ', '[', ']', '{', '}', '#', '!']).unwrap_or(rest.len());
            let (word, after) = rest.split_at(end.max(first.len_utf8()));
            match (word, number) {
                ("1", Some(nth)) => syntax += &format!("${nth}"),
                ("0x1", Some(nth)) => syntax += &format!("${nth}x"),
                (_, Some(nth)) if word.contains("e+") => syntax += &format!("${nth}f"),
                _ if first.is_ascii_alphabetic() => syntax += &self.operand_with(word, syntax.ends_with('['))?,
                _ => syntax += word,
            }
            rest = after;
        }
        Some(syntax)
    }

    /// `$2` for the register of operand 2, or `$2.1` for the second `d` register in it.
    fn operand_with(&self, name: &str, is_address: bool) -> Option<String> {
        let wanted = self.dump.regs.iter().position(|reg| reg.name.eq_ignore_ascii_case(name))?;
        if let Some(nth) = self.regs.iter().position(|&reg| reg == Some(wanted)) {
            let tied = self.op.operands.iter().position(|operand| operand.tied == nth as i32);
            return Some(format!("${}", if is_address { tied.unwrap_or(nth) } else { nth }));
        }
        self.regs.iter().enumerate().find_map(|(nth, &reg)| {
            let &(index, _) = self.dump.regs[reg?].subs.iter().find(|&&(_, part)| part == wanted)?;
            Some(format!("${nth}.{}", self.dump.subs[index].name.strip_prefix("dsub_")?))
        })
    }
}
