//! AMDGPU's table.

mod matrix;
mod memory;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;

use self::matrix::MatrixOp;
use self::memory::MemoryOp;
use super::dump::{self, Dump, Dumper, Op, Reg};
use super::write::{self, Columns, Row};

/// The GPUs whose mnemonics the table has.
const GPUS: [&str; 3] = ["gfx1100", "gfx90a", "gfx942"];

/// In the order of [`GPUS`]. Empty for a GPU that does not have the opcode.
type Mnemonics = [String; GPUS.len()];

/// The bits of LLVM's `TSFlags` that become the cell `traits`.
const TRAITS: [(&str, u32); 8] = [
    ("vop3", 10),
    ("vop3p", 12),
    ("sdwa", 14),
    ("dpp", 15),
    ("transcendental", 16),
    ("mfma", 54),
    ("dot", 55),
    ("wmma", 59),
];

/// LLVM gives the name of an operand only as a number. These opcodes tell which number is which name.
const OPERAND_NAMES: &[(&str, &str)] = &[
    ("V_ADD_F32_e64", "vdst src0_modifiers src0 src1_modifiers src1 clamp omod"),
    ("V_ADD_F32_dpp", "vdst old src0_modifiers src0 src1_modifiers src1 dpp_ctrl row_mask bank_mask bound_ctrl"),
    ("V_PK_FMA_F16", "vdst _ src0 _ src1 src2_modifiers src2 clamp op_sel op_sel_hi neg_lo neg_hi"),
    ("V_MFMA_F32_16X16X16F16_e64", "vdst src0 src1 src2 cbsz abid blgp"),
    ("V_WRITELANE_B32", "vdst src0 src1 vdst_in"),
    ("S_WAITCNT_VSCNT", "sdst simm16"),
    ("S_LOAD_DWORD_SGPR_IMM", "sdst sbase soffset offset cpol"),
    ("DS_WRITE2_B32_gfx9", "addr data0 data1 offset0 offset1 gds"),
    ("GLOBAL_ATOMIC_ADD_SADDR_RTN", "vdst vaddr vdata saddr offset cpol"),
    ("BUFFER_ATOMIC_ADD_OFFEN_RTN", "vdata vdata_in vaddr srsrc soffset offset cpol"),
    ("TBUFFER_LOAD_FORMAT_X_OFFEN", "vdata vaddr srsrc soffset offset format cpol swz"),
];

pub fn table(dumper: &Dumper) -> Result<String> {
    let link = ["--link-static", "--ldflags", "--libs", "amdgpu", "--system-libs"];
    let program = dump::compile(Path::new("xtask/src/tables/amdgpu/encodings.cpp"), &link)?;
    let mut encodings = HashMap::new();
    for line in dump::output(Command::new(program).args(GPUS))?.lines() {
        let encoding: Encoding = serde_json::from_str(line)?;
        encodings.insert(encoding.name.clone(), encoding);
    }
    let mut operand_names = HashMap::new();
    for &(example, names) in OPERAND_NAMES {
        let numbers = encodings[example].operand_names.iter().copied();
        operand_names.extend(numbers.zip(names.split(' ')).filter(|&(_, name)| name != "_"));
    }
    // Some operand classes depend on the CPU. These are gfx1100's, in wave32.
    let dump = dumper.dump("amdgcn-amd-amdhsa", "gfx1100", "")?;
    remove_foreign_mnemonics(&dump, &mut encodings);
    Ok(write::table(&dump, &Amdgpu { encodings, operand_names, memory_ops: memory::by_name() }))
}

fn remove_foreign_mnemonics(dump: &Dump, encodings: &mut HashMap<String, Encoding>) {
    for op in &dump.ops {
        let (Some(matrix_op), Some(encoding)) = (MatrixOp::named(&op.name), encodings.get_mut(&op.name)) else {
            continue;
        };
        let factor = dump.classes.iter().find(|class| class.name == op.operands[1].class);
        matrix_op.remove_foreign_mnemonics(&mut encoding.mnemonics, factor.map_or(u32::MAX, |class| class.bits));
    }
}

