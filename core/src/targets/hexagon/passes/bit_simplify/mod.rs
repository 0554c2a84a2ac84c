//! `hexagon-bit-simplify`: rewrites instructions by what is known, and what is needed, of single bits.
//! Needs SSA form, and keeps the control-flow graph.
//!
//! One walk, defs before uses, decides for each instruction. Every rewrite keeps the bits that are needed, but may
//! change the others, so each register records which of its tracked bits can still be relied on.

mod operands;
mod split;
mod stores;
mod values;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::bits::{
    AvailableReg, AvailableRegs, BitTracker, Bits, DemandedBits, HALVES, RegRef, Replacement, formula_of, low_mask,
    width_of,
};
use crate::codegen::MirPassCx;
use crate::codegen::dead_code::remove_dead_code;
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::CfgAnalyses;
use crate::graph::{Dominators, side_table};
use crate::mir::{
    Block, DefUse, Function, InstFlags, InstId, Operand, Operands, Place, Reg, RegFlags, SubReg, VReg, Walk,
    clear_kill_flags, op,
};
use crate::targets::hexagon::instructions::debug_location;
use crate::targets::hexagon::isa::class;

/// More registers than this are not considered as inputs of one rewrite.
const MAX_AVAILABLE: usize = 12;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let analyses = func.analyses();
    let CfgAnalyses { cfg, dominators, loops, .. } = &*analyses;
    let defs = DefUse::new(func);
    let tracker = BitTracker::new(func, cfg, loops, &defs);
    let registers = RegState::collect(func, &defs, &DemandedBits::new(func, cfg, &defs, &tracker));
    let (block, is_pasted) = (func.entry(), cx.is_pasted());
    let mut pass = Simplifier {
        func,
        remarks: cx.log.wants_remarks().then_some(Vec::new()),
        dominators,
        tracker,
        registers,
        shuffles: FxHashMap::default(),
        block,
        after_phis: Place::End(block),
        order: Vec::new(),
        is_changed: false,
    };
    for &block in cfg.reverse_postorder() {
        pass.simplify_block(block);
    }
    pass.rename_phi_reads();
    let Simplifier { registers, remarks, is_changed, .. } = pass;

    // In our own pipeline, what was dead before is left to the pass that follows.
    let removed = if is_changed || is_pasted { remove_dead_code(func, cx.subtarget) } else { 0 };
    for (_, remark) in remarks.into_iter().flatten().filter(|(id, _)| id.is_none_or(|id| func.block_of(id).is_some())) {
        cx.log.remark(|| remark);
    }
    if removed > 0 {
        cx.log.remark(|| {
            Remark::done(func.origin, format!("{} removed", counted(removed, "unused instruction"))).routine()
        });
    }
    let is_split = split::join_splits(func, cx.log);
    if is_pasted && (is_changed || is_split || removed > 0) {
        clear_kill_flags(func);
        drop_stale_debug_values(func, &registers);
    }
}

/// What the pass knows about one register.
#[derive(Clone, Copy, Default)]
struct RegState {
    def: Option<InstId>,
    /// The bits that matter.
    needed: u64,
    /// The bits that still are what the tracker says: at least those that are needed, and all above its width.
    usable: u64,
    /// About how many operands read it. Only the cost model uses it.
    reads: u32,
    /// Some operand reads both halves at once.
    is_read_whole: bool,
    /// What its readers should read instead: of the whole, and of each of [`HALVES`].
    forwarded: [Option<RegRef>; 3],
}

impl RegState {
    fn collect(func: &Function, defs: &DefUse, demand: &DemandedBits) -> SecondaryMap<VReg, RegState> {
        let mut registers: SecondaryMap<VReg, RegState> = side_table(func.vregs.len());
        for reg in func.vregs.keys() {
            let (needed, reads) = (demand.of(reg), defs.read_count(reg));
            let usable = needed | !low_mask(width_of(func, reg).unwrap_or(0));
            registers[reg] = RegState { def: defs.def(reg), needed, usable, reads, ..RegState::default() };
        }
        for read in func.all_insts().flat_map(|id| func[id].reads()).filter(|read| read.sub == SubReg(0)) {
            if let Some(reg) = read.reg.virt() {
                registers[reg].is_read_whole = true;
            }
        }
        registers
    }
}

