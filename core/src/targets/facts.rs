//! What the instruction tables say of one line of code.

use crate::mir::{Isa, OpFlags, Opcode, PhysReg};
use crate::report::{Fact, InstructionFacts};

/// The opcode of a line of MIR.
pub(super) fn opcode_of_mir(isa: &Isa, line: &str) -> Option<Opcode> {
    let operation = line.split_once(" = ").map_or(line, |(_, after)| after);
    operation.split_whitespace().find_map(|word| isa.opcode_named(word))
}

/// What every target's table has.
pub(super) fn from_table(isa: &Isa, opcode: Opcode) -> InstructionFacts {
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
    let facts = known.map(|(name, words)| Fact::new(name, words.join(", ")));
    InstructionFacts::new(isa.opcode_name(opcode), facts.collect())
}
