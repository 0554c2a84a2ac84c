//! The local labels of one function in assembly, and its jump tables.

use cranelift_entity::EntityRef;

use crate::ir::FunctionRef;
use crate::lir::names::block_label;
use crate::listing::Listing;
use crate::mir::{Base, Block, Function};

pub(crate) struct Labels<'a> {
    func: &'a Function,
    source: FunctionRef<'a>,
    /// Tells this function's labels from those of others.
    number: String,
    is_mentioned: Vec<bool>,
}

impl<'a> Labels<'a> {
    pub fn new(func: &'a Function, source: FunctionRef<'a>) -> Labels<'a> {
        let mut is_mentioned = vec![false; func.blocks.len()];
        let in_code = func.all_insts().filter_map(|id| func[id].target());
        in_code.chain(func.jump_tables.iter().flatten().copied()).for_each(|block| is_mentioned[block.index()] = true);
        Labels { func, source, number: source.id.index().to_string(), is_mentioned }
    }

    /// A name that no other place in the module has.
    pub fn unique(&self, within: usize) -> String {
        format!("{}_{within}", self.number)
    }

    fn push(&self, kind: &str, within: u32, text: &mut String) {
        text.extend([kind, &self.number, "_", itoa::Buffer::new().format(within)]);
    }

    pub fn push_block(&self, block: Block, text: &mut String) {
        self.push(".LBB", block.as_u32(), text);
    }

    pub fn push_base(&self, base: Base, text: &mut String) {
        match base {
            Base::Symbol(symbol) => text.push_str(self.func.symbols[symbol].label()),
            Base::JumpTable(table) => self.push(".LJTI", table, text),
            Base::ConstantPool(entry) => self.push(".LCPI", entry, text),
        }
    }

    /// The labels by which the code or the program reaches the block.
    pub fn print_labels(&self, block: Block, out: &mut Listing) {
        if let Some(address) = self.func[block].address {
            out.line(format_args!("{}:", self.func.symbols[address].label()));
        }
        if self.is_mentioned[block.index()] {
            self.push_block(block, &mut out.text);
            out.line(":");
        }
    }

    /// Defines the addresses that the program takes of blocks that turned out to be unreachable.
    pub fn print_lost_addresses(&self, out: &mut Listing) {
        let taken = self.source.module.block_addresses.iter().filter(|(_, block)| block.function == self.source.id);
        let mut taken: Vec<String> = taken.map(|(address, _)| block_label(address)).collect();
        if !taken.is_empty() {
            let kept = self.func.layout.iter().filter_map(|&block| self.func[block].address);
            let kept: rustc_hash::FxHashSet<&str> = kept.map(|symbol| self.func.symbols[symbol].label()).collect();
            taken.retain(|label| !kept.contains(label.as_str()));
        }
        taken.iter().for_each(|label| out.line(format_args!("{label}:")));
    }

    /// Tables of absolute addresses, in read-only data that is kept or dropped with the function.
    pub fn print_jump_tables(&self, out: &mut Listing) {
        if self.func.jump_tables.iter().all(Vec::is_empty) {
            return;
        }
        // `?` joins the group of the section before, if that has one.
        out.line("\t.section\t.rodata,\"a?\"");
        out.line("\t.p2align\t2");
        for (number, table) in (0..).zip(&self.func.jump_tables).filter(|(_, table)| !table.is_empty()) {
            self.push_base(Base::JumpTable(number), &mut out.text);
            out.line(":");
            for &block in table {
                out.push("\t.word\t");
                self.push_block(block, &mut out.text);
                out.line("");
            }
        }
        out.line("");
    }
}
