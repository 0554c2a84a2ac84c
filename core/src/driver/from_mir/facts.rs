//! Tells a pasted function what the embedded IR knows: its attributes, and which object each access touches.

use rustc_hash::FxHashMap;

use crate::ir::{self, ConstData, GlobalKind, Op, ParamFlags, Value};
use crate::mir::text::unquoted;
use crate::mir::{AliasType, Attributes, FrameIndex, Function, MemAccess, MemObject, SymbolKind, Symbols};

/// How many steps of address arithmetic are followed.
const MAX_STEPS: usize = 16;

/// An object, and the offset in it where that is constant.
type Place = (MemObject, Option<i64>);

/// Returns the IR's function of that name.
pub(super) fn add<'m>(func: &mut Function, module: &'m ir::Module, text: &str) -> Option<&'m ir::Global> {
    let id = module.find(&func.name)?;
    let header = module[id].function()?;
    let exposes_returns_twice = func.attributes.exposes_returns_twice;
    func.attributes = Attributes { exposes_returns_twice, ..Attributes::of(&header.attributes) };
    let words = header.signature.params.iter().map_while(|param| word_parameter(&module.pool, param));
    func.notes.get_or_insert_default().word_parameters = words.collect();
    if header.body.is_some() && !func.accesses.is_empty() {
        let body = ir::read_function(module, text, id).ok();
        find_objects(func, module, body.as_ref());
        find_types(func, module);
    }
    Some(&module[id])
}

fn word_parameter(pool: &ir::Pool, param: &ir::Param) -> Option<(u32, bool)> {
    let is_pointer = pool.address_space(param.ty).is_some() && param.pointee.is_none();
    let bits = pool.int_bits(param.ty).or(is_pointer.then_some(32)).filter(|&bits| bits <= 32)?;
    let is_extended = param.flags.intersects(ParamFlags::SIGNEXT | ParamFlags::ZEROEXT);
    Some((if is_extended { bits } else { 32 }, param.flags.contains(ParamFlags::SIGNEXT)))
}

fn find_objects(func: &mut Function, module: &ir::Module, body: Option<&ir::Function>) {
    let Function { accesses, symbols, notes: Some(notes), frame, .. } = func else { return };
    let named = frame.objects.iter().filter_map(|(index, object)| Some((symbols.text(object.name?).to_owned(), index)));
    let mut finder = Finder { module, body, values: FxHashMap::default(), allocas: named.collect(), symbols };
    if let Some(body) = body {
        notes.parameters = body.params.iter().map(|&(_, name)| body.name(name).into()).collect();
        let params = body.params.iter().enumerate().map(|(nth, &(_, name))| (name, Value::Param(nth as u32)));
        let results = body.instructions().map(|inst| (body[inst].name, Value::Inst(inst)));
        finder.values.extend(params.chain(results).map(|(name, value)| (body.name(name), value)));
    }
    for access in accesses.values_mut() {
        let Some(note) = access.written.map(|note| &notes.accesses[note]) else { continue };
        let pointer = note.pointer.map(|pointer| finder.symbols.text(pointer).to_owned());
        if let Some((object, offset)) = pointer.and_then(|pointer| finder.place(&pointer)) {
            access.object = object;
            access.offset = offset.and_then(|offset| offset.checked_add(note.offset)?.try_into().ok());
        }
    }
}

/// Reads the `!tbaa` tags.
fn find_types(func: &mut Function, module: &ir::Module) {
    let Function { accesses, symbols, notes: Some(notes), .. } = func else { return };
    let tag_of = |access: &MemAccess| {
        let (_, rest) = symbols.text(notes.accesses[access.written?].metadata?).split_once("!tbaa !")?;
        rest.split(',').next()?.parse::<u32>().ok()
    };
    let mut tags: Vec<u32> = accesses.values().filter_map(tag_of).collect();
    tags.sort_unstable();
    tags.dedup();
    tags.truncate(u16::MAX.into());
    let paths: Vec<_> = tags.iter().map(|&tag| module.metadata.accessed_type(ir::Tbaa(tag))).collect();
    let types = AliasType::of_paths(&paths);
    for access in accesses.values_mut() {
        if let Some(position) = tag_of(access).and_then(|tag| tags.binary_search(&tag).ok()) {
            access.alias_type = types[position];
        }
    }
}

