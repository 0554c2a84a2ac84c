//! Two versions of some code side by side, with remarks at their instructions.

use std::iter::from_fn;

use backlit_api::report::{Remark, Report, Stage};
use imara_diff::{Algorithm, InternedInput};
use serde::{Deserialize, Serialize};

use crate::messages;
use crate::pipeline::{PassRow, SizeChange};
use crate::{Content, Focus, Language, Line, Paging, output_lines};

/// The unchanged lines that are kept around a change.
const CONTEXT: usize = 3;
const ROWS_PER_PAGE: usize = 150;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub language: Language,
    pub change: SizeChange,
    /// Whether any line differs, on any page.
    pub differs: bool,
    /// How many of the pass's remarks are routine, whether they are shown or not.
    pub routine: usize,
    pub rows: Vec<DiffRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DiffRow {
    Same(Line),
    Changed(Option<Line>, Option<Line>),
    /// This many unchanged lines are left out.
    Folded(usize),
    Remark(messages::Remark),
}

/// A line of one side of a diff, counted from 1. Line 0 stands for the whole function.
#[derive(Clone, Copy)]
enum Position {
    Before(u32),
    After(u32),
}

/// What one pass did to a function.
pub fn pass_diff(report: &Report, pass: &PassRow, focus: &Focus) -> (Content, Paging) {
    let after = &report.stages[pass.stage];
    let before = match report.stages[..pass.stage].iter().rfind(|stage| stage.changed) {
        Some(earlier) if pass.changed => earlier,
        _ => after,
    };
    let of_stage = |stage: &Stage| lines(&stage.text, &stage.origins).collect();
    let mut remarks = Vec::new();
    for remark in report.remarks.iter().filter(|remark| remark.function == after.function) {
        // A pattern's remarks have their lines in the stage of the pass that applies it.
        if remark.stage == pass.name && remark.stage_line != 0 {
            remarks.push((Position::After(remark.stage_line), remark));
        } else if remark.stage == pass.name {
            remarks.push((Position::Before(remark.previous_stage_line), remark));
        } else if remark.pass == pass.name {
            remarks.push((Position::After(0), remark));
        }
    }
    let (diff, paging) = finish(align(of_stage(before), of_stage(after)), remarks, Language::Llvm, pass.change, focus);
    (Content::Diff(diff), paging)
}

/// The final code of a function with a pass, beside its final code without it.
pub fn output_diff(with: &Report, without: &Report, function: &str, pass: &str, focus: &Focus) -> (Content, Paging) {
    let code = |report: &Report| {
        let range = output_lines(report, function);
        lines(&report.output, &report.origins).skip(range.start as usize - 1).take(range.len()).collect()
    };
    let stats = |report: &Report| report.functions.iter().find(|found| found.name == function).map(|found| found.stats);
    let change = SizeChange::between(stats(with).unwrap_or_default(), stats(without).unwrap_or_default());
    let lines_above = output_lines(with, function).start - 1;
    let position = |remark: &Remark| Position::Before(remark.output_line.saturating_sub(lines_above));
    let remarks = with.remarks.iter().filter(|remark| remark.pass == pass && remark.function == function);
    let remarks = remarks.map(|remark| (position(remark), remark)).collect();
    let (diff, paging) = finish(align(code(with), code(without)), remarks, Language::of_output(with), change, focus);
    (Content::Diff(diff), paging)
}

pub(crate) fn text_diff(before: Vec<Line>, after: Vec<Line>, language: Language, focus: &Focus) -> (Diff, Paging) {
    finish(align(before, after), Vec::new(), language, SizeChange::default(), focus)
}

/// The lines of the input, each its own origin.
pub(crate) fn numbered_lines(source: &str) -> Vec<Line> {
    source.lines().zip(1..).map(|(text, origin)| Line { text: text.to_owned(), origin }).collect()
}

pub(crate) fn lines<'a>(text: &'a str, origins: &'a [u32]) -> impl Iterator<Item = Line> + 'a {
    let origins = origins.iter().copied().chain(std::iter::repeat(0));
    text.lines().zip(origins).map(|(text, origin)| Line { text: text.to_owned(), origin })
}

fn finish(
    rows: Vec<DiffRow>,
    mut remarks: Vec<(Position, &Remark)>,
    language: Language,
    change: SizeChange,
    focus: &Focus,
) -> (Diff, Paging) {
    let differs = rows.iter().any(|row| matches!(row, DiffRow::Changed(..)));
    let routine = remarks.iter().filter(|(_, remark)| remark.routine).count();
    remarks.retain(|(_, remark)| focus.remarks.routine || !remark.routine);
    let mut rows = insert_remarks(rows, &remarks);
    if !focus.all_lines && (differs || !remarks.is_empty()) {
        rows = fold(rows);
    }
    let (paging, shown) = Paging::new(rows.len(), ROWS_PER_PAGE, focus.page, 0);
    (Diff { language, change, differs, routine, rows: rows.drain(shown).collect() }, paging)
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

/// Puts each remark under the row that holds its line. One without a line goes to the top.
fn insert_remarks(rows: Vec<DiffRow>, remarks: &[(Position, &Remark)]) -> Vec<DiffRow> {
    // For each line of a side, the number of rows up to and including its own.
    let (mut before, mut after) = (vec![0], vec![0]);
    for (count, row) in (1..).zip(&rows) {
        if !matches!(row, DiffRow::Changed(None, _)) {
            before.push(count);
        }
        if !matches!(row, DiffRow::Changed(_, None)) {
            after.push(count);
        }
    }
    let mut below = vec![Vec::new(); rows.len() + 1];
    for &(position, remark) in remarks {
        let count = match position {
            Position::Before(line) => before.get(line as usize),
            Position::After(line) => after.get(line as usize),
        };
        below[count.copied().unwrap_or(0)].push(DiffRow::Remark(remark.into()));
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
            DiffRow::Remark(remark) => remark.message.clone(),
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
}
