//! What Hexagon tells the shared machine passes.

use crate::codegen::schedule::DependenceKind;
use crate::codegen::{BranchKind, SpillSlot, Subtarget, natural_spill_slot};
use crate::diagnostics::Span;
use crate::mir::{Block, Function, Inst, InstFlags, InstId, MemFlags, OpFlags, Opcode, Operand, PhysReg, RegClass};
use crate::report::{Stats, TrackedBits};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::instructions::instr_of;
use crate::targets::hexagon::isa::{self, Addressing, Attrs, ISA, class, mask, op, reg};
use crate::targets::hexagon::passes::branch_relax;
use crate::targets::hexagon::passes::packetize::may_share_packet;
use crate::targets::hexagon::timing;

/// Those that calls clobber come first.
#[rustfmt::skip]
const WORDS: [PhysReg; 29] = {
    use reg::*;
    [R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R12, R13, R14, R15, R28, R10, R11,
     R16, R17, R18, R19, R20, R21, R22, R23, R24, R25, R26, R27]
};

const PAIRS: [PhysReg; 14] = {
    use reg::*;
    [D0, D1, D2, D3, D4, D6, D7, D5, D8, D9, D10, D11, D12, D13]
};

const PREDICATES: [PhysReg; 4] = [reg::P0, reg::P1, reg::P2, reg::P3];

/// A class that is spilled to registers of another, and the instructions that spill and reload it.
const REGISTER_SPILLS: [(RegClass, RegClass, [Opcode; 2]); 3] = [
    (class::PredRegs, class::IntRegs, [op::C2_tfrpr, op::C2_tfrrp]),
    (class::ModRegs, class::IntRegs, [op::A2_tfrcrr, op::A2_tfrrcr]),
    (class::HvxQR, class::HvxVR, [op::V6_vandqrt, op::V6_vandvrt]),
];

impl Subtarget for HexagonSubtarget {
    fn tracked_bits(&self, func: &Function, lines: &[(InstId, u32)]) -> Vec<TrackedBits> {
        crate::targets::hexagon::passes::bits::describe(func, lines)
    }

    /// None of the passes for pasted MIR can put an instruction into a bundle.
    fn unsupported_instruction(&self, func: &Function, _pass: &str) -> Option<(InstId, &'static str)> {
        let bundled = func.all_insts().find(|&id| func[id].is_bundled())?;
        Some((bundled, "a bundled instruction"))
    }

    fn measure(&self, func: &Function) -> Stats {
        func.final_size.unwrap_or_else(|| {
            let mut stats = Stats::default();

            for &block in &func.layout {
                stats += if func.frame.is_laid_out {
                    branch_relax::BlockSize::of(func, block, self.core).stats
                } else {
                    estimate(func, block)
                };
            }
            stats
        })
    }

    fn allocation_order(&self, _func: &Function, class: RegClass) -> Vec<PhysReg> {
        match class {
            class::HvxVR => return (reg::V0.0..=reg::V31.0).map(PhysReg).collect(),
            class::HvxWR => return (reg::W0.0..=reg::W15.0).map(PhysReg).collect(),
            class::HvxQR | class::ModRegs => return ISA.members(class).to_vec(),
            _ => {}
        }
        WORDS
            .into_iter()
            .chain(PAIRS)
            .chain(PREDICATES)
            .filter(|&reg| ISA.contains(class, reg) && !self.is_reserved(reg))
            .collect()
    }

    fn tracked_registers(&self) -> &[PhysReg] {
        &self.allocatable
    }

    fn is_callee_saved(&self, reg: PhysReg) -> bool {
        ISA.mask_keeps(mask::HexagonCSR, reg) && (!self.is_reserved(reg) || self.is_allocatable(reg))
    }

    fn spill_class(&self, class: RegClass) -> Option<RegClass> {
        REGISTER_SPILLS.iter().find(|row| row.0 == class).map(|row| row.1)
    }

