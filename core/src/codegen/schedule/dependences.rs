//! Which instructions of a region must keep their order. Works before and after register allocation.

use cranelift_entity::EntityRef;

use crate::codegen::Subtarget;
use crate::codegen::lanes::{lane_count, lane_mask, lanes_of};
use crate::mir::{
    Access, Function, InstId, MemFlags, OpFlags, Operand, PhysReg, Reg, RegOperand, RegUnit, bytes_are_apart,
};

/// Longer code is cut into regions of this size, which keeps scheduling linear.
const MAX_REGION: usize = 400;
/// How many memory accesses are compared pair by pair before one is ordered after them all.
const MAX_COMPARED_ACCESSES: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DependenceKind {
    /// The later instruction reads what the earlier wrote. The numbers are operand positions.
    Data { written: u8, read: u8 },
    /// The later one overwrites a register that the earlier reads.
    Anti,
    /// Both write one register.
    Output,
    /// They may touch the same memory.
    Memory,
}

/// An earlier instruction that another must follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dependence {
    /// Its position in the region.
    pub on: usize,
    pub kind: DependenceKind,
}

/// What has happened in the region to one register unit, or to some lanes of a virtual register.
#[derive(Clone, Copy, Default)]
struct History {
    region: u32,
    /// The position and operand of the last write.
    writer: Option<(u16, u8)>,
    /// The start of the list of later readers, in [`Region::readers`].
    readers: Option<u32>,
}

struct MemoryNode {
    position: usize,
    stores: bool,
    access: Option<Access>,
    /// Whether it is known to be a plain load, which no other load need wait for.
    is_plain_load: bool,
    /// The base, the instruction that last wrote it, and the offset.
    address: Option<(Operand, Option<u16>, i64)>,
}

/// Instructions that a scheduler may reorder, with their dependences. One value serves all regions of a function.
///
/// A region ends with the block, or after a call or an instruction with unknown effects. Such instructions and
/// terminators are its *scheduling boundaries*: they stay last and in order, though no dependence says so.
#[derive(Default)]
pub(crate) struct Region {
    pub insts: Vec<InstId>,
    /// The position of the first boundary, or the region's length.
    pub first_boundary: usize,
    starts: Vec<u32>,
    dependences: Vec<Dependence>,
    number: u32,
    histories: Vec<History>,
    /// A reader's position, and the next entry of its list.
    readers: Vec<(u16, Option<u32>)>,
    memory_nodes: Vec<MemoryNode>,
    /// The access that all later ones follow.
    memory_fence: Option<usize>,
    /// Where each virtual register's histories start, if it has one for each lane. Else it has two, for its even and
    /// its odd lanes.
    lane_keys: Vec<u32>,
    /// A register whose reads and writes the caller keeps in order.
    ignored: Option<PhysReg>,
}

impl Region {
    /// For a function with wide tuples, whose lanes are used apart. It must get no new virtual registers.
    pub fn by_lane(func: &Function, ignored: PhysReg) -> Region {
        let mut lane_keys = vec![func.isa.unit_count() as u32];
        for (index, reg) in func.vregs.values().enumerate() {
            lane_keys.push(lane_keys[index] + reg.class.map_or(1, |class| lane_count(func.isa, class)));
        }
        Region { lane_keys, ignored: Some(ignored), ..Region::default() }
    }

    /// Starts an empty region.
    pub fn clear(&mut self, func: &Function) {
        self.number += 1;
        let halves = func.isa.unit_count() + 2 * func.vregs.len();
        self.histories.resize(self.lane_keys.last().map_or(halves, |&end| end as usize), History::default());
        self.insts.clear();
        self.starts.clear();
        self.starts.push(0);
        self.dependences.clear();
        self.readers.clear();
        self.memory_nodes.clear();
        self.memory_fence = None;
        self.first_boundary = 0;
    }

