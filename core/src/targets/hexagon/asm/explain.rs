//! Turns a [`Violation`] into words.

use super::reader::ParsedPacket;
use super::words;
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::{self, Attrs, Core, Kind, reg};
use crate::targets::hexagon::packet::{
    Arg, Condition, InstrMask, Layout, MAX_INSTRS, MemoryConflict, NewValueError, PACKET_SIZE, Packet, Pairing,
    SlotRestriction, Violation, Write, slot_count,
};

const SPLIT: &str = "move an instruction to another packet";

/// With `names`, registers are called what they are called in that text.
pub(super) fn violation(violation: Violation, syntax: &ParsedPacket, core: Core, names: Option<&str>) -> Diagnostic {
    let explainer = Explainer { syntax, packet: Packet::new(&syntax.instrs, syntax.flags, core), names };
    match violation {
        Violation::DoubleWrite { first, second } => explainer.double_write(first, second),
        Violation::ThirdWrite { first, second, third } => Diagnostic::error(
            "double-write",
            explainer.write_span(third),
            format!("{} is written three times in one packet", explainer.shared(first, third)),
        )
        .label(explainer.write_span(first), format!("written {}", when(first.condition)))
        .label(explainer.write_span(second), format!("written {}", when(second.condition)))
        .label(explainer.write_span(third), "one of the other two always happens, so this one can only collide")
        .help("move this write to another packet"),
        Violation::OverflowWrite { write, setter } => {
            Diagnostic::error("double-write", explainer.write_span(write), "`usr` is written twice in one packet")
                .label(explainer.write_span(write), "writes all of `usr`")
                .label(explainer.span(setter), "may set the overflow bit of `usr`")
                .help(SPLIT)
        }
        Violation::PredicateWrites { special, other } => explainer.predicate_writes(special, other),
        Violation::ReadOnly(write) => {
            Diagnostic::error("read-only", explainer.write_span(write), "`pc` cannot be written")
                .label(
                    explainer.write_span(write),
                    if write.reg == reg::PC { "read-only" } else { "this pair holds `pc`" },
                )
                .help("use `jumpr` to go to the address in a register")
        }
        Violation::LoopRegister(write) => Diagnostic::error(
            "loop-end",
            explainer.write_span(write),
            format!("{} is written in the last packet of its loop", explainer.name(write)),
        )
        .label(explainer.write_span(write), "written here")
        .label(syntax.close, "the end of the loop updates the loop's registers too")
        .help("set up a loop before it starts"),
        Violation::BranchAtLoopEnd(branch) => Diagnostic::error(
            "loop-end",
            explainer.span(branch),
            "the last packet of a hardware loop cannot branch",
        )
        .label(explainer.span(branch), "branches")
        .label(syntax.close, "the end of the loop is a branch already")
        .help(
            "move the branch to an earlier packet, and end the loop with the next one, even if that is only `{ nop }`",
        ),
        Violation::NewOperand { consumer, operand, producer, error } => {
            explainer.new_operand(consumer, operand, producer, error)
        }
        Violation::TmpAccumulated { load, accumulator } => {
            tmp_accumulated(Diagnostic::error, explainer.operand(accumulator, 0), explainer.operand(load, 0))
        }
        Violation::TmpResults(members) => explainer
            .error_on_each("tmp-result", members, "a packet can have only one temporary vector result", |_| {
                "makes a temporary result".into()
            })
            .help(SPLIT),
        Violation::ReversedPair { instr, operand } => {
            let span = explainer.operand(instr, operand);
            Diagnostic::error(
                "other-core",
                span,
                format!("a reversed vector pair needs v67 or later, and the core is {}", words::core(core)),
            )
            .help("write the odd register first, as in `v1:0`")
        }
        Violation::NoShufUnavailable => Diagnostic::error(
            "other-core",
            syntax.close,
            format!("`:mem_noshuf` needs v65 or later, and the core is {}", words::core(core)),
        )
        .help("put the accesses into packets of their own"),
        Violation::Solo(solo) => explainer.solo(solo),
        Violation::SoloAx { instr, other } => Diagnostic::error(
            "solo",
            explainer.span(instr),
            "this instruction can share a packet only with integer arithmetic",
        )
        .label(explainer.span(instr), "goes only with ALU32 and integer XTYPE instructions")
        .label(explainer.span(other), "is neither")
        .help(SPLIT),
        Violation::TooManyBranches(members) => explainer
            .error_on_each("branches", members, "a packet can have at most two branches", |_| "branches".into())
            .help(SPLIT),
        Violation::BranchPair { instr, other } => explainer.branch_pair(instr, other),
        Violation::TooManyInstrs => explainer.too_many_instrs(),
        Violation::TooManyWords => explainer.too_many_words(),
        Violation::Memory(error, members) => explainer.memory(error, members),
        Violation::Slots(members) => explainer.slots(members),
        Violation::Lanes(members) => {
            let message = format!("{} vector instructions compete for HVX lanes", words::count(members.len()));
            let needs = |at: u8| format!("needs {}", words::lanes(explainer.packet.infos[usize::from(at)].lanes(core)));
            explainer
                .error_on_each("lane-conflict", members, &message, needs)
                .with_note("there are four lanes, and none is shared: permute, shift and two that multiply")
                .help(SPLIT)
        }
    }
}

