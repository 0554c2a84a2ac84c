//! Directives have the effect that they have in llvm-mc.

use super::against_llvm::llvm_mc;
use super::check;

/// `|` stands for a line break. Instructions are spelt as llvm-mc prints them, but for blanks.
const ACCEPTED: &[&str] = &[
    r".macro m a = 3, b:req|r0 = #\a|r1 = #\b|.endm|m , 4|m b=5|m 6 7",
    r".macro m a b|\a = \b|.endm|m r1 #3",
    r".macro m d, rest:vararg|\d = add(\rest)|.endm|m r0, r1, r2",
    r".macro m all:vararg|.irp x,\all|\x = #0|.endr|.endm|m r1, r2 r3",
    r#".macro m a|\a|.endm|m "r0 = add(r1, r2)""#,
    r".macro m|r0 = #\+|.endm|.macro n|r1 = #\@|.endm|m|n|m|n",
    r".macro m v|v0.w = vadd(\v\().w,v2.w)|.endm|m v1",
    r#".macro m a|.ifc "\a","x"|r0 = #1|.else|r0 = #2|.endif|.endm|m x|m y"#,
    r".macro m|.rept 3|nop|.exitm|.endr|r0 = #1|.endm|m",
    r".macro m|nop|.endm|.purgem m|.macro m|r0 = #1|.endm|m",
    r".rept 2|r\+ = #0|.endr",
    r".irp a,1,,2|r0 = #1\a|.endr",
    r#".irpc a,123|r\a = #0|.endr|.irpc a,"45"|r\a = #0|.endr"#,
    r".altmacro|.macro m n, t|r\n = #n&0|t|.endm|.set k, 2|m %k+1, <r0 = add(r1, r2)>",
    r".altmacro|.noaltmacro|.macro m r1|r0 = r1|.endm|m r2",
    "here:|.globl there|.ifdef here|r0 = #1|.endif|.ifdef there|r0 = #2|.endif",
    "1: nop|1: nop|.set k, 1|.set k, 2",
    ".if 0|.error|.unknown|.endif|nop|.end|no more",
];

const REJECTED: &[&str] = &[
    ".macro m|.endm|.macro m|.endm",
    ".macro m a|.endm|m 1, 2",
    ".macro m a|.endm|m b=1",
    ".macro m a b|.endm|m b=1, 2",
    ".macro m a:req|.endm|m",
    ".macro m a, a|.endm",
    ".macro m a:vararg, b|.endm",
    ".macro m a:often|.endm",
    ".macro m|nop|.endr",
    r".macro m v|v0.w = vadd(\v.w,v2.w)|.endm|m v1",
    ".purgem m",
    ".exitm",
    ".rept -1|.endr",
    ".rept count|.endr",
    ".irp a|.endr",
    ".if count|.endif",
    ".if 1 2|.endif",
    ".if 1|.else|.else|.endif",
    ".iffy 1",
    ".glob f",
    ".Lsize = 4",
    ".err",
    ".abort",
    "x:|x:",
    "\"x\":|x:",
    "x:|.set x, 1",
    ".rept 2|x:|.endr",
    ".set x, 1|.equiv x, 2",
    ".set x",
];

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn macros_make_the_same_instructions() {
    for case in ACCEPTED {
        let source = case.replace('|', "\n");
        let printed = llvm_mc(&source, "accepted").unwrap_or_else(|| panic!("llvm-mc rejects {case}"));
        let theirs: Vec<_> =
            printed.lines().filter(|line| line.contains('=') || line.contains("nop")).map(without_blanks).collect();
        let report = check(&source);
        let instructions = report.packets.iter().flat_map(|packet| &packet.instructions);
        let ours: Vec<_> = instructions.map(|instruction| without_blanks(&instruction.text)).collect();
        assert_eq!((ours, report.diagnostics), (theirs, Vec::new()), "{case}");
    }
}

#[test]
fn what_llvm_mc_rejects_is_an_error() {
    for case in REJECTED {
        let source = case.replace('|', "\n");
        assert!(llvm_mc(&source, "rejected").is_none() && check(&source).has_errors(), "{case}");
    }
}
