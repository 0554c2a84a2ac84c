//! Simplifies control flow: folds branches whose outcome is known, skips empty blocks, sends the paths of `&&` and
//! `||` straight to their ends, turns short branches into `select`, and merges blocks that follow each other.
//!
//! Each step is one sweep over the function. Blocks whose address is taken stay as they are.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::edit::{
    Builder, Replacements, add_incoming, incoming, jump_instead, reachable_blocks, rename_phi_sources, tidy_blocks,
};
use super::instsimplify;
use crate::diagnostics::Remark;
use crate::ir::{BinaryOp, Block, CastOp, Function, FunctionRef, Inst, Op, Type, Value};
use crate::opt::IrPassCx;
use crate::pass::Log;

/// Nested branches give way from the inside, one level in each round.
const MAX_ROUNDS: usize = 6;
/// Searching a longer phi for each of its edges would take quadratic time.
const MAX_PHI_LENGTH: usize = 16;
/// Instructions that are run although their side of a branch is not taken.
const MAX_SPECULATED: usize = 2;
const MAX_SELECTS: usize = 2;

pub(crate) fn run(func: &mut Function, source: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    let blocks_before = func.blocks.len();
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        let mut edges = Edges::count(func);
        for step in [fold_branches, skip_empty_blocks, merge_blocks, thread_jumps, form_selects] {
            if step(func, &edges, cx.log) {
                tidy_blocks(func);
                edges = Edges::count(func);
                changed = true;
            }
        }
        if !changed {
            break;
        }
        // What a merge or a folded branch makes constant can decide the next branch.
        instsimplify::run(func, source, cx);
    }
    if func.blocks.len() < blocks_before {
        cx.log.remark(|| {
            Remark::done(func.span, format!("{blocks_before} blocks became {}", func.blocks.len())).routine()
        });
    }
}

pub(crate) fn remove_unreachable(func: &mut Function, _: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    if let Some(first) = reachable_blocks(func).iter().position(|reached| !reached) {
        cx.log.remark(|| Remark::done(func[Block::new(first)].span, "removed this unreachable block").routine());
        tidy_blocks(func);
    }
}

/// How many edges lead to each block.
struct Edges(Vec<u32>);

impl Edges {
    fn count(func: &Function) -> Edges {
        let mut counts = vec![0; func.blocks.len()];
        for next in func.blocks.keys().flat_map(|block| func.successors(block)) {
            counts[next.index()] += 1;
        }
        Edges(counts)
    }

    fn has_single_predecessor(&self, func: &Function, block: Block) -> bool {
        self.0[block.index()] == 1 && func[block].address.is_none()
    }
}

fn has_short_phis(func: &Function, block: Block) -> bool {
    func.phis(block).next().is_none_or(|phi| func[phi].args.len() <= MAX_PHI_LENGTH)
}

fn jump_target(func: &Function, block: Block) -> Option<Block> {
    if let Op::Br(target) = func[func.terminator(block)].op { Some(target) } else { None }
}

fn fold_branches(func: &mut Function, _: &Edges, log: &mut Log) -> bool {
    let mut changed = false;
    for block in func.blocks.keys() {
        let branch = &func[func.terminator(block)];
        let target = match (&branch.op, branch.args.first().and_then(|&value| func.as_unsigned(value))) {
            (Op::CondBr { targets, .. }, Some(bit)) => targets[usize::from(bit == 0)],
            (Op::Switch(switch), Some(value)) => {
                switch.targets[switch.cases.iter().position(|&case| case == value).map_or(0, |index| index + 1)]
            }
            (op @ (Op::CondBr { .. } | Op::Switch(_)), _) if op.successors().array_windows().all(|[a, b]| a == b) => {
                op.successors()[0]
            }
            _ => continue,
        };
        let name = func.name(func[target].name);
        log.remark(|| Remark::done(branch.span, format!("this always goes to `%{name}`")).routine());
        jump_instead(func, block, target);
        changed = true;
    }
    changed
}

