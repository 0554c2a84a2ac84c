//! Finds the bits of each register that can make a difference to what a function does.

use cranelift_entity::EntityRef;

use super::{BitTracker, Inputs, RegRef, formula_of, low_mask, width_of};
use crate::graph::Cfg;
use crate::mir::{DefUse, Function, Inst, InstFlags, InstId, Operand, VReg, op as generic};
use crate::targets::hexagon::isa::{self, Attrs};

/// A register whose demand has grown this often around a loop is needed in whole.
const MAX_REVISITS: u8 = 4;

/// The bits that are needed of each register. Whatever its other bits are changed to, every needed bit of every
/// register keeps its value.
pub(crate) struct DemandedBits(Vec<u64>);

impl DemandedBits {
    pub fn new(func: &Function, cfg: &Cfg, defs: &DefUse, tracker: &BitTracker) -> DemandedBits {
        let mut solver = Solver {
            func,
            defs,
            tracker,
            needed: vec![0; func.vregs.len()],
            visits: vec![0; func.inst_capacity()],
            again: Vec::new(),
        };
        let unreachable = func.layout.iter().filter(|&&block| !cfg.is_reachable(block));
        for &block in unreachable.chain(cfg.reverse_postorder().iter().rev()) {
            for id in func.insts_backward(block) {
                solver.visit(id);
            }
        }
        while let Some(id) = solver.again.pop() {
            solver.visit(id);
        }
        DemandedBits(solver.needed)
    }

    pub fn of(&self, reg: VReg) -> u64 {
        self.0[reg.index()]
    }
}

struct Solver<'a> {
    func: &'a Function,
    defs: &'a DefUse,
    tracker: &'a BitTracker,
    needed: Vec<u64>,
    visits: Vec<u8>,
    again: Vec<InstId>,
}

impl Solver<'_> {
    fn visit(&mut self, id: InstId) {
        let (func, tracker, inst) = (self.func, self.tracker, &self.func[id]);
        if inst.is_debug() {
            return;
        }
        self.visits[id.index()] = self.visits[id.index()].saturating_add(1);
        let wanted = inst.result().map_or(0, |reg| self.needed[reg.index()]);
        if func.block_of(id).is_some_and(|block| tracker.is_reached(block)) {
            trace_operands(func, inst, wanted, &tracker.inputs(inst), &mut |position, mask| {
                self.need(&inst.operands[position], mask);
            });
            if let Some(input) = self.input_equal_to_result(inst, wanted) {
                self.need(input, wanted);
            }
        } else {
            for operand in inst.operands.iter() {
                self.need(operand, u64::MAX);
            }
        }
    }

    /// An instruction that changes nothing is best removed, so the bits that it would clear or set must stay as they are.
    fn input_equal_to_result<'i>(&self, inst: &'i Inst, wanted: u64) -> Option<&'i Operand> {
        let reg = inst.result()?;
        let result = self.tracker.of(reg);
        if inst.is_phi() || result.copied_from(reg) & wanted != 0 || wanted & !result.fixed() == 0 {
            return None;
        }
        let is_equal =
            |input: &&Operand| input.virt().is_some() && wanted & !self.tracker.read(input).same(result) == 0;
        inst.operands[1..].iter().find(is_equal)
    }

    fn need(&mut self, operand: &Operand, mask: u64) {
        let Some(part) = RegRef::read_by(operand) else { return };
        let Some(all) = width_of(self.func, part.reg).map(low_mask) else { return };
        let (needed, mask) = (&mut self.needed[part.reg.index()], part.place(mask) & all);
        if mask & !*needed != 0 {
            *needed |= mask;
            if let Some(def) = self.defs.def(part.reg).filter(|def| self.visits[def.index()] > 0) {
                *needed |= if self.visits[def.index()] > MAX_REVISITS { all } else { 0 };
                self.again.push(def);
            }
        }
    }
}

/// Reports the bits that an instruction needs of each operand, if `wanted` are those needed of its result.
pub(crate) fn trace_operands(
    func: &Function,
    inst: &Inst,
    wanted: u64,
    inputs: &dyn Inputs,
    report: &mut dyn FnMut(usize, u64),
) {
    // One that also writes something else, such as a flag or a second result, needs all that it reads.
    if let Some((_, formula)) = formula_of(func, inst)
        && inst.operands.len() == inst.explicit().len()
        && inst.defs().count() == 1
        && formula.trace(wanted, inputs, report)
    {
        return;
    }
    let is_understood = !inst.flags.contains(InstFlags::UNKNOWN_EFFECTS);
    let width = inst.result().and_then(|reg| width_of(func, reg));
    let (stored, predicate) = (stored_bits(inst), isa::info(inst.opcode).predicate);
    for (position, operand) in inst.operands.iter().enumerate() {
        let Some(part) = RegRef::read_by(operand) else { continue };
        let mask = match stored {
            _ if !is_understood => u64::MAX,
            _ if inst.opcode == generic::PHI && part.width(func) == width => wanted,
            _ if predicate.map(usize::from) == Some(position) => 1,
            Some((value, mask)) if value == position => mask,
            _ => u64::MAX,
        };
        report(position, mask);
    }
}

/// For a store of at most a word from a register: the register's position, and the bits that reach memory.
pub(crate) fn stored_bits(inst: &Inst) -> Option<(usize, u64)> {
    let info = isa::info(inst.opcode);
    if !info.has(Attrs::STORES) || info.has(Attrs::HVX) || !(1..=4).contains(&info.access) {
        return None;
    }
    let position = isa::ISA.operands(inst.opcode).len().checked_sub(1)?;
    let mask = low_mask(8 * u32::from(info.access));
    let takes_upper_half = info.access == 2 && isa::syntax(inst.opcode).ends_with(".h");
    inst.operands[position].as_reg().map(|_| (position, if takes_upper_half { mask << 16 } else { mask }))
}
