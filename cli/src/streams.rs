//! Buffered output. A reader that stops early, as `head` does, is no error.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Whether `path` stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn to_stdout(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    buffered(io::stdout().lock(), print).context("cannot write to standard output")
}

pub fn to_stderr(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    // There is nowhere left to report that this failed.
    let _ = buffered(io::stderr().lock(), print);
}

pub fn to_file(path: &Path, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = File::create(path).and_then(|file| buffered(file, print));
    written.with_context(|| format!("cannot write `{}`", path.display()))
}

fn buffered(sink: impl Write, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, sink);
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
