//! The pass `prologepilog`: lays out the frame, and adds the code that makes and removes it. Needs physical registers.
//!
//! From the top: argument registers that join those on the stack, saved core registers, saved `d` registers, the stack
//! guard, variables and spill slots, and the arguments of calls.

mod frame_index;

use smallvec::SmallVec;

use self::frame_index::add_constant;
use crate::codegen::MirPassCx;
use crate::codegen::shrink_wrap::framed_exits;
use crate::codegen::{Subtarget, frame_layout};
use crate::diagnostics::{Diagnostic, Remark, Span, counted};
use crate::mir::{Frame, Function, Inst, InstFlags, InstId, OpFlags, Opcode, Operand, PhysReg, Place, RegFlags};
use crate::pass::Log;
use crate::targets::arm::instr::{self, GPRS, double, imm};
use crate::targets::arm::isa::{ISA, class, op, reg};

pub(crate) const FRAME_POINTER: PhysReg = reg::R11;
/// Points at the bottom of a frame that is both realigned and of variable size.
pub(super) const BASE_POINTER: PhysReg = reg::R6;
const STACK_ALIGN: u32 = 8;

fn is_realigned(frame: &Frame) -> bool {
    frame.max_align() > STACK_ALIGN
}

pub(crate) fn reserved_registers(frame: &Frame) -> &'static [PhysReg] {
    match (frame.has_variable_sized_objects(), is_realigned(frame)) {
        (true, true) => &[reg::SP, FRAME_POINTER, BASE_POINTER],
        (false, false) if !frame.needs_frame_pointer => &[reg::SP],
        _ => &[reg::SP, FRAME_POINTER],
    }
}

/// A set of core registers, with a bit for each number.
#[derive(Clone, Copy, Default)]
pub(super) struct GprSet(u16);

impl GprSet {
    pub fn contains(self, reg: PhysReg) -> bool {
        self.0 >> ISA.encoding(reg) & 1 != 0
    }

    fn with(self, reg: PhysReg) -> GprSet {
        GprSet(self.0 | 1 << ISA.encoding(reg))
    }

    fn bytes(self) -> u32 {
        4 * self.0.count_ones()
    }

    fn regs(self) -> impl Iterator<Item = PhysReg> {
        GPRS.into_iter().filter(move |&reg| self.contains(reg))
    }
}

/// The shape of one function's frame.
pub(super) struct Layout {
    /// The bytes for argument registers.
    homes: u32,
    pub saved: GprSet,
    pub reserved: &'static [PhysReg],
    /// The numbers of the saved `d` registers, which one instruction can save only without gaps.
    doubles: std::ops::Range<u16>,
    /// The bytes below the saved registers.
    locals: u32,
    pub has_frame_pointer: bool,
    pub is_realigned: bool,
    pub is_variable: bool,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let is_call = |id| func.effects(id) & (OpFlags::CALL | OpFlags::RETURN) == OpFlags::CALL;
    let (has_calls, returns) = (func.all_insts().any(is_call), framed_exits(func));
    func.frame.has_calls = has_calls;
    let layout = match Layout::new(func, cx.subtarget, &returns) {
        Ok(layout) => layout,
        Err(diagnostic) => return cx.log.report(diagnostic),
    };
    frame_layout::set_size(func, layout.size().into());
    frame_index::eliminate(func, cx.subtarget, &layout);
    let padding = layout.fold_into_push(func, cx.log);
    layout.add_prologue(func, padding);
    returns.into_iter().for_each(|id| layout.add_epilogue(func, id, padding));
}

impl Layout {
    fn new(func: &mut Function, subtarget: &dyn Subtarget, returns: &[InstId]) -> Result<Layout, Diagnostic> {
        let reserved = reserved_registers(&func.frame);
        let has_frame_pointer = reserved.contains(&FRAME_POINTER);
        let written = frame_layout::registers_to_save(func, subtarget);
        let (core, floats): (Vec<PhysReg>, Vec<PhysReg>) =
            written.iter().partition(|&&reg| ISA.contains(class::GPR, reg));
        let mut saved = core.iter().chain(&reserved[1..]).fold(GprSet::default(), |set, &reg| set.with(reg));
        if saved.0 != 0 {
            // Then the `pop` can return.
            saved = saved.with(reg::LR);
        }
        let numbers = || floats.iter().map(|&reg| ISA.encoding(reg) / 2);
        let lowest_fixed = func.frame.objects.values().filter(|object| object.fixed).map(|object| object.offset).min();
        let mut layout = Layout {
            homes: lowest_fixed.unwrap_or(0).min(0).unsigned_abs() as u32,
            saved,
            reserved,
            doubles: numbers().min().unwrap_or(0)..numbers().max().map_or(0, |last| last + 1),
            locals: place_objects(func)?,
            has_frame_pointer,
            is_realigned: is_realigned(&func.frame),
            is_variable: func.frame.has_variable_sized_objects(),
        };
        let needs_alignment = func.frame.has_calls || func.frame.max_align() >= STACK_ALIGN || layout.is_variable;
        if needs_alignment && !layout.size().is_multiple_of(STACK_ALIGN) {
            // One more register in the `push` is cheaper than an instruction.
            let may_use_r12 = !has_frame_pointer && returns.iter().all(|&id| !instr::mentions(&func[id], reg::R12));
            let spare = GPRS[4..12 + usize::from(may_use_r12)].iter().find(|&&reg| !saved.contains(reg));
            match spare.filter(|_| layout.locals == 0 && saved.0 != 0) {
                Some(&reg) => layout.saved = saved.with(reg),
                None => layout.locals += 4,
            }
        }
        Ok(layout)
    }

    pub fn size(&self) -> u32 {
        self.homes + self.saved.bytes() + 8 * self.doubles.len() as u32 + self.locals
    }

