//! The pass `stack-protector`: copies `__stack_chk_guard` into the frame on entry, and compares it on each way out.
//! Frame layout puts the copy above all other objects, so that an overrun changes it before any saved register.

use super::{Builder, Call, Cond, Effects, Extension, Function, LirPassCx, Op, Part, Signature, Type, Value};
use crate::diagnostics::{Remark, counted};
use crate::graph::Block;
use crate::ir::{FunctionAttributes, FunctionFlags};
use crate::mir::{FrameIndex, MemAccess, MemFlags, MemObject, ObjectKind, SymbolKind};

/// The size from which plain `ssp` takes an object for a buffer, unless the function names another.
const BUFFER_BYTES: u64 = 8;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let Some(attributes) = cx.source.and_then(|source| source.module[source.id].attributes()) else { return };
    let levels = FunctionFlags::SSP | FunctionFlags::SSPSTRONG | FunctionFlags::SSPREQ;
    if !attributes.flags.intersects(levels) || func.attributes.is_naked {
        return;
    }
    if !needs_guard(func, attributes) {
        let message = "the function gets no stack guard: its frame holds nothing that could overflow";
        return cx.log.remark(|| Remark::missed(func.span, message).help("`sspreq` asks for a guard in any case"));
    }

    let slot = func.frame.add(ObjectKind::Variable, 4, 4);
    func.frame.guard = Some(slot);
    let returns: Vec<Block> =
        func.order.iter().copied().filter(|&block| func.op(func.terminator(block)) == Op::Return).collect();
    let (entry, span) = (func.entry(), func.span);
    let mut b = Builder::new(func, cx.subtarget);
    b.span = span;
    store_guard(&mut b, entry, slot);
    let failure = failure_block(&mut b);
    for &block in &returns {
        check_guard(&mut b, block, slot, failure);
    }
    func.reorder();
    func.sweep();
    let returns = counted(returns.len() as u32, "return");
    cx.log.remark(|| Remark::done(span, format!("a stack guard is stored on entry and checked before {returns}")));
}

fn needs_guard(func: &Function, attributes: &FunctionAttributes) -> bool {
    if attributes.flags.contains(FunctionFlags::SSPREQ) {
        return true;
    }
    let min_size = match attributes.get("stack-protector-buffer-size") {
        _ if attributes.flags.contains(FunctionFlags::SSPSTRONG) => 0,
        size => size.and_then(|size| size.parse().ok()).unwrap_or(BUFFER_BYTES),
    };
    let mut own = func.frame.objects.values().filter(|object| !object.fixed);
    own.any(|object| object.kind == ObjectKind::VariableSized || object.size >= min_size)
}

fn store_guard(b: &mut Builder<'_>, entry: Block, slot: FrameIndex) {
    let rest = std::mem::take(&mut b.func[entry].body);
    b.block = entry;
    let (guard, address) = (load_guard(b), b.func.leaf(Op::Slot(slot, 0), Type::I32));
    b.store(address, guard, volatile_word(MemFlags::STORE).at(MemObject::Stack(slot), 0));
    b.func[entry].body.extend(rest);
}

fn failure_block(b: &mut Builder<'_>) -> Block {
    b.block = b.func.new_block();
    b.call_routine("__stack_chk_fail", &[], &[], Effects::Any);
    b.emit(Op::Unreachable, Type::Void, &[]);
    b.block
}

/// Moves the return to a block of its own, with the `musttail` call before it if there is one.
fn check_guard(b: &mut Builder<'_>, block: Block, slot: FrameIndex, failure: Block) {
    let body = &b.func[block].body;
    let must_be_tail = |&node: &Value| matches!(b.func.op(node), Op::Call(call) if b.func.calls[call].must_be_tail);
    let start = body.iter().position(must_be_tail).unwrap_or(body.len() - 1);
    let exit = b.func[block].body.split_off(start);

    b.block = block;
    let address = b.func.leaf(Op::Slot(slot, 0), Type::I32);
    let kept = b.load(Type::I32, address, volatile_word(MemFlags::LOAD).at(MemObject::Stack(slot), 0), Extension::Zero);
    let guard = load_guard(b);
    let (is_intact, rest) = (b.cmp(Cond::Eq, kept, guard), b.func.new_block());
    b.branch(is_intact, [rest, failure], Some(1.0));
    b.block = rest;
    for node in exit {
        b.place(node);
        for result in b.func.results(node) {
            b.func[result].block = rest.into();
        }
    }
}

/// A target that has `llvm.stackguard` keeps it one instruction until registers are allocated, so that not even the
/// guard's address is spilled.
fn load_guard(b: &mut Builder<'_>) -> Value {
    const INTRINSIC: &str = "llvm.stackguard";
    if b.subtarget.intrinsic(INTRINSIC).is_some() {
        let signature = Signature { results: vec![Part::plain(Type::I32, 0)], ..Signature::default() };
        return b.call(Call { intrinsic: INTRINSIC.into(), signature, ..Call::default() }, &[])[0];
    }
    let symbol = b.func.symbols.intern(SymbolKind::External, "__stack_chk_guard");
    let address = b.func.leaf(Op::Symbol(symbol, 0), Type::I32);
    b.load(Type::I32, address, volatile_word(MemFlags::LOAD), Extension::Zero)
}

fn volatile_word(direction: MemFlags) -> MemAccess {
    MemAccess::new(direction | MemFlags::VOLATILE, 4, 4)
}
