//! Draws what web/worker/src/views/ has prepared. `lit` is the line of the input whose results are lit.

mod bits;
mod code;
mod diff;
mod graph;
mod packets;
mod steps;

use backlit_core::report::RemarkKind;
use backlit_worker::views::Note;
use yew::prelude::*;

pub use self::bits::bits;
pub use self::code::CodeView;
pub use self::diff::{diff, diff_heading};
pub use self::graph::graph;
pub use self::packets::packets;
pub use self::steps::{StepList, step_chooser};
use crate::words::prose;

pub fn remark(note: &Note, names_pass: bool) -> Html {
    let (class, word) = match note.kind {
        RemarkKind::Done => ("done", "Done"),
        RemarkKind::Missed => ("missed", "Missed"),
        _ => ("analysis", "Found"),
    };
    html! {
        <div class={classes!("remark", class)}>
            <p>
                <strong>{word}</strong>{" "}{prose(&note.message)}
                if names_pass { {" "}<span class="tag">{&note.pass}</span> }
            </p>
            {for note.labels.iter().map(|label| html! {
                <p class="quiet" data-origin={label.origin.to_string()}>{format!("Line {}: ", label.origin)}{prose(&label.text)}</p>
            })}
            if let Some(help) = &note.help { <p class="quiet">{"Help: "}{prose(help)}</p> }
        </div>
    }
}

fn lit_class(origin: u32, lit: u32) -> Option<&'static str> {
    (origin != 0 && origin == lit).then_some("lit")
}
