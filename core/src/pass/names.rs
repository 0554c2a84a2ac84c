//! The names that values have in the input, for remarks.

use crate::diagnostics::Span;

/// A longer name would crowd out the rest of a message.
const MAX_NAME_BYTES: usize = 60;

/// Reads names off the input's text, so that no IR has to carry them.
#[derive(Clone, Copy)]
pub(crate) struct InputNames<'a> {
    pub(super) text: &'a str,
}

impl InputNames<'_> {
    /// "`%sum`" for an instruction that comes from `%sum = ...`, and otherwise `fallback`.
    pub fn of(self, origin: Span, fallback: &str) -> String {
        let instruction = self.text.get(origin.bytes()).unwrap_or_default();
        match instruction.split_once('=') {
            Some((name, _)) if name.starts_with('%') && name.len() <= MAX_NAME_BYTES => {
                format!("`{}`", name.trim_end())
            }
            _ => fallback.to_owned(),
        }
    }
}
