//! Reads the blocks of one function.

use cranelift_entity::PrimaryMap;

use super::lexer::{Kind, Lexer, unescape_text};
use super::locals::Locals;
use super::parser::{Parsed, Parser, syntax_error};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{
    AccessHints, Args, Block, BlockData, ConstData, Function, FunctionHeader, GlobalId, Inst, InstData, MetadataItem,
    Module, Name, Op, Pool, SettingKind, Tbaa, Type, Value, ValueRange,
};

/// Sizes the tables from the length of the text.
const BYTES_PER_INSTRUCTION: usize = 28;

pub(super) struct BodyReader<'a, 'p> {
    pub parser: Parser<'a, 'p>,
    pub module: &'a Module,
    pub locals: Locals<'a>,
    /// The operands of the instruction being read.
    pub args: Args,
    blocks: PrimaryMap<Block, BlockData>,
    insts: PrimaryMap<Inst, InstData>,
    names: String,
}

/// Interns into `pool`, and gives a function whose own pool is empty.
pub(super) fn read(module: &Module, text: &str, id: GlobalId, pool: &mut Pool) -> Parsed<Function> {
    let span = module[id].span;
    let Some(header @ &FunctionHeader { body: Some(part), .. }) = module[id].function() else {
        return Err(Diagnostic::internal(span, "this function has no body to read"));
    };
    let expected = part.bytes().len() / BYTES_PER_INSTRUCTION;
    let mut body = BodyReader {
        parser: Parser::new(text, part, pool, &module.symbols),
        module,
        locals: Locals::new(text, expected),
        args: Args::new(),
        blocks: PrimaryMap::with_capacity(expected / 8),
        insts: PrimaryMap::with_capacity(expected),
        names: String::with_capacity(4 * expected),
    };
    let params = body.params(text, header)?;
    while body.parser.token.kind != Kind::End && !body.parser.word().starts_with("uselistorder") {
        body.block()?;
    }
    if body.blocks.is_empty() {
        return Err(syntax_error(span, "this function has no instructions").help("end it with `ret`"));
    }
    body.mark_addressed_blocks(id)?;
    let BodyReader { parser: Parser { settings, .. }, locals, blocks, insts, names, .. } = body;
    let mut function =
        Function { id, span, pool: Pool::extending(&module.pool), params, blocks, insts, settings, names };
    locals.resolve(&mut function, pool)?;
    Ok(function)
}