/// An empty block before phis stays: it is where their copies will go.
fn skip_empty_blocks(func: &mut Function, _: &Edges, _: &mut Log) -> bool {
    let mut onward: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut changed = false;
    for block in func.blocks.keys().skip(1).rev() {
        if let (Some(target), [_], None) = (jump_target(func, block), &func[block].insts[..], func[block].address)
            && func.phis(target).next().is_none()
            && onward[target].unwrap_or(target) != block
        {
            onward[block] = Some(onward[target].unwrap_or(target));
            changed = true;
        }
    }
    if !changed {
        return false;
    }
    for block in func.blocks.keys() {
        let branch = func.terminator(block);
        if !matches!(func[branch].op, Op::IndirectBr(_)) {
            for target in func[branch].op.blocks_mut().iter_mut() {
                *target = onward[*target].unwrap_or(*target);
            }
        }
    }
    true
}

fn merge_blocks(func: &mut Function, edges: &Edges, _: &mut Log) -> bool {
    let sole_successor =
        |func: &Function, block| jump_target(func, block).filter(|&next| edges.has_single_predecessor(func, next));
    let mut is_merged = vec![false; func.blocks.len()];
    for next in func.blocks.keys().filter_map(|block| sole_successor(func, block)) {
        is_merged[next.index()] = true;
    }
    if !is_merged.contains(&true) {
        return false;
    }
    let (mut merged_into, mut replacements) = (SecondaryMap::new(), Replacements::default());
    for head in func.blocks.keys().filter(|block| !is_merged[block.index()]) {
        while let Some(next) = sole_successor(func, head) {
            for phi in func.phis(next) {
                replacements.replace(phi, func[phi].args[0]);
            }
            let insts = std::mem::take(&mut func[next].insts);
            func[head].insts.pop();
            func[head].insts.extend(insts);
            merged_into[next] = Some(head);
        }
    }
    replacements.apply(func);
    rename_phi_sources(func, &merged_into);
    true
}

/// Where a block only branches on a phi, the edges that bring a constant go straight to its outcome.
fn thread_jumps(func: &mut Function, _: &Edges, log: &mut Log) -> bool {
    let as_branch_on_phi = |func: &Function, block: Block| match func[block].insts[..] {
        [phi, branch] if func[branch].args[..] == [Value::Inst(phi)] => match (&func[phi].op, &func[branch].op) {
            (Op::Phi(_), &Op::CondBr { targets, .. }) => Some((phi, targets)),
            _ => None,
        },
        _ => None,
    };
    if !func.blocks.keys().any(|block| as_branch_on_phi(func, block).is_some()) {
        return false;
    }
    let (cfg, uses) = (func.cfg(), use_counts(func));
    let mut touched = vec![false; func.blocks.len()];
    for block in func.blocks.keys() {
        let Some((phi, targets)) = as_branch_on_phi(func, block) else { continue };
        // Jumping past the header of a loop would give the loop a second entry.
        let is_header = cfg.predecessors(block).iter().any(|&source| cfg.rank(source) >= cfg.rank(block));
        if uses[phi.index()] > 1 || is_header || touched[block.index()] || !has_short_phis(func, block) {
            continue;
        }
        for &source in cfg.predecessors(block) {
            let Some(bit) = incoming(&func[phi], source).and_then(|value| func.as_unsigned(value)) else { continue };
            let target = targets[usize::from(bit == 0)];
            if has_short_phis(func, target) && redirect(func, source, block, target) {
                touched[target.index()] = true;
                let span = func[func.terminator(source)].span;
                let name = func.name(func[target].name);
                log.remark(|| Remark::done(span, format!("this goes straight to `%{name}`")).routine());
            }
        }
    }
    touched.contains(&true)
}

fn use_counts(func: &Function) -> Vec<u32> {
    let mut counts = vec![0; func.insts.len()];
    for &arg in func.instructions().flat_map(|inst| &func[inst].args) {
        if let Value::Inst(source) = arg {
            counts[source.index()] += 1;
        }
    }
    counts
}

/// Moves the one edge from `source` to `skipped` on to `target`, unless `source` has an edge there already.
fn redirect(func: &mut Function, source: Block, skipped: Block, target: Block) -> bool {
    let branch = func.terminator(source);
    let index = match *func[branch].op.successors() {
        _ if !matches!(func[branch].op, Op::Br(_) | Op::CondBr { .. }) => return false,
        [only] if only == skipped => 0,
        [first, second] if first == skipped && second != skipped && second != target => 0,
        [first, second] if second == skipped && first != skipped && first != target => 1,
        _ => return false,
    };
    if func.phis(target).next().is_some_and(|phi| incoming(&func[phi], source).is_some()) {
        return false;
    }
    func[branch].op.blocks_mut()[index] = target;
    for phi in func.phis(target).collect::<Vec<_>>() {
        if let Some(value) = incoming(&func[phi], skipped) {
            add_incoming(&mut func[phi], source, value);
        }
    }
    true
}

