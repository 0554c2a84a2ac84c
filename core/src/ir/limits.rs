//! The limits on IR that `docs/limits.md` states.

use crate::diagnostics::{Diagnostic, Span};

/// Of types in types, and of constants in constants.
pub(crate) const MAX_NESTING: u32 = 200;
pub(crate) const MAX_INT_BITS: u64 = 4096;
pub(crate) const MAX_LANES: u64 = 4096;
/// Of a global or a stack object, in bytes.
pub(crate) const MAX_OBJECT_SIZE: u64 = u32::MAX as u64;
/// Of the members, at all levels, of an array or struct that is used as one value.
pub(crate) const MAX_VALUE_MEMBERS: u64 = 16_384;
pub(crate) const MAX_ALIGN: u64 = 1 << 29;

/// `what` is the quantity, such as "the width of this integer".
pub(crate) fn beyond(span: Span, what: &str, limit: impl Into<u64>) -> Diagnostic {
    Diagnostic::error("limit", span, format!("{what} is beyond the limit of {}", limit.into()))
}
