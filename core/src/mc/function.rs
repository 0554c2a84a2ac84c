//! What all targets do alike when they lower a finished function to machine code.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Directive, Expr, Inst, Item, ObjectFile, Operand, Origin, Section, Stream, Symbol, SymbolType};
use crate::codegen::inline_asm::{self, Mentioned};
use crate::graph::side_table;
use crate::ir::GlobalId;
use crate::lir::block_label;
use crate::mir::{self, Address, Base, Block, Function, InstId, PhysReg};

/// Makes the stream of one function. The target appends its instructions to `out`, between these calls:
/// [`begin`](Self::begin), [`begin_block`](Self::begin_block) for each block, and [`end`](Self::end).
pub(crate) struct FunctionEmitter<'a> {
    pub func: &'a Function,
    pub object: &'a ObjectFile<'a>,
    pub id: GlobalId,
    pub out: Stream,
    /// The labels of the blocks that a branch or a jump table names.
    block_labels: SecondaryMap<Block, Option<Symbol>>,
}

impl<'a> FunctionEmitter<'a> {
    pub fn new(func: &'a Function, id: GlobalId, object: &'a ObjectFile<'a>) -> FunctionEmitter<'a> {
        let mut emitter =
            FunctionEmitter { func, object, id, out: Stream::default(), block_labels: side_table(func.blocks.len()) };
        let in_code = func.all_insts().filter_map(|id| func[id].target());
        for block in in_code.chain(func.jump_tables.iter().flatten().copied()) {
            if emitter.block_labels[block].is_none() {
                emitter.block_labels[block] = Some(emitter.local_symbol("BB", block.as_u32()));
            }
        }
        emitter
    }

    /// Everything up to and with the function's label. `align` is in bytes, if it needs more than other functions.
    pub fn begin(&mut self, section: Section, align: u32) {
        let asked = self.object.module[self.id].align.unwrap_or(1);
        self.out.directive(Directive::Section(Box::new(section)));
        let align = asked.max(self.object.info.function_align).max(align);
        self.object.emit_label(self.id, SymbolType::Function, align, &mut self.out);
    }

    /// The labels by which the code or the program reaches the block.
    pub fn begin_block(&mut self, block: Block) {
        if let Some(address) = self.func[block].address {
            self.out.label(Symbol::new(self.func.symbols[address].label()));
        }
        if let Some(label) = self.block_labels[block].clone() {
            self.out.label(label);
        }
    }

    /// The function's size, after the labels of the blocks whose address is taken but that nothing reaches.
    pub fn end(&mut self) {
        let addresses = self.object.module.addresses_in(self.id);
        if !addresses.is_empty() {
            let kept = self.func.layout.iter().filter_map(|&block| self.func[block].address);
            let kept: FxHashSet<&str> = kept.map(|symbol| self.func.symbols[symbol].label()).collect();
            for label in addresses.iter().map(|&address| block_label(address)) {
                if !kept.contains(label.as_str()) {
                    self.out.label(Symbol::new(&label));
                }
            }
        }
        let symbol = self.object.symbol(self.id);
        self.out.directive(Directive::Size(symbol.clone(), Expr::Here.minus(symbol.into())));
        self.out.push(Item::BlankLine);
    }

    /// The jump tables, in read-only data. With `relative`, each word is the distance from its table to the block.
    pub fn emit_jump_tables(&mut self, relative: bool) {
        if self.func.jump_tables.iter().all(Vec::is_empty) {
            return;
        }
        self.out.directive(Directive::Section(Box::new(self.object.sections.read_only_for(self.id))));
        self.out.directive(Directive::Align(4));
        for (number, table) in (0..).zip(&self.func.jump_tables).filter(|(_, table)| !table.is_empty()) {
            let start = self.base_symbol(Base::JumpTable(number));
            self.out.label(start.clone());
            for &block in table {
                let address = Expr::from(self.block_symbol(block));
                let entry = if relative { address.minus(start.clone().into()) } else { address };
                self.out.directive(Directive::Values { size: 4, values: vec![entry] });
            }
        }
        self.out.push(Item::BlankLine);
    }

    /// A constant pool that holds only vectors of one length, in read-only data.
    pub fn emit_vector_constants(&mut self) {
        for (number, entry) in (0..).zip(&self.func.constant_pool) {
            let mir::PoolValue::Vector(words) = &entry.value else { continue };
            if number == 0 {
                self.out.directive(Directive::Section(Box::new(self.object.sections.read_only_for(self.id))));
                self.out.directive(Directive::Align(entry.align));
            }
            self.out.label(self.base_symbol(Base::ConstantPool(number)));
            for row in words.chunks(8) {
                let values = row.iter().map(|&word| Expr::Bits(word.into())).collect();
                self.out.directive(Directive::Values { size: 4, values });
            }
        }
        if !self.func.constant_pool.is_empty() {
            self.out.push(Item::BlankLine);
        }
    }

    /// The lines of an `INLINEASM` instruction. `operand` appends the text of each `$N`.
    pub fn emit_inline_asm(&mut self, id: InstId, operand: &dyn Fn(&Self, Mentioned<'_>, &mut String)) {
        let (inst, unique) = (&self.func[id], format!("{}_{}", self.id.index(), id.index()));
        let lines = inline_asm::expand(self.func, inst, &unique, &|mentioned, text| operand(self, mentioned, text));
        self.out.items.extend(lines.into_iter().map(|line| Item::InlineAsm(line, inst.origin)));
    }

    /// A label such as `.LPC3_0` that no other function of the module has.
    pub fn local_symbol(&self, kind: &str, number: u32) -> Symbol {
        let (mut function, mut within) = (itoa::Buffer::new(), itoa::Buffer::new());
        Symbol::new(&[".L", kind, function.format(self.id.index()), "_", within.format(number)].concat())
    }

    pub fn block_symbol(&self, block: Block) -> Symbol {
        self.block_labels[block].clone().unwrap_or_else(|| self.local_symbol("BB", block.as_u32()))
    }

    pub fn base_symbol(&self, base: Base) -> Symbol {
        match base {
            Base::Symbol(symbol) => Symbol::new(self.func.symbols[symbol].label()),
            Base::JumpTable(table) => self.local_symbol("JTI", table),
            Base::ConstantPool(entry) => self.local_symbol("CPI", entry),
        }
    }

    /// The address without the relocation that its target flags ask for.
    pub fn address(&self, address: Address) -> Expr {
        Expr::from(self.base_symbol(address.base)).offset(address.offset.into())
    }

    pub fn origin(&self, id: InstId) -> Origin {
        Origin { span: self.func[id].origin, inst: Some(id) }
    }

    /// The instruction with its explicit operands. `address` lowers those that name a symbol.
    pub fn lower(&self, id: InstId, address: impl Fn(Address) -> Expr) -> Inst {
        let inst = &self.func[id];
        let mut lowered = Inst { opcode: inst.opcode, operands: SmallVec::new(), flags: 0, origin: self.origin(id) };
        for operand in inst.explicit() {
            if let Some(operand) = self.lower_operand(operand, &address) {
                lowered.operands.push(operand);
            }
        }
        lowered
    }

    /// None for an operand that only the passes needed, such as a register mask.
    pub fn lower_operand(&self, operand: &mir::Operand, address: impl Fn(Address) -> Expr) -> Option<Operand> {
        match *operand {
            mir::Operand::Reg(reg) => Some(Operand::Reg(reg.reg.phys().unwrap_or(PhysReg(0)))),
            mir::Operand::Imm(value) => Some(Operand::Imm(value)),
            mir::Operand::Block(block) => Some(Expr::from(self.block_symbol(block)).into()),
            mir::Operand::Address(symbolic) => Some(address(symbolic).into()),
            _ => None,
        }
    }
}
