//! Warns of packets that llvm-mc accepts and that probably do not do what was meant.

use super::explain::{tmp_accumulated, when};
use super::fixes::{Finding, after};
use super::reader::Draft;
use super::words;
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::PhysReg;
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Kind, reg};
use crate::targets::hexagon::packet::{Arg, Instr, Layout, Packet, Write, breaks_duplex};

pub(super) fn check(draft: &Draft, layout: &Layout, core: Core, findings: &mut Vec<Finding>) {
    let may_matter = |instr: &Instr| {
        let info = isa::info(instr.op);
        let attrs = Attrs::PREDICATED | Attrs::HVX_CUR | Attrs::HVX_TMP | Attrs::ALIAS;
        instr.extended || info.kind == Kind::Cr || info.has(attrs)
    };
    if !draft.flags.mem_noshuf && !layout.needs_full_core && !draft.instrs.iter().any(may_matter) {
        return;
    }
    let packet = Packet::new(&draft.instrs, draft.flags, core);
    let writes = packet.writes();
    let lint = Lint { draft, packet: &packet, writes: &writes };
    let plain = [lint.counter(), lint.maybe_double_write(), lint.temporaries(), lint.order(layout), lint.tiny(layout)];
    findings.extend(
        plain.into_iter().flatten().map(Finding::from).chain(lint.new_operands()).chain(lint.spoilt_duplex(layout)),
    );
}

struct Lint<'p> {
    draft: &'p Draft,
    packet: &'p Packet,
    writes: &'p [Write],
}

