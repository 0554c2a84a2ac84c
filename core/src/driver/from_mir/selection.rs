//! Chooses the passes that run on a pasted function, and says why a pass does not.

use crate::codegen::Subtarget;
use crate::diagnostics::{Diagnostic, counted};
use crate::mir::text::opcode_name;
use crate::mir::{Form, Function, Inst, InstFlags, OpFlags, op};
use crate::pass::Log;
use crate::pipeline::{Pass, Pipeline, Run};
use crate::{CompileOptions, OptLevel, OptionError};

/// The passes that the options ask for.
pub(super) struct PassSelection<'a> {
    pipeline: &'a Pipeline,
    options: &'a CompileOptions,
    passes: Vec<&'static Pass>,
}

impl<'a> PassSelection<'a> {
    pub fn new(pipeline: &'a Pipeline, options: &'a CompileOptions) -> Result<PassSelection<'a>, OptionError> {
        let mut passes = pipeline.chosen_passes(options)?;
        if let Some(names) = &options.run_pass {
            passes = names.iter().map(|name| pipeline.pass_named(name)).collect::<Result<_, _>>()?;
            passes.retain(|pass| !options.disable_pass.iter().any(|name| pass.is_named(name)));
        } else {
            passes.retain(|pass| pass.optional && pass.takes_pasted_mir);
        }
        Ok(PassSelection { pipeline, options, passes })
    }

    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// The passes to run on one function. A pass that was named and does not fit its form is an error.
    pub fn passes_for(&self, func: &mut Function, subtarget: &dyn Subtarget, log: &mut Log) -> Vec<&'static Pass> {
        if self.options.run_pass.is_some() {
            if func.notes.as_ref().is_some_and(|notes| notes.fits_any_form) {
                func.form = self.passes.first().and_then(|pass| pasted_form(pass)).unwrap_or(func.form);
            }
            if let Some(pass) = self.passes.iter().find(|pass| pasted_form(pass) != Some(func.form)) {
                log.report(wrong_form(pass, func));
                return Vec::new();
            }
        }
        let mut passes = self.passes.clone();
        passes.retain(|pass| pasted_form(pass) == Some(func.form));
        if passes.is_empty() && self.options.run_pass.as_ref().is_none_or(|names| !names.is_empty()) {
            log.report(self.no_pass_applies(func));
        }
        passes.retain(|pass| match unsupported(pass, func, subtarget) {
            Some(diagnostic) => {
                log.report(diagnostic);
                false
            }
            None => true,
        });
        if !passes.is_empty() {
            log.diagnostics.extend(unmodelled_operands(func));
        }
        passes
    }

    fn no_pass_applies(&self, func: &Function) -> Diagnostic {
        let note =
            |why: &str| Diagnostic::note("pass-not-run", func.origin, format!("no pass ran on `{}`: {why}", func.name));
        let candidates = self.pipeline.passes().filter(|pass| pass.takes_pasted_mir);
        let fitting = candidates.clone().filter(|pass| pasted_form(pass) == Some(func.form));
        let fitting: Vec<String> = fitting.map(|pass| format!("`{}`", pass.name)).collect();
        if fitting.is_empty() {
            let mut diagnostic =
                note(&format!("it {}, and no pass takes pasted MIR in that form", describe(func.form)));
            for pass in candidates {
                let source = format!("`llc -stop-before={}`", pass.llvm_name.unwrap_or(pass.name));
                diagnostic = diagnostic.with_note(format!("`{}` takes {}, from {source}", pass.name, pass.needs()));
            }
            return diagnostic;
        }
        let why = match self.options {
            CompileOptions { run_pass: Some(_), .. } => "the chosen passes are switched off",
            CompileOptions { opt_level: OptLevel::O0, .. } => "optional passes do not run at `-O0`",
            CompileOptions { stop_after: Some(_), .. } => "those that fit it come after the stop, or are switched off",
            _ => "those that fit it are switched off",
        };
        note(why).with_note(format!("these would fit it: {}", fitting.join(", ")))
    }
}

/// The form in which a pass takes pasted MIR, if it does.
fn pasted_form(pass: &Pass) -> Option<Form> {
    match pass.run {
        Run::Machine(form, _) if pass.takes_pasted_mir => Some(form),
        _ => None,
    }
}

fn describe(form: Form) -> &'static str {
    match form {
        Form::Ssa => "is in SSA form",
        Form::Virtual => "has left SSA form",
        Form::Allocated => "has its registers allocated",
    }
}

fn wrong_form(pass: &Pass, func: &Function) -> Diagnostic {
    if !pass.takes_pasted_mir {
        let diagnostic =
            Diagnostic::error("wrong-form", func.origin, format!("`{}` cannot run on pasted MIR", pass.name));
        return diagnostic.help("it runs when Backlit compiles LLVM IR");
    }
    let message = format!("`{}` needs {}, but `{}` {}", pass.name, pass.needs(), func.name, describe(func.form));
    let mut diagnostic = Diagnostic::error("wrong-form", func.origin, message);
    if pasted_form(pass) == Some(Form::Allocated)
        && let Some(id) = func.all_insts().find(|&id| func[id].regs().any(|operand| operand.reg.virt().is_some()))
    {
        diagnostic = diagnostic.label(func[id].origin, "this uses a virtual register");
    }
    diagnostic.help(format!("`llc -stop-before={}` gives MIR in that form", pass.llvm_name.unwrap_or(pass.name)))
}

/// Why a pass must leave the whole function alone, if it must.
fn unsupported(pass: &Pass, func: &Function, subtarget: &dyn Subtarget) -> Option<Diagnostic> {
    let is_generic = |&id: &_| opcode_name(func, &func[id]).starts_with("G_");
    let generic = func.all_insts().find(is_generic).map(|id| (id, "a generic instruction of GlobalISel"));
    let (id, what) = generic.or_else(|| subtarget.unsupported_instruction(func, pass.name))?;
    let message = format!("`{}` did not run on `{}`: it does not understand {what}", pass.name, func.name);
    Some(Diagnostic::warning("pass-not-run", func.origin, message).label(func[id].origin, "this is the first one"))
}

/// The instructions that passes would work on, but for an operand. The reader has already named the unknown opcodes.
fn unmodelled_operands(func: &Function) -> Option<Diagnostic> {
    let is_opaque_anyway = |inst: &Inst| {
        matches!(inst.opcode, op::UNKNOWN | op::INLINEASM | op::INLINEASM_BR)
            || func.isa.flags(inst.opcode).intersects(OpFlags::CALL | OpFlags::META | OpFlags::SIDE_EFFECTS)
    };
    let insts = func.all_insts().map(|id| &func[id]);
    let mut skipped = insts.filter(|inst| inst.flags.contains(InstFlags::UNKNOWN_EFFECTS) && !is_opaque_anyway(inst));
    let first = skipped.next()?;
    let count = counted(1 + skipped.count() as u32, "instruction");
    let message = format!("the passes leave {count} of `{}` alone, starting with this one", func.name);
    let note = Diagnostic::note("pass-not-run", first.origin, message);
    Some(note.with_note("it has an operand or a register class that Backlit does not model, so it may do anything"))
}
