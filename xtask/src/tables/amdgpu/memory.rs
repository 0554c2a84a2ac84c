//! What the memory opcodes do. LLVM says so only in their names, so this module spells every name that could exist.

use std::collections::HashMap;

use crate::tables::write::Row;

/// The cells that describe a memory opcode.
pub struct MemoryOp {
    kind: &'static str,
    action: String,
    bytes: u32,
    addressing: &'static str,
    variant: &'static str,
}

impl MemoryOp {
    pub fn write_cells(&self, row: &mut Row) {
        row.cell("memory", self.kind).cell("action", &self.action).cell("bytes", self.bytes);
        row.cell("addressing", self.addressing).cell("variant", self.variant);
    }
}

/// Endings of names, each with its meaning.
type Suffixes = &'static [(&'static str, &'static str)];

const POINTER: Suffixes = &[("", "vaddr"), ("_SADDR", "saddr"), ("_SVS", "svs"), ("_ST", "offset")];
const SCALAR: Suffixes = &[("_IMM", "offset"), ("_SGPR_IMM", "soffset")];
const BUFFER: Suffixes = &[("_OFFSET", "offset"), ("_OFFEN", "offen"), ("_IDXEN", "idxen"), ("_BOTHEN", "bothen")];
const FLAT_VARIANTS: Suffixes = &[("", "plain"), ("_t16", "true16")];
const LDS_VARIANTS: Suffixes = &[("", "reads_m0"), ("_gfx9", "plain"), ("_t16", "true16")];

/// Each operation, with its spelling for memory, its spelling for LDS, and the type that LDS gives it.
const ATOMICS: [(&str, &str, &str, char); 16] = [
    ("swap", "SWAP", "WRXCHG", 'B'),
    ("compare_swap", "CMPSWAP", "CMPSTORE", 'B'),
    ("add", "ADD", "ADD", 'U'),
    ("sub", "SUB", "SUB", 'U'),
    ("and", "AND", "AND", 'B'),
    ("or", "OR", "OR", 'B'),
    ("xor", "XOR", "XOR", 'B'),
    ("s_min", "SMIN", "MIN", 'I'),
    ("s_max", "SMAX", "MAX", 'I'),
    ("u_min", "UMIN", "MIN", 'U'),
    ("u_max", "UMAX", "MAX", 'U'),
    ("inc", "INC", "INC", 'U'),
    ("dec", "DEC", "DEC", 'U'),
    ("f_add", "ADD_F32", "ADD", 'F'),
    ("f_min", "FMIN", "MIN", 'F'),
    ("f_max", "FMAX", "MAX", 'F'),
];

/// The part of a name between the prefix and the addressing mode.
struct Stem {
    text: String,
    action: String,
    bytes: u32,
    /// What follows the addressing mode.
    ending: &'static str,
}

fn stem(text: impl Into<String>, action: impl Into<String>, bytes: u32) -> Stem {
    Stem { text: text.into(), action: action.into(), bytes, ending: "" }
}

/// Has many names that are no opcode.
pub fn by_name() -> HashMap<String, MemoryOp> {
    let mut all = HashMap::new();
    let mut add = |kind, prefix: &str, stems: &[Stem], addressings: Suffixes, variants: Suffixes| {
        for Stem { text, action, bytes, ending } in stems {
            for &(mode, addressing) in addressings {
                for &(last, variant) in variants {
                    let memory_op = MemoryOp { kind, action: action.clone(), bytes: *bytes, addressing, variant };
                    all.insert([prefix, text, mode, ending, last].concat(), memory_op);
                }
            }
        }
    };
    let (vector, scalar, exact) = (vector_stems(), scalar_stems(), &[("", "plain"), ("_exact", "exact")]);
    let early_clobber = &[("", "plain"), ("_ec", "early_clobber")];
    add("global", "GLOBAL_", &vector, POINTER, FLAT_VARIANTS);
    add("flat", "FLAT_", &vector, POINTER, FLAT_VARIANTS);
    add("scratch", "SCRATCH_", &vector, POINTER, FLAT_VARIANTS);
    add("buffer", "BUFFER_", &vector, BUFFER, exact);
    add("buffer", "BUFFER_", &format_stems("load_format", "store_format"), BUFFER, exact);
    add("typed_buffer", "TBUFFER_", &format_stems("load", "store"), BUFFER, exact);
    add("scalar", "S_", &scalar, SCALAR, early_clobber);
    add("scalar_buffer", "S_BUFFER_", &scalar, SCALAR, early_clobber);
    add("lds", "DS_", &lds_stems(), &[("", "vaddr")], LDS_VARIANTS);
    add("lds", "DS_", &lds_d16_stems(), &[("", "vaddr")], &[("", "plain")]);
    all
}

