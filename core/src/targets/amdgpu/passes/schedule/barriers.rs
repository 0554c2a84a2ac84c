//! Which instructions may pass a barrier. The mask of `llvm.amdgcn.sched.barrier` names their classes, and a fence or a
//! barrier of the workgroup lets all pass that do not touch memory.

use crate::mir::{Function, Inst, OpFlags};
use crate::targets::amdgpu::isa::{ISA, Traits, Unit, op};
use crate::targets::amdgpu::matrix::Family;
use crate::targets::amdgpu::registers::RegFile;

/// The bits of a mask.
const ALU: u32 = 0x1;
const VALU: u32 = 0x2;
const SALU: u32 = 0x4;
const MATRIX: u32 = 0x8;
const VMEM: u32 = 0x10;
const VMEM_READ: u32 = 0x20;
const VMEM_WRITE: u32 = 0x40;
const LDS: u32 = 0x80;
const LDS_READ: u32 = 0x100;
const LDS_WRITE: u32 = 0x200;
const TRANSCENDENTAL: u32 = 0x400;

/// A kind of instruction that masks tell apart.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Valu,
    Salu,
    Matrix,
    Transcendental,
    VmemRead,
    VmemWrite,
    LdsRead,
    LdsWrite,
    /// No mask names it: a scalar load, or another barrier.
    Other,
    /// It only instructs the scheduler, and may stand anywhere.
    Hint,
}

/// For each class, the bits that name it.
const BITS: [u32; 10] = [
    ALU | VALU,
    ALU | SALU,
    ALU | MATRIX,
    ALU | TRANSCENDENTAL,
    VMEM | VMEM_READ,
    VMEM | VMEM_WRITE,
    LDS | LDS_READ,
    LDS | LDS_WRITE,
    0,
    0,
];

impl Class {
    pub fn of(func: &Function, inst: &Inst) -> Class {
        let (traits, writes) = (Traits::of(inst.opcode), ISA.flags(inst.opcode).contains(OpFlags::MAY_STORE));
        match Unit::of(inst.opcode) {
            _ if matches!(inst.opcode, op::SCHED_GROUP_BARRIER | op::IGLP_OPT) => Class::Hint,
            _ if Barriers::mask(inst).is_some() => Class::Other,
            Unit::Vector if Family::of(inst.opcode).is_some() => Class::Matrix,
            Unit::Vector if traits.contains(Traits::TRANSCENDENTAL) => Class::Transcendental,
            Unit::Vector => Class::Valu,
            Unit::Scalar => Class::Salu,
            Unit::Lds if writes => Class::LdsWrite,
            Unit::Lds => Class::LdsRead,
            unit if unit.is_vector_memory() && writes => Class::VmemWrite,
            unit if unit.is_vector_memory() => Class::VmemRead,
            Unit::None => match inst.operands.first().and_then(|result| RegFile::of(func, result)) {
                Some(RegFile::Scalar) => Class::Salu,
                Some(_) => Class::Valu,
                None => Class::Other,
            },
            _ => Class::Other,
        }
    }

    pub fn is_in(self, mask: u32) -> bool {
        BITS[self as usize] & mask != 0
    }
}

/// The barriers of a region so far.
#[derive(Default)]
pub(super) struct Barriers {
    /// For each class, the last barrier that it may not pass, and its nodes since then.
    classes: [(Option<usize>, Vec<usize>); BITS.len()],
}

impl Barriers {
    /// The classes that may pass the instruction, if it is a barrier that some may pass.
    pub fn mask(inst: &Inst) -> Option<u32> {
        match inst.opcode {
            op::SCHED_BARRIER => inst.operands[0].imm().map(|mask| mask as u32),
            op::S_BARRIER | op::WAVE_BARRIER | op::ATOMIC_FENCE => Some(ALU),
            op::SCHED_GROUP_BARRIER | op::IGLP_OPT => Some(u32::MAX),
            _ => None,
        }
    }

    /// Adds the nodes that this one must follow.
    pub fn order(&mut self, node: usize, inst: &Inst, class: Class, earlier: &mut Vec<usize>) {
        if matches!(class, Class::Hint) {
            return;
        }
        let (barrier, since) = &mut self.classes[class as usize];
        earlier.extend(*barrier);
        let Some(mask) = Barriers::mask(inst) else { return since.push(node) };
        for ((barrier, since), bits) in self.classes.iter_mut().zip(BITS) {
            if bits & mask == 0 {
                earlier.append(since);
                *barrier = Some(node);
            }
        }
    }
}
