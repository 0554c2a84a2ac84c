//! Finds aliases that lead back to themselves.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::diagnostics::Diagnostic;
use crate::ir::{ConstData, ConstExpr, Global, GlobalId, GlobalKind, Linkage, Pool};

/// Reports each cycle once, and leaves the alias that closes it undefined.
pub(super) fn remove_cycles(
    globals: &mut PrimaryMap<GlobalId, Global>,
    pool: &Pool,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut reached_from: SecondaryMap<GlobalId, Option<GlobalId>> = SecondaryMap::new();
    for start in globals.keys() {
        let mut id = start;
        while reached_from[id].is_none()
            && let Some(next) = aliasee(&globals[id], pool)
        {
            reached_from[id] = Some(start);
            if reached_from[next] == Some(start) {
                let alias = &mut globals[id];
                let message = format!("the alias `@{}` is part of a cycle of aliases", alias.name);
                diagnostics
                    .push(Diagnostic::error("type", alias.span, message).help("let it name a function or a variable"));
                alias.linkage = Linkage::AvailableExternally;
            }
            id = next;
        }
    }
}

fn aliasee(global: &Global, pool: &Pool) -> Option<GlobalId> {
    let GlobalKind::Alias(mut constant) = global.kind else { return None };
    loop {
        match pool[constant] {
            ConstData::Address(id, _) => return Some(id),
            ConstData::Expr(
                ConstExpr::Offset(inner, _) | ConstExpr::Cast(_, inner) | ConstExpr::Binary(_, inner, _),
            ) => constant = inner,
            _ => return None,
        }
    }
}
