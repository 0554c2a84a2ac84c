//! The instructions for generic operations.

use smallvec::SmallVec;

use super::Lowering;
use super::recipe::Arg::{self, Imm, Lane, Reg, Tied, Zero};
use super::recipe::Recipe;
use crate::lir::{Cond, Extension, Flags, FloatCond, LaneType, MathFn, Op, Type, Value, Values, involves_vector};
use crate::targets::arm::instr::neon::{VectorImm, replicate};
use crate::targets::arm::subtarget::Features;

fn signedness(extension: Extension) -> &'static str {
    if extension == Extension::Sign { "s" } else { "u" }
}

/// The stem and the kind of the instruction that takes an operation's operands as they are.
fn direct(op: Op) -> Option<(&'static str, &'static str)> {
    use Op::*;
    Some(match op {
        Add => ("vadd", "i"),
        Sub => ("vsub", "i"),
        Mul => ("vmul", "i"),
        SMin => ("vmin", "s"),
        UMin => ("vmin", "u"),
        SMax => ("vmax", "s"),
        UMax => ("vmax", "u"),
        Abs => ("vabs", "s"),
        SAddSat => ("vqadd", "s"),
        UAddSat => ("vqadd", "u"),
        SSubSat => ("vqsub", "s"),
        USubSat => ("vqsub", "u"),
        SMulWide => ("vmull", "s"),
        UMulWide => ("vmull", "u"),
        FixedPointMul => ("vqrdmulh", "s"),
        Average { extension, rounds_up } => (if rounds_up { "vrhadd" } else { "vhadd" }, signedness(extension)),
        AbsDiff(extension) => ("vabd", signedness(extension)),
        LeadingZeros => ("vclz", "i"),
        ShlLanes => ("vshl", "u"),
        SExt => ("vmovl", "s"),
        ZExt => ("vmovl", "u"),
        Truncate => ("vmovn", "i"),
        TruncateSat(extension) => (if extension == Extension::Sign { "vqmovn" } else { "vqmovun" }, "s"),
        FAdd => ("vadd", "f"),
        FSub => ("vsub", "f"),
        FMul => ("vmul", "f"),
        FNeg => ("vneg", "f"),
        FAbs => ("vabs", "f"),
        FMin => ("vminnm", "f"),
        FMax => ("vmaxnm", "f"),
        Math(MathFn::Floor) => ("vrintm", "f"),
        Math(MathFn::Ceil) => ("vrintp", "f"),
        Math(MathFn::Trunc) => ("vrintz", "f"),
        Math(MathFn::Rint) => ("vrintn", "f"),
        Math(MathFn::Round) => ("vrinta", "f"),
        FloatToSigned => ("vcvt.s32", "f"),
        FloatToUnsigned => ("vcvt.u32", "f"),
        SignedToFloat => ("vcvt.f32", "s"),
        UnsignedToFloat => ("vcvt.f32", "u"),
        _ => return None,
    })
}

impl Lowering<'_, '_> {
    /// None if the node stays as it is.
    pub fn operation(&mut self, node: Value) -> Option<Value> {
        use Op::*;
        let (op, ty, args) = (self.b.func.op(node), self.b.ty(node), Values::from_slice(self.b.func.args(node)));
        let (x, y) = (*args.first()?, *args.last()?);
        if !involves_vector(self.b.func, ty, &args) {
            return self.extended_lane(op, x, y);
        }
        let bits = self.b.ty(x).lane_bits();
        match op {
            And | Or | Xor => self.logic(op, ty, x, y),
            Sub if self.b.func.constant(x) == Some(0) && bits < 64 => self.plain("vneg", "s", ty, &[y]),
            Shl | LShr | AShr => self.shift(op, x, y),
            LShrLanes | AShrLanes => {
                let negated = self.negated_counts(y)?;
                self.plain("vshl", if op == AShrLanes { "s" } else { "u" }, ty, &[x, negated])
            }
            SExt if self.b.ty(x).is_mask() => Some(self.retyped(x, ty)),
            Cmp(cond) if bits == 64 => self.compare_double_words(cond, ty, x, y),
            Cmp(cond) => self.compare(cond, if cond.is_signed() { "s" } else { "u" }, ty, x, y),
            FCmp(cond) => self.compare_floats(cond, ty, x, y),
            Blend => self.blend(ty, x, args[1], y),
            CountOnes => self.count_ones(x),
            Fma => self.fused_multiply_add(y, x, args[1]),
            FAdd | FSub if let Some(contracted) = self.contracted(node, op, x, y) => Some(contracted),
            Shuffle(list) => self.shuffle(ty, [x, y], self.b.func.picks(list)),
            Splat => self.splat_of_lane(ty, x),
            ExtractLane if self.b.func.constant(y).is_none() => self.extract_anywhere(x, y),
            InsertLane if self.b.func.constant(y).is_none() => self.insert_anywhere(x, args[1], y),
            _ => direct(op).and_then(|(stem, kind)| self.plain(stem, kind, ty, &args)),
        }
    }

