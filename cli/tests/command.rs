//! The command as a user meets it: flags, streams and exit codes.

use std::io::Write;
use std::process::{Command, Stdio};

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

fn backlit(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_backlit"));
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Wrong usage ends the command before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

const ADD: &str = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";

#[test]
fn wrong_usage_exits_with_2() {
    let cases: &[(&[&str], &str)] = &[
        (&[], "Usage"),
        (&["compile"], "<FILE>"),
        (&["compile", "-", "--target", "x86"], "choose one of hexagon, arm, amdgpu"),
        (&["compile", "-", "-O7"], "possible values: 0, 2"),
        (&["check", "-", "--emit", "mir"], "words, json"),
        (&["check", "-", "-D", "=1"], "does not start with the name of a macro"),
        (&["compile", "no-such-file.ll"], "cannot read `no-such-file.ll`"),
    ];
    for (args, expected) in cases {
        let outcome = backlit(args, ADD);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""), "{args:?}");
        assert!(outcome.stderr.contains(expected), "{args:?}: {}", outcome.stderr);
    }
}

#[test]
fn the_help_of_each_subcommand_opens_with_its_summary() {
    let overview = backlit(&["--help"], "").stdout;
    for name in ["compile", "check", "analyze", "disassemble", "run", "pack", "explain", "passes"] {
        let summary = overview.lines().find_map(|line| line.trim().strip_prefix(name)).unwrap().trim();
        assert_eq!(backlit(&[name, "--help"], "").stdout.lines().next(), Some(summary));
    }
}

#[test]
fn json_goes_to_the_output_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.json");
    let outcome = backlit(&["compile", "-", "--emit", "json", "-o", path.to_str().unwrap()], ADD);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, ""), "{}", outcome.stderr);
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!((&report["version"], &report["cpu"]), (&1.into(), &"hexagonv68".into()));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_backlit"));
    command.args(["compile", "-", "--emit", "json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(ADD.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

const BROKEN: &str = "define i32 @broken() {\n  ret i32 %missing\n}\n";

#[test]
fn an_error_spares_the_other_functions_and_the_output_file() {
    let input = format!("{ADD}{BROKEN}");
    let outcome = backlit(&["compile", "-"], &input);
    assert_eq!(outcome.code, 1);
    assert!(outcome.stdout.contains("add:") && !outcome.stdout.contains("broken:"), "{}", outcome.stdout);
    assert!(outcome.stderr.starts_with("<stdin>:6:11: error["), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("6 |   ret i32 %missing\n  |           ^^^^^^^^"), "{}", outcome.stderr);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.s");
    std::fs::write(&path, "as it was").unwrap();
    assert_eq!(backlit(&["compile", "-", "-o", path.to_str().unwrap()], &input).code, 1);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "as it was");
}

#[test]
fn unknown_cpus_and_passes_are_wrong_usage() {
    for flag in ["--cpu", "--disable-pass", "--stop-after"] {
        let outcome = backlit(&["compile", "-", flag, "nonesuch"], ADD);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""), "{flag}");
        assert!(outcome.stderr.contains("`nonesuch`"), "{flag}: {}", outcome.stderr);
    }
}

#[test]
fn explanations_go_to_standard_error_and_leave_the_code_alone() {
    let input = "define i32 @f(i32 %x) {\n  %slot = alloca i32\n  store i32 %x, ptr %slot\n  %y = load i32, ptr %slot\n  ret i32 %y\n}\n";
    let explained = backlit(&["compile", "-", "--remarks=all", "--print-changed"], input);
    assert_eq!(explained.stdout, backlit(&["compile", "-", "--threads", "1"], input).stdout);
    assert!(explained.stderr.contains("# *** f after hexagon-isel ***"), "{}", explained.stderr);
    assert!(explained.stderr.contains("<stdin>:2:3: remark[sroa]: "), "{}", explained.stderr);
    assert!(backlit(&["passes"], "").stdout.lines().any(|line| line.starts_with("sroa ") && line.contains("optional")));
}

