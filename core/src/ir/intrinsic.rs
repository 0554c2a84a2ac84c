//! The intrinsics that belong to no target.

use super::keywords;

keywords! {
    /// Arguments are as in LLVM's language reference. Those that only compute a value come first, up to `Expect`.
    Intrinsic {
        Abs = "abs",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        SCmp = "scmp",
        UCmp = "ucmp",
        Ctlz = "ctlz",
        Cttz = "cttz",
        Ctpop = "ctpop",
        Bswap = "bswap",
        BitReverse = "bitreverse",
        Fshl = "fshl",
        Fshr = "fshr",
        SAddOverflow = "sadd.with.overflow",
        UAddOverflow = "uadd.with.overflow",
        SSubOverflow = "ssub.with.overflow",
        USubOverflow = "usub.with.overflow",
        SMulOverflow = "smul.with.overflow",
        UMulOverflow = "umul.with.overflow",
        SAddSat = "sadd.sat",
        UAddSat = "uadd.sat",
        SSubSat = "ssub.sat",
        USubSat = "usub.sat",
        SShlSat = "sshl.sat",
        UShlSat = "ushl.sat",
        SMulFix = "smul.fix",
        UMulFix = "umul.fix",
        SMulFixSat = "smul.fix.sat",
        UMulFixSat = "umul.fix.sat",
        SDivFix = "sdiv.fix",
        UDivFix = "udiv.fix",
        SDivFixSat = "sdiv.fix.sat",
        UDivFixSat = "udiv.fix.sat",
        FpToSiSat = "fptosi.sat",
        FpToUiSat = "fptoui.sat",
        Fabs = "fabs",
        CopySign = "copysign",
        Sqrt = "sqrt",
        Fma = "fma",
        FMulAdd = "fmuladd",
        MinNum = "minnum",
        MaxNum = "maxnum",
        Minimum = "minimum",
        Maximum = "maximum",
        MinimumNum = "minimumnum",
        MaximumNum = "maximumnum",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        Rint = "rint",
        NearbyInt = "nearbyint",
        Round = "round",
        RoundEven = "roundeven",
        LRound = "lround",
        LLRound = "llround",
        LRint = "lrint",
        LLRint = "llrint",
        Sin = "sin",
        Cos = "cos",
        Tan = "tan",
        Asin = "asin",
        Acos = "acos",
        Atan = "atan",
        Atan2 = "atan2",
        Sinh = "sinh",
        Cosh = "cosh",
        Tanh = "tanh",
        SinCos = "sincos",
        Exp = "exp",
        Exp2 = "exp2",
        Exp10 = "exp10",
        Log = "log",
        Log2 = "log2",
        Log10 = "log10",
        Pow = "pow",
        Powi = "powi",
        Ldexp = "ldexp",
        Frexp = "frexp",
        Modf = "modf",
        Canonicalize = "canonicalize",
        IsFpClass = "is.fpclass",
        ConvertToFp16 = "convert.to.fp16",
        ConvertFromFp16 = "convert.from.fp16",
        ReduceAdd = "vector.reduce.add",
        ReduceMul = "vector.reduce.mul",
        ReduceAnd = "vector.reduce.and",
        ReduceOr = "vector.reduce.or",
        ReduceXor = "vector.reduce.xor",
        ReduceSMin = "vector.reduce.smin",
        ReduceSMax = "vector.reduce.smax",
        ReduceUMin = "vector.reduce.umin",
        ReduceUMax = "vector.reduce.umax",
        ReduceFAdd = "vector.reduce.fadd",
        ReduceFMul = "vector.reduce.fmul",
        ReduceFMin = "vector.reduce.fmin",
        ReduceFMax = "vector.reduce.fmax",
        ReduceFMinimum = "vector.reduce.fminimum",
        ReduceFMaximum = "vector.reduce.fmaximum",
        VectorReverse = "vector.reverse",
        VectorExtract = "vector.extract",
        VectorInsert = "vector.insert",
        ActiveLaneMask = "get.active.lane.mask",
        CttzElts = "experimental.cttz.elts",
        PtrMask = "ptrmask",
        ThreadLocalAddress = "threadlocal.address",
        ThreadPointer = "thread.pointer",
        FrameAddress = "frameaddress",
        ReturnAddress = "returnaddress",
        ObjectSize = "objectsize",
        IsConstant = "is.constant",
        EhTypeId = "eh.typeid.for",
        Expect = "expect",
        Memcpy = "memcpy",
        Memmove = "memmove",
        Memset = "memset",
        MaskedLoad = "masked.load",
        MaskedStore = "masked.store",
        MaskedGather = "masked.gather",
        MaskedScatter = "masked.scatter",
        MaskedExpandLoad = "masked.expandload",
        MaskedCompressStore = "masked.compressstore",
        LoadRelative = "load.relative",
        VaStart = "va_start",
        VaEnd = "va_end",
        VaCopy = "va_copy",
        StackSave = "stacksave",
        StackRestore = "stackrestore",
        LifetimeStart = "lifetime.start",
        LifetimeEnd = "lifetime.end",
        Assume = "assume",
        Prefetch = "prefetch",
        Trap = "trap",
        DebugTrap = "debugtrap",
        UbsanTrap = "ubsantrap",
        ReadCycleCounter = "readcyclecounter",
        ReadRegister = "read_register",
        WriteRegister = "write_register",
        GetRounding = "get.rounding",
        ClearCache = "clear_cache",
        /// Gives its first argument: annotations and the like.
        Identity = "ssa.copy",
        /// Does nothing that a back end must keep. Its result, if it has one, is undefined.
        Nothing = "donothing",
        /// A target's intrinsic, or an unknown one: see its global's name.
        Other = "",
    }
}

