//! The instructions that do the work of two: accumulation, shifts that narrow, operands that widen, products with a
//! lane, and logic with a complement. A rule only proposes a form. It applies if the table has it.

use super::Lowering;
use super::recipe::Arg::{Imm, Lane, Reg, Tied, Zero};
use super::recipe::Recipe;
use crate::lir::{Op, Type, Value};

/// The outer instruction, the one that gives its second operand, and the two together.
const ACCUMULATING: [[&str; 3]; 11] = [
    ["vadd", "vmul", "vmla"],
    ["vsub", "vmul", "vmls"],
    ["vadd", "vmull", "vmlal"],
    ["vsub", "vmull", "vmlsl"],
    ["vqadd", "vqdmull", "vqdmlal"],
    ["vqsub", "vqdmull", "vqdmlsl"],
    ["vadd", "vabd", "vaba"],
    ["vadd", "vabdl", "vabal"],
    ["vadd", "vshr", "vsra"],
    ["vadd", "vrshr", "vrsra"],
    ["vadd", "vpaddl", "vpadal"],
];

const NARROWING: [[&str; 3]; 6] = [
    ["vmovn", "vshr", "vshrn"],
    ["vmovn", "vrshr", "vrshrn"],
    ["vqmovn", "vshr", "vqshrn"],
    ["vqmovn", "vrshr", "vqrshrn"],
    ["vqmovun", "vshr", "vqshrun"],
    ["vqmovun", "vrshr", "vqrshrun"],
];

