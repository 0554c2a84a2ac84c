//! Overwrites parts of a text without moving the rest.

use std::borrow::Cow;
use std::ops::Range;

/// Blanks out `parts`, but for their line breaks. Each starts and ends between characters.
pub(super) fn blank(text: &mut Cow<'_, str>, parts: impl IntoIterator<Item = Range<usize>>) {
    let mut parts = parts.into_iter().peekable();
    if parts.peek().is_none() {
        return;
    }
    let mut bytes = std::mem::take(text).into_owned().into_bytes();
    for part in parts {
        for byte in &mut bytes[part] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
    }
    *text = String::from_utf8_lossy(&bytes).into_owned().into();
}

/// Replaces the blanks that browsers and word processors make, and makes LF of each lone CR.
pub(crate) fn normalize(text: &mut Cow<'_, str>) {
    let bytes = text.as_bytes();
    if memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n')) {
        *text = text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into();
    }
    if !text.is_ascii() && text.contains(|letter| columns_of_blank(letter).is_some()) {
        *text = with_plain_blanks(text).into();
    }
}

/// How wide a blank outside of ASCII looks.
fn columns_of_blank(letter: char) -> Option<usize> {
    match letter {
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => Some(1),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => Some(0),
        _ => None,
    }
}

fn with_plain_blanks(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let spaces = |plain: &mut String, count| plain.extend(std::iter::repeat_n(' ', count));
    for (index, line) in text.split('\n').enumerate() {
        // Indentation matters in YAML, so the bytes that it has to spare go to the end of the line before.
        let columns = |letter| if letter == ' ' { Some(1) } else { columns_of_blank(letter) };
        let code = line.trim_start_matches(|letter| columns(letter).is_some());
        let indent = &line[..line.len() - code.len()];
        let width: usize = indent.chars().filter_map(columns).sum();
        let needs_line_before = index == 0 && indent.len() > width && code.starts_with("---");
        spaces(&mut plain, indent.len() - width - usize::from(needs_line_before));
        if index > 0 || needs_line_before {
            plain.push('\n');
        }
        spaces(&mut plain, width);
        // A blank in one of the IR's byte strings is data.
        let mut in_string = false;
        for letter in code.chars() {
            if letter == '"' {
                in_string = !in_string && plain.ends_with(" c");
            }
            match columns_of_blank(letter) {
                Some(_) if !in_string => spaces(&mut plain, letter.len_utf8()),
                _ => plain.push(letter),
            }
        }
    }
    plain
}
