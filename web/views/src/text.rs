//! A text that may be long, and is quick to clone and to compare.
//!
//! The page compares the text in hand with that of the last answer a dozen times for each keystroke. WebAssembly compares
//! one byte at a time, so a change at the end of a long text would be found slowly each time.

use std::cell::OnceCell;
use std::fmt;
use std::hash::BuildHasher;
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(Rc<Hashed>);

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Hashed {
    string: String,
    #[serde(skip)]
    hash: OnceCell<u64>,
}

impl Text {
    fn hash(&self) -> u64 {
        *self.0.hash.get_or_init(|| FxBuildHasher.hash_one(&self.0.string))
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || (self.len() == other.len() && self.hash() == other.hash() && **self == **other)
    }
}

impl Eq for Text {}

impl Deref for Text {
    type Target = String;

    fn deref(&self) -> &String {
        &self.0.string
    }
}

impl From<String> for Text {
    fn from(string: String) -> Text {
        Text(Rc::new(Hashed { string, hash: OnceCell::new() }))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.string.fmt(formatter)
    }
}
