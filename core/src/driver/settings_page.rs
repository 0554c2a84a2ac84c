//! Keeps `docs/settings.md` equal to the support table. `BLESS=1` writes the page.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use crate::support::{Row, Verdict, shared};
use crate::targets::REGISTRY;

const INTRODUCTION: &str = "\
<!-- Made from the code by `BLESS=1 cargo test -p backlit-core settings_page`. -->

# Attributes, features and flags

A build's flags reach a back end as attributes, target features, module flags and the triple. Backlit treats each in one
of three ways:

- **honoured**: the code does what it asks. A value that cannot be compiled gets an error.
- **ignored**: the code is right without it, for the reason given.
- **refused**: a function or module that has it gets an `unsupported` error, and no code.

Anything that these tables lack gets an `unknown-setting` warning that names it. A target's own rows win over those for
all targets. `name*` stands for every name that starts so, and `name=value`, `+name` and `-name` for one value alone.
";

fn groups() -> Vec<(String, &'static [Row])> {
    let mut groups = vec![("All targets".to_owned(), shared::ROWS)];
    for registration in REGISTRY {
        groups.extend(
            registration.backend.map(|backend| (format!("Target `{}`", registration.target), backend.settings)),
        );
    }
    groups.push(("IR that was made for another machine".to_owned(), shared::FOREIGN_ROWS));
    groups
}

fn page() -> Result<String, std::fmt::Error> {
    let mut page = INTRODUCTION.to_owned();
    for (title, rows) in groups() {
        writeln!(page, "\n## {title}\n\n| Kind | Names | It is | Because |\n| --- | --- | --- | --- |")?;
        for row in rows {
            let verdict = match row.verdict {
                Verdict::Honoured => "honoured",
                Verdict::Ignored => "ignored",
                Verdict::Refused => "refused",
            };
            writeln!(page, "| {} | `{}` | {verdict} | {} |", row.kind.noun(), row.names.join("`, `"), row.reason)?;
        }
    }
    Ok(page)
}

#[test]
fn the_manual_shows_the_table() -> Result<(), Box<dyn std::error::Error>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/settings.md");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, page()?)?;
    }
    assert!(
        std::fs::read_to_string(path)?.lines().eq(page()?.lines()),
        "{path} is out of date: run this test with BLESS=1"
    );
    Ok(())
}

#[test]
fn no_setting_has_two_rows_in_a_group() {
    for (title, rows) in groups() {
        let mut seen = FxHashSet::default();
        for row in rows {
            for name in row.names {
                assert!(seen.insert((row.kind, name)), "{title}: `{name}` has two rows");
            }
        }
    }
}
