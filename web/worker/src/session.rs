//! Answers queries, and keeps the last few reports, so that a change of view compiles nothing again.

use std::collections::VecDeque;
use std::rc::Rc;

use backlit_core::report::{Diagnostic, FunctionSummary, InputKind, Severity};
use backlit_core::{Compiler, OptionError, Report, Stages, Target};
use backlit_views::pipeline::{self, PassChoice, PassRow};
use backlit_views::{Answer, Content, Focus, FunctionEntry, Paging, Query, Settings, View};
use backlit_views::{bits, code, compare, diff, graph, packets, pressure, remarks, timing, translation};

use crate::Refusal;
use crate::plan::{Plan, check_options, compile_options};

/// The checker's module has no compiler, and so leaves out the views of compiled code.
const HAS_COMPILER: bool = cfg!(any(feature = "hexagon", feature = "arm", feature = "amdgpu"));
const MAX_KEPT_REPORTS: usize = 4;
const MAX_DIAGNOSTICS: usize = 100;
const MAX_FUNCTIONS: usize = 2000;

pub struct Session {
    /// Hears how many functions are done, and how many there are.
    progress: fn(usize, usize),
    compiler: Compiler,
    /// The query whose text the reports are about.
    last: Query,
    reports: VecDeque<(Settings, Task, Rc<Report>)>,
    #[cfg(feature = "tools")]
    runner: crate::runner::Runner,
}

#[cfg(feature = "tools")]
type ToolView = ((Content, Paging), Vec<Diagnostic>);

/// What a report is the result of.
#[derive(PartialEq)]
enum Task {
    Compile(Scope),
    #[cfg(feature = "tools")]
    Assemble,
    #[cfg(feature = "tools")]
    Repack,
}

/// How much a compilation reports.
#[derive(PartialEq)]
struct Scope {
    stages: Stages,
    /// The only function with packets and routine remarks, unless all have them.
    details_of: Option<String>,
}

impl Task {
    fn of_function(name: &str, with_stages: bool) -> Task {
        let stages = if with_stages { Stages::Function(name.to_owned()) } else { Stages::None };
        Task::Compile(Scope { stages, details_of: Some(name.to_owned()) })
    }

    /// Whether its report holds all that `wanted` asks for.
    fn serves(&self, wanted: &Task) -> bool {
        match (self, wanted) {
            (Task::Compile(kept), Task::Compile(wanted)) => {
                (wanted.stages == Stages::None || wanted.stages == kept.stages)
                    && (kept.details_of.is_none() || kept.details_of == wanted.details_of)
            }
            #[cfg(feature = "tools")]
            _ => self == wanted,
        }
    }
}

impl Session {
    pub fn new(progress: fn(usize, usize)) -> Session {
        Session {
            progress,
            compiler: Compiler::default(),
            last: Query::default(),
            reports: VecDeque::new(),
            #[cfg(feature = "tools")]
            runner: Default::default(),
        }
    }

