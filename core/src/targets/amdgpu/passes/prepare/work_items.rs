//! Where a work-item is in its launch: the hardware's ids, and the sizes that the runtime passes as hidden arguments.

use super::{KERNARG_ALIGN, Lowering};
use crate::lir::{Cond, Extension, KnownBits, Op, Type, Value};
use crate::targets::amdgpu::abi::{self, KernargLayout, PreloadedValue};

/// Where the hidden arguments of the first dimension lie, and the size of each.
const GROUP_COUNT: (i64, u32) = (0, 4);
const GROUP_SIZE: (i64, u32) = (12, 2);
/// The size of a last, smaller workgroup, which the count leaves out.
const REMAINDER: (i64, u32) = (18, 2);
const GLOBAL_OFFSET: (i64, u32) = (40, 8);
const DIMENSIONS: (i64, u32) = (64, 2);

impl Lowering<'_, '_> {
    pub(super) fn input(&mut self, input: PreloadedValue) -> Option<Value> {
        Some(match input {
            PreloadedValue::WorkitemId(dimension) => self.local_id(dimension.into()),
            PreloadedValue::WorkgroupId(dimension) => self.group_id(dimension.into()),
            PreloadedValue::ImplicitArgPtr => self.hidden_arguments(),
            PreloadedValue::KernargSegmentPtr => self.aligned_pointer("kernarg.segment.ptr", KERNARG_ALIGN),
            PreloadedValue::DispatchPtr => self.aligned_pointer("dispatch.ptr", 4),
            PreloadedValue::QueuePtr | PreloadedValue::DispatchId => return None,
        })
    }

    fn local_id(&mut self, dimension: usize) -> Value {
        let max = self
            .header
            .work_group_size
            .map_or(abi::workgroup_size(self.header), |sizes| sizes[dimension].clamp(1, 1024));
        if max == 1 {
            return self.b.word(0);
        }
        let id = self.intrinsic(["workitem.id.x", "workitem.id.y", "workitem.id.z"][dimension], Type::I32, &[]);
        self.b.func.set_bits(id, KnownBits::extended(Type::I32, max.next_power_of_two().ilog2(), Extension::Zero));
        id
    }

    fn group_id(&mut self, dimension: usize) -> Value {
        self.intrinsic(["workgroup.id.x", "workgroup.id.y", "workgroup.id.z"][dimension], Type::I32, &[])
    }

    /// A kernel's are a constant away from its own, so that loads of both can be merged.
    fn hidden_arguments(&mut self) -> Value {
        if !abi::is_kernel(self.header) {
            return self.aligned_pointer("implicitarg.ptr", 8);
        }
        let start = self.aligned_pointer("kernarg-with-hidden", KERNARG_ALIGN);
        self.b.imm(Op::Add, start, KernargLayout::new(&self.source.module.pool, self.header).hidden_offset() as i64)
    }

    fn hidden(&mut self, (first, size): (i64, u32), dimension: usize) -> Value {
        let pointer = self.hidden_arguments();
        let (base, start) = self.b.func.split_offset(pointer);
        let ty = if size == 8 { Type::I64 } else { Type::I32 };
        self.load_constant(ty, base, start + first + i64::from(size) * dimension as i64, size, Extension::Zero)
    }

    fn group_size(&mut self, dimension: usize) -> Value {
        match self.header.work_group_size {
            Some(sizes) => self.b.word(sizes[dimension].into()),
            None => self.hidden(GROUP_SIZE, dimension),
        }
    }

    fn remainder(&mut self, dimension: usize) -> Value {
        let is_even = self.header.attributes.get("uniform-work-group-size") == Some("true");
        if is_even { self.b.word(0) } else { self.hidden(REMAINDER, dimension) }
    }

    /// `a * b + c` of dwords, as an `i64`. A grid has fewer than 2^32 work-items in each dimension.
    fn linear(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.b.binary(Op::Mul, a, b);
        let sum = self.b.binary(Op::Add, product, c);
        self.b.zext(sum, Type::I64)
    }

    /// OpenCL's work-item functions.
    pub(super) fn work_item_function(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let &[dimension] = args else {
            return (name == "get_work_dim" && args.is_empty()).then(|| self.hidden(DIMENSIONS, 0));
        };
        let beyond = name.ends_with("size") || name.ends_with("groups");
        let mut selected = self.b.int(Type::I64, beyond.into());
        if self.b.ty(dimension) != Type::I32 {
            return None;
        }
        for candidate in 0..3 {
            let value = self.in_dimension(name, candidate)?;
            let (value, is_asked) =
                (self.b.zext(value, Type::I64), self.b.cmp_imm(Cond::Eq, dimension, candidate as i64));
            selected = self.b.select(is_asked, value, selected);
        }
        Some(selected)
    }

    fn in_dimension(&mut self, name: &str, dimension: usize) -> Option<Value> {
        Some(match name {
            "get_local_id" => self.local_id(dimension),
            "get_group_id" => self.group_id(dimension),
            "get_enqueued_local_size" => self.group_size(dimension),
            "get_global_offset" => self.hidden(GLOBAL_OFFSET, dimension),
            "get_global_id" => {
                let (group, size, local) =
                    (self.group_id(dimension), self.group_size(dimension), self.local_id(dimension));
                let (id, offset) = (self.linear(group, size, local), self.hidden(GLOBAL_OFFSET, dimension));
                self.b.binary(Op::Add, id, offset)
            }
            "get_global_size" => {
                let (count, size, rest) =
                    (self.hidden(GROUP_COUNT, dimension), self.group_size(dimension), self.remainder(dimension));
                self.linear(count, size, rest)
            }
            "get_num_groups" => {
                let (count, rest) = (self.hidden(GROUP_COUNT, dimension), self.remainder(dimension));
                let one_more = self.b.imm(Op::UMin, rest, 1);
                self.b.binary(Op::Add, count, one_more)
            }
            "get_local_size" => {
                let (size, rest) = (self.group_size(dimension), self.remainder(dimension));
                if self.b.func.constant(rest) == Some(0) {
                    return Some(size);
                }
                let (group, count) = (self.group_id(dimension), self.hidden(GROUP_COUNT, dimension));
                let is_whole = self.b.cmp(Cond::Ult, group, count);
                self.b.select(is_whole, size, rest)
            }
            _ => return None,
        })
    }
}
