//! Finds what is known of every register of a function in SSA form.
//!
//! The analysis is optimistic, like sparse conditional constant propagation: a block is unreachable until a branch
//! to it can be taken, and each loop is iterated until its phis reach a fixed point. A phi that keeps changing is
//! widened, so the work stays linear.

use cranelift_entity::EntityRef;

use super::{Bits, Inputs, RegRef, formula_of, length, low_mask, width_of};
use crate::graph::{Cfg, Loop, Loops};
use crate::mir::{Block, DefUse, Function, Inst, InstFlags, Operand, PhysReg, VReg};
use crate::targets::hexagon::isa::{op, reg};

const ARGUMENTS: [PhysReg; 6] = [reg::R0, reg::R1, reg::R2, reg::R3, reg::R4, reg::R5];
/// After so many rounds, the phis of a loop become unknown.
const MAX_ROUNDS: u8 = 6;
/// They start as unknown in a loop with deeper nests inside, which each round would visit again.
const MAX_HEIGHT: u32 = 5;

/// For each bit of each virtual register: 0, 1, or a copy of some register's bit, which may be that very bit.
///
/// Every register that a value mentions has been written by the time that the value is. Where a branch is never taken,
/// it need not dominate the value's def.
pub(crate) struct BitTracker {
    values: Vec<Bits>,
    exits: Vec<Exit>,
}

/// The edges out of a block that can be taken.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Unreached,
    Only(Block),
    Any,
}

impl BitTracker {
    pub fn new(func: &Function, cfg: &Cfg, loops: &Loops, defs: &DefUse) -> BitTracker {
        let mut solver = Solver {
            func,
            cfg,
            loops,
            defs,
            known: BitTracker::blank(func),
            changes: vec![0; func.vregs.len()],
            rounds: vec![0; func.blocks.len()],
            following: vec![None; func.blocks.len()],
        };
        for pair in func.layout.windows(2) {
            solver.following[pair[0].index()] = Some(pair[1]);
        }
        solver.note_arguments();
        solver.solve();
        solver.known
    }

    fn blank(func: &Function) -> BitTracker {
        let values =
            func.vregs.keys().map(|reg| width_of(func, reg).map_or(Bits::unknown(), |width| Bits::of(reg, width)));
        BitTracker { values: values.collect(), exits: vec![Exit::Unreached; func.blocks.len()] }
    }

    pub fn of(&self, reg: VReg) -> &Bits {
        &self.values[reg.index()]
    }

    pub fn of_part(&self, part: RegRef) -> Bits {
        part.cut(self.of(part.reg))
    }

    pub fn read(&self, operand: &Operand) -> Bits {
        match *operand {
            Operand::Imm(value) => Bits::constant(value as u64),
            _ => match RegRef::read_by(operand) {
                // A register that is not tracked has nothing known, not even the zeros above its width.
                Some(part) if self.of(part.reg).is_described() => self.of_part(part),
                _ => Bits::unknown(),
            },
        }
    }

    /// For a register that was made after the analysis, and is the next in order.
    pub fn add(&mut self, bits: Bits) {
        self.values.push(bits);
    }

    pub fn is_reached(&self, block: Block) -> bool {
        self.exits[block.index()] != Exit::Unreached
    }

    fn is_taken(&self, from: Block, to: Block) -> bool {
        [Exit::Any, Exit::Only(to)].contains(&self.exits[from.index()])
    }

    /// The operands of `inst`, for its formula.
    pub fn inputs<'a>(&'a self, inst: &'a Inst) -> impl Inputs + 'a {
        OperandsOf { tracker: self, inst }
    }
}

struct OperandsOf<'a> {
    tracker: &'a BitTracker,
    inst: &'a Inst,
}

impl Inputs for OperandsOf<'_> {
    fn operand(&self, position: usize) -> Bits {
        self.tracker.read(&self.inst.operands[position])
    }

    fn result(&self) -> Bits {
        self.inst.result().map_or(Bits::unknown(), |reg| Bits::of(reg, 64))
    }
}

