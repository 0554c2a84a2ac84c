//! Removes a move to core registers if the value came from core registers, directly or on every edge of a phi. Where
//! floats are passed or computed as integers, that saves a trip through the floating-point unit.

use smallvec::SmallVec;

use super::Peephole;
use crate::diagnostics::Remark;
use crate::mir::{self, Block, Inst, InstId, Operand, Operands, Place};
use crate::targets::arm::instr;
use crate::targets::arm::isa::{ISA, op};

/// One for a single, and two for a double.
type Words = SmallVec<[Operand; 2]>;

impl Peephole<'_> {
    /// `id` is a `VMOVRS` or a `VMOVRRD`.
    pub fn fold_transfer(&mut self, id: InstId) -> Option<()> {
        if instr::is_conditional(&self.func[id]) {
            return None;
        }
        let (count, origin) = (ISA.num_defs(self.func[id].opcode), self.func[id].origin);
        let results = Words::from_slice(&self.func[id].operands[..count]);
        let source = self.traced(self.func[id].operands[count])?;
        let words = self.words_of(source, count).or_else(|| self.split_phi(source, &results))?;
        self.remove_and_copy(id, &results, &words);
        let message = "the value came from core registers, so it is not moved back from the floating-point unit";
        self.log.remark(|| Remark::done(origin, message).routine());
        Some(())
    }

    fn remove_and_copy(&mut self, id: InstId, results: &[Operand], words: &[Operand]) {
        self.uses.forget(self.func, id);
        for (&result, &word) in results.iter().zip(words) {
            self.insert(Place::Before(id), Inst::copy(result, word, self.func[id].origin));
        }
        self.func.remove(id);
        self.has_changed = true;
    }

    /// The core registers that a float was moved from.
    fn words_of(&self, float: Operand, count: usize) -> Option<Words> {
        let def = &self.func[self.def(self.traced(float)?)?];
        if def.opcode != [op::VMOVSR, op::VMOVDRR][count - 1] || instr::is_conditional(def) {
            return None;
        }
        def.operands.get(1..=count)?.iter().map(|word| word.whole_virt().map(Operand::read)).collect()
    }

    /// Makes a phi for each word. The old one must have no other user, or both would take registers.
    fn split_phi(&mut self, float: Operand, results: &[Operand]) -> Option<Words> {
        let phi = self.def(float).filter(|&def| self.func[def].is_phi() && self.has_one_use(float))?;
        let incoming =
            self.func[phi].incoming().map(|(value, from)| Some((self.words_of(value, results.len())?, from)));
        let incoming: Vec<(Words, Block)> = incoming.collect::<Option<_>>()?;
        let classes = results.iter().map(|result| self.func[result.whole_virt()?].class);
        let classes: SmallVec<[_; 2]> = classes.collect::<Option<_>>()?;
        let mut words = Words::new();
        for (nth, class) in classes.into_iter().enumerate() {
            let word = self.func.new_vreg(class);
            let mut operands = Operands::from_slice(&[Operand::def(word)]);
            operands.extend(incoming.iter().flat_map(|(words, from)| [words[nth], Operand::Block(*from)]));
            self.insert(Place::Before(phi), Inst::with_operands(mir::op::PHI, operands, self.func[phi].origin));
            words.push(Operand::read(word));
        }
        Some(words)
    }
}
