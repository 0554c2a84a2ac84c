//! Writes columns as Rust expressions for the types in `src/pool.rs`.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

/// `&[a, b, c]`.
pub fn slice(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("&[{}]", items.join(","))
}

/// The distinct values in order of appearance, and for each value its place among those.
pub fn distinct<T: Clone + Eq + Hash>(values: impl IntoIterator<Item = T>) -> (Vec<T>, Vec<usize>) {
    let mut seen = HashMap::new();
    let mut unique = Vec::new();
    let mut place = |value: T| {
        *seen.entry(value).or_insert_with_key(|value| {
            unique.push(value.clone());
            unique.len() - 1
        })
    };
    let places = values.into_iter().map(&mut place).collect();
    (unique, places)
}

/// A `Lists` whose items are written by `show`.
pub fn lists<T: Clone + Eq + Hash>(rows: &[Vec<T>], show: impl Fn(&T) -> String) -> String {
    let (pool, starts) = overlay(rows);
    let lengths = slice(rows.iter().map(Vec::len));
    format!(
        "crate::pool::Lists {{ pool: {}, starts: {}, lengths: {lengths} }}",
        slice(pool.iter().map(show)),
        slice(starts)
    )
}

/// A `Strings` in which equal strings are stored once.
pub fn strings(rows: &[impl AsRef<str>]) -> String {
    let mut pool = String::new();
    let mut known = HashMap::new();
    let mut start = |text| {
        *known.entry(text).or_insert_with(|| {
            pool.push_str(text);
            pool.len() - str::len(text)
        })
    };
    let starts: Vec<usize> = rows.iter().map(|row| start(row.as_ref())).collect();
    strings_at(&pool, &starts, rows)
}

/// A `Strings` for names made of words and underscores, where one is often a part of another: `v1_v2` of `v0_v1_v2`.
pub fn nested_strings(rows: &[String]) -> String {
    let words: Vec<Vec<&str>> = rows.iter().map(|row| row.split('_').collect()).collect();
    let (pool, first_words) = overlay(&words);
    let offsets: Vec<usize> =
        pool.iter().scan(0, |at, word| Some(std::mem::replace(at, *at + word.len() + 1))).collect();
    strings_at(&pool.join("_"), &first_words.iter().map(|&word| offsets[word]).collect::<Vec<_>>(), rows)
}

fn strings_at(pool: &str, starts: &[usize], rows: &[impl AsRef<str>]) -> String {
    let lengths = slice(rows.iter().map(|row| row.as_ref().len()));
    format!("crate::pool::Strings {{ pool: {pool:?}, starts: {}, lengths: {lengths} }}", slice(starts))
}

/// A `Sets`.
pub fn sets(rows: &[Vec<u16>]) -> String {
    let first_word = |row: &Vec<u16>| row.iter().min().map_or(0, |least| least / 32);
    let words = |row: &Vec<u16>| {
        let first = first_word(row);
        let mut words = vec![0u32; row.iter().max().map_or(0, |most| usize::from(most / 32 - first) + 1)];
        for number in row {
            words[usize::from(number / 32 - first)] |= 1 << (number % 32);
        }
        words
    };
    let words = lists(&rows.iter().map(words).collect::<Vec<_>>(), u32::to_string);
    format!("crate::pool::Sets {{ first_words: {}, words: {words} }}", slice(rows.iter().map(first_word)))
}

/// Lays the rows into one pool, longest first. A row that is already there, or begins as the pool ends, shares that.
fn overlay<T: Clone + Eq + Hash>(rows: &[Vec<T>]) -> (Vec<T>, Vec<usize>) {
    let mut order: Vec<usize> = (0..rows.len()).filter(|&row| !rows[row].is_empty()).collect();
    order.sort_by_key(|&row| std::cmp::Reverse(rows[row].len()));
    let mut pool: Vec<T> = Vec::new();
    let mut places: HashMap<&T, Vec<usize>> = HashMap::new();
    let mut starts = vec![0; rows.len()];
    for index in order {
        let row = &rows[index];
        let agrees = |start: &&usize| pool[**start..].iter().zip(row).all(|(a, b)| a == b);
        let start =
            places.get(&row[0]).and_then(|places| places.iter().find(agrees)).map_or(pool.len(), |&start| start);
        for item in row.iter().skip(pool.len() - start) {
            places.entry(item).or_default().push(pool.len());
            pool.push(item.clone());
        }
        starts[index] = start;
    }
    (pool, starts)
}
