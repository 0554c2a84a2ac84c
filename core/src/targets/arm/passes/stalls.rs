//! The pass `arm-latencies`, which changes nothing: it reports where the final code waits for an operand.

use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Function, InstId, OpFlags, RegOperand};
use crate::pass::Log;
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr;
use crate::targets::arm::isa::{ISA, reg};
use crate::targets::arm::subtarget::Cpu;

/// A shorter wait is not worth a remark.
const MIN_WAIT: u32 = 2;
const ISSUE_WIDTH: u32 = 2;

/// The instruction that last wrote a register unit, by which operand, and the cycle in which it started.
#[derive(Clone, Copy)]
struct Write {
    id: InstId,
    operand: usize,
    cycle: u32,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if cx.log.wants_remarks() {
        func.layout.iter().for_each(|&block| report(func, block, ArmSubtarget::of(cx).cpu, cx.log));
    }
}

/// Runs the block on a core that starts two instructions a cycle, in order.
fn report(func: &Function, block: Block, cpu: &Cpu, log: &mut Log) {
    // A call or a return only passes its registers on.
    let is_awaited = |operand: &RegOperand, reg| {
        operand.reads() && reg != reg::SP && (!operand.is_implicit() || reg == reg::FPSCR_NZCV)
    };
    let (mut writes, mut slot): (Vec<Option<Write>>, u32) = (vec![None; ISA.unit_count()], 0);
    for id in func.insts(block) {
        let inst = &func[id];
        let regs = || {
            inst.operands
                .iter()
                .enumerate()
                .filter_map(|(nth, operand)| Some((nth, operand.as_reg()?, operand.phys()?)))
        };
        let sources = regs().filter(|(_, operand, reg)| is_awaited(operand, *reg)).filter_map(|(nth, _, reg)| {
            let write = writes[usize::from(ISA.units(reg)[0].0)]?;
            Some((cpu.latency(&func[write.id], write.operand, inst, nth), write, reg))
        });
        if let Some((latency, write, reg)) = sources.max_by_key(|(latency, write, _)| write.cycle + latency) {
            let wait = (write.cycle + latency).saturating_sub(slot / ISSUE_WIDTH);
            slot = slot.max((write.cycle + latency) * ISSUE_WIDTH);
            if wait >= MIN_WAIT {
                let (reader, writer, register) = (instr::name(inst), instr::name(&func[write.id]), ISA.reg_name(reg));
                let (wait, cpu) = (counted(wait, "cycle"), cpu.name);
                let message = format!(
                    "`{reader}` waits {wait} for `{register}`: the latency from `{writer}` is {latency} on {cpu}"
                );
                log.remark(|| Remark::analysis(inst.origin, message).label(func[write.id].origin, "written here"));
            }
        }
        for (operand, _, reg) in regs().filter(|(_, operand, _)| operand.is_def()) {
            let write = Write { id, operand, cycle: slot / ISSUE_WIDTH };
            ISA.units(reg).iter().for_each(|unit| writes[usize::from(unit.0)] = Some(write));
        }
        if func.effects(id).contains(OpFlags::CALL) {
            writes.fill(None);
        }
        slot += 1;
    }
}