impl<'a> BodyReader<'a, '_> {
    fn params(&mut self, text: &'a str, header: &FunctionHeader) -> Parsed<Vec<(Type, Name)>> {
        let mut params = Vec::with_capacity(header.param_names.len());
        for (param, &span) in header.signature.params.iter().zip(&header.param_names) {
            let name = Lexer::new(text, span).next();
            let name = (name.kind == Kind::Local).then_some(name.text);
            let value = Value::Param(params.len() as u32);
            params.push((param.ty, self.store_name(name)));
            self.locals.define_value(name, span, value, param.ty)?;
        }
        Ok(params)
    }

    /// Call this before the name is defined, which uses up the next number.
    fn store_name(&mut self, name: Option<&str>) -> Name {
        match name {
            Some(name) => Name::append(&mut self.names, &unescape_text(name)),
            None => Name::append(&mut self.names, itoa::Buffer::new().format(self.locals.next_number())),
        }
    }

    fn mark_addressed_blocks(&mut self, id: GlobalId) -> Parsed<()> {
        for &address in self.module.addresses_in(id) {
            let label = &self.module.block_addresses[address].label;
            let block = self.locals.defined_block(label).ok_or_else(|| {
                let message = format!("a `blockaddress` names the label `%{label}`, which this function lacks");
                Diagnostic::error("undefined-name", self.module[id].span, message)
            })?;
            self.blocks[block].address = Some(address);
        }
        Ok(())
    }

    fn block(&mut self) -> Parsed<()> {
        let span = self.parser.token.span;
        let label = (self.parser.token.kind == Kind::Label).then(|| self.parser.advance().text);
        let name = self.store_name(label);
        self.locals.define_block(label, span, self.blocks.next_key())?;
        let first = self.insts.len();
        let mut ended = false;
        while !ended {
            match self.parser.token.kind {
                Kind::Hash if self.parser.token.text.starts_with("dbg_") => self.parser.skip_line(),
                Kind::Label | Kind::End => {
                    let last = self.insts.values().skip(first).next_back().map_or(span, |inst| inst.span);
                    return Err(syntax_error(last, "this block ends without a terminator")
                        .help("end it with `ret`, `br`, `switch` or `unreachable`"));
                }
                _ => ended = self.statement()?,
            }
        }
        let insts = (first as u32..self.insts.len() as u32).map(Inst::from_u32).collect();
        self.blocks.push(BlockData { name, span, insts, address: None });
        Ok(())
    }

    /// Reads an instruction with its name and its metadata, and tells whether it ends the block.
    fn statement(&mut self) -> Parsed<bool> {
        let first = self.parser.token;
        let name = (first.kind == Kind::Local).then_some(first.text);
        if name.is_some() {
            self.parser.advance();
            self.parser.expect(b'=')?;
        }
        let Some((op, ty, flags)) = self.instruction()? else { return Ok(false) };
        let (args, span) = (std::mem::take(&mut self.args), self.parser.since(first.span));
        let mut inst = InstData { op, args, ty, flags, name: Name::default(), span };
        self.attachments(&mut inst)?;
        if ty != Type::VOID {
            inst.name = self.store_name(name);
            self.locals.define_value(name, first.span, Value::Inst(self.insts.next_key()), ty)?;
        } else if name.is_some() {
            return Err(Diagnostic::error("type", first.span, "an instruction without a result cannot have a name"));
        }
        let ends_block = inst.op.is_terminator();
        self.insts.push(inst);
        Ok(ends_block)
    }

    /// Reads a comma if more operands follow it, rather than metadata.
    pub fn more_operands(&mut self) -> bool {
        self.parser.at(b',') && !self.parser.metadata_follows() && self.parser.eat(b',')
    }

    fn attachments(&mut self, inst: &mut InstData) -> Parsed<()> {
        while self.parser.eat(b',') {
            let kind = self.parser.expect_kind(Kind::Metadata, "metadata such as `!dbg`, or the end of the line")?.text;
            self.parser.note_setting(SettingKind::Metadata, kind, self.parser.previous);
            if let Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) =
                &mut inst.op
            {
                access.hints |= hint_named(kind);
            }
            let node = match self.parser.metadata_item()? {
                MetadataItem::Node(node) if kind != "dbg" => node,
                _ => continue,
            };
            let items = self.module.metadata.tuple(node);
            match (kind, &mut inst.op, items) {
                ("tbaa", Op::Load(access) | Op::Store(access), [_, ..]) => access.tbaa = Some(Tbaa(node)),
                ("invariant.load", Op::Load(access), _) => access.invariant = true,
                ("noalias.addrspace", Op::AtomicRmw(_, access) | Op::CmpXchg(access, _), _)
                    if items.chunks(2).any(holds_private) =>
                {
                    access.hints |= AccessHints::NOT_PRIVATE
                }
                ("range", op, &[MetadataItem::Int(low, _), MetadataItem::Int(high, _)])
                    if [low, high].iter().all(|&bound| self.parser.pool.const_type(bound) == inst.ty) =>
                {
                    match op {
                        Op::Load(access) => access.range = Some(ValueRange { low, high }),
                        Op::Call(call) => call.signature.result.range = Some(ValueRange { low, high }),
                        _ => {}
                    }
                }
                ("prof", Op::CondBr { weights, .. }, _) => *weights = branch_weights(items).try_into().ok(),
                ("prof", Op::Switch(switch), _) => {
                    let weights = branch_weights(items);
                    switch.weights = if weights.len() == switch.targets.len() { weights } else { Vec::new() };
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn value(&mut self, ty: Type) -> Parsed<Value> {
        if ty == Type::METADATA {
            return self.metadata_value();
        }
        if self.parser.token.kind != Kind::Local {
            return self.parser.constant(ty).map(Value::Const);
        }
        let name = self.parser.advance();
        self.locals.use_value(name, ty, self.parser.pool)
    }

    /// Keeps the text of `!"text"` or of a node that holds just that, which is how registers are named.
    fn metadata_value(&mut self) -> Parsed<Value> {
        let item = self.parser.metadata_item()?;
        let first =
            if let MetadataItem::Node(node) = item { self.module.metadata.tuple(node).first() } else { Some(&item) };
        let text = if let Some(MetadataItem::Text(text)) = first { text.as_bytes() } else { &[] };
        Ok(Value::Const(self.parser.pool.intern(Type::METADATA, ConstData::Bytes(text.into()))))
    }

    /// Reads a value of type `ty` into `args`.
    pub fn operand(&mut self, ty: Type) -> Parsed<()> {
        let value = self.value(ty)?;
        self.args.push(value);
        Ok(())
    }

    /// Reads a type, and a value of it into `args`.
    pub fn typed_operand(&mut self) -> Parsed<Type> {
        let ty = self.parser.sized_type()?;
        self.operand(ty)?;
        Ok(ty)
    }

    pub fn next_typed_operand(&mut self) -> Parsed<Type> {
        self.parser.expect(b',')?;
        self.typed_operand()
    }

    /// `%name`
    pub fn block_name(&mut self) -> Parsed<Block> {
        let name = self.parser.expect_kind(Kind::Local, "a label such as `%next`")?;
        Ok(self.locals.use_block(name))
    }

    /// `label %name`
    pub fn target(&mut self) -> Parsed<Block> {
        self.parser.expect_word("label")?;
        self.block_name()
    }

    pub fn type_error(&self, start: Span, message: String) -> Diagnostic {
        Diagnostic::error("type", self.parser.since(start), message)
    }
}

fn branch_weights(items: &[MetadataItem]) -> Vec<u32> {
    let [MetadataItem::Text(kind), weights @ ..] = items else { return Vec::new() };
    if **kind != *"branch_weights" {
        return Vec::new();
    }
    let weight =
        |item: &MetadataItem| if let MetadataItem::Int(_, weight) = *item { Some(weight as u32) } else { None };
    weights.iter().filter_map(weight).collect()
}

/// The hint that an attachment gives whatever its node holds.
fn hint_named(kind: &str) -> AccessHints {
    match kind {
        "nontemporal" => AccessHints::NON_TEMPORAL,
        "amdgpu.no.fine.grained.memory" => AccessHints::NOT_FINE_GRAINED,
        "amdgpu.no.remote.memory" => AccessHints::NOT_REMOTE,
        "amdgpu.ignore.denormal.mode" => AccessHints::IGNORES_DENORMAL_MODE,
        _ => AccessHints::empty(),
    }
}

/// Whether a range of address spaces holds number 5.
fn holds_private(range: &[MetadataItem]) -> bool {
    matches!(*range, [MetadataItem::Int(_, ..=5), MetadataItem::Int(_, 6..)])
}
