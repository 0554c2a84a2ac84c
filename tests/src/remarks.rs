//! Remarks sit at their instructions, come in a useful order, and can be filtered.

use backlit_core::report::{Remark, RemarkFilter, RemarkKind};
use backlit_core::{CompileOptions, Report, Stages, Target, compile, passes};

/// Two loads that may alias a store, in loops of different depth, and a division outside them.
const LOOPS: &str = "
define i32 @other(i32 %x) {
  %y = udiv i32 %x, 10
  ret i32 %y
}

define void @scale(ptr %out, ptr %factor, ptr %bias, i32 %n) {
entry:
  br label %rows
rows:
  %row = phi i32 [ 0, %entry ], [ %next_row, %row_done ]
  %b = load i32, ptr %bias
  br label %columns
columns:
  %i = phi i32 [ 0, %rows ], [ %next, %columns ]
  %f = load i8, ptr %factor
  %wide = zext i8 %f to i32
  %sum = xor i32 %wide, %b
  %at = getelementptr i32, ptr %out, i32 %i
  store i32 %sum, ptr %at
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %columns, label %row_done
row_done:
  %next_row = add nuw i32 %row, 1
  %more_rows = icmp ult i32 %next_row, %n
  br i1 %more_rows, label %rows, label %done
done:
  ret void
}
";

fn explained(source: &str, target: Target) -> Report {
    let mut options = CompileOptions::default();
    (options.target, options.remarks, options.stages) = (Some(target), true, Stages::All);
    let report = compile(source, &options).unwrap();
    assert!(!report.has_errors(), "{:?}", report.diagnostics);
    report
}

fn remark<'a>(report: &'a Report, pass: &str, text: &str) -> &'a Remark {
    let found = report.remarks.iter().find(|remark| remark.pass == pass && remark.message.contains(text));
    found.unwrap_or_else(|| panic!("no remark of {pass} has `{text}`: {:#?}", report.remarks))
}

fn line(text: &str, number: u32) -> &str {
    text.lines().nth(number.checked_sub(1).expect("the remark has a line") as usize).unwrap()
}

/// The text of a remark's function after its pass, or before it.
fn stage<'a>(report: &'a Report, remark: &Remark, is_after: bool) -> &'a str {
    let stages: Vec<_> = report.stages.iter().filter(|stage| stage.function == remark.function).collect();
    let end = stages.iter().position(|stage| stage.pass == remark.stage).unwrap() + usize::from(is_after);
    &stages[..end].iter().rfind(|stage| stage.changed).unwrap().text
}

#[test]
fn a_remark_follows_its_instruction_to_the_output() {
    for (target, byte_load) in [(Target::Hexagon, "memub("), (Target::Arm, "ldrb"), (Target::Amdgpu, "load_u8")] {
        let report = explained(LOOPS, target);
        let found = remark(&report, "licm", "`%f`");
        assert!(line(&report.output, found.output_line).contains(byte_load), "{target}: {found:?}\n{}", report.output);
        assert!(line(stage(&report, found, true), found.stage_line).contains("(size 1,"), "{target}");
    }
}

#[test]
fn a_remark_on_a_hardware_loop_sits_at_its_end() {
    let report = explained(LOOPS, Target::Hexagon);
    let found = remark(&report, "hardware-loops", "became hardware loop 0");
    assert!(line(&report.output, found.output_line).ends_with(":endloop0"), "{found:?}\n{}", report.output);
}

#[test]
fn instructions_from_one_place_are_told_apart() {
    // The two inlined copies of the load have one span, and only the second is in a loop.
    let source = "
define internal i8 @get(ptr %p) alwaysinline {
  %v = load i8, ptr %p
  ret i8 %v
}
define void @fill(ptr %out, ptr %end, ptr %p) {
entry:
  %first = call i8 @get(ptr %p)
  store i8 %first, ptr %end
  br label %loop
loop:
  %at = phi ptr [ %out, %entry ], [ %next, %loop ]
  %again = call i8 @get(ptr %p)
  store i8 %again, ptr %at
  %next = getelementptr i8, ptr %at, i32 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}";
    let report = explained(source, Target::Arm);
    let loads = (1..).zip(report.output.lines()).filter(|(_, line)| line.contains("ldrb")).map(|(number, _)| number);
    let [.., before_loop, in_loop] = loads.collect::<Vec<u32>>()[..] else { panic!("{}", report.output) };
    assert_eq!(report.origins[before_loop as usize - 1], report.origins[in_loop as usize - 1]);
    let found = remark(&report, "licm", "`%v`");
    assert_eq!((found.output_line, found.loop_depth), (in_loop, 1));
}

