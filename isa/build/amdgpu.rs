//! The columns that only AMDGPU's table has.

use crate::common::bits;
use crate::emit::{distinct, lists, slice, strings};
use crate::table::{Row, Table};

/// In the order of the bits of `Traits`.
const TRAITS: &str = "vop3 vop3p sdwa dpp transcendental mfma dot wmma gfx12";
/// In the order of `Encoding`.
const GPUS: [&str; 3] = ["gfx1100", "gfx90a", "gfx942"];
/// The endings that tell the encodings of one instruction apart. There are at most eight.
const SUFFIXES: [&str; 6] = ["_e64_dpp", "_dpp", "_sdwa", "_e32", "_e64", ""];
/// The cells that name another opcode.
const RELATIONS: [&str; 9] = ["e32", "commuted", "sdwa", "dpp", "f16", "fake16", "agpr", "wave64", "in_place"];

pub fn code(table: &Table<'_>) -> String {
    let relations = RELATIONS.map(|key| relation(table, key)).concat();
    [kinds(table), mnemonics(table), relations, memory_ops(table), mfmas(table), intrinsics(table)].concat()
}

/// `atomic_return:s_min` is written `AtomicReturn(AtomicOp::SMin)`.
fn variant(cell: &str) -> String {
    if let Some((action, operation)) = cell.split_once(':') {
        return format!("{}(AtomicOp::{})", variant(action), variant(operation));
    }
    cell.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// Most opcodes share their unit, traits, latency and operand names with many others.
fn kinds(table: &Table<'_>) -> String {
    let kind = |row: &Row<'_>| {
        let unit = if row.text("unit").is_empty() { "None".to_owned() } else { variant(row.text("unit")) };
        (
            unit,
            bits(row, "traits", TRAITS),
            row.number("latency"),
            row.list("operand_names").map(variant).collect::<Vec<_>>(),
        )
    };
    let (kinds, rows) = distinct(table.ops.rows.iter().map(kind));
    let names: Vec<Vec<String>> = kinds.iter().map(|(.., names)| names.clone()).collect();
    format!(
        "static KINDS: &[u16] = {};\nstatic UNITS: &[Unit] = {};\nstatic TRAITS: &[u16] = {};\n\
         static LATENCIES: &[u16] = {};\nstatic OPERAND_NAMES: crate::pool::Lists<OperandName> = {};\n",
        slice(rows),
        slice(kinds.iter().map(|(unit, ..)| format!("Unit::{unit}"))),
        slice(kinds.iter().map(|(_, traits, ..)| traits)),
        slice(kinds.iter().map(|(_, _, latency, _)| latency)),
        lists(&names, |name| format!("OperandName::{name}")),
    )
}

/// A mnemonic is eight times the number of its stem, plus that of its suffix. The empty stem comes first.
fn mnemonics(table: &Table<'_>) -> String {
    let mut parts = Vec::new();
    for gpu in GPUS {
        for row in &table.ops.rows {
            let split = |(number, suffix): (usize, &&str)| Some((row.text(gpu).strip_suffix(suffix)?, number));
            parts.extend(SUFFIXES.iter().enumerate().find_map(split));
        }
    }
    let (stems, stem_numbers) = distinct(parts.iter().map(|&(stem, _)| stem));
    let numbers: Vec<usize> = stem_numbers.iter().zip(&parts).map(|(stem, (_, suffix))| 8 * stem + suffix).collect();
    format!(
        "static STEMS: crate::pool::Strings = {};\nstatic SUFFIXES: &[&str] = &{SUFFIXES:?};\n\
         static MNEMONICS: &[&[u16]] = {};\n",
        strings(&stems),
        slice(numbers.chunks(table.ops.rows.len()).map(slice)),
    )
}

/// The opcodes that have the cell, in ascending order.
fn rows_with<'a>(table: &'a Table<'a>, key: &'a str) -> impl Iterator<Item = (usize, &'a Row<'a>)> {
    table.ops.rows.iter().enumerate().filter(move |(_, row)| !row.text(key).is_empty())
}

/// Each opcode that has the cell, with the opcode that the cell names.
fn relation(table: &Table<'_>, key: &str) -> String {
    let pairs = rows_with(table, key).map(|(number, row)| format!("({number},{})", table.ops.number_of(row.text(key))));
    format!("static {}: &[(u16, u16)] = {};\n", key.to_uppercase(), slice(pairs))
}

fn memory_ops(table: &Table<'_>) -> String {
    let pairs = rows_with(table, "memory").map(|(number, row)| {
        let [kind, action, addressing, last] =
            ["memory", "action", "addressing", "variant"].map(|key| variant(row.text(key)));
        format!(
            "({number}, MemoryOp {{ kind: MemoryKind::{kind}, action: Action::{action}, bytes: {}, \
             addressing: Addressing::{addressing}, variant: Variant::{last} }})",
            row.number("bytes")
        )
    });
    format!("static MEMORY_OPS: &[(u16, MemoryOp)] = {};\n", slice(pairs))
}

fn mfmas(table: &Table<'_>) -> String {
    let pairs = rows_with(table, "mfma").map(|(number, row)| {
        format!("({number}, (MfmaKind::{}, [{}]))", variant(row.text("mfma")), row.text("passes"))
    });
    format!("static MFMAS: &[(u16, (MfmaKind, [u8; 2]))] = {};\n", slice(pairs))
}

fn intrinsics(table: &Table<'_>) -> String {
    let (opcodes, names): (Vec<usize>, Vec<&str>) =
        rows_with(table, "intrinsic").map(|(number, row)| (number, row.text("intrinsic"))).unzip();
    format!(
        "static INTRINSIC_NAMES: crate::pool::Strings = {};\nstatic INTRINSIC_OPCODES: &[u16] = {};\n",
        strings(&names),
        slice(opcodes)
    )
}
