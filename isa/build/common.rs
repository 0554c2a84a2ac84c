//! The part that every target has: its `Isa` and its constants.

use crate::emit::{distinct, lists, nested_strings, sets, slice, strings};
use crate::table::{Row, Section, Table, number, ranges};

/// In the order of the bits of `OpFlags`.
const FLAGS: &str = "variadic pseudo meta return call barrier terminator branch indirect_branch compare move_imm \
    may_load may_store predicable not_duplicable side_effects commutable rematerializable cheap_as_move convergent";

pub fn code(table: &Table<'_>) -> String {
    let fields = [opcodes(table), registers(table), classes(table)].concat();
    let fields: String = fields.iter().map(|(name, value)| format!("    {name}: {value},\n")).collect();
    let module = |name: &str, kind: &str, section: &Section<'_>| {
        let constants = constants(kind, section, |row| row.text("generic").is_empty());
        format!(
            "/// Constants with LLVM's spelling.\n#[allow(non_upper_case_globals)]\npub mod {name} {{\n{constants}}}\n"
        )
    };
    [
        "use crate::{PhysReg as R, RegUnit as U};\n".to_owned(),
        format!("/// The opcodes and registers.\npub static ISA: crate::Isa = crate::Isa {{\n{fields}}};\n"),
        module("op", "Opcode", &table.ops),
        module("reg", "PhysReg", &table.regs),
        module("class", "RegClass", &table.classes),
        module("sub", "SubReg", &table.subs),
        module("mask", "RegMask", &table.masks),
    ]
    .concat()
}

pub fn generic_opcodes(table: &Table<'_>) -> String {
    let is_generic = |row: &Row<'_>| !row.text("generic").is_empty();
    let count = table.ops.rows.iter().filter(|row| is_generic(row)).count();
    constants("Opcode", &table.ops, is_generic)
        + &format!("/// The number of a target's first opcode of its own.\npub const GENERIC_COUNT: u16 = {count};\n")
}

/// Tuples have no constants, but for the shortest.
fn constants(kind: &str, section: &Section<'_>, wanted: impl Fn(&Row<'_>) -> bool) -> String {
    let mut code = format!("use crate::{kind};\n");
    for (number, row) in section.rows.iter().enumerate().filter(|(_, row)| wanted(row)) {
        let name = full_name(row.name);
        if !row.name.contains('[') || name.matches('_').count() < 2 {
            code += &format!("pub const {name}: {kind} = {kind}({number});\n");
        }
    }
    code
}

/// `VGPR[0-2]` is short for `VGPR0_VGPR1_VGPR2`.
fn full_name(name: &str) -> String {
    let Some((prefix, range)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) else {
        return name.to_owned();
    };
    let (first, last) = range.split_once('-').expect("a tuple has two ends");
    (number(first)..=number(last)).map(|index| format!("{prefix}{index}")).collect::<Vec<_>>().join("_")
}

/// The bits for the words of a cell, given all the words in the order of their bits.
pub fn bits(row: &Row<'_>, key: &str, known: &str) -> u32 {
    let bit = |word| known.split(' ').position(|name| name == word).unwrap_or_else(|| panic!("unknown flag `{word}`"));
    row.list(key).map(|word| 1 << bit(word)).sum()
}

type Fields = Vec<(&'static str, String)>;

pub fn column<T>(section: &Section<'_>, cell: impl Fn(&Row<'_>) -> T) -> Vec<T> {
    section.rows.iter().map(cell).collect()
}

fn reg_lists(rows: &[Vec<u16>]) -> String {
    lists(rows, |reg| format!("R({reg})"))
}

fn opcodes(table: &Table<'_>) -> Fields {
    let rows = &table.ops.rows;
    let keys = ["flags", "defs", "size", "operands", "implicit_defs", "implicit_uses"];
    let (unique, shapes) = distinct(rows.iter().map(|row| keys.map(|key| row.text(key))));
    let mut examples = vec![&rows[0]; unique.len()];
    for (&shape, row) in shapes.iter().zip(rows) {
        examples[shape] = row;
    }
    let implicit = |key| reg_lists(&examples.iter().map(|row| table.regs.numbers_in(row, key)).collect::<Vec<_>>());
    let operands: Vec<Vec<&str>> = examples.iter().map(|row| row.list("operands").collect()).collect();
    vec![
        ("opcode_names", strings(&column(&table.ops, |row| row.name.to_owned()))),
        ("shapes", slice(shapes)),
        (
            "flags",
            slice(examples.iter().map(|row| {
                bits(row, "flags", FLAGS) | if row.text("operands").contains(":tied") { 1 << 31 } else { 0 }
            })),
        ),
        ("def_counts", slice(examples.iter().map(|row| row.number("defs")))),
        ("sizes", slice(examples.iter().map(|row| row.number("size")))),
        ("operands", lists(&operands, |text| operand(table, text))),
        ("implicit_defs", implicit("implicit_defs")),
        ("implicit_uses", implicit("implicit_uses")),
    ]
}

