//! No text makes the checker panic or run away.

use std::fs;

use backlit_core::CheckOptions;

use super::{Random, check, codes};
use crate::filetest::files_under;

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "{", "}", ";", ":", "#", "##", "(", ")", ",", ".new", "\n", "\r\n", "\\", "\"", "'", "/*", "//", "é", "\u{a0}", "%0", "$1",
    "r1:0", "p0", "if ", "jump ", "-", "99999999999999999999", "-2147483648", "\n#define A(x) x ## x #x A\n", "A(", "\n#if ",
    "\n#endif\n", "\n.macro m a\n", "\\a", "\n.endm\n", "\nm ", "\n.rept 2\n", "\n.endr\n", ":endloop0", "asm(\"", "immext",
    "\n  10: 00 00 00 00 00000000 { ", " <a>:", "\r", "\x1b[1m", "\x1b", "\n#include \"a.h\"\n", "\n.include \"a.h\"\n",
    "\n.altmacro\n", "\n.irpc a,", "%", "<", "\\+", ":vararg", "cmp.le(", "sub(", ":sat", "1b",
];

#[test]
fn mutated_files_get_answers() {
    let texts: Vec<Vec<char>> =
        files_under("files/packets").iter().map(|path| fs::read_to_string(path).unwrap().chars().collect()).collect();
    let rounds = std::env::var("MUTATIONS").map_or(1500, |count| count.parse().unwrap());
    let mut random = Random(0x5eed);
    for _ in 0..if texts.is_empty() { 0 } else { rounds } {
        let whole = random.pick(&texts);
        let start = random.below(whole.len());
        let mut text = whole[if random.below(2) == 0 { 0 } else { start }..whole.len().min(start + 400)].to_vec();
        for _ in 0..1 + random.below(8) {
            let at = random.below(text.len() + 1);
            let end = text.len().min(at + random.below(4));
            let scrap = if random.below(3) == 0 { "" } else { random.pick(SCRAPS) };
            text.splice(at..end, scrap.chars());
        }
        let text: String = text.into_iter().collect();
        let outcome = std::panic::catch_unwind(|| {
            let lines = text.split(['\r', '\n']).count() as u32;
            let mut options = CheckOptions::default();
            options.preprocessor.files.insert("a.h".to_owned(), text.replace("include", ""));
            for diagnostic in backlit_core::check(&text, &options).unwrap().diagnostics {
                assert!(
                    (1..=lines).contains(&diagnostic.range.line) && backlit_core::explain(&diagnostic.code).is_some()
                );
                for fix in &diagnostic.fixes {
                    assert_ne!(fix.apply(&text), text);
                }
            }
            for line in text.lines().take(3) {
                backlit_core::instruction_facts(line, "hexagonv68");
            }
        });
        assert!(outcome.is_ok(), "{text:?}");
    }
}

#[test]
fn runaway_macros_are_stopped() {
    let doubling: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    let chain: String = (0..500).map(|level| format!("#define M{} M{level}\n", level + 1)).collect();
    let pasting: String = (0..40).map(|level| format!("#define P{}(x) P{level}(x##x)\n", level + 1)).collect();
    for source in [
        format!("{doubling}r0 = M40"),
        format!("{chain}r0 = M500"),
        format!("{pasting}r0 = P40(a)"),
        format!("#define F(x) x\nr0 = {}r1{}", "F(".repeat(5000), ")".repeat(5000)),
        ".macro again\nagain\n.endm\nagain".to_owned(),
        ".rept 1000000000\nnop\n.endr".to_owned(),
        format!("r0 = #{}1", "-".repeat(100_000)),
    ] {
        assert_eq!(codes(&check(&source)), ["limit"], "{}", &source[..40.min(source.len())]);
    }
}

#[test]
fn a_huge_packet_is_one_error() {
    assert_eq!(codes(&check(&format!("{{\n{}}}", "nop\n".repeat(50_000)))), ["packet-full"]);
}
