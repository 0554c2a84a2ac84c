//! Warns of legal code that is almost surely a mistake, where that takes more than one packet to see.
//!
//! There is no control-flow graph: the packets are followed in the order of the text, and each rule stays silent where
//! that order may mislead it.

use super::fixes::{PendingDiagnostic, after};
use super::reader::ParsedPacket;
use super::verify::FixVerifier;
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{OpFlags, PhysReg};
use crate::targets::hexagon::isa::{self, Attrs, ISA, Kind, op, reg};
use crate::targets::hexagon::packet::Instr;

const ALL_PREDICATES: u8 = 0b1111;

#[derive(Default)]
pub(super) struct FlowLint {
    /// For `loop0` and `loop1`, the set-up whose end has not come yet.
    open_loops: [Option<OpenLoop>; 2],
    /// The mask of the predicates that may have a value in this function.
    set_predicates: u8,
    /// These wait to see whether they are in a loop.
    early_reads: Vec<EarlyRead>,
    /// Whether control can pass from the last packet to the next.
    falls_through: bool,
    warnings: Vec<Diagnostic>,
}

struct OpenLoop {
    setup: Span,
    /// The warning for an end of the other loop that had no set-up. It counts only if this loop never ends.
    wrong_end: Option<Diagnostic>,
}

/// A read of a predicate's old value in the packet that first sets it.
struct EarlyRead {
    warning: Diagnostic,
    labels_before: usize,
    is_by_branch: bool,
}

impl FlowLint {
    /// A declared label starts a function, unless the code before it runs into it.
    pub fn declared_label(&mut self) {
        if !self.falls_through {
            self.end_function();
        }
    }

    fn end_function(&mut self) {
        for open in self.open_loops.iter_mut().filter_map(Option::take) {
            self.warnings.extend(open.wrong_end);
        }
        self.confirm_early_reads();
        self.set_predicates = 0;
    }

    pub fn finish(&mut self) -> Vec<Diagnostic> {
        self.end_function();
        std::mem::take(&mut self.warnings)
    }

    fn confirm_early_reads(&mut self) {
        self.warnings.extend(self.early_reads.drain(..).map(|read| read.warning));
    }

    /// `is_clean` says that nothing else was reported about the packet.
    pub fn packet(&mut self, verifier: &mut FixVerifier<'_, '_>, is_clean: bool, labels_before: usize) {
        let packet = verifier.packet;
        if self.set_predicates != ALL_PREDICATES {
            self.check_predicates(verifier, is_clean, labels_before);
        }
        // In a software-pipelined loop the old value is that of the trip before. The loop's own branch is no such use.
        if packet.flags.ends_loop() {
            self.early_reads.clear();
            self.end_loops(verifier);
        } else if let Some(label) = packet.backward_branch {
            self.early_reads.retain(|read| read.labels_before <= label || read.is_by_branch);
        }
        self.falls_through = !packet.has_unconditional_jump;
        for parsed in &packet.parsed {
            if let Some(number) = loop_set_up_by(&parsed.instr) {
                self.confirm_early_reads();
                // A loop that starts further up has had its end already.
                let open = if packet.sets_up_earlier_loop {
                    None
                } else {
                    Some(OpenLoop { setup: parsed.span, wrong_end: None })
                };
                let replaced = std::mem::replace(&mut self.open_loops[number], open);
                if !packet.sets_up_earlier_loop {
                    self.warnings.extend(replaced.and_then(|open| open.wrong_end));
                }
            }
        }
    }

    fn end_loops(&mut self, verifier: &mut FixVerifier<'_, '_>) {
        let packet = verifier.packet;
        let ends = [packet.flags.endloop0, packet.flags.endloop1];
        for (number, other) in [(0, 1), (1, 0)] {
            if ends[number]
                && self.open_loops[number].take().is_none()
                && !ends[other]
                && let Some(open) = &mut self.open_loops[other]
            {
                let message = format!("`loop{other}` is closed by `endloop{number}`");
                let warning = Diagnostic::warning("loop-mismatch", packet.close, message)
                    .label(open.setup, format!("sets up loop {other}, which never ends"))
                    .label(packet.close, format!("ends loop {number}, which was not set up for it"));
                let mem_noshuf = if packet.flags.mem_noshuf { ":mem_noshuf" } else { "" };
                let edit = (packet.close, format!("}}{mem_noshuf}:endloop{other}"));
                let pending =
                    PendingDiagnostic::from(warning).with_fix(format!("write `:endloop{other}`"), false, vec![edit]);
                open.wrong_end = Some(verifier.verify(pending));
            }
        }
    }

