//! Works out which accesses are at adjacent addresses, however their instructions spell those. It serves only remarks.

use rustc_hash::FxHashMap;

use crate::mir::{Block, Function, Inst, InstId, MemObject, Operand};
use crate::targets::arm::instr::{self, Alu, GPRS, Indexing, LoadStore, Offset, Operand2, Shift};
use crate::targets::arm::isa::{ISA, class};

/// An unknown value plus a constant.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    /// Equal numbers stand for equal values.
    pub unknown: u32,
    pub offset: i32,
}

/// A load or store, and its address.
#[derive(Clone, Copy)]
pub(super) struct Located {
    pub id: InstId,

    /// How many instructions of its block come before it.
    pub position: usize,
    pub access: LoadStore,
    pub address: Sum,
}

type Registers = [Sum; 16];

/// The ways to make an unknown value that are recognised when they come again.
#[derive(PartialEq, Eq, Hash)]
enum Expression {
    StartOf(MemObject),
    Add(u32, u32),
    ShiftLeft(u32, u32),
}

#[derive(Default)]
struct Numbering {
    known: FxHashMap<Expression, u32>,
    count: u32,
}

/// The accesses of a block that could be merged if they had a partner: those of 4 or 8 bytes that may be reordered.
pub(super) fn locate_accesses(func: &Function, block: Block) -> Vec<Located> {
    let mut numbering = Numbering::default();
    let mut registers: Registers = std::array::from_fn(|_| numbering.fresh());
    let mut located = Vec::new();
    for (position, id) in func.insts(block).enumerate() {
        if let Some(access) = LoadStore::decode(&func[id])
            && access.width.bytes() >= 4
            && let Some(address) = numbering.address(func, id, access, &registers)
        {
            located.push(Located { id, position, access, address });
        }
        numbering.step(&func[id], &mut registers);
    }
    located
}

fn read(registers: &Registers, operand: Operand) -> Option<Sum> {
    let reg = operand.phys().filter(|&reg| ISA.contains(class::GPR, reg))?;
    Some(registers[usize::from(ISA.encoding(reg))])
}

impl Sum {
    fn plus(self, offset: i32) -> Sum {
        Sum { offset: self.offset.wrapping_add(offset), ..self }
    }
}

impl Numbering {
    fn fresh(&mut self) -> Sum {
        self.count += 1;
        Sum { unknown: self.count, offset: 0 }
    }

    fn number(&mut self, expression: Expression) -> u32 {
        let fresh = self.fresh().unknown;
        *self.known.entry(expression).or_insert(fresh)
    }

    fn add(&mut self, first: Sum, second: Sum) -> Sum {
        let unknown =
            self.number(Expression::Add(first.unknown.min(second.unknown), first.unknown.max(second.unknown)));
        Sum { unknown, ..first.plus(second.offset) }
    }

    fn shift_left(&mut self, sum: Sum, count: u32) -> Sum {
        if count == 0 {
            return sum;
        }
        let unknown = self.number(Expression::ShiftLeft(sum.unknown, count));
        Sum { unknown, offset: sum.offset.wrapping_shl(count) }
    }

    fn address(&mut self, func: &Function, id: InstId, access: LoadStore, registers: &Registers) -> Option<Sum> {
        let facts = func.access(id).filter(|facts| !facts.is_ordered())?;
        match (facts.object, facts.offset) {
            // The compiler chose the places of these, so nobody expects anything of them.
            (MemObject::Private(_) | MemObject::Outgoing, _) => None,
            (MemObject::Unknown, _) | (_, None) if matches!(access.indexing, Indexing::Post(_)) => {
                read(registers, access.base)
            }
            (MemObject::Unknown, _) | (_, None) => self.offset_address(access, registers),
            (object, Some(offset)) => Some(Sum { unknown: self.number(Expression::StartOf(object)), offset }),
        }
    }

    fn offset_address(&mut self, access: LoadStore, registers: &Registers) -> Option<Sum> {
        let base = read(registers, access.base)?;
        match access.offset {
            Offset::Imm(offset) => Some(base.plus(offset)),
            Offset::Reg { reg, subtracts: false, shift: Shift::Lsl, count } => {
                let index = self.shift_left(read(registers, reg)?, count);
                Some(self.add(base, index))
            }
            Offset::Reg { .. } => None,
        }
    }

    fn step(&mut self, inst: &Inst, registers: &mut Registers) {
        let result = if instr::is_conditional(inst) { None } else { self.result(inst, registers) };
        for (number, reg) in GPRS.into_iter().enumerate() {
            match result {
                Some((to, sum)) if to.phys() == Some(reg) => registers[number] = sum,
                _ if instr::writes(inst, reg) => registers[number] = self.fresh(),
                _ => {}
            }
        }
    }

    /// A register that the instruction writes, and what it then holds.
    fn result(&mut self, inst: &Inst, registers: &Registers) -> Option<(Operand, Sum)> {
        if let Some(access @ LoadStore { indexing: Indexing::Pre(to) | Indexing::Post(to), .. }) =
            LoadStore::decode(inst)
        {
            return Some((to, self.offset_address(access, registers)?));
        }
        let first = read(registers, *inst.operands.get(1)?)?;

        let sum = match Alu::decode(inst)? {
            (Alu::Mov, Operand2::Reg(_)) => first,
            (Alu::Mov, Operand2::ByImm(_, Shift::Lsl, count)) => self.shift_left(first, count),
            (Alu::Add, Operand2::Imm(amount)) => first.plus(amount as i32),
            (Alu::Sub, Operand2::Imm(amount)) => first.plus((amount as i32).wrapping_neg()),
            (Alu::Add, Operand2::Reg(second)) => self.add(first, read(registers, second)?),
            (Alu::Add, Operand2::ByImm(second, Shift::Lsl, count)) => {
                let second = self.shift_left(read(registers, second)?, count);
                self.add(first, second)
            }
            _ => return None,
        };
        Some((inst.operands[0], sum))
    }
}
