//! The clean-up that ends every pass.

use cranelift_entity::EntityRef;

use super::{Function, Op, Value};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Live,
    /// Passed over, though a phi of a loop around it may yet turn out to need it.
    Dead,
}

impl Function {
    /// Resolves every operand, and drops the nodes that nothing with an effect depends on.
    pub fn sweep(&mut self) {
        let mut states = vec![State::Unseen; self.value_count()];
        let (mut revived, mut blocks_with_dead) = (Vec::new(), Vec::new());
        // Backwards, so that a node is seen after its users, unless they are phis.
        for position in (0..self.order.len()).rev() {
            let block = self.order[position];
            let (body, mut has_dead) = (std::mem::take(&mut self[block].body), false);
            for &node in body.iter().rev() {
                if self.is_needed(node, &states) {
                    let (args, replacements) = self.args_and_replacements(node);
                    for arg in args {
                        *arg = replacements.resolve(*arg);
                        states[arg.index()] = State::Live;
                    }
                } else {
                    (states[node.index()], has_dead) = (State::Dead, true);
                }
            }
            self[block].body = body;
            for index in 0..self[block].phis.len() {
                let phi = self[block].phis[index];
                if states[phi.index()] == State::Live {
                    revived.push(phi);
                } else {
                    (states[phi.index()], has_dead) = (State::Dead, true);
                }
            }
            self.revive(&mut revived, &mut states);
            if has_dead {
                blocks_with_dead.push(block);
            }
        }
        for block in blocks_with_dead {
            self[block].phis.retain(|phi| states[phi.index()] != State::Dead);
            self[block].body.retain(|node| states[node.index()] != State::Dead);
        }
        self.has_replacements = false;
    }

    fn is_needed(&self, node: Value, states: &[State]) -> bool {
        let is_live = |value: Value| states[value.index()] == State::Live;
        is_live(node) || self.has_effects(node) || self.results(node).any(is_live)
    }

    /// Marks what these nodes read, which may have been passed over already.
    fn revive(&mut self, nodes: &mut Vec<Value>, states: &mut [State]) {
        while let Some(node) = nodes.pop() {
            self.resolve_args(node);
            for &arg in self.args(node) {
                let before = std::mem::replace(&mut states[arg.index()], State::Live);
                if before == State::Dead || (before == State::Unseen && matches!(self.op(arg), Op::Result(_))) {
                    nodes.push(arg);
                }
            }
        }
    }
}
