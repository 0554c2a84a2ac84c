//! Reuses the result of an equal instruction that has run before, and can hoist equal ones to where one serves them
//! all.
//! Needs SSA form.
//!
//! The legal IR has done this for what the input computes. What is left is what selection made anew for each user:
//! constants, addresses and the like.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::graph::{CfgAnalyses, side_table};
use crate::mir::{Block, DefUse, Function, InstId, Opcode, Operand, Operands, RegClass, VReg, Walk};
use crate::pass::Log;

/// A block counts as colder than another if it runs less than this share as often.
const COLDER: f32 = 0.6;
/// One instruction in the place of several may run this much more often than they do, since it makes the code smaller.
const MAX_GROWTH_WHEN_MERGED: f32 = 1.5;
/// How far up the dominator tree a colder block is looked for.
const MAX_HOIST_LEVELS: usize = 16;

/// What a target wants of the pass.
pub(crate) struct Policy {
    /// Asked of each instruction whose first operand defines a virtual register.
    pub sharing: fn(&Function, InstId) -> Sharing,
    /// If not, a result that a phi reads stays: the phi would need a copy of a shared one, which is no better.
    pub shares_phi_inputs: bool,
    /// Whether a result from within a loop may be reused after the loop.
    pub reuses_after_loops: bool,
    /// Whether an instruction may move to a block where it did not run.
    pub hoists: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    Never,
    /// Its result depends on its explicit operands alone, and it does nothing else.
    Allowed,
    /// It stays, but its readers are compared as if they had this constant as their operand.
    SeeThrough(Operand),
}

/// What tells one value from another: the opcode, the class of the result, and the inputs.
type Key = (Opcode, Option<RegClass>, Operands);

/// Instructions that give one value, of which none can reuse the result of another. In the order of the dominator tree.
type Group = SmallVec<[InstId; 2]>;

/// Returns the instructions that may be shared and have stayed, in their old order in the dominator tree.
pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>, policy: &Policy) -> Vec<InstId> {
    if func.all_insts().all(|id| func[id].result().is_none() || (policy.sharing)(func, id) == Sharing::Never) {
        return Vec::new();
    }
    let analyses = func.analyses();
    let mut cse = Cse { func, log: cx.log, policy, analyses: &analyses, replacements: SecondaryMap::new() };
    let (groups, mut kept) = cse.reuse_results();
    if policy.hoists {
        let mut def_use = None;
        for group in &groups {
            cse.hoist(group, &mut def_use);
        }
    }
    cse.rename();
    kept.retain(|&id| func.block_of(id).is_some());
    kept
}

struct Cse<'a> {
    func: &'a mut Function,
    log: &'a mut Log,
    policy: &'a Policy,
    analyses: &'a CfgAnalyses,
    /// For the result of a removed instruction, the register that takes its place.
    replacements: SecondaryMap<VReg, Option<VReg>>,
}

