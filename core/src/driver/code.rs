//! A function in any of its forms.

use crate::{ir, lir, mir};

#[expect(clippy::large_enum_variant, reason = "it is made once, and changed in place")]
pub(crate) enum Code {
    Ir(ir::Function),
    Legal(lir::Function),
    Machine(mir::Function),
}
