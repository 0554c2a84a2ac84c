//! A function of machine instructions. Their order is a linked list apart from their data, so edits cost nothing.

use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Access, Block, Frame, Inst, InstId, Isa, MemAccess, OpFlags, Opcode, Operand, PhysReg, RegClass, Symbol, Symbols,
    Text, VReg,
};
use crate::diagnostics::Span;
use crate::graph::{Cfg, CfgAnalyses, CfgCache, ControlFlow, index_by};
use crate::ir::{self, FunctionFlags};
use crate::report::Stats;

/// How far a function has come. Passes say which form they take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// Each virtual register has one def.
    Ssa,
    /// Virtual registers may have several defs, and there are no phis.
    Virtual,
    /// Only physical registers, and each block lists those that are live on entry.
    Allocated,
}

/// An edge out of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edge {
    pub to: Block,
    /// Out of [`Edge::CERTAIN`], where it is known.
    pub probability: Option<u32>,
}

impl Edge {
    pub const CERTAIN: u32 = 1 << 31;

    pub fn to(to: Block) -> Edge {
        Edge { to, probability: None }
    }

    pub fn with_probability(to: Block, probability: Option<f32>) -> Edge {
        Edge { to, probability: probability.map(|probability| (probability * Edge::CERTAIN as f32) as u32) }
    }

    /// Takes over another edge to the same block.
    pub fn add_probability(&mut self, other: Option<u32>) {
        self.probability = self.probability.zip(other).map(|(own, other)| own.saturating_add(other));
    }

    pub fn probability(&self) -> Option<f32> {
        self.probability.map(|probability| probability as f32 / Edge::CERTAIN as f32)
    }
}

/// A basic block. Its [`Block`] is the N of `bb.N`.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    /// Each successor once.
    pub successors: SmallVec<[Edge; 2]>,
    /// Physical registers that are live on entry.
    pub live_in: Vec<PhysReg>,
    /// The name of the IR block that it came from.
    pub name: Option<Text>,
    /// The symbol by which the program takes its address. Such a block must stay, and stay apart.
    pub address: Option<Symbol>,
    /// What MIR says between the parentheses of its label.
    pub attributes: Option<Text>,
    first: PackedOption<InstId>,
    last: PackedOption<InstId>,
}

/// A virtual register.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VRegData {
    /// None for a register of generic MIR.
    pub class: Option<RegClass>,
    /// The `name` of `%name`.
    pub name: Option<Text>,
}

/// A value that the code loads from beside itself.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PoolEntry {
    pub value: PoolValue,
    pub align: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PoolValue {
    Word(u32),
    DoubleWord(u64),
    /// The words of a vector, lowest first.
    Vector(Box<[u32]>),
    Address(super::Address),
    /// As MIR wrote it.
    Written(Text),
}

/// What the input asks of a function's code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Attributes {
    pub optimize_size: bool,
    pub minimize_size: bool,
    pub no_return: bool,
    /// It calls `setjmp` or the like. Then a spill slot holds one value only, and the frame outlasts every call.
    pub exposes_returns_twice: bool,
    /// It gets no prologue and no epilogue.
    pub is_naked: bool,
    /// An exception or a backtrace may have to pass through its frame.
    pub needs_unwind_table: bool,
    pub frame_pointer: FramePointer,
}

/// When a function must keep a frame pointer that it does not need itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum FramePointer {
    #[default]
    None,
    /// The register is not set up, but must not be allocated.
    Reserved,
    /// If it calls another function.
    NonLeaf,
    All,
}

impl Attributes {
    pub fn of(attributes: &ir::FunctionAttributes) -> Attributes {
        let flags = attributes.flags;
        Attributes {
            optimize_size: flags.intersects(FunctionFlags::OPTSIZE | FunctionFlags::MINSIZE),
            minimize_size: flags.contains(FunctionFlags::MINSIZE),
            no_return: flags.contains(FunctionFlags::NORETURN),
            exposes_returns_twice: false,
            is_naked: flags.contains(FunctionFlags::NAKED),
            needs_unwind_table: flags.contains(FunctionFlags::UWTABLE) || !flags.contains(FunctionFlags::NOUNWIND),
            frame_pointer: match attributes.get("frame-pointer") {
                Some("all") => FramePointer::All,
                Some("non-leaf" | "non-leaf-no-reserve") => FramePointer::NonLeaf,
                Some("reserved") => FramePointer::Reserved,
                _ => FramePointer::None,
            },
        }
    }
}

/// Where the pipeliner put an instruction of a loop's kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ModuloSlot {
    pub stage: u8,
    /// The cycle of the kernel.
    pub cycle: u16,
}

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    block: PackedOption<Block>,
    previous: PackedOption<InstId>,
    next: PackedOption<InstId>,
}

