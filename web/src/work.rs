//! What is being worked on, and every way in which it changes.

use std::rc::Rc;

use backlit_api::front_end::SourceLanguage;
use backlit_api::{OptLevel, Target};
use backlit_views::compare::Pin;
use backlit_views::{CHECKER, Focus, IncludeFile, Query, RemarkFocus, RunInputs, Settings, Text, View};
use serde::Deserialize;
use yew::prelude::*;

use crate::glue;

#[derive(Clone, Default, PartialEq)]
pub struct Work {
    pub query: Query,
    /// The example that the text started as.
    pub example: Option<Rc<Example>>,
    /// Whether the text is the user's own, not an example or a link as it was opened.
    pub own: bool,
    /// The fragment of an address that opens exactly this query, or nothing.
    pub fragment: String,
    /// Counts the texts that came from outside the editor.
    pub loads: u32,
    /// Counts those, and the times that the whole text was replaced in the editor. Each document has its own draft.
    pub document: u32,
}

/// An entry of the gallery, from web/scripts/examples.ts.
#[derive(PartialEq, Deserialize)]
pub struct Example {
    pub id: String,
    pub group: String,
    pub title: String,
    pub look: String,
    pub passes: Vec<String>,
    /// The id of the example to go on with.
    pub next: Option<String>,
    pub query: Query,
}

pub enum Action {
    Load(Box<Work>),
    /// Starts a document of the user's own, with the settings in hand.
    OpenText(Text),
    New,
    Edit {
        source: Text,
        replaced_all: bool,
    },
    /// Adds a file, or replaces the one of its name.
    SetFile(IncludeFile),
    RemoveFile(String),
    /// The work now has an address with this fragment.
    Shared(String),
    Target(Option<Target>),
    Language(Option<SourceLanguage>),
    Flags(String),
    Level(OptLevel),
    Hvx(bool),
    Defines(Vec<String>),
    /// A choice that was made while the input named this target.
    ForTarget(Target, TargetOption),
    ResetSettings,
    View(View),
    Function(String),
    Pass(String),
    AllLines(bool),
    Remarks(RemarkFocus),
    Words(bool),
    Run(RunInputs),
    Pin(Option<Rc<Pin>>),
    Page(u32),
}

/// A setting that makes sense for one target only.
pub enum TargetOption {
    Cpu(Option<String>),
    TogglePass(String),
    EnableAllPasses,
    /// Without a list, all that fit run, whatever a `RUN` line says.
    RunPasses(Option<Vec<String>>),
}

pub type Dispatcher = Callback<Action>;

/// The work, and the way to change it. `changed` hears of each change at once, with the work before and after it, so it
/// misses none even when typing is ahead of rendering.
#[hook]
pub fn use_work<F>(initial: F, changed: Callback<(Rc<Work>, Rc<Work>)>) -> (Rc<Work>, Dispatcher)
where
    F: FnOnce() -> Work,
{
    let state = use_mut_ref(|| Rc::new(initial()));
    let work = state.borrow().clone();
    let render = use_force_update();
    let dispatch = use_callback((), move |action, ()| {
        let before = state.borrow().clone();
        let after = Rc::new(before.after(action));
        state.replace(after.clone());
        changed.emit((before, after));
        render.force_update();
    });
    (work, dispatch)
}