    /// Takes the region that starts at `first`. Returns where the block's next region starts.
    pub fn fill(&mut self, func: &Function, subtarget: &dyn Subtarget, first: InstId) -> Option<InstId> {
        self.clear(func);
        let mut upcoming = Some(first);
        while let Some(id) = upcoming {
            let effects = func.effects(id);
            let is_terminator = effects.contains(OpFlags::TERMINATOR);
            if self.insts.len() >= MAX_REGION && !is_terminator {
                break;
            }
            self.append(func, subtarget, id);
            upcoming = func.next(id);
            if !is_terminator && effects.intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS) {
                break;
            }
            self.first_boundary += usize::from(!is_terminator);
        }
        upcoming
    }

    /// What the instruction at `position` must follow.
    pub fn dependences(&self, position: usize) -> &[Dependence] {
        &self.dependences[self.starts[position] as usize..self.starts[position + 1] as usize]
    }

    /// Adds an instruction after all others. One from a later block gets the dependences that it would have here.
    pub fn append(&mut self, func: &Function, subtarget: &dyn Subtarget, id: InstId) {
        self.append_unless_apart(func, subtarget, id, |_| false);
    }

    /// The same, but it need not follow an earlier access for whose position `is_apart` holds.
    pub fn append_unless_apart(
        &mut self,
        func: &Function,
        subtarget: &dyn Subtarget,
        id: InstId,
        is_apart: impl Fn(usize) -> bool,
    ) {
        let position = self.insts.len();
        self.insts.push(id);
        if func.effects(id).intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) || subtarget.frees_stack(&func[id]) {
            self.add_access(func, subtarget, position, is_apart);
        }
        let operands = &func[id].operands;
        for (read, operand) in operands.iter().enumerate() {
            let Operand::Reg(operand) = operand else { continue };
            if operand.is_def() || !operand.reads() || operand.reg == Reg::NONE {
                continue;
            }
            for key in keys(func, &self.lane_keys, operand) {
                let entry = self.readers.len() as u32;
                let history = self.history(key);
                let (writer, readers) = (history.writer, history.readers.replace(entry));
                if let Some((on, written)) = writer {
                    self.depend(on.into(), DependenceKind::Data { written, read: read.min(255) as u8 });
                }

                self.readers.push((position as u16, readers));
            }
        }
        for (written, operand) in operands.iter().enumerate() {
            let Operand::Reg(operand) = operand else { continue };
            if !operand.is_def()
                || operand.reg.phys().is_some_and(|reg| self.ignored == Some(reg) || subtarget.is_unordered(reg))
            {
                continue;
            }
            for key in keys(func, &self.lane_keys, operand) {
                let History { writer, mut readers, .. } = *self.history(key);
                if let Some((on, _)) = writer {
                    self.depend(on.into(), DependenceKind::Output);
                }
                while let Some(entry) = readers {
                    let (reader, rest) = self.readers[entry as usize];
                    self.depend(reader.into(), DependenceKind::Anti);
                    readers = rest;
                }
                let writer = Some((position as u16, written.min(255) as u8));
                *self.history(key) = History { region: self.number, writer, readers: None };
            }
        }
        self.starts.push(self.dependences.len() as u32);
    }

    fn history(&mut self, key: usize) -> &mut History {
        let history = &mut self.histories[key];
        if history.region != self.number {
            *history = History { region: self.number, writer: None, readers: None };
        }
        history
    }

    #[inline]
    fn depend(&mut self, on: usize, kind: DependenceKind) {
        let own = &self.dependences[self.starts[self.insts.len() - 1] as usize..];
        if on + 1 != self.insts.len() && !own.last().is_some_and(|last| last.on == on && last.kind == kind) {
            self.dependences.push(Dependence { on, kind });
        }
    }

    fn add_access(
        &mut self,
        func: &Function,
        subtarget: &dyn Subtarget,
        position: usize,
        is_apart: impl Fn(usize) -> bool,
    ) {
        let id = self.insts[position];
        let stores = func.effects(id).contains(OpFlags::MAY_STORE);
        if !stores && func.access(id).is_some_and(|access| access.flags.contains(MemFlags::INVARIANT)) {
            return;
        }
        let address = subtarget.base_and_offset(&func[id]).map(|(base, offset)| {
            let keys = base.as_reg().map(|base| keys(func, &self.lane_keys, base)).into_iter().flatten();
            let version = keys.filter_map(|key| self.history(key).writer).map(|writer| writer.0).max();
            (base.as_read(), version, offset)
        });
        let access = if let [only] = func[id].accesses[..] { Some(only) } else { None };
        let is_plain_load = !stores && access.is_some_and(|access| !func[access].is_ordered());
        let this = MemoryNode { position, stores, access, is_plain_load, address };
        let is_full = self.memory_nodes.len() >= MAX_COMPARED_ACCESSES;
        if let Some(fence) = self.memory_fence {
            self.depend(fence, DependenceKind::Memory);
        }
        for nth in 0..self.memory_nodes.len() {
            let earlier = &self.memory_nodes[nth];
            let are_loads = earlier.is_plain_load && this.is_plain_load;
            if is_full || (!are_loads && must_keep_order(func, earlier, &this) && !is_apart(earlier.position)) {
                self.depend(self.memory_nodes[nth].position, DependenceKind::Memory);
            }
        }
        if is_full {
            self.memory_nodes.clear();
            self.memory_fence = Some(position);
        } else {
            self.memory_nodes.push(this);
        }
    }
}

fn must_keep_order(func: &Function, earlier: &MemoryNode, later: &MemoryNode) -> bool {
    let (Some(first), Some(second)) = (earlier.access, later.access) else { return true };
    let (first, second) = (&func[first], &func[second]);
    if first.is_ordered() && second.is_ordered() {
        return true;
    }
    if !earlier.stores && !later.stores {
        return false;
    }
    match (&earlier.address, &later.address) {
        (Some(a), Some(b)) if a.1 == b.1 && a.0 == b.0 => !bytes_are_apart(a.2, first.size, b.2, second.size),
        _ => first.may_alias(second),
    }
}

/// The entries of [`Region::histories`] that an operand touches.
#[inline(always)]
fn keys(func: &Function, lane_keys: &[u32], operand: &RegOperand) -> Keys {
    const EVEN_LANES: u32 = 0x5555_5555;
    let Some(reg) = operand.reg.virt() else {
        return Keys { units: operand.reg.phys().map_or(&[][..], |reg| func.isa.units(reg)).iter(), lanes: 0..0 };
    };
    if let Some(&first) = lane_keys.get(reg.index()) {
        let lanes = lanes_of(func, reg, operand.sub);
        return Keys { units: [].iter(), lanes: (first + lanes.start) as usize..(first + lanes.end) as usize };
    }
    let is_wide = func[reg].class.is_none_or(|class| func.isa.class_bits(class) > 32);
    let lanes = if is_wide { lane_mask(func.isa, operand) } else { 1 };
    let first = func.isa.unit_count() + 2 * reg.index();
    let halves = first + usize::from(lanes & EVEN_LANES == 0)..first + 1 + usize::from(lanes & !EVEN_LANES != 0);
    Keys { units: [].iter(), lanes: halves }
}

struct Keys {
    units: std::slice::Iter<'static, RegUnit>,
    lanes: std::ops::Range<usize>,
}

impl Iterator for Keys {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.units.next().map(|unit| unit.0.into()).or_else(|| self.lanes.next())
    }
}
