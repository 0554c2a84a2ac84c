//! Drops the `killed` and `dead` flags that an edit has made stale.
//!
//! Only pasted MIR has `killed` flags, and LLVM relies on them when it goes on. A missing flag is always safe.

use super::{Function, Inst, RegFlags, RegOperand, VReg, Walk};

/// For a pass that has made virtual registers live longer, and does not know which.
pub(crate) fn clear_kill_flags(func: &mut Function) {
    clear_kill_flags_of(func, &|_| true);
}

/// Drops `killed` from the virtual registers that now live longer.
pub(crate) fn clear_kill_flags_of(func: &mut Function, lives_longer: &dyn Fn(VReg) -> bool) {
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        for operand in func[id].regs_mut() {
            if operand.reg.virt().is_some_and(lives_longer) {
                operand.flags -= RegFlags::KILLED;
            }
        }
    }
}

impl Inst {
    /// Drops `killed` and `dead` from the operands whose register may now be live after this instruction.
    pub fn clear_liveness_flags(&mut self, may_be_live: impl Fn(&RegOperand) -> bool) {
        for operand in self.regs_mut() {
            if may_be_live(operand) {
                operand.flags -= RegFlags::KILLED | RegFlags::DEAD;
            }
        }
    }
}
