//! Finds the instructions that need a constant extender, and the rewrites by which each could use a base instead.

use std::ops::Range;

use crate::mir::{
    Address, Base, Block, FrameIndex, Function, Inst, InstFlags, InstId, Opcode, Operand, Operands, SymbolKind, VReg,
    op as generic,
};
use crate::targets::hexagon::forms::{Mode, register_form, with_mode};
use crate::targets::hexagon::isa::{self, Addressing, Attrs, ISA, Immediate, op};
use crate::targets::hexagon::passes::bits::RegRef;

/// An instruction with an extender.
pub(super) struct ExtenderUse {
    pub id: InstId,
    pub block: Block,
}

/// What a base holds besides its constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Nothing,
    Frame(FrameIndex),
    /// A register, shifted to the left.
    Plus(RegRef, u8),
    Minus(RegRef),
}

impl Term {
    pub fn register(self) -> Option<RegRef> {
        if let Term::Plus(part, _) | Term::Minus(part) = self { Some(part) } else { None }
    }
}

/// Values with the same root differ by a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Root {
    pub symbol: Option<Base>,
    pub term: Term,
}

impl Root {
    /// The extended operand.
    pub fn operand(self, value: i32) -> Operand {
        self.symbol.map_or(Operand::Imm(value.into()), |base| Operand::Address(Address::new(base, value)))
    }
}

/// How an instruction can do without its extender.
#[derive(Clone)]
pub(super) struct Rewrite {
    /// The position of the instruction among the [`ExtenderUse`]s.
    pub user: usize,
    pub root: Root,
    pub value: i32,
    /// Whether a base may have another constant than one that the code mentions.
    pub may_round: bool,
    opcode: Opcode,
    /// The operands that make room for those of `shape`.
    replaced: Range<usize>,
    shape: Shape,
    /// The distances from the base that it can make up for; None for 0 only.
    range: Option<&'static Immediate>,
}

#[derive(Clone, Copy)]
enum Shape {
    /// The base alone.
    Register,
    /// The base, and the distance from it.
    Offset,
    /// The base, then a register and its shift.
    Indexed(RegRef, u8),
}

impl Rewrite {
    pub fn reaches(&self, base: i32) -> bool {
        let distance = self.value.wrapping_sub(base);
        distance == 0 || self.range.is_some_and(|range| range.fits(distance.into()))
    }

    /// Whether all that is left of the instruction is to add the distance to the base.
    pub fn only_adds(&self) -> bool {
        self.opcode == op::A2_addi
    }

    pub fn apply(&self, func: &Function, old: &Inst, base: VReg, distance: i64) -> Inst {
        let new: &[Operand] = match self.shape {
            Shape::Register => &[Operand::read(base)],
            Shape::Offset => &[Operand::read(base), Operand::Imm(distance)],
            Shape::Indexed(index, shift) => &[Operand::read(base), index.operand(), Operand::Imm(shift.into())],
        };
        let (before, after) = (&old.operands[..self.replaced.start], &old.operands[self.replaced.end..]);
        let mut operands: Operands = before.iter().chain(new).chain(after).copied().collect();
        if self.only_adds() && distance == 0 && func.isa.implicit_defs(old.opcode).is_empty() {
            operands.remove(2);
            return Inst { opcode: generic::COPY, operands, ..old.clone() };
        }
        Inst { opcode: self.opcode, operands, ..old.clone() }
    }
}

/// The position of the operand that needs an extender, with its symbol and constant.
pub(super) fn extended_operand(inst: &Inst) -> Option<(usize, Option<Base>, i32)> {
    let range = isa::info(inst.opcode).extendable().filter(|range| !range.is_target)?;
    let position = usize::from(range.operand);
    match inst.operands[position] {
        Operand::Imm(value) => (!range.fits((value as i32).into())).then_some((position, None, value as i32)),
        // A flag asks for a relocation of a kind that is tied to its instruction.
        Operand::Address(Address { base, offset, flags: 0 }) => Some((position, Some(base), offset)),
        _ => None,
    }
}

/// `blocks` is in an order in which each block comes after those that dominate it. So are the results.
pub(super) fn find(func: &Function, blocks: &[Block]) -> (Vec<ExtenderUse>, Vec<Rewrite>) {
    let (mut uses, mut rewrites) = (Vec::new(), Vec::new());
    for &block in blocks {
        for id in func.insts(block).filter(|&id| !func[id].flags.contains(InstFlags::UNKNOWN_EFFECTS)) {
            let Some((position, symbol, value)) = extended_operand(&func[id]) else { continue };
            let may_round = match symbol {
                Some(Base::Symbol(symbol)) => func.symbols[symbol].kind == SymbolKind::Global,
                other => other.is_none(),
            };
            let first = Rewrite {
                user: uses.len(),
                root: Root { symbol, term: Term::Nothing },
                value,
                may_round,
                opcode: func[id].opcode,
                replaced: position..position + 1,
                shape: Shape::Register,
                range: None,
            };
            RewriteFinder { inst: &func[id], position, first, rewrites: &mut rewrites }.find();
            uses.push(ExtenderUse { id, block });
        }
    }
    (uses, rewrites)
}

