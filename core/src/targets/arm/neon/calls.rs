//! Calls of NEON's intrinsics. The types of a call pick among the forms of its instruction.

use super::Lowering;
use super::intrinsics::{NO_INSTRUCTION, Row, Shape, Structure, find, own_name, shift};
use super::recipe::Arg::{Imm, Listed, Reg, Tied};
use super::recipe::Recipe;
use crate::lir::{CallId, Extension, LaneType, Type, Value, Values};
use crate::mir::{MemAccess, MemFlags};
use crate::targets::arm::subtarget::Features;

impl Lowering<'_, '_> {
    /// None if the call is left to the selector.
    pub fn intrinsic(&mut self, node: Value, call: CallId) -> Result<Option<Value>, &'static str> {
        let (name, args) = (&self.b.func.calls[call].intrinsic, Values::from_slice(self.b.func.args(node)));
        if let Some(access) = Structure::named(name) {
            return if access.vectors == 1 {
                self.single_access(node, access, &args).map(Some).ok_or(NO_INSTRUCTION)
            } else {
                Ok(None)
            };
        }
        let Some((_, row)) = own_name(name).and_then(find) else { return Ok(None) };
        let has_one_result = self.b.func.results(node).count() == 1;
        has_one_result.then(|| self.computation(row, self.b.ty(node), args)).flatten().map(Some).ok_or(NO_INSTRUCTION)
    }

    /// `vld1` and `vst1` are ordinary accesses.
    fn single_access(&mut self, node: Value, access: Structure, args: &[Value]) -> Option<Value> {
        let ((true, &[address, align]) | (false, &[address, _, align])) = (access.loads, args) else { return None };
        let ty = self.b.ty(if access.loads { node } else { args[1] });
        let align =
            u32::try_from(self.b.func.constant(align)?).ok().filter(|align| align.is_power_of_two()).unwrap_or(1);
        if !ty.is_vector()
            || self.b.ty(address) != Type::I32
            || self.b.func.results(node).count() != usize::from(access.loads)
        {
            None
        } else if access.loads {
            Some(self.b.load(ty, address, MemAccess::new(MemFlags::LOAD, ty.bytes(), align), Extension::Zero))
        } else {
            self.b.store(address, args[1], MemAccess::new(MemFlags::STORE, ty.bytes(), align));
            Some(node)
        }
    }

    fn computation(&mut self, row @ (_, stem, mut kind, shape): Row, ty: Type, mut args: Values) -> Option<Value> {
        let words = Type::vector(LaneType::I32, 4);
        if stem.starts_with("sha1") {
            // The state's fifth word goes in the first lane of a register of its own.
            for arg in args.iter_mut().filter(|arg| self.b.func.ty(**arg) == Type::I32).collect::<Vec<_>>() {
                *arg = self.b.splat(words, *arg);
            }
            if ty == Type::I32 {
                let result = self.computation(row, words, args)?;
                return Some(self.b.extract(result, 0));
            }
        }
        let count = if shape == Shape::FixedPoint { self.b.func.constant(args.pop()?) } else { None };
        let (&first, &last) = args.first().zip(args.last())?;
        let (source, is_vector) = (self.b.ty(last), |ty: Type| ty.is_vector() && !ty.is_mask());
        if !is_vector(ty) || !args.iter().all(|&arg| is_vector(self.b.ty(arg))) {
            return None;
        } else if source.has_float_lanes() {
            kind = "f";
        }
        let mut recipe = Recipe::new(stem, kind, source.lane_bits(), &[]);
        recipe.args.extend(args.iter().copied().map(Reg));
        let is_tied = shape == Shape::Accumulating || stem == "vtbx" || shape == shift("vsli", "vsri");
        match shape {
            Shape::Accumulating
                if stem == "vbsl" && args.len() == 3 && args.iter().all(|&arg| self.b.ty(arg) == ty) =>
            {
                return self.make(ty, self.blend_recipe(first, args[1], last));
            }
            Shape::Shift { left, right } => self.take_constant_count(&mut recipe, ty, [left, right]),
            Shape::FixedPoint => recipe.args.push(Imm(count.filter(|count| (1..=32).contains(count))? as u32)),
            Shape::Lookup if args.iter().all(|&arg| self.b.ty(arg).bits() == 64) => {
                recipe.args = args[..args.len() - 1].iter().copied().map(Listed).chain([Reg(last)]).collect();
            }
            _ => {}
        }
        if is_tied {
            recipe.args[0] = Tied(Some(first).filter(|&first| self.b.ty(first) == ty)?);
        }
        // These forms belong to extensions that the subtarget does not track.
        let needs_more = source.lane() == Some(LaneType::F16)
            || (kind, recipe.bits) == ("p", 64) && !self.facts.subtarget.has(Features::CRYPTO);
        if needs_more { None } else { self.make(ty, recipe) }
    }

    /// Turns a shift by a register into one by a constant, if there is one for its count.
    fn take_constant_count(&self, recipe: &mut Recipe, ty: Type, [left, right]: [&'static str; 2]) {
        let Some(Reg(counts)) = recipe.args.last().copied() else { return };
        let (stem, count) = match self.b.func.constant(counts) {
            Some(count) if (0..ty.lane_bits().into()).contains(&count) => (left, count),
            Some(count) if (-i64::from(ty.lane_bits())..0).contains(&count) => (right, -count),
            _ => return,
        };
        recipe.args.pop();
        recipe.args.push(Imm(count as u32));
        (recipe.stem, recipe.kind) = (stem, if stem == "vshl" { "i" } else { recipe.kind });
    }
}
