//! What the settings of a query come to for its input, and which module serves it.

use std::io::ErrorKind;

use backlit_core::report::InputKind;
use backlit_core::{CheckOptions, CompileOptions, FileLoader, PassInfo, Target};
use backlit_views::{IncludeFile, MirPasses, Query, Settings, TOOLS};

use crate::{Refusal, require_module, run_line};

pub struct Plan {
    pub input: InputKind,
    pub input_target: Target,
    pub settings: Settings,
    pub passes: Vec<PassInfo>,
    pub needs_tools: bool,
    from_run_line: bool,
    pub caveats: Vec<String>,
}

impl Plan {
    pub fn new(query: &Query) -> Result<Plan, Refusal> {
        let is_hex = backlit_core::is_machine_code(query.code().as_bytes());
        let input = if is_hex { InputKind::Hex } else { backlit_core::input_kind(query.code()) };
        let input_target = match query.language {
            Some(language) => language.target(None, None),
            None => backlit_core::target_for(&query.source, &CompileOptions::default()),
        };
        let mut settings = query.settings.in_effect(input_target);
        if let Some(language) = query.language {
            // After an error there is no IR to name the target, and clang has had the macros.
            settings.target = Some(language.target(settings.target, settings.cpu.as_deref()));
            settings.defines.clear();
        }
        let target = match (settings.target, &settings.cpu) {
            (None, None) => input_target,
            _ => backlit_core::target_for(query.code(), &machine_options(&settings)),
        };
        let needs_tools = is_hex || (query.wants_tools() && (input == InputKind::Asm || target != Target::Amdgpu));
        if !needs_tools {
            require_module(input, target)?;
        } else if !cfg!(feature = "tools") {
            return Err(Refusal::Redirect { module: TOOLS });
        }
        let passes = backlit_core::passes(target);
        for name in settings.disable_pass.iter_mut().chain(settings.run_pass.iter_mut().flatten()) {
            *name = present_name(&passes, name).to_owned();
        }
        let mut plan =
            Plan { input, input_target, settings, passes, needs_tools, from_run_line: false, caveats: Vec::new() };
        if input == InputKind::Asm || is_hex {
            plan.keep_checker_settings();
        } else if input == InputKind::Mir && plan.settings.run_pass.is_none() && !plan.settings.ignore_run_line {
            plan.follow_run_line(&query.source);
        }
        Ok(plan)
    }

    pub fn present_name<'a>(&'a self, pass: &'a str) -> &'a str {
        present_name(&self.passes, pass)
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

    pub fn mir_passes(&self) -> Option<MirPasses> {
        if self.input != InputKind::Mir {
            return None;
        }
        let offered = self.passes.iter().filter(|pass| pass.takes_pasted_mir).map(|pass| pass.name.clone()).collect();
        Some(MirPasses { offered, chosen: self.settings.run_pass.clone(), from_run_line: self.from_run_line })
    }
}

pub fn compile_options(query: &Query, settings: &Settings) -> CompileOptions {
    let mut options = machine_options(settings);
    options.preprocessor.defines = settings.defines.clone();
    // The page asked clang for the lines, and shows them by lighting them.
    options.omit_line_directives = query.language.is_some();
    // No two loaders are equal, so one would keep the compiler from reusing its work on IR.
    if !query.files.is_empty() && backlit_core::input_kind(query.code()) == InputKind::Asm {
        options.preprocessor.loader = Some(loader(&query.files));
    }
    options
}

pub fn check_options(query: &Query, settings: &Settings) -> CheckOptions {
    let mut options = CheckOptions::default();
    options.cpu = settings.cpu.clone();
    options.hvx = settings.hvx;
    options.preprocessor = compile_options(query, settings).preprocessor;
    options
}

fn machine_options(settings: &Settings) -> CompileOptions {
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