struct Finder<'a> {
    module: &'a ir::Module,
    body: Option<&'a ir::Function>,
    values: FxHashMap<&'a str, Value>,
    allocas: FxHashMap<String, FrameIndex>,
    symbols: &'a mut Symbols,
}

impl Finder<'_> {
    /// `pointer` is what a memory operand says after `from` or `into`.
    fn place(&mut self, pointer: &str) -> Option<Place> {
        if let Some(name) = pointer.strip_prefix("%ir.") {
            return self.place_of_value(*self.values.get(&*unquoted(name)?)?);
        }
        let (name, offset) = match pointer.strip_prefix('@') {
            Some(name) => (name, Some(0)),
            None => constant_address(pointer)?,
        };
        Some((self.variable(self.module.find(&unquoted(name)?)?)?, offset))
    }

    fn variable(&mut self, id: ir::GlobalId) -> Option<MemObject> {
        let global = &self.module[id];
        // Variables of no size, as AMDGPU has for shared memory that is sized at launch, all have one address.
        let is_distinct = matches!(&global.kind, GlobalKind::Variable(it) if self.module.pool.size_of(it.ty) != 0);
        if is_distinct { Some(MemObject::Global(self.symbols.intern(SymbolKind::Global, &global.name))) } else { None }
    }

    fn place_of_value(&mut self, mut value: Value) -> Option<Place> {
        let body = self.body?;
        let mut offset = Some(0i64);
        for _ in 0..MAX_STEPS {
            let inst = match value {
                Value::Inst(inst) => &body[inst],
                Value::Param(nth) => {
                    let flags = self.module[body.id].function()?.signature.params.get(nth as usize)?.flags;
                    let object = match flags {
                        // Such a parameter is a stack object as well.
                        _ if flags.contains(ParamFlags::BYVAL) => return None,
                        _ if flags.contains(ParamFlags::NOALIAS) => MemObject::NoAliasParameter(nth),
                        _ => MemObject::Parameter(nth),
                    };
                    return Some((object, offset));
                }
                Value::Const(constant) => {
                    let ConstData::Address(global, start) = body.pool[constant] else { return None };
                    return Some((self.variable(global)?, offset.and_then(|offset| offset.checked_add(start))));
                }
            };
            match inst.op {
                Op::Alloca { .. } => return Some((MemObject::Stack(*self.allocas.get(body.name(inst.name))?), offset)),
                Op::GetElementPtr(ty) => {
                    let step = body.gep_offset(ty, &inst.args[1..])?;
                    offset =
                        if step.scaled.is_empty() { offset.and_then(|at| at.checked_add(step.constant)) } else { None };
                }
                Op::Cast(ir::CastOp::Bitcast) => {}
                _ => return None,
            }
            value = inst.args[0];
        }
        None
    }
}

/// The global and the offset of `` `ptr getelementptr inbounds (i8, ptr @table, i32 4)` ``.
fn constant_address(pointer: &str) -> Option<(&str, Option<i64>)> {
    let (_, operands) = pointer.strip_prefix('`')?.strip_suffix(")`")?.split_once(" getelementptr ")?;
    let (before, rest) = operands.split_once(" @")?;
    let (name, indices) = rest.split_once(", ").filter(|(name, _)| !name.contains([' ', ')']))?;
    let counts_bytes = before.split_once('(').is_some_and(|(_, types)| types.starts_with("i8, "));
    let is_simple = counts_bytes && !before.contains("getelementptr");
    let offset = if is_simple { indices.split_once(' ').and_then(|(_, bytes)| bytes.parse().ok()) } else { None };
    Some((name, offset))
}