    fn spill_slot_layout(&self, func: &Function, class: RegClass) -> (u32, u32) {
        let bytes = self.vector_bytes();
        match class {
            class::HvxVR => (bytes, bytes),
            class::HvxWR => (2 * bytes, bytes),
            _ => natural_spill_slot(func, class),
        }
    }

    /// `vand` moves a vector predicate to a vector and back, given a word in which no byte is zero.
    fn complete_register_spills(&self, func: &mut Function) {
        let lacks_mask =
            |inst: &Inst| matches!(inst.opcode, op::V6_vandqrt | op::V6_vandvrt) && inst.operands.len() == 2;
        let moves: Vec<InstId> = func.all_insts().filter(|&id| lacks_mask(&func[id])).collect();
        if moves.is_empty() {
            return;
        }
        let ones = func.new_vreg(class::IntRegs);
        func.emit(func.start_of(func.entry()), op::A2_tfrsi, &[Operand::def(ones), Operand::Imm(-1)], func.origin);
        for id in moves {
            func[id].operands.push(Operand::read(ones));
        }
    }

    fn spill(&self, func: &Function, reg: PhysReg, class: RegClass, slot: SpillSlot) -> Inst {
        let ([store, _], value) = (spill_opcodes(class), Operand::read(reg));
        match slot {
            SpillSlot::Stack(object) => func.make(store, &[Operand::Frame(object), Operand::Imm(0), value], Span::NONE),
            SpillSlot::Reg(slot) => func.make(store, &[Operand::def(slot), value], Span::NONE),
        }
    }

    fn reload(&self, func: &Function, reg: PhysReg, class: RegClass, slot: SpillSlot) -> Inst {
        let ([_, load], value) = (spill_opcodes(class), Operand::def(reg));
        match slot {
            SpillSlot::Stack(object) => func.make(load, &[value, Operand::Frame(object), Operand::Imm(0)], Span::NONE),
            SpillSlot::Reg(slot) => func.make(load, &[value, Operand::read(slot)], Span::NONE),
        }
    }

    fn register_reuse_distance(&self) -> u32 {
        3
    }

    fn is_rematerializable(&self, func: &Function, id: InstId) -> bool {
        match func[id].opcode {
            op::A2_tfrsi | op::A2_tfrpi | op::A2_combineii | op::A4_combineii | op::CONST32 | op::CONST64 => true,
            op::C4_addipc | op::PS_fi | op::PS_true | op::PS_false => true,
            op::V6_vd0 | op::PS_vdd0 | op::PS_qtrue | op::PS_qfalse => true,
            // An argument on the stack is its own spill slot.
            op::L2_loadri_io | op::L2_loadrd_io | op::V6_vL32b_ai | op::PS_vloadrw_ai
                if matches!(func[id].operands[1], Operand::Frame(_)) =>
            {
                func.access(id).is_some_and(|access| access.flags.contains(MemFlags::INVARIANT) && !access.is_ordered())
            }
            _ => false,
        }
    }

    fn jump(&self, func: &Function, to: Block, origin: Span) -> Inst {
        func.make(op::J2_jump, &[Operand::Block(to)], origin)
    }

    fn branch_kind(&self, inst: &Inst) -> Option<BranchKind> {
        match inst.opcode {
            op::PS_jmprett | op::PS_jmpretf | op::L4_return_t | op::L4_return_f => Some(BranchKind::Return),
            _ if inst.target().is_none() || !ISA.flags(inst.opcode).contains(OpFlags::BRANCH) => None,
            op::J2_jump => Some(BranchKind::Always),
            op::ENDLOOP0 | op::ENDLOOP1 => Some(BranchKind::LoopEnd),
            other => isa::inverse(other).map(|_| BranchKind::Conditional),
        }
    }

    fn invert_branch(&self, inst: &mut Inst) {
        inst.opcode = isa::inverse(inst.opcode).unwrap_or(inst.opcode);
    }

    fn is_barrier(&self, func: &Function, id: InstId) -> bool {
        func.effects(id).contains(OpFlags::BARRIER) && !isa::info(func[id].opcode).has(Attrs::PREDICATED)
    }

