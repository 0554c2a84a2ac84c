//! Decides what a frame holds. From the top:
//!
//! 1. the argument registers that must be adjacent to the arguments on the stack;
//! 2. the saved core registers, of which the frame pointer and `lr` are the frame record if there is one;
//! 3. in an exception handler, the floating-point status;
//! 4. the saved `d` registers;
//! 5. the stack guard, variables and spill slots;
//! 6. the arguments of calls.

use std::ops::Range;

use crate::codegen::frame_layout;
use crate::diagnostics::Diagnostic;
use crate::mir::{FramePointer, Function, InstId, ObjectKind, PhysReg, op};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, GPRS, GprSet, InstrSet, double};
use crate::targets::arm::isa::{ISA, class, reg};
use crate::targets::arm::subtarget::{Features, Interrupt, STACK_ALIGN};

/// Thumb can compute `sp` only from `sp`, so other values pass through this register.
pub(crate) const STACK_SCRATCH: PhysReg = reg::R4;
/// Points at the bottom of a frame of variable size, if the frame pointer cannot serve for its objects.
pub(super) const BASE_POINTER: PhysReg = reg::R6;

const MAX_FRAME_BYTES: u64 = 1 << 30;

/// The registers that the allocator must leave alone. This is settled before allocation, so spills cannot change it.
pub(crate) fn reserved_registers(func: &Function, subtarget: &ArmSubtarget) -> GprSet {
    let mut reserved = GprSet::default().with(reg::SP);
    let (is_variable, is_realigned) = (func.frame.has_variable_sized_objects(), is_realigned(func, subtarget));
    if is_variable
        || is_realigned
        || func.frame.needs_frame_pointer
        || func.attributes.frame_pointer != FramePointer::None
    {
        reserved = reserved.with(subtarget.frame_pointer());
    }
    if is_variable && (is_realigned || func.frame.needs_base_pointer) {
        reserved = reserved.with(BASE_POINTER);
    }
    if subtarget.has(Features::RESERVE_R9) {
        reserved = reserved.with(reg::R9);
    }
    reserved
}

/// Whether the frame is of variable size, and its variables alone take most of what a load reaches below the frame
/// pointer. Spill slots lie below them. Inline assembly may want the register that a base pointer would take.
pub(crate) fn wants_base_pointer(func: &Function, set: InstrSet) -> bool {
    let max_bytes = if set.is_thumb() { 128 } else { 3072 };
    let variables = func.frame.objects.values().filter(|object| object.kind == ObjectKind::Variable && !object.fixed);
    func.frame.has_variable_sized_objects()
        && variables.map(|object| object.size).sum::<u64>() > max_bytes
        && func.all_insts().all(|id| func[id].opcode != op::INLINEASM)
}

fn is_realigned(func: &Function, subtarget: &ArmSubtarget) -> bool {
    func.frame.max_align() > STACK_ALIGN || subtarget.forced_stack_align.is_some()
}

/// The shape of one function's frame.
pub(super) struct Layout {
    pub set: InstrSet,
    pub frame_pointer: PhysReg,
    pub argument_save_bytes: u32,
    pub saved: GprSet,
    pub reserved: GprSet,
    /// The floating-point system registers that a handler saves.
    pub saved_status: &'static [PhysReg],
    /// The numbers of the saved `d` registers. One instruction saves at most sixteen, and only without gaps.
    pub saved_doubles: [Range<u16>; 2],
    /// The bytes below the saved registers.
    pub local_bytes: u32,
    pub has_frame_pointer: bool,
    /// The alignment that the prologue forces on `sp`.
    pub realignment: Option<u32>,
    pub is_variable: bool,
    /// Even the registers that a callee may overwrite belong to the interrupted code.
    pub is_handler: bool,
}

