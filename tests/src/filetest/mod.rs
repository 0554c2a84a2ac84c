//! Runs every file under `tests/files`. `ONLY=text` picks those whose path holds `text`; `BLESS=1` rewrites snapshots.

mod checks;
mod command;
mod directives;
mod expectations;
mod snapshot;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, panic, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::command::Command;
use self::directives::Case;

#[test]
fn files() {
    let paths = files_under("files");
    assert!(!paths.is_empty(), "no file matches ONLY");
    for_each(&paths, run_file);
}

/// The files in a folder of `tests` and below it that `ONLY` allows, but for snapshots.
pub fn files_under(folder: &str) -> Vec<PathBuf> {
    let only = env::var("ONLY").unwrap_or_default();
    let (mut files, mut pending) = (Vec::new(), vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_none_or(|extension| extension != "snap") && path.to_string_lossy().contains(&only)
        {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Tests the files on all cores, and then fails with every failure.
pub fn for_each(paths: &[PathBuf], test: impl Fn(&Path) -> Result<()> + Sync) {
    let (queue, failures) = (Mutex::new(paths.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    let work = || {
        while let Some(path) = next() {
            if let Err(error) =
                panic::catch_unwind(panic::AssertUnwindSafe(|| test(path))).unwrap_or_else(|_| Err(anyhow!("panicked")))
            {
                failures.lock().unwrap().push(format!("FAILED {}: {error:#}", path.display()));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let mut failures = failures.into_inner().unwrap();
    failures.sort();
    assert!(failures.is_empty(), "\n{}\n\n{} of {} files failed", failures.join("\n\n"), failures.len(), paths.len());
}

/// What a test file gives the compiler.
pub fn source_of(file: &str) -> String {
    Case::parse(file).source
}

fn run_file(path: &Path) -> Result<()> {
    let case = Case::parse(&backlit_core::decode(fs::read(path)?));
    let commands = case.named("test").map(|line| Command::parse(&line.text)).collect::<Result<Vec<_>>>()?;
    ensure!(!commands.is_empty(), "there is no `test:` line");
    let mut rendered = String::new();
    for command in &commands {
        let report = command.run(&case.source)?;
        let shown = snapshot::render(&report);
        let verdict =
            expectations::check(&case, command, &report).and_then(|()| checks::check(&case, command, &report.output));
        if let Err(error) = verdict {
            bail!("{}: {error:#}\n{shown}", command.line);
        }
        if command.snapshot {
            rendered += &format!("== {}\n{shown}", command.line);
        }
    }
    snapshot::compare(path, &rendered).context("snapshot")
}