impl Cse<'_> {
    /// Returns the instructions that stay, both by their value and in order.
    fn reuse_results(&mut self) -> (Vec<Group>, Vec<InstId>) {
        let is_excluded = self.excluded_results();
        let mut group_numbers: FxHashMap<Key, usize> = FxHashMap::default();
        let mut constants: SecondaryMap<VReg, Option<Operand>> = SecondaryMap::new();
        let (mut groups, mut kept) = (Vec::<Group>::new(), Vec::new());
        for &block in self.analyses.dominators.preorder() {
            let mut walk = Walk::block(self.func, block);
            while let Some(id) = walk.next(self.func) {
                let Some(result) = self.func[id].result().filter(|&result| !is_excluded[result]) else { continue };
                match (self.policy.sharing)(self.func, id) {
                    Sharing::Never => {}
                    Sharing::SeeThrough(constant) => constants[result] = Some(constant),
                    Sharing::Allowed => {
                        self.rename_reads(id);
                        let number = *group_numbers.entry(self.key(id, result, &constants)).or_insert(groups.len());
                        if number == groups.len() {
                            groups.push(Group::new());
                        }
                        // In a walk down the dominator tree, only the latest can dominate this block.
                        match groups[number].last() {
                            Some(&earlier) if self.is_available(earlier, block) => self.replace(id, earlier),
                            _ => {
                                groups[number].push(id);
                                kept.push(id);
                            }
                        }
                    }
                }
            }
        }
        (groups, kept)
    }

    fn excluded_results(&self) -> SecondaryMap<VReg, bool> {
        let func = &*self.func;
        let mut is_excluded = side_table(func.vregs.len());
        if !self.policy.shares_phi_inputs {
            for phi in func.layout.iter().flat_map(|&block| func.phis(block)) {
                for reg in func[phi].reads().filter_map(|read| read.reg.virt()) {
                    is_excluded[reg] = true;
                }
            }
        }
        is_excluded
    }

    fn key(&self, id: InstId, result: VReg, constants: &SecondaryMap<VReg, Option<Operand>>) -> Key {
        let inst = &self.func[id];
        let value = |&operand: &Operand| operand.virt().and_then(|reg| constants[reg]).unwrap_or(operand);
        (inst.opcode, self.func[result].class, inst.explicit()[1..].iter().map(value).collect())
    }

    fn block_of(&self, id: InstId) -> Block {
        self.func.block_of(id).expect("an instruction that stays is in a block")
    }

    fn is_available(&self, earlier: InstId, block: Block) -> bool {
        let (CfgAnalyses { dominators, loops, .. }, def_block) = (self.analyses, self.block_of(earlier));
        dominators.dominates(def_block, block)
            && (self.policy.reuses_after_loops || !loops.is_exit_edge(def_block, block))
    }

    fn replace(&mut self, id: InstId, earlier: InstId) {
        let func = &*self.func;
        self.log.remark(|| {
            let remark = Remark::done(func[id].origin, "reused a value that is already in a register");
            remark.label(func[earlier].origin, "computed here").routine()
        });
        if let Some(result) = func[id].result() {
            self.replacements[result] = func[earlier].result();
        }
        self.func.remove(id);
    }

    /// Moves the first of a group to a block that dominates them all, if it runs rarely enough there.
    /// `def_use` is made when it is first needed.
    fn hoist(&mut self, group: &[InstId], def_use: &mut Option<DefUse>) {
        let (CfgAnalyses { dominators, frequencies, .. }, first) = (self.analyses, group[0]);
        let blocks = || group.iter().map(|&id| self.block_of(id));
        let common = blocks().fold(self.block_of(first), |common, block| dominators.common(common, block));
        let cost: f32 = blocks().map(|block| frequencies.of(block)).sum();
        let target = self.coldest_dominator(first, common, def_use);
        let max_cost = cost * if group.len() > 1 { MAX_GROWTH_WHEN_MERGED } else { COLDER };
        let (origin, places) = (self.func[first].origin, group.len() as u32);
        if target != self.block_of(first) && (frequencies.of(target) <= max_cost || self.func.attributes.optimize_size)
        {
            self.log.remark(|| {
                let places = counted(places, "block");
                Remark::done(origin, format!("hoisted a constant or address out of {places}, into {target}")).routine()
            });
            self.func.move_to(first, self.func.exit_of(target));
            for &id in &group[1..] {
                self.replace(id, first);
            }
        } else if group.len() > 1 {
            self.log.remark(|| {
                let why = "the block that dominates them runs more often than they do";
                Remark::missed(origin, format!("a constant or address is computed in {places} blocks: {why}")).routine()
            });
        }
    }

    /// An instruction with a register as its input leaves the loops that this register's def is outside of. For
    /// constants, `consthoist` has weighed that already.
    fn coldest_dominator(&mut self, id: InstId, start: Block, def_use: &mut Option<DefUse>) -> Block {
        let CfgAnalyses { dominators, frequencies, .. } = self.analyses;
        self.rename_reads(id);
        let mut def_blocks = SmallVec::<[Block; 2]>::new();
        for reg in self.func[id].reads().filter_map(|read| read.reg.virt()) {
            let def = def_use.get_or_insert_with(|| DefUse::new(self.func)).def(reg);
            def_blocks.extend(def.and_then(|def| self.func.block_of(def)));
        }
        let (mut coldest, mut block) = (start, start);
        for _ in 1..MAX_HOIST_LEVELS {
            match dominators.parent(block) {
                Some(parent) if !def_blocks.is_empty() && !def_blocks.contains(&block) => block = parent,
                _ => break,
            }
            if frequencies.of(block) < COLDER * frequencies.of(coldest) {
                coldest = block;
            }
        }
        coldest
    }

    fn rename_reads(&mut self, id: InstId) {
        for operand in self.func[id].regs_mut() {
            while let Some(kept) = operand.reg.virt().and_then(|reg| self.replacements[reg]) {
                operand.reg = kept.into();
            }
        }
    }

    fn rename(&mut self) {
        if self.replacements.is_empty() {
            return;
        }
        let mut walk = Walk::all();
        while let Some(id) = walk.next(self.func) {
            self.rename_reads(id);
        }
    }
}
