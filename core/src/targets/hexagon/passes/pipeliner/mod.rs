//! Software pipelining of hardware loops that have one block, in two stages. Needs SSA form.
//!
//! The body is cut into a head and a tail, and the kernel runs the tail of one iteration and then the head of the next.
//! The two halves hardly depend on each other, so the packetizer overlaps them. The first head runs before the loop,
//! and the last tail after it. Nothing runs that the program would not have run.
//!
//! The decision rests on an estimate, so the remarks give no numbers of packets. The packetizer reports those.

mod estimate;
mod expand;

use self::estimate::Model;
use crate::codegen::MirPassCx;
use crate::codegen::schedule::Region;
use crate::diagnostics::{Remark, Span, counted};
use crate::mir::{Block, DefUse, Function, InstId, OpFlags, op as generic};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::isa::op;

/// The body is copied once, and a longer one has enough to overlap within itself.
const MAX_BODY_LENGTH: usize = 40;
const MIN_TRIP_COUNT: i64 = 8;

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = HexagonSubtarget::of(cx);
    let own_loop_end = |&block: &Block| {
        let end = func.first_terminator(block)?;
        (func[end].opcode == op::ENDLOOP0 && func[end].target() == Some(block)).then_some((block, func[end].origin))
    };
    let bodies: Vec<(Block, Span)> = func.layout.iter().filter_map(own_loop_end).collect();
    if bodies.is_empty() || func.attributes.optimize_size || !subtarget.has_packets {
        return;
    }
    let (cfg, def_use, mut region) = (func.cfg(), DefUse::new(func), Region::default());
    for (body, origin) in bodies {
        let preheader = cfg.predecessors(body).iter().find(|&&block| block != body);
        let sets_up =
            |&id: &InstId| matches!(func[id].opcode, op::J2_loop0i | op::J2_loop0r) && func[id].target() == Some(body);
        let Some(setup) = preheader.and_then(|&block| func.insts_backward(block).find(sets_up)) else { continue };
        match plan(func, subtarget, &def_use, &mut region, body, setup) {
            Ok(plan) => {
                cx.log.remark(|| plan.remark(func, origin));
                expand::expand(func, body, setup, &plan);
            }
            Err(blocker) => cx.log.remark(|| blocker.remark(func, origin)),
        }
    }
}

struct Plan {
    head: Vec<InstId>,
    tail: Vec<InstId>,
}

/// Why a loop is not pipelined.
enum Blocker {
    /// The trip count is at most this.
    FewIterations(i64),
    TooLong(usize),
    SideEffects(InstId),
    Resources,
    MayAlias {
        store: InstId,
        load: InstId,
    },
    /// A recurrence, or the registers that the overlap would take.
    NoGain,
}

fn plan(
    func: &Function,
    subtarget: &HexagonSubtarget,
    def_use: &DefUse,
    region: &mut Region,
    body: Block,
    setup: InstId,
) -> Result<Plan, Blocker> {
    let trip_count = func[setup].operands[1];
    let mask = trip_count
        .virt()
        .and_then(|trip_count| def_use.def(trip_count))
        .filter(|&def| func[def].opcode == op::A2_andir);
    if let Some(max @ 0..MIN_TRIP_COUNT) = mask.map_or(trip_count, |def| func[def].operands[2]).imm() {
        return Err(Blocker::FewIterations(max));
    }
    let work = || func.insts(body).filter(|&id| !func[id].is_phi() && !func.effects(id).contains(OpFlags::TERMINATOR));
    if let Some(id) = work().find(|&id| func.effects(id).intersects(OpFlags::CALL | OpFlags::SIDE_EFFECTS)) {
        return Err(Blocker::SideEffects(id));
    } else if work().count() > MAX_BODY_LENGTH {
        return Err(Blocker::TooLong(work().count()));
    }
    region.fill(func, subtarget, work().next().ok_or(Blocker::Resources)?);
    let mut model = Model::new(func, subtarget, region, body);
    if let Some(is_head) = model.profitable_cut() {
        let half =
            |wanted| region.insts.iter().zip(&is_head).filter(|(_, is)| **is == wanted).map(|(&id, _)| id).collect();
        return Ok(Plan { head: half(true), tail: half(false) });
    } else if model.is_resource_bound() {
        return Err(Blocker::Resources);
    }
    match model.forget_memory_dependences() {
        Some((store, load)) if model.profitable_cut().is_some() => Err(Blocker::MayAlias { store, load }),
        _ => Err(Blocker::NoGain),
    }
}

impl Plan {
    fn remark(&self, func: &Function, origin: Span) -> Remark {
        let count =
            |ids: &[InstId]| ids.iter().filter(|&&id| func[id].opcode.0 >= generic::GENERIC_COUNT).count() as u32;
        let (early, all) = (count(&self.head), count(&self.head) + count(&self.tail));
        let message = format!(
            "pipelined in two stages: the first has {early} of the loop's {}, and runs one iteration ahead",
            counted(all, "instruction")
        );
        Remark::done(origin, message)
    }
}

impl Blocker {
    fn remark(&self, func: &Function, origin: Span) -> Remark {
        let missed = |why: &str| Remark::missed(origin, format!("this loop is not pipelined: {why}"));
        match *self {
            Blocker::FewIterations(max) => {
                missed(&format!("its trip count is at most {max}, and pipelining pays from {MIN_TRIP_COUNT}")).routine()
            }
            Blocker::TooLong(count) => {
                missed(&format!("it has {count} instructions, and the limit is {MAX_BODY_LENGTH}"))
            }
            Blocker::SideEffects(id) => {
                missed("it has an instruction with side effects").label(func[id].origin, "nothing moves across this")
            }
            Blocker::Resources => missed("the slots that it needs already decide its length").routine(),
            Blocker::MayAlias { store, load } => missed("a store may change what the next iteration loads")
                .label(func[store].origin, "this store")
                .label(func[load].origin, "may alias this load")
                .help("if the two never overlap, declare the pointers `restrict` (`noalias` in IR)"),
            Blocker::NoGain => {
                missed("a recurrence, or the registers that an overlap needs, would leave an iteration about as long")
            }
        }
    }
}
