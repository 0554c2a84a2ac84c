//! Warns of packets that llvm-mc accepts and that probably do not do what was meant.

use super::explain::{tmp_accumulated, when};
use super::fixes::{PendingDiagnostic, after};
use super::reader::ParsedPacket;
use super::words;
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::PhysReg;
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Kind, reg};
use crate::targets::hexagon::packet::{Arg, Instr, Layout, Packet, Write, breaks_duplex};

pub(super) fn check(
    syntax: &ParsedPacket,
    layout: &Layout,
    core: Core,
    pending_diagnostics: &mut Vec<PendingDiagnostic>,
) {
    let may_matter = |instr: &Instr| {
        let info = isa::info(instr.op);
        let attrs = Attrs::PREDICATED | Attrs::HVX_CUR | Attrs::HVX_TMP | Attrs::ALIAS;
        instr.extended || info.kind == Kind::Cr || info.has(attrs)
    };
    if !syntax.flags.mem_noshuf && !layout.needs_full_core && !syntax.instrs.iter().any(may_matter) {
        return;
    }
    let packet = Packet::new(&syntax.instrs, syntax.flags, core);
    let writes = packet.writes();
    let lint = Lint { syntax, packet: &packet, writes: &writes };
    let without_fixes = [
        lint.read_only_counter(),
        lint.maybe_double_write(),
        lint.temporaries(),
        lint.memory_order(layout),
        lint.tiny_core(layout),
    ];
    pending_diagnostics.extend(without_fixes.into_iter().flatten().map(PendingDiagnostic::from));
    pending_diagnostics.extend(lint.new_operands());
    pending_diagnostics.extend(lint.broken_duplex(layout));
}

struct Lint<'p> {
    syntax: &'p ParsedPacket,
    packet: &'p Packet,
    writes: &'p [Write],
}

