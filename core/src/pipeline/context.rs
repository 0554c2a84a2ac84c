//! What a pass may use while it runs.

use super::Patterns;
use crate::ir;
use crate::report::{Problem, Reason};
use crate::targets::Backend;

/// What a pass may use besides the function.
pub(crate) struct PassCx<'a> {
    /// Coerces to a `&dyn codegen::Machine` and a `&dyn lir::Machine`.
    pub machine: &'a dyn Backend,
    pub cpu: Cpu,

    /// The IR that the function came from. Pasted MIR has none.
    pub source: Option<Source<'a>>,
    /// The function's `target-features`, such as `+neon,-thumb-mode`.
    pub features: &'a str,
    /// Passes that can check their own result should.
    pub verify: bool,
    pub patterns: Patterns,
    pub log: Log,
}

impl PassCx<'_> {
    /// Whether the function was pasted as MIR, so that LLVM's passes, not ours, come before and after this one.
    pub fn is_pasted(&self) -> bool {
        self.source.is_none()
    }
}

/// A function of an IR module.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub module: &'a ir::Module,
    /// What the module was read from. A pass that reads another function from it sets [`Log::read_other_bodies`].
    pub text: &'a str,
    pub id: ir::GlobalId,
}

/// The core that code is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cpu {
    /// One of [`Target::cpus`](crate::Target::cpus).
    pub name: &'static str,
    /// Its position in that list.
    pub index: usize,
}

/// Where a pass leaves its reasons and its problems.
#[derive(Default)]
pub(crate) struct Log {
    wants_remarks: bool,
    pub reasons: Vec<Reason>,
    /// An error here refuses the function once the pass returns.
    pub problems: Vec<Problem>,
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

    /// `reason` is called only if remarks are wanted.
    pub fn remark(&mut self, reason: impl FnOnce() -> Reason) {
        if self.wants_remarks {
            self.reasons.push(reason());
        }
    }

    pub fn problem(&mut self, problem: Problem) {
        self.problems.push(problem);
    }
}
