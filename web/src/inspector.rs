//! The strip that tells about the instruction at which someone points.

use backlit_api::report::InstructionFacts;
use backlit_views::messages::Remark;
use yew::prelude::*;

use crate::glue::{self, Job};
use crate::views;

#[derive(PartialEq, Properties)]
pub struct Props {
    /// A line of code, or nothing.
    pub line: AttrValue,
    pub module: &'static str,
    pub cpu: AttrValue,
    pub remarks: Vec<Remark>,
}

#[component]
pub fn Inspector(Props { line, module, cpu, remarks }: &Props) -> Html {
    let key = (line.clone(), cpu.clone());
    let described = use_state(|| None::<((AttrValue, AttrValue), InstructionFacts)>);
    let (show, module) = (described.setter(), *module);
    use_effect_with(key.clone(), move |key| {
        let has_line = !key.0.is_empty();
        let (argument, key) = (glue::to_js(&(key.0.as_str(), key.1.as_str())), key.clone());
        let done = Callback::from(move |outcome: Result<_, _>| {
            let facts: Option<InstructionFacts> = outcome.and_then(glue::from_js).unwrap_or(None);
            show.set(facts.map(|facts| (key.clone(), facts)));
        });
        // The module may be yet to fetch.
        let job = has_line.then(|| Job::start("describe", &argument, module, done));
        || drop(job)
    });
    let facts = described.as_ref().filter(|(of, _)| *of == key);
    html! {
        <section class="inspector" aria-label="Instruction" aria-live="polite" tabindex="0">
            <>{for remarks.iter().map(|remark| views::remark(remark, &[&remark.pass]))}</>
            if let Some((_, InstructionFacts { opcode, facts, .. })) = facts {
                <dl>
                    <div><dt>{"Opcode"}</dt><dd>{opcode}</dd></div>
                    {for facts.iter().map(|fact| html!(<div><dt>{&fact.name}</dt><dd>{&fact.value}</dd></div>))}
                </dl>
            } else if remarks.is_empty() {
                <p class="quiet">{"Point at an instruction to see where it came from and what it can do."}</p>
            }
        </section>
    }
}
