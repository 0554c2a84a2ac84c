//! Programs for the vector units. The host cannot run their intrinsics, so clang's own code gives the right answer.

use backlit_core::OptLevel;

use super::compare;
use super::machine::{HVX, Machine, NEON, Scratch};

fn check(machine: &Machine, name: &str) {
    let (scratch, source) = (Scratch::new().unwrap(), format!("{}/libraries/{name}.c", env!("CARGO_MANIFEST_DIR")));
    let ir = machine.clang(&scratch, &["-O2", "-fvectorize", "-S", "-emit-llvm", &source, "-o", "-"]).unwrap();
    scratch.write("program.ll", &ir).unwrap();
    let reference = machine.clang(&scratch, &["-O0", "-S", "-fno-addrsig", "program.ll", "-o", "-"]).unwrap();
    let expected = machine.run(&reference, machine.cpu).unwrap();
    for level in [OptLevel::O0, OptLevel::O2] {
        compare(&ir, machine, level, &expected).unwrap();
    }
}

#[test]
fn hvx_intrinsics() {
    check(&HVX, "hvx_kernels");
}

#[test]
fn neon_intrinsics() {
    check(&NEON, "neon_kernels");
}

#[test]
fn neon_rows_a_stride_apart() {
    check(&NEON, "neon_rows");
}

#[test]
fn vectorized_loops_on_neon() {
    check(&NEON, "plain_loops");
}
