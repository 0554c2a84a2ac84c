//! Barriers, fences, atomic functions, `vload` and `vstore`.

use super::{Argument, Lowering};
use crate::lir::{Extension, Op, Order, Part, RmwOp, Scope, Type, Value, Values};
use crate::mir::{MemAccess, MemFlags};

/// The lanes that `vload4` and its kin move.
pub(super) fn lane_count(name: &str, prefix: &str) -> Option<usize> {
    name.strip_prefix(prefix)?.parse().ok().filter(|count| [2, 3, 4, 8, 16].contains(count))
}

impl Lowering<'_, '_> {
    fn fence(&mut self, order: Order, scope: Scope) {
        self.b.emit(Op::Fence(order, scope), Type::Void, &[]);
    }

    /// Returns whether the name is that of a barrier or a fence. The fences order all memory, whichever the flags name.
    pub(super) fn synchronize(&mut self, name: &str) -> bool {
        match name {
            "barrier" | "work_group_barrier" => {
                self.fence(Order::Release, Scope::Workgroup);
                self.intrinsic("s.barrier", Type::Void, &[]);
                self.fence(Order::Acquire, Scope::Workgroup);
            }
            "mem_fence" => self.fence(Order::Full, Scope::Workgroup),
            "read_mem_fence" => self.fence(Order::Acquire, Scope::Workgroup),
            "write_mem_fence" => self.fence(Order::Release, Scope::Workgroup),
            _ => return false,
        }
        true
    }

    /// Those of OpenCL 1.2 are relaxed. Those of 2.0 are sequentially consistent, unless they ask to be relaxed.
    pub(super) fn atomic_function(
        &mut self,
        name: &str,
        is_signed: bool,
        args: &[Value],
        params: &[Part],
        results: &[Part],
    ) -> Option<Values> {
        if name == "work_item_fence" {
            self.fence(Order::Full, Scope::System);
            return Some(Values::new());
        }
        let (name, is_explicit) = name.strip_suffix("_explicit").map_or((name, false), |name| (name, true));
        let (operation, operands) = match name.strip_prefix("fetch_").unwrap_or(name) {
            operation @ ("inc" | "dec" | "load") => (operation, 0),
            "cmpxchg" => ("cmpxchg", 2),
            operation => (operation, 1),
        };
        let (&address, values) = args.get(..1 + operands)?.split_first()?;
        let ty = results.first().or(params.get(1))?.ty;
        if values.iter().any(|&value| self.b.ty(value) != ty) {
            return None;
        }
        let is_relaxed = match args.get(1 + operands) {
            Some(&order) if is_explicit => self.b.func.constant(order) == Some(0),
            _ => !name.starts_with("fetch_") && !matches!(name, "load" | "store" | "exchange"),
        };
        let mem = |flags| {
            Some(MemAccess {
                address_space: params[0].address_space?.into(),
                ..MemAccess::new(flags | MemFlags::ATOMIC, ty.bytes(), ty.bytes())
            })
        };
        let access = self.b.func.accesses.push(mem(MemFlags::LOAD | MemFlags::STORE)?);
        let mut operands = Values::from_slice(&[address]);
        operands.extend(values.iter().map(|&value| self.b.as_int(value)));
        let update = |operation| Op::AtomicRmw(access, operation);
        let op = match operation {
            "load" => Op::Load(self.b.func.accesses.push(mem(MemFlags::LOAD)?), Extension::Zero),
            "xchg" | "exchange" | "store" => update(RmwOp::Exchange),
            _ if ty.is_float() => return None,
            "cmpxchg" => Op::CompareSwap(access),
            "add" | "inc" => update(RmwOp::Add),
            "sub" | "dec" => update(RmwOp::Sub),
            "and" => update(RmwOp::And),
            "or" => update(RmwOp::Or),
            "xor" => update(RmwOp::Xor),
            "min" => update(if is_signed { RmwOp::SMin } else { RmwOp::UMin }),
            "max" => update(if is_signed { RmwOp::SMax } else { RmwOp::UMax }),
            _ => return None,
        };
        if matches!(operation, "inc" | "dec") {
            operands.push(self.b.int(ty, 1));
        }
        if !is_relaxed {
            self.fence(Order::Release, Scope::System);
        }
        let old = self.b.emit(op, ty.as_int(), &operands);
        if !is_relaxed {
            self.fence(Order::Full, Scope::System);
        }
        Some(results.iter().map(|_| self.b.bitcast(old, ty)).collect())
    }

    /// The address and the memory operand of each piece of the vector `index` at `pointer`. Narrow lanes go in dwords
    /// if they fill them, since only those are merged later.
    fn pieces(
        &mut self,
        [index, pointer]: [&Argument; 2],
        lanes: usize,
        bits: u32,
        flags: MemFlags,
    ) -> Option<Vec<(Value, MemAccess)>> {
        let (&[index], &[base]) = (&index.lanes[..], &pointer.lanes[..]) else { return None };
        if self.b.ty(index).is_float() {
            return None;
        }
        let (lane_size, size) = (bits / 8, lanes as u32 * bits / 8);
        let piece_size = if size.is_multiple_of(4) { lane_size.max(4) } else { lane_size };
        let whole =
            MemAccess { address_space: pointer.address_space?.into(), ..MemAccess::new(flags, size, lane_size) };
        let index = self.b.zext(index, self.b.ty(base));
        let offset = self.b.imm(Op::Mul, index, size.into());
        let start = self.b.binary(Op::Add, base, offset);
        Some(
            (0..size)
                .step_by(piece_size as usize)
                .map(|offset| self.b.piece(start, whole, offset.into(), piece_size))
                .collect(),
        )
    }

    pub(super) fn load_vector(&mut self, lanes: usize, args: &[Argument], ty: Type, bits: u32) -> Option<Values> {
        let [index, pointer] = args else { return None };
        let mut values = Values::new();
        for (address, access) in self.pieces([index, pointer], lanes, bits, MemFlags::LOAD)? {
            let piece = self.b.load(ty, address, access, Extension::Zero);
            values.push(piece);
            values.extend(
                (bits..8 * access.size).step_by(bits as usize).map(|start| self.b.imm(Op::LShr, piece, start.into())),
            );
        }
        Some(values)
    }

    pub(super) fn store_vector(&mut self, lanes: usize, args: &[Argument]) -> Option<Values> {
        let [data, index, pointer] = args else { return None };
        let values = data.lanes.get(..lanes)?;
        let pieces = self.pieces([index, pointer], lanes, data.bits, MemFlags::STORE)?;
        for (&(address, access), lanes) in pieces.iter().zip(values.chunks(lanes / pieces.len())) {
            let piece = self.join_lanes(lanes, data.bits);
            self.b.store(address, piece, access);
        }
        Some(Values::new())
    }
}