/// The editor breaks lines at a carriage return too, and its lines must be those that the compiler counts.
fn with_line_feeds(text: Text) -> Text {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

impl Work {
    pub fn opened(query: Query) -> Work {
        Work { query: Query { source: with_line_feeds(query.source), ..query }, ..Work::default() }
    }

    fn after(&self, action: Action) -> Work {
        let mut work = self.clone();
        let Query { source, files, settings, focus, run, pin, language, flags, .. } = &mut work.query;
        focus.page = match action {
            Action::Page(page) => Some(page),
            Action::View(_) | Action::Function(_) | Action::Pass(_) | Action::AllLines(_) | Action::Remarks(_) => None,
            Action::Run(_) | Action::Pin(_) => None,
            _ => focus.page,
        };
        match action {
            Action::Load(loaded) => return Work { loads: self.loads + 1, document: self.document + 1, ..*loaded },
            Action::OpenText(text) => {
                *source = with_line_feeds(text);
                work.loads += 1;
                work.start_document();
            }
            Action::New => {
                files.clear();
                return work.after(Action::OpenText(Text::default()));
            }
            Action::Edit { source: edited, replaced_all } => {
                *source = edited;
                if replaced_all {
                    work.start_document();
                }
            }
            Action::SetFile(file) => match files.iter_mut().find(|old| old.name == file.name) {
                Some(old) => *old = file,
                None => files.push(file),
            },
            Action::RemoveFile(name) => files.retain(|file| file.name != name),
            Action::Shared(fragment) => work.fragment = fragment,
            Action::Target(target) => {
                settings.target = target;
                settings.clear_target_options();
                focus.pass.clear();
                focus.remarks.pass = None;
                run.after.clear();
            }
            Action::Language(chosen) => *language = chosen,
            Action::Flags(given) => *flags = given,
            Action::Level(level) => settings.opt_level = level,
            Action::Hvx(hvx) => settings.hvx = hvx,
            Action::Defines(defines) => settings.defines = defines,
            Action::ForTarget(input_target, option) => option.apply(settings, input_target),
            Action::ResetSettings => *settings = Settings::default(),
            Action::View(view) => focus.view = view,
            Action::Function(function) => focus.function = function,
            Action::Pass(pass) => focus.pass = pass,
            Action::AllLines(all) => focus.all_lines = all,
            Action::Remarks(remarks) => focus.remarks = remarks,
            // Packets may so far have been shown only in place of a view that this input lacks.
            Action::Words(words) => (focus.view, focus.words) = (View::Packets, words),
            Action::Run(inputs) => *run = inputs,
            Action::Pin(pinned) => *pin = pinned,
            Action::Page(_) => {}
        }
        work.own |= !work.query.has_text_of(&self.query);
        if work.query != self.query {
            work.fragment.clear();
        }
        work
    }

    /// Keeps what the user chose, and drops what came with the text before or was about it.
    fn start_document(&mut self) {
        let Query { source, settings, focus, run, language, .. } = &mut self.query;
        // Whoever pastes IR or MIR does not mean it for clang.
        if glue::likely_module(source, None, None) != CHECKER {
            *language = None;
        }
        let mut view = focus.view;
        if let Some(example) = self.example.take() {
            let (given, usual) = (&example.query.settings, Settings::default());
            reset_if(&mut settings.target, &given.target, usual.target);
            reset_if(&mut settings.cpu, &given.cpu, usual.cpu);
            reset_if(&mut settings.opt_level, &given.opt_level, usual.opt_level);
            reset_if(&mut settings.hvx, &given.hvx, usual.hvx);
            reset_if(&mut view, &example.query.focus.view, View::Code);
            reset_if(&mut run.args, &example.query.run.args, String::new());
            settings.disable_pass.clear();
        }
        // A link may have chosen these without saying for which target.
        if settings.target.is_none() && settings.chosen_for.is_none() {
            let has_cpu = |target: &Target| settings.cpu.as_deref().is_some_and(|cpu| target.cpus().contains(&cpu));
            settings.chosen_for = Target::ALL.iter().copied().find(has_cpu);
            settings.disable_pass.clear();
        }
        settings.run_pass = None;
        settings.ignore_run_line = false;
        *focus = Focus { view, words: focus.words, ..Focus::default() };
        *run = RunInputs { args: std::mem::take(&mut run.args), ..RunInputs::default() };
        self.own = true;
        self.document += 1;
    }
}

fn reset_if<T: PartialEq>(value: &mut T, given: &T, usual: T) {
    if value == given {
        *value = usual;
    }
}

impl TargetOption {
    fn apply(self, settings: &mut Settings, input_target: Target) {
        *settings = settings.in_effect(input_target);
        settings.chosen_for = Some(input_target);
        match self {
            TargetOption::Cpu(cpu) => settings.cpu = cpu,
            TargetOption::TogglePass(pass) => settings.toggle_pass(&pass),
            TargetOption::EnableAllPasses => settings.disable_pass.clear(),
            TargetOption::RunPasses(passes) => {
                settings.ignore_run_line = passes.is_none();
                settings.run_pass = passes;
            }
        }
    }
}
