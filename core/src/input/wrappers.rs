//! Takes code out of what people copy it in: Markdown, a terminal, LLVM's dumps and diffs.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::language::{self, Language};
use super::whitespace::blank;
use super::{Line, lines, lines_with};
use crate::diagnostics::{Diagnostic, Span};

/// How many other snippets a note offers to switch to.
const MAX_ALTERNATIVES: usize = 300;

pub(super) fn unwrap(text: &mut Cow<'_, str>, diagnostics: &mut Vec<Diagnostic>) {
    drop_quote_marks(text);
    keep_one_fence(text, diagnostics);
    let prompts: Vec<_> = lines_with(text, "$ ").filter(|line| line.text.starts_with("$ ")).map(whole).collect();
    blank(text, prompts);
    keep_one_dump(text, diagnostics);
    keep_old_side(text, diagnostics);
}

fn whole(line: Line<'_>) -> Range<usize> {
    line.start..line.end()
}

fn nonempty_lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    lines(text, 0..text.len()).filter(|line| !line.text.trim_ascii().is_empty())
}

/// The `>` of a quoted reply.
fn drop_quote_marks(text: &mut Cow<'_, str>) {
    if nonempty_lines(text).all(|line| line.text.starts_with('>')) {
        let marks: Vec<_> = nonempty_lines(text).map(|line| line.start..line.start + 1).collect();
        blank(text, marks);
    }
}

/// Code under a heading: a fenced block, or a dump.
#[derive(Clone)]
struct Snippet {
    heading: Span,
    body: Range<usize>,
}

/// Blanks all but `kept`, which are in order.
fn keep(text: &mut Cow<'_, str>, kept: &[Snippet]) {
    let ends = std::iter::once(0).chain(kept.iter().map(|snippet| snippet.body.end));
    let starts = kept.iter().map(|snippet| snippet.body.start).chain([text.len()]);
    blank(text, ends.zip(starts).map(|(end, start)| end..start));
}

/// Lets the user pick another snippet, by deleting those before it.
fn with_alternatives(
    mut note: Diagnostic,
    first: &Snippet,
    others: impl Iterator<Item = (String, Span)>,
) -> Diagnostic {
    for (title, heading) in others.take(MAX_ALTERNATIVES) {
        note = note.fix(title, false, vec![(Span::between(first.heading.start, heading.start), String::new())]);
    }
    note
}

fn keep_one_fence(text: &mut Cow<'_, str>, diagnostics: &mut Vec<Diagnostic>) {
    let mut fences = lines_with(text, "```").filter(|line| line.text.trim_start().starts_with("```"));
    let mut blocks = Vec::new();
    while let Some(open) = fences.next() {
        blocks.push(Snippet {
            heading: open.span(),
            body: open.end()..fences.next().map_or(text.len(), |close| close.start),
        });
    }
    drop(fences);
    let language = |block: &Snippet| language::of(&text[block.body.clone()]);
    let usable: Vec<_> = blocks.iter().filter(|block| matches!(language(block), Language::Ours(_))).collect();
    if let [first, others @ ..] = &usable[..]
        && !others.is_empty()
    {
        let message = format!("there are {} blocks of code; the first is used", usable.len());
        let titled = others.iter().zip(2..).map(|(block, number)| (format!("use block {number}"), block.heading));
        diagnostics.push(with_alternatives(Diagnostic::note("picked", first.heading, message), first, titled));
    }
    let not_empty = || blocks.iter().find(|block| language(block) != Language::Empty);
    match (usable.first().copied().or_else(not_empty), blocks.first()) {
        (Some(block), _) => keep(text, std::slice::from_ref(block)),
        // The selection began inside the block, and this is its closing fence.
        (None, Some(fence)) => blank(text, Some(fence.heading.bytes())),
        (None, None) => {}
    }
}

