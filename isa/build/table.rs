//! Reads a table: rows of `kind`, `name` and `key=value` cells, with tabs between them.

use std::collections::HashMap;

pub struct Row<'a> {
    pub name: &'a str,
    cells: Vec<(&'a str, &'a str)>,
}

impl<'a> Row<'a> {
    /// A missing cell is empty.
    pub fn text(&self, key: &str) -> &'a str {
        self.cells.iter().find(|cell| cell.0 == key).map_or("", |cell| cell.1)
    }

    pub fn list(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text(key).split(',').filter(|item| !item.is_empty())
    }

    /// A missing cell is 0.
    pub fn number(&self, key: &str) -> u32 {
        if self.text(key).is_empty() { 0 } else { number(self.text(key)) }
    }
}

pub fn number(text: &str) -> u32 {
    text.parse().unwrap_or_else(|_| panic!("`{text}` is not a number"))
}

/// The rows of one kind. A row's number is its place.
#[derive(Default)]
pub struct Section<'a> {
    pub rows: Vec<Row<'a>>,
    numbers: HashMap<&'a str, u16>,
}

impl Section<'_> {
    pub fn number_of(&self, name: &str) -> u16 {
        *self.numbers.get(name).unwrap_or_else(|| panic!("the table has no row `{name}`"))
    }

    /// The rows that a cell names, where `A..B` stands for those from `A` to `B`.
    pub fn numbers_in(&self, row: &Row<'_>, key: &str) -> Vec<u16> {
        ranges(row, key, |name| self.number_of(name))
    }
}

pub fn ranges(row: &Row<'_>, key: &str, number_of: impl Fn(&str) -> u16) -> Vec<u16> {
    let ends = row.list(key).map(|item| item.split_once("..").unwrap_or((item, item)));
    ends.flat_map(|(first, last)| number_of(first)..=number_of(last)).collect()
}

#[derive(Default)]
pub struct Table<'a> {
    pub subs: Section<'a>,
    pub regs: Section<'a>,
    pub classes: Section<'a>,
    pub masks: Section<'a>,
    pub ops: Section<'a>,
}

impl<'a> Table<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut table = Table::default();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let mut cells = line.split('\t');
            let section = match cells.next() {
                Some("sub") => &mut table.subs,
                Some("reg") => &mut table.regs,
                Some("class") => &mut table.classes,
                Some("mask") => &mut table.masks,
                Some("op") => &mut table.ops,
                _ => panic!("unknown kind of row: {line}"),
            };
            let name = cells.next().expect("a row has a name");
            section.numbers.insert(name, section.rows.len() as u16);
            section.rows.push(Row { name, cells: cells.filter_map(|cell| cell.split_once('=')).collect() });
        }
        table
    }
}