fn dword_stem(action: &str, dwords: u32) -> Stem {
    let count = if dwords == 1 { String::new() } else { format!("X{dwords}") };
    stem(format!("{}_DWORD{count}", action.to_uppercase()), action, 4 * dwords)
}

/// Three dwords and less than one can be loaded only from gfx12 on.
fn scalar_stems() -> Vec<Stem> {
    [1, 2, 4, 8, 16].into_iter().map(|dwords| dword_stem("load", dwords)).collect()
}

fn vector_stems() -> Vec<Stem> {
    let mut stems = Vec::new();
    for (width, bytes) in [("BYTE", 1), ("SHORT", 2)] {
        stems.push(stem(format!("LOAD_U{width}"), "load", bytes));
        stems.push(stem(format!("LOAD_S{width}"), "load_signed", bytes));
        stems.push(stem(format!("STORE_{width}"), "store", bytes));
        stems.push(stem(format!("STORE_{width}_D16_HI"), "store_high16", bytes));
    }
    for (width, bytes) in [("UBYTE", 1), ("SHORT", 2)] {
        stems.push(stem(format!("LOAD_{width}_D16"), "load_low16", bytes));
        stems.push(stem(format!("LOAD_{width}_D16_HI"), "load_high16", bytes));
    }
    for dwords in 1..=4 {
        stems.extend([dword_stem("load", dwords), dword_stem("store", dwords)]);
    }
    for (operation, spelling, ..) in ATOMICS {
        for (width, bytes) in [("", 4), ("_X2", 8)] {
            let text = format!("ATOMIC_{spelling}{width}");
            stems.push(stem(&text, format!("atomic:{operation}"), bytes));
            stems.push(Stem { ending: "_RTN", ..stem(text, format!("atomic_return:{operation}"), bytes) });
        }
    }
    stems
}

fn format_stems(load: &str, store: &str) -> Vec<Stem> {
    let mut stems = Vec::new();
    for (components, bytes) in [("X", 4), ("XY", 8), ("XYZ", 12), ("XYZW", 16)] {
        stems.push(stem(format!("LOAD_FORMAT_{components}"), load, bytes));
        stems.push(stem(format!("STORE_FORMAT_{components}"), store, bytes));
    }
    stems
}

/// These came with gfx9, so none of them reads `m0`.
fn lds_d16_stems() -> Vec<Stem> {
    let mut stems = Vec::new();
    for bytes in [1, 2] {
        stems.push(stem(format!("READ_U{}_D16", 8 * bytes), "load_low16", bytes));
        stems.push(stem(format!("READ_U{}_D16_HI", 8 * bytes), "load_high16", bytes));
        stems.push(stem(format!("WRITE_B{}_D16_HI", 8 * bytes), "store_high16", bytes));
    }
    stems
}

fn lds_stems() -> Vec<Stem> {
    let mut stems = Vec::new();
    for bytes in [1, 2] {
        stems.push(stem(format!("READ_U{}", 8 * bytes), "load", bytes));
        stems.push(stem(format!("READ_I{}", 8 * bytes), "load_signed", bytes));
    }
    for bytes in [1, 2, 4, 8, 12, 16] {
        for (verb, action) in [("READ", "load"), ("WRITE", "store")] {
            for (form, suffix) in [("", ""), ("2", "2"), ("2ST64", "2_stride64")] {
                stems.push(stem(format!("{verb}{form}_B{}", 8 * bytes), [action, suffix].concat(), bytes));
            }
        }
    }
    for (operation, _, spelling, kind) in ATOMICS {
        for bytes in [4, 8] {
            let bits = 8 * bytes;
            stems.push(stem(format!("{spelling}_{kind}{bits}"), format!("atomic:{operation}"), bytes));
            stems.push(stem(format!("{spelling}_RTN_{kind}{bits}"), format!("atomic_return:{operation}"), bytes));
        }
    }
    stems
}
