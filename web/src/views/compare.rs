//! The headings of the two diffs of whole texts: the gain of repacking, and the figures of a pinned result.

use std::rc::Rc;

use backlit_views::compare::{Comparison, Pin};
use backlit_views::repack::Repacked;
use backlit_views::{Focus, Query};
use yew::prelude::*;

use super::diff::fold_switch;
use crate::controls::button;
use crate::words::prose;
use crate::work::{Action, Dispatcher};

/// `apply` puts a text in the editor, if the reader may edit and the diff is up to date.
pub fn repack_heading(
    repacked: &Rc<Repacked>,
    focus: &Focus,
    apply: Option<Callback<String>>,
    actions: &Dispatcher,
) -> Html {
    let Repacked { gain, verdict, diff, .. } = &**repacked;
    let repacked = repacked.clone();
    html! {
        <div class="diff-heading">
            <p><strong>{gain}</strong>if !diff.differs { <span class="verdict">{" Nothing to gain."}</span> }</p>
            {fold_switch(diff, focus, actions)}
            if let Some(apply) = apply && diff.differs { {button("Apply", true, apply.reform(move |()| repacked.text.to_string()))} }
            <p class="quiet">{verdict}</p>
        </div>
    }
}

pub fn compare_heading(comparison: &Comparison, query: &Query, is_current: bool, actions: &Dispatcher) -> Html {
    let present = comparison.present.clone();
    let pin = actions.reform(move |()| Action::Pin(Some(present.clone())));
    let hint = match &query.pin {
        None => "Pin this result. Then change the CPU, the passes or the text, and see what differs.",
        Some(_) if comparison.diff.differs => "",
        Some(_) => "The code is the same as the pinned one.",
    };
    html! {
        <div class="diff-heading">
            <p>{hint}</p>
            {fold_switch(&comparison.diff, &query.focus, actions)}
            {button("Pin this result", is_current, pin)}
            if let Some(pinned) = &query.pin {
                {button("Unpin", true, actions.reform(|()| Action::Pin(None)))}
                {figures(pinned, &comparison.present)}
            }
        </div>
    }
}

fn figures(pinned: &Pin, present: &Pin) -> Html {
    let amount = |pin: &Pin, name: &str| pin.figures.iter().find(|figure| figure.0 == name).map(|figure| figure.1);
    let only_pinned = pinned.figures.iter().filter(|(name, _)| amount(present, name).is_none());
    let row = |(name, _): &(String, u32)| {
        let (before, after) = (amount(pinned, name), amount(present, name));
        let change = match before.zip(after) {
            Some((before, after)) if after < before => html!(<td class="better">{format!("−{}", before - after)}</td>),
            Some((before, after)) if after > before => html!(<td class="worse">{format!("+{}", after - before)}</td>),
            _ => html!(<td />),
        };
        html!(<tr><th scope="row">{prose(name)}</th><td>{before}</td><td>{after}</td>{change}</tr>)
    };
    html! {
        <div class="comparison" tabindex="0" role="group" aria-label="Figures">
            <table>
                <tr><td /><th>{"Pinned: "}{&pinned.title}</th><th>{"Now: "}{&present.title}</th><th>{"Change"}</th></tr>
                {for present.figures.iter().chain(only_pinned).map(row)}
            </table>
        </div>
    }
}
