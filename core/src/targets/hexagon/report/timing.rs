//! Describes packets as the steps of the timing analysis, and puts its waits back into them.

use rustc_hash::FxHashMap;

use super::Model;
use crate::mir::OpFlags;
use crate::report::{self, Loop, ResourceBound, Stall};
use crate::targets::hexagon::isa::{self, Attrs, ISA, op, reg};
use crate::targets::hexagon::packet::{Arg, Instr};
use crate::targets::hexagon::timing::{CLOCKS_PER_CYCLE, PacketTiming, RegisterAccess, TAKEN_BRANCH_CYCLES, Usage};
use crate::timing::{self, Access, Analysis, Instruction, Jump, Machine, Step};

const MACHINE: Machine = Machine { width: 1, clocks_per_cycle: CLOCKS_PER_CYCLE, has_packets: true };

/// Gives the packets their stalls, and returns the loops. A packet without a model keeps the stall that it has.
pub(super) fn add(packets: &mut [report::Packet], models: &[Option<Model>]) -> Vec<Loop> {
    let labels = Labels::new(packets);
    let mut steps: Vec<Step<'_>> = Vec::with_capacity(packets.len());
    let mut setups = vec![[None; 2]; packets.len()];
    for (index, (packet, model)) in packets.iter().zip(models).enumerate() {
        let mut step = step_of(packet, model.as_ref());
        for (instr, described) in model.iter().flat_map(|model| &model.packet.instrs).zip(&packet.instructions) {
            let target = described.target.as_deref().and_then(|name| labels.resolve(name, index));
            match loop_set_up_by(instr) {
                Some(number) => setups[index][number] = target,
                None => add_branch(&mut step, instr, target),
            }
        }
        steps.push(step);
    }
    close_hardware_loops(&mut steps, packets, &setups);

    let Analysis { loops, waits } = timing::analyze(&steps, &MACHINE, &|path| resource_bound(packets, models, path));
    let stall = |(index, wait): (usize, &Option<timing::Wait>)| {
        let (wait, mut stall) = ((*wait)?, Stall::default());
        (stall.cycles, stall.consumer, stall.message) =
            (wait.cycles, wait.consumer as u8, wait.describe(&steps, index));
        (stall.producer_offset, stall.producer) = (wait.producer.0 as i32 - index as i32, wait.producer.1 as u8);
        Some((index, stall))
    };
    let stalls: Vec<(usize, Stall)> = waits.iter().enumerate().filter_map(stall).collect();
    drop(steps);
    for (index, stall) in stalls {
        packets[index].stall = Some(stall);
    }
    loops
}

fn step_of<'a>(packet: &'a report::Packet, model: Option<&Model>) -> Step<'a> {
    let mut step = Step {
        function: packet.function.as_deref(),
        label: packet.labels.last().map(String::as_str),
        line: packet.line,
        end_line: packet.end_line,
        is_opaque: model.is_none(),
        ..Step::default()
    };
    for (at, described) in packet.instructions.iter().enumerate() {
        step.instructions.push(Instruction {
            line: described.line,
            text: &described.text,
            producers: &described.producers,
            stage: model.and_then(|model| model.stages.get(at).copied().flatten()),
            ..Instruction::default()
        });
    }
    let timing = model.map(|model| PacketTiming::new(&model.packet.instrs, model.packet.core)).unwrap_or_default();
    let access = |own: RegisterAccess| Access { register: own.single.into(), clock: own.clock };
    for read in timing.reads {
        step.instructions[usize::from(read.instr)].reads.push(access(read));
    }
    for write in timing.writes {
        step.instructions[usize::from(write.instr)].writes.push(access(write));
    }
    step
}

fn loop_set_up_by(instr: &Instr) -> Option<usize> {
    let has_target = isa::info(instr.op).immediates().any(|field| field.is_target);
    [reg::SA0, reg::SA1].iter().position(|start| has_target && ISA.implicit_defs(instr.op).contains(start))
}

fn add_branch(step: &mut Step<'_>, instr: &Instr, target: Option<usize>) {
    let (info, flags) = (isa::info(instr.op), ISA.flags(instr.op));
    if flags.contains(OpFlags::CALL) {
        step.calls = true;
    } else if info.has(Attrs::BRANCHES) && instr.op != op::J4_hintjumpr {
        step.is_barrier |= !info.has(Attrs::PREDICATED);
        step.jumps.extend(target.map(|to| Jump { to, cycles: TAKEN_BRANCH_CYCLES }));
        if instr.op == op::J2_jumpr && instr.args[0] != Arg::Reg(reg::R31) {
            step.indirect_jump = Some(TAKEN_BRANCH_CYCLES);
        }
    }
}