    pub fn answer(&mut self, query: &Query) -> Result<Answer, Refusal> {
        let focus = &query.focus;
        let mut plan = Plan::new(query)?;
        let (report, function) = self.report_on_function(query, &plan.settings)?;

        let views = views_of(&report);
        let view = if views.contains(&focus.view) { focus.view } else { views[0] };
        let mut choice = PassChoice::default();
        if HAS_COMPILER && view.shows_stage() {
            let key = plan.present_name(&focus.pass);
            choice = pipeline::choose(&report, &plan.passes, &plan.settings, view, key);
        }
        let mut diagnostics: Vec<&Diagnostic> = report.diagnostics.iter().collect();
        #[cfg(feature = "tools")]
        let (of_tool, tool_diagnostics) = self.tool_view(query, &mut plan, view, (&report, &function.name))?.unzip();
        #[cfg(not(feature = "tools"))]
        let (of_tool, tool_diagnostics) = (None, None::<Vec<Diagnostic>>);
        // A tool reads the input again, and says much the same of it.
        let added = tool_diagnostics.iter().flatten().take(MAX_DIAGNOSTICS);
        diagnostics.extend(added.filter(|found| !report.diagnostics.contains(found)));
        let (content, paging) = match (view, choice.rows.get(choice.chosen)) {
            _ if let Some(content) = of_tool => content,
            (View::Packets, _) => packets::packets(&report, &function.name, focus),
            (View::Loops, _) => timing::loops(&report, &function.name, focus.page),
            (View::Compare, _) => compare::compare(&report, query, &plan.settings),
            _ if !HAS_COMPILER => Content::nothing("This code was not compiled."),
            (View::Code, _) => code::code(&report),
            (View::Remarks, _) => remarks::remarks(&report, &query.source, &function.name, focus),
            (View::Pressure, _) if cfg!(feature = "amdgpu") => pressure::pressure(&report, &function),
            (View::Passes, Some(pass)) => self.diff(query, &plan.settings, &report, &function.name, pass)?,
            (View::Bits, Some(pass)) => bits::bits(&report.stages[pass.stage], focus.page),
            (View::Graph, Some(pass)) => graph::graph(&report.stages[pass.stage]),
            (View::Bits, None) => Content::nothing("No pass tracked the bits of this function."),
            _ => Content::nothing("This function was not compiled."),
        };

        let compiled = report.functions.iter().filter(|function| function.output_line != 0).count();
        let failed = report.has_errors() && compiled == 0 && report.packets.is_empty();
        let mut caveats = std::mem::take(&mut plan.caveats);
        if compiled != 0 || !report.packets.is_empty() {
            caveats.extend(focus_caveats(&report, focus, view, &function.name));
            caveats.extend(choice.caveat);
        }
        let is_error = |found: &&Diagnostic| found.severity == Severity::Error;
        let is_mistake = |found: &Diagnostic| is_error(&found) && found.code != "unsupported";
        let omitted_diagnostics = diagnostics.len().saturating_sub(MAX_DIAGNOSTICS);
        let (errors, others): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(is_error);
        Ok(Answer {
            input: report.input,
            input_target: plan.input_target,
            target: report.target,
            cpu: report.cpu.clone(),
            needs_tools: plan.needs_tools,
            failed,
            malformed: report.input != InputKind::Asm && report.diagnostics.iter().any(is_mistake),
            compiled,
            omitted_diagnostics,
            diagnostics: errors.into_iter().chain(others).take(MAX_DIAGNOSTICS).map(Into::into).collect(),
            caveats,
            views,
            view,
            functions: function_entries(&report, &function.name),
            function: function.into(),
            stats: report.stats,
            mir_passes: plan.mir_passes(),
            passes: choice.rows.into(),
            pass: choice.chosen,
            paging,
            content,
            ir: if HAS_COMPILER { translation::ir_listing(&report, query).map(Rc::new) } else { None },
        })
    }

    pub fn full_report(&mut self, query: &Query) -> Result<Rc<Report>, Refusal> {
        let plan = Plan::new(query)?;
        let report =
            self.report(query, &plan.settings, Task::Compile(Scope { stages: Stages::All, details_of: None }))?;
        #[cfg(feature = "tools")]
        if query.focus.view == View::Run && views_of(&report).contains(&View::Run) {
            // Another widget may have used the simulator meanwhile.
            self.runner.view(query, &plan, &report);
            let mut with_run = Report::clone(&report);
            with_run.run = self.runner.report().and_then(|report| report.run);
            return Ok(Rc::new(with_run));
        }
        Ok(report)
    }

    /// The function in view is the one that was asked for, or else the first that compiled.
    fn report_on_function(
        &mut self,
        query: &Query,
        settings: &Settings,
    ) -> Result<(Rc<Report>, FunctionSummary), OptionError> {
        let Focus { view, remarks, .. } = &query.focus;
        // The register pressure comes with the stages.
        let with_stages = view.shows_stage() || *view == View::Pressure;
        let task = if *view == View::Remarks && remarks.all_functions {
            Task::Compile(Scope { stages: Stages::None, details_of: None })
        } else {
            Task::of_function(&query.focus.function, with_stages)
        };
        let mut report = self.report(query, settings, task)?;
        let asked = report.functions.iter().position(|function| function.name == query.focus.function);
        let index = asked.or_else(|| report.functions.iter().position(|function| function.output_line != 0));
        let function = index.map(|index| report.functions[index].clone()).unwrap_or_default();
        // A name that no function has gave the stages of the very first.
        if with_stages && asked.is_none() && index > Some(0) {
            report = self.report(query, settings, Task::of_function(&function.name, true))?;
        }
        Ok((report, function))
    }

