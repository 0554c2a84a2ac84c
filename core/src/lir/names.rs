//! How the things of a module are spelled in assembly.

use std::borrow::Cow;
use std::fmt::Write;

use crate::ir::{BlockAddress, Global, Linkage};

/// The symbol of a global.
pub(crate) fn global_label(global: &Global) -> Cow<'_, str> {
    let name = &*global.name;
    // A leading 1 asks for the name exactly as it is.
    if let Some(exact) = name.strip_prefix('\u{1}') {
        return quoted_if_needed(exact.into());
    }
    let prefix = if global.linkage == Linkage::Private { ".L" } else { "" };
    let unnamed = if name.bytes().all(|byte| byte.is_ascii_digit()) { "__unnamed_" } else { "" };
    quoted_if_needed(if prefix.is_empty() && unnamed.is_empty() {
        name.into()
    } else {
        [prefix, unnamed, name].concat().into()
    })
}

/// The label of a block whose address is taken.
pub(crate) fn block_label(address: BlockAddress) -> String {
    format!(".Lblock_address.{}", address.as_u32())
}

/// A symbol or section name, in quotes unless the assembler reads it as one word.
pub(crate) fn quoted_if_needed(name: Cow<'_, str>) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
    let starts_well = !matches!(name.as_bytes(), [] | [b'.'] | [b'0'..=b'9' | b'$', ..] | [b'.', b'0'..=b'9', ..]);
    if starts_well && name.bytes().all(is_plain) {
        return name;
    }
    let mut quoted = String::from('"');
    for letter in name.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            // Writing to a `String` cannot fail.
            _ if letter.is_control() => drop(write!(quoted, "\\{:02X}", u32::from(letter))),
            _ => quoted.push(letter),
        }
    }
    (quoted + "\"").into()
}
