//! The operations of the legal IR.

use cranelift_entity::entity_impl;

use crate::mir::{Access, FrameIndex, Opcode, Symbol};

/// An index into [`Function::calls`](super::Function::calls).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CallId(u32);
entity_impl!(CallId, "call");

/// An index into [`Function::asms`](super::Function::asms).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AsmId(u32);
entity_impl!(AsmId, "asm");

/// An index into [`Function::tables`](super::Function::tables).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TableId(u32);
entity_impl!(TableId, "table");

/// A list of numbers, one for each lane: see [`Function::lane_list`](super::Function::lane_list).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LanesId(u32);
entity_impl!(LanesId, "lanes");

/// What a node does. The operands are given in brackets, and have the node's own type unless another is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    // Leaves. They stand in no block, and equal leaves are the same value.
    /// An integer or the bits of a float, sign-extended from the type's width. An `i1` is 0 or 1.
    /// A vector has it in every lane.
    Const(i64),
    /// A vector whose lanes differ.
    ConstVector(LanesId),
    Undef,
    /// The address of a symbol or of a labelled block, plus an offset.
    Symbol(Symbol, i32),
    /// The address of a stack slot, plus an offset.
    Slot(FrameIndex, i32),

    // Values that stand in no block's body either.
    /// The formal parameter of this index in the function's signature.
    Param(u32),
    /// `[node]`: a later result of a node that has several. Result 0 is the node itself.
    Result(u32),
    /// One operand for each predecessor of its block, in their order.
    Phi,

    /// `[leaf]`, put in a register at this place. Made by hoisting, so never fold it into its users.
    Materialize,

    // Integers. A constant operand of a commutative operation is on the right, and `x - c` is `x + -c`.
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    /// `And`, `Or` and `Xor` also work on `i1`. "Not" is `x ^ -1`, or `x ^ 1` on `i1`.
    And,
    Or,
    Xor,
    /// `[x, count: i32]`. A count of the width or more gives any value.
    Shl,
    LShr,
    AShr,
    /// `[x, count: i32]`, the count modulo the width. A constant count is in range, and only `RotL` has one.
    RotL,
    RotR,
    /// `[high, low, count: i32]`, with counts as for rotates: the high half of `high:low << count`.
    FunnelL,
    /// The low half of `high:low >> count`.
    FunnelR,
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    /// The high half of the double-width product.
    SMulHigh,
    UMulHigh,
    /// `[a: i32, b: i32]`: the `i64` product. Without `i64` it has two results, low and high.
    SMulWide,
    UMulWide,
    /// The three counts give `i32` for either operand type. Zero has as many leading or trailing zeros as bits.
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ByteSwap,
    BitReverse,
    /// Copies the sign of the lowest so many bits upwards. Zero extension within a type is `And`.
    SignExtendLow(u8),
    /// From `i1` to `i32`, or from `i32` to `i64`.
    ZExt,
    SExt,
    /// `[low: i32, high: i32]` as an `i64` or, without `i64`, an `f64`.
    Pair,
    /// A half of an `i64` or, without `i64`, of an `f64`.
    Low,
    High,
    /// `[address]`, from one address space to another.
    CastSpace(u8, u8),
    /// `[a, b]` of `i32` or `i64`, giving `i1`. A constant is on the right.
    Cmp(Cond),
    /// `[condition: i1, if_true, if_false]`, of any type.
    Select,

    // Only where the target has no `i64`.
    /// `[a_low, a_high, b_low, b_high]`, with two results: low and high.
    AddPair,
    SubPair,
    /// The operands are the same. It is never `Eq` or `Ne`.
    CmpPair(Cond),
    /// `[low, high, count]`, with two results. A count of 64 or more gives any value.
    ShlPair,
    LShrPair,
    AShrPair,
    /// The words of `a` and then as many of `b`, lowest first. Each result is a word, and carries into the next.
    AddChain,
    SubChain,

    // Floating point.
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    /// `[a, b, c]`: `a * b + c`, rounded once.
    Fma,
    FNeg,
    FAbs,
    /// `[magnitude, sign]`.
    CopySign,
    Sqrt,
    /// The operand that is a number, if one is a NaN.
    FMin,
    FMax,
    /// A function of the C math library, with its operands.
    Math(MathFn),
    /// `[a, b]` of `f32` or `f64`, giving `i1`.
    FCmp(FloatCond),
    /// `f32` to `f64`, or back.
    FloatToFloat,
    /// Rounds towards zero. Out of range it gives any value, unless the target has saturating conversions.
    FloatToSigned,
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    /// The `half` in the low 16 bits of an `i32`, as an `f32`.
    HalfToFloat,
    /// An `f32` rounded to `half`, in the low 16 bits of an `i32`. The other bits are any value.
    FloatToHalf,
    /// Between an integer and a float of the same width.
    Bitcast,

    // Vectors. The operations above work on each lane, with these differences. A comparison gives a mask. A shift has
    // one count for all lanes, and `Select` one condition. Extensions and wide products double the width of the lanes,
    // and `SExt` also fills integer lanes from a mask. The counts of bits keep their type. `Bitcast` regroups any bits.
    /// `[scalar]` in every lane. Where a scalar holds a narrow lane, its other bits are any value.
    Splat,
    /// `[vector, index: i32]`, which is within the vector.
    ExtractLane,
    /// `[vector, scalar, index: i32]`.
    InsertLane,
    /// `[low, high]`, end to end.
    Concat,
    LowLanes,
    HighLanes,
    /// `[vectors...]`: each lane is the one that the list names, counting through all operands, or any value for -1.
    /// The selector gets two operands of the result's type.
    Shuffle(LanesId),
    /// `[mask, if_true, if_false]`.
    Blend,
    /// To lanes of half the width.
    Truncate,
    /// The same, with signed lanes clamped to the range of a signed or an unsigned result.
    TruncateSat(Extension),
    /// `[x, counts]`: shifts with a count for each lane.
    ShlLanes,
    LShrLanes,
    AShrLanes,
    /// `[unsigned, signed]`. This and the next three are made only where they are native.
    MixedMulWide,
    /// Half of the exact sum.
    Average {
        extension: Extension,
        rounds_up: bool,
    },
    /// The exact distance, as an unsigned number.
    AbsDiff(Extension),
    /// The product of two signed fractions, rounded to nearest and saturated.
    FixedPointMul,
    /// `[address, mask, others]`: reads only the lanes that are on.
    MaskedLoad(Access),
    /// `[address, mask, value]`.
    MaskedStore(Access),
    /// An instruction of the target that has one result and no effects, with its immediate if it takes one. A target's
    /// own pass makes these, where it pays to share or to hoist what they need.
    Machine(Opcode, i32),

    // Memory. The access gives the size, which may be less than the type's.
    /// `[address]`.
    Load(Access, Extension),
    /// `[address, value]`. Stores the value's low bytes.
    Store(Access),
    /// `[address, step]`: a `Load` whose second result is `address + step`.
    LoadStep(Access, Extension),
    /// `[address, value, step]`: a `Store` whose result is `address + step`.
    StoreStep(Access),
    /// `[address, operand]`, giving the old value, zero-extended.
    AtomicRmw(Access, RmwOp),
    /// `[address, expected, new]`, giving the old value, zero-extended.
    CompareSwap(Access),
    /// `[address]`: a load of 4 or 8 bytes that takes a reservation. Without `i64`, 8 bytes are two results.
    LoadLinked(Access),
    /// `[address, value]`, giving an `i32` that is zero if it stored. Without `i64`, 8 bytes are two operands.
    StoreConditional(Access),
    /// Atomic accesses are themselves relaxed: the legalizer puts fences around them as their ordering asks.
    Fence(Order, Scope),
    /// `[address]`.
    Prefetch,

    // The frame and the thread.
    /// `[bytes]`, a multiple of the stack's alignment: room on the stack, aligned to two to this power.
    Alloca(u8),
    StackSave,
    /// `[pointer]`.
    StackRestore,
    /// The address of the first variadic argument. All of them lie in memory from there on.
    VarArgs,
    FrameAddress,
    ReturnAddress,
    /// The address of this thread's copy of a variable (local-exec model).
    ThreadLocal(Symbol),

    /// `[callee, arguments...]`, with as many results as its signature. A direct callee is a `Symbol`.
    Call(CallId),
    /// `[arguments...]`: an intrinsic of the target, which the call names.
    Intrinsic(CallId),
    /// `[inputs...]`, with a result for each output.
    Asm(AsmId),
    /// `[trips: i32]`, not zero: sets up a hardware loop (0 is innermost) whose header is this block's only successor.
    LoopStart(u8),
    /// Stops the program. Followed by `Unreachable`.
    Trap,
    DebugTrap,

    // Terminators. Their targets are the block's successors.
    Jump,
    /// `[condition: i1]`: to successor 0 if it holds, else to successor 1.
    Branch,
    /// Counts a trip of the hardware loop: back to successor 0, the header, or on to successor 1 after the last.
    LoopEnd(u8),
    /// `[index: i32]`, which is within the table.
    JumpTable(TableId),
    /// `[address]`.
    JumpIndirect,
    /// `[results...]`, as in the function's signature.
    Return,
    Unreachable,
}