struct RewriteFinder<'a> {
    inst: &'a Inst,
    /// Of the extended operand.
    position: usize,
    /// What all rewrites of the instruction have in common.
    first: Rewrite,
    rewrites: &'a mut Vec<Rewrite>,
}

impl RewriteFinder<'_> {
    fn find(&mut self) {
        let (opcode, at) = (self.inst.opcode, self.position);
        let info = isa::info(opcode);
        let is_address = info.immediates().next().is_some_and(|first| usize::from(first.operand) == at);
        match (opcode, info.addressing) {
            (op::A2_tfrsi, _) => self.with_offset(Some(op::A2_addi), Some(Term::Nothing), at..at + 1),
            (op::C2_cmoveit, _) => self.with_offset(Some(op::A2_paddit), Some(Term::Nothing), at..at + 1),
            (op::C2_cmoveif, _) => self.with_offset(Some(op::A2_paddif), Some(Term::Nothing), at..at + 1),
            (op::PS_fi, _) => self.with_offset(Some(op::A2_addi), self.term(1, 0), 1..3),
            (op::A2_addi, _) => {
                self.with_offset(Some(opcode), self.term(1, 0), 1..3);
                if self.register(1).is_some() {
                    self.with_offset(Some(op::S4_addaddi), Some(Term::Nothing), 2..3);
                }
            }
            (op::A2_paddit | op::A2_paddif, _) => self.with_offset(Some(opcode), self.term(2, 0), 2..4),
            (op::A2_subri, _) => self.with_offset(Some(op::A2_addi), self.register(2).map(Term::Minus), 1..3),
            (op::S4_addi_asl_ri, _) => self.with_offset(Some(op::A2_addi), self.shifted(2), 1..4),
            (_, Addressing::Absolute) => {
                self.with_offset(with_mode(opcode, Mode::Offset), Some(Term::Nothing), at..at + 1)
            }
            (_, Addressing::BaseImm) if is_address => {
                self.with_offset(Some(opcode), self.term(at - 1, 0), at - 1..at + 1);
                self.with_index(self.term(at - 1, 0), at - 1..at + 1);
            }
            (_, Addressing::BaseLong) => {
                self.with_offset(with_mode(opcode, Mode::Offset), self.shifted(at - 2), at - 2..at + 1);
                self.with_index(self.shifted(at - 2), at - 2..at + 1);
            }
            _ => {}
        }
        self.with_register();
    }

    fn register(&self, position: usize) -> Option<RegRef> {
        RegRef::read_by(&self.inst.operands[position])
    }

    /// The register or stack object at `position`.
    fn term(&self, position: usize, shift: u8) -> Option<Term> {
        match self.inst.operands[position] {
            Operand::Frame(object) if self.first.root.symbol.is_none() => Some(Term::Frame(object)),
            _ => Some(Term::Plus(self.register(position)?, shift)),
        }
    }

    /// The register at `position`, shifted by the operand after it. The instruction for such a base overwrites the
    /// register, so it must be a whole one.
    fn shifted(&self, position: usize) -> Option<Term> {
        let shift = u8::try_from(self.inst.operands[position + 1].imm()?).ok().filter(|&shift| shift < 32)?;
        Some(Term::Plus(self.register(position).filter(|part| shift == 0 || part.sub.0 == 0)?, shift))
    }

    /// The operands `replaced` can become a base that holds `term` too, and an offset.
    fn with_offset(&mut self, opcode: Option<Opcode>, term: Option<Term>, replaced: Range<usize>) {
        let (Some(opcode), Some(term)) = (opcode, term) else { return };
        let range = isa::info(opcode).immediate(replaced.start + 1);
        let root = Root { term, ..self.first.root };
        self.rewrites.push(Rewrite { root, opcode, replaced, shape: Shape::Offset, range, ..self.first.clone() });
    }

    /// The access can add `index` to a base that holds just the constant.
    fn with_index(&mut self, index: Option<Term>, replaced: Range<usize>) {
        if let (Some(opcode), Some(Term::Plus(index, shift @ 0..4))) =
            (with_mode(self.inst.opcode, Mode::Indexed), index)
        {
            self.rewrites.push(Rewrite { opcode, replaced, shape: Shape::Indexed(index, shift), ..self.first.clone() });
        }
    }

    /// Another opcode takes a register where this one has the constant.
    fn with_register(&mut self) {
        let Some(opcode) = register_form(self.inst.opcode) else { return };
        let operands = &self.inst.operands;
        let fits =
            |range: &Immediate| operands[usize::from(range.operand)].imm().is_some_and(|value| range.fits(value));
        let tied = ISA.operands(opcode).iter().position(|desc| desc.tied.is_some());
        let is_stored = isa::info(opcode).has(Attrs::STORES);
        let has_frame = operands.iter().any(|operand| matches!(operand, Operand::Frame(_)));
        let is_whole = |tied: usize| operands[tied].whole_virt().is_some();
        if isa::info(opcode).immediates().all(fits) && tied.is_none_or(is_whole) && (is_stored || !has_frame) {
            self.rewrites.push(Rewrite { opcode, ..self.first.clone() });
        }
    }
}
