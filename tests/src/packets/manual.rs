//! The manual explains every code, and its examples are what they claim to be.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

use super::{codes, options};
use crate::filetest::files_under;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn every_rule_has_a_bad_and_a_fixed_example() {
    let page = read("../core/pages/packet-rules.md");
    for section in page.split("\n### `").skip(1) {
        let code = section.split('`').next().unwrap();
        let mut seen = Vec::new();
        for block in section.split("```asm backlit").skip(1) {
            let (attributes, rest) = block.split_once('\n').unwrap();
            let attribute = |key| attributes.split(' ').find_map(|word| word.strip_prefix(key));
            let mut options = options(attribute("cpu=").unwrap_or("hexagonv68"));
            options.hvx = attribute("hvx=").is_none();
            let report = backlit_core::check(rest.split("```").next().unwrap(), &options).unwrap();
            assert_eq!(codes(&report), attribute("error=").as_slice(), "under `{code}`");
            seen.push(attribute("error="));
        }
        assert_eq!(seen, [Some(code), None]);
    }
}

#[test]
fn every_code_is_explained() {
    let construction = Regex::new(r#"(?:error|warning|note|on_each|severity)\(\s*"([a-z-]+)","#).unwrap();
    let mut missing = Vec::new();
    for path in files_under("../core/src") {
        let text = fs::read_to_string(&path).unwrap();
        for found in construction.captures_iter(&text).filter(|found| backlit_core::explain(&found[1]).is_none()) {
            missing.push(format!("`{}` in {}", &found[1], path.display()));
        }
    }
    assert!(missing.is_empty(), "core/pages/diagnostics.md needs a section for {missing:#?}");
    assert_eq!(backlit_core::explain("no-such-code"), None);
}
