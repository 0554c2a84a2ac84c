//! Finds the machine that a text names, and settles which one to compile for.

use super::{Line, lines, lines_with};
use crate::Target;
use crate::report::{InputKind, Problem, Span};
use crate::targets::{amdgpu, arm, hexagon};

pub(crate) struct Choice {
    pub target: Target,
    /// The options' CPU, which may be unknown; else the input's; else the default.
    pub cpu: String,
    /// What was replaced.
    pub notes: Vec<Problem>,
}

/// A word of the input, with its place.
type Word = (String, Span);

#[derive(Default)]
pub(super) struct Named {
    triple: Option<Word>,
    /// In the order of preference. A test can have many `RUN` lines.
    cpus: Vec<Word>,
    /// The target whose opcodes or intrinsics are used.
    implied: Option<Target>,
}

impl Named {
    /// Commands are looked for in `source`, since they are noise in `text`.
    pub fn find(kind: InputKind, text: &str, source: &str) -> Named {
        let prompts = lines_with(source, "$ ").filter(|line| line.text.starts_with("$ "));
        let commands: Vec<_> = lines_with(source, "RUN:").chain(prompts).collect();
        let flag = |names: &'static [&str]| commands.iter().filter_map(|&command| flag_value(command, names));
        let is_setting = |line: &Line<'_>| line.text.trim_start().starts_with("target");
        let stated = || lines_with(text, "target triple").filter(is_setting).find_map(|line| quoted_after(line, "="));
        let attribute = lines_with(text, "\"target-cpu\"").find_map(|line| quoted_after(line, "\"target-cpu\""));
        let triples = || flag(&["-mtriple", "-triple", "-target", "-march", "-arch"]);
        let triple =
            triples().find(|(triple, _)| target_of(triple).is_some()).or_else(|| triples().next()).or_else(stated);
        let implied = match kind {
            InputKind::Mir => target_of_opcodes(text),
            InputKind::Ir if triple.is_none() => target_of_intrinsics(text),
            _ => None,
        };
        Named { triple, cpus: flag(&["-mcpu"]).chain(attribute).collect(), implied }
    }

    pub fn choose(&self, kind: InputKind, asked: Option<Target>, asked_cpu: Option<&str>) -> Choice {
        let of_cpu = |cpu: &str| Target::ALL.iter().copied().find(|target| target.cpus().contains(&cpu));
        let own = match &self.triple {
            Some((triple, _)) => target_of(triple),
            None => self.implied.or_else(|| self.cpus.iter().find_map(|(cpu, _)| of_cpu(cpu))),
        };
        let target = match kind {
            InputKind::Asm => Target::Hexagon,
            _ => asked.or_else(|| of_cpu(asked_cpu?)).or(own).unwrap_or_default(),
        };
        // AMDGPU's older processors are only known to the passes on MIR.
        let usable = |cpu: &&str| target.cpus().contains(cpu) && (target != Target::Amdgpu || kind != InputKind::Ir);
        let own_cpu = self.cpus.iter().map(|(cpu, _)| cpu.as_str()).find(usable);
        let asked_cpu = asked_cpu.filter(|&cpu| kind != InputKind::Asm || of_cpu(cpu).is_none_or(|its| its == target));
        let unusable_cpu = asked_cpu.filter(|cpu| target.cpus().contains(cpu) && !usable(cpu));
        let asked_cpu = asked_cpu.filter(|_| unusable_cpu.is_none());
        let cpu = asked_cpu.or(own_cpu).unwrap_or(target.default_cpu());
        let note = match (&self.triple, kind) {
            _ if unusable_cpu.is_some() => unusable_cpu.map(|old| {
                Problem::note("other-machine", Span::NONE, format!("`{cpu}` replaces `{old}`"))
                    .fact(format!("LLVM IR is compiled only for `{cpu}`; the older GPUs take MIR"))
            }),
            (_, InputKind::Mir) if own != Some(target) => self.foreign_mir(own, target),
            (Some(triple), InputKind::Ir) if own != Some(target) => Some(self.foreign_ir(triple, target, cpu)),
            _ => self.same_family(kind, target, cpu, asked_cpu.is_none() && own_cpu.is_none()),
        };
        Choice { target, cpu: cpu.to_owned(), notes: note.into_iter().collect() }
    }

    fn foreign_mir(&self, own: Option<Target>, target: Target) -> Option<Problem> {
        let (name, span) = self.triple.clone().or_else(|| Some((own?.name().to_owned(), Span::NONE)))?;
        let problem = Problem::error("other-machine", span, format!("this MIR is for `{name}`, not for {target}"));
        Some(match own {
            Some(own) => problem.help(format!("choose the target {own}")),
            None => problem.help("MIR belongs to one machine; give the IR that it was made from"),
        })
    }

