//! Replaces a branch around a few harmless operations by selects, folds branches on constants, and joins blocks that
//! always run together.

use crate::diagnostics::Remark;
use crate::graph::Block;
use crate::lir::{Builder, Function, LirPassCx, Op, Type, Value};

/// A branch that goes one way this often is predicted well, and stays.
const MIN_PREDICTABLE_PROBABILITY: f32 = 0.95;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let mut b = Builder::new(func, cx.subtarget);
    let mut has_changed = false;
    // Inner branches come later, and are converted first.
    for block in b.func.order.clone().into_iter().rev() {
        let Some(&branch) = b.func[block].body.last().filter(|&&last| b.func.op(last) == Op::Branch) else { continue };
        b.span = b.func[branch].span;
        b.func.resolve_args(branch);
        if let Some(holds) = b.func.constant(b.func.arg(branch, 0)) {
            let dropped = b.func[block].successors.remove(holds as usize).block;
            b.func.retain_predecessors(dropped, |from| from != block);
            end_with_jump(b.func, block);
            cx.log.remark(|| Remark::done(b.span, "folded a branch whose condition is constant").routine());
            has_changed = true;
        } else if let Some(shape) = Shape::of(b.func, block) {
            let (cost, budget) = (shape.cost(&b), b.subtarget.properties().speculation_budget);
            let is_predictable =
                b.func[block].successors.iter().any(|edge| edge.probability >= Some(MIN_PREDICTABLE_PROBABILITY));
            if cost <= budget && !is_predictable {
                shape.convert(&mut b, block, branch);
                cx.log.remark(|| Remark::done(b.span, "replaced a branch by a select").routine());
                has_changed = true;
            } else if cost > budget {
                cx.log.remark(|| {
                    Remark::missed(
                        b.span,
                        format!("no select was formed: running both sides costs {cost}, and the limit is {budget}"),
                    )
                    .routine()
                });
            }
        }
    }
    if has_changed {
        func.reorder();
        for block in func.order.clone() {
            absorb_successors(func, block);
        }
        func.reorder();
        func.sweep();
    }
}

fn end_with_jump(func: &mut Function, block: Block) {
    let terminator = func.terminator(block);
    func[terminator].op = Op::Jump;
    func.set_args(terminator, &[]);
    func[block].successors[0].probability = None;
}

fn absorb_successors(func: &mut Function, block: Block) {
    while let [edge] = func[block].successors[..]
        && func.op(func.terminator(block)) == Op::Jump
        && func[edge.block].predecessors.len() == 1
        && func[edge.block].address.is_none()
        && edge.block != block
    {
        let next = std::mem::take(&mut func[edge.block]);
        for &phi in &next.phis {
            func.replace(phi, func.arg(phi, 0));
        }
        for &node in &next.body {
            func[node].block = block.into();
        }
        for after in &next.successors {
            func.rename_predecessor(after.block, edge.block, block);
        }
        func[block].body.pop();
        func[block].body.extend(next.body);
        func[block].successors = next.successors;
    }
}

/// A triangle or a diamond.
struct Shape {
    /// For each target of the branch, the block that it passes through, if any.
    sides: [Option<Block>; 2],
    join: Block,
    /// For each way, its place among the predecessors of `join`.
    positions: [usize; 2],
}

/// Joins of more blocks than this are not searched, which keeps the work linear.
const MAX_PREDECESSORS: usize = 16;

impl Shape {
    fn of(func: &Function, block: Block) -> Option<Shape> {
        let passes_on = |side: Block| {
            let data = &func[side];
            let (&last, others) = data.body.split_last()?;
            let is_plain = data.predecessors.len() == 1 && data.phis.is_empty() && data.address.is_none();
            let is_harmless = |&node: &Value| func.op(node).is_pure() && !func.op(node).is_division();
            if is_plain && func.op(last) == Op::Jump && others.len() <= 16 && others.iter().all(is_harmless) {
                Some(data.successors[0].block)
            } else {
                None
            }
        };
        let [first, second] = [0, 1].map(|way| func[block].successors[way].block);
        let (sides, join) = match (passes_on(first), passes_on(second)) {
            (Some(join), Some(other)) if join == other => ([Some(first), Some(second)], join),
            (Some(join), _) if join == second => ([Some(first), None], join),
            (_, Some(join)) if join == first => ([None, Some(second)], join),
            _ => return None,
        };
        if func[join].predecessors.len() > MAX_PREDECESSORS || join == block {
            return None;
        }
        Some(Shape { sides, join, positions: sides.map(|side| func.predecessor_index(join, side.unwrap_or(block))) })
    }

    fn cost(&self, b: &Builder<'_>) -> u32 {
        let func = &*b.func;
        let of_node = |&node: &Value| match func.op(node) {
            Op::Jump | Op::Low | Op::High => 0,
            Op::FDiv | Op::Sqrt | Op::Math(_) => 16,
            _ => 1 + u32::from(func.ty(node) == Type::F64),
        };
        let differs = |&&phi: &&Value| func.arg(phi, self.positions[0]) != func.arg(phi, self.positions[1]);
        let selects: u32 =
            func[self.join].phis.iter().filter(differs).map(|&phi| if func.ty(phi).bits() == 32 { 1 } else { 2 }).sum();
        selects + self.sides.iter().flatten().flat_map(|&side| &func[side].body).map(of_node).sum::<u32>()
    }

    fn convert(&self, b: &mut Builder<'_>, block: Block, branch: Value) {
        let condition = b.func.arg(branch, 0);
        b.at_end_of(block, |b| {
            for &side in self.sides.iter().flatten() {
                let mut body = std::mem::take(&mut b.func[side]).body;
                body.pop();
                for node in body {
                    b.place(node);
                }
            }
            for phi in b.func[self.join].phis.clone() {
                b.func.resolve_args(phi);
                let chosen =
                    b.select(condition, b.func.arg(phi, self.positions[0]), b.func.arg(phi, self.positions[1]));
                b.func.args_mut(phi)[self.positions[0]] = chosen;
            }
        });
        let [kept, dropped] = self.positions.map(|way| b.func[self.join].predecessors[way]);
        b.func.retain_predecessors(self.join, |from| from != dropped);
        b.func.rename_predecessor(self.join, kept, block);
        b.func[block].successors.truncate(1);
        b.func[block].successors[0].block = self.join;
        end_with_jump(b.func, block);
        // Only a short block is taken in here, for the sake of a branch around this one.
        if b.func[self.join].body.len() <= 16 {
            absorb_successors(b.func, block);
        }
    }
}
