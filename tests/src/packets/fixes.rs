//! What the fixes make of a text.

use backlit_core::{CheckOptions, apply_fixes};

use super::check;

fn fixed(source: &str) -> String {
    apply_fixes(source, &CheckOptions::default()).unwrap().0
}

/// The text after each fix that is a guess.
fn guesses(source: &str) -> Vec<String> {
    assert_eq!(fixed(source), source);
    check(source).diagnostics.iter().flat_map(|diagnostic| &diagnostic.fixes).map(|fix| fix.apply(source)).collect()
}

#[test]
fn a_split_keeps_the_style_and_the_comments() {
    assert_eq!(
        fixed("\t{ r0 = clb(r9); r1 = clb(r9); r2 = clb(r9) }:endloop0 // é\n"),
        "\t{ r0 = clb(r9); r1 = clb(r9) }\n\t{ r2 = clb(r9) }:endloop0 // é\n"
    );
    assert_eq!(
        fixed("{ r0 = clb(r9)\r\n  r1 = clb(r9) // two\r\n  r2 = clb(r9) }\r\n"),
        "{ r0 = clb(r9)\r\n  r1 = clb(r9) } // two\r\n{ r2 = clb(r9) }\r\n"
    );
    assert_eq!(
        fixed("  {\n    r0 = clb(r9) // a\n    r1 = clb(r9) // b\n    r2 = mpyi(r0,r0) // c\n  }\n"),
        "  {\n    r0 = clb(r9) // a\n    r2 = mpyi(r0,r0) // c\n  }\n  {\n    r1 = clb(r9) // b\n  }\n"
    );
}

#[test]
fn a_split_keeps_the_names_of_macros() {
    let defines = "#define A r0\n#define TOP(d) d = clb(r9)\n";
    assert_eq!(
        fixed(&format!("{defines}{{ TOP(A); TOP(r1); TOP(r2) }}")),
        format!("{defines}{{ TOP(A); TOP(r1) }}\n{{ TOP(r2) }}")
    );
}

#[test]
fn a_split_keeps_reads_before_writes() {
    assert_eq!(
        fixed("{ memw(r4) = r0; memw(r5) = r1; r2 = memw(r6) }"),
        "{ memw(r4) = r0; r2 = memw(r6) }\n{ memw(r5) = r1 }"
    );
    assert_eq!(
        fixed("{ memw(r4) = r0; r1 = memw(r5); r2 = memw(r6) }:mem_noshuf"),
        "{ memw(r4) = r0; r1 = memw(r5) }:mem_noshuf\n{ r2 = memw(r6) }:mem_noshuf"
    );
    assert_eq!(
        fixed("{ jump f; r0 = clb(r9); r1 = clb(r9); r2 = clb(r9) }"),
        "{ r0 = clb(r9); r1 = clb(r9) }\n{ jump f; r2 = clb(r9) }"
    );
    assert_eq!(fixed("{ if (p0) jump f; jumpr lr }"), "{ if (p0) jump f }\n{ jumpr lr }");
    assert_eq!(fixed("{ memw(r1) = r2.new; r3:2 = r5:4 }"), "{ r3:2 = r5:4 }\n{ memw(r1) = r2 }");
}

#[test]
fn no_split_is_offered_if_none_keeps_the_meaning() {
    for source in [
        "{ r0 = clb(r1); r1 = clb(r2); r2 = clb(r0) }",
        "{ if (p0) call f; jumpr r3 }",
        "{ r0 = #1; jump f }:endloop0",
        "{ v1.tmp = vmem(r0+#0); v2 = vror(v1,r1); v3 = vror(v1,r2) }",
        "{ r8 = add(pc,##a); r9 = add(pc,##b) }",
    ] {
        assert!(check(source).has_errors(), "{source}");
        assert_eq!(guesses(source), [""; 0]);
    }
}

#[test]
fn small_errors_are_fixed() {
    for (source, expected) in [
        ("r0 = add(r1,-4)", "r0 = add(r1,#-4)"),
        ("r0 = memw(fp-#4)", "r0 = memw(fp+#-4)"),
        ("if !p0 r0 = #1", "if (!p0) r0 = #1"),
        ("{ p0 = r1; if (p0.new) jump f }", "{ p0 = r1; if (p0.new) jump:nt f }"),
        ("{ v0.cur = vmem(r0); v1 = v0 }", "{ v0.cur = vmem(r0+#0); v1 = v0 }"),
        ("{ r2 = #1 }\n{ memw(r1) = r2.new }", "{ r2 = #1 }\n{ memw(r1) = r2 }"),
        ("{ p0 = r1 }\n{ if (p0.new) dealloc_return:t }", "{ p0 = r1 }\n{ if (p0) dealloc_return }"),
        ("{ isync }:endloop0", "{ isync }\n{ nop }:endloop0"),
    ] {
        assert_eq!(fixed(source), expected);
    }
}

#[test]
fn guesses_are_offered_and_not_applied() {
    assert_eq!(guesses("r3 = memw(r7+#10)"), ["r3 = memw(r7+#8)", "r3 = memw(r7+#12)", "r3 = memw(r7+##10)"]);
    assert_eq!(guesses("{ memw(r1) = r2.new }"), ["{ memw(r1) = r2 }"]);
    assert_eq!(guesses("{ jump a; if (p0) jump b }"), ["{ if (p0) jump b; jump a }"]);
    assert_eq!(guesses("{ r0 = #1; r0 = #2 }"), ["{ r0 = #1 }\n{ r0 = #2 }"]);
    assert_eq!(guesses("{ r0 = #1; isync }"), ["{ r0 = #1 }\n{ isync }"]);
    assert_eq!(guesses("r0 = mpyj(r1,r2)"), ["r0 = mpy(r1,r2)", "r0 = mpyi(r1,r2)", "r0 = mpyu(r1,r2)"]);
    assert_eq!(guesses("{ r0 = #1\n"), ["{ r0 = #1 }\n"]);
    assert_eq!(guesses("{ r2 = #1; if (cmp.eq(r2,#0)) jump:t f }"), ["{ r2 = #1; if (cmp.eq(r2.new,#0)) jump:t f }"]);
}
