//! Calls the profiling hooks that `-pg` and `-finstrument-functions` ask for.

use super::{Legalizer, Lowered};
use crate::ir::Setting;
use crate::lir::{Call, Effects, Op};

pub(super) const ON_ENTRY: [&str; 2] = ["instrument-function-entry-inlined", "instrument-function-entry"];
pub(super) const ON_EXIT: [&str; 2] = ["instrument-function-exit", "instrument-function-exit-inlined"];

impl Legalizer<'_> {
    pub(super) fn call_hooks(&mut self, attributes: [&str; 2]) -> Lowered<()> {
        for attribute in attributes {
            if let Some(hook) = self.attributes.string(attribute)
                && !self.b.func.attributes.is_naked
            {
                self.call_hook(hook)?;
            }
        }
        Ok(())
    }

    fn call_hook(&mut self, hook: &Setting) -> Lowered<()> {
        // Each hook has its own convention, so an unknown one cannot be called.
        match hook.value.trim_start_matches('\u{1}') {
            name @ ("mcount" | ".mcount" | "_mcount" | "__mcount" | "__cyg_profile_func_enter_bare") => {
                self.b.call_routine(name, &[], &[], Effects::Any);
            }
            name @ ("__cyg_profile_func_enter" | "__cyg_profile_func_exit") => {
                let pointer = self.b.pointer_type(0);
                self.b.func.frame.needs_frame_pointer = true;
                let args =
                    [self.global_address(self.source.id, 0, pointer), self.b.op(Op::ReturnAddress, pointer, &[])];
                self.b.call_routine(name, &args, &[], Effects::Any);
            }
            name if name.starts_with("llvm.") && self.b.subtarget.intrinsic(name).is_some() => {
                self.b.call(Call { intrinsic: name.into(), ..Call::default() }, &[]);
            }
            _ => return Err(hook.refuse("the convention of this hook is not known")),
        }
        Ok(())
    }
}
