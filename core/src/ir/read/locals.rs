//! The names inside one function, which may be used before they are defined.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::parser::Parsed;
use super::{excerpt, redefined};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{Block, Function, Pool, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Number(u32),
    Name(&'a str),
}

impl<'a> Key<'a> {
    fn of(name: &'a str) -> Self {
        let mut number = 0u64;
        for byte in name.bytes() {
            number = 10 * number + u64::from(byte.wrapping_sub(b'0'));
            if !byte.is_ascii_digit() || number > u32::MAX.into() {
                return Key::Name(name);
            }
        }
        if name.is_empty() { Key::Name(name) } else { Key::Number(number as u32) }
    }
}

#[derive(Clone, Copy)]
struct Definition {
    value: Value,
    ty: Type,
    span: Span,
}

/// A label, under the id that it got when it was first mentioned.
struct Label {
    /// Its definition, or until then its first use.
    span: Span,
    block: Option<Block>,
}

/// A value that is used before its definition is, for now, the parameter with this number plus the use's index.
const FIRST_FORWARD: u32 = 1 << 31;

pub(super) struct Locals<'a> {
    text: &'a str,
    /// The values whose names are small numbers, as most are.
    numbered: Vec<Option<Definition>>,
    values: FxHashMap<Key<'a>, Definition>,
    forward_uses: Vec<(Token<'a>, Type)>,
    label_ids: FxHashMap<Key<'a>, Block>,
    labels: PrimaryMap<Block, Label>,
    /// What the next value or block without a name is called.
    next_number: u32,
}

impl<'a> Locals<'a> {
    pub fn new(text: &'a str, expected_values: usize) -> Self {
        Locals {
            text,
            numbered: vec![None; expected_values + 16],
            values: FxHashMap::default(),
            forward_uses: Vec::new(),
            label_ids: FxHashMap::with_capacity_and_hasher(expected_values / 10, Default::default()),
            labels: PrimaryMap::new(),
            next_number: 0,
        }
    }

    pub fn next_number(&self) -> u32 {
        self.next_number
    }

    fn new_key(&mut self, name: Option<&'a str>) -> Key<'a> {
        let key = name.map_or(Key::Number(self.next_number), Key::of);
        if let Key::Number(number) = key {
            self.next_number = self.next_number.max(number.saturating_add(1));
        }
        key
    }

    pub fn define_value(&mut self, name: Option<&'a str>, span: Span, value: Value, ty: Type) -> Parsed<()> {
        let key = self.new_key(name);
        let definition = Definition { value, ty, span };
        let first = match key {
            Key::Number(number) if let Some(place) = self.numbered.get_mut(number as usize) => {
                place.replace(definition)
            }
            _ => self.values.insert(key, definition),
        };
        first.map_or(Ok(()), |first| Err(redefined(self.text, span, first.span)))
    }

    fn definition(&self, name: &'a str) -> Option<Definition> {
        match Key::of(name) {
            Key::Number(number) if let Some(&place) = self.numbered.get(number as usize) => place,
            key => self.values.get(&key).copied(),
        }
    }

    pub fn define_block(&mut self, name: Option<&'a str>, span: Span, block: Block) -> Parsed<()> {
        let key = self.new_key(name);
        let id = self.mention(key, span);
        match std::mem::replace(&mut self.labels[id], Label { span, block: Some(block) }) {
            Label { span: first, block: Some(_) } => Err(redefined(self.text, span, first)),
            _ => Ok(()),
        }
    }

    pub fn use_value(&mut self, name: Token<'a>, ty: Type, pool: &Pool) -> Parsed<Value> {
        if let Some(definition) = self.definition(name.text) {
            return self.with_type(definition, name, ty, pool);
        }
        self.forward_uses.push((name, ty));
        Ok(Value::Param(FIRST_FORWARD + self.forward_uses.len() as u32 - 1))
    }

    /// The id is provisional until [`Locals::resolve`].
    pub fn use_block(&mut self, name: Token<'a>) -> Block {
        self.mention(Key::of(name.text), name.span)
    }

    pub fn defined_block(&self, name: &str) -> Option<Block> {
        self.labels[*self.label_ids.get(&Key::of(name))?].block
    }

    fn mention(&mut self, key: Key<'a>, span: Span) -> Block {
        *self.label_ids.entry(key).or_insert_with(|| self.labels.push(Label { span, block: None }))
    }

    fn with_type(&self, definition: Definition, name: Token<'a>, ty: Type, pool: &Pool) -> Parsed<Value> {
        if definition.ty == ty {
            return Ok(definition.value);
        }
        let (shown, actual, used) = (excerpt(self.text, name.span), pool.show(definition.ty), pool.show(ty));
        Err(Diagnostic::error("type", name.span, format!("`{shown}` has type `{actual}`, but is used as `{used}`"))
            .label(name.span, format!("used as `{used}`"))
            .label(definition.span, format!("defined as `{actual}`")))
    }

    /// Replaces every provisional value and block.
    pub fn resolve(&self, function: &mut Function, pool: &Pool) -> Parsed<()> {
        let undefined = |what: &str, span| {
            Diagnostic::error(
                "undefined-name",
                span,
                format!("the {what} `{}` is not defined", excerpt(self.text, span)),
            )
        };
        let mut values = Vec::with_capacity(self.forward_uses.len());
        for &(name, ty) in &self.forward_uses {
            let definition = self.definition(name.text).ok_or_else(|| undefined("value", name.span))?;
            values.push(self.with_type(definition, name, ty, pool)?);
        }
        let blocks = self.labels.values().map(|label| label.block.ok_or_else(|| undefined("label", label.span)));
        let blocks = blocks.collect::<Parsed<Vec<_>>>()?;
        for inst in function.insts.values_mut() {
            for block in inst.op.blocks_mut() {
                *block = blocks[block.index()];
            }
            for arg in &mut inst.args {
                if let Value::Param(number @ FIRST_FORWARD..) = *arg {
                    *arg = values[(number - FIRST_FORWARD) as usize];
                }
            }
        }
        Ok(())
    }
}
