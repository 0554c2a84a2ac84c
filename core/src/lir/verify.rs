//! Checks the legal IR. It checks that:
//!
//! - each block ends with its only terminator, which has as many successors as it needs;
//! - predecessors and successors mirror each other, without repeats, and each phi has an operand for each predecessor;
//! - each operand is a leaf, or is defined in a place that dominates its use;
//! - operands have the types that their operation takes.

use cranelift_entity::SecondaryMap;

use super::{Function, Op, Type, Value, involves_vector};
use crate::diagnostics::Diagnostic;
use crate::graph::{Block, Dominators};

pub(crate) fn verify(func: &Function) -> Result<(), Diagnostic> {
    let dominators = Dominators::new(&func.cfg());
    // From 1, so that 0 is a node that stands nowhere.
    let mut position = SecondaryMap::<Value, u32>::new();
    for &param in &func.params {
        position[param] = 1;
    }
    for &block in &func.order {
        let fault = |what| Diagnostic::internal(func.span, format!("in the legal IR, {block} {what}"));
        check_edges(func, block).map_err(fault)?;
        for (index, node) in func.nodes_of(block).enumerate() {
            position[node] = index as u32 + 2;
            for result in func.results(node) {
                position[result] = index as u32 + 2;
            }
        }
    }
    for &block in &func.order {
        for node in func.nodes_of(block) {
            let fault = |what: &str| {
                let message = format!("in the legal IR, {node} ({:?}) {what}", func.op(node));
                Err(Diagnostic::internal(func[node].span.or(func.span), message))
            };
            if func.block_of(node) != Some(block) {
                return fault("does not know its block");
            }
            if !has_right_types(func, node) {
                return fault("has the wrong types");
            }
            for (index, &arg) in func.args(node).iter().enumerate() {
                let Some(def_block) = func.block_of(arg) else { continue };
                let is_available = match func.op(node) {
                    Op::Phi => dominators.dominates(def_block, func[block].predecessors[index]),
                    _ if def_block == block => position[arg] < position[node],
                    _ => dominators.dominates(def_block, block),
                };
                if position[arg] == 0 || !is_available {
                    return fault(&format!("uses {arg}, which is not defined there"));
                }
            }
        }
    }
    Ok(())
}

fn check_edges(func: &Function, block: Block) -> Result<(), &'static str> {
    let data = &func[block];
    let Some((&last, others)) = data.body.split_last() else { return Err("is empty") };
    let fits = match (func.op(last), data.successors.len()) {
        (Op::Jump, 1) | (Op::Branch | Op::LoopEnd(_), 2) | (Op::Return | Op::Unreachable, 0) => true,
        (Op::JumpTable(table), _) => func.tables[table].iter().all(|to| func[*to].predecessors.contains(&block)),
        (op, _) => op == Op::JumpIndirect,
    };
    if !fits || others.iter().any(|&node| func.op(node).is_terminator()) {
        return Err("has the wrong terminator");
    }
    let enters_once = |to: Block| func[to].predecessors.iter().filter(|&&from| from == block).count() == 1;
    let leaves_once = |&from: &Block| func.successors(from).filter(|&to| to == block).count() == 1;
    if !func.successors(block).all(enters_once) || !data.predecessors.iter().all(leaves_once) {
        return Err("has edges that do not match those of its neighbours");
    }
    if data.phis.iter().any(|&phi| func.args(phi).len() != data.predecessors.len()) {
        return Err("has a phi that does not match its predecessors");
    }
    Ok(())
}

