//! Finds the values that are the same in all lanes of a wave, and chooses the kind of register for each value.
//!
//! A value diverges if it depends on the lane's id or on its own memory, if it is a phi that lanes reach at different
//! times, or if it is read after a loop that lanes leave in different iterations.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::inline_asm;
use super::intrinsics::{Intrinsic, Intrinsics};
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::Block;
use crate::lir::{AsmRole, Effects, Function, InlineAsm, Op, Type, Value};
use crate::mir::{MemAccess, MemFlags};
use crate::pass::Log;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::abi::{self, PreloadedValue};
use crate::targets::amdgpu::passes::control_flow::{BlockOrder, Node, ThreadFrontiers};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// After this many rounds, all phis count as divergent, which keeps the work linear.
const MAX_PRECISE_ROUNDS: u32 = 12;
/// How many stores a load is compared with, to find that the kernel has not changed its memory.
const MAX_TRACKED_STORES: usize = 32;
/// The most values that a remark points at.
const MAX_LABELS: usize = 200;

/// Where a value lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RegBank {
    /// In scalar registers. An `i1` is 0 or -1.
    #[default]
    Scalar,
    /// An `i1` as a bit for each lane of a scalar register. Those of inactive lanes mean nothing.
    LaneMask,
    /// In vector registers, where a uniform value is too if only the vector unit can compute it. An `i1` is 0 or 1.
    Vector,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct ValueInfo {
    is_divergent: bool,
    bank: RegBank,
}

impl ValueInfo {
    const DIVERGENT: ValueInfo = ValueInfo { is_divergent: true, bank: RegBank::Vector };

    fn join(self, other: ValueInfo) -> ValueInfo {
        ValueInfo { is_divergent: self.is_divergent | other.is_divergent, bank: self.bank.max(other.bank) }
    }
}

pub(crate) struct Uniformity<'a> {
    func: &'a Function,
    intrinsics: &'a Intrinsics,
    frontiers: ThreadFrontiers<'a>,
    info: SecondaryMap<Value, ValueInfo>,
    /// The global loads of memory that the kernel cannot have written before.
    unclobbered: EntitySet<Value>,
    is_kernel: bool,
}

