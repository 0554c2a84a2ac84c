//! The pass `machine-cse`: shares constants, addresses, loads of the constant pool, tuples of registers and the far
//! parts of offsets, and then makes a constant from a near one with a single `add` or `sub`. Needs SSA form.

use crate::codegen::MirPassCx;
use crate::codegen::machine_cse::{self, Policy, Sharing};
use crate::diagnostics::Remark;
use crate::graph::Dominators;
use crate::mir::{self, Address, Base, Function, InstId, Operand, Place, Symbol};
use crate::pass::Log;
use crate::targets::arm::instr::{self, Alu, InstrSet, Operand2};
use crate::targets::arm::isa::{as_a32, op};

/// From here on, an added immediate is taken for the far part of an offset.
const MIN_FAR_OFFSET: u32 = 256;
/// How far apart two constants may be for one to be made from the other.
const MAX_DISTANCE: i64 = 255;
/// Within how many instructions a constant must be used for that. One that waits longer should stay rematerializable.
const MAX_WAIT: usize = 6;

const POLICY: Policy = Policy { sharing, shares_phi_inputs: false, reuses_after_loops: true, hoists: true };

/// A `MOVi32imm` of a number, or of a symbol plus a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Constant {
    symbol: Option<(Symbol, u8)>,
    number: i64,
    /// Its position in the order of the dominator tree.
    position: usize,
    id: InstId,
}

pub(in crate::targets::arm) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let kept = machine_cse::run(func, cx, &POLICY);
    let mut constants: Vec<Constant> =
        kept.into_iter().enumerate().filter_map(|(position, id)| constant(func, id, position)).collect();
    constants.sort_unstable();
    if constants.len() < 2 {
        return;
    }
    let (analyses, mut rest) = (func.analyses(), &mut constants[..]);
    while let Some(&first) = rest.first() {
        let is_near = |other: &Constant| other.symbol == first.symbol && other.number - first.number <= MAX_DISTANCE;
        let near;
        (near, rest) = rest.split_at_mut(rest.partition_point(is_near));
        if near[near.len() - 1].number != first.number {
            near.sort_unstable_by_key(|constant| constant.position);
            derive_from_earlier(func, &analyses.dominators, near, cx.log);
        }
    }
}

fn sharing(func: &Function, id: InstId) -> Sharing {
    let inst = &func[id];
    let is_shareable = match (as_a32(inst.opcode), inst.operands.get(1)) {
        (op::MOVi32imm, _) => constant(func, id, 0).is_some(),
        // The stores of single lanes each put the same registers side by side.
        (mir::op::REG_SEQUENCE, _) => true,
        (opcode, _) if instr::is_costly_constant(opcode) => true,
        (op::LDRcp | op::VLDRS | op::VLDRD, Some(Operand::Address(address))) => {
            matches!(address.base, Base::ConstantPool(_))
        }
        (op::ADDri | op::SUBri, Some(base)) => {
            base.virt().is_some()
                && !inst.regs().any(instr::is_flags)
                && inst.operands[2].imm().is_some_and(|amount| amount as u32 >= MIN_FAR_OFFSET)
        }
        _ => false,
    };
    if is_shareable { Sharing::Allowed } else { Sharing::Never }
}

fn constant(func: &Function, id: InstId, position: usize) -> Option<Constant> {
    let (symbol, number) = match (as_a32(func[id].opcode), func[id].operands[1]) {
        (op::MOVi32imm, Operand::Imm(number)) => (None, i64::from(number as u32)),
        (op::MOVi32imm, Operand::Address(Address { base: Base::Symbol(symbol), offset, flags })) => {
            (Some((symbol, flags)), i64::from(offset))
        }
        _ => return None,
    };
    Some(Constant { symbol, number, position, id })
}

/// Takes constants that are near each other, in the order of the dominator tree.
fn derive_from_earlier(func: &mut Function, dominators: &Dominators, constants: &[Constant], log: &mut Log) {
    let mut source = constants[0];
    for &constant in &constants[1..] {
        let (Some(above), Some(block)) = (func.block_of(source.id), func.block_of(constant.id)) else { continue };
        if !dominators.dominates(above, block) {
            source = constant;
        } else if is_used_soon(func, constant.id) {
            let (origin, distance) = (func[constant.id].origin, constant.number - source.number);
            let (alu, step) = (if distance > 0 { Alu::Add } else { Alu::Sub }, distance.unsigned_abs() as u32);
            log.remark(|| Remark::done(origin, format!("made a constant from one that is {step} away")).routine());
            let operands = [func[constant.id].operands[0], func[source.id].operands[0].as_read()];
            let set = InstrSet::of(func[constant.id].opcode);
            func.insert(Place::Before(constant.id), set.alu(alu, &operands, Operand2::Imm(step), origin));
            func.remove(constant.id);
        }
    }
}

fn is_used_soon(func: &Function, id: InstId) -> bool {
    let mut later = std::iter::successors(func.next(id), |&id| func.next(id)).take(MAX_WAIT);
    later.any(|other| func[other].reads().any(|read| read.reg.virt() == func[id].result()))
}
