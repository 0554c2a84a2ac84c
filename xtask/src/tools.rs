//! Finds the programs that the tasks need, and installs those that are missing into the user's cache folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{self, command};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";
const TRUNK: &str = "0.21.14";
const MDBOOK: &str = "0.5.2";
const PYTHON_PACKAGES: &str = "tests/browser/sites/requirements.txt";

/// Programs and files that only the system's package manager can supply, each with its Debian package.
const TEST_NEEDS: &[(&str, &str)] = &[
    ("clang-22", "clang-22"),
    ("llc-22", "llvm-22"),
    ("/usr/include/llvm-22/llvm/IR/Intrinsics.td", "llvm-22-dev"),
    ("ld.lld-22", "lld-22"),
    ("qemu-hexagon", "qemu-user"),
    ("chromium", "chromium"),
    ("firefox-esr", "firefox-esr"),
];

/// Folders to search before `PATH`.
#[derive(Clone, Default)]
pub struct Tools {
    folders: Vec<PathBuf>,
}

impl Tools {
    /// What building the site takes: Node's packages, Rust's wasm target, Trunk and wasm-bindgen.
    pub fn for_site() -> Result<Tools> {
        let mut tools = Tools::default();
        tools.node_packages()?;
        tools.wasm_target()?;
        tools.program("trunk", TRUNK)?;
        // The command must be of the same version as the crate.
        let bindgen = locked_version("wasm-bindgen")?;
        if !tools.has("wasm-bindgen", &bindgen) {
            // Its default feature is TLS, which only its test runner uses.
            tools.cargo_install("wasm-bindgen-cli", "wasm-bindgen", &bindgen, &["--no-default-features"])?;
        }
        Ok(tools)
    }

    pub fn for_book() -> Result<Tools> {
        let mut tools = Tools::default();
        tools.program("mdbook", MDBOOK)?;
        Ok(tools)
    }

    /// What the tests take besides: LLVM, QEMU, two browsers and three makers of documentation.
    pub fn for_tests() -> Result<Tools> {
        install_system_packages(TEST_NEEDS)?;
        let mut tools = Tools::for_book()?;
        tools.node_packages()?;
        tools.python_packages()?;
        Ok(tools)
    }

    /// A command that finds these tools.
    pub fn command(&self, line: &str) -> Command {
        let mut command = command(line);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = self.folders.iter().cloned().chain(env::split_paths(&inherited));
        command.env("PATH", env::join_paths(folders).unwrap_or_else(|_| inherited.clone()));
        command
    }

    fn has(&self, program: &str, version: &str) -> bool {
        shell::output(self.command(program).arg("--version")).is_ok_and(|printed| printed.contains(version))
    }

    fn node_packages(&self) -> Result<()> {
        ensure!(self.has("npm", ""), "npm is missing: install Node.js 20.19 or later from https://nodejs.org");
        once_per_content("package-lock.json", Path::new("node_modules/.installed"), || {
            shell::run(&mut command("npm ci --no-audit --no-fund --ignore-scripts"))
        })
    }

    fn python_packages(&mut self) -> Result<()> {
        let folder = cache()?.join("python");
        self.folders.push(folder.join("bin"));
        once_per_content(PYTHON_PACKAGES, &folder.join("installed"), || {
            shell::run(command("python3 -m venv").arg(&folder)).context("install Python 3 with its venv module")?;
            shell::run(self.command("pip install --quiet --no-compile --requirement").arg(PYTHON_PACKAGES))
        })
    }

    /// Prefers conda-forge to rustup, which hangs where it cannot download.
    fn wasm_target(&mut self) -> Result<()> {
        let library = shell::output(command("rustc --print target-libdir --target").arg(WASM_TARGET))?;
        if Path::new(library.trim()).exists() {
            return Ok(());
        }
        let packages = format!("rust={CONDA_RUST} rust-std-{WASM_TARGET}={CONDA_RUST}");
        if self.conda_install(&format!("rust-{CONDA_RUST}"), &packages, "rustc")? {
            return Ok(());
        }
        shell::run(command("rustup target add").arg(WASM_TARGET))
            .with_context(|| format!("install Rust's {WASM_TARGET} target, or micromamba"))
    }

