//! Why an instruction is not in the packet before.

use backlit_core::report::{Hazard, HazardKind};

use super::{check, codes};

/// The hazard of the first instruction of the last packet.
fn hazard(source: &str) -> Option<Hazard> {
    let report = check(source);
    assert!(report.packets.iter().all(|packet| packet.legal), "{source}: {:?}", codes(&report));
    report.packets.last().unwrap().instructions[0].hazard.clone()
}

#[test]
fn each_kind_of_hazard_is_named() {
    use HazardKind::*;
    let cases = [
        ("r1 = memw(r0+#0)\nr2 = add(r1,#1)", Register, "it reads `r1`, which `r1 = memw(r0+#0)` writes"),
        ("r1:0 = combine(r2,r3)\nmemw(r4+#0) = r1", Register, "it reads `r1`"),
        ("r1 = #1\nr1:0 = combine(r2,r3)", Register, "it writes `r1:0`, and so does `r1 = #1`"),
        ("r5 = #1\n{ r0 = r1; r1 = r0 }", Register, "it overwrites `r0`, whose old value `r1 = r0` reads"),
        ("r5 = #1\n{ if (p0.new) r0 = #1; p0 = cmp.eq(r1,r2) }", Register, "it takes `p0` from"),
        ("r5 = #1\n{ v1 = vnot(v0); v0.cur = vmem(r0+#0) }", Register, "it takes `v0` from"),
        ("r5 = #1\n{ p0 = cmp.eq(r1,r2); p0 = cmp.eq(r3,r4) }", Register, "ANDed into `p0`"),
        ("memw(r0+#0) = r2\nr3 = memw(r1+#0)", Memory, "it may load what `memw(r0+#0) = r2` stores"),
        ("memw(r0+#0) = r2\nr3 = memb(r0+#3)", Memory, "it may load"),
        ("r5 = #1\n{ memw(r0+#0) = r2; r3 = memw(r1+#0) }", Memory, "the same memory as `r3 = memw(r1+#0)`"),
        ("{ r0 = clb(r9); r1 = clb(r9) }\nr2 = clb(r9)", Resource, "it runs in slot 2 or 3, and competes"),
        ("{ r8 = r9; r10 = r9; r11 = r9; r12 = r9 }\nr13 = r9", Resource, "all four slots"),
        ("{ r8 = ##70000; r10 = r9 }\nr11 = ##80000", Resource, "three of four words, and this takes two"),
        ("{ r8 = memw(r9+#0); r10 = memw(r9+#4) }\nr11 = memw(r9+#8)", Resource, "memory slots are taken"),
        ("v1 = vror(v2,r1)\nv3 = vror(v2,r1)", Resource, "the permute lane"),
        ("r5 = #1\nisync", Rule, "it must be alone"),
        ("memw(r0+#0) += r1\nmemw(r2+#0) = r3", Rule, "memop"),
        ("r5 = #1\n.L1: r6 = #1", Control, "the label `.L1`"),
        ("call f\nr6 = #1", Control, "after `call f` has returned"),
        (".L1: if (p0) jump .L1\nr6 = #1", Control, "only if `if (p0) jump .L1` is not taken"),
        ("{ r5 = #1 }:endloop0\nr6 = #1", Control, "hardware loop"),
        ("r5 = #1\n{ jumpr r31; r0 = r5 }", Control, "the rest of its own packet"),
        ("r5 = r6\nr6 = #1", Free, "it would fit in the packet before"),
        ("memw(r0+#0) = r2\nr3 = memw(r0+#4)", Free, "it would fit"),
        ("if (p0) r1 = #1\nif (!p0) r1 = #2", Free, "it would fit"),
        ("p0 = cmp.eq(r1,r2)\nif (p0) r3 = #1", Free, "reading `p0.new`"),
        ("r1 = #1\nmemw(r0+#0) = r1", Free, "reading `r1.new`"),
    ];
    for (source, kind, text) in cases {
        let hazard = hazard(source).unwrap();
        assert!(hazard.kind == kind && hazard.message.contains(text), "{source}: {hazard:?}");
    }
}

#[test]
fn a_hazard_points_at_the_instructions_that_cause_it() {
    let slots = hazard("{ r0 = clb(r9); r8 = r9; r1 = clb(r9) }\nr2 = clb(r9)").unwrap();
    assert_eq!((slots.in_previous, slots.in_own), (vec![0, 2], vec![]));
    let swap = hazard("r5 = #1\n{ r0 = r1; r2 = r3; r1 = r0 }").unwrap();
    assert_eq!((swap.in_previous, swap.in_own), (vec![], vec![2]));
}

#[test]
fn the_first_packet_of_a_function_has_no_hazard() {
    assert_eq!(hazard("r0 = #1"), None);
    assert_eq!(hazard("f: jumpr r31\ng: r0 = #1"), None);
}
