//! NEON's instructions that compute lane by lane.
//!
//! All registers of an instruction have the same number of lanes, and its data type is that of the last one. So the
//! long, wide and narrow forms are nothing special: each lane is worked out exactly, and then cut to the result's width.

use super::float::{self, Conversion};
use super::{Action, DataType, estimates, extend, pure, saturate};
use crate::targets::arm::asm::Arg::{self, Core, Float, Imm};
use crate::targets::arm::asm::Instruction;
use crate::targets::arm::sim::cpu::{Cpu, Part};
use crate::targets::arm::sim::fpu::Fpu;

pub(super) fn action(inst: &Instruction<'_>) -> Option<Action> {
    if inst.name.starts_with("vcvt") {
        let fraction = if let Some(&Imm(fraction)) = inst.args.last() { Some(fraction) } else { None };
        let conversion = Conversion::of(inst.name, inst.types, fraction)?;
        return Shape::of(inst, conversion.from)?
            .each_lane(move |lane| conversion.apply(lane.fpu, lane.a as u64).into());
    }
    let ty = DataType::parse(if inst.types.is_empty() { "64" } else { inst.types })?;
    let shape = Shape::of(inst, ty)?;
    if let Some(format) = float::format(ty) {
        let operation = float::operation(inst.name)?;
        return shape.each_lane(move |l| operation(l.fpu, format, l.a as u64, l.b as u64, l.old as u64).into());
    }
    let operation: fn(&mut Lane<'_>) -> i128 = match (ty.letter, inst.name) {
        ('p', "vmul" | "vmull") if ty.bits == 8 => |l| (0..8).fold(0, |sum, bit| sum ^ (l.a * (l.b & 1 << bit))),
        ('p', _) => return None,
        _ => integer_operation(inst.name)?,
    };
    shape.each_lane(operation)
}