/// A function. `func[id]` gives the data of an instruction, block, virtual register or memory access.
#[derive(Clone)]
pub(crate) struct Function {
    pub isa: &'static Isa,
    pub name: Box<str>,
    pub origin: Span,
    pub form: Form,
    pub attributes: Attributes,
    /// The blocks in the order in which they are printed. The first is the entry; one that is not here is gone.
    pub layout: Vec<Block>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub vregs: PrimaryMap<VReg, VRegData>,
    pub accesses: PrimaryMap<Access, MemAccess>,
    pub symbols: Symbols,
    pub frame: Frame,
    pub jump_tables: Vec<Vec<Block>>,
    pub constant_pool: Vec<PoolEntry>,
    /// Amounts that the target counted for the report and for the function's directives.
    pub resources: Vec<(&'static str, u64)>,
    /// What the target's selector has decided for its later passes, in the target's own terms.
    pub target_state: u32,
    /// What pasted MIR said that only the printer needs.
    pub notes: Option<Box<super::text::Notes>>,
    /// The size of the code, if the last pass has counted it.
    pub final_size: Option<Stats>,
    /// The schedule of each kernel, its branch included. Instructions that are added later have no slot.
    pub modulo_slots: FxHashMap<InstId, ModuloSlot>,
    cfg_cache: CfgCache,
    insts: PrimaryMap<InstId, Inst>,
    links: Vec<Link>,
}

impl Function {
    pub fn new(isa: &'static Isa, name: &str, origin: Span) -> Function {
        Function {
            isa,
            name: name.into(),
            origin,
            form: Form::Ssa,
            attributes: Attributes::default(),
            layout: Vec::new(),
            blocks: PrimaryMap::new(),
            vregs: PrimaryMap::new(),
            accesses: PrimaryMap::new(),
            symbols: Symbols::default(),
            frame: Frame::default(),
            jump_tables: Vec::new(),
            constant_pool: Vec::new(),
            resources: Vec::new(),
            target_state: 0,
            notes: None,
            final_size: None,
            modulo_slots: FxHashMap::default(),
            cfg_cache: CfgCache::default(),
            insts: PrimaryMap::new(),
            links: Vec::new(),
        }
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// The caller puts it in the layout.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.vregs.push(VRegData { class: Some(class), name: None })
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self[block].successors.iter().map(|edge| edge.to)
    }

    /// A block that leaves the layout must lose its successors, or it would still count as a predecessor.
    pub fn cfg(&self) -> Arc<Cfg> {
        self.cfg_cache.cfg(self)
    }

    pub fn analyses(&self) -> Arc<CfgAnalyses> {
        self.cfg_cache.analyses(self)
    }

    /// One more than the highest instruction id, for sizing side tables.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.links.reserve(insts);
        self.vregs.reserve(insts / 2);
    }

    /// An instruction that is in no function yet.
    pub fn make(&self, opcode: Opcode, operands: &[Operand], origin: Span) -> Inst {
        Inst::new(self.isa, opcode, operands, origin)
    }

    #[inline]
    pub fn effects(&self, id: InstId) -> OpFlags {
        self[id].effects(self.isa)
    }

    /// None once the instruction is removed.
    pub fn block_of(&self, id: InstId) -> Option<Block> {
        self.links[id.index()].block.expand()
    }

    #[inline(always)]
    pub fn first(&self, block: Block) -> Option<InstId> {
        self[block].first.expand()
    }

    pub fn last(&self, block: Block) -> Option<InstId> {
        self[block].last.expand()
    }

    #[inline(always)]
    pub fn next(&self, id: InstId) -> Option<InstId> {
        self.links[id.index()].next.expand()
    }

