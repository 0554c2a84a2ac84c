//! Turns a file's bytes into text and back without changing any, so that `--fix` changes only what it fixes.

/// A byte that is not UTF-8, as in a Latin-1 comment, becomes this private-use character plus the byte.
const RAW_BYTE_BASE: u32 = 0x10_ff00;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy)]
enum Form {
    Utf8,
    Utf16Le,
    Utf16Be,
}

pub struct Encoding {
    form: Form,
    has_byte_order_mark: bool,
}

impl Encoding {
    /// The text of a file, and the encoding that gives its bytes back. None if no encoding does.
    pub fn decode(bytes: &[u8]) -> Option<(String, Encoding)> {
        let decoded = backlit_core::decode(bytes.to_vec());
        let escaped = escape_raw_bytes(bytes);
        let escaped = escaped.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&escaped);
        // Any bytes can be escaped, so UTF-16 is tried first.
        for (form, text) in [(Form::Utf16Le, &*decoded), (Form::Utf16Be, &*decoded), (Form::Utf8, escaped)] {
            for has_byte_order_mark in [false, true] {
                let encoding = Encoding { form, has_byte_order_mark };
                if encoding.encode(text) == bytes {
                    return Some((text.to_owned(), encoding));
                }
            }
        }
        None
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(text.len());
        if self.has_byte_order_mark {
            self.push(BYTE_ORDER_MARK, &mut bytes);
        }
        for letter in text.chars() {
            self.push(letter, &mut bytes);
        }
        bytes
    }

    fn push(&self, letter: char, bytes: &mut Vec<u8>) {
        let mut units = [0; 2];
        let units = letter.encode_utf16(&mut units).iter();
        match self.form {
            Form::Utf8 if u32::from(letter) >= RAW_BYTE_BASE + 0x80 => bytes.push(letter as u8),
            Form::Utf8 => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            Form::Utf16Le => bytes.extend(units.flat_map(|unit| unit.to_le_bytes())),
            Form::Utf16Be => bytes.extend(units.flat_map(|unit| unit.to_be_bytes())),
        }
    }
}

fn escape_raw_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(RAW_BYTE_BASE + u32::from(byte))));
    }
    text
}
