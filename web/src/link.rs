//! A whole query in the fragment of a URL: `#v1.`, then its JSON, deflated with zlib, in URL-safe Base64.
//!
//! Links are kept for ever. A new format takes a new version, and the old ones stay readable.

use backlit_views::Query;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::glue;

const PREFIX: &str = "#v1.";
/// A short link must not unpack to more than the compiler takes.
const MAX_BYTES: usize = 64 << 20;

pub fn fragment(query: &Query) -> String {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(glue::to_json(query).as_bytes(), 6);
    format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(packed))
}

pub fn read(fragment: &str) -> Result<Query, &'static str> {
    const DAMAGED: &str = "This link is damaged. It may have been cut short when it was copied.";
    let Some(encoded) = fragment.strip_prefix(PREFIX) else {
        let version = fragment.strip_prefix("#v").and_then(|rest| rest.split_once('.')?.0.parse::<u32>().ok());
        return Err(if version > Some(1) { "This link is damaged, or was made by a newer Backlit." } else { DAMAGED });
    };
    let unpack = || {
        let packed = URL_SAFE_NO_PAD.decode(encoded).ok()?;
        let json = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, MAX_BYTES).ok()?;
        glue::from_json(str::from_utf8(&json).ok()?)
    };
    unpack().ok_or(DAMAGED)
}
