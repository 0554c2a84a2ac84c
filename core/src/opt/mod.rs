//! Passes on LLVM IR. They turn what a front end emits without optimization into what the legalizer expects from an
//! optimizer, and cost one quick look at code that is clean already.
//!
//! From `unreachableblockelim` on, every block is reachable between passes.

mod dce;
mod edit;
mod inline;
mod instsimplify;
mod loop_rotate;
mod lower_invoke;
mod simplifycfg;
mod sroa;

use crate::OptLevel;
use crate::ir::{FunctionFlags, GlobalId, Module};
use crate::pipeline::{Pass, Run};
use crate::report::Problem;

pub(crate) const PASSES: &[Pass] =
    &passes(Pass::required("inline", Run::Ir(inline::marked), "Inlines the functions that are marked `alwaysinline`"));

/// For a target that has no calls.
pub(crate) const PASSES_INLINING_ALL: &[Pass] =
    &passes(Pass::required("inline", Run::Ir(inline::all), "Inlines every function that has a body"));

const fn passes(inline: Pass) -> [Pass; 8] {
    [
        Pass::required("lower-invoke", Run::Ir(lower_invoke::run), "Turns `invoke` into a plain call"),
        inline,
        Pass::required("unreachableblockelim", Run::Ir(simplifycfg::remove_unreachable), "Removes unreachable blocks"),
        Pass::optional("loop-rotate", Run::Ir(loop_rotate::run), "Moves the test of a loop from its top to its bottom"),
        Pass::optional("sroa", Run::Ir(sroa::run), "Splits stack slots into scalars and keeps those in registers"),
        Pass::optional("instsimplify", Run::Ir(instsimplify::run), "Folds constants and simplifies instructions"),
        Pass::optional("simplifycfg", Run::Ir(simplifycfg::run), "Folds branches, merges blocks and forms `select`s"),
        Pass::optional("dce", Run::Ir(dce::run), "Removes instructions whose results are not needed"),
    ]
}

/// The one note on `optnone` for a module, if it is due.
pub(crate) fn optnone_note(module: &Module, level: OptLevel) -> Option<Problem> {
    let is_marked = |id: &GlobalId| {
        module[*id].function().is_some_and(|header| header.attributes.flags.contains(FunctionFlags::OPTNONE))
    };
    let first = module.definitions().find(is_marked).filter(|_| level != OptLevel::O0)?;
    let note =
        Problem::note("optnone", module[first].span, "`optnone` is ignored: functions that have it are optimized too");
    Some(note.help("choose -O0 to see the code without optimization"))
}
