//! Shuffles: one instruction where there is one, then each half of a `q` register by itself, and last a table lookup.

use super::Lowering;
use super::recipe::Arg::{Imm, Lane, Listed, Reg, Result, Tied};
use super::recipe::Recipe;
use crate::lir::{Op, Type, Value, Values};

type Picks = Vec<Option<u32>>;

/// A shuffle of two registers, seen in lanes of some width.
struct Shuffle {
    sources: [Value; 2],
    picks: Picks,
    bits: u32,
}

impl Shuffle {
    /// The same in lanes of twice the width, if neighbours stay together.
    fn widened(&self) -> Option<Shuffle> {
        let pair = |pair: &[Option<u32>]| match *pair {
            [low, high] if low.is_some_and(|low| low % 2 != 0) || high.is_some_and(|high| high % 2 == 0) => None,
            [Some(low), Some(high)] if high != low + 1 => None,
            [low, high] => Some(low.or(high).map(|pick| pick / 2)),
            _ => None,
        };
        Some(Shuffle { picks: self.picks.chunks(2).map(pair).collect::<Option<_>>()?, bits: 2 * self.bits, ..*self })
    }

    /// The two operands with which an instruction that puts lane `pattern(n)` of them in lane `n` gives this shuffle.
    fn operands_for(&self, pattern: impl Fn(u32) -> u32) -> Option<[Value; 2]> {
        let lanes = self.picks.len() as u32;
        let fits = |order: &[u32; 2]| {
            let given = |lane| order[(pattern(lane) / lanes) as usize] * lanes + pattern(lane) % lanes;
            self.picks.iter().zip(0..).all(|(pick, lane)| pick.is_none_or(|pick| pick == given(lane)))
        };
        [[0, 1], [1, 0], [0, 0], [1, 1]].into_iter().find(fits).map(|order| order.map(|nth| self.sources[nth as usize]))
    }

    /// An instruction that leaves its operands as they are.
    fn simple_recipe(&self) -> Option<Recipe> {
        let (lanes, bits) = (self.picks.len() as u32, self.bits);
        for (stem, group) in [("vrev16", 16), ("vrev32", 32), ("vrev64", 64)] {
            if group > bits
                && let Some([x, _]) = self.operands_for(|lane| lane ^ (group / bits - 1))
            {
                return Some(Recipe::new(stem, "", bits, &[Reg(x)]));
            }
        }
        (1..lanes).find_map(|start| {
            let [x, y] = self.operands_for(|lane| lane + start)?;
            Some(Recipe::new("vext", "", bits, &[Reg(x), Reg(y), Imm(start)]))
        })
    }

    /// An instruction that overwrites both operands, and so may serve a second shuffle too.
    fn exchanging_recipe(&self) -> Option<Recipe> {
        let lanes = self.picks.len() as u32;
        let pattern = |stem, which: u32, lane: u32| match stem {
            "vtrn" => lane / 2 * 2 + which + lane % 2 * lanes,
            "vzip" => (which * lanes + lane) / 2 + lane % 2 * lanes,
            _ => 2 * lane + which,
        };
        if self.bits >= 64 {
            return None;
        }
        let mut forms = ["vtrn", "vzip", "vuzp"].into_iter().flat_map(|stem| [(stem, 0), (stem, 1)]);
        forms.find_map(|(stem, which)| {
            let [x, y] = self.operands_for(|lane| pattern(stem, which, lane))?;
            Some(Recipe::new(stem, "", self.bits, &[Tied(x), Reg(y), Result(which)]))
        })
    }
}

