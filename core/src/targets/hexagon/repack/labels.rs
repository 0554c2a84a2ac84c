//! Where the labels of a program are, and how far apart at most.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mc::arithmetic::{numbered_label, parse_number};
use crate::targets::hexagon::asm::program::{Program, Statement, WrittenInstr};
use crate::targets::hexagon::isa::{self, op};

/// Further than any branch without an extender reaches.
const UNKNOWN_SIZE: u64 = 1 << 24;
/// These take no room, and stay in their section.
const WITHOUT_SIZE: [&str; 11] =
    [".globl", ".global", ".weak", ".local", ".hidden", ".type", ".size", ".set", ".equ", ".file", ".loc"];

pub(super) struct Labels<'a> {
    /// The statements that define each name. Only a number has several.
    defined: FxHashMap<&'a str, Vec<usize>>,
    /// The names that `.globl`, `.weak` or `.type` mention.
    declared: FxHashSet<&'a str>,
    /// For each statement and for the end, the most bytes that can lie before it, however they are packed.
    offsets: Vec<u64>,
    /// Whether an `spNloop0` makes the end of loop 0 write `p3`.
    pub has_pipelined_loop: bool,
}

impl<'a> Labels<'a> {
    pub fn new(program: &'a Program) -> Labels<'a> {
        let (defined, declared) = Default::default();
        let mut labels = Labels { defined, declared, offsets: vec![0], has_pipelined_loop: false };
        let mut offset = 0;
        for (index, statement) in program.statements.iter().enumerate() {
            match statement {
                Statement::Label(name, _) => labels.defined.entry(name).or_default().push(index),
                Statement::Directive(text, _) => {
                    let (name, operands) = split_directive(text);
                    if matches!(name, ".globl" | ".global" | ".weak" | ".type") {
                        labels.declared.extend(operands.split([',', ' ']).next());
                    }
                    offset += max_bytes(name, operands);
                }
                Statement::Packet(packet) => {
                    let sets_p3 = |written: &WrittenInstr| isa::syntax(written.instr.op).starts_with("p3 = sp");
                    labels.has_pipelined_loop |= packet.instrs.iter().any(sets_p3);
                    offset += packet.instrs.iter().map(max_instruction_bytes).sum::<u64>();
                    offset += if packet.flags.ends_loop() { 12 } else { 0 };
                }
            }
            labels.offsets.push(offset);
        }
        labels
    }

    /// The statement that defines a name which statement `from` uses.
    pub fn find(&self, name: &str, from: usize) -> Option<usize> {
        let Some((digits, is_forward)) = numbered_label(name) else { return self.defined.get(name)?.first().copied() };
        let all = self.defined.get(digits)?;
        let next = all.partition_point(|&index| index < from);
        all.get(if is_forward { next } else { next.checked_sub(1)? }).copied()
    }

    /// Whether a label is likely to start a function.
    pub fn is_declared(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    /// The most bytes between any of the statements and a label. None if the text does not define it.
    pub fn distance(&self, name: &str, from: &Range<usize>) -> Option<u64> {
        let target = self.offsets[self.find(name, from.start)?];
        Some(target.abs_diff(self.offsets[from.start]).max(target.abs_diff(self.offsets[from.end])))
    }
}

/// The name with its dot, and the operands.
pub(super) fn split_directive(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// The text of the label that an instruction branches to, or starts a loop at.
pub(super) fn target_of(written: &WrittenInstr) -> Option<&str> {
    let field = isa::info(written.instr.op).immediates().find(|field| field.is_target)?;
    written.expressions.iter().find(|found| found.operand == field.operand).map(|found| &*found.text)
}

fn max_bytes(directive: &str, operands: &str) -> u64 {
    let first = operands.split(',').next().and_then(|number| parse_number(number.trim()));
    match (directive, first) {
        (".falign", _) => 16,
        (".p2align", Some(power @ 0..24)) => 1 << power,
        (".align" | ".balign", Some(bytes @ 0..0x100_0000)) => bytes as u64,
        _ if WITHOUT_SIZE.contains(&directive) || directive.starts_with(".cfi_") => 0,
        _ => UNKNOWN_SIZE,
    }
}

fn max_instruction_bytes(written: &WrittenInstr) -> u64 {
    let instr = written.instr.real();
    let may_be_extended = instr.extended || target_of(written).is_some() && instr.op != op::J2_call;
    if may_be_extended { 8 } else { 4 }
}
