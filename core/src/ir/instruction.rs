//! Instructions.

use bitflags::bitflags;
use smallvec::SmallVec;

use super::{
    Block, FunctionFlags, GlobalId, Intrinsic, Name, Signature, Tbaa, Type, Value, ValueRange, flag_words, keywords,
};
use crate::diagnostics::Span;

#[derive(Clone, Debug)]
pub(crate) struct InstData {
    pub op: Op,
    /// Every value that it uses, in the order that [`Op`] gives.
    pub args: Args,
    /// Of its result; [`Type::VOID`] if it has none.
    pub ty: Type,
    pub flags: Flags,
    pub name: Name,
    pub span: Span,
}

pub(crate) type Args = SmallVec<[Value; 3]>;

impl InstData {
    pub fn new(op: Op, args: &[Value], ty: Type, span: Span) -> InstData {
        InstData { op, args: Args::from_slice(args), ty, flags: Flags::empty(), name: Name::default(), span }
    }
}

/// What an instruction does. The brackets list its `args`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    FNeg,
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[condition, if true, if false]`
    Select,
    /// `[value]`
    Freeze,
    /// One value for each of these blocks. A block with two edges to this one is listed twice.
    Phi(Vec<Block>),
    /// `[count]` objects of type `ty`.
    Alloca {
        ty: Type,
        align: u32,
    },
    /// `[address]`
    Load(Access),
    /// `[value, address]`
    Store(Access),
    /// `[base, indices...]`, with the source element type. See [`Function::gep_offset`](super::Function::gep_offset).
    GetElementPtr(Type),
    /// `[address, value]`
    AtomicRmw(RmwOp, Access),
    /// `[address, expected, new]`, with the ordering on failure. Gives `{ old, i1 }`.
    CmpXchg(Access, Ordering),
    Fence(Ordering, SyncScope),
    /// `[aggregate]`
    ExtractValue(SmallVec<[u32; 2]>),
    /// `[aggregate, member]`
    InsertValue(SmallVec<[u32; 2]>),
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[first, second]`. `None` is an undefined lane.
    ShuffleVector(Box<[Option<u32>]>),
    /// `[arguments...]`, and then the address if the callee is [`Callee::Indirect`].
    Call(Box<Call>),
    /// `[list]`
    VaArg,
    /// Gone after the pass `lower-invoke`.
    LandingPad,

    /// `[]` or `[value]`
    Ret,
    Br(Block),
    /// `[condition]`. The first target is for true.
    CondBr {
        targets: [Block; 2],
        weights: Option<[u32; 2]>,
    },
    /// `[value]`
    Switch(Box<Switch>),
    /// `[address]`
    IndirectBr(Vec<Block>),
    /// A call, then the normal and the unwinding target. Gone after the pass `lower-invoke`.
    Invoke(Box<Call>, [Block; 2]),
    /// `[exception]`. Gone after the pass `lower-invoke`.
    Resume,
    Unreachable,
}

