//! `si-insert-hard-clauses`: puts `s_clause` before a run of loads or of stores, so that no other wave's accesses come
//! between them. Only RDNA needs that: on CDNA, every such run is a clause. Needs the final order of the instructions.

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Function, InstId, OpFlags, Operand, Place};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::{Unit, op};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// The instruction could count to 63, but gfx11 may fail on more than this.
const MAX_LENGTH: usize = 32;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if !AmdgpuSubtarget::of(cx).is_rdna() {
        return;
    }
    for position in 0..func.layout.len() {
        let kinds: Vec<_> = func.insts(func.layout[position]).map(|id| (id, clause_kind(func, id))).collect();
        let runs = kinds.chunk_by(|(_, first), (_, second)| first.is_some() && first == second);
        for clause in runs.flat_map(|run| run.chunks(MAX_LENGTH)) {
            let [(first, Some((_, stores))), _, ..] = *clause else { continue };
            let origin = func[first].origin;
            func.insert(Place::Before(first), make(op::S_CLAUSE, &[Operand::Imm(clause.len() as i64 - 1)], origin));
            let message = || format!("{} {} form a clause", clause.len(), if stores { "stores" } else { "loads" });
            cx.log.remark(|| Remark::done(origin, message()).routine());
        }
    }
}

/// What the members of a clause share: the unit, and whether they store. None for an atomic, and for LDS.
fn clause_kind(func: &Function, id: InstId) -> Option<(Unit, bool)> {
    let unit = match Unit::of(func[id].opcode) {
        Unit::Global | Unit::Scratch | Unit::Buffer => Unit::Global,
        unit @ (Unit::Flat | Unit::ScalarMemory) => unit,
        Unit::Scalar | Unit::Vector | Unit::Lds | Unit::None => return None,
    };
    let [loads, stores] = [OpFlags::MAY_LOAD, OpFlags::MAY_STORE].map(|flag| func.effects(id).contains(flag));
    if loads == stores { None } else { Some((unit, stores)) }
}
