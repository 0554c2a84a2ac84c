//! `amdgpu-lower-vectors`: turns operations on short vectors into packed instructions and plain work on dwords.
//!
//! A register holds four bytes or two halves, and on CDNA a pair holds two floats. A packed instruction picks a half of
//! each source for each half of its result, and may negate it. So most shuffles and splats cost nothing.

use crate::lir::{self, Builder, Extension, Flags, Function, LaneType, LirPassCx, Op, Origins, Type, Value, Values};
use crate::mir::Opcode;
use crate::targets::amdgpu::instructions::PackedModifiers;
use crate::targets::amdgpu::instructions::source_modifier::{NEGATE, NEGATE_HIGH, OP_SEL_0, OP_SEL_1};
use crate::targets::amdgpu::isa::ISA;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

const ODD_BYTES: i64 = 0xff00_ff00;

pub(crate) fn register_type(subtarget: &AmdgpuSubtarget, ty: Type) -> Option<Type> {
    match ty.lane()? {
        _ if ty.lanes() == 1 => None,
        LaneType::I8 => Some(ty.with_lanes(4)),
        LaneType::I16 | LaneType::F16 => Some(ty.with_lanes(2)),
        LaneType::F32 if subtarget.has_opcode(V_PK_FMA_F32) => Some(ty.with_lanes(2)),
        _ => None,
    }
}

/// The types are legal.
pub(crate) fn is_native(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    match op {
        Splat | Shuffle(_) => true,
        Select => result.bits() == 32,
        _ if result != operand => false,
        FNeg | FSub => result.has_float_lanes(),
        And | Or | Xor => true,
        Shl | LShr | AShr | ShlLanes | LShrLanes | AShrLanes if result.lane_bits() == 8 => false,
        _ => opcode_for(op, result).is_some(),
    }
}

/// Bytes are computed by the instructions for halves. A shift takes its count first.
fn opcode_for(op: Op, ty: Type) -> Option<Opcode> {
    let is_single = ty.lane_bits() == 32;
    Some(match op.with_one_count() {
        Op::FAdd => [V_PK_ADD_F16, V_PK_ADD_F32][usize::from(is_single)],
        Op::FMul => [V_PK_MUL_F16, V_PK_MUL_F32][usize::from(is_single)],
        Op::Fma => [V_PK_FMA_F16, V_PK_FMA_F32][usize::from(is_single)],
        _ if is_single => return None,
        Op::FMin => V_PK_MIN_F16,
        Op::FMax => V_PK_MAX_F16,
        Op::Add | Op::UAddSat => V_PK_ADD_U16,
        Op::Sub | Op::USubSat => V_PK_SUB_U16,
        Op::SAddSat => V_PK_ADD_I16,
        Op::SSubSat => V_PK_SUB_I16,
        Op::Mul => V_PK_MUL_LO_U16,
        Op::SMin => V_PK_MIN_I16,
        Op::SMax => V_PK_MAX_I16,
        Op::UMin => V_PK_MIN_U16,
        Op::UMax => V_PK_MAX_U16,
        Op::Shl => V_PK_LSHLREV_B16,
        Op::LShr => V_PK_LSHRREV_B16,
        Op::AShr => V_PK_ASHRREV_I16,
        _ => return None,
    })
}

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !func.has_vectors {
        return;
    }
    func.isa = Some(&ISA);
    let subtarget: &AmdgpuSubtarget = lir::downcast(cx.subtarget);
    lir::lower_vectors(&mut Builder::new(func, cx.subtarget), &mut |b, origins, node, args| {
        let bits = Lowering { b, subtarget, origins }.lower(node, args)?;
        Some(b.bitcast(bits, b.ty(node)))
    });
}

/// The bits of a source, and its modifiers.
type PackedSource = (Value, i64);

struct Lowering<'l, 'a> {
    b: &'l mut Builder<'a>,
    subtarget: &'l AmdgpuSubtarget,
    origins: &'l Origins,
}