impl Op {
    pub fn name(&self) -> &'static str {
        match self {
            Op::Binary(op) => op.name(),
            Op::Cast(op) => op.name(),
            Op::VaArg => "va_arg",
            Op::Br(_) | Op::CondBr { .. } => "br",
            Op::FNeg => "fneg",
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi(_) => "phi",
            Op::Alloca { .. } => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::GetElementPtr(_) => "getelementptr",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::CmpXchg(..) => "cmpxchg",
            Op::Fence(..) => "fence",
            Op::ExtractValue(_) => "extractvalue",
            Op::InsertValue(_) => "insertvalue",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector(_) => "shufflevector",
            Op::Call(_) => "call",
            Op::LandingPad => "landingpad",
            Op::Ret => "ret",
            Op::Switch(_) => "switch",
            Op::IndirectBr(_) => "indirectbr",
            Op::Invoke(..) => "invoke",
            Op::Resume => "resume",
            Op::Unreachable => "unreachable",
        }
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => Some(access),
            _ => None,
        }
    }

    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self, Ret | Br(_) | CondBr { .. } | Switch(_) | IndirectBr(_) | Invoke(..) | Resume | Unreachable)
    }

    pub fn successors(&self) -> &[Block] {
        match self {
            Op::Br(target) => std::slice::from_ref(target),
            Op::CondBr { targets, .. } | Op::Invoke(_, targets) => targets,
            Op::Switch(switch) => &switch.targets,
            Op::IndirectBr(targets) => targets,
            _ => &[],
        }
    }

    /// The successors of a terminator, or the predecessors that a phi lists.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Op::Br(target) => std::slice::from_mut(target),
            Op::CondBr { targets, .. } | Op::Invoke(_, targets) => targets,
            Op::Switch(switch) => &mut switch.targets,
            Op::IndirectBr(blocks) | Op::Phi(blocks) => blocks,
            _ => &mut [],
        }
    }

    /// The intrinsic that this calls.
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        let Op::Call(call) = self else { return None };
        if let Callee::Intrinsic(intrinsic, _) = call.callee { Some(intrinsic) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Switch {
    /// Zero-extended, all different, and in the order of the text.
    pub cases: Vec<u128>,
    /// The default, then one for each case.
    pub targets: Vec<Block>,
    /// One for each target, or none at all.
    pub weights: Vec<u32>,
}

/// The attributes of a direct callee's declaration are merged into those of the call.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub callee: Callee,
    pub signature: Signature,
    pub attributes: FunctionFlags,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Callee {
    Direct(GlobalId),
    /// The global has its full name.
    Intrinsic(Intrinsic, GlobalId),
    Indirect,
    Asm(Box<InlineAsm>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InlineAsm {
    pub template: Box<str>,
    pub constraints: Box<str>,
    pub side_effects: bool,
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// In bytes. The type's own, if the input gives none.
    pub align: u32,
    pub volatile: bool,
    /// `None` unless the access is atomic.
    pub ordering: Option<Ordering>,
    pub scope: SyncScope,
    /// `!invariant.load`: nothing ever changes this memory.
    pub invariant: bool,
    pub hints: AccessHints,
    pub tbaa: Option<Tbaa>,
    /// `!range`, where it is one interval.
    pub range: Option<ValueRange>,
}

bitflags! {
    /// What the metadata of an access says about its memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct AccessHints: u8 {
        /// `!nontemporal`
        const NON_TEMPORAL = 1 << 0;
        /// `!amdgpu.no.fine.grained.memory`
        const NOT_FINE_GRAINED = 1 << 1;
        /// `!amdgpu.no.remote.memory`
        const NOT_REMOTE = 1 << 2;
        /// `!noalias.addrspace` rules out address space 5, where a GPU has its stack.
        const NOT_PRIVATE = 1 << 3;
        /// `!amdgpu.ignore.denormal.mode`
        const IGNORES_DENORMAL_MODE = 1 << 4;
    }
}

impl Access {
    pub fn plain(align: u32) -> Access {
        let (scope, hints) = (SyncScope::System, AccessHints::empty());
        Access { align, volatile: false, ordering: None, scope, invariant: false, hints, tbaa: None, range: None }
    }

    /// Neither volatile nor atomic.
    pub fn is_simple(&self) -> bool {
        !self.volatile && self.ordering.is_none()
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Flags: u32 {
        const TAIL = 1;
        const MUSTTAIL = 1 << 1;
        const NOTAIL = 1 << 2;
        const INBOUNDS = 1 << 3;
        const NUSW = 1 << 4;
        const NUW = 1 << 5;
        const NSW = 1 << 6;
        const EXACT = 1 << 7;
        const DISJOINT = 1 << 8;
        const NNEG = 1 << 9;
        const SAMESIGN = 1 << 10;
        /// A `cmpxchg` that may fail for no reason.
        const WEAK = 1 << 11;
        /// Every fast-math flag.
        const FAST = 0x7f << 12;
        const REASSOC = 1 << 12;
        const NNAN = 1 << 13;
        const NINF = 1 << 14;
        const NSZ = 1 << 15;
        const ARCP = 1 << 16;
        const CONTRACT = 1 << 17;
        const AFN = 1 << 18;
    }
}

flag_words! {
    Flags {
        TAIL = "tail",
        MUSTTAIL = "musttail",
        NOTAIL = "notail",
        INBOUNDS = "inbounds",
        NUSW = "nusw",
        NUW = "nuw",
        NSW = "nsw",
        EXACT = "exact",
        DISJOINT = "disjoint",
        NNEG = "nneg",
        SAMESIGN = "samesign",
        WEAK = "weak",
        FAST = "fast",
        REASSOC = "reassoc",
        NNAN = "nnan",
        NINF = "ninf",
        NSZ = "nsz",
        ARCP = "arcp",
        CONTRACT = "contract",
        AFN = "afn",
    }
}

keywords! {
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
    }
}

keywords! {
    CastOp {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        PtrToInt = "ptrtoint",
        IntToPtr = "inttoptr",
        Bitcast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Sgt = "sgt",
        Sge = "sge",
        Slt = "slt",
        Sle = "sle",
    }
}

keywords! {
    /// As a number, its bits say whether it holds for: equal (1), greater (2), less (4), unordered (8).
    FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
    }
}

keywords! {
    Ordering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

keywords! {
    /// The threads that an atomic operation synchronizes with. An unknown scope is read as the widest.
    SyncScope {
        System = "system",
        SingleThread = "singlethread",
        Wavefront = "wavefront",
        Workgroup = "workgroup",
        Agent = "agent",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        matches!(self, BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv | BinaryOp::FRem)
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ugt => Ule,
            Uge => Ult,
            Ult => Uge,
            Ule => Ugt,
            Sgt => Sle,
            Sge => Slt,
            Slt => Sge,
            Sle => Sgt,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        match self {
            Eq | Ne => self,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            Sgt => Slt,
            Sge => Sle,
            Slt => Sgt,
            Sle => Sge,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, IntPredicate::Sgt | IntPredicate::Sge | IntPredicate::Slt | IntPredicate::Sle)
    }
}
