//! The parts of Hexagon's larger passes that have switches of their own.

use crate::pipeline::Pattern;

pub(super) const COMPOUND_OPERATIONS: Pattern = Pattern { name: "hexagon-compound-ops", number: 8 };
pub(super) const BIT_FIELDS: Pattern = Pattern { name: "hexagon-bit-fields", number: 9 };
pub(super) const MEMORY_UPDATES: Pattern = Pattern { name: "hexagon-memops", number: 10 };
pub(super) const SAVE_ROUTINES: Pattern = Pattern { name: "hexagon-save-routines", number: 11 };
pub(super) const NEW_PREDICATES: Pattern = Pattern { name: "hexagon-new-predicates", number: 12 };
pub(super) const NEW_VALUE_STORES: Pattern = Pattern { name: "hexagon-new-value-stores", number: 13 };
pub(super) const NEW_VALUE_JUMPS: Pattern = Pattern { name: "hexagon-nvj", number: 14 };
pub(super) const ACROSS_BLOCKS: Pattern = Pattern { name: "hexagon-global-sched", number: 15 };
