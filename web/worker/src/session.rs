//! Answers queries, and keeps the last few reports, so that a change of view compiles nothing again.

use std::collections::VecDeque;
use std::rc::Rc;

use backlit_core::report::{InputKind, Severity};
use backlit_core::{CheckOptions, CompileOptions, Compiler, OptionError, Report, Stages, Target};

use crate::views::{self, Step};
use crate::{Answer, Content, Health, Paging, Query, Settings, View};

const KEPT_REPORTS: usize = 4;
const MOST_DIAGNOSTICS: usize = 100;
const MOST_FUNCTIONS: usize = 2000;

pub struct Session {
    /// Hears how many functions are done, and how many there are.
    progress: fn(usize, usize),
    compiler: Compiler,
    source: Rc<str>,
    reports: VecDeque<(Settings, Stages, Rc<Report>)>,
}

impl Session {
    pub fn new(progress: fn(usize, usize)) -> Session {
        Session { progress, compiler: Compiler::default(), source: Rc::default(), reports: VecDeque::new() }
    }

    pub fn answer(&mut self, query: &Query) -> Result<Answer, OptionError> {
        let Query { source, settings, focus } = query;
        let staged = matches!(focus.view, View::Passes | View::Bits | View::Graph);
        let stages = if staged { Stages::Function(focus.function.clone()) } else { Stages::None };
        let report = self.report(source, settings, stages)?;

        let views = views_of(&report);
        let view = if views.contains(&focus.view) { focus.view } else { views[0] };
        let compiled = || report.functions.iter().filter(|function| function.output_line != 0);
        let name = report.stages.first().map_or(&focus.function, |stage| &stage.function);
        let function = report.functions.iter().find(|function| function.name == *name).or_else(|| compiled().next());
        let function = function.cloned().unwrap_or_default();
        let steps = views::steps(&report, settings, view);
        let step = views::chosen_step(&steps, &focus.pass, view);

        let (content, paging) = match (view, steps.get(step)) {
            (View::Code, _) => (views::code(&report), Paging::default()),
            (View::Packets, _) => views::packets(&report, &function, focus.page),
            (View::Passes, Some(step)) if !step.enabled => self.loss(query, &report, &function.name, step)?,
            // A pass that changes nothing itself may steer a later one.
            (View::Passes, Some(step)) if step.optional && !step.changed => {
                match self.loss(query, &report, &function.name, step)? {
                    (Content::Diff(diff), paging) if diff.differs => (Content::Diff(diff), paging),
                    _ => views::pass_diff(&report, step, focus),
                }
            }
            (View::Passes, Some(step)) => views::pass_diff(&report, step, focus),
            (View::Bits, Some(step)) => views::bits(&report.stages[step.stage], focus.page),
            (View::Graph, Some(step)) => (views::graph(&report.stages[step.stage]), Paging::default()),
            (View::Bits, None) => views::nothing("No pass tracked the bits of this function."),
            (_, None) => views::nothing("No function was compiled."),
        };

        let (errors, others): (Vec<_>, Vec<_>) =
            report.diagnostics.iter().partition(|found| found.severity == Severity::Error);
        Ok(Answer {
            input: report.input,
            target: report.target,
            cpu: report.cpu.clone(),
            health: health(&report),
            omitted_diagnostics: report.diagnostics.len().saturating_sub(MOST_DIAGNOSTICS),
            diagnostics: errors.into_iter().chain(others).take(MOST_DIAGNOSTICS).cloned().collect(),
            views,
            view,
            functions: compiled().take(MOST_FUNCTIONS).map(|function| function.name.clone()).collect(),
            function,
            stats: report.stats,
            steps: steps.into(),
            step,
            paging,
            content,
        })
    }

    pub fn report(&mut self, source: &Rc<str>, settings: &Settings, stages: Stages) -> Result<Rc<Report>, OptionError> {
        if self.source != *source {
            self.source = source.clone();
            self.reports.clear();
        }
        // A report with stages also serves a view that needs none.
        let fits = |kept: &Stages| *kept == stages || stages == Stages::None;
        if let Some((.., report)) = self.reports.iter().find(|(with, kept, _)| with == settings && fits(kept)) {
            return Ok(report.clone());
        }
        let report = Rc::new(self.run(settings, stages.clone())?);
        self.reports.push_front((settings.clone(), stages, report.clone()));
        self.reports.truncate(KEPT_REPORTS);
        Ok(report)
    }

    fn run(&mut self, settings: &Settings, stages: Stages) -> Result<Report, OptionError> {
        let mut options = CompileOptions::default();
        options.target = settings.target;
        options.cpu = settings.cpu.clone();
        options.opt_level = settings.opt_level;
        options.run_pass = settings.run_pass.clone();
        options.disable_pass = settings.disable_pass.clone();
        options.remarks = true;
        options.packets = true;
        options.stages = stages;
        let report = self.compiler.compile(&self.source, &options, &self.progress)?;
        if report.input != InputKind::Asm || settings.hvx {
            return Ok(report);
        }
        let mut options = CheckOptions::default();
        options.cpu = Some(report.cpu);
        options.hvx = false;
        backlit_core::check(&self.source, &options)
    }

    /// The final code with a pass, beside the final code without it. `report` is one of the two.
    fn loss(
        &mut self,
        query: &Query,
        report: &Report,
        function: &str,
        step: &Step,
    ) -> Result<(Content, Paging), OptionError> {
        let mut settings = query.settings.clone();
        settings.disable_pass.retain(|pass| *pass != step.name);
        settings.disable_pass.extend(step.enabled.then(|| step.name.clone()));
        let other = self.report(&query.source, &settings, Stages::None)?;
        let (with, without) = if step.enabled { (report, &*other) } else { (&*other, report) };
        Ok(views::loss_diff(with, without, function, &step.name, &query.focus))
    }
}

fn views_of(report: &Report) -> Vec<View> {
    match (report.input, report.target) {
        (InputKind::Asm, _) => vec![View::Packets],
        (InputKind::Mir, Target::Hexagon) if report.packets.is_empty() => {
            vec![View::Code, View::Passes, View::Bits, View::Graph]
        }
        (_, Target::Hexagon) => vec![View::Code, View::Passes, View::Packets, View::Bits, View::Graph],
        _ => vec![View::Code, View::Passes, View::Graph],
    }
}

fn health(report: &Report) -> Health {
    let mut errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let has_output = !report.packets.is_empty() || report.functions.iter().any(|function| function.output_line != 0);
    if report.has_errors() && !has_output {
        Health::Broken
    } else if report.input != InputKind::Asm && errors.any(|error| error.code != "unsupported") {
        Health::Damaged
    } else {
        Health::Sound
    }
}
