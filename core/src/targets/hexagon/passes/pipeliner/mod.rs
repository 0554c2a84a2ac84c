//! Modulo scheduling of hardware loops that have one block. Needs virtual registers, and is best after coalescing.
//!
//! An iteration is cut into stages of equal length, and a trip of the kernel runs one stage each of several iterations.
//! The schedule has no stalls in the timing model. The kernel is left as plain code in the order of its cycles, and
//! [`Function::modulo_slots`] tells the packetizer which instructions belong together.

mod body;
mod counters;
mod expand;
mod graph;
mod kernel;
mod memory;
mod plan;
mod remarks;
mod search;
mod table;

use crate::codegen::{MirPassCx, Subtarget};
use crate::graph::Cfg;
use crate::mir::{Block, DefUse, Function, InstId, OpFlags};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::isa::op;

/// The body is copied once for each stage, and a longer one has enough to overlap within itself.
const MAX_BODY_LENGTH: usize = 96;
const MAX_STAGES: i32 = 12;
const MIN_TRIP_COUNT: i64 = 8;

struct HardwareLoop {
    preheader: Block,
    block: Block,
    exit: Block,
    /// `loop0` and `endloop0`.
    setup: InstId,
    end: InstId,
    /// The body without its terminators.
    insts: Vec<InstId>,
    trip_count: Option<i64>,
}

/// Why no schedule is even sought.
#[derive(Clone, Copy)]
enum Blocker {
    Branches,
    OptimizedForSize,
    /// The trip count is at most this.
    FewIterations(i64),
    TooLong(usize),
    SideEffects(InstId),
    FixedRegister(InstId),
}

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = HexagonSubtarget::of(cx);
    let loop_end = |&block: &Block| func.first_terminator(block).filter(|&end| func[end].opcode == op::ENDLOOP0);
    let ends: Vec<InstId> = func.layout.iter().filter_map(loop_end).collect();
    if ends.is_empty() || !subtarget.has_packets {
        return;
    }
    let (cfg, def_use) = (func.cfg(), DefUse::new(func));
    for end in ends {
        let (found, origin) = (HardwareLoop::find(func, &cfg, end).ok_or(Blocker::Branches), func[end].origin);
        match found.and_then(|this| this.check(func, subtarget, &def_use).map(|()| this)) {
            Err(blocker) => cx.log.remark(|| remarks::blocked(func, origin, blocker)),
            Ok(this) => {
                let plan = plan::plan(func, subtarget, cx.patterns, &this, cx.log.wants_remarks());
                cx.log.remark(|| remarks::planned(func, &this, &plan));
                if let Some(kernel) = &plan.kernel {
                    expand::expand(func, subtarget, &this, kernel);
                }
            }
        }
    }
}

impl HardwareLoop {
    /// None unless the loop is one block with one way in.
    fn find(func: &Function, cfg: &Cfg, end: InstId) -> Option<HardwareLoop> {
        let block = func.block_of(end).filter(|&block| func[end].target() == Some(block))?;
        let mut entries = cfg.predecessors(block).iter().copied().filter(|&from| from != block);
        let (Some(preheader), None) = (entries.next(), entries.next()) else { return None };
        if func[preheader].successors.len() != 1 {
            return None;
        }
        let sets_up = |&id: &InstId| matches!(func[id].opcode, op::J2_loop0i | op::J2_loop0r);
        let setup = func.insts_backward(preheader).find(sets_up)?;
        let trip_count = match source_of_count(func, setup) {
            Some(def) if func[def].opcode == op::A2_tfrsi => func[def].operands[1].imm(),
            _ => func[setup].operands[1].imm(),
        };
        Some(HardwareLoop {
            preheader,
            block,
            exit: func[func.next(end)?].target()?,
            setup,
            end,
            insts: func.insts(block).take_while(|&id| id != end).collect(),
            trip_count: trip_count.map(|count| i64::from(count as u32)),
        })
    }

    fn check(&self, func: &Function, subtarget: &HexagonSubtarget, def_use: &DefUse) -> Result<(), Blocker> {
        if func.attributes.optimize_size {
            return Err(Blocker::OptimizedForSize);
        } else if let Some(max @ 0..MIN_TRIP_COUNT) = self.trip_count.or_else(|| self.mask_of_count(func, def_use)) {
            return Err(Blocker::FewIterations(max));
        }
        for &id in &self.insts {
            if func.effects(id).intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS | OpFlags::NOT_DUPLICABLE) {
                return Err(Blocker::SideEffects(id));
            } else if func[id].defs().filter_map(|def| def.reg.phys()).any(|reg| !subtarget.is_unordered(reg)) {
                return Err(Blocker::FixedRegister(id));
            }
        }
        if self.insts.len() > MAX_BODY_LENGTH { Err(Blocker::TooLong(self.insts.len())) } else { Ok(()) }
    }

    /// The rest of an unrolled loop runs `n & 7` times, or the like. This is only a guess, and nothing relies on it.
    fn mask_of_count(&self, func: &Function, def_use: &DefUse) -> Option<i64> {
        let def = def_use.def(func[self.setup].operands[1].whole_virt()?)?;
        if func[def].opcode == op::A2_andir { func[def].operands.get(2)?.imm() } else { None }
    }
}

/// The instruction of its own block that gives `loop0` its count.
fn source_of_count(func: &Function, setup: InstId) -> Option<InstId> {
    let count = func[setup].operands[1].whole_virt()?;
    let mut earlier = std::iter::successors(func.previous(setup), |&id| func.previous(id));
    earlier.find(|&id| func[id].defs().any(|def| def.reg == count.into()))
}
