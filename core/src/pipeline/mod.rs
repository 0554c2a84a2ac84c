//! Pipelines are tables. This module has the type of a row, and the rows that targets share.

pub(crate) mod ir_passes;
pub(crate) mod lir_passes;
pub(crate) mod shared;

use crate::codegen::MirPassCx;
use crate::diagnostics::Diagnostic;
use crate::ir::FunctionRef;
use crate::lir::LirPassCx;
use crate::mir::Form;
use crate::opt::IrPassCx;
use crate::pass::Pattern;
use crate::{CompileOptions, OptLevel, OptionError, ir, lir, mir};

/// One pass. A name stands once in a target's pipeline.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub name: &'static str,
    /// LLVM's spelling, where that is not `name`.
    pub llvm_name: Option<&'static str>,
    /// A name that it had in an earlier release, which flags and links may still hold.
    pub former_name: Option<&'static str>,
    pub description: &'static str,
    /// An optional pass runs at `-O2` only, and the code stays right without it.
    pub optional: bool,
    /// Whether it is safe on any MIR of its form, not only on what our own passes leave.
    pub takes_pasted_mir: bool,
    pub run: Run,
}

/// What a pass takes and gives. A pass refuses a function by logging an error.
#[derive(Clone, Copy)]
pub(crate) enum Run {
    Ir(fn(&mut ir::Function, FunctionRef<'_>, &mut IrPassCx<'_>)),
    Legalize(fn(&ir::Function, FunctionRef<'_>, &mut LirPassCx<'_>) -> Result<lir::Function, Diagnostic>),
    Legal(fn(&mut lir::Function, &mut LirPassCx<'_>)),
    Select(fn(lir::Function, &mut MirPassCx<'_>) -> mir::Function),
    Machine(Form, fn(&mut mir::Function, &mut MirPassCx<'_>)),
    Pattern(Pattern),
}

impl Pass {
    pub const fn required(name: &'static str, run: Run, description: &'static str) -> Pass {
        Pass { name, llvm_name: None, former_name: None, description, optional: false, takes_pasted_mir: false, run }
    }

    pub const fn optional(name: &'static str, run: Run, description: &'static str) -> Pass {
        Pass { optional: true, ..Pass::required(name, run, description) }
    }

    pub const fn pattern(pattern: Pattern, description: &'static str) -> Pass {
        Pass::optional(pattern.name, Run::Pattern(pattern), description)
    }

    pub const fn also_on_pasted_mir(self) -> Pass {
        Pass { takes_pasted_mir: true, ..self }
    }

    pub const fn called_by_llvm(self, name: &'static str) -> Pass {
        Pass { llvm_name: Some(name), ..self }
    }

    #[expect(dead_code, reason = "no pass has been renamed yet")]
    pub const fn formerly(self, name: &'static str) -> Pass {
        Pass { former_name: Some(name), ..self }
    }

    pub fn as_pattern(&self) -> Option<Pattern> {
        if let Run::Pattern(pattern) = self.run { Some(pattern) } else { None }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.llvm_name == Some(name) || self.former_name == Some(name)
    }

    /// The form of code that it takes, in words.
    pub fn needs(&self) -> &'static str {
        match self.run {
            Run::Ir(_) | Run::Legalize(_) => "LLVM IR",
            Run::Legal(_) | Run::Select(_) => "legal IR",
            Run::Pattern(_) => "a later pass, which applies it",
            Run::Machine(Form::Ssa, _) => "MIR in SSA form",
            Run::Machine(Form::Virtual, _) => "MIR without phis",
            Run::Machine(Form::Allocated, _) => "MIR with physical registers",
        }
    }
}

/// All passes of a target in order, in groups so that targets can share some.
pub(crate) struct Pipeline(pub &'static [&'static [Pass]]);

impl Pipeline {
    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> + Clone {
        self.0.iter().copied().flatten()
    }

    pub fn pass_named(&self, name: &str) -> Result<&'static Pass, OptionError> {
        let found = self.passes().find(|pass| pass.is_named(name));
        found.ok_or_else(|| OptionError::unknown("pass", name, self.passes().map(|pass| pass.name)))
    }

    /// The passes that run by default, less those that are switched off or come after the stop.
    pub fn chosen_passes(&self, options: &CompileOptions) -> Result<Vec<&'static Pass>, OptionError> {
        let mut disabled = Vec::new();
        for name in &options.disable_pass {
            let pass = self.pass_named(name)?;
            if !pass.optional {
                return Err(OptionError::new(format!("`{name}` cannot be switched off: the code needs it")));
            }
            disabled.push(pass.name);
        }
        let last = options.stop_after.as_deref().map(|name| self.pass_named(name)).transpose()?;
        let count = last.and_then(|last| self.passes().position(|pass| pass.name == last.name));
        let is_on =
            |pass: &&Pass| !pass.optional || (options.opt_level != OptLevel::O0 && !disabled.contains(&pass.name));
        Ok(self.passes().take(count.map_or(usize::MAX, |position| position + 1)).filter(is_on).collect())
    }
}
