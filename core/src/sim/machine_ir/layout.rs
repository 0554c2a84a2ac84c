//! Gives functions, blocks and bundles their addresses, and puts jump tables and constant pools in memory.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::frame::FramePlan;
use super::translate::Translator;
use super::{Code, Function, ListedFunction, Node, address_of};
use crate::mir::{self, Address, Base, Block, InstId, OpFlags, Operand, PoolValue, op};
use crate::sim::externs::Externs;
use crate::sim::load::Origin;
use crate::sim::machine::Program;
use crate::sim::{Fault, Got, Memory, Permissions, Reference, Simulator};

/// Of the jump tables and constant pools.
const TABLES_START: u32 = 0x3800_0000;

/// What stands at one address.
enum Place {
    Entry,
    Block(Block),
    Bundle(SmallVec<[InstId; 4]>),
    /// After the last block.
    End,
}

struct PlacedFunction {
    listed: ListedFunction,
    address: u32,
    places: Vec<Place>,
    blocks: SecondaryMap<Block, u32>,
}

pub(in crate::sim) struct Layout {
    functions: Vec<PlacedFunction>,
    /// Of the functions, and of the blocks whose address is taken.
    symbols: FxHashMap<String, u32>,
}

impl Layout {
    pub fn new(functions: Vec<ListedFunction>) -> Layout {
        let (mut layout, mut count) = (Layout { functions: Vec::new(), symbols: FxHashMap::default() }, 0);
        for listed in functions {
            let (func, mut places, mut blocks) = (&listed.func, vec![Place::Entry], SecondaryMap::new());
            layout.symbols.insert(unquoted(&listed.label).to_owned(), address_of(count));
            for &block in &func.layout {
                blocks[block] = address_of(count + places.len());
                if let Some(symbol) = func[block].address {
                    layout.symbols.insert(func.symbols[symbol].label().to_owned(), blocks[block]);
                }
                places.push(Place::Block(block));
                add_bundles(func, block, &mut places);
            }
            places.push(Place::End);
            let address = address_of(count);
            count += places.len();
            layout.functions.push(PlacedFunction { listed, address, places, blocks });
        }
        layout
    }

    pub fn address_of(&self, label: &str) -> Option<u32> {
        self.symbols.get(unquoted(label)).copied()
    }

    /// Assembly that defines the private functions and the blocks, since no other file can supply a local label.
    pub fn local_labels(&self) -> String {
        let local = self.symbols.iter().filter(|(label, _)| label.starts_with(".L"));
        local.map(|(label, address)| format!(".set \"{label}\", {address}\n")).collect()
    }

    pub fn first_address(&self) -> Option<u32> {
        self.functions.first().map(|function| function.address)
    }
}

fn unquoted(label: &str) -> &str {
    label.trim_matches('"')
}

/// Leaves out the phis, and the instructions that do nothing.
fn add_bundles(func: &mir::Function, block: Block, places: &mut Vec<Place>) {
    let mut is_open = false;
    for id in func.insts(block) {
        let inst = &func[id];
        is_open &= inst.is_bundled();
        let is_idle = func.isa.flags(inst.opcode).contains(OpFlags::META) && inst.opcode != op::KILL;
        if is_idle || matches!(inst.opcode, op::PHI | op::BUNDLE) {
            continue;
        }
        match places.last_mut() {
            _ if is_open && inst.opcode == op::KILL => {}
            Some(Place::Bundle(ids)) if is_open => ids.push(id),
            _ => places.push(Place::Bundle([id].into_iter().collect())),
        }
        is_open = inst.opcode != op::KILL || is_open;
    }
}

/// Adds the functions to a program that has their data.
pub(in crate::sim) fn link(layout: Layout, program: &mut Program, memory: &mut Memory) -> Result<(), Fault> {
    let Program { simulator, abi, externs, .. } = program;
    let mut symbols = layout.symbols;
    symbols.extend(program.symbols.iter().map(|(name, address)| (unquoted(name).to_owned(), *address)));
    symbols.insert("_GLOBAL_OFFSET_TABLE_".to_owned(), Got::START);
    let mut linker =
        Linker { simulator, symbols, externs, got: Got::default(), tables: Vec::new(), placed: Vec::new() };
    let mut code = Code::default();
    for PlacedFunction { listed: ListedFunction { func, lines, .. }, address, places, blocks } in layout.functions {
        program.symbols.push((func.name.to_string(), address));
        linker.place_tables(&func, &blocks);
        let function = Function { offsets: offsets(&func, simulator), frame: FramePlan::new(&func, abi), func };
        let (func, lines) = (&function.func, lines.into_iter().collect::<FxHashMap<_, _>>());
        let mut translator = Translator { function: &function, blocks: &blocks, linker: &mut linker, abi };
        for place in places {
            let address = address_of(code.nodes.len());
            let node = match place {
                Place::Entry => Ok(Node::Entry),
                Place::Block(block) => translator.block(block),
                Place::Bundle(ids) => {
                    let output_line = |id: &InstId| lines.get(id).copied().unwrap_or(0);
                    let origin =
                        |id: &InstId| Origin { span: func[*id].origin.or(func.origin), output_line: output_line(id) };
                    program.origins.extend(ids.iter().map(|id| (address, origin(id))));
                    translator.bundle(&ids, address)
                }
                Place::End => Err(Fault::NoCode { address }),
            };
            code.nodes.push((code.functions.len() as u32, node.unwrap_or_else(Node::Fault)));
        }
        code.functions.push(function);
    }
    let got: Vec<u8> = linker.got.words.iter().flat_map(|word| word.to_le_bytes()).collect();
    for (name, start, bytes) in [("GOT", Got::START, got), ("tables", TABLES_START, linker.tables)] {
        if !bytes.is_empty() {
            memory.map(name, start, bytes.len() as u64, Permissions::READ_ONLY)?.copy_from_slice(&bytes);
        }
    }
    program.machine_ir = code;
    Ok(())
}

