//! The packet that is being filled, and what lets dependent instructions share one.
//!
//! A packet reads all its operands before it writes any. So an instruction may join one that it overwrites an input
//! of, but may take a result from it only as a `.new` predicate or a `.new` stored value.

use smallvec::SmallVec;

use crate::codegen::schedule::{DependenceKind, Region};
use crate::diagnostics::Remark;
use crate::mir::{Function, Inst, InstFlags, InstId, OpFlags, Opcode, Operand, Place, op as generic};
use crate::pass::Patterns;
use crate::targets::hexagon::abi::LINK_BYTES;
use crate::targets::hexagon::instructions::{fits, form_of, instr_of};
use crate::targets::hexagon::isa::{self, Addressing, Attrs, Core, ISA, op, reg};
use crate::targets::hexagon::packet::{self, Arg, Instr, MAX_INSTRS, PACKET_SIZE, PacketFlags};
use crate::targets::hexagon::passes::patterns::{NEW_PREDICATES, NEW_VALUE_STORES};

/// Why an instruction cannot join a packet.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Depends(InstId, DependenceKind),
    /// The packet model says no.
    NoRoom,
    StandsAlone,
}

impl Refusal {
    pub fn explain(self, func: &Function, id: InstId) -> Remark {
        let name = |id: InstId| format!("`{}`", form_of(instr_of(&func[id]).op));
        let missed = |why: String| Remark::missed(func[id].origin, format!("a new packet starts here: {why}"));
        match self {
            Refusal::Depends(on, kind) => {
                let register = |operand: u8| func[on].operands[usize::from(operand)].phys().map_or("", isa::reg_text);
                let (why, label) = match kind {
                    DependenceKind::Data { written, .. } => {
                        (format!("it reads `{}`, which the packet before computes", register(written)), "computed here")
                    }
                    DependenceKind::Memory => {
                        ("it may touch memory that the packet before does".to_owned(), "this access")
                    }
                    _ => ("it writes a register that the packet before writes".to_owned(), "written here"),
                };
                missed(why).label(func[on].origin, label)
            }
            Refusal::NoRoom => missed(format!("the packet before has no slot or word left for {}", name(id))),
            Refusal::StandsAlone => missed("it has effects that need a packet of their own".to_owned()),
        }
    }
}

/// Whether there is hope that `later` can share a packet with `earlier`, on which it depends.
pub(crate) fn may_share_packet(earlier: &Inst, later: &Inst, kind: DependenceKind) -> bool {
    match kind {
        DependenceKind::Anti => true,
        DependenceKind::Memory => frees_stack(later) || !reads_after_write(earlier, later),
        DependenceKind::Output => are_exclusive(earlier, later, later.opcode) || is_call_or_return(later),
        DependenceKind::Data { read, .. } => {
            let is_implicit = later.operands[usize::from(read)].as_reg().is_some_and(|read| read.is_implicit());
            let is_chooser = read == 1 && conditional_transfers(later).is_some();
            new_form(later, later.opcode, read.into()).is_some()
                || is_chooser
                || (is_implicit && (is_call_or_return(later) || are_exclusive(earlier, later, later.opcode)))
        }
    }
}

/// In a packet loads come before stores, and stores keep their order. `:mem_noshuf` would let a load follow a store,
/// but it stalls the core when they do overlap, and QEMU 7.2 then reads the old bytes.
fn reads_after_write(earlier: &Inst, later: &Inst) -> bool {
    ISA.flags(earlier.opcode).contains(OpFlags::MAY_STORE) && ISA.flags(later.opcode).contains(OpFlags::MAY_LOAD)
}

/// What it loads, `allocframe` stored, and nothing else does.
fn frees_stack(inst: &Inst) -> bool {
    inst.opcode == op::L2_deallocframe || ISA.flags(inst.opcode).contains(OpFlags::RETURN)
}