pub(super) fn tmp_accumulated(
    severity: fn(&'static str, Span, String) -> Diagnostic,
    accumulator: Span,
    load: Span,
) -> Diagnostic {
    severity("tmp-result", accumulator, "a `.tmp` load cannot be accumulated into".to_owned())
        .label(accumulator, "accumulates into it")
        .label(load, "is loaded only for this packet, and not into the register")
        .help("load it in an earlier packet, without `.tmp`")
}

pub(super) fn when(condition: Option<Condition>) -> String {
    match condition {
        Some(Condition { predicate, sense }) => format!("if `{}` is {sense}", isa::reg_text(predicate)),
        None => "always".to_owned(),
    }
}

impl ParsedPacket {
    /// The span of an operand of the real instruction at `at`, or else of the whole instruction.
    pub fn operand_span(&self, at: u8, operand: Option<u8>) -> Span {
        let parsed = &self.parsed[usize::from(at)];
        let Some(operand) = operand.map(usize::from) else { return parsed.span };
        let wanted = parsed.instr.real().args[operand];
        // An alias may have the operand at another index.
        let index = if parsed.instr.args[operand] == wanted {
            Some(operand)
        } else {
            parsed.instr.args.iter().position(|&arg| arg == wanted)
        };
        index.map_or(Span::NONE, |index| parsed.operands[index]).or(parsed.span)
    }
}

/// A packet as it is written and as the packet model sees it.
struct Explainer<'d> {
    syntax: &'d ParsedPacket,
    packet: Packet,
    names: Option<&'d str>,
}

