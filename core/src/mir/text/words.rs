//! The spellings that the reader and the printer share.

use std::borrow::Cow;

use crate::mir::{InstFlags, MemFlags, ObjectKind, RegFlags};

/// In the order in which LLVM prints them.
pub(super) const INST_FLAGS: &[(&str, InstFlags)] = &[
    ("frame-setup", InstFlags::FRAME_SETUP),
    ("frame-destroy", InstFlags::FRAME_DESTROY),
    ("nnan", InstFlags::NO_NANS),
    ("ninf", InstFlags::NO_INFINITIES),
    ("nsz", InstFlags::NO_SIGNED_ZEROS),
    ("arcp", InstFlags::ALLOW_RECIPROCAL),
    ("contract", InstFlags::CONTRACT),
    ("afn", InstFlags::APPROXIMATE),
    ("reassoc", InstFlags::REASSOCIATE),
    ("nuw", InstFlags::NO_UNSIGNED_WRAP),
    ("nsw", InstFlags::NO_SIGNED_WRAP),
    ("exact", InstFlags::EXACT),
    ("nofpexcept", InstFlags::NO_FLOAT_EXCEPTION),
    ("nomerge", InstFlags::NO_MERGE),
    ("unpredictable", InstFlags::UNPREDICTABLE),
    ("noconvergent", InstFlags::NOT_CONVERGENT),
    ("nneg", InstFlags::NOT_NEGATIVE),
    ("disjoint", InstFlags::DISJOINT),
    ("nusw", InstFlags::NO_UNSIGNED_SIGNED_WRAP),
    ("samesign", InstFlags::SAME_SIGN),
    ("inbounds", InstFlags::IN_BOUNDS),
    ("lr-split", InstFlags::LIVE_RANGE_SPLIT),
];

/// The first three say what part the register plays; an operand has at most one of them.
pub(super) const REG_FLAGS: &[(&str, RegFlags)] = &[
    ("implicit-def", RegFlags::IMPLICIT.union(RegFlags::DEF)),
    ("implicit", RegFlags::IMPLICIT),
    ("def", RegFlags::DEF),
    ("internal", RegFlags::INTERNAL),
    ("dead", RegFlags::DEAD),
    ("killed", RegFlags::KILLED),
    ("undef", RegFlags::UNDEF),
    ("early-clobber", RegFlags::EARLY_CLOBBER),
    ("renamable", RegFlags::RENAMABLE),
    ("debug-use", RegFlags::DEBUG_USE),
];

pub(super) const MEM_FLAGS: &[(&str, MemFlags)] = &[
    ("volatile", MemFlags::VOLATILE),
    ("non-temporal", MemFlags::NON_TEMPORAL),
    ("dereferenceable", MemFlags::DEREFERENCEABLE),
    ("invariant", MemFlags::INVARIANT),
];

pub(super) const OBJECT_KINDS: &[(&str, ObjectKind)] = &[
    ("default", ObjectKind::Variable),
    ("spill-slot", ObjectKind::SpillSlot),
    ("variable-sized", ObjectKind::VariableSized),
];

/// The target flag that [`InstFlags::FAR`] stands for.
pub(super) const FAR_FLAG: &str = "hexagon-ext";

/// The lists whose entries name a call by its block and its position there.
pub(super) const CALL_LISTS: [&str; 2] = ["callSites", "calledGlobals"];

pub(super) fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == word).map(|&(_, meaning)| meaning)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'$')
}

/// A name as it stands after a sigil: in quotes, with escapes, if it is not a plain word or a number.
pub(super) fn quoted(name: &str) -> Cow<'_, str> {
    let starts_like_number = name.starts_with(|first: char| first.is_ascii_digit());
    let is_plain = name.bytes().all(|byte| if starts_like_number { byte.is_ascii_digit() } else { is_name_byte(byte) });
    if is_plain && !name.is_empty() {
        return name.into();
    }
    let mut text = String::from('"');
    for byte in name.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => text.push_str(&format!("\\{byte:02X}")),
        }
    }
    text.push('"');
    text.into()
}

/// The opposite of [`quoted`]. None if the bytes of the name are not UTF-8.
pub(crate) fn unquoted(text: &str) -> Option<Cow<'_, str>> {
    let Some(inside) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return Some(text.into()) };
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let Some(&byte) = inside.as_bytes().get(at) {
        let escaped = || u8::from_str_radix(inside.get(at + 1..at + 3)?, 16).ok();
        let (byte, length) = match byte {
            b'\\' if inside[at + 1..].starts_with('\\') => (byte, 2),
            b'\\' => escaped().map_or((byte, 1), |escaped| (escaped, 3)),
            _ => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    String::from_utf8(bytes).ok().map(Cow::Owned)
}
