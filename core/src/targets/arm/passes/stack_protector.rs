//! The pass `stack-protector`: copies `__stack_chk_guard` into the frame on entry, and compares it on each way out.
//! Needs SSA form, as selection left it.

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, Span, counted};
use crate::ir::FunctionFlags;
use crate::mir::{
    self, Address, Base, Block, Edge, FrameIndex, Function, InstId, MemAccess, MemFlags, MemObject, ObjectKind,
    OpFlags, Operand, Place, SymbolKind,
};
use crate::targets::arm::instr::{self, Alu, Cc, LoadStore, Operand2, WORD, Width};
use crate::targets::arm::isa::{mask, op};

/// The size from which plain `ssp` takes an object for a buffer, unless the function names another.
const BUFFER_BYTES: u64 = 8;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let Some(header) = cx.source.and_then(|source| source.module[source.id].function()) else { return };
    let attributes = &header.attributes;
    let least_size = match attributes.flags {
        flags if flags.intersects(FunctionFlags::SSPREQ | FunctionFlags::SSPSTRONG) => 0,
        flags if flags.contains(FunctionFlags::SSP) => {
            attributes.get("stack-protector-buffer-size").and_then(|size| size.parse().ok()).unwrap_or(BUFFER_BYTES)
        }
        _ => return,
    };
    let mut own = func.frame.objects.values().filter(|object| !object.fixed);
    let has_buffer = own.any(|object| object.kind == ObjectKind::VariableSized || object.size >= least_size);
    if !has_buffer && !attributes.flags.contains(FunctionFlags::SSPREQ) {
        let message = "the function gets no stack guard: its frame holds nothing that could overflow";
        return cx.log.remark(|| Remark::missed(func.origin, message).help("`sspreq` asks for a guard in any case"));
    }

    let slot = func.frame.add(ObjectKind::Variable, 4, 4);
    func.frame.guard = Some(slot);
    let takes_parameter = |&id: &InstId| func[id].reads().any(|read| read.reg.phys().is_some()) && func[id].is_copy();
    let start =
        func.insts(func.entry()).find(|id| !takes_parameter(id)).map_or(Place::End(func.entry()), Place::Before);
    let guard = load_guard(func, start);
    access_slot(func, start, slot, guard);

    let is_return = |&id: &InstId| func.effects(id).contains(OpFlags::RETURN);
    let returns: Vec<InstId> = func.layout.iter().filter_map(|&block| func.last(block)).filter(is_return).collect();
    if !returns.is_empty() {
        let failure = add_failure_block(func);
        returns.iter().for_each(|&id| check_before(func, id, slot, failure));
    }
    let message =
        || format!("a stack guard is stored on entry and checked before {}", counted(returns.len() as u32, "return"));
    cx.log.remark(|| Remark::done(func.origin, message()));
}

/// The load stays one instruction until registers are allocated, so that not even the guard's address is spilled.
fn load_guard(func: &mut Function, place: Place) -> Operand {
    let guard = func.new_vreg(WORD);
    let id = func.emit(place, mir::op::LOAD_STACK_GUARD, &[Operand::def(guard)], func.origin);
    func.add_access(id, MemAccess::new(MemFlags::LOAD | MemFlags::VOLATILE, 4, 4));
    Operand::read(guard)
}

fn access_slot(func: &mut Function, place: Place, slot: FrameIndex, data: Operand) {
    let transfer = LoadStore::plain(Width::Word, data, Operand::Frame(slot), 0);
    let id = func.insert(place, transfer.build(func.origin));
    let direction = if transfer.loads() { MemFlags::LOAD } else { MemFlags::STORE };
    func.add_access(id, MemAccess::new(direction | MemFlags::VOLATILE, 4, 4).at(MemObject::Stack(slot), 0));
}

fn add_failure_block(func: &mut Function) -> Block {
    let block = func.new_block();
    func.layout.push(block);
    let routine = Address::new(Base::Symbol(func.symbols.intern(SymbolKind::External, "__stack_chk_fail")), 0);
    func.append(
        block,
        instr::build(op::BL, &[Operand::Address(routine), Operand::RegMask(mask::CSR_AAPCS)], Span::NONE),
    );
    block
}

/// Moves the return to a block of its own, with all from the first write of a register that it passes on.
fn check_before(func: &mut Function, exit: InstId, slot: FrameIndex, failure: Block) {
    let Some(block) = func.block_of(exit) else { return };
    let mut missing: Vec<_> = func[exit]
        .reads()
        .map(|read| read.reg)
        .filter(|reg| reg.phys().is_some_and(|reg| reg != crate::targets::arm::isa::reg::SP))
        .collect();
    let (rest, origin) = (func.new_block(), func[exit].origin);
    func.layout.push(rest);
    func.move_to(exit, Place::End(rest));
    while let Some(id) = func.last(block).filter(|_| !missing.is_empty()) {
        missing.retain(|&reg| func[id].defs().all(|def| def.reg != reg));
        func.move_to(id, func.start_of(rest));
    }
    let (end, kept) = (Place::End(block), func.new_vreg(WORD));
    access_slot(func, end, slot, Operand::def(kept));
    let guard = load_guard(func, end);
    func.append(block, Alu::Cmp.build(&[guard], Operand2::Reg(Operand::read(kept)), origin));
    func.append(block, instr::jump(failure, Cc::Ne, origin));
    func.append(block, instr::jump(rest, Cc::Al, origin));
    func[block]
        .successors
        .extend([Edge::with_probability(failure, Some(0.0)), Edge::with_probability(rest, Some(1.0))]);
}
