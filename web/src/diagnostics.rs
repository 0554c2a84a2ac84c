//! The list of errors, warnings and notes, with their fixes.

use std::rc::Rc;

use backlit_api::report::{Range, Severity};
use backlit_views::Query;
use backlit_views::messages::{Diagnostic, Fix, Label};
use yew::prelude::*;

use crate::compilation::Answered;
use crate::editor::{EditorHandle, with_editor};
use crate::glue;
use crate::words::{count, prose};

#[derive(PartialEq, Properties)]
pub struct Props {
    /// The query in hand, which may be ahead of the answer.
    pub query: Query,
    pub latest: Option<Rc<Answered>>,
    pub is_answer_due: bool,
    pub editor: EditorHandle,
    #[prop_or_default]
    pub readonly: bool,
}

/// An excerpt keeps this many characters on each side of the fault.
const EXCERPT_REACH: usize = 60;
const MAX_LABELS: usize = 12;

#[component]
pub fn Diagnostics(props: &Props) -> Html {
    let (diagnostics, omitted, source, outdated) = match props.latest.as_deref() {
        Some(Answered { query, answer, .. }) => {
            let outdated = !query.has_text_of(&props.query) || query.settings != props.query.settings;
            (&*answer.diagnostics, answer.omitted_diagnostics, query.source.as_str(), outdated && !props.is_answer_due)
        }
        None => (&[][..], 0, "", false),
    };
    let last_line = diagnostics.iter().map(|diagnostic| diagnostic.range.line).max().unwrap_or(0);
    let lines: Vec<&str> = source.lines().take(last_line as usize).collect();
    let total = |severity| diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
    let totals = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")]
        .map(|(severity, noun)| (total(severity), noun));
    let mut summary: Vec<String> =
        totals.iter().filter(|(total, _)| *total != 0).map(|&(total, noun)| count(total, noun)).collect();
    if omitted != 0 {
        summary.push(format!("and {omitted} more that are not listed"));
    }
    html! {
        <section class={classes!("diagnostics", diagnostics.is_empty().then_some("none"), outdated.then_some("outdated"))} aria-label="Diagnostics">
            <p class="summary" role="status">
                if !summary.is_empty() { {summary.join(", ")} } else if props.latest.is_some() { {"No problems"} }
            </p>
            <ul>{for diagnostics.iter().map(|diagnostic| entry(diagnostic, &lines, props))}</ul>
        </section>
    }
}

fn entry(diagnostic: &Diagnostic, lines: &[&str], props: &Props) -> Html {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    };
    let place = |range: Range| {
        let editor = props.editor.clone();
        let onclick = move |_| with_editor(&editor, |editor| editor.select(&glue::to_js(&range)));
        html!(<button class="place" title="Go there" {onclick}>{format!("{}:{}", range.line, range.column)}</button>)
    };
    let fix = |fix: &Fix| {
        let (editor, applied) = (props.editor.clone(), glue::to_js(fix));
        let onclick = move |_| with_editor(&editor, |editor| editor.apply_fix(&applied));
        html!(<button class="fix" {onclick}>{if fix.automatic { "Fix: " } else { "Guess: " }}{prose(&fix.title)}</button>)
    };
    let labels = diagnostic.labels.iter().filter(|label| !label.message.is_empty()).take(MAX_LABELS);
    let included = |(file, label): &(String, Label)| {
        let place = format!("{file}:{}:{}", label.range.line, label.range.column);
        html!(<p class="detail">{"In "}<code>{place}</code>{" "}{prose(&label.message)}</p>)
    };
    html! {
        <li class={severity}>
            <p class="headline">
                {place(diagnostic.range)}{" "}
                <strong>{severity}</strong>{" "}{prose(&diagnostic.message)}{" "}
                <span class="tag">{&diagnostic.code}</span>
            </p>
            if !props.readonly && !diagnostic.fixes.is_empty() { <p class="detail">{for diagnostic.fixes.iter().map(fix)}</p> }
            {excerpt(lines, diagnostic.range)}
            {for labels.map(|label| html!(<p>{place(label.range)}{" "}{prose(&label.message)}</p>))}
            {for diagnostic.included.iter().take(MAX_LABELS).map(included)}
            {for diagnostic.notes.iter().map(|note| html!(<p class="detail">{prose(note)}</p>))}
            if let Some(help) = &diagnostic.help { <p class="detail">{"Help: "}{prose(help)}</p> }
        </li>
    }
}

fn excerpt(lines: &[&str], range: Range) -> Html {
    let Some(line) = lines.get((range.line as usize).wrapping_sub(1)) else { return html!() };
    let start = range.column as usize - 1;
    let end = if range.end_line == range.line { range.end_column as usize - 1 } else { usize::MAX };
    let end = end.clamp(start, start + EXCERPT_REACH);
    let piece = |from: usize, to: usize| line.chars().take(to).skip(from).collect::<String>();
    let before = piece(start.saturating_sub(EXCERPT_REACH), start);
    html!(<p class="detail excerpt">{before.trim_start()}<u>{piece(start, end)}</u>{piece(end, end + EXCERPT_REACH)}</p>)
}
