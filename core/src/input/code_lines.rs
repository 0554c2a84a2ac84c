//! Walks over the lines of a text whose language is not known yet, without running a preprocessor.

use super::{Line, lines};

/// The lines of `text` that hold code, trimmed. It leaves out C's comments, the later lines of a `#define`, and what
/// is under `#if 0`.
pub(crate) fn code_lines(text: &str) -> CodeLines<impl Iterator<Item = Line<'_>>> {
    CodeLines { lines: lines(text, 0..text.len()), in_comment: false, in_define: false, depth: 0, skipped_depth: None }
}

pub(crate) struct CodeLines<I> {
    lines: I,
    in_comment: bool,
    in_define: bool,
    /// How many conditionals of the preprocessor are open.
    pub(super) depth: usize,
    /// The depth of the conditional whose present branch is being skipped.
    skipped_depth: Option<usize>,
}

impl<I> CodeLines<I> {
    /// Skips to the `#else`, `#elif` or `#endif` of the innermost conditional.
    pub(super) fn skip_branch(&mut self) {
        self.skipped_depth.get_or_insert(self.depth);
    }

    /// `text` is what follows the `#`.
    fn directive(&mut self, text: &str) {
        let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        match words.next() {
            Some("if" | "ifdef" | "ifndef") => {
                self.depth += 1;
                if words.next() == Some("0") {
                    self.skip_branch();
                }
            }
            Some(name @ ("else" | "elif" | "endif")) => {
                self.skipped_depth.take_if(|depth| *depth == self.depth);
                self.depth = self.depth.saturating_sub(usize::from(name == "endif"));
            }
            Some("define") => self.in_define = text.ends_with('\\'),
            _ => {}
        }
    }

    /// What follows the comments that start the line, or that an earlier line left open.
    fn after_comments<'a>(&mut self, mut line: &'a str) -> &'a str {
        while self.in_comment || line.starts_with("/*") {
            let rest = line.split_once("*/");
            self.in_comment = rest.is_none();
            let Some((_, rest)) = rest else { return &line[line.len()..] };
            line = rest.trim_start();
        }
        if line.starts_with("//") {
            return &line[line.len()..];
        }
        // In IR and MIR, `;` and `# ` start comments that may hold anything.
        if !line.starts_with(';') && !line.starts_with("# ") {
            self.in_comment = line.rsplit_once("/*").is_some_and(|(before, after)| {
                before.ends_with([' ', '\t'])
                    && !before.contains(['"', ';'])
                    && !before.contains("//")
                    && !after.contains("*/")
            });
        }
        line
    }
}

impl<'a, I: Iterator<Item = Line<'a>>> Iterator for CodeLines<I> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        loop {
            let line = self.lines.next()?;
            let code = self.after_comments(line.text.trim());
            if self.in_define {
                self.in_define = line.text.trim_end().ends_with('\\');
                continue;
            }
            if let Some(directive) = code.strip_prefix('#') {
                self.directive(directive);
            }
            if !code.is_empty() && self.skipped_depth.is_none() {
                return Some(Line { start: line.start + line.text.trim_end().len() - code.len(), text: code });
            }
        }
    }
}