impl Explainer<'_> {
    fn span(&self, at: u8) -> Span {
        self.syntax.parsed[usize::from(at)].span
    }

    fn operand(&self, at: u8, operand: u8) -> Span {
        self.syntax.operand_span(at, Some(operand))
    }

    fn write_span(&self, write: Write) -> Span {
        self.syntax.operand_span(write.instr, write.operand)
    }

    fn all(&self) -> InstrMask {
        (0..self.packet.instrs.len() as u8).collect()
    }

    fn name(&self, write: Write) -> String {
        let written = match (self.names, write.operand) {
            (Some(text), Some(_)) => text.get(self.write_span(write).bytes()),
            _ => None,
        };
        format!("`{}`", written.unwrap_or(isa::reg_text(write.reg)))
    }

    /// The smaller of the two registers.
    fn shared(&self, a: Write, b: Write) -> String {
        self.name(if isa::footprint(a.reg).len() < isa::footprint(b.reg).len() { a } else { b })
    }

    /// An error on the last of `members`, with a label on each.
    fn error_on_each(
        &self,
        code: &'static str,
        members: InstrMask,
        message: &str,
        label: impl Fn(u8) -> String,
    ) -> Diagnostic {
        let last = members.iter().next_back().map_or(self.syntax.span, |last| self.span(last));
        let mut diagnostic = Diagnostic::error(code, last, message);
        for at in members.iter() {
            diagnostic = diagnostic.label(self.span(at), label(at));
        }
        diagnostic
    }

    fn solo(&self, solo: u8) -> Diagnostic {
        let mut diagnostic = Diagnostic::error("solo", self.span(solo), "this instruction must be alone in its packet")
            .label(self.span(solo), "must be alone");
        let others = self.all().without(InstrMask::one(solo));
        for other in others.iter() {
            diagnostic = diagnostic.label(self.span(other), "shares the packet");
        }
        if others.is_empty() {
            diagnostic = diagnostic.label(self.syntax.close, "the end of a loop is padded with `nop`");
        }
        diagnostic.help("give it a packet of its own")
    }

    fn double_write(&self, first: Write, second: Write) -> Diagnostic {
        let shared = self.shared(first, second);
        let how = |write: Write, order: &str| {
            let info = self.packet.infos[usize::from(write.instr)];
            let way = match write.operand {
                _ if self.write_span(write) == self.span(write.instr) => {
                    ", which this instruction makes without naming it".to_owned()
                }
                Some(operand)
                    if info.addressing != isa::Addressing::None
                        && operand + 1 == info.defs
                        && (operand > 0 || info.has(Attrs::STORES)) =>
                {
                    ", which updates the address".to_owned()
                }
                _ if self.name(write) != shared => format!(", as a part of {}", self.name(write)),
                _ => String::new(),
            };
            let condition = write.condition.map_or(String::new(), |_| format!(", {}", when(write.condition)));
            format!("{order} write{way}{condition}")
        };
        let diagnostic = Diagnostic::error(
            "double-write",
            self.write_span(second),
            format!("{shared} is written twice in one packet"),
        )
        .label(self.write_span(first), how(first, "first"))
        .label(self.write_span(second), how(second, "second"));
        let diagnostic = diagnostic.with_note("the instructions of a packet run at once, so two writes of a register need conditions that exclude each other");
        diagnostic.help(if first.instr == second.instr {
            "use two different registers"
        } else {
            "use another register, or move one of the writes to another packet"
        })
    }

    fn predicate_writes(&self, special: Write, other: Write) -> Diagnostic {
        let why = if special.reg == reg::P3_0 {
            "writes all four predicates"
        } else {
            "writes the predicate late in the pipeline"
        };
        let name = self.name(if special.reg == reg::P3_0 { other } else { special });
        Diagnostic::error("double-write", self.write_span(special), format!("{name} is written twice in one packet"))
            .label(self.write_span(special), why)
            .label(self.write_span(other), "writes it too")
            .with_note("two writes of a predicate are ANDed, but not if one is late or goes through `p3:0`")
            .help(SPLIT)
    }

    fn new_operand(&self, consumer: u8, operand: u8, producer: Option<Write>, error: NewValueError) -> Diagnostic {
        let span = self.operand(consumer, operand);
        let register = self.packet.instrs[usize::from(consumer)].reg(operand);
        let name = self.names.and_then(|text| text.get(span.bytes())).unwrap_or(isa::reg_text(register));
        let code = if (reg::P0..=reg::P3).contains(&register) { "new-predicate" } else { "new-value" };
        let later = "read it without `.new` in a later packet";
        let (why, label, help) = match error {
            NewValueError::NoProducer if register == reg::VTMP => {
                ("this packet has no `vgather`", String::new(), "put the `vgather` into this packet")
            }
            NewValueError::NoProducer => (
                "nothing in this packet writes it",
                String::new(),
                "drop `.new`, or move the instruction that writes it into this packet",
            ),
            NewValueError::Late => {
                ("the predicate is written too late", "writes it late in the pipeline".to_owned(), later)
            }
            NewValueError::WholePredicates => {
                ("this packet writes `p3:0`", "writes the predicates too late for `.new`".to_owned(), later)
            }
            NewValueError::Condition => {
                let label = format!("written only {}", when(producer.and_then(|write| write.condition)));
                (
                    "it is not written whenever it is read",
                    label,
                    "give the writer and the reader the same condition, or read it in a later packet",
                )
            }
            NewValueError::Part => {
                ("it is only a part of what is written", "writes more than one register".to_owned(), later)
            }
            NewValueError::Base => {
                ("it is an updated address", "updates the address, which is not passed on".to_owned(), later)
            }
            NewValueError::Float => (
                "a floating-point result is too late for a jump",
                "a floating-point result".to_owned(),
                "compare it in a later packet",
            ),
        };
        let reads = match self.packet.condition(consumer.into()) {
            condition if error == NewValueError::Condition => format!("read {}", when(condition)),
            _ => "asks for the value from this packet".to_owned(),
        };
        let diagnostic =
            Diagnostic::error(code, span, format!("`{name}.new` has no value: {why}")).label(span, reads).help(help);
        match producer {
            Some(write) => diagnostic.label(self.write_span(write), label),
            None => diagnostic,
        }
    }

    fn branch_pair(&self, instr: u8, other: u8) -> Diagnostic {
        let info = self.packet.infos[usize::from(instr)];
        let (message, label) = match (info.has(Attrs::MAY_BRANCH_FIRST), info.has(Attrs::MAY_BRANCH_SECOND)) {
            (false, false) => ("this branch cannot share a packet with another", "must be the only branch"),
            (false, true) => ("this branch cannot be the first of two", "is always taken, so it can only come second"),
            _ => ("this branch cannot be the second of two", "can only come first"),
        };
        Diagnostic::error("branches", self.span(instr), message)
            .label(self.span(instr), label)
            .label(self.span(other), "the other branch")
            .with_note("of two branches, the first is a conditional `jump` or `call` to a label, and the second also goes to a label")
            .help(SPLIT)
    }

    fn layout(&self) -> Layout {
        self.packet.arrange().0
    }

    fn too_many_instrs(&self) -> Diagnostic {
        let (count, layout) = (self.syntax.parsed.len(), self.layout());
        let is_fused = |at: usize| {
            count <= MAX_INSTRS
                && matches!(layout.assignments[at].partner, Some((Pairing::Compound, partner)) if usize::from(partner) < at)
        };
        let slots = if layout.needs_full_core { PACKET_SIZE } else { slot_count(self.packet.core) };
        let extra = (0..count).filter(|&at| !is_fused(at)).nth(slots).unwrap_or(count - 1);
        let span = self.syntax.parsed[extra].span;
        let mut diagnostic = Diagnostic::error(
            "packet-full",
            span,
            format!(
                "this packet has {} instructions, and there are {} slots",
                words::count(count),
                words::count(slots)
            ),
        );
        for at in 0..extra {
            let label = if is_fused(at) { "shares a slot, as half of a compound" } else { "takes a slot" };
            diagnostic = diagnostic.label(self.syntax.parsed[at].span, label);
        }
        diagnostic.label(span, "no slot is left for this one").help(SPLIT)
    }

    fn too_many_words(&self) -> Diagnostic {
        let layout = self.layout();
        let extender = |at: u8| {
            let parsed = &self.syntax.parsed[usize::from(at)];
            let info = isa::info(parsed.instr.op);
            if !self.packet.instrs[usize::from(at)].extended {
                return None;
            }
            let field = info.extendable().or(info.immediates().last())?;
            let why = match parsed.instr.args[usize::from(field.operand)] {
                _ if field.reach == isa::Reach::Extended => {
                    "an address takes a word of its own, a constant extender".to_owned()
                }
                Arg::Imm(value) if !field.fits(value.into()) => format!(
                    "takes a word of its own, a constant extender; without one, the operand holds {}",
                    words::range(field)
                ),
                Arg::Symbol if !field.is_target => "a symbol takes a word of its own, a constant extender".to_owned(),
                _ => "`##` asks for a word of its own, a constant extender".to_owned(),
            };
            Some((parsed.operands[usize::from(field.operand)], why))
        };
        let extenders: Vec<(Span, String)> = self.all().iter().filter_map(extender).collect();
        let span = extenders.last().map_or(self.syntax.span, |last| last.0);
        let own = usize::from(layout.words).saturating_sub(extenders.len());
        let plural = if extenders.len() == 1 { "" } else { "s" };
        let mut diagnostic = Diagnostic::error(
            "packet-full",
            span,
            format!("this packet needs {} words, and four is the most", words::count(layout.words.into())),
        )
        .with_note(format!(
            "the instructions take {} words, and the extender{plural} {}",
            words::count(own),
            words::count(extenders.len())
        ));
        for (span, why) in extenders {
            diagnostic = diagnostic.label(span, why);
        }
        diagnostic.help("move an instruction to another packet, or keep the constant in a register")
    }

    fn memory(&self, error: MemoryConflict, members: InstrMask) -> Diagnostic {
        let message = match error {
            MemoryConflict::TooMany => {
                format!("{} memory instructions compete for slots 0 and 1", words::count(members.len()))
            }
            MemoryConflict::StoreWithMemop => "a memory update cannot share a packet with a store".to_owned(),
            MemoryConflict::VectorLoads => "a packet can have only one vector load".to_owned(),
            MemoryConflict::VectorStores => "a packet can have only one vector store".to_owned(),
        };
        let role = |at: u8| match self.packet.infos[usize::from(at)] {
            info if info.kind == Kind::V4ldst => "loads and stores",
            info if info.has(Attrs::STORES) => "stores",
            info if info.has(Attrs::LOADS) => "loads",
            _ => "runs in a memory slot",
        };
        self.error_on_each("memory-conflict", members, &message, |at| role(at).to_owned()).help(SPLIT)
    }

    fn slots(&self, members: InstrMask) -> Diagnostic {
        let layout = self.layout();
        let core = match self.packet.core.full_size() {
            Some(full) if layout.needs_full_core => full,
            _ => self.packet.core,
        };
        let assignment = |at: u8| layout.assignments[usize::from(at)];
        let allowed = members.iter().fold(0, |allowed, at| allowed | assignment(at).allowed);
        let fused = members.iter().filter(|&at| assignment(at).partner.is_some()).count();
        let message = match members.len() - fused / 2 {
            1 => "no slot is open to this instruction".to_owned(),
            count if count > allowed.count_ones() as usize => {
                format!("{} instructions compete for {}", words::count(count), words::slots(allowed, "and"))
            }
            _ => "these branches cannot have slots in their order".to_owned(),
        };
        let needs = |at: u8| {
            let own = self.packet.infos[usize::from(at)].slots(core);
            match assignment(at).restriction {
                Some(_) => format!(
                    "could run in {}, but is left with {}",
                    words::slots(own, "or"),
                    words::slots(assignment(at).allowed, "or")
                ),
                None => format!("needs {}", words::slots(assignment(at).allowed, "or")),
            }
        };
        let mut diagnostic = self.error_on_each("slot-conflict", members, &message, needs);
        let mut restrictions: Vec<SlotRestriction> = Vec::new();
        for restriction in members.iter().filter_map(|at| assignment(at).restriction) {
            if restrictions.contains(&restriction) {
                continue;
            }
            restrictions.push(restriction);
            diagnostic = match restriction {
                SlotRestriction::Slot1Blocked(cause) => diagnostic.label(self.span(cause), "takes slot 1 as well"),
                SlotRestriction::Slot1OnlyAlu(cause) => {
                    diagnostic.label(self.span(cause), "allows only an ALU32 instruction in slot 1")
                }
                SlotRestriction::Slot1NoStore(cause) => diagnostic.label(self.span(cause), "allows no store in slot 1"),
                SlotRestriction::LoneAccess => {
                    diagnostic.with_note("a packet's only store, or its only memory access, runs in slot 0")
                }
                SlotRestriction::AccessOrder => {
                    diagnostic.with_note("accesses that must keep their order get slot 1 and then slot 0")
                }
            };
        }
        if self.packet.with(Attrs::BRANCHES).iter().filter(|&at| members.contains(at)).count() > 1 {
            diagnostic = diagnostic.with_note("the first of two branches needs a higher slot than the second");
        }
        diagnostic.help(SPLIT)
    }
}
