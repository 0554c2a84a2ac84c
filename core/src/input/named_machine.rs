//! Finds the triple and the CPUs that a text names.

use super::{Line, Triple, lines_with};
use crate::diagnostics::Span;

/// No triple or CPU has a longer name.
const MAX_NAME_BYTES: usize = 100;

/// A word of the input, with its span.
pub(crate) type Spanned = (String, Span);

/// What a text says of its machine. Each list is in the order of preference, as a test can have many `RUN` lines.
#[derive(Default)]
pub(crate) struct NamedMachine {
    pub triples: Vec<Triple>,
    pub cpus: Vec<Spanned>,
    /// Flags of the first command that change the code, but that are not read.
    pub unread_flags: Vec<Spanned>,
}

impl NamedMachine {
    /// Commands are looked for in `source`, since they are noise in `text`.
    pub(super) fn find(text: &str, source: &str) -> NamedMachine {
        let prompts = lines_with(source, "$ ").filter(|line| line.text.starts_with("$ "));
        let commands: Vec<_> = lines_with(source, "RUN:").chain(prompts).collect();
        let flag = |names: &'static [&str]| commands.iter().filter_map(|&command| flag_value(command, names));
        let is_setting = |line: &Line<'_>| line.text.trim_start().starts_with("target");
        let stated = || lines_with(text, "target triple").filter(is_setting).find_map(|line| quoted_after(line, "="));
        let attribute = lines_with(text, "\"target-cpu\"").find_map(|line| quoted_after(line, "\"target-cpu\""));
        let mut triples: Vec<Spanned> = flag(&["-mtriple", "-triple", "-target", "-march", "-arch"]).collect();
        if triples.is_empty() {
            triples.extend(stated());
        }
        let triples: Vec<Triple> = triples.into_iter().map(|(text, span)| Triple { text, span }).collect();
        let gpus = triples.iter().filter_map(|triple| Some((triple.gpu()?, triple.span)));
        NamedMachine {
            cpus: flag(&["-mcpu"]).chain(attribute).chain(gpus).collect(),
            triples,
            unread_flags: commands.first().map(|&command| unread_flags(command)).unwrap_or_default(),
        }
    }
}

fn unread_flags(command: Line<'_>) -> Vec<Spanned> {
    let mut flags = Vec::new();
    for name in ["-mattr", "-relocation-model", "-float-abi", "-target-abi", "-frame-pointer", "-code-model"] {
        if let Some((value, span)) = flag_value(command, &[name]) {
            flags.push((format!("{name}={value}"), span));
        }
    }
    flags
}

fn word_at(line: Line<'_>, rest: &str, word: &str) -> Option<Spanned> {
    let start = line.end() - rest.len();
    if word.is_empty() || word.len() > MAX_NAME_BYTES {
        return None;
    }
    Some((word.to_owned(), Span::new(start, start + word.len())))
}

/// The first string after `key`.
fn quoted_after(line: Line<'_>, key: &str) -> Option<Spanned> {
    let rest = line.text.split_once(key)?.1.split_once('"')?.1;
    word_at(line, rest, rest.split('"').next()?)
}

/// The value of `-flag=value` or `-flag value`.
fn flag_value(command: Line<'_>, names: &[&str]) -> Option<Spanned> {
    names.iter().find_map(|name| {
        let rest = command.text.split_once(name)?.1.strip_prefix(['=', ' '])?;
        word_at(command, rest, rest.split_whitespace().next()?)
    })
}
