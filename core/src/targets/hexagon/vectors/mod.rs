//! The pass `hexagon-lower-vectors`: chooses the instructions for generic vector operations.
//!
//! Vectors of 32 and 64 bits lie in general registers, and longer ones in HVX registers. The choice is made in the legal
//! IR, as `Op::Machine` nodes, since many instructions need a constant in a register, and some give two results at
//! once. The passes that follow then share those, and hoist them out of loops.

mod delta;
mod extracts;
mod lanes;
mod memory;
mod opcodes;
mod pairs;
mod shuffle;

use rustc_hash::FxHashMap;

pub(super) use self::opcodes::{is_native, is_whole_access, register_type};
use self::pairs::Unzipped;
use super::HexagonSubtarget;
use super::isa::{ISA, op};
use crate::lir::{self, Builder, CallId, Function, LirPassCx, Op, Origins, Type, Value, Values};
use crate::mir::Opcode;

pub(super) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !func.has_vectors {
        return;
    }
    let subtarget: &HexagonSubtarget = lir::downcast(cx.subtarget);
    func.isa = Some(&ISA);
    let mut b = Builder::new(func, cx.subtarget);
    extracts::through_the_stack(&mut b);
    lir::lower_vectors(&mut b, &mut |b, _, node, args| memory::lower(b, subtarget, node, args));
    let mut unzipped = FxHashMap::default();
    lir::lower_vectors(&mut b, &mut |b, origins, node, args| {
        Lowering { b, subtarget, origins, unzipped: &mut unzipped }.lower(node, args)
    });
}

fn machine(b: &mut Builder<'_>, opcode: Opcode, ty: Type, args: &[Value]) -> Value {
    b.emit(Op::Machine(opcode, 0), ty, args)
}

struct Lowering<'l, 'a> {
    b: &'l mut Builder<'a>,
    subtarget: &'l HexagonSubtarget,
    origins: &'l Origins,
    unzipped: &'l mut FxHashMap<Value, Unzipped>,
}

impl Lowering<'_, '_> {
    /// None for a node that the selector takes as it is.
    fn lower(&mut self, node: Value, args: &[Value]) -> Option<Value> {
        use Op::*;
        let (operation, ty) = (self.b.func.op(node), self.b.ty(node));
        Some(match operation {
            Concat | LowLanes | HighLanes | Bitcast => return self.b.simplified(operation, ty, args),
            Machine(..) | Materialize => return None,
            Intrinsic(call) => return self.with_modifier(node, call, args.into()),
            _ if !operation.is_pure() => return None,
            Shuffle(list) => self.shuffle(ty, [args[0], args[1]], &self.b.func.picks(list)),
            ExtractLane => self.extract_word(args[0], args[1]),
            InsertLane => self.insert_word(args[0], args[1], args[2]),
            Splat => self.splat(ty, args[0]),
            Truncate | TruncateSat(_) if ty.bits() > 64 => self.narrow(operation, ty, args[0]),
            _ if ty.bytes() > self.subtarget.vector_bytes() => self.on_pair(operation, ty, args),
            _ => self.in_register(operation, ty, args),
        })
    }

    /// A gather or a scatter takes the length of its region in a modifier register, just before its first vector.
    fn with_modifier(&mut self, node: Value, call: CallId, mut args: Values) -> Option<Value> {
        let name = self.b.func.calls[call].intrinsic.strip_prefix("llvm.hexagon.V6.")?;
        let length = args.iter().position(|&arg| self.b.ty(arg).has_int_lanes())?.checked_sub(1)?;
        let has_region = name.starts_with("vgather") || name.starts_with("vscatter");
        if !has_region || self.b.ty(node) != Type::Void || self.b.ty(args[length]) != Type::I32 {
            return None;
        }
        args[length] = self.machine(op::A2_tfrrcr, Type::I32, &[args[length]]);
        Some(self.b.emit(Op::Intrinsic(call), Type::Void, &args))
    }