    #[inline(always)]
    pub fn previous(&self, id: InstId) -> Option<InstId> {
        self.links[id.index()].previous.expand()
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = InstId> + Clone {
        std::iter::successors(self.first(block), |&id| self.next(id))
    }

    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = InstId> + Clone {
        std::iter::successors(self.last(block), |&id| self.previous(id))
    }

    /// Every instruction, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = InstId> {
        let mut walk = Walk::all();
        std::iter::from_fn(move || walk.next(self))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = InstId> {
        self.insts(block).take_while(|&id| self[id].is_phi())
    }

    /// The place just after the block's phis.
    pub fn start_of(&self, block: Block) -> Place {
        self.insts(block).find(|&id| !self[id].is_phi()).map_or(Place::End(block), Place::Before)
    }

    /// The place just before the block's terminators.
    pub fn exit_of(&self, block: Block) -> Place {
        self.first_terminator(block).map_or(Place::End(block), Place::Before)
    }

    pub fn first_terminator(&self, block: Block) -> Option<InstId> {
        let mut first = None;
        for id in self.insts_backward(block) {
            if self.isa.flags(self[id].opcode).contains(OpFlags::TERMINATOR) {
                first = Some(id);
            } else if !self[id].is_debug() {
                break;
            }
        }
        first
    }

    /// Whether the block is a pipelined loop, whose order must stay.
    pub fn is_kernel(&self, block: Block) -> bool {
        !self.modulo_slots.is_empty()
            && self.first_terminator(block).is_some_and(|end| self.modulo_slots.contains_key(&end))
    }

    pub fn insert(&mut self, place: Place, inst: Inst) -> InstId {
        let id = self.insts.push(inst);
        self.links.push(Link::default());
        self.link(id, place);
        id
    }

    pub fn append(&mut self, block: Block, inst: Inst) -> InstId {
        self.insert(Place::End(block), inst)
    }

    /// Makes an instruction and inserts it.
    pub fn emit(&mut self, place: Place, opcode: Opcode, operands: &[Operand], origin: Span) -> InstId {
        self.insert(place, self.make(opcode, operands, origin))
    }

    /// Moves an instruction, or puts back one that was removed.
    pub fn move_to(&mut self, id: InstId, place: Place) {
        if place != Place::Before(id) && place != Place::After(id) {
            self.remove(id);
            self.link(id, place);
        }
    }

    /// Takes an instruction out of its block. Its data can still be read.
    pub fn remove(&mut self, id: InstId) {
        let Link { block, previous, next } = std::mem::take(&mut self.links[id.index()]);
        if let Some(block) = block.expand() {
            self.join(block, previous.expand(), next.expand());
        }
    }

    fn link(&mut self, id: InstId, place: Place) {
        let in_block = |neighbour| self.block_of(neighbour).expect("the neighbour is in a block");
        let (block, previous, next) = match place {
            Place::Before(next) => (in_block(next), self.previous(next), Some(next)),
            Place::After(previous) => (in_block(previous), Some(previous), self.next(previous)),
            Place::End(block) => (block, self.last(block), None),
        };
        self.links[id.index()].block = block.into();
        self.join(block, previous, Some(id));
        self.join(block, Some(id), next);
    }

    fn join(&mut self, block: Block, previous: Option<InstId>, next: Option<InstId>) {
        match previous {
            Some(previous) => self.links[previous.index()].next = next.into(),
            None => self[block].first = next.into(),
        }
        match next {
            Some(next) => self.links[next.index()].previous = previous.into(),
            None => self[block].last = previous.into(),
        }
    }

    /// The instruction's memory operand, if it has exactly one.
    pub fn access(&self, id: InstId) -> Option<&MemAccess> {
        if let [only] = self[id].accesses[..] { Some(&self[only]) } else { None }
    }

    /// Gives the instruction one more memory operand.
    pub fn add_access(&mut self, id: InstId, access: MemAccess) {
        let access = self.accesses.push(access);
        self[id].accesses.push(access);
    }
}

impl ControlFlow for Function {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        self.entry()
    }

    fn edges(&self, from: Block) -> impl ExactSizeIterator<Item = (Block, Option<f32>)> {
        self[from].successors.iter().map(|edge| (edge.to, edge.probability()))
    }
}

/// Where to put an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Before(InstId),
    After(InstId),
    /// After everything, terminators too.
    End(Block),
}

/// Goes through instructions without borrowing the function. The current instruction may be changed, moved or
/// removed; what is inserted beside it is not visited.
pub(crate) struct Walk {
    upcoming: Option<InstId>,
    is_backward: bool,
    /// The position in the layout at which the walk goes on after this block, if it does.
    next_block: Option<usize>,
}

impl Walk {
    pub fn block(func: &Function, block: Block) -> Walk {
        Walk { upcoming: func.first(block), is_backward: false, next_block: None }
    }

    pub fn backward(func: &Function, block: Block) -> Walk {
        Walk { upcoming: func.last(block), is_backward: true, next_block: None }
    }

    /// Through the whole function, in layout order.
    pub fn all() -> Walk {
        Walk { upcoming: None, is_backward: false, next_block: Some(0) }
    }

    #[inline(always)]
    pub fn next(&mut self, func: &Function) -> Option<InstId> {
        loop {
            if let Some(id) = self.upcoming {
                self.upcoming = if self.is_backward { func.previous(id) } else { func.next(id) };
                return Some(id);
            }
            let position = self.next_block?;
            (self.upcoming, self.next_block) = (func.first(*func.layout.get(position)?), Some(position + 1));
        }
    }
}

index_by!(Function: InstId => insts: Inst, Block => blocks: BlockData, VReg => vregs: VRegData, Access => accesses: MemAccess);
