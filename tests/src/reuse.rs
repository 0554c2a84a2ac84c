//! A `Compiler` gives what `compile` gives, and compiles again only what an edit can have changed.

use std::sync::atomic::{AtomicUsize, Ordering};

use backlit_core::{CompileOptions, Compiler, Stages, compile};

const MODULE: &str = "@table = global [2 x i32] [i32 1, i32 2]
define internal i32 @helper(i32 %x) alwaysinline {
  %y = add i32 %x, 11
  ret i32 %y
}
define i32 @caller(i32 %x) {
  %y = call i32 @helper(i32 %x)
  ret i32 %y
}
define i32 @alone(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %z = xor i32 %y, 22
  ret i32 %z
}
define i32 @broken() {
  ret i32 %missing
}
define i32 @last() {
  %y = load i32, ptr @table
  ret i32 %y
}
";

#[test]
fn edits_recompile_only_what_they_touch() {
    let of = |name: &str| Stages::Function(name.into());
    // `@caller` inlines, so it is compiled every time.
    let steps = [
        ("", "", Stages::None, 5),
        ("", "", Stages::None, 1),
        ("%x, 11", "%x, 12345\n\n", Stages::None, 2),
        ("%y, 22", "%y, 2", of("last"), 3),
        ("12345\n\n", "1", of("last"), 2),
        ("", "", Stages::None, 1),
        ("%missing", "0", Stages::All, 5),
        ("%y, 2", "%y, 2\n", Stages::All, 2),
        ("@table = global", "@table = constant", Stages::None, 5),
        ("ret i32 0", "call void @undeclared()\n  ret i32 0", Stages::None, 5),
    ];
    let (mut compiler, mut source, mut options) = (Compiler::default(), MODULE.to_owned(), CompileOptions::default());
    (options.remarks, options.packets) = (true, true);
    for (old, new, stages, expected) in steps {
        assert!(source.contains(old), "{old}");
        source = source.replacen(old, new, 1);
        options.stages = stages;
        let compiled = AtomicUsize::new(0);
        let report = compiler.compile(&source, &options, &|done, _| compiled.store(done, Ordering::Relaxed));
        assert_eq!(report, compile(&source, &options), "after `{new}`");
        assert_eq!(compiled.into_inner(), expected, "after `{new}`");
    }
}
