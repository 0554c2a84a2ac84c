//! Counts the live registers along allocated code, for the report. Nothing in the compiler depends on it.

use std::collections::VecDeque;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Subtarget;
use super::live_regs::{UnitSet, record_live_in};
use crate::mir::{Block, Function, Inst, InstId, PhysReg};
use crate::report::{LiveValue, RegisterPressure};

/// A finished function as it was printed.
pub(crate) struct PrintedCode<'a> {
    pub func: &'a Function,
    /// The line of each instruction, in ascending order. Those that are issued together share one.
    pub lines: &'a [(InstId, u32)],
}

/// `code` is the printed function or an earlier form of it, in which the `registers` of the file are allocated.
/// `spell` writes a range of them, given the position of the first and how many there are.
pub(crate) fn describe(
    code: &Function,
    subtarget: &dyn Subtarget,
    printed: &PrintedCode<'_>,
    registers: &[PhysReg],
    spell: &dyn Fn(usize, usize) -> String,
) -> Option<RegisterPressure> {
    let mut code = code.clone();
    record_live_in(&mut code, subtarget);
    let counts = count_live(&code, registers);
    let mut pressure = RegisterPressure::default();
    pressure.output_line = printed.lines.first()?.1;
    let (mut peak, mut carried) = (None, code.first(code.entry()).and_then(|id| counts[id]).map_or(0, |live| live[0]));
    for &(id, line) in printed.lines {
        let index = (line - pressure.output_line) as usize;
        let is_shared = index < pressure.live.len();
        pressure.live.resize(index + 1, carried);
        let Some([before, after]) = counts[id] else { continue };
        pressure.live[index] = before.max(after).max(if is_shared { pressure.live[index] } else { 0 });
        carried = after;
        if before.max(after) > pressure.peak {
            (pressure.peak, pressure.peak_line, peak) = (before.max(after), line, Some((id, after > before)));
        }
    }
    // Arguments that only copies read are not live at any line.
    for live in &mut pressure.live {
        *live = pressure.peak.min(*live);
    }
    let (id, is_after) = peak?;
    let writers = writers_of_live(&code, registers, id, is_after);
    for run in writers.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1) {
        let (first, writer) = run[0];
        let mut value = LiveValue::default();
        (value.registers, value.count) = (spell(first, run.len()), run.len() as u32);
        value.output_line = writer.map_or(0, |writer| printed.line_of(&code, writer, registers[first]));
        pressure.values.push(value);
    }
    Some(pressure)
}

impl PrintedCode<'_> {
    /// A pseudo-instruction has no line, so that of an instruction which was made from it counts.
    fn line_of(&self, code: &Function, writer: InstId, reg: PhysReg) -> u32 {
        let replaces_it = |inst: &Inst| inst.origin == code[writer].origin && writes(code, inst, reg);
        let own = self.lines.iter().find(|&&(id, _)| id == writer);
        own.or_else(|| self.lines.iter().find(|&&(id, _)| replaces_it(&self.func[id]))).map_or(0, |&(_, line)| line)
    }
}

fn writes(code: &Function, inst: &Inst, reg: PhysReg) -> bool {
    inst.defs().filter_map(|def| def.reg.phys()).any(|def| code.isa.overlap(def, reg))
}

/// For each instruction, how many of the registers are live before it and after it.
fn count_live(code: &Function, registers: &[PhysReg]) -> SecondaryMap<InstId, Option<[u32; 2]>> {
    let count = |live: &UnitSet| registers.iter().filter(|&&reg| live.overlaps(code.isa, reg)).count() as u32;
    let mut counts = SecondaryMap::new();
    for &block in &code.layout {
        let mut live = UnitSet::live_out(code, block);
        let mut after = count(&live);
        for id in code.insts_backward(block) {
            live.step_back(code.isa, &code[id]);
            let before = count(&live);
            counts[id] = Some([before, after]);
            after = before;
        }
    }
    counts
}

/// The positions of the registers that are live before or after an instruction, each with the instruction that wrote it.
fn writers_of_live(code: &Function, registers: &[PhysReg], at: InstId, is_after: bool) -> Vec<(usize, Option<InstId>)> {
    let block = code.block_of(at).expect("the instruction is in the function");
    let last = if is_after { Some(at) } else { code.previous(at) };
    let mut live = UnitSet::live_out(code, block);
    for id in code.insts_backward(block).take_while(|&id| Some(id) != last) {
        live.step_back(code.isa, &code[id]);
    }
    let positions = (0..registers.len()).filter(|&position| live.overlaps(code.isa, registers[position]));
    positions.map(|position| (position, nearest_writer(code, block, last, registers[position]))).collect()
}

/// Searches back from `last`, and then through the predecessors of its block, nearest first.
fn nearest_writer(code: &Function, block: Block, last: Option<InstId>, reg: PhysReg) -> Option<InstId> {
    let (cfg, mut seen, mut work) = (code.cfg(), EntitySet::<Block>::new(), VecDeque::from([(block, last)]));
    while let Some((block, last)) = work.pop_front() {
        let mut earlier = std::iter::successors(last, |&id| code.previous(id));
        if let Some(writer) = earlier.find(|&id| writes(code, &code[id], reg)) {
            return Some(writer);
        }
        for &before in cfg.predecessors(block) {
            if seen.insert(before) {
                work.push_back((before, code.last(before)));
            }
        }
    }
    None
}
