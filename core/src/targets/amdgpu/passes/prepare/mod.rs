//! The passes that bring the legal IR to what the selector takes.

mod activations;
mod arithmetic;
mod atomics;
pub(crate) mod irreducible;
mod math;
mod offsets;
mod opencl;
mod work_items;

use rustc_hash::FxHashMap;

use crate::ir::FunctionRef;
use crate::ir::{FunctionHeader, GlobalKind};
use crate::lir::{self, LirPassCx};
use crate::lir::{
    Builder, Call, CallId, Cond, Extension, Function, KnownBits, Op, Part, Signature, Type, Value, Values,
};
use crate::mir::{MemAccess, MemFlags, MemObject};
use crate::pass::Log;
use crate::targets::amdgpu::abi::KernargLayout;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::select::intrinsics::{self, Intrinsic};
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// How many additions are looked through to find the cast that an address comes from.
const MAX_CAST_DEPTH: u32 = 4;
/// The bytes that kernel arguments are aligned to.
const KERNARG_ALIGN: u32 = 16;

/// `amdgpu-lower-intrinsics`
pub(crate) fn lower_intrinsics(func: &mut Function, cx: &mut LirPassCx<'_>) {
    rewrite(func, cx, |this| this.prepare_function(), |this, node| this.lower(node));
}

/// `amdgpu-codegenprepare`
pub(crate) fn expand_arithmetic(func: &mut Function, cx: &mut LirPassCx<'_>) {
    rewrite(func, cx, |_| {}, |this, node| this.expand(node).map(|value| Values::from_slice(&[value])));
}

/// `separate-const-offset-from-gep`
pub(crate) fn separate_offsets(func: &mut Function, cx: &mut LirPassCx<'_>) {
    rewrite(func, cx, |_| {}, |this, node| this.separate_offset(node));
}

/// `start` runs before the first node. `lower` gives the results that replace a node.
fn rewrite(
    func: &mut Function,
    cx: &mut LirPassCx<'_>,
    start: fn(&mut Lowering<'_, '_>),
    lower: fn(&mut Lowering<'_, '_>, Value) -> Option<Values>,
) {
    let Some((source, header)) = cx.source.and_then(|source| Some((source, source.module[source.id].function()?)))
    else {
        return;
    };
    let subtarget: &AmdgpuSubtarget = lir::downcast(cx.subtarget);
    let (order, block_count) = (func.order.clone(), func.blocks.len());
    let (mut b, mut calls, mut start) = (Builder::new(func, cx.subtarget), FxHashMap::default(), Some(start));
    for block in order {
        b.rewrite_block(block, &mut |b, node| {
            let mut lowering = Lowering { b, subtarget, log: cx.log, source, header, calls: &mut calls };
            if let Some(start) = start.take() {
                let span = std::mem::replace(&mut lowering.b.span, lowering.b.func.span);
                start(&mut lowering);
                lowering.b.span = span;
                lowering.b.func.resolve_args(node);
            }
            let Some(results) = lower(&mut lowering, node) else { return true };
            for (old, new) in b.func.results(node).zip(results) {
                b.func.replace(old, new);
            }
            false
        });
    }
    if let Some(diagnostic) = b.diagnostic {
        cx.log.report(diagnostic);
    }
    if func.blocks.len() > block_count {
        func.reorder();
    }
    func.sweep();
}

struct Lowering<'a, 'b> {
    b: &'a mut Builder<'b>,
    subtarget: &'a AmdgpuSubtarget,
    log: &'a mut Log,
    source: FunctionRef<'a>,
    header: &'a FunctionHeader,
    /// One call for each intrinsic and its types, so that equal uses are equal nodes.
    calls: &'a mut FxHashMap<(&'static str, Type, Option<Type>), CallId>,
}

