//! The body of one function.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::{BlockAddress, Const, ConstData, GlobalId, InstData, Op, Pool, Setting, Type, TypeData};
use crate::diagnostics::Span;
pub(crate) use crate::graph::Block;
use crate::graph::{Cfg, ControlFlow};

/// `func[inst]` is an [`InstData`], and `func[block]` a [`BlockData`].
#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// Its name, signature and attributes are in the module.
    pub id: GlobalId,
    pub span: Span,
    /// Every type and constant that it uses, the module's included.
    pub pool: Pool,
    pub params: Vec<(Type, Name)>,
    /// In the order of the text. The first is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// In no order. An instruction that no block lists has been removed.
    pub insts: PrimaryMap<Inst, InstData>,
    /// The first use in the body of each attribute, calling convention, metadata kind and operand bundle.
    pub settings: Vec<Setting>,
    /// The text of every [`Name`].
    pub(super) names: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Inst(u32);
entity_impl!(Inst, "inst");

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub name: Name,
    pub span: Span,
    /// Phis first, and one terminator last.
    pub insts: Vec<Inst>,
    /// Set if a `blockaddress` names this block.
    pub address: Option<BlockAddress>,
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Value {
    Inst(Inst),
    /// The parameter with this index.
    Param(u32),
    Const(Const),
}

/// What the input calls a value or a block: see [`Function::name`]. The default is no name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name {
    start: u32,
    end: u32,
}

impl Name {
    pub(super) fn append(names: &mut String, text: &str) -> Name {
        let start = names.len() as u32;
        names.push_str(text);
        Name { start, end: names.len() as u32 }
    }
}

impl From<Const> for Value {
    fn from(constant: Const) -> Value {
        Value::Const(constant)
    }
}

/// What a `getelementptr` adds to its base: `constant` bytes, and each index (sign-extended) times its scale.
#[derive(Clone, Debug, Default)]
pub(crate) struct GepOffset {
    pub constant: i64,
    pub scaled: SmallVec<[(Value, u64); 2]>,
}

impl Function {
    pub fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Inst(inst) => self[inst].ty,
            Value::Param(index) => self.params[index as usize].0,
            Value::Const(constant) => self.pool.const_type(constant),
        }
    }

    /// The instruction that computes `value`.
    pub fn definition(&self, value: Value) -> Option<&InstData> {
        if let Value::Inst(inst) = value { Some(&self[inst]) } else { None }
    }

    /// An integer constant, zero-extended.
    pub fn as_unsigned(&self, value: Value) -> Option<u128> {
        if let Value::Const(constant) = value { self.pool.as_unsigned(constant) } else { None }
    }

    /// An integer constant, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i128> {
        if let Value::Const(constant) = value { self.pool.as_signed(constant) } else { None }
    }

    pub fn terminator(&self, block: Block) -> Inst {
        *self[block].insts.last().expect("the reader and every pass end each block with a terminator")
    }

    /// A block that is reached in two ways is listed twice.
    pub fn successors(&self, block: Block) -> &[Block] {
        self[self.terminator(block)].op.successors()
    }

    pub fn cfg(&self) -> Cfg {
        Cfg::new(self.blocks.len(), Block::ENTRY, |block, successors| successors.extend(self.successors(block)))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self[block].insts.iter().copied().take_while(|&inst| matches!(self[inst].op, Op::Phi(_)))
    }

    /// Every instruction, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = Inst> {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// Without `%`, quotes and escapes. That of an unnamed value is its number in the input, or empty.
    pub fn name(&self, name: Name) -> &str {
        &self.names[name.start as usize..name.end as usize]
    }

    pub fn add_name(&mut self, text: &str) -> Name {
        Name::append(&mut self.names, text)
    }

    /// The offset of `getelementptr source, base, indices...`. `None` if the indices do not fit the type, which the
    /// verifier rules out.
    pub fn gep_offset(&self, source: Type, indices: &[Value]) -> Option<GepOffset> {
        self.pool.gep_offset(source, indices)
    }
}

impl Pool {
    pub(super) fn gep_offset(&self, source: Type, indices: &[Value]) -> Option<GepOffset> {
        let mut offset = GepOffset::default();
        let mut ty = source;
        for (position, &index) in indices.iter().enumerate() {
            let known = if let Value::Const(index) = index { self.uniform_int(index) } else { None };
            match self[ty] {
                _ if position == 0 => {}
                TypeData::Array(element, _) | TypeData::Vector(element, _) => ty = element,
                _ => {
                    let (field, start) = self.member(ty, u64::try_from(known?).ok()?)?;
                    offset.constant = offset.constant.wrapping_add(start as i64);
                    ty = field;
                    continue;
                }
            }
            let scale = self.size_of(ty);
            match known {
                Some(count) => {
                    offset.constant = offset.constant.wrapping_add((count as i64).wrapping_mul(scale as i64))
                }
                None => offset.scaled.push((index, scale)),
            }
        }
        Some(offset)
    }

    /// An integer, or the one in every lane of a vector.
    fn uniform_int(&self, constant: Const) -> Option<i128> {
        match &self[constant] {
            ConstData::Zero => Some(0),
            ConstData::Splat(lane) => self.as_signed(*lane),
            ConstData::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                self.as_signed(*lanes.first()?)
            }
            _ => self.as_signed(constant),
        }
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Function {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

impl ControlFlow for Function {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::ENTRY
    }

    fn edges(&self, from: Block) -> impl ExactSizeIterator<Item = (Block, Option<f32>)> {
        self.successors(from).iter().map(|&to| (to, None))
    }
}
