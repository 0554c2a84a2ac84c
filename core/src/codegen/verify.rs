//! Checks our own machine code between passes:
//!
//! - phis come first in a block and terminators last, and every branch target is a successor in the layout;
//! - an instruction has its opcode's operands, defs first, and each register is of the class that is asked for;
//! - in SSA form a register has one def, which dominates its reads, and a phi has one value for each predecessor;
//! - after allocation no virtual register is left.

use cranelift_entity::EntityRef;

use super::Subtarget;
use super::lanes::class_of;
use crate::diagnostics::Diagnostic;
use crate::graph::{Cfg, Dominators};
use crate::mir::{Block, Form, Function, InstId, OpFlags, Operand, RegClass, RegOperand, SubReg};

pub(crate) fn verify(func: &Function, subtarget: &dyn Subtarget) -> Result<(), Diagnostic> {
    let mut is_placed = vec![false; func.blocks.len()];
    for block in &func.layout {
        is_placed[block.index()] = true;
    }
    for &block in &func.layout {
        if let Some(gone) = func.successors(block).find(|next| !is_placed[next.index()]) {
            return Err(Diagnostic::internal(
                func.origin,
                format!("{block} leads to {gone}, which is not in the layout"),
            ));
        }
        for id in func.insts(block) {
            check_place(func, block, id)
                .and_then(|()| check_operands(func, subtarget, id))
                .map_err(|what| fault(func, id, what))?;
        }
    }
    if func.form == Form::Ssa { check_ssa(func, &func.cfg()) } else { Ok(()) }
}

fn fault(func: &Function, id: InstId, what: String) -> Diagnostic {
    let (opcode, block) = (func.isa.opcode_name(func[id].opcode), func.block_of(id).unwrap_or(func.entry()));
    Diagnostic::internal(func[id].origin.or(func.origin), format!("`{opcode}` in {block} {what}"))
}

fn check_place(func: &Function, block: Block, id: InstId) -> Result<(), String> {
    let is_terminator = |id| func.effects(id).contains(OpFlags::TERMINATOR);
    let before = func.previous(id);
    if func[id].is_phi() && (func.form != Form::Ssa || before.is_some_and(|before| !func[before].is_phi())) {
        return Err("is a phi out of place".to_owned());
    }
    let is_bundled = func[id].is_bundled();
    if !is_terminator(id) && !is_bundled && before.is_some_and(is_terminator) {
        return Err("follows a terminator".to_owned());
    }
    match func[id].target() {
        Some(target) if is_terminator(id) && !func.successors(block).any(|next| next == target) => {
            Err(format!("goes to {target}, which is not a successor"))
        }
        _ => Ok(()),
    }
}

fn check_operands(func: &Function, subtarget: &dyn Subtarget, id: InstId) -> Result<(), String> {
    let (isa, inst) = (func.isa, &func[id]);
    let (declared, given) = (isa.operands(inst.opcode), inst.explicit().len());
    if given < declared.len() || (given > declared.len() && !func.effects(id).contains(OpFlags::VARIADIC)) {
        return Err(format!("has {given} operands instead of {}", declared.len()));
    }
    if func.form == Form::Allocated && inst.regs().any(|operand| operand.reg.virt().is_some()) {
        return Err("has a virtual register after allocation".to_owned());
    }
    for (index, (operand, desc)) in inst.operands.iter().zip(declared).enumerate() {
        let Operand::Reg(operand) = operand else {
            if index < isa.num_defs(inst.opcode) {
                return Err(format!("lacks a result as operand {index}"));
            }
            continue;
        };
        let starts_list = index + 1 == declared.len() && func.effects(id).contains(OpFlags::VARIADIC);
        if operand.is_def() != (index < isa.num_defs(inst.opcode)) && !desc.optional_def && !starts_list {
            return Err(format!("confuses reading and writing in operand {index}"));
        }
        if let Some(class) = desc.class.map(|declared| subtarget.operand_class(inst.opcode, index, declared))
            && !is_of_class(func, operand, class)
        {
            return Err(format!("needs a register of class `{}` as operand {index}", isa.class_name(class)));
        }
    }
    Ok(())
}

fn is_of_class(func: &Function, operand: &RegOperand, wanted: RegClass) -> bool {
    let isa = func.isa;
    let Some(reg) = operand.reg.virt() else { return operand.reg.phys().is_none_or(|reg| isa.contains(wanted, reg)) };
    let class = class_of(func, reg);
    if operand.sub == SubReg(0) {
        return isa.has_subclass(wanted, class);
    }
    isa.sub_reg(isa.members(class)[0], operand.sub).is_some_and(|part| isa.contains(wanted, part))
}

fn check_ssa(func: &Function, cfg: &Cfg) -> Result<(), Diagnostic> {
    let dominators = Dominators::new(cfg);
    let mut defs = vec![None; func.vregs.len()];
    for &block in &func.layout {
        for (position, id) in func.insts(block).enumerate() {
            for reg in func[id].defs().filter_map(|def| def.reg.virt()) {
                if defs[reg.index()].replace((block, position)).is_some() {
                    return Err(fault(func, id, format!("writes {reg} a second time")));
                }
            }
        }
    }
    for &block in cfg.reverse_postorder() {
        for (position, id) in func.insts(block).enumerate() {
            let check = |read: &RegOperand, block: Block, position: usize| {
                let Some(reg) = read.reg.virt() else { return Ok(()) };
                let reaches = |(def_block, at)| {
                    if def_block == block { at < position } else { dominators.dominates(def_block, block) }
                };
                if !read.reads() || defs[reg.index()].is_some_and(reaches) {
                    return Ok(());
                }
                Err(fault(func, id, format!("reads {reg}, whose def does not dominate it")))
            };
            if !func[id].is_phi() {
                func[id].reads().try_for_each(|read| check(read, block, position))?;
                continue;
            }
            let mut sources: Vec<Block> = func[id].incoming().map(|(_, from)| from).collect();
            sources.sort_unstable();
            if sources != cfg.predecessors(block) {
                return Err(fault(func, id, "does not have one value for each predecessor".to_owned()));
            }
            for (value, from) in func[id].incoming() {
                value.as_reg().map_or(Ok(()), |read| check(read, from, usize::MAX))?;
            }
        }
    }
    Ok(())
}
