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
        for word in words_of(shape) {
            shapes.entry(word).or_default().push(&shape[..]);
        }
        if words_of(shape).next().is_none() {
            shapes.entry(&[]).or_default().push(&shape[..]);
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
    similar(word, SHAPES.keys().filter_map(|known| std::str::from_utf8(known).ok()))
}

/// Those of `known` that are one or two edits away from `word`, nearest first.
pub(super) fn similar<'k>(word: &str, known: impl Iterator<Item = &'k str>) -> Vec<&'k str> {
    let word = word.to_ascii_lowercase();
    let max_distance = if word.len() < 6 { 1 } else { 2 };
    let of_like_length = known.filter(|known| !known.is_empty() && known.len().abs_diff(word.len()) <= max_distance);
    let mut near: Vec<_> = of_like_length.map(|known| (distance(word.as_bytes(), known.as_bytes()), known)).collect();
    near.retain(|&(distance, _)| distance <= max_distance);
    near.sort();
    near.into_iter().map(|(_, known)| known).collect()
}

/// A real form, and what it has more or less than the instruction that was written.
pub(super) struct Nearest {
    pub form: &'static Form,
    pub dropped: Vec<String>,
    pub added: Vec<String>,
}

/// The nearest form with the instruction's mnemonic, or with one of `corrections` if it has a misspelt word.
///
/// A form is never proposed if it would be taken for the same instruction and compute something else: one that
/// accumulates, negates or stores where the instruction does not, or one that has the operands in another order.
pub(super) fn form(scanned: &ScannedInstr, corrections: &[&str]) -> Option<Nearest> {
    let shape = &scanned.shape[..];
    if shape.len() > MAX_SHAPE_LENGTH {
        return None;
    }
    let own = Outline::of(shape);
    let mut candidates: Vec<&[u8]> = Vec::new();
    if corrections.is_empty() {
        let first_word = words_of(own.mnemonic).chain(words_of(shape)).next().unwrap_or_default();
        candidates.extend(SHAPES.get(first_word)?.iter().filter(|known| Outline::of(known).mnemonic == own.mnemonic));
    } else {
        candidates.extend(corrections.iter().filter_map(|word| SHAPES.get(word.as_bytes())).flatten());
    }
    candidates.retain(|known| own.has_meaning_of(&Outline::of(known)));
    let missing = |from: &Outline<'_>, to: &Outline<'_>| -> Vec<String> {
        from.modifiers.iter().filter(|modifier| !to.modifiers.contains(modifier)).cloned().collect()
    };
    let nearest = candidates.into_iter().min_by_key(|&known| {
        let other = Outline::of(known);
        (missing(&own, &other).len(), missing(&other, &own).len(), distance(shape, known), known)
    })?;
    let mismatches = |form: &&Form| {
        let pairs = form.operands.iter().zip(&scanned.operands);
        pairs.filter(|(wanted, found)| !wanted.admits(found.kind)).count()
    };
    let (form, other) = (FORMS.get(nearest)?.iter().min_by_key(mismatches)?, Outline::of(nearest));
    Some(Nearest { form, dropped: missing(&own, &other), added: missing(&other, &own) })
}

/// The parts of a shape that say what it computes.
struct Outline<'s> {
    /// The first name before a parenthesis, such as `cmp.gt`. Empty if there is none.
    mnemonic: &'s [u8],
    is_store: bool,
    is_negated: bool,
    /// The `+` of `+=`, or the like.
    accumulation: Option<u8>,
    /// `R` and `#`, in the order of the text.
    operands: Vec<u8>,
    /// Its condition and its suffixes, in words.
    modifiers: Vec<String>,
}

impl Outline<'_> {
    fn of(shape: &[u8]) -> Outline<'_> {
        let is_in_name = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._".contains(byte);
        let mut name = 0..0;
        for open in memchr::memchr_iter(b'(', shape) {
            let start = open - shape[..open].iter().rev().take_while(|byte| is_in_name(byte)).count();
            if start < open && &shape[start..open] != b"if" {
                name = start..open;
                break;
            }
        }
        let equals = memchr::memchr(b'=', shape);
        let mut modifiers = Vec::new();
        if shape.starts_with(b"if") {
            modifiers.push("a condition".to_owned());
        }
        for suffix in shape.split(|&byte| byte == b':').skip(1) {
            let length = suffix.iter().take_while(|byte| is_in_name(byte) || b"<>".contains(byte)).count();
            modifiers.push(format!("`:{}`", String::from_utf8_lossy(&suffix[..length])));
        }
        Outline {
            is_store: equals.is_some_and(|equals| !name.is_empty() && name.start < equals),
            is_negated: shape[..name.start].ends_with(b"!"),
            accumulation: equals
                .and_then(|equals| shape[..equals].last().copied())
                .filter(|mark| b"+-&|^".contains(mark)),
            operands: shape.iter().copied().filter(|byte| b"R#".contains(byte)).collect(),
            mnemonic: &shape[name],
            modifiers,
        }
    }

    fn has_meaning_of(&self, other: &Outline<'_>) -> bool {
        let immediates = |operands: &[u8]| operands.iter().filter(|&&kind| kind == b'#').count();
        let is_reordered = self.operands != other.operands
            && self.operands.len() == other.operands.len()
            && immediates(&self.operands) == immediates(&other.operands);
        (self.is_store, self.is_negated, self.accumulation) == (other.is_store, other.is_negated, other.accumulation)
            && !is_reordered
    }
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
