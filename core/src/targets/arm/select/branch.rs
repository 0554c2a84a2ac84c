//! Jumps and branches. A condition that no chain of compares can test becomes several branches.

use super::Selector;
use crate::lir::{Op, Value};
use crate::mir::{Address, Base, Block, Edge, Operand, Place};
use crate::targets::arm::instr::{self, Cc, Shift, imm};
use crate::targets::arm::isa::{op, reg};

/// How deep a tree of `and` and `or` is taken apart.
const MAX_DEPTH: u32 = 4;

/// Where a branch goes if its condition holds and if not, and the probability of the first.
#[derive(Clone, Copy)]
struct BranchTargets {
    targets: [Block; 2],
    probability: Option<f32>,
}

impl BranchTargets {
    fn opposite(self) -> BranchTargets {
        BranchTargets {
            targets: [self.targets[1], self.targets[0]],
            probability: self.probability.map(|probability| 1.0 - probability),
        }
    }
}

impl Selector<'_> {
    pub fn jump(&mut self, node: Value) {
        let successors = &self.legal[self.cx.block].successors;
        match (self.legal.op(node), &successors[..]) {
            (Op::JumpTable(table), _) => {
                let index = self.reg(self.legal.arg(node, 0));
                let table = Operand::Address(Address::new(Base::JumpTable(table.as_u32()), 0));
                let scaled = imm((Shift::Lsl as u32) << 13 | 2);
                self.emit(op::BR_JTm_rs, &[Operand::read(reg::PC), index, scaled, table]);
            }
            (Op::JumpIndirect, _) => {
                let target = self.reg(self.legal.arg(node, 0));
                self.emit(op::BX, &[target]);
            }
            (Op::Branch, [taken, other]) => {
                let branch = BranchTargets { targets: [taken.block, other.block], probability: taken.probability };
                self.branch(self.cx.block, self.legal.arg(node, 0), branch, MAX_DEPTH);
            }
            _ => _ = self.insert(instr::jump(successors[0].block, Cc::Al, self.cx.origin)),
        }
    }

    /// Ends `from`, which is where instructions go at present.
    fn branch(&mut self, from: Block, condition: Value, branch: BranchTargets, depth: u32) {
        let (inner, is_negated) = self.without_negation(condition);
        let (Some((first, second)), 1..) = (self.split_condition(inner), depth) else {
            let cc = self.condition(condition);
            self.insert(instr::jump(branch.targets[0], cc, self.cx.origin));
            self.insert(instr::jump(branch.targets[1], Cc::Al, self.cx.origin));
            let edges =
                [branch, branch.opposite()].map(|branch| Edge::with_probability(branch.targets[0], branch.probability));
            self.cx.func[from].successors = edges.into_iter().collect();
            return;
        };
        let branch = if is_negated { branch.opposite() } else { branch };
        let middle = self.cx.func.new_block();
        self.cx.func.layout.push(middle);
        self.split_blocks.entry(self.cx.block).or_default().push(middle);
        // Each of the two tests is taken to be equally likely to decide the branch.
        let (targets, probability) = match self.legal.op(inner) {
            Op::And => ([middle, branch.targets[1]], branch.probability.map(f32::sqrt)),
            _ => ([branch.targets[0], middle], branch.probability.map(|probability| 1.0 - (1.0 - probability).sqrt())),
        };
        self.branch(from, first, BranchTargets { targets, probability }, depth - 1);
        self.cx.place = Place::End(middle);
        self.leaves.clear();
        self.branch(middle, second, BranchTargets { probability, ..branch }, depth - 1);
        self.leaves.clear();
    }
}