    /// How far below the stack pointer at entry the frame pointer is. It points at its own saved value.
    pub fn frame_pointer_depth(&self) -> i32 {
        self.homes as i32 + 8
    }

    /// For `minsize`: the registers that are pushed only to make room for the locals.
    fn fold_into_push(&self, func: &Function, log: &mut Log) -> GprSet {
        if !func.attributes.minimize_size || self.locals == 0 || self.saved.0 == 0 {
            return GprSet::default();
        }
        let (words, available) = (self.locals / 4, self.saved.0.trailing_zeros().min(12));
        let obstacle = if !self.doubles.is_empty() {
            "`d` registers are saved between them"
        } else if self.is_realigned || self.is_variable {
            "the frame has no fixed size"
        } else if words > available {
            "there are too few registers below those that are saved"
        } else {
            let message = || format!("the update of `sp` is folded into `push` as {}", counted(words, "more register"));
            log.remark(|| Remark::done(func.origin, message()));
            return GprSet(((1 << words) - 1) << (available - words));
        };
        log.remark(|| Remark::missed(func.origin, format!("the update of `sp` is not folded into `push`: {obstacle}")));
        GprSet::default()
    }

    fn add_prologue(&self, func: &mut Function, padding: GprSet) {
        let mut code = Vec::new();
        let origin = func.origin;
        add_constant(&mut code, reg::SP, reg::SP, -(self.homes as i32), origin);
        let unused = padding.regs().map(|reg| Operand::flagged(reg, RegFlags::UNDEF));
        code.extend(push_or_pop(op::STMDB_UPD, unused.chain(self.saved.regs().map(Operand::read)), origin));
        if self.has_frame_pointer {
            add_constant(&mut code, FRAME_POINTER, reg::SP, (self.saved.bytes() + padding.bytes()) as i32 - 8, origin);
        }
        code.extend(push_or_pop(op::VSTMDDB_UPD, self.doubles.clone().map(double).map(Operand::read), origin));
        add_constant(&mut code, reg::SP, reg::SP, padding.bytes() as i32 - self.locals as i32, origin);
        if self.is_realigned {
            let kept = imm(func.frame.max_align().wrapping_neg());
            code.push(instr::build(op::BFC, &[Operand::def(reg::SP), Operand::read(reg::SP), kept], origin));
            if self.is_variable {
                add_constant(&mut code, BASE_POINTER, reg::SP, 0, origin);
            }
        }
        insert_all(func, func.start_of(func.frame.save_point.unwrap_or(func.entry())), code, InstFlags::FRAME_SETUP);
    }

    fn add_epilogue(&self, func: &mut Function, exit: InstId, padding: GprSet) {
        let mut code = Vec::new();
        let origin = func[exit].origin;
        // Popping the padding must destroy neither a result nor a register that the caller keeps.
        let is_free = |reg: PhysReg| func[exit].reads().all(|read| read.reg != reg.into());
        let padding =
            if padding.regs().all(|reg| is_free(reg) && ISA.encoding(reg) < 4) { padding } else { GprSet::default() };
        if self.is_realigned || self.is_variable {
            let depth = (self.size() - self.locals) as i32;
            add_constant(&mut code, reg::SP, FRAME_POINTER, self.frame_pointer_depth() - depth, origin);
        } else {
            add_constant(&mut code, reg::SP, reg::SP, (self.locals - padding.bytes()) as i32, origin);
        }
        code.extend(push_or_pop(op::VLDMDIA_UPD, self.doubles.clone().map(double).map(Operand::def), origin));
        let pops_pc = func[exit].opcode == op::BX_RET && self.saved.0 != 0 && self.homes == 0;
        let popped =
            padding.regs().chain(self.saved.regs()).map(|reg| if pops_pc && reg == reg::LR { reg::PC } else { reg });
        let mut pop =
            push_or_pop(if pops_pc { op::LDMIA_RET } else { op::LDMIA_UPD }, popped.map(Operand::def), origin);
        if let Some(pop) = pop.as_mut().filter(|_| pops_pc) {
            pop.operands.extend(func[exit].reads().filter(|read| read.is_implicit()).map(|&read| Operand::Reg(read)));
        }
        code.extend(pop);
        add_constant(&mut code, reg::SP, reg::SP, self.homes as i32, origin);
        insert_all(func, Place::Before(exit), code, InstFlags::FRAME_DESTROY);
        if pops_pc {
            func.remove(exit);
        }
    }
}

/// Returns the bytes that the objects take. The guard goes on top, where a buffer that overflows must reach it first.
fn place_objects(func: &mut Function) -> Result<u32, Diagnostic> {
    let outgoing = if func.frame.has_calls || func.frame.has_variable_sized_objects() {
        func.frame.max_call_frame_size
    } else {
        0
    };
    let end = frame_layout::place_objects(func, outgoing)?.next_multiple_of(4);
    u32::try_from(end)
        .ok()
        .filter(|&end| end <= 1 << 30)
        .ok_or_else(|| Diagnostic::unsupported(func.origin, "a stack frame of more than 1 GiB"))
}

/// A `push` or `pop`, unless the list is empty.
pub(super) fn push_or_pop(opcode: Opcode, list: impl Iterator<Item = Operand>, origin: Span) -> Option<Inst> {
    let operands: SmallVec<[Operand; 12]> =
        [Operand::def(reg::SP), Operand::read(reg::SP)].into_iter().chain(list).collect();
    (operands.len() > 2).then(|| instr::build(opcode, &operands, origin))
}

pub(super) fn insert_all(func: &mut Function, place: Place, code: Vec<Inst>, flags: InstFlags) {
    code.into_iter().for_each(|inst| _ = func.insert(place, Inst { flags, ..inst }));
}
