//! Matches `CHECK` lines against the output, much as LLVM's FileCheck does.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;

use super::command::Command;
use super::directives::{Case, Directive};

pub fn check(case: &Case, command: &Command, output: &str) -> Result<()> {
    let mut checker =
        Checker { output, group_start: 0, position: 0, forbidden: Vec::new(), patterns: Patterns::default() };
    for (name, directive) in case.for_prefix(command.prefix.as_deref()) {
        if let Some(kind) = name.strip_prefix("CHECK") {
            checker
                .apply(kind, directive)
                .with_context(|| format!("line {}: {name}: {}", directive.line, directive.text))?;
        }
    }
    checker.advance(output.len()..output.len())
}

pub fn contains(text: &str, pattern: &str) -> bool {
    Patterns::default().find(pattern, text, 0).unwrap().is_some()
}

struct Checker<'a> {
    output: &'a str,
    /// The end of the last match that was not of a `CHECK-DAG`.
    group_start: usize,
    /// The furthest end of any match.
    position: usize,
    /// Must not occur before the next match.
    forbidden: Vec<&'a Directive>,
    patterns: Patterns,
}

impl<'a> Checker<'a> {
    fn apply(&mut self, kind: &str, directive: &'a Directive) -> Result<()> {
        let (output, pattern) = (self.output, &directive.text);
        if let Some(wanted) = kind.strip_prefix("-COUNT-") {
            let count = self.patterns.compile(pattern)?.find_iter(output).count();
            ensure!(count == wanted.parse::<usize>()?, "the output has it {count} times");
            return Ok(());
        }
        let from = match kind {
            "" | "-LABEL" | "-NEXT" => self.position,
            "-DAG" => self.group_start,
            "-NOT" => {
                self.forbidden.push(directive);
                return Ok(());
            }
            _ => bail!("there is no such directive"),
        };
        let next_line = output[from..].find('\n').map_or(output.len(), |length| from + length + 1);
        let found = self.patterns.find(pattern, output, if kind == "-NEXT" { next_line } else { from })?;
        let found = found
            .with_context(|| format!("not found from line {} of the output on", output[..from].lines().count()))?;
        ensure!(kind != "-NEXT" || !output[next_line..found.start].contains('\n'), "it is not on the next line");
        self.advance(found)?;
        if kind != "-DAG" {
            self.group_start = self.position;
        }
        Ok(())
    }

    fn advance(&mut self, found: Range<usize>) -> Result<()> {
        let skipped = &self.output[self.position..found.start.max(self.position)];
        for Directive { text, line, .. } in self.forbidden.drain(..) {
            ensure!(self.patterns.find(text, skipped, 0)?.is_none(), "line {line}: the output has `{text}`");
        }
        self.position = self.position.max(found.end);
        Ok(())
    }
}

/// Plain text, with `{{regex}}`, `[[NAME:regex]]` to capture and `[[NAME]]` to repeat. Any blanks match any others.
#[derive(Default)]
struct Patterns {
    captured: HashMap<String, String>,
}

static SPECIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{(.*?)\}\}|\[\[(\w+)(?::(.*?\]?))?\]\]|\s+").unwrap());

impl Patterns {
    fn compile(&self, pattern: &str) -> Result<Regex> {
        let (mut regex, mut done) = ("(?m)".to_owned(), 0);
        for special in SPECIAL.captures_iter(pattern) {
            let whole = special.get(0).unwrap();
            regex += &regex_lite::escape(&pattern[done..whole.start()]);
            regex += &match [1, 2, 3].map(|group| special.get(group).map(|found| found.as_str())) {
                [Some(inner), ..] => format!("(?:{inner})"),
                [_, Some(name), Some(inner)] => format!("(?<{name}>{inner})"),
                [_, Some(name), _] => {
                    regex_lite::escape(self.captured.get(name).context("no earlier line captures this")?)
                }
                _ => r"[ \t]+".to_owned(),
            };
            done = whole.end();
        }
        Ok(Regex::new(&(regex + &regex_lite::escape(&pattern[done..])))?)
    }

    fn find(&mut self, pattern: &str, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        let regex = self.compile(pattern)?;
        let Some(found) = regex.captures_at(text, from) else { return Ok(None) };
        self.captured.extend(regex.capture_names().flatten().map(|name| (name.to_owned(), found[name].to_owned())));
        Ok(found.get(0).map(|whole| whole.range()))
    }
}

#[test]
fn checks_fail_when_they_should() {
    let passes =
        |checks: &str| check(&Case::parse(checks), &Command::parse("compile").unwrap(), "a r1\nb r2\nc r1\n").is_ok();
    assert!(passes("; CHECK: a [[R:r[0-9]]]\n; CHECK-NEXT: b r2\n; CHECK-NOT: r2\n; CHECK: [[R]]"));
    assert!(passes("; CHECK-DAG: c\n; CHECK-DAG: a\n; CHECK-COUNT-2: r1"));
    assert!(!passes("; CHECK: a [[R:r[0-9]]]\n; CHECK: b [[R]]"));
    assert!(!passes("; CHECK: a\n; CHECK-NEXT: c"));
    assert!(!passes("; CHECK: a\n; CHECK-NOT: b\n; CHECK: c"));
    assert!(!passes("; CHECK: c\n; CHECK: a"));
}
