//! The strip that tells about the instruction at which someone points.

use backlit_core::report::InstructionFacts;
use backlit_worker::views::Note;
use yew::prelude::*;

use crate::glue::{self, Job};
use crate::views;

#[derive(PartialEq, Properties)]
pub struct Props {
    /// A line of code, or nothing.
    pub line: AttrValue,
    pub cpu: AttrValue,
    pub notes: Vec<Note>,
}

#[component]
pub fn Inspector(Props { line, cpu, notes }: &Props) -> Html {
    let facts = use_state_eq(|| None::<InstructionFacts>);
    let show = facts.setter();
    use_effect_with((line.clone(), cpu.clone()), move |(line, cpu)| {
        let described =
            Callback::from(move |outcome: Result<_, _>| show.set(outcome.and_then(glue::from_js).unwrap_or(None)));
        let job = Job::start("describe", &glue::to_js(&(line.as_str(), cpu.as_str())), described, Callback::noop());
        || drop(job)
    });
    html! {
        <section class="inspector" aria-label="Instruction" aria-live="polite" tabindex="0">
            if let Some(InstructionFacts { opcode, facts, .. }) = &*facts {
                <dl>
                    <div><dt>{"Opcode"}</dt><dd>{opcode}</dd></div>
                    {for facts.iter().map(|fact| html!(<div><dt>{&fact.name}</dt><dd>{&fact.value}</dd></div>))}
                </dl>
            } else if notes.is_empty() {
                <p class="quiet">{"Point at an instruction to see where it came from and what it can do."}</p>
            }
            {for notes.iter().map(|note| views::remark(note, true))}
        </section>
    }
}
