//! Answers queries, and keeps the last few reports, so that a change of view compiles nothing again.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::rc::Rc;

use backlit_core::report::{Diagnostic, FunctionSummary, InputKind, Severity};
use backlit_core::{CheckOptions, CompileOptions, Compiler, FileLoader, OptionError, PassInfo, Report, Stages, Target};
use backlit_views::pipeline::{self, PassChoice, PassRow};
use backlit_views::{Answer, Content, Focus, FunctionEntry, IncludeFile, MirPasses, Paging, Query, Settings, View};
use backlit_views::{bits, code, diff, graph, packets, remarks};

use crate::{Refusal, require_module, run_line};

const MAX_KEPT_REPORTS: usize = 4;
const MAX_DIAGNOSTICS: usize = 100;
const MAX_FUNCTIONS: usize = 2000;

pub struct Session {
    /// Hears how many functions are done, and how many there are.
    progress: fn(usize, usize),
    compiler: Compiler,
    /// The query whose text the reports are about.
    last: Query,
    reports: VecDeque<(Settings, Stages, Rc<Report>)>,
}

/// What the settings of a query come to for its input.
struct Plan {
    input: InputKind,
    input_target: Target,
    settings: Settings,
    passes: Vec<PassInfo>,
    from_run_line: bool,
    caveats: Vec<String>,
}

impl Plan {
    fn new(query: &Query) -> Result<Plan, Refusal> {
        let input = backlit_core::input_kind(&query.source);
        let input_target = backlit_core::target_for(&query.source, &CompileOptions::default());
        let mut settings = query.settings.in_effect(input_target);
        let target = match (settings.target, &settings.cpu) {
            (None, None) => input_target,
            _ => backlit_core::target_for(&query.source, &compile_options(&settings)),
        };
        require_module(input, target)?;
        let passes = backlit_core::passes(target);
        for name in settings.disable_pass.iter_mut().chain(settings.run_pass.iter_mut().flatten()) {
            *name = present_name(&passes, name).to_owned();
        }
        let mut plan = Plan { input, input_target, settings, passes, from_run_line: false, caveats: Vec::new() };
        if input == InputKind::Asm {
            plan.keep_checker_settings();
        } else if input == InputKind::Mir && plan.settings.run_pass.is_none() && !plan.settings.ignore_run_line {
            plan.follow_run_line(&query.source);
        }
        Ok(plan)
    }

    /// The page keeps the settings for compiling while it shows assembly, for which it has no controls but Target.
    fn keep_checker_settings(&mut self) {
        let Settings { target, mut cpu, hvx, defines, .. } = std::mem::take(&mut self.settings);
        if target.is_some_and(|target| target != Target::Hexagon) {
            cpu = None;
            let caveat = "This is Hexagon assembly, so the target does not apply. It will for LLVM IR or MIR.";
            self.caveats.push(caveat.into());
        }
        self.settings = Settings { cpu, hvx, defines, ..Settings::default() };
    }

    fn follow_run_line(&mut self, source: &str) {
        let Some(names) = run_line::passes(source) else { return };
        let mut chosen = Vec::new();
        for name in names {
            match pass_named(&self.passes, name) {
                Some(pass) if pass.takes_pasted_mir => chosen.push(pass.name.clone()),
                _ => self.caveats.push(format!("Backlit cannot run `{name}`, which the `RUN` line names, on MIR.")),
            }
        }
        self.settings.run_pass = Some(chosen);
        self.from_run_line = true;
    }

    fn mir_passes(&self) -> Option<MirPasses> {
        if self.input != InputKind::Mir {
            return None;
        }
        let offered = self.passes.iter().filter(|pass| pass.takes_pasted_mir).map(|pass| pass.name.clone()).collect();
        Some(MirPasses { offered, chosen: self.settings.run_pass.clone(), from_run_line: self.from_run_line })
    }
}

impl Session {
    pub fn new(progress: fn(usize, usize)) -> Session {
        Session { progress, compiler: Compiler::default(), last: Query::default(), reports: VecDeque::new() }
    }

