//! Inputs that grow in one direction each. A size of `n` gives a few times `n` lines.

/// A name, and the input for a size.
pub type Shape = (&'static str, fn(usize) -> String);

pub const SHAPES: &[Shape] = &[
    ("many functions", many_functions),
    ("one huge block", huge_block),
    ("many memory accesses", many_accesses),
    ("many blocks", many_blocks),
    ("many loops", many_loops),
    ("deep loops", deep_loops),
    ("deep counted loops", deep_counted_loops),
    ("huge switch", huge_switch),
    ("switch that falls through", falling_switch),
    ("switch of atomic updates", atomic_switch),
    ("many live values", many_live_values),
    ("live across many blocks", live_across_blocks),
    ("many arguments", many_arguments),
    ("many variables", many_variables),
    ("huge table", huge_table),
    ("many packets", many_packets),
];

fn repeat(n: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..n).map(|index| piece(index, index + 1)).collect()
}

/// `body` starts in the block `%b0`, with `%v0` and `%p` at hand.
fn function(body: String, result: usize) -> String {
    format!("define i32 @f(i32 %v0, ptr %p) {{\nb0:\n{body}  ret i32 %v{result}\n}}\n")
}

fn many_functions(n: usize) -> String {
    repeat(n, |i, _| {
        format!(
            "define i32 @f{i}(i32 %x, ptr %p) {{\n  %y = mul i32 %x, {i}\n  store i32 %y, ptr %p\n  ret i32 %y\n}}\n"
        )
    })
}

fn huge_block(n: usize) -> String {
    let step = |i, next| {
        format!(
            "  %a{i} = mul i32 %v{i}, %v{i}\n  %s{i} = lshr i32 %a{i}, 3\n  %x{i} = xor i32 %s{i}, {i}\n  %v{next} = add i32 %x{i}, %v{i}\n"
        )
    };
    function(repeat(n, step), n)
}

fn many_accesses(n: usize) -> String {
    let step = |i, next| {
        format!(
            "  %q{i} = getelementptr i32, ptr %p, i32 {i}\n  %l{i} = load i32, ptr %q{i}\n  store i32 %v{i}, ptr %q{i}\n  %v{next} = add i32 %l{i}, %v{i}\n"
        )
    };
    function(repeat(n, step), n)
}

fn many_blocks(n: usize) -> String {
    let step = |i, next| {
        format!(
            "  %c{i} = icmp ult i32 %v{i}, {next}\n  br i1 %c{i}, label %t{i}, label %b{next}\n\
             t{i}:\n  %l{i} = load volatile i32, ptr %p\n  br label %b{next}\n\
             b{next}:\n  %v{next} = phi i32 [ %l{i}, %t{i} ], [ %v{i}, %b{i} ]\n"
        )
    };
    function(repeat(n, step), n)
}

fn many_loops(n: usize) -> String {
    let step = |i, next| {
        format!(
            "  br label %h{i}\nh{i}:\n  %i{i} = phi i32 [ 0, %b{i} ], [ %n{i}, %h{i} ]\n\
             %v{next} = load volatile i32, ptr %p\n  %n{i} = add nuw i32 %i{i}, 1\n\
             %c{i} = icmp ult i32 %n{i}, %v{i}\n  br i1 %c{i}, label %h{i}, label %b{next}\nb{next}:\n"
        )
    };
    function(repeat(n, step), n)
}

/// No counter is carried, so that the depth grows and the number of live values does not.
fn deep_loops(n: usize) -> String {
    let open = |i, next| format!("  br label %b{next}\nb{next}:\n  store volatile i32 {i}, ptr %p\n");
    let close =
        |i, _| format!("  %c{i} = load volatile i1, ptr %p\n  br i1 %c{i}, label %b{}, label %e{i}\ne{i}:\n", n - i);
    function(repeat(n, open) + &repeat(n, close), 0)
}

fn deep_counted_loops(n: usize) -> String {
    let open = |i, next| {
        format!("  br label %b{next}\nb{next}:\n  %i{next} = phi i32 [ 0, %b{i} ], [ %n{next}, %e{} ]\n", n - next)
    };
    let close = |i, next| {
        let level = n - i;
        format!(
            "e{i}:\n  store volatile i32 %i{level}, ptr %p\n  %n{level} = add nuw i32 %i{level}, 1\n\
             %c{i} = icmp ult i32 %n{level}, %v0\n  br i1 %c{i}, label %b{level}, label %e{next}\n"
        )
    };
    function(format!("{}  br label %e0\n{}e{n}:\n", repeat(n, open), repeat(n, close)), 0)
}