impl Lint<'_> {
    fn write_span(&self, write: &Write) -> Span {
        self.syntax.operand_span(write.instr, write.operand)
    }

    fn reads_new_predicate(&self, at: u8) -> bool {
        self.packet.infos[usize::from(at)].has(Attrs::PREDICATE_NEW)
    }

    fn read_only_counter(&self) -> Option<Diagnostic> {
        let write = self.writes.iter().find(|write| write.touches(reg::UPCYCLE) || write.touches(reg::UTIMER))?;
        let message = format!("`{}` is a counter that programs can only read", isa::reg_text(write.reg));
        Some(Diagnostic::warning("read-only", self.write_span(write), message))
    }

    fn maybe_double_write(&self) -> Option<Diagnostic> {
        let lasts = |write: &&Write| !(write.is_predicate() || write.temporary && write.touches_vectors());
        let lasting = self.writes.iter().filter(lasts);
        let exclusive = |a: &Write, b: &Write| {
            let opposed = a.condition.zip(b.condition).is_some_and(|(a, b)| a.opposes(b));
            opposed && self.reads_new_predicate(a.instr) == self.reads_new_predicate(b.instr)
        };
        let collision = |(earlier, second)| {
            Some((
                lasting.clone().take(earlier).find(|first| first.overlaps(second) && !exclusive(first, second))?,
                second,
            ))
        };
        let (first, second) = lasting.clone().enumerate().find_map(collision)?;
        let label = |write: &Write| {
            let new = if self.reads_new_predicate(write.instr) { " after this packet" } else { "" };
            format!("written {}{new}", when(write.condition))
        };
        let diagnostic = Diagnostic::warning(
            "double-write",
            self.write_span(second),
            format!("`{}` may be written twice in one packet", isa::reg_text(second.reg)),
        )
        .label(self.write_span(first), label(first))
        .label(self.write_span(second), label(second));
        Some(diagnostic.with_note("if both writes happen, the result is undefined"))
    }

    fn new_operands(&self) -> Option<PendingDiagnostic> {
        self.packet.with(Attrs::NEW_CONSUMER | Attrs::PREDICATE_NEW).iter().find_map(|consumer| {
            let predicate = |at: u8| self.syntax.operand_span(at, self.packet.infos[usize::from(at)].predicate);
            if let Ok(write) = self.packet.predicate_producer(self.writes, consumer.into())
                && self.reads_new_predicate(consumer)
                && !write.is_predicate()
            {
                let diagnostic = Diagnostic::warning(
                    "new-predicate",
                    predicate(consumer),
                    "this `.new` predicate comes from a write of `p3:0`",
                );
                return Some(
                    diagnostic.label(self.write_span(&write), "writes the predicates too late for `.new`").into(),
                );
            }
            let write = self.packet.value_producer(self.writes, consumer.into()).ok()?;
            if write.condition.is_none() || self.reads_new_predicate(consumer) == self.reads_new_predicate(write.instr)
            {
                return None;
            }
            let (new, old) =
                if self.reads_new_predicate(consumer) { (consumer, write.instr) } else { (write.instr, consumer) };
            let diagnostic = Diagnostic::warning(
                "new-value",
                predicate(consumer),
                "the writer and the reader of this `.new` value have different conditions",
            )
            .label(predicate(old), "the predicate from before this packet")
            .label(predicate(new), "the predicate from this packet");
            Some(PendingDiagnostic::from(diagnostic).with_fix(
                "add `.new` to the other condition",
                false,
                vec![after(predicate(old), ".new")],
            ))
        })
    }

    fn temporaries(&self) -> Option<Diagnostic> {
        let packet = self.packet;
        for load in packet.with(Attrs::HVX_CUR | Attrs::HVX_TMP).iter() {
            if !packet.infos[usize::from(load)].has(Attrs::LOADS) {
                continue;
            }
            let (loaded, span) = (packet.instrs[usize::from(load)].reg(0u8), self.syntax.operand_span(load, Some(0)));
            let is_tmp = packet.infos[usize::from(load)].kind == Kind::CviVmTmpLd;
            let accumulates = |&at: &u8| is_tmp && ISA.overlap(packet.instrs[usize::from(at)].reg(0u8), loaded);
            if let Some(accumulator) = packet.with(Attrs::ACCUMULATOR).iter().find(accumulates) {
                return Some(tmp_accumulated(
                    Diagnostic::warning,
                    self.syntax.operand_span(accumulator, Some(0)),
                    span,
                ));
            }
            if !self.is_read(loaded) {
                let suffix = if is_tmp { ".tmp" } else { ".cur" };
                let message = format!("`{}{suffix}` is not used in its packet", isa::reg_text(loaded));
                let help = format!("drop `{suffix}` to load it for later packets");
                return Some(Diagnostic::warning("unused-load", span, message).help(help));
            }
        }
        None
    }

    /// A histogram reads the loaded vector without naming it.
    fn is_read(&self, register: PhysReg) -> bool {
        self.packet.instrs.iter().zip(&self.packet.infos).any(|(instr, info)| {
            let reads = |arg: &Arg| matches!(*arg, Arg::Reg(read) if ISA.overlap(read, register));
            info.kind == Kind::CviHist || instr.args[info.defs.into()..].iter().any(reads)
        })
    }

    fn memory_order(&self, layout: &Layout) -> Option<Diagnostic> {
        let mut accesses = self.packet.with(Attrs::LOADS | Attrs::STORES).iter();
        let (first, second) = (usize::from(accesses.next()?), usize::from(accesses.next()?));
        if !self.syntax.flags.mem_noshuf || layout.assignments[first].slot >= layout.assignments[second].slot {
            return None;
        }
        let (first_span, second_span) = (self.syntax.parsed[first].span, self.syntax.parsed[second].span);
        let message = "in spite of `:mem_noshuf`, this access runs before the earlier one";
        let diagnostic = Diagnostic::warning("memory-order", second_span, message)
            .label(first_span, "needs slot 0, which comes last")
            .label(second_span, "gets slot 1, which comes first");
        Some(diagnostic.help("put the accesses into packets of their own"))
    }

    fn broken_duplex(&self, layout: &Layout) -> Option<PendingDiagnostic> {
        let is_broken =
            |&at: &usize| layout.assignments[at].partner.is_some() && breaks_duplex(&self.packet.instrs[at]);
        let parsed = &self.syntax.parsed[(0..self.packet.instrs.len()).find(is_broken)?];
        let span = parsed.operands[usize::from(isa::info(parsed.instr.op).extendable()?.operand)];
        let diagnostic =
            Diagnostic::warning("mis-encoded", span, "llvm-mc turns this packet into a word that is no instruction")
                .label(span, "needs no extender")
                .with_note("it forms a duplex with a short instruction that cannot take one");
        Some(PendingDiagnostic::from(diagnostic).with_fix(
            "write one `#`",
            true,
            vec![(Span { end: span.start + 1, ..span }, String::new())],
        ))
    }

    fn tiny_core(&self, layout: &Layout) -> Option<Diagnostic> {
        if !layout.needs_full_core {
            return None;
        }
        let message = format!("this packet does not fit the three slots of {}", words::core(self.packet.core));
        let mut diagnostic = Diagnostic::warning("tiny-core", self.syntax.span, message);
        for (parsed, info) in self.syntax.parsed.iter().zip(&self.packet.infos) {
            diagnostic =
                diagnostic.label(parsed.span, format!("needs {}", words::slots(info.slots(self.packet.core), "or")));
        }
        Some(diagnostic.with_note("llvm-mc assembles it as it would for the full core"))
    }
}
