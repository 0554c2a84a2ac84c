//! AMDGPU's table.

use anyhow::Result;

use super::dump::{Dumper, Op, Reg};
use super::write::{self, Columns, Row};

pub fn table(dumper: &Dumper) -> Result<String> {
    // Some operand classes depend on the CPU. These are gfx1100's, in wave32.
    Ok(write::table(&dumper.dump("amdgcn-amd-amdhsa", "gfx1100", "")?, &Amdgpu))
}

struct Amdgpu;

impl Columns for Amdgpu {
    /// MIR holds pseudo-instructions. The other opcodes are their encodings in each generation, and 15,000 forms of
    /// image instructions.
    fn keeps_op(&self, op: &Op) -> bool {
        op.has("pseudo") || op.name == "V_ILLEGAL"
    }

    /// Only gfx1250 has more than 256 vector registers.
    fn keeps_reg(&self, reg: &Reg) -> bool {
        reg.name.split('_').filter_map(|word| word.strip_prefix("VGPR")?.parse::<u32>().ok()).all(|number| number < 256)
    }

    /// Leaves out the 700 classes that TableGen infers.
    fn keeps_class(&self, name: &str) -> bool {
        !name.contains("_with_") && !name.contains("_and_")
    }

    fn op_cells(&self, op: &Op, row: &mut Row) {
        row.cell("latency", op.latency.unwrap_or(0));
    }
}
