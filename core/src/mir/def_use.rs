//! Where each virtual register is written and read.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Function, InstId, Operand, VReg};
use crate::graph::{Lists, side_table};

/// The def of each register of an SSA function, and how many operands read it. Debug instructions do not count.
/// A pass that edits the code keeps it true with [`DefUse::add`] and [`DefUse::forget`].
#[derive(Clone, Default)]
pub(crate) struct DefUse(SecondaryMap<VReg, Entry>);

#[derive(Clone, Copy, Default)]
struct Entry {
    def: Option<InstId>,
    reads: u32,
}

impl DefUse {
    pub fn new(func: &Function) -> DefUse {
        let mut found = DefUse(side_table(func.vregs.len()));

        for id in func.all_insts() {
            found.add(func, id);
        }
        found
    }

    pub fn def(&self, reg: VReg) -> Option<InstId> {
        self.0[reg].def
    }

    pub fn read_count(&self, reg: VReg) -> u32 {
        self.0[reg].reads
    }

    /// Counts an instruction that was just inserted or changed.
    pub fn add(&mut self, func: &Function, id: InstId) {
        for (reg, is_def) in counted_regs(func, id) {
            if is_def { self.0[reg].def = Some(id) } else { self.0[reg].reads += 1 }
        }
    }

    /// Stops counting an instruction that is about to be removed or changed.
    pub fn forget(&mut self, func: &Function, id: InstId) {
        for (reg, is_def) in counted_regs(func, id) {
            let entry = &mut self.0[reg];
            if !is_def {
                entry.reads -= 1;
            } else if entry.def == Some(id) {
                entry.def = None;
            }
        }
    }
}

fn counted_regs(func: &Function, id: InstId) -> impl Iterator<Item = (VReg, bool)> {
    let operands: &[Operand] = if func[id].is_debug() { &[] } else { &func[id].operands };
    operands.iter().filter_map(Operand::as_reg).filter_map(|reg| Some((reg.reg.virt()?, reg.is_def())))
}

/// A snapshot of the instructions that read each register, in layout order, once for each operand.
pub(crate) struct Readers {
    lists: Lists<InstId>,
    reg_count: usize,
}

impl Readers {
    pub fn new(func: &Function) -> Readers {
        let mut pairs = Vec::with_capacity(2 * func.inst_capacity());
        for id in func.all_insts() {
            pairs.extend(counted_regs(func, id).filter(|(_, is_def)| !is_def).map(|(reg, _)| (reg.as_u32(), id)));
        }
        Readers { lists: Lists::group(func.vregs.len(), &pairs), reg_count: func.vregs.len() }
    }

    /// A register made after the snapshot has no readers.
    pub fn of(&self, reg: VReg) -> &[InstId] {
        if reg.index() < self.reg_count { self.lists.get(reg.index()) } else { &[] }
    }
}
