//! The hazards of gfx90a and gfx942. Each asks for some *wait states* between two instructions: other instructions,
//! or the cycles of an `s_nop`. Only the hazards of instructions that can be selected are listed.

use super::{is_valu, is_vmem, mfma, operand, read, walk_back, writes, written};
use crate::graph::Cfg;
use crate::mir::{Function, Inst, InstId, OpFlags, Operand, PhysReg, Place, Walk};
use crate::targets::amdgpu::instructions::make;
use crate::targets::amdgpu::instructions::source_modifier::OP_SEL_1;
use crate::targets::amdgpu::isa::{self, Encoding, ISA, OperandName, Traits, Unit, op, reg};
use crate::targets::amdgpu::registers::{RegFile, dwords};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

struct Hazard {
    /// On gfx90a, and on gfx942.
    wait_states: [u8; 2],
    between: fn(earlier: &Inst, later: &Inst) -> bool,
}

const MAX_WAIT_STATES: u8 = 5;
/// The most wait states of one `s_nop`.
const MAX_NOP: u8 = 16;

const HAZARDS: &[Hazard] = &[
    // A vector instruction writes an SGPR that a vector memory instruction reads.
    Hazard {
        wait_states: [5, 5],
        between: |earlier, later| is_vmem(later) && valu_feeds(earlier, later, RegFile::Scalar),
    },
    // The same, and a vector instruction reads it.
    Hazard {
        wait_states: [0, 2],
        between: |earlier, later| is_valu(later) && valu_feeds(earlier, later, RegFile::Scalar),
    },
    // The same, and it selects the lane of a `v_readlane` or a `v_writelane`.
    Hazard {
        wait_states: [4, 4],
        between: |earlier, later| {
            matches!(later.opcode, op::V_READLANE_B32 | op::V_WRITELANE_B32)
                && is_valu(earlier)
                && operand(later, OperandName::Src1).is_some_and(|lane| writes(earlier, lane))
        },
    },
    // A vector instruction writes the `vcc` that `v_div_fmas` reads.
    Hazard {
        wait_states: [4, 4],
        between: |earlier, later| {
            matches!(later.opcode, op::V_DIV_FMAS_F32_e64 | op::V_DIV_FMAS_F64_e64)
                && is_valu(earlier)
                && writes(earlier, reg::VCC)
        },
    },
    // A vector instruction writes a VGPR that one lane is read from.
    Hazard {
        wait_states: [0, 1],
        between: |earlier, later| {
            matches!(later.opcode, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32)
                && valu_feeds(earlier, later, RegFile::Vector)
        },
    },
    // A transcendental result is read by a vector instruction of another kind.
    Hazard {
        wait_states: [0, 1],
        between: |earlier, later| {
            let is_transcendental = |inst: &Inst| Traits::of(inst.opcode).contains(Traits::TRANSCENDENTAL);
            is_transcendental(earlier)
                && is_valu(later)
                && !is_transcendental(later)
                && valu_feeds(earlier, later, RegFile::Vector)
        },
    },
    // A packed result is read or overwritten by a vector instruction. The bit that picks the high half of the first
    // source is the one by which other instructions write half a register, and LLVM waits for both alike.
    // Inline assembly may hold such an instruction.
    Hazard {
        wait_states: [0, 1],
        between: |earlier, later| {
            let modifiers = isa::operand_index(earlier.opcode, OperandName::Src0Modifiers);
            let bits = modifiers.and_then(|at| earlier.operands[at].imm()).unwrap_or(0);
            (bits & OP_SEL_1 != 0 || earlier.opcode == crate::mir::op::INLINEASM)
                && is_valu(later)
                && read(later).chain(written(later)).any(|reg| writes(earlier, reg))
        },
    },
    // Any instruction writes a VGPR that a DPP instruction reads.
    Hazard {
        wait_states: [2, 2],
        between: |earlier, later| {
            // An old operand counts even where its value does not matter.
            let mut sources = later.regs().filter(|source| !source.is_def()).filter_map(|source| source.reg.phys());
            Traits::of(later.opcode).contains(Traits::DPP)
                && sources.any(|reg| writes(earlier, reg) && RegFile::of_reg(reg) == RegFile::Vector)
        },
    },
    // The result of a dot product is read, unless as the sum of another of its kind, or is overwritten by another kind.
    Hazard {
        wait_states: [3, 3],
        between: |earlier, later| {
            if !Traits::of(earlier.opcode).contains(Traits::DOT) {
                return false;
            } else if later.opcode != earlier.opcode {
                return read(later).chain(written(later)).any(|reg| writes(earlier, reg));
            }
            [OperandName::Src0, OperandName::Src1]
                .into_iter()
                .filter_map(|name| operand(later, name))
                .any(|factor| writes(earlier, factor))
        },
    },
    // A vector instruction overwrites the data of a store of more than 64 bits.
    Hazard {
        wait_states: [1, 2],
        between: |earlier, later| is_valu(later) && wide_store_data(earlier).is_some_and(|data| writes(later, data)),
    },
    // A vector instruction of another kind writes what an MFMA reads.
    Hazard {
        wait_states: [2, 2],
        between: |earlier, later| {
            mfma::is_mfma(later)
                && is_valu(earlier)
                && !mfma::is_mfma(earlier)
                && read(later).any(|reg| writes(earlier, reg))
        },
    },
    // A hardware register is written, and then read or written again.
    Hazard {
        wait_states: [2, 2],
        between: |earlier, later| {
            let is_write = |inst: &Inst| matches!(inst.opcode, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32);
            is_write(earlier) && (is_write(later) || later.opcode == op::S_GETREG_B32)
        },
    },
];

