//! Checks a schedule without its graph: every read must find the write that it found before, and every block must
//! leave the same values in its virtual registers.

use rustc_hash::FxHashMap;

use crate::codegen::lanes::lanes_of;
use crate::diagnostics::Diagnostic;
use crate::mir::{Block, Function, InstId, RegOperand, VReg};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Location {
    Lane(VReg, u32),
    Unit(u16),
}

/// Who reads: an instruction, or what follows a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reader {
    Inst(InstId),
    Successor(Block),
}

/// For each read, the write before it in its block.
pub(super) struct DataFlow(FxHashMap<(Reader, Location), Option<InstId>>);

impl DataFlow {
    pub fn of(func: &Function) -> DataFlow {
        let mut sources = FxHashMap::default();
        for &block in &func.layout {
            let mut writers = FxHashMap::default();
            for id in func.insts(block) {
                for location in func[id].reads().filter(|read| !read.is_def()).flat_map(|read| locations(func, read)) {
                    sources.insert((Reader::Inst(id), location), writers.get(&location).copied());
                }
                writers.extend(func[id].defs().flat_map(|def| locations(func, def)).map(|location| (location, id)));
            }
            for (location, id) in writers.into_iter().filter(|(location, _)| matches!(location, Location::Lane(..))) {
                sources.insert((Reader::Successor(block), location), Some(id));
            }
        }
        DataFlow(sources)
    }

    pub fn check_is_kept_by(&self, func: &Function) -> Result<(), Diagnostic> {
        let now = DataFlow::of(func);
        match self.0.iter().find(|&(read, source)| now.0.get(read) != Some(source)) {
            None => Ok(()),
            Some((&(reader, _), _)) => {
                let origin = if let Reader::Inst(id) = reader { func[id].origin } else { func.origin };
                Err(Diagnostic::internal(origin, "the scheduler has changed the value that a register holds here"))
            }
        }
    }
}

fn locations(func: &Function, operand: &RegOperand) -> Vec<Location> {
    match (operand.reg.virt(), operand.reg.phys()) {
        (Some(reg), _) => lanes_of(func, reg, operand.sub).map(|lane| Location::Lane(reg, lane)).collect(),
        (_, Some(reg)) => func.isa.units(reg).iter().map(|unit| Location::Unit(unit.0)).collect(),
        (None, None) => Vec::new(),
    }
}