    pub fn answer(&mut self, query: &Query) -> Result<Answer, Refusal> {
        let focus = &query.focus;
        let mut plan = Plan::new(query)?;
        let (report, function) = self.report_on_function(query, &plan.settings)?;

        let views = views_of(&report);
        let view = if views.contains(&focus.view) { focus.view } else { views[0] };
        let mut choice = PassChoice::default();
        if view.shows_stage() {
            let key = present_name(&plan.passes, &focus.pass);
            choice = pipeline::choose(&report, &plan.passes, &plan.settings, view, key);
        }
        let (content, paging) = match (view, choice.rows.get(choice.chosen)) {
            (View::Code, _) => code::code(&report),
            (View::Remarks, _) => remarks::remarks(&report, &query.source, &function.name, focus),
            (View::Packets, _) => packets::packets(&report, &function.name, focus.page),
            (View::Passes, Some(pass)) => self.diff(query, &plan.settings, &report, &function.name, pass)?,
            (View::Bits, Some(pass)) => bits::bits(&report.stages[pass.stage], focus.page),
            (View::Graph, Some(pass)) => graph::graph(&report.stages[pass.stage]),
            (View::Bits, None) => Content::nothing("No pass tracked the bits of this function."),
            (_, None) => Content::nothing("This function was not compiled."),
        };

        let compiled = report.functions.iter().filter(|function| function.output_line != 0).count();
        let failed = report.has_errors() && compiled == 0 && report.packets.is_empty();
        let mut caveats = std::mem::take(&mut plan.caveats);
        if compiled != 0 || !report.packets.is_empty() {
            caveats.extend(focus_caveats(&report, focus, view, &function.name));
            caveats.extend(choice.caveat);
        }
        let (errors, others): (Vec<&Diagnostic>, Vec<_>) =
            report.diagnostics.iter().partition(|found| found.severity == Severity::Error);
        Ok(Answer {
            input: report.input,
            input_target: plan.input_target,
            target: report.target,
            cpu: report.cpu.clone(),
            failed,
            malformed: report.input != InputKind::Asm && errors.iter().any(|error| error.code != "unsupported"),
            compiled,
            omitted_diagnostics: report.diagnostics.len().saturating_sub(MAX_DIAGNOSTICS),
            diagnostics: errors.into_iter().chain(others).take(MAX_DIAGNOSTICS).cloned().collect(),
            caveats,
            views,
            view,
            functions: function_entries(&report, &function.name),
            function,
            stats: report.stats,
            mir_passes: plan.mir_passes(),
            passes: choice.rows.into(),
            pass: choice.chosen,
            paging,
            content,
        })
    }

    pub fn full_report(&mut self, query: &Query) -> Result<Rc<Report>, Refusal> {
        Ok(self.report(query, &Plan::new(query)?.settings, Stages::All)?)
    }

    /// The function in view is the one that was asked for, or else the first that compiled.
    fn report_on_function(
        &mut self,
        query: &Query,
        settings: &Settings,
    ) -> Result<(Rc<Report>, FunctionSummary), OptionError> {
        let shows_stage = query.focus.view.shows_stage();
        let stages = |name: &str| if shows_stage { Stages::Function(name.to_owned()) } else { Stages::None };
        let mut report = self.report(query, settings, stages(&query.focus.function))?;
        let asked = report.functions.iter().position(|function| function.name == query.focus.function);
        let index = asked.or_else(|| report.functions.iter().position(|function| function.output_line != 0));
        let function = index.map(|index| report.functions[index].clone()).unwrap_or_default();
        // A name that no function has gave the stages of the very first.
        if asked.is_none() && index > Some(0) {
            report = self.report(query, settings, stages(&function.name))?;
        }
        Ok((report, function))
    }

    fn report(&mut self, query: &Query, settings: &Settings, stages: Stages) -> Result<Rc<Report>, OptionError> {
        if !self.last.has_text_of(query) {
            self.last = query.clone();
            self.reports.clear();
        }
        // A report with stages also serves a view that needs none.
        let fits = |kept: &Stages| *kept == stages || stages == Stages::None;
        if let Some((.., report)) = self.reports.iter().find(|(with, kept, _)| with == settings && fits(kept)) {
            return Ok(report.clone());
        }
        let report = Rc::new(self.compile(query, settings, stages.clone())?);
        self.reports.push_front((settings.clone(), stages, report.clone()));
        self.reports.truncate(MAX_KEPT_REPORTS);
        Ok(report)
    }

