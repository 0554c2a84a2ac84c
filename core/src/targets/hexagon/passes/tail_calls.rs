//! The pass `tail-calls`.

use crate::codegen::{MirPassCx, tail_calls};
use crate::mir::Function;
use crate::targets::hexagon::instructions::tail_call_for;

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    tail_calls::convert(func, cx, &tail_call_for);
}