/// A class or `_`, followed by marks such as `:tied0` and `:early_clobber`.
fn operand(table: &Table<'_>, text: &str) -> String {
    let words: Vec<&str> = text.split(':').collect();
    let class = match words[0] {
        "_" => "None".to_owned(),
        name => format!("Some(crate::RegClass({}))", table.classes.number_of(name)),
    };
    let tied = words.iter().find_map(|word| word.strip_prefix("tied")).map(number);
    let marks = ["early_clobber", "predicate", "optional_def"].map(|mark| format!("{mark}: {}", words.contains(&mark)));
    format!("crate::OperandDesc {{ class: {class}, tied: {tied:?}, {} }}", marks.join(", "))
}

fn registers(table: &Table<'_>) -> Fields {
    let regs = &table.regs;
    let units = column(regs, |row| ranges(row, "units", |unit| number(unit) as u16));
    let parts = parts(table);
    let mut examples = vec![0; table.subs.rows.len()];
    for (reg, own) in parts.iter().enumerate() {
        for &(sub, _) in own {
            let example = &mut examples[usize::from(sub)];
            if own.len() > parts[*example].len() {
                *example = reg;
            }
        }
    }
    let bits = |row: &Row<'_>| format!("({},{})", row.number("offset"), row.number("offset") + row.number("bits"));
    vec![
        ("reg_names", nested_strings(&column(regs, |row| full_name(row.name).to_lowercase()))),
        ("regs_by_name", "std::sync::OnceLock::new()".to_owned()),
        ("encodings", slice(column(regs, |row| row.number("encoding")))),
        ("unit_count", units.iter().flatten().max().map_or(0, |last| last + 1).to_string()),
        ("units", lists(&units, |unit| format!("U({unit})"))),
        ("parts", lists(&parts, |part| format!("{part:?}"))),
        ("sub_reg_names", strings(&column(&table.subs, |row| row.name.to_owned()))),
        ("sub_reg_bits", slice(column(&table.subs, bits))),
        ("sub_reg_examples", slice(examples)),
    ]
}

/// For each register, its subregister indices and how far away each part is.
fn parts(table: &Table<'_>) -> Vec<Vec<(u16, u16)>> {
    let mut all: Vec<Vec<(u16, u16)>> = Vec::new();
    for (reg, row) in table.regs.rows.iter().enumerate() {
        let part = |text: &str| {
            let (sub, part) = text.split_once(':').expect("a part is `index:register`");
            (table.subs.number_of(sub), table.regs.number_of(part).wrapping_sub(reg as u16))
        };
        let parts = match (row.text("parts"), all.as_slice()) {
            ("likewise", [.., older, newer]) => {
                let next = |(old, new): (&(u16, u16), &(u16, u16))| (new.0, new.1.wrapping_mul(2).wrapping_sub(old.1));
                older.iter().zip(newer).map(next).collect()
            }
            _ => row.list("parts").map(part).collect(),
        };
        all.push(parts);
    }
    all
}

fn classes(table: &Table<'_>) -> Fields {
    let classes = &table.classes;
    let members = column(classes, |row| table.regs.numbers_in(row, "members"));
    let within = |row: &Row<'_>| [classes.numbers_in(row, "subclasses"), vec![classes.number_of(row.name)]].concat();
    vec![
        ("class_names", strings(&column(classes, |row| row.name.to_lowercase()))),
        ("class_bits", slice(column(classes, |row| row.number("bits")))),
        ("members", reg_lists(&members)),
        ("member_sets", sets(&members)),
        ("subclasses", sets(&column(classes, within))),
        ("mask_names", strings(&column(&table.masks, |row| row.name.to_lowercase()))),
        ("masks", sets(&column(&table.masks, |row| table.regs.numbers_in(row, "keeps")))),
    ]
}