impl Lowering<'_, '_> {
    /// `name` lacks `llvm.amdgcn.`.
    fn intrinsic(&mut self, name: &'static str, ty: Type, args: &[Value]) -> Value {
        let b = &mut *self.b;
        let call = *self.calls.entry((name, ty, args.first().map(|&first| b.ty(first)))).or_insert_with(|| {
            let intrinsic: Box<str> = [intrinsics::PREFIX, name].concat().into();
            let params = args.iter().zip(0..).map(|(&arg, index)| Part::plain(b.ty(arg), index)).collect();
            let results = if ty == Type::Void { Vec::new() } else { vec![Part::plain(ty, 0)] };
            let effects = Intrinsic::named(&intrinsic).map(Intrinsic::effects).unwrap_or_default();
            b.func.calls.push(Call {
                signature: Signature { params, results, ..Signature::default() },
                intrinsic,
                effects,
                ..Call::default()
            })
        });
        b.emit(Op::Intrinsic(call), ty, args)
    }

    fn aligned_pointer(&mut self, name: &'static str, align: u32) -> Value {
        let pointer = self.intrinsic(name, Type::I64, &[]);
        self.b.func.set_bits(pointer, KnownBits { zero: u64::from(align) - 1, ..KnownBits::UNKNOWN });
        pointer
    }

