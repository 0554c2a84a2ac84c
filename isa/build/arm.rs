//! The columns that only ARM's table has.

use crate::emit;
use crate::table::{Row, Table, number};

pub fn code(table: &Table<'_>) -> String {
    let cycles = |row: &Row<'_>, key| row.list(key).map(number).collect::<Vec<_>>();
    let (mnemonics, mnemonic_rows) = emit::distinct(table.ops.rows.iter().map(|row| row.text("mnemonic")));
    let timings = table.ops.rows.iter().map(|row| [cycles(row, "a8_cycles"), cycles(row, "a9_cycles")]);
    let (timings, timing_rows) = emit::distinct(timings);
    let model =
        |nth: usize| emit::lists(&timings.iter().map(|timing| timing[nth].clone()).collect::<Vec<_>>(), u32::to_string);
    let indices_of = |mark: &'static str| {
        let index = move |row: &Row<'_>| row.list("operands").position(|operand| operand.contains(mark));
        emit::slice(table.ops.rows.iter().map(|row| index(row).map_or(u8::MAX, |index| index as u8)))
    };
    let twins = table.ops.rows.iter().map(|row| row.list("twin").next().map_or(0, |twin| table.ops.number_of(twin)));
    format!(
        "static TWINS: &[u16] = {};\nstatic PREDICATE_INDICES: &[u8] = {};\nstatic S_BIT_INDICES: &[u8] = {};\n\
         static MNEMONICS: crate::pool::Strings = {};\nstatic MNEMONIC_ROWS: &[u16] = {};\n\
         static CYCLES: [crate::pool::Lists<u8>; 2] = [{}, {}];\nstatic TIMING_ROWS: &[u8] = {};\n",
        emit::slice(twins),
        indices_of(":predicate"),
        indices_of(":optional"),
        emit::strings(&mnemonics),
        emit::slice(mnemonic_rows),
        model(0),
        model(1),
        emit::slice(timing_rows)
    )
}
