//! What the instruction tables say of one line of code.

use super::{amdgpu, arm, hexagon};
use crate::Target;
use crate::mir::{Isa, OpFlags, Opcode, PhysReg};
use crate::report::{Fact, InstructionFacts};

/// The facts about the instruction on a line of MIR or assembly, or `None` if there is none or `cpu` is unknown.
pub fn instruction_facts(line: &str, cpu: &str) -> Option<InstructionFacts> {
    let isa = match Target::ALL.iter().find(|target| target.cpus().contains(&cpu))? {
        Target::Hexagon => &hexagon::isa::ISA,
        Target::Arm => &arm::isa::ISA,
        Target::Amdgpu => &amdgpu::isa::ISA,
    };
    let operation = line.split_once(" = ").map_or(line, |(_, after)| after);
    let core = hexagon::isa::Core::named(cpu, true);
    let named = operation.split_whitespace().find_map(|word| isa.opcode_named(word));
    let is_arm = Target::Arm.cpus().contains(&cpu);
    let is_amdgpu = Target::Amdgpu.cpus().contains(&cpu);
    let named = named.or_else(|| amdgpu::opcode_of_mnemonic(line.split_whitespace().next().filter(|_| is_amdgpu)?));
    let Some(opcode) = named.or_else(|| arm::facts::opcode_of_line(line).filter(|_| is_arm)) else {
        return hexagon::asm::describe(line, core?);
    };
    let mut facts = core.map_or(Vec::new(), |core| hexagon::asm::describe_opcode(opcode, core).facts);
    facts.extend(table_facts(isa, opcode));
    facts.extend(arm::facts::latency(opcode, cpu));
    Some(InstructionFacts { opcode: isa.opcode_name(opcode).to_owned(), facts })
}

/// What every target's table has.
fn table_facts(isa: &Isa, opcode: Opcode) -> Vec<Fact> {
    let (results, sources) = isa.operands(opcode).split_at(isa.num_defs(opcode));
    let [results, sources] = [results, sources].map(|operands| {
        let written = operands.iter().filter(|operand| !operand.predicate && !operand.optional_def);
        written.map(|operand| operand.class.map_or("value", |class| isa.class_name(class))).collect::<Vec<_>>()
    });
    let registers = |registers: &[PhysReg]| registers.iter().map(|&reg| isa.reg_name(reg)).collect::<Vec<_>>();
    let effects = [
        (OpFlags::MAY_LOAD, "loads"),
        (OpFlags::MAY_STORE, "stores"),
        (OpFlags::CALL, "calls"),
        (OpFlags::BRANCH, "branches"),
    ];
    let effects = effects.iter().filter(|(flag, _)| isa.flags(opcode).contains(*flag)).map(|&(_, word)| word).collect();
    let size = Some(isa.size(opcode)).filter(|&bytes| bytes != 0).map(|bytes| format!("{bytes} bytes"));
    let facts = [
        ("Writes", [results, registers(isa.implicit_defs(opcode))].concat()),
        ("Reads", [sources, registers(isa.implicit_uses(opcode))].concat()),
        ("Effects", effects),
        ("Size", size.as_deref().into_iter().collect()),
    ];
    let known = facts.into_iter().filter(|(_, words)| !words.is_empty());
    known.map(|(name, words)| Fact { name: name.to_owned(), value: words.join(", ") }).collect()
}