fn integer_operation(name: &str) -> Option<fn(&mut Lane<'_>) -> i128> {
    Some(match name {
        "vmov" | "vmovl" | "vmovn" | "vdup" => |l| l.a,
        "vmvn" => |l| !l.a,
        "vand" => |l| l.a & l.b,
        "vbic" => |l| l.a & !l.b,
        "vorr" => |l| l.a | l.b,
        "vorn" => |l| l.a | !l.b,
        "veor" => |l| l.a ^ l.b,
        "vbsl" => |l| select(l.old, l.a, l.b),
        "vbit" => |l| select(l.b, l.a, l.old),
        "vbif" => |l| select(l.b, l.old, l.a),

        "vadd" | "vaddl" | "vaddw" | "vpadd" | "vpaddl" => |l| l.a + l.b,
        "vpadal" => |l| l.old + l.a + l.b,
        "vsub" | "vsubl" | "vsubw" => |l| l.a - l.b,
        "vhadd" => |l| (l.a + l.b) >> 1,
        "vrhadd" => |l| round(l.a + l.b, 1),
        "vhsub" => |l| (l.a - l.b) >> 1,
        "vaddhn" => |l| (l.a + l.b) >> l.bits,
        "vraddhn" => |l| round(l.a + l.b, l.bits.into()),
        "vsubhn" => |l| (l.a - l.b) >> l.bits,
        "vrsubhn" => |l| round(l.a - l.b, l.bits.into()),
        "vabd" | "vabdl" => |l| (l.a - l.b).abs(),
        "vaba" | "vabal" => |l| l.old + (l.a - l.b).abs(),
        "vabs" => |l| l.a.abs(),
        "vneg" => |l| -l.a,
        "vmax" | "vpmax" => |l| l.a.max(l.b),
        "vmin" | "vpmin" => |l| l.a.min(l.b),
        "vqadd" => |l| l.saturate(l.a + l.b),
        "vqsub" => |l| l.saturate(l.a - l.b),
        "vqabs" => |l| l.saturate(l.a.abs()),
        "vqneg" => |l| l.saturate(-l.a),
        "vqmovn" => |l| l.saturate(l.a),
        "vqmovun" => |l| l.saturate_unsigned(l.a),

        "vceq" => |l| -i128::from(l.a == l.b),
        "vcge" => |l| -i128::from(l.a >= l.b),
        "vcgt" => |l| -i128::from(l.a > l.b),
        "vcle" => |l| -i128::from(l.a <= l.b),
        "vclt" => |l| -i128::from(l.a < l.b),
        "vtst" => |l| -i128::from(l.a & l.b != 0),
        "vclz" => |l| (l.a.leading_zeros() + l.bits - 128).into(),
        "vcls" => |l| ((l.a ^ l.a >> 127).leading_zeros() + l.bits - 129).into(),
        "vcnt" => |l| l.a.count_ones().into(),
        "vrecpe" => |l| estimates::unsigned_reciprocal(l.a as u32).into(),
        "vrsqrte" => |l| estimates::unsigned_reciprocal_root(l.a as u32).into(),

        "vmul" | "vmull" => |l| l.a * l.b,
        "vmla" | "vmlal" => |l| l.old + l.a * l.b,
        "vmls" | "vmlsl" => |l| l.old - l.a * l.b,
        "vqdmulh" => |l| l.saturate((2 * l.a * l.b) >> l.bits),
        "vqrdmulh" => |l| l.saturate(round(2 * l.a * l.b, l.bits.into())),
        "vqdmull" => |l| l.saturate(2 * l.a * l.b),
        "vqdmlal" => |l| l.add_doubled_product(1),
        "vqdmlsl" => |l| l.add_doubled_product(-1),

        "vshl" | "vshll" => |l| l.shift(false),
        "vrshl" => |l| l.shift(true),
        "vqshl" => |l| l.saturate(l.shift(false)),
        "vqshlu" => |l| l.saturate_unsigned(l.shift(false)),
        "vqrshl" => |l| l.saturate(l.shift(true)),
        "vshr" | "vshrn" => |l| l.a >> l.b,
        "vrshr" | "vrshrn" => |l| round(l.a, l.b),
        "vsra" => |l| l.old + (l.a >> l.b),
        "vrsra" => |l| l.old + round(l.a, l.b),
        "vqshrn" => |l| l.saturate(l.a >> l.b),
        "vqrshrn" => |l| l.saturate(round(l.a, l.b)),
        "vqshrun" => |l| l.saturate_unsigned(l.a >> l.b),
        "vqrshrun" => |l| l.saturate_unsigned(round(l.a, l.b)),
        "vsli" => |l| select(-1 << l.b, l.a << l.b, l.old),
        "vsri" => |l| select(((1 << l.bits) - 1) >> l.b, l.a >> l.b, l.old),
        _ => return None,
    })
}

fn select(mask: i128, if_set: i128, if_clear: i128) -> i128 {
    if_set & mask | if_clear & !mask
}

/// Shifts right, and rounds a half upwards.
fn round(value: i128, count: i128) -> i128 {
    (value + (1 << count >> 1)) >> count
}

/// The operands in one lane, and the old value of the result.
struct Lane<'a> {
    a: i128,
    b: i128,
    old: i128,
    /// Of the result.
    bits: u32,
    is_signed: bool,
    fpu: &'a mut Fpu,
}

impl Lane<'_> {
    fn saturate(&mut self, value: i128) -> i128 {
        saturate(value, self.bits, self.is_signed, &mut self.fpu.has_saturated)
    }

    fn saturate_unsigned(&mut self, value: i128) -> i128 {
        saturate(value, self.bits, false, &mut self.fpu.has_saturated)
    }

    fn add_doubled_product(&mut self, sign: i128) -> i128 {
        let product = self.saturate(2 * self.a * self.b);
        self.saturate(self.old + sign * product)
    }

    /// Left by the low byte of `b`, which is signed.
    fn shift(&self, rounds: bool) -> i128 {
        match i128::from(self.b as i8).max(-65) {
            count if count >= self.bits.into() => self.a.signum() << self.bits,
            count @ 0.. => self.a << count,
            count if rounds => round(self.a, -count),
            count => self.a >> -count,
        }
    }
}