/// Of the output of `-print-after-all` and its kin, keeps the first dump of each function after the first pass.
fn keep_one_dump(text: &mut Cow<'_, str>, diagnostics: &mut Vec<Diagnostic>) {
    let is_heading = |line: &Line<'_>| line.text.trim_start_matches([' ', '#', ';']).starts_with("*** IR ");
    let headings: Vec<_> = lines_with(text, "*** IR ").filter(is_heading).collect();
    let ends = headings.iter().skip(1).map(|next| next.start).chain([text.len()]);
    let snippets = headings.iter().zip(ends).map(|(line, end)| Snippet { heading: line.span(), body: line.end()..end });
    let dumps: Vec<_> =
        snippets.filter_map(|snippet| Some((function_name(&text[snippet.body.clone()])?, snippet))).collect();
    let Some((_, first)) = dumps.first() else {
        let headings: Vec<_> = headings.into_iter().map(whole).collect();
        return blank(text, headings);
    };
    let title = |dump: &Snippet| dump_title(&text[dump.heading.bytes()]);
    let mut functions = FxHashSet::default();
    let (kept, others): (Vec<_>, Vec<_>) =
        dumps.iter().partition(|(name, dump)| title(dump) == title(first) && functions.insert(*name));
    if !others.is_empty() {
        let message = format!("there are {} dumps; the first is used: {}", dumps.len(), title(first));
        let note = Diagnostic::note("picked", first.heading, message).help("to use another, delete those before it");
        diagnostics.push(with_alternatives(
            note,
            first,
            others.iter().map(|(_, dump)| (format!("use the dump {}", title(dump)), dump.heading)),
        ));
    }
    let kept: Vec<_> = kept.iter().map(|(_, dump)| dump.clone()).collect();
    keep(text, &kept);
}

/// Such as `After Machine Common Subexpression Elimination (machine-cse)`.
fn dump_title(heading: &str) -> &str {
    let title = heading.split("***").nth(1).unwrap_or(heading).trim().trim_start_matches("IR Dump ");
    title.rsplit_once(" on ").filter(|(_, function)| !function.contains(' ')).map_or(title, |(title, _)| title)
}

/// The first function of a dump. The dump of a loop, or of a pass that changed nothing, has none.
fn function_name(dump: &str) -> Option<&str> {
    dump.lines().find_map(|line| {
        let line = line.trim_start_matches([' ', '-']);
        let machine_code = || line.strip_prefix("# Machine code for function ")?.split(':').next();
        machine_code().or_else(|| line.strip_prefix("define ")?.split('@').nth(1)?.split('(').next())
    })
}

/// Of a diff, keeps the text as it was before.
fn keep_old_side(text: &mut Cow<'_, str>, diagnostics: &mut Vec<Diagnostic>) {
    let is_heading = |line: &Line<'_>| {
        ["diff ", "index ", "--- ", "+++ ", "@@ ", "\\ "].iter().any(|word| line.text.starts_with(word))
    };
    let is_marked =
        |line: &Line<'_>| line.text.starts_with(['+', '-']) && !is_heading(line) && line.text.trim() != "---";
    if !nonempty_lines(text).all(|line| line.text.starts_with([' ', '+', '-']) || is_heading(&line)) {
        return;
    }
    let Some(first) = nonempty_lines(text).find(is_marked) else { return };
    let note =
        Diagnostic::note("diff", first.span(), "this is a diff; its `-` side, the code before the change, is used");
    let noise = |line: Line<'_>| match line.text.as_bytes()[0] {
        b' ' => None,
        b'-' if !is_heading(&line) => Some(line.start..line.start + 1),
        _ => Some(whole(line)),
    };
    let parts: Vec<_> = nonempty_lines(text).filter_map(noise).collect();
    let mut old_side = text.clone();
    blank(&mut old_side, parts);
    if matches!(language::of(&old_side), Language::Ours(_)) {
        *text = old_side;
        diagnostics.push(note);
    }
}
