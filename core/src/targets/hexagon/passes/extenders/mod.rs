//! `hexagon-cext-opt`: lets instructions share one register in the place of a constant extender each.
//! Needs SSA form, and keeps the control-flow graph.
//!
//! [`uses`] finds the extenders and the rewrites that do without each, [`choose`] picks the bases that save most, and this
//! file puts each base where it dominates its users and rewrites them.

mod choose;
mod uses;

use self::choose::Group;
use self::uses::{ExtenderUse, Root, Term};
use super::wording::part_name;
use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::graph::CfgAnalyses;
use crate::graph::{Dominators, Loops};
use crate::mir::text::operand_text;
use crate::mir::{Block, Function, Inst, InstFlags, InstId, OpFlags, Operand, Place, VReg, Walk, clear_kill_flags};
use crate::targets::hexagon::instructions::debug_location;
use crate::targets::hexagon::isa::{self, class, op};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let mut extended = func.all_insts().filter(|&id| uses::extended_operand(&func[id]).is_some());
    if extended.nth(1).is_none() {
        return;
    }
    drop(extended);
    let analyses = func.analyses();
    let CfgAnalyses { dominators, loops, .. } = &*analyses;
    let (uses, rewrites) = uses::find(func, dominators.preorder());
    let bases = choose::choose(&uses, &rewrites, cx.log.wants_remarks());
    for group in &bases.missed {
        cx.log.remark(|| remark_missed(func, &uses, group));
    }
    if bases.groups.is_empty() {
        return;
    }
    let placer = BasePlacer::new(func, dominators, loops);
    let mut offsets = Vec::new();
    for group in &bases.groups {
        let Some(place) = placer.place(func, &uses, group) else { continue };
        cx.log.remark(|| remark_shared(func, &uses, group));
        share(func, &uses, group, place, &mut offsets);
    }
    fold_offsets(func, offsets);
    if cx.is_pasted() {
        clear_kill_flags(func);
    }
}

struct BasePlacer<'a> {
    dominators: &'a Dominators,
    loops: &'a Loops,
    /// For each loop, whether it or a loop inside it makes a call.
    calls: Vec<bool>,
    /// For each block, whether it can go to one whose address is taken.
    has_hidden_exit: Vec<bool>,
}

impl<'a> BasePlacer<'a> {
    fn new(func: &Function, dominators: &'a Dominators, loops: &'a Loops) -> Self {
        let mut calls = vec![false; loops.count()];
        for &block in loops.order() {
            if let Some(this) = loops.innermost(block) {
                calls[this.as_u32() as usize] |= func.insts(block).any(|id| func.effects(id).contains(OpFlags::CALL));
            }
        }
        for (this, parent) in loops.inner_first().filter_map(|this| Some((this, loops.parent(this)?))) {
            calls[parent.as_u32() as usize] |= calls[this.as_u32() as usize];
        }
        let has_hidden_exit =
            func.blocks.keys().map(|block| func.successors(block).any(|to| func[to].address.is_some()));
        BasePlacer { dominators, loops, calls, has_hidden_exit: has_hidden_exit.collect() }
    }

    /// The latest place that comes before every user, or outside the loops that the base does not depend on.
    fn place(&self, func: &Function, uses: &[ExtenderUse], group: &Group) -> Option<Place> {
        let users = || group.rewrites.iter().map(|rewrite| &uses[rewrite.user]);
        let mut block = users().map(|user| user.block).reduce(|above, below| self.dominators.common(above, below))?;
        let is_constant = group.root.term.register().is_none();
        while is_constant && let Some(outside) = self.outside_loop(block) {
            block = outside;
        }
        // Users are in order, so one in this block comes first.
        let place = users().next().filter(|first| first.block == block).map(|first| Place::Before(first.id));
        if !self.has_hidden_exit[block.as_u32() as usize] {
            return Some(place.unwrap_or_else(|| func.exit_of(block)));
        }
        // A call or inline assembly can leave such a block from its middle.
        let is_local = users().all(|user| user.block == block);
        let is_late = |id: InstId| place == Some(Place::Before(id)) || func.effects(id).intersects(MAY_EXIT_BLOCK);
        let early = func.insts(block).find(|&id| is_late(id)).map_or(Place::End(block), Place::Before);
        if is_local { place } else { is_constant.then_some(early) }
    }

    /// The block before the innermost loop around `block`, unless a register would have to outlast calls in it.
    fn outside_loop(&self, block: Block) -> Option<Block> {
        let this = self.loops.innermost(block).filter(|this| !self.calls[this.as_u32() as usize])?;
        let before = self.dominators.parent(self.loops.header(this))?;
        (self.loops.depth(before) < self.loops.depth(block)).then_some(before)
    }
}

const MAY_EXIT_BLOCK: OpFlags = OpFlags::CALL.union(OpFlags::TERMINATOR).union(OpFlags::NOT_DUPLICABLE);

/// A register that is now a base plus a constant.
struct Offset {
    def: InstId,
    reg: VReg,
    base: VReg,
    distance: i64,
}

fn share(func: &mut Function, uses: &[ExtenderUse], group: &Group, place: Place, offsets: &mut Vec<Offset>) {
    let base = func.new_vreg(class::IntRegs);
    let first = uses[group.rewrites[0].user].id;
    let made = func.insert(place, initializer(func, group, base, first));
    if place == Place::Before(first) {
        func[made].written = debug_location(func, first);
    }
    for rewrite in &group.rewrites {
        let (id, distance) = (uses[rewrite.user].id, i64::from(rewrite.value.wrapping_sub(group.value)));
        func[id] = rewrite.apply(func, &func[id], base, distance);
        func[id].flags -= InstFlags::PROMISES;
        let is_word = |reg: &VReg| func[*reg].class == Some(class::IntRegs);
        offsets.extend(func[id].result().filter(|reg| rewrite.only_adds() && is_word(reg)).map(|reg| Offset {
            def: id,
            reg,
            base,
            distance,
        }));
    }
}

