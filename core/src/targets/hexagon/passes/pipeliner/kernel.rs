//! A modulo schedule as straight code: the order of the kernel, and the registers that it needs.

use rustc_hash::FxHashSet;

use super::body::Body;
use super::counters::OffsetUse;
use super::graph::Graph;
use crate::codegen::Subtarget;
use crate::codegen::lanes::{class_of, lanes_of};
use crate::graph::LoopEdge;
use crate::mir::{Function, RegClass, VReg};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::isa::{ISA, class};

/// The register files: their classes, their name, and how many registers are kept spare, since the allocator cannot
/// always use every one.
const FILES: [(&[RegClass], &str, usize); 4] = [
    (&[class::IntRegs, class::DoubleRegs], "general registers", 2),
    (&[class::PredRegs], "predicate registers", 0),
    (&[class::HvxVR, class::HvxWR, class::HvxVQR], "vector registers", 2),
    (&[class::HvxQR], "vector predicates", 0),
];

pub(super) struct Kernel {
    pub body: Body,
    pub offset_uses: Vec<Option<OffsetUse>>,
    pub interval: i32,
    /// The cycle of each operation, from the start of its iteration.
    pub cycles: Vec<i32>,
    /// The operations in the order of the kernel.
    pub order: Vec<usize>,
}

/// A register file that is too small.
#[derive(Clone, Copy)]
pub(super) struct Shortage {
    pub file: &'static str,
    pub needed: usize,
    pub available: usize,
}

impl Kernel {
    pub fn new(body: Body, graph: Graph, interval: i32, cycles: Vec<i32>) -> Kernel {
        // A packet reads a counter before it steps it, so the step goes last. Before that comes a new-value store,
        // lest the allocator give the stored value's register to another result of the packet.
        let lateness = |node: usize| {
            let is_tight = |edge: &LoopEdge| cycles[edge.to] == cycles[node] - edge.distance * interval;
            let is_step = graph.offset_uses.iter().flatten().any(|offset_use| offset_use.counter.increment == node);
            let wanted = if is_step { 2 } else { u8::from(graph.nodes[node].new_value.is_some()) };
            let must_precede = |edge: &LoopEdge| edge.from == node && edge.to != node && is_tight(edge);
            if wanted > 0 && graph.edges.iter().any(must_precede) { 0 } else { wanted }
        };
        // Otherwise the older iteration goes first, as it did in the original loop.
        let mut order: Vec<usize> = (0..cycles.len()).collect();
        order.sort_by_cached_key(|&node| (cycles[node] % interval, lateness(node), -cycles[node], node));
        Kernel { body, offset_uses: graph.offset_uses, interval, cycles, order }
    }

    /// The cycles of one iteration.
    pub fn length(&self) -> i32 {
        self.cycles.iter().max().map_or(1, |last| last + 1)
    }

    pub fn stages(&self) -> i32 {
        (self.length() - 1) / self.interval + 1
    }

    /// Counts the values that the loop reads or writes. The others can be spilled around it.
    pub fn shortage(&self, func: &Function, subtarget: &HexagonSubtarget) -> Option<Shortage> {
        let file_of = |reg: VReg| {
            FILES
                .iter()
                .position(|(classes, ..)| classes.iter().any(|&class| ISA.has_subclass(class, class_of(func, reg))))
        };
        let (mut live, mut counts, mut most) = (FxHashSet::default(), [0; FILES.len()], [0; FILES.len()]);
        // The first round finds what is live at the end of the kernel.
        for &node in self.order.iter().rev().chain(self.order.iter().rev()) {
            for operand in self.body.operations[node].inst.regs() {
                let Some((reg, file)) = operand.reg.virt().and_then(|reg| Some((reg, file_of(reg)?))) else { continue };
                for lane in lanes_of(func, reg, operand.sub) {
                    if operand.is_def() {
                        counts[file] -= usize::from(live.remove(&(reg, lane)));
                    } else {
                        counts[file] += usize::from(live.insert((reg, lane)));
                    }
                }
                most[file] = most[file].max(counts[file]);
            }
        }
        FILES.iter().zip(most).filter(|&(_, needed)| needed > 0).find_map(|(&(classes, file, spare), needed)| {
            let available = subtarget.allocation_order(func, classes[0]).len().saturating_sub(spare);
            (needed > available).then_some(Shortage { file, needed, available })
        })
    }
}