    /// A program that conda-forge and crates.io both have under its own name.
    fn program(&mut self, name: &str, version: &str) -> Result<()> {
        if self.has(name, version)
            || self.conda_install(&format!("{name}-{version}"), &format!("{name}={version}"), name)?
        {
            return Ok(());
        }
        self.cargo_install(name, name, version, &[])
    }

    /// False if micromamba is missing, or if conda-forge lacks the packages.
    fn conda_install(&mut self, name: &str, packages: &str, program: &str) -> Result<bool> {
        let folder = cache()?.join(name);
        if !folder.join("bin").join(program).exists() {
            if !self.has("micromamba", "") {
                return Ok(false);
            }
            eprintln!("installing {packages} into {}", folder.display());
            let mut create =
                command(&format!("micromamba create --quiet --yes --channel conda-forge {packages} --prefix"));
            if shell::run(create.arg(&folder)).is_err() {
                return Ok(false);
            }
        }
        self.folders.push(folder.join("bin"));
        Ok(true)
    }

    fn cargo_install(&mut self, package: &str, program: &str, version: &str, flags: &[&str]) -> Result<()> {
        let folder = cache()?.join(format!("{program}-{version}"));
        self.folders.push(folder.join("bin"));
        if self.has(program, version) {
            return Ok(());
        }
        eprintln!("building {package} {version} into {}; this happens once", folder.display());
        // Optimizing these tools takes minutes, and would save seconds.
        let mut install = command(&format!("cargo install --quiet --debug {package}@{version} --bin {program} --root"));
        shell::run(
            install
                .arg(folder)
                .args(flags)
                .env("CARGO_PROFILE_DEV_DEBUG", "false")
                .env("CARGO_PROFILE_DEV_DEBUG_ASSERTIONS", "false"),
        )
    }
}

/// Installs with apt where that needs no password, and otherwise names what to install.
fn install_system_packages(needs: &[(&str, &str)]) -> Result<()> {
    let missing = needs.iter().filter(|(need, _)| !is_present(need));
    let packages = missing.map(|&(_, package)| package).collect::<Vec<_>>().join(" ");
    if packages.is_empty() {
        return Ok(());
    }
    let is_root = shell::output(&mut command("id -u")).is_ok_and(|id| id.trim() == "0");
    let apt = format!("{}env DEBIAN_FRONTEND=noninteractive apt-get -qq", if is_root { "" } else { "sudo -n " });
    eprintln!("installing {packages}");
    let installed = shell::output(&mut command(&format!("{apt} update")))
        .and_then(|_| shell::output(&mut command(&format!("{apt} install --no-install-recommends {packages}"))));
    if let Err(error) = installed {
        bail!("{error}\nmore packages are needed; on Debian: sudo apt-get install {packages}");
    }
    Ok(())
}

/// Takes the name of a program, or an absolute path.
fn is_present(need: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(need).exists())
}

/// Runs `install` unless it has succeeded for the present content of `list`, which `stamp` remembers.
fn once_per_content(list: &str, stamp: &Path, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let wanted = fs::read(list).with_context(|| format!("cannot read {list}"))?;
    if fs::read(stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    install()?;
    Ok(fs::write(stamp, wanted)?)
}

fn locked_version(package: &str) -> Result<String> {
    let lock = fs::read_to_string("Cargo.lock")?;
    let mut entry = lock.lines().skip_while(|line| *line != format!("name = \"{package}\""));
    let version = entry.nth(1).and_then(|line| line.split('"').nth(1));
    Ok(version.with_context(|| format!("Cargo.lock has no {package}"))?.to_owned())
}

fn cache() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("set XDG_CACHE_HOME to a folder for Backlit's tools")?.join("backlit"))
}
