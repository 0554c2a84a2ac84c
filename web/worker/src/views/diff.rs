//! Two versions of a function side by side, with remarks at their instructions.

use std::collections::HashMap;
use std::iter::from_fn;
use std::rc::Rc;

use backlit_core::Report;
use backlit_core::report::Stage;
use imara_diff::{Algorithm, InternedInput};
use serde::{Deserialize, Serialize};

use super::{Change, Language, Line, Note, Step, output_lines};
use crate::{Content, Focus, Paging};

/// The unchanged lines that are kept around a change.
const CONTEXT: usize = 3;
const ROWS_PER_PAGE: usize = 150;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub language: Language,
    pub change: Change,
    /// Whether any line differs, on any page.
    pub differs: bool,
    pub rows: Vec<DiffRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DiffRow {
    Same(Line),
    Changed(Option<Line>, Option<Line>),
    /// This many unchanged lines are left out.
    Folded(usize),
    Remark(Note),
}

pub(crate) fn pass_diff(report: &Report, step: &Step, focus: &Focus) -> (Content, Paging) {
    let after = &report.stages[step.stage];
    let earlier = report.stages[..step.stage].iter().rfind(|stage| stage.changed);
    let before = earlier.filter(|_| step.changed).unwrap_or(after);
    let of_stage = |stage: &Stage| lines(&stage.text, &stage.origins).collect();
    let rows = align(of_stage(before), of_stage(after));
    finish(add_remarks(rows, report, &after.function, &step.name), Language::Llvm, step.change, focus)
}

/// What the final code of a function loses without a pass.
pub(crate) fn loss_diff(
    with: &Report,
    without: &Report,
    function: &str,
    pass: &str,
    focus: &Focus,
) -> (Content, Paging) {
    let code = |report: &Report| {
        let range = output_lines(report, function);
        lines(&report.output, &report.origins).skip(range.start as usize - 1).take(range.len()).collect()
    };
    let stats = |report: &Report| report.functions.iter().find(|found| found.name == function).map(|found| found.stats);
    let change = Change::between(stats(with).unwrap_or_default(), stats(without).unwrap_or_default());
    finish(
        add_remarks(align(code(with), code(without)), with, function, pass),
        Language::of_output(with),
        change,
        focus,
    )
}

fn lines<'a>(text: &'a str, origins: &'a [u32]) -> impl Iterator<Item = Line> + 'a {
    let origins = origins.iter().copied().chain(std::iter::repeat(0));
    text.lines().zip(origins).map(|(text, origin)| Line { text: text.to_owned(), origin })
}

fn finish(rows: Vec<DiffRow>, language: Language, change: Change, focus: &Focus) -> (Content, Paging) {
    let differs = rows.iter().any(|row| matches!(row, DiffRow::Changed(..)));
    let uneventful = rows.iter().all(|row| matches!(row, DiffRow::Same(_)));
    let mut rows = if focus.all_lines || uneventful { rows } else { fold(rows) };
    let (paging, shown) = Paging::new(rows.len(), ROWS_PER_PAGE, focus.page, 0);
    (Content::Diff(Rc::new(Diff { language, change, differs, rows: rows.drain(shown).collect() })), paging)
}

/// Matches equal lines. Between those, it pairs lines of the same origin, and then the rest as they come.
fn align(before: Vec<Line>, after: Vec<Line>) -> Vec<DiffRow> {
    let mut rows = Vec::new();
    for (removed, added, same) in matches(before, after, |line| line.text.clone()) {
        for (removed, added, related) in matches(removed, added, |line| line.origin.to_string()) {
            let count = removed.len().max(added.len());
            let (mut removed, mut added) = (removed.into_iter(), added.into_iter());
            rows.extend((0..count).map(|_| DiffRow::Changed(removed.next(), added.next())));
            rows.extend(related.map(|(old, new)| DiffRow::Changed(Some(old), Some(new))));
        }
        rows.extend(same.map(|(_, line)| DiffRow::Same(line)));
    }
    rows
}

/// The lines of each side that have no match, and then the next two lines that match.
type Stretch = (Vec<Line>, Vec<Line>, Option<(Line, Line)>);