/// A branch whose two sides meet again after next to nothing. In a triangle, one side is empty.
struct Diamond {
    /// For each side, the last block before `join`: a short one of its own, or the branching block.
    sides: [Block; 2],
    join: Block,
}

fn form_selects(func: &mut Function, edges: &Edges, log: &mut Log) -> bool {
    let mut touched = vec![false; func.blocks.len()];
    for head in func.blocks.keys() {
        let Some(diamond) =
            find_diamond(func, edges, head).filter(|diamond| diamond.sides.iter().all(|side| !touched[side.index()]))
        else {
            continue;
        };
        for block in diamond.sides.iter().chain([&head]) {
            touched[block.index()] = true;
        }
        log.remark(|| Remark::done(func[func.terminator(head)].span, "replaced this branch by `select`").routine());
        flatten(func, head, &diamond);
    }
    touched.contains(&true)
}

fn find_diamond(func: &Function, edges: &Edges, head: Block) -> Option<Diamond> {
    // A branch that is known to go mostly one way is cheap.
    let Op::CondBr { targets, weights: None } = func[func.terminator(head)].op else { return None };
    let short_side = |block: Block| {
        let (_, work) = func[block].insts.split_last()?;
        let is_short = work.len() <= MAX_SPECULATED && work.iter().all(|&inst| is_cheap_and_safe(func, inst));
        if is_short && edges.has_single_predecessor(func, block) { jump_target(func, block) } else { None }
    };
    let diamond = match targets.map(short_side) {
        [Some(first), Some(second)] if first == second => Diamond { sides: targets, join: first },
        [Some(join), _] if join == targets[1] => Diamond { sides: [targets[0], head], join },
        [_, Some(join)] if join == targets[0] => Diamond { sides: [head, targets[1]], join },
        _ => return None,
    };
    if diamond.join == head || !has_short_phis(func, diamond.join) {
        return None;
    }
    let differs = |&phi: &Inst| incoming(&func[phi], diamond.sides[0]) != incoming(&func[phi], diamond.sides[1]);
    let selects: Vec<_> = func.phis(diamond.join).filter(differs).take(MAX_SELECTS + 1).collect();
    if selects.len() <= MAX_SELECTS && selects.iter().all(|&phi| fits_a_register(func, func[phi].ty)) {
        Some(diamond)
    } else {
        None
    }
}

fn fits_a_register(func: &Function, ty: Type) -> bool {
    func.pool.address_space(ty).is_some() || func.pool.int_bits(ty).is_some_and(|bits| bits <= 32) || ty == Type::FLOAT
}

fn is_cheap_and_safe(func: &Function, inst: Inst) -> bool {
    use BinaryOp::*;
    let is_cheap = match func[inst].op {
        Op::Binary(op) => matches!(op, Add | Sub | And | Or | Xor | Shl | LShr | AShr),
        Op::Cast(op) => matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt),
        Op::ICmp(_) | Op::Select | Op::FNeg => true,
        _ => false,
    };
    is_cheap && fits_a_register(func, func[inst].ty)
}

fn flatten(func: &mut Function, head: Block, diamond: &Diamond) {
    let branch = func.terminator(head);
    let (condition, span) = (func[branch].args[0], func[branch].span);
    let mut insts = std::mem::take(&mut func[head].insts);
    insts.pop();
    for side in diamond.sides.into_iter().filter(|&side| side != head) {
        let work = func[side].insts.len() - 1;
        insts.extend(func[side].insts.drain(..work));
    }
    for phi in func.phis(diamond.join).collect::<Vec<_>>() {
        let [Some(if_true), Some(if_false)] = diamond.sides.map(|side| incoming(&func[phi], side)) else { continue };
        let ty = func[phi].ty;
        let mut builder = Builder { func, insts: &mut insts, span };
        let value =
            if if_true == if_false { if_true } else { builder.add(Op::Select, &[condition, if_true, if_false], ty) };
        // The first value for a block is the one that `tidy_blocks` keeps.
        add_incoming(&mut func[phi], head, value);
        func[phi].args.rotate_right(1);
        func[phi].op.blocks_mut().rotate_right(1);
    }
    insts.push(branch);
    func[head].insts = insts;
    jump_instead(func, head, diamond.join);
}
