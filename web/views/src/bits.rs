//! The tracked bits of registers, as runs.

use backlit_api::report::Stage;
use serde::{Deserialize, Serialize};

use crate::{Content, Line, Paging, at_line, origin_of};

const ROWS_PER_PAGE: usize = 100;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BitsRow {
    /// The instruction that writes the register.
    pub line: Line,
    pub register: String,
    /// From the highest bit down.
    pub runs: Vec<BitRun>,
}

/// Neighbouring bits that are alike.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BitRun {
    pub low: u32,
    pub width: u32,
    pub source: BitSource,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum BitSource {
    Zero,
    One,
    Unknown,
    /// Bits `low..=high` of a register. A single bit may fill a wider run, as a sign does.
    Copy {
        register: String,
        low: u32,
        high: u32,
    },
}

pub fn bits(stage: &Stage, page: Option<u32>) -> (Content, Paging) {
    let lines: Vec<&str> = stage.text.lines().collect();
    let (paging, shown) = Paging::new(stage.bits.len(), ROWS_PER_PAGE, page, 0);
    let rows = stage.bits[shown].iter().map(|tracked| {
        let text = at_line(&lines, tracked.line).map_or("", |text| text.trim()).to_owned();
        let line = Line { text, origin: origin_of(&stage.origins, tracked.line) };
        BitsRow { line, register: tracked.register.clone(), runs: runs(&tracked.bits) }
    });
    (Content::Bits(rows.collect()), paging)
}

fn runs(bits: &[String]) -> Vec<BitRun> {
    let mut runs: Vec<BitRun> = Vec::new();
    for (place, bit) in (0..).zip(bits) {
        let source = source_of(bit);
        if !runs.last_mut().is_some_and(|run| run.absorb(&source)) {
            runs.push(BitRun { low: place, width: 1, source });
        }
    }
    runs.reverse();
    runs
}

fn source_of(bit: &str) -> BitSource {
    let copied = bit.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    match (bit, copied.and_then(|(register, index)| Some((register, index.parse().ok()?)))) {
        ("0", _) => BitSource::Zero,
        ("1", _) => BitSource::One,
        (_, Some((register, index))) => BitSource::Copy { register: register.to_owned(), low: index, high: index },
        _ => BitSource::Unknown,
    }
}

impl BitRun {
    /// Grows by the next higher bit, if that continues the run.
    fn absorb(&mut self, next: &BitSource) -> bool {
        if self.source != *next {
            let (BitSource::Copy { register, low, high }, BitSource::Copy { register: other, low: bit, .. }) =
                (&mut self.source, next)
            else {
                return false;
            };
            if register != other || *bit != *high + 1 || *bit != *low + self.width {
                return false;
            }
            *high = *bit;
        }
        self.width += 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_and_repeated_signs_are_runs() {
        let bits = ["0", "0", "%1[4]", "%1[5]", "%1[5]", "%1[5]", "%1[6]", "?"].map(String::from);
        let copy = |low, high| BitSource::Copy { register: "%1".into(), low, high };
        let expected = [
            (7, 1, BitSource::Unknown),
            (6, 1, copy(6, 6)),
            (4, 2, copy(5, 5)),
            (2, 2, copy(4, 5)),
            (0, 2, BitSource::Zero),
        ];
        assert_eq!(runs(&bits), expected.map(|(low, width, source)| BitRun { low, width, source }));
    }
}
