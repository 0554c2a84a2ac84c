//! The attributes of `<backlit-playground>`: read into a query, and written from one.

use backlit_core::{OptLevel, Target};
use backlit_worker::{Focus, Query, Settings, View};
use serde::Deserialize;

use crate::link;

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Attributes {
    target: Option<String>,
    cpu: Option<String>,
    opt_level: Option<String>,
    hvx: Option<String>,
    passes: Option<String>,
    function: Option<String>,
    view: Option<String>,
    pub theme: Option<String>,
    pub readonly: Option<String>,
    /// The author's text, and the reader's if that differs.
    original: Option<String>,
    pub edited: Option<String>,
    /// The fragment of a playground link, which stands for everything but `theme` and `readonly`.
    link: Option<String>,
}

const VIEWS: &[(&str, View)] = &[
    ("output", View::Code),
    ("packets", View::Packets),
    ("diff", View::Passes),
    ("bits", View::Bits),
    ("graph", View::Graph),
];

impl Attributes {
    /// What the widget starts from, or what is wrong.
    pub fn query(&self) -> Result<Query, String> {
        choose("theme", self.theme.as_deref(), &[("auto", ()), ("light", ()), ("dark", ())])?;
        if let Some(fragment) = &self.link {
            return Ok(link::read(fragment)?);
        }
        let passes = self.passes.as_deref().unwrap_or_default().split([',', ' ', '+']).filter(|pass| !pass.is_empty());
        let disable_pass = passes.clone().filter_map(|pass| pass.strip_prefix('-')).map(str::to_owned).collect();
        let run: Vec<&str> = passes.filter(|pass| !pass.starts_with('-')).collect();
        let targets: Vec<_> = Target::ALL.iter().map(|&target| (target.name(), target)).collect();
        let settings = Settings {
            target: choose("target", self.target.as_deref(), &targets)?,
            cpu: self.cpu.clone(),
            opt_level: choose("opt-level", self.opt_level.as_deref(), &[("2", OptLevel::O2), ("0", OptLevel::O0)])?
                .unwrap_or_default(),
            hvx: choose("hvx", self.hvx.as_deref(), &[("on", true), ("off", false)])?.unwrap_or(true),
            run_pass: (!run.is_empty())
                .then(|| run.iter().filter(|&&pass| pass != "none").map(|&pass| pass.to_owned()).collect()),
            disable_pass,
        };
        let (view, pass) = match self.view.as_deref().map(|view| view.split_once(':').unwrap_or((view, ""))) {
            Some((view, pass)) => (choose("view", Some(view), VIEWS)?.unwrap_or_default(), pass),
            None => (View::Code, ""),
        };
        let pass =
            if pass.is_empty() && view == View::Passes { run.first().copied().unwrap_or_default() } else { pass };
        let focus = Focus {
            view,
            pass: pass.to_owned(),
            function: self.function.clone().unwrap_or_default(),
            ..Focus::default()
        };
        Ok(Query { source: self.original.as_deref().unwrap_or_default().into(), settings, focus })
    }

    pub fn original(&self) -> &str {
        self.original.as_deref().unwrap_or_default()
    }
}

fn choose<T: Copy>(attribute: &str, value: Option<&str>, choices: &[(&str, T)]) -> Result<Option<T>, String> {
    let Some(value) = value else { return Ok(None) };
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value)).map(|&(_, choice)| Some(choice));
    chosen.ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        format!("unknown {attribute} `{value}`; choose one of {}", names.join(", "))
    })
}

/// The attributes that make a widget show `query`.
pub fn of_query(Query { settings, focus, .. }: &Query) -> Vec<(&'static str, String)> {
    let run = settings.run_pass.iter().map(|passes| if passes.is_empty() { "none".into() } else { passes.join(",") });
    let passes: Vec<String> = run.chain(settings.disable_pass.iter().map(|pass| format!("-{pass}"))).collect();
    let view = VIEWS.iter().find(|&&(_, view)| view == focus.view && view != View::Code).map(|&(name, view)| {
        if focus.pass.is_empty() || view == View::Packets { name.to_owned() } else { format!("{name}:{}", focus.pass) }
    });
    let attributes = [
        ("target", settings.target.map(|target| target.name().to_owned())),
        ("cpu", settings.cpu.clone()),
        ("opt-level", (settings.opt_level == OptLevel::O0).then(|| "0".into())),
        ("hvx", (!settings.hvx).then(|| "off".into())),
        ("passes", Some(passes.join(","))),
        ("function", Some(focus.function.clone())),
        ("view", view),
    ];
    attributes.into_iter().filter_map(|(name, value)| Some((name, value.filter(|value| !value.is_empty())?))).collect()
}
