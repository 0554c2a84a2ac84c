//! Links the command at a fixed address. Otherwise every start would relocate ten thousand pointers.

fn main() {
    let has = |key, value| std::env::var(key).is_ok_and(|values| values.split(',').any(|found| found == value));
    let is_static = has("CARGO_CFG_TARGET_FEATURE", "crt-static");
    if has("CARGO_CFG_TARGET_OS", "linux") && has("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
