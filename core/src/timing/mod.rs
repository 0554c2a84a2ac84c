//! Times finished code: the loops with their bounds, and the waits for results.
//!
//! A target describes its code as [`Step`]s, with the clock cycles that its timing model gives each operand. The core
//! starts the steps in order, each once its operands are ready.

mod clock;
mod describe;
mod trips;

use smallvec::SmallVec;

pub(crate) use self::clock::Wait;
use self::clock::{Dependences, Timeline};
use crate::report::{Loop, ResourceBound};

/// How a core starts steps.
pub(crate) struct Machine {
    /// How many it can start in a cycle.
    pub width: u32,
    /// The unit of [`Access::clock`].
    pub clocks_per_cycle: u8,
    pub has_packets: bool,
}

/// A packet, or one instruction where there are no packets.
#[derive(Default)]
pub(crate) struct Step<'a> {
    pub function: Option<&'a str>,
    pub label: Option<&'a str>,
    pub line: u32,
    pub end_line: u32,
    pub instructions: SmallVec<[Instruction<'a>; 1]>,
    /// For how many cycles it keeps the next access to memory from starting.
    pub memory_cycles: u32,
    pub jumps: SmallVec<[Jump; 1]>,
    /// Whether the next step never follows it.
    pub is_barrier: bool,
    /// The cycles that its jump through a register or a table costs, if it has one.
    pub indirect_jump: Option<u32>,
    pub calls: bool,
    /// Nothing is known of what it reads or writes.
    pub is_opaque: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Jump {
    pub to: usize,
    /// What it costs when it is taken.
    pub cycles: u32,
}

#[derive(Default)]
pub(crate) struct Instruction<'a> {
    pub line: u32,
    pub text: &'a str,
    /// What it takes from earlier steps.
    pub reads: SmallVec<[Access; 4]>,
    pub writes: SmallVec<[Access; 2]>,
    /// The instructions of its own step whose results it takes at once.
    pub producers: &'a [u8],
    /// Its stage, if it is in the kernel of a pipelined loop.
    pub stage: Option<u8>,
}

/// A read or a write of a register that has no parts.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub register: u16,
    /// When it happens, from the start of the instruction.
    pub clock: u8,
}

pub(crate) struct Analysis {
    /// In the order of the text.
    pub loops: Vec<Loop>,
    /// For each step, what it waits for: in a loop once that has settled, and else when the step before runs into it.
    pub waits: Vec<Option<Wait>>,
}

/// `resource_bound` gives the bound for the steps of one trip.
pub(crate) fn analyze(
    steps: &[Step<'_>],
    machine: &Machine,
    resource_bound: &dyn Fn(&[usize]) -> ResourceBound,
) -> Analysis {
    let mut waits = Vec::with_capacity(steps.len());
    for run in steps.split_inclusive(|step| step.is_barrier || step.calls) {
        let path: Vec<usize> = (waits.len()..waits.len() + run.len()).collect();
        waits.extend(Timeline::straight(steps, machine, &path).waits);
    }
    let mut loops = Vec::new();
    for trip in trips::find(steps) {
        let dependences = Dependences::new(steps, machine, &trip.path);
        let timeline = Timeline::settled(steps, machine, &trip, &dependences);
        for (&step, &wait) in trip.path.iter().zip(&timeline.waits) {
            waits[step] = wait;
        }
        loops.push(describe::describe(steps, machine, &trip, &dependences, &timeline, resource_bound(&trip.path)));
    }
    loops.sort_by_key(|found| (found.line, found.depth));
    Analysis { loops, waits }
}