impl Lowering<'_, '_> {
    /// The bits of the node's value. None for a node that the selector takes as it is.
    fn lower(&mut self, node: Value, args: &[Value]) -> Option<Value> {
        let (op, ty) = (self.b.func.op(node), self.b.ty(node));
        Some(match op {
            Op::Bitcast => args[0],
            Op::Load(..) | Op::Store(_) => return None,
            Op::And | Op::Or | Op::Xor | Op::Select => {
                let args: Values = args.iter().map(|&arg| self.bits(arg)).collect();
                self.b.op(op, Type::I32, &args)
            }
            Op::FNeg => {
                let (bits, signs) =
                    (self.bits(args[0]), if ty.bits() == 32 { 0x8000_8000 } else { i64::MIN | 1 << 31 });
                self.b.imm(Op::Xor, bits, signs)
            }
            Op::Splat => self.shuffle(ty, [args[0]; 2], &vec![Some(0); ty.lanes() as usize]),
            Op::Shuffle(list) => self.shuffle(ty, [args[0], args[1]], &self.b.func.picks(list)),
            _ if ty.lane_bits() == 8 => self.on_bytes(op, args[0], args[1])?,
            Op::Add | Op::FAdd | Op::FSub if let Some(fused) = self.multiply_add(node) => fused,
            Op::FSub => {
                let sources = [self.source(args[0]), negated(self.source(args[1]))];
                self.packed(Op::FAdd, ty, &sources)?
            }
            Op::FMin | Op::FMax => {
                let sources = [self.quiet(args[0])?, self.quiet(args[1])?];
                self.packed(op, ty, &sources)?
            }
            _ => {
                let mut sources: Vec<PackedSource> = args.iter().map(|&arg| self.source(arg)).collect();
                if matches!(op.with_one_count(), Op::Shl | Op::LShr | Op::AShr) {
                    sources.reverse();
                }
                self.packed(op, ty, &sources)?
            }
        })
    }

    /// An `i32` or an `i64`. A condition stays as it is.
    fn bits(&mut self, value: Value) -> Value {
        match self.b.ty(value).bits() {
            1 => value,
            bits => self.b.bitcast(value, if bits == 64 { Type::I64 } else { Type::I32 }),
        }
    }

    fn packed(&mut self, op: Op, ty: Type, sources: &[PackedSource]) -> Option<Value> {
        let clamps = matches!(op, Op::SAddSat | Op::UAddSat | Op::SSubSat | Op::USubSat);
        Some(self.emit(opcode_for(op, ty)?, ty, sources, clamps))
    }

    fn emit(&mut self, opcode: Opcode, ty: Type, sources: &[PackedSource], clamps: bool) -> Value {
        let modifiers = PackedModifiers::new(sources.iter().map(|source| source.1), clamps);
        let args: Values = sources.iter().map(|source| source.0).collect();
        self.b.emit(Op::Machine(opcode, modifiers.0), if ty.bits() == 64 { Type::I64 } else { Type::I32 }, &args)
    }

    /// A vector, with the shuffles and negations that made it as modifiers. A scalar is in both halves.
    fn source(&mut self, mut value: Value) -> PackedSource {
        let (mut halves, mut signs) = ([0, 1], 0);
        while self.b.ty(value).is_vector() {
            let node = self.origins.of(value);
            let (func, lane_bits) = (&*self.b.func, self.b.ty(value).lane_bits());
            match (func.op(node), func.args(node)) {
                (Op::FNeg, &[inner]) => (value, signs) = (inner, signs ^ (NEGATE | NEGATE_HIGH)),
                (Op::Splat, &[scalar]) => value = scalar,
                (Op::Const(lane), _) if lane_bits == 32 || (-16..=64).contains(&lane) => value = self.b.word(lane),
                (Op::Shuffle(list), inputs) => {
                    let picks = func.picks(list);
                    let [low, high] = halves.map(|half: u32| picks[half as usize]);
                    let picks = [low.or(high), high.or(low)].map(Option::unwrap_or_default);
                    if picks[0] / 2 != picks[1] / 2 {
                        break;
                    }
                    (value, halves) = (inputs[picks[0] as usize / 2], picks.map(|pick| pick % 2));
                }
                _ => break,
            }
        }
        let is_vector = self.b.ty(value).is_vector();
        let bits = self.bits(value);
        let selects = |halves: [u32; 2]| i64::from(halves[0]) * OP_SEL_0 + i64::from(halves[1]) * OP_SEL_1;
        (bits, signs | if is_vector { selects(halves) } else { 0 })
    }

    /// In IEEE mode a signalling NaN would win over a number.
    fn quiet(&mut self, value: Value) -> Option<PackedSource> {
        let is_number = |lane: &i64| lane & 0x7fff <= 0x7c00;
        let is_quiet = match self.b.func.lane_constants(value) {
            Some(lanes) => lanes.iter().all(is_number),
            None => matches!(
                self.b.func.op(self.origins.of(value)),
                Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMin | Op::FMax
            ),
        };
        let source = self.source(value);
        if is_quiet || !self.subtarget.float_mode.ieee {
            return Some(source);
        }
        Some((self.packed(Op::FMax, self.b.ty(value), &[source; 2])?, OP_SEL_1))
    }

