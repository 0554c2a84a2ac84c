//! The sources of a vector instruction, lane by lane.

use super::MAX_BYTES;
use crate::targets::hexagon::sim::form::{Form, Lane};

/// Without a suffix, an instruction works on bytes. A float is read as its bits.
pub(super) fn lane(suffix: &str) -> Lane {
    match suffix {
        "hf" => Lane::UH,
        "sf" => Lane::UW,
        _ => Lane::NAMED.into_iter().find(|&(name, _)| name == suffix).map_or(Lane::UB, |(_, lane)| lane),
    }
}

pub(super) fn is_integer(suffix: &str) -> bool {
    matches!(suffix, "" | "tmp") || Lane::NAMED.iter().any(|&(name, _)| name == suffix)
}

/// A vector, a pair with its low half first, or a scalar. An index past the end starts over, which is how a scalar
/// serves every lane.
#[derive(Clone)]
pub(in crate::targets::hexagon::sim) struct Input {
    /// There is room to read eight bytes at any lane.
    bytes: [u8; 2 * MAX_BYTES + 8],
    /// A power of two.
    length: usize,
    pub kind: Lane,
}

impl Input {
    pub fn filled(byte: u8) -> Input {
        Input { bytes: [byte; _], length: 4, kind: Lane::UB }
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }

    pub fn finish(&mut self, kind: Lane, is_negated: bool) {
        self.kind = kind;
        if is_negated {
            self.bytes = self.bytes.map(|byte| !byte);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    #[inline]
    pub fn lane(&self, lane: Lane, index: usize) -> i64 {
        let start = index.wrapping_mul(lane.bytes()) & (self.length - 1);
        lane.of(self.bytes[start..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes)))
    }

    #[inline]
    pub fn get(&self, index: usize) -> i64 {
        self.lane(self.kind, index)
    }

    /// A lane of the low or of the high half of a pair.
    #[inline]
    pub fn half(&self, half: usize, index: usize) -> i64 {
        self.get(half * (self.length / 2 / self.kind.bytes()) + index)
    }

    /// A widening instruction leaves its even lanes in the low half of a pair, and the odd ones in the high half.
    pub fn interleaved(&self, index: usize) -> i64 {
        self.half(index % 2, index / 2)
    }
}

/// What the syntax says besides the name and the sources.
#[derive(Clone, Copy)]
pub(in crate::targets::hexagon::sim) struct Modifiers {
    /// None if the result has no suffix.
    lane: Option<Lane>,
    name: &'static str,
    update: Option<char>,
    pub rounds: bool,
    saturates: bool,
    /// `:nomatch`
    pub ignores_match: bool,
}

impl Modifiers {
    pub fn of(form: &Form) -> Modifiers {
        let suffix = form.results.first().map_or("", |result| result.suffix);
        Modifiers {
            lane: (!matches!(suffix, "" | "tmp")).then(|| lane(suffix)),
            name: form.name,
            // It adds the accumulator before it shifts.
            update: if form.name == "vmpyo" { None } else { form.update },
            rounds: form.has("rnd"),
            saturates: form.has("sat") || form.name.starts_with("vsat"),
            ignores_match: form.has("nomatch"),
        }
    }
}

pub(in crate::targets::hexagon::sim) struct Inputs {
    pub sources: [Input; 4],
    /// What the result's registers held.
    pub old: Input,
    /// The lanes of the result.
    pub result: Lane,
    pub modifiers: Modifiers,
    /// The bytes of one vector.
    pub length: usize,
}

impl Inputs {
    pub fn new(modifiers: Modifiers, length: usize) -> Inputs {
        Inputs { sources: [0; 4].map(Input::filled), old: Input::filled(0), result: Lane::UB, modifiers, length }
    }

    #[inline]
    pub fn a(&self, index: usize) -> i64 {
        self.sources[0].get(index)
    }

    #[inline]
    pub fn b(&self, index: usize) -> i64 {
        self.sources[1].get(index)
    }

    #[inline]
    pub fn c(&self, index: usize) -> i64 {
        self.sources[2].get(index)
    }

    /// A source that is a register or an immediate, as one number.
    pub fn number(&self, source: usize) -> u32 {
        self.sources[source].lane(Lane::UW, 0) as u32
    }

    pub fn is_scalar(&self, source: usize) -> bool {
        self.sources[source].length <= 8
    }

    pub fn is_pair(&self, source: usize) -> bool {
        self.sources[source].length > self.length
    }

    pub fn writes_pair(&self) -> bool {
        self.old.length > self.length
    }

    /// The lanes of the result in one vector.
    pub fn count(&self) -> usize {
        self.length / self.result.bytes()
    }

    /// A result without a suffix has the lanes of the first source.
    pub fn choose_result_lane(&mut self) {
        self.result = self.modifiers.lane.unwrap_or(self.sources[0].kind);
        self.old.kind = self.result;
    }

    /// Whether lanes are numbered as by [`Input::interleaved`].
    pub fn is_interleaved(&self) -> bool {
        let name = self.modifiers.name;
        let widens = self.result.bits > self.sources[0].kind.bits && !name.starts_with("vunpack");
        self.writes_pair() && (widens || matches!(name, "vmpye" | "vmpyo" | "vasrinto"))
    }

    /// Accumulates and saturates.
    #[inline]
    pub fn finish(&self, value: i64, old: i64) -> i64 {
        let value = match self.modifiers.update {
            None => value,
            Some('+') => old + value,
            Some('-') => old - value,
            Some('&') => old & value,
            Some('|') => old | value,
            Some(_) => old ^ value,
        };
        if self.modifiers.saturates { self.result.clamp(value.into()) } else { value }
    }
}
