//! The modules of the compiler import one another only in the order that `docs/architecture.md` gives, and use plain
//! control flow.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use backlit_core::Target;
use regex_lite::Regex;

/// The first name of each path in a list.
static HEADS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap());

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// The first column of the table under "Inside `core`".
fn documented_order() -> Vec<String> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Inside `core`")).unwrap();
    section.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split('`').next()?.to_owned())).collect()
}

/// Every source file of the compiler, with its module path.
fn source_files() -> Vec<(PathBuf, Vec<String>)> {
    let source = root().join("core/src");
    let (mut files, mut pending) = (Vec::new(), vec![source.clone()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("lib.rs") {
            let relative = path.strip_prefix(&source).unwrap().with_extension("");
            let module = relative.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod");
            files.push((path.clone(), module.collect()));
        }
    }
    files
}

/// The names in the paths that leave the top-level module that holds `module`, such as `mir` for `crate::{mir, Target}`.
fn imports(text: &str, module: &[String]) -> Vec<String> {
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let parents = format!("(?:super::){{{}}}", module.len());
    let paths = Regex::new(&format!(r"\b(?:crate::|{parents})(\w+|\{{[^;]*)")).unwrap();
    let code = code.join("\n");
    let mut names = Vec::new();
    for path in paths.captures_iter(&code) {
        names.extend(HEADS.captures_iter(&path[1]).map(|head| head[1].to_owned()));
    }
    names
}

#[test]
fn modules_import_only_those_before_them() {
    let order = documented_order();
    let rank = |name: &str| order.iter().position(|listed| listed == name);
    let mut faults = Vec::new();
    for (path, module) in source_files() {
        let own = rank(&module[0]).unwrap_or_else(|| panic!("the manual does not list `{}`", module[0]));
        for name in imports(&fs::read_to_string(&path).unwrap(), &module) {
            if rank(&name).is_some_and(|imported| imported > own) {
                faults.push(format!("{} imports `{name}`", module.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_registry_names_a_target() {
    let pattern =
        |target: &Target| format!(r"(targets|super|backlit_isa)::(\{{[^;]*)?\b{target}\b|Target::{target:?}\b");
    let mentions: Vec<_> = Target::ALL.iter().map(|target| (target, Regex::new(&pattern(target)).unwrap())).collect();
    let mut faults = Vec::new();
    for (path, module) in source_files().into_iter().filter(|(_, module)| *module != ["targets"]) {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for (other, mention) in &mentions {
            if !module.starts_with(&["targets", other.name()].map(String::from)) && mention.is_match(code) {
                faults.push(format!("{} names {other}", module.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn conditions_and_loops_are_written_with_if_and_for() {
    let disguised = Regex::new(r"\.filter\(\|_\||\.then_some\(\(\)\)\?|\.for_each\(").unwrap();
    let mut faults = Vec::new();
    for (path, _) in source_files() {
        let text = fs::read_to_string(&path).unwrap();
        faults.extend(disguised.find_iter(&text).map(|found| format!("{} has `{}`", path.display(), found.as_str())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn imports_are_found_in_every_spelling() {
    let module = ["lir", "opt"].map(String::from);
    let text = "use crate::{ir, codegen::Subtarget};\n// crate::mc\nuse super::super::driver;\nfn f() { crate::targets::g(super::h) }";
    assert_eq!(imports(text, &module), ["ir", "codegen", "driver", "targets"]);
}