#[test]
fn words_lists_the_legal_packets() {
    let outcome = backlit(&["check", "-", "--emit", "words"], "{ r9 = ##100000 }\n{ r0 = #1; r0 = #2 }\n\n{ nop }\n");
    assert_eq!((outcome.code, outcome.stdout.as_str()), (1, "1 2\n4 1\n"));
}

#[test]
fn marked_blocks_of_markdown_run_alone() {
    let good = format!(
        "# Title\n\n```llvm backlit cpu=hexagonv66\n{ADD}```\n\n```llvm\n{BROKEN}```\n\n~~~asm,backlit,error=double-write\n{{ r0 = #1; r0 = #2 }}\n~~~\n"
    );
    let checked = backlit(&["check", "-"], &good);
    assert_eq!((checked.code, checked.stdout.as_str(), checked.stderr.as_str()), (0, "", ""));
    assert_eq!(backlit(&["check", "--fix", "-"], &good).stdout, good);
    assert_eq!(backlit(&["compile", "-"], &good).stdout, backlit(&["compile", "-", "--cpu", "hexagonv66"], ADD).stdout);

    let bad = "- item\n\n  ```backlit\n  { r0 = #1; r0 = #2 }\n  ```\n\n```backlit error=double-write\n{ nop }\n```\n```backlit cpu=z80\n{ nop }\n```\n";
    let outcome = backlit(&["check", "-"], bad);
    let headlines: Vec<_> =
        outcome.stderr.lines().filter_map(|line| line.strip_prefix("<stdin>:")?.split("]:").next()).collect();
    assert_eq!(
        (outcome.code, &headlines[..]),
        (1, &["4:14: error[double-write", "7:1: error[example", "10:1: error[example"][..])
    );
}

fn path_in(folder: &tempfile::TempDir, name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = folder.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn includes_are_read_from_disk_and_named_in_diagnostics() {
    let folder = tempfile::tempdir().unwrap();
    let input = path_in(&folder, "src/k.S", "#include \"near.h\"\n#include <far.h>\n");
    path_in(&folder, "src/near.h", "#define SHIFT (BASE + 1)\n");
    let far = path_in(&folder, "include/far.h", "\n{ r0 = asl(r1,#SHIFT) }\n");
    let directory = format!("-I{}", folder.path().join("include").display());
    for command in ["check", "compile"] {
        assert_eq!(backlit(&[command, &input, &directory, "-D", "BASE=30"], "").stderr, "");
        let outcome = backlit(&[command, &input, &directory, "-DBASE=31"], "");
        assert!(outcome.stderr.starts_with(&format!("{far}:2:15: error[out-of-range]")), "{}", outcome.stderr);
        assert!(outcome.stderr.contains("2 | #include <far.h>"), "{}", outcome.stderr);
    }
    assert!(backlit(&["compile", "-", "-DBASE"], ADD).stderr.contains("warning[ignored-option]"));
}

#[test]
fn fix_changes_no_other_byte() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form<'_>; 5] = [
        &|code| format!("\u{feff}// é\r\n{code}\r\n").into(),
        &|code| [b"// caf\xe9 \xff\xc3\n", code.as_bytes(), b" // \xb5s"].concat(),
        &|code| format!("nop\r\u{a0}{code}\r").into(),
        &|code| format!("\x1b[1m{code}\x1b[0m").into(),
        &|code| utf16(&format!("\u{feff}// é\n{code}\n")),
    ];
    let folder = tempfile::tempdir().unwrap();
    for form in forms {
        let path = path_in(&folder, "k.s", form("r0 = add(r1,4)"));
        assert_eq!(backlit(&["check", "--fix", &path], "").code, 0);
        assert_eq!(std::fs::read(path).unwrap(), form("r0 = add(r1,#4)"));
    }
    assert_eq!(backlit(&["check", "--fix", "-"], "\u{feff}r0 = add(r1,4)").stdout, "\u{feff}r0 = add(r1,#4)");
}