impl Layout {
    pub fn new(func: &mut Function, subtarget: &ArmSubtarget, exits: &[InstId]) -> Result<Layout, Diagnostic> {
        let (local_bytes, frame) = (place_objects(func)?, &func.frame);
        let is_variable = frame.has_variable_sized_objects();
        let needs_alignment = frame.has_calls || frame.max_align() >= STACK_ALIGN || is_variable;
        let alignment = frame.max_align().max(subtarget.forced_stack_align.unwrap_or(STACK_ALIGN));
        let is_realigned = is_realigned(func, subtarget) && (needs_alignment || alignment > STACK_ALIGN);
        let wants_record = match func.attributes.frame_pointer {
            FramePointer::All => true,
            FramePointer::NonLeaf => frame.has_calls,
            _ => false,
        };
        let lowest_fixed = frame.objects.values().filter(|object| object.fixed).map(|object| object.offset).min();
        let mut layout = Layout {
            set: subtarget.set,
            frame_pointer: subtarget.frame_pointer(),
            argument_save_bytes: lowest_fixed.unwrap_or(0).min(0).unsigned_abs() as u32,
            saved: GprSet::default(),
            reserved: reserved_registers(func, subtarget),
            saved_status: &[],
            saved_doubles: [0..0, 0..0],
            local_bytes,
            has_frame_pointer: wants_record || is_variable || is_realigned || frame.needs_frame_pointer,
            realignment: is_realigned.then_some(alignment),
            is_variable,
            is_handler: subtarget.interrupt.is_some(),
        };
        layout.choose_saved_registers(func, subtarget);
        if needs_alignment && !layout.size().is_multiple_of(STACK_ALIGN) {
            layout.pad(func, exits);
        }
        Ok(layout)
    }

    fn choose_saved_registers(&mut self, func: &Function, subtarget: &ArmSubtarget) {
        let written = match subtarget.interrupt {
            Some(interrupt) => written_by_handler(func, subtarget, interrupt),
            None => frame_layout::registers_to_save(func, subtarget),
        };
        self.saved = self.pointers();
        if self.set.is_thumb() && !self.has_fixed_size() {
            self.saved = self.saved.with(STACK_SCRATCH);
        }
        for reg in written {
            if !ISA.contains(class::GPR, reg) {
                let number = if ISA.contains(class::SPR, reg) { ISA.encoding(reg) / 2 } else { ISA.encoding(reg) };
                let range = &mut self.saved_doubles[usize::from(number / 16)];
                let start = if Range::is_empty(range) { number } else { range.start };
                *range = start..number + 1;
            } else if !self.reserved.contains(reg) {
                self.saved = self.saved.with(reg);
            }
        }
        if let Some(interrupt) = subtarget.interrupt
            && subtarget.has(Features::VFP2)
        {
            if interrupt.saves_fp {
                self.saved_status = &[reg::FPSCR, reg::FPEXC];
            } else if self.double_bytes() > 0 {
                self.saved_status = &[reg::FPSCR];
            }
            for (_, carrier) in self.status_carriers() {
                self.saved = self.saved.with(carrier);
            }
        }
        if !self.saved.is_empty() {
            // Then the `pop` can return.
            self.saved = self.saved.with(reg::LR);
        }
    }

    /// Adds four bytes. One more register in the `push` is cheaper than an instruction.
    fn pad(&mut self, func: &Function, exits: &[InstId]) {
        let is_unused = |reg| exits.iter().all(|&id| !instr::mentions(&func[id], reg));
        let is_spare = |&reg: &PhysReg| match reg {
            _ if self.saved.contains(reg) || self.reserved.contains(reg) => false,
            reg::R3 => self.set.is_thumb() && is_unused(reg),
            reg::R12 => !self.has_frame_pointer && is_unused(reg),
            _ => true,
        };
        // With a low register, a 16-bit `push` stays one.
        match [4, 5, 6, 7, 3, 8, 9, 10, 11, 12].map(|number| GPRS[number]).into_iter().find(is_spare) {
            Some(spare) if self.local_bytes == 0 && !self.saved.is_empty() => self.saved = self.saved.with(spare),
            _ => self.local_bytes += 4,
        }
    }