impl Lint<'_> {
    fn place(&self, write: &Write) -> Span {
        self.draft.operand_span(write.instr, write.operand)
    }

    fn reads_new_predicate(&self, at: u8) -> bool {
        self.packet.infos[usize::from(at)].has(Attrs::PREDICATE_NEW)
    }

    fn counter(&self) -> Option<Diagnostic> {
        let write = self.writes.iter().find(|write| write.touches(reg::UPCYCLE) || write.touches(reg::UTIMER))?;
        let message = format!("`{}` is a counter that programs can only read", isa::reg_text(write.reg));
        Some(Diagnostic::warning("read-only", self.place(write), message))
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
            self.place(second),
            format!("`{}` may be written twice in one packet", isa::reg_text(second.reg)),
        )
        .label(self.place(first), label(first))
        .label(self.place(second), label(second));
        Some(diagnostic.with_note("if both writes happen, the result is undefined"))
    }

    fn new_operands(&self) -> Option<Finding> {
        self.packet.with(Attrs::NEW_CONSUMER | Attrs::PREDICATE_NEW).iter().find_map(|consumer| {
            let predicate = |at: u8| self.draft.operand_span(at, self.packet.infos[usize::from(at)].predicate);
            if let Ok(write) = self.packet.predicate_producer(self.writes, consumer.into())
                && self.reads_new_predicate(consumer)
                && !write.is_predicate()
            {
                let diagnostic = Diagnostic::warning(
                    "new-predicate",
                    predicate(consumer),
                    "this `.new` predicate comes from a write of `p3:0`",
                );
                return Some(diagnostic.label(self.place(&write), "writes the predicates too late for `.new`").into());
            }
            let write = self.packet.value_producer(self.writes, consumer.into()).ok()?;
            write.condition.filter(|_| self.reads_new_predicate(consumer) != self.reads_new_predicate(write.instr))?;
            let (new, old) =
                if self.reads_new_predicate(consumer) { (consumer, write.instr) } else { (write.instr, consumer) };
            let diagnostic = Diagnostic::warning(
                "new-value",
                predicate(consumer),
                "the writer and the reader of this `.new` value have different conditions",
            )
            .label(predicate(old), "the predicate from before this packet")
            .label(predicate(new), "the predicate from this packet");
            Some(Finding::from(diagnostic).offer(
                "add `.new` to the other condition",
                false,
                vec![after(predicate(old), ".new")],
            ))
        })
    }

    fn temporaries(&self) -> Option<Diagnostic> {
        let packet = self.packet;
        let loads = packet
            .with(Attrs::HVX_CUR | Attrs::HVX_TMP)
            .iter()
            .filter(|&at| packet.infos[usize::from(at)].has(Attrs::LOADS));
        loads.into_iter().find_map(|load| {
            let (loaded, span) = (packet.instrs[usize::from(load)].reg(0u8), self.draft.operand_span(load, Some(0)));
            let is_tmp = packet.infos[usize::from(load)].kind == Kind::CviVmTmpLd;
            let accumulates = |&at: &u8| is_tmp && ISA.overlap(packet.instrs[usize::from(at)].reg(0u8), loaded);
            if let Some(accumulator) = packet.with(Attrs::ACCUMULATOR).iter().find(accumulates) {
                return Some(tmp_accumulated(Diagnostic::warning, self.draft.operand_span(accumulator, Some(0)), span));
            }
            let suffix = if is_tmp { ".tmp" } else { ".cur" };
            let message = format!("`{}{suffix}` is not used in its packet", isa::reg_text(loaded));
            let diagnostic = Diagnostic::warning("unused-load", span, message)
                .help(format!("drop `{suffix}` to load it for later packets"));
            (!self.is_read(loaded)).then_some(diagnostic)
        })
    }

    /// A histogram reads the loaded vector without naming it.
    fn is_read(&self, register: PhysReg) -> bool {
        self.packet.instrs.iter().zip(&self.packet.infos).any(|(instr, info)| {
            let reads = |arg: &Arg| matches!(*arg, Arg::Reg(read) if ISA.overlap(read, register));
            info.kind == Kind::CviHist || instr.args[info.defs.into()..].iter().any(reads)
        })
    }

    fn order(&self, layout: &Layout) -> Option<Diagnostic> {
        let mut accesses =
            self.packet.with(Attrs::LOADS | Attrs::STORES).iter().filter(|_| self.draft.flags.mem_noshuf);
        let (first, second) = (usize::from(accesses.next()?), usize::from(accesses.next()?));
        let (first_span, second_span) = (self.draft.parsed[first].span, self.draft.parsed[second].span);
        (layout.assignments[first].slot < layout.assignments[second].slot).then(|| {
            Diagnostic::warning(
                "memory-order",
                second_span,
                "in spite of `:mem_noshuf`, this access runs before the earlier one",
            )
            .label(first_span, "needs slot 0, which comes last")
            .label(second_span, "gets slot 1, which comes first")
            .help("put the accesses into packets of their own")
        })
    }

    fn spoilt_duplex(&self, layout: &Layout) -> Option<Finding> {
        let is_spoilt =
            |&at: &usize| layout.assignments[at].partner.is_some() && breaks_duplex(&self.packet.instrs[at]);
        let parsed = &self.draft.parsed[(0..self.packet.instrs.len()).find(is_spoilt)?];
        let span = parsed.operands[usize::from(isa::info(parsed.instr.op).extendable()?.operand)];
        let diagnostic =
            Diagnostic::warning("mis-encoded", span, "llvm-mc turns this packet into a word that is no instruction")
                .label(span, "needs no extender")
                .with_note("it forms a duplex with a short instruction that cannot take one");
        Some(Finding::from(diagnostic).offer(
            "write one `#`",
            true,
            vec![(Span { end: span.start + 1, ..span }, String::new())],
        ))
    }

    fn tiny(&self, layout: &Layout) -> Option<Diagnostic> {
        layout.needs_full_core.then(|| {
            let message = format!("this packet does not fit the three slots of {}", words::core(self.packet.core));
            let diagnostic = Diagnostic::warning("tiny-core", self.draft.span, message);
            let needs =
                |at: usize| format!("needs {}", words::slots(self.packet.infos[at].slots(self.packet.core), "or"));
            let diagnostic = self
                .draft
                .parsed
                .iter()
                .enumerate()
                .fold(diagnostic, |diagnostic, (at, parsed)| diagnostic.label(parsed.span, needs(at)));
            diagnostic.with_note("llvm-mc assembles it as it would for the full core")
        })
    }
}
