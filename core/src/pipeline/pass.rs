//! What a pass is, and what it may use while it runs.

use crate::report::{Problem, Reason};

/// Where a pass leaves its reasons and its problems.
#[derive(Default)]
pub(crate) struct Log {
    wants_remarks: bool,
    pub reasons: Vec<Reason>,
    /// An error here refuses the function once the pass returns.
    pub problems: Vec<Problem>,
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

/// The core that code is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cpu {
    /// One of [`Target::cpus`](crate::Target::cpus).
    pub name: &'static str,
    /// Its position in that list.
    pub index: usize,
}

/// What a pass may use besides the function.
pub(crate) struct PassCx<'a> {
    pub cpu: Cpu,
    pub level: crate::OptLevel,
    /// The function was pasted as MIR, so LLVM's passes, not ours, come before and after this one.
    pub pasted: bool,
    /// The function's `target-features`, such as `+neon,-thumb-mode`.
    pub features: &'a str,
    /// Passes that can check their own result should.
    pub verify: bool,
    pub log: Log,
}
