//! What is being worked on, and every way in which it changes.

use std::rc::Rc;

use backlit_core::{OptLevel, Target};
use backlit_worker::{Focus, Query, Settings, View};
use serde::Deserialize;
use yew::prelude::*;

#[derive(Clone, Default, PartialEq)]
pub struct Work {
    pub query: Query,
    /// The example that the text started as.
    pub example: Option<Rc<Example>>,
    /// Whether the text is the user's own, not an example or a link as it was opened.
    pub own: bool,
    /// Counts the texts that came from outside the editor.
    pub loads: u32,
    /// Counts those, and the times that the whole text was replaced in the editor.
    pub edition: u32,
}

/// An entry of the gallery, from web/scripts/examples.ts.
#[derive(PartialEq, Deserialize)]
pub struct Example {
    pub id: String,
    pub group: String,
    pub title: String,
    pub look: String,
    pub passes: Vec<String>,
    pub query: Query,
}

pub enum Action {
    Load(Box<Work>),
    Edit {
        source: Rc<str>,
        replaced_all: bool,
    },
    Target(Option<Target>),
    Cpu(Option<String>),
    Level(OptLevel),
    Hvx(bool),
    /// Switches the pass of this name on or off.
    Switch(String),
    RunAllPasses,
    EnableAllPasses,
    ResetSettings,
    View(View),
    Function(String),
    Pass(String),
    AllLines(bool),
    Page(u32),
}

pub type Dispatcher = UseReducerDispatcher<Work>;

/// A callback that dispatches what `action` makes of its event.
pub fn on<E>(dispatcher: &Dispatcher, action: impl Fn(E) -> Action + 'static) -> Callback<E> {
    let dispatcher = dispatcher.clone();
    Callback::from(move |event| dispatcher.dispatch(action(event)))
}

impl Work {
    pub fn opened(query: Query) -> Work {
        Work { query, ..Work::default() }
    }

    pub fn of_example(example: &Rc<Example>) -> Work {
        Work { example: Some(example.clone()), ..Work::opened(example.query.clone()) }
    }

    /// What an example set must not stick to a text that is pasted over it.
    fn leave_example(&mut self) {
        let Some(example) = self.example.take() else { return };
        let (Query { settings, focus, .. }, set) = (&mut self.query, &example.query);
        let usual = Settings::default();
        fn undo<T: PartialEq>(value: &mut T, set: &T, usual: T) {
            if value == set {
                *value = usual;
            }
        }
        undo(&mut settings.target, &set.settings.target, usual.target);
        undo(&mut settings.cpu, &set.settings.cpu, usual.cpu);
        undo(&mut settings.opt_level, &set.settings.opt_level, usual.opt_level);
        undo(&mut settings.hvx, &set.settings.hvx, usual.hvx);
        (settings.run_pass, settings.disable_pass) = (usual.run_pass, usual.disable_pass);
        undo(&mut focus.view, &set.focus.view, View::Code);
        *focus = Focus { view: focus.view, ..Focus::default() };
    }
}

impl Reducible for Work {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut work = Rc::unwrap_or_clone(self);
        let Query { source, settings, focus } = &mut work.query;
        if matches!(action, Action::View(_) | Action::Function(_) | Action::Pass(_) | Action::AllLines(_)) {
            focus.page = None;
        }
        match action {
            Action::Load(loaded) => work = Work { loads: work.loads + 1, edition: work.edition + 1, ..*loaded },
            Action::Edit { source: edited, replaced_all } => {
                *source = edited;
                work.own = true;
                if replaced_all {
                    work.edition += 1;
                    work.leave_example();
                }
            }
            // CPUs and passes belong to one target.
            Action::Target(target) => {
                *settings = Settings { target, opt_level: settings.opt_level, ..Settings::default() }
            }
            Action::Cpu(cpu) => settings.cpu = cpu,
            Action::Level(level) => settings.opt_level = level,
            Action::Hvx(hvx) => settings.hvx = hvx,
            Action::Switch(pass) if settings.disable_pass.contains(&pass) => {
                settings.disable_pass.retain(|off| *off != pass)
            }
            Action::Switch(pass) => settings.disable_pass.push(pass),
            Action::RunAllPasses => settings.run_pass = None,
            Action::EnableAllPasses => settings.disable_pass.clear(),
            Action::ResetSettings => *settings = Settings::default(),
            Action::View(view) => focus.view = view,
            Action::Function(function) => focus.function = function,
            Action::Pass(pass) => focus.pass = pass,
            Action::AllLines(all) => focus.all_lines = all,
            Action::Page(page) => focus.page = Some(page),
        }
        Rc::new(work)
    }
}