fn is_call_or_return(inst: &Inst) -> bool {
    ISA.flags(inst.opcode).intersects(OpFlags::CALL | OpFlags::RETURN)
}

/// The form of `opcode` that takes operand `read` from its own packet.
fn new_form(inst: &Inst, opcode: Opcode, read: usize) -> Option<Opcode> {
    let info = isa::info(opcode);
    if info.predicate == Some(read as u8) {
        return if info.has(Attrs::PREDICATE_NEW) { Some(opcode) } else { isa::dot_new(opcode) };
    }
    let is_stored_value = read + 1 == ISA.operands(inst.opcode).len();
    isa::new_value_store(opcode).filter(|_| is_stored_value)
}

/// Whether the two run under opposite senses of one value of one predicate.
fn are_exclusive(earlier: &Inst, later: &Inst, later_opcode: Opcode) -> bool {
    let condition = |inst: &Inst, opcode| {
        let info = isa::info(opcode);
        let predicate = inst.operands[usize::from(info.predicate?)].as_reg()?.reg;
        Some((predicate, info.has(Attrs::PREDICATE_NEW), info.has(Attrs::PREDICATE_FALSE)))
    };
    let (first, second) = (condition(earlier, earlier.opcode), condition(later, later_opcode));
    first.zip(second).is_some_and(|(first, second)| first == (second.0, second.1, !second.2))
}

/// The transfers that do the work of a `mux` with a `.new` predicate, less one that would change nothing.
fn conditional_transfers(mux: &Inst) -> Option<impl Iterator<Item = Inst>> {
    matches!(mux.opcode, op::C2_mux | op::C2_muxii | op::C2_muxir | op::C2_muxri).then(|| {
        let (result, predicate) = (mux.operands[0], mux.operands[1]);
        let forms = [(2, op::A2_tfrtnew, op::C2_cmovenewit), (3, op::A2_tfrfnew, op::C2_cmovenewif)];
        forms.into_iter().filter_map(move |(nth, of_reg, of_constant)| {
            let source = mux.operands[nth];
            let opcode = if source.as_reg().is_some() { of_reg } else { of_constant };
            let operands = [result, predicate, source, Operand::implicit_read(result.phys()?)];
            (source.phys() != result.phys()).then(|| mux.with_form(&ISA, opcode, &operands))
        })
    })
}

/// The sets of slots that the instructions could take, one bit for each set. It spares asking the packet model about
/// most instructions that have no probability. Branches are left out, since one can fuse with another instruction.
#[derive(Clone, Copy)]
struct Seatings(u16);

impl Seatings {
    const EMPTY: Seatings = Seatings(1);

    fn with(self, instr: &Instr, core: Core) -> Seatings {
        const LACKING_SLOT: [u16; PACKET_SIZE] = [0x5555, 0x3333, 0x0f0f, 0x00ff];
        let info = isa::info(instr.op);
        let slots = (0..PACKET_SIZE).filter(|slot| info.slots(core) >> slot & 1 != 0);
        let taken = slots.fold(0, |sets, slot| sets | (self.0 & LACKING_SLOT[slot]) << (1 << slot));
        if info.has(Attrs::BRANCHES) { self } else { Seatings(taken) }
    }

    fn is_hopeless(self) -> bool {
        self.0 == 0
    }
}

struct Member {
    position: usize,
    id: InstId,
}

pub(super) struct Draft<'a> {
    core: Core,
    patterns: &'a Patterns,
    members: SmallVec<[Member; MAX_INSTRS]>,
    /// The members as the packet model sees them, without loop ends.
    instrs: SmallVec<[Instr; MAX_INSTRS]>,
    flags: PacketFlags,
    seatings: Seatings,
    is_closed: bool,
    refused: SmallVec<[usize; 16]>,
}

/// What must change for an instruction to join.
struct Joining {
    opcode: Opcode,
    /// The `allocframe` whose work a store must anticipate, with the store's offset from the old stack pointer.
    before_frame: Option<(usize, i64)>,
}

