//! Remarks, one at a time and as a list with filters.

use backlit_api::report::RemarkKind;
use backlit_views::RemarkFocus;
use backlit_views::messages::{Label, Remark};
use backlit_views::remarks::{RemarkRow, RemarkTable};
use yew::prelude::*;

use super::lit_class;
use crate::controls::{self, checkbox, select};
use crate::highlight;
use crate::words::{count, prose};
use crate::work::{Action, Dispatcher};

const MAX_LABELS: usize = 8;
/// Each kind with its CSS class, which is also its value in the menu, and its title.
const KINDS: [(RemarkKind, &str, &str); 3] = [
    (RemarkKind::Missed, "missed", "Missed"),
    (RemarkKind::Done, "done", "Done"),
    (RemarkKind::Analysis, "analysis", "Analysis"),
];

fn names_of(kind: RemarkKind) -> (&'static str, &'static str) {
    let (_, class, title) = KINDS.into_iter().find(|known| known.0 == kind).unwrap_or(KINDS[2]);
    (class, title)
}

/// `tags` name what the surroundings do not, such as the pass.
pub fn remark(remark: &Remark, tags: &[&str]) -> Html {
    let (class, title) = names_of(remark.kind);
    let label = |Label { range, message, .. }: &Label| html!(<p class="quiet" data-origin={range.line.to_string()}>{format!("Line {}: ", range.line)}{prose(message)}</p>);
    let mut tags: Vec<String> = tags.iter().map(|&tag| tag.to_owned()).collect();
    if remark.loop_depth != 0 {
        tags.push(format!("loop depth {}", remark.loop_depth));
    }
    if remark.count > 1 {
        tags.push(format!("{} times", remark.count));
    }
    html! {
        <div class={classes!("remark", class)}>
            <p>
                <strong>{title}</strong>{" "}<span class="message">{prose(&remark.message)}</span>
                if !tags.is_empty() { {" "}<span class="tag">{tags.join(" · ")}</span> }
            </p>
            {for remark.labels.iter().take(MAX_LABELS).map(label)}
            if let Some(help) = &remark.help { <p class="quiet">{"Help: "}{prose(help)}</p> }
        </div>
    }
}

/// A callback that changes one part of `focus`.
fn changing<T>(focus: &RemarkFocus, actions: &Dispatcher, change: fn(&mut RemarkFocus, T)) -> Callback<T>
where
    T: 'static,
{
    let focus = focus.clone();
    actions.reform(move |value| {
        let mut focus = focus.clone();
        change(&mut focus, value);
        Action::Remarks(focus)
    })
}

/// The switch for `routine` remarks that are folded away.
pub fn routine_switch(routine: usize, focus: &RemarkFocus, actions: &Dispatcher) -> Html {
    if routine == 0 {
        return html!();
    }
    checkbox(count(routine, "routine remark"), focus.routine, changing(focus, actions, |focus, on| focus.routine = on))
}

pub fn remark_filters(table: &RemarkTable, focus: &RemarkFocus, has_functions: bool, actions: &Dispatcher) -> Html {
    let passes = controls::choices(Some("All"), table.passes.iter().map(String::as_str));
    let mut kinds = controls::choices(Some("All"), []);
    kinds.extend(KINDS.map(|(_, class, title)| (class.to_owned(), title.to_owned())));
    let choose_pass = changing(focus, actions, |focus, pass| focus.pass = controls::chosen(pass));
    let choose_kind = changing(focus, actions, |focus, class: String| {
        focus.kind = KINDS.into_iter().find(|known| known.1 == class).map(|known| known.0);
    });
    html! {
        <div class="bar">
            {select("Pass", passes, focus.pass.as_deref().unwrap_or_default(), choose_pass)}
            {select("Kind", kinds, focus.kind.map_or("", |kind| names_of(kind).0), choose_kind)}
            if has_functions {
                {checkbox("All functions", focus.all_functions, changing(focus, actions, |focus, all| focus.all_functions = all))}
            }
            {routine_switch(table.routine, focus, actions)}
        </div>
    }
}

pub fn remark_list(table: &RemarkTable, focus: &RemarkFocus, lit: u32) -> Html {
    if table.rows.is_empty() {
        let why = if table.routine == 0 { "There are no remarks." } else { "There are only routine remarks." };
        return html!(<p class="nothing">{why}</p>);
    }
    let row = |RemarkRow { code, language, remark: found }: &RemarkRow| {
        let (origin, line) = (found.line, format!("line {}", found.line));
        let mut tags = vec![found.pass.as_str(), &line];
        if focus.all_functions {
            tags.insert(1, &found.function);
        }
        html! {
            <li class={classes!(lit_class(origin, lit))} data-origin={origin.to_string()}>
                <p class="code">{highlight::code(code, *language)}</p>
                {remark(found, &tags)}
            </li>
        }
    };
    html!(<ol class="remarks">{for table.rows.iter().map(row)}</ol>)
}