    fn report(&mut self, query: &Query, settings: &Settings, task: Task) -> Result<Rc<Report>, OptionError> {
        if !self.last.has_text_of(query) || self.last.translation != query.translation {
            self.last = query.clone();
            self.reports.clear();
        }
        if let Some((.., report)) = self.reports.iter().find(|(with, kept, _)| with == settings && kept.serves(&task)) {
            return Ok(report.clone());
        }
        let mut report = self.perform(query, settings, &task)?;
        if HAS_COMPILER {
            translation::to_source(&mut report, query);
        }
        let report = Rc::new(report);
        self.reports.push_front((settings.clone(), task, report.clone()));
        self.reports.truncate(MAX_KEPT_REPORTS);
        Ok(report)
    }

    fn perform(&mut self, query: &Query, settings: &Settings, task: &Task) -> Result<Report, OptionError> {
        let source = query.code();
        let mut options = compile_options(query, settings);
        match task {
            #[cfg(feature = "tools")]
            _ if backlit_core::is_machine_code(source.as_bytes()) => {
                backlit_core::disassemble(source.as_bytes(), &check_options(query, settings))
            }
            #[cfg(feature = "tools")]
            Task::Assemble => Ok(backlit_core::assemble(source, &options)?.report),
            #[cfg(feature = "tools")]
            Task::Repack => backlit_core::pack(source, &check_options(query, settings)),
            Task::Compile(Scope { stages, details_of }) => {
                (options.stages, options.details_of) = (stages.clone(), details_of.clone());
                let report = self.compiler.compile(source, &options, &self.progress)?;
                if !cfg!(feature = "checker") || report.input != InputKind::Asm || settings.hvx {
                    return Ok(report);
                }
                let mut without_hvx = check_options(query, settings);
                without_hvx.cpu = Some(report.cpu);
                backlit_core::check(source, &without_hvx)
            }
        }
    }

    /// A view that needs a tool, and what the tool has to say about the input.
    #[cfg(feature = "tools")]
    fn tool_view(
        &mut self,
        query: &Query,
        plan: &mut Plan,
        view: View,
        (report, function): (&Report, &str),
    ) -> Result<Option<ToolView>, OptionError> {
        Ok(Some(match view {
            View::Run => self.runner.view(query, plan, report),
            View::Repack => {
                let packed = self.report(query, &plan.settings, Task::Repack)?;
                (backlit_views::repack::repack(&packed, query), packed.diagnostics.clone())
            }
            View::Packets if query.focus.words => {
                let encoded = self.report(query, &plan.settings, Task::Assemble)?;
                let has_words = encoded.packets.iter().any(|packet| !packet.encoding.is_empty());
                if !has_words && !report.packets.is_empty() {
                    plan.caveats.push("Only code that assembles has words.".into());
                }
                let shown = if has_words { &encoded } else { report };
                (packets::packets(shown, function, &query.focus), encoded.diagnostics.clone())
            }
            _ => return Ok(None),
        }))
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
            let other = self.report(query, &toggled, Task::of_function(function, false))?;
            let (with, without) = if pass.enabled { (report, &*other) } else { (&*other, report) };
            let compared = diff::output_diff(with, without, function, &pass.name, &query.focus);
            if !pass.enabled || matches!(&compared.0, Content::Diff(diff) if diff.differs) {
                return Ok(compared);
            }
        }
        Ok(diff::pass_diff(report, pass, &query.focus))
    }
}

fn views_of(report: &Report) -> Vec<View> {
    use View::*;
    match (report.input, report.target) {
        (InputKind::Asm, _) => vec![Packets, Loops, Run, Compare, Repack],
        (InputKind::Hex, _) => vec![Code, Packets],
        (InputKind::Mir, Target::Hexagon) if report.packets.is_empty() => {
            vec![Code, Passes, Remarks, Run, Bits, Graph, Compare]
        }
        (_, Target::Hexagon) => vec![Code, Passes, Remarks, Packets, Loops, Run, Bits, Graph, Compare],
        (InputKind::Mir, Target::Arm) => vec![Code, Passes, Remarks, Run, Graph, Compare],
        (_, Target::Arm) => vec![Code, Passes, Remarks, Loops, Run, Graph, Compare],
        (InputKind::Ir, Target::Amdgpu) => vec![Code, Passes, Remarks, Pressure, Graph, Compare],
        _ => vec![Code, Passes, Remarks, Graph, Compare],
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