    /// An instruction whose operands are all registers.
    pub fn plain(&mut self, stem: &'static str, kind: &'static str, ty: Type, args: &[Value]) -> Option<Value> {
        let regs: SmallVec<[Arg; 4]> = args.iter().copied().map(Reg).collect();
        self.make(ty, Recipe::new(stem, kind, self.b.ty(*args.last()?).lane_bits(), &regs))
    }

    fn logic(&mut self, op: Op, ty: Type, x: Value, y: Value) -> Option<Value> {
        let pattern = self.b.func.constant(y).map(|lane| replicate(lane as u64, ty.lane_bits()));
        let (stem, with_immediate, set_bits) = match op {
            Op::Xor if pattern == Some(u64::MAX) => return self.make(ty, Recipe::bitwise("vmvn", &[Reg(x)])),
            Op::Xor => ("veor", "", None),
            Op::And => ("vand", "vbic", pattern.map(|kept| !kept)),
            _ => ("vorr", "vorr", pattern),
        };
        match set_bits.and_then(VectorImm::of_one_byte) {
            Some(imm) if self.dies(x) => {
                self.make(ty, Recipe::new(with_immediate, "i", imm.lane_bits, &[Tied(x), Imm(imm.encoded)]))
            }
            _ => self.make(ty, Recipe::bitwise(stem, &[Reg(x), Reg(y)])),
        }
    }

    /// The three instructions differ in which input they overwrite.
    pub fn blend_recipe(&self, mask: Value, if_true: Value, if_false: Value) -> Recipe {
        if self.dies(if_false) {
            Recipe::bitwise("vbit", &[Tied(if_false), Reg(if_true), Reg(mask)])
        } else if self.dies(if_true) {
            Recipe::bitwise("vbif", &[Tied(if_true), Reg(if_false), Reg(mask)])
        } else {
            Recipe::bitwise("vbsl", &[Tied(mask), Reg(if_true), Reg(if_false)])
        }
    }

    pub fn blend(&mut self, ty: Type, mask: Value, if_true: Value, if_false: Value) -> Option<Value> {
        if let Some(complement) = self.complement_by_bit_test(mask).and_then(|test| self.make(self.b.ty(mask), test)) {
            return self.blend(ty, complement, if_false, if_true);
        }
        let recipe = match [if_true, if_false].map(|arm| self.b.func.constant(arm)) {
            [_, Some(0)] => Recipe::bitwise("vand", &[Reg(if_true), Reg(mask)]),
            [Some(0), _] => Recipe::bitwise("vbic", &[Reg(if_false), Reg(mask)]),
            [Some(-1), _] => Recipe::bitwise("vorr", &[Reg(if_false), Reg(mask)]),
            [_, Some(-1)] => Recipe::bitwise("vorn", &[Reg(if_true), Reg(mask)]),
            _ => self.blend_recipe(mask, if_true, if_false),
        };
        self.make(ty, recipe)
    }

    /// A shift by a register takes the low byte of each lane as its count, and goes right if that is negative.
    fn shift(&mut self, op: Op, x: Value, count: Value) -> Option<Value> {
        let (ty, kind) = (self.b.ty(x), if op == Op::AShr { "s" } else { "u" });
        let recipe = match (self.b.func.constant(count).map(|count| count as u32 % ty.lane_bits()), op) {
            (Some(0), _) => return Some(x),
            (Some(count), Op::Shl) => Recipe::new("vshl", "i", ty.lane_bits(), &[Reg(x), Imm(count)]),
            (Some(count), _) => Recipe::new("vshr", kind, ty.lane_bits(), &[Reg(x), Imm(count)]),
            (None, _) => {
                let count = if op == Op::Shl { count } else { self.b.subtract_from(0, count) };
                let counts = self.b.splat(ty.regrouped(8), count);
                Recipe::new("vshl", kind, ty.lane_bits(), &[Reg(x), Reg(counts)])
            }
        };
        self.make(ty, recipe)
    }

