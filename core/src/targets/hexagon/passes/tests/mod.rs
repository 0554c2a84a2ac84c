//! Runs random functions before and after the passes, and compares what they store.

mod generator;
mod interpreter;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::diagnostics::LineIndex;
use crate::mir::Function;
use crate::mir::text::{Dialect, outline, read_function};
use crate::targets::hexagon::isa::ISA;
use crate::{CompileOptions, Target};

/// Reading also checks operands, classes and SSA form.
fn read(text: &str) -> Function {
    let mut diagnostics = Vec::new();
    let written = outline(text, &mut diagnostics).functions.remove(0);
    let func = read_function(Dialect { isa: &ISA, loose_operands: false }, text, &written, &mut diagnostics);
    func.unwrap_or_else(|| panic!("{:?}\n{text}", diagnostics.remove(0).locate(&LineIndex::new(text))))
}

/// Returns in what percentage of the functions the first pass did something.
fn compare(passes: &[&str], flavour: generator::Flavour) -> u32 {
    let count = std::env::var("RANDOM_FUNCTIONS").map_or(100, |count| count.parse().unwrap());
    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let run_pass = Some(passes.iter().map(|&name| name.to_owned()).collect());
    let mut options = CompileOptions::default();
    (options.target, options.run_pass, options.remarks) = (Some(Target::Hexagon), run_pass, true);
    let mut changed = 0;
    for _ in 0..count {
        let source = generator::function(&mut random, flavour);
        let before = read(&source);
        let report = crate::compile(&source, &options).unwrap();
        let after = read(&report.output);
        for _ in 0..4 {
            let seed = random.next_u64();
            let (expected, found) = (interpreter::run(&before, seed), interpreter::run(&after, seed));
            assert!(expected == found, "{source}\nbecame\n{}\n{expected:x?}\n{found:x?}", report.output);
        }
        let is_done = |remark: &crate::report::Remark| remark.kind == crate::report::RemarkKind::Done;
        changed += u32::from(report.remarks.iter().any(|remark| remark.pass == passes[0] && is_done(remark)));
    }
    100 * changed / count
}

#[test]
fn bit_simplify_keeps_behaviour() {
    assert!(compare(&["hexagon-bit-simplify"], generator::Flavour::Bits) > 90);
}

#[test]
fn loop_resched_keeps_behaviour() {
    assert!(compare(&["hexagon-loop-resched"], generator::Flavour::Carried) > 10);
    assert!(compare(&["hexagon-loop-resched", "hexagon-bit-simplify"], generator::Flavour::Carried) > 10);
}

#[test]
fn cext_opt_keeps_behaviour() {
    assert!(compare(&["hexagon-cext-opt"], generator::Flavour::Extenders) > 80);
}
