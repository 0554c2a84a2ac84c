//! Functions with so many values across so many blocks that liveness stops being exact.

use std::fmt::Write;

use super::run_everywhere;

const VALUES: usize = 420;
const STEPS: usize = 150;

/// Makes the values, goes through branches, loops and cycles with two entries, and then uses the values.
/// Each step also makes a value of its own, which lives to the end.
fn program() -> String {
    let mut ir = String::from("@source = global i32 12345\n@fuel = global i32 400\n\ndefine i32 @main() {\nb0:\n");
    ir += "  %seed = load volatile i32, ptr @source\n  %s0 = add i32 %seed, 1\n";
    for nth in 0..VALUES {
        writeln!(ir, "  %l{nth} = load volatile i32, ptr @source\n  %v{nth} = mul i32 %l{nth}, {}", 2 * nth + 3)
            .unwrap();
    }
    for nth in 0..STEPS {
        let (next, read) = (nth + 1, nth * 7 % VALUES);
        let burn = |name: &str| {
            format!(
                "  %{name}f = load volatile i32, ptr @fuel\n  %{name}g = xor i32 %{name}f, %v{read}\n  \
                 %{name}h = mul i32 %{name}g, 5\n  %{name}i = lshr i32 %{name}h, 2\n  %{name}j = add i32 %{name}i, %{name}f\n  \
                 %{name}k = add i32 %{name}f, 1\n  store volatile i32 %{name}k, ptr @fuel\n  \
                 %{name}m = urem i32 %{name}k, 3\n  %{name} = icmp ne i32 %{name}m, 0\n"
            )
        };
        ir += &burn(&format!("a{nth}"));
        let (first, second) = (burn(&format!("c{nth}")), burn(&format!("d{nth}")));
        ir += &match nth % 3 {
            0 => format!(
                "  br i1 %a{nth}, label %t{nth}, label %u{nth}\nt{nth}:\n{first}  br label %b{next}\n\
                 u{nth}:\n{second}  %e{nth} = add i32 %s{nth}, %d{nth}j\n  br label %b{next}\n\
                 b{next}:\n  %s{next} = phi i32 [ %e{nth}, %u{nth} ], [ %c{nth}j, %t{nth} ]\n"
            ),
            1 => format!(
                "  br label %t{nth}\nt{nth}:\n  %p{nth} = phi i32 [ %s{nth}, %b{nth} ], [ %s{next}, %t{nth} ]\n{first}  \
                 %s{next} = add i32 %p{nth}, %c{nth}j\n  br i1 %c{nth}, label %t{nth}, label %b{next}\nb{next}:\n"
            ),
            _ => format!(
                "  br i1 %a{nth}, label %t{nth}, label %u{nth}\nt{nth}:\n{first}  br label %u{nth}\nu{nth}:\n{second}  \
                 br i1 %d{nth}, label %t{nth}, label %b{next}\nb{next}:\n  %s{next} = xor i32 %s{nth}, %d{nth}j\n"
            ),
        };
    }
    writeln!(ir, "  %r0 = add i32 %s{STEPS}, 0").unwrap();
    for nth in 0..VALUES {
        let (next, kept) = (nth + 1, nth % STEPS);
        writeln!(ir, "  %m{nth} = mul i32 %r{nth}, %v{nth}\n  %r{next} = add i32 %m{nth}, %s{kept}").unwrap();
    }
    writeln!(ir, "  call void @note(i32 %r{VALUES})\n  call void @checkpoint(ptr @name)\n  ret i32 0\n}}").unwrap();
    ir + "@name = constant [4 x i8] c\"all\\00\"\ndeclare void @note(i32)\ndeclare void @checkpoint(ptr)\n"
}

#[test]
fn values_survive_hundreds_of_blocks() {
    run_everywhere(&program()).unwrap();
}