    fn compile(&mut self, query: &Query, settings: &Settings, stages: Stages) -> Result<Report, OptionError> {
        let mut options = compile_options(settings);
        options.stages = stages;
        options.preprocessor.defines = settings.defines.clone();
        // No two loaders are equal, so one would keep the compiler from reusing its work on IR.
        if !query.files.is_empty() && backlit_core::input_kind(&query.source) == InputKind::Asm {
            options.preprocessor.loader = Some(loader(&query.files));
        }
        let report = self.compiler.compile(&query.source, &options, &self.progress)?;
        if report.input != InputKind::Asm || settings.hvx {
            return Ok(report);
        }
        let mut without_hvx = CheckOptions::default();
        without_hvx.cpu = Some(report.cpu);
        without_hvx.hvx = false;
        without_hvx.preprocessor = options.preprocessor;
        backlit_core::check(&query.source, &without_hvx)
    }

    /// What a pass changed. For one that is switched off, or that only steers a later pass, it is the final code with
    /// the pass beside the final code without it.
    fn diff(
        &mut self,
        query: &Query,
        settings: &Settings,
        report: &Report,
        function: &str,
        pass: &PassRow,
    ) -> Result<(Content, Paging), OptionError> {
        if pass.optional && !pass.changed {
            let mut toggled = settings.clone();
            toggled.toggle_pass(&pass.name);
            let other = self.report(query, &toggled, Stages::None)?;
            let (with, without) = if pass.enabled { (report, &*other) } else { (&*other, report) };
            let compared = diff::output_diff(with, without, function, &pass.name, &query.focus);
            if !pass.enabled || matches!(&compared.0, Content::Diff(diff) if diff.differs) {
                return Ok(compared);
            }
        }
        Ok(diff::pass_diff(report, pass, &query.focus))
    }
}

fn compile_options(settings: &Settings) -> CompileOptions {
    let mut options = CompileOptions::default();
    options.target = settings.target;
    options.cpu = settings.cpu.clone();
    options.opt_level = settings.opt_level;
    options.run_pass = settings.run_pass.clone();
    options.disable_pass = settings.disable_pass.clone();
    options.remarks = true;
    options.packets = true;
    options
}

/// A browser does not tell which folder a file is from, so `regs.h` also serves for `asm/regs.h`.
fn loader(files: &[IncludeFile]) -> FileLoader {
    let files: Vec<(String, String)> = files.iter().map(|file| (file.name.clone(), file.text.to_string())).collect();
    FileLoader::new(move |path| {
        let named = |name: &str| files.iter().find(|file| file.0 == name);
        let file = named(path).or_else(|| named(path.rsplit('/').next()?));
        file.map(|(_, text)| text.clone()).ok_or(ErrorKind::NotFound.into())
    })
}

fn pass_named<'a>(passes: &'a [PassInfo], name: &str) -> Option<&'a PassInfo> {
    passes.iter().find(|pass| pass.name == name || pass.aliases.iter().any(|alias| alias == name))
}

/// Links and widgets may call a pass by LLVM's name for it, or by an earlier one.
fn present_name<'a>(passes: &'a [PassInfo], name: &'a str) -> &'a str {
    pass_named(passes, name).map_or(name, |pass| &pass.name)
}

fn views_of(report: &Report) -> Vec<View> {
    use View::*;
    match (report.input, report.target) {
        (InputKind::Asm, _) => vec![Packets],
        (InputKind::Mir, Target::Hexagon) if report.packets.is_empty() => vec![Code, Passes, Remarks, Bits, Graph],
        (_, Target::Hexagon) => vec![Code, Passes, Remarks, Packets, Bits, Graph],
        _ => vec![Code, Passes, Remarks, Graph],
    }
}

fn focus_caveats(report: &Report, focus: &Focus, view: View, function: &str) -> Vec<String> {
    let mut caveats = Vec::new();
    // Code is the default, so nobody has asked for it.
    if view != focus.view && focus.view != View::Code {
        caveats.push(format!("This code has no {} view, so this shows {}.", focus.view.title(), view.title()));
    }
    if !focus.function.is_empty() && focus.function != function && report.input != InputKind::Asm {
        caveats.push(format!("There is no function `{}`, so this shows `{function}`.", focus.function));
    }
    caveats
}

fn function_entries(report: &Report, in_view: &str) -> Vec<FunctionEntry> {
    let mut entries = Vec::new();
    for FunctionSummary { name, line, output_line, .. } in &report.functions {
        if entries.len() < MAX_FUNCTIONS || name == in_view {
            entries.push(FunctionEntry { name: name.clone(), line: *line, compiled: *output_line != 0 });
        }
    }
    entries
}
