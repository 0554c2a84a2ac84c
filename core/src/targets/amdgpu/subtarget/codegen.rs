//! What the shared machine passes ask of the subtarget.

use std::sync::LazyLock;

use super::AmdgpuSubtarget;
use crate::codegen::{BranchKind, SpillSlot, Subtarget};
use crate::diagnostics::Span;
use crate::mir::{Block, Function, Inst, InstId, OpFlags, Opcode, Operand, PhysReg, RegClass};
use crate::report::Stats;
use crate::targets::amdgpu::instructions;
use crate::targets::amdgpu::isa::op::{S_BRANCH, S_MOV_B32};
use crate::targets::amdgpu::isa::{ISA, Unit, class, op, reg};
use crate::targets::amdgpu::passes::{frame, load_store_opt};
use crate::targets::amdgpu::registers::{RegFile, dwords, is_lane_mask};

static TRACKED: LazyLock<Vec<PhysReg>> = LazyLock::new(|| {
    let registers = [class::SGPR_32, class::VGPR_32, class::AGPR_32].into_iter().flat_map(|class| ISA.members(class));
    registers.copied().chain([reg::VCC_LO, reg::VCC_HI]).collect()
});

impl Subtarget for AmdgpuSubtarget {
    fn measure(&self, func: &Function) -> Stats {
        let (mut count, mut bytes) = (0, 0);
        for inst in func.all_insts().map(|id| &func[id]) {
            if !inst.is_debug() && !ISA.flags(inst.opcode).contains(OpFlags::META) {
                count += u32::from(!inst.is_bundled());
                bytes += instructions::size(func, inst);
            }
        }
        Stats::new(count, bytes / 4, 0)
    }

    fn unsupported_instruction(&self, func: &Function, _pass: &str) -> Option<(InstId, &'static str)> {
        load_store_opt::unsupported_instruction(func)
    }

    fn allocation_order(&self, func: &Function, class: RegClass) -> Vec<PhysReg> {
        let mut order = ISA.members(class).to_vec();
        if RegFile::of_class(class) != RegFile::Scalar {
            let allocatable = self.allocatable_registers(func, RegFile::of_class(class));
            order.retain(|&reg| dwords(reg).all(|dword| allocatable.binary_search(&dword).is_ok()));
            return order;
        }
        let reserved_pair = self.reserved_pair();
        order.retain(|&reg| dwords(reg).all(|dword| self.is_allocatable_sgpr(func, dword, reserved_pair)));
        // A lane mask in `vcc` lets its instructions use the 32-bit encoding.
        if let Some(position) = order.iter().position(|&reg| reg == self.wave.vcc) {
            order[..=position].rotate_right(1);
        }
        order
    }

    /// The table has the lane masks of waves with 32 lanes, and gfx1100's accesses, which cannot reach AGPRs.
    fn operand_class(&self, opcode: Opcode, position: usize, declared: RegClass) -> RegClass {
        if Unit::of(opcode) == Unit::Scratch && position == 0 && !self.is_rdna() {
            let either_file = [class::AV_32, class::AV_64, class::AV_96, class::AV_128];
            return either_file.into_iter().find(|&class| ISA.has_subclass(class, declared)).unwrap_or(declared);
        }
        let is_mask = opcode == op::SI_IF || (Unit::of(opcode) == Unit::Vector && is_lane_mask(opcode, position));
        if is_mask && self.wave.lanes == 64 { class::SReg_64 } else { declared }
    }

    fn tracked_registers(&self) -> &[PhysReg] {
        &TRACKED
    }

    fn is_callee_saved(&self, _reg: PhysReg) -> bool {
        false
    }

    fn spill(&self, _func: &Function, reg: PhysReg, _class: RegClass, slot: SpillSlot) -> Inst {
        frame::spill_code(Operand::read(reg), slot)
    }

    fn reload(&self, _func: &Function, reg: PhysReg, _class: RegClass, slot: SpillSlot) -> Inst {
        frame::spill_code(Operand::def(reg), slot)
    }

    fn is_rematerializable(&self, func: &Function, id: InstId) -> bool {
        matches!(func[id].opcode, S_MOV_B32 | op::V_MOV_B32_e32 | op::V_ACCVGPR_WRITE_B32_e64)
            && func[id].operands[1].imm().is_some()
    }

    /// The selector and `si-lower-control-flow` must see the same graph.
    fn can_split_edges(&self) -> bool {
        false
    }

    fn jump(&self, _func: &Function, to: Block, origin: Span) -> Inst {
        instructions::make(S_BRANCH, &[Operand::Block(to)], origin)
    }

    fn branch_kind(&self, inst: &Inst) -> Option<BranchKind> {
        match inst.opcode {
            S_BRANCH => Some(BranchKind::Always),
            opcode => instructions::inverse_branch(opcode).map(|_| BranchKind::Conditional),
        }
    }

    fn invert_branch(&self, inst: &mut Inst) {
        inst.opcode = instructions::inverse_branch(inst.opcode).unwrap_or(inst.opcode);
    }
}