impl Lowering<'_, '_> {
    pub fn shuffle(&mut self, ty: Type, mut sources: [Value; 2], mut picks: Picks) -> Option<Value> {
        let lanes = ty.lanes();
        for pick in &mut picks {
            *pick = pick.filter(|pick| self.b.func.op(sources[(pick / lanes) as usize]) != Op::Undef);
            *pick = pick.map(|pick| if sources[0] == sources[1] { pick % lanes } else { pick });
        }
        for (source, nth) in sources.iter_mut().zip(0..) {
            if !picks.iter().flatten().any(|pick| pick / lanes == nth) {
                *source = self.b.undef(ty);
            }
        }
        let own = Shuffle { sources, picks, bits: ty.lane_bits() };
        if let Some([unchanged, _]) = own.operands_for(|lane| lane) {
            return Some(unchanged);
        }
        let views: Vec<Shuffle> =
            std::iter::successors(Some(own), |view| view.widened().filter(|wider| wider.bits <= 64)).collect();
        let own = &views[0];
        let has_idle_half =
            ty.bits() == 128 && own.picks.chunks(lanes as usize / 2).any(|half| half.iter().all(Option::is_none));
        if !has_idle_half && let Some(result) = self.single_instruction(ty, &views) {
            return Some(result);
        } else if ty.bits() == 64 {
            return self.look_up(ty, &sources, &own.picks);
        } else if !has_idle_half && let Some([x, _]) = own.operands_for(|lane| lanes - 1 - lane) {
            let halves = self.make(ty, Recipe::new("vrev64", "", own.bits, &[Reg(x)]))?;
            return self.make(ty, Recipe::new("vext", "", 64, &[Reg(halves), Reg(halves), Imm(1)]));
        }
        let quarters: Values = sources.iter().flat_map(|&source| self.b.vector_halves(source)).collect();
        let (low, high) = own.picks.split_at(lanes as usize / 2);
        let (low, high) = (self.half(&quarters, low)?, self.half(&quarters, high)?);
        Some(self.b.concat(low, high))
    }

    fn single_instruction(&mut self, ty: Type, views: &[Shuffle]) -> Option<Value> {
        for view in views.iter().rev().filter(|view| view.bits < 64) {
            let (first, in_half) = (view.picks.iter().flatten().next()?, 64 / view.bits);
            if view.picks.iter().flatten().all(|pick| pick == first) {
                let source = view.sources[*first as usize / view.picks.len()];
                let half = self.b.piece_of(source, 64 / ty.lane_bits(), first % view.picks.len() as u32 / in_half);
                return self.make(ty, Recipe::new("vdup", "", view.bits, &[Lane(half, first % in_half)]));
            }
        }
        let widest_first = || views.iter().rev();
        if let Some(recipe) = widest_first().find_map(Shuffle::simple_recipe) {
            return self.make(ty, recipe);
        } else if let Some(recipe) = widest_first().find_map(Shuffle::exchanging_recipe) {
            return self.make(ty, recipe);
        }
        // Whole halves are chosen by copies, which often cost nothing.
        if views.iter().any(|view| view.bits >= 64) {
            return None;
        }
        let Shuffle { sources: [x, y], picks, .. } = views.first()?;
        let lanes = ty.lanes();
        if !picks.iter().zip(0..).all(|(pick, lane)| pick.is_none_or(|pick| pick % lanes == lane)) {
            return None;
        }
        let from_first = self.b.vector_constant(ty.as_int(), |lane| -i64::from(picks[lane as usize] == Some(lane)));
        self.make(ty, self.blend_recipe(from_first, *x, *y))
    }

    /// A `d` register with lanes of four others.
    fn half(&mut self, quarters: &[Value], picks: &[Option<u32>]) -> Option<Value> {
        let (ty, mut used) = (self.b.ty(quarters[0]), Vec::new());
        used.extend((0..4).filter(|&nth| picks.iter().flatten().any(|pick| pick / ty.lanes() == nth)));
        let place = |pick: u32| used.iter().position(|&nth| nth == pick / ty.lanes()).unwrap_or(0) as u32;
        let renumbered = picks.iter().map(|pick| pick.map(|pick| place(pick) * ty.lanes() + pick % ty.lanes()));
        match used[..] {
            [] => Some(self.b.undef(ty)),
            [first] | [first, _] => {
                let sources = [first, used[used.len() - 1]].map(|nth| quarters[nth as usize]);
                self.shuffle(ty, sources, renumbered.collect())
            }
            _ => self.look_up(ty, quarters, picks),
        }
    }

    fn look_up(&mut self, ty: Type, table: &[Value], picks: &[Option<u32>]) -> Option<Value> {
        let (size, registers) = (ty.lane_bits() / 8, picks.iter().flatten().map(|pick| pick / ty.lanes()));
        let (first, last) = (registers.clone().min()?, registers.max()?);
        let index = |byte: u32| picks[(byte / size) as usize].map_or(0, |pick| pick * size + byte % size - 8 * first);
        let indices = self.b.vector_constant(ty.regrouped(8), |byte| index(byte).into());
        let mut recipe = Recipe::new("vtbl", "", 8, &[]);
        recipe.args.extend(table[first as usize..=last as usize].iter().copied().map(Listed).chain([Reg(indices)]));
        self.make(ty, recipe)
    }
}