    fn check_predicates(&mut self, verifier: &mut FixVerifier<'_, '_>, is_clean: bool, labels_before: usize) {
        let packet = verifier.packet;
        let is_in_loop = self.open_loops.iter().any(Option::is_some);
        let mut written = if packet.unparsed > 0 { ALL_PREDICATES } else { 0 };
        for (at, instr) in packet.instrs.iter().map(Instr::real).enumerate() {
            let own = predicates_set_by(&instr);
            // An instruction that may set all of them is a call, a jump or a transfer, and not a compare.
            if own != ALL_PREDICATES
                && own & !(self.set_predicates | written) != 0
                && is_clean
                && !is_in_loop
                && let Some((pending, is_by_branch)) =
                    early_read(packet, at, PhysReg(reg::P0.0 + own.trailing_zeros() as u16))
            {
                self.early_reads.push(EarlyRead { warning: verifier.verify(pending), labels_before, is_by_branch });
            }
            written |= own;
        }
        self.set_predicates |= written;
    }
}

fn loop_set_up_by(instr: &Instr) -> Option<usize> {
    if isa::info(instr.op).kind != Kind::Cr {
        return None;
    }
    [reg::SA0, reg::SA1].iter().position(|start| ISA.implicit_defs(instr.op).contains(start))
}

/// The mask of the predicates that may have a new value after the instruction.
fn predicates_set_by(instr: &Instr) -> u8 {
    let info = isa::info(instr.op);
    // A callee may set any, and the code after a jump may be reached from further down.
    if info.has(Attrs::BRANCHES) && (instr.op == op::J2_jump || ISA.flags(instr.op).contains(OpFlags::CALL)) {
        return ALL_PREDICATES;
    }
    let implicit = if info.has(Attrs::IMPLICIT_WRITES) { ISA.implicit_defs(instr.op) } else { &[] };
    let mut mask = 0;
    for def in (0..info.defs).map(|operand| instr.reg(operand)).chain(implicit.iter().copied()) {
        if (reg::P0..=reg::P3).contains(&def) {
            mask |= 1 << (def.0 - reg::P0.0);
        } else if def == reg::P3_0 || def == reg::C5_4 {
            mask = ALL_PREDICATES;
        }
    }
    mask
}

/// The warning for another instruction that reads the old value of what `producer` sets, and whether that is a branch.
fn early_read(packet: &ParsedPacket, producer: usize, predicate: PhysReg) -> Option<(PendingDiagnostic, bool)> {
    for (at, instr) in packet.instrs.iter().map(Instr::real).enumerate() {
        let info = isa::info(instr.op);
        let is_old_read = |&operand: &u8| {
            let is_new = info.predicate == Some(operand) && info.has(Attrs::PREDICATE_NEW);
            instr.reg(operand) == predicate && !is_new
        };
        let Some(operand) = (info.defs..instr.args.len() as u8).find(is_old_read) else { continue };
        // A transfer to a general register saves the caller's value.
        if at == producer || instr.op == op::C2_tfrpr {
            continue;
        }
        let (name, span) = (isa::reg_text(predicate), packet.operand_span(at as u8, Some(operand)));
        let message = format!("`{name}` is read without `.new` in the packet that first sets it");
        let warning = Diagnostic::warning("old-predicate", span, message)
            .label(packet.parsed[producer].span, format!("sets `{name}` for later packets"))
            .label(span, "reads the value from before this packet");
        if info.predicate != Some(operand) {
            return Some((warning.help("move this instruction to a later packet").into(), false));
        }
        let title = format!("write `{name}.new`");
        let mut pending = PendingDiagnostic::from(warning.help(format!("`{name}.new` is the value from this packet")));
        pending = pending.with_fix(&title, false, vec![after(span, ".new")]);
        // A jump on a new predicate needs a hint.
        if info.has(Attrs::BRANCHES)
            && let Some(mnemonic) = packet.unhinted_jump
        {
            let hint = if packet.backward_branch.is_some() { ":t" } else { ":nt" };
            pending = pending.with_fix(&title, false, vec![after(span, ".new"), after(mnemonic, hint)]);
        }
        return Some((pending, info.has(Attrs::BRANCHES)));
    }
    None
}