#[test]
fn an_unknown_cpu_is_not_taken_for_one_of_the_default_target() {
    let outcome = backlit(&["compile", "-", "--cpu", "cortex-m0"], "define void @f() { ret void }");
    assert!(outcome.stderr.contains("unknown CPU `cortex-m0`") && outcome.stderr.contains("cortex-m3"));
    assert_eq!(outcome.code, 2);
}

#[test]
fn output_takes_the_place_of_a_longer_or_a_shorter_file() {
    let (folder, source) = (tempfile::tempdir().unwrap(), "define void @f() { ret void }");
    let expected = backlit(&["compile", "-"], source).stdout;
    for length in [1, 10_000] {
        let path = path_in(&folder, "old.s", "x".repeat(length));
        assert_eq!(backlit(&["compile", "-", "-o", &path], source).code, 0);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
    }
}

#[cfg(unix)]
#[test]
fn writing_keeps_links_and_permissions_and_spares_the_input() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [symbolic, hard] = ["symbolic.s", "hard.s"].map(|name| folder.path().join(name).display().to_string());
    let path = path_in(&folder, "k.s", "r0 = add(r1,4)");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("k.s", &symbolic).unwrap();
    assert_eq!(backlit(&["check", "--fix", &symbolic], "").code, 0);
    assert_eq!(fs::read_to_string(&path).unwrap(), "r0 = add(r1,#4)");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);

    fs::write(&path, "r0 = add(r1,5)").unwrap();
    fs::hard_link(&path, &hard).unwrap();
    assert_eq!(backlit(&["check", "--fix", &hard], "").code, 0);
    for output in [&path, &symbolic, &hard] {
        let outcome = backlit(&["compile", &path, "-o", output], "");
        assert!(outcome.code == 2 && outcome.stderr.contains("would overwrite the input"), "{}", outcome.stderr);
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), "r0 = add(r1,#5)");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn fix_reads_a_pipe_once_and_prints_the_result() {
    assert_eq!(backlit(&["check", "--fix", "/dev/stdin"], "r0 = add(r1,4)").stdout, "r0 = add(r1,#4)");
}

#[test]
fn a_huge_file_is_refused_by_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let path = path_in(&folder, "huge.s", "");
    std::fs::File::create(&path).unwrap().set_len(backlit_core::MAX_INPUT_BYTES as u64 + 1).unwrap();
    let outcome = backlit(&["check", "--fix", &path], "");
    assert!(outcome.code == 1 && outcome.stderr.contains(":1:1: error[limit]"), "{}", outcome.stderr);
}

#[test]
fn sections_are_asked_for_by_flags() {
    let input = format!("@count = global i32 1\n{ADD}");
    let output = backlit(&["compile", "-", "--function-sections", "--data-sections"], input).stdout;
    assert!(output.contains(".text.add") && output.contains(".data.count"), "{output}");
}

#[test]
fn remarks_are_filtered() {
    let input = "define i32 @f(i32 %x) {\n  %slot = alloca i32\n  store i32 %x, ptr %slot\n  %y = load i32, ptr %slot\n  ret i32 %y\n}\n";
    let has_sroa = |flag| backlit(&["compile", flag, "-"], input).stderr.contains("[sroa]");
    assert!(has_sroa("--remarks=all") && has_sroa("--remarks=pass=sroa,function=f") && !has_sroa("--remarks=missed"));
    assert!(backlit(&["compile", "--remarks", "-"], input).stderr.ends_with("`--remarks=all` shows everything\n"));
    for flag in ["--remarks=nonesuch", "--remarks=function=nonesuch", "--remarks=kind=nonesuch"] {
        let outcome = backlit(&["compile", "-", flag], input);
        assert!(outcome.code == 2 && outcome.stderr.contains("`nonesuch`"), "{flag}: {}", outcome.stderr);
    }
}

#[test]
fn run_keeps_the_output_of_the_program_apart_from_its_own() {
    let source = "{ allocframe(#0) }\n{ call puts }\n{ r0 = #-7; dealloc_return }";
    let outcome = backlit(&["run", "-", "--args", "\"hi\""], source);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, "hi\n"), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("returned -7 after 4 steps"), "{}", outcome.stderr);
    assert_eq!(backlit(&["run", "-", "--max-steps", "9"], "1: { jump 1b }").code, 1);
    assert_eq!(backlit(&["run", "-", "--after", "regalloc"], source).code, 2);
}

