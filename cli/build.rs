//! Links the command at a fixed address. Relocating it would take a tenth of the time of a small compilation.

fn main() {
    let is_set = |key, value| std::env::var(key).is_ok_and(|found| found == value);
    if is_set("CARGO_CFG_TARGET_OS", "linux") && is_set("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