    /// A sum or a difference, in one instruction with a product that nothing else uses.
    fn multiply_add(&mut self, sum: Value) -> Option<Value> {
        let (func, ty) = (&*self.b.func, self.b.ty(sum));
        let (op, args) = (func.op(sum), [func.arg(sum, 0), func.arg(sum, 1)]);
        let may_fuse = |node: Value| op == Op::Add || func[node].flags.contains(Flags::CONTRACT);
        let is_product = |&node: &Value| matches!(func.op(node), Op::Mul | Op::FMul) && may_fuse(node) && may_fuse(sum);
        let (side, product) =
            (0..2).find_map(|side| Some((side, self.origins.foldable(args[side]).filter(is_product)?)))?;
        let mut sources = [func.arg(product, 0), func.arg(product, 1), args[1 - side]].map(|arg| self.source(arg));
        if op == Op::FSub {
            let subtracted = if side == 0 { 2 } else { 0 };
            sources[subtracted] = negated(sources[subtracted]);
        }
        if op == Op::Add {
            Some(self.emit(V_PK_MAD_U16, ty, &sources, false))
        } else {
            self.packed(Op::Fma, ty, &sources)
        }
    }

    /// Works on the even and on the odd bytes, each in the upper byte of a half, where it carries and saturates as it
    /// should. The lower byte of one operand is zero, so nothing comes up from there.
    fn on_bytes(&mut self, op: Op, x: Value, y: Value) -> Option<Value> {
        let ([x, y], halves) = ([x, y].map(|value| self.bits(value)), Type::vector(LaneType::I16, 2));
        let raised = [x, y].map(|bits| self.b.imm(Op::Shl, bits, 8));
        let operands = match op {
            Op::Mul => {
                let lowered = self.b.imm(Op::LShr, y, 8);
                [[y, raised[0]], [lowered, x]]
            }
            _ => [raised, [x, y]],
        };
        let mut results = [x; 2];
        for (result, [first, mut second]) in results.iter_mut().zip(operands) {
            if !matches!(op, Op::SMin | Op::SMax | Op::UMin | Op::UMax) {
                second = self.b.imm(Op::And, second, ODD_BYTES);
            }
            *result = self.packed(op, halves, &[(first, OP_SEL_1), (second, OP_SEL_1)])?;
        }
        Some(self.permute(results, [1, 5, 3, 7]))
    }

    fn shuffle(&mut self, ty: Type, inputs: [Value; 2], picks: &[Option<u32>]) -> Value {
        let (inputs, size) = (inputs.map(|input| self.bits(input)), ty.lane_bits() / 8);
        let first = picks.iter().flatten().next().copied().unwrap_or(0);
        let pick = |lane: u32| picks[lane as usize].unwrap_or(first);
        if size < 4 {
            return self.permute(inputs, [0, 1, 2, 3].map(|byte| pick(byte / size) * size + byte % size));
        }
        let [low, high] = [pick(0), pick(1)].map(|pick| match inputs[pick as usize / 2] {
            scalar if self.b.ty(scalar) == Type::I32 => scalar,
            pair => self.b.halves(pair)[pick as usize % 2],
        });
        self.b.pair(low, high)
    }

    /// Four of the eight bytes of two dwords.
    fn permute(&mut self, inputs: [Value; 2], bytes: [u32; 4]) -> Value {
        const ZERO: u32 = 0x0c;
        let is_zero = |byte: u32| matches!(self.b.func.op(inputs[byte as usize / 4]), Op::Const(0) | Op::Undef);
        let selectors = bytes.map(|byte| if is_zero(byte) { ZERO } else { byte });
        match selectors {
            [0, ZERO, 2, ZERO] => return self.b.imm(Op::And, inputs[0], !ODD_BYTES),
            [0, 1, ZERO, ZERO] => return self.b.extend_low(inputs[0], 16, Extension::Zero),
            _ => {}
        }
        let selector = self.b.word(selectors.iter().rev().fold(0, |high, &byte| high << 8 | i64::from(byte)));
        self.b.emit(Op::Machine(V_PERM_B32_e64, 0), Type::I32, &[inputs[1], inputs[0], selector])
    }
}

fn negated((bits, modifiers): PackedSource) -> PackedSource {
    (bits, modifiers ^ (NEGATE | NEGATE_HIGH))
}