    /// A load of memory that the host has filled.
    fn load_constant(&mut self, ty: Type, pointer: Value, offset: i64, size: u32, extension: Extension) -> Value {
        let mem = MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE, size, 1);
        let address = self.b.imm(Op::Add, pointer, offset);
        self.b.load(ty, address, MemAccess { address_space: space::CONSTANT, ..mem }, extension)
    }

    fn prepare_function(&mut self) {
        self.alias_dynamic_lds();
        if !self.subtarget.is_kernel {
            return;
        }
        let pool = &self.source.module.pool;
        let is_odd = |bits: u64| bits < 8 || !bits.is_power_of_two();
        let is_packed = |ty| pool.lanes(ty).is_some() && is_odd(pool.bits(pool.scalar(ty)));
        if self.header.signature.params.iter().any(|param| is_packed(param.ty)) {
            self.b.refuse("a kernel argument that is a vector of odd-sized integers");
        }
        let layout = KernargLayout::new(pool, self.header);
        let pointer = self.aligned_pointer("kernarg.segment.ptr", KERNARG_ALIGN);
        let parts = std::mem::take(&mut self.b.func.signature.params);
        for (part, param) in parts.iter().zip(std::mem::take(&mut self.b.func.params)) {
            let (Some(&(start, _)), false) = (layout.arguments.get(part.source as usize), part.sret) else {
                return self.b.refuse("a kernel that returns a value");
            };
            let offset = (start + u64::from(part.offset)) as i64;
            let value = match part.by_value {
                Some(_) if part.ty == Type::I64 => self.b.imm(Op::Add, pointer, offset),
                Some(_) => return self.b.refuse("a kernel argument that is copied to private memory"),
                None => self.load_constant(
                    part.ty,
                    pointer,
                    offset,
                    part.size.into(),
                    part.extension.unwrap_or(Extension::Zero),
                ),
            };
            self.b.func.replace(param, value);
        }
    }

    /// The LDS variables whose size is given at launch all have one address.
    fn alias_dynamic_lds(&mut self) {
        let (module, func) = (self.source.module, &mut *self.b.func);
        for mem in func.accesses.values_mut().filter(|mem| mem.address_space == space::LOCAL) {
            if let MemObject::Global(symbol) = mem.object
                && let Some(GlobalKind::Variable(variable)) =
                    module.find(&func.symbols[symbol].name).map(|id| &module[id].kind)
                && module.pool.size_of(variable.ty) == 0
            {
                (mem.object, mem.offset) = (MemObject::Unknown, None);
            }
        }
    }

    fn lower(&mut self, node: Value) -> Option<Values> {
        let (op, ty, args) = (self.b.func.op(node), self.b.ty(node), Values::from_slice(self.b.func.args(node)));
        let value = match op {
            Op::Call(call) => return self.lower_call(call, &args),
            Op::Intrinsic(call) => return self.lower_intrinsic(call, node, &args),
            Op::CastSpace(from, to) => self.cast(args[0], from.into(), to.into(), ty),
            _ => self.lower_access(op, ty, args)?,
        };
        Some(Values::from_slice(&[value]))
    }

    fn lower_intrinsic(&mut self, call: CallId, node: Value, args: &[Value]) -> Option<Values> {
        let (ty, types) = (self.b.ty(node), args.iter().map(|&arg| self.b.ty(arg)).collect::<Vec<_>>());
        let results = self.b.func.results(node).count();
        let value = match (Intrinsic::named(&self.b.func.calls[call].intrinsic)?, &types[..], ty) {
            (Intrinsic::Preloaded(input), [], _) if results == 1 => {
                self.input(input).filter(|&value| self.b.ty(value) == ty)?
            }
            (Intrinsic::CountLanes(_), [Type::I32, Type::I32], Type::I32) => {
                let largest = self.b.func.bits(args[1]).unsigned_max(ty) + 32;
                self.b.func.set_bits(node, KnownBits::extended(ty, largest.ilog2().min(31) + 1, Extension::Zero));
                return None;
            }
            (Intrinsic::WavefrontSize, [], Type::I32) if results == 1 => self.b.word(self.subtarget.wave.lanes.into()),
            (Intrinsic::IsInSpace(address_space), [Type::I64], Type::I32) if results == 1 => {
                let (high, aperture) = (self.b.high(args[0]), self.aperture(address_space));
                let is_in = self.b.cmp(Cond::Eq, high, aperture);
                self.b.zext(is_in, ty)
            }
            (Intrinsic::AlignByte, [Type::I32, Type::I32, Type::I32], Type::I32) if results == 1 => {
                let bytes = self.b.imm(Op::And, args[2], 3);
                let steps = self.b.imm(Op::Mul, bytes, 0x0101_0101);
                let selector = self.b.imm(Op::Add, steps, 0x0302_0100);
                self.intrinsic("perm", ty, &[args[0], args[1], selector])
            }
            (Intrinsic::CompareLanes, [left, right, _], Type::I32 | Type::I64) if results == 1 && left == right => {
                self.compare_lanes(call, ty, args)?
            }
            (Intrinsic::MakeDescriptor, [Type::I64, Type::I32, Type::I32 | Type::I64, Type::I32], Type::I64)
                if results == 2 =>
            {
                let b = &mut *self.b;
                let [low, high] = b.halves(args[0]);
                let (high, stride, size) =
                    (b.imm(Op::And, high, 0xffff), b.imm(Op::Shl, args[1], 16), b.zext(args[2], Type::I32));
                let high = b.binary(Op::Or, high, stride);
                return Some(Values::from_slice(&[b.pair(low, high), b.pair(size, args[3])]));
            }
            _ => return None,
        };
        Some(Values::from_slice(&[value]))
    }

    /// The last operand is the predicate, as LLVM numbers those of `icmp`.
    fn compare_lanes(&mut self, call: CallId, ty: Type, args: &[Value]) -> Option<Value> {
        use Cond::*;
        let position = usize::try_from(self.b.func.constant(args[2])?).ok()?.checked_sub(32)?;
        let &cond = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].get(position)?;
        let parts = &self.b.func.calls[call].signature.params;
        if parts[0].ty.is_float() || parts[0].size < 4 || parts[0].source == parts[1].source {
            return None;
        }
        let holds = self.b.cmp(cond, args[0], args[1]);
        let bit = self.b.zext(holds, Type::I32);
        Some(self.intrinsic("ballot", ty, &[bit]))
    }

    fn aperture(&mut self, address_space: u32) -> Value {
        self.intrinsic(if address_space == space::LOCAL { "shared-base" } else { "private-base" }, Type::I32, &[])
    }

    /// The null pointer of LDS and of private memory is -1. A flat address of either has its aperture above it.
    fn cast(&mut self, address: Value, from: u32, to: u32, ty: Type) -> Value {
        match (from, to) {
            (space::LOCAL | space::PRIVATE, space::FLAT) => {
                let aperture = self.aperture(from);
                let flat = self.b.emit(Op::Pair, ty, &[address, aperture]);
                if matches!(self.b.func.op(address), Op::Slot(..) | Op::Symbol(..)) {
                    return flat;
                }
                let is_null = self.b.cmp_imm(Cond::Eq, address, -1);
                self.b.select_imm(is_null, 0, flat)
            }
            (space::FLAT, space::LOCAL | space::PRIVATE) => match self.strip_flat_cast(address, MAX_CAST_DEPTH) {
                Some((own, original)) if own == to => original,
                _ => {
                    let (is_null, low) = (self.b.cmp_imm(Cond::Eq, address, 0), self.b.low(address));
                    self.b.select_imm(is_null, -1, low)
                }
            },
            _ => {
                self.b.refuse(format_args!("a cast from address space {from} to {to}"));
                self.b.undef(ty)
            }
        }
    }

    /// A flat address that is known to lie in LDS or private memory, as its space and its address there.
    fn strip_flat_cast(&mut self, address: Value, depth: u32) -> Option<(u32, Value)> {
        match (self.b.func.op(address), self.b.func.args(address)) {
            (Op::Pair, &[low, high]) => {
                let Op::Intrinsic(call) = self.b.func.op(high) else { return None };
                let Intrinsic::Aperture(address_space) = Intrinsic::named(&self.b.func.calls[call].intrinsic)? else {
                    return None;
                };
                Some((address_space, low))
            }
            (Op::Add, &[a, b]) if depth > 0 => [(a, b), (b, a)].into_iter().find_map(|(base, offset)| {
                let (address_space, base) = self.strip_flat_cast(base, depth - 1)?;
                let offset = self.low_dword(offset, MAX_CAST_DEPTH);
                Some((address_space, self.b.binary(Op::Add, base, offset)))
            }),
            _ => None,
        }
    }

    /// The low half of an offset, without computing the high one.
    fn low_dword(&mut self, offset: Value, depth: u32) -> Value {
        match (self.b.func.op(offset), self.b.func.args(offset)) {
            (Op::Shl, &[value, count])
                if depth > 0 && self.b.func.constant(count).is_some_and(|count| (0..32).contains(&count)) =>
            {
                let low = self.low_dword(value, depth - 1);
                self.b.binary(Op::Shl, low, count)
            }
            _ => self.b.low(offset),
        }
    }

    fn lower_access(&mut self, mut op: Op, ty: Type, mut args: Values) -> Option<Value> {
        let (original, mem) = (op, self.b.func[op.access()?]);
        // An access to LDS or private memory is faster than a flat one.
        if mem.address_space == space::FLAT
            && let Some((address_space, address)) = self.strip_flat_cast(args[0], MAX_CAST_DEPTH)
        {
            op = self.with_access(op, MemAccess { address_space, ..mem });
            args[0] = address;
        }
        if matches!(op, Op::AtomicRmw(..) | Op::CompareSwap(_))
            && let Some(old) = self.expand_atomic(op, ty, &args)
        {
            return Some(old);
        }
        if op == original { None } else { Some(self.b.emit(op, ty, &args)) }
    }

    /// The same operation on other memory.
    fn with_access(&mut self, op: Op, mem: MemAccess) -> Op {
        let access = self.b.func.accesses.push(mem);
        match op {
            Op::Load(_, extension) => Op::Load(access, extension),
            Op::Store(_) => Op::Store(access),
            Op::AtomicRmw(_, operation) => Op::AtomicRmw(access, operation),
            Op::CompareSwap(_) => Op::CompareSwap(access),
            _ => unreachable!("no other access is made for a GPU"),
        }
    }
}
