//! Where a work-item is in its launch: the hardware's ids, and the sizes that the runtime passes as hidden arguments.

use super::{KERNARG_ALIGN, Lowering};
use crate::lir::{Cond, Extension, KnownBits, Op, Type, Value};
use crate::targets::amdgpu::abi::{KernargLayout, PreloadedValue};
use crate::targets::amdgpu::subtarget::CodeObjectVersion;

/// A field that the run-time system fills, with one entry for each dimension.
#[derive(Clone, Copy)]
struct Field {
    /// Whether it lies in the dispatch packet. If not, it is a hidden argument.
    in_packet: bool,
    offset: i64,
    size: u32,
}

const GROUP_COUNT: Field = Field { in_packet: false, offset: 0, size: 4 };
const GROUP_SIZE: Field = Field { in_packet: false, offset: 12, size: 2 };
/// The size of a last, smaller workgroup, which the count leaves out.
const REMAINDER: Field = Field { in_packet: false, offset: 18, size: 2 };
const GLOBAL_OFFSET: Field = Field { in_packet: false, offset: 40, size: 8 };
const DIMENSIONS: Field = Field { in_packet: false, offset: 64, size: 2 };

// Code object version 4 has none of the above, and these instead.
const V4_GLOBAL_OFFSET: Field = Field { in_packet: false, offset: 0, size: 8 };
const V4_DIMENSIONS: Field = Field { in_packet: true, offset: 2, size: 2 };
const V4_GROUP_SIZE: Field = Field { in_packet: true, offset: 4, size: 2 };
const V4_GRID_SIZE: Field = Field { in_packet: true, offset: 12, size: 4 };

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
        let max = self.subtarget.launch.max_size_in(dimension);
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
        if !self.subtarget.is_kernel {
            return self.aligned_pointer("implicitarg.ptr", 8);
        }
        let start = self.aligned_pointer("kernarg-with-hidden", KERNARG_ALIGN);
        self.b.imm(Op::Add, start, KernargLayout::new(&self.source.module.pool, self.header).hidden_offset() as i64)
    }

    fn is_version_4(&self) -> bool {
        self.subtarget.code_object_version == CodeObjectVersion::V4
    }

    fn load_field(&mut self, field: Field, dimension: usize) -> Value {
        let pointer = if field.in_packet { self.aligned_pointer("dispatch.ptr", 4) } else { self.hidden_arguments() };
        let (base, start) = self.b.func.split_offset(pointer);
        let ty = if field.size == 8 { Type::I64 } else { Type::I32 };
        let offset = start + field.offset + i64::from(field.size) * dimension as i64;
        self.load_constant(ty, base, offset, field.size, Extension::Zero)
    }

    fn global_offset(&mut self, dimension: usize) -> Value {
        self.load_field(if self.is_version_4() { V4_GLOBAL_OFFSET } else { GLOBAL_OFFSET }, dimension)
    }

    fn group_size(&mut self, dimension: usize) -> Value {
        match self.subtarget.launch.required_size {
            Some(sizes) => self.b.word(sizes[dimension].into()),
            None => self.load_field(if self.is_version_4() { V4_GROUP_SIZE } else { GROUP_SIZE }, dimension),
        }
    }

    /// The size of the grid divided by that of a workgroup, as a quotient or a remainder.
    fn divide_grid(&mut self, op: Op, dimension: usize) -> Value {
        let (grid, group) = (self.load_field(V4_GRID_SIZE, dimension), self.group_size(dimension));
        self.b.binary(op, grid, group)
    }

    /// The number of full workgroups.
    fn group_count(&mut self, dimension: usize) -> Value {
        if self.is_version_4() {
            self.divide_grid(Op::UDiv, dimension)
        } else {
            self.load_field(GROUP_COUNT, dimension)
        }
    }

    fn remainder(&mut self, dimension: usize) -> Value {
        if self.subtarget.launch.is_uniform {
            self.b.word(0)
        } else if self.is_version_4() {
            self.divide_grid(Op::URem, dimension)
        } else {
            self.load_field(REMAINDER, dimension)
        }
    }

    /// `a * b + c` of dwords, as an `i64`. A grid has fewer than 2^32 work-items in each dimension.
    fn linear(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.b.binary(Op::Mul, a, b);
        let sum = self.b.binary(Op::Add, product, c);
        self.b.zext(sum, Type::I64)
    }

    /// OpenCL's work-item functions.
    pub(super) fn work_item_function(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        if name == "get_work_dim" && args.is_empty() {
            return Some(self.load_field(if self.is_version_4() { V4_DIMENSIONS } else { DIMENSIONS }, 0));
        }
        let &[dimension] = args else { return None };
        // Beyond the third dimension, sizes and counts are 1, and ids and offsets are 0.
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
            "get_global_offset" => self.global_offset(dimension),
            "get_global_id" => {
                let (group, size, local) =
                    (self.group_id(dimension), self.group_size(dimension), self.local_id(dimension));
                let (id, offset) = (self.linear(group, size, local), self.global_offset(dimension));
                self.b.binary(Op::Add, id, offset)
            }
            "get_global_size" if self.is_version_4() => self.load_field(V4_GRID_SIZE, dimension),
            "get_global_size" => {
                let (count, size, rest) =
                    (self.group_count(dimension), self.group_size(dimension), self.remainder(dimension));
                self.linear(count, size, rest)
            }
            "get_num_groups" => {
                let (count, rest) = (self.group_count(dimension), self.remainder(dimension));
                let one_more = self.b.imm(Op::UMin, rest, 1);
                self.b.binary(Op::Add, count, one_more)
            }
            "get_local_size" => {
                let (size, rest) = (self.group_size(dimension), self.remainder(dimension));
                if self.b.func.constant(rest) == Some(0) {
                    return Some(size);
                }
                let (group, count) = (self.group_id(dimension), self.group_count(dimension));
                let is_whole = self.b.cmp(Cond::Ult, group, count);
                self.b.select(is_whole, size, rest)
            }
            _ => return None,
        })
    }
}
