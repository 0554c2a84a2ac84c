//! Hexagon's table.

use anyhow::Result;

use super::dump::{Dumper, Op, Reg};
use super::write::{self, Columns, Row};

pub fn table(dumper: &Dumper) -> Result<String> {
    let mut dump = dumper.dump("hexagon-unknown-elf", "hexagonv68", "+hvxv68,+hvx-length128b")?;
    // LLVM leaves the places of vector parts open, since vectors have two lengths. Ours have 1024 bits.
    for sub in &mut dump.subs {
        (sub.offset, sub.bits) = match sub.name.as_str() {
            "vsub_lo" | "wsub_lo_then_vsub_lo" => (0, 1024),
            "vsub_hi" => (1024, 1024),
            "wsub_lo" => (0, 2048),
            "wsub_hi" => (2048, 2048),
            "wsub_hi_then_vsub_lo" => (2048, 1024),
            "wsub_hi_then_vsub_hi" => (3072, 1024),
            _ => continue,
        };
    }
    Ok(write::table(&dump, &Hexagon))
}

struct Hexagon;

impl Columns for Hexagon {
    fn reg_cells(&self, reg: &Reg, row: &mut Row) {
        row.cell("text", &reg.text);
    }

    fn op_cells(&self, op: &Op, row: &mut Row) {
        row.list("cycles", &op.cycles);
    }
}
