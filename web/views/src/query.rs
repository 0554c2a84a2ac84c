//! What the page asks. Links and drafts store a [`Query`], so names here never change, and new fields need defaults.

use std::rc::Rc;

use backlit_api::front_end::SourceLanguage;
use backlit_api::report::RemarkKind;
use backlit_api::{OptLevel, Target};
use serde::{Deserialize, Serialize};

use crate::Text;
use crate::compare::Pin;
use crate::translation::Translation;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Query {
    pub source: Text,
    pub files: Vec<IncludeFile>,
    pub settings: Settings,
    pub focus: Focus,
    pub run: RunInputs,
    /// The result that Compare shows beside the present one.
    pub pin: Option<Rc<Pin>>,
    /// Without one, the source is what the compiler reads itself.
    pub language: Option<SourceLanguage>,
    /// For clang.
    pub flags: String,
    /// Only a worker sees this.
    #[serde(skip)]
    pub translation: Option<Translation>,
}

impl Query {
    /// Whether both hold the same source and the same files.
    pub fn has_text_of(&self, other: &Query) -> bool {
        self.source == other.source && self.files == other.files
    }

    /// Whether it asks for the simulator, the encoder or the repacker.
    pub fn wants_tools(&self) -> bool {
        match self.focus.view {
            View::Run | View::Repack => true,
            View::Packets => self.focus.words,
            _ => false,
        }
    }
}

/// A file that `#include` and `.include` can name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IncludeFile {
    pub name: String,
    pub text: Text,
}

/// How to compile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub target: Option<Target>,
    pub cpu: Option<String>,
    pub opt_level: OptLevel,
    pub hvx: bool,
    /// Each is `NAME` or `NAME=VALUE`, as for `-D`.
    pub defines: Vec<String>,
    /// Without a list, MIR goes through the passes of its `RUN` line, or else through all that fit it.
    pub run_pass: Option<Vec<String>>,
    pub ignore_run_line: bool,
    pub disable_pass: Vec<String>,
    /// The target that the input named when the CPU or the passes were chosen. They hold only while it names that one.
    pub chosen_for: Option<Target>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            target: None,
            cpu: None,
            opt_level: OptLevel::O2,
            hvx: true,
            defines: Vec::new(),
            run_pass: None,
            ignore_run_line: false,
            disable_pass: Vec::new(),
            chosen_for: None,
        }
    }
}

impl Settings {
    /// The settings that hold for an input that names `input_target`.
    pub fn in_effect(&self, input_target: Target) -> Settings {
        let mut settings = self.clone();
        if self.target.is_none() && self.chosen_for.is_some_and(|target| target != input_target) {
            settings.clear_target_options();
        }
        settings
    }

    /// Switches an optional pass off, or on again.
    pub fn toggle_pass(&mut self, name: &str) {
        match self.disable_pass.iter().position(|off| off == name) {
            Some(index) => drop(self.disable_pass.remove(index)),
            None => self.disable_pass.push(name.to_owned()),
        }
    }

    /// Drops what makes sense for one target only.
    pub fn clear_target_options(&mut self) {
        self.cpu = None;
        self.run_pass = None;
        self.disable_pass.clear();
        self.chosen_for = None;
    }
}

/// What to look at. Where a name is empty or unknown, the answer chooses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Focus {
    pub view: View,
    pub function: String,
    pub pass: String,
    /// Whether a diff keeps the lines that are far from any change.
    pub all_lines: bool,
    /// Whether Packets shows the words of machine code.
    pub words: bool,
    /// The page of a long view, from 0.
    pub page: Option<u32>,
    pub remarks: RemarkFocus,
}

/// What to run, how far, and how to show the machine. An empty text leaves the choice to the simulator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInputs {
    /// These four are the options of `run`.
    pub entry: String,
    pub args: String,
    pub returns: String,
    pub after: String,
    pub position: Position,
    /// One of [`LANES`](crate::run::LANES).
    pub lanes: String,
    /// The address in view, or the register that holds it.
    pub memory: String,
}

/// How far a program has run. Runs are repeatable, so this stands for the whole state of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Position {
    Step(u64),
    End,
}

impl Default for Position {
    fn default() -> Self {
        Position::Step(0)
    }
}

/// Which remarks to show. Only `routine` matters outside the Remarks view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemarkFocus {
    pub pass: Option<String>,
    pub kind: Option<RemarkKind>,
    pub all_functions: bool,
    pub routine: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    #[default]
    Code,
    Passes,
    Remarks,
    Packets,
    Bits,
    Graph,
    Loops,
    Run,
    Compare,
    /// It has a button in Packets, and no tab.
    Repack,
    Pressure,
}

impl View {
    pub fn title(self) -> &'static str {
        match self {
            View::Code => "Code",
            View::Passes => "Passes",
            View::Remarks => "Remarks",
            View::Packets => "Packets",
            View::Bits => "Bits",
            View::Graph => "Graph",
            View::Loops => "Loops",
            View::Run => "Run",
            View::Compare => "Compare",
            View::Repack => "Repack",
            View::Pressure => "Pressure",
        }
    }

    /// Whether it shows one function, and not all of them.
    pub fn shows_function(self) -> bool {
        !matches!(self, View::Code | View::Run | View::Compare | View::Repack)
    }

    /// Whether it shows a function as it stands after some pass.
    pub fn shows_stage(self) -> bool {
        matches!(self, View::Passes | View::Bits | View::Graph)
    }
}