/// The instruction that computes a group's base.
fn initializer(func: &Function, group: &Group, base: VReg, first: InstId) -> Inst {
    let (value, def) = (group.root.operand(group.value), Operand::def(base));
    let (opcode, operands): (_, &[Operand]) = match group.root.term {
        Term::Nothing => (op::A2_tfrsi, &[def, value]),
        Term::Frame(object) => (op::PS_fi, &[def, Operand::Frame(object), value]),
        Term::Plus(part, 0) => (op::A2_addi, &[def, part.operand(), value]),
        Term::Plus(part, shift) => (op::S4_addi_asl_ri, &[def, value, part.operand(), Operand::Imm(shift.into())]),
        Term::Minus(part) => (op::A2_subri, &[def, value, part.operand()]),
    };
    func.make(opcode, operands, func[first].origin)
}

/// Lets the readers of a base plus a constant read the base, where they have room for the constant.
fn fold_offsets(func: &mut Function, offsets: Vec<Offset>) {
    if offsets.is_empty() {
        return;
    }
    let mut entries = vec![u32::MAX; func.vregs.len()];
    for (offset, nth) in offsets.iter().zip(0..) {
        entries[offset.reg.as_u32() as usize] = nth;
    }
    let entry_of = |operand: &Operand| {
        Some(entries[operand.whole_virt()?.as_u32() as usize] as usize).filter(|&nth| nth < offsets.len())
    };
    let mut is_read = vec![false; offsets.len()];
    let mut debug_readers = Vec::new();
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        let inst = &mut func[id];
        for position in 0..inst.operands.len() {
            let operand = inst.operands[position];
            let Some(nth) = entry_of(&operand) else { continue };
            if operand.as_reg().is_some_and(|reg| reg.is_def()) {
                continue;
            }
            let Offset { base, distance, .. } = offsets[nth];
            if distance != 0 && inst.is_debug() {
                debug_readers.push((id, position, nth));
            } else if distance == 0 || absorb(inst, position, distance) {
                if let Some(read) = inst.operands[position].as_reg_mut() {
                    read.reg = base.into();
                }
            } else {
                is_read[nth] = true;
            }
        }
    }
    for (offset, _) in offsets.iter().zip(&is_read).filter(|(_, is_read)| !**is_read) {
        func.remove(offset.def);
    }
    for (id, position, _) in debug_readers.into_iter().filter(|&(_, _, nth)| !is_read[nth]) {
        func[id].operands[position] = Operand::NO_REG;
    }
}

/// Adds `distance` to the offset that goes with the base register at `position`, if it then needs no extender.
fn absorb(inst: &mut Inst, position: usize, distance: i64) -> bool {
    let info = isa::info(inst.opcode);
    let has_offset = info.addressing == isa::Addressing::BaseImm && !inst.flags.contains(InstFlags::UNKNOWN_EFFECTS);
    let range = info.immediates().next().filter(|range| has_offset && usize::from(range.operand) == position + 1);
    let sum =
        range.and_then(|range| inst.operands[position + 1].imm()?.checked_add(distance).filter(|&sum| range.fits(sum)));
    let Some(sum) = sum else { return false };
    inst.operands[position + 1] = Operand::Imm(sum);
    true
}

/// Such as `tab+4` or `%3+70000`.
fn base_name(func: &Function, root: Root, value: i32) -> String {
    let constant = operand_text(func, root.operand(value)).replace(' ', "");
    let constant = constant.strip_prefix(['@', '&']).unwrap_or(&constant);
    let added = |other: String| format!("{other}{}{constant}", if constant.starts_with('-') { "" } else { "+" });
    match root.term {
        Term::Nothing => constant.to_owned(),
        Term::Frame(object) => added(operand_text(func, Operand::Frame(object))),
        Term::Plus(part, 0) => added(part_name(func, part)),
        Term::Plus(part, shift) => added(format!("({}<<{shift})", part_name(func, part))),
        Term::Minus(part) => format!("{constant}-{}", part_name(func, part)),
    }
}

/// The most users that a remark points at.
const MAX_LABELS: usize = 8;

fn with_users(remark: Remark, func: &Function, uses: &[ExtenderUse], group: &Group) -> Remark {
    group.rewrites.iter().take(MAX_LABELS).fold(remark, |remark, rewrite| {
        let label = match rewrite.value.wrapping_sub(group.value) {
            0 => "needs the base itself".to_owned(),
            distance => format!("needs the base {distance:+}"),
        };
        remark.label(func[uses[rewrite.user].id].origin, label)
    })
}

fn remark_shared(func: &Function, uses: &[ExtenderUse], group: &Group) -> Remark {
    let (count, base) = (group.rewrites.len(), base_name(func, group.root, group.value));
    let message = format!("{count} extenders share `{base}`: {} saved", counted(group.saving as u32, "word"));
    with_users(Remark::done(func[uses[group.rewrites[0].user].id].origin, message).routine(), func, uses, group)
}

fn remark_missed(func: &Function, uses: &[ExtenderUse], group: &Group) -> Remark {
    let (count, base) = (group.rewrites.len(), base_name(func, group.root, group.value));
    let message = format!("not shared: only {count} uses are in range of `{base}`, and a base takes as many words");
    with_users(Remark::missed(func[uses[group.rewrites[0].user].id].origin, message).routine(), func, uses, group)
}
