//! Where types and constants are interned.

use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::types::TypeLayout;
use super::{Const, ConstData, DataLayout, Type, TypeData};

/// Types and constants: `pool[ty]` is a [`TypeData`], and `pool[constant]` a [`ConstData`].
///
/// A function's pool extends its module's. Every id of the module means the same in the function, and the function
/// adds its own without touching what other threads read.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    layout: Arc<DataLayout>,
    parent: Option<Arc<Pool>>,
    first_type: usize,
    types: Vec<(TypeData, TypeLayout)>,
    type_ids: FxHashMap<TypeData, Type>,
    first_const: usize,
    consts: Vec<(Type, ConstData)>,
    const_ids: FxHashMap<(Type, ConstData), Const>,
}

impl Pool {
    pub fn new(layout: DataLayout) -> Pool {
        let mut pool = Pool::empty(Arc::new(layout), None);
        for data in Type::COMMON {
            pool.intern_type(data);
        }
        pool
    }

    /// `parent` must not extend another pool itself.
    pub fn extending(parent: &Arc<Pool>) -> Pool {
        Pool::empty(parent.layout.clone(), Some(parent.clone()))
    }

    fn empty(layout: Arc<DataLayout>, parent: Option<Arc<Pool>>) -> Pool {
        Pool {
            layout,
            first_type: parent.as_ref().map_or(0, |parent| parent.types.len()),
            first_const: parent.as_ref().map_or(0, |parent| parent.consts.len()),
            parent,
            types: Vec::new(),
            type_ids: FxHashMap::default(),
            consts: Vec::new(),
            const_ids: FxHashMap::default(),
        }
    }

    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    pub fn intern_type(&mut self, data: TypeData) -> Type {
        let inherited = self.parent.as_ref().and_then(|parent| parent.type_ids.get(&data));
        if let Some(&ty) = inherited.or_else(|| self.type_ids.get(&data)) {
            return ty;
        }
        let ty = Type::new(self.first_type + self.types.len());
        self.type_ids.insert(data.clone(), ty);
        self.types.push((data, TypeLayout::default()));
        self.types[ty.index() - self.first_type].1 = self.compute_shape(ty);
        ty
    }

    /// Scalars and addresses are the same exactly if their ids are. Strings and aggregates can be large, and are
    /// not compared.
    pub fn intern(&mut self, ty: Type, data: ConstData) -> Const {
        let new = Const::new(self.first_const + self.consts.len());
        let key = (ty, data);
        if !matches!(key.1, ConstData::Bytes(_) | ConstData::Aggregate(_)) {
            let inherited = || self.parent.as_ref()?.const_ids.get(&key);
            if let Some(&known) = self.const_ids.get(&key).or_else(inherited) {
                return known;
            }
            self.const_ids.insert(key.clone(), new);
        }
        self.consts.push(key);
        new
    }

    pub fn const_type(&self, constant: Const) -> Type {
        self.const_entry(constant).0
    }

    pub(super) fn shape(&self, ty: Type) -> &TypeLayout {
        &self.type_entry(ty).1
    }

    fn type_entry(&self, ty: Type) -> &(TypeData, TypeLayout) {
        match &self.parent {
            Some(parent) if ty.index() < self.first_type => &parent.types[ty.index()],
            _ => &self.types[ty.index() - self.first_type],
        }
    }

    fn const_entry(&self, constant: Const) -> &(Type, ConstData) {
        match &self.parent {
            Some(parent) if constant.index() < self.first_const => &parent.consts[constant.index()],
            _ => &self.consts[constant.index() - self.first_const],
        }
    }
}

impl Index<Type> for Pool {
    type Output = TypeData;

    fn index(&self, ty: Type) -> &TypeData {
        &self.type_entry(ty).0
    }
}

impl Index<Const> for Pool {
    type Output = ConstData;

    fn index(&self, constant: Const) -> &ConstData {
        &self.const_entry(constant).1
    }
}
