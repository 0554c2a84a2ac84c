//! Markdown as input: each fenced block marked `backlit` runs alone, with the attributes that its widget would have.

use anyhow::{Result, bail};
use backlit_core::report::{Diagnostic, InputKind};
use backlit_core::{CheckOptions, CompileOptions, OptLevel, Report};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde_json::json;

struct Example {
    /// The line of the opening fence.
    line: usize,
    /// The words of the fence.
    words: Vec<String>,
    /// The code, moved down and right to where it stands in the file.
    text: String,
}

/// The report of each marked block, or `None` if there is none, and the text is an ordinary input.
/// `options` and `hvx` hold where a fence says nothing.
pub fn run(text: &str, options: &CompileOptions, hvx: bool) -> Result<Option<Vec<Report>>> {
    let reports: Vec<Report> = examples(text).iter().map(|example| example.run(options, hvx)).collect::<Result<_>>()?;
    Ok(Some(reports).filter(|reports| !reports.is_empty()))
}

fn examples(markdown: &str) -> Vec<Example> {
    if ["```", "~~~"].iter().all(|fence| memchr::memmem::find(markdown.as_bytes(), fence.as_bytes()).is_none()) {
        return Vec::new();
    }
    let mut examples = Vec::new();
    let mut open: Option<Example> = None;
    for (event, bytes) in Parser::new(markdown).into_offset_iter() {
        let before = &markdown[..bytes.start];
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                let words: Vec<String> = info.split([' ', '\t', ',']).map(str::to_owned).collect();
                let line = before.matches('\n').count() + 1;
                open = words.iter().any(|word| word == "backlit").then(|| Example {
                    line,
                    words,
                    text: "\n".repeat(line),
                });
            }
            (Event::Text(code), Some(example)) => {
                if example.text.ends_with('\n') {
                    let margin = before.chars().rev().take_while(|&character| character != '\n').count();
                    example.text.push_str(&" ".repeat(margin));
                }
                example.text.push_str(&code);
            }
            (Event::End(TagEnd::CodeBlock), _) => examples.extend(open.take()),
            _ => {}
        }
    }
    examples
}

impl Example {
    /// An error that the fence announces is taken out of the report, and its absence is an error.
    fn run(&self, options: &CompileOptions, hvx: bool) -> Result<Report> {
        let mut report = match self.compile(options.clone(), hvx) {
            Ok(report) => report,
            Err(wrong) => {
                let mut report = backlit_core::compile("", &CompileOptions::default())?;
                report.diagnostics = vec![self.error(&wrong.to_string())?];
                return Ok(report);
            }
        };
        for code in self.values("error") {
            let found = report.diagnostics.len();
            report.diagnostics.retain(|diagnostic| diagnostic.code != code);
            if report.diagnostics.len() == found {
                report.diagnostics.push(self.error(&format!("this example should give `{code}`, and does not"))?);
            }
        }
        Ok(report)
    }

    fn compile(&self, mut options: CompileOptions, mut hvx: bool) -> Result<Report> {
        if let Some(target) = self.values("target").next() {
            (options.target, options.cpu) = (Some(target.parse()?), None);
        }
        options.cpu = self.values("cpu").next().map(str::to_owned).or(options.cpu);
        for (name, value) in self.attributes() {
            match (name, value) {
                ("opt-level", "0") => options.opt_level = OptLevel::O0,
                ("opt-level", "2") => options.opt_level = OptLevel::O2,
                ("hvx", "on" | "off") => hvx = value == "on",
                ("passes", _) => value.split('+').for_each(|pass| choose_pass(&mut options, pass)),
                ("opt-level" | "hvx", _) => bail!("unknown {name} `{value}`"),
                _ => {}
            }
        }
        let report = backlit_core::compile(&self.text, &options)?;
        for pass in self.values("view").filter_map(|view| view.split([':', '#']).nth(1)) {
            if pass != "input" && !backlit_core::passes(report.target).iter().any(|known| known.name == pass) {
                bail!("{} has no pass `{pass}` to show", report.target);
            }
        }
        if hvx || report.input != InputKind::Asm {
            return Ok(report);
        }
        let mut without_hvx = CheckOptions::default();
        (without_hvx.cpu, without_hvx.hvx) = (Some(report.cpu), false);
        Ok(backlit_core::check(&self.text, &without_hvx)?)
    }

    fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words.iter().filter_map(|word| word.split_once('=')).map(|(name, value)| (name, value.trim_matches('"')))
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.attributes().filter(move |(name, _)| *name == wanted).map(|(_, value)| value)
    }

    /// An error at the opening fence.
    fn error(&self, message: &str) -> serde_json::Result<Diagnostic> {
        serde_json::from_value(json!({
            "severity": "error", "code": "example", "message": message, "labels": [], "notes": [], "fixes": [],
            "line": self.line, "column": 1, "endLine": self.line, "endColumn": 4,
        }))
    }
}

fn choose_pass(options: &mut CompileOptions, pass: &str) {
    match pass.strip_prefix('-') {
        Some(off) => options.disable_pass.push(off.to_owned()),
        None => options.run_pass.get_or_insert_default().extend((pass != "none").then(|| pass.to_owned())),
    }
}
