//! Copies the test at the top of a loop to its bottom: `while (c) s` becomes `if (c) do s while (c)`. That saves a
//! jump in each iteration, and gives the loop the shape that a hardware loop needs.
//!
//! It runs before `sroa`, while variables are still in memory. A test then shares no values with other blocks, so a
//! copy needs no phis. A loop whose header has phis has been through an optimizer, and is left alone.

use cranelift_entity::EntityRef;

use super::edit::reorder_blocks;
use crate::diagnostics::Remark;
use crate::graph::{Cfg, Dominators, Loop, Loops};
use crate::ir::{Block, BlockData, Function, FunctionFlags, FunctionRef, Inst, Op, Value};
use crate::opt::IrPassCx;

/// Most of these are loads and casts that are about to vanish.
const MAX_TEST_LENGTH: usize = 16;

pub(crate) fn run(func: &mut Function, source: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    let flags = source.module[func.id].function().map(|header| header.attributes.flags).unwrap_or_default();
    let jumps_back_to_test = |block: Block| match func[func.terminator(block)].op {
        Op::Br(target) => target < block && is_short_test(func, target),
        _ => false,
    };
    if !func.blocks.keys().any(jumps_back_to_test) || flags.intersects(FunctionFlags::MINSIZE | FunctionFlags::OPTSIZE)
    {
        return;
    }
    let cfg = func.cfg();
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let shares_values = blocks_that_share_values(func);
    // Each block is keyed by the one that it stands at or after.
    let mut order: Vec<_> = func.blocks.keys().map(|block| (block, block)).collect();
    for this in loops.inner_first() {
        let header = loops.header(this);
        if !shares_values[header.index()]
            && let Some(latches) = latches_to_redirect(func, &cfg, &loops, this)
        {
            let test = copy_block(func, header);
            for &latch in &latches {
                let jump = func.terminator(latch);
                func[jump].op = Op::Br(test);
            }
            order.extend(latches.last().map(|&latch| (latch, test)));
            cx.log.remark(|| {
                Remark::done(func[func.terminator(header)].span, "moved the test of this loop to its bottom").routine()
            });
        }
    }
    order.sort_unstable();
    reorder_blocks(func, &order.into_iter().map(|(_, block)| block).collect::<Vec<_>>());
}

fn is_short_test(func: &Function, block: Block) -> bool {
    let can_copy = |&inst: &Inst| !matches!(func[inst].op, Op::Phi(_) | Op::Call(_) | Op::Alloca { .. });
    let insts = &func[block].insts;
    matches!(func[func.terminator(block)].op, Op::CondBr { .. })
        && insts.len() <= MAX_TEST_LENGTH
        && insts.iter().all(can_copy)
}

/// The blocks that jump back, if the loop is left from its header and only jumps at its bottom.
fn latches_to_redirect(func: &Function, cfg: &Cfg, loops: &Loops, this: Loop) -> Option<Vec<Block>> {
    let header = loops.header(this);
    let next = cfg.successors(header);
    let latches: Vec<_> = cfg.predecessors(header).iter().copied().filter(|&from| loops.contains(this, from)).collect();
    let suits = is_short_test(func, header)
        && next.iter().any(|&block| !loops.contains(this, block))
        && next.iter().all(|&block| func.phis(block).next().is_none() && !loops.is_header(block))
        && latches.iter().all(|&latch| matches!(func[func.terminator(latch)].op, Op::Br(_)));
    if suits { Some(latches) } else { None }
}

fn blocks_that_share_values(func: &Function) -> Vec<bool> {
    let mut def_blocks = vec![Block::ENTRY; func.insts.len()];
    for (block, data) in &func.blocks {
        for inst in &data.insts {
            def_blocks[inst.index()] = block;
        }
    }
    let mut shares = vec![false; func.blocks.len()];
    for user in func.instructions() {
        for &arg in &func[user].args {
            if let Value::Inst(source) = arg {
                shares[def_blocks[source.index()].index()] |= def_blocks[source.index()] != def_blocks[user.index()];
            }
        }
    }
    shares
}

fn copy_block(func: &mut Function, block: Block) -> Block {
    let originals = func[block].insts.clone();
    let mut copies = Vec::with_capacity(originals.len());
    for &original in &originals {
        let mut copy = func[original].clone();
        for arg in &mut copy.args {
            if let Some(index) = originals.iter().position(|&local| Value::Inst(local) == *arg) {
                *arg = Value::Inst(copies[index]);
            }
        }
        copies.push(func.insts.push(copy));
    }
    let name = func.add_name("test");
    func.blocks.push(BlockData { name, span: func[block].span, insts: copies, address: None })
}