impl Intrinsic {
    /// What a function of this name is. `None` unless the name starts with `llvm.`.
    pub fn of_function(name: &str) -> Option<Intrinsic> {
        let mut stem = name.strip_prefix("llvm.")?;
        // The types that follow the name are cut off one by one.
        loop {
            if let Some(intrinsic) = Intrinsic::from_name(stem).or_else(|| Intrinsic::from_synonym(stem)) {
                return Some(intrinsic);
            }
            match stem.rsplit_once('.') {
                Some((rest, suffix)) if is_mangled_type(suffix) || rest.contains(".p0s_") => stem = rest,
                _ => return Some(Intrinsic::Other),
            }
        }
    }

    fn from_synonym(stem: &str) -> Option<Intrinsic> {
        Some(match stem {
            "memcpy.inline" => Intrinsic::Memcpy,
            "memset.inline" => Intrinsic::Memset,
            "read_volatile_register" => Intrinsic::ReadRegister,
            "write_volatile_register" => Intrinsic::WriteRegister,
            "flt.rounds" => Intrinsic::GetRounding,
            "expect.with.probability" => Intrinsic::Expect,
            "experimental.vector.reverse" => Intrinsic::VectorReverse,
            "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "arithmetic.fence" => Intrinsic::Identity,
            "dbg.value"
            | "dbg.declare"
            | "dbg.label"
            | "dbg.assign"
            | "dbg.addr"
            | "sideeffect"
            | "var.annotation"
            | "invariant.start"
            | "invariant.end"
            | "experimental.noalias.scope.decl"
            | "pseudoprobe"
            | "fake.use"
            | "codeview.annotation" => Intrinsic::Nothing,
            _ => return None,
        })
    }

    pub fn is_fixed_point(self) -> bool {
        (Intrinsic::SMulFix as u8..=Intrinsic::UDivFixSat as u8).contains(&(self as u8))
    }

    /// Whether it does nothing but compute a value from its arguments.
    pub fn is_pure(self) -> bool {
        self as u8 <= Intrinsic::Expect as u8 || self == Intrinsic::Identity
    }
}

/// Such as `i32`, `v4f32`, `p0` or `bf16`.
fn is_mangled_type(word: &str) -> bool {
    let number = word.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
    let letters = &word[..word.len() - number.len()];
    number.starts_with(|digit: char| digit.is_ascii_digit())
        && matches!(letters, "i" | "f" | "bf" | "ppcf" | "p" | "v" | "nxv" | "a")
}
