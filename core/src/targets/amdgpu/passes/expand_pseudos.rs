//! `postrapseudos`: turns copies into moves, and drops the instructions that only informed the compiler.

use crate::codegen::MirPassCx;
use crate::mir::{Function, InstId, Operand, PhysReg, Place, Walk, op};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::{S_MOV_B32, S_MOV_B64, SCHED_BARRIER, V_MOV_B32_e32, WAVE_BARRIER};
use crate::targets::amdgpu::registers::{RegFile, dwords};

pub(crate) fn run(func: &mut Function, _cx: &mut MirPassCx<'_>) {
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        match func[id].opcode {
            op::COPY => {
                if let (Some(to), Some(from)) = (func[id].operands[0].phys(), func[id].operands[1].phys()) {
                    add_moves(func, id, to, from);
                }
            }
            op::IMPLICIT_DEF | op::KILL | WAVE_BARRIER | SCHED_BARRIER => {}
            _ => continue,
        }
        func.remove(id);
    }
}

fn add_moves(func: &mut Function, copy: InstId, to: PhysReg, from: PhysReg) {
    let mut pairs: smallvec::SmallVec<[_; 4]> = dwords(to).zip(dwords(from)).collect();
    let opcode = match RegFile::of_reg(to) {
        RegFile::Scalar if pairs.len() == 2 => {
            pairs = [(to, from)][..].into();
            S_MOV_B64
        }
        RegFile::Scalar => S_MOV_B32,
        _ => V_MOV_B32_e32,
    };
    // Tuples may overlap.
    if pairs[0].0 > pairs[0].1 {
        pairs.reverse();
    }
    for (to, from) in pairs {
        func.insert(Place::Before(copy), make(opcode, &[Operand::def(to), Operand::read(from)], func[copy].origin));
    }
}