#[test]
fn analyze_gives_one_line_for_each_loop() {
    let source = "{ loop0(top,r2) }\ntop:\n{ r4 = memw(r0++#4) }\n{ r3 += mpyi(r4,r4) }:endloop0\n";
    let lines = backlit(&["analyze", "-"], source).stdout;
    assert!(
        lines.starts_with("<stdin>:3: top: 3 cycles a trip; resource bound 1") && lines.lines().count() == 1,
        "{lines}"
    );
    assert!(
        backlit(&["analyze", "--notes", "-"], source).stdout.contains("\n  note: `r3 += mpyi(r4,r4)` waits 1 cycle")
    );
    assert!(backlit(&["analyze", "-"], "{ r0 = #1 }").stderr.contains("no loops"));
}

#[test]
fn an_object_is_written_and_listed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("add.o");
    let path = path.to_str().unwrap();
    assert_eq!(backlit(&["compile", "-", "--emit", "obj", "-o", path], "{ r0 = #1; r0 = #2 }").code, 1);
    assert_eq!(backlit(&["compile", "-", "--emit", "obj", "-o", path, "--target", "arm"], ADD).code, 2);
    assert!(!std::path::Path::new(path).exists());
    assert_eq!(backlit(&["compile", "-", "--emit", "obj", "-o", path], ADD).code, 0);
    let listed = backlit(&["disassemble", path], "");
    assert!(listed.code == 0 && listed.stdout.contains("\t{ r0 = add(r0,r1)"), "{}", listed.stdout);
    let damaged = backlit(&["disassemble", "-"], b"\x7fELF\x01\x01");
    assert!(damaged.code == 1 && damaged.stderr.contains("error[bad-elf]"), "{}", damaged.stderr);
}

#[test]
fn pack_prints_the_text_or_a_diff_and_the_gain() {
    let packed = backlit(&["pack", "-"], "r0 = #1\nr1 = #2\n");
    assert_eq!((packed.code, &*packed.stdout), (0, "{ r0 = #1\n  r1 = #2 }\n"));
    assert_eq!(packed.stderr, "<stdin>: cycles 2 -> 1, packets 2 -> 1; blocks known to be optimal: 1 of 1\n");
    let diff = backlit(&["pack", "-", "--diff"], "r0 = #1\nr1 = #2\n").stdout;
    assert!(diff.ends_with("@@ -1,2 +1,2 @@\n-r0 = #1\n-r1 = #2\n+{ r0 = #1\n+  r1 = #2 }\n"), "{diff}");
    let refused = backlit(&["pack", "-"], "{ r0 = #1; r0 = #2 }");
    assert_eq!((refused.code, &*refused.stdout), (1, ""));
}

#[test]
fn c_goes_through_clang_with_its_flags() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sum.c");
    std::fs::write(&path, "int main(void) { return A + B; }\n").unwrap();
    let path = path.to_str().unwrap();
    for cpu in ["hexagonv68", "cortex-m4"] {
        let outcome = backlit(&["run", path, "--cpu", cpu, "-D", "A=40", "--", "-DB=2"], "");
        assert!(outcome.stderr.contains(" 42 after"), "{cpu}: {}", outcome.stderr);
    }
    let has_lines = |flag| backlit(&["compile", path, "-DA", "-DB", "--", flag], "").stdout.contains(".loc");
    assert_eq!((has_lines("-O1"), has_lines("-g")), (false, true));

    let refused = backlit(&["compile", path], "");
    assert!(refused.code == 1 && refused.stderr.contains("sum.c:1:25"), "{}", refused.stderr);
    let mut command = Command::new(env!("CARGO_BIN_EXE_backlit"));
    let without = command.args(["compile", path]).env("BACKLIT_CLANG", "no-such-clang").output().unwrap();
    assert!(String::from_utf8_lossy(&without.stderr).contains("apt install clang"));
}