const SHIFTS: [[Op; 2]; 3] = [[Op::Shl, Op::ShlLanes], [Op::LShr, Op::LShrLanes], [Op::AShr, Op::AShrLanes]];

impl Op {
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Const(_) | Op::ConstVector(_) | Op::Undef | Op::Symbol(..) | Op::Slot(..))
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch | LoopEnd(_) | JumpTable(_) | JumpIndirect | Return | Unreachable)
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | SAddSat | UAddSat)
            || matches!(self, SMulHigh | UMulHigh | SMulWide | UMulWide | FAdd | FMul)
    }

    /// Whether its results depend on its operands alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        use Op::*;
        !(self.is_terminator()
            || self.access().is_some()
            || matches!(self, Phi | Prefetch | Alloca(_) | StackSave | StackRestore | Fence(..))
            || matches!(self, Call(_) | Intrinsic(_) | Asm(_) | LoopStart(_) | Trap | DebugTrap))
    }

    /// Whether it works on the words of a wider integer, which only a target without `i64` can do.
    pub fn takes_words(self) -> bool {
        use Op::*;
        matches!(self, AddPair | SubPair | CmpPair(_) | ShlPair | LShrPair | AShrPair | AddChain | SubChain)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Op::SDiv | Op::UDiv | Op::SRem | Op::URem)
    }

    /// For a shift, its form with a count for each lane. Any other operation stays as it is.
    pub fn with_count_per_lane(self) -> Op {
        SHIFTS.iter().find(|forms| forms[0] == self).map_or(self, |forms| forms[1])
    }

    /// The reverse of [`Op::with_count_per_lane`].
    pub fn with_one_count(self) -> Op {
        SHIFTS.iter().find(|forms| forms[1] == self).map_or(self, |forms| forms[0])
    }

    pub fn access(self) -> Option<Access> {
        use Op::*;
        match self {
            Load(access, _) | LoadStep(access, _) | AtomicRmw(access, _) => Some(access),
            Store(access) | StoreStep(access) | CompareSwap(access) => Some(access),
            LoadLinked(access) | StoreConditional(access) => Some(access),
            MaskedLoad(access) | MaskedStore(access) => Some(access),
            _ => None,
        }
    }
}

