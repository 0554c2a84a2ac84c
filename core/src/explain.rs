//! The longer account of each diagnostic code, which is its section of the manual.

/// Two pages of the manual. They are kept in this crate so that its package holds them.
const PAGES: [&str; 2] = [include_str!("../pages/packet-rules.md"), include_str!("../pages/diagnostics.md")];

/// What a diagnostic's code means and what to do about it, in Markdown. `None` if there is no such code.
///
/// ```
/// assert!(backlit_core::explain("double-write").is_some_and(|text| text.contains("r1:0")));
/// ```
pub fn explain(code: &str) -> Option<String> {
    let heading = format!("\n### `{code}`\n");
    let rest = PAGES.iter().find_map(|page| Some(page.split_once(&heading)?.1))?;
    let section = rest.lines().take_while(|line| !line.starts_with("##"));
    // The words after a fence's language are for the manual's tests.
    let lines = section.map(|line| if line.starts_with("```") { line.split(' ').next().unwrap_or(line) } else { line });
    Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned())
}
