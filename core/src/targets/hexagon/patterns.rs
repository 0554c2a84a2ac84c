//! The parts of Hexagon's larger passes that have switches of their own.

use crate::pass::Pattern;

pub(super) const COMPOUND_OPERATIONS: Pattern = Pattern::new("hexagon-compound-ops");
pub(super) const BIT_FIELDS: Pattern = Pattern::new("hexagon-bit-fields");
pub(super) const MEMORY_UPDATES: Pattern = Pattern::new("hexagon-memops");
pub(super) const SAVE_ROUTINES: Pattern = Pattern::new("hexagon-save-routines");
pub(super) const NEW_PREDICATES: Pattern = Pattern::new("hexagon-new-predicates");
pub(super) const NEW_VALUE_STORES: Pattern = Pattern::new("hexagon-new-value-stores");
pub(super) const NEW_VALUE_JUMPS: Pattern = Pattern::new("hexagon-nvj");
pub(super) const ACROSS_BLOCKS: Pattern = Pattern::new("hexagon-global-sched");