    fn negated_counts(&mut self, counts: Value) -> Option<Value> {
        let ty = self.b.ty(counts);
        match self.b.func.lane_constants(counts) {
            Some(lanes) => Some(self.b.vector_constant(ty, |lane| lanes[lane as usize].wrapping_neg())),
            None => self.make(ty, Recipe::new("vneg", "s", ty.lane_bits().min(32), &[Reg(counts)])),
        }
    }

    /// `kind` is that of an ordering.
    fn compare(&mut self, cond: Cond, kind: &'static str, ty: Type, x: Value, y: Value) -> Option<Value> {
        let (bits, is_zero) = (ty.lane_bits(), |value| self.b.func.constant(value) == Some(0));
        let (stem, is_less) = match cond.unsigned() {
            Cond::Ugt => ("vcgt", false),
            Cond::Uge => ("vcge", false),
            Cond::Ult => ("vclt", true),
            Cond::Ule => ("vcle", true),
            _ => ("vceq", false),
        };
        let kind = if cond == Cond::Eq && kind != "f" { "i" } else { kind };
        if cond == Cond::Slt && kind == "s" && is_zero(y) && self.b.func.bits(x).signed_width(self.b.ty(x)) == 1 {
            Some(self.retyped(x, ty))
        } else if kind != "u" && is_zero(y) {
            self.make(ty, Recipe::new(stem, kind, bits, &[Reg(x), Zero]))
        } else if is_less || (kind != "u" && is_zero(x)) {
            let (swapped, x, y) = (cond.swapped(), y, x);
            self.compare(swapped, kind, ty, x, y)
        } else {
            self.make(ty, Recipe::new(stem, kind, bits, &[Reg(x), Reg(y)]))
        }
    }

    fn compare_floats(&mut self, cond: FloatCond, ty: Type, x: Value, y: Value) -> Option<Value> {
        let conds = [Cond::Eq, Cond::Sgt, Cond::Sge, Cond::Slt, Cond::Sle];
        if let Some(&cond) = conds.get(usize::from(cond.0) - 1) {
            return self.compare(cond, "f", ty, x, y);
        }
        // What is left is "less or greater", and "ordered".
        let less = self.compare(Cond::Slt, "f", ty, x, y)?;
        let others = self.compare(conds[usize::from(cond.0 & 3) - 1], "f", ty, x, y)?;
        self.make(ty, Recipe::bitwise("vorr", &[Reg(less), Reg(others)]))
    }

    /// NEON compares no lanes of 64 bits, but it subtracts them with saturation.
    fn compare_double_words(&mut self, cond: Cond, ty: Type, x: Value, y: Value) -> Option<Value> {
        let (words, both) = match cond {
            Cond::Slt => {
                let is_zero = self.b.func.constant(y) == Some(0);
                let difference = if is_zero { x } else { self.plain("vqsub", "s", self.b.ty(x), &[x, y])? };
                return self.make(ty, Recipe::new("vshr", "s", 64, &[Reg(difference), Imm(63)]));
            }
            Cond::Ugt => {
                let excess = self.plain("vqsub", "u", self.b.ty(x), &[x, y])?;
                (Recipe::new("vtst", "", 32, &[Reg(excess), Reg(excess)]), "vorr")
            }
            _ => (Recipe::new("vceq", "i", 32, &[Reg(x), Reg(y)]), "vand"),
        };
        let words = self.make(ty, words)?;
        self.facts.uses[words] = 2;
        let exchanged = self.make(ty, Recipe::new("vrev64", "", 32, &[Reg(words)]))?;
        self.make(ty, Recipe::bitwise(both, &[Reg(words), Reg(exchanged)]))
    }

