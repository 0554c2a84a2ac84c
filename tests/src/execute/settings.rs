//! The code stays right on every core, with any one pass switched off, and when branches cannot reach.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use backlit_core::{CompileOptions, OptLevel};

use super::machine::{MACHINES, Machine, Scratch};
use crate::filetest::for_each;

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("programs").join(name)
}

fn ir_of(machine: &Machine, source: &Path) -> String {
    machine.clang(&Scratch::new().unwrap(), &["-O1", "-S", "-emit-llvm", &source.to_string_lossy(), "-o", "-"]).unwrap()
}

fn compile(ir: &str, machine: &Machine, change: impl FnOnce(&mut CompileOptions)) -> Result<String> {
    let mut options = CompileOptions::default();
    (options.target, options.cpu, options.verify) = (Some(machine.target), Some(machine.cpu.to_owned()), true);
    change(&mut options);
    let report = backlit_core::compile(ir, &options)?;
    ensure!(!report.has_errors(), "{:.1500}", format!("{:?}", report.diagnostics));
    Ok(report.output)
}

#[test]
fn every_core_assembles() {
    for machine in &MACHINES {
        let inputs = [ir_of(machine, &program("control.c")), super::random_ir::program(1)];
        let cpus: Vec<PathBuf> = machine.target.cpus().iter().map(PathBuf::from).collect();
        for_each(&cpus, |cpu| {
            let cpu = cpu.to_string_lossy();
            inputs.iter().try_for_each(|ir| {
                let assembly = compile(ir, machine, |options| options.cpu = Some(cpu.to_string()))?;
                machine.assemble(&assembly, &cpu).map(drop)
            })
        });
    }
}

#[test]
fn every_optional_pass_can_be_left_out() {
    let source = program("control.c");
    let expected = Scratch::new().unwrap().run_on_host(&source).unwrap();
    for machine in &MACHINES {
        let ir = ir_of(machine, &source);
        let usual = compile(&ir, machine, |_| {}).unwrap();
        let optional = backlit_core::passes(machine.target).into_iter().filter(|pass| pass.optional);
        for_each(&optional.map(|pass| pass.name.into()).collect::<Vec<PathBuf>>(), |pass| {
            let assembly = compile(&ir, machine, |options| options.disable_pass = vec![pass.display().to_string()])?;
            ensure!(
                assembly == usual || machine.run(&assembly, machine.cpu)? == expected,
                "wrong on {}",
                machine.target
            );
            Ok(())
        });
    }
}

/// A counted loop that skips a long stretch on odd trips. The lengths cross the reach of each short branch.
#[test]
fn far_branches_arrive() {
    let machine = &MACHINES[0];
    for stores in [30, 70, 260, 520] {
        let mut ir = "@cell = global i32 0\n\
            define i32 @main() {\n\
            entry:\n  br label %loop\n\
            loop:\n  %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n\
              %old = load volatile i32, ptr @cell\n  %odd = and i32 %old, 1\n  %skips = icmp ne i32 %odd, 0\n\
              br i1 %skips, label %latch, label %long, !prof !{!\"branch_weights\", i32 1, i32 9}\n\
            long:\n"
            .to_owned();
        for nth in 0..stores {
            writeln!(ir, "  store volatile i32 {}, ptr @cell", 100_000 + nth).unwrap();
        }
        ir += "  br label %latch\n\
            latch:\n  %step = phi i32 [ 1, %loop ], [ 3, %long ]\n  %new = add i32 %old, %step\n\
              store volatile i32 %new, ptr @cell\n  %next = add i32 %i, 1\n  %more = icmp ult i32 %next, 9\n\
              br i1 %more, label %loop, label %done\n\
            done:\n  ret i32 %new\n}\n";
        for level in [OptLevel::O0, OptLevel::O2] {
            let assembly = compile(&ir, machine, |options| options.opt_level = level).unwrap();
            assert!(level == OptLevel::O0 || stores < 260 || assembly.contains("##.LBB"), "{assembly}");
            assert_eq!(machine.run(&assembly, machine.cpu).unwrap().status, Some(5 * 3 + 4), "{stores} at {level:?}");
        }
    }
}
