//! Finds the functions whose code must keep its offsets, because something counts bytes into it.
//!
//! A function here runs from one label that `.globl` or `.type` declares to the next.

use std::ops::Range;

use super::labels::{Labels, split_directive, target_of};
use crate::diagnostics::Span;
use crate::targets::hexagon::asm::program::{Program, Statement, WrittenInstr};
use crate::targets::hexagon::isa::{self, Attrs, ISA, op, reg};
use crate::targets::hexagon::packet::Arg;

const WITH_ADDRESSES: [&str; 7] = [".word", ".long", ".int", ".4byte", ".set", ".equ", ".equiv"];

pub(super) struct FixedCode {
    pub statements: Range<usize>,
    /// What counts bytes, and a clause that says how.
    pub cause: (Span, &'static str),
}

struct Finder<'a> {
    program: &'a Program,
    labels: &'a Labels<'a>,
    /// The first statement of each function.
    starts: Vec<usize>,
    /// For each statement, whether a packet is the next thing that takes room.
    is_code: Vec<bool>,
    causes: Vec<Option<(Span, &'static str)>>,
}

/// In the order of the text.
pub(super) fn find(program: &Program, labels: &Labels<'_>) -> Vec<FixedCode> {
    let statements = &program.statements;
    let is_start =
        |&at: &usize| at == 0 || matches!(&statements[at], Statement::Label(name, _) if labels.is_declared(name));
    let starts: Vec<usize> = (0..statements.len()).filter(is_start).collect();
    let mut is_code = vec![false; statements.len() + 1];
    for (at, statement) in statements.iter().enumerate().rev() {
        is_code[at] = match statement {
            Statement::Packet(_) => true,
            Statement::Directive(text, _)
                if !text.contains("align") && !text.starts_with(".cfi_") && !text.starts_with(".loc") =>
            {
                false
            }
            _ => is_code[at + 1],
        };
    }
    let ends = starts.iter().skip(1).copied().chain([statements.len()]);
    let functions: Vec<Range<usize>> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
    let mut finder = Finder { program, labels, causes: vec![None; starts.len()], starts, is_code };
    for function in &functions {
        finder.function(function);
    }
    let fixed = functions.into_iter().zip(finder.causes);
    fixed.filter_map(|(statements, cause)| Some(FixedCode { statements, cause: cause? })).collect()
}

impl Finder<'_> {
    fn fix(&mut self, statement: usize, span: Span, how: &'static str) {
        let function = self.starts.partition_point(|&start| start <= statement) - 1;
        self.causes[function].get_or_insert((span, how));
    }

    fn function(&mut self, function: &Range<usize>) {
        let (mut has_indirect_jump, mut address_taken) = (false, None);
        for at in function.clone() {
            let packet = match &self.program.statements[at] {
                Statement::Packet(packet) => packet,
                Statement::Directive(text, span)
                    if let (name, operands) = split_directive(text)
                        && WITH_ADDRESSES.contains(&name) =>
                {
                    for operand in operands.split(',') {
                        self.expression(operand, at, *span);
                    }
                    continue;
                }
                _ => continue,
            };
            for written in &packet.instrs {
                if counts_from_pc(written) {
                    self.fix(at, written.span, "this counts bytes from its own place");
                }
                has_indirect_jump |= is_indirect(written);
                for found in &written.expressions {
                    self.expression(&found.text, at, found.span);
                    let labels = names(&found.text).filter_map(|name| self.labels.find(name, at));
                    if target_of(written) != Some(&found.text)
                        && labels.into_iter().any(|label| self.is_inside(label, function))
                    {
                        address_taken.get_or_insert(found.span);
                    }
                }
            }
        }
        if has_indirect_jump && let Some(span) = address_taken {
            self.fix(function.start, span, "this address of code may be the start of a computed jump");
        }
    }

    fn is_inside(&self, label: usize, function: &Range<usize>) -> bool {
        let is_entry =
            matches!(&self.program.statements[label], Statement::Label(name, _) if self.labels.is_declared(name));
        self.is_code[label] && function.contains(&label) && !is_entry
    }

    /// A label alone, or the difference of two, follows the code when that moves. A label plus a number does not.
    fn expression(&mut self, text: &str, at: usize, span: Span) {
        let place_of = |name: &str| if name == "." { Some(at) } else { self.labels.find(name, at) };
        let places: Vec<usize> = names(text).filter_map(place_of).collect();
        let is_difference = places.len() == 2 && text.contains('-');
        if names(text).count() > 1 && !is_difference {
            for place in places {
                if self.is_code[place] {
                    self.fix(place, span, "this is an offset into code");
                }
            }
        } else if places == [at] && self.is_code[at] {
            self.fix(at, span, "this is the address of its own packet");
        }
    }
}

/// The names and numbers of an expression, without specifiers such as `@PCREL`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_.$@\"".contains(letter));
    words.filter_map(|word| word.split('@').next()).filter(|word| !word.is_empty())
}

fn counts_from_pc(written: &WrittenInstr) -> bool {
    let instr = written.instr.real();
    let is_number = |field: &isa::Immediate| instr.args[usize::from(field.operand)] != Arg::Symbol;
    let reads_pc = instr.args.iter().any(|arg| matches!(*arg, Arg::Reg(read) if ISA.overlap(read, reg::PC)));
    reads_pc
        || isa::info(instr.op)
            .immediates()
            .any(|field| (field.is_target || instr.op == op::C4_addipc) && is_number(field))
}

/// A return does not count.
fn is_indirect(written: &WrittenInstr) -> bool {
    let instr = written.instr.real();
    let info = isa::info(instr.op);
    info.has(Attrs::BRANCHES)
        && !info.has(Attrs::LOADS)
        && !info.immediates().any(|field| field.is_target)
        && !instr.args.contains(&Arg::Reg(reg::R31))
}