    fn machine(&mut self, opcode: Opcode, ty: Type, args: &[Value]) -> Value {
        machine(self.b, opcode, ty, args)
    }

    /// The generic operation that made a value, and its operands.
    fn generic(&self, value: Value) -> (Op, Values) {
        let node = self.origins.of(value);
        (self.b.func.op(node), Values::from_slice(self.b.func.args(node)))
    }

    /// The same, if nothing else uses the value.
    fn foldable(&self, value: Value) -> Option<(Op, Values)> {
        self.origins.foldable(value).map(|_| self.generic(value))
    }

    /// The vector that `value` is the complement of.
    fn negated(&self, value: Value) -> Option<Value> {
        let (operation, args) = self.generic(value);
        (operation == Op::Xor && self.b.func.constant(args[1]) == Some(-1)).then(|| args[0])
    }

    /// An operation that works lane by lane, and whose result is one register.
    fn in_register(&mut self, operation: Op, ty: Type, args: &[Value]) -> Value {
        use Op::*;
        let (x, y, is_hvx) = (args[0], args[args.len() - 1], ty.bits() > 64);
        let constant = self.b.func.constant(y);
        let special = match operation {
            And | Or | Xor if ty.is_mask() => self.mask_logic(operation, x, y),
            And | Or | Xor | Select if !is_hvx => {
                let bits = if ty.bits() == 64 { Type::I64 } else { Type::I32 };
                let as_bits = |&arg: &Value| if self.b.ty(arg) == ty { self.b.bitcast(arg, bits) } else { arg };
                let args: Values = args.iter().map(as_bits).collect();
                let result = self.b.op(operation, bits, &args);
                Some(self.b.bitcast(result, ty))
            }
            Xor if constant == Some(-1) => Some(self.machine(op::V6_vnot, ty, &[x])),
            Add if is_hvx => self.accumulate(x, y).or_else(|| self.accumulate(y, x)),
            Blend if is_hvx => self.blend_with_zero(x, args[1], y),
            SExt if is_hvx => {
                let ones = self.b.word(-1);
                Some(self.machine(op::V6_vandqrt, ty, &[x, ones]))
            }
            Mul | SMulHigh | UMulHigh => self.multiply(operation, x, y),
            Shl | LShr | AShr if !is_hvx => constant.map(|count| {
                let opcode = opcodes::short_shift_by_constant(operation, ty);
                self.b.emit(Machine(opcode, count as i32), ty, &[x])
            }),
            Truncate if ty.lane_bits() == 16 => Some(self.narrow_words(ty, x)),
            FAdd | FSub | FMul => opcodes::on_floats(self.subtarget, operation, ty).map(|(opcode, conversion)| {
                let result = self.machine(opcode, ty, args);
                conversion.map_or(result, |conversion| self.machine(conversion, ty, &[result]))
            }),
            MixedMulWide => Some(self.direct(operation, ty, &[y, x])),
            _ => None,
        };
        special.unwrap_or_else(|| self.direct(operation, ty, args))
    }

    fn direct(&mut self, operation: Op, ty: Type, args: &[Value]) -> Value {
        match opcodes::direct(self.subtarget, operation, ty, self.b.ty(args[0])) {
            Some(opcode) => self.machine(opcode, ty, args),
            None => self.b.emit(operation, ty, args),
        }
    }

    fn mask_logic(&mut self, operation: Op, x: Value, y: Value) -> Option<Value> {
        let ty = self.b.ty(x);
        let [not, and_not, or_not] = if ty.bits() > 64 {
            [op::V6_pred_not, op::V6_pred_and_n, op::V6_pred_or_n]
        } else {
            [op::C2_not, op::C2_andn, op::C2_orn]
        };
        if operation == Op::Xor {
            return (self.b.func.constant(y) == Some(-1)).then(|| self.machine(not, ty, &[x]));
        }
        let args = self.negated(y).map(|y| [x, y]).or_else(|| self.negated(x).map(|x| [y, x]))?;
        Some(self.machine(if operation == Op::And { and_not } else { or_not }, ty, &args))
    }