    fn foreign_ir(&self, (triple, span): &Word, target: Target, cpu: &str) -> Problem {
        let old_cpu = self.cpus.first().map_or(String::new(), |(cpu, _)| format!(" and the CPU `{cpu}`"));
        Problem::note("other-machine", *span, format!("{target} with `{cpu}` replaces the triple `{triple}`{old_cpu}"))
            .fact("sizes, field offsets, `va_list` and the passing of structs stay those of the old machine")
            .fact("so the code may not fit libraries made for the new one, and the old one's intrinsics are refused")
    }

    fn same_family(&self, kind: InputKind, target: Target, cpu: &str, is_default: bool) -> Option<Problem> {
        let mut replaced = Vec::new();
        if let Some((old, span)) = self.cpus.first().filter(|(old, _)| is_default && old != cpu && old != "generic") {
            replaced.push((format!("`{cpu}` replaces `{old}`"), *span));
        }
        if let (Some((triple, span)), Target::Arm, InputKind::Ir) = (&self.triple, target, kind) {
            if triple.starts_with("thumb") {
                replaced.push(("A32 replaces Thumb".to_owned(), *span));
            }
            if triple.ends_with("eabi") {
                replaced.push(("floating-point arguments go in VFP registers, as for `eabihf`".to_owned(), *span));
            }
        }
        if let Some((_, span)) =
            self.triple.as_ref().filter(|(triple, _)| triple.starts_with("hexagon") && triple.ends_with("musl"))
        {
            let change = "variadic arguments go on the stack, as for `hexagon-unknown-elf`, which this IR's `va_list` does not fit";
            replaced.extend((kind == InputKind::Ir).then(|| (change.to_owned(), *span)));
        }
        let span = replaced.first()?.1;
        let changes: Vec<_> = replaced.into_iter().map(|(change, _)| change).collect();
        Some(Problem::note("other-machine", span, changes.join("; ")))
    }
}

fn target_of(triple: &str) -> Option<Target> {
    match triple.split('-').next()? {
        "hexagon" => Some(Target::Hexagon),
        "amdgcn" | "amdgpu" => Some(Target::Amdgpu),
        arch if arch.starts_with("arm64") || arch.contains("eb") => None,
        arch => (arch.starts_with("arm") || arch.starts_with("thumb")).then_some(Target::Arm),
    }
}

fn word_at(line: Line<'_>, rest: &str, word: &str) -> Option<Word> {
    let start = line.end() - rest.len();
    (!word.is_empty() && word.len() <= 100).then(|| (word.to_owned(), Span::new(start, start + word.len())))
}

/// The first string after `key`.
fn quoted_after(line: Line<'_>, key: &str) -> Option<Word> {
    let rest = line.text.split_once(key)?.1.split_once('"')?.1;
    word_at(line, rest, rest.split('"').next()?)
}

/// The value of `-flag=value` or `-flag value`.
fn flag_value(command: Line<'_>, names: &[&str]) -> Option<Word> {
    names.iter().find_map(|name| {
        let rest = command.text.split_once(name)?.1.strip_prefix(['=', ' '])?;
        word_at(command, rest, rest.split_whitespace().next()?)
    })
}

fn target_of_intrinsics(text: &str) -> Option<Target> {
    let signs = [
        ("@llvm.hexagon.", Target::Hexagon),
        ("@llvm.amdgcn.", Target::Amdgpu),
        (" amdgpu_kernel ", Target::Amdgpu),
        ("@llvm.arm.", Target::Arm),
        (" arm_aapcs", Target::Arm),
    ];
    signs.into_iter().find(|(sign, _)| lines_with(text, sign).next().is_some()).map(|(_, target)| target)
}

/// The target of the first opcode, or else of the first register class, that only one target has.
fn target_of_opcodes(text: &str) -> Option<Target> {
    let isas =
        [(Target::Hexagon, &hexagon::isa::ISA), (Target::Arm, &arm::isa::ISA), (Target::Amdgpu, &amdgpu::isa::ISA)];
    let first_block = lines_with(text, "bb.").next().map_or(0, |line| line.start);
    let code = lines(text, first_block..text.len()).filter(|line| !line.text.trim_start().starts_with(['#', ';']));
    let words = code.flat_map(|line| line.text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_'));
    let only_owner = |word: &str, by_class: bool| {
        let mut owners = isas.iter().filter(|(_, isa)| {
            if by_class { isa.class_named(word).is_some() } else { isa.opcode_named(word).is_some() }
        });
        owners.next().filter(|_| owners.next().is_none()).map(|&(target, _)| target)
    };
    let words = words.filter(|word| word.len() > 2);
    words
        .clone()
        .find_map(|word| only_owner(word, false))
        .or_else(|| words.clone().find_map(|word| only_owner(word, true)))
}
