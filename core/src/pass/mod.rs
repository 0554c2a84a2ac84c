//! What a pass may use while it runs.

mod names;
mod patterns;

pub(crate) use self::names::InputNames;
pub(crate) use self::patterns::{Pattern, Patterns};
use crate::diagnostics::{Diagnostic, Remark};
use crate::ir::FunctionRef;

/// What a pass may use besides the function. `S` is the interface through which its layer sees the subtarget.
pub(crate) struct PassCx<'a, S: ?Sized> {
    pub subtarget: &'a S,
    /// The IR that the function came from. Pasted MIR has none.
    pub source: Option<FunctionRef<'a>>,
    /// Passes that can check their own result should.
    pub verify: bool,
    pub patterns: &'a Patterns,
    pub log: &'a mut Log,
}

impl<'a, S: ?Sized> PassCx<'a, S> {
    pub fn names(&self) -> InputNames<'a> {
        InputNames { text: self.source.map_or("", |source| source.text) }
    }

    /// Whether the function was pasted as MIR, so that LLVM's passes, not ours, come before and after this one.
    pub fn is_pasted(&self) -> bool {
        self.source.is_none()
    }
}

/// Where a pass leaves its remarks and its diagnostics.
#[derive(Default)]
pub(crate) struct Log {
    wants_remarks: bool,
    pub remarks: Vec<Remark>,
    /// An error here refuses the function once the pass returns.
    pub diagnostics: Vec<Diagnostic>,
    /// The function must then be compiled again even if its own text stays the same.
    pub read_other_bodies: bool,
}

impl Log {
    pub fn new(wants_remarks: bool) -> Log {
        Log { wants_remarks, ..Log::default() }
    }

    /// Whether anyone will read remarks. Analysis that only serves a remark should ask first.
    pub fn wants_remarks(&self) -> bool {
        self.wants_remarks
    }

    /// `remark` is called only if remarks are wanted.
    pub fn remark(&mut self, remark: impl FnOnce() -> Remark) {
        if self.wants_remarks {
            self.remarks.push(remark());
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }
}
