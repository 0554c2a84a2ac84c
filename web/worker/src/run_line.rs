//! Reads the passes for pasted MIR from the `RUN` line of an LLVM test.

/// The passes that the first `RUN` line with `-run-pass` or `-passes` names.
pub fn passes(source: &str) -> Option<Vec<&str>> {
    for (start, _) in source.match_indices("RUN:") {
        let command = source[start..].lines().next().unwrap_or_default();
        let mut words = command.split([' ', '\t', '=']).filter(|word| !word.is_empty());
        let mut lists = Vec::new();
        while let Some(word) = words.next() {
            if word.starts_with('-') && matches!(word.trim_start_matches('-'), "run-pass" | "passes") {
                lists.extend(words.next());
            }
        }
        if !lists.is_empty() {
            let names = lists.into_iter().flat_map(|list| list.trim_matches(['"', '\'']).split(','));
            return Some(names.filter(|name| !matches!(*name, "" | "none")).collect());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_lines_are_read_in_every_spelling() {
        let cases: [(&str, Option<&[&str]>); 5] = [
            ("# RUN: llc -run-pass=a,b -o - %s", Some(&["a", "b"])),
            ("# RUN: llc -O2\n# RUN: llc --run-pass a -run-pass b\n# RUN: llc -run-pass c", Some(&["a", "b"])),
            ("# RUN: llc -passes='a' %s", Some(&["a"])),
            ("# RUN: llc -run-pass none", Some(&[])),
            ("# RUN: llc %s\n# -run-pass a", None),
        ];
        for (source, expected) in cases {
            assert_eq!(passes(source).as_deref(), expected, "{source}");
        }
    }
}
