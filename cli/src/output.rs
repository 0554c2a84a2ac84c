//! Writes to the standard streams and to files. A reader that stops early, as `head` does, is no error.

use std::fs::{self, File, OpenOptions};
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

/// Writes a file that can be made again. It is written in place and does not wait for the disk, which would take longer
/// than compiling a small input.
pub fn to_file(path: &Path, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // This is `/dev/stdout` where the shell has opened a file, and may have written to it.
    if is_open_as(path, Handle::stdout()) {
        return to_stdout(print);
    }
    write(path, print).with_context(|| format!("cannot write `{}`", path.display()))
}

fn write(path: &Path, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if path.is_file() {
        let mut bytes = Vec::new();
        print(&mut bytes)?;
        return overwrite(OpenOptions::new().write(true).open(path)?, &bytes);
    }
    let is_new = path.symlink_metadata().is_err();
    let written = buffered(File::create(path)?, print);
    // A build tool would take half a file for a finished one.
    if written.is_err() && is_new {
        fs::remove_file(path)?;
    }
    written
}

/// Replaces the contents of a user's source file, and keeps its links and permissions. If that fails or is interrupted,
/// the old contents stay.
pub fn replace_source(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).with_context(|| format!("cannot write `{}`", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would ignore that the file is read-only, and would part it from its hard links.
    let file = OpenOptions::new().write(true).open(path)?;
    if has_other_names(&file)? {
        return overwrite(file, bytes);
    }
    let mut file = AtomicWriteFile::open(path.canonicalize()?)?;
    file.write_all(bytes)?;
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

/// The file grows first, so that a full disk shows before any old byte has changed.
fn overwrite(mut file: File, bytes: &[u8]) -> io::Result<()> {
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