    fn base_and_offset(&self, inst: &Inst) -> Option<(Operand, i64)> {
        let info = isa::info(inst.opcode);
        let is_masked = || {
            ISA.operands(inst.opcode).get(usize::from(info.defs)).and_then(|first| first.class) == Some(class::HvxQR)
        };
        let base =
            usize::from(info.defs) + usize::from(info.predicate.is_some() || (info.has(Attrs::HVX) && is_masked()));
        match info.addressing {
            Addressing::BaseImm if inst.opcode != op::S2_allocframe => {
                Some((inst.operands[base], inst.operands.get(base + 1)?.imm()?))
            }
            Addressing::PostIncrement => Some((inst.operands[base], 0)),
            _ => None,
        }
    }

    fn latency(&self, writer: &Inst, written: usize, reader: &Inst, read: usize) -> u32 {
        timing::latency(self.core, writer.opcode, written, reader.opcode, read)
    }

    /// A reader that can take the result within its packet need not wait.
    fn issue_delay(&self, writer: &Inst, written: usize, reader: &Inst, read: usize) -> u32 {
        let kind = DependenceKind::Data { written: written as u8, read: read as u8 };
        if writer.opcode == crate::mir::op::IMPLICIT_DEF || may_share_packet(writer, reader, kind) {
            return 0;
        }
        self.latency(writer, written, reader, read)
    }

    fn issue_width(&self) -> u32 {
        if self.core.full_size().is_some() { 3 } else { 4 }
    }

    fn issue_units(&self, inst: &Inst) -> u32 {
        if inst.is_copy() { 0b1111 } else { isa::info(inst.opcode).slots(self.core).into() }
    }

    fn pressure_limits(&self) -> [u32; 2] {
        [10, 3]
    }

    fn tail_duplication_limit(&self) -> u32 {
        3
    }

    fn is_plain_move(&self, to: PhysReg, from: PhysReg) -> bool {
        PREDICATES.contains(&to) == PREDICATES.contains(&from)
    }

    /// Only these fit in duplexes and compounds.
    fn is_compact(&self, reg: PhysReg) -> bool {
        ISA.contains(class::GeneralSubRegs, reg) || ISA.contains(class::GeneralDoubleLow8Regs, reg)
    }

    fn is_frame_register(&self, reg: PhysReg) -> bool {
        matches!(reg, reg::R29 | reg::R30 | reg::R31)
    }

    fn frees_stack(&self, inst: &Inst) -> bool {
        !inst.flags.contains(InstFlags::FRAME_SETUP) && inst.defs().any(|def| def.reg == reg::R29.into())
    }

    fn is_unordered(&self, reg: PhysReg) -> bool {
        matches!(reg, reg::PC | reg::USR | reg::USR_OVF)
    }
}

/// The instructions that spill and reload a value of `class`.
fn spill_opcodes(class: RegClass) -> [Opcode; 2] {
    match class {
        _ if let Some(&(.., opcodes)) = REGISTER_SPILLS.iter().find(|row| row.0 == class) => opcodes,
        class::HvxVR => [op::V6_vS32b_ai, op::V6_vL32b_ai],
        class::HvxWR => [op::PS_vstorerw_ai, op::PS_vloadrw_ai],
        _ if ISA.class_bits(class) == 64 => [op::S2_storerd_io, op::L2_loadrd_io],
        _ => [op::S2_storeri_io, op::L2_loadri_io],
    }
}

/// The size of a block that still has pseudo-instructions, each of which counts as a word.
fn estimate(func: &Function, block: Block) -> Stats {
    let mut stats = Stats::default();
    for id in func.insts(block).filter(|&id| !func[id].is_phi() && !func.effects(id).contains(OpFlags::META)) {
        let is_extended = !func.effects(id).contains(OpFlags::VARIADIC) && instr_of(&func[id]).extended;
        stats += Stats::new(1, 1 + u32::from(is_extended), 0);
    }
    stats
}
