//! Further files and macros from the options.

use std::io::{self, ErrorKind};

use backlit_core::{CheckOptions, CompileOptions, FileLoader, Report, apply_fixes};

use super::codes;

fn with_files(files: &[(&str, &str)]) -> CheckOptions {
    let mut options = CheckOptions::default();
    options.preprocessor.files.extend(files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())));
    options
}

fn check(source: &str, options: &CheckOptions) -> Report {
    backlit_core::check(source, options).unwrap()
}

fn instructions(report: &Report) -> Vec<&str> {
    assert_eq!(codes(report), [""; 0]);
    report.packets.iter().flat_map(|packet| &packet.instructions).map(|instruction| &*instruction.text).collect()
}

#[test]
fn files_are_searched_in_clangs_order() {
    let mut options = with_files(&[
        ("src/a.h", "r0 = #1\n#include \"../lib/b.h\""),
        ("lib/b.h", "r0 = #2"),
        ("first/a.h", "r0 = #3\n#include_next <a.h>"),
        ("second/a.h", "r0 = #4"),
        ("second/c.inc", "r0 = #5"),
        ("asm/d.h", "\u{feff}#define D \\\r\n 6\rr0 = #D"),
    ]);
    options.preprocessor.input_path = Some("src/main.S".to_owned());
    options.preprocessor.include_dirs = vec!["first".to_owned(), "second/".to_owned()];
    let source = "#include \"a.h\"\n#include <a.h>\n.include \"c.inc\"\n#define NAME <asm/d.h>\n#include NAME\n\
        #if __has_include(\"a.h\") && !__has_include(<none.h>)\nr0 = #7\n#endif";
    assert_eq!(instructions(&check(source, &options)), (1..=7).map(|n| format!("r0 = #{n}")).collect::<Vec<_>>());
}

#[test]
fn macros_from_the_options_apply_to_check_and_compile() {
    let source = "#if FAST\n{ SET(r1); r2 = #COUNT }\n#endif";
    let mut options = CompileOptions::default();
    options.packets = true;
    options.preprocessor.defines = ["FAST", "COUNT=2*3", "SET(x)=x = #0"].map(str::to_owned).into();
    assert_eq!(instructions(&backlit_core::compile(source, &options).unwrap()), ["r1 = #0", "r2 = #2*3"]);
}

#[test]
fn the_assemblers_include_is_not_preprocessed() {
    let options = with_files(&[("m.inc", "#define K 2\n.set K, 40\n.macro shift\nr0 = asl(r0,#K)\n.endm")]);
    assert_eq!(codes(&check(".include \"m.inc\"\nshift", &options)), ["out-of-range"]);
}

#[test]
fn a_fault_in_a_file_names_that_file_and_the_line_that_leads_there() {
    let header = "// é\n.macro load offset\n  r0 = memw(r1+#\\offset)\n.endm\n{ r0 = add(r1,4) }";
    let options = with_files(&[("outer.h", "#include \"inner.h\""), ("inner.h", header)]);
    let source = "nop\n#include \"outer.h\"\nload 4\nload 6\n";
    let report = check(source, &options);
    let mut places = Vec::new();
    for diagnostic in &report.diagnostics {
        let primary = diagnostic.included_labels.iter().find(|included| included.label.primary).unwrap();
        places.push((diagnostic.range.line, &*primary.file, primary.label.range.line, primary.label.range.column));
        assert_eq!(diagnostic.fixes, []);
    }
    assert_eq!(places, [(2, "inner.h", 5, 3), (4, "inner.h", 3, 16)]);
    assert_eq!(report.packets.iter().map(|packet| packet.line).collect::<Vec<_>>(), [1, 2, 3, 4]);
    assert_eq!(apply_fixes(source, &options).unwrap(), (source.to_owned(), 0));
}

#[test]
fn a_packet_that_spans_files_is_checked_and_not_fixed() {
    let options = with_files(&[("open.h", "{ r0 = clb(r9)"), ("more.h", "r1 = clb(r9)")]);
    for source in [
        "#include \"open.h\"\nr1 = clb(r9); r2 = clb(r9) }",
        "{ r0 = clb(r9)\n#include \"more.h\"\nr2 = clb(r9) }",
        "{ r0 = clb(r9)\n.include \"more.h\"\nr2 = clb(r9) }",
    ] {
        let report = check(source, &options);
        assert_eq!((codes(&report), report.diagnostics[0].fixes.len()), (vec!["slot-conflict"], 0), "{source}");
    }
}

#[test]
fn a_fix_in_the_input_keeps_the_names_of_a_header() {
    let options = with_files(&[("names.h", "#define COUNT r1\n#define STEP 2+2")]);
    let (fixed, _) = apply_fixes("#include \"names.h\"\nCOUNT = sub(COUNT, #STEP)", &options).unwrap();
    assert_eq!(fixed, "#include \"names.h\"\nCOUNT = add(COUNT, #-(STEP))");
}

#[test]
fn cycles_end_at_a_guard_or_at_a_limit() {
    let mut options = with_files(&[
        ("once.h", "#pragma once\n#include \"./once.h\"\nnop"),
        ("guard.h", "#ifndef G\n#define G\n#include \"guard.h\"\nnop\n#endif"),
        ("cycle.h", "#include \"cycle.h\""),
        ("cycle.inc", ".include \"cycle.inc\""),
    ]);
    assert_eq!(instructions(&check("#include \"once.h\"\n#include \"guard.h\"", &options)), ["nop", "nop"]);
    for level in 0..40 {
        options.preprocessor.files.insert(format!("{}.h", level + 1), format!("#include \"{level}.h\"\n").repeat(2));
    }
    options.preprocessor.files.insert("0.h".to_owned(), String::new());
    for source in ["#include \"cycle.h\"", ".include \"cycle.inc\"", "#include \"40.h\""] {
        assert_eq!(codes(&check(source, &options)), ["limit"], "{source}");
    }
}

#[test]
fn a_loader_is_asked_for_what_the_files_lack() {
    let mut options = with_files(&[("given.h", "r0 = #1")]);
    options.preprocessor.loader = Some(FileLoader::new(|path| match path {
        "given.h" | "loaded.h" => Ok("r0 = #2".to_owned()),
        "secret.h" => Err(io::Error::other("no access")),
        _ => Err(ErrorKind::NotFound.into()),
    }));
    assert_eq!(options, options.clone());
    assert_eq!(instructions(&check("#include \"given.h\"\n#include \"loaded.h\"", &options)), ["r0 = #1", "r0 = #2"]);
    assert!(!check("#include \"absent.h\"", &options).has_errors());
    assert_eq!(check("#include \"secret.h\"", &options).diagnostics[0].message, "cannot read `secret.h`: no access");
}