pub(super) fn run(func: &mut Function, subtarget: &AmdgpuSubtarget) {
    let (cfg, has_mfma) = (func.cfg(), func.all_insts().any(|id| mfma::is_mfma(&func[id])));
    let reach = if has_mfma { mfma::MAX_WAIT_STATES } else { MAX_WAIT_STATES };
    let (mut walk, mut clause) = (Walk::all(), Clause::default());
    while let Some(id) = walk.next(func) {
        let mut needed = missing_wait_states(func, subtarget, &cfg, id, reach);
        if subtarget.may_replay && !clause.can_take(&func[id]) {
            needed = needed.max(1);
        }
        while needed > 0 {
            let count = needed.min(MAX_NOP);
            func.insert(Place::Before(id), make(op::S_NOP, &[Operand::Imm(i64::from(count) - 1)], func[id].origin));
            (needed, clause) = (needed - count, Clause::default());
        }
        clause.add(&func[id]);
    }
}

fn missing_wait_states(func: &Function, subtarget: &AmdgpuSubtarget, cfg: &Cfg, id: InstId, reach: u8) -> u8 {
    let (mut missing, column) = (0, usize::from(subtarget.encoding() == Encoding::Gfx942));
    walk_back(func, cfg, id, 0, &mut |earlier, passed| {
        for hazard in HAZARDS {
            if hazard.wait_states[column] > passed && (hazard.between)(earlier, &func[id]) {
                missing = missing.max(hazard.wait_states[column] - passed);
            }
        }
        missing = missing.max(mfma::wait_states(subtarget, earlier, &func[id]).saturating_sub(passed));
        let own = match earlier.opcode {
            op::S_NOP => earlier.operands[0].imm().unwrap_or(0) as u8 % MAX_NOP + 1,
            // Its text may hold no instruction.
            crate::mir::op::INLINEASM => 0,
            _ => 1,
        };
        if passed + own < reach { Some(passed + own) } else { None }
    });
    missing
}

/// Whether `earlier` writes a register of this file which `later` reads.
fn feeds(earlier: &Inst, later: &Inst, file: RegFile) -> bool {
    read(later).any(|reg| writes(earlier, reg) && RegFile::of_reg(reg) == file)
}

fn valu_feeds(earlier: &Inst, later: &Inst, file: RegFile) -> bool {
    is_valu(earlier) && feeds(earlier, later, file)
}

fn wide_store_data(inst: &Inst) -> Option<PhysReg> {
    let data = operand(inst, OperandName::Vdata)?;
    if ISA.flags(inst.opcode).contains(OpFlags::MAY_STORE) && dwords(data).count() > 2 { Some(data) } else { None }
}

/// Memory instructions of one kind that follow each other form a *soft clause*. After a page fault all of them may
/// be run again, so none may overwrite what one of them reads.
#[derive(Default)]
struct Clause {
    is_scalar: bool,
    read: Vec<PhysReg>,
    written: Vec<PhysReg>,
}

impl Clause {
    fn is_continued_by(&self, inst: &Inst) -> bool {
        if self.is_scalar { Unit::of(inst.opcode) == Unit::ScalarMemory } else { is_vmem(inst) }
    }

    fn can_take(&self, inst: &Inst) -> bool {
        if !self.is_continued_by(inst) || self.written.is_empty() {
            return true;
        }
        let is_read = |def: PhysReg| self.read.iter().copied().chain(read(inst)).any(|reg| ISA.overlap(reg, def));
        // A store could change what a load of the clause finds the second time.
        !ISA.flags(inst.opcode).contains(OpFlags::MAY_STORE)
            && !self.written.iter().copied().chain(written(inst)).any(is_read)
    }

    fn add(&mut self, inst: &Inst) {
        if !self.is_continued_by(inst) {
            self.read.clear();
            self.written.clear();
            self.is_scalar = Unit::of(inst.opcode) == Unit::ScalarMemory;
        }
        if self.is_continued_by(inst) {
            for reg in read(inst) {
                if !self.read.contains(&reg) {
                    self.read.push(reg);
                }
            }
            self.written.extend(written(inst));
        }
    }
}
