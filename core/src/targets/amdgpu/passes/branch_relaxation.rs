//! `branch-relaxation`: marks the branches whose 16-bit offset may not reach their target. Such a branch is lowered
//! to a computed jump. Needs the final order of the blocks.

use cranelift_entity::SecondaryMap;

use crate::codegen::MirPassCx;
use crate::mir::{Block, Function, InstFlags, Operand};
use crate::targets::amdgpu::instructions;
use crate::targets::amdgpu::isa::op::SI_PC_ADD_REL_OFFSET;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

const LONG_BRANCH_BYTES: u32 = 24;
const MAX_BRANCH_DISTANCE: u32 = (1 << 17) - 8;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    // Every branch is counted as a long one, so that marking one moves no other out of range.
    let (mut block_addresses, mut branches, mut address) = (SecondaryMap::<Block, u32>::new(), Vec::new(), 0u32);
    for &block in &func.layout {
        block_addresses[block] = address;
        for id in func.insts(block) {
            if let Some(target) = func[id].target() {
                branches.push((id, address, target));
                address += LONG_BRANCH_BYTES;
            } else {
                // An address may be lowered with a wait in it.
                address +=
                    instructions::size(func, &func[id]) + if func[id].opcode == SI_PC_ADD_REL_OFFSET { 4 } else { 0 };
            }
        }
    }
    for (id, address, target) in branches {
        if address.abs_diff(block_addresses[target]) > MAX_BRANCH_DISTANCE {
            func[id].flags |= InstFlags::FAR;
            func[id].operands.push(Operand::implicit_def(AmdgpuSubtarget::of(cx).reserved_pair()));
        }
    }
}