impl<'a> Uniformity<'a> {
    pub fn new(
        func: &'a Function,
        order: &'a BlockOrder,
        intrinsics: &'a Intrinsics,
        subtarget: &AmdgpuSubtarget,
    ) -> Uniformity<'a> {
        let is_kernel = subtarget.is_kernel;
        let (frontiers, info, unclobbered) = (ThreadFrontiers::new(order), SecondaryMap::new(), EntitySet::new());
        let mut this = Uniformity { func, intrinsics, frontiers, info, unclobbered, is_kernel };
        if is_kernel {
            this.find_unclobbered_loads();
        } else {
            for (&param, location) in func.params.iter().zip(abi::argument_locations(&func.signature.params, subtarget))
            {
                if location.dwords.iter().any(|dword| matches!(dword, abi::DwordLocation::Vgpr(_))) {
                    this.info[param] = ValueInfo::DIVERGENT;
                }
            }
        }
        for round in 0.. {
            let has_changed = this.propagate(round >= MAX_PRECISE_ROUNDS);
            if order.loops.count() == 0 || !(this.frontiers.take_changed() | has_changed) {
                break;
            }
        }
        this
    }

    pub fn bank(&self, value: Value) -> RegBank {
        self.info[value].bank
    }

    /// Whether lanes may see different values where they read it in `block`.
    pub fn is_divergent(&self, value: Value, block: Block) -> bool {
        self.info_at(value, block).is_divergent
    }

    /// Whether the value comes from a loop that lanes have left in different iterations. Its scalar register then holds
    /// only the value of the last iteration.
    pub fn is_temporally_divergent(&self, value: Value, block: Block) -> bool {
        let loops = &self.frontiers.order.loops;
        let Some(def_block) = self.func.block_of(value).filter(|&def_block| def_block != block) else { return false };
        let around = std::iter::successors(loops.innermost(def_block), |&this| loops.parent(this));
        around.take_while(|&this| !loops.contains(this, block)).any(|this| self.frontiers.is_divergent(this))
    }

    fn info_at(&self, value: Value, block: Block) -> ValueInfo {
        if self.is_temporally_divergent(value, block) { ValueInfo::DIVERGENT } else { self.info[value] }
    }

    /// One round through the function. Returns whether anything changed.
    fn propagate(&mut self, assumes_divergent_phis: bool) -> bool {
        let (func, order) = (self.func, self.frontiers.order);
        let mut has_changed = false;
        for (position, &step) in order.nodes.iter().enumerate() {
            let mut diverges = false;
            if let Node::Block(block) = step {
                for &phi in &func[block].phis {
                    let info = if assumes_divergent_phis {
                        ValueInfo::DIVERGENT
                    } else {
                        self.of_phi(phi, block).join(self.info[phi])
                    };
                    has_changed |= std::mem::replace(&mut self.info[phi], info) != info;
                }
                for &node in &func[block].body {
                    if let Op::Asm(asm) = func.op(node) {
                        has_changed |= self.mark_asm_outputs(node, &func.asms[asm]);
                        continue;
                    }
                    let info = self.of_node(node, block);
                    for result in func.results(node) {
                        has_changed |= std::mem::replace(&mut self.info[result], info) != info;
                    }
                }
                diverges = self.branch_diverges(block);
            }
            self.frontiers.visit(position, diverges);
        }
        has_changed
    }

    /// Those in vector registers diverge. Returns whether that is new.
    fn mark_asm_outputs(&mut self, node: Value, asm: &InlineAsm) -> bool {
        let mut has_changed = false;
        for (operand, values) in asm.operands.iter().zip(inline_asm::operand_values(self.func, node, asm)) {
            let is_scalar = inline_asm::file_of(&operand.constraint) == Some(RegFile::Scalar);
            if matches!(operand.role, AsmRole::Output { .. }) && !is_scalar {
                for value in values {
                    has_changed |= !std::mem::replace(&mut self.info[value], ValueInfo::DIVERGENT).is_divergent;
                }
            }
        }
        has_changed
    }

    pub fn branch_diverges(&self, block: Block) -> bool {
        let last = self.func.terminator(block);
        self.func.op(last) == Op::Branch && self.is_divergent(self.func.arg(last, 0), block)
    }

    fn of_phi(&self, phi: Value, block: Block) -> ValueInfo {
        let (order, is_bit) = (self.frontiers.order, self.func.ty(phi) == Type::I1);
        let mut info = ValueInfo::default();
        // Whether an edge from before the block has been seen, and one from the loop that it heads.
        let mut seen = [false; 2];
        for (&value, &from) in self.func.args(phi).iter().zip(&self.func[block].predecessors) {
            let edge_target = order.edge_target(from, block);
            let is_join = std::mem::replace(&mut seen[usize::from(matches!(edge_target, Node::Latch(_)))], true);
            if self.is_temporally_divergent(value, block)
                || (is_join && self.frontiers.is_masked[order.position(edge_target)])
            {
                return ValueInfo::DIVERGENT;
            }
            info = info.join(self.info_at(value, from));
        }
        ValueInfo { bank: info.bank.min(if is_bit { RegBank::LaneMask } else { RegBank::Vector }), ..info }
    }

    fn of_node(&self, node: Value, block: Block) -> ValueInfo {
        let func = self.func;
        let operands =
            func.args(node).iter().fold(ValueInfo::default(), |info, &arg| info.join(self.info_at(arg, block)));
        let scalar_if = |is_possible: bool| ValueInfo {
            bank: match func.ty(node) {
                _ if is_possible && operands.bank == RegBank::Scalar => RegBank::Scalar,
                Type::I1 => RegBank::LaneMask,
                _ => RegBank::Vector,
            },
            ..operands
        };
        match func.op(node) {
            Op::Load(access, _) if matches!(func[access].address_space, space::FLAT | space::PRIVATE) => {
                ValueInfo::DIVERGENT
            }
            Op::Load(access, _) => scalar_if(self.may_use_scalar_load(node, &func[access])),
            Op::AtomicRmw(..) | Op::CompareSwap(_) => ValueInfo::DIVERGENT,
            // Read back at once, so that a uniform division goes on in the scalar unit.
            Op::FloatToSigned | Op::FloatToUnsigned if !operands.is_divergent => ValueInfo::default(),
            Op::Intrinsic(call) => match self.intrinsics[call] {
                Some(
                    Intrinsic::Preloaded(PreloadedValue::WorkitemId(_))
                    | Intrinsic::CountLanes(_)
                    | Intrinsic::Permute(_)
                    | Intrinsic::Matrix(_),
                ) => ValueInfo::DIVERGENT,
                Some(Intrinsic::Buffer(buffer)) if buffer.is_scalar() && !operands.is_divergent => ValueInfo::default(),
                Some(Intrinsic::Buffer(_) | Intrinsic::PermuteRows(_) | Intrinsic::Dpp { .. }) => ValueInfo::DIVERGENT,
                Some(Intrinsic::Vector(..) | Intrinsic::Dot(_) | Intrinsic::FromFp8(_) | Intrinsic::ToFp8(_)) => {
                    scalar_if(false)
                }
                Some(Intrinsic::Swizzle | Intrinsic::SwapHalves | Intrinsic::WriteLane | Intrinsic::InverseBallot) => {
                    ValueInfo::DIVERGENT
                }
                _ => ValueInfo::default(),
            },
            Op::Cmp(cond) => scalar_if(cond.is_equality() || func.ty(func.arg(node, 0)) == Type::I32),
            op => scalar_if(has_scalar_form(op)),
        }
    }

    /// The scalar cache does not see what the kernel stores, and reads only aligned dwords.
    fn may_use_scalar_load(&self, load: Value, mem: &MemAccess) -> bool {
        let is_fixed = match mem.address_space {
            space::CONSTANT => true,
            space::GLOBAL => mem.flags.contains(MemFlags::INVARIANT) || self.unclobbered.contains(load),
            _ => false,
        };
        is_fixed && !mem.is_ordered() && byte_in_dword(self.func, load, mem).is_some()
    }

    /// A load is judged once all of the outermost loop around it has been seen.
    fn find_unclobbered_loads(&mut self) {
        let (func, order) = (self.func, self.frontiers.order);
        let (mut stores, mut loads, mut is_anything_stored) = (Vec::<MemAccess>::new(), Vec::new(), false);
        for &step in &order.nodes {
            let Node::Block(block) = step else { continue };
            for &node in &func[block].body {
                if order.loop_of(step).is_none() {
                    for (load, mem) in loads.drain(..) {
                        if !is_anything_stored && !stores.iter().any(|store| store.may_alias(&mem)) {
                            self.unclobbered.insert(load);
                        }
                    }
                }
                match (func.op(node), func.op(node).access().map(|access| func[access])) {
                    (_, Some(mem)) if !space::overlap(mem.address_space, space::GLOBAL) => {}
                    (_, Some(mem)) if mem.is_ordered() => is_anything_stored = true,
                    (Op::Load(..), Some(mem)) => loads.push((node, mem)),
                    (_, Some(mem)) if stores.len() < MAX_TRACKED_STORES => stores.push(mem),
                    (_, Some(_)) | (Op::Fence(..) | Op::Asm(_), _) => is_anything_stored = true,
                    (Op::Intrinsic(call), _) => is_anything_stored |= func.calls[call].effects == Effects::Any,
                    _ => {}
                }
            }
        }
    }

    /// Marks the values and branches of the input, and the loads that just miss the scalar cache.
    pub fn explain(&self, log: &mut Log) {
        let func = self.func;
        let mut values = Vec::new();
        for &block in &func.order {
            for node in func.nodes_of(block).filter(|&node| func[node].span != func.span) {
                let span = func[node].span;
                if func.ty(node) != Type::Void {
                    values.push((span, self.info[node]));
                }
                if func.op(node) == Op::Branch && self.branch_diverges(block) {
                    let message =
                        "this branch is divergent: the wave runs each side that some lane takes, under a mask";
                    log.remark(|| Remark::analysis(span, message));
                } else if func.op(node) == Op::Branch {
                    log.remark(|| {
                        Remark::analysis(span, "this branch is uniform: all lanes go the same way").routine()
                    });
                } else if self.is_clobbered_uniform_load(node) {
                    let message =
                        "this uniform load cannot use the scalar cache: the kernel may write its memory first";
                    let help =
                        "if it does not, mark the pointer `noalias` (`restrict` in C), or make the memory constant";
                    log.remark(|| Remark::missed(span, message).help(help));
                }
            }
        }
        // A value of the input is divergent if any node that was made from it is.
        values.sort_by_key(|(span, info)| (span.bytes().start, !info.is_divergent));
        values.dedup_by_key(|(span, _)| span.bytes());
        let (divergent, uniform): (Vec<_>, Vec<_>) = values.into_iter().partition(|(_, info)| info.is_divergent);
        for (values, meaning) in
            [(uniform, "uniform: the same in all lanes"), (divergent, "divergent: each lane has its own")]
        {
            if !values.is_empty() {
                log.remark(|| summary(func.span, &values, meaning));
            }
        }
    }

    fn is_clobbered_uniform_load(&self, node: Value) -> bool {
        let Op::Load(access, _) = self.func.op(node) else { return false };
        let mem = &self.func[access];
        self.is_kernel
            && mem.address_space == space::GLOBAL
            && self.info[self.func.arg(node, 0)].bank == RegBank::Scalar
            && !self.info[node].is_divergent
            && !mem.is_ordered()
            && byte_in_dword(self.func, node, mem).is_some()
            && !self.may_use_scalar_load(node, mem)
    }
}

