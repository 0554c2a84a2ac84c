//! The attributes of `<backlit-playground>`: read into a query, and written from one.

use backlit_api::front_end::SourceLanguage;
use backlit_api::{OptLevel, Target};
use backlit_views::{Focus, IncludeFile, Position, Query, RunInputs, Settings, View};
use serde::Deserialize;

use crate::link;

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Attributes {
    language: Option<String>,
    flags: Option<String>,
    target: Option<String>,
    cpu: Option<String>,
    opt_level: Option<String>,
    hvx: Option<String>,
    defines: Option<String>,
    passes: Option<String>,
    function: Option<String>,
    view: Option<String>,
    entry: Option<String>,
    args: Option<String>,
    returns: Option<String>,
    step: Option<String>,
    pub theme: Option<String>,
    pub readonly: Option<String>,
    /// The author's text, and the reader's if that differs.
    original: Option<String>,
    pub edited: Option<String>,
    files: Vec<IncludeFile>,
    /// What web/js/embed.ts has to say about attributes that the element does not have.
    pub warnings: Vec<String>,
    /// The fragment of a playground link, which stands for everything but `theme` and `readonly`.
    link: Option<String>,
}

const VIEWS: &[(&str, View)] = &[
    ("output", View::Code),
    ("packets", View::Packets),
    ("diff", View::Passes),
    ("remarks", View::Remarks),
    ("bits", View::Bits),
    ("graph", View::Graph),
    ("loops", View::Loops),
    ("pressure", View::Pressure),
    ("run", View::Run),
    ("repack", View::Repack),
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
        let run_pass = match run[..] {
            [] | ["all"] => None,
            _ => Some(run.iter().filter(|&&pass| pass != "none").map(|&pass| pass.to_owned()).collect()),
        };
        let targets: Vec<_> = Target::ALL.iter().map(|&target| (target.name(), target)).collect();
        let settings = Settings {
            target: choose("target", self.target.as_deref(), &targets)?,
            cpu: self.cpu.clone(),
            opt_level: choose("opt-level", self.opt_level.as_deref(), &[("2", OptLevel::O2), ("0", OptLevel::O0)])?
                .unwrap_or_default(),
            hvx: choose("hvx", self.hvx.as_deref(), &[("on", true), ("off", false)])?.unwrap_or(true),
            defines: self.defines.as_deref().unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
            run_pass,
            ignore_run_line: run == ["all"],
            disable_pass,
            chosen_for: None,
        };
        let (view, pass) = match self.view.as_deref().map(|view| view.split_once(':').unwrap_or((view, ""))) {
            Some((view, pass)) => (choose("view", Some(view), VIEWS)?.unwrap_or_default(), pass),
            None => (View::Code, ""),
        };
        let mut focus = Focus { view, function: self.function.clone().unwrap_or_default(), ..Focus::default() };
        let mut run = self.run_inputs()?;
        match (view, pass) {
            (View::Run, _) => run.after = pass.to_owned(),
            (View::Packets, "words") => focus.words = true,
            (View::Remarks, "") => {}
            (View::Remarks, _) => focus.remarks.pass = Some(pass.to_owned()),
            (View::Passes, "") => focus.pass = settings.run_pass.iter().flatten().next().cloned().unwrap_or_default(),
            _ => focus.pass = pass.to_owned(),
        }
        let languages = SourceLanguage::ALL.map(|language| (language.name(), language));
        let language = choose("language", self.language.as_deref(), &languages)?;
        let (source, files, flags) =
            (self.original().to_owned().into(), self.files.clone(), self.flags.clone().unwrap_or_default());
        Ok(Query { source, files, settings, focus, run, language, flags, ..Query::default() })
    }

    fn run_inputs(&self) -> Result<RunInputs, String> {
        let position = match self.step.as_deref() {
            None => Position::default(),
            Some("end") => Position::End,
            Some(step) => match step.parse::<u32>() {
                Ok(step) => Position::Step(step.into()),
                Err(_) => return Err(format!("unknown step `{step}`; give a number or `end`")),
            },
        };
        let [entry, args, returns] =
            [&self.entry, &self.args, &self.returns].map(|text| text.clone().unwrap_or_default());
        Ok(RunInputs { entry, args, returns, position, ..RunInputs::default() })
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
pub fn of_query(Query { settings, focus, run, language, flags, .. }: &Query) -> Vec<(&'static str, String)> {
    let mut passes = match &settings.run_pass {
        Some(passes) if passes.is_empty() => vec!["none".to_owned()],
        Some(passes) => passes.clone(),
        None if settings.ignore_run_line => vec!["all".to_owned()],
        None => Vec::new(),
    };
    passes.extend(settings.disable_pass.iter().map(|pass| format!("-{pass}")));
    let name = VIEWS.iter().find(|(_, view)| *view == focus.view).map_or("", |(name, _)| name);
    let view = match (focus.view, &focus.remarks.pass) {
        (View::Code, _) => String::new(),
        (View::Remarks, Some(pass)) => format!("{name}:{pass}"),
        (View::Packets, _) if focus.words => format!("{name}:words"),
        (View::Run, _) if !run.after.is_empty() => format!("{name}:{}", run.after),
        (view, _) if view.shows_stage() && !focus.pass.is_empty() => format!("{name}:{}", focus.pass),
        _ => name.to_owned(),
    };
    let step = match run.position {
        Position::Step(0) => String::new(),
        Position::Step(step) => step.to_string(),
        Position::End => "end".to_owned(),
    };
    let of_run = |text: &String| if focus.view == View::Run { text.clone() } else { String::new() };
    let attributes = [
        ("language", language.map_or("", SourceLanguage::name).to_owned()),
        ("flags", if language.is_some() { flags.clone() } else { String::new() }),
        ("target", settings.target.map_or("", Target::name).to_owned()),
        ("cpu", settings.cpu.clone().unwrap_or_default()),
        ("opt-level", if settings.opt_level == OptLevel::O0 { "0" } else { "" }.to_owned()),
        ("hvx", if settings.hvx { "" } else { "off" }.to_owned()),
        ("defines", settings.defines.join(" ")),
        ("passes", passes.join(",")),
        ("function", focus.function.clone()),
        ("view", view),
        ("entry", of_run(&run.entry)),
        ("args", of_run(&run.args)),
        ("returns", of_run(&run.returns)),
        ("step", of_run(&step)),
    ];
    attributes.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}