#[test]
fn a_removed_instruction_has_a_line_only_before_its_pass() {
    let source = "define i32 @f(i32 %x) {\n  %same = add i32 %x, 0\n  %y = mul i32 %same, %x\n  ret i32 %y\n}";
    let report = explained(source, Target::Arm);
    let found = remark(&report, "instsimplify", "always gives");
    assert!(line(stage(&report, found, false), found.previous_stage_line).contains("%same = add"));
    assert_eq!((found.stage_line, found.output_line), (0, 0));
}

#[test]
fn what_can_be_acted_on_comes_first_and_hottest_first() {
    let report = explained(LOOPS, Target::Hexagon);
    let (inner, outer) = (remark(&report, "licm", "`%f`"), remark(&report, "licm", "`%b`"));
    assert_eq!([inner.loop_depth, outer.loop_depth], [2, 1]);
    assert_eq!([inner.hotness, outer.hotness], [256, 16]);
    assert!(report.remarks.is_sorted_by_key(|remark| remark.routine));
    assert_eq!((report.remarks[0].kind, report.remarks[0].loop_depth), (RemarkKind::Missed, 2));
    assert!(remark(&report, "divide-by-constant", "by 10").routine);
}

#[test]
fn repeats_are_merged() {
    let sums: String =
        (0..4).map(|n| format!("  %s{n} = add i32 %x, %y\n  store volatile i32 %s{n}, ptr %p\n")).collect();
    let report = explained(&format!("define void @f(i32 %x, i32 %y, ptr %p) {{\n{sums}  ret void\n}}"), Target::Arm);
    let counts: Vec<u32> =
        report.remarks.iter().filter(|remark| remark.pass == "cse").map(|remark| remark.count).collect();
    assert_eq!(counts, [3]);
}

#[test]
fn filters_choose_by_pass_kind_and_function() {
    let report = explained(LOOPS, Target::Hexagon);
    let resolve = |text: &str| text.parse::<RemarkFilter>()?.resolve(&report, &passes(report.target));
    let shown = |text: &str| {
        let filter = resolve(text).unwrap();
        report.remarks.iter().filter(|remark| filter.matches(remark)).collect::<Vec<_>>()
    };
    assert_eq!(shown("all").len(), report.remarks.len());
    assert_eq!(shown("").len(), report.remarks.iter().filter(|remark| !remark.routine).count());
    assert_eq!(shown("pass=divide-by-constant"), [remark(&report, "divide-by-constant", "by 10")]);
    assert_eq!(shown("licm, missed, function=@scale").len(), 2);
    assert!(shown("licm,function=other").is_empty());
    assert_eq!(resolve("greedy").unwrap().passes, ["regalloc"]);
    for (text, error) in [
        ("lcim", "unknown pass `lcim`"),
        ("kind=failed", "choose one of done, missed, analysis"),
        ("function=absent", "no function `absent`"),
        ("line=3", "choose one of pass, kind, function"),
        ("pass=", "needs a value"),
    ] {
        assert!(resolve(text).unwrap_err().to_string().contains(error), "{text}");
    }
}

#[test]
fn a_remark_of_the_first_release_still_reads() {
    let stored = r#"{"kind": "done", "pass": "cse", "function": "f", "message": "m", "line": 2, "column": 3,
        "endLine": 2, "endColumn": 9, "labels": [], "help": null}"#;
    let read: Remark = serde_json::from_str(stored).unwrap();
    assert_eq!((read.range.end_column, read.count, read.routine, read.output_line), (9, 1, false, 0));
}
