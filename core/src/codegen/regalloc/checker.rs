//! Proves an allocation right without trusting anything that the allocator computed.
//!
//! It runs the code symbolically, to a fixed point, noting which lane of which original register each register unit
//! and each spill slot holds. Every read must then find what the code before allocation read there.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::codegen::SpillSlot;
use crate::codegen::lanes::{class_of, lane_count, lane_unit, lanes_of};
use crate::diagnostics::Diagnostic;
use crate::mir::{Block, Function, InstId, Operand, PhysReg, RegFlags, RegOperand, RegUnit, VReg};

/// An instruction that the allocator added.
#[derive(Clone, Copy, Debug)]
pub(super) enum Move {
    Store { reg: PhysReg, slot: SpillSlot, value: VReg },
    Load { reg: PhysReg, slot: SpillSlot, value: VReg },
    Rematerialize { reg: PhysReg, value: VReg },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Location {
    Unit(RegUnit),
    SpillSlot(SpillSlot, u32),
}

/// A lane of a virtual register. A location that is not listed holds what the original code put there, or nothing.
type State = FxHashMap<Location, (VReg, u32)>;

/// `after` is `before` with registers assigned and `moves` added; the other instructions have kept their ids.
pub(super) fn check(before: &Function, after: &Function, moves: &FxHashMap<InstId, Move>) -> Result<(), Diagnostic> {
    let checker = Checker { before, after, moves };
    let cfg = after.cfg();
    let mut entries: Vec<Option<State>> = vec![None; after.blocks.len()];
    let mut is_stale = vec![false; after.blocks.len()];
    entries[after.entry().index()] = Some(State::default());
    is_stale[after.entry().index()] = true;
    while is_stale.contains(&true) {
        for &block in cfg.reverse_postorder() {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            // States only lose facts, so a read that fails now would fail at the fixed point too.
            let state = checker.run_block(block, entries[block.index()].clone().unwrap_or_default())?;
            for next in cfg.successors(block) {
                let known = entries[next.index()].as_ref().map(State::len);
                let entry = entries[next.index()].get_or_insert_with(|| state.clone());
                entry.retain(|location, held| state.get(location) == Some(held));
                is_stale[next.index()] |= known != Some(entry.len());
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    before: &'a Function,
    after: &'a Function,
    moves: &'a FxHashMap<InstId, Move>,
}

impl Checker<'_> {
    fn run_block(&self, block: Block, mut state: State) -> Result<State, Diagnostic> {
        for id in self.after.insts(block) {
            match self.moves.get(&id) {
                Some(&added) => self.run_move(added, &mut state),
                None => self.run_original(id, &mut state)?,
            }
        }
        Ok(state)
    }

    fn run_move(&self, added: Move, state: &mut State) {
        let (Move::Store { reg, value, .. } | Move::Load { reg, value, .. } | Move::Rematerialize { reg, value }) =
            added;
        let lanes = lane_count(self.after.isa, class_of(self.before, value));
        for lane in 0..lanes {
            let unit = Location::Unit(lane_unit(self.after.isa, reg, lane, lanes));
            let (to, held) = match added {
                Move::Store { slot, .. } => (Location::SpillSlot(slot, lane), state.get(&unit).copied()),
                Move::Load { slot, .. } => (unit, state.get(&Location::SpillSlot(slot, lane)).copied()),
                Move::Rematerialize { .. } => (unit, Some((value, lane))),
            };
            match held {
                Some(held) => state.insert(to, held),
                None => state.remove(&to),
            };
        }
    }

    /// For an operand that was virtual and is now physical, each unit with the lane that it must hold.
    fn lanes(&self, old: &RegOperand, new: &RegOperand) -> Vec<(Location, (VReg, u32))> {
        let (Some(value), Some(reg)) = (old.reg.virt(), new.reg.phys()) else { return Vec::new() };
        let lanes = lanes_of(self.before, value, old.sub);
        let unit = |lane| lane_unit(self.after.isa, reg, lane - lanes.start, lanes.len() as u32);
        lanes.clone().map(|lane| (Location::Unit(unit(lane)), (value, lane))).collect()
    }

    fn run_original(&self, id: InstId, state: &mut State) -> Result<(), Diagnostic> {
        let isa = self.after.isa;
        let (old, new) = (&self.before[id], &self.after[id]);
        let fault = |what: String| {
            let opcode = isa.opcode_name(new.opcode);
            Err(Diagnostic::internal(new.origin, format!("register allocation is wrong at `{opcode}`: {what}")))
        };
        let pairs = || old.operands.iter().zip(&new.operands).filter_map(|(old, new)| old.as_reg().zip(new.as_reg()));
        let units = |operand: &RegOperand| operand.reg.phys().map_or(&[][..], |reg| isa.units(reg));

        for (old, new) in pairs().filter(|(old, _)| !old.is_def() && old.reads()) {
            if self.lanes(old, new).iter().any(|(unit, wanted)| state.get(unit) != Some(wanted)) {
                return fault(format!("%{} is not in its register", old.reg.virt().map_or(0, VReg::as_u32)));
            }
            if old.reg.phys().is_some() && units(old).iter().any(|&unit| state.contains_key(&Location::Unit(unit))) {
                return fault("a fixed register was overwritten".to_owned());
            }
        }
        for (old_def, def) in pairs().filter(|(old, _)| old.is_def()) {
            let is_early = def.flags.contains(RegFlags::EARLY_CLOBBER);
            let mut rivals = pairs().filter(|(old, _)| old.reg != old_def.reg && (is_early || old.is_def()));
            let shares_unit = |other: &RegOperand| units(other).iter().any(|unit| units(def).contains(unit));
            if old_def.reg.virt().is_some()
                && rivals.any(|(old, new)| (old.is_def() || old.reads()) && shares_unit(new))
            {
                return fault("a result shares its register with another operand".to_owned());
            }
        }

        for operand in &new.operands {
            if let Operand::RegMask(mask) = *operand {
                let kept = (1..isa.reg_count() as u16).map(PhysReg).filter(|&reg| isa.mask_keeps(mask, reg));
                let kept: Vec<RegUnit> = kept.flat_map(|reg| isa.units(reg)).copied().collect();
                state.retain(|location, _| !matches!(location, Location::Unit(unit) if !kept.contains(unit)));
            }
        }
        for (old, new) in pairs().filter(|(old, _)| old.is_def()) {
            let written = self.lanes(old, new);
            state.retain(|_, held| !written.iter().any(|(_, lane)| lane == held));
            for &unit in units(new) {
                state.remove(&Location::Unit(unit));
            }
            state.extend(written);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use backlit_isa::hexagon::{ISA, class, mask, op, reg};

    use super::*;
    use crate::diagnostics::Span;

    /// Checks `a = #1; b = #2; call; b = add(a,b)` with `a` and `b` in these registers.
    fn verdict(a_in: PhysReg, b_in: PhysReg) -> Result<(), Diagnostic> {
        let build = |physical: Option<[PhysReg; 2]>| {
            let mut func = Function::new(&ISA, "f", Span::NONE);
            let block = func.new_block();
            func.layout.push(block);
            let virtuals = [0, 1].map(|_| func.new_vreg(class::IntRegs).into());
            let [a, b]: [crate::mir::Reg; 2] = physical.map_or(virtuals, |regs| regs.map(Into::into));
            let code: [(_, &[Operand]); 4] = [
                (op::A2_tfrsi, &[Operand::def(a), Operand::Imm(1)]),
                (op::A2_tfrsi, &[Operand::def(b), Operand::Imm(2)]),
                (op::J2_call, &[Operand::Imm(0), Operand::RegMask(mask::HexagonCSR)]),
                (op::A2_add, &[Operand::def(b), Operand::read(a), Operand::read(b)]),
            ];
            for (opcode, operands) in code {
                func.append(block, func.make(opcode, operands, Span::NONE));
            }
            func
        };
        check(&build(None), &build(Some([a_in, b_in])), &FxHashMap::default())
    }

    #[test]
    fn finds_overwritten_and_clobbered_values() {
        assert!(verdict(reg::R16, reg::R17).is_ok());
        assert!(verdict(reg::R16, reg::R16).is_err());
        assert!(verdict(reg::R16, reg::R1).is_err());
    }
}
