//! ARM's table.

use anyhow::Result;

use super::dump::{Dumper, Op};
use super::write::{self, Columns, Row};

pub fn table(dumper: &Dumper) -> Result<String> {
    // Cortex-A9 is the ARMv7-A core for which LLVM has latencies.
    Ok(write::table(&dumper.dump("armv7a-none-eabihf", "cortex-a9", "")?, &Arm))
}

struct Arm;

impl Columns for Arm {
    fn op_cells(&self, op: &Op, row: &mut Row) {
        row.cell("mnemonic", op.syntax.trim().replace('\t', " ")).cell("latency", op.latency.unwrap_or(0));
    }
}