/// What `encodings.cpp` says of a pseudo-instruction.
#[derive(Deserialize)]
struct Encoding {
    name: String,
    mnemonics: Mnemonics,
    operand_names: Vec<u8>,
    e32: String,
    commuted: String,
}

impl Encoding {
    fn has_mnemonic(&self) -> bool {
        self.mnemonics.iter().any(|mnemonic| !mnemonic.is_empty())
    }
}

struct Amdgpu {
    encodings: HashMap<String, Encoding>,
    operand_names: HashMap<u8, &'static str>,
    memory_ops: HashMap<String, MemoryOp>,
}

/// The part of the GPU that runs an opcode, by the encoding bits of its `TSFlags`.
fn unit(op: &Op) -> &'static str {
    let has = |bit: u32| op.tsflags >> bit & 1 != 0;
    // The buffer instructions that only invalidate a cache have no unit here, since no counter counts them.
    let accesses_memory = op.has("may_load") || op.has("may_store");
    let units = [
        ("global", has(51)),
        ("scratch", has(56)),
        ("flat", has(24)),
        ("lds", has(25)),
        ("scalar_memory", has(19)),
        ("buffer", (has(17) || has(18)) && accesses_memory),
        ("scalar", (2..=6).any(has)),
        ("vector", (7..=15).any(has)),
    ];
    units.into_iter().find(|&(_, applies)| applies).map_or("", |(unit, _)| unit)
}

/// The names that the other forms of a vector opcode would have, each with the cell for it. LLVM tells the encodings
/// and the types of one operation apart by the ending of the name.
fn vector_forms(op: &Op) -> Vec<(&'static str, String)> {
    let mut forms = Vec::new();
    // No pass folds a source into a compare, and they would be most of the cells.
    if let Some(stem) = op.name.strip_suffix("_e64")
        && !stem.starts_with("V_CMP")
    {
        forms.extend([("sdwa", format!("{stem}_sdwa")), ("dpp", format!("{stem}_dpp"))]);
    }
    if let Some(stem) = op.name.strip_suffix("_F32_e64") {
        // gfx9 replaced this instruction by one that can choose the halves of its operands.
        let version = if stem == "V_FMA" { "_gfx9" } else { "" };
        forms.push(("f16", format!("{stem}_F16{version}_e64")));
        forms.push(("fake16", format!("{stem}_F16{version}_fake16_e64")));
    }
    forms
}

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
        row.cell("latency", op.latency.unwrap_or(0)).cell("unit", unit(op));
        let traits = TRAITS.iter().filter(|(_, bit)| op.tsflags >> bit & 1 != 0).map(|&(name, _)| name);
        let is_gfx12 = op.name.contains("_VBUFFER") || op.name.contains("_gfx12");
        row.list("traits", traits.chain(is_gfx12.then_some("gfx12")));
        let memory_op = self.memory_ops.get(&op.name);
        if let Some(memory_op) = memory_op {
            memory_op.write_cells(row);
        }
        let Some(encoding) = self.encodings.get(&op.name) else { return };
        // The remaining cells serve only the instructions that can be printed or merged.
        if memory_op.is_none() && !encoding.has_mnemonic() {
            return;
        }
        let name_of = |number| self.operand_names.get(number).copied().unwrap_or("other");
        row.list("operand_names", encoding.operand_names.iter().map(name_of));
        row.cell("e32", &encoding.e32).cell("commuted", &encoding.commuted);
        let mut forms = vector_forms(op);
        if let Some(matrix_op) = MatrixOp::named(&op.name) {
            matrix_op.write_cells(&encoding.mnemonics, row);
            forms = matrix_op.forms();
        }
        for (cell, name) in forms {
            if name != op.name && self.encodings.get(&name).is_some_and(Encoding::has_mnemonic) {
                row.cell(cell, name);
            }
        }
        for (gpu, mnemonic) in GPUS.iter().zip(&encoding.mnemonics) {
            row.cell(gpu, mnemonic);
        }
    }
}