fn has_right_types(func: &Function, node: Value) -> bool {
    use Op::*;
    use Type::*;
    let ty = func.ty(node);
    let operands = || func.args(node).iter().map(|&arg| func.ty(arg));
    let are = |expected: &[Type]| operands().eq(expected.iter().copied());
    let first = operands().next().unwrap_or(Void);
    let is_int = |ty| matches!(ty, I32 | I64);
    match func.op(node) {
        op if involves_vector(func, ty, func.args(node))
            && let Some(is_right) = has_right_vectors(func, node, op) =>
        {
            is_right
        }
        Phi | Materialize => operands().all(|operand| operand == ty),
        And | Or | Xor => !ty.is_float() && are(&[ty, ty]),
        Add | Sub | Mul | SDiv | UDiv | SRem | URem | SMin | SMax | UMin | UMax => is_int(ty) && are(&[ty, ty]),
        SAddSat | UAddSat | SSubSat | USubSat | SMulHigh | UMulHigh => is_int(ty) && are(&[ty, ty]),
        Shl | LShr | AShr | RotL | RotR => is_int(ty) && are(&[ty, I32]),
        FunnelL | FunnelR => is_int(ty) && are(&[ty, ty, I32]),
        Abs | ByteSwap | BitReverse | SignExtendLow(_) => is_int(ty) && are(&[ty]),
        LeadingZeros | TrailingZeros | CountOnes => ty == I32 && is_int(first),
        ZExt | SExt => matches!((first, ty), (I1, I32) | (I32, I64)),
        Pair => ty.bits() == 64 && are(&[I32, I32]),
        Low | High => ty == I32 && first.bits() == 64,
        SMulWide | UMulWide => are(&[I32, I32]),
        AddPair | SubPair | CmpPair(_) => are(&[I32; 4]),
        ShlPair | LShrPair | AShrPair => are(&[I32; 3]),
        AddChain | SubChain => operands().all(|word| word == I32) && operands().len() == 2 * func.results(node).count(),
        Cmp(_) => ty == I1 && is_int(first) && are(&[first, first]),
        FCmp(_) => ty == I1 && first.is_float() && are(&[first, first]),
        Select => are(&[I1, ty, ty]),
        FAdd | FSub | FMul | FDiv | FRem | Fma | FNeg | FAbs | CopySign | Sqrt | FMin | FMax => {
            ty.is_float() && operands().all(|operand| operand == ty)
        }
        FloatToSigned | FloatToUnsigned => is_int(ty) && first.is_float(),
        SignedToFloat | UnsignedToFloat => ty.is_float() && is_int(first),
        Bitcast => ty != first && ty.bits() == first.bits(),
        Load(access, _) | LoadStep(access, _) => is_int(first) && ty != I1 && func[access].size <= ty.bytes(),
        Store(access) | StoreStep(access) => is_int(first) && func[access].size <= func.ty(func.arg(node, 1)).bytes(),
        Call(call) => operands().skip(1).eq(func.calls[call].signature.params.iter().map(|part| part.ty)),
        Return => operands().eq(func.signature.results.iter().map(|part| part.ty)),
        Branch => are(&[I1]),
        JumpTable(_) | LoopStart(_) => are(&[I32]),
        op => !op.is_leaf(),
    }
}

/// None for an operation whose rule is the same as for scalars.
fn has_right_vectors(func: &Function, node: Value, op: Op) -> Option<bool> {
    use Op::*;
    let (ty, types) = (func.ty(node), func.args(node).iter().map(|&arg| func.ty(arg)).collect::<Vec<_>>());
    let first = types.first().copied().unwrap_or(Type::Void);
    let is_doubled = |narrow: Type, wide: Type| wide == narrow.with_lane_bits(2 * narrow.lane_bits());
    Some(match op {
        Phi | Materialize | Select | Bitcast | Load(..) | LoadStep(..) | Store(_) | StoreStep(_) => return None,
        Call(_) | Intrinsic(_) | Asm(_) | Return | Machine(..) | MaskedLoad(_) | MaskedStore(_) => return None,
        Splat => types == [ty.scalar()],
        ExtractLane => types == [first, Type::I32] && ty == first.scalar(),
        InsertLane => types == [ty, ty.scalar(), Type::I32],
        Concat => types == [ty.halved(); 2],
        LowLanes | HighLanes => ty == first.halved(),
        Shuffle(list) => {
            func.lane_list(list).len() == ty.lanes() as usize && types.iter().all(|other| other.lane() == ty.lane())
        }
        Blend => types == [ty.as_mask(), ty, ty],
        Cmp(_) | FCmp(_) => types == [first; 2] && ty == first.as_mask(),
        Shl | LShr | AShr => types == [ty, Type::I32],
        SExt if first.is_mask() => ty == first.as_int(),
        ZExt | SExt | SMulWide | UMulWide | MixedMulWide => types.iter().all(|&narrow| is_doubled(narrow, ty)),
        Truncate | TruncateSat(_) => is_doubled(ty, first),
        FloatToFloat | FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => first.lanes() == ty.lanes(),
        _ => types.iter().all(|&other| other == ty),
    })
}
