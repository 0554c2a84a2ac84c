//! The table that says of every attribute, feature, flag and convention whether it is honoured, ignored or refused.
//!
//! Nothing is skipped without a row: what the table lacks gets a warning. `docs/settings.md` is made from it.

pub(crate) mod shared;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostics::{Diagnostic, Span};
use crate::input::Triple;
use crate::ir::{Global, Module, Setting, SettingKind};
use crate::pass::Log;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The code does what the setting asks. The subtarget may still refuse some of its values.
    Honoured,
    /// The code is right without it.
    Ignored,
    /// A function or module that has it gets an error.
    Refused,
}

/// Settings of one kind that have the same fate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub kind: SettingKind,
    /// `name` matches whatever the value, and `prefix*` every name that starts so. `name=value` matches that value
    /// alone and wins over the bare name. For a feature, `+name` and `-name` do the same.
    pub names: &'static [&'static str],
    pub verdict: Verdict,
    /// What is done, why ignoring is harmless, or why it is refused. It starts in lower case and has no full stop.
    pub reason: &'static str,
}

pub(crate) const fn honoured(kind: SettingKind, names: &'static [&'static str], reason: &'static str) -> Row {
    Row { kind, names, verdict: Verdict::Honoured, reason }
}

pub(crate) const fn ignored(kind: SettingKind, names: &'static [&'static str], reason: &'static str) -> Row {
    Row { kind, names, verdict: Verdict::Ignored, reason }
}

pub(crate) const fn refused(kind: SettingKind, names: &'static [&'static str], reason: &'static str) -> Row {
    Row { kind, names, verdict: Verdict::Refused, reason }
}

/// The rows that apply to one input.
pub(crate) struct Table {
    groups: Vec<Index<'static>>,
    /// Whether a list of attributes, known by its address, draws no diagnostic. Many functions share one long list.
    is_accepted: FxHashMap<usize, bool>,
}

/// One group of rows, by name.
#[derive(Default)]
struct Index<'a> {
    exact: FxHashMap<(SettingKind, &'a str, Option<&'a str>), &'static Row>,
    by_prefix: Vec<(&'a str, Option<&'a str>, &'static Row)>,
}

impl<'a> Index<'a> {
    fn new(rows: &'static [Row]) -> Index<'a> {
        let mut index = Index::default();
        index.exact.reserve(rows.iter().map(|row| row.names.len()).sum());
        for row in rows {
            for pattern in row.names {
                let (name, value) = split_pattern(row.kind, pattern);
                match name.strip_suffix('*') {
                    Some(prefix) => index.by_prefix.push((prefix, value, row)),
                    None => drop(index.exact.insert((row.kind, name, value), row)),
                }
            }
        }
        index
    }

    fn row(&self, kind: SettingKind, name: &'a str, value: &'a str) -> Option<&'static Row> {
        if let Some(row) = [Some(value), None].into_iter().find_map(|value| self.exact.get(&(kind, name, value))) {
            return Some(row);
        }
        let found = self.by_prefix.iter().find(|(prefix, wanted, row)| {
            row.kind == kind && name.starts_with(prefix) && wanted.is_none_or(|wanted| wanted == value)
        });
        found.map(|&(.., row)| row)
    }
}

impl Table {
    /// Where several rows match, the earlier group wins, and within a group the row that says more.
    pub fn new(groups: &[&'static [Row]]) -> Table {
        Table { groups: groups.iter().map(|rows| Index::new(rows)).collect(), is_accepted: FxHashMap::default() }
    }

    pub fn row(&self, kind: SettingKind, name: &str, value: &str) -> Option<&'static Row> {
        self.groups.iter().find_map(|index| index.row(kind, name, value))
    }

    pub fn check_triple(&self, triple: &Triple, log: &mut Log) {
        for part in std::iter::once(triple.arch()).chain(triple.parts()) {
            self.check_one(SettingKind::Triple, part, "", triple.span, log);
        }
    }

    /// Checks what lies outside the function definitions. An error refuses the whole module.
    pub fn check_module(&mut self, module: &Module, log: &mut Log) {
        self.check(&module.settings, log);
        for global in module.globals.values() {
            if let Some(attributes) = global.attributes() {
                self.note_whether_accepted(&attributes.list);
            }
            if global.is_external() {
                self.check_declaration(global, log);
            } else if global.function().is_none() {
                self.check_definition(global, log);
            }
        }
    }

    pub fn check_definition(&self, global: &Global, log: &mut Log) {
        self.check(&global.settings, log);
        self.check(self.attributes_to_check(global), log);
    }

    fn note_whether_accepted(&mut self, list: &Arc<Vec<Setting>>) {
        if !self.is_accepted.contains_key(&Arc::as_ptr(list).addr()) {
            let mut trial = Log::new(false);
            self.check(list, &mut trial);
            self.is_accepted.insert(Arc::as_ptr(list).addr(), trial.diagnostics.is_empty());
        }
    }

