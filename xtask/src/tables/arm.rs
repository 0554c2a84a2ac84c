//! ARM's table.

use std::collections::HashMap;

use anyhow::Result;

use super::dump::{Dumper, Op};
use super::write::{self, Columns, Row};

const TRIPLE: &str = "armv7a-none-eabihf";

/// Where LLVM's target flags say which unit runs an instruction.
const DOMAIN_SHIFT: u32 = 15;
const NEON_DOMAIN: u64 = 2;

/// LLVM assumes side effects in these only because it has no selection pattern for them.
const HARMLESS: [&str; 4] = ["RSBrr", "RSCrr", "SBFX", "UBFX"];

pub fn table(dumper: &Dumper) -> Result<String> {
    // LLVM has two pipeline models for ARMv7-A, and describes the other cores by them.
    let on_a8 = dumper.dump(TRIPLE, "cortex-a8", "")?.ops.into_iter().map(|op| (op.name, op.cycles)).collect();
    let mut dump = dumper.dump(TRIPLE, "cortex-a9", "")?;
    for op in dump.ops.iter_mut().filter(|op| HARMLESS.contains(&op.name.as_str())) {
        op.flags.retain(|flag| flag != "side_effects");
    }
    // NEON instructions have operands for a condition, but only Thumb can encode one.
    for op in dump.ops.iter_mut().filter(|op| op.tsflags >> DOMAIN_SHIFT & 15 == NEON_DOMAIN) {
        op.flags.retain(|flag| flag != "predicable");
    }
    Ok(write::table(&dump, &Arm { on_a8 }))
}

struct Arm {
    on_a8: HashMap<String, Vec<u32>>,
}

impl Columns for Arm {
    fn op_cells(&self, op: &Op, row: &mut Row) {
        let is_thumb = op.name.starts_with('t') || op.name.starts_with("MVE_");
        if !is_thumb {
            row.cell("mnemonic", op.syntax.trim().replace('\t', " "));
            row.list("a8_cycles", &self.on_a8[&op.name]).list("a9_cycles", &op.cycles);
        }
    }
}
