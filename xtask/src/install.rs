//! Installs the command from the packaged crates. They hold fewer files than a checkout, so this also stands for
//! `cargo install --git`.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::{self, command};

const LIBRARIES: [&str; 3] = ["backlit-api", "backlit-isa", "backlit-core"];

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let packages = LIBRARIES.map(|library| format!("--package {library}")).join(" ");
    shell::run(&mut command(&format!("cargo package --quiet --no-verify --allow-dirty {packages} --package backlit")))?;
    let unpack = |name: &str| {
        let folder = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        let archive = shell::target_dir().join(format!("package/{folder}.crate"));
        shell::run(command("tar -xzf").arg(archive).current_dir(&scratch)).map(|()| scratch.path().join(folder))
    };
    let mut source = vec![format!("--path={}", unpack("backlit")?.display())];
    for library in LIBRARIES {
        // These stand in for the registry, which has no such version yet.
        source.push(format!("--config=patch.crates-io.{library}.path='{}'", unpack(library)?.display()));
    }
    install_and_use(scratch.path(), &source)
}

fn install_and_use(scratch: &Path, source: &[String]) -> Result<()> {
    let mut install = command("nice cargo install --quiet --debug --force --root .");
    // The dependencies that the tests have built serve here too.
    install.args(source).arg("--target-dir").arg(shell::target_dir()).env("CARGO_INCREMENTAL", "0");
    shell::run(install.current_dir(scratch))?;
    fs::write(
        scratch.join("in.ll"),
        "define i32 @product(i32 %a, i32 %b) {\n  %c = mul i32 %a, %b\n  ret i32 %c\n}\n",
    )?;
    let assembly = shell::output(
        std::process::Command::new(scratch.join("bin/backlit")).arg("compile").arg(scratch.join("in.ll")),
    )?;
    ensure!(assembly.contains("product:") && assembly.contains("mpyi"), "the installed command printed:\n{assembly}");
    Ok(())
}
