//! The packet that is being filled.

use smallvec::SmallVec;

use super::dot_new::{
    are_exclusive, conditional_transfers, feeds_in_time, frees_stack, is_call_or_return, is_mux, new_form,
    reads_after_write,
};
use super::vector_loads::{can_forward, forwarding_form, is_temporary};
use crate::codegen::schedule::{DependenceKind, Region};
use crate::mir::{Function, Inst, InstFlags, InstId, OpFlags, Opcode, Operand, Place, op as generic};
use crate::pass::Patterns;
use crate::targets::hexagon::abi::LINK_BYTES;
use crate::targets::hexagon::instructions::{fits, instr_of};
use crate::targets::hexagon::isa::{self, Addressing, Attrs, Core, op, reg};
use crate::targets::hexagon::packet::{self, Arg, Instr, Layout, MAX_INSTRS, PACKET_SIZE, PacketFlags, SlotAssignment};
use crate::targets::hexagon::passes::patterns::{CURRENT_LOADS, NEW_PREDICATES, NEW_VALUE_STORES};
use crate::targets::hexagon::{HexagonSubtarget, hvx};

/// The sets of slots that the instructions could take, one bit for each set, like the state of LLVM's DFA packetizer.
/// It rejects most instructions that do not fit without asking the packet model. Branches are left out, since one can
/// form a compound with another instruction.
#[derive(Clone, Copy)]
struct SlotState(u16);

impl SlotState {
    const EMPTY: SlotState = SlotState(1);

    fn with(self, instr: &Instr, core: Core) -> SlotState {
        const LACKING_SLOT: [u16; PACKET_SIZE] = [0x5555, 0x3333, 0x0f0f, 0x00ff];
        let info = isa::info(instr.op);
        let slots = (0..PACKET_SIZE).filter(|slot| info.slots(core) >> slot & 1 != 0);
        let taken = slots.fold(0, |sets, slot| sets | (self.0 & LACKING_SLOT[slot]) << (1 << slot));
        if info.has(Attrs::BRANCHES) { self } else { SlotState(taken) }
    }

    fn is_infeasible(self) -> bool {
        self.0 == 0
    }
}

struct Member {
    position: usize,
    id: InstId,
}

pub(super) struct PacketBuilder<'a> {
    subtarget: &'a HexagonSubtarget,
    patterns: &'a Patterns,
    members: SmallVec<[Member; MAX_INSTRS]>,
    /// The members as the packet model sees them, without loop ends.
    instrs: SmallVec<[Instr; MAX_INSTRS]>,
    flags: PacketFlags,
    slot_state: SlotState,
    is_closed: bool,
    /// The instruction that is being added jumps to a symbol that only the linker knows.
    jumps_to_symbol: bool,
    rejected: SmallVec<[usize; 16]>,
}

/// What must change for an instruction to join.
struct Promotion {
    opcode: Opcode,
    /// The `allocframe` that a store joins, with the store's offset from the old stack pointer.
    before_frame: Option<(usize, i64)>,
    /// The member that is a vector load, with the form in which it forwards its value.
    forwarding_load: Option<(usize, Opcode)>,
}

