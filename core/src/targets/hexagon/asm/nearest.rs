//! Finds the real instruction that is nearest to a misspelt one.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::forms::{FORMS, Form, ScannedInstr};

/// Longer text is not compared.
const MAX_SHAPE_LENGTH: usize = 80;

/// Each word of any instruction, with the shapes that hold it. Shapes without words are under the empty word.
static SHAPES: LazyLock<FxHashMap<&'static [u8], Vec<&'static [u8]>>> = LazyLock::new(|| {
    let mut shapes: FxHashMap<&[u8], Vec<&[u8]>> = FxHashMap::default();
    for shape in FORMS.keys() {
        for word in words_of(shape).chain(words_of(shape).next().is_none().then_some(&[][..])) {
            shapes.entry(word).or_default().push(&shape[..]);
        }
    }
    shapes
});

fn words_of(shape: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = shape.split(|&byte| !(byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_'));
    words.filter(|word| word.first().is_some_and(u8::is_ascii_lowercase))
}

pub(super) fn is_known(word: &str) -> bool {
    SHAPES.contains_key(word.to_ascii_lowercase().as_bytes())
}

/// The words of instructions that are one or two edits away, nearest first.
pub(super) fn words_like(word: &str) -> Vec<&'static str> {
    let word = word.to_ascii_lowercase();
    let max_distance = if word.len() < 6 { 1 } else { 2 };
    let similar = SHAPES.keys().filter(|known| !known.is_empty() && known.len().abs_diff(word.len()) <= max_distance);
    let mut near: Vec<(usize, &[u8])> = similar.map(|&known| (distance(word.as_bytes(), known), known)).collect();
    near.retain(|found| found.0 <= max_distance);
    near.sort();
    near.into_iter().filter_map(|(_, known)| std::str::from_utf8(known).ok()).collect()
}

/// The nearest among the forms that have the rarest of the instruction's words, or of `more` words.
pub(super) fn form(scanned: &ScannedInstr, more: &[&str]) -> Option<&'static Form> {
    let shape = Some(&scanned.shape[..]).filter(|shape| shape.len() <= MAX_SHAPE_LENGTH)?;
    let rarest = words_of(shape).filter_map(|word| SHAPES.get(word)).min_by_key(|shapes| shapes.len());
    let wordless = SHAPES.get(&[][..]).filter(|_| words_of(shape).next().is_none());
    let lists = more
        .iter()
        .filter_map(|word| SHAPES.get(word.as_bytes()))
        .chain(rarest.filter(|_| more.is_empty()))
        .chain(wordless);
    let nearest = lists.flatten().min_by_key(|&&known| (distance(shape, known), known))?;
    let mismatches = |form: &&Form| {
        let pairs = form.operands.iter().zip(&scanned.operands);
        pairs.filter(|(wanted, found)| !wanted.admits(found.kind)).count()
    };
    FORMS.get(*nearest)?.iter().min_by_key(mismatches)
}

/// How many bytes must be added, dropped, changed or swapped with the next one.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let mut rows = [[0; MAX_SHAPE_LENGTH + 1]; 3];
    let b = &b[..b.len().min(MAX_SHAPE_LENGTH)];
    for i in 0..=a.len() {
        let (now, last, before) = (i % 3, (i + 2) % 3, (i + 1) % 3);
        for j in 0..=b.len() {
            rows[now][j] = if i == 0 || j == 0 {
                i + j
            } else if i > 1 && j > 1 && a[i - 1] != b[j - 1] && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
                1 + rows[before][j - 2]
            } else {
                (1 + rows[last][j].min(rows[now][j - 1])).min(rows[last][j - 1] + usize::from(a[i - 1] != b[j - 1]))
            };
        }
    }
    rows[a.len() % 3][b.len()]
}
