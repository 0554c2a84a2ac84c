//! Atomic operations that are too wide or too little aligned for an instruction, as calls of `libatomic`.
//!
//! Its generic functions take the size first, and pass every value through memory.

use super::types::Lane;
use super::{Legalizer, Lowered};
use crate::ir::{self, Ordering};
use crate::lir::builder::Values;
use crate::lir::{Cond, Effects, Extension, Op, Type, Value};
use crate::mir::MemAccess;

/// An object that is accessed atomically.
#[derive(Clone, Copy)]
pub(super) struct AtomicObject {
    pub ty: ir::Type,
    pub address: Value,
    pub size: u32,
}

/// C's `memory_order`.
fn order_number(ordering: Ordering) -> i64 {
    match ordering {
        Ordering::Unordered | Ordering::Monotonic => 0,
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcqRel => 4,
        Ordering::SeqCst => 5,
    }
}

impl Legalizer<'_> {
    fn buffer_for(&mut self, object: AtomicObject) -> (Value, MemAccess) {
        self.temporary(object.size.into(), self.pool.align_of(object.ty).min(8))
    }

    fn call_atomic(&mut self, name: &str, object: AtomicObject, buffers: &[Value], orders: &[Ordering]) -> Values {
        let mut args = Values::from_slice(&[self.b.word(object.size.into()), object.address]);
        args.extend_from_slice(buffers);
        args.extend(orders.iter().map(|&ordering| self.b.word(order_number(ordering))));
        let results: &[Type] = if orders.len() == 2 { &[Type::I32] } else { &[] };
        self.b.call_routine(name, &args, results, Effects::Any)
    }

    pub fn load_by_call(&mut self, object: AtomicObject, ordering: Ordering) -> Values {
        let (buffer, mem_access) = self.buffer_for(object);
        self.call_atomic("__atomic_load", object, &[buffer], &[ordering]);
        self.load(object.ty, buffer, mem_access, Extension::Zero)
    }

    pub fn store_by_call(&mut self, object: AtomicObject, value: &[Value], ordering: Ordering) {
        let (buffer, mem_access) = self.buffer_for(object);
        self.store(object.ty, value, buffer, mem_access);
        self.call_atomic("__atomic_store", object, &[buffer], &[ordering]);
    }

    /// Gives the old value, and then whether it was the expected one. `orders` are for success and for failure.
    pub fn compare_exchange_by_call(
        &mut self,
        object: AtomicObject,
        expected: &[Value],
        new: &[Value],
        orders: [Ordering; 2],
    ) -> Values {
        let (old, mem_access) = self.buffer_for(object);
        self.store(object.ty, expected, old, mem_access);
        let has_stored = self.try_exchange(object, old, new, orders);
        let mut parts = self.load(object.ty, old, mem_access, Extension::Zero);
        parts.push(has_stored);
        parts
    }

    pub fn update_by_call(
        &mut self,
        object: AtomicObject,
        op: ir::RmwOp,
        operand: &[Value],
        order: Ordering,
    ) -> Lowered {
        let (expected, mem_access) = self.buffer_for(object);
        self.call_atomic("__atomic_load", object, &[expected], &[Ordering::Monotonic]);
        let (header, exit) = (self.b.func.new_block(), self.b.func.new_block());
        self.b.jump(header);
        self.b.block = header;
        let old = self.load(object.ty, expected, mem_access, Extension::Zero);
        let new = self.updated(op, &old, Lane { ty: object.ty, parts: operand })?;
        let has_stored = self.try_exchange(object, expected, &new, [order, Ordering::Monotonic]);
        self.b.branch(has_stored, [exit, header], None);
        self.b.block = exit;
        Ok(old)
    }

    /// If it fails, the buffer `expected` gets the value that was found.
    fn try_exchange(&mut self, object: AtomicObject, expected: Value, new: &[Value], orders: [Ordering; 2]) -> Value {
        let (desired, mem_access) = self.buffer_for(object);
        self.store(object.ty, new, desired, mem_access);
        let result = self.call_atomic("__atomic_compare_exchange", object, &[expected, desired], &orders)[0];
        let byte = self.b.imm(Op::And, result, 0xff);
        self.b.cmp_imm(Cond::Ne, byte, 0)
    }
}