fn matches(before: Vec<Line>, after: Vec<Line>, key: fn(&Line) -> String) -> Vec<Stretch> {
    if before.is_empty() || after.is_empty() {
        return vec![(before, after, None)];
    }
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(key));
    input.update_after(after.iter().map(key));
    let diff = imara_diff::Diff::compute(Algorithm::Myers, &input);

    let (mut before, mut after) = ((0..).zip(before).peekable(), (0..).zip(after).peekable());
    let mut stretches = Vec::new();
    while before.peek().is_some() || after.peek().is_some() {
        let removed = from_fn(|| before.next_if(|&(index, _)| diff.is_removed(index))).map(|(_, line)| line).collect();
        let added = from_fn(|| after.next_if(|&(index, _)| diff.is_added(index))).map(|(_, line)| line).collect();
        stretches.push((removed, added, before.next().zip(after.next()).map(|((_, old), (_, new))| (old, new))));
    }
    stretches
}

fn add_remarks(rows: Vec<DiffRow>, report: &Report, function: &str, pass: &str) -> Vec<DiffRow> {
    let remarks = report.remarks.iter().filter(|remark| remark.pass == pass && remark.function == function);
    let header = report.functions.iter().find(|found| found.name == function).map_or(0, |found| found.line);
    place_notes(rows, remarks.map(Note::from).collect(), header)
}

/// Puts each remark under the first line of its origin, a changed one if there is one.
/// One about the whole function, which has the origin `header`, goes to the top, as does one whose line is gone.
fn place_notes(rows: Vec<DiffRow>, notes: Vec<Note>, header: u32) -> Vec<DiffRow> {
    let mut homes: HashMap<u32, (bool, usize)> = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        let (unchanged, lines) = match row {
            DiffRow::Same(line) => (true, [Some(line), None]),
            DiffRow::Changed(before, after) => (false, [before.as_ref(), after.as_ref()]),
            _ => continue,
        };
        for line in lines.into_iter().flatten() {
            let home = homes.entry(line.origin).or_insert((unchanged, index));
            *home = (*home).min((unchanged, index));
        }
    }
    homes.remove(&header);
    let place = |note: &Note| homes.get(&note.origin).map_or(0, |&(_, index)| index + 1);
    let mut below = vec![Vec::new(); rows.len() + 1];
    for note in notes {
        below[place(&note)].push(DiffRow::Remark(note));
    }
    let rows = std::iter::once(None).chain(rows.into_iter().map(Some));
    rows.zip(below).flat_map(|(row, remarks)| row.into_iter().chain(remarks)).collect()
}

fn fold(rows: Vec<DiffRow>) -> Vec<DiffRow> {
    let mut kept = vec![false; rows.len()];
    for (index, _) in rows.iter().enumerate().filter(|(_, row)| !matches!(row, DiffRow::Same(_))) {
        kept[index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1)].fill(true);
    }
    let mut folded = Vec::new();
    for (row, kept) in rows.into_iter().zip(kept) {
        match folded.last_mut() {
            _ if kept => folded.push(row),
            Some(DiffRow::Folded(count)) => *count += 1,
            _ => folded.push(DiffRow::Folded(1)),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use backlit_core::report::RemarkKind;

    use super::*;

    /// Each letter is a line, whose origin is the letter's place in the alphabet.
    fn letters(text: &str) -> Vec<Line> {
        text.chars()
            .map(|letter| Line { text: letter.into(), origin: letter.to_ascii_lowercase() as u32 - 96 })
            .collect()
    }

    fn sketch(rows: &[DiffRow]) -> String {
        let side = |line: &Option<Line>| line.clone().unwrap_or_default().text;
        let words = rows.iter().map(|row| match row {
            DiffRow::Same(line) => line.text.clone(),
            DiffRow::Changed(before, after) => format!("{}>{}", side(before), side(after)),
            DiffRow::Folded(count) => format!("({count})"),
            DiffRow::Remark(note) => format!("!{}", note.origin),
        });
        words.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn changes_are_paired_and_far_lines_folded() {
        let rows = fold(align(letters("abcdefghijklmnop"), letters("abcdeXijklmnopq")));
        assert_eq!(sketch(&rows), "(2) c d e f>X g> h> i j k (2) n o p >q");
    }

    #[test]
    fn rewritten_lines_stand_beside_those_of_their_origin() {
        assert_eq!(sketch(&align(letters("abcd"), letters("XYBD"))), "a>X >Y b>B c> d>D");
    }

    #[test]
    fn a_remark_prefers_a_changed_line() {
        let note = |origin| Note {
            kind: RemarkKind::Done,
            pass: "p".into(),
            message: "m".into(),
            origin,
            labels: vec![],
            help: None,
        };
        let rows = place_notes(align(letters("abc"), letters("abAc")), vec![note(1), note(2), note(3), note(26)], 2);
        assert_eq!(sketch(&rows), "!2 !26 a b >A !1 c !3");
    }
}
