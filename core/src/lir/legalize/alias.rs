//! Finds the object and the type that each memory access is to, for alias analysis.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Legalizer;
use crate::ir::{self, ConstData, GlobalKind, Inst, ParamFlags};
use crate::mir::{AliasType, MemAccess, MemFlags, MemObject};

/// Where a pointer points.
#[derive(Clone, Copy)]
pub(super) struct Pointee {
    pub object: MemObject,
    pub offset: Option<i32>,
    /// How many bytes from the object's start can be read.
    pub readable: u32,
    pub is_constant: bool,
}

impl Default for Pointee {
    fn default() -> Pointee {
        Pointee { object: MemObject::Unknown, offset: None, readable: 0, is_constant: false }
    }
}

impl Pointee {
    pub fn start_of(object: MemObject, readable: u64) -> Pointee {
        Pointee { object, offset: Some(0), readable: readable.min(u32::MAX.into()) as u32, is_constant: false }
    }

    fn moved(self, by: Option<i64>) -> Pointee {
        let offset = || self.offset?.checked_add(i32::try_from(by?).ok()?);
        Pointee { offset: offset(), ..self }
    }
}

#[derive(Default)]
pub(super) struct AliasInfo {
    pub pointees: SecondaryMap<Inst, Pointee>,
    /// The tags seen so far. Until they are all known, an access has its tag's index as its alias type.
    tags: Vec<ir::Tbaa>,
    tag_indices: FxHashMap<ir::Tbaa, u16>,
}

/// How far an address is followed back through `getelementptr`s that have not been seen yet.
const MAX_STEPS_BACK: usize = 8;

impl Legalizer<'_> {
    fn pointee(&mut self, pointer: ir::Value) -> Pointee {
        match pointer {
            ir::Value::Inst(inst) => self.alias.pointees[inst],
            ir::Value::Param(index) => {
                let param = &self.signature.params[index as usize];
                let is_own = param.flags.intersects(ParamFlags::NOALIAS | ParamFlags::BYVAL);
                let object = if is_own { MemObject::NoAliasParameter(index) } else { MemObject::Parameter(index) };
                Pointee::start_of(object, param.dereferenceable.into())
            }
            ir::Value::Const(constant) => {
                let ConstData::Address(id, offset) = self.pool[constant] else { return Pointee::default() };
                let global = &self.module[id];
                let GlobalKind::Variable(variable) = &global.kind else { return Pointee::default() };
                let readable =
                    if global.linkage == ir::Linkage::ExternWeak { 0 } else { self.pool.size_of(variable.ty) };
                let start = Pointee::start_of(MemObject::Global(self.symbol(id)), readable);
                Pointee { is_constant: variable.constant, ..start.moved(Some(offset)) }
            }
        }
    }

    /// Notes that `inst` points `offset` bytes, or some unknown number, from where `base` does.
    pub fn trace_pointer(&mut self, inst: Inst, base: ir::Value, offset: Option<i64>) {
        if self.pool.address_space(self.source.type_of(base)).is_some() {
            let pointee = self.pointee(base);
            if pointee.object != MemObject::Unknown {
                self.alias.pointees[inst] = pointee.moved(offset);
            }
        }
    }

    /// A phi points into an object if each operand is an offset from that object or from the phi itself.
    pub fn trace_phi(&mut self, phi: Inst) {
        let data = &self.source[phi];
        if self.pool.address_space(data.ty).is_none() {
            return;
        }
        let mut common: Option<Pointee> = None;
        for &incoming in &data.args {
            let base_of = |&value: &ir::Value| {
                self.source
                    .definition(value)
                    .filter(|data| matches!(data.op, ir::Op::GetElementPtr(_)))
                    .map(|gep| gep.args[0])
            };
            let base = std::iter::successors(Some(incoming), base_of).take(MAX_STEPS_BACK).last().unwrap_or(incoming);
            if base != ir::Value::Inst(phi) {
                let pointee = self.pointee(base);
                if common.replace(pointee).is_some_and(|earlier| earlier.object != pointee.object) {
                    return;
                }
            }
        }
        self.alias.pointees[phi] = common.unwrap_or_default().moved(None);
    }

    /// Describes an access to `size` bytes at `pointer`.
    pub fn access(&mut self, kind: MemFlags, pointer: ir::Value, size: u64, access: &ir::Access) -> MemAccess {
        let pointee = self.pointee(pointer);
        let mut flags = kind;
        flags.set(MemFlags::VOLATILE, access.volatile);
        flags.set(MemFlags::ATOMIC, access.ordering.is_some());
        flags.set(MemFlags::DEVICE_SCOPE, access.scope != ir::SyncScope::System);
        flags.set(
            MemFlags::INVARIANT,
            kind == MemFlags::LOAD && access.is_simple() && (access.invariant || pointee.is_constant),
        );
        for (hint, flag) in [
            (ir::AccessHints::NON_TEMPORAL, MemFlags::NON_TEMPORAL),
            (ir::AccessHints::NOT_FINE_GRAINED, MemFlags::NOT_FINE_GRAINED),
            (ir::AccessHints::NOT_REMOTE, MemFlags::NOT_REMOTE),
            (ir::AccessHints::NOT_PRIVATE, MemFlags::NOT_PRIVATE),
            (ir::AccessHints::IGNORES_DENORMAL_MODE, MemFlags::IGNORES_DENORMAL_MODE),
        ] {
            flags.set(flag, access.hints.contains(hint));
        }
        let end = pointee.offset.and_then(|offset| u64::try_from(offset).ok()?.checked_add(size));
        flags.set(MemFlags::DEREFERENCEABLE, end.is_some_and(|end| end <= pointee.readable.into()));
        MemAccess {
            object: pointee.object,
            offset: pointee.offset,
            address_space: self.pool.address_space(self.pool.scalar(self.source.type_of(pointer))).unwrap_or(0),
            alias_type: access.tbaa.map_or(AliasType::ANY, |tag| self.alias.provisional_type(tag)),
            ..MemAccess::new(flags, size as u32, access.align.max(1))
        }
    }

    /// Gives each access the range of its type in the tree of all types that the function accesses.
    pub fn number_alias_types(&mut self) {
        let paths: Vec<Vec<u32>> = self.alias.tags.iter().map(|&tag| self.module.metadata.accessed_type(tag)).collect();
        let ranges = AliasType::of_paths(&paths);
        for access in self.b.func.accesses.values_mut().filter(|access| access.alias_type != AliasType::ANY) {
            access.alias_type = ranges[usize::from(access.alias_type.first)];
        }
    }
}

impl AliasInfo {
    fn provisional_type(&mut self, tag: ir::Tbaa) -> AliasType {
        let Ok(next) = u16::try_from(self.tags.len()) else { return AliasType::ANY };
        let index = *self.tag_indices.entry(tag).or_insert_with(|| {
            self.tags.push(tag);
            next
        });
        AliasType { first: index, last: index }
    }
}