/// Where the lanes of an operand come from.
#[derive(Clone, Copy)]
enum LaneOperand {
    Vector(Part),
    /// These three are the same in every lane.
    Scalar(Part),
    Core(u8),
    Constant(u64),
    /// Every other lane of one register and then of a second, from this lane on.
    Alternate(Part, Option<Part>, u32),
}

struct Shape {
    to: Part,
    sources: [LaneOperand; 2],
    count: u32,
    ty: DataType,
}

impl Shape {
    fn of(inst: &Instruction<'_>, ty: DataType) -> Option<Shape> {
        let (to, rest) = inst.args.split_first()?;
        let (to, none) = (Part::of(*to)?, LaneOperand::Constant(0));
        let vector = |arg| Part::of(arg).map(LaneOperand::Vector);
        let scalar = |arg, lane| Part::of(arg)?.lane(lane, ty.bits).map(LaneOperand::Scalar);
        let alternate = |low, high| [0, 1].map(|first| LaneOperand::Alternate(low, high, first));
        let is_pairwise = inst.name.starts_with("vp");
        let sources = match *rest {
            [a] if is_pairwise => alternate(Part::of(a)?, None),
            [a, b] if is_pairwise => alternate(Part::of(a)?, Part::of(b)),
            [Imm(value)] if matches!(inst.name, "vorr" | "vbic") => {
                [LaneOperand::Vector(to), LaneOperand::Constant(value as u64)]
            }
            [Imm(value)] => [LaneOperand::Constant(value as u64), none],
            [Float(value)] => [LaneOperand::Constant(float::constant(value, ty.bits)), none],
            [Core(reg)] => [LaneOperand::Core(reg), none],
            [a] => [vector(a)?, none],
            [a, Arg::Lane(lane)] => [scalar(a, lane)?, none],
            [a, Imm(count @ 0..=64)] => [vector(a)?, LaneOperand::Constant(count as u64)],
            [a, b] => [vector(a)?, vector(b)?],
            [a, b, Arg::Lane(lane)] => [vector(a)?, scalar(b, lane)?],
            _ => return None,
        };
        let count = match sources {
            [_, LaneOperand::Vector(last)] | [LaneOperand::Vector(last), _] => last.bits() / ty.bits,
            [LaneOperand::Alternate(_, None, _), _] => to.bits() / ty.bits / 2,
            _ => to.bits() / ty.bits,
        };
        (8..=64).contains(&to.bits().checked_div(count)?).then_some(Shape { to, sources, count, ty })
    }

    /// The bits of all lanes, how far apart the lanes are, and how wide.
    fn read(&self, source: LaneOperand, cpu: &Cpu) -> (u128, u32, u32) {
        let bits = self.ty.bits;
        match source {
            LaneOperand::Vector(part) => (cpu.read(part), part.bits() / self.count, part.bits() / self.count),
            LaneOperand::Scalar(part) => (cpu.read(part), 0, bits),
            LaneOperand::Core(reg) => (cpu.get(reg).into(), 0, bits),
            LaneOperand::Constant(value) => (value.into(), 0, bits),
            LaneOperand::Alternate(low, high, first) => {
                let both = high.map_or(0, |high| cpu.read(high)) << 64 | cpu.read(low);
                (both >> (first * bits), 2 * bits, bits)
            }
        }
    }

    fn each_lane(self, operation: impl Fn(&mut Lane<'_>) -> i128 + 'static) -> Option<Action> {
        let (bits, is_signed) = (self.to.bits() / self.count, self.ty.is_signed());
        pure(move |cpu| {
            let operands =
                [self.sources[0], self.sources[1], LaneOperand::Vector(self.to)].map(|from| self.read(from, cpu));
            let result = cpu.fpu.as_neon(|fpu| {
                (0..self.count).fold(0, |result, nth| {
                    let [a, b, old] = operands.map(|(all, step, bits)| extend(all >> (nth * step), bits, is_signed));
                    let value = operation(&mut Lane { a, b, old, bits, is_signed, fpu });
                    result | (extend(value as u128, bits, false) as u128) << (nth * bits)
                })
            });
            cpu.write(self.to, result);
        })
    }
}