    fn blend_with_zero(&mut self, mask: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let (opcode, kept) = match [if_true, if_false].map(|arm| self.b.func.constant(arm)) {
            [_, Some(0)] => (op::V6_vandvqv, if_true),
            [Some(0), _] => (op::V6_vandvnqv, if_false),
            _ => return None,
        };
        self.subtarget.has(opcode).then(|| self.machine(opcode, self.b.ty(kept), &[mask, kept]))
    }

    /// `total + term`, in one instruction with the shift or the product that makes `term`.
    fn accumulate(&mut self, total: Value, term: Value) -> Option<Value> {
        let (ty, (operation, args)) = (self.b.ty(total), self.foldable(term)?);
        let opcode = match (operation, ty.lane_bits()) {
            _ if ty != self.b.ty(term) => return None,
            (Op::Shl, 16) => op::V6_vaslh_acc,
            (Op::Shl, 32) => op::V6_vaslw_acc,
            (Op::AShr, 16) => op::V6_vasrh_acc,
            (Op::AShr, 32) => op::V6_vasrw_acc,
            (Op::Mul, 16) => op::V6_vmpyih_acc,
            _ => return None,
        };
        self.subtarget.has(opcode).then(|| self.machine(opcode, ty, &[total, args[0], args[1]]))
    }

    fn multiply(&mut self, operation: Op, x: Value, y: Value) -> Option<Value> {
        let ty = self.b.ty(x);
        let wide = ty.with_lane_bits(2 * ty.lane_bits());
        Some(match (operation, ty.lane_bits(), ty.bits()) {
            (Op::Mul, _, 32) => {
                let products = self.machine(op::M2_vmpy2s_s0, wide, &[x, y]);
                self.narrow_words(ty, products)
            }
            (Op::Mul, _, 64) => {
                let (x, y) = (self.b.vector_halves(x), self.b.vector_halves(y));
                let products = [1, 0].map(|half| self.machine(op::M2_vmpy2s_s0, wide.halved(), &[x[half], y[half]]));
                self.machine(op::S2_vtrunewh, ty, &products)
            }
            (Op::Mul, 16, _) => return None,
            (Op::Mul, 32, _) => match self.b.func.constant(y) {
                Some(factor @ -0x8000..0x8000) => {
                    let halves = self.b.word((factor & 0xffff) * 0x1_0001);
                    self.machine(op::V6_vmpyiwh, ty, &[x, halves])
                }
                _ => {
                    let upper = self.machine(op::V6_vmpyieoh, ty, &[x, y]);
                    self.machine(op::V6_vmpyiewuh_acc, ty, &[upper, x, y])
                }
            },
            (_, 32, _) => {
                let pair = ty.with_lanes(2 * ty.lanes());
                let lower = self.machine(op::V6_vmpyewuh_64, pair, &[x, y]);
                let products = self.machine(op::V6_vmpyowh_64_acc, pair, &[lower, x, y]);
                self.b.vector_halves(products)[1]
            }
            _ => {
                let products =
                    self.direct(if operation == Op::SMulHigh { Op::SMulWide } else { Op::UMulWide }, wide, &[x, y]);
                let halves = self.b.vector_halves(products);
                self.zip_halves_of_lanes(ty, halves, operation != Op::Mul)
            }
        })
    }

    /// Truncates two words.
    fn narrow_words(&mut self, ty: Type, x: Value) -> Value {
        if let Some((Op::LShr | Op::AShr, args)) = self.foldable(x)
            && let Some(count @ ..=16) = self.b.func.constant(args[1])
        {
            return self.b.emit(Op::Machine(op::S2_asr_i_svw_trun, count as i32), ty, &args[..1]);
        }
        let both = self.b.bitcast(x, Type::I64);
        let [low, high] = self.b.halves(both);
        self.machine(op::A2_combine_ll, ty, &[high, low])
    }
}