fn together(table: &[[&'static str; 3]], outer: &Recipe, inner: &Recipe) -> Option<&'static str> {
    table.iter().find(|row| row[0] == outer.stem && row[1] == inner.stem).map(|row| row[2])
}

/// The two operands, and then the same exchanged if that gives the same result.
fn orders(recipe: &Recipe) -> impl Iterator<Item = (Value, Value)> + use<> {
    let commutes = matches!(recipe.stem, "vadd" | "vqadd" | "vand" | "vorr" | "veor") || recipe.stem.contains("mul");
    let both = if let [Reg(x), Reg(y)] = recipe.args[..] { Some([(x, y), (y, x)]) } else { None };
    both.into_iter().flatten().take(1 + usize::from(commutes))
}

impl Lowering<'_, '_> {
    pub fn fused(&self, ty: Type, recipe: &Recipe) -> Option<Recipe> {
        let rules = [
            Self::accumulation,
            Self::narrowing_shift,
            Self::high_half,
            Self::widening,
            Self::by_lane,
            Self::with_complement,
            Self::bit_test,
            Self::bit_select,
        ];
        rules.iter().filter_map(|rule| rule(self, recipe)).find(|fused| fused.opcode(self.b.func, ty).is_some())
    }

    /// The instruction that makes a value, if the current one is its only user.
    pub fn sole(&self, value: Value) -> Option<&Recipe> {
        if self.dies(value) { self.facts.recipes.get(&value) } else { None }
    }

    /// The operands of such a bitwise instruction, whatever lanes it was written for.
    fn sole_bitwise(&self, value: Value, stem: &str) -> Option<&Recipe> {
        self.sole(self.uncast(value)).filter(|made| made.stem == stem && made.bits == 0 && self.dies(value))
    }

    fn uncast(&self, mut value: Value) -> Value {
        while self.b.func.op(value) == Op::Bitcast && self.b.ty(self.b.func.arg(value, 0)).is_vector() {
            value = self.b.func.arg(value, 0);
        }
        value
    }

    fn accumulation(&self, outer: &Recipe) -> Option<Recipe> {
        if (outer.kind == "f" && !self.facts.subtarget.tuning().has_fast_vmla) || outer.kind == "u" {
            return None;
        }
        orders(outer).find_map(|(sum, term)| {
            let inner =
                self.sole(term).filter(|inner| inner.kind != "p" && (inner.kind != "f" || inner.stem == "vmul"))?;
            let mut fused = inner.renamed(together(&ACCUMULATING, outer, inner)?);
            fused.args.insert(0, Tied(sum));
            Some(fused)
        })
    }

    fn narrowing_shift(&self, outer: &Recipe) -> Option<Recipe> {
        let [Reg(x)] = outer.args[..] else { return None };
        let inner = self.sole(x).filter(|inner| outer.kind == "i" || outer.kind == inner.kind)?;
        let stem = together(&NARROWING, outer, inner)?;
        (2 * inner.immediate() as u32 <= inner.bits).then(|| Recipe { kind: outer.kind, ..inner.renamed(stem) })
    }

    /// A narrowing shift of a sum. The carry that a rounding shift keeps lies among the bits that are cut off.
    fn high_half(&self, outer: &Recipe) -> Option<Recipe> {
        let ("vshrn", &[Reg(x), Imm(count)]) = (outer.stem, &outer.args[..]) else { return None };
        let inner = self.sole(x)?;
        match (inner.stem, &inner.args[..]) {
            ("vadd", &[value, Reg(half)]) if self.b.func.constant(half) == Some(1 << (count - 1)) => {
                Some(Recipe::new("vrshrn", "i", outer.bits, &[value, Imm(count)]))
            }
            ("vadd", _) if 2 * count == outer.bits => Some(inner.renamed("vaddhn")),
            ("vsub", _) if 2 * count == outer.bits => Some(inner.renamed("vsubhn")),
            _ => None,
        }
    }

    fn widening(&self, outer: &Recipe) -> Option<Recipe> {
        let extension = |value| self.facts.recipes.get(&value).filter(|made| made.stem == "vmovl");
        let (long, wide) = match (outer.stem, outer.kind, &outer.args[..]) {
            ("vmovl", "u", &[Reg(x)]) => return self.sole(x).filter(|x| x.stem == "vabd").map(|x| x.renamed("vabdl")),
            ("vshl", "i", &[Reg(x), Imm(count)]) => {
                let x = extension(x).filter(|x| (1..=x.bits).contains(&count))?;
                return Some(Recipe::new(
                    "vshll",
                    if count == x.bits { "i" } else { x.kind },
                    x.bits,
                    &[x.args[0], Imm(count)],
                ));
            }
            ("vadd", "i", _) => ("vaddl", Some("vaddw")),
            ("vsub", "i", _) => ("vsubl", Some("vsubw")),
            ("vmul", "i", _) => ("vmull", None),
            _ => return None,
        };
        orders(outer).find_map(|(x, y)| match (extension(x), extension(y)?) {
            (Some(x), y) if x.kind == y.kind => Some(Recipe::new(long, y.kind, y.bits, &[x.args[0], y.args[0]])),
            (_, y) => Some(Recipe::new(wide?, y.kind, y.bits, &[Reg(x), y.args[0]])),
        })
    }

    fn by_lane(&self, outer: &Recipe) -> Option<Recipe> {
        if !outer.stem.contains("mul") {
            return None;
        }
        orders(outer).find_map(|(x, y)| {
            let splat = self.facts.recipes.get(&y).filter(|made| made.stem == "vdup" && made.bits == outer.bits)?;
            let [lane @ Lane(..)] = splat.args[..] else { return None };
            Some(Recipe::new(outer.stem, outer.kind, outer.bits, &[Reg(x), lane]))
        })
    }

    fn with_complement(&self, outer: &Recipe) -> Option<Recipe> {
        let &(_, stem) = [("vand", "vbic"), ("vorr", "vorn")].iter().find(|(plain, _)| *plain == outer.stem)?;
        orders(outer).find_map(|(x, y)| {
            let complement = self.facts.recipes.get(&self.uncast(y)).filter(|made| made.stem == "vmvn")?;
            Some(Recipe::bitwise(stem, &[Reg(x), complement.args[0]]))
        })
    }

    fn bit_test(&self, outer: &Recipe) -> Option<Recipe> {
        let ("vmvn", &[Reg(x)]) = (outer.stem, &outer.args[..]) else { return None };
        let compare = self.sole(x).filter(|made| (made.stem, made.kind) == ("vceq", "i"))?;
        let [Reg(tested), Zero] = compare.args[..] else { return None };
        let both = self.sole_bitwise(tested, "vand").map_or([Reg(tested); 2], |and| [and.args[0], and.args[1]]);
        Some(Recipe::new("vtst", "", compare.bits, &both))
    }

    /// For the mask `a & b == 0`, the one instruction that gives its complement.
    pub fn complement_by_bit_test(&self, mask: Value) -> Option<Recipe> {
        let compare = self.sole(mask).filter(|made| (made.stem, made.kind) == ("vceq", "i"))?;
        let [Reg(tested), Zero] = compare.args[..] else { return None };
        Some(Recipe::new("vtst", "", compare.bits, &self.sole_bitwise(tested, "vand")?.args))
    }

    /// `mask & a | b & ~mask`, and `(a ^ b) & mask ^ b`.
    fn bit_select(&self, outer: &Recipe) -> Option<Recipe> {
        if !matches!(outer.stem, "vorr" | "veor") {
            return None;
        }
        let is_same = |a, b| self.uncast(a) == self.uncast(b);
        orders(outer).find_map(|(x, y)| {
            orders(self.sole_bitwise(x, "vand")?).find_map(|(mask, chosen)| {
                let (if_true, if_false) = match self.sole_bitwise(y, "vbic").map(|made| &made.args[..]) {
                    Some(&[Reg(other), Reg(same)]) if is_same(mask, same) => (chosen, other),
                    _ if outer.stem == "veor" => {
                        orders(self.sole_bitwise(chosen, "veor")?).find(|&(_, b)| is_same(b, y))?
                    }
                    _ => return None,
                };
                Some(self.blend_recipe(mask, if_true, if_false))
            })
        })
    }
}
