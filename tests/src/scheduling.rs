//! The scheduler does not hide latency at the price of more spills.

use anyhow::Result;
use backlit_core::{CompileOptions, Target, compile};

use crate::execute::machine::{MACHINES, Scratch};

fn stack_accesses(ir: &str, disabled: &[&str]) -> Result<usize> {
    let mut options = CompileOptions::default();
    options.disable_pass = disabled.iter().map(|&pass| pass.to_owned()).collect();
    Ok(compile(ir, &options)?.output.matches("[sp").count())
}

#[test]
fn an_unrolled_hash_spills_no_more_than_in_its_own_order() -> Result<()> {
    let arm = MACHINES.iter().find(|machine| machine.target == Target::Arm).unwrap();
    let [source, runtime] = ["programs/hash.c", "runtime"].map(|path| format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
    let flags = ["-O2", "-fno-slp-vectorize", "-I", &runtime, "-S", "-emit-llvm", &source, "-o", "-"];
    let ir = arm.clang(&Scratch::new()?, &flags)?;
    let (scheduled, plain) = (stack_accesses(&ir, &[])?, stack_accesses(&ir, &["machine-scheduler"])?);
    assert!(plain > 100 && scheduled <= plain, "{scheduled} stack accesses, against {plain}");
    Ok(())
}