fn offsets(func: &mir::Function, simulator: &Simulator) -> Vec<u32> {
    let mut offsets = vec![0];
    // Registers that passes have replaced are still listed.
    let is_allocated = func.form == mir::Form::Allocated;
    for reg in func.vregs.values() {
        let member = if is_allocated { None } else { reg.class.and_then(|class| func.isa.members(class).first()) };
        offsets.push(offsets[offsets.len() - 1] + member.map_or(0, |&reg| (simulator.register_bytes)(reg) as u32));
    }
    offsets
}

/// Finds the numbers that take the place of symbols.
pub(super) struct Linker<'a> {
    pub simulator: &'static Simulator,
    symbols: FxHashMap<String, u32>,
    externs: &'a mut Externs,
    got: Got,
    tables: Vec<u8>,
    /// For the present function, the address of each entry of its pool, and then those of its jump tables.
    placed: Vec<Result<u32, Fault>>,
}

impl Linker<'_> {
    /// `here` is the address of what holds the number.
    pub fn number(&mut self, func: &mir::Function, address: Address, here: u32) -> Result<u32, Fault> {
        let placed = |index: usize| self.placed.get(index).cloned().unwrap_or(Err(Fault::not_simulated("this table")));
        let symbol = match address.base {
            Base::ConstantPool(entry) => placed(entry as usize)?,
            Base::JumpTable(table) => placed(func.constant_pool.len() + table as usize)?,
            Base::Symbol(symbol) => {
                let label = unquoted(func.symbols[symbol].label());
                // Pasted MIR does not say which variables are private.
                let defined = self.symbols.get(label).or_else(|| self.symbols.get(&format!(".L{label}"))).copied();
                let found = defined.or_else(|| self.externs.address(label, self.simulator));
                found.ok_or_else(|| Fault::not_simulated("a program with so many undefined symbols"))?
            }
        };
        (self.simulator.mir_address)(func, address, &mut Reference { symbol, here, got: &mut self.got })
    }

    fn place_tables(&mut self, func: &mir::Function, blocks: &SecondaryMap<Block, u32>) {
        self.placed.clear();
        for entry in &func.constant_pool {
            let align = entry.align.clamp(1, 256).next_power_of_two();
            self.tables.resize(self.tables.len().next_multiple_of(align as usize), 0);
            let here = self.next_table();
            let bits = match entry.value {
                PoolValue::Vector(ref words) => {
                    self.tables.extend(words.iter().flat_map(|word| word.to_le_bytes()));
                    self.placed.push(Ok(here));
                    continue;
                }
                PoolValue::Word(bits) => Ok(bits.into()),
                PoolValue::DoubleWord(bits) => Ok(bits),
                PoolValue::Address(address) => self.number(func, address, here).map(u64::from),
                PoolValue::Written(text) => written_constant(func.symbols.text(text)),
            };
            self.tables.extend(bits.as_ref().map_or([0; 8], |bits| bits.to_le_bytes()));
            self.placed.push(bits.map(|_| here));
        }
        let mut is_relative = vec![false; func.jump_tables.len()];
        for operand in func.all_insts().flat_map(|id| &func[id].operands) {
            if let Operand::Address(address @ Address { base: Base::JumpTable(table), .. }) = *operand {
                is_relative[table as usize] |= (self.simulator.is_relative_jump_table)(func, address);
            }
        }
        for (table, is_relative) in func.jump_tables.iter().zip(is_relative) {
            let start = self.next_table();
            let origin = if is_relative { start } else { 0 };
            self.tables.extend(table.iter().flat_map(|&block| blocks[block].wrapping_sub(origin).to_le_bytes()));
            self.placed.push(Ok(start));
        }
    }

    fn next_table(&mut self) -> u32 {
        self.tables.resize(self.tables.len().next_multiple_of(8), 0);
        TABLES_START + self.tables.len() as u32
    }
}

/// The bits of a constant of pasted MIR, such as `i32 7` or `double 0x3FF0000000000000`.
fn written_constant(text: &str) -> Result<u64, Fault> {
    let double = |number: &str| match number.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => number.parse().ok(),
    };
    let bits = match text.split_once(' ') {
        Some(("i32" | "i64", number)) => number.parse::<i128>().ok().map(|value| value as u64),
        Some(("double", number)) => double(number).map(f64::to_bits),
        Some(("float", number)) => double(number).map(|value| (value as f32).to_bits().into()),
        _ => None,
    };
    bits.ok_or_else(|| Fault::not_simulated(format_args!("the constant `{text}`")))
}