    /// The registers that point into the frame, other than `sp`.
    pub fn pointers(&self) -> GprSet {
        match (self.has_frame_pointer, self.has_base_pointer()) {
            (false, _) => GprSet::default(),
            (true, false) => GprSet::default().with(self.frame_pointer),
            (true, true) => GprSet::default().with(self.frame_pointer).with(BASE_POINTER),
        }
    }

    pub fn has_base_pointer(&self) -> bool {
        self.reserved.contains(BASE_POINTER)
    }

    /// Whether the distance from `sp` to the top of the frame is known.
    pub fn has_fixed_size(&self) -> bool {
        !self.is_variable && self.realignment.is_none()
    }

    /// Each saved system register, with the core register through which it is pushed.
    pub fn status_carriers(&self) -> impl Iterator<Item = (PhysReg, PhysReg)> + use<> {
        self.saved_status.iter().copied().zip([reg::R4, reg::R5])
    }

    /// The saved core registers in the order of their pushes. The second group has `lr`. Registers that would come
    /// between the two words of the frame record are pushed apart: before it, or in Thumb after it.
    pub fn push_groups(&self) -> [GprSet; 3] {
        let is_between = |&reg: &PhysReg| {
            self.has_frame_pointer && reg != reg::LR && ISA.encoding(reg) > ISA.encoding(self.frame_pointer)
        };
        let apart = self.saved.regs().filter(is_between).fold(GprSet::default(), GprSet::with);
        let together = apart.regs().fold(self.saved, GprSet::without);
        if self.frame_pointer == reg::R7 {
            [GprSet::default(), together, apart]
        } else {
            [apart, together, GprSet::default()]
        }
    }

    fn double_bytes(&self) -> u32 {
        self.saved_doubles.iter().map(|range| 8 * range.len() as u32).sum()
    }

    /// The bytes that are saved after the core registers.
    pub fn fp_save_bytes(&self) -> u32 {
        4 * self.saved_status.len() as u32 + self.double_bytes()
    }

    pub fn size(&self) -> u32 {
        self.argument_save_bytes + self.saved.bytes() + self.fp_save_bytes() + self.local_bytes
    }

    /// How far the frame pointer is below the stack pointer at entry. It points at its own saved value.
    pub fn frame_pointer_depth(&self) -> i32 {
        self.argument_save_bytes as i32 + 8 + self.push_groups()[0].bytes() as i32
    }
}

/// The registers that an exception handler or its callees may overwrite, in rising order. As in LLVM, the `d`
/// registers of callees count only under `"save-fp"`, since the unit may be switched off when the exception comes.
fn written_by_handler(func: &Function, subtarget: &ArmSubtarget, interrupt: Interrupt) -> Vec<PhysReg> {
    let insts = || func.all_insts().map(|id| &func[id]);
    let mut written = Vec::new();
    for reg in GPRS[..13].iter().copied().chain([reg::LR]) {
        let is_banked = interrupt.is_fiq && (8..=12).contains(&ISA.encoding(reg));
        if !is_banked && insts().any(|inst| instr::writes(inst, reg)) {
            written.push(reg);
        }
    }
    for reg in (0..subtarget.double_register_count()).map(double) {
        if insts().any(|inst| if interrupt.saves_fp { instr::writes(inst, reg) } else { instr::defines(inst, reg) }) {
            written.push(reg);
        }
    }
    written
}

/// Returns the bytes that the objects take.
fn place_objects(func: &mut Function) -> Result<u32, Diagnostic> {
    let passes_arguments = func.frame.has_calls || func.frame.has_variable_sized_objects();
    let outgoing_bytes = if passes_arguments { func.frame.max_call_frame_size } else { 0 };
    let end = frame_layout::place_objects(func, outgoing_bytes)?.next_multiple_of(4);
    if end > MAX_FRAME_BYTES {
        return Err(Diagnostic::unsupported(func.origin, "a stack frame of more than 1 GiB"));
    }
    Ok(end as u32)
}