struct Solver<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    defs: &'a DefUse,
    known: BitTracker,
    /// For the phi of a loop's header, how often it has been given a value.
    changes: Vec<u8>,
    /// For a loop's header, how often the loop has been gone through again.
    rounds: Vec<u8>,
    /// The next block in the layout.
    following: Vec<Option<Block>>,
}

impl Solver<'_> {
    /// Narrow arguments of a pasted function come extended. Our own selector has made use of that already.
    fn note_arguments(&mut self) {
        let func = self.func;
        let (Some(notes), []) = (&func.notes, self.cfg.predecessors(func.entry())) else { return };
        let code = func.insts(func.entry()).map(|id| &func[id]).filter(|inst| !inst.is_debug());
        for copy in code.take_while(|inst| inst.is_copy() && inst.result().is_some()) {
            let position = ARGUMENTS.iter().position(|&argument| copy.operands[1].phys() == Some(argument));
            let parameter = position.and_then(|position| notes.word_parameters.get(position));
            if let (Some(&(bits, is_signed)), Some(reg)) = (parameter, copy.result()) {
                let own = Bits::of(reg, bits);
                self.assign(Some(reg), &if is_signed { own.sign_extended(bits) } else { own });
            }
        }
    }

    fn solve(&mut self) {
        let (loops, order) = (self.loops, self.loops.order());
        // The loops around the current block, each with the position of its header.
        let mut open: Vec<(Loop, usize)> = Vec::new();
        let mut position = 0;
        loop {
            if let Some(&(this, start)) =
                open.last().filter(|&&(this, start)| position == start + loops.blocks(this).len())
            {
                open.pop();
                let header = loops.header(this);
                if self.known.is_reached(header) && self.widen_phis(header) {
                    self.rounds[header.index()] = self.rounds[header.index()].saturating_add(1);
                    position = start;
                }
                continue;
            }
            let Some(&block) = order.get(position) else { return };
            if loops.is_header(block) {
                open.extend(loops.innermost(block).map(|this| (this, position)));
            }
            self.visit(block);
            position += 1;
        }
    }

    fn visit(&mut self, block: Block) {
        let (func, cfg) = (self.func, self.cfg);
        let predecessors = cfg.predecessors(block).iter().copied().filter(|&from| cfg.is_reachable(from));
        let own_loop = self.loops.innermost(block).filter(|&this| self.loops.header(this) == block);
        // An irreducible cycle is not iterated, so the phis at its entries are unknown.
        let closes_cycle = |from: Block| {
            self.loops.position(from) >= self.loops.position(block)
                && own_loop.is_none_or(|this| !self.loops.contains(this, from))
        };
        if predecessors.clone().any(closes_cycle) {
            for reg in func.phis(block).filter_map(|id| func[id].result()) {
                self.changes[reg.index()] = u8::MAX;
            }
        } else if block != func.entry() && !predecessors.clone().any(|from| self.known.is_taken(from, block)) {
            return;
        } else if own_loop.is_some() {
            self.widen_phis(block);
        } else {
            for phi in func.phis(block).map(|id| &func[id]) {
                self.assign(phi.result(), &self.incoming(phi, block));
            }
        }
        for inst in func.insts(block).map(|id| &func[id]) {
            if let Some((reg, formula)) = formula_of(func, inst) {
                let value = formula.evaluate(&self.known.inputs(inst));
                self.assign(Some(reg), &value);
            }
        }
        let exit = self.only_successor(block).map_or(Exit::Any, Exit::Only);
        let earlier = &mut self.known.exits[block.index()];
        *earlier = if [Exit::Unreached, exit].contains(earlier) { exit } else { Exit::Any };
    }

    fn assign(&mut self, reg: Option<VReg>, value: &Bits) {
        if let Some((reg, width)) = reg.and_then(|reg| Some((reg, width_of(self.func, reg)?))) {
            self.known.values[reg.index()] = value.held_in(reg, width);
        }
    }

    /// What holds for the values on all edges that are taken.
    fn incoming(&self, phi: &Inst, block: Block) -> Bits {
        if phi.flags.contains(InstFlags::UNKNOWN_EFFECTS) {
            return Bits::unknown();
        }
        let func = self.func;
        let width = phi.result().and_then(|reg| width_of(func, reg));
        let read = |value: Operand| match RegRef::read_by(&value) {
            Some(part) if part.width(func) == width => self.known.read(&value),
            _ => Bits::unknown(),
        };
        let values = phi.incoming().filter(|&(_, from)| self.known.is_taken(from, block)).map(|(value, _)| read(value));
        values.reduce(|met, value| met.meet(&value)).unwrap_or(Bits::unknown())
    }

    /// Takes from the phis of a loop's header what does not hold on the way in. Says whether any changed.
    fn widen_phis(&mut self, header: Block) -> bool {
        let func = self.func;
        let is_too_deep = self.loops.innermost(header).is_some_and(|this| self.loops.height(this) > MAX_HEIGHT);
        let gives_up = is_too_deep || self.rounds[header.index()] >= MAX_ROUNDS;
        let mut is_changed = false;
        for phi in func.phis(header).map(|id| &func[id]) {
            let Some(reg) = phi.result() else { continue };
            let (old, changes) = (*self.known.of(reg), self.changes[reg.index()]);
            if changes == u8::MAX {
                continue;
            }
            if changes == 0 {
                let is_overdefined = gives_up || self.is_overdefined(phi);
                self.changes[reg.index()] = if is_overdefined { u8::MAX } else { 1 };
                if !is_overdefined {
                    self.assign(Some(reg), &self.incoming(phi, header));
                }
                continue;
            }
            let own = old.copied_from(reg);
            let lost = !(old.same(&self.incoming(phi, header)) | own) & low_mask(width_of(func, reg).unwrap_or(0));
            if lost != 0 || gives_up {
                let forgotten = match changes {
                    _ if gives_up => u64::MAX,
                    1 => lost,
                    // Bits that are lost a few at a time are moving up or down: all that lie ahead will follow.
                    2 | 3 if lost > own => !low_mask(lost.trailing_zeros()),
                    2 | 3 => low_mask(length(lost)),
                    _ => u64::MAX,
                };
                self.assign(Some(reg), &old.only(!(forgotten | own)));
                self.changes[reg.index()] = if forgotten == u64::MAX { u8::MAX } else { changes + 1 };
                is_changed = true;
            }
        }
        is_changed
    }

    /// Whether a loop's phi is fed by a sum or by something unknown. Most are, and then one round is enough.
    fn is_overdefined(&self, phi: &Inst) -> bool {
        let func = self.func;
        phi.incoming().any(|(value, from)| {
            let Some(def) = value.virt().and_then(|reg| self.defs.def(reg)).map(|def| &func[def]) else { return true };
            let is_sum = matches!(def.opcode, op::A2_addi | op::A2_add | op::A2_addp | op::M2_acci | op::M2_maci);
            let is_opaque = !def.is_phi() && formula_of(func, def).is_none_or(|(reg, _)| Some(reg) != value.virt());
            (is_sum || is_opaque) && !self.known.is_reached(from)
        })
    }

    /// Where a block goes, if it ends in a branch on a known predicate.
    fn only_successor(&self, block: Block) -> Option<Block> {
        let func = self.func;
        if func[block].successors.len() != 2 {
            return None;
        }
        let first = func.first_terminator(block)?;
        let branch = &func[first];
        let is_plain = func.successors(block).all(|to| func[to].address.is_none());
        if !is_plain || !matches!(branch.opcode, op::J2_jumpt | op::J2_jumpf) {
            return None;
        }
        let condition = self.known.read(&branch.operands[0]);
        if condition.fixed() & 1 == 0 {
            return None;
        }
        if (condition.ones & 1 != 0) == (branch.opcode == op::J2_jumpt) {
            return branch.target();
        }
        match func.next(first).map(|next| &func[next]) {
            Some(next) if next.opcode == op::J2_jump => next.target(),
            Some(_) => None,
            None => self.following[block.index()],
        }
    }
}