/// How a narrow value fills its register. A load of the type's full width is `Zero`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extension {
    Zero,
    Sign,
}

/// A comparison of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cond {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl Cond {
    /// Holds exactly when `self` does not.
    pub fn inverse(self) -> Cond {
        use Cond::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    pub fn unsigned(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Cond::Eq | Cond::Ne)
    }

    /// Compares two constants. Sign extension keeps both orders, so their width does not matter.
    pub fn holds(self, a: i64, b: i64) -> bool {
        let order = if self.is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
        match self {
            Cond::Eq => order.is_eq(),
            Cond::Ne => order.is_ne(),
            Cond::Slt | Cond::Ult => order.is_lt(),
            Cond::Sle | Cond::Ule => order.is_le(),
            Cond::Sgt | Cond::Ugt => order.is_gt(),
            Cond::Sge | Cond::Uge => order.is_ge(),
        }
    }
}

/// A comparison of floats: the set of outcomes for which it holds, numbered as LLVM's predicates are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FloatCond(pub u8);

impl FloatCond {
    pub const EQ: FloatCond = FloatCond(1);
    pub const GT: FloatCond = FloatCond(2);
    pub const GE: FloatCond = FloatCond(3);
    pub const LT: FloatCond = FloatCond(4);
    pub const LE: FloatCond = FloatCond(5);
    pub const UNORDERED: FloatCond = FloatCond(8);

    pub fn inverse(self) -> FloatCond {
        FloatCond(self.0 ^ 15)
    }

    pub fn swapped(self) -> FloatCond {
        FloatCond(self.0 & 9 | (self.0 & 2) << 1 | (self.0 & 4) >> 1)
    }

    /// Whether it holds when an operand is a NaN.
    pub fn holds_unordered(self) -> bool {
        self.0 & 8 != 0
    }

    pub fn name(self) -> &'static str {
        let ordered = ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"];
        let unordered = ["uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];
        (if self.holds_unordered() { unordered } else { ordered })[usize::from(self.0 & 7)]
    }
}

/// Which accesses a fence keeps in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    Acquire,
    Release,
    /// Both, and sequential consistency.
    Full,
}

/// Which threads see the order that a fence makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Scope {
    /// Only the compiler must keep the order.
    Thread,
    Wavefront,
    Workgroup,
    Agent,
    System,
}

/// What an atomic read-modify-write does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RmwOp {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    /// `old >= operand ? 0 : old + 1`
    IncWrap,
    /// `old == 0 || old > operand ? operand : old - 1`
    DecWrap,
}

/// A function of the C math library. `Pow` and `Atan2` take two floats, and `Ldexp` a float and an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MathFn {
    Floor,
    Ceil,
    Trunc,
    /// To the nearest integer, ties to even.
    Rint,
    /// To the nearest integer, ties away from zero.
    Round,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    Ldexp,
}