struct Simplifier<'a> {
    func: &'a mut Function,
    /// If they are wanted. One that names an instruction is dropped if that turns out to be dead.
    remarks: Option<Vec<(Option<InstId>, Remark)>>,
    dominators: &'a Dominators,
    tracker: BitTracker,
    registers: SecondaryMap<VReg, RegState>,
    /// The latest register that holds a certain arrangement of other registers' bits, by its fingerprint.
    shuffles: FxHashMap<u64, VReg>,
    /// The block being simplified.
    block: Block,
    after_phis: Place,
    /// Its instructions, kept here to be allocated once.
    order: Vec<InstId>,
    is_changed: bool,
}

impl Simplifier<'_> {
    fn simplify_block(&mut self, block: Block) {
        if !self.tracker.is_reached(block) {
            return;
        }
        (self.block, self.after_phis) = (block, self.func.start_of(block));
        // What takes the place of a phi comes after the other phis, and needs no second look.
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        order.extend(self.func.insts(block).filter(|&id| !self.func[id].is_debug()));
        for &id in &order {
            self.note_usable_bits(id);
            if !self.func[id].is_phi() {
                self.rename_reads(id);
            }
            let is_opaque = self.func[id].flags.contains(InstFlags::UNKNOWN_EFFECTS);
            if !is_opaque && !self.simplify_store(id) && !self.simplify_value(id) {
                self.simplify_operands(id);
            }
        }
        self.order = order;
    }

    /// Says what became of the code at `origin`, which is now `outcome` unless it is gone.
    fn remark(&mut self, origin: Span, outcome: Option<InstId>, message: impl FnOnce(&Function) -> String) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push((outcome, Remark::done(origin, message(self.func)).routine()));
        }
    }

    /// A result is all that the tracker says if its inputs are. Those that come round a loop have yet to be decided.
    fn note_usable_bits(&mut self, id: InstId) {
        let inst = &self.func[id];
        let Some(reg) = inst.result() else { return };
        let is_intact = |part: RegRef| self.registers[part.reg].usable == u64::MAX;
        // An instruction without a formula needs, and so gets, all of its inputs.
        let needs_all = || !inst.is_phi() && formula_of(self.func, inst).is_none();
        if inst.operands.iter().filter_map(RegRef::read_by).all(is_intact) || needs_all() {
            self.registers[reg].usable = u64::MAX;
        }
    }

    /// What to read in the place of `part`.
    fn resolve(&self, mut part: RegRef) -> RegRef {
        let forwarded = |part: RegRef| &self.registers[part.reg].forwarded;
        let Some(half) = HALVES.iter().position(|&half| half == part.sub) else {
            return if part.sub == SubReg(0) { forwarded(part)[0].unwrap_or(part) } else { part };
        };
        if let Some(whole) = forwarded(part)[0] {
            part.reg = whole.reg;
        }
        forwarded(part)[1 + half].unwrap_or(part)
    }

    fn rename_reads(&mut self, id: InstId) {
        for position in 0..self.func[id].operands.len() {
            let inst = &self.func[id];
            let Some(old) = RegRef::read_by(&inst.operands[position]) else { continue };
            let new = self.resolve(old);
            if new == old {
                continue;
            }
            // LLVM's later passes cannot take a subregister everywhere.
            let must_be_whole = inst.tied_def(self.func.isa, position).is_some()
                || position >= inst.explicit().len()
                || inst.flags.contains(InstFlags::UNKNOWN_EFFECTS)
                || matches!(inst.opcode, op::INLINEASM | op::INLINEASM_BR);
            if (!must_be_whole || new.sub.0 == 0)
                && let Some(read) = self.func[id].operands[position].as_reg_mut()
            {
                (read.reg, read.sub) = (new.reg.into(), new.sub);
                self.is_changed = true;
            }
        }
    }

    /// Phis read registers that are decided after them.
    fn rename_phi_reads(&mut self) {
        for position in 0..self.func.layout.len() {
            let mut walk = Walk::block(self.func, self.func.layout[position]);
            while let Some(id) = walk.next(self.func).filter(|&id| self.func[id].is_phi()) {
                self.rename_reads(id);
            }
        }
    }

    /// Whether the instruction being simplified may read a register that the tracker mentions for it.
    fn is_available(&self, reg: VReg, is_for_phi: bool) -> bool {
        let def_block = self.registers[reg].def.and_then(|def| self.func.block_of(def));
        def_block.is_some_and(|def_block| {
            self.dominators.dominates(def_block, self.block) && !(is_for_phi && def_block == self.block)
        })
    }

    /// The registers from which the bits `needed` of `wanted` come, then those that lie on the way to `inputs`.
    fn sources(&self, wanted: &Bits, needed: u64, inputs: &[Operand], is_for_phi: bool) -> AvailableRegs {
        let mut sources = AvailableRegs::new();
        for run in wanted.runs().filter(|run| run.mask & needed != 0 && self.is_available(run.source, is_for_phi)) {
            self.add_source(&mut sources, RegRef::whole(run.source));
        }
        if is_for_phi {
            return sources;
        }
        let inputs = || inputs.iter().filter_map(RegRef::read_by);
        for def in inputs().filter_map(|input| self.registers[input.reg].def).map(|def| &self.func[def]) {
            if formula_of(self.func, def).is_some() {
                for part in def.operands.iter().filter_map(RegRef::read_by) {
                    self.add_source(&mut sources, part);
                }
            }
        }
        for part in inputs() {
            self.add_source(&mut sources, part);
        }
        sources
    }

    /// A pair comes after its halves.
    fn add_source(&self, sources: &mut AvailableRegs, part: RegRef) {
        let halves = if part.width(self.func) == Some(64) { &HALVES[..] } else { &[] };
        for part in halves.iter().map(|&sub| RegRef { sub, ..part }).chain([part]).map(|part| self.resolve(part)) {
            let is_new = sources.len() < MAX_AVAILABLE && sources.iter().all(|source| source.part != part);
            if is_new && let Some(width) = part.width(self.func) {
                let usable = self.registers[part.reg].usable >> part.offset() | !low_mask(width);
                sources.push(AvailableReg { part, width, bits: self.tracker.of_part(part), usable });
            }
        }
    }

    /// Changes an instruction's opcode and its operands from `first` on.
    fn rewrite(&mut self, id: InstId, first: usize, replacement: &Replacement) {
        let old = &self.func[id];
        let operands: Operands = old.operands[..first].iter().chain(&replacement.operands).copied().collect();
        for part in old.operands.iter().filter_map(RegRef::read_by) {
            self.registers[part.reg].reads = self.registers[part.reg].reads.saturating_sub(1);
        }
        let mut new = old.with_form(self.func.isa, replacement.opcode, &operands);
        new.flags -= InstFlags::PROMISES;
        for reg in new.regs_mut() {
            reg.tied = None;
        }
        let was_phi = std::mem::replace(&mut self.func[id], new).is_phi();
        if was_phi {
            self.func.move_to(id, self.after_phis);
        }
        self.count_reads(id);
    }

    fn count_reads(&mut self, id: InstId) {
        for part in self.func[id].operands.iter().filter_map(RegRef::read_by) {
            self.registers[part.reg].reads += 1;
        }
        self.is_changed = true;
    }

    /// Puts an instruction before `id` whose result has `bits` where they are `needed`.
    fn emit_before(&mut self, id: InstId, replacement: &Replacement, bits: &Bits, needed: u64) -> VReg {
        let (class, width) = if replacement.makes_pair() { (class::DoubleRegs, 64) } else { (class::IntRegs, 32) };
        let reg = self.func.new_vreg(class);
        let operands: Operands = [Operand::def(reg)].iter().chain(&replacement.operands).copied().collect();
        let def = self.func.emit(Place::Before(id), replacement.opcode, &operands, self.func[id].origin);
        self.func[def].written = debug_location(self.func, id);
        self.tracker.add(bits.only(needed).held_in(reg, width));
        let usable = needed | !low_mask(width);
        self.registers[reg] = RegState { def: Some(def), needed, usable, ..RegState::default() };
        self.count_reads(def);
        reg
    }
}

/// A debugger must not be shown a register that is gone, or that no longer holds the whole value.
fn drop_stale_debug_values(func: &mut Function, registers: &SecondaryMap<VReg, RegState>) {
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        if !func[id].is_debug() {
            continue;
        }
        let exists = |reg: VReg| registers[reg].def.is_some_and(|def| func.block_of(def).is_some());
        let mut operands = func[id].operands.clone();
        for shown in operands.iter_mut().filter_map(Operand::as_reg_mut) {
            let Some(reg) = shown.reg.virt() else { continue };
            let part = match registers[reg].forwarded[0] {
                Some(replacement) if shown.sub == SubReg(0) => replacement,
                _ => RegRef { reg, sub: shown.sub },
            };
            let is_valid = registers[reg].usable == u64::MAX && exists(part.reg);
            (shown.reg, shown.sub) = if is_valid { (part.reg.into(), part.sub) } else { (Reg::NONE, SubReg(0)) };
            shown.flags -= RegFlags::KILLED;
        }
        func[id].operands = operands;
    }
}
