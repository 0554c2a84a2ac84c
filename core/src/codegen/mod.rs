//! The parts of code generation that all targets share. They know a target only as a [`Subtarget`].

pub(crate) mod block_placement;
pub(crate) mod branch_folding;
pub(crate) mod branches;
pub(crate) mod copy_propagation;
pub(crate) mod dead_code;
pub(crate) mod frame_layout;
pub(crate) mod if_conversion;
pub(crate) mod inline_asm;
pub(crate) mod lanes;
pub(crate) mod late_cleanup;
pub(crate) mod live_regs;
pub(crate) mod machine_cse;
pub(crate) mod regalloc;
pub(crate) mod register_pressure;
pub(crate) mod schedule;
pub(crate) mod selection;
pub(crate) mod shrink_wrap;
pub(crate) mod stack_slot_coloring;
mod subtarget;
pub(crate) mod tail_calls;
pub(crate) mod tail_duplication;
pub(crate) mod tail_merging;
mod verify;

pub(crate) use self::subtarget::{BranchKind, ShortForm, SpillSlot, Subtarget, natural_spill_slot};
pub(crate) use self::verify::verify;

pub(crate) type MirPassCx<'a> = crate::pass::PassCx<'a, dyn Subtarget>;