    fn attributes_to_check<'g>(&self, global: &'g Global) -> &'g [Setting] {
        match global.attributes() {
            Some(attributes) if self.is_accepted.get(&Arc::as_ptr(&attributes.list).addr()) != Some(&true) => {
                &attributes.list
            }
            _ => &[],
        }
    }

    /// A declaration makes no code, and a call repeats what matters of it. So nothing on it is refused.
    fn check_declaration(&self, global: &Global, log: &mut Log) {
        for setting in global.settings.iter().chain(self.attributes_to_check(global)) {
            if self.row(setting.kind, &setting.name, &setting.value).is_none() {
                log.report(unknown(setting.kind, &setting.name, &setting.value, setting.span));
            }
        }
    }

    pub fn check(&self, settings: &[Setting], log: &mut Log) {
        for setting in settings {
            if setting.kind == SettingKind::StringAttribute && &*setting.name == "target-features" {
                self.check_features(setting, log);
            }
            self.check_one(setting.kind, &setting.name, &setting.value, setting.span, log);
        }
    }

    fn check_features(&self, attribute: &Setting, log: &mut Log) {
        // The list ends just before the closing quote.
        let mut start = (attribute.span.end as usize).saturating_sub(attribute.value.len() + 1);
        for feature in attribute.value.split(',') {
            let span = Span::new(start, start + feature.len());
            start += feature.len() + 1;
            if !feature.is_empty() {
                let sign = if feature.starts_with('-') { "-" } else { "+" };
                self.check_one(SettingKind::Feature, feature.trim_start_matches(['+', '-']), sign, span, log);
            }
        }
    }

    fn check_one(&self, kind: SettingKind, name: &str, value: &str, span: Span, log: &mut Log) {
        match self.row(kind, name, value) {
            None => log.report(unknown(kind, name, value, span)),
            Some(row) if row.verdict == Verdict::Refused => log.report(refusal(kind, name, value, span, row.reason)),
            Some(_) => {}
        }
    }
}

impl Setting {
    /// The error for a setting whose value, or whose combination with others, cannot be compiled.
    pub fn refuse(&self, reason: &str) -> Diagnostic {
        refusal(self.kind, &self.name, &self.value, self.span, reason)
    }
}

/// The name of a pattern, and the value that it asks for.
fn split_pattern(kind: SettingKind, pattern: &str) -> (&str, Option<&str>) {
    match pattern.split_once('=') {
        _ if kind == SettingKind::Feature && pattern.starts_with(['+', '-']) => (&pattern[1..], Some(&pattern[..1])),
        Some((name, value)) => (name, Some(value)),
        None => (pattern, None),
    }
}

fn refusal(kind: SettingKind, name: &str, value: &str, span: Span, reason: &str) -> Diagnostic {
    Diagnostic::unsupported(span, format_args!("{}: {reason}", describe(kind, name, value)))
}

fn unknown(kind: SettingKind, name: &str, value: &str, span: Span) -> Diagnostic {
    Diagnostic::warning("unknown-setting", span, format!("{} is unknown, and is ignored", describe(kind, name, value)))
        .with_note("if it changes what the code must do, the output is not right")
}

/// Such as "the target feature `+neon`".
fn describe(kind: SettingKind, name: &str, value: &str) -> String {
    const MAX_SHOWN: usize = 80;
    let [name, value] =
        [name, value].map(|text| text[..text.floor_char_boundary(MAX_SHOWN)].escape_debug().to_string());
    let written = match kind {
        SettingKind::Feature => format!("{value}{name}"),
        SettingKind::StringAttribute if value.is_empty() => format!("\"{name}\""),
        SettingKind::StringAttribute => format!("\"{name}\"=\"{value}\""),
        SettingKind::ModuleFlag if !value.is_empty() => format!("{name} = {value}"),
        SettingKind::Metadata => format!("!{name}"),
        _ => name,
    };
    format!("the {} `{written}`", kind.noun())
}

#[cfg(test)]
mod tests {
    use super::*;
    use SettingKind::{Feature, StringAttribute};

    #[test]
    fn the_row_that_says_most_wins() {
        const TARGET: &[Row] = &[
            ignored(Feature, &["thumb", "tune-*"], ""),
            refused(Feature, &["+thumb", "+mve*"], ""),
            honoured(StringAttribute, &["guard=global"], ""),
        ];
        const SHARED: &[Row] = &[refused(StringAttribute, &["guard", "guard=global"], "")];
        let table = Table::new(&[TARGET, SHARED]);
        let verdict = |kind, name, value| table.row(kind, name, value).map(|row| row.verdict);
        assert_eq!(verdict(Feature, "thumb", "+"), Some(Verdict::Refused));
        assert_eq!(verdict(Feature, "thumb", "-"), Some(Verdict::Ignored));
        assert_eq!(verdict(Feature, "tune-a8", "-"), Some(Verdict::Ignored));
        assert_eq!(verdict(Feature, "mve.fp", "+"), Some(Verdict::Refused));
        assert_eq!(verdict(Feature, "mve.fp", "-"), None);
        assert_eq!(verdict(StringAttribute, "guard", "global"), Some(Verdict::Honoured));
        assert_eq!(verdict(StringAttribute, "guard", "tls"), Some(Verdict::Refused));
        assert_eq!(verdict(StringAttribute, "thumb", ""), None);
    }
}