    fn count_ones(&mut self, x: Value) -> Option<Value> {
        let ty = self.b.ty(x);
        let mut counts = self.make(ty.regrouped(8), Recipe::new("vcnt", "", 8, &[Reg(x)]))?;
        while self.b.ty(counts) != ty {
            counts = self.plain("vpaddl", "u", ty.regrouped(2 * self.b.ty(counts).lane_bits()), &[counts])?;
        }
        Some(counts)
    }

    fn fused_multiply_add(&mut self, sum: Value, x: Value, y: Value) -> Option<Value> {
        let negated =
            |factor| self.facts.recipes.get(&factor).filter(|made| made.stem == "vneg").map(|made| made.args[0]);
        let (stem, factors) = match (negated(x), negated(y)) {
            (Some(x), _) => ("vfms", [x, Reg(y)]),
            (_, Some(y)) => ("vfms", [Reg(x), y]),
            _ => ("vfma", [Reg(x), Reg(y)]),
        };
        self.make(self.b.ty(sum), Recipe::new(stem, "f", 32, &[Tied(sum), factors[0], factors[1]]))
    }

    /// A sum with a product in it, if the program lets the two be rounded once.
    fn contracted(&mut self, node: Value, op: Op, x: Value, y: Value) -> Option<Value> {
        let may_fuse = |value: Value| self.b.func[value].flags.contains(Flags::CONTRACT);
        let mut orders = [(x, y), (y, x)].into_iter().take(if op == Op::FAdd { 2 } else { 1 });
        let is_product = |value| self.sole(value).is_some_and(|made| made.stem == "vmul") && may_fuse(value);
        let (sum, product) = orders.find(|&(_, product)| is_product(product))?;
        let factors = &self.facts.recipes[&product].args;
        let recipe =
            Recipe::new(if op == Op::FAdd { "vfma" } else { "vfms" }, "f", 32, &[Tied(sum), factors[0], factors[1]]);
        if may_fuse(node) && self.facts.subtarget.has(Features::VFP4) {
            self.make(self.b.ty(node), recipe)
        } else {
            None
        }
    }

    /// The `d` register and the lane that a scalar was taken from.
    fn source_lane(&self, scalar: Value) -> Option<(Value, u32)> {
        let (Op::ExtractLane, &[vector, index]) = (self.b.func.op(scalar), self.b.func.args(scalar)) else {
            return None;
        };
        Some((vector, self.b.func.constant(index)? as u32))
    }

    fn splat_of_lane(&mut self, ty: Type, scalar: Value) -> Option<Value> {
        let (vector, lane) = self.source_lane(scalar).filter(|&(vector, _)| self.b.ty(vector).lane() == ty.lane())?;
        self.make(ty, Recipe::new("vdup", "", ty.lane_bits(), &[Lane(vector, lane)]))
    }

    /// The move of a narrow lane to a core register also extends it.
    fn extended_lane(&mut self, op: Op, x: Value, y: Value) -> Option<Value> {
        let (vector, lane) = self.source_lane(x)?;
        let ty = self.b.ty(vector);
        let kind = match op {
            Op::And if self.b.func.constant(y) == Some(ty.mask() as i64) => "u",
            Op::SignExtendLow(bits) if u32::from(bits) == ty.lane_bits() => "s",
            _ => return None,
        };
        self.make(Type::I32, Recipe::new("vmov", kind, ty.lane_bits(), &[Lane(vector, lane)]))
    }

    /// Shifts the lane down to the first place.
    fn extract_anywhere(&mut self, vector: Value, index: Value) -> Option<Value> {
        let ty = self.b.ty(vector);
        let distance = self.b.imm(Op::Shl, index, ty.lane_bits().ilog2().into());
        let whole = self.retyped(vector, Type::vector(LaneType::I64, 1));
        let lowered = self.shift(Op::LShr, whole, distance)?;
        let lowered = self.retyped(lowered, ty);
        Some(self.b.extract(lowered, 0))
    }

    fn insert_anywhere(&mut self, vector: Value, scalar: Value, index: Value) -> Option<Value> {
        let ty = self.b.ty(vector);
        let (numbers, wanted) = (self.b.vector_constant(ty.as_int(), i64::from), self.b.splat(ty.as_int(), index));
        let (is_wanted, everywhere) =
            (self.plain("vceq", "i", ty.as_mask(), &[numbers, wanted])?, self.b.splat(ty, scalar));
        self.blend(ty, is_wanted, everywhere, vector)
    }
}