impl<'a> PacketBuilder<'a> {
    pub fn new(subtarget: &'a HexagonSubtarget, patterns: &'a Patterns) -> PacketBuilder<'a> {
        let (members, instrs, rejected) = Default::default();
        PacketBuilder {
            subtarget,
            patterns,
            members,
            instrs,
            flags: PacketFlags::default(),
            slot_state: SlotState::EMPTY,
            is_closed: false,
            jumps_to_symbol: false,
            rejected,
        }
    }

    pub fn is_full(&self) -> bool {
        self.is_closed || self.instrs.len() >= PACKET_SIZE
    }

    /// A packet only gets fuller, so what it rejected once it would reject again.
    pub fn has_rejected(&self, position: usize) -> bool {
        self.rejected.contains(&position)
    }

    pub fn contains(&self, position: usize) -> bool {
        self.members.iter().any(|member| member.position == position)
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.position)
    }

    pub fn members(&self) -> impl Iterator<Item = InstId> {
        self.members.iter().map(|member| member.id)
    }

    /// Where the instruction at `position` goes: last, except that a hoisted one goes before the branches.
    fn place_for(&self, func: &Function, region: &Region, position: usize) -> usize {
        let is_branch = |id: InstId| func.effects(id).contains(OpFlags::TERMINATOR);
        let passed = self.members.iter().rev().take_while(|member| is_branch(member.id)).count();
        self.members.len() - if is_branch(region.insts[position]) { 0 } else { passed }
    }

    /// Any instruction is a packet by itself.
    pub fn start_with(&mut self, func: &Function, region: &Region, position: usize) {
        let id = region.insts[position];
        self.members.push(Member { position, id });
        self.is_closed = is_solo(func, id);
        match loop_end(self.flags, func[id].opcode) {
            Some(flags) => self.flags = flags,
            None if !self.is_closed => {
                self.instrs.push(instr_of(&func[id]));
                self.slot_state = self.slot_state.with(&self.instrs[0], self.subtarget.core);
            }
            None => {}
        }
    }

    /// `is_critical` allows a longer form that saves a packet.
    pub fn add(&mut self, func: &mut Function, region: &Region, position: usize, is_critical: bool) -> bool {
        if self.members.is_empty() {
            self.start_with(func, region, position);
            return true;
        }
        let is_added = self.try_add(func, region, position, is_critical);
        if !is_added {
            self.rejected.push(position);
        }
        is_added
    }

    fn try_add(&mut self, func: &mut Function, region: &Region, position: usize, is_critical: bool) -> bool {
        let id = region.insts[position];
        if self.is_closed || is_solo(func, id) {
            return false;
        }
        self.jumps_to_symbol = matches!(func[id].opcode, op::PS_tailcall_i | op::RESTORE_DEALLOC_RET_JMP_V4);
        let Some(promotion) = self.resolve_dependences(func, region, position) else {
            return self.split_mux(func, region, position, is_critical);
        };
        let member = Member { position, id };
        if let Some(flags) = loop_end(self.flags, promotion.opcode) {
            let fits = self.fit(self.instrs.len(), &[], flags);
            if fits {
                self.members.push(member);
            }
            return fits;
        }
        let old_opcode = std::mem::replace(&mut func[id].opcode, promotion.opcode);
        let mut instr = instr_of(&func[id]);
        let mut at = self.place_for(func, region, position);
        if let Some((allocate, offset)) = promotion.before_frame {
            (at, instr.args[1], instr.extended) = (allocate, Arg::Imm(offset as i32), false);
        }
        let old_load = promotion.forwarding_load.map(|(load, form)| (load, self.set_opcode(func, load, form)));
        if !self.fit(at, &[instr], self.flags) {
            func[id].opcode = old_opcode;
            if let Some((load, form)) = old_load {
                self.set_opcode(func, load, form);
            }
            return false;
        }
        if let Some((_, offset)) = promotion.before_frame {
            func[id].operands[1] = Operand::Imm(offset);
        }
        self.members.insert(at, member);
        true
    }

    /// Gives a member another form with the same slots, and returns the old one.
    fn set_opcode(&mut self, func: &mut Function, member: usize, opcode: Opcode) -> Opcode {
        self.instrs[member].op = opcode;
        std::mem::replace(&mut func[self.members[member].id].opcode, opcode)
    }

    /// Inserts instructions at `at`, if the packet is legal with them.
    fn fit(&mut self, at: usize, added: &[Instr], flags: PacketFlags) -> bool {
        let slot_state =
            added.iter().fold(self.slot_state, |slot_state, instr| slot_state.with(instr, self.subtarget.core));
        if slot_state.is_infeasible() {
            return false;
        }
        let at = at.min(self.instrs.len());
        self.instrs.insert_from_slice(at, added);
        let is_legal = self.is_legal(flags);
        if is_legal {
            (self.flags, self.slot_state) = (flags, slot_state);
        } else {
            self.instrs.drain(at..at + added.len());
        }
        is_legal
    }

    fn is_legal(&self, flags: PacketFlags) -> bool {
        let core = self.subtarget.core;
        // Then it does not matter which instructions share a word.
        if self.subtarget.accepts_all_pairs() && !self.jumps_to_symbol {
            return packet::is_legal(&self.instrs, flags, core);
        }
        packet::lay_out(&self.instrs, flags, core)
            .is_ok_and(|layout| self.subtarget.accepts(&layout) && !(self.jumps_to_symbol && lacks_reach(&layout)))
    }

    /// Puts `inst` in the place of the instruction at `position`, if the packet is legal with it.
    pub fn add_instead(&mut self, func: &mut Function, region: &Region, position: usize, inst: Inst) -> bool {
        let at = self.place_for(func, region, position);
        let is_added = !self.is_closed && self.fit(at, &[instr_of(&inst)], self.flags);
        if is_added {
            func[region.insts[position]] = inst;
            self.members.insert(at, Member { position, id: region.insts[position] });
        }
        is_added
    }

    fn resolve_dependences(&self, func: &Function, region: &Region, position: usize) -> Option<Promotion> {
        let inst = &func[region.insts[position]];
        let mut promotion = Promotion { opcode: inst.opcode, before_frame: None, forwarding_load: None };
        let inside = || region.dependences(position).iter().filter(|dependence| self.contains(dependence.on));
        if inside().all(|dependence| dependence.kind == DependenceKind::Anti) {
            return Some(promotion);
        }
        // Whether two writes are exclusive depends on which predicates are `.new`, so those are settled first.
        for dependence in inside() {
            if let DependenceKind::Data { read, .. } = dependence.kind {
                promotion.opcode = new_form(inst, promotion.opcode, read.into()).unwrap_or(promotion.opcode);
            }
            if let DependenceKind::Data { written: 0, .. } = dependence.kind
                && can_forward(&func[region.insts[dependence.on]], inst)
                && self.patterns.has(CURRENT_LOADS)
            {
                let form = forwarding_form(func, region, [dependence.on, position], |other| self.contains(other))?;
                let load = self.members.iter().position(|member| member.position == dependence.on)?;
                promotion.forwarding_load = Some((load, form));
            }
        }
        for dependence in inside() {
            let earlier_id = region.insts[dependence.on];
            let earlier = &func[earlier_id];
            let is_allowed = match dependence.kind {
                DependenceKind::Anti => true,
                DependenceKind::Data { written: 0, .. } if can_forward(earlier, inst) => {
                    promotion.forwarding_load.is_some()
                }
                DependenceKind::Output if can_forward(earlier, inst) => {
                    is_temporary(promotion.forwarding_load.map_or(earlier.opcode, |(_, form)| form))
                }
                DependenceKind::Output => is_call_or_return(inst) || are_exclusive(earlier, inst, promotion.opcode),
                DependenceKind::Memory => {
                    let is_plain = |id| func.access(id).is_some_and(|access| !access.is_ordered());
                    let are_plain = is_plain(earlier_id) && is_plain(region.insts[position]);
                    // The pipeliner knows the strides, and has put two accesses in one cycle only if they are apart.
                    let cycle = |id| func.modulo_slots.get(&id).map(|slot| slot.cycle);
                    let are_apart = || cycle(earlier_id).is_some_and(|own| Some(own) == cycle(region.insts[position]));
                    frees_stack(inst) || (are_plain && (!reads_after_write(earlier, inst) || are_apart()))
                }
                DependenceKind::Data { written, read } => match inst.operands[usize::from(read)] {
                    Operand::Reg(read) if read.is_implicit() => {
                        is_call_or_return(inst) || are_exclusive(earlier, inst, promotion.opcode)
                    }
                    operand if new_form(inst, inst.opcode, read.into()).is_some() => {
                        let is_whole = self.is_only_producer(earlier.operands[usize::from(written)], operand);
                        let is_predicate = isa::info(inst.opcode).predicate == Some(read);
                        let is_on = if is_predicate {
                            self.patterns.has(NEW_PREDICATES)
                        } else {
                            self.patterns.has(NEW_VALUE_STORES) && self.subtarget.has_new_value_stores
                        };
                        is_on && is_whole && feeds_in_time(earlier, inst, promotion.opcode, read.into())
                    }
                    _ => self.rebase_on_old_stack(earlier, dependence.on, inst, read, &mut promotion),
                },
            };
            if !is_allowed {
                return None;
            }
        }
        Some(promotion)
    }

    /// Whether a `.new` operand can name a result: all of it, or a half of a pair of vectors. If a `.tmp` load has the
    /// same register, the assembler would take the load for the producer.
    fn is_only_producer(&self, result: Operand, operand: Operand) -> bool {
        let (Some(result), Some(reg)) = (result.phys(), operand.phys()) else { return false };
        (result == reg || hvx::halves(result).is_some())
            && !self.instrs.iter().any(|instr| instr.args[0] == Arg::Reg(reg) && is_temporary(instr.op))
    }

    /// A store to the new frame can join `allocframe`, if it counts from the old stack pointer.
    fn rebase_on_old_stack(
        &self,
        earlier: &Inst,
        earlier_position: usize,
        store: &Inst,
        read: u8,
        promotion: &mut Promotion,
    ) -> bool {
        let info = isa::info(store.opcode);
        let is_frame_store = earlier.opcode == op::S2_allocframe
            && (read, info.addressing, store.operands[0].phys()) == (0, Addressing::BaseImm, Some(reg::R29))
            && info.has(Attrs::STORES)
            && promotion.opcode == store.opcode
            && store.flags.contains(InstFlags::FRAME_SETUP);
        if !is_frame_store {
            return false;
        }
        let (Operand::Imm(offset), Operand::Imm(size)) = (store.operands[1], earlier.operands[2]) else { return false };
        let offset = Some(offset - size - LINK_BYTES).filter(|&offset| fits(store.opcode, 1, offset));
        let at = self.members.iter().position(|member| member.position == earlier_position);
        promotion.before_frame = at.zip(offset);
        promotion.before_frame.is_some()
    }

    /// A `mux` cannot read a `.new` predicate, but two conditional transfers can.
    fn split_mux(&mut self, func: &mut Function, region: &Region, position: usize, is_critical: bool) -> bool {
        let id = region.insts[position];
        if !is_mux(&func[id]) || !self.patterns.has(NEW_PREDICATES) || position >= region.first_boundary {
            return false;
        }
        let mut inside = region.dependences(position).iter().filter(|dependence| self.contains(dependence.on));
        if !inside
            .all(|dependence| matches!(dependence.kind, DependenceKind::Anti | DependenceKind::Data { read: 1, .. }))
        {
            return false;
        }
        let mut transfers = conditional_transfers(&func[id]);
        let instrs: SmallVec<[Instr; 2]> = transfers.iter().map(instr_of).collect();
        let is_profitable = instrs.len() == 1 || (instrs.len() == 2 && is_critical && !func.attributes.optimize_size);
        if !is_profitable || !self.fit(self.instrs.len(), &instrs, self.flags) {
            return false;
        }
        func[id] = transfers.remove(0);
        self.members.push(Member { position, id });
        for second in transfers {
            self.members.push(Member { position, id: func.insert(Place::After(id), second) });
        }
        true
    }

    /// Moves the members to `end` as one bundle, and starts afresh.
    pub fn commit(&mut self, func: &mut Function, end: Place) {
        for (nth, member) in self.members.iter().enumerate() {
            func.move_to(member.id, end);
            func[member.id].flags.set(InstFlags::BUNDLED, nth > 0);
        }

        self.members.clear();
        self.instrs.clear();
        self.rejected.clear();
        self.jumps_to_symbol = false;
        (self.flags, self.slot_state, self.is_closed) = (PacketFlags::default(), SlotState::EMPTY, false);
    }
}

/// A compound reaches only 1 KiB, unless the assembler finds a free word for an extender.
fn lacks_reach(layout: &Layout) -> bool {
    usize::from(layout.words) == PACKET_SIZE && layout.assignments.iter().any(SlotAssignment::is_compound)
}

fn loop_end(flags: PacketFlags, opcode: Opcode) -> Option<PacketFlags> {
    match opcode {
        op::ENDLOOP0 => Some(PacketFlags { endloop0: true, ..flags }),
        op::ENDLOOP1 => Some(PacketFlags { endloop1: true, ..flags }),
        _ => None,
    }
}

fn is_solo(func: &Function, id: InstId) -> bool {
    let effects = func.effects(id);
    let is_control = effects.intersects(OpFlags::CALL | OpFlags::TERMINATOR) || func[id].opcode == op::Y2_dcfetchbo;
    func[id].opcode.0 < generic::GENERIC_COUNT || (effects.contains(OpFlags::SIDE_EFFECTS) && !is_control)
}
