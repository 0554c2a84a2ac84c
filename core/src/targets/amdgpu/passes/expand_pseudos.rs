//! `postrapseudos`: turns copies into moves, and drops the instructions that only informed the compiler.

use smallvec::SmallVec;

use crate::codegen::MirPassCx;
use crate::mir::{Function, InstId, Operand, PhysReg, Place, Walk, op};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::isa::op::*;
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
            op::IMPLICIT_DEF | op::KILL | WAVE_BARRIER | SCHED_BARRIER | SCHED_GROUP_BARRIER | IGLP_OPT => {}
            _ => continue,
        }
        func.remove(id);
    }
}

fn add_moves(func: &mut Function, copy: InstId, to: PhysReg, from: PhysReg) {
    let mut pairs: SmallVec<[_; 4]> = dwords(to).zip(dwords(from)).collect();
    let opcode = match (RegFile::of_reg(to), RegFile::of_reg(from)) {
        (RegFile::Scalar, _) if pairs.len() == 2 => {
            pairs = [(to, from)][..].into();
            S_MOV_B64
        }
        (RegFile::Scalar, _) => S_MOV_B32,
        (RegFile::Accumulator, RegFile::Accumulator) => V_ACCVGPR_MOV_B32,
        (RegFile::Accumulator, _) => V_ACCVGPR_WRITE_B32_e64,
        (RegFile::Vector, RegFile::Accumulator) => V_ACCVGPR_READ_B32_e64,
        (RegFile::Vector, _) => V_MOV_B32_e32,
    };
    // Tuples may overlap.
    if pairs[0].0 > pairs[0].1 {
        pairs.reverse();
    }
    for (to, from) in pairs {
        func.insert(Place::Before(copy), make(opcode, &[Operand::def(to), Operand::read(from)], func[copy].origin));
    }
}
