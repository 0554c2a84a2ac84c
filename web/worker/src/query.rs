//! What the page asks. Links and drafts store a [`Query`], so names here never change, and new fields need defaults.

use std::rc::Rc;

use backlit_core::{OptLevel, Target};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Query {
    pub source: Rc<str>,
    pub settings: Settings,
    pub focus: Focus,
}

/// How to compile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub target: Option<Target>,
    pub cpu: Option<String>,
    pub opt_level: OptLevel,
    pub hvx: bool,
    pub run_pass: Option<Vec<String>>,
    pub disable_pass: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            target: None,
            cpu: None,
            opt_level: OptLevel::O2,
            hvx: true,
            run_pass: None,
            disable_pass: Vec::new(),
        }
    }
}

/// What to look at. Where a name is empty or unknown, the answer chooses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Focus {
    pub view: View,
    pub function: String,
    /// A [`Step::key`](crate::views::Step::key).
    pub pass: String,
    /// Whether a diff keeps the lines that are far from any change.
    pub all_lines: bool,
    /// The page of a long view, from 0.
    pub page: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    #[default]
    Code,
    Passes,
    Packets,
    Bits,
    Graph,
}
