//! What the preprocessor of assembly is given besides the input: macros and further files.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

/// The macros and files that assembly can use. Start from `PreprocessorOptions::default()`.
///
/// A path has `/` between its parts. Each path at which an included file may be is looked up in `files`, and then
/// given to `loader`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct PreprocessorOptions {
    /// Macros, each written as after `-D`: `NAME`, `NAME=VALUE` or `NAME(a,b)=VALUE`.
    pub defines: Vec<String>,
    /// The directories to search, in order, as after `-I`.
    pub include_dirs: Vec<String>,
    /// The path of the input itself. `#include "name"` looks beside it first.
    pub input_path: Option<String>,
    /// The texts of further files, by path. A file is also found by exactly the name that the directive gives.
    pub files: BTreeMap<String, String>,
    /// Reads the files that `files` lacks. It has no JSON form.
    #[serde(skip)]
    pub loader: Option<FileLoader>,
}

type Load = dyn Fn(&str) -> io::Result<String> + Send + Sync + RefUnwindSafe;

/// A function that gives the text of the file at a path. A loader is equal only to its own clones.
#[derive(Clone)]
pub struct FileLoader(Arc<Load>);

impl FileLoader {
    /// After [`io::ErrorKind::NotFound`] the search goes on. Any other error is reported at the directive.
    pub fn new(load: impl Fn(&str) -> io::Result<String> + Send + Sync + RefUnwindSafe + 'static) -> FileLoader {
        FileLoader(Arc::new(load))
    }

    /// Calls the function.
    pub fn load(&self, path: &str) -> io::Result<String> {
        (self.0)(path)
    }
}

impl fmt::Debug for FileLoader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("FileLoader")
    }
}

impl PartialEq for FileLoader {
    fn eq(&self, other: &FileLoader) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for FileLoader {}

impl Hash for FileLoader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).cast::<()>().hash(state);
    }
}
