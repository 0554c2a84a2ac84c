//! What MIR says about a function that matters to the printer alone.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::yaml::Field;
use crate::mir::{Block, InstId, MemFlags, PhysReg, Text, VReg};

/// The part of a pasted function that the machine IR does not model.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// Nothing says which form the function is in, and without virtual registers it is in all of them.
    pub fits_any_form: bool,
    pub accesses: PrimaryMap<AccessNoteId, AccessNote>,
    /// The names of the function's parameters in the embedded IR, without `%`.
    pub parameters: Vec<Box<str>>,
    /// For each of the leading parameters that fit a word: its own bits, and whether the caller fills the rest with
    /// their sign rather than with zeros.
    pub word_parameters: Vec<(u32, bool)>,
    /// It was read with [`Dialect::loose_operands`](super::Dialect).
    pub(super) has_loose_operands: bool,
    /// The fields of the YAML document, in order. Those that the model holds keep only their key.
    pub(super) fields: Vec<Field>,
    pub(super) registers: FxHashMap<VReg, RegisterNote>,
    /// The lanes of the register at this position among a block's live-ins.
    pub(super) lanes: FxHashMap<(Block, usize), (PhysReg, Text)>,
    /// For each constant of the pool, its other fields.
    pub(super) constants: Vec<Vec<Field>>,
    pub(super) jump_table_kind: Option<Text>,
    /// The entries of `callSites` and `calledGlobals`, which name their instruction by its position.
    pub(super) calls: Vec<CallNote>,
}

#[derive(Clone, Default)]
pub(super) struct RegisterNote {
    /// A register bank, `_`, or a class that the tables lack.
    pub class: Option<Text>,
    /// A type of generic MIR, such as `s32`.
    pub ty: Option<Text>,
    /// Those of its YAML fields that are not empty.
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub(super) struct CallNote {
    pub list: &'static str,
    pub inst: InstId,
    pub fields: Vec<Field>,
}

/// An entry of [`Notes::accesses`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AccessNoteId(u32);
entity_impl!(AccessNoteId, "note");

/// The rest of a memory operand.
#[derive(Clone, Default)]
pub(crate) struct AccessNote {
    /// Such as `%ir.p` or `constant-pool`.
    pub pointer: Option<Text>,
    /// From `pointer`.
    pub offset: i64,
    /// Such as `!tbaa !3, !noalias !7`.
    pub metadata: Option<Text>,
    /// The size that was read. The note does not hold for an access that has been resized.
    pub(super) size: u32,
    /// Flags that follow from the pointer, and were not written.
    pub(super) implied: MemFlags,
    pub(super) target_flags: Option<Text>,
    /// The scope and orderings of an atomic access.
    pub(super) ordering: Option<Text>,
    /// Such as `(s32)`.
    pub(super) ty: Option<Text>,
    pub(super) base_align: u64,
}