impl<'a> Draft<'a> {
    pub fn new(core: Core, patterns: &'a Patterns) -> Draft<'a> {
        let (members, instrs, refused) = Default::default();
        Draft {
            core,
            patterns,
            members,
            instrs,
            flags: PacketFlags::default(),
            seatings: Seatings::EMPTY,
            is_closed: false,
            refused,
        }
    }

    pub fn is_full(&self) -> bool {
        self.is_closed || self.instrs.len() >= PACKET_SIZE
    }

    /// A packet only gets fuller, so what it refused once it would refuse again.
    pub fn has_refused(&self, position: usize) -> bool {
        self.refused.contains(&position)
    }

    pub fn holds(&self, position: usize) -> bool {
        self.members.iter().any(|member| member.position == position)
    }

    /// Their positions in the region, and their ids.
    pub fn members(&self) -> impl Iterator<Item = (usize, InstId)> {
        self.members.iter().map(|member| (member.position, member.id))
    }

    /// Where the instruction at `position` goes: last, but that a guest goes before the branches.
    fn place_for(&self, func: &Function, region: &Region, position: usize) -> usize {
        let is_branch = |id: InstId| func.effects(id).contains(OpFlags::TERMINATOR);
        let passed = self.members.iter().rev().take_while(|member| is_branch(member.id)).count();
        self.members.len() - if is_branch(region.insts[position]) { 0 } else { passed }
    }

    /// Any instruction is a packet by itself.
    pub fn start_with(&mut self, func: &Function, region: &Region, position: usize) {
        let id = region.insts[position];
        self.members.push(Member { position, id });
        self.is_closed = stands_alone(func, id);
        match loop_end(self.flags, func[id].opcode) {
            Some(flags) => self.flags = flags,
            None if !self.is_closed => {
                self.instrs.push(instr_of(&func[id]));
                self.seatings = self.seatings.with(&self.instrs[0], self.core);
            }
            None => {}
        }
    }

    /// `is_urgent` allows a longer form that saves a packet.
    pub fn add(
        &mut self,
        func: &mut Function,
        region: &Region,
        position: usize,
        is_urgent: bool,
    ) -> Result<(), Refusal> {
        if self.members.is_empty() {
            self.start_with(func, region, position);
            return Ok(());
        }
        let result = self.try_add(func, region, position, is_urgent);
        if result.is_err() {
            self.refused.push(position);
        }
        result
    }

    fn try_add(
        &mut self,
        func: &mut Function,
        region: &Region,
        position: usize,
        is_urgent: bool,
    ) -> Result<(), Refusal> {
        let id = region.insts[position];
        if self.is_closed || stands_alone(func, id) {
            return Err(Refusal::StandsAlone);
        }
        let joining = match self.resolve_dependences(func, region, position) {
            Ok(joining) => joining,
            Err(refusal) => {
                return if self.split_mux(func, region, position, is_urgent) { Ok(()) } else { Err(refusal) };
            }
        };
        let member = Member { position, id };
        if let Some(flags) = loop_end(self.flags, joining.opcode) {
            self.fit(self.instrs.len(), &[], flags)?;
            self.members.push(member);
            return Ok(());
        }
        let old_opcode = std::mem::replace(&mut func[id].opcode, joining.opcode);
        let mut instr = instr_of(&func[id]);
        let mut at = self.place_for(func, region, position);
        if let Some((allocate, offset)) = joining.before_frame {
            (at, instr.args[1], instr.extended) = (allocate, Arg::Imm(offset as i32), false);
        }
        self.fit(at, &[instr], self.flags).inspect_err(|_| func[id].opcode = old_opcode)?;
        if let Some((_, offset)) = joining.before_frame {
            func[id].operands[1] = Operand::Imm(offset);
        }
        self.members.insert(at, member);
        Ok(())
    }

    /// Inserts instructions at `at`, if the packet is legal with them.
    fn fit(&mut self, at: usize, added: &[Instr], flags: PacketFlags) -> Result<(), Refusal> {
        let seatings = added.iter().fold(self.seatings, |seatings, instr| seatings.with(instr, self.core));
        if seatings.is_hopeless() {
            return Err(Refusal::NoRoom);
        }
        let mut instrs = SmallVec::<[Instr; MAX_INSTRS]>::from_slice(&self.instrs);
        instrs.insert_from_slice(at.min(instrs.len()), added);
        match packet::lay_out(&instrs, flags, self.core) {
            Ok(layout) if !layout.needs_full_core => {
                (self.instrs, self.flags, self.seatings) = (instrs, flags, seatings);
                Ok(())
            }
            _ => Err(Refusal::NoRoom),
        }
    }

    /// Puts `inst` in the place of the instruction at `position`, if the packet is legal with it.
    pub fn add_instead(&mut self, func: &mut Function, region: &Region, position: usize, inst: Inst) -> bool {
        let at = self.place_for(func, region, position);
        let is_added = !self.is_closed && self.fit(at, &[instr_of(&inst)], self.flags).is_ok();
        if is_added {
            func[region.insts[position]] = inst;
            self.members.insert(at, Member { position, id: region.insts[position] });
        }
        is_added
    }

    fn resolve_dependences(&self, func: &Function, region: &Region, position: usize) -> Result<Joining, Refusal> {
        let inst = &func[region.insts[position]];
        let mut joining = Joining { opcode: inst.opcode, before_frame: None };
        let inside = || region.dependences(position).iter().filter(|dependence| self.holds(dependence.on));
        // Whether two writes are exclusive depends on which predicates are `.new`, so those are settled first.
        for dependence in inside() {
            if let DependenceKind::Data { read, .. } = dependence.kind {
                joining.opcode = new_form(inst, joining.opcode, read.into()).unwrap_or(joining.opcode);
            }
        }
        for dependence in inside() {
            let earlier_id = region.insts[dependence.on];
            let earlier = &func[earlier_id];
            let is_fine = match dependence.kind {
                DependenceKind::Anti => true,
                DependenceKind::Output => is_call_or_return(inst) || are_exclusive(earlier, inst, joining.opcode),
                DependenceKind::Memory => {
                    let is_plain = |id| func.access(id).is_some_and(|access| !access.is_ordered());
                    let are_plain = is_plain(earlier_id) && is_plain(region.insts[position]);
                    frees_stack(inst) || (are_plain && !reads_after_write(earlier, inst))
                }
                DependenceKind::Data { written, read } => match inst.operands[usize::from(read)] {
                    Operand::Reg(read) if read.is_implicit() => {
                        is_call_or_return(inst) || are_exclusive(earlier, inst, joining.opcode)
                    }
                    operand if new_form(inst, inst.opcode, read.into()).is_some() => {
                        let is_whole = earlier.operands[usize::from(written)].phys() == operand.phys();
                        let is_predicate = isa::info(inst.opcode).predicate == Some(read);
                        let is_on = self.patterns.has(if is_predicate { NEW_PREDICATES } else { NEW_VALUE_STORES });
                        is_on && is_whole && feeds_in_time(earlier, inst, joining.opcode, read.into())
                    }
                    _ => self.anticipate_frame(earlier, dependence.on, inst, read, &mut joining),
                },
            };
            if !is_fine {
                return Err(Refusal::Depends(earlier_id, dependence.kind));
            }
        }
        Ok(joining)
    }

    /// A store to the new frame can join `allocframe`, if it counts from the old stack pointer.
    fn anticipate_frame(
        &self,
        earlier: &Inst,
        earlier_position: usize,
        store: &Inst,
        read: u8,
        joining: &mut Joining,
    ) -> bool {
        let info = isa::info(store.opcode);
        let is_frame_store = earlier.opcode == op::S2_allocframe
            && (read, info.addressing, store.operands[0].phys()) == (0, Addressing::BaseImm, Some(reg::R29))
            && info.has(Attrs::STORES)
            && joining.opcode == store.opcode
            && store.flags.contains(InstFlags::FRAME_SETUP);
        let offset = || Some(store.operands[1].imm()? - earlier.operands[2].imm()? - LINK_BYTES);
        let offset = is_frame_store.then(offset).flatten().filter(|&offset| fits(store.opcode, 1, offset));
        let at = self.members.iter().position(|member| member.position == earlier_position);
        joining.before_frame = at.zip(offset);
        joining.before_frame.is_some()
    }

    /// A `mux` cannot read a `.new` predicate, but two conditional transfers can.
    fn split_mux(&mut self, func: &mut Function, region: &Region, position: usize, is_urgent: bool) -> bool {
        let id = region.insts[position];
        let is_on = self.patterns.has(NEW_PREDICATES) && position < region.first_closer;
        let Some(transfers) = conditional_transfers(&func[id]).filter(|_| is_on) else { return false };
        let mut inside = region.dependences(position).iter().filter(|dependence| self.holds(dependence.on));
        if !inside
            .all(|dependence| matches!(dependence.kind, DependenceKind::Anti | DependenceKind::Data { read: 1, .. }))
        {
            return false;
        }
        let mut transfers: SmallVec<[Inst; 2]> = transfers.collect();
        let instrs: SmallVec<[Instr; 2]> = transfers.iter().map(instr_of).collect();
        let pays = instrs.len() == 1 || (instrs.len() == 2 && is_urgent && !func.attributes.optimize_size);
        if !pays || self.fit(self.instrs.len(), &instrs, self.flags).is_err() {
            return false;
        }
        func[id] = transfers.remove(0);
        self.members.push(Member { position, id });
        for second in transfers {
            self.members.push(Member { position, id: func.insert(Place::After(id), second) });
        }
        true
    }

    /// Moves the members to `end` as one bundle, and starts afresh. Returns how many there were.
    pub fn commit(&mut self, func: &mut Function, end: Place) -> u32 {
        for (nth, member) in self.members.iter().enumerate() {
            func.move_to(member.id, end);
            func[member.id].flags.set(InstFlags::BUNDLED, nth > 0);
        }
        let count = self.instrs.len() as u32;
        self.members.clear();
        self.instrs.clear();
        self.refused.clear();
        (self.flags, self.seatings, self.is_closed) = (PacketFlags::default(), Seatings::EMPTY, false);
        count
    }
}

/// A conditional result can only feed a store that runs under the very same condition.
fn feeds_in_time(writer: &Inst, reader: &Inst, reader_opcode: Opcode, read: usize) -> bool {
    let (info, reader_info) = (isa::info(writer.opcode), isa::info(reader_opcode));
    let Some(predicate) = info.predicate else { return true };
    let kind = Attrs::PREDICATED | Attrs::PREDICATE_FALSE | Attrs::PREDICATE_NEW;
    let same_predicate =
        |own: u8| reader.operands[usize::from(own)].phys() == writer.operands[usize::from(predicate)].phys();
    reader_info.predicate.is_some_and(|own| usize::from(own) != read && same_predicate(own))
        && info.attrs & kind == reader_info.attrs & kind
}

fn loop_end(flags: PacketFlags, opcode: Opcode) -> Option<PacketFlags> {
    match opcode {
        op::ENDLOOP0 => Some(PacketFlags { endloop0: true, ..flags }),
        op::ENDLOOP1 => Some(PacketFlags { endloop1: true, ..flags }),
        _ => None,
    }
}

fn stands_alone(func: &Function, id: InstId) -> bool {
    let effects = func.effects(id);
    let is_control = effects.intersects(OpFlags::CALL | OpFlags::TERMINATOR) || func[id].opcode == op::Y2_dcfetchbo;
    func[id].opcode.0 < generic::GENERIC_COUNT || (effects.contains(OpFlags::SIDE_EFFECTS) && !is_control)
}