fn huge_switch(n: usize) -> String {
    let cases = repeat(n, |i, _| format!("    i32 {}, label %c{i}\n", if i < n / 2 { i } else { 97 * i }));
    let blocks = repeat(n, |i, _| format!("c{i}:\n  store volatile i32 {i}, ptr %p\n  br label %end\n"));
    let values = repeat(n, |i, _| format!(", [ {}, %c{i} ]", 3 * i));
    function(
        format!("  switch i32 %v0, label %end [\n{cases}  ]\n{blocks}end:\n  %v1 = phi i32 [ 0, %b0 ]{values}\n"),
        1,
    )
}

/// Each case becomes a loop, so every predecessor of the last block is cut up.
fn atomic_switch(n: usize) -> String {
    let cases = repeat(n, |i, _| format!("    i32 {i}, label %c{i}\n"));
    let blocks =
        repeat(n, |i, _| format!("c{i}:\n  %a{i} = atomicrmw add ptr %p, i32 {i} monotonic\n  br label %end\n"));
    let values = repeat(n, |i, _| format!(", [ %a{i}, %c{i} ]"));
    function(
        format!("  switch i32 %v0, label %end [\n{cases}  ]\n{blocks}end:\n  %v1 = phi i32 [ 0, %b0 ]{values}\n"),
        1,
    )
}

fn falling_switch(n: usize) -> String {
    let cases = repeat(n, |_, next| format!("    i32 {next}, label %b{next}\n"));
    let step = |i, next| {
        format!(
            "b{next}:\n  %w{next} = phi i32 [ %v0, %b0 ]{}\n  store volatile i32 %w{next}, ptr %p\n\
             %v{next} = xor i32 %w{next}, {next}\n  br label %b{}\n",
            if i == 0 { String::new() } else { format!(", [ %v{i}, %b{i} ]") },
            next + 1
        )
    };
    let end = format!("b{0}:\n  %v{0} = phi i32 [ 0, %b0 ], [ %v{n}, %b{n} ]\n", n + 1);
    function(format!("  switch i32 %v0, label %b{} [\n{cases}  ]\n{}{end}", n + 1, repeat(n, step)), n + 1)
}

/// Every value is made before a row of branches and used after it.
fn live_across_blocks(n: usize) -> String {
    let loads = repeat(n, |i, _| format!("  %l{i} = load volatile i32, ptr %p\n"));
    let branch = |i, next| {
        format!(
            "  %c{i} = load volatile i1, ptr %p\n  br i1 %c{i}, label %t{i}, label %b{next}\n\
             t{i}:\n  store volatile i32 {i}, ptr %p\n  br label %b{next}\nb{next}:\n"
        )
    };
    let uses = repeat(n, |i, next| format!("  %v{next} = mul i32 %v{i}, %l{i}\n"));
    function(loads + &repeat(n, branch) + &uses, n)
}

fn many_arguments(n: usize) -> String {
    let arguments = repeat(4 * n, |i, _| format!(",\n    i32 {}", 1009 * i));
    function(format!("  %v1 = call i32 (i32, ...) @g(i32 %v0{arguments})\n"), 1) + "declare i32 @g(i32, ...)\n"
}

fn many_live_values(n: usize) -> String {
    let loads = repeat(n, |i, _| format!("  %l{i} = load volatile i32, ptr %p\n"));
    let uses = repeat(n, |i, next| format!("  %v{next} = mul i32 %v{i}, %l{}\n", n - next));
    function(loads + &uses, n)
}

/// As a front end leaves them: each in a stack slot, set under a condition.
fn many_variables(n: usize) -> String {
    let step = |i, next| {
        format!(
            "  store i32 %v{i}, ptr %s{i}\n  %c{i} = load volatile i1, ptr %p\n  br i1 %c{i}, label %t{i}, label %b{next}\n\
             t{i}:\n  store i32 {i}, ptr %s{i}\n  br label %b{next}\nb{next}:\n  %v{next} = load i32, ptr %s{i}\n"
        )
    };
    function(repeat(n, |i, _| format!("  %s{i} = alloca i32\n")) + &repeat(n, step), n)
}

fn huge_table(n: usize) -> String {
    let rows = repeat(8 * n, |i, _| format!("\n  {{ i32, ptr }} {{ i32 {i}, ptr @table }},"));
    format!("@table = global [{} x {{ i32, ptr }}] [{}]\n", 8 * n, rows.trim_end_matches(','))
}

fn many_packets(n: usize) -> String {
    repeat(n, |i, _| format!("l{i}:\n{{ r0 = add(r1,#{})\n  r2 = memw(r3+#8)\n  if (p0) jump l{i} }}\n", i % 1000))
}
