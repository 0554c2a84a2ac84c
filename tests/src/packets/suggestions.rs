//! A suggestion keeps the meaning, and assembles.

use backlit_core::report::Diagnostic;
use regex_lite::Regex;

use super::against_llvm::llvm_mc;
use super::check;

fn error(source: &str) -> Option<Diagnostic> {
    check(source).diagnostics.into_iter().next()
}

#[test]
fn instructions_that_do_not_exist_get_an_equivalent() {
    let mut all = String::new();
    for (source, expected) in [
        ("p0 = cmp.le(r1,r2)", "p0 = !cmp.gt(r1,r2)"),
        ("p0 = sfcmp.le(r1, r2)", "p0 = sfcmp.ge(r2, r1)"),
        ("p0 = cmpb.ltu(r1,r2)", "p0 = cmpb.gtu(r2,r1)"),
        ("q0 &= vcmp.lt(v1.uw,v2.uw)", "q0 &= vcmp.gt(v2.uw,v1.uw)"),
        ("{ r1 = r2; if (cmp.ne(r1.new,#3)) jump:t f }", "{ r1 = r2; if (!cmp.eq(r1.new,#3)) jump:t f }"),
        ("r0 = sub(r1,#4)", "r0 = add(r1,#-4)"),
        ("if (p0) r0 = sub(r1,#-4)", "if (p0) r0 = add(r1,#4)"),
        ("r0 = sub(r1,#2+2)", "r0 = add(r1,#-(2+2))"),
        ("r0 = and(#4,r1)", "r0 = and(r1,#4)"),
        ("r1:0 = add(r3:2,r4)", "r1:0 = add(r4,r3:2)"),
        ("r0 = mpy(r1,r2):sat:<<1", "r0 = mpy(r1,r2):<<1:sat"),
        ("r0 = mpy(r1.l,r2.h):sat:rnd:<<1", "r0 = mpy(r1.l,r2.h):<<1:rnd:sat"),
        ("r0 = lsl(r1,#4)", "r0 = asl(r1,#4)"),
        ("r0 -= #1", "r0 = add(r0,#-1)"),
        ("r0 = r1 - r2", "r0 = sub(r1,r2)"),
        ("memuh(r0) = r1", "memh(r0) = r1"),
        ("r0 = memw(r1+r2)", "r0 = memw(r1+r2<<#0)"),
        ("v0 = vmem(r0+#-256)", "v0 = vmem(r0+#-2)"),
        ("1: { p0 = r1; if (p0.new) jump 1b }", "1: { p0 = r1; if (p0.new) jump:t 1b }"),
        ("top: { p0 = r1; if (p0.new) jump top }", "top: { p0 = r1; if (p0.new) jump:t top }"),
        ("{ p0 = r1; if (p0.new) jump end }\nend:", "{ p0 = r1; if (p0.new) jump:nt end }\nend:"),
        ("{ r0 = #1; r0 = add(r0,#2); r1 = r0 }", "{ r0 = #1; r1 = r0 }\n{ r0 = add(r0,#2) }"),
        ("{ p0 = r1; if (p0) jump f }", "{ p0 = r1; if (p0.new) jump:nt f }"),
        ("loop1(2f,#2)\n2: { nop }:endloop0", "loop1(2f,#2)\n2: { nop }:endloop1"),
    ] {
        let fixed: Vec<_> = error(source).unwrap().fixes.iter().map(|fix| fix.apply(source)).collect();
        assert_eq!(fixed, [expected]);
        all += &format!("{expected}\n");
    }
    assert!(llvm_mc(&all, "suggestions").is_some());
}

#[test]
fn where_nothing_does_the_same_the_help_says_what_differs() {
    for (source, expected) in [
        ("q0 = vcmp.ge(v1.w,v2.w)", Some("only the opposite exists: write `q0 = vcmp.gt(v2.w,v1.w)`")),
        ("p0 = sfcmp.ne(r1,r2)", Some("only the opposite exists: write `p0 = sfcmp.eq(r1,r2)`")),
        // With a NaN, this is not the opposite of any compare.
        ("q0 = vcmp.ge(v1.sf,v2.sf)", None),
        ("r1:0 = sub(r3:2,#1)", Some("`Rdd = sub(Rss,Rtt)`")),
        ("if (p0) r0 = mpyi(r1,r2)", Some("`Rd = mpyi(Rs,Rt)`, which lacks a condition")),
        ("r0 = add(r1,r2):rnd", Some("`Rd = add(Rs,Rt)`, which lacks `:rnd`")),
    ] {
        let Diagnostic { help, fixes, .. } = error(source).unwrap();
        assert_eq!((help.is_some(), fixes.len()), (expected.is_some(), 0), "{source}: {help:?}");
        assert!(help.clone().unwrap_or_default().contains(expected.unwrap_or_default()), "{source}: {help:?}");
    }
}

/// The result of a scalar compare of `r1`, `r2` and numbers.
fn evaluate(pattern: &Regex, compare: &str, r1: i32, r2: i32) -> bool {
    let (_, [not, condition, unsigned, left, right]) = pattern.captures(compare).unwrap().extract();
    let value = |operand: &str| {
        let bits = match operand {
            "r1" => r1,
            "r2" => r2,
            _ => operand[1..].parse::<i64>().unwrap() as i32,
        };
        if unsigned.is_empty() { i64::from(bits) } else { i64::from(bits as u32) }
    };
    let order = value(left).cmp(&value(right));
    let holds = match condition {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        _ => order.is_ge(),
    };
    holds == not.is_empty()
}

#[test]
fn every_rewritten_compare_gives_the_same_result() {
    const VALUES: [i32; 9] = [i32::MIN, -129, -1, 0, 1, 4, 5, 1000, i32::MAX];
    let pattern = Regex::new(r"^p0 = (!?)cmp\.(..)(u?)\((.+),(.+)\)$").unwrap();
    let mut operands = vec!["r1,r2".to_owned()];
    operands.extend(VALUES.iter().flat_map(|value| [format!("r1,#{value}"), format!("#{value},r1")]));
    let mut all = String::new();
    for mnemonic in ["cmp", "!cmp"] {
        for condition in ["eq", "ne", "lt", "le", "gt", "ge", "ltu", "leu", "gtu", "geu"] {
            for source in operands.iter().map(|operands| format!("p0 = {mnemonic}.{condition}({operands})")) {
                for fix in error(&source).iter().flat_map(|error| &error.fixes) {
                    let fixed = fix.apply(&source).replace("##", "#");
                    for (r1, r2) in VALUES.into_iter().flat_map(|r1| VALUES.map(|r2| (r1, r2))) {
                        assert_eq!(
                            evaluate(&pattern, &source, r1, r2),
                            evaluate(&pattern, &fixed, r1, r2),
                            "{source}: {fixed}"
                        );
                    }
                    all += &format!("{}\n", fix.apply(&source));
                }
            }
        }
    }
    assert!(all.lines().count() > 250 && llvm_mc(&all, "compares").is_some(), "{all}");
}