fn summary(function: Span, values: &[(Span, ValueInfo)], meaning: &str) -> Remark {
    let verb = if values.len() == 1 { "is" } else { "are" };
    let mut remark = Remark::analysis(function, format!("{} {verb} {meaning}", counted(values.len() as u32, "value")));
    for &(span, info) in values.iter().take(MAX_LABELS) {
        let label = match info.bank {
            _ if info.is_divergent => "divergent",
            RegBank::Scalar => "uniform",
            _ => "uniform, but computed by the vector unit",
        };
        remark = remark.label(span, label);
    }
    remark.routine()
}

/// At which byte of an aligned dword a load starts, if that is known and it can be done with whole dwords.
pub(crate) fn byte_in_dword(func: &Function, load: Value, mem: &MemAccess) -> Option<i64> {
    if mem.align >= 4 {
        return Some(0);
    }
    let (base, offset) = func.split_offset(func.arg(load, 0));
    let byte = offset & 3;
    if func.bits(base).trailing_zeros() >= 2 && byte + i64::from(mem.size) <= 4 { Some(byte) } else { None }
}

fn has_scalar_form(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin | UMax | Abs | Select)
        || matches!(op, SMulHigh | UMulHigh | SMulWide | UMulWide | LeadingZeros | TrailingZeros | CountOnes)
        || matches!(op, BitReverse | SignExtendLow(_) | ZExt | SExt | Pair | Low | High | Bitcast | Materialize)
}
