//! Writes to the standard streams and to files. A reader that stops early, as `head` does, is no error.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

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

/// Whether writing to `output` would destroy `input`, by whatever names or links the two are given.
pub fn overwrites(output: &Path, input: &Path) -> bool {
    if is_standard(input) {
        return is_open_as(output, Handle::stdin());
    }
    input.is_file() && is_open_as(output, Handle::from_path(input))
}

fn is_open_as(path: &Path, handle: io::Result<Handle>) -> bool {
    path.is_file() && matches!((Handle::from_path(path), handle), (Ok(file), Ok(handle)) if file == handle)
}

/// Replaces the contents of a file, and keeps its links and permissions. If that fails, the old contents stay.
pub fn to_file(path: &Path, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // This is `/dev/stdout` where the shell has opened a file, which must not be renamed away under it.
    if is_open_as(path, Handle::stdout()) {
        return to_stdout(print);
    }
    replace(path, print).with_context(|| format!("cannot write `{}`", path.display()))
}

fn replace(path: &Path, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut target = path.to_owned();
    if path.is_file() {
        // A rename would ignore that the file is read-only.
        let file = OpenOptions::new().write(true).open(path)?;
        if has_other_names(&file)? {
            return overwrite(file, print);
        }
        target = path.canonicalize()?;
    } else if path.symlink_metadata().is_ok() {
        // A device, a pipe or a dangling link has no contents to lose.
        return buffered(File::create(path)?, print);
    }
    let mut file = AtomicWriteFile::open(target)?;
    buffered(&mut file, print)?;
    file.commit()
}

#[cfg(unix)]
fn has_other_names(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &File) -> io::Result<bool> {
    Ok(false)
}

/// A rename would part a file from its hard links, so this writes in place. The file grows first, so that a full disk
/// shows before any old byte has changed.
fn overwrite(mut file: File, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut bytes = Vec::new();
    print(&mut bytes)?;
    let old_length = file.seek(io::SeekFrom::End(0))?;
    let (head, tail) = bytes.split_at(bytes.len().min(old_length as usize));
    if let Err(error) = file.write_all(tail) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)
}

fn buffered(sink: impl Write, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, sink);
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
