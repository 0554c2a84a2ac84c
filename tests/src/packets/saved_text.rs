//! Text as terminals and editors leave it gives what clean text gives, at its own lines and columns.

use backlit_core::report::Range;
use backlit_core::{CheckOptions, CompileOptions, apply_fixes, compile};

use super::{check, codes};

fn fixed(source: &str) -> String {
    apply_fixes(source, &CheckOptions::default()).unwrap().0
}

fn corners(range: Range) -> [u32; 4] {
    [range.line, range.column, range.end_line, range.end_column]
}

#[test]
fn colour_codes_are_read_past_and_stay_in_the_text() {
    let source = "\x1b[1mnop\x1b[0m\r\n{ r\x1b[31m0\x1b[m\x1b[K = asl(r1,\x1b[32m#40\x1b[0m) }\n";
    assert_eq!(corners(check(source).diagnostics[0].range), [2, 31, 2, 34]);
    assert_eq!(fixed("r0 = add(\x1b[36mr1\x1b[0m,\x1b[32m4\x1b[0m)"), "r0 = add(\x1b[36mr1\x1b[0m,#\x1b[32m4\x1b[0m)");

    let clean = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
    let coloured = clean.replace("i32", "\x1b[33mi32\x1b[0m").replace('%', "\x1b[1m%\x1b[0m");
    assert_eq!(compile(&coloured, &CompileOptions::default()), compile(clean, &CompileOptions::default()));
}

#[test]
fn every_kind_of_line_break_ends_a_line() {
    for [first, second] in [["\n", "\n"], ["\r\n", "\r\n"], ["\r", "\r"], ["\r", "\n"], ["\n", "\r"]] {
        let source = format!("// é{first}nop{second}r0 = add(r1,4){second}");
        assert_eq!(corners(check(&source).diagnostics[0].range), [3, 1, 3, 15], "{source:?}");
        assert_eq!(fixed(&source), source.replace('4', "#4"));
    }
    assert_eq!(
        fixed("{ r0 = clb(r9); r1 = clb(r9); r2 = clb(r9) }\r"),
        "{ r0 = clb(r9); r1 = clb(r9) }\r{ r2 = clb(r9) }\r"
    );
}

#[test]
fn columns_far_along_a_line_count_characters() {
    let source = format!("/* {} */ r0 = asl(r1,#40)", "é".repeat(1000));
    assert_eq!(corners(check(&source).diagnostics[0].range), [1, 1020, 1, 1023]);
}

#[test]
fn c_beside_assembly_does_not_make_the_file_c() {
    for before in [
        "#if 0\nint f(void) {\n#if X\n#endif\n  asm(\"nop\");\n}\n#endif\n",
        "#ifndef __ASSEMBLER__\nint f(void)\n{\n  return 1;\n}\n#endif\n",
        "#if 1\n#else\ntypedef int t;\n#endif\n",
        "#define MODEL \\\n  int f(void);\n",
        "#define A 1 /* as in\nint f(void);\n*/\n",
    ] {
        let report = check(&format!("{before}{{ r0 = #1 }}"));
        assert_eq!((codes(&report), report.packets.len()), (vec![], 1), "{before}");
    }
    assert_eq!(codes(&check("#ifndef H\n#define H\nint f(void)\n{\n}\n#endif\n")), ["unknown-input"]);
}
