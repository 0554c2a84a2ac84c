//! The report is the same for any number of threads, and the code is the same whether or not it is explained.

use backlit_core::{CompileOptions, Target, compile};

/// Functions of many sizes. Every ninth has an error.
fn module() -> String {
    let function = |nth: usize| {
        let step = |at: usize| {
            let operation = ["add", "mul", "xor", "udiv"][(nth + at) % 4];
            format!("  %x{} = {operation} i32 %x{at}, {}\n", at + 1, 3 + nth * 7 + at)
        };
        let count = 1 + nth % 11;
        let steps: String = (0..count).map(step).collect();
        let result = if nth % 9 == 8 { "%missing".to_owned() } else { format!("%x{count}") };
        format!(
            "define i32 @f{nth}(i32 %n) {{\nentry:\n  br label %loop\nloop:\n  \
             %x0 = phi i32 [ {nth}, %entry ], [ %x{count}, %loop ]\n{steps}  %more = icmp ult i32 %x{count}, %n\n  \
             br i1 %more, label %loop, label %done\ndone:\n  ret i32 {result}\n}}\n"
        )
    };
    (0..90).map(function).collect()
}

#[test]
fn threads_change_nothing() {
    let source = module();
    for target in [Target::Hexagon, Target::Arm, Target::Amdgpu] {
        let report_of = |threads, remarks| {
            let mut options = CompileOptions::default();
            (options.target, options.threads, options.remarks) = (Some(target), threads, remarks);
            compile(&source, &options).unwrap()
        };
        let alone = report_of(1, true);
        assert_eq!(alone.functions.iter().filter(|function| function.output_line > 0).count(), 80, "{target}");
        assert!(alone == report_of(2, true) && alone == report_of(7, true), "{target}");
        assert!(alone.output == report_of(3, false).output, "{target}");
    }
}
