//! Lets variables on the stack share a place if their lifetimes are disjoint, as `llvm.lifetime.start` and `.end` mark
//! them. The smaller `alloca` is replaced by the larger, so every later pass sees that the two are one object.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::IrPassCx;
use super::edit::{Replacements, name_or};
use crate::diagnostics::Remark;
use crate::graph::coloring::{Direction, Event, color};
use crate::ir::{Function, FunctionFlags, FunctionRef, Inst, InstData, Intrinsic, Op, Value};

/// Through how many `getelementptr`s an address is traced to its object.
const MAX_DEPTH: usize = 8;

struct Variable {
    alloca: Inst,
    size: u64,
    align: u32,
}

pub(crate) fn run(func: &mut Function, header: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    // The stack protector goes by the type of each variable.
    let protectors = FunctionFlags::SSP | FunctionFlags::SSPSTRONG | FunctionFlags::SSPREQ;
    if header.module[header.id].attributes().is_some_and(|own| own.flags.intersects(protectors)) {
        return;
    }
    let Some(variables) = variables(func) else { return };
    let numbers: FxHashMap<Inst, usize> =
        variables.iter().enumerate().map(|(nth, variable)| (variable.alloca, nth)).collect();
    let mut events = vec![Vec::new(); func.blocks.len()];
    for (block, data) in func.blocks.iter() {
        let markers = data.insts.iter().filter_map(|&inst| marker(&func[inst]));
        events[block.index()]
            .extend(markers.filter_map(|(alloca, is_live)| Some(Event { object: *numbers.get(&alloca)?, is_live })));
    }
    let fits = |kept: usize, merged: usize| variables[kept].align >= variables[merged].align;
    let places = color(&func.cfg(), Direction::Forward, &events, variables.len(), &fits);

    let (mut replacements, mut shared) = (Replacements::default(), FxHashSet::default());
    for (merged, kept) in variables.iter().zip(places.into_iter().map(|kept| variables[kept].alloca)) {
        if merged.alloca != kept {
            cx.log.remark(|| {
                let [own, other] = [merged.alloca, kept].map(|alloca| name_or(func, alloca, "a variable"));
                let message = format!("{own} shares the place of {other}, which saves {} bytes of stack", merged.size);
                Remark::done(func[merged.alloca].span, message)
                    .label(func[kept].span, "never live at the same time")
                    .routine()
            });
            replacements.replace(merged.alloca, Value::Inst(kept));
            shared.insert(kept);
        }
    }
    if !shared.is_empty() {
        replacements.apply(func);
        forget_types(func, &shared);
    }
}

/// The object that an instruction starts or ends the life of, and whether it starts it.
fn marker(inst: &InstData) -> Option<(Inst, bool)> {
    match (inst.op.intrinsic()?, inst.args.last()?) {
        (Intrinsic::LifetimeStart, &Value::Inst(object)) => Some((object, true)),
        (Intrinsic::LifetimeEnd, &Value::Inst(object)) => Some((object, false)),
        _ => None,
    }
}

/// The variables of fixed size whose life has a marked start, the largest first. None if they cannot share.
fn variables(func: &Function) -> Option<Vec<Variable>> {
    let entry = &func.blocks.values().next()?.insts;
    entry.iter().filter(|&&inst| matches!(func[inst].op, Op::Alloca { .. })).nth(1)?;
    let mut started = FxHashSet::default();
    for inst in func.instructions().map(|inst| &func[inst]) {
        match (&inst.op, marker(inst)) {
            (Op::Call(call), _) if call.attributes.contains(FunctionFlags::RETURNS_TWICE) => return None,
            // Older IR may mark an object through another pointer.
            (_, Some((object, _))) if !matches!(func[object].op, Op::Alloca { .. }) => return None,
            (_, Some((object, true))) => _ = started.insert(object),
            _ => {}
        }
    }
    let mut variables = Vec::new();
    // A variable must be defined wherever those that take its place are used.
    for &alloca in entry.iter().take_while(|&&inst| matches!(func[inst].op, Op::Alloca { .. })) {
        if let (Op::Alloca { ty, align }, Some(1)) = (&func[alloca].op, func.as_unsigned(func[alloca].args[0]))
            && started.contains(&alloca)
            && func[alloca].ty == func[entry[0]].ty
        {
            variables.push(Variable { alloca, size: func.pool.size_of(*ty), align: *align });
        }
    }
    variables.sort_by_key(|variable| Reverse((variable.size, variable.align)));
    Some(variables)
}

/// A shared place holds objects of several types, so `!tbaa` no longer tells apart the accesses that may reach it.
fn forget_types(func: &mut Function, shared: &FxHashSet<Inst>) {
    for inst in func.instructions().collect::<Vec<_>>() {
        let address = match func[inst].op {
            Op::Store(_) => func[inst].args[1],
            _ if func[inst].op.access().is_some() => func[inst].args[0],
            _ => continue,
        };
        let base = |&value: &Value| {
            func.definition(value).filter(|def| matches!(def.op, Op::GetElementPtr(_))).map(|def| def.args[0])
        };
        let may_be_shared = match std::iter::successors(Some(address), base).take(MAX_DEPTH).last() {
            Some(Value::Inst(object)) => shared.contains(&object) || !matches!(func[object].op, Op::Alloca { .. }),
            _ => false,
        };
        if let (true, Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access, _)) =
            (may_be_shared, &mut func.insts[inst].op)
        {
            access.tbaa = None;
        }
    }
}
