//! The rows of the support table that belong to this target.

use crate::ir::SettingKind::*;
use crate::support::{Row, honoured};

pub(super) const ROWS: &[Row] =
    &[honoured(Triple, &["*"], "it names this target"), honoured(Feature, &["*"], "it chooses the subtarget")];
