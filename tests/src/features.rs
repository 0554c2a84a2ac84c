//! Every target feature of LLVM 22 has a row in the support table.

use std::process::{Command, Stdio};

use backlit_core::{CompileOptions, Target, compile};

const TRIPLES: [(Target, &str); 3] =
    [(Target::Hexagon, "hexagon"), (Target::Arm, "armv7a-linux-gnueabihf"), (Target::Amdgpu, "amdgcn-amd-amdhsa")];

fn features_of(triple: &str) -> Vec<String> {
    let llc = Command::new("llc-22").args([&format!("-mtriple={triple}"), "-mattr=help"]).stdin(Stdio::null()).output();
    let help = String::from_utf8(llc.unwrap().stderr).unwrap();
    let (_, list) = help.split_once("Available features for this target:").unwrap();
    let rows = list.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(" - "));
    rows.map(|(name, _)| name.trim().to_owned()).collect()
}

#[test]
fn no_feature_of_llvm_is_unknown() {
    for (target, triple) in TRIPLES {
        let features = features_of(triple);
        assert!(features.len() > 30, "llc lists only {features:?} for {target}");
        let list: Vec<String> = features.iter().map(|name| format!("+{name},-{name}")).collect();
        let ir = format!("define void @f() \"target-features\"=\"{}\" {{\n  ret void\n}}", list.join(","));
        let mut options = CompileOptions::default();
        options.target = Some(target);
        let diagnostics = compile(&ir, &options).unwrap().diagnostics;
        let unknown = diagnostics.iter().filter(|diagnostic| diagnostic.code == "unknown-setting");
        assert_eq!(unknown.map(|diagnostic| &*diagnostic.message).collect::<Vec<_>>(), [""; 0], "{target}");
    }
}