/// Lets each `endloop` jump to the start that was set up on the way to it. `setups` has the starts that each packet
/// sets. An excerpt may lack the set-up, and then the loop is taken to start at the last label.
fn close_hardware_loops(steps: &mut [Step<'_>], packets: &[report::Packet], setups: &[[Option<usize>; 2]]) {
    let (mut is_seen, mut last_labels, mut last_label) = (vec![false; steps.len()], Vec::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        last_label = if step.label.is_some() { index } else { last_label };
        last_labels.push(last_label);
    }
    // The cases of a switch have no edge yet, and start with what the packet before them in the text knew.
    let mut known = vec![[None; 2]; steps.len()];
    for entry in 0..steps.len() {
        let is_same_function = entry > 0 && steps[entry - 1].function == steps[entry].function;
        let mut work = vec![(entry, if is_same_function { known[entry - 1] } else { [None; 2] })];
        while let Some((index, starts)) = work.pop() {
            if index == steps.len() || std::mem::replace(&mut is_seen[index], true) {
                continue;
            }
            // The loops in inline assembly have been found already.
            let (step, is_inline) = (&mut steps[index], packets[index].legal);
            if !(step.is_opaque && is_inline) {
                for &number in &packets[index].ends_loops {
                    step.jumps.push(Jump { to: starts[usize::from(number)].unwrap_or(last_labels[index]), cycles: 0 });
                }
            }
            known[index] = [0, 1].map(|number| setups[index][number].or(starts[number]));
            work.extend(step.jumps.iter().map(|jump| (jump.to, known[index])));
            work.extend((!step.is_barrier).then_some((index + 1, known[index])));
        }
    }
}

/// A compound or a duplex counts as the one word that it is, and a `nop` does not count.
fn resource_bound(packets: &[report::Packet], models: &[Option<Model>], path: &[usize]) -> ResourceBound {
    let (mut usage, mut capacity) = (Usage::default(), Usage::default());
    for &index in path {
        let Some(Model { packet, .. }) = &models[index] else { continue };
        capacity = Usage::capacity(packet.core);
        for (at, (instr, described)) in packet.instrs.iter().zip(&packets[index].instructions).enumerate() {
            let is_branch = isa::info(instr.op).has(Attrs::BRANCHES);
            if instr.op != op::A2_nop && (described.compound.is_none() || is_branch) {
                let is_second_half = described.duplex.is_some_and(|partner| usize::from(partner) < at);
                let opcode = if is_branch && described.duplex.is_some() { op::A2_nop } else { instr.op };
                usage += Usage::of(opcode, u16::from(!is_second_half) + u16::from(instr.extended), packet.core);
            }
        }
    }
    let (worst, mut bound) = (usage.bottleneck(&capacity), ResourceBound::default());
    (bound.cycles, bound.uses, bound.capacity) = (worst.packets(), worst.uses, worst.capacity);
    worst.name.clone_into(&mut bound.resource);
    bound
}

/// The packets that each name stands before, in order.
struct Labels<'a>(FxHashMap<&'a str, Vec<usize>>);

impl<'a> Labels<'a> {
    fn new(packets: &'a [report::Packet]) -> Labels<'a> {
        let mut labels = FxHashMap::<&str, Vec<usize>>::default();
        for (index, packet) in packets.iter().enumerate() {
            for label in &packet.labels {
                labels.entry(label).or_default().push(index);
            }
        }
        Labels(labels)
    }

    /// The packet that a branch in packet `from` means. `1b` and `1f` are the nearest `1:` before and after it.
    fn resolve(&self, name: &str, from: usize) -> Option<usize> {
        let numbered = |suffix| name.strip_suffix(suffix).filter(|digits: &&str| digits.parse::<u32>().is_ok());
        let (backward, forward) = (numbered('b'), numbered('f'));
        let Some(places) = self.0.get(backward.or(forward).unwrap_or(name)) else {
            return (name == ".").then_some(from);
        };
        let (before, after) = places.split_at(places.partition_point(|&place| place <= from));
        match (backward, forward) {
            (Some(_), _) => before.last().copied(),
            (_, Some(_)) => after.first().copied(),
            _ => before.last().or(after.first()).copied(),
        }
    }
}
